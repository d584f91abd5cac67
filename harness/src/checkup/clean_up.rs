//! `check --clean-up`, and the note that offers it.

use std::process::ExitCode;

use anyhow::Result;
use coldconnect_probe::check::left_ledgers;

use super::{Settings, of_a_server};
use crate::base::console::print_plain;
use crate::base::exit::{FAILED, INTERRUPTED};
use crate::base::text::printable;

pub(super) fn execute(mut settings: Settings) -> Result<ExitCode> {
    if left_ledgers(&settings.options).is_empty() {
        let folder = settings.options.ledgers.unwrap_or_default();
        let said = format!(
            "Nothing to clean up: {} has no ledger of this server.",
            folder.display()
        );
        print_plain(&format!("{}\n", printable(&said)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let checkup = of_a_server(&mut settings.options)?
        .check
        .unwrap_or_default();
    let ledgers = left_ledgers(&settings.options);
    let mut lines = Vec::new();
    if ledgers.is_empty() {
        lines.push("Cleaned up: nothing that the ledger named is left on the server.".to_owned());
    } else if !checkup.got_in {
        lines.push("Nothing was cleaned up, as the check did not get in. Run it without --clean-up to see why.".into());
    } else if !checkup.left_on_server.is_empty() {
        lines.push("These may still be on the server, as no tool that --allow-writes names could remove them:".into());
        lines.extend(
            checkup
                .left_on_server
                .iter()
                .map(|it| format!("  {}, by {}", it.name, it.tool)),
        );
    }
    let unread = checkup
        .not_checked
        .iter()
        .filter(|it| it.check == "cleaning up");
    lines.extend(unread.map(|it| it.reason.clone()));
    lines.extend(ledgers.iter().map(|it| {
        format!(
            "The ledger {} is kept. Delete it if you need it no longer.",
            it.display()
        )
    }));
    print_plain(&String::from_iter(
        lines.iter().map(|it| format!("{}\n", printable(it))),
    ))?;
    Ok(match ledgers.is_empty() {
        _ if checkup.interrupted => ExitCode::from(INTERRUPTED),
        true => ExitCode::SUCCESS,
        false => ExitCode::from(FAILED),
    })
}

/// Where this check or an earlier one has left something.
pub(super) fn offer(settings: &Settings) -> Option<String> {
    let is_live = settings.tools.is_none() && !settings.options.is_throwaway();
    let ledger = left_ledgers(&settings.options).pop().filter(|_| is_live)?;
    let command = settings
        .repeat
        .replacen(" check ", " check --clean-up ", 1)
        .replacen(" --dry-run", "", 1);
    Some(format!(
        "{} lists what a check may have left on this server. To remove it, run: {command}",
        ledger.display()
    ))
}
