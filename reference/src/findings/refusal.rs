//! Says why the endpoint refuses a credential, by setting its reply beside the one to the same
//! request without it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use coldconnect_golden::Code;
use serde_json::Value;

use super::draft::Draft;
use crate::model::http::demand::bearer_parameter;
use crate::model::http::reply::Reply;
use crate::model::http::scope::is_same;
use crate::model::text::shown;

const MAX_CLAIM_CHARS: usize = 200;
/// Where servers put the reason in a JSON body. Other fields hold times and request ids.
const REASONS: [&str; 5] = [
    "/error",
    "/error/message",
    "/error_description",
    "/message",
    "/detail",
];
/// What a refusal says, in lower case, if it has seen no credential.
const OF_AN_ABSENCE: [&str; 6] = [
    "missing",
    "not provided",
    "no authorization",
    "no token",
    "no api key",
    "no bearer",
];
const OF_THE_AUDIENCE: [&str; 5] = [
    "audience",
    "\"aud\"",
    "another resource",
    "this resource",
    "resource mismatch",
];

/// A refusal of a credential, beside the reply to the same request without it.
pub(super) struct RefusedCredential<'a> {
    pub method: &'a str,
    pub with: &'a Reply,
    pub without: &'a Reply,
}

impl RefusedCredential<'_> {
    /// `headers` names those that held the key.
    pub fn of_a_key(&self, headers: &str) -> Draft {
        let (code, cause) = match (self.is_alike(), self.tells_of_an_absence()) {
            (true, true) => (
                Code::AuthorizationDropped,
                "The server says that no key came, as it does without one. A proxy drops the header, or the server reads another",
            ),
            (true, false) => (
                Code::KeyRefused,
                "It is answered the same without the key, so the key is wrong, or is in the wrong header, or a proxy drops that header",
            ),
            _ => (
                Code::KeyRefused,
                "It is answered otherwise without the key, so the key arrives and is not accepted",
            ),
        };
        self.report(code, &format!("the key in {headers}"), cause)
    }

    pub fn of_a_token(&self, token: &str, resource: &str, issuer: &str) -> Draft {
        let claims = claims_of(token);
        let flaw = claims.as_ref().and_then(|it| flaw_in(it, resource, issuer));
        let error = bearer_parameter(self.with, "error");
        let reasons = reasons(self.with);
        let (code, cause) = match flaw.as_deref() {
            _ if self.is_alike() && self.tells_of_an_absence() => (
                Code::AuthorizationDropped,
                "The server says that none came, as it does without one, so a proxy drops the Authorization header",
            ),
            _ if error.as_deref() == Some("insufficient_scope") => (
                Code::TokenRefused,
                "It lacks a scope, and asking the issuer for the scopes in the challenge does not mend that",
            ),
            Some(flaw) => (Code::TokenRefused, flaw),
            None if self.is_alike() && (error.is_none() || claims.is_some()) => (
                Code::AuthorizationDropped,
                "It is answered the same without the token, so most likely a proxy drops the Authorization header. A server that gives one answer for every cause looks the same, so read its log",
            ),
            None if self.is_alike() => (
                Code::TokenRefused,
                "The server gives this answer to a request without a token too, so read its log: the token is for another resource, or a proxy drops the Authorization header",
            ),
            None if OF_THE_AUDIENCE.iter().any(|it| reasons.contains(it)) => (
                Code::TokenRefused,
                "The token arrives, and the server takes it to be for another resource",
            ),
            None => (
                Code::TokenRefused,
                "It is answered otherwise without the token, so the token arrives and is not accepted",
            ),
        };
        self.report(code, "a token that the issuer had just given", cause)
    }

    fn report(&self, code: Code, credential: &str, cause: &str) -> Draft {
        let (method, status) = (self.method, self.with.status);
        let note =
            format!("{method} was refused with {status}, though it carried {credential}. {cause}.");
        let kind = if self.is_alike() {
            "as-without"
        } else {
            "arrives"
        };
        let draft = Draft::new(code, kind, note).once_for("");
        draft.quoting(&[self.with.excerpt()]).at(self.with.request)
    }

    fn is_alike(&self) -> bool {
        self.with.status == self.without.status && reasons(self.with) == reasons(self.without)
    }

    /// "Missing or invalid" tells of neither.
    fn tells_of_an_absence(&self) -> bool {
        let reasons = reasons(self.with)
            .replace("invalid_token", "")
            .replace("invalid_request", "");
        OF_AN_ABSENCE.iter().any(|it| reasons.contains(it))
            && ["invalid", " or "].iter().all(|it| !reasons.contains(it))
    }
}

/// All that the reply gives as its reason, in lower case.
fn reasons(reply: &Reply) -> String {
    let mut reasons =
        Vec::from_iter(["error", "error_description"].map(|it| bearer_parameter(reply, it)));
    match &reply.json {
        Some(json) => {
            reasons.extend(REASONS.map(|it| Some(json.pointer(it)?.as_str()?.to_owned())))
        }
        None => reasons.push(Some(reply.excerpt().to_owned())),
    }
    Vec::from_iter(reasons.into_iter().flatten())
        .join("\n")
        .to_lowercase()
}

/// Those of a JSON Web Token. They are read only to explain a refusal, so no signature is checked.
fn claims_of(token: &str) -> Option<Value> {
    let payload = BASE64_URL_SAFE_NO_PAD
        .decode(token.split('.').nth(1)?)
        .ok()?;
    serde_json::from_slice(&payload)
        .ok()
        .filter(Value::is_object)
}

fn flaw_in(claims: &Value, resource: &str, issuer: &str) -> Option<String> {
    let names = |claim: &Value, url| claim.as_str().is_some_and(|it| is_same(it, url));
    let shown = |claim: &Value| shown(&claim.to_string(), MAX_CLAIM_CHARS);
    let (audience, by) = (&claims["aud"], &claims["iss"]);
    let mut audiences = audience.as_array().into_iter().flatten().chain([audience]);
    if audience.is_null() {
        Some(format!(
            "The token names no audience, though {resource} was asked for"
        ))
    } else if !audiences.any(|it| names(it, resource)) {
        Some(format!(
            "The token is for another resource: its audience is {}, though {resource} was asked for",
            shown(audience)
        ))
    } else if by.is_string() && !names(by, issuer) {
        Some(format!(
            "The token names the issuer {}, and not {issuer}",
            shown(by)
        ))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const RESOURCE: &str = "https://a.test/mcp";
    const ISSUER: &str = "https://login.test";
    const BARE: &str = "Bearer realm=a";
    const MISSING: &str =
        r#"Bearer error="invalid_token", error_description="Missing Authorization header""#;
    const VAGUE: &str =
        r#"Bearer error="invalid_token", error_description="Missing or invalid token""#;
    const AUDIENCE: &str = r#"Bearer error="invalid_token", error_description="Wrong audience""#;

    fn told(with: &str, without: &str, report: impl Fn(RefusedCredential) -> Draft) -> String {
        let [with, without] =
            [with, without].map(|it| Reply::sample(401, &[("www-authenticate", it)], ""));
        let refusal = RefusedCredential {
            method: "initialize",
            with: &with,
            without: &without,
        };
        let finding = report(refusal).finding;
        format!("{}: {}", finding.code, finding.note.unwrap())
    }

    #[rstest]
    #[case(BARE, BARE, None, "authorization-dropped", "most likely")]
    #[case(
        MISSING,
        MISSING,
        Some("urn:other"),
        "authorization-dropped",
        "none came"
    )]
    #[case(VAGUE, VAGUE, Some(RESOURCE), "authorization-dropped", "most likely")]
    #[case(
        VAGUE,
        VAGUE,
        Some("urn:other"),
        "token-refused",
        "its audience is [\"urn:other\"]"
    )]
    #[case(VAGUE, VAGUE, None, "token-refused", "or a proxy")]
    #[case(AUDIENCE, BARE, None, "token-refused", "another resource")]
    #[case(VAGUE, BARE, Some(RESOURCE), "token-refused", "is not accepted")]
    fn names_why_a_token_is_refused(
        #[case] with: &str,
        #[case] without: &str,
        #[case] audience: Option<&str>,
        #[case] code: &str,
        #[case] cause: &str,
    ) {
        let claims =
            |it| BASE64_URL_SAFE_NO_PAD.encode(json!({ "aud": [it], "iss": ISSUER }).to_string());
        let token = audience.map_or("opaque".to_owned(), |it| format!("a.{}.c", claims(it)));
        let told = told(with, without, |it| it.of_a_token(&token, RESOURCE, ISSUER));
        assert!(told.starts_with(code) && told.contains(cause), "{told}");
    }

    #[rstest]
    #[case(MISSING, MISSING, "authorization-dropped")]
    #[case(VAGUE, VAGUE, "key-refused")]
    #[case(VAGUE, MISSING, "key-refused")]
    fn a_key_is_taken_as_dropped_only_on_the_servers_word(
        #[case] with: &str,
        #[case] without: &str,
        #[case] code: &str,
    ) {
        assert!(told(with, without, |it| it.of_a_key("x-api-key")).starts_with(code));
    }
}
