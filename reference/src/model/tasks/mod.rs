//! A user's task as data, and what was seen when it was done.

pub mod attempt;
pub mod placeholders;
pub mod proposal;
pub mod sent;
pub mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::text::clipped;
use super::tools::digest;

const MOST_CALLS_OF_A_PART: usize = 20;
const MOST_NAME_CHARS: usize = 100;
const MOST_REQUEST_CHARS: usize = 4_000;

/// A file of users' tasks, for `coldconnect check --tasks`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskFile {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    pub schema_version: u32,
    /// The tasks, each with a name of its own.
    #[serde(default)]
    pub task: Vec<Task>,
}

/// Something that a user asks of an assistant, with all that it takes to tell whether it was done.
///
/// In any text, `{{fresh.NAME}}` is a new name and `{{number.NAME}}` a new number for each try, and
/// `{{NAME}}` is what an earlier call saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// What the report calls it.
    pub name: String,
    /// The user's words. They must name no tool, and not hold the answer.
    pub request: String,
    /// Calls that create what the request speaks of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Step>,
    /// Calls that do the task. No model that tries it sees them.
    pub solution: Vec<Step>,
    /// Calls that only read, whose expectations fail before the solution and hold after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub check: Vec<Step>,
    /// What the assistant's last words must hold.
    #[serde(default, deserialize_with = "texts")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("type" = ["array", "string", "number"]))]
    pub answer: Vec<String>,
    /// Calls that remove what the task made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undo: Vec<Step>,
    /// Written by `--save-tasks`: the task has worked as it stands. Editing its calls voids this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proven: Option<String>,
}

/// One call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The tool's name.
    pub tool: String,
    /// A text that is just one placeholder takes the type of its value.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub arguments: Map<String, Value>,
    /// New placeholders, each with its place in the result: a key such as `id`, a JSON pointer such
    /// as `/note/id`, or a regular expression with one group.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub save: BTreeMap<String, String>,
    /// In a check: texts that the result must hold, as whole words in any case.
    #[serde(default, deserialize_with = "texts")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("type" = ["array", "string", "number"]))]
    pub contains: Vec<String>,
    /// In a check: texts that the result must not hold.
    #[serde(default, deserialize_with = "texts")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("type" = ["array", "string", "number"]))]
    pub lacks: Vec<String>,
    /// In a check: places in the result, as in `save`, each with the value that must stand there.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub fields: Map<String, Value>,
    /// In a check: the server must refuse the call, as for a thing that is gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails: bool,
}

/// Why a task cannot be read, and the keys that lead to the place.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub place: Vec<String>,
    pub message: String,
}

fn mistake(place: &[&str], message: impl Into<String>) -> Mistake {
    Mistake {
        place: place.iter().map(|it| (*it).to_owned()).collect(),
        message: message.into(),
    }
}

impl Step {
    fn expects_something(&self) -> bool {
        self.fails || self.contains.len() + self.lacks.len() + self.fields.len() > 0
    }

    fn mistake(&self, is_a_check: bool) -> Option<(&'static str, String)> {
        let is_blank = |texts: &[String]| texts.iter().any(|it| it.trim().is_empty());
        let say = |key, message: &str| Some((key, message.to_owned()));
        if !is_a_check && self.expects_something() {
            return say("tool", "contains, lacks, fields and fails belong in check");
        } else if is_a_check && !self.expects_something() && self.save.is_empty() {
            return say("tool", "a check needs contains, lacks, fields or fails");
        } else if self.fails && self.contains.len() + self.fields.len() + self.save.len() > 0 {
            return say("fails", "a call that fails has no result to look at");
        } else if is_blank(&self.contains) || is_blank(&self.lacks) {
            return say("tool", "an empty text is in every result");
        }
        for (key, values) in [("arguments", &self.arguments), ("fields", &self.fields)] {
            // That is what TOML makes of one, as JSON has no dates.
            if json!(values)
                .to_string()
                .contains("$__toml_private_datetime")
            {
                return say(key, "a date must be in quotes");
            }
        }
        if let Some(name) = (self.save.keys()).find(|it| !placeholders::may_be_saved(it)) {
            let name = clipped(name, MOST_NAME_CHARS);
            return Some((
                "save",
                format!(
                    "{name:?} cannot be saved; use letters, digits and _, and not fresh or number"
                ),
            ));
        }
        let saved = self.save.values().map(|it| ("save", it));
        let mut places = saved.chain(self.fields.keys().map(|it| ("fields", it)));
        places.find_map(|(key, place)| Some((key, sent::mistake_in_a_place(place)?)))
    }
}

impl Task {
    /// The same for two tasks that make the same calls and expect the same.
    pub fn digest(&self) -> String {
        let mut parts = json!([self.setup, self.solution, self.check, self.answer]);
        parts.sort_all_objects();
        digest::short(&parts.to_string())
    }

    pub fn has_worked_before(&self) -> bool {
        self.proven.as_ref() == Some(&self.digest())
    }

    /// All but those of the undo.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.setup.iter().chain(&self.solution).chain(&self.check)
    }

    /// What is wrong with it on any server.
    ///
    /// # Errors
    ///
    /// The first mistake.
    pub fn validate(&self) -> Result<(), Mistake> {
        for (key, text, most) in [
            ("name", &self.name, MOST_NAME_CHARS),
            ("request", &self.request, MOST_REQUEST_CHARS),
        ] {
            if text.trim().is_empty() || text.chars().count() > most {
                let message = format!("{key} must have from 1 to {most} characters");
                return Err(mistake(&[key], message));
            }
        }
        if self.solution.is_empty() {
            return Err(mistake(&["solution"], "solution needs at least one call"));
        } else if self.answer.iter().any(|it| it.trim().is_empty()) {
            return Err(mistake(&["answer"], "an empty text is in every answer"));
        } else if self.answer.is_empty() && !self.check.iter().any(Step::expects_something) {
            let message = "a task needs a check or an answer, or nothing shows that it was done";
            return Err(mistake(&["name"], message));
        }
        let mut saved = BTreeSet::new();
        Self::validate_part("setup", &self.setup, &mut saved)?;
        all_are_known(&json!(self.request), &saved, &["request"])?;
        Self::validate_part("solution", &self.solution, &mut saved)?;
        all_are_known(&json!(self.answer), &saved, &["answer"])?;
        Self::validate_part("check", &self.check, &mut saved)?;
        Self::validate_part("undo", &self.undo, &mut saved)?;
        self.all_are_sent()
    }

    /// A fresh value that the server is never sent is a slip of the pen.
    fn all_are_sent(&self) -> Result<(), Mistake> {
        let sent = placeholders::names_in(&json!([self.setup, self.solution]));
        for (key, value) in [
            ("check", json!(self.check)),
            ("answer", json!(self.answer)),
            ("request", json!(self.request)),
        ] {
            let mut names = placeholders::names_in(&value).into_iter();
            if let Some(name) = names.find(|it| placeholders::is_made_up(it) && !sent.contains(it))
            {
                let name = clipped(&name, MOST_NAME_CHARS);
                let message = format!("no call of setup or solution sends {{{{{name}}}}}");
                return Err(mistake(&[key], message));
            }
        }
        Ok(())
    }

    fn validate_part<'a>(
        part: &str,
        steps: &'a [Step],
        saved: &mut BTreeSet<&'a str>,
    ) -> Result<(), Mistake> {
        if steps.len() > MOST_CALLS_OF_A_PART {
            let message = format!("{part} has more than {MOST_CALLS_OF_A_PART} calls");
            return Err(mistake(&[part], message));
        }
        for (place, step) in steps.iter().enumerate() {
            let place = place.to_string();
            if let Some((key, message)) = step.mistake(part == "check") {
                return Err(mistake(&[part, &place, key], message));
            }
            for (key, value) in [
                ("arguments", json!(step.arguments)),
                ("contains", json!(step.contains)),
                ("lacks", json!(step.lacks)),
                ("fields", json!(step.fields)),
            ] {
                all_are_known(&value, saved, &[part, &place, key])?;
            }
            saved.extend(step.save.keys().map(String::as_str));
        }
        Ok(())
    }
}

fn all_are_known(value: &Value, saved: &BTreeSet<&str>, place: &[&str]) -> Result<(), Mistake> {
    let mut names = placeholders::names_in(value).into_iter();
    match names.find(|it| !placeholders::is_made_up(it) && !saved.contains(&**it)) {
        None => Ok(()),
        Some(name) => {
            let name = clipped(&name, MOST_NAME_CHARS);
            let message = format!(
                "no earlier call saves {{{{{name}}}}}; save it, or write {{{{fresh.NAME}}}} for a new value"
            );
            Err(mistake(place, message))
        }
    }
}

/// One text or number, or a list of them.
fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    struct Item(#[serde(deserialize_with = "texts")] Vec<String>);

    struct Texts;
    impl<'de> Visitor<'de> for Texts {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a text, or a list of texts")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![text.to_owned()])
        }

        fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
            Ok(vec![number.to_string()])
        }

        fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
            Ok(vec![number.to_string()])
        }

        fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
            Ok(vec![number.to_string()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut all = Vec::new();
            while let Some(Item(texts)) = items.next_element()? {
                all.extend(texts);
            }
            Ok(all)
        }
    }
    deserializer.deserialize_any(Texts)
}
