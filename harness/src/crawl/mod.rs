//! `coldconnect probe`: the reference probe, on one endpoint or on a whole list.

mod control;
mod crawl;
mod list;
mod manners;
mod output;
mod queue;
mod visits;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use coldconnect_probe::{probe, render_text};

use self::crawl::CrawlOptions;
use crate::base::console::print_plain;
use crate::base::runtime::on_one_thread;
use crate::base::text::printable_json;
use crate::cli::options::{DOMAIN_VARIABLE, Format, Threshold, VisitOptions};
use crate::output::crawl_line::is_about_our_side;

/// Nothing sure is known of some endpoint yet.
const UNFINISHED: u8 = 3;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The server's endpoint
    #[arg(required_unless_present = "from")]
    url: Option<String>,

    #[command(flatten)]
    visit: VisitOptions,

    /// [default: text on a terminal, JSON otherwise]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Add an address to the User-Agent, at which a server's operator can reach you
    #[arg(long, value_name = "EMAIL|URL", value_parser = parse_contact)]
    contact: Option<String>,

    /// Exit with 1 if a finding is this grave, or graver [default: no finding does]
    #[arg(long, value_enum, value_name = "SEVERITY", ignore_case = true)]
    fail_on: Option<Threshold>,

    #[command(flatten)]
    crawl: CrawlOptions,
}

fn parse_contact(text: &str) -> Result<String, &'static str> {
    let fits = |c: char| (c == ' ' || c.is_ascii_graphic()) && !"()\\".contains(c);
    match text.trim() {
        text if !text.is_empty() && text.chars().all(fits) => Ok(text.to_owned()),
        _ => Err("write an email address or a URL, in ASCII and without parentheses"),
    }
}

pub(super) fn execute(arguments: Arguments) -> Result<ExitCode> {
    let mut options = arguments.visit.to(&arguments.url.unwrap_or_default());
    if let Some(contact) = arguments.contact {
        options.user_agent += &format!(" (+{contact})");
    }
    if arguments.crawl.from.is_some() {
        // The variable is meant for a single visit, and may have been set long before.
        ensure!(
            options.domain == std::env::var(DOMAIN_VARIABLE).ok(),
            "with --from each URL has its own domain, so give them in a CSV column named domain"
        );
        options.calls_a_tool = arguments.crawl.call_tools;
        return (arguments.crawl)
            .execute(&options, arguments.fail_on.and_then(Threshold::severity));
    }
    let report = on_one_thread(async { Ok(probe(&options).await?) })?;
    let text = if Format::is_text(arguments.format) {
        render_text(&report)
    } else {
        printable_json(&serde_json::to_string_pretty(&report)?).into_owned()
    };
    print_plain(&format!("{}\n", text.trim_end()))?;
    if (report.findings.iter()).any(|finding| is_about_our_side(&finding.code)) {
        return Ok(ExitCode::from(UNFINISHED));
    }
    let fail_on = arguments.fail_on.and_then(Threshold::severity);
    let fails = fail_on.is_some() && report.gravest() >= fail_on;
    Ok(ExitCode::from(u8::from(fails)))
}
