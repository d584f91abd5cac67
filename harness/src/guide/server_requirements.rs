//! What the specification asks of servers, each with how `check` tests it or why it does not.

use coldconnect_probe::check::{Era, REQUIREMENTS, Requirement};

use super::Topic;
use super::pages::prose;
use crate::base::markdown::{code, table, text};

impl Topic for &Requirement {
    fn name(&self) -> &str {
        &self.id
    }
    fn title(&self) -> &str {
        &self.says
    }
}

pub(super) fn all() -> Vec<&'static Requirement> {
    REQUIREMENTS.iter().collect()
}

fn revisions(requirement: &Requirement) -> &'static str {
    match requirement.of {
        None => "all revisions",
        Some(Era::Stateless) => "from 2026-07-28",
        Some(Era::Sessions) => "before 2026-07-28",
    }
}

/// How `check` reports a breach, or why it does not, with backticks around each name.
fn test(it: &Requirement) -> String {
    let why_not = it.why_not.as_ref().or(it.unseen.as_ref());
    match (&it.finding, &it.with, why_not) {
        (Some(finding), ..) => format!("A breach is `{finding}`."),
        (_, Some(other), _) => format!("It is tested with `{other}`."),
        (.., Some(why)) => format!("None. {why}"),
        _ => format!(
            "A breach is `requirement-broken`, of {} severity.",
            it.gravity()
        ),
    }
}

pub(super) fn explained(it: &Requirement) -> [(&'static str, String); 3] {
    [
        ("Meaning", format!("A server must {}", it.says)),
        ("Basis", format!("{} ({})", it.clause, revisions(it))),
        ("Test", test(it)),
    ]
}

pub(super) fn page(all: &[&Requirement]) -> String {
    let share = |is_counted: &dyn Fn(&Requirement) -> bool| {
        let visible = all
            .iter()
            .filter(|it| is_counted(it) && it.unseen.is_none());
        let tested = visible.clone().filter(|it| it.why_not.is_none());
        format!("{} of {}", tested.count(), visible.count())
    };
    let is_of_an_extension = |it: &Requirement| it.clause.starts_with("Extension");
    let mut page = format!(
        "# What the specification asks of servers\n\n\
         Of the MUSTs that can be seen from outside, `check` tests {} in revision 2026-07-28, {} that only the\n\
         earlier revisions have, and {} in the extensions. Many can be tested only where your server gives occasion,\n\
         so a check's JSON lists the ones with a test of their own that it came to. The list is model-labelled, and\n\
         in our own words.\n",
        share(&|it| it.of != Some(Era::Sessions) && !is_of_an_extension(it)),
        share(&|it| it.of == Some(Era::Sessions)),
        share(&is_of_an_extension),
    );
    for group in all.chunk_by(|a, b| a.clause == b.clause) {
        let rows = group.iter().map(|it| {
            [
                code(&it.id),
                revisions(it).into(),
                prose(&it.says),
                prose(&test(it)),
            ]
        });
        let table = table(["Requirement", "Revisions", "A server must", "Test"], rows);
        page += &format!("\n## {}\n\n{table}", text(&group[0].clause));
    }
    page
}
