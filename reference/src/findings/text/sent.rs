//! What the check itself has sent. A server that says it back, at once or later, gives nothing away.

use serde_json::Value;

const MOST_BYTES: usize = 256 << 10;
const LONGEST_VALUE: usize = 1 << 10;
/// Each name that the check makes up has this in it.
const OF_OUR_NAMES: &str = "ccheck";

/// Each text on a line of its own, in lower case.
#[derive(Default)]
pub struct Sent(String);

impl Sent {
    pub fn note(&mut self, value: &Value) {
        match value {
            Value::String(text)
                if text.len() <= LONGEST_VALUE && self.0.len() < MOST_BYTES && !self.has(text) =>
            {
                self.0.extend([&text.to_lowercase(), "\n"]);
            }
            Value::Array(items) => items.iter().for_each(|it| self.note(it)),
            Value::Object(fields) => fields.values().for_each(|it| self.note(it)),
            _ => {}
        }
    }

    /// Also where it is only a part of what was sent.
    pub(super) fn has(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        text.contains(OF_OUR_NAMES) || self.0.contains(&text)
    }
}
