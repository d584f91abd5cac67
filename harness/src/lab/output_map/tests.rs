use coldconnect_scenarios::Source;
use coldconnect_servers::Record;
use rstest::rstest;

use super::*;
use crate::evidence::reading::parse_report;

const SAMPLE: &str = include_str!("../../../tests/samples/output-map-v1.toml");

fn parse(text: &str) -> Result<OutputMap> {
    file::read(&Source::new("m.toml", text))
}

/// The outcome and the findings, or why there is no report.
fn read_by(map: &OutputMap, stdout: &str, stderr: &str, ending: Ending) -> String {
    let mut visit = Visit::under_way("", Record::default());
    visit.output = Printed::Text(stdout.into());
    (visit.stderr, visit.ending) = (stderr.into(), Some(ending));
    let summary = |text: &str| {
        let report = parse_report(text).unwrap();
        let findings = (report.findings.into_iter()).flat_map(|it| [Some(it.code), it.tool]);
        let words = [Some(report.outcome.to_string())]
            .into_iter()
            .chain(findings);
        Vec::from_iter(words.flatten()).join(" ")
    };
    map.adapt(&visit).text().map_or_else(|cause| cause, summary)
}

#[rstest]
#[case("3 tools", "", 0, "open")]
#[case("", "Bad Certificate", 1, "failed tls-error")]
#[case("a certificate", "", 0, "open")]
#[case("x\r\n\u{1b}[31mHTTP 429\u{1b}[0m\r\n", "", 0, "blocked rate-limited")]
#[case("", "certificate\nHTTP 429\n", 1, "blocked tls-error rate-limited")]
#[case(
    "bad schema in find_city.",
    "",
    0,
    "open tool-schema-invalid find_city"
)]
#[case("Sign in", "", 3, "auth-required")]
#[case("Sign in", "Cloudflare", 3, "failed")]
#[case(
    "Sign in",
    "",
    2,
    "no entry of m.toml gives an outcome for what the tool printed; it exited with code 2"
)]
fn the_version_1_sample_is_read(
    #[case] stdout: &str,
    #[case] stderr: &str,
    #[case] code: i32,
    #[case] summary: &str,
) {
    let map = parse(SAMPLE).unwrap();
    assert_eq!(read_by(&map, stdout, stderr, Ending::Exited(code)), summary);
}

#[rstest]
#[case(r#""check_id": "MCPP-CIMD01""#, "auth-required cimd-missing")]
#[case(
    r#""not_applicable": ["MCPP-CIMD01", "MCPP-AUTHN03"]"#,
    "auth-required"
)]
#[case(r#""check_id": "MCPP-ASM02""#, "auth-required issuer-mismatch")]
#[case(
    r#""check_id": "MCPP-ASM02", "message": "It has no issuer.""#,
    "auth-required"
)]
#[case(
    "resource_metadata points to another origin: https://example.org/x",
    "auth-required off-domain"
)]
#[case(
    "resource_metadata points to another origin: https://login.acme.example.com/x",
    "auth-required"
)]
fn a_scanner_is_held_only_to_what_it_claims(#[case] printed: &str, #[case] summary: &str) {
    let map = OutputMap::load("mcp-posture").unwrap();
    let stdout = format!(r#""auth_required": true, {printed}"#);
    assert_eq!(read_by(&map, &stdout, "", Ending::Exited(1)), summary);
}

#[rstest]
#[case("^on {domain}$", "on acme.example.com", "open")]
#[case("^on {domain}$", "on acme-example.com", "failed")]
#[case(r"^on \{domain}$", "on {domain}", "open")]
#[case(r"^\\{domain}/{domain}?$", r"\acme.example.com/", "open")]
fn a_pattern_can_name_the_domain(
    #[case] pattern: &str,
    #[case] printed: &str,
    #[case] summary: &str,
) {
    let entries = format!("{{ stdout = '{pattern}', outcome = 'open' }}, {{ outcome = 'failed' }}");
    let map = parse(&format!("schema_version = 1\nmatch = [{entries}]")).unwrap();
    assert_eq!(read_by(&map, printed, "", Ending::Exited(0)), summary);
}

#[test]
fn a_tool_that_was_killed_has_no_exit_code() {
    let summary = read_by(&parse(SAMPLE).unwrap(), "", "", Ending::TimedOut);
    assert!(summary.ends_with("it ran past the timeout"), "{summary}");
}

#[test]
fn the_sample_and_the_built_in_maps_fit_the_schema() {
    let schema = schemars::schema_for!(MapFile).to_value();
    for text in BUILTIN.map(|(_, text)| text).into_iter().chain([SAMPLE]) {
        parse(text).unwrap();
        jsonschema::validate(&schema, &toml::from_str(text).unwrap()).unwrap();
    }
}

#[rstest]
#[case("= 1\n", "= 2\n", "m.toml:1: schema_version is 2")]
#[case("stderr =", "stdrr =", "m.toml:5: unknown field `stdrr`")]
#[case(
    "(?i)",
    "(?=a)",
    "m.toml:5: stderr: not a regular expression: look-around"
)]
#[case("(?i)", r"\w{999}", "m.toml:5: stderr: larger than the limit of 1 MiB")]
#[case("(?i)", &"a".repeat(999), "m.toml:5: stderr: longer than the limit of 1000")]
#[case("(?i)certificate", "", "m.toml:5: stderr: an empty pattern")]
#[case("'Sign in'", r#""\bin""#, "m.toml:18: stdout: it holds a backspace")]
#[case("tls-error", "tls_error", "m.toml:6: finding: \"tls_error\" is not in")]
#[case("finding = \"tls-error\"", "", "m.toml:4: outcome: an entry needs")]
#[case("\"blocked\"", "\"block\"", "m.toml:10: unknown variant `block`")]
#[case("[1, 3]", "[]", "m.toml:20: exit_code: the list is empty")]
#[case("[1, 3]", "'1'", "m.toml:20: exit_code: write a number")]
#[case("\noutcome", "\n#", "m.toml:4: no entry has an outcome")]
#[case("URL\"", &format!("\"{}", "\n[[match]]".repeat(201)), "m.toml:203: more than the limit")]
fn refuses_a_malformed_file(#[case] old: &str, #[case] new: &str, #[case] start: &str) {
    let text = SAMPLE.replace("\r\n", "\n").replace(old, new);
    let error = parse(&text).err().unwrap().to_string();
    assert!(error.starts_with(start), "{error}");
}
