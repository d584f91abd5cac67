//! Which server `check` is to test: a URL, a command, or an entry of a host's file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use coldconnect_probe::check::Options;

use super::arguments::Arguments;
use super::variables::headers;
use crate::base::text::clipped;
use crate::checkup::{Server, ServerCommand, read_server};
use crate::cli::options::EnvOption;

#[derive(clap::Args)]
#[command(next_help_heading = "A server that is a command")]
pub(super) struct Stdio {
    /// Start this command as a host would, and speak to it over stdio
    #[arg(last = true, value_name = "COMMAND", conflicts_with_all = ["url", "config", "Access"])]
    pub command: Vec<String>,

    /// Set a variable for the command, which inherits only a few; a bare KEY takes your own value; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]", conflicts_with = "url")]
    pub env: Vec<EnvOption>,

    /// Run the command with no network and on a copy of your files, and call every tool (Linux)
    #[arg(long, conflicts_with_all = ["url", "tools"])]
    pub throwaway: bool,

    /// Take the command or the URL from a host's file, such as .mcp.json or .vscode/mcp.json
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    pub config: Option<PathBuf>,

    /// The name of the server in that file, if it has several
    #[arg(long, value_name = "NAME", requires = "config")]
    pub server: Option<String>,
}

/// Options that name the server, with all else as usual.
pub(super) fn options(arguments: &Arguments) -> Result<Options> {
    let (stdio, access) = (&arguments.stdio, &arguments.access);
    let mut given_headers = headers(&access.header_env)?;
    let env = Vec::from_iter(stdio.env.iter().map(|it| it.variable.clone()));
    let replaced = (env.iter().map(|it| &*it.name)).chain(given_headers.iter().map(|it| &*it.0));
    let server = match &stdio.config {
        Some(path) => read_server(path, stdio.server.as_deref(), &Vec::from_iter(replaced))?,
        None if stdio.command.is_empty() => {
            Server::Url(arguments.url.clone().unwrap_or_default(), Vec::new())
        }
        None => Server::Command(ServerCommand {
            words: stdio.command.clone(),
            ..ServerCommand::default()
        }),
    };
    let mut options = Options::new("");
    let url = match server {
        Server::Command(mut command) => {
            ensure!(
                given_headers.is_empty() && !access.sign_in,
                "this server is a command, so it takes no header and no sign-in; give it a key with --env"
            );
            command.env.extend(env);
            command.apply(stdio.throwaway, &mut options)?;
            String::new()
        }
        Server::Url(url, mut headers) => {
            ensure!(
                env.is_empty() && !stdio.throwaway,
                "--env and --throwaway are for a command, and this server has a URL"
            );
            // `localhost:3000/mcp` parses, with `localhost` for its scheme.
            let is_http =
                url::Url::parse(&url).is_ok_and(|it| matches!(it.scheme(), "http" | "https"));
            ensure!(
                is_http || arguments.tools.is_some(),
                "{:?} is not a server's URL; write it in full, such as http://127.0.0.1:3000/mcp, or put a command after --, or give a file with --tools",
                clipped(&coldconnect_probe::secrets::masked_url(&url), 200)
            );
            headers.append(&mut given_headers);
            options.headers = headers;
            url
        }
    };
    options.visit = arguments.limits.visit.to(&url);
    Ok(options)
}
