//! The names and input schemas that hosts refuse. Their limits are in `data/hosts.json`.

use std::sync::LazyLock;

use coldconnect_golden::{Code, Severity};
use serde_json::Value;

use crate::findings::draft::Draft;
use crate::model::text::clipped;
use crate::model::tools::schema;
use crate::model::tools::schema::Part;

/// What MCP 2025-11-25 recommends in "Tools: Tool Names", which is more than some hosts take.
const LAWFUL_PUNCTUATION: &str = "_-.";
const LAWFUL_NAME_CHARS: usize = 128;

static LIMITS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../data/hosts.json")).expect("the tests read it")
});

/// Whose limits apply.
#[derive(Clone, Copy)]
pub enum Hosts<'a> {
    All,
    Only(&'a str),
}

/// The hosts that have a limit of this kind which is broken.
fn refusing(hosts: Hosts, kind: &str, is_broken: impl Fn(&Value) -> bool) -> Option<String> {
    let applies = |limit: &&Value| !matches!(hosts, Hosts::Only(host) if limit["host"] != host);
    let hosts: Vec<_> = (LIMITS.iter().filter(applies))
        .filter(|limit| limit["refuses"] == kind && is_broken(limit))
        .filter_map(|limit| limit["host"].as_str())
        .collect();
    (!hosts.is_empty()).then(|| hosts.join(", "))
}

fn has_only(name: &str, punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    !name.is_empty() && name.chars().all(is_allowed)
}

fn breaks_characters(name: &str, limit: &Value) -> bool {
    let punctuation = limit["besides_letters_and_digits"].as_str();
    !has_only(name, punctuation.unwrap_or_default())
}

fn breaks_length(name: &str, limit: &Value) -> bool {
    Some(name.chars().count() as u64) > limit["most"].as_u64()
}

pub fn name_fault(hosts: Hosts, name: &str) -> Option<Draft> {
    let starts_badly = |_: &Value| !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let (cause, flaw, hosts) = [
        (
            "characters",
            "is not made of letters, digits, underscores and hyphens",
            refusing(hosts, "name-characters", |limit| {
                breaks_characters(name, limit)
            }),
        ),
        (
            "length",
            "is too long",
            refusing(hosts, "name-length", |limit| breaks_length(name, limit)),
        ),
        (
            "start",
            "starts with neither a letter nor an underscore",
            refusing(hosts, "name-start", starts_badly),
        ),
    ]
    .into_iter()
    .find_map(|(cause, flaw, hosts)| Some((cause, flaw, hosts?)))?;
    let note = format!("Its name {flaw}. Hosts that refuse it: {hosts}.");
    let fault = Draft::new(Code::ToolNameInvalid, cause, note).fix(
        "Rename the tool, with a letter first and at most 64 letters, digits, underscores and hyphens.",
    );
    let is_lawful = has_only(name, LAWFUL_PUNCTUATION) && name.len() <= LAWFUL_NAME_CHARS;
    Some(match is_lawful {
        true => fault.severity(Severity::Low),
        false => fault,
    })
}

/// One shape that hosts refuse.
struct Refused {
    /// The keyword at fault, or `properties/` and a name.
    name: String,
    what: String,
    hosts: String,
    repair: &'static str,
}

/// Tells of each kind of refusal once. `parts` starts with the root.
pub fn schema_fault(hosts: Hosts, parts: &[Part]) -> Option<Draft> {
    let root = parts.first()?.schema;
    let refusals = [
        root_keyword(hosts, root),
        property_name(hosts, root),
        parts.iter().find_map(|it| array_without_items(hosts, it)),
        parts.iter().find_map(|it| enum_of_non_strings(hosts, it)),
    ];
    let refusals: Vec<_> = refusals.into_iter().flatten().collect();
    let part_at_fault = refusals.first()?.what.clone();
    let told = |it: &Refused| {
        format!(
            "inputSchema has {}. Hosts that refuse it: {}.",
            it.what, it.hosts
        )
    };
    let note = Vec::from_iter(refusals.iter().map(told)).join(" ");
    let repairs = Vec::from_iter(refusals.iter().map(|it| it.repair)).join(", and ");
    let fault = Draft::new(Code::ToolSchemaUnportable, "shape", note);
    let fault = refusals.iter().fold(fault, |fault, it| fault.of(&it.name));
    Some(
        fault
            .fix(format!("In inputSchema, {repairs}."))
            .summing_up(part_at_fault),
    )
}

fn root_keyword(hosts: Hosts, root: &Value) -> Option<Refused> {
    root.as_object()?.keys().find_map(|keyword| {
        let is_listed = |limit: &Value| schema::list(&limit["keywords"]).any(|it| it == keyword);
        Some(Refused {
            name: keyword.clone(),
            hosts: refusing(hosts, "root-keyword", is_listed)?,
            what: format!("{keyword} at its root"),
            repair: "keep the root a plain object and check the combination in the tool",
        })
    })
}

fn property_name(hosts: Hosts, root: &Value) -> Option<Refused> {
    root["properties"].as_object()?.keys().find_map(|name| {
        let is_broken = |limit: &Value| breaks_characters(name, limit) || breaks_length(name, limit);
        Some(Refused {
            name: format!("properties/{name}"),
hosts: refusing(hosts, "property-name", is_broken)?,
            what: format!("the property name {:?}", clipped(name, 80)),
            repair: "name each property with at most 64 letters, digits, underscores, dots and hyphens",
        })
    })
}

fn array_without_items(hosts: Hosts, part: &Part) -> Option<Refused> {
    let is_array = schema::types(part.schema).any(|name| name == "array");
    (is_array && part.schema.get("items").is_none()).then_some(())?;
    Some(Refused {
        name: "items".into(),
        hosts: refusing(hosts, "array-without-items", |_| true)?,
        what: format!("an array without items at {}", part.place),
        repair: "give every array its items",
    })
}

fn enum_of_non_strings(hosts: Hosts, part: &Part) -> Option<Refused> {
    schema::list(&part.schema["enum"]).find(|choice| !choice.is_string() && !choice.is_null())?;
    Some(Refused {
        name: "enum".into(),
        hosts: refusing(hosts, "enum-of-non-strings", |_| true)?,
        what: format!("an enum with values other than strings at {}", part.place),
        repair: "list only strings in an enum",
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[test]
    fn every_limit_has_a_source_and_a_date() {
        for limit in LIMITS.iter() {
            assert!(limit["source"].as_str().unwrap().starts_with("https://"));
            let date = limit["read"].as_str().unwrap();
            assert!(date.parse::<jiff::civil::Date>().is_ok(), "{limit}");
        }
    }

    #[rstest]
    #[case("List Small Towns", "OpenAI, Anthropic, Gemini.", None)]
    #[case("", "OpenAI, Anthropic, Gemini.", None)]
    #[case("towns.list", "OpenAI, Anthropic.", Some(Severity::Low))]
    #[case(&"a".repeat(65), "OpenAI, Gemini.", Some(Severity::Low))]
    #[case("3d_view", ": Gemini.", Some(Severity::Low))]
    fn a_lawful_name_that_hosts_refuse_is_low(
        #[case] name: &str,
        #[case] hosts: &str,
        #[case] severity: Option<Severity>,
    ) {
        let fault = name_fault(Hosts::All, name).unwrap();
        let note = fault.finding.note.unwrap();
        assert!(note.ends_with(hosts), "{note}");
        assert_eq!(fault.finding.severity, severity.or(Some(Severity::Medium)));
    }

    #[rstest]
    #[case(json!({"anyOf": [{}]}), Some("anyOf at its root. Hosts that refuse it: OpenAI, Anthropic."))]
    #[case(json!({"not": {}}), Some("not at its root. Hosts that refuse it: OpenAI."))]
    #[case(json!({"properties": {"a": {"type": ["array", "null"]}}}), Some("items at #/properties/a."))]
    #[case(json!({"properties": {"ids[]": {}}}), Some("\"ids[]\""))]
    #[case(json!({"properties": {"a": {"enum": [1]}}}), Some("Gemini"))]
    #[case(json!({"properties": {"anyOf": {"anyOf": [{"type": "array", "items": {}}]}}}), None)]
    #[case(json!({"default": {"type": "array"}}), None)]
    fn names_the_keyword_and_the_hosts(#[case] root: Value, #[case] told: Option<&str>) {
        let note = schema_fault(Hosts::All, &schema::parts(&root))
            .map(|fault| fault.finding.note.unwrap());
        assert_eq!(note.is_some(), told.is_some(), "{note:?}");
        assert!(note.unwrap_or_default().contains(told.unwrap_or_default()));
    }
}
