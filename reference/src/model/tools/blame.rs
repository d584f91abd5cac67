//! Whether a failed call says anything of the tool, or only of the arguments that the probe chose.

use serde_json::Value;

use super::arguments::{Arguments, Source};
use crate::model::words;
use crate::model::words::has_phrase;

const MAX_READ_BYTES: usize = 2_000;

const OF_ARGUMENTS: &[&str] = &[
    "argument",
    "at least one",
    "does not exist",
    "either",
    "input",
    "invalid",
    "must",
    "no such",
    "not found",
    "parameter",
    "provide",
    "required",
    "specify",
    "unknown",
    "unsupported",
    "validation",
];

/// Failures that no other arguments would mend.
const OF_THE_SERVER: &[&str] = &[
    "api key",
    "bad gateway",
    "credential",
    "database is",
    "internal error",
    "internal server error",
    "maintenance",
    "not configured",
    "not implemented",
    "not initialized",
    "out of memory",
    "quota",
    "rate limit",
    "unauthorized",
    "unknown tool",
    "tool not found",
];

/// The same, unless the probe made up the address that could not be reached.
const OF_A_DEPENDENCY: &[&str] = &[
    "connection",
    "could not connect",
    "econnrefused",
    "enotfound",
    "failed to connect",
    "fetch failed",
    "is down",
    "not available",
    "timed out",
    "timeout",
    "unavailable",
    "unreachable",
];

/// `blames_params` says that the error's code is that of invalid parameters.
pub fn may_be_about_arguments(arguments: &Arguments, error: &str, blames_params: bool) -> bool {
    let error = words::split(&error[..error.floor_char_boundary(MAX_READ_BYTES)]);
    let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| has_phrase(&error, phrase));
    let is_echoed = repeats_a_value(&error, &arguments.values);
    let is_the_servers = says_any(OF_THE_SERVER) && !is_echoed;
    match arguments.source {
        Source::NoInputs | Source::Schema => false,
        Source::OptionalInputs => !is_the_servers && (blames_params || says_any(OF_ARGUMENTS)),
        Source::Description | Source::MadeUp => {
            let has_address = has_an_address(&arguments.values);
            let is_a_dependencys = says_any(OF_A_DEPENDENCY)
                && !(is_echoed || has_address || blames_params || says_any(OF_ARGUMENTS));
            !is_the_servers && !is_a_dependencys
        }
    }
}

/// Whether what an error misses is a part of the server's own storage, and not what the call named.
pub fn misses_its_own_part(arguments: &Arguments, error: &str) -> bool {
    const PARTS: &[&str] = &[
        "bucket",
        "collection",
        "column",
        "database",
        "index",
        "module",
        "relation",
        "table",
    ];
    let error = words::split(&error[..error.floor_char_boundary(MAX_READ_BYTES)]);
    let asked = words::split(&arguments.values.to_string());
    let is_missed = |part: &&str| has_phrase(&error, part) && !has_phrase(&asked, part);
    PARTS.iter().any(is_missed) && !repeats_a_value(&error, &arguments.values)
}

fn repeats_a_value(error: &[String], value: &Value) -> bool {
    match value {
        Value::String(text) => has_phrase(error, &words::split(text).join(" ")),
        Value::Array(items) => items.iter().any(|it| repeats_a_value(error, it)),
        Value::Object(fields) => fields.values().any(|it| repeats_a_value(error, it)),
        _ => false,
    }
}

fn has_an_address(values: &Value) -> bool {
    let names = [
        "address", "domain", "endpoint", "host", "hostname", "http", "invalid", "uri", "url",
    ];
    (words::split(&values.to_string()).iter()).any(|word| words::is_among(word, &names))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(Source::MadeUp, "zone", "Invalid timezone: 'test'", true)]
    #[case(Source::MadeUp, "zone", "Ukjent tidssone", true)]
    #[case(Source::MadeUp, "zone", "Internal error: no zone named test", true)]
    #[case(Source::MadeUp, "zone", "Zone test is not available", true)]
    #[case(Source::MadeUp, "url", "fetch failed", true)]
    #[case(Source::MadeUp, "zone", "fetch failed", false)]
    #[case(
        Source::MadeUp,
        "zone",
        "The index is not available (incident a1).",
        false
    )]
    #[case(Source::MadeUp, "zone", "Internal error (incident a1)", false)]
    #[case(Source::MadeUp, "zone", "Invalid API key", false)]
    #[case(Source::Description, "path", "No such file", true)]
    #[case(Source::Schema, "zone", "Invalid timezone", false)]
    #[case(Source::OptionalInputs, "zone", "Provide either id or name", true)]
    #[case(Source::OptionalInputs, "zone", "It broke", false)]
    fn a_guess_is_blamed_unless_the_error_is_plainly_the_servers(
        #[case] source: Source,
        #[case] input: &str,
        #[case] error: &str,
        #[case] expected: bool,
    ) {
        let values = json!({ input: "test" });
        let arguments = Arguments { values, source };
        assert_eq!(may_be_about_arguments(&arguments, error, false), expected);
    }
}
