//! Turns a tool's own output into a report, by `--adapter` or `--output-map`. It is given what
//! the tool printed and the URL, and nothing of the wire or the golden file.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::evidence::reading::MOST_REPORT_BYTES;
use crate::evidence::{Ending, Printed, Visit};
use crate::lab::process::{Launch, Process, Streams};
use crate::lab::room::cannot;
use crate::lab::{Command, Lab, OutputMap, Values, inherited};

#[derive(Clone)]
pub(crate) enum Adapter {
    Program(Command),
    Map(Arc<OutputMap>),
}

impl Adapter {
    /// `line` is split as a shell would, and run without one.
    pub fn new(line: &str) -> Result<Self> {
        let words = shlex::split(line).context("--adapter: a quote is never closed")?;
        Ok(Self::Program(Command::exact(&words).context("--adapter")?))
    }

    /// What the adapter made of the tool's output, or why there is nothing.
    pub async fn adapt(&self, lab: &Lab, visit: &Visit, deadline: Duration) -> Result<Printed> {
        let command = match self {
            Self::Program(command) => command,
            Self::Map(map) => {
                // Searching megabytes must not hold up the servers of other scenarios.
                let (map, visit) = (map.clone(), visit.clone());
                return Ok(tokio::task::spawn_blocking(move || map.adapt(&visit)).await?);
            }
        };
        let Some(output) = visit.output.bytes() else {
            return Ok(visit.output.clone());
        };
        let _place = lab.room.take().await?;
        let unwritten = |error| cannot("write a temporary file", error);
        let stderr = tempfile::NamedTempFile::new().map_err(unwritten)?;
        std::fs::write(&stderr, &visit.stderr).map_err(unwritten)?;
        let (url, domain) = (visit.url.as_str(), visit.domain.as_str());
        let mut env = inherited();
        env.insert("PROBE_URL".into(), url.into());
        env.insert("PROBE_DOMAIN".into(), domain.into());
        env.insert("PROBE_STDERR_FILE".into(), stderr.path().into());
        if let Some(Ending::Exited(code)) = visit.ending {
            env.insert("PROBE_EXIT_CODE".into(), code.to_string().into());
        }
        let nowhere = Path::new("");
        let launch = Launch {
            program: command.program.clone(),
            args: command.arguments(&Values {
                server: &[],
                url,
                domain,
                ca: nowhere,
                proxy: "",
                report: nowhere,
            }),
            env: env.into_iter().collect(),
            streams: Streams::Piped(output.to_vec()),
            folder: None,
        };
        let finished = Process::on_host(&launch)
            .context("--adapter")?
            .finish(Some(deadline), MOST_REPORT_BYTES)
            .await?;
        Ok(match finished.ending {
            Ending::Exited(0) => Printed::new(finished.stdout, finished.stdout_overflowed),
            ending => {
                let said = String::from_utf8_lossy(&finished.stderr_tail);
                Printed::Lost(format!(
                    "the adapter {ending}: {}",
                    said.trim_end().lines().next_back().unwrap_or_default()
                ))
            }
        })
    }
}
