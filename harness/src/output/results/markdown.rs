//! `--markdown`: a summary in GitHub's Markdown. What a probe or a server wrote stands only in
//! code, where nothing is a tag, a link or a mention.

use minijinja::HtmlEscape;

use super::causes::{Cause, causes, examples};
use super::rates;
use super::summary::Summary;
use super::terminal::Explained;
use crate::base::markdown::{code, fenced, folded, job_summary, table, text};
use crate::base::text::printable;
use crate::run::areas::AreaScore;
use crate::run::results::{Results, ScenarioResult, Status, Tone};
use crate::run::scorecard::Scorecard;

/// For a summary that already holds `taken` bytes. Empty if that leaves no room at all.
pub(crate) fn render(results: &Results, taken: usize) -> String {
    let causes = causes(results);
    let examples = Vec::from_iter(examples(&causes).into_iter().map(|(it, _)| it));
    let is_an_example = |scenario| examples.iter().any(|it| std::ptr::eq(*it, scenario));
    let others = (results.scenarios.iter()).filter(|it| it.is_bad() && !is_an_example(*it));
    let mut sections = vec![heading(results), problems(results), cause_table(&causes)];
    sections.extend((results.scorecard.iter()).map(|it| table(Scorecard::HEADING, it.rows())));
    sections.extend(Summary::of(results).as_ref().map(client_summary));
    if !results.areas.is_empty() {
        let rows = results.areas.iter().map(AreaScore::row);
        sections.push(table(AreaScore::HEADING, rows));
    }
    sections.extend(rates::overall(results).map(|line| text(&line) + "\n"));
    for rates in rates::tables(results) {
        let row = |mut row: [String; 5]| {
            row[0] = code(&row[0]);
            row
        };
        sections.push(table(rates.heading, rates.rows.into_iter().map(row)));
    }
    // The examples come first, so that they are the last to be cut.
    sections.extend(examples.iter().copied().chain(others).map(failure));
    sections.push(listed(results, Status::KnownFailure, "Known failures"));
    sections.push(listed(results, Status::Skipped, "Skipped"));
    sections.push(not_judged(results));
    job_summary(&sections, taken)
}

fn heading(results: &Results) -> String {
    let mark = match results.tone() {
        Tone::Good => "✅",
        Tone::Warn => "⚠️",
        Tone::Bad => "❌",
    };
    let settings: Vec<_> = results
        .settings()
        .iter()
        .map(|(name, value)| format!("{name} {}", code(value)))
        .collect();
    let notes: String = results
        .caveat()
        .iter()
        .chain(&results.notes)
        .map(|note| format!("\n> {}\n", text(note)))
        .collect();
    format!(
        "## {mark} coldconnect: {}\n\n{}\n{notes}",
        results.tally(),
        settings.join(" · ")
    )
}

fn client_summary(summary: &Summary) -> String {
    let support: String = (summary.support())
        .map(|(label, names)| format!("**{label}:** {}\n\n", code(&names)))
        .collect();
    let rows = (summary.families.iter()).map(|row| row.each_ref().map(|it| text(it)));
    let notes: String = (summary.notes.iter())
        .map(|note| format!("\n- Note: {}\n", code(note)))
        .collect();
    match summary.families.is_empty() {
        true => support + &notes,
        false => support + &table(Summary::HEADING, rows) + &notes,
    }
}

fn problems(results: &Results) -> String {
    let line = |problem: &String| format!("- **Misspelt in the baseline:** {}\n", code(problem));
    results.baseline_problems.iter().map(line).collect()
}

fn cause_table(causes: &[Cause]) -> String {
    let row = |cause: &Cause| {
        let [rule, count, example, message] = cause.row();
        let sentence = text(cause.rule.map_or("", |rule| rule.sentence()));
        [code(&rule), count, code(&example), code(&message), sentence]
    };
    let rows = Vec::from_iter(causes.iter().map(row));
    if rows.is_empty() {
        return String::new();
    }
    table(
        [
            "Broken rule",
            "Scenarios",
            "Example",
            "Likely cause",
            "Holds when",
        ],
        rows,
    )
}

fn failure(scenario: &ScenarioResult) -> String {
    let explained = Explained(scenario).plain();
    let summary = format!(
        "{} <code>{}</code>: {}",
        scenario.status,
        HtmlEscape(&printable(&scenario.id)),
        HtmlEscape(&printable(&scenario.title))
    );
    folded(&summary, &fenced(&explained))
}

fn listed(results: &Results, status: Status, title: &str) -> String {
    let lines: Vec<_> = results
        .scenarios
        .iter()
        .filter(|scenario| scenario.status == status)
        .map(|scenario| {
            let reason = scenario.reason.as_deref().unwrap_or_default();
            format!("- {}: {}\n", code(&scenario.id), code(reason))
        })
        .collect();
    if lines.is_empty() {
        return String::new();
    }
    folded(&format!("{title} ({})", lines.len()), &lines.concat())
}

fn not_judged(results: &Results) -> String {
    let mut lines = Vec::new();
    for scenario in &results.scenarios {
        for doubt in &scenario.not_judged {
            let (id, rule) = (code(&scenario.id), code(doubt.rule.id()));
            lines.push(format!("- {id}, {rule}: {}\n", code(&doubt.message)));
        }
    }
    if lines.is_empty() {
        return String::new();
    }
    folded(&format!("Not judged ({})", lines.len()), &lines.concat())
}
