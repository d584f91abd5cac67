//! The report as text for a terminal.

use std::fmt::Display;

use coldconnect_golden::{Auth, Finding, Report};
use serde_json::Value;

use super::causes::{self, Group};
use crate::model::escape::printable;
use crate::model::text::clipped;

const LABEL_WIDTH: usize = 12;
const MAX_RESPONSE_CHARS: usize = 600;
const MAX_QUOTE_CHARS: usize = 2_000;

/// Writes the report for a reader. Control characters and terminal escapes are shown as text, so
/// that no server can redraw the screen or forge a line.
pub fn render_text(report: &Report) -> String {
    let mut page = Page::default();
    summary(&mut page, report);
    findings(&mut page, &report.findings);
    tools(&mut page, report);
    if let Some(auth) = &report.auth {
        authorization(&mut page, auth);
    }
    log(&mut page, report);
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
}

impl Page {
    /// Every line passes through here, so nothing goes unescaped.
    fn line(&mut self, depth: usize, content: impl Display) {
        self.text.push_str(&"  ".repeat(depth));
        self.text.push_str(&printable(&content.to_string()));
        self.text.push('\n');
    }

    fn heading(&mut self, title: impl Display) {
        self.text.push('\n');
        self.line(0, title);
    }

    fn field(&mut self, label: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.line(0, format_args!("{label:LABEL_WIDTH$}{value}"));
        }
    }

    fn served(&mut self, name: &str, value: &Value) {
        match value {
            Value::Null => self.line(2, format_args!("{name}: (absent)")),
            value => self.line(2, format_args!("{name}: {value}")),
        }
    }
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

fn summary(page: &mut Page, report: &Report) {
    page.field("Endpoint", report.url.as_ref());
    page.field("Outcome", Some(report.outcome));
    page.field("Client", report.client.as_ref());
    if let Some(handshake) = &report.initialize {
        let status = handshake
            .status
            .map_or("no reply".to_owned(), |status| format!("HTTP {status}"));
        page.field("Handshake", Some(status));
        page.field("Revision", handshake.protocol_version.as_ref());
        page.field("Server", handshake.server_name.as_ref());
        page.field("Version", handshake.server_version.as_ref());
    }
    page.field("Worked", report.worked.as_ref());
    page.field("Fix", report.fix.as_ref().and_then(|fix| fix.text.as_ref()));
}

fn findings(page: &mut Page, found: &[Finding]) {
    let groups = causes::group(found, |_| true);
    if groups.is_empty() {
        page.heading("No findings");
        return;
    }
    page.heading(format_args!("Findings ({})", groups.len()));
    groups.iter().for_each(|it| cause(page, it));
}

fn cause(page: &mut Page, group: &Group) {
    let first = group.findings[0];
    let severity = first.gravity().map(|level| format!(" ({level})"));
    let place = match (&first.tool, group.findings.len()) {
        (None, _) => String::new(),
        (Some(tool), 1) => format!(" in {tool}"),
        (Some(_), count) => format!(" in {count} tools"),
    };
    let severity = severity.unwrap_or_default();
    page.line(1, format_args!("{}{severity}{place}", first.code));
    for (at, finding) in group.findings.iter().enumerate() {
        let tool = finding.tool.as_ref().filter(|_| group.findings.len() > 1);
        let words = Vec::from_iter(tool.into_iter().chain(&finding.note).map(String::as_str));
        if !words.is_empty() {
            page.line(2, words.join(": "));
        }
        for quote in &finding.quotes {
            page.line(2, format_args!("> {}", clipped(quote, MAX_QUOTE_CHARS)));
        }
        for code in group.other_codes().iter().filter(|_| at == 0) {
            page.line(2, format_args!("It also causes {code}."));
        }
        if let Some(evidence) = &finding.evidence {
            page.line(
                2,
                format_args!("Evidence: line {} of the log.", evidence.request + 1),
            );
        }
        let next_fix = group.findings.get(at + 1).and_then(|it| it.fix.as_ref());
        if let Some(fix) = finding.fix.as_ref().filter(|it| next_fix != Some(it)) {
            page.line(2, format_args!("Fix: {fix}"));
        }
    }
}

fn tools(page: &mut Page, report: &Report) {
    if let Some(tools) = &report.tools {
        let ending = if tools.complete == Some(false) {
            ", list incomplete"
        } else {
            ""
        };
        let count = tools.count.unwrap_or(tools.names.len() as u64);
        page.heading(format_args!("Tools ({count}{ending})"));
        for name in &tools.names {
            page.line(1, name);
        }
    }
    for call in &report.calls {
        page.heading(format_args!("Call of {}", call.tool));
        page.line(1, format_args!("arguments: {}", call.arguments));
        let response = match &call.response {
            Value::Null => "(none)".to_owned(),
            response => clipped(&response.to_string(), MAX_RESPONSE_CHARS),
        };
        page.line(1, format_args!("response: {response}"));
    }
}

fn authorization(page: &mut Page, auth: &Auth) {
    page.heading("Auth");
    if auth.headers.is_empty() {
        page.line(1, "No authentication headers");
    }
    for header in &auth.headers {
        page.line(1, format_args!("{}: {}", header.name, header.value));
    }
    if let Some(metadata) = &auth.resource_metadata {
        page.line(
            1,
            format_args!("Resource metadata at {}", or_dash(metadata.url.as_ref())),
        );
        page.served("resource", &metadata.resource);
        page.served("authorization_servers", &metadata.authorization_servers);
        page.served("scopes_supported", &metadata.scopes_supported);
        match auth.resource_matches {
            Some(true) => page.line(2, "The resource matches the endpoint's URL."),
            Some(false) => page.line(2, "The resource differs from the endpoint's URL."),
            None => {}
        }
    }
    for server in &auth.authorization_servers {
        page.line(
            1,
            format_args!("Authorization server at {}", or_dash(server.url.as_ref())),
        );
        page.served("issuer", &server.issuer);
        page.served("registration_endpoint", &server.registration_endpoint);
        page.served(
            "client_id_metadata_document_supported",
            &server.client_id_metadata_document_supported,
        );
        page.served(
            "code_challenge_methods_supported",
            &server.code_challenge_methods_supported,
        );
        page.served("grant_types_supported", &server.grant_types_supported);
    }
}

fn log(page: &mut Page, report: &Report) {
    if !report.errors.is_empty() {
        page.heading(format_args!("Errors ({})", report.errors.len()));
    }
    for error in &report.errors {
        page.line(
            1,
            format_args!("{}  {}", or_dash(error.time.as_ref()), error.text),
        );
    }
    page.heading(format_args!("Requests ({})", report.requests.len()));
    for request in &report.requests {
        let (time, status) = (or_dash(request.time.as_ref()), or_dash(request.status));
        page.line(
            1,
            format_args!("{time}  {:6} {}  {status}", request.method, request.url),
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn shows_the_facts_and_disarms_the_servers_text() {
        let report = serde_json::from_value(json!({
            "schema_version": 1,
            "client": "coldconnect 1",
            "outcome": "open",
            "initialize": {"status": 200, "server_name": "Café\u{1b}[2J", "server_version": "1\u{202e}"},
            "tools": {"names": ["a\nOutcome"], "complete": false},
            "findings": [{"code": "tool-failed", "tool": "a", "note": "No.", "quotes": ["\u{9b}m"]}],
            "requests": [{"time": "2026-10-15T10:02:11Z", "method": "POST", "url": "https://a.test/"}],
        }));
        let expected = r"Outcome     open
Client      coldconnect 1
Handshake   HTTP 200
Server      Café\u{1b}[2J
Version     1\u{202e}

Findings (1)
  tool-failed (medium) in a
    No.
    > \u{9b}m

Tools (1, list incomplete)
  a\nOutcome

Requests (1)
  2026-10-15T10:02:11Z  POST   https://a.test/  -
";
        assert_eq!(render_text(&report.unwrap()), expected);
    }
}
