//! What holds of the built-in catalogue as a whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use coldconnect_golden::{Area, Check, FindingCode};
use coldconnect_scenarios::{
    Scenario, builtin, builtin_for_testers, builtin_ids, builtin_ids_for_testers,
};
use rstest::rstest;
use semver::Version;
use serde_json::Value;

static SCENARIOS: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
    let load = |id: &String| {
        (builtin(id).or_else(|| builtin_for_testers(id)))
            .unwrap()
            .unwrap_or_else(|error| panic!("{error}"))
    };
    let ids = [builtin_ids(), builtin_ids_for_testers()].concat();
    ids.iter().map(load).collect()
});

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn schema_accepts(scenario: &str) -> bool {
    static SCHEMA: LazyLock<jsonschema::Validator> =
        LazyLock::new(|| jsonschema::validator_for(&Scenario::json_schema()).unwrap());
    SCHEMA.is_valid(&toml::from_str::<Value>(scenario).unwrap())
}

#[rstest]
#[case("scenarios/catalogue", "toml", |id: &str| (!id.starts_with("tester/")).then(|| id.into()))]
#[case("scenarios/tester", "toml", |id: &str| id.strip_prefix("tester/").map(String::from))]
#[case("golden/reports", "json", |id: &str| Some(id.into()))]
fn every_file_belongs_to_a_scenario_that_loads(
    #[case] folder: &str,
    #[case] extension: &str,
    #[case] stem: fn(&str) -> Option<String>,
) {
    let folder = repository().join(folder);
    let stems = SCENARIOS.iter().filter_map(|scenario| stem(&scenario.id));
    let expected =
        BTreeSet::from_iter(stems.map(|stem| folder.join(format!("{stem}.{extension}"))));
    let found = BTreeSet::from_iter(files_in(&folder));
    assert_eq!(&found ^ &expected, BTreeSet::new());
}

#[test]
fn every_scenario_says_since_when_and_on_what_ground() {
    let release = Version::parse(env!("CARGO_PKG_VERSION")).ok();
    for code in FindingCode::all() {
        assert!(
            Version::parse(code.since).is_ok_and(|since| Some(since) <= release),
            "{}",
            code.code
        );
    }
    for scenario in SCENARIOS.iter() {
        let owed = scenario
            .golden
            .readings
            .iter()
            .flat_map(|reading| &reading.findings);
        for finding in owed {
            assert!(finding.since <= release, "{}", scenario.id);
        }
        let since = scenario.since_version();
        assert!(since.is_some() && since <= release, "{}", scenario.id);
        assert!(!scenario.spec.is_empty(), "{}", scenario.id);
        let mut texts = scenario.spec.iter().chain([&scenario.title, &scenario.why]);
        assert!(texts.all(|text| !text.trim().is_empty()), "{}", scenario.id);
    }
}

#[test]
fn every_code_but_two_is_owed_somewhere() {
    let readings = SCENARIOS
        .iter()
        .flat_map(|scenario| &scenario.golden.readings);
    let owed: BTreeSet<_> = (readings.flat_map(|reading| &reading.findings))
        .map(|finding| finding.codes[0])
        .collect();
    // The faults of tasks take a model, so the tests of `check` plant them.
    let usual = (FindingCode::all().iter()).filter(|known| Area::USUAL.contains(&known.area));
    // A fake server touches no file and no network, so those tests also plant what a sandbox sees.
    let usual = usual.filter(|known| !matches!(known.shown_by, [Check::Effects | Check::Paths]));
    let all: BTreeSet<_> = usual.map(|known| known.code).collect();
    // These are no fault of a server.
    let never_owed = ["proxy-failed", "network-failed"];
    assert_eq!(&all - &owed, never_owed.into());
}

/// A whole document or page supports nothing in particular. Our own must have the heading.
fn names_a_section(citation: &str) -> bool {
    let has_heading = |start: String| {
        let text = fs::read_to_string(repository().join("docs/contract.md")).unwrap();
        text.lines().any(|line| line.starts_with(&start))
    };
    if let Some(number) = citation.strip_prefix("The probe contract, ruling ") {
        has_heading(format!("### {number}. "))
    } else if let Some(heading) = citation.strip_prefix("The probe contract: ") {
        has_heading(format!("## {heading}"))
    } else if let Some(number) = citation.strip_prefix("CWE-") {
        number.parse::<u16>().is_ok()
    } else if let Some((_, number)) = citation.split_once(" section ") {
        number.split('.').all(|part| part.parse::<u8>().is_ok())
    } else {
        let parts = citation
            .split_once(", ")
            .and_then(|(_, rest)| rest.split_once(": "));
        let with_headings = [
            "MCP 20",
            "OWASP ",
            "OpenAI's ",
            "Anthropic's ",
            "Claude Code's ",
        ];
        with_headings
            .iter()
            .any(|start| citation.starts_with(start))
            && parts.is_some_and(|(_, heading)| !heading.is_empty())
    }
}

#[rstest]
#[case("RFC 9110 section 15.5.4", true)]
#[case("MCP 2025-11-25, Lifecycle: Timeouts", true)]
#[case("The probe contract, ruling 6", true)]
#[case("CWE-209", true)]
#[case("RFC 7591", false)]
#[case("OpenAI's API reference", false)]
#[case("MCP 2025-11-25, Authorization", false)]
#[case("The probe contract, ruling 60", false)]
fn a_section_is_a_number_or_a_heading(#[case] citation: &str, #[case] expected: bool) {
    assert_eq!(names_a_section(citation), expected);
}

#[test]
fn every_citation_names_a_section() {
    let citations = SCENARIOS
        .iter()
        .flat_map(|it| it.spec.iter().map(|citation| (&it.id, citation)));
    let vague = Vec::from_iter(citations.filter(|(_, citation)| !names_a_section(citation)));
    assert!(vague.is_empty(), "{vague:?}");
}

/// Servers, rules and the probe must work from what is configured or seen, never from a name.
#[rstest]
#[case("servers/src")]
#[case("harness/src/judge")]
#[case("reference/src")]
fn no_scenario_is_named_in(#[case] folder: &str) {
    let is_test = |file: &PathBuf| {
        let inside = file.strip_prefix(repository()).unwrap().with_extension("");
        inside.iter().any(|part| part == "tests")
    };
    let mut files = files_in(&repository().join(folder));
    files.retain(|file| !is_test(file));
    assert!(files.len() > 10);
    let ids = [builtin_ids(), builtin_ids_for_testers()].concat();
    for file in files {
        let text = fs::read_to_string(&file).unwrap().replace('\r', "");
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        // A rule's entry lists examples for `explain` to show, which decide nothing.
        let is_example = |line: &&str| line.trim_start().starts_with("scenarios: &[");
        let code = String::from_iter(code.lines().filter(|line| !is_example(line)));
        let named: Vec<_> = ids.iter().filter(|id| code.contains(*id)).collect();
        assert!(named.is_empty(), "{}: {named:?}", file.display());
    }
}

#[test]
fn the_schema_accepts_every_scenario() {
    let folders =
        ["catalogue", "client", "tester"].map(|it| repository().join("scenarios").join(it));
    for file in folders.iter().flat_map(|folder| files_in(folder)) {
        assert!(
            schema_accepts(&fs::read_to_string(&file).unwrap()),
            "{}",
            file.display()
        );
    }
}

#[rstest]
#[case("", true)]
#[case("titel = 'a'", false)]
#[case("auth.stauts = 401", false)]
#[case("auth.issuer.url = []", false)]
#[case("route = [{ url = '{origin}/', stauts = 500 }]", false)]
#[case("transport.replies = 'xml'", false)]
fn the_schema_refuses_what_is_unknown(#[case] keys: &str, #[case] is_accepted: bool) {
    assert_eq!(
        schema_accepts(&format!("title = 'a'\nwhy = 'b'\n{keys}")),
        is_accepted
    );
}
