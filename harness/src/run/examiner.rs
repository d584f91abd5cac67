//! Starts one probe on one scenario.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use coldconnect_scenarios::Scenario;
use coldconnect_servers::{Config, PROVEN_DOMAIN, Servers};

use super::adapter::Adapter;
use super::diagnosis::diagnose;
use super::verdict::Evidence;
use super::{ExamOptions, Redactor};
use crate::judge::{ReportKind, Terms};
use crate::lab::{Command, Lab, Observation, Plan};
use crate::process::{StartError, Streams};
use crate::profile::{self, Profile};
use crate::results::{Results, SUITE_VERSION, ScenarioResult, Status};
use crate::rule::Rule;
use crate::text::shell_words;

pub(crate) struct Examiner {
    pub lab: Lab,
    pub terms: Terms,
    pub options: ExamOptions,
    probe: Command,
    pub(super) adapter: Option<Adapter>,
    /// The start of the command that repeats a scenario, before `--only`.
    invocation: Vec<String>,
}

/// A verdict, with what it rests on.
pub(crate) struct Examined {
    pub result: ScenarioResult,
    /// None if the probe was not run.
    pub evidence: Option<Evidence>,
}

impl Examiner {
    pub async fn new(options: ExamOptions, invocation: Vec<String>) -> Result<Self> {
        let mut probe = Command::probe(&options.probe)?;
        if options.report == ReportKind::Text {
            probe.tell_the_reference_probe("--format=text");
        }
        if options.adapter.is_some() && options.report == ReportKind::None {
            bail!("--adapter makes a report, and --report none reads none");
        }
        let terms = Terms {
            profile: Profile::load(options.profile.as_deref().unwrap_or(profile::DEFAULT))?,
            report: options.report,
            max_requests: options.max_requests,
            max_tool_calls: options.max_tool_calls,
            deadline: options.timeout,
        };
        if terms.rules().is_empty() {
            bail!(
                "no rule of the profile {} can be judged with --report {}",
                terms.profile.name,
                options.report_name()
            );
        }
        Ok(Self {
            adapter: options.adapter.as_deref().map(Adapter::new).transpose()?,
            lab: Lab::open(options.lab.clone()).await?,
            terms,
            options,
            probe,
            invocation,
        })
    }

    /// Has the reference probe give another User-Agent.
    pub fn under_user_agent(mut self, user_agent: &str) -> Self {
        self.probe
            .tell_the_reference_probe(&format!("--user-agent={user_agent}"));
        self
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
        let unjudged: Vec<_> = Rule::ALL
            .iter()
            .filter(|rule| !rules.contains(rule))
            .map(|rule| rule.id())
            .collect();
        if !unjudged.is_empty() {
            notes.push(format!("Not judged: {}.", unjudged.join(", ")));
        }
        if self.terms.report == ReportKind::Text {
            notes.push("Of prose, only the client, the request log and the values served are checked, never what it concludes.".into());
        }
        notes.extend(
            self.lab
                .options
                .allow_host
                .iter()
                .map(|host| format!("Traffic to {host} is passed through, and not judged.")),
        );
        Results {
            schema_version: 1,
            suite_version: SUITE_VERSION.into(),
            seed: self.lab.seed,
            network: self.lab.network_name().into(),
            profile: self.terms.profile.name.clone(),
            report: self.options.report_name(),
            max_requests: self.terms.max_requests,
            max_tool_calls: self.terms.max_tool_calls,
            // Its arguments may hold a credential, which is known only once it has been sent.
            probe: self
                .probe
                .words
                .first()
                .map_or("the reference probe".into(), |program| {
                    shell_words([program])
                }),
            rules: rules.into_iter().collect(),
            notes,
            baseline_problems: Vec::new(),
            duration_ms: 0,
            scenarios: Vec::new(),
        }
    }

    /// Fails if the probe cannot reach a healthy server.
    pub async fn preflight(&self) -> Result<()> {
        let seen = self.observe("preflight", &Config::default(), || ()).await?;
        diagnose(&self.lab, &seen).map_or(Ok(()), |diagnosis| bail!(diagnosis))
    }

    /// An error means that no scenario can be run. `on_first_request` is called when the probe
    /// has started up, if the scenario is one that waits.
    pub async fn examine(
        &self,
        scenario: &Scenario,
        on_first_request: impl FnOnce(),
    ) -> Result<Examined> {
        let started = Instant::now();
        let mut result = ScenarioResult {
            id: scenario.id.clone(),
            title: scenario.title.clone(),
            why: scenario.why.clone(),
            status: Status::Skipped,
            reason: self.lab.why_not(&scenario.config),
            failures: Vec::new(),
            wire: Vec::new(),
            attempts: Vec::new(),
            stderr: String::new(),
            repeat: self.repeat(&scenario.id, &Redactor::default()),
            duration_ms: 0,
        };
        let mut evidence = None;
        if result.reason.is_none() {
            match self
                .observe(&scenario.id, &scenario.config, on_first_request)
                .await
            {
                Ok(seen) => evidence = Some(self.conclude(scenario, seen, &mut result).await?),
                Err(error) if matches!(error.downcast_ref(), Some(StartError::Exec(_))) => {
                    return Err(error);
                }
                Err(error) => {
                    (result.status, result.reason) = (Status::Error, Some(format!("{error:#}")))
                }
            }
        }
        if result.status == Status::Skipped && self.options.no_skips {
            result.status = Status::Failed;
            result.reason = result
                .reason
                .map(|reason| format!("--no-skips forbids this skip: {reason}"));
        }
        result.duration_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        Ok(Examined { result, evidence })
    }

    async fn observe(
        &self,
        id: &str,
        config: &Config,
        on_first_request: impl FnOnce(),
    ) -> Result<Observation> {
        let plan = Plan {
            id,
            command: &self.probe,
            domain: PROVEN_DOMAIN,
            streams: Streams::Captured,
            deadline: Some(self.terms.deadline),
            refuses_connections: config.refuses_connections(),
        };
        let stage = self
            .lab
            .stage(plan, |setting| Servers::new(config, setting))
            .await?;
        let servers = stage.servers.clone();
        let watch = async {
            if config.longest_wait().is_some() {
                while servers.record().request_count == 0 {
                    servers.changed().await;
                }
                on_first_request();
            }
            std::future::pending().await
        };
        let seen = tokio::select! {
            seen = stage.run() => seen,
            never = watch => never,
        };
        seen.with_context(|| self.probe.program.display().to_string())
    }

    pub(super) fn repeat(&self, id: &str, redactor: &Redactor) -> String {
        let words = [
            self.invocation.clone(),
            vec!["--only".into(), id.into()],
            self.options.words_to_repeat(&self.lab),
        ];
        shell_words(words.concat().iter().map(|word| redactor.text(word)))
    }
}
