//! Fits a tool's response into a report: no secret, and no more than a report can hold.

use serde_json::Value;

use super::json::is_small;
use super::secrets::{MARK, masked};
use super::text::{clipped, shown};

const MAX_CHARS: usize = 16_000;
/// The contract takes a text with more cuts for shreds, unless much stands between them.
const MAX_CUTS: usize = 10;

/// The response as it is, or with its long strings cut, or else as the start of its JSON text.
/// The contract lets neither a short string nor a list be cut in place.
pub fn for_the_report(mut response: Value) -> Value {
    let text = shown(&response.to_string(), MAX_CHARS);
    if !is_small(&response) {
        clip_strings(&mut response);
    }
    if is_small(&response) {
        let json = response.to_string();
        if masked(&json) == json {
            return response;
        }
    }
    let mut pieces: Vec<_> = text.split(MARK).take(MAX_CUTS).collect();
    pieces.pop_if(|last| last.is_empty());
    // Without its last brace it is read as text that was cut, and not as JSON that was changed.
    let kept = pieces.join(MARK);
    format!("{}{MARK}", kept.strip_suffix('}').unwrap_or(&kept)).into()
}

fn clip_strings(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > MAX_CHARS => *text = clipped(text, MAX_CHARS),
        Value::Array(items) => items.iter_mut().for_each(clip_strings),
        Value::Object(fields) => fields.values_mut().for_each(clip_strings),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_text_is_cut_in_place() {
        let kept = for_the_report(json!({"text": "word ".repeat(40_000), "size": 1}));
        assert_eq!(kept["size"], 1);
        assert!(kept["text"].as_str().unwrap().ends_with("word [...]"));
    }

    #[test]
    fn many_rows_become_the_start_of_their_text() {
        let rows = json!({"rows": vec![json!({"a": 1}); 10_000]});
        let kept = for_the_report(rows.clone());
        let start = kept.as_str().unwrap().strip_suffix(MARK).unwrap();
        assert!(rows.to_string().starts_with(start));
    }

    #[test]
    fn a_secret_is_cut_from_a_field_and_from_json_in_a_text() {
        let inner = json!({"password": "dummy"});
        let kept = for_the_report(json!({"text": inner.to_string(), "data": inner}));
        let expected = r#"{"text":"{\"password\":\"[...]\"}","data":{"password":"[...]"}[...]"#;
        assert_eq!(kept, expected);
    }
}
