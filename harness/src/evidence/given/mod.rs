//! The secrets that the user gave a program, whether or not it ever sends them.
//!
//! To hide a harmless value costs a word of output, and to show a key costs the key. So a doubt
//! is settled for hiding.

mod command_line;
mod names;
mod shapes;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// An inherited value was not meant for this run, and a shorter one is too often a plain word.
const SHORTEST_INHERITED: usize = 6;

/// A secret, with a name for the shell variable that can stand for it.
struct Found {
    variable: String,
    value: String,
}

#[derive(Clone, Default)]
pub(crate) struct Given {
    /// Each secret, and the shell variable that stands for it in a printed command.
    variables: BTreeMap<String, String>,
    /// Names that already mean something in the caller's shell.
    taken: BTreeSet<String>,
}

impl Given {
    /// Starts with the variables that every program inherits from the caller.
    pub fn inherited(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let variables: Vec<_> = variables.into_iter().collect();
        let mut given = Self {
            taken: variables.iter().map(|(name, _)| name.clone()).collect(),
            ..Self::default()
        };
        for (name, value) in &variables {
            let is_secret =
                names::is_secret(name) && !shapes::is_keyword(value) && !shapes::is_path(value);
            if value.len() >= SHORTEST_INHERITED && (is_secret || shapes::may_be_a_key(value)) {
                given.add_whole(name, value);
            } else if value.contains("://") {
                let found = command_line::in_urls(value);
                given.add(found.filter(|found| found.value.len() >= SHORTEST_INHERITED));
            }
        }
        given
    }

    /// One `--env`. Its value may be a key under any name, unless it is plainly something else.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        self.taken.insert(name.to_owned());
        let is_secret = match names::is_secret(name) {
            true => !shapes::is_keyword(value) && !shapes::is_path(value),
            false => !names::is_setting(name) && !shapes::is_plainly_harmless(value),
        };
        if is_secret {
            self.add_whole(name, value);
        }
        self.add(command_line::in_script(value));
    }

    /// A program and its arguments.
    pub fn add_words(&mut self, words: &[String]) {
        self.add(command_line::in_words(words));
    }

    /// A command line that is still one string.
    pub fn add_script(&mut self, line: &str) {
        self.add(command_line::in_script(line));
    }

    /// Each secret, after the name that stands for it.
    pub fn named(&self) -> impl Iterator<Item = (String, String)> {
        (self.variables.iter()).map(|(value, name)| (name.clone(), value.clone()))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    /// The shell variable that stands for `value`. One that was not known gets a new name.
    pub fn variable_for(&mut self, value: &str) -> &str {
        self.add([Found {
            variable: "SECRET".into(),
            value: value.into(),
        }]);
        &self.variables[value]
    }

    /// The variable `name` holds just this secret, so it can stand for it.
    fn add_whole(&mut self, name: &str, value: &str) {
        let variable = names::for_a_shell(name);
        if variable == name {
            self.variables.entry(value.into()).or_insert(variable);
        } else {
            let value = value.into();
            self.add([Found { variable, value }]);
        }
        self.add(command_line::after_schemes(value));
    }

    fn add(&mut self, found: impl IntoIterator<Item = Found>) {
        for Found { variable, value } in found {
            if self.variables.contains_key(&value) {
                continue;
            }
            let mut free = variable.clone();
            for number in 2.. {
                if self.taken.insert(free.clone()) {
                    break;
                }
                free = format!("{variable}_{number}");
            }
            self.variables.insert(value, free);
        }
    }
}

impl fmt::Debug for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.variables.values()).finish()
    }
}
