//! `--artifacts`: what each verdict rests on, in a folder named after the scenario.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::files::write_atomically;
use crate::evidence::Visit;
use crate::run::{Examined, Grounds};

const WIRE: &str = "wire.json";
const REPORT: &str = "report.json";
/// Prose, or output that is no report.
const OTHER_OUTPUT: &str = "report.txt";
/// What the tool printed, where the report is an adapter's or a map's.
const STDOUT: &str = "stdout.txt";
const STDERR: &str = "stderr.txt";

#[derive(Serialize)]
struct StoredVisit<'a> {
    schema_version: u32,
    scenario: &'a str,
    #[serde(flatten)]
    visit: &'a Visit,
}

pub(crate) fn check(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder))
        .map(drop)
        .with_context(|| format!("cannot write in {}", folder.display()))
}

/// Each of several trials has a folder of its own.
pub(crate) fn write(root: &Path, examined: &Examined, trial: Option<usize>) -> Result<()> {
    let mut folder = root.join(&examined.result.id);
    folder.extend(trial.map(|trial| format!("trial-{trial}")));
    // Only these names are removed: the folder may also hold the user's files, or other scenarios.
    for name in [WIRE, REPORT, OTHER_OUTPUT, STDOUT, STDERR] {
        let path = folder.join(name);
        if let Err(error) = std::fs::remove_file(&path)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(error).with_context(|| format!("cannot replace {}", path.display()));
        }
    }
    let Some(grounds) = &examined.grounds else {
        return Ok(());
    };
    let mut wire = json!(StoredVisit {
        schema_version: 1,
        scenario: &examined.result.id,
        visit: &grounds.visit
    });
    grounds.redactor.strings(&mut wire);
    write_atomically(&folder.join(WIRE), format!("{wire:#}\n"))?;
    let name = if grounds.report.is_some() {
        REPORT
    } else {
        OTHER_OUTPUT
    };
    write_atomically(&folder.join(name), redacted_output(grounds))?;
    if let Some(printed) = &grounds.visit.unadapted {
        write_atomically(
            &folder.join(STDOUT),
            grounds.redactor.text(&printed.lossy()),
        )?;
    }
    write_atomically(
        &folder.join(STDERR),
        grounds.redactor.text(&grounds.visit.stderr),
    )
}

/// JSON can spell a credential with any escapes, so a report that holds one is written anew.
fn redacted_output(grounds: &Grounds) -> String {
    let printed = grounds.visit.output.lossy();
    let respelt = grounds
        .report
        .as_ref()
        .and_then(|_| serde_json::from_str::<Value>(printed.trim_start_matches('\u{feff}')).ok())
        .map(|report| format!("{report:#}\n"));
    respelt
        .and_then(|text| Some(grounds.redactor.text(&text)).filter(|redacted| *redacted != text))
        .unwrap_or_else(|| grounds.redactor.text(&printed))
}
