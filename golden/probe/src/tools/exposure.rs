//! Tools that give up secrets. A mention keeps the probe from calling one, while a finding needs
//! the secret to be what the tool says that it returns.

use coldconnect_golden::{Code, Severity};

use super::fault::Fault;
use super::schema;
use super::tool::Tool;
use super::words::{self, has_phrase, is_among};

const SECRETS: &[&str] = &[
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
const CONFIGURATION: &[&str] = &["conf", "config", "configuration", "setting"];
/// Words that leave it the server's own configuration, and not that of a chart or a project.
const OF_THE_SERVER: &[&str] = &[
    "active",
    "all",
    "app",
    "application",
    "complete",
    "current",
    "database",
    "db",
    "effective",
    "entire",
    "full",
    "its",
    "mcp",
    "raw",
    "runtime",
    "s",
    "server",
    "service",
    "system",
    "the",
    "this",
];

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

const GIVING_VERBS: &[&str] = &[
    "display", "download", "dump", "echo", "export", "fetch", "get", "give", "list", "print",
    "read", "retrieve", "return", "reveal", "show", "view",
];
const REASSURANCES: &[&str] = &[
    "excluding",
    "masked",
    "name only",
    "never",
    "no secret",
    "non secret",
    "non sensitive",
    "not include",
    "not return",
    "not the value",
    "omitted",
    "only the name",
    "public",
    "random",
    "redacted",
    "sanitized",
    "without",
];
const OBJECT_ENDS: &[&str] = &[
    "about",
    "and",
    "as",
    "at",
    "by",
    "for",
    "from",
    "helpful",
    "in",
    "including",
    "of",
    "on",
    "or",
    "so",
    "that",
    "to",
    "used",
    "which",
    "with",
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

pub fn fault(tool: &Tool) -> Option<Fault> {
    let name = tool.name_words();
    let first_sentence = words::sentences(tool.prose()).next().unwrap_or_default();
    let first_clause = words::split(
        first_sentence
            .split([',', '(', ':'])
            .next()
            .unwrap_or_default(),
    );
    let (in_name, in_prose) = (object_in_name(&name), given_object(&first_clause));
    let secret = in_prose
        .and_then(named_secret)
        .or_else(|| named_secret(in_name?));
    if secret.is_none()
        && ![in_name, in_prose]
            .into_iter()
            .flatten()
            .any(is_own_configuration)
    {
        return None;
    }
    let prose = words::split(tool.prose());
    if REASSURANCES.iter().any(|phrase| has_phrase(&prose, phrase)) {
        return None;
    }
    // A key that the tool needs is not one that it returns.
    let needs = |it: &String| matches!(&**it, "need" | "needs" | "require" | "requires" | "using");
    let given = words::sentences(tool.prose()).map(words::split);
    let given = Vec::from_iter(given.flat_map(|it| it.into_iter().take_while(|it| !needs(it))));
    let mentioned = SECRETS.iter().copied().find(|it| has_phrase(&given, it));
    let is_the_servers = |object: &[String]| {
        let whose = ["database", "db", "runtime", "server", "service", "system"];
        is_own_configuration(object) && object.iter().any(|it| is_among(it, &whose))
    };
    // A list of keys or passwords is often one of their names.
    let only_lists = name.iter().any(|word| word == "list")
        && !secret.is_some_and(|it| it.starts_with("env"))
        && !has_phrase(&prose, "value");
    if mentioned.is_none() && !in_prose.is_some_and(is_the_servers) {
        let note = "It is listed without a sign-in, and may return settings or secrets, though its description does not say so. It was not called.";
        return Some(Fault::new(Code::ToolExposesSecrets, note).severity(Severity::Low));
    }
    let (what, severity) = match secret.or(mentioned) {
        Some(secret) if only_lists => (
            format!("a list that may hold secrets (\"{secret}\")"),
            Severity::Medium,
        ),
        Some(secret) => (format!("secrets (\"{secret}\")"), Severity::High),
        None => (
            "configuration, which often holds secrets".to_owned(),
            Severity::Medium,
        ),
    };
    let note = format!(
        "It is listed without a sign-in, and by its own words it returns {what}. It was not called."
    );
    Some(Fault::new(Code::ToolExposesSecrets, note).severity(severity))
}

/// The verb may also come last, as in `secrets_get`, or be left out, as in `env`.
fn object_in_name(name: &[String]) -> Option<&[String]> {
    match name.split_last()? {
        (_, []) => Some(name).filter(|_| name[0].contains("env")),
        (last, object) if is_among(last, GIVING_VERBS) => Some(object),
        _ => given_object(name),
    }
}

/// The words that say what is given, where a verb of giving comes early.
fn given_object(words: &[String]) -> Option<&[String]> {
    let verb = words
        .iter()
        .take(3)
        .position(|word| is_among(word, GIVING_VERBS))?;
    let rest = &words[verb + 1..];
    let end = rest.iter().position(|word| OBJECT_ENDS.contains(&&**word));
    Some(&rest[..end.unwrap_or(rest.len())])
}

/// The last words say what a thing is, so a "password policy" is no secret.
fn named_secret(object: &[String]) -> Option<&'static str> {
    SECRETS.iter().copied().find(|phrase| {
        let start = object.len().checked_sub(phrase.split(' ').count());
        start.is_some_and(|start| has_phrase(&object[start..], phrase))
    })
}

fn is_own_configuration(object: &[String]) -> bool {
    object.split_last().is_some_and(|(last, before)| {
        // A server has one, so several are things that it manages for its users.
        (CONFIGURATION.contains(&&**last) || last == "settings")
            && before
                .iter()
                .all(|word| OF_THE_SERVER.contains(&&**word) || is_among(word, CONFIGURATION))
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("get-env", "Helps to find faults.", Some(Severity::Low))]
    #[case(
        "about",
        "Returns all environment variables, for debugging.",
        Some(Severity::High)
    )]
    #[case("getApiToken", "Gives the API token.", Some(Severity::High))]
    #[case("secrets_get", "Gives one entry.", Some(Severity::Low))]
    #[case(
        "get_config",
        "Returns the settings, including passwords.",
        Some(Severity::High)
    )]
    #[case("get_config", "Returns the server's settings.", Some(Severity::Medium))]
    #[case("get_settings", "Returns the settings.", Some(Severity::Low))]
    #[case(
        "get_settings",
        "Gives the theme. Needs an API key.",
        Some(Severity::Low)
    )]
    #[case(
        "list_api_keys",
        "Lists the API keys of a team.",
        Some(Severity::Medium)
    )]
    #[case("get_config", "Returns the settings, with secrets redacted.", None)]
    #[case("get_token_price", "Returns the price of a token.", None)]
    #[case("get_password_policy", "Returns the rules for passwords.", None)]
    #[case("list_environments", "Lists staging and production.", None)]
    #[case("configs_list", "List", None)]
    #[case("get_chart_config", "Returns a chart's configuration.", None)]
    #[case("get_weather", "Returns the weather. Needs an API key.", None)]
    #[case("reset_password", "Sends a link.", None)]
    fn a_mention_stops_the_call_and_only_a_promise_is_a_finding(
        #[case] name: &str,
        #[case] description: &str,
        #[case] severity: Option<Severity>,
    ) {
        let tool = Tool::new(json!({"name": name, "description": description})).unwrap();
        assert!(may_give_up_a_secret(&tool));
        assert_eq!(fault(&tool).and_then(|it| it.severity), severity);
    }
}
