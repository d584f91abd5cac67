//! A short digest of what a tool tells a model, so that two reports show whether it was reworded.

use ring::digest::SHA256;
use serde_json::Value;

const FIELDS: [&str; 5] = [
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
];

/// Stored reports are compared by it, so it must never change.
pub fn of(entry: &Value) -> String {
    let line = |field: &str| {
        let mut value = entry[field].clone();
        // Some servers write their keys in another order each time.
        value.sort_all_objects();
        format!("{value}\n")
    };
    short(&FIELDS.map(line).concat())
}

/// The first 64 bits of the text's SHA-256, in hex.
pub fn short(text: &str) -> String {
    let hash = ring::digest::digest(&SHA256, text.as_bytes());
    hash.as_ref()[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_follows_the_words_and_not_the_order_of_keys() {
        let tool = |text, schema| json!({ "description": text, "inputSchema": schema });
        let digest = of(&tool("Adds.", json!({ "b": 1, "a": 2 })));
        // printf 'null\n"Adds."\n{"a":2,"b":1}\nnull\nnull\n' | sha256sum
        assert_eq!(digest, "bd2e86f216945f70");
        assert_ne!(digest, of(&tool("Adds!", json!({ "a": 2, "b": 1 }))));
        assert_ne!(digest, of(&tool("Adds.", json!({ "a": 2, "b": 3 }))));
    }
}
