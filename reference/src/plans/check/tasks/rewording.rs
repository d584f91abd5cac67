//! Asks a model for a better description of a tool that misleads.

use serde_json::{Value, json};

use super::desk::Desk;
use super::panel::Panel;
use crate::findings::tasks::design::Slip;
use crate::model::assistant::{Offer, Talk};
use crate::model::tasks::Task;
use crate::model::tasks::attempt::Attempt;
use crate::model::tasks::proposal::description_in;
use crate::model::tasks::sent::Sent;
use crate::model::text::clipped;

const SYSTEM: &str = include_str!("prompts/rewording.txt");
pub const MOST_DESCRIPTION_CHARS: usize = 2_000;
const MOST_RESULT_CHARS: usize = 600;

pub fn definition(offer: &Offer) -> Value {
    json!({"name": offer.name, "description": offer.description, "inputSchema": offer.schema})
}

pub async fn suggest(
    desk: &Desk<'_, '_, '_>,
    panel: &Panel<'_>,
    task: &Task,
    slip: &Slip,
    tried: &[Attempt],
) -> Option<String> {
    let old = desk.offers.iter().find(|it| it.name == slip.tool)?;
    let failed = tried
        .iter()
        .find(|it| it.failure.is_some() && panel.is_qualified(it.model))?;
    let is_involved = |offer: &&Offer| {
        offer.name != old.name
            && (failed.conduct.calls.iter().any(|it| it.tool == offer.name)
                || task.solution.iter().any(|it| it.tool == offer.name))
    };
    let mut calls = Vec::new();
    for Sent {
        tool,
        arguments,
        text,
        ..
    } in &failed.conduct.calls
    {
        let result = clipped(&desk.for_a_model(text).await, MOST_RESULT_CHARS);
        calls.push(json!({"tool": tool, "arguments": arguments, "result": result}));
    }
    let right = failed
        .expected
        .iter()
        .map(|it| json!({"tool": it.tool, "arguments": it.arguments}));
    let facts = json!({
        "tool": definition(old),
        "other_tools": Vec::from_iter(desk.offers.iter().filter(is_involved).map(definition)),
        "request": failed.conduct.request,
        "right_calls": Vec::from_iter(right),
        "assistants_calls": calls,
    });
    let request = format!(
        "Write a new description for the tool {}. Assistants {}.\n\n{facts:#}",
        old.name,
        slip.what_was_done()
    );
    let request = desk.for_a_model(&request).await;
    for model in panel
        .present()
        .into_iter()
        .filter(|it| panel.is_qualified(*it))
    {
        let turn = panel
            .ask(model, &mut Talk::new(SYSTEM.trim(), Vec::new(), &*request))
            .await;
        let is_usable = |new: &String| {
            *new != old.description.trim()
                && new.chars().count() <= MOST_DESCRIPTION_CHARS
                && !desk.discretion.borrow().is_of_this_run(new)
        };
        if let Some(new) = turn
            .ok()
            .as_ref()
            .and_then(description_in)
            .filter(is_usable)
        {
            return Some(new);
        }
    }
    None
}

/// The tools as models get them, with one description changed. The server knows nothing of it.
pub fn reworded(offers: &[Offer], tool: &str, description: &str) -> Vec<Offer> {
    let mut offers = offers.to_vec();
    for offer in offers.iter_mut().filter(|it| it.name == tool) {
        description.clone_into(&mut offer.description);
    }
    offers
}
