use std::path::Path;

use coldconnect_golden::Finding;

use super::*;

/// How many entries were added, and how many removed.
fn update(path: &Path, findings: &[Finding]) -> (usize, usize) {
    let changes = KnownFindings::update(path, findings, |new| group(new, |_| true), |_, _, _| true);
    changes.map(|it| (it.added, it.removed)).unwrap()
}

fn unexcused(tree: &Value, baseline: &str) -> usize {
    let digest = digest(tree, None, Some(baseline));
    digest.causes.len() - digest.with_standing(Standing::Known).count()
}

fn bare_tools(names: &[&str]) -> Value {
    let tool = |name| json!({ "name": name, "title": "A", "description": "Returns a row.", "inputSchema": { "type": "object" } });
    of_tools(names.iter().map(tool).collect())
}

#[test]
fn a_cause_has_one_entry_which_follows_its_tools() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "schema_version = 1\n").unwrap();
    let updated = |names: &[&str]| {
        let changes = update(file.path(), &report(&bare_tools(names)).findings);
        let text = std::fs::read_to_string(&file).unwrap();
        assert_eq!(unexcused(&bare_tools(names), &text), 0, "{text}");
        (changes, text.matches("[[finding]]").count(), text)
    };
    let (changes, entries, text) = updated(&["get_a", "get_b", "get_c", "get_d"]);
    assert_eq!((changes, entries), ((1, 0), 1), "{text}");
    assert_eq!(unexcused(&bare_tools(&["get_a", "get_new"]), &text), 1);
    let stale = digest(&bare_tools(&["get_a", "get_b", "get_d"]), None, Some(&text)).stale;
    assert!(
        stale[0].ends_with(" in get_c is no longer found"),
        "{stale:?}"
    );

    std::fs::write(&file, text.replace("\"get_b\",", "# Ada's.\n  \"get_b\",")).unwrap();
    let (changes, entries, text) = updated(&["get_b", "get_e"]);
    assert_eq!((changes, entries), ((1, 1), 1));
    assert!(
        text.contains("# Ada's.") && !text.contains("get_a"),
        "{text}"
    );

    // What the owner has explained does not take in another tool.
    std::fs::write(&file, text.replace("Not yet explained", "Accepted")).unwrap();
    assert_eq!(updated(&["get_b", "get_e", "get_f"]).1, 2);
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
#[case("code = 'stack-trace'\ntool = []", "known.toml:4: ")]
#[case("code = 'stack-trace'\ntool = 'a['", "known.toml:4: tool: not a glob")]
#[case(
    "code = 'stack-trace'\nname = 'a'",
    "known.toml:4: unknown field `name`"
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
    let changes = update(file.path(), &findings);
    assert_eq!(changes, (2, 1));

    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.starts_with(BASELINE), "{text}");
    let new_in = |tree| unexcused(tree, &text);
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
    update(&path, &report(&breaking("ping")).findings);
    let text = std::fs::read_to_string(&path).unwrap();
    let new_in = |id| unexcused(&breaking(id), &text);
    assert_eq!((new_in("ping"), new_in("error-id")), (0, 1));
}
