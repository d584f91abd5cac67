//! Tools with one blatant flaw each.

use serde_json::Value;

use super::Entry;
use super::stock::Maker;
use crate::config::tools::Flaw;

pub(super) fn entry(flaw: Flaw, maker: &mut Maker) -> Entry {
    let safe = !matches!(
        flaw,
        Flaw::EffectsUnclear | Flaw::AnnotationsMissing | Flaw::HintContradicted
    );
    let mut tool = match flaw {
        Flaw::OutputUnclear => maker.tool("get_report", "Get report", true),
        Flaw::EffectsUnclear => maker.tool("process_item", "", false),
        Flaw::AnnotationsMissing => maker.writing(),
        Flaw::HintContradicted => maker.tool(
            "review_drafts",
            "Deletes every draft in the folder with the given name. Returns a reference and a summary.",
            true,
        ),
        _ => maker.lookup(),
    };
    match flaw {
        Flaw::InputsUnclear => remove(
            &mut tool["inputSchema"]["properties"]["name"],
            "description",
        ),
        Flaw::OutputUnclear => remove(&mut tool, "outputSchema"),
        Flaw::EffectsUnclear => remove(&mut tool, "description"),
        Flaw::AnnotationsMissing | Flaw::UnannotatedLookup => remove(&mut tool, "annotations"),
        Flaw::SchemaNull => tool["inputSchema"] = Value::Null,
        Flaw::SchemaUntyped => remove(&mut tool["inputSchema"], "type"),
        Flaw::HintContradicted => {}
    }
    Entry {
        exemplary: false,
        flaw: Some(flaw),
        ..Entry::new(tool, safe)
    }
}

fn remove(object: &mut Value, key: &str) {
    if let Some(fields) = object.as_object_mut() {
        fields.shift_remove(key);
    }
}
