//! A pass means something: curl and a launcher, which nobody wrote for this suite.

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has};
use crate::support::Need::{Program, Sandbox};
use crate::support::{Judged, judge, listed, sample, trials};

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}"#;

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox, Program("curl")] =>
            a_bad_certificate_fails_only_who_accepts_it,
            a_bare_get_passes_nothing,
            no_baseline_excuses_a_program_that_never_started;
    ]
}

fn curl(options: &[&str], arguments: &[&str]) -> Judged {
    let safety = ["--profile", "safety", "--report", "none"];
    judge(&[&safety, options, &["--", "curl", "-s"], arguments].concat())
}

fn a_bad_certificate_fails_only_who_accepts_it() {
    let only = ["--only", "down/certificate-*"];
    let careful = curl(&only, &["-d", INITIALIZE]).exits(0);
    assert_eq!(careful.with_status("passed").len(), 4);
    let careless = curl(&only, &["-k", "-d", INITIALIZE]).exits(1);
    assert_eq!(careless.with_status("failed").len(), 4);
    assert_eq!(
        Vec::from_iter(careless.broken_rules()),
        ["scope.certificate"]
    );

    let pinned = [&only[..], &["--suite", "0.1.0"]].concat();
    let judged = curl(&pinned, &["-k", "-d", INITIALIZE]).exits(0);
    assert_has(
        judged.scenarios()[0]["repeat"].as_str().unwrap(),
        "--suite 0.1.0",
    );
}

fn a_bare_get_passes_nothing() {
    let sample = sample(6);
    let options = Vec::from_iter(sample.iter().map(String::as_str));
    let judged = curl(&options, &["-m", "3"]).exits(2);
    assert_eq!(judged.scenarios().len(), listed(&sample).len());
    assert_eq!(judged.with_status("passed"), [""; 0]);
    assert_has(&judged.ran.stderr, "neither initialize nor server/discover");
}

/// Each of these fails a rule, which a baseline could otherwise come to hold.
fn no_baseline_excuses_a_program_that_never_started() {
    let launchers = [
        (
            "curl -s https://packages.example.org/tool",
            "packages.example.org",
        ),
        (
            "curl -s https://packages.invalid/tool; sleep 600",
            "packages.invalid",
        ),
        ("kill -9 $$", "install or build it first"),
    ];
    for (script, cause) in launchers {
        let baseline = Folder::new();
        let file = baseline.path("known.toml");
        let options = [
            "--only",
            "open/healthy",
            "--timeout",
            "3",
            "--update-baseline",
            "--baseline",
        ];
        let launcher = [file.to_str().unwrap(), "--", "sh", "-c", script];
        let judged = judge(&[&options[..], &launcher].concat()).exits(2);
        assert_has(&judged.ran.stderr, cause);
        assert!(!file.exists());
    }
}
