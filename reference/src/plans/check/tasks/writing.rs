//! Asks a model to write tasks, and once more to mend those that could not be proven.

use serde_json::json;

use super::desk::Desk;
use super::panel::Panel;
use super::rewording::definition;
use crate::model::assistant::{Message, Offer, Talk};
use crate::model::tasks::Task;
use crate::model::tasks::proposal::tasks_in;
use crate::model::text::clipped;
use crate::model::tools::schema;
use crate::plans::check::caller::Stop;

const SYSTEM: &str = include_str!("prompts/writing.txt");
pub const MOST_SAMPLES: usize = 8;
pub const MOST_SAMPLE_CHARS: usize = 1_500;

/// A model that is writing tasks.
pub struct Writer {
    pub model: usize,
    talk: Talk,
}

/// Each task, or its name and why it cannot be read.
pub type Proposals = Vec<Result<Task, (String, String)>>;

/// `samples` are results of the reading tools, which show the data and its shape.
pub fn talk(desk: &Desk, samples: &str) -> Talk {
    let is_callable = |it: &&Offer| desk.kit.callable(&it.name).is_ok();
    let described = |offer: &Offer| {
        let mut entry = definition(offer);
        entry["writes"] = desk.writes(&offer.name).into();
        entry
    };
    let tools = Vec::from_iter(desk.offers.iter().filter(is_callable).map(described));
    let kinds = match tools.iter().any(|it| it["writes"] == true) {
        true => "Write some that change something, and some questions.",
        false => "No tool that writes may be called, so write only questions, with no setup.",
    };
    let request = format!(
        "Write up to {} tasks, as JSON. {kinds} Use as many of these tools as you can, and no other:\n\n{}\n\n{}\n{samples}",
        desk.options.tasks.caps.tasks,
        json!(tools),
        desk.instructions,
    );
    Talk::new(SYSTEM.trim(), Vec::new(), request.trim())
}

pub async fn samples(desk: &Desk<'_, '_, '_>) -> Result<String, Stop> {
    let (mut samples, lane) = (String::new(), desk.lane(false));
    let plain = (desk.readers()).filter(|it| schema::required(it.input_schema()).next().is_none());
    for tool in plain.take(MOST_SAMPLES) {
        let sent = desk.call(lane, &tool.name, &json!({})).await?;
        if sent.has_worked() {
            let text = clipped(&desk.for_a_model(&sent.text).await, MOST_SAMPLE_CHARS);
            samples += &format!("\nWith no arguments, {} returns:\n{text}\n", tool.name);
        }
    }
    Ok(samples)
}

impl Writer {
    pub fn new(model: usize, talk: Talk) -> Self {
        Self { model, talk }
    }

    /// The error says why the model gave nothing.
    pub async fn propose(&mut self, panel: &Panel<'_>) -> Result<Proposals, String> {
        let turn = panel.ask(self.model, &mut self.talk).await?;
        let proposals = tasks_in(&turn);
        let results = vec!["Received.".to_owned(); turn.calls.len()];
        self.talk.messages.push(Message::Model(turn));
        (self.talk.messages).extend((!results.is_empty()).then_some(Message::Results(results)));
        Ok(proposals)
    }

    /// Each complaint is about one task, and holds no secret.
    pub fn complain(&mut self, complaints: &[String]) {
        let request = match complaints {
            [] => "No task could be read in that. Write the tasks as one JSON object, in the form that you were given.".into(),
            _ => format!(
                "These tasks could not be used. Write them again as JSON, mended and under the same names. Leave out the others, and any that you cannot mend.\n\n{}",
                complaints.join("\n\n")
            ),
        };
        self.talk.messages.push(Message::User(request));
    }
}
