use serde_json::{Value, json};

use super::*;

const CRAWL: &str = include_str!("../../tests/samples/crawl-v1.jsonl");

fn run_of(text: &str) -> Result<Run> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Run::read(&[file.path().into()], &tables::figures()?, true)
}

fn rendered(now: &str, then: Option<&str>, render: fn(&Summary) -> Result<String>) -> String {
    let (now, then) = (run_of(now).unwrap(), then.map(|it| run_of(it).unwrap()));
    let figures = tables::figures().unwrap();
    render(&Summary::of(&now, then.as_ref(), &figures)).unwrap()
}

/// A line for each endpoint of each figure of one table.
fn listed(table: &str, now: &str, then: Option<&str>) -> Vec<String> {
    let text = rendered(now, then, render::csv);
    let rows = csv::Reader::from_reader(text.as_bytes()).into_records();
    let rows = rows.flatten().filter(|it| it[0] == *table && it[3] != *"0");
    rows.map(|it| format!("{} {} {}", &it[1], &it[4], &it[5]).trim().into())
        .collect()
}

fn report(url: &str, outcome: &str, codes: &[&str]) -> Value {
    let findings = Vec::from_iter(codes.iter().map(|code| json!({ "code": code })));
    json!({ "schema_version": 1, "url": url, "outcome": outcome, "findings": findings })
}

fn with_tools(url: &str, names: &[&str], digests: &[&str], is_complete: bool) -> Value {
    let mut report = report(url, "open", &[]);
    report["tools"] = json!({ "names": names, "digests": digests, "complete": is_complete });
    report
}

fn lines(reports: &[Value]) -> String {
    reports.iter().map(|it| format!("{it}\n")).collect()
}

#[test]
fn a_stored_crawl_is_counted() {
    let figures = |table| {
        let lines = listed(table, CRAWL, None);
        Vec::from_iter(
            lines
                .iter()
                .map(|it| it.split(' ').next().unwrap().to_owned()),
        )
    };
    assert_eq!(figures("groups"), ["list", "challenge", "neither"]);
    assert_eq!(figures("metadata"), ["no-pointer"]);
    assert_eq!(figures("keys"), ["key"]);
    assert_eq!(figures("unreported"), ["bad-line", "left-alone"]);
}

#[test]
fn bad_lines_are_listed_in_the_order_of_their_file() {
    let bad =
        |line| json!({ "unvisited": "bad-line", "place": format!("l:{line}"), "cause": "no" });
    assert_eq!(
        listed("unreported", &lines(&[40, 7, 100, 9].map(bad)), None),
        [7, 9, 40, 100].map(|line| format!("bad-line l:{line} no"))
    );
}

#[test]
fn reports_are_read_in_any_layout_and_a_broken_one_takes_no_other_with_it() {
    let [a, b] = ["a", "b"].map(|url| report(url, "open", &[]));
    for text in [
        format!("\u{feff}{a}\r\n\r\n\u{feff}{b}"),
        format!("{a:#}\n{b:#}\n"),
        format!("{a}{b}"),
        format!("{a:#}{b:#}"),
        format!("{:#}", json!([a, b])),
        format!("{a}\n{{\"schema_version\":1,\"url\n{b}\n"),
        format!("{a:#}\n{{\n  \"url\": [\n{b:#}\n"),
    ] {
        assert_eq!(
            listed("groups", &text, None),
            ["list a", "list b"],
            "{text}"
        );
    }
    let error = run_of("{\"url\": \"a\"}").err().unwrap().to_string();
    assert!(error.contains(":1: not a version 1 report"), "{error}");
}

#[test]
fn a_handshake_alone_is_no_tool_list() {
    let text = lines(&[
        with_tools("empty", &[], &[], true),
        with_tools("failed", &[], &[], false),
        with_tools("part", &["a"], &[], false),
    ]);
    let expected = ["list empty", "list part", "neither failed"];
    assert_eq!(listed("groups", &text, None), expected);
}

#[test]
fn the_later_report_on_an_endpoint_counts() {
    let text = lines(&[report("a", "failed", &[]), report("a", "open", &[])]);
    assert_eq!(listed("groups", &text, None), ["list a"]);
    assert_eq!(run_of(&text).unwrap().replaced, 1);
}

#[test]
fn what_changed_is_listed_and_what_went_unseen_is_not() {
    let then = lines(&[
        report("dies", "open", &[]),
        report("recovers", "failed", &["unreachable"]),
        report("worsens", "auth-required", &[]),
        report("improves", "auth-required", &["issuer-unreachable"]),
        report("stalls", "auth-required", &["issuer-unreachable"]),
        report("closes", "open", &[]),
        report("slows", "open", &[]),
        report("leaves", "open", &[]),
        report("rests", "open", &[]),
        with_tools("edits", &["a", "b", "c"], &["1", "2", "3"], true),
        with_tools("is-cut", &["a", "b"], &["1", "2"], true),
        with_tools("has-no-digests", &["a"], &[], true),
    ]);
    let now = lines(&[
        report("dies", "failed", &["unreachable"]),
        report("recovers", "open", &[]),
        report("worsens", "auth-required", &["issuer-unreachable"]),
        report("improves", "auth-required", &[]),
        report("stalls", "auth-required", &["timeout"]),
        report("closes", "auth-required", &[]),
        report("slows", "open", &["slow-reply"]),
        report("joins", "open", &[]),
        json!({ "unvisited": "left-alone", "place": "list:1", "url": "rests", "cause": "429" }),
        with_tools("edits", &["d", "c", "b"], &["4", "3", "5"], true),
        with_tools("is-cut", &["a"], &["1"], false),
        with_tools("has-no-digests", &["a"], &["1"], true),
    ]);
    let changes = listed("changes", &now, Some(&then));
    let expected = [
        "broken dies was open, is failed, unreachable",
        "broken stalls timeout",
        "broken worsens issuer-unreachable",
        "mended improves issuer-unreachable",
        "mended recovers was failed, is open",
        "access closes was open, is auth-required",
        "findings-added slows slow-reply",
        "tools-added edits d",
        "tools-removed edits a",
        "tools-reworded edits b",
        "new joins open",
        "gone leaves open",
    ];
    assert_eq!(changes, expected);
}

#[test]
fn a_servers_text_stays_text() {
    let name = "=1+1;@a\u{1b}[2J\n<b>";
    let url = "+<b>?token=hunter2";
    let then = lines(&[with_tools(url, &[], &[], true)]);
    let mut now = with_tools(url, &[name], &[], true);
    now["findings"] = json!([{ "code": name }]);
    let shown = |render| rendered(&now.to_string(), Some(&then), render);

    let sheet = shown(render::csv);
    assert!(sheet.contains("'=1+1;'@a"), "{sheet}");
    for cell in sheet.split([',', ';', '\n']) {
        assert!(
            !cell.trim_matches('"').starts_with(['=', '+', '@']),
            "{cell}"
        );
    }
    let page = shown(render::page);
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>"));
    let text = shown(|summary| Ok(render::text(summary, true)));
    for output in [sheet, page, text, shown(render::json)] {
        assert!(output.contains("=1+1"));
        assert!(!output.contains("\u{1b}[2J") && !output.contains("hunter2"));
    }
}

#[test]
fn a_failure_on_our_side_breaks_and_mends_nothing() {
    let then = lines(&[
        report("a", "open", &[]),
        report("b", "open", &[]),
        report("c", "failed", &["network-failed"]),
    ]);
    let now = lines(&[
        report("a", "failed", &["proxy-failed"]),
        json!({ "unvisited": "our-side", "place": "list:2", "url": "b", "cause": "down" }),
        report("c", "open", &[]),
    ]);
    assert_eq!(listed("changes", &now, Some(&then)), [""; 0]);
    assert_eq!(listed("groups", &now, None), ["list c"]);
    let expected = ["our-side a proxy-failed", "our-side b down"];
    assert_eq!(listed("unreported", &now, None), expected);
}

#[test]
fn a_call_that_was_not_made_breaks_and_mends_nothing() {
    let at = |code, request, rpc| json!({ "code": code, "evidence": { "request": request, "rpc": rpc } });
    let mut guarded = report("guarded", "open", &[]);
    guarded["findings"] = json!([
        at("tool-contradiction", 2, "tools/list"),
        at("auth-late", 3, "tools/call"),
        at("resource-mismatch", 4, ""),
    ]);
    let called = lines(&[guarded, report("wrong", "open", &["tool-output-wrong"])]);
    let uncalled = lines(&[
        report("guarded", "open", &["tool-exposes-secrets"]),
        report("wrong", "open", &[]),
    ]);
    let changes = |now, then| listed("changes", now, Some(then));
    assert_eq!(
        changes(&uncalled, &called),
        ["mended guarded tool-contradiction"]
    );
    assert_eq!(
        changes(&called, &uncalled),
        ["broken guarded tool-contradiction"]
    );
    assert_eq!(
        listed("calls", &called, None),
        ["called guarded", "called wrong"]
    );
    assert_eq!(
        listed("calls", &uncalled, None),
        ["not-called guarded", "not-called wrong"]
    );
}
