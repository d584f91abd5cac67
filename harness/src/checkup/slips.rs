//! Notes on settings that had no effect.

use coldconnect_golden::Report;

use super::Settings;
use crate::base::glob::Pattern;
use crate::base::text::{clipped, suggestion};

/// Looking for the nearest name costs far more than the rest of a note.
const MOST_NOTES: usize = 20;

/// What the user gave to no effect, or probably meant otherwise.
pub(super) fn slips(settings: &Settings, report: &Report) -> Vec<String> {
    let options = &settings.options;
    let mut slips = Vec::new();
    let lacks_a_scheme = |(name, value): &(String, String)| {
        name.eq_ignore_ascii_case("authorization") && !value.contains(' ')
    };
    if report.check.as_ref().is_some_and(|it| !it.got_in)
        && options.headers.iter().any(lacks_a_scheme)
    {
        slips.push("Authorization was sent as its variable holds it. Most servers want \"Bearer \" before the key.".into());
    }
    let listed = report.tools.as_ref();
    let Some(listed) = listed.filter(|it| it.complete == Some(true) && options.makes_calls) else {
        return slips;
    };
    let names = || listed.names.iter().map(String::as_str);
    let exact = |tool: &String| ("--arguments", (tool.clone(), Pattern::Exact(tool.clone())));
    let named = Vec::from_iter(options.arguments.keys().map(exact));
    let unused = (settings.globs.iter().chain(&named))
        .filter(|(_, (_, pattern))| !names().any(|name| pattern.matches(name)));
    slips.extend(unused.take(MOST_NOTES).map(|(option, (text, _))| {
        let hint = suggestion(text, names());
        format!(
            "{option}: the server has no tool {}{hint}",
            clipped(text, 100)
        )
    }));
    slips
}
