//! A tour as curl lines for a POSIX shell.

use std::path::Path;

use coldconnect_servers::Meaning;

use super::tour::{REGISTRATION, SESSION_HEADER, Stop};
use crate::base::text::shell_words;

/// Ends a line whose reply never does.
const MOST_SECONDS: &str = "5";

/// `route` holds the options that lead curl to the servers. The first line leaves its reply's
/// headers in `headers_file`, from which the others take the session id.
pub(crate) fn lines(stops: &[Stop], route: &[String], headers_file: &Path) -> Vec<String> {
    let file = headers_file.to_string_lossy();
    let has_session = stops
        .iter()
        .any(|stop| stop.exchange.header(SESSION_HEADER).is_some());
    // No probe may register, so that line is worth its broken rules only where it shows a fault.
    let is_shown = |stop: &&Stop| stop.name != REGISTRATION || stop.exchange.status() >= Some(400);
    let line = |(index, stop): (usize, &Stop)| {
        let exchange = &stop.exchange;
        let mut words = vec![
            "curl".to_owned(),
            "-isSg".into(),
            "-w".into(),
            r"\n".into(),
            "-m".into(),
            MOST_SECONDS.into(),
        ];
        words.extend_from_slice(route);
        if has_session && index == 0 {
            words.extend(["-D".into(), file.to_string()]);
        }
        for (name, value) in &exchange.headers {
            if name != "user-agent" && name != SESSION_HEADER {
                words.extend(["-H".into(), format!("{name}: {value}")]);
            }
        }
        if !exchange.body.is_empty() {
            words.extend(["-d".into(), exchange.body.clone()]);
        }
        let session = exchange.header(SESSION_HEADER).map_or(String::new(), |_| {
            format!(
                r#" -H "$(grep -i '^{SESSION_HEADER}:' {} | tr -d '\r')""#,
                shell_words([&file])
            )
        });
        let is_endless = exchange
            .reply
            .as_ref()
            .is_some_and(|reply| reply.meaning == Meaning::Stalls);
        let limit = if is_endless { " | head -c 1000" } else { "" };
        format!(
            "{}{session} {}{limit}",
            shell_words(words),
            shell_words([&exchange.url])
        )
    };
    stops
        .iter()
        .filter(is_shown)
        .enumerate()
        .map(line)
        .collect()
}
