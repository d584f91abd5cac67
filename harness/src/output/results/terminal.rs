//! The results for a person at a terminal. The styles are stripped where there is no colour.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use coldconnect_scenarios::Subject;

use super::causes::{Cause, causes, examples};
use super::rates;
use super::summary::Summary;
use crate::base::console::{BOLD, DIM, GREEN, RED, YELLOW, note};
use crate::base::text::{counted, printable};
use crate::judge::Failure;
use crate::judge::rule::Rule;
use crate::run::areas::AreaScore;
use crate::run::likeness::shape;
use crate::run::results::{Results, ScenarioResult, Status, Tone};
use crate::run::scorecard::Scorecard;

/// Of a longer trace, only marked requests are shown past this many.
const TRACE_LINES: usize = 15;
/// Of the other scenarios with one cause, this many are named.
const MOST_NAMED: usize = 6;
/// A longer table of rates has one row for all that never failed.
const MOST_RATES: usize = 20;

/// The lines that open a run.
pub(crate) fn heading(results: &Results, scenarios: usize) -> String {
    let mut text = format!(
        "{BOLD}coldconnect {}{BOLD:#}: {}, seed {}, {} network, profile {}\n",
        results.suite_version,
        counted(scenarios, "scenario"),
        results.seed,
        results.network,
        printable(&results.profile),
    );
    text.extend(results.notes.iter().map(|text| note(text)));
    text
}

/// One line for a scenario that has ended, or for one of its trials.
pub(crate) fn status_line(scenario: &ScenarioResult, trial: Option<usize>) -> String {
    let style = match scenario.status {
        Status::Passed => GREEN,
        Status::Failed | Status::Error => RED,
        Status::KnownFailure | Status::Skipped => YELLOW,
    };
    let rules: Vec<_> = scenario.broken_rules().into_iter().map(Rule::id).collect();
    let notes = scenario.notes.iter().map(|it| format!("note: {}", it.rule));
    let mut rules: Vec<_> = rules.into_iter().map(String::from).chain(notes).collect();
    rules.dedup();
    let mut detail = scenario.reason.clone().unwrap_or_else(|| rules.join(", "));
    let is_repeated = |place| scenario.twin_with(place).is_some();
    if let Some(twin) = scenario.twin_with(0).filter(|_| scenario.reason.is_none())
        && (0..scenario.failures.len()).all(is_repeated)
    {
        detail += &format!(", as on {twin} and not through this fault");
    }
    let detail = if detail.is_empty() {
        detail
    } else {
        format!("  {DIM}{}{DIM:#}", printable(&detail))
    };
    let trial = trial.map_or(String::new(), |trial| format!(" (trial {trial})"));
    format!(
        "{style}{:<7}{style:#} {}{trial}{detail}",
        scenario.status.to_string(),
        printable(&scenario.id)
    )
}

/// One full example of each cause of failure, then the scores, the causes and the count.
pub(crate) fn conclusion(results: &Results) -> String {
    let causes = causes(results);
    let mut text = String::new();
    for (example, causes) in examples(&causes) {
        text += &format!("\n{}", Explained(example));
        text.extend(causes.into_iter().map(elsewhere));
    }
    text.push_str(&not_judged(results));
    for problem in &results.baseline_problems {
        text.push_str(&format!("\n{RED}FAILED{RED:#} {}\n", printable(problem)));
    }
    if let Some(scorecard) = &results.scorecard {
        text.push_str(&table(Scorecard::HEADING, scorecard.rows().into()));
    }
    if let Some(summary) = Summary::of(results) {
        text.push_str(&client_summary(&summary));
    }
    if !results.areas.is_empty() {
        let rows = results.areas.iter().map(AreaScore::row);
        text.push_str(&table(AreaScore::HEADING, rows.collect()));
    }
    for rates in rates::tables(results) {
        let rows = match rates.rows.len() > MOST_RATES {
            true => rates.condensed(),
            false => rates.rows,
        };
        text.push_str(&table(rates.heading, rows));
    }
    // A lone failure is its own summary.
    if results.scenarios.iter().filter(|it| it.is_bad()).count() > 1 {
        text += &table(Cause::HEADING, causes.iter().map(Cause::row).collect());
        text += &format!(
            "{DIM}Each example is shown above, and `--only ID` shows any other. `coldconnect explain RULE` says how to mend each.{DIM:#}\n"
        );
    }
    text.extend(rates::overall(results).map(|line| format!("\n{line}")));
    text.extend(results.caveat().map(|line| format!("\n{line}")));
    let style = match results.tone() {
        Tone::Good => GREEN.bold(),
        Tone::Warn => YELLOW.bold(),
        Tone::Bad => RED,
    };
    let seconds = results.duration_ms as f64 / 1000.0;
    text.push_str(&format!(
        "\n{style}{}{style:#} in {seconds:.2} s, seed {}\n",
        results.tally(),
        results.seed
    ));
    text
}

fn client_summary(summary: &Summary) -> String {
    let mut text = String::new();
    for (label, names) in summary.support() {
        text += &format!("\n{BOLD}{label}:{BOLD:#} {}\n", printable(&names));
    }
    if !summary.families.is_empty() {
        text += &table(Summary::HEADING, summary.families.clone());
    }
    text.extend(summary.notes.iter().map(|line| note(line)));
    text
}

/// The other scenarios that fail as an example does.
fn elsewhere(cause: &Cause) -> String {
    let others = &cause.scenarios[1..];
    if others.is_empty() {
        return String::new();
    }
    let what = cause
        .rule
        .map_or("the same".into(), |rule| rule.to_string());
    let count = counted(others.len(), "more scenario");
    if cause.is_mixed {
        let line = |(scenario, message): &(&ScenarioResult, String)| {
            format!("    {}: {}\n", printable(&scenario.id), printable(message))
        };
        let lines: String = others.iter().map(line).collect();
        return format!("\n  {BOLD}{what} in other ways, in {count}{BOLD:#}\n{lines}");
    }
    let ids = others.iter().take(MOST_NAMED);
    let ids = Vec::from_iter(ids.map(|(it, _)| printable(&it.id))).join(", ");
    let rest = if others.len() > MOST_NAMED {
        ", …"
    } else {
        ""
    };
    format!("\n  {BOLD}{what} likewise, in {count}{BOLD:#}\n    {ids}{rest}\n")
}

fn table<const N: usize>(heading: [&str; N], rows: Vec<[String; N]>) -> String {
    let heading = heading.map(String::from);
    let shown = |row: [String; N]| row.map(|cell| printable(&cell).into_owned());
    let rows = Vec::from_iter(rows.into_iter().map(shown));
    let widths: [_; N] = std::array::from_fn(|column| {
        let cells = rows.iter().chain([&heading]).map(|row| &row[column]);
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, width)| format!("{cell:<width$}  "))
            .collect();
        line.trim_end().to_owned()
    };
    let body: String = rows.iter().map(|row| line(row) + "\n").collect();
    format!("\n{BOLD}{}{BOLD:#}\n{body}", line(&heading))
}

/// What could not be read in the scenarios that did not fail, each kind once.
fn not_judged(results: &Results) -> String {
    let mut kinds: BTreeMap<_, (_, Vec<_>)> = BTreeMap::new();
    for scenario in results.scenarios.iter().filter(|it| !it.is_bad()) {
        for doubt in &scenario.not_judged {
            let kind = kinds.entry((doubt.rule, shape(&doubt.message)));
            let (_, ids) = kind.or_insert((doubt, Vec::new()));
            ids.push(&scenario.id);
        }
    }
    let mut text = String::new();
    for (doubt, mut ids) in kinds.into_values() {
        ids.dedup();
        let more = match ids.len() {
            1 => String::new(),
            count => format!(" and {} more", count - 1),
        };
        text += &format!(
            "\n{YELLOW}NOT JUDGED{YELLOW:#} in {BOLD}{}{BOLD:#}{more}\n    - {}: {}\n",
            printable(ids[0]),
            doubt.rule,
            printable(&doubt.message)
        );
    }
    text
}

/// A line for each thing that was not judged.
pub(crate) fn doubts(scenario: &ScenarioResult) -> String {
    let lines = scenario.not_judged.iter();
    lines
        .map(|it| format!("    - {}: {}\n", it.rule, printable(&it.message)))
        .collect()
}

/// Why one scenario failed, with all that is needed to mend the probe.
pub(crate) struct Explained<'a>(pub &'a ScenarioResult);

impl Explained<'_> {
    /// The same text without styles, for a file.
    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.to_string()).to_string()
    }
}

impl fmt::Display for Explained<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scenario = self.0;
        let status = scenario.status.to_string().to_uppercase();
        writeln!(
            f,
            "{RED}{status}{RED:#} {BOLD}{}{BOLD:#}: {}",
            printable(&scenario.id),
            printable(&scenario.title)
        )?;
        writeln!(f, "  {}", printable(&scenario.why))?;
        if let Some(trials) = &scenario.trials {
            let [count, percent, interval] = trials.rate.cells();
            let shown = trials.shown;
            writeln!(
                f,
                "  It passed {count} trials, {percent} ({interval}). This is trial {shown}."
            )?;
        }
        if let Some(reason) = &scenario.reason {
            writeln!(f, "\n  {RED}{}{RED:#}", printable(reason))?;
        }
        let mut place = 0;
        for failures in scenario.failures.chunk_by(|a, b| a.rule == b.rule) {
            let rule = failures[0].rule;
            writeln!(f, "\n  {RED}{rule}{RED:#}: {}", rule.sentence())?;
            for failure in failures {
                write_failure(f, failure, scenario.twin_with(place))?;
                place += 1;
            }
            if !scenario.basis.is_empty()
                || !rule.is_for(Subject::Probe)
                || rule == Rule::ReportSchema
            {
                writeln!(f, "    {DIM}fix{DIM:#}    {}", rule.entry().fix)?;
            }
            if !rule.is_for(Subject::Probe) && rule.is_for(Subject::Client) {
                writeln!(f, "    {DIM}basis{DIM:#}  {}", rule.entry().source)?;
            }
        }
        if !scenario.basis.is_empty() {
            let basis = scenario.basis.join("; ");
            writeln!(
                f,
                "\n  {BOLD}the scenario rests on{BOLD:#}\n    {}",
                printable(&basis)
            )?;
        }
        if !scenario.not_judged.is_empty() {
            write!(f, "\n  {BOLD}not judged{BOLD:#}\n{}", doubts(scenario))?;
        }
        writeln!(f, "\n  {BOLD}wire{BOLD:#}")?;
        f.write_str(&trace(scenario))?;
        if !scenario.stderr.is_empty() {
            writeln!(f, "\n  {BOLD}standard error{BOLD:#}")?;
            scenario
                .stderr
                .lines()
                .try_for_each(|line| writeln!(f, "    {DIM}|{DIM:#} {}", printable(line)))?;
        }
        writeln!(
            f,
            "\n  {BOLD}repeat{BOLD:#}\n    {}",
            printable(&scenario.repeat)
        )?;
        (scenario.before_repeating().iter())
            .try_for_each(|advice| writeln!(f, "  {DIM}{}{DIM:#}", printable(advice)))
    }
}

fn write_failure(f: &mut impl Write, failure: &Failure, twin: Option<&str>) -> fmt::Result {
    let twin = twin.map(|id| format!("{id}, so this fault is not the cause"));
    writeln!(f, "    - {}", printable(&failure.message))?;
    for (label, text) in [
        ("expected", &failure.expected),
        ("actual", &failure.actual),
        ("known", &failure.known),
        ("also on", &twin),
    ] {
        if let Some(text) = text {
            writeln!(f, "        {DIM}{label:<8}{DIM:#} {}", printable(text))?;
        }
    }
    Ok(())
}

/// Requests and attempts in order of time, with the offending requests marked.
pub(crate) fn trace(scenario: &ScenarioResult) -> String {
    let mut lines = Vec::new();
    for (index, entry) in scenario.wire.iter().enumerate() {
        let rules = scenario.broken_by(index);
        if index < TRACE_LINES || (!rules.is_empty() && lines.len() < 2 * TRACE_LINES) {
            lines.push((entry.offset_ms, request_line(index + 1, entry, &rules)));
        }
    }
    let left_out = scenario.wire.len() - lines.len();
    for attempt in &scenario.attempts {
        let line = format!(
            "{:>15} ms  {DIM}{}: {}{DIM:#}\n",
            attempt.offset_ms,
            printable(&attempt.to),
            printable(&attempt.fate)
        );
        lines.push((attempt.offset_ms, line));
    }
    lines.sort_by_key(|(offset, _)| *offset);
    let mut text: String = lines.into_iter().map(|(_, line)| line).collect();
    if left_out > 0 {
        text.push_str(&format!("    {DIM}and {left_out} more{DIM:#}\n"));
    } else if text.is_empty() {
        text.push_str(&format!("    {DIM}nothing was sent{DIM:#}\n"));
    }
    text
}

/// One request of a trace, with the rules that it breaks.
pub(crate) fn request_line(
    number: usize,
    entry: &crate::run::results::WireEntry,
    rules: &[&str],
) -> String {
    let status = entry
        .status
        .map_or("no reply".into(), |status| status.to_string());
    let rpc = entry
        .rpc
        .as_ref()
        .map_or(String::new(), |rpc| format!(" {}", printable(rpc)));
    let note = entry.note.as_ref().map_or(String::new(), |note| {
        format!(" {DIM}({}){DIM:#}", printable(note))
    });
    let (mark, rules) = match rules {
        [] => (" ".to_owned(), String::new()),
        _ => (
            format!("{RED}>{RED:#}"),
            format!("  {RED}<- {}{RED:#}", rules.join(", ")),
        ),
    };
    let (method, url) = (printable(&entry.method), printable(&entry.url));
    format!(
        "    {mark}{number:>3} {:>6} ms  {method} {url}{rpc} -> {status}{note}{rules}\n",
        entry.offset_ms
    )
}
