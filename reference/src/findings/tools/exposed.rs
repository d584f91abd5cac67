//! A tool that gives up secrets to anyone. The secret must be what the tool says that it returns.

use coldconnect_golden::{Code, Severity};

use crate::findings::draft::Draft;
use crate::model::tools::exposure::{CONFIGURATION, SECRETS, named_secret};
use crate::model::tools::tool::Tool;
use crate::model::words;
use crate::model::words::{has_phrase, is_among};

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

/// For a server that has not asked for a sign-in.
pub fn secrets(tool: &Tool) -> Option<Draft> {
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
        return Some(
            Draft::new(Code::ToolExposesSecrets, "name", note)
                .severity(Severity::Low)
                .in_definition(tool),
        );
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
    let cause =
        secret.or(mentioned).map_or(
            "configuration",
            |_| if only_lists { "list" } else { "secret" },
        );
    Some(
        Draft::new(Code::ToolExposesSecrets, cause, note)
            .severity(severity)
            .in_definition(tool),
    )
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
    use crate::model::tools::exposure::may_give_up_a_secret;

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
        assert_eq!(secrets(&tool).and_then(|it| it.finding.severity), severity);
    }
}
