use std::process::ExitCode;

use anyhow::{Result, ensure};
use coldconnect_scenarios::Subject;
use serde_json::json;

use crate::base::console::{BOLD, print, print_plain};
use crate::base::release::Release;
use crate::base::text::printable;
use crate::cli::options::SelectionOptions;
use crate::guide::{self, Topic, clients, pages, requirements, testers};
use crate::judge::profile::{self, Profile};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[arg(value_enum, default_value = "scenarios")]
    what: What,

    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// List the scenarios that this profile is for, such as client or tester [default: those for probes]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,

    #[command(flatten)]
    selection: SelectionOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum What {
    Scenarios,
    Rules,
    Findings,
    Profiles,
    /// What the specification asks of clients, and which scenarios show it
    Requirements,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let SelectionOptions {
        set,
        only,
        exclude,
        scenarios,
        suite,
        shard,
    } = &arguments.selection;
    let selects = set.is_some()
        || !only.is_empty()
        || !exclude.is_empty()
        || !scenarios.is_empty()
        || suite.is_some()
        || shard.is_some();
    ensure!(
        !selects || arguments.what == What::Scenarios,
        "--set, --only, --exclude, --scenarios, --suite and --shard apply only to `list scenarios`"
    );
    ensure!(
        arguments.profile.is_none() || arguments.what == What::Scenarios,
        "--profile applies only to `list scenarios`"
    );
    let name = arguments.profile.as_deref().unwrap_or(profile::CORE);
    let subject = Profile::load(name, &Release::current())?.subject;
    let selected = || anyhow::Ok(arguments.selection.load_for(subject)?.scenarios);
    match arguments.what {
        What::Scenarios if subject.is_a_client() => show(
            arguments,
            "scenarios",
            &clients::scenarios(&selected()?),
            clients::catalogue,
        ),
        What::Scenarios if subject == Subject::Tester => show(
            arguments,
            "scenarios",
            &testers::scenarios(&selected()?),
            testers::catalogue,
        ),
        What::Requirements => show(
            arguments,
            "requirements",
            &requirements::all()?,
            requirements::page,
        ),
        What::Scenarios => show(
            arguments,
            "scenarios",
            &guide::scenarios(&selected()?),
            pages::catalogue,
        ),
        What::Rules => show(arguments, "rules", &guide::rules()?, pages::rules),
        What::Findings => show(
            arguments,
            "findings",
            &guide::findings(&guide::with_findings()?),
            pages::findings,
        ),
        What::Profiles => show(arguments, "profiles", &guide::profiles()?, pages::profiles),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn show<T: Topic>(
    arguments: &Arguments,
    key: &str,
    topics: &[T],
    page: fn(&[T]) -> String,
) -> Result<()> {
    match arguments.format {
        Format::Json => print_plain(&format!(
            "{:#}\n",
            json!({"schema_version": 1, key: topics})
        )),
        Format::Markdown => print_plain(&page(topics)),
        Format::Text => {
            let width = topics
                .iter()
                .map(|topic| topic.name().len())
                .max()
                .unwrap_or(0);
            let line = |topic: &T| {
                let (name, title) = (printable(topic.name()), printable(topic.title()));
                format!("{BOLD}{name:<width$}{BOLD:#}  {title}\n")
            };
            print(&topics.iter().map(line).collect::<String>())
        }
    }
}
