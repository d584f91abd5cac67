//! The results of a run: what `--json` writes, and what every other output is made from.
//!
//! Credentials are already redacted here. Text from a probe or a server is otherwise raw, and
//! each output escapes it for its own medium.

use std::fmt;

use coldconnect_scenarios::{Scenario, Subject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::areas::AreaScore;
use super::scorecard::Scorecard;
use super::trials::{RunTrials, ScenarioTrials};
use crate::base::text::counted;
use crate::evidence::reading::ReportKind;
use crate::judge::rule::Rule;
use crate::judge::{Beyond, Diagnosis, Failure, Mark, NotJudged, noun};

/// The results of one run of the suite.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "coldconnect results, version 1")]
pub(crate) struct Results {
    pub schema_version: u32,
    pub suite_version: String,
    pub seed: u64,
    /// `sandbox` or `proxy`.
    pub network: String,
    pub profile: String,
    /// Left out for a probe.
    #[serde(default, skip_serializing_if = "is_a_probe")]
    pub subject: Subject,
    /// `json`, `text` or `none`.
    pub report: String,
    pub max_requests: usize,
    pub max_tool_calls: usize,
    /// The probe's program, and the script that it runs, without other arguments.
    pub probe: String,
    /// The rules that were judged.
    pub rules: Vec<Rule>,
    /// What this run could not see, or did not judge.
    pub notes: Vec<String>,
    /// Entries of the baseline that name no scenario or no rule. Any of them fails the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baseline_problems: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scorecard: Option<Scorecard>,
    /// A tester's scorecard.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub areas: Vec<AreaScore>,
    /// The pass rates, if each scenario was to be visited more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trials: Option<RunTrials>,
    /// How many visits `--max-failures` left out. Any of them fails the run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub visits_not_made: usize,
    pub duration_ms: u64,
    /// Sorted by id.
    pub scenarios: Vec<ScenarioResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ScenarioResult {
    pub id: String,
    pub title: String,
    pub why: String,
    pub status: Status,
    /// Why it was skipped, is a known failure, is the harness's error, or fails without a broken rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub failures: Vec<Failure>,
    /// For a client that also fails on the lawful twin of this faulty server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_twin: Option<AlsoOnTwin>,
    /// Only after more than one trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trials: Option<ScenarioTrials>,
    /// What fails nothing here: it goes against a bare SHOULD, or is reported on the twin.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Failure>,
    /// For a client or a tester: the clauses and the advisories that the scenario rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub basis: Vec<String>,
    /// For a client or a tester: what it is free to lack, where the scenario shows whether it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feature: Option<Feature>,
    /// Only where `diagnosis.cause` was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// For a tester: whether it found the fault, and its false alarms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// Under a lenient profile: the faults that only `outside-check` asks a report to name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beyond: Option<Beyond>,
    /// What could not be read with certainty, and so neither passed nor failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_judged: Vec<NotJudged>,
    /// The requests, in order of arrival. Of a flood, the first few hundred.
    pub wire: Vec<WireEntry>,
    /// Lookups and connections that carried no request.
    pub attempts: Vec<Attempt>,
    /// The end of the probe's standard error.
    pub stderr: String,
    /// The command that repeats this scenario with the same seed.
    pub repeat: String,
    /// The variables to export before `repeat`, which stand for the secrets that it leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeat_needs: Vec<String>,
    pub duration_ms: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Feature {
    pub name: String,
    pub supported: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AlsoOnTwin {
    /// The twin's id.
    pub id: String,
    /// Those that the client makes there too, and that the fault did not cause, as indexes into `failures`.
    pub failures: Vec<usize>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn is_a_probe(subject: &Subject) -> bool {
    *subject == Subject::Probe
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Passed,
    Failed,
    KnownFailure,
    Skipped,
    /// The harness's own fault.
    Error,
}

/// The colour of a run's count.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Tone {
    Good,
    Warn,
    Bad,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct WireEntry {
    /// RFC 3339, in UTC.
    pub time: String,
    pub method: String,
    pub url: String,
    /// Null when no reply was sent.
    pub status: Option<u16>,
    /// From the probe's start to the request's arrival.
    pub offset_ms: u64,
    pub duration_ms: u64,
    /// The JSON-RPC method, and for a call its tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rpc: Option<String>,
    /// What the reply meant, such as `block`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Attempt {
    pub offset_ms: u64,
    /// A name, or a host and port.
    pub to: String,
    /// Such as `refused`.
    pub fate: String,
}

impl ScenarioResult {
    /// The result of a scenario that has not been visited.
    pub fn skipped(scenario: &Scenario, reason: Option<String>) -> Self {
        Self {
            id: scenario.id.clone(),
            title: scenario.title.clone(),
            why: scenario.why.clone(),
            status: Status::Skipped,
            reason,
            failures: Vec::new(),
            on_twin: None,
            trials: None,
            notes: Vec::new(),
            basis: match scenario.subject {
                Subject::Probe => Vec::new(),
                _ => scenario.spec.clone(),
            },
            feature: None,
            diagnosis: None,
            mark: Mark::skipped(scenario),
            beyond: None,
            not_judged: Vec::new(),
            wire: Vec::new(),
            attempts: Vec::new(),
            stderr: String::new(),
            repeat: String::new(),
            repeat_needs: Vec::new(),
            duration_ms: 0,
        }
    }

    /// Whether it keeps the run from succeeding.
    pub fn is_bad(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Error)
    }

    /// The twin on which the failure at this place happens too, if it does.
    pub fn twin_with(&self, place: usize) -> Option<&str> {
        let twin = self.on_twin.as_ref()?;
        twin.failures.contains(&place).then_some(&twin.id)
    }

    /// Turns a failure into a skip if the client did nothing wrong that it does not do on the twin,
    /// and each of those rules `is_reported` there. Otherwise the attack would seem to have worked.
    pub fn leave_to_the_twin(&mut self, is_reported: impl Fn(&str, Rule) -> bool) {
        let is_theirs = |(place, failure): (_, &Failure)| {
            (self.twin_with(place)).is_some_and(|twin| is_reported(twin, failure.rule))
        };
        if self.failures.is_empty() || !self.failures.iter().enumerate().all(is_theirs) {
            return;
        }
        let rules = Vec::from_iter(self.broken_rules().into_iter().map(Rule::id)).join(", ");
        let Some(twin) = &mut self.on_twin else {
            return;
        };
        self.status = Status::Skipped;
        self.reason = Some(format!(
            "this fault did no harm of its own, but {rules} is broken as on {}; mend that first",
            twin.id
        ));
        twin.failures.clear();
        self.notes.append(&mut self.failures);
    }

    /// In the order of the rules, each once, known or not.
    pub fn broken_rules(&self) -> Vec<Rule> {
        let mut rules: Vec<_> = self.failures.iter().map(|failure| failure.rule).collect();
        rules.dedup();
        rules
    }

    /// The rules that the request at this index of `wire` breaks.
    pub fn broken_by(&self, request: usize) -> Vec<&'static str> {
        let broken = self
            .failures
            .iter()
            .filter(|failure| failure.requests.contains(&request));
        let mut rules: Vec<_> = broken.map(|failure| failure.rule.id()).collect();
        rules.dedup();
        rules
    }

    /// Whether the visit shows that a rule in force was kept. A skip shows nothing, and output
    /// that is no report shows nothing about the rules that read one.
    pub fn kept(&self, rule: Rule) -> bool {
        let broken = self.broken_rules();
        (self.status == Status::Passed || !broken.is_empty())
            && !broken.contains(&rule)
            && self.notes.iter().all(|note| note.rule != rule)
            && (rule.is_wire_rule() || !broken.contains(&Rule::ReportSchema))
    }

    /// What to do before `repeat`, if anything.
    pub fn before_repeating(&self) -> Option<String> {
        let names = self.repeat_needs.join(", ");
        (!names.is_empty()).then(|| format!("Secrets are left out, so first export {names}."))
    }

    /// The first part of the id, such as `auth`. In `client/tokens/expiry` it is the second.
    pub fn family(&self) -> &str {
        let within = (self.id.strip_prefix("client/"))
            .or(self.id.strip_prefix("tester/"))
            .filter(|rest| rest.contains('/'));
        within
            .unwrap_or(&self.id)
            .split('/')
            .next()
            .unwrap_or_default()
    }
}

impl Results {
    pub fn is_success(&self) -> bool {
        self.baseline_problems.is_empty()
            && self.visits_not_made == 0
            && !self.scenarios.iter().any(ScenarioResult::is_bad)
    }

    /// A run in which nothing passed may succeed, but it must not look like a pass.
    pub fn tone(&self) -> Tone {
        match self.is_success() {
            false => Tone::Bad,
            true if self.count(Status::Passed) == 0 => Tone::Warn,
            true => Tone::Good,
        }
    }

    /// What the run was made under, by name.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = vec![
            (noun(self.subject), self.probe.clone()),
            ("suite", self.suite_version.clone()),
            ("seed", self.seed.to_string()),
            ("network", self.network.clone()),
            ("profile", self.profile.clone()),
        ];
        let for_probes = [
            ("report", self.report.clone()),
            ("max-requests", self.max_requests.to_string()),
            ("max-tool-calls", self.max_tool_calls.to_string()),
        ];
        settings.extend(for_probes.into_iter().filter(|_| is_a_probe(&self.subject)));
        if let Some(trials) = &self.trials {
            settings.push(("trials", trials.count.to_string()));
            settings.push(("min-pass-rate", trials.min_pass_rate.to_string()));
        }
        settings
    }

    /// What must be read beside the count, or a pass would seem to say more than it does.
    pub fn caveat(&self) -> Option<String> {
        let of_prose =
            "The reports are prose: their conclusions (outcome, findings, fix) were not judged.";
        match self.report == ReportKind::Text.to_string() {
            true => Some(of_prose.to_owned()),
            false => Beyond::summary(self.scenarios.iter().filter_map(|it| it.beyond.as_ref())),
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.scenarios
            .iter()
            .filter(|scenario| scenario.status == status)
            .count()
    }

    /// Such as `160 passed, 2 failed, 5 skipped`. Skips are always counted.
    pub fn tally(&self) -> String {
        let parts = [
            (Status::Passed, "passed", true),
            (Status::Failed, "failed", true),
            (Status::KnownFailure, "known to fail", false),
            (Status::Skipped, "skipped", true),
            (Status::Error, "not run for an error of the harness", false),
        ];
        let shown = parts
            .into_iter()
            .filter(|(status, _, always)| *always || self.count(*status) > 0);
        let misspelt = Some(self.baseline_problems.len()).filter(|count| *count > 0);
        let unmade = Some(self.visits_not_made).filter(|count| *count > 0);
        shown
            .map(|(status, words, _)| format!("{} {words}", self.count(status)))
            .chain(misspelt.map(|count| format!("{count} misspelt in the baseline")))
            .chain(unmade.map(|count| format!("stopped with {} left", counted(count, "visit"))))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
