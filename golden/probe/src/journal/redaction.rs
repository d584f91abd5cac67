//! The last pass over a report, which cuts the secrets that the user gave from each of its texts.

use coldconnect_golden::{Auth, DetailedReport, Evidence};
use serde_json::Value;

use super::secrets::shapes::is_words;
use super::secrets::{Redactor, mask_texts, masked};

pub fn redacted(mut detailed: DetailedReport, secrets: &Redactor) -> DetailedReport {
    let cut = |text: &mut String| *text = secrets.text(text);
    // A baseline must still know a tool whose name shares a word with a weak secret.
    let cut_name = |name: &mut String| {
        if !is_words(name) {
            cut(name);
        }
    };
    for (finding, details) in detailed.findings_mut() {
        finding.tool.iter_mut().for_each(cut_name);
        (finding.note.iter_mut().chain(&mut finding.quotes)).for_each(cut);
        cut(&mut details.fix);
        (details.evidence.iter_mut()).for_each(|it| in_evidence(it, secrets));
    }
    let report = detailed.report_mut();
    let names = report.tools.iter_mut().flat_map(|it| &mut it.names);
    names.for_each(cut_name);
    for call in &mut report.calls {
        cut_name(&mut call.tool);
        secrets.json(&mut call.arguments);
        secrets.json(&mut call.response);
    }
    for facts in report.initialize.iter_mut() {
        let texts = [
            &mut facts.server_name,
            &mut facts.server_version,
            &mut facts.protocol_version,
        ];
        texts.into_iter().flatten().for_each(cut);
    }
    (report.auth.iter_mut()).for_each(|it| in_auth(it, secrets));
    (report.errors.iter_mut()).for_each(|it| cut(&mut it.text));
    (report.requests.iter_mut()).for_each(|it| cut(&mut it.url));
    (report.fix.iter_mut().flat_map(|it| &mut it.text)).for_each(cut);
    detailed
}

fn in_evidence(evidence: &mut Evidence, secrets: &Redactor) {
    let texts = [&mut evidence.sent, &mut evidence.body].into_iter();
    for text in texts
        .chain(evidence.headers.values_mut())
        .chain(&mut evidence.missing)
    {
        *text = secrets.text(text);
    }
    for (pointer, mut value) in std::mem::take(&mut evidence.served) {
        secrets.json(&mut value);
        evidence.served.insert(secrets.text(&pointer), value);
    }
}

/// Discovery keeps these as they were served, so they are searched for shapes here too.
fn in_auth(auth: &mut Auth, secrets: &Redactor) {
    let mut texts = Vec::from_iter(auth.headers.iter_mut().map(|it| &mut it.value));
    let mut values = Vec::<&mut Value>::new();
    texts.extend(&mut auth.resource_metadata_url);
    if let Some(it) = &mut auth.resource_metadata {
        texts.extend(&mut it.url);
        values.extend([
            &mut it.resource,
            &mut it.authorization_servers,
            &mut it.scopes_supported,
        ]);
    }
    for it in &mut auth.authorization_servers {
        texts.extend(&mut it.url);
        values.extend([
            &mut it.issuer,
            &mut it.registration_endpoint,
            &mut it.client_id_metadata_document_supported,
            &mut it.code_challenge_methods_supported,
            &mut it.grant_types_supported,
        ]);
    }
    for text in texts {
        *text = masked(&secrets.text(text)).into_owned();
    }
    for value in values {
        secrets.json(value);
        mask_texts(value);
    }
}
