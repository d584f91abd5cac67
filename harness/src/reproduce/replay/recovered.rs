//! Evidence for a finding that came without any, from its quote and the log.

use coldconnect_golden::{Code, Evidence};

use crate::reproduce::draft::{Draft, Stage};
use crate::reproduce::source::Found;

/// The reply that ended the conversation is the last one to a POST, and a quote is of its body.
pub(super) fn evidence(draft: &Draft, found: Found) -> Option<Evidence> {
    use Code::*;
    let (code, stage) = (found.code()?, draft.stage());
    let is_about_that_reply = match code {
        // No scenario is slow, so there is no stock fault to fall back on.
        SlowReply => true,
        _ if stage == Stage::Discovery => false,
        NotMcp => stage == Stage::Handshake,
        ToolListIncomplete => !(draft.source.all().filter_map(|it| it.code()))
            .any(|it| it.about().group != "Tools" && it != Redirect),
        PaymentRequired | ServerError | ProtocolError | HostRefused | RouteMissing
        | MethodRefused | HeaderRefused | SessionLost | ToolFailed | RateLimited | BotBlock => true,
        _ => false,
    };
    let mut posts = draft
        .report
        .requests
        .iter()
        .filter(|it| it.method == "POST");
    let status = match posts.next_back() {
        Some(request) => request.status,
        None => draft.report.initialize.as_ref().and_then(|it| it.status),
    };
    let quote = found
        .finding
        .quotes
        .get(usize::from(found.finding.tool.is_some()));
    let body = quote.map_or("", String::as_str);
    let is_shown = match status {
        _ if code == SlowReply => true,
        Some(200) => code == NotMcp || (code == ProtocolError && body.starts_with('{')),
        other => other.is_some(),
    };
    (is_about_that_reply && is_shown).then_some(())?;

    let content_type = match body.chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    };
    let method = match stage {
        Stage::ToolsList => "tools/list",
        Stage::ToolsCall => "tools/call",
        Stage::Handshake | Stage::Discovery => "initialize",
    };
    let mut evidence = Evidence::default();
    evidence.rpc = Some(method.into());
    evidence.status = status.or((stage == Stage::Discovery).then_some(401));
    evidence
        .headers
        .insert("content-type".into(), content_type.into());
    evidence.body = body.into();
    Some(evidence)
}
