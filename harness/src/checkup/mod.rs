//! `coldconnect check`: tests a server for its owner. The checks are the tester's, in the probe's
//! crate; here are the gate and the outputs.

mod areas;
mod causes;
mod clean_up;
mod coverage;
mod digest;
mod earlier;
mod host_file;
mod inputs;
mod output;
mod program;
mod remarks;
mod repeat;
mod settings;
mod slips;
mod stores;
mod task_file;
mod tasks;
#[cfg(test)]
mod tests;
mod throwaway;
mod watcher;
mod words;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use coldconnect_golden::{Area, NotChecked, Report, Shortfall};
use coldconnect_probe::causes::group;
use coldconnect_probe::check::{Options, check, check_tools};

use self::coverage::Coverage;
use self::digest::{Digest, Invocation};
use self::earlier::Earlier;
pub(crate) use self::host_file::{Server, read_server};
pub(crate) use self::inputs::read_arguments;
use self::output::{html, json, junit, markdown, prompt, sarif, terminal};
pub(crate) use self::program::ServerCommand;
pub(crate) use self::repeat::command as command_to_repeat;
pub(crate) use self::settings::{Gate, Outputs, Settings};
pub(crate) use self::stores::{STORES, Stores};
pub(crate) use self::task_file::{TaskFiles, read_tasks};
use self::watcher::Watcher;
use crate::base::console::{note, print, print_aside, print_plain};
use crate::base::exit::{FAILED, INTERRUPTED};
use crate::base::files::check_writable;
use crate::base::runtime::{interruption, on_one_thread};
use crate::output::files::{Kind, OutputFiles, Render};
use crate::run::baseline::{Changes, KnownFindings};

/// Nothing in these shows in a list of tools.
const NEEDING_A_SERVER: [Area; 3] = [Area::Connect, Area::Robustness, Area::Protocol];

pub(crate) fn execute(mut settings: Settings) -> Result<ExitCode> {
    if settings.options.only_cleans_up {
        return clean_up::execute(settings);
    }
    let (tools, gate, outputs) = (&settings.tools, &settings.gate, &settings.outputs);
    let options = &mut settings.options;
    let is_dry_run = options.is_dry_run;
    let mut invocation = Invocation {
        file: tools.as_ref().map(|path| path.display().to_string()),
        areas: [&[Area::Connect], &*options.areas].concat(),
        fail_on: gate.fail_on.filter(|_| !is_dry_run),
        forbids_skips: gate.forbids_skips,
        stores: gate.stores.clone(),
        baseline: gate.load_baseline()?,
        earlier: (gate.earlier.as_deref())
            .map(|path| Earlier::load(path, gate.allows_breaking).context("--earlier"))
            .transpose()?,
        source: outputs
            .source
            .clone()
            .or(tools.clone())
            .unwrap_or(".".into()),
        repeat: settings.repeat.clone(),
    };
    let files = outputs.files();
    files.check(&[
        ("--baseline", gate.baseline.as_deref()),
        ("--earlier", gate.earlier.as_deref()),
        ("--tools", tools.as_deref()),
        ("--config", settings.host_file.as_deref()),
        ("--arguments", settings.arguments_file.as_deref()),
        ("--tasks", settings.task_files.given.as_deref()),
        ("--save-tasks", settings.task_files.saved.as_deref()),
    ])?;
    settings.task_files.check()?;

    let report = match tools {
        Some(path) => {
            invocation
                .areas
                .retain(|area| !NEEDING_A_SERVER.contains(area));
            anyhow::ensure!(
                !invocation.areas.is_empty(),
                "--only names no area that --tools can check"
            );
            of_a_file(path, options, &invocation.areas)?
        }
        None => of_a_server(options)?,
    };
    let mut notes = slips::slips(&settings, &report);
    notes.extend(clean_up::offer(&settings));
    let updated = gate
        .update_baseline(&report, &mut invocation)
        .map(|news| notes.extend(news));

    let saved = (settings.task_files.save(&settings.options)).map(|news| notes.extend(news));

    let (interrupted, got_in) =
        (report.check.as_ref()).map_or((false, false), |it| (it.interrupted, it.got_in));
    let digest = Digest::new(report, &invocation);
    // Each is tried, so that one full disk or closed terminal does not lose the others.
    let endings = [
        files.write(&digest),
        outputs.print(&digest),
        print_aside(&String::from_iter(notes.iter().map(|it| note(it)))),
        updated,
        saved,
    ];
    endings.into_iter().collect::<Result<()>>()?;
    Ok(match &digest.gate {
        _ if interrupted => ExitCode::from(INTERRUPTED),
        Some(gate) if !gate.passed => ExitCode::from(FAILED),
        _ if is_dry_run && !got_in => ExitCode::from(FAILED),
        _ => ExitCode::SUCCESS,
    })
}

fn of_a_server(options: &mut Options) -> Result<Report> {
    let watcher = Arc::new(Watcher::new());
    let told = Arc::clone(&watcher);
    options.on_event = Arc::new(move |event| told.tell(event));
    let report = on_one_thread(async {
        let stop = interruption().context("cannot watch for signals")?;
        Ok(check(options, stop).await?)
    });
    watcher.finish();
    report
}

fn of_a_file(path: &Path, options: &Options, areas: &[Area]) -> Result<Report> {
    let saved = inputs::read_tools(path)?;
    let mut report = check_tools(saved.tools, saved.is_stateless, options);
    if saved.goes_on {
        let checkup = report.check.get_or_insert_default();
        let reason = "The file ends with a nextCursor. Save every page, in one JSON list.";
        let gap = |area: &Area| NotChecked::new(*area, "the tools on later pages", None, reason);
        checkup.not_checked.extend(areas.iter().map(gap));
        checkup.shortfall = Some(Shortfall::ListUnfinished);
    }
    Ok(report)
}

impl Gate {
    fn load_baseline(&self) -> Result<Option<KnownFindings>> {
        let load = |path: &Path| {
            if !self.update_baseline {
                return KnownFindings::load(path);
            }
            check_writable(path)?;
            KnownFindings::load_or_start(path)
        };
        self.baseline.as_deref().map(load).transpose()
    }

    /// Writes the file if that was asked for, puts it in force, and says what changed.
    fn update_baseline(
        &self,
        report: &Report,
        invocation: &mut Invocation,
    ) -> Result<Option<String>> {
        let (Some(path), Some(checkup), true) =
            (&self.baseline, &report.check, self.update_baseline)
        else {
            return Ok(None);
        };
        let coverage = Coverage::new(checkup, &invocation.areas);
        // No baseline may come to excuse a server that is down.
        if let Some(shortfall) = coverage.shortfall() {
            return Ok(Some(format!(
                "{} was left as it was: {shortfall}.",
                path.display()
            )));
        }
        let stores = &invocation.stores;
        let Changes { added, removed } = KnownFindings::update(
            path,
            &report.findings,
            |new| group(new.into_iter().filter(|it| stores.counts(it)), |_| true),
            |code, cause, tools| coverage.looked_for(code, cause, tools),
        )?;
        invocation.baseline = Some(KnownFindings::load(path)?);
        Ok(Some(format!(
            "{}: {added} added, {removed} removed",
            path.display()
        )))
    }
}

impl Outputs {
    fn files(&self) -> OutputFiles<'_, Digest> {
        OutputFiles::new([
            (
                "--json",
                &self.json,
                Render::Whole(Kind::CheckJson, json::render),
            ),
            (
                "--junit",
                &self.junit,
                Render::Whole(Kind::Junit, junit::render),
            ),
            (
                "--markdown",
                &self.markdown,
                Render::Summary(markdown::render),
            ),
            (
                "--html",
                &self.html,
                Render::Whole(Kind::Page, html::render),
            ),
            (
                "--prompt",
                &self.prompt,
                Render::Whole(Kind::Prompt, prompt::render),
            ),
            (
                "--sarif",
                &self.sarif,
                Render::Whole(Kind::Sarif, sarif::render),
            ),
        ])
    }

    fn print(&self, digest: &Digest) -> Result<()> {
        if self.files().take_standard_output() {
            return print_aside(&terminal::render(digest, self.is_verbose)?);
        }
        if self.is_text {
            return print(&terminal::render(digest, self.is_verbose)?);
        }
        print_plain(&json::render(digest)?)?;
        // Whoever reads the log of a job must not have to search the JSON for these.
        let failed = digest.gate.as_ref().filter(|gate| !gate.passed);
        let uncalled = digest
            .is_without_calls
            .then(|| format!("{}.", digest.tally));
        let unmarked = digest
            .unmarked
            .as_ref()
            .map(|it| format!("{}\n  {}", it.sentence, it.option));
        let lines = [unmarked, uncalled, failed.map(|it| it.sentence())];
        print_aside(&String::from_iter(
            lines.into_iter().flatten().map(|it| it + "\n"),
        ))
    }
}
