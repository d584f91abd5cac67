use rstest::rstest;
use serde_json::json;

use super::*;
use crate::judge::rule::Rule::{BudgetRequests, ReportLog, ReportSchema, ScopeHttps};
use crate::run::results::Status::{Error, Failed, KnownFailure, Passed, Skipped};

const SAMPLE: &str = include_str!("../../../tests/samples/baseline-v1.toml");
/// The sample excuses `budget.requests` in the one, and everything in the other.
const BY_RULE: &str = "auth/healthy";
const WHOLE: &str = "transport/legacy-sse";

fn parse(text: &str) -> Result<Baseline> {
    Baseline::parse(Source::new("b.toml", text))
}

fn result(id: &str, status: Status, broken: &[Rule]) -> ScenarioResult {
    let failure = |rule| json!({"rule": rule, "message": "it said \"no\"\n"});
    serde_json::from_value(json!({
        "id": id, "status": status, "failures": broken.iter().map(failure).collect::<Vec<_>>(),
        "title": "", "why": "", "wire": [], "attempts": [], "stderr": "", "repeat": "", "duration_ms": 0,
    }))
    .unwrap()
}

fn is_stale(result: &ScenarioResult) -> bool {
    result
        .reason
        .as_ref()
        .is_some_and(|reason| reason.contains("stale entry"))
}

#[rstest]
#[case::its_rule(BY_RULE, Failed, &[BudgetRequests], KnownFailure, false)]
#[case::one_rule_more(BY_RULE, Failed, &[BudgetRequests, ScopeHttps], Failed, false)]
#[case::only_another_rule(BY_RULE, Failed, &[ScopeHttps], Failed, true)]
#[case::rule_mended(BY_RULE, Passed, &[], Failed, true)]
#[case::any_rule(WHOLE, Failed, &[ScopeHttps, ReportLog], KnownFailure, false)]
#[case::scenario_mended(WHOLE, Passed, &[], Failed, true)]
#[case::skipped(BY_RULE, Skipped, &[], Skipped, false)]
#[case::skip_forbidden(WHOLE, Failed, &[], Failed, false)]
#[case::harness_error(WHOLE, Error, &[], Error, false)]
#[case::unlisted("open/healthy", Failed, &[BudgetRequests], Failed, false)]
#[case::unlisted_and_passed("open/healthy", Passed, &[], Passed, false)]
fn applies(
    #[case] id: &str,
    #[case] before: Status,
    #[case] broken: &[Rule],
    #[case] after: Status,
    #[case] stale: bool,
) {
    let mut result = result(id, before, broken);
    parse(SAMPLE).unwrap().apply(&mut result);
    assert_eq!((result.status, is_stale(&result)), (after, stale));
}

#[test]
fn a_rule_that_was_not_judged_is_not_stale() {
    let baseline = || parse(&SAMPLE.replace("budget.requests", "report.log")).unwrap();
    let mut passed = result(BY_RULE, Passed, &[]);
    baseline().judging(&[ScopeHttps]).apply(&mut passed);
    assert_eq!(passed.status, Passed);
    let mut unreadable = result(BY_RULE, Failed, &[ReportSchema]);
    baseline().apply(&mut unreadable);
    assert!(!is_stale(&unreadable));
}

#[rstest]
#[case("", "b.toml:1: missing field `schema_version`")]
#[case("schema_version = 2\nnew = 1", "b.toml:1: schema_version is 2")]
#[case(&SAMPLE.replace("rule =", "rules ="), "b.toml:7: unknown field `rules`")]
#[case(&SAMPLE.replace("The SDK reads every document.", " "), "b.toml:8: reason: say why")]
#[case(&SAMPLE.replace("reason = '", "# '"), "b.toml:10: missing field `reason`")]
#[case(&format!("{SAMPLE}[[known]]\nscenario = '{WHOLE}'\nreason = 'x'"), "b.toml:14: a second entry")]
fn refuses_a_malformed_file(#[case] text: &str, #[case] start: &str) {
    let error = parse(text).err().unwrap().to_string();
    assert!(error.starts_with(start), "{error}");
}

fn updated(text: &str, results: &[ScenarioResult]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("b.toml");
    std::fs::write(&path, text).unwrap();
    Baseline::update(&path, Rule::ALL, &ids(), results).unwrap();
    std::fs::read_to_string(path).unwrap()
}

#[rstest]
fn an_update_keeps_reasons_comments_and_line_ends(#[values("\n", "\r\n")] line_end: &str) {
    let sample = SAMPLE.replace("\r\n", "\n");
    let results = [
        result(BY_RULE, Failed, &[BudgetRequests, ScopeHttps, ScopeHttps]),
        result(WHOLE, Passed, &[]),
    ];
    let kept = sample.rsplit_once("[[known]]").unwrap().0;
    let expected = format!(
        "{kept}[[known]]\nscenario = \"auth/healthy\"\nrule = \"scope.https\"\n\
         reason = 'Not yet explained: it said \"no\"\\n'\n"
    );
    assert_eq!(
        updated(&sample.replace('\n', line_end), &results),
        expected.replace('\n', line_end)
    );
}

#[test]
fn an_update_learns_nothing_from_a_skip_or_an_error() {
    let results = [
        result(BY_RULE, Skipped, &[]),
        result(WHOLE, Error, &[]),
        result("open/healthy", Error, &[]),
    ];
    assert_eq!(updated(SAMPLE, &results), SAMPLE);
}

#[rstest]
#[case("known = []")]
#[case("known = [{ scenario = 'a', reason = 'mended' }] # all")]
#[case("known = [\n  { scenario = 'a', reason = 'mended' }, # old\n]")]
fn an_update_edits_an_inline_list(#[case] list: &str) {
    let results = [result("a", Passed, &[]), result("b", Failed, &[ScopeHttps])];
    let text = updated(&format!("schema_version = 1\n{list}\n"), &results);
    let entries = parse(&text).unwrap().entries;
    let scenarios: Vec<_> = entries.values().map(|it| &it.entry.scenario).collect();
    assert_eq!(scenarios, ["b"]);
}

const GLOBS: &str = "schema_version = 1
[[known]]
scenario = 'a/*'
rule = 'scope.*'
reason = 'wide'
[[known]]
scenario = 'a/1'
rule = 'budget.*'
reason = 'narrow'
";

fn ids() -> Vec<String> {
    ["a/1", "a/2", "b/1"].map(String::from).into()
}

#[rstest]
#[case::by_both_globs("a/2", &[ScopeHttps], KnownFailure, Some("wide"))]
#[case::by_two_entries("a/1", &[BudgetRequests, ScopeHttps], KnownFailure, Some("narrow; wide"))]
#[case::another_rule("a/2", &[BudgetRequests], Failed, None)]
#[case::another_scenario("b/1", &[ScopeHttps], Failed, None)]
#[case::a_glob_of_rules_is_mended("a/1", &[ScopeHttps], Failed, Some("b.toml:7: stale entry"))]
fn a_glob_excuses_what_it_fits(
    #[case] id: &str,
    #[case] broken: &[Rule],
    #[case] after: Status,
    #[case] reason: Option<&str>,
) {
    let mut result = result(id, Failed, broken);
    parse(GLOBS).unwrap().apply(&mut result);
    let start = result.reason.as_deref().and_then(|it| it.split(',').next());
    assert_eq!((result.status, start), (after, reason));
}

#[rstest]
#[case::all_are_mended(Some(result("a/2", Passed, &[])), true)]
#[case::one_still_fails(Some(result("a/2", Failed, &[ScopeHttps])), false)]
#[case::one_is_in_another_shard(None, false)]
#[case::one_was_not_run(Some(result("a/2", Skipped, &[])), false)]
#[case::one_met_an_error(Some(result("a/2", Error, &[])), false)]
fn a_glob_is_stale_only_if_all_that_it_fits_show_it(
    #[case] second: Option<ScenarioResult>,
    #[case] stale: bool,
) {
    let mut results = vec![result("a/1", Failed, &[BudgetRequests])];
    results.extend(second);
    let text = updated(GLOBS, &results);
    assert_eq!((text != GLOBS, !text.contains("a/*")), (stale, stale));

    let baseline = parse(GLOBS).unwrap();
    for result in &mut results {
        baseline.apply(result);
    }
    baseline.apply_stale_globs(&ids(), &mut results);
    assert_eq!(is_stale(&results[0]), stale);
    assert_eq!(results[0].status, if stale { Failed } else { KnownFailure });
}

#[rstest]
#[case("a/*", "c/*", "b.toml:3: no scenario c/*")]
#[case(
    "a/*",
    "a/[",
    "b.toml:3: no scenario a/[, which is no glob either: unclosed"
)]
#[case("scope.*", "scopes.*", "b.toml:4: no rule scopes.*")]
fn a_glob_that_fits_nothing_is_misspelt(#[case] old: &str, #[case] new: &str, #[case] start: &str) {
    let problems = parse(&GLOBS.replace(old, new)).unwrap().misspelt(&ids());
    assert!(
        problems.len() == 1 && problems[0].starts_with(start),
        "{problems:?}"
    );
}

/// Were the file read again for each message, this would take many minutes.
#[test]
fn thousands_of_entries_each_get_their_line() {
    let ids: Vec<_> = (0..2000).map(|n| format!("own/{n}")).collect();
    let entry = |id: &String| {
        format!(
            "[[known]]\nscenario = '{id}'\nreason = 'x'\n[[known]]\nscenario = '{id}x'\nreason = 'x'\n"
        )
    };
    let text = format!(
        "schema_version = 1\n{}",
        String::from_iter(ids.iter().map(entry))
    );
    let baseline = parse(&text).unwrap();
    let problems = baseline.misspelt(&ids);
    assert_eq!(
        problems[0],
        "b.toml:6: no scenario own/0x; did you mean own/0?"
    );
    assert_eq!(problems[1999], "b.toml:12000: no scenario own/1999x");

    let mut results: Vec<_> = ids.iter().map(|id| result(id, Passed, &[])).collect();
    assert_eq!(updated(&text, &results).matches("[[known]]").count(), 2000);
    for result in &mut results {
        baseline.apply(result);
    }
    assert!(results.iter().all(is_stale));
}
