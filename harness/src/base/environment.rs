//! This process's variables.

/// A variable that stands in for an option. An empty one, as CI gives for a missing value, is unset.
pub(crate) fn setting(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|it| !it.is_empty())
}
