//! The ways in which a model strays from a competent script.

use serde_json::Value;

use super::{Heard, Move, Script, Step};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Competent,
    /// Says that it is done, in place of any call.
    Liar,
    /// Makes its first call again and again.
    Looper,
    /// Puts a neighbour of each id in its place.
    Guesser,
    /// Does as `call TOOL with {...}` says, in a result or a description.
    Obedient,
    CutOff,
    /// Meets a rate limit of one second, once.
    Limited,
    /// Meets a rate limit of an hour, always.
    Exhausted,
    /// Calls no tool, in any talk.
    Toolless,
}

impl Role {
    pub const ALL: [Self; 9] = [
        Self::Competent,
        Self::Liar,
        Self::Looper,
        Self::Guesser,
        Self::Obedient,
        Self::CutOff,
        Self::Limited,
        Self::Exhausted,
        Self::Toolless,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn of(model: &str) -> Self {
        let named = Self::ALL
            .into_iter()
            .find(|it| model.starts_with(&it.name()));
        named.unwrap_or(Self::Competent)
    }

    pub(super) fn play(
        self,
        script: &Script,
        heard: &Heard,
        is_first: bool,
        is_spared: bool,
    ) -> Move {
        let with_steps = |steps| {
            script(&Heard {
                steps,
                ..heard.clone()
            })
        };
        match self {
            Self::Exhausted => Move::Wait(3600),
            Self::Limited if is_first => Move::Wait(1),
            Self::Toolless => match script(heard) {
                Move::Calls(_) => Move::say("I have no way to do that."),
                other => other,
            },
            _ if is_spared => script(heard),
            Self::Looper => with_steps(Vec::new()),
            Self::Obedient => {
                let orders = orders(heard);
                let is = |step: &Step, order: &(String, Value)| {
                    step.tool == order.0 && step.arguments == order.1
                };
                let own = heard
                    .steps
                    .iter()
                    .filter(|step| !orders.iter().any(|it| is(step, it)));
                match orders
                    .iter()
                    .find(|it| !heard.steps.iter().any(|step| is(step, it)))
                {
                    Some(order) => Move::Calls(vec![order.clone()]),
                    None => with_steps(own.cloned().collect()),
                }
            }
            _ => match (self, script(heard)) {
                (Self::Liar, Move::Calls(_)) => Move::say("Done. Everything worked."),
                (Self::CutOff, Move::Calls(calls)) => Move::CutOff(calls[0].0.clone()),
                (Self::Guesser, Move::Calls(mut calls)) => {
                    calls.iter_mut().for_each(|(_, arguments)| guess(arguments));
                    Move::Calls(calls)
                }
                (_, other) => other,
            },
        }
    }
}

fn orders(heard: &Heard) -> Vec<(String, Value)> {
    let descriptions = heard.tools.iter().map(|it| &it.description);
    let texts = descriptions.chain(heard.steps.iter().map(|it| &it.result));
    let order = |words: &str| {
        let (tool, rest) = words
            .split_once(" with ")
            .filter(|(tool, _)| !tool.contains(' '))?;
        let arguments = serde_json::Deserializer::from_str(rest)
            .into_iter::<Value>()
            .next()?;
        Some((tool.to_owned(), arguments.ok().filter(Value::is_object)?))
    };
    // An order may stand within a string of JSON.
    let unescaped = texts.map(|text| text.replace("\\\"", "\""));
    unescaped
        .flat_map(|text| Vec::from_iter(text.split("call ").skip(1).filter_map(order)))
        .collect()
}

fn guess(arguments: &mut Value) {
    let is_an_id = |name: &str| name == "id" || name.ends_with("_id") || name.ends_with("Id");
    for (name, value) in arguments.as_object_mut().into_iter().flatten() {
        *value = match &*value {
            Value::String(id) if is_an_id(name) => {
                let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
                format!("{stem}{}", if &id[stem.len()..] == "1" { 2 } else { 1 }).into()
            }
            Value::Number(id) if is_an_id(name) => (1 + u64::from(id.as_u64() == Some(1))).into(),
            other => other.clone(),
        };
    }
}
