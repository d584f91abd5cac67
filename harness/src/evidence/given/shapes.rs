//! What a value on a command line is, where it is no secret.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

pub(super) use coldconnect_probe::secrets::shapes::{is_keyword, looks_random, may_be_a_key};

use crate::base::urls::public_suffix;

/// A key in base64 can start with a slash too, so the first folder must exist.
pub(super) fn is_path(value: &str) -> bool {
    let first_folder = value.strip_prefix('/').and_then(|it| it.split('/').next());
    ["./", "../", "~/"].iter().any(|it| value.starts_with(it))
        || first_folder.is_some_and(|it| !it.is_empty() && Path::new("/").join(it).exists())
        || (value.contains(['/', '.']) && Path::new(value).exists())
}

/// A number, a short word, a path, an address, or options. The last two may hold a secret, but
/// are none as a whole.
pub(super) fn is_plainly_harmless(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_quantity = number.len() <= 9
        && value.len() - number.len() <= 3
        && number.chars().all(|c| c.is_ascii_digit() || c == '.');
    let host = value.split(':').next().unwrap_or_default();
    let is_host = host.contains('.')
        && host
            .chars()
            .all(|c| c.is_alphanumeric() || "-.".contains(c))
        && public_suffix(host).is_some_and(|suffix| suffix.is_known());
    value.len() < if has_digit { 6 } else { 8 }
        || is_quantity
        || is_keyword(value)
        || is_host
        || host == "localhost"
        || value.parse::<IpAddr>().is_ok()
        || value.parse::<SocketAddr>().is_ok()
        || value.contains("://")
        || value.starts_with("--")
        || is_path(value)
}
