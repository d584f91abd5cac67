//! `--suite 0.1.0` asks for what release 0.1.0 asked for, whatever has been added since.

use coldconnect_scenarios::{Scenario, Source};
use serde_json::{Value, json};

use crate::base::release::Release;
use crate::judge::profile::{self, Profile};

fn first_release() -> Release {
    "0.1.0".parse().unwrap()
}

#[test]
fn the_first_releases_profiles_are_as_it_listed_them() {
    let listed = include_str!("../../../tests/samples/profiles-0.1.0.json");
    let listed: Value = serde_json::from_str(listed).unwrap();
    let about = |(name, _): (&str, &str)| {
        let profile = Profile::load(name, &first_release()).unwrap();
        let mut findings: Vec<_> = profile.findings.iter().map(|code| code.as_str()).collect();
        findings.sort_unstable();
        json!({
            "name": name, "description": profile.description, "rules": profile.rules,
            "findings": findings, "sections": profile.sections,
        })
    };
    let profiles = profile::builtin(&first_release()).into_iter().map(about);
    assert_eq!(Value::from_iter(profiles), listed["profiles"]);
}

#[test]
fn a_finding_is_owed_from_the_release_that_its_golden_file_names() {
    let golden = r#"{"outcome": "open", "findings": [{"code": "redirect", "since": "0.2.0"}]}"#;
    let sources = [("a.toml", "title = 'a'\nwhy = 'b'"), ("a.json", golden)];
    let [scenario, golden] = sources.map(|(name, text)| Source::new(name, text));
    let scenario = Scenario::parse("a", &scenario, &golden).unwrap();
    let owes = |release| {
        let profile = Profile::load(profile::OUTSIDE_CHECK, &release).unwrap();
        profile.owes(&scenario.golden.readings[0].findings[0])
    };
    assert_eq!(
        [first_release(), Release::current()].map(owes),
        [false, true]
    );
}

#[test]
fn a_pinned_run_keeps_the_default_of_its_release() {
    let default = |release: &str| profile::default(&release.parse().unwrap());
    assert_eq!(
        ["0.1.0", "0.2.0", "0.3.0"].map(default),
        ["outside-check", "outside-check", "core"]
    );
}
