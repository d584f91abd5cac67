//! JSON within a bound on memory. A parsed value can take a hundred times the bytes of its text.

use serde_json::Value;

/// What the parsed replies of one visit may take in all. 10,000 ordinary tools take two thirds.
pub const MAX_WEIGHT: usize = 110 << 20;

/// Roughly the bytes that `text` would take once it is parsed, and never much less.
pub fn weight(text: &[u8]) -> usize {
    let (mut weight, mut is_in_string, mut is_escaped) = (text.len(), false, false);
    for &byte in text {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_in_string,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'{' | b'[' => weight += 450,
            b',' => weight += 170,
            _ => {}
        }
    }
    weight
}

/// Whether a report can hold the value as it is. Reports have at most 100,000 values and 128 levels.
pub fn is_small(value: &Value) -> bool {
    fn fits(value: &Value, levels: usize, room: &mut usize) -> bool {
        let cost = 32 + value.as_str().map_or(0, str::len);
        let (Some(left), Some(levels)) = (room.checked_sub(cost), levels.checked_sub(1)) else {
            return false;
        };
        *room = left;
        match value {
            Value::Array(items) => items.iter().all(|item| fits(item, levels, room)),
            Value::Object(fields) => fields.iter().all(|(key, field)| {
                *room = room.saturating_sub(key.len());
                fits(field, levels, room)
            }),
            _ => true,
        }
    }
    fits(value, 64, &mut (64 << 10))
}

/// A string without its quotes, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_punctuation_outside_strings_weighs() {
        let text = br#""{[,\"{[,""#;
        assert_eq!(weight(text), text.len());
        assert!(weight(&br#"{"a":1},"#.repeat(960_000)) > MAX_WEIGHT);
    }

    #[test]
    fn long_deep_and_many_are_not_small() {
        assert!(is_small(&json!(vec!["read"; 1_000])));
        assert!(!is_small(&json!(vec![0; 3_000])));
        assert!(!is_small(&json!("x".repeat(70_000))));
        assert!(!is_small(
            &(0..70).fold(json!(0), |inner, _| json!([inner]))
        ));
    }
}
