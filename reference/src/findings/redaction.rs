//! The last pass over a report, which cuts the secrets that the user gave from each of its texts, and
//! then gives each finding its fingerprint.

use coldconnect_golden::{Auth, Evidence, Finding, Report, Subject};
use serde_json::{Value, json};

use crate::model::secrets::shapes::is_words;
use crate::model::secrets::{Redactor, mask_texts, masked};
use crate::model::tools::{digest, interface};

pub fn redact(report: &mut Report, secrets: &Redactor) {
    let cut = |text: &mut String| *text = secrets.text(text);
    // A baseline must still know a tool whose name shares a word with a weak secret.
    let cut_name = |name: &mut String| {
        if !is_words(name) {
            cut(name);
        }
    };
    for finding in &mut report.findings {
        finding.tool.iter_mut().for_each(cut_name);
        (finding.note.iter_mut().chain(&mut finding.quotes)).for_each(cut);
        let names = finding.detail.iter_mut().flat_map(|it| &mut it.names);
        finding.fix.iter_mut().chain(names).for_each(cut);
        (finding.evidence.iter_mut()).for_each(|it| in_evidence(it, secrets));
        if let Some(Subject::Resource(name) | Subject::Prompt(name)) = &mut finding.subject {
            cut(name);
        }
        identify(finding);
    }
    let names = report.tools.iter_mut().flat_map(|it| &mut it.names);
    names.for_each(cut_name);
    for checkup in report.check.iter_mut() {
        for (mut name, mut it) in std::mem::take(&mut checkup.interfaces) {
            cut_name(&mut name);
            interface::redact(&mut it, secrets);
            checkup.interfaces.insert(name, it);
        }
    }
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
}

/// Stored reports are compared by the fingerprint, so how it is made must never change.
fn identify(finding: &mut Finding) {
    let usual = finding.tool.clone().map_or(Subject::Server, Subject::Tool);
    finding.subject.get_or_insert(usual);
    let detail = finding.detail.as_ref().map(|it| (&it.cause, &it.names));
    finding.fingerprint = Some(digest::short(
        &json!([finding.code, finding.subject, detail]).to_string(),
    ));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::draft::Draft;
    use coldconnect_golden::Code;

    #[test]
    fn a_fingerprint_follows_the_cause_and_not_the_words() {
        let of = |tool, cause, note| {
            let mut draft = Draft::new(Code::BadInputCrash, cause, note)
                .of("id")
                .in_tool(tool);
            identify(&mut draft.finding);
            draft.finding.fingerprint.unwrap()
        };
        let fingerprint = of("get_order", "missing-input", "One.");
        assert_eq!(fingerprint, "ca4f53b7efa5cf05");
        assert_eq!(fingerprint, of("get_order", "missing-input", "Two."));
        assert_ne!(fingerprint, of("get_order", "mistyped-input", "One."));
        assert_ne!(fingerprint, of("get_cart", "missing-input", "One."));
    }
}
