//! For tests: plants markup in what an output is made from, and shows that it stayed text. Each
//! assertion takes the output with the markup, and the same output without it.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

const MARKUP: &str = "\"'></pre></code><img src=x>]]>&amp; [a](https://example.net) *b* | ` ``` \
                      \u{1b}[2J\u{0}\u{7}\u{9b}\u{202e}\u{ffff}\r\n````\n\n# planted\n";
/// How its end reads where it stayed text.
const WRITTEN_OUT: &str = r"\u{1b}[2J\u{0}\u{7}\u{9b}\u{202e}\u{ffff}";

/// In every string, but for those under the keys that hold our own names.
pub(crate) fn plant(value: &mut Value, own_keys: &[&str]) {
    match value {
        Value::String(text) if !text.is_empty() => text.push_str(MARKUP),
        Value::Array(items) => items.iter_mut().for_each(|item| plant(item, own_keys)),
        Value::Object(fields) => (fields.iter_mut())
            .filter(|(key, _)| !own_keys.contains(&key.as_str()))
            .for_each(|(_, field)| plant(field, own_keys)),
        _ => {}
    }
}

#[track_caller]
fn assert_written_out(text: &str) {
    assert!(text.contains(WRITTEN_OUT));
    let is_hidden =
        |c: &char| (c.is_control() && *c != '\n') || ['\u{202e}', '\u{ffff}'].contains(c);
    assert_eq!(text.chars().find(is_hidden), None);
}

#[track_caller]
pub(crate) fn assert_text_at_a_terminal(text: &str) {
    let without = |text: String, style| text.replace(&format!("\u{1b}[{style}m"), "");
    let own_styles = ["0", "1", "2", "31", "32", "33"];
    assert_written_out(&own_styles.into_iter().fold(text.to_owned(), without));
}

#[track_caller]
pub(crate) fn assert_text_in_xml([planted, clean]: [String; 2]) {
    let elements = |xml: &str| -> Vec<String> {
        let document = roxmltree::Document::parse(xml).unwrap();
        let elements = document.descendants().filter(|node| node.is_element());
        elements.map(|node| node.tag_name().name().into()).collect()
    };
    assert_written_out(&planted);
    assert_eq!(elements(&planted), elements(&clean));
}

#[track_caller]
pub(crate) fn assert_text_in_markdown([planted, clean]: [String; 2]) {
    let structure = |text: &str| -> Vec<String> {
        let shape = |event| match event {
            Event::Text(_) => None,
            Event::Code(_) => Some("code".to_owned()),
            Event::Html(html) => Some(format!("{} tags", html.matches('<').count())),
            Event::Start(Tag::CodeBlock(_)) => Some("block".to_owned()),
            other => Some(format!("{other:?}")),
        };
        let events = Parser::new_ext(text, Options::ENABLE_TABLES);
        events.filter_map(shape).collect()
    };
    assert_written_out(&planted);
    assert_eq!(structure(&planted), structure(&clean));
}

#[track_caller]
pub(crate) fn assert_text_in_html([planted, clean]: [String; 2]) {
    assert_written_out(&planted);
    for mark in ['<', '>', '"'] {
        let count = |page: &str| page.matches(mark).count();
        assert_eq!(count(&planted), count(&clean), "{mark}");
    }
}
