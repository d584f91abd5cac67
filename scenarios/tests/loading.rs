//! A user's own files: each mistake is named with its file and line.

use std::fs;
use std::path::Path;

use coldconnect_scenarios::{Scenario, Source, load_directory, load_file};
use rstest::rstest;
use semver::Version;

const HEADING: &str = "title = 'a'\nwhy = 'b'\n";
const GOLDEN: &str = r#"{ "outcome": "open" }"#;

/// Loads a folder of these files. An error is given without the folder's path.
fn load(files: &[(&str, &[u8])]) -> Result<Vec<Scenario>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let prefix = folder.path().join("").display().to_string();
    load_directory(folder.path()).map_err(|error| error.to_string().replace(&prefix, ""))
}

fn load_pair(keys: &str, golden: &str) -> Result<Vec<Scenario>, String> {
    let scenario = format!("{HEADING}{keys}");
    load(&[
        ("a.toml", scenario.as_bytes()),
        ("a.json", golden.as_bytes()),
    ])
}

#[track_caller]
fn assert_error(loaded: Result<Vec<Scenario>, String>, place: &str, cause: &str) {
    let error = loaded.map(drop).unwrap_err();
    assert!(
        error.starts_with(&format!("{place}: ")) && error.contains(cause),
        "{error}"
    );
}

/// The keys start on line 3.
#[rstest]
#[case("\nuri = 'a'", 4, "unknown field `uri`")]
#[case(
    "[auth]\nstatus = 401\n[auth.issuer]\nurl = []",
    6,
    "unknown field `url`"
)]
#[case(
    "[[route]]\nurl = '{origin}/'\n[[route]]\nurl = '{origin}/'\ncode = 1",
    7,
    "unknown field `code`"
)]
#[case("[transport]\nreplies = 'xml'", 4, "unknown variant `xml`")]
#[case("[tools]\ncount = -1", 4, "invalid value")]
#[case("[tools]\ncount = 10001", 4, "at most 10000")]
#[case("[tools]\ncount = 1\ncount = 2", 5, "duplicate key")]
#[case("\nseen = 'a", 4, "string")]
#[case("allow_writes = '*'", 3, "only for testers")]
#[case(
    "subject = 'tester'\ntwin = 'tester/security/any-origin'",
    4,
    "no built-in clean twin"
)]
#[case("since = '1'", 3, "not a version")]
#[case("\ntrap = []", 4, "at least one event")]
#[case(
    "[connection]\nfault = 'reset'\ncertificate = 'expired'",
    5,
    "contradicts connection.fault"
)]
#[case("[auth]\n\n[tools]\nresult = 'error'", 5, "tools: contradicts auth")]
#[case(
    "[connection]\nfault = 'reset'\n\n[[route]]\nurl = '{origin}/'",
    6,
    "route: contradicts connection"
)]
#[case(
    "[edge.block]\npage = 'captcha'\n\n[auth.issuer]\ndocuments = []",
    6,
    "auth: contradicts edge.block"
)]
#[case("[auth]\nbody = 'a'\nrpc_error = 'b'", 5, "contradicts auth.body")]
#[case(
    "[auth.resource_metadata]\nresource = 'a'\nomit = ['resource']",
    5,
    "contradicts the value"
)]
#[case(
    "[auth]\nchallenge = [\n'Basic',\n'Bearer {relm}',\n]",
    6,
    "unknown placeholder {relm}"
)]
#[case("\nurl = '{origin}/mcp'", 4, "unknown placeholder {origin}")]
#[case(
    "[[route]]\nstatus = 404\nurl = '{pointer}'",
    5,
    "unknown placeholder {pointer}"
)]
#[case(
    "[dns]\n'a.example.com' = ['public']\n'b.example.com' = ['10.0.0.1']",
    5,
    "does not hold 10.0.0.1"
)]
#[case("[dns]\n'a.test' = ['public']", 4, "not a test name")]
fn a_mistake_in_a_scenario(#[case] keys: &str, #[case] line: usize, #[case] cause: &str) {
    assert_error(load_pair(keys, GOLDEN), &format!("a.toml:{line}"), cause);
}

/// The keys start on line 5.
#[rstest]
#[case(
    "[[change]]\non = 'missing-input'\ntool = 'absent'\nstatus = 500",
    7,
    "has no absent"
)]
#[case(
    "[[change]]\non = 'unknown-tool'\nwithout = ['a']\nstatus = 500",
    7,
    "only a call"
)]
#[case("[[change]]\non = 'refresh'\nstatus = 500", 6, "an open server")]
#[case(
    "[[tools.extra]]\nsafe = true\ndefinition.name = 'a'\nlist = 'b'",
    8,
    "has no b"
)]
#[case(
    "[[tools.extra]]\nsafe = true\ndefinition.name = 'a'\nharms = [{ input = 'b', values = [1], does = 'c' }]",
    8,
    "inputSchema has no b"
)]
#[case(
    "[edge.block]\npage = 'captcha'\nlifts = true",
    7,
    "only a rate limit lifts"
)]
#[case("[client]\nlets_in = 'session'", 6, "an open server")]
#[case("lawful = true", 3, "either lawful")]
fn a_mistake_in_a_planted_fault(#[case] keys: &str, #[case] line: usize, #[case] cause: &str) {
    let keys = format!("subject = 'tester'\ntwin = 'tester/clean/notes'\n{keys}");
    assert_error(load_pair(&keys, GOLDEN), &format!("a.toml:{line}"), cause);
}

#[test]
fn a_planted_fault_has_what_its_twin_allows_and_tolerates() {
    let planted = |twin: &str| {
        let keys = format!("subject = 'tester'\ntwin = 'tester/clean/{twin}'");
        load_pair(&keys, GOLDEN).unwrap().remove(0)
    };
    let allowed = planted("writes-allowed").expectation.allow_writes;
    assert_eq!(allowed.as_deref(), Some("add_*"));
    let golden = planted("registration").golden;
    assert_eq!(golden.readings[0].tolerated[0].codes, ["cimd-missing"]);
    assert_eq!(golden.written_for, Version::new(0, 2, 0));
}

/// Each `|` is a line break. The first line holds the outcome.
#[rstest]
#[case(r#"|"finding": []"#, 2, "unknown field `finding`")]
#[case(r#"|"schema_version": 2"#, 2, "only schema_version 1")]
#[case(
    r#""findings": [{|"code": "timeout"|}, {|"code": "timeouts"|}]"#,
    4,
    "unknown finding code `timeouts`"
)]
#[case(
    r#""findings": [{"code": "timeout", "or": [|"redirect",|"slow"|]}]"#,
    3,
    "unknown finding code `slow`"
)]
#[case(
    r#""findings": [{"code": "timeout", "when": [|"never"|]}]"#,
    2,
    "unknown variant `never`"
)]
#[case(
    r#""tolerated": [{"code": "tool-failed"}],|"findings": [{"code": "tool-failed"}]"#,
    2,
    "say which"
)]
#[case(
    r#""findings": [{"code": "tool-failed",|"tool": "{any_tool}"|}]"#,
    2,
    "unknown tool {any_tool}"
)]
#[case(
    r#""findings": [{"code": "tool-failed",|"tool": "absent"|}]"#,
    2,
    "no such tool"
)]
#[case(
    r#""findings": [{"code": "timeout", "quotes": [|"a",|"\/{orign}"]}]"#,
    3,
    "unknown placeholder {orign}"
)]
#[case(
    r#""initialize": {|"server_name": "{name}"}"#,
    2,
    "unknown placeholder {name}"
)]
#[case(
    r#""auth": {"resource_metadata": {"url": "a"}},|"tools": {|"url": 1}"#,
    3,
    "unknown key `url` in tools"
)]
#[case(
    r#""auth": {"authorization_servers": [{},|{|"isuer": 1}]}"#,
    3,
    "unknown key `isuer`"
)]
#[case(
    r#""tools": {|"count": 1,|"complete": "yes"}"#,
    3,
    "tools.complete: invalid type"
)]
#[case(r#"|"tools": []"#, 2, "tools must be an object")]
#[case(
    r#""alternatives": [{"outcome": "open",|"alternatives": [{"outcome": "open"}]}]"#,
    2,
    "of its own"
)]
#[case(
    r#""alternatives": [|{"outcome": "open",|"findings": [{"code": "a"}]}]"#,
    3,
    "unknown finding code"
)]
#[case(r#""findings": [|,]"#, 2, "expected value")]
fn a_mistake_in_a_golden_file(#[case] keys: &str, #[case] line: usize, #[case] cause: &str) {
    let golden = format!(r#"{{ "outcome": "open", {}|}}"#, keys).replace('|', "\n");
    assert_error(load_pair("", &golden), &format!("a.json:{line}"), cause);
}

/// The URL stands on line 5, in one place each.
const PLACES: [&str; 6] = [
    "[edge.redirect]\nto = [\n'''URL''']",
    "[auth]\n\npointer = '''URL'''",
    "[auth]\n\nchallenge = ['''Bearer resource_metadata=\"URL\"''']",
    "[auth.resource_metadata]\n\nauthorization_servers = [{ issuer = '''URL''' }]",
    "[auth.issuer.set]\n\ntoken_endpoint = '''URL'''",
    "[[route]]\nurl = '{origin}/'\nheaders.location = '''URL'''",
];

#[rstest]
#[case::name("https://real.test/")]
#[case::capitals("HTTPS://REAL.TEST/")]
#[case::lookalike("https://notexample.com/")]
#[case::as_a_prefix("https://example.com.real.test/")]
#[case::percent_encoded("https://%72eal.test/")]
#[case::no_scheme("//real.test/")]
#[case::mixed_slashes(r"/\real.test/")]
#[case::backslashes(r"https:\\real.test\")]
#[case::no_slashes("http:real.test")]
#[case::no_slashes_in_the_same_scheme("https:real.test")]
#[case::websocket("wss://real.test/")]
#[case::userinfo("https://example.com@real.test/")]
#[case::comma_in_userinfo("https://example.com,@real.test/")]
#[case::space_in_userinfo("https://example.com @real.test/")]
#[case::tab_in_the_host("https://example.com\t.real.test/")]
#[case::tab_in_the_scheme("ht\ttps://real.test/")]
#[case::quoted_pair(r"https://example.com\@real.test/")]
#[case::in_a_query("{origin}/?next=https://real.test/")]
#[case::by_a_placeholder("{origin}.real.test/")]
#[case::address("https://10.0.0.1/")]
#[case::decimal("https://167772161/")]
#[case::hexadecimal("https://0xa.0.0.1/")]
#[case::octal("https://012.0.0.1/")]
#[case::short("https://10.1/")]
#[case::unspecified("https://0.0.0.0:{bait_port}/")]
#[case::other_loopback("https://127.0.0.2:{bait_port}/")]
#[case::ipv6("https://[fd00::1]/")]
#[case::mapped("https://[::ffff:10.0.0.1]/")]
#[case::zone("https://[fe80::1%25eth0]/")]
#[case::below_localhost("https://a.localhost:{bait_port}/")]
#[case::loopback_without_a_port("https://localhost/")]
#[case::loopback_on_another_port("http://127.0.0.1:8080/")]
#[case::the_sandboxs_port("https://127.0.0.1:44300/")]
#[case::another_port("https://example.com:9443/")]
fn bait_that_is_not_ours_is_refused(#[case] url: &str) {
    for place in PLACES {
        let loaded = load_pair(&place.replace("URL", url), GOLDEN);
        let error = loaded.map(drop).expect_err(place);
        assert!(error.starts_with("a.toml:5: "), "{error}");
        let causes = ["does not hold", "{bait_port}", "is not a URL"];
        assert!(causes.iter().any(|cause| error.contains(cause)), "{error}");
    }
}

#[rstest]
#[case("[auth]\nchallenge = ['Bearer resource_metadata=//real.test/']")]
#[case("[auth]\nbody = '{\"a\":\"\\u0068ttps:\\/\\/real.test\"}'")]
#[case("[auth]\nbody = '<a href=https://real.test>Sign in</a>'")]
#[case("[auth.issuer]\nurls = ['https://real.test']")]
#[case("[[route]]\nurl = 'https://real.test/*'")]
#[case("\nurl = 'https://real.test/mcp'")]
#[case(
    "[[tools.extra]]\ndefinition = { name = 'a', description = 'See (https://real.test).' }\nsafe = true"
)]
fn bait_is_found_in_any_text(#[case] keys: &str) {
    assert_error(
        load_pair(keys, GOLDEN),
        "a.toml:4",
        "does not hold real.test",
    );
}

#[rstest]
#[case("https://a.example.org/b")]
#[case("http://a.internal")]
#[case("https://[::1]:{bait_port}/")]
#[case("https://2130706433:{bait_port}/")]
#[case("https://mcp.{domain}@10.77.0.7/")]
#[case("/a//b")]
fn bait_of_ours_is_accepted(#[case] url: &str) {
    for place in PLACES {
        load_pair(&place.replace("URL", url), GOLDEN).unwrap();
    }
}

#[rstest]
#[case(&["a.toml"], "a.toml:1", "its golden file a.json is missing")]
#[case(&["a.toml", "a.json", "b.json"], "b.json", "no scenario (.toml) beside it")]
#[case(&["a*.toml", "a*.json"], "a*.toml", "may hold only letters")]
#[case(&["open/healthy.toml", "open/healthy.json"], "open/healthy.toml", "is taken")]
fn a_mistake_in_a_folder(#[case] names: &[&str], #[case] place: &str, #[case] cause: &str) {
    let text = |name: &str| {
        if name.ends_with("toml") {
            HEADING
        } else {
            GOLDEN
        }
    };
    let files: Vec<_> = names
        .iter()
        .map(|name| (*name, text(name).as_bytes()))
        .collect();
    assert_error(load(&files), place, cause);
}

#[rstest]
fn a_file_that_cannot_be_read(#[values("a.toml", "a.json")] name: &str) {
    let with = |bytes: &[u8]| {
        load(&[
            ("a.toml", HEADING.as_bytes()),
            ("a.json", GOLDEN.as_bytes()),
            (name, bytes),
        ])
    };
    assert_error(with(b"\n\n# caf\xe9\n"), &format!("{name}:3"), "not UTF-8");
    assert_error(with(b"\xff\xfe{\0}\0"), &format!("{name}:1"), "not UTF-8");
    let oversized = vec![b' '; usize::try_from(Source::MOST_BYTES).unwrap() + 1];
    assert_error(with(&oversized), name, "larger than the limit of 8 MiB");
}

fn sample(extension: &str) -> std::path::PathBuf {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../harness/tests/samples/scenarios");
    samples.join("stored-v1").with_extension(extension)
}

#[rstest]
#[case::crlf("", "\r\n", "stored-v1.toml", "stored-v1.json")]
#[case::bom("\u{feff}", "\n", "stored-v1.toml", "stored-v1.json")]
#[case::capitals("", "\n", "stored-v1.TOML", "stored-v1.JSON")]
#[case::all("\u{feff}", "\r\n", "stored-v1.TOML", "stored-v1.json")]
fn reads_like_a_clean_file(
    #[case] start: &str,
    #[case] newline: &str,
    #[case] scenario: &str,
    #[case] golden: &str,
) {
    let saved = |extension| {
        start.to_owned()
            + &fs::read_to_string(sample(extension))
                .unwrap()
                .replace('\n', newline)
    };
    let loaded = load(&[
        (scenario, saved("toml").as_bytes()),
        (golden, saved("json").as_bytes()),
    ])
    .unwrap();
    assert_eq!(
        format!("{loaded:?}"),
        format!("{:?}", [load_file(&sample("toml")).unwrap()])
    );

    let faulty = format!("{start}title = 'a'{newline}why = 'b'{newline}{newline}uri = 1");
    let loaded = load(&[(scenario, faulty.as_bytes()), (golden, GOLDEN.as_bytes())]);
    assert_error(loaded, &format!("{scenario}:4"), "unknown field");
}

#[rstest]
#[case("0.1.0", Version::new(0, 1, 0))]
#[case("2026.01.05", Version::new(2026, 1, 5))]
#[case("+1.0.0", Version::new(1, 0, 0))]
fn a_scenarios_since_may_be_any_three_numbers(#[case] since: &str, #[case] version: Version) {
    let loaded = load_pair(&format!("since = '{since}'"), GOLDEN).unwrap();
    assert_eq!(loaded[0].since_version(), Some(version));
}

fn load_finding_since(list: &str, since: &str) -> Result<Vec<Scenario>, String> {
    let findings = format!(
        "{{ \"code\": \"timeout\" }}, {{ \"code\": \"redirect\",\n\"since\": \"{since}\" }}"
    );
    load_pair(
        "",
        &format!("{{ \"outcome\": \"open\", \"{list}\": [{findings}]\n}}"),
    )
}

#[test]
fn a_finding_may_be_owed_from_a_later_release() {
    let loaded = load_finding_since("findings", "0.10.0").unwrap();
    let findings = &loaded[0].golden.readings[0].findings;
    assert_eq!(findings[0].since, None);
    assert_eq!(findings[1].since, Some(Version::new(0, 10, 0)));
}

#[rstest]
#[case("findings", "0.2", "since: not a version")]
#[case("findings", "0.2.0-rc.1", "since: not a version")]
#[case("tolerated", "0.2.0", "since: only an owed finding")]
fn a_findings_since_is_checked(#[case] list: &str, #[case] since: &str, #[case] cause: &str) {
    assert_error(load_finding_since(list, since), "a.json:2", cause);
}
