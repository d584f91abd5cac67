//! This process's variables.

/// Set by a front end such as `cargo xtask conformance`, for the commands that are printed.
const RUN_COMMAND_VARIABLE: &str = "COLDCONNECT_RUN_COMMAND";

/// A variable that stands in for an option. An empty one, as CI gives for a missing value, is unset.
pub(crate) fn setting(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|it| !it.is_empty())
}

/// How the user starts a run, as words.
pub(crate) fn run_command() -> Vec<String> {
    let command = std::env::var(RUN_COMMAND_VARIABLE).unwrap_or_else(|_| "coldconnect run".into());
    command.split(' ').map(String::from).collect()
}
