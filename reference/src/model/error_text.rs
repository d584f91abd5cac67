//! What the words of a reply say about a failure.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::json::weight;
use super::tools::tool::Tool;
use super::words;
use super::words::{has_phrase, is_among};

const MAX_READ_BYTES: usize = 2_000;
const MAX_JSON_WEIGHT: usize = 16 << 20;
/// A longer text is data, whatever words it has.
const LONGEST_COMPLAINT_BYTES: usize = 1_000;
const LONGEST_REMARK_BYTES: usize = 200;

static OPENS_AS_AN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let openings = [
        r"(\w+ )?error( -?\d+)?\**( ?:|!| -|\])",
        r"error (while|occurred|during|(call|execut|fetch|gett|list|load|process|query|read|retriev|search)ing)\b",
        r"error in \w+:",
        r"[\w.]+(error|exception)( ?:|\()",
        r"(an? )?(\w+ )?(error|exception) (has )?occurred",
        r"(failed|unable) to \w",
        r"(request|call|operation|tool|validation) failed\b",
        r"((i|we) )?(could not|couldn't) (connect|contact|fetch|load|reach|retrieve)",
        r"there was an? (error|problem)",
        r"internal server error",
        r"something went wrong",
        r"traceback \(most recent",
        r"panic: ",
    ];
    Regex::new(&format!(
        "(?i-u)^((sorry|oops|unfortunately)[,.!]? )?({})",
        openings.join("|")
    ))
    .expect("the tests use it")
});

/// What the runtimes of the common languages say of a slip in a program.
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"(Attribute|Import|ModuleNotFound|Name|NoMethod|Reference|Type|UnboundLocal)Error",
        r"(ClassCast|NullPointer|NullReference)Exception",
        r"Cannot (read|set|destructure) propert|is not a (function|constructor)|\w is not defined",
        r"has no attribute|object is not (callable|iterable|subscriptable)|nil pointer dereference",
    ];
    Regex::new(&format!("(?-u){}", signs.join("|"))).expect("the tests use it")
});

const OF_A_RATE_LIMIT: &[&str] = &[
    "rate limit exceeded",
    "rate limit reached",
    "rate limited",
    "too many calls",
    "too many requests",
];
/// The words of the fields that wrap an error, and hold no data.
const OF_AN_ENVELOPE: &[&str] = &[
    "code",
    "description",
    "detail",
    "error",
    "exception",
    "hint",
    "http",
    "is",
    "message",
    "msg",
    "ok",
    "reason",
    "request",
    "retryable",
    "stack",
    "status",
    "success",
    "suggestion",
    "timestamp",
    "trace",
    "traceback",
    "type",
];
const OF_BAD_INPUT: &[&str] = &[
    "are required",
    "cannot read property",
    "expected",
    "has no attribute",
    "invalid",
    "is not a function",
    "is required",
    "missing",
    "must be",
    "must provide",
    "not a valid",
    "please provide",
    "please specify",
    "required argument",
    "required field",
    "required parameter",
    "should be a",
    "validation",
];
const OF_NO_DATA: &[&str] = &[
    "404",
    "does not exist",
    "doesn t exist",
    "enoent",
    "no data",
    "no match",
    "no matching",
    "no result",
    "no such",
    "not found",
];
const OF_A_DEPENDENCE: &[&str] = &[
    "combined", "exceed", "greater", "less", "missing", "need", "needed", "provide", "require",
    "required", "specify", "together", "unless", "without",
];

/// The words at the start of a text.
pub fn words_of(text: &str) -> Vec<String> {
    words::split(&text[..text.floor_char_boundary(MAX_READ_BYTES)])
}

pub fn as_json(text: &str) -> Option<Value> {
    let may_be =
        text.trim_start().starts_with(['{', '[']) && weight(text.as_bytes()) <= MAX_JSON_WEIGHT;
    may_be.then(|| serde_json::from_str(text).ok())?
}

/// Whether the text tells of a failure and of nothing else. A record of a failed job does more.
pub fn is_only_an_error(text: &str) -> bool {
    match as_json(text) {
        Some(data) => data.as_object().is_some_and(is_an_envelope),
        None => OPENS_AS_AN_ERROR.is_match(text.trim_start_matches(|c: char| !c.is_alphanumeric())),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null() || other == false || other == 0,
    }
}

fn says_no(fields: &Map<String, Value>) -> bool {
    let is = |name: &str, value: Value| fields.get(name) == Some(&value);
    is("success", false.into()) || is("ok", false.into()) || is("status", "error".into())
}

fn has_an_error(fields: &Map<String, Value>) -> bool {
    let has = |name: &str| fields.get(name).is_some_and(|it| !is_empty(it));
    has("error")
        || has("isError")
        || says_no(fields) && (has("message") || has("errors") || has("reason"))
}

fn is_an_envelope(fields: &Map<String, Value>) -> bool {
    let wraps =
        |name: &str| (words_of(name).first()).is_some_and(|it| is_among(it, OF_AN_ENVELOPE));
    // A record of something that has failed has an id, or parts of its own.
    let is_of_a_record = |name: &str, value: &Value| {
        let is_an_id =
            (words_of(name).last()).is_some_and(|it| is_among(it, &["id", "name", "number"]));
        is_an_id || value.is_object() || value.is_array()
    };
    let is_flat_denial = fields.get("success").or(fields.get("ok")) == Some(&false.into());
    has_an_error(fields)
        && fields.iter().all(|(name, value)| {
            wraps(name) || is_empty(value) || is_flat_denial && !is_of_a_record(name, value)
        })
}

/// Whether the text says that a call has failed, whatever other fields stand beside that. A record of
/// a failed job does too, so this is only for a call that was bound to fail.
pub fn admits_a_failure(text: &str) -> bool {
    as_json(text).is_some_and(|it| {
        it.as_object()
            .is_some_and(|it| says_no(it) && has_an_error(it))
    })
}

/// The words of a text that is one short remark, in plain words or in an envelope with no data.
fn remark(text: &str) -> Option<Vec<String>> {
    let is_bare = |(name, value): (&String, &Value)| {
        is_empty(value)
            || value.is_string()
                && (words_of(name).first()).is_some_and(|it| is_among(it, OF_AN_ENVELOPE))
    };
    let is_one = match as_json(text) {
        Some(data) => data.as_object().is_some_and(|it| it.iter().all(is_bare)),
        None => !text.trim().contains('\n'),
    };
    (is_one && text.len() <= LONGEST_REMARK_BYTES).then(|| words_of(text))
}

/// Whether the text is one remark, that something does not exist.
pub fn only_misses(text: &str) -> bool {
    const ABSENT: &[&str] = &["does not exist", "doesn t exist", "no such", "not found"];
    const GOES_ON: &[&str] = &["added", "created", "creating", "instead", "saved", "using"];
    remark(text).is_some_and(|said| says_any(&said, ABSENT) && !says_any(&said, GOES_ON))
}

/// Whether the text is one remark, that the thing with this name does not exist.
pub fn misses(text: &str, name: &str) -> bool {
    as_json(text).is_none() && text.contains(name) && only_misses(text)
}

/// Whether the text is one remark, that what was asked for cannot be done.
pub fn only_declines(text: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "access denied",
        "can t",
        "cannot",
        "could not",
        "invalid",
        "must",
        "not allowed",
        "permission denied",
    ];
    remark(text).is_some_and(|said| {
        OPENINGS
            .iter()
            .any(|it| has_phrase(&said[..said.len().min(it.split(' ').count())], it))
    })
}

/// Whether an error says that the client lacks sampling, elicitation or roots.
pub fn wants_a_capability(text: &str) -> bool {
    let said = words_of(text);
    says_any(&said, &["elicitation", "root", "sampling"])
        && says_any(
            &said,
            &["capability", "not support", "not supported", "unsupported"],
        )
}

pub fn is_an_exception(text: &str) -> bool {
    EXCEPTION.is_match(&text[..text.floor_char_boundary(MAX_READ_BYTES)])
}

pub fn tells_of_a_rate_limit(text: &str) -> bool {
    says_any(&words_of(text), OF_A_RATE_LIMIT)
}

pub fn may_tell_of_bad_input(text: &str) -> bool {
    text.len() <= LONGEST_COMPLAINT_BYTES && says_any(&words_of(text), OF_BAD_INPUT)
}

/// Whether an error may be the very answer that the tool is asked for.
pub fn may_report_on_errors(tool: &Tool) -> bool {
    const TOPICS: &[&str] = &[
        "crash",
        "diagnose",
        "error",
        "exception",
        "health",
        "lint",
        "log",
        "stacktrace",
        "trace",
        "validate",
        "verify",
    ];
    tool.name_words().iter().any(|word| is_among(word, TOPICS))
}

pub fn lacks_data(text: &str) -> bool {
    let said = words_of(text);
    let finds_none = |near: &[String]| near[0] == "no" && near.iter().any(|it| it == "found");
    says_any(&said, OF_NO_DATA)
        || (0..said.len()).any(|at| finds_none(&said[at..said.len().min(at + 4)]))
}

/// Whether the text says that the call depends on the input whose name has these words.
pub fn blames_input(text: &str, name: &[String]) -> bool {
    const NEAR: usize = 3;
    let said = words_of(text);
    let mut places = (0..said.len()).filter(|&at| !name.is_empty() && said[at..].starts_with(name));
    places.any(|at| {
        let near = &said[at.saturating_sub(NEAR)..said.len().min(at + name.len() + NEAR)];
        says_any(near, OF_A_DEPENDENCE)
    })
}

fn says_any(said: &[String], phrases: &[&str]) -> bool {
    phrases.iter().any(|it| has_phrase(said, it))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Error: id is required", true)]
    #[case("❌ **Error**: no such city", true)]
    #[case("❌ Error executing tool get_note: 'id'", true)]
    #[case("TypeError: Cannot read properties of undefined", true)]
    #[case("Failed to fetch the forecast", true)]
    #[case(r#"{"error":"boom","status_code":500,"data":null}"#, true)]
    #[case(r#"{"success":false,"message":"No."}"#, true)]
    #[case("Error handling in Rust: a guide", false)]
    #[case("Sorry, something went wrong.", true)]
    #[case("Could not find any notes.", false)]
    #[case("Errors this week: 3", false)]
    #[case("No notes match.", false)]
    #[case(r#"{"id":7,"status":"failed","error":"timeout"}"#, false)]
    #[case(r#"{"error":null,"status":"ok"}"#, false)]
    #[case(r#"{"ok":false}"#, false)]
    fn tells_an_error_from_data(#[case] text: &str, #[case] is_one: bool) {
        assert_eq!(is_only_an_error(text), is_one);
    }

    #[rstest]
    #[case("end_date is required when period is custom", true)]
    #[case("period must be one of day and week, whatever the end date", false)]
    fn sees_which_input_an_error_asks_for(#[case] text: &str, #[case] is_blamed: bool) {
        assert_eq!(blames_input(text, &words::split("endDate")), is_blamed);
    }
}
