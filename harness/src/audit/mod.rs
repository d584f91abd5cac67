//! `coldconnect audit`: holds a delivered report to the rules that its own log can show.

mod remarks;
mod repeat;
#[cfg(test)]
mod tests;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use coldconnect_golden::Report;

use self::remarks::{Remark, remarks};
use self::repeat::repeat;
use crate::base::console::{BOLD, GREEN, RED, YELLOW, print};
use crate::base::exit::FAILED;
use crate::base::text::{clipped, counted, printable};
use crate::evidence::Redactor;
use crate::evidence::logged::{Doubt, Logged};
use crate::evidence::reading::read_report;
use crate::judge::rule::Rule;
use crate::judge::{Evidence, Terms};

const MOST_SHOWN_A_RULE: usize = 20;
const MOST_CHARACTERS_SHOWN: usize = 600;

const BEYOND_A_LOG: [&str; 5] = [
    "that it is whole and true: a request that was left out leaves no trace",
    "what headers were sent: credentials, the User-Agent, the session and the revision",
    "which MCP methods were sent, whether a called tool only reads, and whether server text was obeyed",
    "where each name resolved to, and where each redirect pointed",
    "that the quotes, facts and findings are what the server sent",
];

pub(crate) struct Settings {
    pub report: PathBuf,
    /// The proven domain.
    pub domain: String,
    /// Whether the log's GETs are sent again.
    pub repeat: bool,
    pub timeout: Option<Duration>,
    pub profile: String,
}

pub(crate) async fn execute(settings: Settings) -> Result<ExitCode> {
    let report = read_report(&settings.report)?;
    let terms = Terms::under(&settings.profile)?;
    let mut rules = terms.rules_judged_by(Evidence::OF_A_DELIVERED_REPORT);
    rules.extend(settings.repeat.then_some(Rule::ReportQuotes));
    let mut remarks = remarks(&report, &settings.domain, &terms)?;
    let logged = Logged::new(
        &report,
        &settings.domain,
        terms.max_requests,
        Some(Doubt::UnquotedMetadata),
    )?;
    let repeated = match settings.repeat {
        true => Some(
            repeat(
                &report,
                &logged.trail(terms.profile.is_lenient())?,
                settings.timeout,
                &mut remarks,
            )
            .await,
        ),
        false => None,
    };

    remarks.sort_by_key(|remark| (!remark.is_failure, remark.rule));
    let by_rule: Vec<_> = remarks
        .chunk_by(|a, b| (a.is_failure, a.rule) == (b.is_failure, b.rule))
        .collect();
    let mut text = listed(&by_rule, &report)?;
    writeln!(text, "{BOLD}A log cannot prove{BOLD:#}")?;
    for limit in BEYOND_A_LOG {
        writeln!(text, "  - {limit}")?;
    }
    if let Some(Ok(compared)) = repeated {
        let compared = counted(compared, "GET");
        writeln!(
            text,
            "\n{compared} compared. A server may have changed since the report."
        )?;
    }
    let failed = by_rule.iter().filter(|group| group[0].is_failure).count();
    let style = if failed == 0 { GREEN } else { RED };
    writeln!(
        text,
        "\n{style}{} failed{style:#}, {} unclear; {} held to {} rules",
        counted(failed, "rule"),
        by_rule.len() - failed,
        counted(report.requests.len(), "request"),
        rules.len(),
    )?;
    print(&text)?;
    repeated.transpose()?;
    Ok(if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(FAILED)
    })
}

fn listed(by_rule: &[&[Remark]], report: &Report) -> Result<String> {
    let logged = report.requests.iter().map(|request| &request.url);
    let redactor = Redactor::of_urls(report.url.iter().chain(logged).map(String::as_str));
    let mut text = String::new();
    for remarks in by_rule {
        let Remark {
            rule, is_failure, ..
        } = remarks[0];
        let (style, verdict) = if is_failure {
            (RED, "FAILED")
        } else {
            (YELLOW, "UNCLEAR")
        };
        writeln!(
            text,
            "{style}{verdict} {rule}{style:#}: {}",
            rule.sentence()
        )?;
        for remark in remarks.iter().take(MOST_SHOWN_A_RULE) {
            let message = clipped(&redactor.text(&remark.message), MOST_CHARACTERS_SHOWN);
            writeln!(text, "  - {}", printable(&message))?;
        }
        if remarks.len() > MOST_SHOWN_A_RULE {
            writeln!(text, "  - and {} more", remarks.len() - MOST_SHOWN_A_RULE)?;
        }
        text.push('\n');
    }
    Ok(text)
}
