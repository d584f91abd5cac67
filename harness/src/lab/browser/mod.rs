//! Sees a program open a browser: through `BROWSER`, or through a command that it finds on `PATH`.

mod approval;
mod executable;
mod script;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;

use self::approval::Approval;
use self::executable::Orders;
use super::environment::{self, Variable};
use super::files::start_of;
use super::room::{cannot, check_space};

const STUB: &str = if cfg!(windows) {
    executable::NAME
} else {
    script::NAME
};
const LOG: &str = "opened";
const MOST_LOG_BYTES: usize = 64 << 10;

/// One run's stub, in a folder where it can be executed.
pub(super) struct BrowserStub {
    folder: TempDir,
    names: Vec<&'static str>,
    /// The program's `PATH`, without the stubs.
    real_path: OsString,
    own_browser: Option<String>,
}

/// One visit's links to the stub, and what was handed to them.
pub(super) struct Browser<'a> {
    stub: &'a BrowserStub,
    folder: TempDir,
}

/// The command that `--env BROWSER` gives. An empty value and `none` are requests to open nothing.
pub(super) fn own_browser(overrides: &[Variable]) -> Option<&str> {
    environment::given(overrides, "BROWSER").filter(|value| !matches!(value.trim(), "" | "none"))
}

/// The exit code, if this process was started to be a browser or its user.
pub(super) fn stand_in_if_asked() -> Option<ExitCode> {
    let as_a_stub = || cfg!(windows).then(executable::act_if_started_as_one)?;
    approval::approve_if_asked().or_else(as_a_stub)
}

impl BrowserStub {
    /// The error is the reason why no browser can be seen here, with the remedy.
    pub fn install(overrides: &[Variable]) -> Result<Self> {
        let real_path = environment::search_path(overrides);
        let own_browser = own_browser(overrides);
        let (text, mut names) = match cfg!(windows) {
            true => (None, Vec::new()),
            false => (
                Some(script::text(&real_path, own_browser)?),
                script::other_names(&real_path),
            ),
        };
        names.push(STUB);
        let install_in = |place: &PathBuf| {
            let folder = TempDir::with_prefix_in("coldconnect-", std::path::absolute(place)?)?;
            let stub = folder.path().join(STUB);
            match &text {
                Some(text) => script::write(&stub, text)?,
                None => executable::write(&stub)?,
            }
            io::Result::Ok(folder)
        };
        let places = places();
        let folder = (places.iter())
            .find_map(|place| install_in(place).ok())
            .with_context(|| {
                let tried: Vec<_> = places.iter().map(|it| it.to_string_lossy()).collect();
                format!(
                    "the stub that stands in for one cannot be written and executed in any of {}; \
                     set TMPDIR to a folder that is not mounted noexec",
                    tried.join(", ")
                )
            })?;
        Ok(Self {
            folder,
            names,
            real_path,
            own_browser: own_browser.map(String::from),
        })
    }

    pub fn for_a_visit(&self) -> Result<Browser<'_>> {
        let run = self.folder.path();
        let link = || {
            let folder = TempDir::with_prefix_in("visit-", run)?;
            for name in &self.names {
                fs::hard_link(run.join(STUB), folder.path().join(name))?;
            }
            if cfg!(windows) {
                let orders = self
                    .own_browser
                    .clone()
                    .map_or(Orders::Nothing, Orders::OpenWith);
                orders.leave_in(folder.path())?;
            }
            Ok(Browser { stub: self, folder })
        };
        link().map_err(|error| cannot(format_args!("write to {}", run.display()), error))
    }
}

impl Browser<'_> {
    pub fn program(&self) -> PathBuf {
        self.folder.path().join(STUB)
    }

    /// Has the stub approve what it is handed, as a client's user would.
    pub fn approve(&self, ca: &Path, proxy: &str) -> Result<()> {
        if self.stub.own_browser.is_some() {
            return Ok(());
        }
        let (approval, folder) = (Approval::new(ca, proxy)?, self.folder.path());
        let left = match cfg!(windows) {
            true => Orders::Approve(approval).leave_in(folder),
            false => script::leave_in(folder, &approval),
        };
        left.map_err(|error| cannot(format_args!("write to {}", folder.display()), error))
    }

    /// The program's `PATH`, with the stubs in front.
    pub fn search_path(&self) -> OsString {
        let separator = OsStr::new(if cfg!(windows) { ";" } else { ":" });
        [self.folder.path().as_os_str(), &self.stub.real_path].join(separator)
    }

    /// The arguments of each start. A log that may be incomplete is an error, never an empty list.
    pub fn opened(&self) -> Result<Vec<String>> {
        let log = self.folder.path().join(LOG);
        let read = || {
            check_space(self.folder.path())?;
            // Opening a named pipe would wait for ever.
            match log.is_file() {
                true => start_of(&log, MOST_LOG_BYTES),
                false => Ok(Vec::new()),
            }
        };
        let bytes =
            read().map_err(|error| cannot(format_args!("keep {}", log.display()), error))?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.lines().map(String::from).collect())
    }
}

/// Where to try, best first. Hardened machines mount their temporary folders noexec.
fn places() -> Vec<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    let beside_the_harness = (env::current_exe().ok()).and_then(|it| Some(it.parent()?.to_owned()));
    let mut places = vec![env::temp_dir()];
    let others = ["/tmp", "/var/tmp", "/dev/shm"].map(|it| Some(it.into()));
    let own = [named("XDG_RUNTIME_DIR"), named("HOME"), beside_the_harness];
    for place in others.into_iter().chain(own).flatten() {
        if !places.contains(&place) {
            places.push(place);
        }
    }
    places
}
