//! `coldconnect survey`.

use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Need::{Exhaustive, Python, Sandbox};
use crate::support::{Ran, VARIANTS, coldconnect, python, repository, trials};

const SAMPLE: &str = "harness/tests/samples/population-v1.toml";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => the_reference_probe_reproduces_the_registry_survey, a_bad_population_names_its_line, the_page_has_bars_and_no_markup_of_the_files,
            the_directory_population_is_planted_as_published;
        [Exhaustive, Sandbox, Python] => a_library_user_agent_is_blocked_four_times, one_location_undercounts,
            reporting_nothing_fails, errors_that_cancel_still_fail;
    ]
}

fn survey(population: &str, variant: Option<&str>) -> (Ran, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut arguments = vec![
        "survey",
        "--seed",
        "7",
        "--population",
        population,
        "--json",
        file.path().to_str().unwrap(),
    ];
    arguments.extend(
        variant
            .into_iter()
            .flat_map(|variant| ["--", python(), VARIANTS, variant]),
    );
    let ran = coldconnect(arguments);
    (
        ran,
        serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap_or_default(),
    )
}

fn reported(results: &Value, id: &str) -> Option<f64> {
    let figures = results["figures"].as_array().unwrap();
    figures.iter().find(|figure| figure["id"] == id).unwrap()["reported"].as_f64()
}

fn the_reference_probe_reproduces_the_registry_survey() {
    let (ran, results) = survey("registry-36", None);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert_eq!(results["endpoints"], 36);
    let checked = results["figures"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|figure| !figure["planted"].is_null());
    assert_eq!(checked.clone().count(), 18);
    for figure in checked {
        let published = figure["published"]
            .as_str()
            .unwrap()
            .split(' ')
            .filter_map(|word| word.parse::<f64>().ok());
        let range = published.clone().next().unwrap()..=published.clone().next_back().unwrap();
        assert!(
            range.contains(&figure["reported"].as_f64().unwrap()),
            "{figure}"
        );
        assert_eq!(figure["reported"], figure["planted"]);
    }
}

/// Its 2,282 visits are left to `cargo xtask bench`.
fn the_directory_population_is_planted_as_published() {
    let text =
        fs::read_to_string(repository().join("harness/populations/directory-2282.toml")).unwrap();
    let file: Value = toml::from_str(&text).unwrap();
    let groups = file["group"].as_array().unwrap();
    let count = |group: &Value| group["count"].as_u64().unwrap();
    assert_eq!(groups.iter().map(count).sum::<u64>(), 2282);
    for figure in file["figure"].as_array().unwrap() {
        let planted = groups
            .iter()
            .filter(|group| group["planted"].as_array().unwrap().contains(&figure["id"]));
        assert_eq!(
            planted.map(count).sum::<u64>().to_string(),
            figure["published"].as_str().unwrap().replace(',', "")
        );
    }
    let ran = coldconnect([
        "survey",
        "--population",
        "directory-2282",
        "--only",
        "directory-2282/2282",
    ]);
    assert!(
        ran.code == Some(0) && ran.stdout.contains("\"bot-block\""),
        "{ran:?}"
    );
}

fn a_library_user_agent_is_blocked_four_times() {
    let (ran, results) = survey("registry-36", Some("LibraryUserAgent"));
    assert_eq!(
        (ran.code, reported(&results, "blocked")),
        (Some(1), Some(4.0))
    );
    let wrong = results["scenarios"].as_array().unwrap();
    assert_eq!(wrong.len(), 3, "{}", ran.stdout);
    assert!(
        wrong
            .iter()
            .all(|endpoint| endpoint["failures"] == Value::Array(Vec::new()))
    );

    let look = shlex::split(wrong[0]["repeat"].as_str().unwrap()).unwrap();
    let again = coldconnect(&look[1..]);
    assert!(
        again.code == Some(1) && again.stdout.contains("403 (block)"),
        "{again:?}"
    );
}

fn one_location_undercounts() {
    let (ran, results) = survey("registry-36", Some("OneLocation"));
    assert_eq!(
        (ran.code, reported(&results, "location")),
        (Some(1), Some(0.0))
    );
    assert_eq!(reported(&results, "mismatch"), Some(4.0));
}

fn reporting_nothing_fails() {
    let (ran, results) = survey("registry-36", Some("ReportsNothing"));
    assert_eq!(
        (ran.code, results["scenarios"].as_array().unwrap().len()),
        (Some(1), 36)
    );
}

fn errors_that_cancel_still_fail() {
    let (ran, results) = survey(SAMPLE, Some("SwapsTwoOutcomes"));
    assert_eq!((ran.code, reported(&results, "open")), (Some(1), Some(1.0)));
    assert_eq!(results["figures"][0]["misclassified"], 2);
}

fn the_page_has_bars_and_no_markup_of_the_files() {
    let ran = coldconnect([
        "survey",
        "--population",
        SAMPLE,
        "--scale",
        "2",
        "--html",
        "/dev/stdout",
    ]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(ran.stdout.contains("4 of 4 endpoints") && ran.stdout.contains(r#"class="reported""#));
    assert!(ran.stdout.contains("Two &lt;b&gt;servers") && !ran.stdout.contains("<b>"));
}

fn a_bad_population_names_its_line() {
    let sample = fs::read_to_string(repository().join(SAMPLE)).unwrap();
    let cases = [
        (
            r#"planted = ["open"]"#,
            r#"planted = ["opne"]"#,
            ":13: no figure has the id opne; did you mean open?",
        ),
        (
            "open/healthy",
            "open/helthy",
            ":14: no scenario open/helthy",
        ),
        (
            "\"refused\"",
            "\"refuse\"",
            ":19: server: unknown variant `refuse`",
        ),
        (
            "\"unreachable\"",
            "\"gone\"",
            ":20: golden: unknown finding code `gone`",
        ),
        (
            "where.outcome",
            "where.outcom",
            ":9: unknown field `outcom`",
        ),
        ("count = 1", "count = 9999999", ":12: more than the limit"),
    ];
    for (right, wrong, words) in cases {
        let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
        fs::write(
            &file,
            format!(
                "\u{feff}{}",
                sample.replacen(right, wrong, 1).replace('\n', "\r\n")
            ),
        )
        .unwrap();
        let (ran, _) = survey(file.path().to_str().unwrap(), None);
        assert!(ran.code == Some(2) && ran.stderr.contains(words), "{ran:?}");
    }
}
