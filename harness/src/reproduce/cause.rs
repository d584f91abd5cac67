//! Whether a finding on the scenario has the cause of one in the report, and not merely its code.

use coldconnect_golden::{Code, Evidence};

use super::names::Names;
use super::source::Found;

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
    /// The report's facts were set aside for this finding.
    pub is_stock: bool,
}

impl Comparison<'_> {
    pub fn likeness(&self, theirs: Found, ours: Found) -> Likeness {
        let same_or = |is_same, otherwise| if is_same { Likeness::Same } else { otherwise };
        let Some(code) = theirs.code() else {
            return Likeness::OtherCause;
        };
        let both = theirs.evidence.zip(ours.evidence);
        let evidence_agrees = both.is_none_or(|(a, b)| is_same_evidence(code, a, b));
        if theirs.finding.detail.is_some() {
            return match evidence_agrees && theirs.cause() == ours.cause() {
                true => same_or(self.names_the_same(theirs, ours), Likeness::Unknown),
                false => Likeness::OtherCause,
            };
        }
        if theirs.faults().next().is_some() {
            return same_or(evidence_agrees, Likeness::OtherCause);
        }
        let is_confirmed = !code.about().has_many_causes || self.quotes_the_same(theirs, ours);
        same_or(
            is_confirmed && evidence_agrees && !self.is_stock,
            Likeness::Unknown,
        )
    }

    /// URLs differ between any two servers, and so does the tool that a probe picks for its call.
    fn names_the_same(&self, theirs: Found, ours: Found) -> bool {
        let is_a_name = |name: &&str| !name.contains("://");
        let names = theirs
            .names()
            .filter(is_a_name)
            .map(|it| self.names.key(it));
        let tool = theirs.finding.tool.as_deref().map(|it| self.names.tool(it));
        names.eq(ours.names().filter(is_a_name).map(str::to_owned))
            && (tool == ours.finding.tool || theirs.is_about_a_call())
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
        || code.about().by_tester
        || matches!(code, Code::ToolListIncomplete | Code::ToolFailed);
    faults(first) == faults(again)
        && (!is_about_the_reply || (first.status, &first.rpc) == (again.status, &again.rpc))
}

#[cfg(test)]
mod tests {
    use coldconnect_golden::Finding;
    use rstest::rstest;
    use serde_json::{Value, from_value, json};

    use super::*;

    fn likeness(theirs: Value, ours: Value) -> Likeness {
        let read = |mut finding: Value| -> (Finding, Option<Evidence>) {
            finding["code"] = "protocol-error".into();
            let evidence = from_value(finding["evidence"].take()).unwrap();
            (from_value(finding).unwrap(), evidence)
        };
        let both = [read(theirs), read(ours)];
        let [theirs, ours] = both.each_ref().map(|(finding, evidence)| Found {
            index: 0,
            finding,
            evidence: evidence.as_ref(),
            is_derived: false,
        });
        let report = from_value(json!({ "schema_version": 1, "outcome": "failed" })).unwrap();
        let comparison = Comparison {
            names: &Names::new(&report),
            is_stock: false,
        };
        comparison.likeness(theirs, ours)
    }

    #[rstest]
    #[case(json!({"note": "In other words."}), Likeness::Same)]
    #[case(json!({"detail": {"cause": "status", "names": ["https://b.test"], "amount": 9}}), Likeness::Same)]
    #[case(json!({"detail": {"cause": "status", "names": ["accept"]}}), Likeness::Unknown)]
    #[case(json!({"detail": {"cause": "rpc-error"}}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"request": 0, "status": 500}}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"request": 0, "status": 200, "rpc": "tools/list"}}), Likeness::OtherCause)]
    #[case(json!({"evidence": {"request": 0, "status": 200, "faults": ["response empty"]}}), Likeness::OtherCause)]
    fn evidence_and_detail_must_both_agree(#[case] changes: Value, #[case] expected: Likeness) {
        let theirs = json!({"note": "It is refused.", "detail": {"cause": "status"}, "evidence": {"request": 0, "status": 200}});
        let mut ours = theirs.clone();
        (ours.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
        assert_eq!(likeness(theirs, ours), expected);
    }

    #[rstest]
    #[case(json!({"note": "It is refused."}), Likeness::Unknown)]
    #[case(json!({"quotes": ["Other words"]}), Likeness::Unknown)]
    #[case(json!({"quotes": ["No such route"]}), Likeness::Same)]
    fn without_evidence_only_the_servers_words_confirm(
        #[case] theirs: Value,
        #[case] expected: Likeness,
    ) {
        let ours = json!({"note": "It is refused.", "quotes": ["No such route"], "evidence": {"request": 0}});
        assert_eq!(likeness(theirs, ours), expected);
    }
}
