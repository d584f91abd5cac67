//! Rewrites a report that is given as JSON, under whatever keys, as the list that says the same.
//! Any other JSON is left as it is, as it may be the server's.

use serde_json::{Map, Value};

use crate::labels::Label;
use crate::lexer::Lexer;
use crate::marks::{method, status};
use crate::token::{Kind, Token, is_among};

/// What stands under these keys crossed the wire.
const OF_THE_WIRE: &str = "arguments args params input response result body quote quotes quoted \
    verbatim";

pub fn outlined(text: &str) -> String {
    let (mut lines, mut copied) = (String::new(), 0);
    for token in Lexer::new(text).filter(|it| it.kind == Kind::Json) {
        let json = token.json();
        if holds_a_log(&json)
            || ["schema_version", "client"]
                .iter()
                .any(|key| json.get(key).is_some())
        {
            lines.push_str(&text[copied..token.start()]);
            list("", &json, 0, false, &mut lines);
            lines.push('\n');
            copied = token.end();
        }
    }
    lines + &text[copied..]
}

fn holds_a_log(json: &Value) -> bool {
    match json {
        Value::Array(items) => items.iter().any(holds_a_log),
        Value::Object(fields) => entry(fields).is_some() || fields.values().any(holds_a_log),
        _ => false,
    }
}

/// The line of a log that an object stands for, if it has an HTTP method and a URL or a time.
fn entry(fields: &Map<String, Value>) -> Option<String> {
    let part = |fits: &dyn Fn(&str, &Token) -> bool| {
        fields.iter().find_map(|(key, value)| {
            let number = || value.as_u64().map(|it| it.to_string());
            let text = value.as_str().map(str::to_owned).or_else(number)?;
            let first = Lexer::new(&text).next()?;
            fits(&key.to_lowercase(), &first).then(|| text.clone())
        })
    };
    let method = part(&|_, it| method(it).is_some())?;
    let time = part(&|_, it| it.kind == Kind::Time);
    let url = part(&|key, it| it.is_place() && !key.contains("location"));
    let status = part(&|key, it| (key.contains("status") || key == "code") && status(it).is_some());
    let status = status.unwrap_or("no reply".into());
    let [time, url] = [time, url].map(Option::unwrap_or_default);
    (time.len() + url.len() > 0).then(|| format!("{time} {method} {url} {status}"))
}

fn list(key: &str, value: &Value, depth: usize, is_an_error: bool, lines: &mut String) {
    let mut line = |text: &str| {
        lines.push_str(&format!("\n{}- {}", "  ".repeat(depth), text.trim()));
    };
    let is_of_the_wire = is_among(key, OF_THE_WIRE) && !holds_a_log(value);
    let is_an_error = is_an_error || key == "errors";
    match value {
        Value::Object(fields) if !is_of_the_wire => {
            let entry = entry(fields);
            match &entry {
                Some(entry) => line(entry),
                None if key.is_empty() => line("item"),
                None => line(&format!("{key}:")),
            }
            let is_of_a_tool = fields.contains_key("tool") || fields.contains_key("name");
            for (key, value) in fields {
                let key = if key == "description" && is_of_a_tool {
                    "quote"
                } else {
                    key
                };
                // Away from `resource`, this key holds the documents that were read.
                let is_no_field = key == "authorization_servers"
                    && !fields.contains_key("resource")
                    && value[0].is_null();
                if entry.is_none() && !is_no_field || is_among(key, OF_THE_WIRE) || key == "error" {
                    list(key, value, depth + 1, is_an_error, lines);
                }
            }
        }
        Value::Array(items) if key.starts_with("quote") => {
            (items.iter()).for_each(|item| line(&format!("quote: {item}")));
        }
        Value::Array(items)
            if !is_of_the_wire && !items.is_empty() && (is_an_error || items[0].is_object()) =>
        {
            line(&format!("{key}:"));
            (items.iter()).for_each(|item| list("", item, depth + 1, is_an_error, lines));
        }
        // An error is quoted, but for one that a status of 3xx or 4xx is enough to tell.
        Value::String(text) if is_an_error && ["text", "message"].contains(&key) => {
            let has_a_status = Lexer::new(text).any(|it| matches!(status(&it), Some(300..500)));
            match has_a_status {
                true => line(&text.replace('\n', " ")),
                false => line(&format!("error: {value}")),
            }
        }
        Value::String(text) if !is_of_the_wire && Label::of(key, true).is_none() => {
            line(&format!("{key}: {}", text.replace('\n', " ")));
        }
        _ => line(&format!("{key}: {value}")),
    }
}
