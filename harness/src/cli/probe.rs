//! The command line of `probe`, for one endpoint or a whole list.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::options::{DOMAIN_VARIABLE, Format, Threshold, VisitOptions};
use crate::crawl::{self, Earlier, PaceBy};
use crate::run::selection::Shard;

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

#[derive(clap::Args)]
#[command(next_help_heading = "A whole list")]
struct CrawlOptions {
    /// Visit every endpoint of a list of URLs, a CSV file or the MCP Registry's JSON; - is standard input
    #[arg(long, value_name = "FILE", requires = "out", conflicts_with_all = ["url", "format"])]
    from: Option<PathBuf>,

    /// Write one report a line to this file; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    out: Option<PathBuf>,

    /// Keep the reports that --out holds, and visit the rest
    #[arg(long, conflicts_with_all = ["url", "overwrite"])]
    resume: bool,

    /// Replace the reports that --out holds, once a server has answered
    #[arg(long, conflicts_with = "url")]
    overwrite: bool,

    /// Also call one read-only tool on each server, as a single probe does
    #[arg(long, conflicts_with = "url")]
    call_tools: bool,

    /// The CSV column that holds the endpoints [default: found by its name]
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    url_column: Option<String>,

    /// Only the Kth of N parts, each of which has whole hosts
    #[arg(long, value_name = "K/N", conflicts_with = "url")]
    shard: Option<Shard>,

    /// How many visits may be under way at once
    #[arg(
        long,
        short,
        value_name = "N",
        default_value = "100",
        conflicts_with = "url"
    )]
    jobs: NonZeroU16,

    /// What is paced as one, left alone as one after a rate limit, and kept in one shard
    #[arg(long, value_enum, default_value = "host", conflicts_with = "url")]
    pace_by: PaceBy,

    /// The least time between the starts of two visits to one host
    #[arg(
        long,
        value_name = "MS",
        default_value = "1000",
        conflicts_with = "url"
    )]
    pace_ms: u32,

    /// The same for an issuer, or any other host that visits are led to
    #[arg(long, value_name = "MS", default_value = "20", conflicts_with = "url")]
    issuer_pace_ms: u32,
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
    let fail_on = arguments.fail_on.and_then(Threshold::severity);
    let list = arguments.crawl;
    let Some(from) = list.from else {
        return crate::probe::execute(&options, Format::is_text(arguments.format), fail_on);
    };
    // The variable is meant for a single visit, and may have been set long before.
    ensure!(
        options.domain == std::env::var(DOMAIN_VARIABLE).ok(),
        "with --from each URL has its own domain, so give them in a CSV column named domain"
    );
    options.calls_a_tool = list.call_tools;
    let settings = crawl::Settings {
        from,
        out: list.out.context("--from needs --out")?,
        earlier: match (list.resume, list.overwrite) {
            (true, _) => Earlier::Resume,
            (_, true) => Earlier::Overwrite,
            _ => Earlier::Refuse,
        },
        url_column: list.url_column,
        shard: list.shard,
        jobs: list.jobs,
        pace_by: list.pace_by,
        pace_ms: list.pace_ms,
        issuer_pace_ms: list.issuer_pace_ms,
    };
    settings.execute(&options, fail_on)
}
