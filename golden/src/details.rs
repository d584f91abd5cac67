//! The keys that a version 1 report may add to each finding, for a builder to act on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::{Area, Finding, Report, Severity};

/// A report whose findings each have their own severity, fix and evidence. It is written as a
/// version 1 report, so any reader of those can read it.
#[derive(Clone, Debug, PartialEq)]
pub struct DetailedReport {
    report: Report,
    details: Vec<Details>,
    tool_digests: Vec<String>,
}

/// What is known of a finding beyond its code, note and quotes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Details {
    /// A tester gives it, and a probe does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<Area>,
    pub severity: Severity,
    pub fix: String,
    /// The official SDKs that fail on a server with this fault. None if that was not measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stops: Option<Vec<String>>,
    /// The code of the finding that causes this one. Mending that mends both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows_from: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

/// The request that shows a finding, and the part of its reply that matters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// Its place in the report's `requests`, from 0.
    pub request: usize,
    /// The JSON-RPC method, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rpc: Option<String>,
    /// The start of the body that was sent. A tester gives it, and a probe does not.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sent: String,
    /// None when no reply came.
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The start of the body, or the part of it that is at fault.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// The names of its faults in the table of measured SDKs, such as `tool.title null`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    /// For each JSON pointer to a wrong field of the result or the document, what stood there. A
    /// long text is cut, and a list or an object is emptied.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub served: BTreeMap<String, Value>,
    /// JSON pointers to the required fields that were left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

impl Details {
    pub fn new(severity: Severity, fix: impl Into<String>) -> Self {
        Self {
            area: None,
            severity,
            fix: fix.into(),
            stops: None,
            follows_from: None,
            evidence: None,
        }
    }
}

impl DetailedReport {
    /// `findings` take the place of the report's own.
    pub fn new(mut report: Report, findings: Vec<(Finding, Details)>) -> Self {
        let details;
        (report.findings, details) = findings.into_iter().unzip();
        Self {
            report,
            details,
            tool_digests: Vec::new(),
        }
    }

    /// Adds `tools.digests`: for each of `tools.names`, a value that changes with its definition.
    #[doc(hidden)]
    pub fn with_tool_digests(self, tool_digests: Vec<String>) -> Self {
        Self {
            tool_digests,
            ..self
        }
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// For changes that keep the findings in their number and order.
    #[doc(hidden)]
    pub fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }

    #[doc(hidden)]
    pub fn findings_mut(&mut self) -> impl Iterator<Item = (&mut Finding, &mut Details)> {
        self.report.findings.iter_mut().zip(&mut self.details)
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Finding, &Details)> {
        self.report.findings.iter().zip(&self.details)
    }

    /// The severity of the gravest finding, if there is any.
    pub fn gravest(&self) -> Option<Severity> {
        self.details.iter().map(|details| details.severity).max()
    }
}

impl From<DetailedReport> for Report {
    fn from(detailed: DetailedReport) -> Self {
        detailed.report
    }
}

impl Serialize for DetailedReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Both<'a> {
            #[serde(flatten)]
            finding: &'a Finding,
            #[serde(flatten)]
            details: &'a Details,
        }
        let findings = self
            .findings()
            .map(|(finding, details)| Both { finding, details });
        let mut report = serde_json::json!(self.report);
        report["findings"] = serde_json::json!(Vec::from_iter(findings));
        if self.report.tools.is_some() && !self.tool_digests.is_empty() {
            report["tools"]["digests"] = serde_json::json!(self.tool_digests);
        }
        report.serialize(serializer)
    }
}
