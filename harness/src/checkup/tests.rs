use coldconnect_golden::{Area, Report, Severity};
use coldconnect_scenarios::Source;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use rstest::rstest;
use serde_json::{Value, json};

use super::digest::{Digest, Invocation};
use super::output::{html, json, junit, markdown, prompt, terminal};
use crate::output::markup;
use crate::run::baseline::KnownFindings;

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

fn full_of_markup() -> Value {
    let mut tree = sample();
    tree["unmarked"] = json!(["get_order"]);
    markup::plant(&mut tree, &["outcome", "code", "area", "severity"]);
    tree
}

fn report(tree: &Value) -> Report {
    serde_json::from_value(tree.clone()).unwrap()
}

fn known(text: &str) -> anyhow::Result<KnownFindings> {
    KnownFindings::parse(Source::new("known.toml", text))
}

fn digest(tree: &Value, fail_on: Option<Severity>, baseline: Option<&str>) -> Digest {
    let invocation = Invocation {
        file: None,
        areas: Area::USUAL.to_vec(),
        fail_on,
        baseline: baseline.map(|text| known(text).unwrap()),
        repeat: "coldconnect check http://127.0.0.1:3000/mcp".into(),
    };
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
        ("bad-input-crash", "2 tools", 1),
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
    assert_eq!(Vec::from_iter(crashes.map(|it| it.tool_count)), [0, 1]);
}

#[test]
fn text_of_every_part() {
    let text = terminal::render(&digest(
        &with_a_record(&["get_order"]),
        Some(Severity::Medium),
        Some(BASELINE),
    ));
    insta::assert_snapshot!(anstream::adapter::strip_str(&text.unwrap()).to_string());
}

#[test]
fn markup_stays_text_in_every_output() {
    let mut plain = sample();
    plain["unmarked"] = json!(["get_order"]);
    let both = [full_of_markup(), plain].map(|it| digest(&it, Some(Severity::High), None));
    markup::assert_text_at_a_terminal(&terminal::render(&both[0]).unwrap());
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
    let (planted, clean) = (unfenced(full_of_markup()), unfenced(sample()));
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

#[rstest]
#[case("code = 'wrong-key-accepted'", true)]
#[case("code = 'bad-input-crash'\ntool = 'add_note'", true)]
#[case::it_is_found("code = 'bad-input-crash'\ntool = 'get_order'", false)]
#[case("code = 'allowed-value-refused'\ntool = 'add_note'", true)]
#[case::a_part_was_left_out("code = 'allowed-value-refused'\ntool = 'get_*'", false)]
#[case::there_was_no_sign_in("code = 'refresh-failed'", false)]
fn an_entry_is_stale_only_where_the_check_looked(#[case] keys: &str, #[case] is_stale: bool) {
    let mut tree = with_a_record(&[]);
    tree["not_checked"][0]["part_of"] = json!("values");
    let stale = digest(&tree, None, Some(&entry(keys))).stale;
    assert_eq!(stale.len(), usize::from(is_stale), "{stale:?}");
}

#[rstest]
#[case("code = 'bad-input-hang'\ntool = 'get_order'", false)]
#[case("code = 'read-only-writes'\ntool = 'get_*'", false)]
#[case("code = 'bad-input-hang'\ntool = 'add_note'", true)]
#[case("code = 'tool-output-wrong'\ntool = 'get_order'", false)]
#[case("code = 'timeout'\ntool = 'get_order'", false)]
#[case("code = 'stack-trace'", false)]
#[case("code = 'tool-inputs-unclear'\ntool = 'get_order'", true)]
#[case("code = 'wrong-key-accepted'", true)]
fn a_tool_that_was_not_called_keeps_the_entries_that_take_a_call(
    #[case] keys: &str,
    #[case] is_stale: bool,
) {
    let tree = with_a_record(&["get_order"]);
    let stale = digest(&tree, None, Some(&entry(keys))).stale;
    assert_eq!(stale.len(), usize::from(is_stale), "{stale:?}");
}

#[rstest]
#[case(
    "code = 'stak-trace'",
    "known.toml:3: no finding code stak-trace; did you mean stack-trace?"
)]
#[case("code = 'stack-trace'\ntool = 'a['", "known.toml:4: tool: not a glob")]
#[case(
    "code = 'stack-trace'\ntools = 'a'",
    "known.toml:4: unknown field `tools`"
)]
#[case(
    "code = 'stack-trace'\nreason = ' '\n[[finding]]\ncode = 'timeout'",
    "known.toml:4: reason: say why"
)]
fn a_bad_baseline_names_its_line(#[case] keys: &str, #[case] start: &str) {
    let error = known(&entry(keys)).err().unwrap().to_string();
    assert!(error.starts_with(start), "{error}");
}

#[test]
fn an_update_excuses_each_tool_by_its_exact_name_and_keeps_what_was_written() {
    let mut tree = sample();
    tree["findings"][2]["tool"] = json!(r"s*\[{");
    let file = tempfile::NamedTempFile::new().unwrap();
    let stale = "\n[[finding]]\ncode = 'stack-trace'\nreason = 'Gone.'\n";
    std::fs::write(&file, format!("{BASELINE}{stale}")).unwrap();
    let findings = report(&tree).findings;
    let changes = KnownFindings::update(file.path(), &findings, |_, _, _| true).unwrap();
    assert_eq!((changes.added, changes.removed), (2, 1));

    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.starts_with(BASELINE), "{text}");
    let new_in = |tree| digest(tree, None, Some(&text)).new_causes().count();
    assert_eq!((new_in(&tree), new_in(&sample())), (0, 1));
}

#[test]
fn to_accept_one_requirement_excuses_no_other() {
    let breaking = |id: &str| {
        let mut tree = sample();
        tree["findings"] = json!([{ "code": "requirement-broken", "detail": { "cause": id } }]);
        tree
    };
    let file = tempfile::tempdir().unwrap();
    let path = file.path().join("known.toml");
    KnownFindings::update(&path, &report(&breaking("ping")).findings, |_, _, _| true).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    let new_in = |id| {
        digest(&breaking(id), None, Some(&text))
            .new_causes()
            .count()
    };
    assert_eq!((new_in("ping"), new_in("error-id")), (0, 1));
}
