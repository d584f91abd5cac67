//! Tools that run their caller's commands or code.

use super::tool::Tool;
use crate::model::words;
use crate::model::words::is_among;

const VERBS: &[&str] = &["eval", "evaluate", "exec", "execute", "run", "spawn"];
pub const PROGRAMS: &[&str] = &[
    "bash",
    "cmd",
    "code",
    "command",
    "javascript",
    "js",
    "powershell",
    "python",
    "script",
    "shell",
    "terminal",
];
const WORDS_TO_THE_OBJECT: usize = 5;

/// Whether the tool's name or first sentence says that it runs a program.
pub fn speaks_of_running(tool: &Tool) -> bool {
    let name = tool.name_words();
    let opening = words::split(words::sentences(tool.prose()).next().unwrap_or_default());
    let runs_a_program = |said: &[String]| {
        let verb = said.iter().take(3).position(|word| is_among(word, VERBS));
        let is_retrieved = |at| {
            said[..at]
                .iter()
                .any(|it: &String| words::is_retrieval_verb(it))
        };
        verb.is_some_and(|at| {
            !is_retrieved(at)
                && said
                    .iter()
                    .take(at + WORDS_TO_THE_OBJECT)
                    .any(|it| is_among(it, PROGRAMS))
        })
    };
    matches!(&name[..], [only] if is_among(only, &["bash", "eval", "exec", "shell", "terminal"]))
        || runs_a_program(&name)
        || runs_a_program(&opening)
}
