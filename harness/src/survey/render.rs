//! A survey's tables, for a terminal and as a page.

use anyhow::Result;
use serde_json::json;

use super::charts;
use super::tally::{Row, SurveyResults};
use crate::base::console::{BOLD, DIM, GREEN, RED};
use crate::base::text::{counted, printable};
use crate::output::number::number;
use crate::output::page;
use crate::output::results::terminal::{self, Explained};
use crate::run::Examined;

const SYNTHETIC: &str = "The population is synthetic, and built to the published totals.";

fn by_table(results: &SurveyResults) -> impl Iterator<Item = &[Row]> {
    results.figures.chunk_by(|a, b| a.table == b.table)
}

pub(super) fn remark(row: &Row) -> String {
    match (row.planted, row.reported, row.misclassified) {
        (None, ..) => "shown, not checked".into(),
        (_, None, _) => "one visit cannot show it".into(),
        (.., 0) => String::new(),
        (.., wrong) => format!("{} counted wrongly", counted(wrong, "endpoint")),
    }
}

pub(crate) fn tables(results: &SurveyResults) -> String {
    let width = results
        .figures
        .iter()
        .flat_map(|row| [&row.label, &row.table])
        .map(|text| text.chars().count())
        .max();
    let width = width.unwrap_or(0).min(100) + 2;
    let mut text = format!(
        "\n{BOLD}{}{BOLD:#}\n{} {SYNTHETIC}\n",
        printable(&results.title),
        printable(&results.credit)
    );
    for rows in by_table(results) {
        text.push_str(&format!(
            "\n{BOLD}{:<width$}  published  planted  reported{BOLD:#}\n",
            printable(&rows[0].table)
        ));
        for row in rows {
            let style = if row.misclassified > 0 { RED } else { DIM };
            let remark = Some(remark(row)).filter(|remark| !remark.is_empty());
            text.push_str(&format!(
                "  {:<width$}{:>9}{:>9}{:>10}{}\n",
                printable(&row.label),
                printable(&row.published),
                number(row.planted),
                number(row.reported),
                remark.map_or(String::new(), |remark| format!(
                    "  {style}{remark}{style:#}"
                )),
            ));
        }
    }
    text
}

/// Each endpoint that went wrong, with the command to look at it, then the verdict.
pub(crate) fn conclusion(results: &SurveyResults) -> String {
    let mut text = String::from("\n");
    for endpoint in &results.run.scenarios {
        let rules = Vec::from_iter(endpoint.broken_rules().iter().map(|rule| rule.id()));
        let broken = (!rules.is_empty()).then(|| format!("broke {}", rules.join(", ")));
        let causes: Vec<_> = endpoint.reason.iter().cloned().chain(broken).collect();
        text.push_str(&format!(
            "{RED}{}{RED:#}: {}\n    {}\n",
            endpoint.id,
            printable(&causes.join("; ")),
            printable(&endpoint.repeat)
        ));
        text.extend((endpoint.before_repeating()).map(|it| format!("    {}\n", printable(&it))));
    }
    let style = if results.run.scenarios.is_empty() {
        GREEN.bold()
    } else {
        RED
    };
    let seconds = results.run.duration_ms as f64 / 1000.0;
    text + &format!(
        "{style}{}{style:#} in {seconds:.2} s, seed {}\n",
        verdict(results),
        results.run.seed
    )
}

fn verdict(results: &SurveyResults) -> String {
    let right = results
        .endpoints
        .saturating_sub(results.run.scenarios.len());
    format!(
        "{right} of {} classified as planted with no rule broken",
        counted(results.endpoints, "endpoint")
    )
}

/// All that one visit showed, for `--only`.
pub(crate) fn one_visit(examined: &Examined) -> String {
    let result = &examined.result;
    let mut text = match result.failures.is_empty() {
        true => format!(
            "\n{BOLD}{}{BOLD:#}: {}\n\n{}",
            result.id,
            printable(&result.title),
            terminal::trace(result)
        ),
        false => format!("\n{}", Explained(result)),
    };
    if let Some(grounds) = &examined.grounds {
        let report = grounds.redactor.text(&grounds.visit.output.lossy());
        text.push_str(&format!("\n  {BOLD}report{BOLD:#}\n"));
        text.extend(
            report
                .lines()
                .map(|line| format!("    {}\n", printable(line))),
        );
    }
    text
}

pub(crate) fn page(results: &SurveyResults) -> Result<String> {
    let tables: Vec<_> = by_table(results).map(charts::of_a_table).collect();
    let values = json!({ "survey": results, "tables": tables, "verdict": verdict(results), "synthetic": SYNTHETIC });
    page::render(
        "survey.html",
        include_str!("../../templates/survey.html"),
        values,
    )
}
