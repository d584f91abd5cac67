//! Which reports a figure counts. It sees a report and nothing else.

use std::borrow::Cow;
use std::collections::BTreeMap;

use coldconnect_golden::{FindingCode, Outcome, Report};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::base::glob;
use crate::base::urls::{normalised, parse_normalised};

/// A report is counted if it meets every key that is given.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Criterion {
    /// Its outcome is one of these.
    outcome: Option<Vec<Outcome>>,
    /// It has one of these findings.
    finding: Option<Vec<CodePattern>>,
    /// It has none of these findings.
    no_finding: Vec<CodePattern>,
    /// Its fix is for one of these findings.
    fix: Option<Vec<CodePattern>>,
    /// Its fix is for none of these findings.
    not_fix: Vec<CodePattern>,
    /// The value at each JSON pointer matches the glob, in any letter case.
    has: BTreeMap<Pointer, Pattern>,
    /// The value at each JSON pointer is missing, or does not match the glob.
    lacks: BTreeMap<Pointer, Pattern>,
    /// Whether its log shows a reply from the challenge's pointer, other than a redirect or a block.
    pointer_answered: Option<bool>,
    /// Whether its outcome is `open`, and its tool list did not fail before the first tool.
    listed: Option<bool>,
}

impl Criterion {
    pub fn is_met_by(&self, report: &Report) -> bool {
        let is_among = |patterns: &[CodePattern], code: &str| {
            patterns.iter().any(|pattern| pattern.0.0.matches(code))
        };
        let has_finding = |patterns| {
            report
                .findings
                .iter()
                .any(|finding| is_among(patterns, &finding.code))
        };
        let fix = report.fix.as_ref().and_then(|fix| fix.finding.as_deref());
        let has_fix = |patterns| fix.is_some_and(|code| is_among(patterns, code));
        self.outcome
            .as_ref()
            .is_none_or(|outcomes| outcomes.contains(&report.outcome))
            && self.finding.as_deref().is_none_or(has_finding)
            && !has_finding(&self.no_finding)
            && self.fix.as_deref().is_none_or(has_fix)
            && !has_fix(&self.not_fix)
            && (self.pointer_answered).is_none_or(|wanted| wanted == pointer_answered(report))
            && self.listed.is_none_or(|wanted| wanted == listed(report))
            && self.has_its_values(report)
    }

    fn has_its_values(&self, report: &Report) -> bool {
        if self.has.is_empty() && self.lacks.is_empty() {
            return true;
        }
        let report = json!(report);
        let matches = |(pointer, pattern): (&Pointer, &Pattern)| match report.pointer(&pointer.0) {
            None | Some(Value::Null) => false,
            Some(Value::String(text)) => pattern.0.matches(text),
            Some(other) => pattern.0.matches(&other.to_string()),
        };
        self.has.iter().all(matches) && !self.lacks.iter().any(matches)
    }
}

fn listed(report: &Report) -> bool {
    let has_failed = (report.tools.as_ref()).is_some_and(|tools| {
        tools.complete == Some(false) && tools.names.is_empty() && tools.count.unwrap_or(0) == 0
    });
    report.outcome == Outcome::Open && !has_failed
}

fn pointer_answered(report: &Report) -> bool {
    let written = (report.auth.as_ref()).and_then(|auth| auth.resource_metadata_url.as_deref());
    let endpoint = report.url.as_deref().and_then(parse_normalised);
    let pointer = written.and_then(|it| Url::options().base_url(endpoint.as_ref()).parse(it).ok());
    pointer.is_some_and(|pointer| {
        report.requests.iter().any(|request| {
            !matches!(request.status, None | Some(300..400 | 403 | 429))
                && parse_normalised(&request.url) == Some(normalised(&pointer))
        })
    })
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(glob::Pattern);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        glob::Pattern::in_any_case(&text).map(Self)
    }
}

/// A finding code, or a glob that matches some.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct CodePattern(Pattern);

impl TryFrom<String> for CodePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let pattern = Pattern::try_from(text.clone()).map_err(|error| error.to_string())?;
        let mut codes = FindingCode::all().iter().map(|finding| finding.code);
        if !text.starts_with("x-") && !codes.clone().any(|code| pattern.0.matches(code)) {
            return Err(format!(
                "unknown finding code `{text}`{}",
                crate::base::text::suggestion(&text, &mut codes)
            ));
        }
        Ok(Self(pattern))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Pointer(String);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.starts_with('/') {
            true => Ok(Self(text)),
            false => Err(format!(
                "`{text}` is not a JSON pointer, such as /auth/headers"
            )),
        }
    }
}

macro_rules! written_as_a_string {
    ($($name:ident),*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    )*};
}

written_as_a_string!(Pattern, CodePattern, Pointer);
