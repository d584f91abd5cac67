//! A discovery document. "It is not there" is kept apart from "the visit could not tell".

use std::sync::Arc;

use serde_json::Value;

use super::json::is_small;

pub const OPENID: &str = "/.well-known/openid-configuration";
pub const REGISTRATION: &str = "registration_endpoint";
pub const ENDPOINTS: [&str; 3] = ["authorization_endpoint", "token_endpoint", REGISTRATION];
pub const DOCUMENTS: &str = "client_id_metadata_document_supported";
pub const PKCE: &str = "code_challenge_methods_supported";
pub const GRANTS: &str = "grant_types_supported";
pub const METHODS: &str = "token_endpoint_auth_methods_supported";

#[derive(Clone)]
pub enum Document {
    Found(Arc<Metadata>),
    /// A client would get no JSON object here. The log has the request at this place, if one was made.
    Absent(Option<usize>),
    /// Refused, blocked, timed out or beyond the budget. No finding may rest on it.
    Unknown,
}

impl Document {
    /// The first that was found. Absent only if both are.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (found @ Self::Found(_), _) | (_, found @ Self::Found(_)) => found,
            (Self::Absent(first), Self::Absent(second)) => Self::Absent(first.or(second)),
            _ => Self::Unknown,
        }
    }
}

pub struct Metadata {
    /// The place in the log of the request that got it.
    pub request: usize,
    /// Where it was read, after any redirect.
    pub url: String,
    /// Always an object.
    pub fields: Value,
}

impl Metadata {
    /// A field for the report, which leaves out one that is too large for it.
    pub fn as_served(&self, name: &str) -> Value {
        let field = Some(&self.fields[name]).filter(|field| is_small(field));
        field.cloned().unwrap_or_default()
    }

    /// Whether the field is a list with this text in it.
    pub fn lists(&self, name: &str, text: &str) -> bool {
        (self.fields[name].as_array()).is_some_and(|items| items.iter().any(|item| item == text))
    }
}
