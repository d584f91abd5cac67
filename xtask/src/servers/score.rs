//! Precision and recall of the probe's findings against the labels.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use super::labels::{Labels, NONE};
use super::setup::{Setup, strings};

const LEAST_PRECISION: f64 = 0.9;
/// The labels say what is there to be found, so a probe that falls silent must fail too.
const LEAST_RECALL: f64 = 0.8;
/// It tells how busy this machine is.
const UNSCORED: &str = "slow-reply";
/// It is so common and so plain that it would flatter the rest.
const MECHANICAL: &str = "tool-annotations-missing";
const JUDGED: &str = "All but missing annotations";
/// The probe and `check` find these with the same code, from the tool list alone.
const OF_DESCRIPTIONS: [&str; 4] = [
    MECHANICAL,
    "tool-effects-unclear",
    "tool-inputs-unclear",
    "tool-output-unclear",
];

/// The part of a check's report that stands in for the probe's, which cannot start a command.
pub fn of_descriptions(checkup: &Value) -> Value {
    let mut report = checkup.clone();
    if let Some(findings) = report["findings"].as_array_mut() {
        findings.retain(|it| OF_DESCRIPTIONS.iter().any(|code| it["code"] == *code));
    }
    report
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    right: u32,
    wrong: u32,
    missed: u32,
}

impl Tally {
    fn share(&self, faults: u32) -> Option<f64> {
        (self.right + faults > 0).then(|| f64::from(self.right) / f64::from(self.right + faults))
    }
}

#[derive(Default)]
pub struct Score {
    /// By group of findings. Those with capitals sort before the codes.
    tallies: BTreeMap<String, Tally>,
    tools: usize,
    /// What fails the run, whatever the figures.
    failures: Vec<String>,
}

impl Score {
    pub fn add(&mut self, setup: &Setup, report: &Value, labels: &Labels) {
        let tools = strings(&report["tools"]["names"]).count();
        let outcome = report["outcome"].as_str().unwrap_or_default();
        println!("{} ({}): {outcome}, {tools} tools", setup.name, setup.sdk);
        self.count(&setup.name, setup.is_held_out, report, labels);
    }

    fn count(&mut self, server: &str, is_held_out: bool, report: &Value, labels: &Labels) {
        let labels: BTreeMap<_, _> = labels
            .of(server)
            .map(|(tool, code, it)| ((tool, code), it))
            .collect();
        let findings = report["findings"].as_array().into_iter().flatten();
        let found: BTreeMap<_, _> = findings
            .filter_map(|it| {
                Some((
                    (it["tool"].as_str().unwrap_or(NONE), it["code"].as_str()?),
                    it["severity"] == "high",
                ))
            })
            .filter(|((_, code), _)| *code != UNSCORED)
            .collect();
        let listed: BTreeSet<_> = strings(&report["tools"]["names"]).collect();
        let reviewed: BTreeSet<_> = labels
            .keys()
            .map(|(tool, _)| *tool)
            .filter(|it| *it != NONE)
            .collect();
        self.tools += listed.len();
        if listed != reviewed {
            let count = listed.symmetric_difference(&reviewed).count();
            self.failures.push(format!(
                "{server}: {count} tools are listed or labelled, but not both"
            ));
        }

        let owed = labels
            .iter()
            .filter(|((_, code), is_true)| **is_true && *code != NONE);
        let keys: BTreeSet<_> = owed.map(|(key, _)| key).chain(found.keys()).collect();
        for key @ (tool, code) in keys {
            // Every tool was reviewed for every code, so what has no label is false.
            let (is_true, is_high) = (labels.get(key) == Some(&true), found.get(key));
            match (is_true, is_high) {
                (false, Some(true)) => self
                    .failures
                    .push(format!("{server}: a false high finding, {code} on {tool}")),
                (false, _) => println!("  false   {code} {tool}"),
                (true, None) => println!("  missed  {code} {tool}"),
                (true, Some(_)) => {}
            }
            let groups = [
                Some("All"),
                (*code != MECHANICAL).then_some(JUDGED),
                (*code != MECHANICAL && is_held_out)
                    .then_some("Held-out servers, but missing annotations"),
                (is_high == Some(&true)).then_some("Reported as high"),
                Some(code),
            ];
            for group in groups.into_iter().flatten() {
                let tally = self.tallies.entry(group.to_owned()).or_default();
                match (is_true, is_high) {
                    (true, Some(_)) => tally.right += 1,
                    (true, None) => tally.missed += 1,
                    (false, _) => tally.wrong += 1,
                }
            }
        }
    }

    pub fn meets_the_target(&self) -> bool {
        let tally = self.tallies.get(JUDGED).copied().unwrap_or_default();
        self.failures.is_empty()
            && tally
                .share(tally.wrong)
                .is_none_or(|it| it >= LEAST_PRECISION)
            && tally
                .share(tally.missed)
                .is_none_or(|it| it >= LEAST_RECALL)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Findings | True | False | Missed | Precision | Recall |\n|---|---|---|---|---|---|"
        )?;
        for (group, tally) in &self.tallies {
            let percent = |faults| {
                tally
                    .share(faults)
                    .map_or("-".to_owned(), |it| format!("{:.1}%", it * 100.0))
            };
            let Tally {
                right,
                wrong,
                missed,
            } = *tally;
            writeln!(
                f,
                "| {group} | {right} | {wrong} | {missed} | {} | {} |",
                percent(wrong),
                percent(missed)
            )?;
        }
        for failure in &self.failures {
            write!(f, "\nFAILED {failure}")?;
        }
        let verdict = if self.meets_the_target() {
            "met"
        } else {
            "not met"
        };
        write!(f, "\n{} tools. The target is {verdict}.", self.tools)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn score(rows: &str, findings: Value) -> Score {
        let labels = Labels::parse(&format!("heading\n{rows}")).unwrap();
        let mut score = Score::default();
        score.count(
            "s",
            false,
            &json!({"tools": {"names": ["a"]}, "findings": findings}),
            &labels,
        );
        score
    }

    #[test]
    fn a_finding_without_a_label_is_false_and_a_label_without_a_finding_is_missed() {
        let findings = json!([{"code": "x", "tool": "a"}, {"code": "z", "tool": "a"}]);
        let score = score("s\ta\tx\ttrue\ns\ta\ty\ttrue", findings);
        assert_eq!(
            score.tallies["All"],
            Tally {
                right: 1,
                wrong: 1,
                missed: 1
            }
        );
        assert!(!score.meets_the_target());
    }

    #[test]
    fn a_false_high_finding_or_an_unreviewed_tool_fails() {
        let high = json!([{"code": MECHANICAL, "tool": "a", "severity": "high"}]);
        assert!(score("s\ta\t-\ttrue", json!([])).meets_the_target());
        assert!(!score("s\ta\t-\ttrue", high).meets_the_target());
        assert!(!score("", json!([])).meets_the_target());
    }
}
