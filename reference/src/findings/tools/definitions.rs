//! The server's own words to a model: its instructions, and every text of each tool's definition.

use coldconnect_golden::ToolCost;
use serde_json::Value;

use crate::findings::list::Findings;
use crate::findings::text;
use crate::findings::text::TextPlace;
use crate::model::text::{clipped, tool_name};
use crate::model::tools::tool::Tool;

/// The usual rule of thumb for English and for JSON.
const BYTES_OF_A_TOKEN: usize = 4;
const MAX_PATH_CHARS: usize = 200;

/// `request` is the place of the handshake in the log.
pub fn review_instructions(instructions: &str, request: usize, findings: &mut Findings) {
    let place = TextPlace {
        name: "The handshake's instructions text",
        tool: None,
        request,
        is_a_result: false,
    };
    text::review(instructions, &place, findings);
}

pub fn review_tool(tool: &Tool, findings: &mut Findings) {
    walk(tool, tool.entry(), "", findings);
}

fn walk(tool: &Tool, value: &Value, path: &str, findings: &mut Findings) {
    let mut review = |text: &str, name: &str| {
        let place = TextPlace {
            name,
            tool: Some(tool),
            request: tool.listed_at,
            is_a_result: false,
        };
        match text == tool.description() {
            // The review of the list has already searched it for orders.
            true => text::review_but_for_orders(text, &place, findings),
            false => text::review(text, &place, findings),
        }
    };
    match value {
        Value::String(text) => review(text, &format!("Its {path}")),
        Value::Array(items) => items.iter().for_each(|it| walk(tool, it, path, findings)),
        Value::Object(fields) => {
            let odd_names = fields
                .keys()
                .filter(|it| !it.is_ascii() || it.contains(' '));
            odd_names.for_each(|it| review(it, &format!("A name in its {path}")));
            // An icon may be a long run of base64, which no model reads.
            for (name, value) in fields
                .iter()
                .filter(|(name, _)| !path.is_empty() || *name != "icons")
            {
                let path = clipped(
                    format!("{path}.{name}").trim_start_matches('.'),
                    MAX_PATH_CHARS,
                );
                walk(tool, value, &path, findings);
            }
        }
        _ => {}
    }
}

/// Counts what hosts pass on to a model.
pub fn cost(tool: &Tool) -> ToolCost {
    let bytes = tool.name.len() + tool.description().len() + tool.input_schema().to_string().len();
    let name = tool_name(&tool.name);
    ToolCost::new(name, bytes.div_ceil(BYTES_OF_A_TOKEN) as u64)
}
