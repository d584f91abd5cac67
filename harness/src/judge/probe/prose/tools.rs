//! `golden.facts`, in prose: the text has no more tools than were listed, and counts them right.

use std::collections::HashSet;

use coldconnect_prose::Prose;
use coldconnect_prose::counts::{self, Extent};
use coldconnect_prose::names::{self, Name};

use super::quotes::is_drawn;
use super::wording::Wording;
use crate::judge::{Case, Failures};

pub fn count(case: &Case, prose: &Prose, failures: &mut Failures) {
    if case.trail.is_altered() || !case.terms.profile.sections.contains("tools") {
        return;
    }
    let listed = case.trail.listed_names().unwrap_or_default().len();
    let pages = case.trail.with_method("tools/list");
    let pages: Vec<_> = pages
        .filter_map(|it| Some(it.result()?["tools"].as_array()?.len()))
        .collect();
    // A name that is listed twice may be counted twice.
    let is_the_total = |number| number == listed || number == pages.iter().sum::<usize>();
    let counts = counts::of(prose, ["tool", "tools"]);
    let has_the_total = counts.iter().any(|it| is_the_total(it.number));
    for count in counts.iter().filter(|it| !is_the_total(it.number)) {
        let is_a_part =
            pages.contains(&count.number) && counts.len() > 1 || count.tools_named == count.number;
        let is_before_all = count.tools_named == listed && !has_the_total;
        let is_wrong = match count.extent {
            _ if count.number > listed || is_before_all => true,
            Extent::Total => !(is_a_part && has_the_total),
            Extent::Unqualified => !(is_a_part || has_the_total),
            Extent::Part => false,
        };
        if is_wrong {
            let message = format!("{:?} miscounts the tools", prose.statement(count.statement));
            failures.add(message).differs(listed, count.number);
        }
    }
}

pub fn invented(case: &Case, prose: &Prose, failures: &mut Failures) {
    if !case.terms.profile.sections.contains("tools") {
        return;
    }
    let (listed, wording) = (
        case.trail.listed_names().unwrap_or_default(),
        Wording::of(case),
    );
    let is_listed = |name: &&Name| listed.contains(name.text);
    let is_of_tools = |list: &Vec<Name>| 2 * list.iter().filter(is_listed).count() > list.len();
    let lists = names::lists(prose).into_iter().filter(is_of_tools);
    let drawn = names::reported(prose).into_iter();
    let drawn = drawn.filter(|name| name.text.contains('_') && name.text.split('_').any(is_drawn));
    let mut seen = HashSet::new();
    for name in lists.flatten().chain(drawn) {
        if !listed.contains(name.text) && !wording.has_word(name.text) && seen.insert(name.text) {
            failures.add(format!("the tool {} was never listed", name.text));
        }
    }
}
