//! Bounds on a server's text, so that no secret reaches a report and no server can make it too
//! large to read.

use super::secrets::{MAX_SECRET_CHARS, masked, masked_name};

pub const MAX_SHORT_CHARS: usize = 300;

/// The start of `text`, with the cut marked.
pub fn clipped(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}[...]", &text[..end]),
        None => text.to_owned(),
    }
}

/// At most how many bytes `text` takes in a report, where a control character takes six.
pub fn bytes_in_json(text: &str) -> usize {
    let cost = |byte: u8| match byte {
        ..b' ' => 6,
        b'"' | b'\\' => 2,
        _ => 1,
    };
    text.bytes().map(cost).sum()
}

/// The start of `text`, with no secret in it.
pub fn shown(text: &str, most_chars: usize) -> String {
    // A secret that straddles the cut must still be seen whole.
    let start = clipped(text, most_chars + MAX_SECRET_CHARS);
    clipped(&masked(&start), most_chars)
}

/// A tool's name as a report has it.
pub fn tool_name(name: &str) -> String {
    clipped(&masked_name(name), MAX_SHORT_CHARS)
}
