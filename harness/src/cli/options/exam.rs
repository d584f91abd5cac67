//! The options that say how a probe is started and what it is held to.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;

use super::Surroundings;
use crate::evidence::reading::ReportKind;
use crate::judge::{DEFAULT_MAX_REQUESTS, DEFAULT_MAX_TOOL_CALLS};
use crate::run::{DEFAULT_TIMEOUT, ExamSettings};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
/// The wire record keeps this many requests whole.
const LARGEST_BUDGET: u64 = 200;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "What the program is held to")]
pub(crate) struct ExamOptions {
    /// The rules, findings and sections owed: core, outside-check, safety, directory, connect, diagnosis, client, hosted-client, tester, or a file [default: core; with --output-map, diagnosis]
    #[arg(long, value_name = "NAME|FILE")]
    pub profile: Option<String>,

    /// What the program prints
    #[arg(long, value_enum, default_value = "json")]
    pub report: ReportKind,

    /// A command that reads the program's own output and prints a report
    #[arg(long, value_name = "CMD")]
    pub adapter: Option<String>,

    /// Make the report from patterns in the program's own output: inspector, mcp-posture, or a TOML file
    #[arg(long, value_name = "NAME|FILE", conflicts_with = "adapter")]
    pub output_map: Option<String>,

    /// The budget of HTTP requests
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_REQUESTS, value_parser = RangedU64ValueParser::<usize>::new().range(1..=LARGEST_BUDGET))]
    pub max_requests: usize,

    /// The budget of tool calls
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TOOL_CALLS, value_parser = RangedU64ValueParser::<usize>::new().range(0..=LARGEST_BUDGET))]
    pub max_tool_calls: usize,

    /// How long a program may run on one scenario, in seconds or with a unit (500ms, 2m)
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = parse_timeout)]
    pub timeout: Duration,

    /// How far a time in the report may be from its request [default: 10 s, within the time that the program ran]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    pub clock_tolerance: Option<Duration>,

    /// Fail a scenario that would be skipped
    #[arg(long)]
    pub no_skips: bool,

    /// How many programs run at once, besides those that only wait; 1 is strictly one [default: twice the cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    #[command(flatten)]
    pub lab: Surroundings,

    /// The probe, client or tester and its arguments, which may hold {url}, {domain}, {ca}, {proxy} and {report} [default: the reference probe; for testers, `coldconnect check`]
    #[arg(value_name = "PROBE", help_heading = "Arguments")]
    pub probe: Vec<String>,
}

pub(crate) fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let duration = text.parse().map_or_else(
        |_| with_unit(),
        |seconds| Duration::try_from_secs_f64(seconds).ok(),
    );
    duration
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST_TIMEOUT)
        .ok_or("give a time above 0 and up to a day, such as 45, 500ms or 2m")
}

impl From<ExamOptions> for ExamSettings {
    fn from(options: ExamOptions) -> Self {
        Self {
            env_as_written: (options.lab.env.iter())
                .map(|it| it.written.clone())
                .collect(),
            lab: (options.lab).around(&options.probe, options.adapter.as_deref()),
            profile: options.profile,
            report: options.report,
            adapter: options.adapter,
            output_map: options.output_map,
            max_requests: options.max_requests,
            max_tool_calls: options.max_tool_calls,
            timeout: options.timeout,
            clock_tolerance: options.clock_tolerance,
            no_skips: options.no_skips,
            jobs: options.jobs,
            probe: options.probe,
        }
    }
}
