//! Fields of a result or a document that are not as their specification has them.

use coldconnect_golden::Code;

use super::draft::Draft;
use crate::model::shapes::Deviation;
use crate::model::text::clipped;

const MAX_TOLD: usize = 5;

pub(super) fn of_a_result(method: &str, deviations: &[Deviation]) -> Draft {
    of_all(
        Code::ResultInvalid,
        &format!("the result of {method}"),
        deviations,
        &[],
    )
    .of(method)
}

/// One finding for all that is wrong in `whole`, such as "the resource metadata".
pub(super) fn of_all(code: Code, whole: &str, deviations: &[Deviation], quotes: &[&str]) -> Draft {
    let listed = |tell: fn(&Deviation) -> String, between| {
        let told = Vec::from_iter(deviations.iter().take(MAX_TOLD).map(tell));
        clipped(&told.join(between), 700)
    };
    let more = match deviations.len().saturating_sub(MAX_TOLD) {
        0 => String::new(),
        count => format!(", and {count} more fields are wrong"),
    };
    let note = format!("In {whole}, {}{more}.", listed(Deviation::told, "; "));
    let draft = (Draft::new(code, "fields", note).quoting(quotes))
        .once_for(&format!("{whole} {}", quotes.join(" ")))
        .fix(format!(
            "In {whole}, {}.",
            listed(Deviation::repair, ", and ")
        ))
        .measured_all(deviations.iter().map(|it| &it.change));
    let draft = quotes.iter().fold(draft, |draft, url| draft.of(url));
    (deviations.iter()).fold(draft, |draft, it| {
        draft.in_field(&it.pointer, it.served.as_ref())
    })
}
