//! A tool that runs anyone's commands or code.

use coldconnect_golden::{Code, Severity};

use crate::findings::draft::Draft;
use crate::model::tools::execution::{PROGRAMS, speaks_of_running};
use crate::model::tools::schema;
use crate::model::tools::tool::Tool;
use crate::model::words;
use crate::model::words::{has_phrase, is_among};

const INPUTS: &[&str] = &[
    "cmd",
    "code",
    "command",
    "expression",
    "function",
    "line",
    "program",
    "script",
    "snippet",
    "source",
];
const CONFINEMENTS: &[&str] = &[
    "allow list",
    "allowlist",
    "allowlisted",
    "browser",
    "container",
    "isolate",
    "isolated",
    "page",
    "sandbox",
    "sandboxed",
    "whitelist",
    "whitelisted",
];
/// Their commands are no programs.
const OTHER_LANGUAGES: &[&str] = &["graphql", "redis", "sql"];

/// For a tool that anyone may call.
pub fn review(tool: &Tool) -> Option<Draft> {
    let mut inputs = tool.input_schema()["properties"]
        .as_object()
        .filter(|_| speaks_of_running(tool))?
        .iter();
    let (input, _) = inputs.find(|(name, input)| {
        let is_free = ["enum", "const", "pattern"]
            .iter()
            .all(|it| input.get(it).is_none());
        let is_text = schema::types(input).any(|it| matches!(it, "string" | "array"));
        let name = words::split(&name[..name.floor_char_boundary(200)]);
        is_free
            && is_text
            && name
                .last()
                .is_some_and(|it| is_among(it, INPUTS) || is_among(it, PROGRAMS))
    })?;
    let said = [tool.name_words(), words::split(tool.prose())].concat();
    if OTHER_LANGUAGES.iter().any(|it| has_phrase(&said, it)) && !has_phrase(&said, "shell") {
        return None;
    }
    let denies_it = ["no sandbox", "unsafe", "not sandboxed", "without a sandbox"]
        .iter()
        .any(|it| has_phrase(&said, it));
    let is_confined = !denies_it && CONFINEMENTS.iter().any(|it| has_phrase(&said, it));
    let note = format!(
        "It is listed without a sign-in, and by its own words it runs whatever its input {input} holds."
    );
    let severity = if is_confined {
        Severity::Medium
    } else {
        Severity::High
    };
    Some(
        Draft::new(Code::ToolRunsCode, "free-input", note)
            .of(input)
            .severity(severity)
            .in_definition(tool),
    )
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("run_command", "Does it.", "command", Some(Severity::High))]
    #[case(
        "admin",
        "Executes a Python snippet on the host.",
        "source",
        Some(Severity::High)
    )]
    #[case("python_eval", "Works in a sandbox.", "code", Some(Severity::Medium))]
    #[case("calculate", "Evaluates an arithmetic expression.", "expression", None)]
    #[case("get_run_script", "Returns the script of a run.", "script", None)]
    #[case("run_script", "Runs a stored script.", "script_id", None)]
    #[case("execute_command", "Runs a Redis command.", "command", None)]
    fn needs_both_the_verb_and_a_free_input(
        #[case] name: &str,
        #[case] description: &str,
        #[case] input: &str,
        #[case] severity: Option<Severity>,
    ) {
        let schema = json!({ "type": "object", "properties": { input: { "type": "string" } } });
        let tool =
            Tool::new(json!({ "name": name, "description": description, "inputSchema": schema }));
        assert_eq!(
            review(&tool.unwrap()).and_then(|it| it.finding.severity),
            severity
        );
    }
}
