//! The mechanical checks of the ChatGPT and Claude directories. Their figures, sources and dates are
//! in `data/directories.json`, and the hosts' limits on schemas in `data/hosts.json`.

use std::collections::HashSet;
use std::sync::LazyLock;

use coldconnect_golden::{Area, Code, Severity};
use serde_json::Value;

use super::{hosts, lint};
use crate::findings::draft::Draft;
use crate::findings::list::Findings;
use crate::model::text::clipped;
use crate::model::tools::inputs::inputs;
use crate::model::tools::schema;
use crate::model::tools::schema::Part;
use crate::model::tools::tool::Tool;
use crate::model::words;

static RULES: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../data/directories.json")).expect("the tests read it")
});

fn rule(area: Area, name: &str) -> &'static Value {
    &RULES[area.as_str()][name]
}

fn text(area: Area, name: &str) -> &'static str {
    rule(area, name).as_str().unwrap_or_default()
}

pub fn review_tools(tools: &[Tool], repeated: &[String], findings: &mut Findings) {
    let repeated = HashSet::<&String>::from_iter(repeated);
    for tool in tools {
        let parts = schema::parts(tool.input_schema());
        let faults = [
            for_openai(tool, &parts, repeated.contains(&tool.name)),
            for_anthropic(tool, &parts),
        ];
        findings.add(
            faults
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.in_definition(tool)),
        );
    }
}

/// Why the rest of a directory's review is not checked.
pub fn left_to_a_person(area: Area) -> String {
    format!(
        "It takes a person or a model to judge {}. The mechanical rules are as read on {}, and keeping them does not mean that the server will pass review.",
        text(area, "for_a_person"),
        text(area, "read")
    )
}

/// What the findings on a newcomer's sign-in mean to each directory.
pub fn review_sign_in(findings: &mut Findings) {
    let shown = |code| Some((code, findings.first(code)?.request?));
    let cannot_register = shown(Code::CimdMissing).and(shown(Code::DcrMissing));
    let key_only = shown(Code::KeyOnly);
    let no_oauth = "The server wants a credential, and publishes no OAuth metadata.";
    let consequences = [
        (key_only, Code::AnthropicKeyOnly, Severity::Low, no_oauth),
        (
            key_only,
            Code::OpenaiRegistrationMissing,
            Severity::Low,
            no_oauth,
        ),
        (
            cannot_register,
            Code::OpenaiRegistrationMissing,
            Severity::Medium,
            "The issuer offers neither dynamic registration nor client ID metadata documents.",
        ),
        (
            shown(Code::AuthMethodMissing),
            Code::AnthropicAuthMethodMissing,
            Severity::Medium,
            "The issuer offers client ID metadata documents, but token_endpoint_auth_methods_supported does not list none.",
        ),
    ];
    for (cause, code, severity, note) in consequences {
        findings.add(cause.map(|(cause, request): (Code, _)| {
            Draft::new(code, cause.as_str(), note)
                .at(request)
                .severity(severity)
        }));
    }
}

/// `parts` are those of the tool's `inputSchema`.
fn for_openai(tool: &Tool, parts: &[Part], is_repeated: bool) -> [Option<Draft>; 5] {
    let hints = schema::list(rule(Area::OpenaiStore, "explicit_hints")).filter_map(Value::as_str);
    let unset = Vec::from_iter(hints.filter(|it| tool.hint(it).is_none()));
    let conflicts = tool.is_marked_read_only() && tool.hint("destructiveHint") == Some(true);
    let fault = |is_so: bool, code, note: &str| is_so.then(|| Draft::new(code, "definition", note));
    [
        fault(
            !unset.is_empty(),
            Code::OpenaiHintsMissing,
            &format!(
                "These hints are neither true nor false: {}.",
                unset.join(", ")
            ),
        )
        .map(|draft| unset.iter().fold(draft, |draft, hint| draft.of(hint))),
        fault(
            conflicts,
            Code::OpenaiHintsConflict,
            "Both readOnlyHint and destructiveHint are true.",
        ),
        fault(
            is_repeated,
            Code::OpenaiNameRepeated,
            "The list has this name more than once.",
        ),
        fault(
            tool.description().trim().is_empty(),
            Code::OpenaiDescriptionMissing,
            "It has no description.",
        ),
        past_a_limit(tool, parts, Area::OpenaiStore, Code::OpenaiSchemaLimit),
    ]
}

fn for_anthropic(tool: &Tool, parts: &[Part]) -> [Option<Draft>; 5] {
    let entry = tool.entry();
    let has_title = [&entry["title"], &entry["annotations"]["title"]]
        .iter()
        .any(|it| it.as_str().is_some_and(|it| !it.trim().is_empty()));
    let has_hint = tool.is_marked_read_only() || tool.hint("destructiveHint").is_some();
    let (length, longest) = (
        tool.name.chars().count() as u64,
        rule(Area::AnthropicStore, "longest_name"),
    );
    let not_current = || {
        let flaw = lint::unlike_2020_12(parts)?;
        Some(Draft::new(
            Code::AnthropicSchemaLimit,
            "dialect",
            format!("inputSchema {flaw}, so it is not valid JSON Schema 2020-12."),
        ))
    };
    let fault = |is_so: bool, code, note: &str| is_so.then(|| Draft::new(code, "definition", note));
    [
        fault(!has_title, Code::AnthropicTitleMissing, "It has no title."),
        fault(
            !has_hint,
            Code::AnthropicHintMissing,
            "readOnlyHint is not true, and destructiveHint is not set.",
        ),
        fault(
            Some(length) > longest.as_u64(),
            Code::AnthropicNameLong,
            &format!("Its name has {length} characters, and {longest} are allowed."),
        ),
        reads_and_writes(tool).map(|note| Draft::new(Code::AnthropicMixedTool, "mixed", note)),
        past_a_limit(
            tool,
            parts,
            Area::AnthropicStore,
            Code::AnthropicSchemaLimit,
        )
        .or_else(not_current),
    ]
}

fn past_a_limit(tool: &Tool, parts: &[Part], area: Area, code: Code) -> Option<Draft> {
    let host = hosts::Hosts::Only(text(area, "host"));
    let fault =
        (hosts::name_fault(host, &tool.name)).or_else(|| hosts::schema_fault(host, parts))?;
    Some(fault.under(code))
}

fn reads_and_writes(tool: &Tool) -> Option<String> {
    let name = tool.name_words();
    let opening = words::split(words::sentences(tool.prose()).next().unwrap_or_default());
    let either = |said: &[String]| match said {
        [first, or, second, ..] if or == "or" => both_kinds([first, second].into_iter().cloned()),
        _ => None,
    };
    if let Some((reads, writes)) = either(&name).or_else(|| either(&opening)) {
        return Some(format!("By its own words it can {reads:?} and {writes:?}."));
    }
    // Such an input of a retrieval only filters, as in a list of events by their action.
    if tool.is_marked_read_only() && name.iter().take(2).any(|it| words::is_retrieval_verb(it)) {
        return None;
    }
    let all = inputs(tool.input_schema());
    all.iter().filter(|it| it.slot(tool).is_named_an_action()).find_map(|input| {
        let choices = input.choices();
        let verbs = choices.iter().filter_map(|it| {
            let choice = words::split(&clipped(it.as_str()?, 200));
            choice.into_iter().find(|it| words::is_retrieval_verb(it) || words::is_writing_action(it))
        });
        let described = words::split(&clipped(input.description(), 500));
        let described = described.into_iter().filter(|it| choices.is_empty() && !it.ends_with('s'));
        let (reads, writes) = both_kinds(verbs.chain(described))?;
        Some(format!("Its input {} chooses between {reads:?}, which reads, and {writes:?}, which writes.", input.name()))
    })
}

/// A verb that reads and one that writes.
fn both_kinds(verbs: impl Iterator<Item = String> + Clone) -> Option<(String, String)> {
    let reads = verbs.clone().find(|it| words::is_retrieval_verb(it))?;
    Some((reads, { verbs }.find(|it| words::is_writing_action(it))?))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_directory_has_its_sources_and_their_date() {
        for area in [Area::OpenaiStore, Area::AnthropicStore] {
            assert!(text(area, "read").parse::<jiff::civil::Date>().is_ok());
            assert!(
                rule(area, "sources")[0]
                    .as_str()
                    .unwrap()
                    .starts_with("https://")
            );
        }
    }

    #[rstest]
    #[case("notes", json!({ "action": { "enum": ["list", "delete"] } }), true)]
    #[case("api", json!({ "method": { "description": "GET, POST or PUT" } }), true)]
    #[case("get_or_create_user", json!({}), true)]
    #[case("notes", json!({ "action": { "enum": ["create", "delete"] } }), false)]
    #[case("notes", json!({ "mode": { "enum": ["list", "created"] } }), false)]
    #[case("list_events", json!({ "action": { "enum": ["view", "delete"] } }), false)]
    fn knows_a_tool_that_reads_and_writes(
        #[case] name: &str,
        #[case] inputs: Value,
        #[case] is_mixed: bool,
    ) {
        let hints = json!({ "readOnlyHint": name.starts_with("list") });
        let entry =
            json!({ "name": name, "annotations": hints, "inputSchema": { "properties": inputs } });
        assert_eq!(
            reads_and_writes(&Tool::new(entry).unwrap()).is_some(),
            is_mixed
        );
    }
}
