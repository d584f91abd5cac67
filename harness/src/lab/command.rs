//! A command line with placeholders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use coldconnect_servers::Config;

use crate::lab::process::resolve_program;

const OWN_TESTER: &str =
    "check {url} --sign-in --header-env X-API-Key=CLIENT_API_KEY --fail-on never";
const OWN_TESTER_OF_A_COMMAND: &str = "check --fail-on never {server}";
/// As a whole argument, it becomes the URL, or else `--` and the words of the server's command.
const SERVER: &str = "{server}";

#[derive(Clone, Debug)]
pub(crate) struct Command {
    pub program: PathBuf,
    /// As the user wrote them, the program first. Empty for the reference probe.
    pub words: Vec<String>,
    arguments: Vec<String>,
}

/// What the placeholders stand for.
pub(crate) struct Values<'a> {
    pub url: &'a str,
    pub domain: &'a str,
    pub ca: &'a Path,
    /// Empty in the sandbox.
    pub proxy: &'a str,
    pub report: &'a Path,
    /// Empty unless the server is a command.
    pub server: &'a [String],
}

impl Command {
    /// The command as it is written, with nothing appended.
    pub fn exact(words: &[String]) -> Result<Self> {
        let (program, arguments) = words.split_first().context("no command was given")?;
        Ok(Self {
            program: resolve_program(program.as_ref())?,
            words: words.to_vec(),
            arguments: arguments.to_vec(),
        })
    }

    /// A probe's command, with the URL appended unless `{url}` is there. With no words, the
    /// reference probe, which is this same binary.
    pub fn probe(words: &[String]) -> Result<Self> {
        let mut command = match words {
            [] => Self {
                program: std::env::current_exe().context("cannot find the reference probe")?,
                words: Vec::new(),
                arguments: vec!["probe".into()],
            },
            _ => Self::exact(words)?,
        };
        if !command.holds("{url}") && !command.holds(SERVER) {
            command.arguments.push("{url}".into());
        }
        Ok(command)
    }

    /// A tester's command. With no words, this same binary's `check`.
    pub fn tester(words: &[String]) -> Result<Self> {
        let mut command = Self::probe(words)?;
        if words.is_empty() {
            command.arguments = OWN_TESTER.split(' ').map(String::from).collect();
        }
        Ok(command)
    }

    /// Gives the reference probe an option. Any other probe is left as it is.
    pub fn tell_the_reference_probe(&mut self, option: &str) {
        if self.words.is_empty() {
            self.arguments.push(option.into());
        }
    }

    /// The same command, for another working folder: its paths still lead to the user's files.
    pub fn anchored(&self) -> std::io::Result<Self> {
        let here = std::env::current_dir()?;
        let anchored = |argument: &String| {
            let (option, value) = match argument.split_once('=') {
                Some((option, _)) if option.starts_with('-') => argument.split_at(option.len() + 1),
                _ => ("", argument.as_str()),
            };
            // A bare word is more likely a subcommand, and `.` means wherever the program runs.
            let is_a_path = value != "."
                && value.contains(|c| c == '.' || std::path::is_separator(c))
                && here.join(value).exists();
            match is_a_path {
                true => format!("{option}{}", here.join(value).display()),
                false => argument.clone(),
            }
        };
        Ok(Self {
            program: here.join(&self.program),
            words: self.words.clone(),
            arguments: self.arguments.iter().map(anchored).collect(),
        })
    }

    fn holds(&self, placeholder: &str) -> bool {
        self.arguments
            .iter()
            .any(|argument| argument.contains(placeholder))
    }

    fn is_the_own_tester(&self) -> bool {
        self.words.is_empty() && self.arguments.first().is_some_and(|it| it == "check")
    }

    /// Why it cannot be tried on this server, if it cannot.
    pub fn why_not(&self, config: &Config) -> Option<String> {
        let takes_a_command = self.holds(SERVER) || self.is_the_own_tester();
        (config.stdio().is_some() && !takes_a_command).then(|| {
            format!("this server is a command; if your program can start one, write {SERVER} in place of {{url}}")
        })
    }

    pub fn writes_a_file(&self) -> bool {
        self.holds("{report}")
    }

    pub fn arguments(&self, values: &Values) -> Vec<OsString> {
        let pairs = [
            ("{domain}", values.domain),
            ("{ca}", &values.ca.to_string_lossy()),
            ("{proxy}", values.proxy),
            ("{report}", &values.report.to_string_lossy()),
            ("{url}", values.url),
        ];
        let fill = |argument: &str| match argument {
            SERVER if values.server.is_empty() => vec![values.url.to_owned()],
            SERVER => [&["--".to_owned()], values.server].concat(),
            _ => vec![
                pairs
                    .iter()
                    .fold(argument.to_owned(), |text, (name, value)| {
                        text.replace(name, value)
                    }),
            ],
        };
        let arguments = match self.is_the_own_tester() && !values.server.is_empty() {
            true => Vec::from_iter(OWN_TESTER_OF_A_COMMAND.split(' ')),
            false => Vec::from_iter(self.arguments.iter().map(String::as_str)),
        };
        arguments
            .into_iter()
            .flat_map(fill)
            .map(OsString::from)
            .collect()
    }
}
