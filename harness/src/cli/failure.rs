//! Errors that end a command. They may quote its arguments, so they are redacted like any output.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use super::options::callers_secrets;
use crate::base::console::RED;
use crate::base::exit::NOT_RUN;
use crate::base::text::printable;
use crate::evidence::Redactor;

/// The arguments need not have been understood.
fn redactor(arguments: &[String]) -> Redactor {
    let mut given = callers_secrets();
    given.add_words(arguments);
    for (place, word) in arguments.iter().enumerate() {
        let is_after_the_option = place > 0 && arguments[place - 1] == "--env";
        let variable = (word.strip_prefix("--env=")).or(is_after_the_option.then_some(word));
        if let Some((name, value)) = variable.and_then(|it| it.split_once('=')) {
            given.add_variable(name, value);
        }
    }
    // A URL that lacks its scheme is a usual cause of an error.
    let starts_with_a_host = |word: &&String| {
        let host = word.split_once(['/', '?']).map_or("", |(host, _)| host);
        host.starts_with(char::is_alphanumeric) && host.contains(['.', ':', '@'])
    };
    let urls = arguments.iter().filter(starts_with_a_host);
    urls.fold(Redactor::of_given(&given), |it, url| it.with_endpoint(url))
}

/// As `Parser::parse_from`, which exits after bad usage.
pub(super) fn parse<T: Parser>(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> T {
    let arguments: Vec<_> = arguments.into_iter().collect();
    T::try_parse_from(&arguments).unwrap_or_else(|error| {
        let message = error.to_string();
        let redacted = redactor(&lossy(arguments)).text(&message);
        if redacted == message || !error.use_stderr() {
            error.exit();
        }
        write_lines("", &redacted);
        std::process::exit(NOT_RUN.into())
    })
}

pub(super) fn lossy(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> Vec<String> {
    let words = arguments.into_iter();
    words.map(|it| it.to_string_lossy().into_owned()).collect()
}

pub(super) fn message(error: &anyhow::Error, arguments: &[String]) -> String {
    redactor(arguments).text(&format!("{error:#}"))
}

pub(super) fn report(error: &anyhow::Error, arguments: &[String]) -> ExitCode {
    write_lines(&format!("{RED}error:{RED:#} "), &message(error, arguments));
    ExitCode::from(NOT_RUN)
}

fn write_lines(label: &str, text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{label}{}", lines.join("\n"));
}
