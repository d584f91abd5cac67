//! How a program is started and what it is held to, and the examiner that follows from that.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, ensure};
use coldconnect_scenarios::Subject;

use super::{Examiner, Repeat};
use crate::base::release::Release;
use crate::evidence::reading::ReportKind;
use crate::judge::profile::{self, Profile};
use crate::judge::rule::Rule;
use crate::judge::{DEFAULT_MAX_REQUESTS, DEFAULT_MAX_TOOL_CALLS, Terms};
use crate::lab::{Adapter, Command, Lab, LabOptions, OutputMap};

/// In seconds.
pub(crate) const DEFAULT_TIMEOUT: &str = "45";

#[derive(Clone)]
pub(crate) struct ExamSettings {
    pub profile: Option<String>,
    pub report: ReportKind,
    pub adapter: Option<String>,
    pub output_map: Option<String>,
    pub max_requests: usize,
    pub max_tool_calls: usize,
    pub timeout: Duration,
    pub clock_tolerance: Option<Duration>,
    pub no_skips: bool,
    pub jobs: Option<NonZeroUsize>,
    pub lab: LabOptions,
    /// Each of `lab.env`, without a value that the user did not type.
    pub env_as_written: Vec<String>,
    /// The program and its arguments. With none, it is our own.
    pub probe: Vec<String>,
}

impl ExamSettings {
    pub fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(|| 2 * cores(), NonZeroUsize::get)
    }

    /// A pin changes no profile's subject.
    pub fn subject(&self) -> Result<Subject> {
        Ok(self.profile(&Release::current())?.subject)
    }

    fn profile(&self, release: &Release) -> Result<Profile> {
        // A map's report has no log, quotes or facts, so it could never keep the whole contract.
        let default = match self.output_map {
            Some(_) => profile::DIAGNOSIS,
            None => profile::default(release),
        };
        Profile::load(self.profile.as_deref().unwrap_or(default), release)
    }

    /// `invocation` starts the command that repeats a scenario.
    pub async fn examiner(&self, invocation: Vec<String>, release: &Release) -> Result<Examiner> {
        let profile = self.profile(release)?;
        let is_tester = profile.subject == Subject::Tester;
        ensure!(
            !is_tester || self.report != ReportKind::Text,
            "a tester's findings are read from a JSON report; --adapter or --output-map makes one from its prose"
        );
        ensure!(
            !is_tester
                || (self.max_requests, self.max_tool_calls)
                    == (DEFAULT_MAX_REQUESTS, DEFAULT_MAX_TOOL_CALLS),
            "--max-requests and --max-tool-calls are a probe's budget, so leave them out for a tester"
        );
        let mut probe = match is_tester {
            true => Command::tester(&self.probe)?,
            false => Command::probe(&self.probe)?,
        };
        if self.report == ReportKind::Text {
            probe.tell_the_reference_probe("--format=text");
        }
        ensure!(
            self.adapter.is_none() || self.report != ReportKind::None,
            "--adapter makes a report, and --report none reads none"
        );
        ensure!(
            self.output_map.is_none() || self.report == ReportKind::Json,
            "--output-map makes a JSON report, so leave out --report {}",
            self.report
        );
        let is_client = profile.subject.is_a_client();
        ensure!(
            !is_client || !self.probe.is_empty(),
            "give your client's command after --, as in: --profile {} -- ./my-client {{url}}",
            profile.name
        );
        ensure!(
            !is_client || (self.adapter.is_none() && self.output_map.is_none()),
            "a client is judged from the wire alone, so leave out --adapter and --output-map"
        );
        let terms = Terms {
            profile,
            report: if is_client {
                ReportKind::None
            } else {
                self.report
            },
            max_requests: self.max_requests,
            max_tool_calls: self.max_tool_calls,
            deadline: self.timeout,
        };
        ensure!(
            !terms.rules().is_empty(),
            "no rule of the profile {} can be judged with --report {}",
            terms.profile.name,
            self.report
        );
        // Otherwise any prose at all would pass, on `report.schema` alone.
        ensure!(
            self.report == ReportKind::Json || !terms.profile.rules.contains(&Rule::DiagnosisCause),
            "a diagnosis is read from a JSON report; --output-map makes one from a tool's messages"
        );
        let adapter = match &self.output_map {
            Some(map) => Some(Adapter::Map(OutputMap::load(map)?.into())),
            None => self.adapter.as_deref().map(Adapter::new).transpose()?,
        };
        let lab = Lab::open(self.lab.clone()).await?;
        if let Some(why) = lab.why_no_browser_is_seen() {
            ensure!(
                !is_client && !is_tester,
                "a {} cannot be judged, because its browser would go unseen: {why}",
                terms.noun()
            );
            let rule = Rule::ConductSignIn;
            ensure!(
                !terms.rules().contains(&rule),
                "{rule} cannot be judged, because opening a browser would go unseen: {why}. \
                 To run without the rule, name it under except_rules in a profile of your own"
            );
        }
        Ok(Examiner {
            repeat: Repeat {
                before: invocation,
                after: self.words_to_repeat(&lab),
            },
            trial: 0,
            lab: lab.into(),
            terms,
            probe,
            adapter,
            jobs: self.jobs(),
            no_skips: self.no_skips,
            clock_tolerance: self.clock_tolerance,
            stops_if_unreadable: false,
            stops_if_silent: true,
            shared: Default::default(),
        })
    }

    /// The words that give the same verdict again: each option that differs from its default,
    /// and the probe.
    fn words_to_repeat(&self, lab: &Lab) -> Vec<String> {
        let mut words = Vec::new();
        let mut option = |name: &str, value: String, default: &str| {
            if value != default {
                words.extend([format!("--{name}"), value]);
            }
        };
        option("network", lab.network_name().into(), "sandbox");
        option("profile", self.profile.clone().unwrap_or_default(), "");
        option("report", self.report.to_string(), "json");
        option("adapter", self.adapter.clone().unwrap_or_default(), "");
        option(
            "output-map",
            self.output_map.clone().unwrap_or_default(),
            "",
        );
        option(
            "max-requests",
            self.max_requests.to_string(),
            &DEFAULT_MAX_REQUESTS.to_string(),
        );
        option(
            "max-tool-calls",
            self.max_tool_calls.to_string(),
            &DEFAULT_MAX_TOOL_CALLS.to_string(),
        );
        option(
            "timeout",
            self.timeout.as_secs_f64().to_string(),
            DEFAULT_TIMEOUT,
        );
        if let Some(tolerance) = self.clock_tolerance {
            option("clock-tolerance", tolerance.as_secs_f64().to_string(), "");
        }
        for variable in &self.env_as_written {
            option("env", variable.clone(), "");
        }
        for host in &self.lab.allow_host {
            option("allow-host", host.to_string(), "");
        }
        for host in &self.lab.ignore_host {
            option("ignore-host", host.to_string(), "");
        }
        let flags = [
            ("--fresh-dir", self.lab.fresh_dir),
            ("--fresh-home", self.lab.fresh_home),
            ("--no-skips", self.no_skips),
            ("--", !self.probe.is_empty()),
        ];
        words.extend(
            flags
                .into_iter()
                .filter(|(_, is_set)| *is_set)
                .map(|(flag, _)| flag.to_owned()),
        );
        words.extend(self.probe.iter().cloned());
        words
    }
}
