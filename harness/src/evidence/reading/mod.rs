//! Reads what a probe printed, within limits.

mod mistakes;

use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

use coldconnect_golden::{Code, Report};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Printed;

pub(crate) const MOST_REPORT_BYTES: usize = 8 << 20;
/// A value takes far more memory parsed than written, so their number is limited too.
const MOST_VALUES: usize = 100_000;
const MOST_CAUSES: usize = 20;

/// What the probe prints.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReportKind {
    /// A version 1 report.
    Json,
    /// Prose, in which only what can be checked exactly is checked.
    Text,
    /// Nothing that is judged: the wire alone.
    None,
}

impl fmt::Display for ReportKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub(crate) enum Output {
    /// No rule in force reads it.
    Unread,
    /// Why it is not a report.
    Unfit(Vec<String>),
    Prose(String),
    Report(Box<Report>),
}

impl Output {
    pub fn read(printed: &Printed, kind: ReportKind) -> Self {
        match (kind, printed.text()) {
            (ReportKind::None, _) => Self::Unread,
            (_, Err(cause)) => Self::Unfit(vec![cause]),
            (_, Ok(text)) if text.trim().is_empty() => {
                Self::Unfit(vec!["the output is empty".into()])
            }
            (ReportKind::Text, Ok(text)) => Self::Prose(coldconnect_prose::plain(text)),
            (ReportKind::Json, Ok(text)) => {
                parse_report(text).map_or_else(Self::Unfit, |report| Self::Report(Box::new(report)))
            }
        }
    }
}

pub(crate) fn has_finding(report: &Report, codes: &[Code]) -> bool {
    (report.findings.iter()).any(|finding| codes.iter().any(|code| code.as_str() == finding.code))
}

/// The report in a file that the user named.
pub(crate) fn read_report(path: &std::path::Path) -> anyhow::Result<Report> {
    report_in_file(path, coldconnect_scenarios::Source::read(path)?.text())
}

/// The same, for a caller that has read the file.
pub(crate) fn report_in_file(path: &std::path::Path, text: &str) -> anyhow::Result<Report> {
    parse_report(text).map_err(|causes| {
        let cause = causes.first().map_or("", String::as_str);
        let cause = crate::base::text::clipped(&cause.replacen("the output is ", "", 1), 300);
        anyhow::anyhow!("{}: not a version 1 report: {cause}", path.display())
    })
}

/// The report in `text`, or each place where it is not one, with the cause.
pub(crate) fn parse_report(text: &str) -> Result<Report, Vec<String>> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let counted = Count(&Cell::new(0))
        .deserialize(&mut reader)
        .and_then(|()| reader.end());
    counted.map_err(|error| {
        let cause = match mistakes::of_text(text, &error) {
            Some(mistake) => format!("{mistake} ({error})"),
            None => error.to_string(),
        };
        vec![format!("the output is not one JSON value: {cause}")]
    })?;

    let mut value: Value = serde_json::from_str(text).map_err(|error| vec![error.to_string()])?;
    read_whole_numbers(&mut value);
    let report = Report::deserialize(&value);
    // Compiling the schema costs more than a whole visit, so it is left until there is something
    // to explain.
    match report {
        Ok(report) if report.schema_version == 1 && has_shape_of(&value, &json!(report)) => {
            Ok(report)
        }
        _ => {
            let causes = mistakes::of_wrapping(&value).into_iter();
            let causes: Vec<_> = causes
                .chain(schema_errors(&value))
                .take(MOST_CAUSES)
                .collect();
            Err(if causes.is_empty() {
                report.err().iter().map(ToString::to_string).collect()
            } else {
                causes
            })
        }
    }
}

/// To JSON Schema `401.0` is an integer, and to serde it is not. What a server sent is left alone.
fn read_whole_numbers(report: &mut Value) {
    let read = |place: Option<&mut Value>| {
        if let Some(place) = place
            && let Some(number) = place.as_f64().filter(|_| place.is_f64())
            && number == f64::from(number as u32)
        {
            *place = (number as u32).into();
        }
    };
    for pointer in ["/schema_version", "/initialize/status", "/tools/count"] {
        read(report.pointer_mut(pointer));
    }
    let requests = report.get_mut("requests").and_then(Value::as_array_mut);
    (requests.into_iter().flatten()).for_each(|request| read(request.get_mut("status")));
}

/// serde also reads a struct from an array and a name from an object, which the schema forbids.
fn has_shape_of(written: &Value, read: &Value) -> bool {
    match (written, read) {
        (Value::Null, _) => true,
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .all(|(key, field)| has_shape_of(&written[key], field)),
        (Value::Array(written), Value::Array(read)) => written
            .iter()
            .zip(read)
            .all(|(written, read)| has_shape_of(written, read)),
        _ => written == read,
    }
}

fn schema_errors(value: &Value) -> impl Iterator<Item = String> {
    static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
        jsonschema::validator_for(&Report::json_schema())
            .expect("the schema comes from the report's types")
    });
    (SCHEMA.iter_errors(value)).flat_map(|error| mistakes::of_schema(&error))
}

/// Walks JSON without keeping it, and stops past [`MOST_VALUES`].
#[derive(Clone, Copy)]
struct Count<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Count<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.0.replace(self.0.get() + 1) == MOST_VALUES {
            return Err(de::Error::custom(format!(
                "more than the limit of {MOST_VALUES} values"
            )));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, _: $type) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Count<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_key::<de::IgnoredAny>()?.is_some() {
            fields.next_value_seed(self)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod shape_tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"{"schema_version": 2, "outcome": "open"}"#, "at /schema_version")]
    #[case(r#"{"schema_version": 1, "outcome": {"open": null}}"#, "at /outcome")]
    #[case(
        r#"{"schema_version": 1, "outcome": "open", "fix": ["a", "b"]}"#,
        "at /fix"
    )]
    #[case(
        r#"{"schema_version": 1, "outcome": "open", "errors": [[null, "b"]]}"#,
        "at /errors"
    )]
    #[case(r#"[1, null, null, "open"]"#, "at the top")]
    fn what_serde_would_let_through_is_refused(#[case] text: &str, #[case] place: &str) {
        let causes = parse_report(text).unwrap_err();
        assert!(causes[0].starts_with(place), "{causes:?}");
    }

    #[rstest]
    #[case("```json\nREPORT\n```", "code fence at line 1")]
    #[case(
        "Here it is:\n\n~~~\nREPORT\n~~~\nAnything else?",
        "code fence at line 3"
    )]
    #[case("INFO starting\nREPORT", "before the first brace, which is at line 2")]
    #[case("REPORT\nDone.", "other text follows")]
    #[case("{\"level\": 1}\nREPORT", "several JSON values")]
    #[case("\u{1b}[32mREPORT", "colour codes")]
    #[case("All is well.", "--report text")]
    #[case("{\"outcome\": ", "ends in the middle")]
    #[case("{'outcome': 'open'}", "JSON encoder")]
    #[case("{\"outcome\": None}", "JSON encoder")]
    #[case("{ // mine\n}", "no comments")]
    #[case("[REPORT]", "inside a list")]
    #[case("{\"result\": REPORT}", "inside the key \"result\"")]
    #[case(r#""{\"schema_version\": 1}""#, "inside a JSON string")]
    fn a_near_miss_is_named(#[case] text: &str, #[case] cause: &str) {
        let text = text.replace("REPORT", r#"{"schema_version": 1, "outcome": "open"}"#);
        let causes = parse_report(&text).unwrap_err();
        assert!(causes[0].contains(cause), "{causes:?}");
    }

    #[rstest]
    #[case("401.0", Ok(401))]
    #[case("4.01e2", Ok(401))]
    #[case("401.5", Err("401.5 is not of type"))]
    #[case("\"401\"", Err("write it without the quotes"))]
    #[case("70000.0", Err("maximum of 65535"))]
    fn a_status_is_a_whole_number(#[case] status: &str, #[case] expected: Result<u16, &str>) {
        let text = format!(
            r#"{{"schema_version": 1.0, "outcome": "open", "initialize": {{"status": {status}}},
                "requests": [{{"method": "GET", "url": "", "status": {status}}}]}}"#
        );
        match (parse_report(&text), expected) {
            (Ok(report), Ok(status)) => assert_eq!(report.requests[0].status, Some(status)),
            (Err(causes), Err(cause)) => {
                assert!(causes[0].starts_with("at /initialize/status"), "{causes:?}");
                assert!(causes.iter().all(|it| it.contains(cause)), "{causes:?}");
            }
            (read, _) => panic!("{read:?}"),
        }
    }

    #[test]
    fn nulls_and_unknown_keys_are_fine() {
        let text = r#"{"schema_version": 1, "outcome": "open", "errors": null, "tools": {"x": [1]}, "y": 2}"#;
        assert_eq!(parse_report(text).unwrap().tools, Some(Default::default()));
    }
}
