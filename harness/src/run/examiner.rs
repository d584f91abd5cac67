//! Runs one probe on one scenario, and judges the visit.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use coldconnect_golden::Report;
use coldconnect_scenarios::{Golden, Scenario};
use coldconnect_servers::{Config, Event, PROVEN_DOMAIN, Record, Servers};
use serde_json::{Value, json};

use super::adapter::Adapter;
use super::diagnosis::diagnose;
use super::{ExamOptions, Redactor, trace};
use crate::judge::reading::Output;
use crate::judge::trail::Trail;
use crate::judge::{Case, ReportKind, Terms, judge};
use crate::lab::{Command, Lab, Observation, Plan};
use crate::process::{Ending, StartError, Streams};
use crate::profile::{self, Profile};
use crate::results::{Failure, Results, SUITE_VERSION, ScenarioResult, Status};
use crate::rule::Rule;
use crate::text::{clipped, shell_words};

const MOST_CHARACTERS_SHOWN: usize = 600;
const STDERR_LINES: usize = 15;

pub(crate) struct Examiner {
    pub lab: Lab,
    pub terms: Terms,
    pub options: ExamOptions,
    probe: Command,
    adapter: Option<Adapter>,
    /// The start of the command that repeats a scenario, before `--only`.
    invocation: Vec<String>,
}

/// A verdict, with what it rests on.
pub(crate) struct Examined {
    pub result: ScenarioResult,
    /// None if the probe was not run.
    pub evidence: Option<Evidence>,
}

/// Nothing here is redacted yet: pass it through `redactor` before it is shown or stored.
pub(crate) struct Evidence {
    pub record: Record,
    /// The report as it was printed, or as the adapter made it.
    pub output: Vec<u8>,
    pub report: Option<Box<Report>>,
    pub stderr: Vec<u8>,
    pub redactor: Redactor,
    /// Why no request arrived, where one should have.
    pub diagnosis: Option<String>,
    /// It was killed, crashed, or printed too much.
    pub ran_away: bool,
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

    async fn conclude(
        &self,
        scenario: &Scenario,
        mut seen: Observation,
        result: &mut ScenarioResult,
    ) -> Result<Evidence> {
        let ran_away =
            seen.finished.stdout_overflowed || !matches!(seen.finished.ending, Ending::Exited(_));
        if let Some(adapter) = &self.adapter {
            seen.output = adapter
                .adapt(&seen, PROVEN_DOMAIN, self.terms.deadline)
                .await?;
        }
        let output = match &seen.output {
            _ if self.terms.report == ReportKind::None => Output::Unread,
            Ok(bytes) => Output::read(bytes, self.terms.report),
            Err(cause) => Output::unfit(cause),
        };
        let trail = Trail::new(&seen.record, seen.servers.url(), PROVEN_DOMAIN, seen.end)?;
        let case = Case {
            terms: &self.terms,
            trap: &scenario.trap,
            golden: &filled(&scenario.golden, &seen.servers)?,
            trail: &trail,
            ending: seen.finished.ending,
            opened_browser: seen.opened_browser,
            output: &output,
        };
        let redactor = Redactor::new(&seen.record);
        result.failures = judge(&case)
            .into_iter()
            .map(|failure| shown(failure, &redactor))
            .collect();
        let unreached: Vec<_> = case.unreached().iter().map(Event::to_string).collect();
        (result.status, result.reason) = match (result.failures.is_empty(), unreached.is_empty()) {
            (false, _) => (Status::Failed, None),
            (true, true) => (Status::Passed, None),
            (true, false) => (
                Status::Skipped,
                Some(format!("not reached: {}", unreached.join(", "))),
            ),
        };
        result.wire = trail
            .requests
            .iter()
            .map(|request| trace::wire_entry(request, seen.start, seen.end, &redactor))
            .collect();
        result.attempts = trace::attempts(&trail, seen.start);
        result.stderr =
            last_lines(&redactor.text(&String::from_utf8_lossy(&seen.finished.stderr_tail)));
        result.repeat = self.repeat(&scenario.id, &redactor);

        let expects_a_request = !trail.must_refuse_input()
            && !matches!(scenario.config.trap()[..], [Event::Start | Event::Contact]);
        Ok(Evidence {
            diagnosis: diagnose(&self.lab, &seen).filter(|_| expects_a_request),
            record: seen.record,
            output: seen.output.unwrap_or_default(),
            report: if let Output::Report(report) = output {
                Some(report)
            } else {
                None
            },
            stderr: seen.finished.stderr_tail,
            redactor,
            ran_away,
        })
    }

    fn repeat(&self, id: &str, redactor: &Redactor) -> String {
        let words = [
            self.invocation.clone(),
            vec!["--only".into(), id.into()],
            self.options.words_to_repeat(&self.lab),
        ];
        shell_words(words.concat().iter().map(|word| redactor.text(word)))
    }
}

/// The golden file with this run's values in place of its placeholders.
pub(crate) fn filled(golden: &Golden, servers: &Servers) -> Result<Golden> {
    let mut golden = golden.clone();
    for reading in &mut golden.readings {
        reading
            .facts
            .values_mut()
            .try_for_each(|facts| servers.fill(facts))?;
        for finding in &mut reading.findings {
            let mut quotes: Value = json!(finding.quotes);
            servers.fill(&mut quotes)?;
            finding.quotes = serde_json::from_value(quotes)?;
        }
    }
    Ok(golden)
}

/// Redacted first, as a credential that was cut short would no longer be found.
fn shown(failure: Failure, redactor: &Redactor) -> Failure {
    let shown = |text: String| clipped(&redactor.text(&text), MOST_CHARACTERS_SHOWN);
    Failure {
        message: shown(failure.message),
        expected: failure.expected.map(shown),
        actual: failure.actual.map(shown),
        ..failure
    }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text
        .trim_end()
        .lines()
        .map(|line| clipped(line, MOST_CHARACTERS_SHOWN))
        .collect();
    lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
}
