use super::*;

/// Forty tools with no hints, no titles and no words on their inputs.
fn paperwork() -> Value {
    let input = json!({ "type": "object", "properties": { "q": {} }, "required": ["q"] });
    let tool = |at| json!({ "name": format!("get_{at}"), "description": "Returns a row.", "inputSchema": input });
    of_tools((0..40).map(tool).collect())
}

fn crash(tool: usize, cause: &str, fix: &str) -> Value {
    json!({
        "code": "bad-input-crash", "tool": format!("get_{tool}"), "note": "It crashed.", "fix": fix,
        "quotes": ["Invalid input:\n  q\n    is missing"], "detail": { "cause": cause },
        "evidence": { "request": 0, "rpc": "tools/call" },
    })
}

#[test]
fn a_store_is_one_line_and_gates_only_when_it_is_named() {
    let with = |stores: &[Area]| {
        digest_with(&paperwork(), |it| {
            (it.fail_on, it.stores) = (
                Some(Severity::Medium),
                Stores {
                    submitted_to: stores.to_vec(),
                    checked: Vec::new(),
                },
            )
        })
    };
    let unnamed = with(&[]);
    assert!(unnamed.gate.as_ref().unwrap().passed);
    assert!(!junit::render(&unnamed).unwrap().contains("<failure"));
    for shown in [text(&unnamed, false), prompt::render(&unnamed).unwrap()] {
        assert!(
            shown.contains("It breaks 1 rule of ChatGPT's and 2 rules of Claude's."),
            "{shown}"
        );
        assert!(
            !shown.contains("hint-missing") && !shown.contains("hints-missing"),
            "{shown}"
        );
    }
    let entries =
        |it: &Digest| Vec::from_iter(it.with_standing(Standing::Main).map(|it| it.code.clone()));
    let named = with(&[Area::OpenaiStore]);
    assert!(!named.gate.as_ref().unwrap().passed);
    assert_eq!(entries(&named), ["openai-hints-missing"]);
    let both = with(&[Area::OpenaiStore, Area::AnthropicStore]);
    assert_eq!(
        entries(&both),
        ["openai-hints-missing", "anthropic-title-missing"]
    );
    assert_eq!(
        both.causes[0].also,
        ["anthropic-hint-missing", "tool-annotations-missing"]
    );
}

#[test]
fn a_busy_result_fits_on_a_screen_with_what_breaks_first() {
    let mut tree = of_every_part(paperwork());
    let findings = tree["findings"].as_array_mut().unwrap();
    findings.extend((0..40).map(|tool| crash(tool, "missing-input", "Check it.")));
    findings.extend(sample()["findings"].as_array().unwrap().last().cloned());
    let shown = text(&digest_with(&tree, |_| ()), false);
    assert!(shown.lines().count() <= 40, "{shown}");
    assert_eq!(shown.lines().nth(3), Some("HIGH origin-unchecked"));
    let entry = "MEDIUM bad-input-crash in get_0, get_1, get_2 and 37 more";
    assert!(
        shown.contains(entry)
            && shown.contains("\n  > Invalid input: q is missing\n  Fix: Check it."),
        "{shown}"
    );
}

#[test]
fn findings_are_one_cause_if_one_repair_mends_them() {
    let mut tree = sample();
    let broken = |id| json!({ "code": "requirement-broken", "detail": { "cause": id } });
    tree["findings"] = json!([
        crash(0, "missing-input", "Check it."),
        crash(1, "mistyped-input", "Check it."),
        crash(2, "missing-input", "Check q."),
        crash(3, "made-up", "Catch it."),
        broken("ping"),
        broken("error-id"),
    ]);
    let titles = Vec::from_iter(
        digest_with(&tree, |_| ())
            .causes
            .iter()
            .map(|it| it.title()),
    );
    let expected = [
        "bad-input-crash in get_0, get_1, get_2",
        "bad-input-crash in get_3",
        "requirement-broken (ping)",
        "requirement-broken (error-id)",
    ];
    assert_eq!(titles, expected);
}

#[test]
fn a_low_finding_that_fails_the_gate_has_an_entry() {
    let shown = |fail_on| text(&digest(&paperwork(), Some(fail_on), None), false);
    assert!(shown(Severity::Low).contains("\nLOW tool-inputs-unclear in get_0"));
    assert!(!shown(Severity::Medium).contains("\nLOW "));
}

#[test]
fn the_page_leads_from_a_tool_to_its_findings_and_keeps_line_breaks() {
    let mut tree = paperwork();
    tree["findings"] = json!([crash(7, "missing-input", "Check it.")]);
    tree["left_on_server"] = sample()["left_on_server"].take();
    let page = html::render(&digest_with(&tree, |_| ())).unwrap();
    let place = |text| page.find(text).unwrap();
    assert!(place("It may have left 1 thing") < place(r#"id="bad-input-crash-medium""#));
    assert!(place("<code>get_7</code></td>") < place(r##"href="#bad-input-crash-medium""##));
    assert!(page.contains("Invalid input:\n  q\n") && !page.contains(r"\n"));
}

#[test]
fn a_task_fails_no_build_by_itself_and_an_unverified_one_has_not_passed() {
    let mut tree = of_every_part(with_a_record(&[]));
    (tree["findings"], tree["tasks"][0]["result"]) = (json!([]), json!("unverified"));
    let xml = junit::render(&digest_with(&tree, |_| ())).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let is_skipped = |name| {
        let mut all = document.descendants();
        let case = all.find(|it| it.attribute("name") == Some(name)).unwrap();
        case.children().any(|it| it.has_tag_name("skipped"))
    };
    assert!(is_skipped("task: find-order") && !is_skipped("task: search"));
    assert!(!xml.contains("<failure"));
    assert!(!text(&digest_with(&sample(), |_| ()), true).contains("happy-path"));
}

#[test]
fn the_first_screen_says_what_was_not_read_back_and_why_a_check_stopped() {
    let gap = |check, reason| json!({ "area": "protocol", "check": check, "reason": reason });
    let mut tree = sample();
    tree["not_checked"] = json!([
        { "area": "contract", "check": "its write", "tool": "add_note", "reason": "No.", "part_of": "life-cycle" },
        gap("a prompt", "It may act."),
        gap("streams", "It is blocked."),
        gap("revisions", "It is blocked."),
    ]);
    let shown = text(&digest_with(&tree, |_| ()), false);
    assert!(
        shown.contains("The writes of 1 tool were not read back.\n             add_note\n"),
        "{shown}"
    );
    assert!(!shown.contains("Not checked"), "{shown}");
    tree["cut_short"] = json!(true);
    let shown = text(&digest_with(&tree, |_| ()), false);
    assert!(
        shown.contains("has not passed.\n             streams: It is blocked.\n"),
        "{shown}"
    );
}

#[test]
fn a_reply_over_stdio_is_not_said_to_be_missing() {
    let mut tree = sample();
    (tree["url"], tree["command"]) = (Value::Null, json!("node server.js"));
    tree["findings"][1]["evidence"]["status"] = Value::Null;
    let shown = text(&digest_with(&tree, |_| ()), true);
    assert!(
        shown.contains("body     Internal") && !shown.contains("none came"),
        "{shown}"
    );
}

#[test]
fn a_dry_run_says_why_a_task_cannot_run_and_what_it_would_cost() {
    let mut tree = of_every_part(sample());
    (tree["plan"], tree["models"][0]["estimated_tokens"]) = (json!([]), json!(9000));
    let shown = text(&digest_with(&tree, |_| ()), false);
    assert!(shown.contains("find-order: The id is unclear."), "{shown}");
    assert!(
        shown.contains("at 127.0.0.1: about 9,000 tokens"),
        "{shown}"
    );
}

#[test]
fn a_mild_case_of_a_grave_fault_is_put_in_words() {
    let mut tree = paperwork();
    let died =
        json!({ "code": "server-died", "severity": "low", "note": "It ended on malformed JSON." });
    tree["findings"].as_array_mut().unwrap().push(died);
    let shown = text(&digest_with(&tree, |_| ()), false);
    assert!(
        shown.contains("  server-died: It ended on malformed JSON.\nStores"),
        "{shown}"
    );
}

#[test]
fn a_store_that_the_owner_submits_to_fails_the_usual_gate() {
    let submitting = digest_with(&paperwork(), |it| {
        it.stores.submitted_to.push(Area::AnthropicStore)
    });
    assert_eq!(
        submitting.gate.as_ref().unwrap().reason,
        "2 broken rules of a store"
    );
    assert!(!submitting.gate.as_ref().unwrap().passed);
    assert_eq!(
        junit::render(&submitting)
            .unwrap()
            .matches("<failure")
            .count(),
        2
    );
    let looking = digest_with(&paperwork(), |it| {
        it.stores.checked.push(Area::AnthropicStore)
    });
    assert!(looking.gate.unwrap().passed);
}
