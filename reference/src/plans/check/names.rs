//! The names that the tester gives to what it creates, so that an owner can find and remove it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A name, also as a server may spell it in a slug, an identifier or Markdown.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(ccheck[-_ \\]{1,3}([0-9a-f]{6})[-_ \\]{1,3})(\d+)([a-z]?)")
        .expect("the tests use it")
});

/// The names of any check that `text` has, each in its own spelling.
pub fn marks(text: &str) -> BTreeSet<String> {
    let spelt = |it: Captures| format!("ccheck-{}-{}{}", &it[2], &it[3], &it[4]).to_lowercase();
    MARK.captures_iter(text).map(spelt).collect()
}

pub struct Names {
    prefix: String,
    given: usize,
}

impl Names {
    /// A server may refuse a name twice, so each run needs a number of its own.
    pub fn new(run: u64) -> Self {
        // Spreads neighbouring numbers over the six digits.
        let run = run.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        Self {
            prefix: format!("ccheck-{run:06x}-"),
            given: 0,
        }
    }

    /// A name of this run with a fixed ending.
    pub fn of(&self, ending: &str) -> String {
        format!("{}{ending}", self.prefix)
    }

    /// What tells this run from others.
    pub fn run(&self) -> &str {
        self.prefix
            .trim_start_matches("ccheck-")
            .trim_end_matches('-')
    }

    /// One that nothing has had.
    pub fn fresh(&mut self) -> String {
        self.given += 1;
        self.of(&self.given.to_string())
    }

    /// Puts a fresh name in place of the one with the number 0, since a server may refuse a name twice.
    pub fn renew(&mut self, arguments: &mut Value) {
        self.given += usize::from(self.replace(arguments, self.given + 1));
    }

    pub fn are_in(&self, arguments: &Value) -> bool {
        (marks(&arguments.to_string()).iter()).any(|it| it.starts_with(&self.prefix))
    }

    fn replace(&self, value: &mut Value, number: usize) -> bool {
        let in_any = |found, it: &mut Value| self.replace(it, number) | found;
        match value {
            Value::String(text) => {
                let renewed = MARK.replace_all(text, |it: &Captures| {
                    match &it[2] == self.run() && &it[3] == "0" {
                        true => format!("{}{number}{}", &it[1], &it[4]),
                        false => it[0].to_owned(),
                    }
                });
                let renewed = renewed.into_owned();
                std::mem::replace(text, renewed) != *text
            }
            Value::Array(items) => items.iter_mut().fold(false, in_any),
            Value::Object(fields) => fields.values_mut().fold(false, in_any),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_call_gets_a_name_of_its_own() {
        let mut names = Names::new(7);
        let parent = names.fresh();
        let mut arguments = json!({ "note": [names.of("0.md"), names.of("0b")], "in": parent });
        names.renew(&mut arguments);
        assert_eq!(
            arguments,
            json!({ "note": [names.of("2.md"), names.of("2b")], "in": parent })
        );
        assert_eq!(names.fresh(), names.of("3"));
        assert_eq!(
            marks(&parent.to_uppercase().replace('-', "\\_")),
            [parent].into()
        );
        assert_ne!(Names::new(8).of(""), names.of(""));
    }
}
