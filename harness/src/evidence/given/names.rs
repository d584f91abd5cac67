//! What the name of a variable, an option or a field says about its value.

use heck::ToShoutySnakeCase;

pub(super) use coldconnect_probe::secrets::names::is_setting;

/// The shell keeps its folder in `PWD`.
pub(super) fn is_secret(name: &str) -> bool {
    name != "PWD" && coldconnect_probe::secrets::names::is_secret(name)
}

/// `API_KEY` for `--api-key`.
pub(super) fn for_a_shell(name: &str) -> String {
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    Some(name.to_shouty_snake_case())
        .filter(|name| is_plain(name))
        .unwrap_or_else(|| "SECRET".into())
}
