//! The server, as tries that run side by side share it. Their calls go one at a time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};

use super::discretion::Discretion;
use crate::model::assistant::Offer;
use crate::model::json::text_of;
use crate::model::tasks::placeholders::{Values, is_a_fresh_name, is_a_fresh_number, names_in};
use crate::model::tasks::sent::{Ending, Sent, is_valid};
use crate::model::tasks::wording::{holds, leaves, points_at};
use crate::model::tasks::{Step, Task};
use crate::model::text::tool_name;
use crate::model::throwaway::{CUT_OFF, CUT_OFF_REASON};
use crate::model::tools::tool::Tool;
use crate::model::tools::{digest, safety};
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::calls::outcome::data_of;
use crate::plans::check::options::Options;
use crate::plans::check::writes::Forbidden;
use crate::plans::check::writes::kit::Kit;
use crate::plans::check::writes::verbs::Writing;

/// How long a write may take to show, where nothing rests on a longer wait.
pub const BRIEF_PATIENCE: Duration = Duration::from_secs(1);

pub struct Desk<'c, 'a, 'g> {
    caller: Mutex<&'c mut Caller<'a, 'g>>,
    pub kit: Rc<Kit<'a>>,
    pub options: &'a Options,
    pub tools: &'a [Tool],
    /// The tools and the server's instructions, as a model gets them.
    pub offers: Vec<Offer>,
    pub instructions: String,
    /// All of that as one text, which a model knows without a call.
    pub known: String,
    pub discretion: RefCell<Discretion>,
    /// Whether a write has been seen to take a while to show.
    pub is_slow: Cell<bool>,
    /// Whether a long wait has shown nothing more than a brief one.
    pub has_waited_in_vain: Cell<bool>,
    lanes: Cell<usize>,
    /// The fresh names and the ids of the tries that write, each after its lane.
    claims: RefCell<Vec<(usize, String)>>,
}

/// One try's way to the server.
#[derive(Clone, Copy)]
pub struct Lane {
    number: usize,
    may_write: bool,
}

impl<'c, 'a, 'g> Desk<'c, 'a, 'g> {
    pub fn new(caller: &'c mut Caller<'a, 'g>, tools: &'a [Tool]) -> Self {
        let discretion = Discretion::new(caller, tools);
        let secrets = &caller.session.transport.credentials.secrets;
        let offers = Vec::from_iter(tools.iter().filter_map(|it| discretion.offer(it, secrets)));
        let instructions = discretion.for_a_model(&caller.session.instructions, secrets);
        let described = |it: &Offer| format!("{}\n{}\n{}\n", it.name, it.description, it.schema);
        Self {
            kit: Rc::clone(&caller.kit),
            options: caller.options,
            tools,
            known: String::from_iter(offers.iter().map(described)) + &instructions,
            offers,
            instructions,
            discretion: RefCell::new(discretion),
            is_slow: Cell::default(),
            has_waited_in_vain: Cell::default(),
            lanes: Cell::default(),
            claims: RefCell::default(),
            caller: Mutex::new(caller),
        }
    }

    pub async fn caller(&self) -> MutexGuard<'_, &'c mut Caller<'a, 'g>> {
        self.caller.lock().await
    }

    pub fn tool(&self, name: &str) -> Option<&'a Tool> {
        self.tools.iter().find(|it| it.name == name)
    }

    /// This allows no call. It tells a look from a change, also among tools without a mark.
    pub fn writes(&self, name: &str) -> bool {
        match self.kit.shape(name) {
            Some(shape) => !shape.reads,
            None => self.tool(name).is_some_and(|it| !safety::may_only_read(it)),
        }
    }

    pub fn nouns(&self, name: &str) -> &[String] {
        self.kit.shape(name).map_or(&[], |it| &it.nouns)
    }

    pub fn any_writes(&self, steps: &[Step]) -> bool {
        steps.iter().any(|it| self.writes(&it.tool))
    }

    pub fn only_reads(&self, task: &Task) -> bool {
        !self.any_writes(&task.setup) && !self.any_writes(&task.solution)
    }

    /// Those that only read, and that may be called.
    pub fn readers(&self) -> impl Iterator<Item = &'a Tool> {
        (self.kit.callables().map(|it| it.tool)).filter(|it| !self.writes(&it.name))
    }

    pub fn arguments(&self, step: &Step, values: &Values) -> Value {
        let schema = self
            .tool(&step.tool)
            .map_or(&Value::Null, Tool::input_schema);
        values.arguments(&step.arguments, schema)
    }

    pub fn lane(&self, may_write: bool) -> Lane {
        self.lanes.set(self.lanes.get() + 1);
        Lane {
            number: self.lanes.get(),
            may_write,
        }
    }

    /// New values for the task's own placeholders.
    pub async fn fresh_values(&self, lane: Lane, task: &Task) -> Values {
        let (mut values, mut caller) = (Values::default(), self.caller().await);
        let told = names_in(&task.request.as_str().into());
        for name in names_in(&serde_json::json!(task)) {
            if !is_a_fresh_name(&name) && !is_a_fresh_number(&name) {
                continue;
            }
            let fresh = caller.names.fresh();
            let chance = digest::short(&format!("{fresh}{}", jiff::Timestamp::now()));
            let value = match (is_a_fresh_number(&name), told.contains(&name)) {
                (true, _) => {
                    let number = u64::from_str_radix(&chance, 16).unwrap_or_default();
                    Value::from(10_000 + number % 90_000)
                }
                (false, true) => fresh.into(),
                // The name in the request must not give this one away.
                (false, false) => format!("{fresh}-{}", &chance[..4]).into(),
            };
            values.0.insert(name, value);
        }
        self.claim(lane, values.fresh_names());
        values
    }

    fn claim(&self, lane: Lane, values: Vec<String>) {
        (self.claims.borrow_mut()).extend(values.into_iter().map(|it| (lane.number, it)));
    }

    /// Whether the arguments name what another try has made, whose check could then pass or fail by it.
    fn trespasses(&self, lane: Lane, arguments: &Value) -> bool {
        let claims = self.claims.borrow();
        let (own, others): (Vec<_>, Vec<_>) = claims.iter().partition(|it| it.0 == lane.number);
        let is_foreign = |claim: &String| !own.iter().any(|it| it.1 == *claim);
        let is_named = |claim: &String| {
            let is_a_name = self.discretion.borrow().is_of_this_run(claim);
            let names = |(key, it): &(&str, String)| {
                points_at(key, it, claim) || is_a_name && holds(it, claim)
            };
            leaves(arguments).iter().any(names)
        };
        others.iter().any(|(_, it)| is_foreign(it) && is_named(it))
    }

    pub async fn call(&self, lane: Lane, name: &str, arguments: &Value) -> Result<Sent, Stop> {
        let Some(tool) = self.tool(name) else {
            let why = format!("The server lists no tool {}.", tool_name(name));
            return Ok(Sent::unsent(name, arguments, Ending::Unlisted, why));
        };
        let writes = self.writes(name);
        let unsent = |ending, why: String| Sent {
            writes,
            is_valid: is_valid(tool, arguments),
            ..Sent::unsent(name, arguments, ending, why)
        };
        let mut caller = self.caller().await;
        if let Err(Forbidden(why)) = self.kit.callable(name) {
            return Ok(unsent(Ending::Barred, why));
        } else if writes && !lane.may_write {
            return Ok(unsent(Ending::Barred, "This task only reads.".into()));
        } else if writes && self.trespasses(lane, arguments) {
            return Ok(unsent(
                Ending::Stopped,
                "It names something that is not this user's.".into(),
            ));
        }
        let mark = caller.mark();
        let exchange = match caller
            .call_guarded("A call of a task", name, arguments)
            .await?
        {
            Ok(exchange) => exchange,
            Err(Forbidden(mut why)) => {
                let declared = &tool.input_schema()["properties"];
                let mut keys = arguments.as_object().into_iter().flat_map(|it| it.keys());
                if let Some(key) = keys.find(|it| declared.get(it.as_str()).is_none()) {
                    why = format!("Its schema lists no input {}.", tool_name(key));
                }
                return Ok(unsent(Ending::Stopped, why));
            }
        };
        let made = caller.made_since(mark);
        self.claim(
            lane,
            made.iter().filter_map(|it| it.id().map(text_of)).collect(),
        );
        let mut sent = Sent {
            writes,
            removes: (self.kit.shape(name)).is_some_and(|it| it.does(Writing::Removes)),
            nouns: self.nouns(name).to_vec(),
            ..Sent::of(tool, arguments, &exchange, data_of(&exchange))
        };
        let was_hindered = (caller.findings().excuses.requests).contains(&exchange.request);
        if exchange.cause == CUT_OFF || was_hindered && !sent.has_worked() {
            (sent.ending, sent.text) = (Ending::Unjudged, CUT_OFF_REASON.into());
        }
        super::note_a_call(&mut caller, tool, &sent);
        self.discretion.borrow_mut().note(&sent);
        Ok(sent)
    }

    /// Removes whatever `work` leaves on the server. No other work that writes may run beside it.
    pub async fn tidily<T>(&self, work: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
        let mark = self.caller().await.mark();
        let outcome = work.await?;
        self.caller().await.clean_up_to(mark).await?;
        self.claims.take();
        Ok(outcome)
    }

    /// A server's text with no secret in it.
    pub async fn for_a_model(&self, text: &str) -> String {
        let caller = self.caller().await;
        let secrets = &caller.session.transport.credentials.secrets;
        self.discretion.borrow().for_a_model(text, secrets)
    }
}
