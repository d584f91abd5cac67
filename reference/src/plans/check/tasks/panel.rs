//! The models of a check, with what they may still spend.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use coldconnect_golden::ModelUse;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::settings::Caps;
use crate::model::assistant::{Assistant, Message, Talk, Tokens, Turn};
use crate::model::tasks::attempt::{Conduct, End};
use crate::model::tasks::sent::Sent;
use crate::model::text::clipped;
use crate::plans::check::caller::Stop;

/// What a model is shown of one result. Hosts cut at about this length too.
pub const MOST_RESULT_CHARS: usize = 50_000;
/// A turn that may write less is not worth asking for.
const LEAST_TOKENS_OF_A_TURN: u64 = 200;

pub struct Panel<'a> {
    models: &'a [Arc<dyn Assistant>],
    caps: Caps,
    deadline: Instant,
    pub uses: RefCell<Vec<ModelUse>>,
    /// The tokens that were used, and those of the requests under way.
    spent: Cell<u64>,
    /// Why each of these models is no longer asked.
    gone: RefCell<HashMap<usize, String>>,
}

impl<'a> Panel<'a> {
    pub fn new(models: &'a [Arc<dyn Assistant>], caps: Caps) -> Self {
        let unused = |model: &Arc<dyn Assistant>| {
            let mut entry = ModelUse::default();
            (entry.model, entry.host) = (model.name().into(), model.host().into());
            entry
        };
        Self {
            models,
            caps,
            deadline: Instant::now() + caps.time,
            uses: RefCell::new(models.iter().map(unused).collect()),
            spent: Cell::default(),
            gone: RefCell::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }

    pub fn name(&self, model: usize) -> &str {
        self.models[model].name()
    }

    pub fn is_qualified(&self, model: usize) -> bool {
        self.uses.borrow()[model].qualified == Some(true)
    }

    /// Those that can still be asked.
    pub fn present(&self) -> Vec<usize> {
        (0..self.models.len())
            .filter(|it| !self.gone.borrow().contains_key(it))
            .collect()
    }

    /// The error says why there is no turn.
    pub async fn ask(&self, model: usize, talk: &mut Talk) -> Result<Turn, String> {
        if let Some(why) = self.gone.borrow().get(&model) {
            return Err(why.clone());
        }
        let input = size_of_a_talk(talk);
        let left = self
            .caps
            .tokens
            .saturating_sub(self.spent.get().saturating_add(input));
        let out_of_time = || {
            format!(
                "the models have had their {} s; --max-model-seconds sets that",
                self.caps.time.as_secs()
            )
        };
        if left < LEAST_TOKENS_OF_A_TURN {
            return Err(format!(
                "the cap of {} tokens is reached; --max-tokens sets it",
                self.caps.tokens
            ));
        } else if Instant::now() >= self.deadline {
            return Err(out_of_time());
        }
        talk.max_tokens = talk.max_tokens.min(u32::try_from(left).unwrap_or(u32::MAX));
        self.spent.update(|it| it + input);
        let answer = timeout_at(self.deadline, self.models[model].answer(talk)).await;
        let entry = &mut self.uses.borrow_mut()[model];
        match answer.map_err(|_| out_of_time())? {
            Ok(turn) => {
                self.spent
                    .update(|it| (it - input).saturating_add(turn.tokens.total()));
                entry.input_tokens = entry.input_tokens.saturating_add(turn.tokens.input);
                entry.output_tokens = entry.output_tokens.saturating_add(turn.tokens.output);
                Ok(turn)
            }
            Err(failure) => {
                if failure.is_lasting() {
                    entry.reason = Some(super::sentence(&failure.to_string()));
                    self.gone.borrow_mut().insert(model, failure.to_string());
                }
                Err(failure.to_string())
            }
        }
    }

    /// Lets a model work until it answers. `call` makes one call, and gives what the model may see of it.
    pub async fn converse(
        &self,
        model: usize,
        mut talk: Talk,
        mut call: impl AsyncFnMut(&str, &Value) -> Result<(Sent, String), Stop>,
    ) -> Result<Conduct, Stop> {
        let mut conduct = Conduct {
            end: End::OutOfTurns,
            ..Conduct::default()
        };
        if let Some(Message::User(request)) = talk.messages.first() {
            conduct.request.clone_from(request);
        }
        for _ in 0..self.caps.turns {
            let turn = match self.ask(model, &mut talk).await {
                Ok(turn) if turn.is_cut_off => {
                    Err("its turn was cut off at the limit on tokens".into())
                }
                other => other,
            };
            let turn = match turn {
                Ok(turn) => turn,
                Err(why) => {
                    conduct.end = End::Broken(why);
                    break;
                }
            };
            if turn.calls.is_empty() {
                (conduct.answer, conduct.end) = (turn.text, End::Answered);
                break;
            }
            let mut results = Vec::new();
            for asked in &turn.calls {
                if conduct.calls.len() == self.caps.calls {
                    let why = format!(
                        "it wanted more than {} calls; --max-calls sets that",
                        self.caps.calls
                    );
                    conduct.end = End::Broken(why);
                    return Ok(conduct);
                }
                let (sent, shown) = call(&asked.tool, &asked.arguments.clone().into()).await?;
                conduct.missed_a_part |= sent.text.chars().nth(MOST_RESULT_CHARS).is_some();
                conduct.calls.push(sent);
                results.push(clipped(&shown, MOST_RESULT_CHARS));
            }
            (talk.messages).extend([Message::Model(turn), Message::Results(results)]);
        }
        Ok(conduct)
    }
}

/// In tokens, roughly.
pub fn size_of_a_talk(talk: &Talk) -> u64 {
    let tools = (talk.tools.iter())
        .map(|it| it.name.len() + it.description.len() + it.schema.to_string().len());
    let messages = talk.messages.iter().map(|message| match message {
        Message::User(text) => text.len(),
        Message::Results(texts) => texts.iter().map(String::len).sum(),
        Message::Model(turn) => {
            let calls = turn
                .calls
                .iter()
                .map(|it| serde_json::json!(it.arguments).to_string().len());
            turn.text.len() + calls.sum::<usize>()
        }
    });
    Tokens::estimate(talk.system.len() + tools.chain(messages).sum::<usize>())
}
