//! Whether a tool or a value speaks of secrets. Any mention keeps it from being called or sent.

use super::schema;
use super::tool::Tool;
use crate::model::words;
use crate::model::words::has_phrase;

pub const SECRETS: &[&str] = &[
    "access key",
    "access token",
    "admin token",
    "api key",
    "api token",
    "apikey",
    "auth token",
    "bearer token",
    "connection string",
    "credential",
    "creds",
    "database url",
    "dotenv",
    "encryption key",
    "env",
    "env var",
    "env variable",
    "environ",
    "environment variable",
    "getenv",
    "oauth token",
    "password",
    "printenv",
    "private key",
    "refresh token",
    "secret",
    "secret key",
    "secret value",
    "seed phrase",
    "service token",
    "session token",
    "signing key",
    "ssh key",
];
pub const CONFIGURATION: &[&str] = &["conf", "config", "configuration", "setting"];
/// Too common for a finding, and enough to stay away.
const NEAR_SECRETS: &[&str] = &[
    "auth",
    "authorization",
    "certificate",
    "clipboard",
    "cookie",
    "debug",
    "diagnostic",
    "dsn",
    "dump",
    "environment",
    "header",
    "jwt",
    "key",
    "keychain",
    "keyring",
    "kubeconfig",
    "login",
    "mnemonic",
    "otp",
    "passphrase",
    "passwd",
    "pem",
    "shadow",
    "ssh",
    "token",
    "totp",
    "variable",
    "vault",
    "webhook",
];
const HARMLESS_PHRASES: &[&str] = &[
    "column header",
    "continuation token",
    "foreign key",
    "issue key",
    "key fact",
    "key metric",
    "key point",
    "max token",
    "next token",
    "page token",
    "pagination token",
    "primary key",
    "project key",
    "sort key",
    "token count",
];
/// How these words start in other languages.
const FOREIGN_STEMS: &[&str] = &[
    "clave",
    "configura",
    "contrase",
    "credenci",
    "credenzial",
    "entorno",
    "environnement",
    "geheim",
    "konfigur",
    "passwor",
    "secret",
    "senha",
    "umgebung",
    "zugangsdaten",
    "парол",
    "токен",
    "密码",
    "密钥",
    "环境变量",
    "配置",
    "環境変数",
    "設定",
    "パスワード",
];

pub fn may_give_up_a_secret(tool: &Tool) -> bool {
    let outputs = tool.output_schema().map(schema::parts).unwrap_or_default();
    let fields = outputs
        .iter()
        .filter_map(|part| part.schema["properties"].as_object());
    points_at_a_secret(&tool.name)
        || points_at_a_secret(tool.prose())
        || (fields.flat_map(|fields| fields.keys())).any(|name| {
            let name = without_harmless_phrases(&name[..name.floor_char_boundary(200)]);
            named_secret(&name).is_some() || name.last().is_some_and(|last| last == "token")
        })
}

pub fn points_at_a_secret(text: &str) -> bool {
    let (words, lowered) = (without_harmless_phrases(text), text.to_lowercase());
    let mut phrases = SECRETS.iter().chain(CONFIGURATION).chain(NEAR_SECRETS);
    phrases.any(|phrase| lowered.contains(&phrase[..3]) && has_phrase(&words, phrase))
        || FOREIGN_STEMS.iter().any(|stem| lowered.contains(stem))
}

fn without_harmless_phrases(text: &str) -> Vec<String> {
    let mut words = words::split(text);
    for at in 1..words.len() {
        if HARMLESS_PHRASES
            .iter()
            .any(|it| has_phrase(&words[at - 1..=at], it))
        {
            words[at - 1..=at].fill("-".to_owned());
        }
    }
    words
}

/// The last words say what a thing is, so a "password policy" is no secret.
pub fn named_secret(object: &[String]) -> Option<&'static str> {
    SECRETS.iter().copied().find(|phrase| {
        let start = object.len().checked_sub(phrase.split(' ').count());
        start.is_some_and(|start| has_phrase(&object[start..], phrase))
    })
}
