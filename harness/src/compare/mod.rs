//! `coldconnect compare`: several results files side by side, on one page.

mod comparison;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use coldconnect_golden::Report;

use crate::base::files::{cannot_read, open_text, write_atomically};
use crate::output::files::{Guard, Kind};
use crate::run::results::Results;

pub(crate) fn execute(files: &[PathBuf], html: &Path) -> Result<ExitCode> {
    Guard::of_inputs(files.iter().map(|it| ("an input", it.as_path()))).admit(
        "--html",
        html,
        Kind::Page,
    )?;
    let mut columns = Vec::new();
    for file in files {
        let shown = file.display();
        let text = std::io::read_to_string(open_text(file)?).with_context(|| cannot_read(file))?;
        let results: Results = serde_json::from_str(&text)
            .map_err(|error| match serde_json::from_str::<Report>(&text) {
                Ok(_) => anyhow!(
                    "it is a report on a server; to see what changed there, give it to \
                     `check --earlier` or `summary --earlier`"
                ),
                Err(_) => error.into(),
            })
            .with_context(|| format!("{shown} is not what `run --json` writes"))?;
        anyhow::ensure!(
            results.schema_version == 1,
            "{shown} has schema_version {}, and this release reads 1",
            results.schema_version
        );
        // Files in different folders often have one name.
        let namesakes = files.iter().filter(|it| it.file_stem() == file.file_stem());
        let name = match (namesakes.count(), file.file_stem()) {
            (1, Some(stem)) => stem.to_string_lossy().into_owned(),
            _ => shown.to_string(),
        };
        columns.push((name, results));
    }
    write_atomically(html, comparison::render(&columns)?)?;
    Ok(ExitCode::SUCCESS)
}
