//! Whether a finding on the scenario has the cause of one in the report, and not merely its code.

use coldconnect_golden::{Code, Evidence};

use super::names::Names;
use super::source::Found;
use super::trouble::connection_fault;

/// How well the scenario shows a finding, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    OtherCause,
    /// The report does not say enough to tell.
    Unknown,
    Same,
}

/// What the two reports let a comparison use.
pub(super) struct Comparison<'a> {
    pub names: &'a Names,
    /// One probe in one release wrote both, so the same cause gets the same note.
    pub shares_words: bool,
    pub is_a_testers: bool,
    /// The report's facts were set aside for this finding.
    pub is_stock: bool,
}

impl Comparison<'_> {
    pub fn likeness(&self, theirs: Found, ours: Found) -> Likeness {
        let same_or = |is_same, otherwise| if is_same { Likeness::Same } else { otherwise };
        let Some(code) = theirs.code() else {
            return Likeness::OtherCause;
        };
        if matches!(code, Code::Unreachable | Code::TlsError) {
            // Their notes quote the system's words for the failure.
            return match connection_fault(code, theirs.note()) {
                None => Likeness::Unknown,
                fault => same_or(
                    fault == connection_fault(code, ours.note()),
                    Likeness::OtherCause,
                ),
            };
        }
        let says_the_same = gist(code, theirs.note()) == gist(code, ours.note());
        if self.is_a_testers && (code.about().by_tester || code.about().names_a_tool()) {
            // Its fault is a stock one, which is the report's only where all that is told of it agrees.
            let both = theirs.evidence.zip(ours.evidence);
            let is_same_reply = both.is_none_or(|(a, b)| (a.status, &a.rpc) == (b.status, &b.rpc));
            return same_or(says_the_same && is_same_reply, Likeness::Unknown);
        }
        match theirs.evidence.zip(ours.evidence) {
            Some((first, again)) if self.shares_words || !first.faults.is_empty() => {
                let is_same = is_same_evidence(code, first, again);
                same_or(
                    is_same && (says_the_same || !self.shares_words),
                    Likeness::OtherCause,
                )
            }
            _ if says_the_same => Likeness::Same,
            _ if self.is_stock => Likeness::Unknown,
            _ => same_or(
                !code.about().has_many_causes || self.quotes_the_same(theirs, ours),
                Likeness::Unknown,
            ),
        }
    }

    /// Whether the server's own words on the fault came back. A tool's description and a
    /// document's URL only say where the fault is.
    pub fn quotes_the_same(&self, theirs: Found, ours: Found) -> bool {
        let skipped = usize::from(theirs.finding.tool.is_some());
        let quotes = theirs.finding.quotes.iter().skip(skipped);
        let mut said = quotes.filter(|quote| !quote.contains("/.well-known/"));
        said.any(|quote| ours.finding.quotes.contains(&self.names.text(quote)))
    }
}

fn is_same_evidence(code: Code, first: &Evidence, again: &Evidence) -> bool {
    let faults = |evidence: &Evidence| {
        let mut faults = evidence.faults.clone();
        faults.sort();
        faults
    };
    // For the others, the request is only where the probe happened to be.
    let is_about_the_reply = ["Turned away", "No MCP answer", "Replies"]
        .contains(&code.about().group)
        || matches!(code, Code::ToolListIncomplete | Code::ToolFailed);
    faults(first) == faults(again)
        && (!is_about_the_reply || (first.status, &first.rpc) == (again.status, &again.rpc))
}

/// A note without what differs between any two servers: URLs, places in a schema, numbers, and a
/// parser's or a validator's details.
fn gist(code: Code, note: &str) -> Vec<String> {
    let ends = [
        " Of the official SDKs",
        " The official SDKs get",
        " more like it",
        "JSON (",
    ];
    let ends = (ends.into_iter()).chain((code == Code::ToolOutputWrong).then_some(":"));
    let end = ends.filter_map(|end| note.find(end)).min();
    (note[..end.unwrap_or(note.len())].split_whitespace())
        .filter(|word| !word.contains("://") && !word.starts_with('#'))
        .map(|word| word.replace(|c: char| c.is_ascii_digit(), ""))
        .filter(|word| !word.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use coldconnect_golden::Finding;
    use rstest::rstest;
    use serde_json::{Value, from_value, json};

    use super::*;

    fn likeness(theirs: Value, ours: Value, shares_words: bool) -> Likeness {
        let read = |mut finding: Value| -> (Finding, Option<Evidence>) {
            finding["code"] = "protocol-error".into();
            let evidence = from_value(finding["evidence"].take()).unwrap();
            (from_value(finding).unwrap(), evidence)
        };
        let both = [read(theirs), read(ours)];
        let [theirs, ours] = both.each_ref().map(|(finding, evidence)| Found {
            finding,
            evidence: evidence.as_ref(),
            is_derived: false,
        });
        let report = from_value(json!({ "schema_version": 1, "outcome": "failed" })).unwrap();
        let comparison = Comparison {
            names: &Names::new(&report),
            shares_words,
            is_a_testers: false,
            is_stock: false,
        };
        comparison.likeness(theirs, ours)
    }

    #[rstest]
    #[case(json!({"note": "https://b.test sent 12 bytes."}), Likeness::Same)]
    #[case(json!({"note": "https://a.test sent no id."}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"status": 500}}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"status": 200, "rpc": "tools/list"}}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"status": 200, "faults": ["response empty"]}}), Likeness::OtherCause)]
    fn evidence_and_note_must_both_agree(#[case] changes: Value, #[case] expected: Likeness) {
        let theirs = json!({"note": "https://a.test sent 7 bytes.", "evidence": {"status": 200}});
        let mut ours = theirs.clone();
        (ours.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
        assert_eq!(likeness(theirs, ours, true), expected);
    }

    #[rstest]
    #[case(json!({"note": "Bad reply."}), Likeness::Unknown)]
    #[case(json!({"quotes": ["Other words"]}), Likeness::Unknown)]
    #[case(json!({"quotes": ["No such route"]}), Likeness::Same)]
    fn without_evidence_only_the_servers_words_confirm(
        #[case] theirs: Value,
        #[case] expected: Likeness,
    ) {
        let ours = json!({"note": "It is refused.", "quotes": ["No such route"], "evidence": {}});
        assert_eq!(likeness(theirs, ours, false), expected);
    }
}
