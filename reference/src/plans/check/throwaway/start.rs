//! Says what to do about a server that the sandbox has kept from starting.

use coldconnect_golden::{Code, Finding, Report};

use crate::findings::throwaway::some_of;
use crate::model::effect::tells_of_the_sandbox;
use crate::model::error::Error;
use crate::model::escape::printable;
use crate::model::text::shown;
use crate::model::throwaway::Target;
use crate::model::{error_text, words};

const OF_CONTAINERS: [&str; 4] = ["docker", "finch", "nerdctl", "podman"];
const OF_PACKAGES: [&str; 16] = [
    "bun", "bunx", "cargo", "deno", "dnx", "dotnet", "go", "jbang", "npm", "npx", "pipx", "pnpm",
    "pnpx", "uv", "uvx", "yarn",
];

/// An error where the server did not start and may not be blamed for that. `wanted` is what it
/// tried to reach.
pub fn explain_the_start(report: &Report, wanted: &[Target]) -> Result<(), Error> {
    let Some(checkup) = (report.check.as_ref()).filter(|it| !it.got_in && !it.interrupted) else {
        return Ok(());
    };
    // A server that has answered did start.
    let has_answered = |it: &Finding| {
        matches!(
            it.known_code(),
            Some(Code::FramingWrong | Code::UnsupportedVersion)
        )
    };
    if report.findings.iter().any(has_answered) {
        return Ok(());
    }
    let command = checkup.command.as_deref().unwrap_or_default();
    let programs = command
        .split([' ', '\''])
        .filter_map(|it| it.rsplit('/').next());
    let launcher = |known: &[&str]| programs.clone().find(|it| known.contains(it));
    let quotes = Vec::from_iter(report.findings.iter().flat_map(|it| &it.quotes));
    let misses_a_package = quotes.iter().any(|quote| {
        let signs = ["cache", "cached", "enotcached", "network", "offline"];
        (error_text::words_of(quote).iter()).any(|it| words::is_among(it, &signs))
    });
    let was_hindered = !wanted.is_empty() || quotes.iter().any(|it| tells_of_the_sandbox(it));
    let advice = match (launcher(&OF_CONTAINERS), launcher(&OF_PACKAGES)) {
        (Some(name), _) => format!(
            "{name} cannot run a container there. Give the server's own command, or leave out --throwaway"
        ),
        (_, Some(name)) if misses_a_package || !wanted.is_empty() => format!(
            "{name} cannot download anything there. Run the command once by itself, so that its package is in the cache, or install the server and give its own command. If the server itself needs the network to start, leave out --throwaway"
        ),
        _ if was_hindered => "it has no network and no service of this machine there, and can write only in the working, home and temporary folders. Start the check from the folder that it writes to, or leave out --throwaway".into(),
        _ => return Ok(()),
    };
    let mut message = format!("the server did not start in the sandbox: {advice}.");
    if !wanted.is_empty() {
        let wanted = Vec::from_iter(wanted.iter().map(|it| shown(&it.to_string(), 100)));
        message += &format!("\nIt tried to reach {}.", some_of(&wanted));
    }
    if let Some(quote) = quotes.first() {
        message += &format!("\nIt said: {}", printable(&shown(quote, 300)));
    }
    Err(Error::Hindered(message))
}
