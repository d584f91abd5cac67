//! Reads what a probe printed, within limits.

use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

use coldconnect_golden::Report;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::ReportKind;

pub(crate) const MOST_REPORT_BYTES: usize = 8 << 20;
/// A value takes far more memory parsed than written, so their number is limited too.
const MOST_VALUES: usize = 100_000;
const MOST_CAUSES: usize = 20;

pub(crate) enum Output {
    /// No rule in force reads it.
    Unread,
    /// Why it is not a report.
    Unfit(Vec<String>),
    Prose(String),
    Report(Box<Report>),
}

impl Output {
    pub fn unfit(cause: impl Into<String>) -> Self {
        Self::Unfit(vec![cause.into()])
    }

    pub fn read(bytes: &[u8], kind: ReportKind) -> Self {
        let text = match str::from_utf8(bytes) {
            _ if kind == ReportKind::None => return Self::Unread,
            Ok(text) => text.trim_start_matches('\u{feff}'),
            Err(error) => {
                return Self::unfit(format!(
                    "the output is not UTF-8, from byte {}",
                    error.valid_up_to()
                ));
            }
        };
        match kind {
            _ if text.trim().is_empty() => Self::unfit("the output is empty"),
            ReportKind::Text => Self::Prose(text.to_owned()),
            _ => {
                parse_report(text).map_or_else(Self::Unfit, |report| Self::Report(Box::new(report)))
            }
        }
    }
}

/// The report in a file that the user named.
pub(crate) fn read_report(path: &std::path::Path) -> anyhow::Result<Report> {
    parse_report(coldconnect_scenarios::Source::read(path)?.text()).map_err(|causes| {
        let cause = causes.first().map_or("", String::as_str);
        let cause = crate::text::clipped(&cause.replacen("the output is ", "", 1), 300);
        anyhow::anyhow!("{}: not a version 1 report: {cause}", path.display())
    })
}

/// The report in `text`, or each place where it is not one, with the cause.
pub(crate) fn parse_report(text: &str) -> Result<Report, Vec<String>> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let counted = Count(&Cell::new(0))
        .deserialize(&mut reader)
        .and_then(|()| reader.end());
    counted.map_err(|error| vec![format!("the output is not one JSON value: {error}")])?;

    let value: Value = serde_json::from_str(text).map_err(|error| vec![error.to_string()])?;
    let causes: Vec<_> = schema_errors(&value).take(MOST_CAUSES).collect();
    if !causes.is_empty() {
        return Err(causes);
    }
    serde_json::from_str(text).map_err(|error| vec![error.to_string()])
}

fn schema_errors(value: &Value) -> impl Iterator<Item = String> {
    static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
        jsonschema::validator_for(&Report::json_schema())
            .expect("the schema comes from the report's types")
    });
    SCHEMA.iter_errors(value).map(|error| {
        let path = error.instance_path().to_string();
        format!(
            "at {}: {error}",
            if path.is_empty() { "the top" } else { &path }
        )
    })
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
