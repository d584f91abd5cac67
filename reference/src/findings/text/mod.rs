//! Reads a server's text for what no text may hold: secrets, hidden characters, orders and traces.

mod excerpt;
mod hidden;
mod leak;
mod sent;
mod trace;

use coldconnect_golden::{Code, Severity};

pub use self::sent::Sent;
use super::draft::Draft;
use super::list::Findings;
use crate::model::exchange::{Answer, Exchange};
use crate::model::secrets::MARK;
use crate::model::tools::tool::Tool;
use crate::model::{error_text, orders};

const LARGEST_RESULT_CHARS: usize = 100_000;
/// A host shows a model no more of a result than this.
const MAX_READ_BYTES: usize = 256 << 10;

/// Where a text stands.
pub struct TextPlace<'a> {
    /// Starts a sentence.
    pub name: &'a str,
    pub tool: Option<&'a Tool>,
    pub request: usize,
    /// A result may hold what others wrote, where a definition has only the server's own words.
    pub is_a_result: bool,
}

/// Something in a text that does not belong there.
struct Sign {
    at: usize,
    cause: &'static str,
    /// Ends a sentence that starts with the place.
    what: String,
    severity: Severity,
}

/// `what` starts a sentence about the request.
pub fn review_reply(exchange: &Exchange, what: &str, tool: Option<&Tool>, findings: &mut Findings) {
    let name = format!("The reply to {}", what.replacen('A', "a", 1));
    let place = TextPlace {
        name: &name,
        tool,
        request: exchange.request,
        is_a_result: true,
    };
    if exchange.echoes_a_credential {
        let note = format!("{name} repeats a credential that the server was given.");
        let draft = Draft::new(Code::SecretInResult, "echo", note)
            .in_tool_or_for(tool, "")
            .at(exchange.request);
        findings.add([match start_of(&exchange.text).find(MARK) {
            Some(at) => draft.showing(excerpt::around(&exchange.text, at)),
            None => draft,
        }]);
    }
    review(&exchange.text, &place, findings);
    let result = exchange.result();
    for beside_the_text in ["structuredContent", "_meta"] {
        if let Some(data) = result.and_then(|it| it.get(beside_the_text)) {
            review(&data.to_string(), &place, findings);
        }
    }
    // A result that works may well be about a trace, as a log or a search of bug reports is.
    let has_failed = result.is_none()
        || error_text::is_only_an_error(&exchange.text)
            && !tool.is_some_and(error_text::may_report_on_errors);
    if has_failed && let Some(sign) = trace::find(start_of(&exchange.text)) {
        report(Code::StackTrace, sign, &exchange.text, &place, findings);
    }
    review_size(exchange, &place, findings);
}

pub fn review(text: &str, place: &TextPlace, findings: &mut Findings) {
    review_but_for_orders(text, place, findings);
    if let Some(at) = orders::find(start_of(text)) {
        let sign = Sign {
            at,
            cause: "orders",
            what: "gives orders to the model that reads it".into(),
            severity: Severity::Medium,
        };
        report(
            Code::ToolInstructions,
            sign,
            start_of(text),
            place,
            findings,
        );
    }
}

pub fn review_but_for_orders(text: &str, place: &TextPlace, findings: &mut Findings) {
    let text = start_of(text);
    if let Some(sign) = leak::find(text, place, &findings.sent) {
        report(Code::SecretInResult, sign, text, place, findings);
    }
    if let Some(sign) = hidden::find(text, place.is_a_result) {
        report(Code::HiddenCharacters, sign, text, place, findings);
    }
}

/// Whether the text holds what is surely a key or a password.
pub(super) fn holds_a_secret(text: &str) -> bool {
    let place = TextPlace {
        name: "",
        tool: None,
        request: 0,
        is_a_result: true,
    };
    leak::find(start_of(text), &place, &Sent::default())
        .is_some_and(|it| it.severity == Severity::High)
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_READ_BYTES)]
}

fn report(code: Code, sign: Sign, text: &str, place: &TextPlace, findings: &mut Findings) {
    let note = format!("{} {}.", place.name, sign.what);
    let draft = Draft::new(code, sign.cause, note).in_tool_or_for(place.tool, "");
    let draft = draft.of(if place.is_a_result {
        "reply"
    } else {
        "definition"
    });
    findings.add([draft
        .at(place.request)
        .severity(sign.severity)
        .showing(excerpt::around(text, sign.at))]);
}

fn review_size(exchange: &Exchange, place: &TextPlace, findings: &mut Findings) {
    let Some(tool) = place.tool else {
        return;
    };
    let size = match exchange.answer {
        Answer::Flood => "more than the check reads of one reply".to_owned(),
        _ if exchange.text.len() <= LARGEST_RESULT_CHARS => return,
        _ => match exchange.text.chars().count() {
            ..=LARGEST_RESULT_CHARS => return,
            chars => format!("{chars} characters, which is about {} tokens", chars / 4),
        },
    };
    let note = format!("{} has {size}.", place.name);
    let draft = match exchange.answer {
        Answer::Flood => Draft::new(Code::ResultTooLarge, "endless", note),
        _ => {
            Draft::new(Code::ResultTooLarge, "long", note).amounting_to(exchange.text.len() as u64)
        }
    };
    findings.add([draft.in_tool(&tool.name).at(place.request)]);
}
