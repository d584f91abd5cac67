//! Holds the high and medium findings of `coldconnect check` to `interop/field/check-labels.tsv`.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::labels::{Labels, NONE};
use crate::interop::items;

const LEAST_PRECISION: f64 = 0.95;

#[derive(Default)]
pub struct Checkups {
    /// How many were true and how many false, by severity and code.
    counts: BTreeMap<(String, String), [usize; 2]>,
    unlabelled: usize,
}

impl Checkups {
    pub fn add(&mut self, server: &str, report: &Value, labels: &Labels) {
        for finding in items(&report["findings"]) {
            let text = |key: &str| finding[key].as_str().unwrap_or(NONE);
            let (severity, code, tool) = (text("severity"), text("code"), text("tool"));
            if severity == "low" {
                continue;
            }
            let label = (labels.of(server)).find(|&(it, its, _)| (it, its) == (tool, code));
            match label {
                Some((.., is_true)) => {
                    let counts = self.counts.entry((severity.into(), code.into()));
                    counts.or_default()[usize::from(!is_true)] += 1;
                }
                None => {
                    println!("no label: {server}\t{tool}\t{code}");
                    self.unlabelled += 1;
                }
            }
        }
    }

    pub fn meets_the_target(&self) -> bool {
        let sum = |column: usize| self.counts.values().map(|it| it[column]).sum::<usize>() as f64;
        let mut high = self
            .counts
            .iter()
            .filter(|((severity, _), _)| severity == "high");
        self.unlabelled == 0
            && high.all(|(_, [_, wrong])| *wrong == 0)
            && sum(0) >= LEAST_PRECISION * (sum(0) + sum(1))
    }
}

impl fmt::Display for Checkups {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "| Finding of `check` | Severity | True | False |\n|---|---|---|---|"
        )?;
        for ((severity, code), [right, wrong]) in &self.counts {
            writeln!(out, "| `{code}` | {severity} | {right} | {wrong} |")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_finding_needs_a_label_and_a_high_one_a_true_label() {
        let labels = Labels::parse("\ns\t-\ta\ttrue\ns\t-\tb\tfalse").unwrap();
        let passes = |findings: &[(&str, &str)]| {
            let finding = |(code, severity): &_| json!({ "code": code, "severity": severity });
            let findings = Vec::from_iter(findings.iter().map(finding));
            let mut checkups = Checkups::default();
            checkups.add("s", &json!({ "findings": findings }), &labels);
            checkups.meets_the_target()
        };
        let many = [("a", "high"); 20];
        assert!(passes(
            &[&many[..], &[("b", "medium"), ("c", "low")]].concat()
        ));
        assert!(!passes(&[&many[..], &[("b", "high")]].concat()));
        assert!(!passes(&[&many[..], &[("c", "medium")]].concat()));
        assert!(!passes(&[("a", "high"), ("b", "medium")]));
    }
}
