//! Starts a server that is a command, as a host does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use coldconnect_probe::check::{Options, Pending, Program, Running, Started, Starter};

use super::throwaway::InASandbox;
use crate::base::text::shell_words;
use crate::evidence::{Given, Redactor};
use crate::lab::Variable;
use crate::lab::process::{DEFAULT_PATH, Launch, Process, Streams, Tree, resolve_in};

/// What the official SDKs pass on to a server.
const INHERITED: &[&str] = match cfg!(windows) {
    false => &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"],
    true => &[
        "APPDATA",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ],
};

/// A server's command, as the user or a host's file gives it. It has no `Debug`, as it holds secrets.
#[derive(Default)]
pub(crate) struct ServerCommand {
    pub words: Vec<String>,
    /// A later one wins.
    pub env: Vec<Variable>,
    pub folder: Option<PathBuf>,
}

impl ServerCommand {
    /// Makes it the server that `options` check.
    pub fn apply(&self, is_throwaway: bool, options: &mut Options) -> Result<()> {
        let mut given = Given::default();
        for Variable { name, value } in &self.env {
            given.add_variable(name, value);
        }
        given.add_words(&self.words);
        let redactor = Redactor::of_given(&given);
        let launch = (self.launch())
            .map_err(|error| anyhow::anyhow!(redactor.text(&format!("{error:#}"))))
            .context("cannot start the server")?;
        let starter: Arc<dyn Starter> = if is_throwaway {
            let sandbox = Arc::new(InASandbox::new(launch)?);
            options.throwaway = Some(sandbox.clone());
            sandbox
        } else {
            Arc::new(OnHost(launch))
        };
        options.program = Some(Program {
            starter,
            shown: shell_words(self.words.iter().map(|it| redactor.text(it))),
            secrets: given.named().collect(),
        });
        Ok(())
    }

    fn launch(&self) -> Result<Launch> {
        let inherited = |name: &&str| Some((OsString::from(name), std::env::var_os(name)?));
        let mut env = BTreeMap::from_iter(INHERITED.iter().filter_map(inherited));
        for Variable { name, value } in &self.env {
            // Windows takes `Path` and `PATH` for one name.
            env.retain(|other, _| !cfg!(windows) || !other.eq_ignore_ascii_case(name));
            env.insert(name.into(), value.into());
        }
        let (name, arguments) = self.words.split_first().context("no command was given")?;
        let mut name = PathBuf::from(name);
        if let Some(folder) = &self.folder {
            ensure!(folder.is_dir(), "{} is no folder", folder.display());
            if name.components().count() > 1 {
                name = std::path::absolute(folder.join(name))?;
            }
        }
        let mut search_paths = env.iter().filter(|(it, _)| it.eq_ignore_ascii_case("PATH"));
        let search_path = search_paths
            .next()
            .map_or(DEFAULT_PATH.as_ref(), |it| &**it.1);
        Ok(Launch {
            program: resolve_in(&name, search_path)?,
            args: arguments.iter().map(OsString::from).collect(),
            env: env.into_iter().collect(),
            streams: Streams::Talking,
            folder: self.folder.clone(),
        })
    }
}

struct OnHost(Launch);

impl Starter for OnHost {
    fn start(&self) -> Pending<'_, io::Result<Started>> {
        Box::pin(async { started(Process::on_host(&self.0).map_err(io::Error::other)?) })
    }
}

/// For a process that was started with [`Streams::Talking`].
pub(super) fn started(process: Process) -> io::Result<Started> {
    let (tree, pipes) = process.into_parts();
    let all = pipes.stdin.zip(pipes.stdout).zip(pipes.stderr);
    let (((input, _), output), errors) = all.ok_or(io::ErrorKind::BrokenPipe)?;
    Ok(Started {
        input,
        output,
        errors,
        process: Box::new(Watched(tree)),
    })
}

struct Watched(Box<dyn Tree>);

impl Running for Watched {
    fn wait(&mut self) -> Pending<'_, String> {
        Box::pin(async {
            match self.0.wait().await {
                Ok(ending) => ending.to_string(),
                Err(error) => format!("could not be watched ({error})"),
            }
        })
    }

    fn ask_to_end(&self) {
        self.0.ask_to_end();
    }

    fn has_strays(&self) -> bool {
        self.0.has_strays()
    }
}
