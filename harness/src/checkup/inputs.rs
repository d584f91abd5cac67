//! The files that a check reads: a saved list of tools, and arguments for tools.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use coldconnect_probe::sse;
use coldconnect_scenarios::Source;
use serde_json::{Map, Value};

use crate::base::text::clipped;

const FORMS: &str = r#"a list of tools, {"tools": [...]}, or a whole response to tools/list"#;

pub(super) struct SavedTools {
    pub tools: Vec<Value>,
    /// Whether its last page names another.
    pub goes_on: bool,
    /// Whether it bears the marks of revision 2026-07-28.
    pub is_stateless: bool,
}

pub(super) fn read_tools(path: &Path) -> Result<SavedTools> {
    tools_in(&Source::read(path)?)
}

fn tools_in(source: &Source) -> Result<SavedTools> {
    // What curl saves from most servers is an event stream, whose last event may lack its end.
    let mut events = sse::Parser::default().feed(format!("{}\n\n", source.text()).as_bytes());
    events.retain(|it| !it.data.trim().is_empty());
    let message = |event: &sse::Event| {
        serde_json::from_str::<Value>(&event.data).or_else(|_| {
            // In its place, so that the error names the right line.
            Source::new(
                source.name(),
                &("\n".repeat(event.lines_before) + &event.data),
            )
            .json()
        })
    };
    let saved = match events.is_empty() {
        true => source.json()?,
        false => {
            let mut messages = events.iter().map(message).collect::<Result<Vec<_>, _>>()?;
            messages.retain(|it| it.get("method").is_none());
            messages.into()
        }
    };
    saved_tools(saved).with_context(|| source.name().to_owned())
}

fn saved_tools(saved: Value) -> Result<SavedTools> {
    let is_page = |it: &Value| {
        it.get("name").is_none()
            && ["jsonrpc", "result", "tools"]
                .iter()
                .any(|key| it.get(key).is_some())
    };
    let pages = match saved {
        Value::Array(pages) if pages.first().is_some_and(is_page) => pages,
        page => vec![page],
    };
    let (mut tools, mut goes_on, mut is_stateless) = (Vec::new(), false, false);
    for mut page in pages {
        ensure!(
            page["error"].is_null(),
            "this response is an error, and holds no tools"
        );
        if let Some(result) = page.get_mut("result") {
            page = result.take();
        }
        goes_on = page["nextCursor"].is_string();
        is_stateless |= ["resultType", "cacheScope"]
            .iter()
            .any(|key| page[key].is_string());
        if let Some(listed) = page.get_mut("tools") {
            page = listed.take();
        }
        let Value::Array(listed) = page else {
            bail!("expected {FORMS}")
        };
        tools.extend(listed);
    }
    ensure!(!tools.is_empty(), "the list holds no tool");
    if let Some(place) = tools.iter().position(|it| !it.is_object()) {
        bail!(
            "tool {} is not an object with a name and an inputSchema",
            place + 1
        );
    }
    let has = |key| tools.iter().any(|it| it.get(key).is_some());
    // Judged as it is, such a list would be accused of faults that its server does not have.
    if let Some(key) = ["input_schema", "parameters", "function"]
        .into_iter()
        .find(|key| has(*key))
    {
        ensure!(
            has("inputSchema"),
            "these tools have {key} in place of inputSchema; save the list as the server sends it"
        );
    }
    ensure!(has("name"), "no tool has a name; expected {FORMS}");
    Ok(SavedTools {
        tools,
        goes_on,
        is_stateless,
    })
}

pub(super) type ToolArguments = BTreeMap<String, Vec<Map<String, Value>>>;

pub(crate) fn read_arguments(path: &Path) -> Result<ToolArguments> {
    arguments_in(&Source::read(path)?)
}

fn arguments_in(source: &Source) -> Result<ToolArguments> {
    let file = source.name();
    let Value::Object(by_tool) = source.json()? else {
        bail!(r#"{file}: expected an object such as {{"get_order": {{"id": "1042"}}}}"#);
    };
    let sets = |(tool, given): (String, Value)| {
        let sets = match given {
            Value::Array(sets) => sets,
            one => vec![one],
        };
        let objects = sets.into_iter().map(|it| serde_json::from_value(it).ok());
        match objects.collect::<Option<Vec<_>>>() {
            Some(sets) if !sets.is_empty() => Ok((tool, sets)),
            _ => bail!(
                "{file}: {}: expected an object of arguments, or a list of such objects",
                clipped(&tool, 100)
            ),
        }
    };
    by_tool.into_iter().map(sets).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn source(text: &str) -> Source {
        Source::new(
            "f.json",
            &text.replace("TOOL", r#"{"name": "a", "inputSchema": {}}"#),
        )
    }

    #[rstest]
    #[case("[TOOL]", 1, false)]
    #[case("\u{feff}{\r\n\"tools\": [TOOL]\r\n}\r\n", 1, false)]
    #[case(
        r#"{"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL], "nextCursor": "2"}}"#,
        1,
        true
    )]
    #[case(
        "data:\n\ndata: {\"method\": \"ping\"}\n\nevent: message\r\nid: 7\r\ndata: {\"result\": {\"tools\": [TOOL]}}\r\n\r\n",
        1,
        false
    )]
    #[case(
        r#"[{"tools": [TOOL], "nextCursor": "2"}, {"tools": [TOOL]}]"#,
        2,
        false
    )]
    fn reads_a_list_as_people_save_it(
        #[case] text: &str,
        #[case] count: usize,
        #[case] goes_on: bool,
    ) {
        let saved = tools_in(&source(text)).unwrap();
        assert_eq!(
            saved.tools,
            vec![json!({"name": "a", "inputSchema": {}}); count]
        );
        assert_eq!(saved.goes_on, goes_on);
    }

    #[rstest]
    #[case("[\nTOOL,\n]", "f.json:3: trailing comma")]
    #[case("event: message\ndata: {", "f.json:2: EOF")]
    #[case("[]", "f.json: the list holds no tool")]
    #[case("7", "f.json: expected a list of tools")]
    #[case(r#"{"tools": {"count": 1}}"#, "f.json: expected a list of tools")]
    #[case(r#"[TOOL, "b"]"#, "f.json: tool 2 is not an object")]
    #[case(r#"{"error": {"code": -32601}}"#, "f.json: this response is an error")]
    #[case(
        r#"[{"name": "a", "input_schema": {}}]"#,
        "f.json: these tools have input_schema"
    )]
    #[case(r#"[{"id": 1}]"#, "f.json: no tool has a name")]
    fn says_what_is_wrong_with_a_list(#[case] text: &str, #[case] start: &str) {
        let error = format!("{:#}", tools_in(&source(text)).err().unwrap());
        assert!(error.starts_with(start), "{error}");
    }

    #[test]
    fn a_tool_has_one_set_of_arguments_or_several() {
        let read = arguments_in(&source(r#"{"a": {"id": 1}, "b": [{}, {"id": 2}]}"#)).unwrap();
        assert_eq!(json!(read), json!({"a": [{"id": 1}], "b": [{}, {"id": 2}]}));
    }

    #[rstest]
    #[case("[]", "f.json: expected an object such as")]
    #[case(r#"{"id": "1042"}"#, "f.json: id: expected an object of arguments")]
    #[case(r#"{"a": [{}, 1]}"#, "f.json: a: expected")]
    #[case(r#"{"a": []}"#, "f.json: a: expected")]
    fn says_what_is_wrong_with_arguments(#[case] text: &str, #[case] start: &str) {
        let error = arguments_in(&source(text)).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}
