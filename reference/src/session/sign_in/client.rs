//! Who the tester is to the issuer: a metadata document, a client that the user registered, or one
//! that it registers itself (RFC 7591).

use oauth2::basic::BasicClient;
use oauth2::{AuthType, ClientId, ClientSecret, RedirectUrl};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use serde_json::{Value, json};

use super::SignIn;
use super::ledger::Ledger;
use super::plan::{Plan, endpoint_in};
use super::step::SignInError;
use crate::model::documents::{METHODS, REGISTRATION};
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::is_same;
use crate::model::options::CLIENT_NAME;
use crate::model::seen::SignInStep;
use crate::transport::http::Transport;

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

#[derive(Clone)]
pub struct Client {
    pub oauth: BasicClient,
    pub secret: Option<String>,
    /// In the form, and not in a header.
    pub posts_its_secret: bool,
    /// None where the user named the client.
    pub registration: Option<Registration>,
}

#[derive(Clone)]
pub struct Registration {
    /// That of the redirect URI, which some issuers hold a client to.
    pub port: u16,
    /// None where the issuer was not told of any, and names none.
    pub scope: Option<String>,
    /// The URL at which the client can be deleted, and the token for that.
    pub management: Option<(String, String)>,
}

impl Client {
    fn new(id: &str, secret: Option<&str>, method: &str) -> Self {
        let secret = secret.filter(|it| !it.is_empty() && method != "none");
        let mut oauth =
            BasicClient::new(ClientId::new(id.to_owned())).set_auth_type(match method {
                POST => AuthType::RequestBody,
                _ => AuthType::BasicAuth,
            });
        if let Some(secret) = secret {
            oauth = oauth.set_client_secret(ClientSecret::new(secret.to_owned()));
        }
        Self {
            oauth,
            secret: secret.map(String::from),
            posts_its_secret: method == POST,
            registration: None,
        }
    }

    /// The same client, which shows its secret in the other way, if the issuer offers both.
    pub fn in_the_other_way(&self, plan: &Plan) -> Option<Self> {
        let offers_both = [BASIC, POST]
            .iter()
            .all(|it| plan.document.lists(METHODS, it));
        (self.secret.is_some() && offers_both).then(|| Self {
            posts_its_secret: !self.posts_its_secret,
            ..self.clone()
        })
    }

    pub fn id(&self) -> &str {
        self.oauth.client_id()
    }

    /// The user named it, so an issuer that does not know it need not be at fault.
    pub fn is_the_users(&self) -> bool {
        self.registration.is_none()
    }

    /// Whether it was registered without one of these scopes.
    pub fn lacks_any(&self, scopes: &[String]) -> bool {
        self.registration.as_ref().is_some_and(|it| {
            let own = || it.scope.iter().flat_map(|it| it.split_whitespace());
            scopes.iter().any(|scope| own().all(|it| it != scope))
        })
    }

    /// `registered` is a client that this check has registered at the issuer before.
    pub async fn obtain(
        transport: &mut Transport,
        ledger: &mut Ledger,
        settings: &SignIn,
        plan: &Plan,
        callback: &RedirectUrl,
        scopes: &[String],
        registered: Option<Self>,
    ) -> Result<Self, SignInError> {
        let fields = &plan.document.fields;
        let takes_documents = fields["client_id_metadata_document_supported"] == true;
        let is_its_issuer =
            (settings.client_issuer.as_deref()).is_none_or(|it| is_same(it, &plan.issuer));
        let mut client = match (&settings.client_metadata_url, &settings.client_id) {
            (Some(url), _) if takes_documents => Self::new(url, None, "none"),
            (_, Some(id)) if is_its_issuer => {
                let secret = settings.client_secret.as_deref();
                Self::new(id, secret, method_for_a_secret(plan))
            }
            _ if fields[REGISTRATION].is_string() => match registered {
                Some(client) => client,
                None => register(transport, ledger, plan, callback, scopes).await?,
            },
            (_, Some(_)) => {
                let why = format!(
                    "the server names the issuer {}, and your client was registered with another.",
                    plan.issuer
                );
                return Err(SignInStep::Registration.stops(why));
            }
            _ => {
                let way = if takes_documents {
                    "--client-metadata-url or --client-id"
                } else {
                    "--client-id"
                };
                let why =
                    format!("the issuer lets no client register itself. Name one with {way}.");
                return Err(SignInStep::Registration.stops(why));
            }
        };
        client.oauth = client.oauth.set_redirect_uri(callback.clone());
        Ok(client)
    }
}

/// RFC 8414 section 2 makes Basic the default.
fn method_for_a_secret(plan: &Plan) -> &'static str {
    match plan.document.lists(METHODS, POST) && !plan.document.lists(METHODS, BASIC) {
        true => POST,
        false => BASIC,
    }
}

async fn register(
    transport: &mut Transport,
    ledger: &mut Ledger,
    plan: &Plan,
    callback: &RedirectUrl,
    scopes: &[String],
) -> Result<Client, SignInError> {
    let link = endpoint_in(&plan.document, REGISTRATION, transport)?;
    let mut request = Request::get("application/json", StreamUntil::Headers);
    (request.method, request.asks_for_secrets) = (Method::POST, true);
    (request.headers).insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let application = application(plan, callback, scopes);
    request.body = Some(application.to_string());
    ledger.unanswered = Some((plan.issuer.clone(), "perhaps a client"));
    let reply = SignInStep::Registration
        .send(transport, &request, &link)
        .await;
    ledger.unanswered = None;
    let reply = reply?;
    let field = |name: &str| reply.issued[name].as_str().filter(|it| !it.is_empty());
    let Some(id) = field("client_id").filter(|_| reply.is_success()) else {
        return Err(SignInStep::Registration.is_refused(&reply, &link, &mut transport.log));
    };
    let method = field("token_endpoint_auth_method").unwrap_or(method_for_a_secret(plan));
    let mut client = Client::new(id, field("client_secret"), method);
    let management = field("registration_client_uri").zip(field("registration_access_token"));
    client.registration = Some(Registration {
        port: callback.url().port_or_known_default().unwrap_or_default(),
        scope: field("scope")
            .or(application["scope"].as_str())
            .map(String::from),
        management: management.map(|(url, token)| (url.to_owned(), token.to_owned())),
    });
    ledger.account(plan, &client);
    Ok(client)
}

/// Asks for nothing that the issuer's document rules out, so that a refusal is the issuer's fault.
fn application(plan: &Plan, callback: &RedirectUrl, scopes: &[String]) -> Value {
    let document = &plan.document;
    let allows = |field, value| !document.fields[field].is_array() || document.lists(field, value);
    let mut grants = vec!["authorization_code"];
    grants.extend(allows("grant_types_supported", "refresh_token").then_some("refresh_token"));
    let method = if document.lists(METHODS, "none") {
        "none"
    } else {
        method_for_a_secret(plan)
    };
    let mut application = json!({
        "client_name": format!("{CLIENT_NAME} check"),
        "application_type": "native",
        "redirect_uris": [callback.as_str()],
        "grant_types": grants,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if !scopes.is_empty() {
        // One registration serves every later sign-in, and those may ask for more.
        let more = plan
            .foreseen_scopes
            .iter()
            .filter(|it| !scopes.contains(it));
        let all = Vec::from_iter(scopes.iter().chain(more).map(String::as_str));
        application["scope"] = all.join(" ").into();
    }
    application
}
