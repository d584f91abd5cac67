//! Looks into the sandbox before and after each request.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use coldconnect_golden::{Area, Check};
use serde_json::Value;

use crate::model::effect::{Effect, tells_of_the_sandbox};
use crate::model::error_text;
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::request::Request;
use crate::model::text::tool_name;
use crate::model::throwaway::{CUT_OFF, CUT_OFF_REASON, Target};
use crate::model::tools::schema::list;
use crate::plans::check::caller::Caller;
use crate::plans::check::options::Options;

const MOST_OF_A_TOOL: usize = 4;
const LONGEST_REMARK_BYTES: usize = 300;
const MOST_EFFECTS: usize = 200;
/// A call that reaches for the network and takes this long has waited for it, whatever it then says.
pub(super) const RETRYING: Duration = Duration::from_secs(1);
/// A server asks these only whether it is up to date.
const REGISTRIES: [&str; 2] = ["pypi.org", "registry.npmjs.org"];

/// What happened while a call was under way. That does not yet make the call its cause.
pub(super) struct Sighting {
    pub arguments: Value,
    pub effects: Vec<Effect>,
    /// From the first call of the check to the end of this one.
    pub age: Duration,
    pub took: Duration,
}

#[derive(Default)]
pub struct Sightings {
    first_call: Option<Instant>,
    pub(super) of_tools: HashMap<String, Vec<Sighting>>,
    /// Since the latest request was sent.
    pub(super) recent: Vec<Effect>,
    /// What happened after the first call, while none was under way.
    pub(super) strays: Vec<Effect>,
    /// What the server tried to reach before any call.
    pub(super) wanted_at_start: Vec<Target>,
    pub(super) reaches_by_itself: bool,
    pub(super) is_partial: bool,
    /// The tools that have given a result, as a report names them.
    worked: HashSet<String>,
    cut_off: HashSet<String>,
}

impl Sightings {
    /// Adds to what is recent.
    pub(super) fn look(&mut self, options: &Options) {
        let Some(effects) = options.throwaway.as_ref().map(|it| it.look()) else {
            return;
        };
        self.is_partial |= effects.is_partial;
        let mut effects = Vec::from_iter(Effect::all_in(effects));
        effects.sort_by_key(|it| (matches!(it, Effect::File(_)), !it.is_grave()));
        self.recent.extend(effects.into_iter().take(MOST_EFFECTS));
    }

    pub(super) fn look_between_calls(&mut self, options: &Options) {
        self.recent.clear();
        self.look(options);
        for effect in std::mem::take(&mut self.recent) {
            self.reaches_by_itself |= matches!(effect, Effect::Reach(_));
            match effect {
                Effect::Reach(it) if self.first_call.is_none() => {
                    if !self.wanted_at_start.contains(&it.target) {
                        self.wanted_at_start.push(it.target);
                    }
                }
                _ if self.first_call.is_none() || self.strays.len() == MOST_EFFECTS => {}
                _ if effect.is_among(&self.strays) => {}
                _ => self.strays.push(effect),
            }
        }
    }

    /// Whether the sandbox has kept the tool from giving any result.
    pub(super) fn never_worked(&self, tool: &str) -> bool {
        self.cut_off.contains(tool) && !self.worked.contains(tool)
    }

    fn note(&mut self, tool: &str, arguments: &Value, took: Duration) {
        let now = Instant::now();
        let age = now - *self.first_call.get_or_insert(now - took);
        let known = self.of_tools.entry(tool.to_owned()).or_default();
        let is_new = |effect: &&Effect| !known.iter().any(|it| effect.is_among(&it.effects));
        let effects = Vec::from_iter(self.recent.iter().filter(is_new).cloned());
        let has_room = known.len() < MOST_OF_A_TOOL / 2
            || known.len() < MOST_OF_A_TOOL && effects.iter().any(Effect::is_grave);
        if !effects.is_empty() && has_room {
            known.push(Sighting {
                arguments: arguments.clone(),
                effects,
                age,
                took,
            });
        }
    }

    /// Whether the server has had to start without something that it asked for.
    fn started_short(&self) -> bool {
        let is_needed = |it: &Target| !REGISTRIES.contains(&&*it.to_string());
        self.wanted_at_start.iter().any(is_needed)
    }
}

impl Caller<'_, '_> {
    /// Sends the request, and sees what the server does about it. Where the sandbox has made it
    /// fail, its answer is `Explained`.
    pub(in crate::plans::check) async fn exchange_in_sight(
        &mut self,
        request: &Request,
    ) -> Exchange {
        if !self.options.is_throwaway() {
            return self.session.exchange(request).await;
        }
        let sightings = &mut self.record.sightings;
        match request.ahead {
            None => sightings.look_between_calls(self.options),
            Some(_) => sightings.recent.clear(),
        }
        let mut exchange = self.session.exchange(request).await;
        sightings.look(self.options);
        let params = &request.message()["params"];
        let tool = (params["name"].as_str()).filter(|_| request.rpc == Some("tools/call"));
        if let Some(tool) = tool.filter(|_| request.ahead.is_none()) {
            sightings.note(tool, &params["arguments"], exchange.took);
        }

        let text = &exchange.text;
        let has_reached = (sightings.recent.iter()).any(|it| matches!(it, Effect::Reach(_)));
        sightings.reaches_by_itself |= has_reached && tool.is_none();
        let has_failed = match exchange.answer {
            Answer::Result(ref result) => {
                error_text::is_only_an_error(text)
                    || error_text::admits_a_failure(text)
                    || has_reached
                        && (tells_of_the_sandbox(text)
                            || exchange.took > RETRYING
                            || shows_nothing(result, text))
            }
            Answer::Refusal(_) | Answer::Crash | Answer::Silence | Answer::Denied => true,
            _ => false,
        };
        let is_about_input =
            error_text::may_tell_of_bad_input(text) || error_text::lacks_data(text);
        let may_be_short = has_failed && !is_about_input && sightings.started_short();
        // The refusal of a wrong request is what was hoped for, and is no failure.
        let was_refused = request.expects_refusal && !exchange.has_crashed_or_hung();
        let is_cut_off = has_failed && !was_refused && (has_reached || tells_of_the_sandbox(text));
        if has_reached || may_be_short || has_failed && tells_of_the_sandbox(text) {
            (self.record.findings.excuses.requests).insert(exchange.request);
        }
        let tool = tool.map(tool_name);
        if !is_cut_off {
            (sightings.worked).extend(tool.filter(|_| !has_failed));
            return exchange;
        }

        let has_hung = exchange.answer == Answer::Silence;
        (exchange.answer, exchange.cause) = (Answer::Explained, CUT_OFF);
        sightings.cut_off.extend(tool.clone());
        match tool {
            // Its first call says so.
            Some(tool) if sightings.never_worked(&tool) => {}
            Some(tool) => {
                let what = "some of its calls";
                let gap = (self.record).skip(Area::Contract, what, Some(&tool), CUT_OFF_REASON);
                gap.part_of = Some(Check::Values);
            }
            None => {
                let what = format!("some requests for {}", request.rpc.unwrap_or_default());
                (self.record).skip(Area::Protocol, &what, None, CUT_OFF_REASON);
            }
        }
        // It may go on trying, and then the next call would be blamed for the wait.
        if has_hung {
            self.reopen().await;
        }
        exchange
    }
}

/// A tool that has swallowed an error says that it found nothing, or says nothing at all.
fn shows_nothing(result: &Value, text: &str) -> bool {
    fn is_empty(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().all(is_empty),
            Value::Object(fields) => fields.values().all(is_empty),
            other => other.is_null() || other == "" || other == 0,
        }
    }
    let is_all_text = list(&result["content"]).all(|it| it["type"] == "text");
    let is_a_remark = text.len() <= LONGEST_REMARK_BYTES;
    is_all_text
        && match error_text::as_json(text) {
            Some(data) => is_empty(&data),
            None => text.trim().is_empty() || is_a_remark && error_text::lacks_data(text),
        }
}
