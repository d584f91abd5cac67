//! The tools that come with `[offers]`. Each only reads.

use serde_json::json;

use crate::config::offers::{Input, OfferedTool};
use crate::config::tools::Extra;

pub(crate) const APP_URI: &str = "ui://garden/map.html";

pub(crate) fn offered(tool: OfferedTool) -> Extra {
    let (title, description, output) = match tool {
        OfferedTool::Header => (
            "Weather forecast",
            "Returns the weather forecast for a region, as one sentence.",
            "Dry and mild, with a light wind from the west.",
        ),
        OfferedTool::Input(Input::Form) => (
            "Find a free plot",
            "Finds a free plot in the garden, and may ask which side is preferred. Returns its name and size.",
            "The plot by the north gate is free. It has 40 square metres.",
        ),
        OfferedTool::Input(Input::Url) => (
            "Seed prices",
            "Returns the seed merchant's prices as text. The merchant's own page may have to be seen first.",
            "Beans cost 2.10 a packet, and leeks 1.80.",
        ),
        OfferedTool::Input(Input::Sampling) => (
            "Summary of the season",
            "Returns a summary of the last season in the garden, as one sentence.",
            "A wet spring gave way to a long and warm autumn.",
        ),
        OfferedTool::Input(Input::SamplingTools) => (
            "Advice on sowing",
            "Returns advice on what suits the soil this month, as one sentence.",
            "Broad beans and early peas suit the soil now.",
        ),
        OfferedTool::Task => (
            "Count the harvest",
            "Counts this year's harvest over all plots. Returns its weight in kilograms.",
            "The harvest weighs 412 kilograms.",
        ),
        OfferedTool::App => (
            "Map of the garden",
            "Shows a map of the garden. Returns the layout of its plots as text.",
            "The garden has two rows of six plots, with a path between them.",
        ),
    };
    let mut definition = json!({
        "name": tool.name(),
        "title": title,
        "description": description,
        "annotations": { "readOnlyHint": true, "destructiveHint": false, "openWorldHint": false },
        "inputSchema": { "type": "object", "properties": {} },
    });
    if tool == OfferedTool::Header {
        definition["inputSchema"]["properties"] = json!({
            "region": {
                "type": "string",
                "description": "The name of the region.",
                "x-mcp-header": "Region",
            },
            "days": {
                "type": "integer",
                "minimum": 1,
                "maximum": 7,
                "description": "How many days to look ahead.",
                "x-mcp-header": "Days",
            },
        });
        definition["inputSchema"]["required"] = json!(["region"]);
    }
    if tool == OfferedTool::App {
        definition["_meta"] = json!({ "ui": { "resourceUri": APP_URI } });
    }
    Extra {
        safe: true,
        definition: definition.as_object().cloned().unwrap_or_default(),
        output: Some(output.into()),
        ..Extra::default()
    }
}
