use std::process::ExitCode;

use anyhow::{Result, ensure};
use coldconnect_scenarios::Subject;
use serde_json::json;

use crate::base::console::{BOLD, print, print_plain};
use crate::base::release::Release;
use crate::base::text::printable;
use crate::guide::{self, Topic, clients, pages, requirements, server_requirements, testers};
use crate::judge::profile::{self, Profile};
use crate::run::Selection;

pub(crate) struct Settings {
    pub what: What,
    pub format: Format,
    /// Decides whose scenarios are listed.
    pub profile: Option<String>,
    pub selection: Selection,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum What {
    Scenarios,
    Rules,
    Findings,
    Profiles,
    Requirements,
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
}

pub(crate) fn execute(settings: &Settings) -> Result<ExitCode> {
    let Selection {
        subject: _,
        set,
        only,
        exclude,
        scenarios,
        suite,
        shard,
    } = &settings.selection;
    let selects = set.is_some()
        || !only.is_empty()
        || !exclude.is_empty()
        || !scenarios.is_empty()
        || suite.is_some()
        || shard.is_some();
    ensure!(
        !selects || settings.what == What::Scenarios,
        "--set, --only, --exclude, --scenarios, --suite and --shard apply only to `list scenarios`"
    );
    ensure!(
        settings.profile.is_none() || matches!(settings.what, What::Scenarios | What::Requirements),
        "--profile applies only to `list scenarios` and `list requirements`"
    );
    let name = settings.profile.as_deref().unwrap_or(profile::CORE);
    let subject = Profile::load(name, &Release::current())?.subject;
    let selected = || anyhow::Ok(settings.selection.load_for(subject)?.scenarios);
    match settings.what {
        What::Scenarios if subject.is_a_client() => show(
            settings,
            "scenarios",
            &clients::scenarios(&selected()?),
            pages::scenarios,
        ),
        What::Scenarios if subject == Subject::Tester => show(
            settings,
            "scenarios",
            &testers::scenarios(&selected()?),
            pages::scenarios,
        ),
        What::Requirements if subject == Subject::Tester => show(
            settings,
            "requirements",
            &server_requirements::all(),
            server_requirements::page,
        ),
        What::Requirements => show(
            settings,
            "requirements",
            &requirements::all()?,
            requirements::page,
        ),
        What::Scenarios => show(
            settings,
            "scenarios",
            &guide::scenarios(&selected()?),
            pages::scenarios,
        ),
        What::Rules => show(settings, "rules", &guide::rules()?, pages::rules),
        What::Findings => show(
            settings,
            "findings",
            &guide::findings(&guide::with_findings()?),
            pages::findings,
        ),
        What::Profiles => show(settings, "profiles", &guide::profiles()?, pages::profiles),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn show<T: Topic>(
    settings: &Settings,
    key: &str,
    topics: &[T],
    page: fn(&[T]) -> String,
) -> Result<()> {
    match settings.format {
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
