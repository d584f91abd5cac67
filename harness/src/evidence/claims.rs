//! The keys that a tester adds to each finding of its report. Each may be left out, so that any
//! version 1 report is a tester's report too.

use std::collections::BTreeMap;

use coldconnect_golden::{Finding, Report, Severity};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reading::{Output, ReportKind};
use super::trail::Trail;
use super::{Printed, Visit};

/// What stands beside one finding.
#[derive(Default)]
pub(crate) struct Claim {
    severity: Option<Severity>,
    pub evidence: Option<Shown>,
    /// Each key that could not be read, with the cause. It counts as left out.
    pub mistakes: Vec<(&'static str, String)>,
}

/// One request and its reply, as the tester tells of them.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub(crate) struct Shown {
    /// Its place in the report's log.
    pub request: Option<usize>,
    pub rpc: Option<String>,
    pub sent: Option<String>,
    pub status: Option<u16>,
    pub headers: Option<BTreeMap<String, String>>,
    pub body: Option<String>,
}

impl Claim {
    /// One for each of the findings of `report`, which was read from `printed`.
    pub fn all(printed: &Printed, report: &Report) -> Vec<Self> {
        let written = printed.text().ok().map(serde_json::from_str::<Value>);
        let written = written.and_then(Result::ok).unwrap_or_default();
        (0..report.findings.len())
            .map(|index| Self::read(&written["findings"][index]))
            .collect()
    }

    fn read(finding: &Value) -> Self {
        let mut claim = Self::default();
        match Option::deserialize(&finding["severity"]) {
            Ok(severity) => claim.severity = severity,
            Err(error) => claim.mistakes.push(("severity", error.to_string())),
        }
        match Option::deserialize(&finding["evidence"]) {
            Ok(evidence) => claim.evidence = evidence,
            Err(error) => claim.mistakes.push(("evidence", error.to_string())),
        }
        claim
    }

    /// The tester's own, or else the code's usual one.
    pub fn severity(&self, finding: &Finding) -> Severity {
        let usual = || Some(finding.known_code()?.about().severity);
        self.severity.or_else(usual).unwrap_or(Severity::Medium)
    }
}

/// What a tester made of a scenario's clean twin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OnTwin {
    pub got_in: bool,
    /// The twin's tools, by name.
    pub tools: Vec<String>,
    /// None if it printed no report there.
    pub findings: Option<Vec<Said>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Said {
    pub code: String,
    pub tool: Option<String>,
    pub severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl OnTwin {
    pub fn read(visit: &Visit, kind: ReportKind) -> Result<Self, url::ParseError> {
        let said = |(finding, claim): (&Finding, Claim)| Said {
            code: finding.code.clone(),
            tool: finding.tool.clone(),
            cause: finding.detail.as_ref().map(|it| it.cause.clone()),
            severity: claim.severity(finding),
        };
        let findings = match Output::read(&visit.output, kind) {
            Output::Report(report) => {
                let claims = Claim::all(&visit.output, &report);
                Some(report.findings.iter().zip(claims).map(said).collect())
            }
            _ => None,
        };
        let tools = visit.record.tools.iter();
        Ok(Self {
            got_in: Trail::new(visit)?.listed_names().is_some(),
            tools: tools.map(|tool| tool.name.clone()).collect(),
            findings,
        })
    }
}
