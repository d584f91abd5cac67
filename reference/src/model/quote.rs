//! The part of a reply's text that says what went wrong.

use serde_json::Value;

use super::error_text::as_json;

/// The most telling comes first.
const MESSAGE_KEYS: [&str; 7] = [
    "message",
    "error_description",
    "msg",
    "detail",
    "error",
    "errors",
    "reason",
];
/// How a line of a stack trace starts.
const FRAMES: [&str; 4] = ["at ", "File \"", "goroutine ", "#0 "];

/// It stands in `text` word for word. Of what `may_be_data`, it is never more than a line.
pub fn telling_part(text: &str, may_be_data: bool) -> &str {
    let text = text.trim();
    let Some((first, _)) = text.split_once('\n') else {
        return text;
    };
    let in_json = as_json(text).and_then(|json| {
        let said = message(&json)?;
        text.find(said).map(|at| &text[at..at + said.len()])
    });
    let first = first.trim_end();
    match in_json {
        Some(said) => said,
        // Python tells of the error after the frames.
        None if first.ends_with("(most recent call last):") => {
            let is_the_error = |it: &&str| it.starts_with(char::is_alphabetic);
            text.lines().skip(1).find(is_the_error).unwrap_or(first)
        }
        None if may_be_data || first.ends_with(['.', '!']) => first,
        None => {
            let is_a_frame = |line: &str| FRAMES.iter().any(|it| line.trim_start().starts_with(it));
            let rest = text.split_inclusive('\n').skip(1);
            let more: usize = rest.take_while(|it| !is_a_frame(it)).map(str::len).sum();
            text[..text.find('\n').unwrap_or(0) + 1 + more].trim_end()
        }
    }
}

fn message(json: &Value) -> Option<&str> {
    match json {
        Value::String(text) => Some(text.as_str()).filter(|it| !it.trim().is_empty()),
        Value::Array(items) => items.first().filter(|it| it.is_object()).and_then(message),
        _ => MESSAGE_KEYS.iter().find_map(|key| message(json.get(key)?)),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "{\n  \"ok\": false,\n  \"error\": \"No such city\"\n}",
        "No such city"
    )]
    #[case("{\n\"error\": {\"code\": 7, \"message\": \"Bad id\"}}", "Bad id")]
    #[case("[\n {\"path\": [\"a\"], \"message\": \"Required\"}\n]", "Required")]
    #[case("{\n  \"fehler\": \"kaputt\"\n}", "{\n  \"fehler\": \"kaputt\"\n}")]
    #[case("Invalid arguments: [\n  \"é\"\n]", "Invalid arguments: [\n  \"é\"\n]")]
    #[case(
        "1 error for Find\r\ncity\r\n  Required",
        "1 error for Find\r\ncity\r\n  Required"
    )]
    #[case("TypeError: x\n    at f (/srv/app.js:3:9)", "TypeError: x")]
    #[case(
        "Traceback (most recent call last):\n  File \"a.py\", line 3\n    f()\nKeyError: 'id'\n",
        "KeyError: 'id'"
    )]
    #[case("\nNo such city.\nTry one of these", "No such city.")]
    fn it_is_the_error_and_not_its_opening(#[case] text: &str, #[case] quoted: &str) {
        assert_eq!(telling_part(text, false), quoted);
    }

    #[test]
    fn data_gives_up_one_line() {
        assert_eq!(
            telling_part("Invalid rows\nAda, Oslo", true),
            "Invalid rows"
        );
    }
}
