use coldconnect_golden::{Area, Report, Severity};
use coldconnect_probe::causes::group;
use coldconnect_probe::check::{Options, check_tools};
use coldconnect_scenarios::Source;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use rstest::rstest;
use serde_json::{Value, json};

use super::Stores;
use super::causes::Standing;
use super::digest::{Digest, Invocation};
use super::earlier::Earlier;
use super::output::{html, json, junit, markdown, prompt, terminal};
use crate::output::markup;
use crate::run::baseline::KnownFindings;

mod baselines;
mod comparing;
mod screen;

const SAMPLE: &str = include_str!("../../tests/samples/check-v1.json");
const BASELINE: &str = include_str!("../../tests/samples/check-baseline-v1.toml");

fn sample() -> Value {
    serde_json::from_str(SAMPLE).unwrap()
}

/// The sample, with a record in which every check ran, on every tool but those that are left out.
fn with_a_record(left_out: &[&str]) -> Value {
    let mut tree = sample();
    let listed = Vec::from_iter(
        tree["tool_costs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["tool"]),
    );
    let called = Vec::from_iter(
        listed
            .iter()
            .filter(|it| !left_out.contains(&it.as_str().unwrap())),
    );
    let of_calls = "call result output-schema values hidden-writes missing-input bad-input";
    let mut checked = vec![json!({ "check": "definition", "tools": listed })];
    checked.extend(
        of_calls
            .split(' ')
            .map(|it| json!({ "check": it, "tools": called })),
    );
    let of_the_server = "getting-in discovery origin credentials bad-requests";
    checked.extend(of_the_server.split(' ').map(|it| json!({ "check": it })));
    tree["checked"] = checked.into();
    tree
}

/// The sample, with every part that a report may have.
fn of_every_part(mut tree: Value) -> Value {
    let call = json!({ "tool": "get_order", "arguments": { "id": "7" }, "outcome": "failed", "error": "No such order." });
    let tries = json!([
        { "model": "openai::small", "passed": false, "reason": "It gave up.", "calls": [call], "answer": "Sorry." },
        { "model": "openai::large", "passed": true, "calls": [] },
    ]);
    let rewording = json!({ "tool": "get_order", "description": "Takes an order's number.", "helped": true, "passed": 2, "tries": tries });
    tree["tasks"] = json!([
        { "name": "find-order", "request": "Where is my order?", "result": "design", "reason": "The id is unclear.",
          "tool": "get_order", "proven": true, "passed": 1, "solution": [call], "tries": tries, "rewording": rewording },
        { "name": "search", "request": "Any tea?", "result": "pass", "reason": "It was read back.", "proven": true, "passed": 0 },
    ]);
    tree["models"] = json!([{ "model": "openai::small", "host": "127.0.0.1", "input_tokens": 1200, "output_tokens": 80 }]);
    tree["unmarked"] = json!(["get_order"]);
    tree
}

fn full_of_markup() -> Value {
    let mut tree = of_every_part(sample());
    markup::plant(
        &mut tree,
        &["outcome", "code", "area", "severity", "result"],
    );
    tree
}

/// The report on a saved list.
fn of_tools(tools: Value) -> Value {
    let tools = tools.as_array().unwrap().clone();
    json!(check_tools(tools, false, &Options::new("")))
}

fn text(digest: &Digest, is_verbose: bool) -> String {
    anstream::adapter::strip_str(&terminal::render(digest, is_verbose).unwrap()).to_string()
}

fn report(tree: &Value) -> Report {
    serde_json::from_value(tree.clone()).unwrap()
}

fn known(text: &str) -> anyhow::Result<KnownFindings> {
    KnownFindings::parse(Source::new("known.toml", text))
}

fn digest(tree: &Value, fail_on: Option<Severity>, baseline: Option<&str>) -> Digest {
    digest_with(tree, |it| {
        (it.fail_on, it.baseline) = (fail_on, baseline.map(|text| known(text).unwrap()));
    })
}

/// With the usual gate, unless `change` says otherwise.
fn digest_with(tree: &Value, change: impl FnOnce(&mut Invocation)) -> Digest {
    let has_tasks = tree.get("tasks").is_some();
    let mut invocation = Invocation {
        file: None,
        areas: if has_tasks { Area::ALL } else { Area::USUAL }.to_vec(),
        fail_on: Some(Severity::High),
        forbids_skips: false,
        stores: Stores::default(),
        baseline: None,
        earlier: None,
        source: ".".into(),
        repeat: "coldconnect check http://127.0.0.1:3000/mcp".into(),
    };
    change(&mut invocation);
    Digest::new(report(tree), &invocation)
}

/// One entry, with a reason.
fn entry(keys: &str) -> String {
    format!("schema_version = 1\n[[finding]]\n{keys}\nreason = 'Accepted.'\n")
}

#[test]
fn a_stored_report_is_written_unchanged_and_is_a_version_1_report() {
    let written = json::render(&digest(&sample(), None, None)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), sample());
    jsonschema::validate(&Report::json_schema(), &sample()).unwrap();
    let mut tree = sample();
    jsonschema::validate(&Report::own_json_schema(), &tree).unwrap();
    tree["got_in"] = json!("yes");
    assert!(!jsonschema::is_valid(&Report::own_json_schema(), &tree));
}

#[test]
fn the_gravest_comes_first_and_one_cause_is_told_once() {
    let digest = digest(&sample(), None, None);
    let told = digest
        .causes
        .iter()
        .map(|it| (&*it.code, &*it.place, it.cases.len()));
    let expected = [
        ("origin-unchecked", "", 1),
        ("bad-input-crash", "get_order, search_products", 1),
        ("anthropic-title-missing", "add_note", 1),
    ];
    assert_eq!(Vec::from_iter(told), expected);
}

#[test]
fn a_finding_about_the_whole_server_stands_under_no_tool() {
    let mut report = sample();
    let mut findings = report["findings"].as_array_mut().unwrap().iter_mut();
    findings.find(|it| it["code"] == "bad-input-crash").unwrap()["tool"] = Value::Null;
    let digest = digest(&report, None, None);
    let crashes = (digest.causes.iter()).filter(|it| it.code == "bad-input-crash");
    assert_eq!(Vec::from_iter(crashes.map(|it| it.tools.len())), [0, 1]);
}

#[test]
fn text_of_every_part() {
    let tree = of_every_part(with_a_record(&["get_order"]));
    let digest = digest(&tree, Some(Severity::Medium), Some(BASELINE));
    insta::assert_snapshot!("first_screen", text(&digest, false));
    insta::assert_snapshot!("verbose", text(&digest, true));
}

#[test]
fn markup_stays_text_in_every_output() {
    let both = [full_of_markup(), of_every_part(sample())].map(|tree| {
        let mut then = tree.clone();
        let name = tree["tools"]["names"][0].as_str().unwrap();
        then["tools"]["names"][0] = json!(format!("gone_{name}"));
        digest_with(&tree, |it| {
            it.earlier = Some(Earlier {
                report: report(&then),
                allows_breaking: false,
            })
        })
    });
    assert_eq!(both[0].causes[0].code, "breaking-change");
    for is_verbose in [false, true] {
        markup::assert_text_at_a_terminal(&terminal::render(&both[0], is_verbose).unwrap());
        assert!(
            !text(&both[0], is_verbose)
                .lines()
                .any(|it| it.trim_start().starts_with('#'))
        );
    }
    markup::assert_text_in_xml(both.each_ref().map(|it| junit::render(it).unwrap()));
    markup::assert_text_in_markdown(both.each_ref().map(|it| markdown::render(it, 0)));
    markup::assert_text_in_html(both.each_ref().map(|it| html::render(it).unwrap()));
}

#[test]
fn outside_its_fences_the_prompt_holds_nothing_that_a_server_chose() {
    let unfenced = |tree: Value| {
        let text = prompt::render(&digest(&tree, None, None)).unwrap();
        let (mut outside, mut inside, mut is_fenced) = (Vec::new(), String::new(), false);
        for event in Parser::new(&text) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_fenced = true,
                Event::End(TagEnd::CodeBlock) => is_fenced = false,
                Event::Text(data) if is_fenced => inside += &data,
                other => outside.push(format!("{other:?}")),
            }
        }
        (outside, inside)
    };
    let (planted, clean) = (
        unfenced(full_of_markup()),
        unfenced(of_every_part(sample())),
    );
    assert_eq!(planted.0, clean.0);
    assert!(planted.1.contains("# planted") && clean.1.contains("Internal Server Error"));
}

#[rstest]
#[case(Severity::High, None, false)]
#[case(Severity::High, Some(BASELINE.into()), true)]
#[case::one_of_two_tools_is_new(Severity::Medium, Some(BASELINE.into()), false)]
#[case::it_has_grown_graver(
    Severity::High,
    Some(entry("code = 'origin-unchecked'\nseverity = 'low'")),
    false
)]
#[case::it_is_in_no_tool(
    Severity::High,
    Some(entry("code = 'origin-unchecked'\ntool = '*'")),
    false
)]
fn the_gate_and_junit_count_new_findings_alone(
    #[case] fail_on: Severity,
    #[case] baseline: Option<String>,
    #[case] passes: bool,
) {
    let digest = digest(&sample(), Some(fail_on), baseline.as_deref());
    assert_eq!(digest.gate.as_ref().unwrap().passed, passes);
    assert_eq!(
        junit::render(&digest).unwrap().contains("<failure"),
        !passes
    );
}

#[rstest]
#[case("got_in", false, "not checked")]
#[case("interrupted", true, "not checked to the end")]
#[case("cut_short", true, "not checked to the end")]
fn a_part_of_a_check_passes_nothing(#[case] key: &str, #[case] value: bool, #[case] state: &str) {
    let mut tree = sample();
    (tree[key], tree["findings"]) = (json!(value), json!([]));
    let digest = digest(&tree, Some(Severity::High), Some(BASELINE));
    assert!(!digest.gate.as_ref().unwrap().passed && digest.stale.is_empty());
    assert!(digest.areas.iter().all(|it| it.state == state));
    assert!(junit::render(&digest).unwrap().contains("<error"));
}
