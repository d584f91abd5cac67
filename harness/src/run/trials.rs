//! `--trials`: makes one result from several visits to a scenario.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rate::Rate;
use super::results::{ScenarioResult, Status};
use crate::judge::Failure;
use crate::judge::rule::Rule;

/// The rates of a whole run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RunTrials {
    /// How many visits were asked for, to each scenario.
    pub count: usize,
    /// The share of its visits that each scenario must pass, from 0 to 1.
    pub min_pass_rate: f64,
    /// Over all visits.
    pub rate: Rate,
    /// For each rule, over the visits in which it was judged.
    pub rules: Vec<RuleRate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RuleRate {
    pub rule: Rule,
    pub rate: Rate,
}

/// The visits to one scenario.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ScenarioTrials {
    pub rate: Rate,
    /// The trial that the rest of the result describes, from 1. It is the first of the worst.
    pub shown: usize,
    pub visits: Vec<Trial>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Trial {
    /// From 1.
    pub trial: usize,
    /// With this as `--seed`, a run of one trial meets the same server.
    pub seed: u64,
    pub status: Status,
    pub broken_rules: Vec<Rule>,
}

/// Gathers visits in any order, and keeps only one of each scenario whole.
pub(crate) struct Trials {
    count: usize,
    min_pass_rate: f64,
    /// For each rule in force, how often it was kept and how often broken.
    rules: Vec<(Rule, usize, usize)>,
    scenarios: BTreeMap<String, Gathered>,
}

struct Gathered {
    shown: (usize, ScenarioResult),
    visits: Vec<Trial>,
    /// Each rule's failure in the first trial that broke it.
    failures: BTreeMap<Rule, (usize, Failure)>,
    duration_ms: u64,
}

impl Trials {
    pub fn new(count: usize, min_pass_rate: f64, rules: &[Rule]) -> Self {
        Self {
            count,
            min_pass_rate,
            rules: rules.iter().map(|rule| (*rule, 0, 0)).collect(),
            scenarios: BTreeMap::new(),
        }
    }

    /// `trial` counts from 1.
    pub fn add(&mut self, trial: usize, seed: u64, result: ScenarioResult) {
        let broken_rules = result.broken_rules();
        for (rule, kept, broken) in &mut self.rules {
            let is_noted = rule.is_advice() && result.notes.iter().any(|it| it.rule == *rule);
            *kept += usize::from(result.kept(*rule));
            *broken += usize::from(broken_rules.contains(rule) || is_noted);
        }
        let gathered = (self.scenarios.entry(result.id.clone())).or_insert_with(|| Gathered {
            shown: (trial, result.clone()),
            visits: Vec::new(),
            failures: BTreeMap::new(),
            duration_ms: 0,
        });
        gathered.duration_ms += result.duration_ms;
        gathered.visits.push(Trial {
            trial,
            seed,
            status: result.status,
            broken_rules,
        });
        for failure in &result.failures {
            let first = gathered.failures.get(&failure.rule);
            if first.is_none_or(|(first, _)| trial < *first) {
                (gathered.failures).insert(failure.rule, (trial, failure.clone()));
            }
        }
        let (shown, worst) = &gathered.shown;
        if (rank(result.status), trial) < (rank(worst.status), *shown) {
            gathered.shown = (trial, result);
        }
    }

    /// The results, sorted by id. A run of one trial has no rates.
    pub fn finish(self) -> (Vec<ScenarioResult>, Option<RunTrials>) {
        let gathered = self.scenarios.into_values();
        if self.count == 1 {
            return (gathered.map(|it| it.shown.1).collect(), None);
        }
        let scenarios = Vec::from_iter(gathered.map(|it| it.merged(self.min_pass_rate)));
        let rates = || scenarios.iter().flat_map(|it| &it.trials).map(|it| it.rate);
        let rule_rate = |(rule, kept, broken)| RuleRate {
            rule,
            rate: Rate::new(kept, kept + broken),
        };
        let run = RunTrials {
            count: self.count,
            min_pass_rate: self.min_pass_rate,
            rate: Rate::new(
                rates().map(|it| it.passed).sum(),
                rates().map(|it| it.of).sum(),
            ),
            rules: self.rules.into_iter().map(rule_rate).collect(),
        };
        (scenarios, Some(run))
    }
}

/// Lower for a visit that the reader needs more to see.
fn rank(status: Status) -> u8 {
    match status {
        Status::Error => 0,
        Status::Failed => 1,
        Status::KnownFailure => 2,
        Status::Passed => 3,
        Status::Skipped => 4,
    }
}

impl Gathered {
    fn merged(mut self, min_pass_rate: f64) -> ScenarioResult {
        let (shown, mut result) = self.shown;
        let count = |status| self.visits.iter().filter(|it| it.status == status).count();
        let (passed, known) = (count(Status::Passed), count(Status::KnownFailure));
        let judged = passed + known + count(Status::Failed);
        let is_often_enough = (passed + known) as f64 / judged as f64 >= min_pass_rate;
        if result.status == Status::Failed && is_often_enough {
            (result.status, result.reason) = (Status::Passed, None);
        }
        // So that a baseline and the outputs see each rule that any trial broke.
        let shown_rules = result.broken_rules();
        self.failures.retain(|rule, _| !shown_rules.contains(rule));
        let elsewhere = self.failures.into_values().map(|(trial, failure)| Failure {
            message: format!("{} (in trial {trial})", failure.message),
            requests: Vec::new(),
            ..failure
        });
        result.failures.extend(elsewhere);
        self.visits.sort_by_key(|visit| visit.trial);
        result.duration_ms = self.duration_ms;
        result.trials = Some(ScenarioTrials {
            rate: Rate::new(passed, judged),
            shown,
            visits: self.visits,
        });
        result
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::run::find_scenario;

    const RULES: [Rule; 2] = [Rule::ScopeDomain, Rule::ReportLog];

    /// A letter for each trial: passed, skipped, error, known, or a failure of the first or second rule.
    fn run(letters: &str, min_pass_rate: f64) -> (ScenarioResult, RunTrials) {
        let mut trials = Trials::new(letters.len(), min_pass_rate, &RULES);
        let scenario = find_scenario("open/healthy").unwrap();
        for (place, letter) in letters.char_indices().rev() {
            let mut result = ScenarioResult::skipped(&scenario, None);
            let (status, rule) = match letter {
                'p' => (Status::Passed, None),
                's' => (Status::Skipped, None),
                'e' => (Status::Error, None),
                'k' => (Status::KnownFailure, Some(RULES[0])),
                'a' => (Status::Failed, Some(RULES[0])),
                _ => (Status::Failed, Some(RULES[1])),
            };
            let failure = |rule| json!({"rule": rule, "message": "m", "requests": [0]});
            result.status = status;
            (result.failures).extend(rule.map(|it| serde_json::from_value(failure(it)).unwrap()));
            trials.add(place + 1, 7 + place as u64, result);
        }
        let (mut scenarios, run) = trials.finish();
        (scenarios.remove(0), run.unwrap())
    }

    #[rstest]
    #[case("ppppp", 1.0, Status::Passed, (5, 5))]
    #[case("ppapp", 1.0, Status::Failed, (4, 5))]
    #[case("ppapp", 0.8, Status::Passed, (4, 5))]
    #[case("pppppppaaa", 0.7, Status::Passed, (7, 10))]
    #[case("ssspa", 0.8, Status::Failed, (1, 2))]
    #[case("ss", 0.5, Status::Skipped, (0, 0))]
    #[case("pk", 1.0, Status::KnownFailure, (1, 2))]
    #[case("kb", 1.0, Status::Failed, (0, 2))]
    #[case("ppppe", 0.5, Status::Error, (4, 4))]
    fn the_rate_decides(
        #[case] letters: &str,
        #[case] min_pass_rate: f64,
        #[case] status: Status,
        #[case] counts: (usize, usize),
    ) {
        let (result, _) = run(letters, min_pass_rate);
        let rate = result.trials.unwrap().rate;
        assert_eq!((result.status, (rate.passed, rate.of)), (status, counts));
    }

    #[test]
    fn the_first_failure_is_shown_and_no_broken_rule_is_lost() {
        let (result, run) = run("psaba", 1.0);
        assert_eq!(result.broken_rules(), RULES);
        assert_eq!(result.failures[1].message, "m (in trial 4)");
        assert_eq!(result.broken_by(0), ["scope.domain"]);
        assert_eq!(result.trials.unwrap().shown, 3);
        let rates = Vec::from_iter(run.rules.iter().map(|it| (it.rate.passed, it.rate.of)));
        assert_eq!(rates, [(2, 4), (3, 4)]);
    }
}
