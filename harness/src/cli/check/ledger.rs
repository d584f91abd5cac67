//! The options of `check` for what it has written.

use std::path::PathBuf;

use crate::base::environment::setting;

#[derive(clap::Args)]
#[command(next_help_heading = "Cleaning up")]
pub(super) struct Ledger {
    /// Remove what earlier checks of this server have left, by their ledgers, and check nothing
    #[arg(long, conflicts_with_all = ["tools", "dry_run", "no_calls", "update_baseline"])]
    pub clean_up: bool,

    /// Keep the ledgers of writes in this folder [default: coldconnect/ledgers in your folder for state]
    #[arg(long, value_name = "FOLDER")]
    ledger: Option<PathBuf>,
}

impl Ledger {
    pub fn folder(&self) -> PathBuf {
        let named = ["XDG_STATE_HOME", "LOCALAPPDATA"]
            .into_iter()
            .find_map(setting);
        let at_home = || Some(std::env::home_dir()?.join(".local/state"));
        let state = named
            .map(PathBuf::from)
            .or_else(at_home)
            .unwrap_or_default();
        (self.ledger.clone()).unwrap_or_else(|| state.join("coldconnect").join("ledgers"))
    }
}
