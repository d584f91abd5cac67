//! What several providers demand of a request. It shares nothing with the code that meets them.

use serde_json::Value;

use super::{Heard, Step, Tool};
use crate::upstream::Request;

pub type Read<T> = Result<T, String>;

pub fn need(holds: bool, otherwise: &str) -> Read<()> {
    holds.then_some(()).ok_or_else(|| otherwise.to_owned())
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn text(value: &Value, key: &str) -> Read<String> {
    let text = value[key].as_str().map(String::from);
    text.ok_or_else(|| format!("{key} must be a string"))
}

/// `known` has spaces between the names.
pub fn only(value: &Value, known: &str) -> Read<()> {
    let mut names = value.as_object().ok_or("expected an object")?.keys();
    let unknown = names.find(|name| !known.split(' ').any(|it| it == *name));
    unknown.map_or(Ok(()), |name| Err(format!("unknown field {name}")))
}

pub fn bearer(request: &Request) -> Option<String> {
    Some(
        request
            .headers
            .get("authorization")?
            .strip_prefix("Bearer ")?
            .to_owned(),
    )
}

pub fn is_name(name: &str, punctuation: &str, longest: usize) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    (1..=longest).contains(&name.len()) && name.chars().all(is_allowed)
}

/// Whether any object within `value` passes the test.
pub fn holds(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::Object(fields) => test(value) || fields.values().any(|it| holds(it, test)),
        other => list(other).any(|it| holds(it, test)),
    }
}

/// Gathers a talk, in which each call has its result before anything else is said.
#[derive(Default)]
pub struct Reader {
    pub heard: Heard,
    open: Vec<(String, Step)>,
}

impl Reader {
    pub fn new(model: String, key: Option<String>) -> Self {
        let heard = Heard {
            model,
            key,
            ..Heard::default()
        };
        Self {
            heard,
            open: Vec::new(),
        }
    }

    /// `schema` is the key under which the definition holds it.
    pub fn tool(&mut self, definition: &Value, schema: &str) -> Read<&Tool> {
        let (name, schema) = (text(definition, "name")?, definition[schema].clone());
        need(
            self.heard.tools.iter().all(|it| it.name != name),
            "tool names must be unique",
        )?;
        need(
            schema["type"] == "object",
            "a tool's schema must be of the type object",
        )?;
        let description = text(definition, "description").unwrap_or_default();
        self.heard.tools.push(Tool {
            name,
            description,
            schema,
        });
        Ok(&self.heard.tools[self.heard.tools.len() - 1])
    }

    pub fn user(&mut self, text: String) -> Read<()> {
        self.heard.user.push(text);
        self.settled()
    }

    pub fn call(&mut self, id: String, tool: String, arguments: Value) -> Read<()> {
        need(
            arguments.is_object(),
            "a call's arguments must be an object",
        )?;
        self.open.push((
            id,
            Step {
                tool,
                arguments,
                result: String::new(),
            },
        ));
        Ok(())
    }

    pub fn result(&mut self, id: &str, result: String) -> Read<()> {
        let place = self.open.iter().position(|(open, _)| open == id);
        let (_, step) = self.open.remove(place.ok_or("a result answers no call")?);
        self.heard.steps.push(Step { result, ..step });
        Ok(())
    }

    pub fn settled(&self) -> Read<()> {
        need(
            self.open.is_empty(),
            "each call must have its result right after it",
        )
    }

    pub fn finish(self) -> Read<Heard> {
        need(!self.heard.user.is_empty(), "the user has said nothing")?;
        self.settled().map(|()| self.heard)
    }
}
