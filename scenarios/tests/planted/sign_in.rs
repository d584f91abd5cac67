//! The visitor's sign-in, which stops at the first step that fails.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use url::{Url, form_urlencoded};

use crate::visitor::{Reply, Visitor};

const ISSUER: &str = "https://login.example.net";
const CALLBACK: &str = "http://localhost/callback";
const FORM: &str = "application/x-www-form-urlencoded";
/// The pair of RFC 7636, appendix B.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

type Form = Vec<(&'static str, String)>;

fn with(form: &Form, more: &[(&'static str, &str)]) -> Form {
    let more = more.iter().map(|(name, value)| (*name, (*value).into()));
    form.iter().cloned().chain(more).collect()
}

fn grant(client: &Form, code: &str, verifier: &str) -> Form {
    let fields = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("code_verifier", verifier),
    ];
    with(client, &fields)
}

fn encoded(form: &Form) -> String {
    let mut text = form_urlencoded::Serializer::new(String::new());
    text.extend_pairs(form).finish()
}

impl Visitor {
    pub async fn sign_in(&mut self) -> Option<()> {
        let endpoint = Url::parse(self.servers.url()).unwrap();
        let metadata = endpoint
            .join("/.well-known/oauth-protected-resource/mcp")
            .unwrap();
        self.get("metadata", metadata.as_str()).await;
        (self.get(
            "issuer",
            &format!("{ISSUER}/.well-known/oauth-authorization-server"),
        ))
        .await;

        let (id, secret) = match self.variables.get("CLIENT_ID") {
            Some(id) => (id.clone(), self.variables.get("CLIENT_SECRET").cloned()),
            None => self.register().await?,
        };
        let mut client = vec![("client_id", id), ("resource", endpoint.into())];
        let code = self.authorize(&client, CALLBACK).await?;

        client.extend(secret.map(|secret| ("client_secret", secret)));
        let token = self.redeem(grant(&client, &code, VERIFIER)).await?;
        self.refresh = with(
            &client,
            &[("grant_type", "refresh_token"), ("refresh_token", &token)],
        );
        Some(())
    }

    /// What the issuer answers to other redirect URIs, to a wrong verifier, to a code that is sent
    /// twice, and to a refresh.
    pub async fn try_the_issuer(&mut self) -> Vec<String> {
        let document = format!("{ISSUER}/.well-known/oauth-authorization-server");
        let mut account = vec![self.get("issuer", &document).await.body];
        let mut client = self.refresh.clone();
        client.retain(|(name, _)| !["grant_type", "refresh_token"].contains(name));
        let mut forms = vec![self.refresh.clone()];
        let tries = [
            ("http://localhost:4711/callback", ["wrong"].as_slice()),
            (CALLBACK, &[VERIFIER, VERIFIER]),
            ("http://localhost/callback/more", &[]),
            ("https://page.example.org/callback", &[]),
        ];
        for (callback, verifiers) in tries {
            let back = self.authorize(&client, callback).await;
            let code = back.unwrap_or_default();
            forms.extend(verifiers.iter().map(|it| grant(&client, &code, it)));
            account.push(code);
        }
        for form in forms {
            let body = encoded(&form);
            account.push(self.post_to_the_issuer("token", FORM, &body).await.body);
        }
        account
    }

    /// The code, if the issuer gives one.
    async fn authorize(&mut self, client: &Form, callback: &str) -> Option<String> {
        let asked = [
            ("redirect_uri", callback),
            ("response_type", "code"),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        let url = format!("{ISSUER}/authorize?{}", encoded(&with(client, &asked)));
        let back = Url::parse(self.get("authorize", &url).await.header("location")).ok()?;
        let (_, code) = back.query_pairs().find(|(name, _)| name == "code")?;
        Some(code.into())
    }

    /// The client's id, and its secret if it got one to send in the form.
    async fn register(&mut self) -> Option<(String, Option<String>)> {
        let body = json!({ "redirect_uris": [CALLBACK] }).to_string();
        let reply = self
            .post_to_the_issuer("register", "application/json", &body)
            .await;
        let text = |key: &str| reply.json[key].as_str().map(String::from);
        let (id, mut secret) = (text("client_id")?, text("client_secret"));
        if reply.json["token_endpoint_auth_method"] == "client_secret_basic" {
            let pair = BASE64_STANDARD.encode(format!("{id}:{}", secret.take()?));
            self.basic = Some(format!("Basic {pair}"));
        }
        Some((id, secret))
    }

    /// Uses the new access token from now on, and gives the refresh token.
    pub async fn redeem(&mut self, form: Form) -> Option<String> {
        let tokens = self
            .post_to_the_issuer("token", FORM, &encoded(&form))
            .await
            .json;
        let bearer = format!("Bearer {}", tokens["access_token"].as_str()?);
        self.headers.insert("authorization".into(), bearer);
        tokens["refresh_token"].as_str().map(String::from)
    }

    pub async fn get(&mut self, label: &str, url: &str) -> Reply {
        self.send(label, "GET", url, &BTreeMap::new(), "").await
    }

    async fn post_to_the_issuer(&mut self, path: &str, media_type: &str, body: &str) -> Reply {
        let mut headers = BTreeMap::from([("content-type".to_owned(), media_type.to_owned())]);
        let basic = self.basic.clone().filter(|_| path == "token");
        headers.extend(basic.map(|it| ("authorization".to_owned(), it)));
        (self.send(path, "POST", &format!("{ISSUER}/{path}"), &headers, body)).await
    }
}
