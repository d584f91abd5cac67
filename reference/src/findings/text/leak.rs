//! Secrets in a server's text. Masking may cut out too much, but an accusation must be true, so
//! placeholders and code are let go.

use coldconnect_golden::Severity;

use super::{Sent, Sign, TextPlace};
use crate::model::secrets::secrets;
use crate::model::secrets::{Form, masked_name};
use crate::model::words::is_among;

const SHORTEST_VALUE: usize = 8;
const LONG_VALUE: usize = 24;
const OF_A_PLACEHOLDER: [&str; 16] = [
    "***",
    "...",
    "[",
    "<",
    "${",
    "{{",
    "%s",
    "xxxx",
    "your",
    "placeholder",
    "redacted",
    "masked",
    "environ",
    "process.env",
    "(",
    "•",
];
const USUAL_EXAMPLES: [&str; 7] = [
    "changeme", "pass", "passwd", "password", "pwd", "secret", "test",
];

/// The gravest of them.
pub(super) fn find(text: &str, place: &TextPlace, sent: &Sent) -> Option<Sign> {
    // Manuals and definitions show made-up keys.
    let shows_examples = !place.is_a_result
        || place.tool.is_some_and(|tool| {
            let topics = [
                "doc",
                "documentation",
                "example",
                "guide",
                "help",
                "manual",
                "readme",
                "snippet",
            ];
            tool.name_words().iter().any(|word| is_among(word, &topics))
        });
    let signs = secrets(text).filter_map(|(form, span)| {
        let (kind, severity) =
            judge(form, &text[span.clone()]).filter(|_| !sent.has(&text[span.clone()]))?;
        Some(Sign {
            at: span.start,
            cause: kind,
            what: format!("holds what looks like {kind}"),
            severity: match shows_examples {
                true if severity == Severity::High && !place.is_a_result => Severity::Medium,
                true => Severity::Low,
                false => severity,
            },
        })
    });
    signs.min_by_key(|it| std::cmp::Reverse(it.severity))
}

fn judge(form: Form, value: &str) -> Option<(&'static str, Severity)> {
    let lowered = value.to_lowercase();
    let is_a_variable =
        !value.contains(char::is_lowercase) && value.contains('_') || value.starts_with('$');
    if is_a_variable
        || OF_A_PLACEHOLDER.iter().any(|it| lowered.contains(it))
        || USUAL_EXAMPLES.contains(&&*lowered)
    {
        return None;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_random = value.len() >= SHORTEST_VALUE
        && !value.contains(char::is_whitespace)
        && value.contains(char::is_alphabetic)
        && (has_digit || has_both_cases && value.len() >= LONG_VALUE);
    let is_one_long_word =
        value.len() >= 2 * SHORTEST_VALUE && value.chars().all(|c| c.is_ascii_lowercase());
    // A file, a page or a coin's address.
    let only_points =
        value.starts_with(['/', '~']) || value.starts_with("0x") || value.contains("://");
    let (kind, severity) = match form {
        Form::Doubtful => return None,
        Form::PrivateKey if value.len() > 4 * LONG_VALUE => ("a private key", Severity::High),
        Form::PasswordInUrl => ("a password in a URL", Severity::High),
        _ if only_points => return None,
        Form::KnownKey if has_both_cases || has_digit && masked_name(value) != value => {
            ("a service's key or a signed token", Severity::High)
        }
        Form::Named {
            is_surely_secret: true,
        } if !is_random && is_one_long_word => ("a password or a key", Severity::Medium),
        _ if !is_random => return None,
        Form::KnownKey => return None,
        Form::Named {
            is_surely_secret: true,
        } => ("a password or a key", Severity::High),
        _ if value.len() < 2 * SHORTEST_VALUE => return None,
        _ => ("a token", Severity::Medium),
    };
    Some((
        kind,
        if lowered.contains("example") {
            Severity::Low
        } else {
            severity
        },
    ))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"{"api_key":"k7q2-k7q2-k7q2"}"#, Some(Severity::High))]
    #[case("postgres://shop:quietriver@db.internal/shop", Some(Severity::High))]
    #[case("key: ghp_k7q2K7q2k7q2K7q2k7q2", Some(Severity::High))]
    #[case(r#"{"token":"k7q2k7q2k7q2k7q2k7q2"}"#, Some(Severity::Medium))]
    #[case("AKIAK7Q2K7Q2KEXAMPLE", Some(Severity::Low))]
    #[case("postgres://user:password@localhost/db", None)]
    #[case("API_KEY=your-key-123456", None)]
    #[case(r#"{"password":"********","api_key":"sk-...k7q2"}"#, None)]
    #[case("const token = readToken2(); secret: STRIPE_KEY_2", None)]
    #[case(
        r#"{"token":"0x12ab12ab12ab12ab12ab","nextPageToken":"k7q2k7q2k7q2k7q2"}"#,
        None
    )]
    #[case(
        r#"{"password":"quietriverstonebridge","secret":"encrypted"}"#,
        Some(Severity::Medium)
    )]
    #[case("npm_search_packages_by_name_v2", None)]
    #[case("npm_search_packages_by_name", None)]
    #[case("Got ya29.a0Dummy-k7q2K7q2k7q2", Some(Severity::High))]
    #[case("https://files.example/a?sig=k7q2k7q2k7q2k7q2k7q2", None)]
    #[case("Missing filename: {'password': 'ccheck-5063b1-2a'}", None)]
    #[case(r#"{"password":"Sent-k7q2-by-us"}"#, None)]
    #[case(
        r#"{"password":"Sent-k7q2-by-us","api_key":"k7q2-k7q2-k7q2"}"#,
        Some(Severity::High)
    )]
    fn accuses_only_what_looks_real(#[case] text: &str, #[case] severity: Option<Severity>) {
        let place = TextPlace {
            name: "",
            tool: None,
            request: 0,
            is_a_result: true,
        };
        let mut sent = Sent::default();
        sent.note(&serde_json::json!({ "users": [{ "password": "Sent-k7q2-by-us" }] }));
        assert_eq!(find(text, &place, &sent).map(|it| it.severity), severity);
    }
}
