//! How a client gives back its tokens (RFC 7009) and its registration (RFC 7592).

use super::memory::Grant;
use super::token::authenticate;
use super::{Memory, Parameters, refusal};
use crate::site::answer::Answer;
use crate::site::documents::Issuer;
use crate::site::incoming::Incoming;

/// Only the token that is named ends, so a client must name each.
pub(super) fn revoke(
    request: &Incoming,
    issuer: &Issuer,
    memory: &mut Memory,
) -> Result<Answer, Answer> {
    let form = Parameters::read(&request.body);
    let client = authenticate(request, &form, issuer, memory)?;
    let token =
        (form.get("token")).ok_or_else(|| refusal(400, "invalid_request", "token is required."))?;
    let access = memory.access_tokens.find(token).map(|it| &it.grant);
    let is_anothers = |grant: &Grant| !grant.is_for(&client, issuer);
    if access
        .or(memory.refresh_tokens.find(token))
        .is_some_and(is_anothers)
    {
        return Err(refusal(
            400,
            "unauthorized_client",
            "The token is another client's.",
        ));
    }
    memory.access_tokens.spend(token);
    memory.refresh_tokens.spend(token);
    Ok(Answer::empty(200))
}

pub(super) fn delete_client(request: &Incoming, memory: &mut Memory) -> Result<Answer, Answer> {
    let query = Parameters::read(request.url.query().unwrap_or_default().as_bytes());
    let id = query.get("client_id").unwrap_or_default();
    let due = (memory.clients.find(id)).and_then(|it| it.registration_token.as_deref());
    if due.is_none() || due != request.bearer_token() {
        let challenge = r#"Bearer error="invalid_token""#;
        return Err(Answer::empty(401).header("www-authenticate", challenge));
    }
    memory.clients.spend(id);
    Ok(Answer::empty(204))
}
