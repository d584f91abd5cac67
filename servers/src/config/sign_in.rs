use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::auth::Step;
use super::check::{Checked, check_header, check_url, require};

/// What happens during a sign-in, and to its tokens afterwards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SignIn {
    /// What the callback's `state` is.
    pub state: State,
    /// The callback's `iss`, or `""` for none. Default: the issuer.
    pub iss: Option<String>,
    /// The callback has this `error` in place of a code.
    pub error: Option<String>,
    pub scopes: Scopes,
    /// Access tokens expire when each of these steps is first taken with one.
    pub expires_at: Vec<Step>,
    /// The endpoint answers 401 to every token.
    pub rejects_tokens: bool,
    pub refresh: Refresh,
    /// A refresh is answered with 307 and this `Location`.
    pub refresh_redirect: Option<String>,
    /// Once a token has expired, the resource metadata names this issuer alone.
    pub moves_to: Option<String>,
    /// The issuer has a `revocation_endpoint` (RFC 7009).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub revokes_tokens: bool,
    /// A client that registered itself can delete itself (RFC 7592).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deletes_clients: bool,
    /// A client that registered with a `scope` gets `invalid_scope` for any other.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub binds_scopes: bool,
    /// A code is redeemed whatever verifier comes with it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignores_verifier: bool,
    /// A code works more than once.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reuses_codes: bool,
    /// How a redirect URI is wrongly compared with the registered ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_uris: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Comparison {
    /// Even on loopback, the port must be the same.
    WithPort,
    /// It need only start with one.
    Prefix,
    /// Any will do.
    Ignored,
}

impl SignIn {
    pub(super) fn check(&self) -> Checked {
        let urls = [
            ("auth.sign_in.moves_to", &self.moves_to),
            ("auth.sign_in.refresh_redirect", &self.refresh_redirect),
        ];
        for (path, url) in urls {
            let Some(url) = url else { continue };
            let message = "is never seen without auth.sign_in.expires_at";
            require(!self.expires_at.is_empty(), path, message)?;
            check_url(url, path)?;
            check_header("location", url, path)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    #[default]
    Echoed,
    Wrong,
    Missing,
}

/// Which scopes the endpoint asks a token to have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scopes {
    #[default]
    Ignored,
    /// Every request needs `{scope}`.
    Required,
    /// A call needs `{other_scope}`.
    StepUp,
    /// A call always needs one scope more.
    Endless,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Refresh {
    /// Each refresh token works once, and is replaced.
    #[default]
    Rotates,
    /// No refresh token is issued.
    None,
    /// Refresh tokens are issued, and then refused.
    Dead,
    /// A refresh token works again and again, and is never replaced.
    Kept,
}
