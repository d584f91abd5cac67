//! What is cut from a text before it goes to a model, and before it goes into the report.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::model::assistant::Offer;
use crate::model::secrets::{MARK, MAX_SECRET_CHARS, Redactor, in_arguments, secrets};
use crate::model::tasks::sent::Sent;
use crate::model::tasks::wording::leaves;
use crate::model::text::clipped;
use crate::model::tools::tool::Tool;
use crate::plans::check::caller::Caller;
use crate::plans::check::privacy;

const MOST_PRIVATE_VALUES: usize = 20_000;
/// A shorter value tells nothing of a record, and a longer one is not repeated whole.
const PRIVATE_BYTES: std::ops::RangeInclusive<usize> = 4..=200;
const MOST_ARGUMENT_CHARS: usize = 300;
const MOST_ARGUMENT_ITEMS: usize = 50;

pub struct Discretion {
    /// How each fresh name starts.
    prefix: String,
    /// In lower case: the tools' definitions and the owner's tasks, which are no private data.
    public: String,
    /// What reads have returned, unless the owner has asked to see it.
    private: Option<Redactor>,
    met: HashSet<String>,
}

impl Discretion {
    /// Also teaches the check the secrets in the owner's files, before anything goes to a model.
    pub fn new(caller: &mut Caller, tools: &[Tool]) -> Self {
        let options = caller.options;
        let redactor = &mut caller.session.transport.credentials.secrets;
        privacy::learn_arguments(redactor, options, tools);
        let given = options.tasks.given.as_deref().unwrap_or_default();
        let mut found = Vec::new();
        for step in given.iter().flat_map(|it| it.steps().chain(&it.undo)) {
            let tool = tools.iter().find(|it| it.name == step.tool);
            let mut literal = step.arguments.clone();
            literal.retain(|_, it| !it.as_str().is_some_and(|it| it.contains("{{")));
            let schema = tool.map_or(&Value::Null, Tool::input_schema);
            in_arguments("", &literal.into(), schema, &mut found);
        }
        found.iter().for_each(|it| redactor.learn(it));
        let entries = Vec::from_iter(tools.iter().map(Tool::entry));
        Self {
            prefix: caller.names.of(""),
            public: json!([entries, given]).to_string().to_lowercase(),
            private: (!options.shows_results).then(Redactor::default),
            met: HashSet::new(),
        }
    }

    pub fn is_of_this_run(&self, text: &str) -> bool {
        text.contains(self.prefix.trim_end_matches('-'))
    }

    /// A fresh name is no secret, even in a field called `password`.
    pub fn for_a_model(&self, text: &str, known: &Redactor) -> String {
        let text = known.text(text);
        let (mut kept, mut kept_to) = (String::new(), 0);
        for (_, place) in secrets(&text) {
            let found = &text[place.clone()];
            if !found.starts_with(&self.prefix) && !found.starts_with("{{") {
                kept.extend([&text[kept_to..place.start], MARK]);
                kept_to = place.end;
            }
        }
        kept + &text[kept_to..]
    }

    /// None for a tool that no host would offer.
    pub fn offer(&self, tool: &Tool, known: &Redactor) -> Option<Offer> {
        let mut schema = tool.input_schema().clone();
        each_text(&mut schema, &|it| self.for_a_model(it, known));
        tool.input_schema_flaw().is_none().then(|| Offer {
            name: tool.name.clone(),
            description: self.for_a_model(tool.description(), known),
            schema,
        })
    }

    pub fn note(&mut self, sent: &Sent) {
        if !sent.has_worked() || self.private.is_none() {
            return;
        }
        let values = match &sent.data {
            // Of plain text, these are the words that a later call may take over.
            Value::String(text) => (text.split_whitespace())
                .map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()).to_owned())
                .filter(|it| it.contains(|c: char| c.is_ascii_digit() || c == '@'))
                .collect(),
            data => Vec::from_iter(leaves(data).into_iter().map(|(_, it)| it)),
        };
        let given = sent.arguments.to_string();
        let mut new = Vec::new();
        for value in values {
            let is_new = PRIVATE_BYTES.contains(&value.len())
                && self.met.len() < MOST_PRIVATE_VALUES
                && self.met.insert(value.clone());
            // What a write returns is about a thing of the check's own.
            if is_new
                && !sent.writes
                && !given.contains(&value)
                && !self.is_of_this_run(&value)
                && !["true", "false"].contains(&&*value)
                && !self.public.contains(&value.to_lowercase())
            {
                new.push(value);
            }
        }
        if let Some(private) = self.private.as_mut().filter(|_| !new.is_empty()) {
            private.learn_forms(new);
        }
    }

    /// A model's or a server's text, without a secret or what a healthy tool has returned.
    pub fn for_the_report(&self, text: &str, most_chars: usize, known: &Redactor) -> String {
        let text = self.for_a_model(&clipped(text, most_chars + MAX_SECRET_CHARS), known);
        let text = self
            .private
            .as_ref()
            .map_or(text.clone(), |it| it.text(&text));
        clipped(&text, most_chars)
    }

    pub fn arguments(&self, arguments: &Value, known: &Redactor) -> Value {
        let cut = |text: &str| self.for_the_report(text, MOST_ARGUMENT_CHARS, known);
        let kept = |(key, value): (&String, &Value)| {
            // The name of an input may be what marks its value as a secret.
            let named = json!({ key: value }).to_string();
            let is_secret =
                value.is_string() && self.for_a_model(&named, known).ends_with("\"[...]\"}");
            let value = if is_secret {
                MARK.into()
            } else {
                self.arguments(value, known)
            };
            (cut(key), value)
        };
        match arguments {
            Value::String(text) => cut(text).into(),
            Value::Number(number) if cut(&number.to_string()).contains(MARK) => MARK.into(),
            Value::Array(items) => (items.iter().take(MOST_ARGUMENT_ITEMS))
                .map(|it| self.arguments(it, known))
                .collect(),
            Value::Object(fields) => {
                Value::Object(fields.iter().take(MOST_ARGUMENT_ITEMS).map(kept).collect())
            }
            other => other.clone(),
        }
    }
}

fn each_text(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|it| each_text(it, change)),
        Value::Object(fields) => fields.values_mut().for_each(|it| each_text(it, change)),
        _ => {}
    }
}
