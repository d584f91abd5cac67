use coldconnect_golden::{Changes, FindingName};

use super::*;

fn compared(then: &Value, now: &Value, allows_breaking: bool) -> (Changes, Digest) {
    let report = report(then);
    let digest = digest_with(now, |it| {
        it.earlier = Some(Earlier {
            report,
            allows_breaking,
        })
    });
    (
        digest.report.check.clone().unwrap().changes.unwrap(),
        digest,
    )
}

fn named(findings: &[FindingName]) -> Vec<String> {
    let name = |it: &FindingName| format!("{} {}", it.code, it.tool.as_deref().unwrap_or("-"));
    findings.iter().map(name).collect()
}

/// The sample's findings have no fingerprints, as in 0.2.0.
#[test]
fn a_finding_is_mended_only_where_the_check_looked() {
    let mut now = with_a_record(&["get_order"]);
    now["findings"] = json!([{ "code": "stack-trace", "fingerprint": "1" }]);
    let (changes, digest) = compared(&sample(), &now, false);
    assert_eq!(named(&changes.new), ["stack-trace -"]);
    assert_eq!(
        named(&changes.mended),
        ["bad-input-crash search_products", "origin-unchecked -"]
    );
    assert!(changes.not_compared.unwrap().contains("3 tools"));
    assert!(text(&digest, false).contains("MEDIUM stack-trace (new)"));

    now["cut_short"] = json!(true);
    assert_eq!(compared(&sample(), &now, false).0.mended, []);
}

#[rstest]
#[case("1", "medium", 0)]
#[case("1", "low", 0)]
#[case("1", "high", 1)]
#[case("2", "medium", 1)]
fn a_finding_is_new_by_its_fingerprint_or_its_severity(
    #[case] fingerprint: &str,
    #[case] severity: &str,
    #[case] new: usize,
) {
    let with = |fingerprint, severity| {
        let mut tree = with_a_record(&[]);
        tree["findings"] =
            json!([{ "code": "stack-trace", "fingerprint": fingerprint, "severity": severity }]);
        tree
    };
    let (changes, _) = compared(&with("1", "medium"), &with(fingerprint, severity), false);
    assert_eq!(changes.new.len(), new);
}

#[test]
fn only_a_change_that_breaks_callers_fails_the_gate() {
    let with = |description: &str, required: &[&str]| {
        let input = json!({ "type": "object", "properties": { "q": {} }, "required": required });
        of_tools(json!([{ "name": "find", "description": description, "inputSchema": input }]))
    };
    let passes = |now, allows_breaking| {
        let (_, digest) = compared(&with("Finds.", &[]), &now, allows_breaking);
        let passed = digest.gate.as_ref().unwrap().passed;
        assert_eq!(
            junit::render(&digest).unwrap().contains("<failure"),
            !passed
        );
        (passed, text(&digest, false))
    };
    let (passed, shown) = passes(with("Seeks.", &[]), false);
    assert!(
        passed && shown.contains("find: Its description or title was reworded."),
        "{shown}"
    );
    for allows_breaking in [false, true] {
        let (passed, shown) = passes(with("Finds.", &["q"]), allows_breaking);
        assert_eq!(passed, allows_breaking);
        assert_eq!(
            shown.matches("The input q is now required.").count(),
            1,
            "{shown}"
        );
    }
}
