//! Starts one probe on one scenario.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use coldconnect_scenarios::Scenario;

use super::diagnosis::Unfit;
use super::inquiry::Shared;
use super::naming::telling_words;
use super::repeat::Repeat;
use super::results::{Results, ScenarioResult, Status};
use super::schedule::Job;
use super::verdict::Grounds;
use crate::base::SUITE_VERSION;
use crate::base::text::shell_words;
use crate::evidence::Redactor;
use crate::evidence::reading::ReportKind;
use crate::judge::Terms;
use crate::judge::rule::Rule;
use crate::lab::process::StartError;
use crate::lab::{Adapter, Command, Lab};

pub(crate) struct Examiner {
    pub lab: Arc<Lab>,
    /// From 0.
    pub trial: usize,
    pub terms: Terms,
    pub probe: Command,
    pub adapter: Option<Adapter>,
    /// How many probes run at once, besides those that only wait.
    pub jobs: usize,
    /// A scenario that would be skipped fails.
    pub no_skips: bool,
    pub repeat: Repeat,
    pub clock_tolerance: Option<Duration>,
    /// The run ends early if no report can be read, even on a healthy server.
    pub stops_if_unreadable: bool,
    /// The same if no request arrives there.
    pub stops_if_silent: bool,
    pub shared: Shared,
}

/// A verdict, with what it rests on.
pub(crate) struct Examined {
    pub result: ScenarioResult,
    /// None if the probe was not run.
    pub grounds: Option<Grounds>,
    /// From 0.
    pub trial: usize,
    pub seed: u64,
}

impl Examiner {
    /// The same exam under the next seeds. Trials share no visit, so that each is a run of its own.
    pub fn for_trial(self: &Arc<Self>, trial: usize) -> Arc<Self> {
        if trial == self.trial {
            return self.clone();
        }
        Arc::new(Self {
            lab: self.lab.clone(),
            trial,
            terms: self.terms.clone(),
            probe: self.probe.clone(),
            adapter: self.adapter.clone(),
            repeat: self.repeat.clone(),
            shared: Shared::default(),
            ..**self
        })
    }

    pub(super) fn seed(&self) -> u64 {
        self.lab.seed.wrapping_add(self.trial as u64)
    }

    /// The results of this run, before any scenario.
    pub fn empty_results(&self) -> Results {
        let rules = self.terms.rules();
        let mut notes = Vec::new();
        notes.extend(
            self.lab
                .fallback
                .iter()
                .map(|why| format!("There can be no sandbox here, so the proxy is used: {why}")),
        );
        if !self.lab.is_sandboxed() {
            notes.push(
                "The proxy sees only what honours it: a request that goes around it is not judged."
                    .into(),
            );
        }
        notes.extend(self.lab.browsers_unseen().map(String::from));
        let unjudged: Vec<_> = Rule::ALL
            .iter()
            .filter(|rule| {
                !rules.contains(rule) && self.terms.profile.release.has_entry(rule.entry().since)
            })
            .filter(|rule| !rule.is_opt_in() && rule.is_for(self.terms.profile.subject))
            .collect();
        let (unseen, left_out): (Vec<_>, Vec<_>) =
            (unjudged.into_iter()).partition(|rule| self.terms.profile.rules.contains(rule));
        for (rules, why) in [
            (left_out, "The profile leaves them out."),
            (unseen, "They need a report of another kind."),
        ] {
            let ids: Vec<_> = rules.into_iter().map(|rule: &Rule| rule.id()).collect();
            if !ids.is_empty() {
                notes.push(format!("Not judged: {}. {why}", ids.join(", ")));
            }
        }
        if self.terms.report == ReportKind::Text {
            notes.push("Prose is held to the wire, but what it concludes is not judged. Each scenario lists what could not be read.".into());
        }
        notes.extend(
            self.lab
                .options
                .allow_host
                .iter()
                .map(|host| format!("Traffic to {host} is passed through, and not judged.")),
        );
        let ignored = self.lab.options.ignore_host.iter();
        notes.extend(ignored.map(|host| format!("Traffic to {host} is dropped, and not judged.")));
        Results {
            schema_version: 1,
            suite_version: SUITE_VERSION.into(),
            seed: self.lab.seed,
            network: self.lab.network_name().into(),
            profile: self.terms.profile.name.clone(),
            subject: self.terms.profile.subject,
            report: self.terms.report.to_string(),
            max_requests: self.terms.max_requests,
            max_tool_calls: self.terms.max_tool_calls,
            probe: match &telling_words(&self.probe.words)[..] {
                [] if self.terms.is_for_a_tester() => "coldconnect check".into(),
                [] => "the reference probe".into(),
                words => Redactor::of_given(&self.lab.options.given).text(&shell_words(words)),
            },
            rules,
            notes,
            baseline_problems: Vec::new(),
            scorecard: None,
            areas: Vec::new(),
            trials: None,
            visits_not_made: 0,
            duration_ms: 0,
            scenarios: Vec::new(),
        }
    }

    /// An error means that no scenario can be run.
    pub async fn examine(&self, scenario: &Scenario, job: &mut Job) -> Result<Examined> {
        let profile = &self.terms.profile;
        ensure!(
            profile.subject.includes(scenario.subject),
            "the profile {} is for another kind of program than {} is",
            profile.name,
            scenario.id
        );
        let started = Instant::now();
        let unvisited = |reason| (ScenarioResult::skipped(scenario, Some(reason)), None);
        let why_not = (self.lab.why_not(&scenario.config)).or(self.probe.why_not(&scenario.config));
        let (mut result, grounds) = match why_not {
            Some(reason) => unvisited(reason),
            None => match self.inquire(scenario, job).await {
                Ok((result, grounds)) => (result, Some(grounds)),
                Err(error) if matches!(error.downcast_ref(), Some(StartError::Exec(_))) => {
                    return Err(error);
                }
                Err(error) if error.is::<Unfit>() => return Err(error),
                Err(error) => {
                    let (mut result, grounds) = unvisited(format!("{error:#}"));
                    result.status = Status::Error;
                    (result, grounds)
                }
            },
        };
        if result.status == Status::Skipped && self.no_skips {
            result.status = Status::Failed;
            result.reason = (result.reason.take())
                .map(|reason| format!("--no-skips forbids this skip: {reason}"));
        }
        let given = &self.lab.options.given;
        let unvisited = std::cell::LazyCell::new(|| Redactor::of_given(given));
        let redactor = (grounds.as_ref()).map_or_else(|| &*unvisited, |grounds| &grounds.redactor);
        result.reason = result.reason.as_ref().map(|reason| redactor.text(reason));
        (result.repeat, result.repeat_needs) =
            self.repeat.of(&scenario.id, self.seed(), given, redactor);
        result.duration_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        Ok(Examined {
            result,
            grounds,
            trial: self.trial,
            seed: self.seed(),
        })
    }
}
