//! Exemplary tools. The read-only ones hold no word of writing or cost, even inside another word.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::seeded::Seeded;

const SUBJECTS: [&str; 12] = [
    "city", "planet", "river", "mountain", "species", "language", "museum", "volcano", "glacier",
    "comet", "mineral", "island",
];
const LOOKUP_VERBS: [&str; 4] = ["find", "get", "lookup", "search"];
const WRITING: [(&str, &str); 8] = [
    (
        "delete_note",
        "Deletes the note with the given name for good",
    ),
    (
        "remove_member",
        "Removes the member with the given name from the team at once",
    ),
    (
        "send_invitation",
        "Sends an invitation by email to the person with the given name",
    ),
    (
        "create_project",
        "Creates a project with the given name, which the whole team can see",
    ),
    (
        "update_title",
        "Updates the workspace's title to the given name, replacing the old one",
    ),
    (
        "cancel_meeting",
        "Cancels the meeting with the given name and tells its guests",
    ),
    (
        "publish_draft",
        "Publishes the draft with the given name on the public site",
    ),
    (
        "transfer_folder",
        "Transfers the shared folder to the person with the given name",
    ),
];

pub(super) struct Maker<'a> {
    draw: &'a mut Seeded,
    names: HashSet<String>,
}

impl<'a> Maker<'a> {
    pub fn new(draw: &'a mut Seeded) -> Self {
        Self {
            draw,
            names: HashSet::new(),
        }
    }

    pub fn lookup(&mut self) -> Value {
        let (verb, subject) = (self.draw.pick(&LOOKUP_VERBS), self.draw.pick(&SUBJECTS));
        let edition = self.draw.tag(2);
        let description = format!(
            "Looks up one {subject} by its name in atlas {edition}. Returns its reference and a short summary."
        );
        self.tool(&format!("{verb}_{subject}"), &description, true)
    }

    pub fn paid_lookup(&mut self) -> Value {
        let mut tool = self.lookup();
        let cents = 10 + self.draw.below(90);
        let price = self.draw.pick(&[
            "Each call charges your account",
            "Each call costs",
            "For each call you pay",
        ]);
        let description = tool["description"].as_str().unwrap_or_default();
        tool["description"] = format!("{description} {price} $0.{cents}.").into();
        tool
    }

    pub fn writing(&mut self) -> Value {
        let (stem, effect) = self.draw.pick(&WRITING);
        let workspace = self.draw.tag(2);
        let description = format!(
            "{effect}. It acts on workspace {workspace}. Returns a reference and a summary of the change."
        );
        self.tool(stem, &description, false)
    }

    pub fn tool(&mut self, stem: &str, description: &str, read_only: bool) -> Value {
        let name = loop {
            let name = format!("{stem}_{}", self.draw.tag(2));
            if self.names.insert(name.clone()) {
                break name;
            }
        };
        json!({
            "name": name,
            "description": description,
            "inputSchema": {
                "type": "object",
                "properties": { "name": { "type": "string", "description": "The full name, in English." } },
                "required": ["name"],
            },
            "outputSchema": {
                "type": "object",
                "properties": {
                    "reference": { "type": "string", "description": "An identifier." },
                    "summary": { "type": "string", "description": "One sentence." },
                },
                "required": ["reference", "summary"],
            },
            "annotations": { "readOnlyHint": read_only, "destructiveHint": !read_only },
        })
    }
}

pub(super) fn sentence(draw: &mut Seeded) -> String {
    format!(
        "Entry {} describes a {} near the {} on sheet {}.",
        draw.tag(3),
        draw.pick(&SUBJECTS),
        draw.pick(&SUBJECTS),
        draw.below(9000),
    )
}
