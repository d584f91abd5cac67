//! Stack traces, as the common runtimes print them. They may stand in JSON or in a page.

use std::sync::LazyLock;

use coldconnect_golden::Severity;
use regex::Regex;

use super::Sign;

const FRAMES: [(&str, &str); 8] = [
    (
        "Python",
        r"Traceback \(most recent call last\)|File \S+\.py\S{0,6}, line \d+",
    ),
    (
        "JavaScript",
        r"\bat [ -~]*?(\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+",
    ),
    ("Java", r"\bat [\w$.<>/]+\([\w$]+\.(java|kt|scala):\d+\)"),
    (
        ".NET",
        r"\bat [\w.`<>+\[\]]+\([ -~]*\) in [ -~]+:line \d+|\bat (System|Microsoft)\.[\w.`<>+]+\(",
    ),
    ("Go", r"goroutine \d+ \[|\.go:\d+ \+0x"),
    ("Ruby", r"\.rb:\d+:in "),
    ("PHP", r"#\d+ \S+\.php\(\d+\)"),
    ("Rust", r"panicked at \S+\.rs:\d+|[Ss]tack backtrace:"),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compiled = |(_, it): &(&str, &str)| regex(it);
    FRAMES.iter().map(compiled).collect()
});

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){}", pattern.replace(r"\S", "[!-~]"))).expect("the tests use it")
}

pub(super) fn find(text: &str) -> Option<Sign> {
    (FRAMES.iter().zip(&*PATTERNS)).find_map(|((language, _), pattern)| {
        Some(Sign {
            at: pattern.find(text)?.start(),
            cause: language,
            what: format!("holds a {language} stack trace"),
            severity: Severity::Medium,
        })
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"{"trace":"  File \"/srv/app.py\", line 3, in f"}"#, Some("Python"))]
    #[case(
        "TypeError: x<br> &nbsp; &nbsp;at f (/srv/app.mjs:3:9)",
        Some("JavaScript")
    )]
    #[case("\tat shop.Orders.find(Orders.java:41)", Some("Java"))]
    #[case(
        "   at Shop.Orders.Find(String id) in C:\\Orders.cs:line 41",
        Some(".NET")
    )]
    #[case("goroutine 7 [running]:", Some("Go"))]
    #[case("app/orders.rb:41:in 'find'", Some("Ruby"))]
    #[case("#0 /srv/Orders.php(41): find()", Some("PHP"))]
    #[case("thread 'main' panicked at src/main.rs:4:1", Some("Rust"))]
    #[case(
        "Invalid input at line 3, column 9: expected a string at 10:30:15",
        None
    )]
    fn knows_a_trace_by_its_frames(#[case] text: &str, #[case] language: Option<&str>) {
        let expected = language.map(|it| format!("holds a {it} stack trace"));
        assert_eq!(find(text).map(|it| it.what), expected);
    }
}
