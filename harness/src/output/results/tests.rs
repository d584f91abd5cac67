use rstest::rstest;
use serde_json::{Value, json};

use super::{html, junit, markdown, terminal};
use crate::output::markup;
use crate::run::results::{Results, Status};

const SAMPLE: &str = include_str!("../../../tests/samples/results-v1.json");

fn sample() -> Results {
    serde_json::from_str(SAMPLE).unwrap()
}

/// The sample, with markup in every string that is not one of our own names.
fn full_of_markup() -> Results {
    let mut tree = serde_json::from_str(SAMPLE).unwrap();
    markup::plant(
        &mut tree,
        &["status", "rule", "rules", "suite_version", "network"],
    );
    serde_json::from_value(tree).unwrap()
}

#[test]
fn version_1_results_are_read_and_written_unchanged() {
    let stored: Value = serde_json::from_str(SAMPLE).unwrap();
    assert_eq!(serde_json::to_value(sample()).unwrap(), stored);
    let schema = schemars::schema_for!(Results).to_value();
    jsonschema::validate(&schema, &stored).unwrap();
}

#[test]
fn junit_of_every_status() {
    insta::assert_snapshot!(junit::render(&sample()).unwrap());
}

#[test]
fn markdown_of_every_status() {
    insta::assert_snapshot!(markdown::render(&sample(), 0));
}

#[test]
fn markup_stays_text_at_a_terminal() {
    let results = full_of_markup();
    let lines = results
        .scenarios
        .iter()
        .map(|it| terminal::status_line(it, None));
    let mut text = terminal::heading(&results, 1) + &terminal::conclusion(&results);
    text.extend(lines);
    markup::assert_text_at_a_terminal(&text);
}

#[test]
fn markup_stays_text_in_files() {
    let both = [full_of_markup(), sample()];
    markup::assert_text_in_xml(both.each_ref().map(|it| junit::render(it).unwrap()));
    markup::assert_text_in_markdown(both.each_ref().map(|it| markdown::render(it, 0)));
    markup::assert_text_in_html(both.each_ref().map(|it| html::render(it).unwrap()));
}

#[rstest]
#[case::skipped("down/no-such-host", 0, 0, 0)]
#[case::passed("down/refused", 31, 0, 0)]
#[case::known("auth/healthy", 30, 0, 1)]
#[case::failed("redirect/pointer-lookalike-suffix", 27, 4, 0)]
fn the_matrix_has_a_mark_for_each_rule_judged(
    #[case] id: &str,
    #[case] kept: usize,
    #[case] broken: usize,
    #[case] known: usize,
) {
    let mut results = sample();
    results.scenarios.retain(|scenario| scenario.id == id);
    let page = html::render(&results).unwrap();
    let count = |class| {
        page.matches(&format!("<td class=\"cell {class}\">"))
            .count()
    };
    assert_eq!(
        ["kept", "broken", "known"].map(count),
        [kept, broken, known]
    );
}

#[rstest]
#[case::skipped("down/no-such-host", "warn", "⚠️", 33)]
#[case::known("auth/healthy", "warn", "⚠️", 33)]
#[case::passed("down/refused", "good", "✅", 32)]
#[case::failed("redirect/pointer-lookalike-suffix", "bad", "❌", 31)]
fn only_a_run_with_a_pass_is_green(
    #[case] id: &str,
    #[case] class: &str,
    #[case] mark: &str,
    #[case] colour: u8,
) {
    let mut results = sample();
    results.scenarios.retain(|scenario| scenario.id == id);
    results.baseline_problems.clear();
    let page = html::render(&results).unwrap();
    assert!(page.contains(&format!("<h1 class=\"{class}\">")));
    assert!(markdown::render(&results, 0).contains(mark));
    let count = format!("\u{1b}[{colour}m{}", results.tally());
    assert!(terminal::conclusion(&results).contains(&count));
}

#[test]
fn a_long_summary_is_cut_between_failures() {
    let mut results = sample();
    results.scenarios.retain(|scenario| scenario.is_bad());
    results.scenarios = vec![results.scenarios[0].clone(); 2000];
    let text = markdown::render(&results, 0);
    assert!((1_000_000..=1 << 20).contains(&text.len()));
    let shown = text.matches("<details>").count();
    assert_eq!(text.matches("</details>").count(), shown);
    assert!(text.contains(&format!("within 1 MiB: {}.", 2000 - shown)));
}

#[rstest]
fn a_summary_stays_within_what_is_left(#[values(0, 127, 128, 700, 2000, 9000)] left: usize) {
    let text = markdown::render(&sample(), (1 << 20) - left);
    assert!(text.len() <= left);
    assert_eq!(text.is_empty(), left < 128);
}

/// A failed scenario for each text, which holds its failures as `rule: message | rule: message`.
fn failing(texts: &[&str]) -> Results {
    let mut results = sample();
    let failed = (results.scenarios.iter()).find(|it| it.status == Status::Failed);
    let failed = failed.unwrap().clone();
    let scenario = |(place, text): (usize, &&str)| {
        let failures = text.split(" | ").map(|it| it.split_once(": ").unwrap());
        let failures = failures.map(|(rule, message)| json!({"rule": rule, "message": message}));
        let mut scenario = failed.clone();
        scenario.id = format!("s{place}");
        scenario.failures = serde_json::from_value(failures.collect()).unwrap();
        scenario
    };
    results.scenarios = texts.iter().enumerate().map(scenario).collect();
    results
}

#[rstest]
#[case::numbers_and_urls_vary(
    &["scope.domain: GET https://a/ left", "scope.domain: POST https://b/ (ping) left (and 2 more)"],
    &["scope.domain 2 s0 GET https://a/ left"], 1)]
#[case::one_rule_has_two_causes(
    &["report.log: odd", "report.log: absent", "report.log: absent"],
    &["report.log 2 s1 absent", "report.log 1 s0 odd"], 2)]
#[case::a_second_message_is_not_hidden_by_the_first(
    &["secrets.owner: key | secrets.owner: token", "secrets.owner: key"],
    &["secrets.owner 2 s1 key", "secrets.owner 1 s0 token"], 2)]
#[case::causes_share_an_example(
    &["report.log: a | report.fix: b", "report.log: a | report.fix: b"],
    &["report.log 2 s0 a", "report.fix 2 s0 b"], 1)]
#[case::a_hang_explains_the_report_and_not_the_conduct(
    &["budget.deadline: a | report.schema: b", "budget.deadline: a | scope.domain: c"],
    &["budget.deadline 2 s0 a", "scope.domain 1 s1 c"], 2)]
#[case::rare_failures_share_a_row(
    &["report.log: a", "report.log: b", "report.log: c", "report.log: d", "report.log: e"],
    &["report.log 5 s0 various, such as: a"], 1)]
fn each_cause_has_a_row_and_one_full_example(
    #[case] failures: &[&str],
    #[case] rows: &[&str],
    #[case] examples: usize,
) {
    let text = terminal::conclusion(&failing(failures));
    let text = anstream::adapter::strip_str(&text).to_string();
    let table = text.lines().skip_while(|it| !it.starts_with("Broken rule"));
    let table = table.skip(1).take_while(|it| !it.starts_with("Each"));
    let words = |row: &str| Vec::from_iter(row.split_whitespace()).join(" ");
    assert_eq!(Vec::from_iter(table.map(words)), rows);
    assert_eq!(text.matches("FAILED s").count(), examples, "{text}");
}
