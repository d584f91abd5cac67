//! Whether a tool says what it takes, what it does and what it gives back.

use coldconnect_golden::Code;
use serde_json::Value;

use crate::findings::draft::Draft;
use crate::model::text::clipped;
use crate::model::tools::tool::Tool;
use crate::model::tools::{safety, schema};
use crate::model::words;
use crate::model::words::is_among;

const MAX_INPUTS: usize = 100;
const MAX_SCHEMAS_READ: usize = 200;

const PLACEHOLDERS: &[&str] = &["FIXME", "TBD", "TODO", "WIP", "XXX"];
const PLACEHOLDER_TEXTS: &[&str] = &[
    "add description",
    "coming soon",
    "description",
    "description goes here",
    "description here",
    "lorem ipsum",
    "n a",
    "no description",
    "no description available",
    "no description provided",
    "none",
    "null",
    "placeholder",
    "tbd",
    "test",
    "todo",
    "undefined",
];

const VAGUE_VERBS: &[&str] = &[
    "act", "deal", "do", "handle", "handler", "helper", "interact", "manage", "operate", "process",
    "take", "utility", "work",
];
/// These are vague only before one of `VAGUE_OBJECTS`.
const GENERAL_VERBS: &[&str] = &["apply", "execute", "perform", "run", "trigger"];
const VAGUE_OBJECTS: &[&str] = &["action", "logic", "operation", "stuff", "thing"];

const OF_A_RESULT: &[&str] = &[
    "answer",
    "give",
    "output",
    "produce",
    "provides",
    "report",
    "respond",
    "response",
    "result",
    "return",
    "returned",
    "returning",
    "tell",
    "yield",
];
/// Their object is what comes back. That of "search" or "look up" is only where the tool looks.
const VERBS_OF_A_RESULT: &[&str] = &[
    "calculate",
    "capture",
    "compare",
    "compute",
    "convert",
    "count",
    "decode",
    "describe",
    "display",
    "echo",
    "encode",
    "evaluate",
    "extract",
    "fetch",
    "find",
    "generate",
    "get",
    "list",
    "parse",
    "read",
    "retrieve",
    "show",
];

pub fn of_inputs(tool: &Tool) -> Option<Draft> {
    let root = tool.input_schema();
    let undescribed: Vec<_> = (schema::required(root).take(MAX_INPUTS))
        .filter(|&name| !is_described(root, &root["properties"][name], &mut { MAX_SCHEMAS_READ }))
        .filter(|name| !is_defined_in(tool.prose(), name))
        .map(|name| clipped(name, 80))
        .collect();
    let names = Some(undescribed.join(", ")).filter(|_| !undescribed.is_empty())?;
    let note = format!("Required inputs have no description: {names}.");
    let draft = Draft::new(Code::ToolInputsUnclear, "undescribed", note).summing_up(names);
    Some(undescribed.iter().fold(draft, |draft, name| draft.of(name)))
}

/// By its own description, by those of all that it is made of, or by that of one of its forms.
fn is_described(root: &Value, input: &Value, reads_left: &mut usize) -> bool {
    let has_text = input["description"]
        .as_str()
        .is_some_and(|it| !it.trim().is_empty());
    // A schema that is too large or recursive gets the benefit of the doubt.
    if has_text || *reads_left == 0 {
        return true;
    }
    *reads_left -= 1;
    let fields = input["properties"].as_object().into_iter().flatten();
    let mut parts = (fields.map(|(_, field)| field))
        .chain(schema::referent(root, input))
        .chain(input.get("items"))
        .peekable();
    (parts.peek().is_some() && parts.all(|part| is_described(root, part, reads_left)))
        || schema::branches(input).any(|branch| is_described(root, branch, reads_left))
}

/// As in a docstring, where a line starts with "path: " or "- path (str): ".
fn is_defined_in(prose: &str, input: &str) -> bool {
    prose.lines().any(|line| {
        let line = line.trim_start().trim_start_matches(":param");
        let rest = line
            .trim_start_matches([' ', '-', '*', '`'])
            .strip_prefix(input);
        rest.is_some_and(|rest| {
            rest.trim_start_matches([' ', '*', '`'])
                .starts_with([':', '(', '-'])
        })
    })
}

/// One poor description is one cause, so it gives one finding.
pub fn of_description(tool: &Tool) -> Option<Draft> {
    let (name, prose) = (tool.name_words(), own_words(tool.prose()));
    let restates = words::count_news(&name, &prose) == 0;
    let has_no_schema = tool.output_schema().is_none();
    let (cause, lack) = if tool.prose().trim().is_empty() {
        ("missing", "It has no description")
    } else if is_placeholder(tool.prose(), &prose) {
        ("placeholder", "Its description is a placeholder")
    } else if restates && !(has_no_schema && prose.iter().any(|word| is_concrete(word))) {
        ("restates", "Its description only restates its name")
    } else if is_vague(&prose) && (has_no_schema || !only_reads(tool)) {
        ("vague", "Its description names no particular action")
    } else {
        let is_silent =
            restates || (words::is_english(&prose) && !tells_of_a_result(&name, &prose));
        let note = "It has no outputSchema, and its description does not say what comes back.";
        return (has_no_schema && is_silent)
            .then(|| Draft::new(Code::ToolOutputUnclear, "silent", note).showing(tool.prose()));
    };
    let says_it_reads = (prose.first()).is_some_and(|word| words::is_retrieval_verb(word));
    let (code, unknown) = match says_it_reads || only_reads(tool) {
        true => (Code::ToolOutputUnclear, "returns"),
        false => (Code::ToolEffectsUnclear, "changes"),
    };
    Some(Draft::new(
        code,
        cause,
        format!("{lack}, so what it {unknown} is unknown."),
    ))
}

/// Without the routes and lists of errors that generators copy from an API's description.
fn own_words(prose: &str) -> Vec<String> {
    let end = prose.to_ascii_lowercase().find("error responses:");
    let tokens = prose[..end.unwrap_or(prose.len())].split_whitespace();
    let tokens = tokens.filter(|token| !token.starts_with('/'));
    tokens.flat_map(words::split).collect()
}

fn only_reads(tool: &Tool) -> bool {
    tool.is_marked_read_only() || is_presented_as_a_retrieval(tool)
}

/// The same as below, for an entry of `tools/list`.
pub fn only_retrieves(entry: &Value) -> bool {
    Tool::new(entry.clone()).is_some_and(|tool| is_presented_as_a_retrieval(&tool))
}

/// Whether a reader would take it for one. That decides findings on its wording, and never a call.
pub fn is_presented_as_a_retrieval(tool: &Tool) -> bool {
    // A name may start with a product's, as in `github_list_issues`.
    let (name, prose) = (tool.name_words(), words::split(tool.prose()));
    let mut openings = name.iter().take(2).chain(prose.first());
    (tool.is_marked_read_only() || openings.any(|it| words::is_retrieval_verb(it)))
        && safety::may_only_read(tool)
}

fn is_concrete(word: &str) -> bool {
    words::is_effect_word(word) || words::is_effect_verb(word)
}

fn is_placeholder(text: &str, prose: &[String]) -> bool {
    let first = text
        .split(|c: char| !c.is_alphanumeric())
        .find(|it| !it.is_empty());
    let is_marked = first.is_some_and(|it| PLACEHOLDERS.contains(&it))
        || text.to_lowercase().starts_with("todo:");
    (prose.len() <= 10 && is_marked)
        || (prose.len() <= 3 && PLACEHOLDER_TEXTS.contains(&prose.join(" ").as_str()))
        || prose.starts_with(&["lorem".to_owned(), "ipsum".to_owned()])
}

/// Short, with a verb that fits any tool and no other.
fn is_vague(prose: &[String]) -> bool {
    let opening = prose
        .iter()
        .position(|word| !is_among(word, &["a", "internal", "this", "tool"]));
    let Some((verb, rest)) = opening.and_then(|at| prose[at..].split_first()) else {
        return false;
    };
    let is_general = is_among(verb, GENERAL_VERBS)
        && rest
            .iter()
            .take(3)
            .any(|word| is_among(word, VAGUE_OBJECTS));
    let is_vague = is_general
        || (is_among(verb, VAGUE_VERBS)
            && (!is_among(verb, &["take"]) || rest.starts_with(&["care".to_owned()])));
    // "An order" is a thing, while "and orders" and "by ordering" are deeds.
    let names_a_deed = rest.windows(2).any(|pair| {
        let is_verb_here = matches!(&*pair[0], "and" | "by" | "it" | "or" | "then" | "to");
        (is_verb_here && words::is_effect_verb(&pair[1]))
            || (words::is_effect_word(&pair[1]) && !pair[1].starts_with("payment"))
    });
    is_vague && rest.len() <= 12 && !names_a_deed
}

fn tells_of_a_result(name: &[String], prose: &[String]) -> bool {
    prose.iter().any(|word| is_among(word, OF_A_RESULT))
        || (prose
            .iter()
            .take(4)
            .any(|word| is_among(word, VERBS_OF_A_RESULT))
            && words::count_news(name, prose) >= 2)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(
        "Handles an order in the backend",
        false,
        Some(Code::ToolEffectsUnclear)
    )]
    #[case(
        "Performs the requested operation.",
        false,
        Some(Code::ToolEffectsUnclear)
    )]
    #[case("TODO write docs", false, Some(Code::ToolEffectsUnclear))]
    #[case("TODO write docs", true, Some(Code::ToolOutputUnclear))]
    #[case(
        "Searches the catalogue of towns.",
        true,
        Some(Code::ToolOutputUnclear)
    )]
    #[case("Cancels the order for good.", false, Some(Code::ToolOutputUnclear))]
    #[case(
        "Handles an order by cancelling it, and returns the refund.",
        false,
        None
    )]
    #[case(
        "Moves a page. Error Responses: 400",
        false,
        Some(Code::ToolOutputUnclear)
    )]
    #[case("GET /v3/towns/{town}/streets", true, Some(Code::ToolOutputUnclear))]
    #[case("Decodes the header of a message.", true, None)]
    #[case("Lists the names and sizes of all towns.", true, None)]
    #[case("Storniert die Bestellung in der Datenbank.", false, None)]
    #[case("Todo el pedido se cancela.", false, None)]
    #[case("注文を取り消します", false, None)]
    fn judges_a_description(
        #[case] text: &str,
        #[case] reads: bool,
        #[case] expected: Option<Code>,
    ) {
        let entry =
            json!({"name": "shop_k7", "description": text, "annotations": {"readOnlyHint": reads}});
        let fault = of_description(&Tool::new(entry).unwrap());
        assert_eq!(fault.and_then(|it| it.code), expected);
    }

    #[rstest]
    #[case(json!({"properties": {"a": {"description": "A."}}}), "", false)]
    #[case(json!({"items": {"properties": {"a": {"description": "A."}}}}), "", false)]
    #[case(json!({"anyOf": [{"description": "A."}, {"type": "string"}]}), "", false)]
    #[case(json!({"type": "string"}), "Args:\n    place: A town.", false)]
    #[case(json!({"type": "string"}), "Finds a place.", true)]
    #[case(json!({"properties": {"a": {"description": "A."}, "b": {}}}), "", true)]
    fn an_input_may_be_described_elsewhere(
        #[case] input: Value,
        #[case] text: &str,
        #[case] is_unclear: bool,
    ) {
        let schema = json!({"required": ["place"], "properties": {"place": input}});
        let tool = Tool::new(json!({"name": "a", "description": text, "inputSchema": schema}));
        assert_eq!(of_inputs(&tool.unwrap()).is_some(), is_unclear);
    }
}
