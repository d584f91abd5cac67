//! An output map as a TOML file.

use anyhow::{Result, bail};
use coldconnect_golden::{Code, Outcome};
use coldconnect_scenarios::Source;
use coldconnect_servers::PROVEN_DOMAIN;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{Entry, OutputMap, Stream};
use crate::base::text::{clipped, suggestion};
use crate::base::versioned::{Lines, check_version};

const VERSION: u32 = 1;
const MOST_ENTRIES: usize = 200;
const MOST_PATTERN_CHARACTERS: usize = 1000;
/// A search takes time in proportion to this and to the text.
const MOST_COMPILED_BYTES: usize = 1 << 20;

/// Turns what a tool prints into an outcome and finding codes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "coldconnect output map, version 1")]
pub(crate) struct MapFile {
    #[serde(rename = "schema_version")]
    #[schemars(extend("const" = VERSION))]
    _schema_version: u32,
    /// Which tool it is for, and how that is started.
    #[serde(default, rename = "description")]
    _description: String,
    /// The first entry that fits and has an outcome decides it. Each that fits adds its finding.
    #[serde(rename = "match")]
    #[schemars(with = "Vec<EntryFile>", length(min = 1, max = MOST_ENTRIES))]
    entries: Vec<Spanned<EntryFile>>,
}

/// It fits when all of its conditions hold, and always if it has none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Match")]
struct EntryFile {
    /// A regular expression to find in standard output, or in the file `{report}`. In any pattern, `{domain}` matches the proven domain.
    stdout: Option<String>,
    /// One to find in the last 64 KiB of standard error.
    stderr: Option<String>,
    /// One to find in either.
    output: Option<String>,
    /// One that must be in neither.
    unless: Option<String>,
    exit_code: Option<ExitCodes>,
    outcome: Option<Outcome>,
    /// A finding code, or one of your own that starts with `x-`.
    finding: Option<String>,
}

/// The tool's exit code, or a list of which any will do.
#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "exit_code: write a number, or a list of numbers"
)]
enum ExitCodes {
    One(i32),
    Any(Vec<i32>),
}

pub(super) fn read(source: &Source) -> Result<OutputMap> {
    check_version(source, VERSION)?;
    let files = source.toml::<MapFile>()?.entries;
    if files.len() > MOST_ENTRIES {
        let message = format!("more than the limit of {MOST_ENTRIES} entries");
        bail!(source.error_at_key(&["match", &MOST_ENTRIES.to_string()], message));
    }
    if files.iter().all(|file| file.get_ref().outcome.is_none()) {
        bail!(source.error_at_key(
            &["match"],
            "no entry has an outcome, and a report needs one"
        ));
    }
    let lines = Lines::of(source);
    let entry = |(index, file): (usize, Spanned<EntryFile>)| {
        entry(lines.at(&file), file.into_inner()).map_err(|(key, cause)| {
            source.error_at_key(
                &["match", &index.to_string(), key],
                format!("{key}: {cause}"),
            )
        })
    };
    Ok(OutputMap {
        name: source.name().to_owned(),
        entries: (files.into_iter().enumerate().map(entry)).collect::<Result<_, _>>()?,
    })
}

/// An error is the key, and what is wrong with it.
fn entry(line: usize, file: EntryFile) -> Result<Entry, (&'static str, String)> {
    match &file.finding {
        None if file.outcome.is_none() => {
            return Err(("outcome", "an entry needs this, a finding, or both".into()));
        }
        Some(code) if !code.starts_with("x-") && Code::parse(code).is_none() => {
            let hint = suggestion(code, Code::ALL.iter().map(|known| known.as_str()));
            let code = clipped(code, 100);
            let cause = format!("{code:?} is not in `coldconnect list findings`{hint}");
            return Err(("finding", cause));
        }
        _ => {}
    }
    let exit_codes = file.exit_code.map(|codes| match codes {
        ExitCodes::One(code) => vec![code],
        ExitCodes::Any(codes) => codes,
    });
    if exit_codes.as_ref().is_some_and(Vec::is_empty) {
        return Err((
            "exit_code",
            "the list is empty, so nothing could fit".into(),
        ));
    }
    let compiled = |key, text: Option<String>| {
        let compiled = text.as_deref().map(compile).transpose();
        compiled.map_err(|cause| (key, cause))
    };
    let mut patterns = Vec::new();
    for (key, stream, text) in [
        ("stdout", Stream::Stdout, file.stdout),
        ("stderr", Stream::Stderr, file.stderr),
        ("output", Stream::Either, file.output),
    ] {
        patterns.extend(compiled(key, text)?.map(|pattern| (stream, pattern)));
    }
    Ok(Entry {
        line,
        patterns,
        unless: compiled("unless", file.unless)?,
        exit_codes,
        outcome: file.outcome,
        finding: file.finding,
    })
}

/// `{domain}` matches the proven domain. After a backslash, the brace is only a brace.
fn with_the_domain(pattern: &str) -> String {
    const PLACEHOLDER: &str = "{domain}";
    let mut filled = String::new();
    for piece in pattern.split_inclusive(PLACEHOLDER) {
        let is_unescaped =
            |before: &&str| (before.len() - before.trim_end_matches('\\').len()).is_multiple_of(2);
        match piece.strip_suffix(PLACEHOLDER).filter(is_unescaped) {
            Some(before) => filled += &format!("{before}(?:{})", regex::escape(PROVEN_DOMAIN)),
            None => filled += piece,
        }
    }
    filled
}

fn compile(pattern: &str) -> Result<Regex, String> {
    if pattern.is_empty() {
        return Err(r"an empty pattern fits anything; for no output, write '\A\s*\z'".into());
    }
    if pattern.chars().count() > MOST_PATTERN_CHARACTERS {
        return Err(format!(
            "longer than the limit of {MOST_PATTERN_CHARACTERS} characters"
        ));
    }
    // Between double quotes, TOML reads `\b` as a backspace.
    if pattern.contains('\u{8}') {
        return Err(r"it holds a backspace; write a pattern with \b in single quotes".into());
    }
    // A file that was saved on Windows has other line ends in its multi-line strings.
    RegexBuilder::new(&with_the_domain(&pattern.replace("\r\n", "\n")))
        .multi_line(true)
        .crlf(true)
        .size_limit(MOST_COMPILED_BYTES)
        .build()
        .map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => {
                "larger than the limit of 1 MiB once compiled; use fewer repetitions".into()
            }
            // The lines before the last draw the pattern.
            _ => {
                let text = error.to_string();
                let cause = text.lines().next_back().unwrap_or_default();
                format!(
                    "not a regular expression: {}",
                    cause.trim_start_matches("error: ")
                )
            }
        })
}
