//! The command that runs one scenario again. It holds no secret, and still works.

use std::path::Path;

use super::results::ScenarioResult;
use crate::base::text::shell_words;
use crate::evidence::{Given, Redactor};

/// The words before and after those that pick the scenario and the seed.
#[derive(Clone)]
pub(crate) struct Repeat {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Repeat {
    /// The command, and the variables that must be exported for it.
    pub(super) fn of(
        &self,
        id: &str,
        seed: u64,
        given: &Given,
        redactor: &Redactor,
    ) -> (String, Vec<String>) {
        let mut given = given.clone();
        let mut needs = Vec::new();
        let mut words = vec![self.start(&["--only", id]), format!("--seed {seed}")];
        let own_options = self.after.iter().take_while(|word| *word != "--").count();
        for (place, word) in self.after.iter().enumerate() {
            if (1..own_options).contains(&place) && self.after[place - 1] == "--env" {
                let (name, value) = word.split_once('=').unwrap_or((word, ""));
                if name == word || !redactor.places(value).is_empty() {
                    needs.push(name.to_owned());
                    words.push(shell_words([name]));
                } else {
                    words.push(shell_words([word]));
                }
                continue;
            }
            words.push(with_variables(word, &mut given, redactor, &mut needs));
        }
        needs.sort();
        needs.dedup();
        (words.join(" "), needs)
    }

    /// Makes the command of `result` read the baseline, and visit all that a stale `glob` fits.
    pub fn add_baseline(&self, result: &mut ScenarioResult, path: &Path, glob: Option<&str>) {
        let only = glob.unwrap_or(&result.id);
        let start = self.start(&["--baseline", &path.to_string_lossy(), "--only", only]);
        if let Some(rest) = (result.repeat).strip_prefix(&self.start(&["--only", &result.id])) {
            result.repeat = start + rest;
        }
    }

    fn start(&self, more: &[&str]) -> String {
        shell_words(self.before.iter().map(String::as_str).chain(more.to_vec()))
    }
}

/// `word` for a shell, with a variable in place of each secret. Their names are added to `needs`.
pub(crate) fn with_variables(
    word: &str,
    given: &mut Given,
    redactor: &Redactor,
    needs: &mut Vec<String>,
) -> String {
    let (mut written, mut end) = (String::new(), 0);
    for secret in redactor.places(word) {
        if end < secret.start {
            written += &shell_words([&word[end..secret.start]]);
        }
        end = secret.end;
        let variable = given.variable_for(&word[secret]);
        // Unset, it stops the command, where an empty key would give another verdict.
        written += &format!("\"${{{variable}:?}}\"");
        needs.push(variable.to_owned());
    }
    if end < word.len() || word.is_empty() {
        written += &shell_words([&word[end..]]);
    }
    written
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "--env A=1 --env KEY=hunter -- t ''",
        "--env A=1 --env KEY -- t ''",
        "KEY"
    )]
    #[case("--env MINE -- t", "--env MINE -- t", "MINE")]
    #[case("-- t --api-key hunter", r#"-- t --api-key "${API_KEY:?}""#, "API_KEY")]
    #[case("-- t --key=callers", r#"-- t --key="${MY_TOKEN:?}""#, "MY_TOKEN")]
    #[case(
        "-- t --env KEY=hunter --my-token other",
        r#"-- t --env KEY="${KEY:?}" --my-token "${MY_TOKEN_2:?}""#,
        "KEY MY_TOKEN_2"
    )]
    #[case(
        "-- sh -c 'TOKEN=hunter t {url}'",
        r#"-- sh -c TOKEN="${TOKEN:?}"' t {url}'"#,
        "TOKEN"
    )]
    #[case(
        r#"-- sh -c 't --token hun"t"er'"#,
        r#"-- sh -c "${SECRET_COMMAND:?}""#,
        "SECRET_COMMAND"
    )]
    fn a_variable_stands_for_each_secret(
        #[case] after: &str,
        #[case] printed: &str,
        #[case] needs: &str,
    ) {
        let repeat = Repeat {
            before: vec!["run".into()],
            after: shlex::split(after).unwrap(),
        };
        let mut given = Given::inherited([("MY_TOKEN".into(), "callers".into())]);
        given.add_words(&repeat.after);
        let (command, needed) = repeat.of("a/b", 7, &given, &Redactor::of_given(&given));
        assert_eq!(command, format!("run --only a/b --seed 7 {printed}"));
        assert_eq!(needed.join(" "), needs);
    }
}
