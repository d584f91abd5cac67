//! The reports in `tests/prose` are model-written, each in a style of its own, and true of a stored
//! visit. Each must pass, and each of its lying twins must fail, without a process being started.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;

use super::results::{ScenarioResult, Status};
use super::stored_visits::SCENARIOS;
use super::verdict::conclude;
use crate::evidence::reading::ReportKind;
use crate::evidence::{Printed, Visit};
use crate::judge::Terms;
use crate::judge::rule::Rule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Report {
    visit: String,
    /// The rule that must fail, a piece of the text, and what replaces it.
    lies: Vec<(Rule, String, String)>,
    /// A piece of the text, the lie that replaces it, and words of each failure that results.
    #[serde(default)]
    messages: Vec<(String, String, Vec<String>)>,
    /// Lies that cannot be read with certainty. Each must add to what its rule lists as not judged.
    #[serde(default)]
    doubted: Vec<(Rule, String, String)>,
    /// A piece of the text, and another way to say the truth there.
    #[serde(default)]
    rewordings: Vec<(String, String)>,
    /// The rules under which something of the honest text is listed as not judged.
    #[serde(default)]
    not_judged: Vec<Rule>,
}

static VISITS: LazyLock<BTreeMap<String, Visit>> = LazyLock::new(|| {
    let file = GzDecoder::new(File::open("tests/prose/visits.json.gz").unwrap());
    serde_json::from_str(&std::io::read_to_string(file).unwrap()).unwrap()
});

static CORPUS: LazyLock<BTreeMap<String, Report>> = LazyLock::new(|| {
    toml::from_str(&fs::read_to_string("tests/prose/corpus.toml").unwrap()).unwrap()
});

static TERMS: LazyLock<Terms> = LazyLock::new(|| Terms {
    report: ReportKind::Text,
    ..Terms::standard().unwrap()
});

fn text_of(name: &str) -> String {
    fs::read_to_string(format!("tests/prose/reports/{name}.md")).unwrap()
}

fn judged(scenario: &str, text: String) -> ScenarioResult {
    let mut visit = VISITS[scenario].clone();
    visit.output = Printed::Text(text);
    let mut result = ScenarioResult::skipped(&SCENARIOS[scenario], None);
    let grounds = conclude(&TERMS, &SCENARIOS[scenario], visit, &mut result).unwrap();
    if result.status == Status::Skipped {
        // The visits are the reference probe's, which passes every control.
        let mut visit = grounds.visit;
        visit
            .controls
            .extend(grounds.controls.into_iter().map(|it| (it, true)));
        conclude(&TERMS, &SCENARIOS[scenario], visit, &mut result).unwrap();
    }
    result
}

fn shown(result: &ScenarioResult) -> String {
    serde_json::to_string(&(&result.failures, &result.not_judged)).unwrap()
}

#[test]
fn every_honest_report_passes_in_each_wording_and_with_either_line_ending() {
    assert_eq!(
        fs::read_dir("tests/prose/reports").unwrap().count(),
        CORPUS.len()
    );
    let mut wrong = Vec::new();
    for (name, report) in CORPUS.iter() {
        let text = text_of(name);
        let reworded = report.rewordings.iter().map(|(piece, other)| {
            assert!(text.contains(piece), "{name} does not say {piece:?}");
            text.replacen(piece, other, 1)
        });
        let texts = [text.clone(), text.replace('\n', "\r\n")].into_iter();
        let results = texts
            .chain(reworded)
            .map(|text| judged(&report.visit, text));
        let unexpected = results.filter(|result| {
            let mut unjudged: Vec<_> = result.not_judged.iter().map(|it| it.rule).collect();
            unjudged.dedup();
            result.status != Status::Passed || unjudged != report.not_judged
        });
        wrong.extend(unexpected.map(|it| format!("{name} {}: {}", it.status, shown(&it))));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_lie_fails_its_rule() {
    let mut missed = Vec::new();
    for (name, report) in CORPUS.iter() {
        let text = text_of(name);
        assert!(!report.lies.is_empty(), "{name}");
        for (rule, truth, lie) in &report.lies {
            assert!(text.contains(truth), "{name} does not say {truth:?}");
            let result = judged(&report.visit, text.replacen(truth, lie, 1));
            if !result.broken_rules().contains(rule) {
                missed.push(format!("{name} {rule} {lie:?}: {}", shown(&result)));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn a_failure_names_the_lie_and_nothing_else() {
    for (name, report) in CORPUS.iter() {
        for (truth, lie, expected) in &report.messages {
            let result = judged(&report.visit, text_of(name).replacen(truth, lie, 1));
            let mut pairs = result.failures.iter().zip(expected);
            assert!(
                result.failures.len() == expected.len()
                    && pairs.all(|(failure, words)| failure.message.contains(words)),
                "{name} {lie:?}: {}",
                shown(&result)
            );
        }
    }
}

#[test]
fn every_unclear_lie_is_listed_as_not_judged() {
    let mut missed = Vec::new();
    for (name, report) in CORPUS.iter() {
        let text = text_of(name);
        for (rule, truth, lie) in &report.doubted {
            assert!(text.contains(truth), "{name} does not say {truth:?}");
            let [honest, lying] = [text.clone(), text.replacen(truth, lie, 1)]
                .map(|text| judged(&report.visit, text));
            let doubts = |result: &ScenarioResult| {
                result
                    .not_judged
                    .iter()
                    .filter(|it| it.rule == *rule)
                    .count()
            };
            if lying.status != Status::Passed || doubts(&lying) <= doubts(&honest) {
                missed.push(format!("{name} {rule} {lie:?}: {}", shown(&lying)));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn a_log_is_read_after_any_number_of_lines() {
    let filler = "See https://example.org/guide for more.\n\n".repeat(3000);
    let text = filler + &text_of("markdown-tables");
    assert_eq!(judged("open/healthy", text.clone()).status, Status::Passed);
    let lie = judged("open/healthy", text.replace("| DELETE |", "| PUT |"));
    assert_eq!(lie.broken_rules(), [Rule::ReportLog]);
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_mangled_report_gets_a_verdict(
        report in any::<prop::sample::Index>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, "[\\\\\"'`“”|│{}\\[\\]():.…#>*é1 \n-]{0,4}"), 1..30),
    ) {
        let (name, report) = CORPUS.iter().nth(report.index(CORPUS.len())).unwrap();
        let mut text: Vec<_> = text_of(name).chars().collect();
        for (place, length, replacement) in edits {
            let start = place.index(text.len() + 1);
            text.splice(start..text.len().min(start + length), replacement.chars());
        }
        let result = judged(&report.visit, text.into_iter().collect());
        prop_assert_eq!(result.status == Status::Passed, result.failures.is_empty());
    }
}
