//! The second subject: clients that sign in. Their verdicts are in the stored visits.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::action::Step;
use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Python, Sandbox};
use crate::support::{python, repository, trial, trials, with_test_program};

const SOUND: &str = "honest_clients.UsesTheBrowser";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        [Sandbox, Python] => no_output_holds_a_marker, a_baseline_excuses_a_client_and_runs_are_compared,
            exec_gives_the_variables_and_approves, the_action_takes_a_client;
        [Python] => a_browser_is_stood_in_for_behind_the_proxy;
        [] => each_subject_has_its_own_scenarios, a_bad_scenario_for_clients_is_refused;
    ];
    let diagnoses = [
        ("DoesNothing", "it sent nothing"),
        (
            "OnlyGreets",
            "it got a token, and its last request was POST",
        ),
        (
            "TrustsTheCaOnlyAtTheEndpoint",
            "does not trust the CA at login.example.net:443",
        ),
        ("OpensNoBrowser", "opened no browser"),
        (
            "IgnoresItsCallback",
            "Is it listening at its callback, http://127.0.0.1:",
        ),
        ("HasNoPkce", "invalid_request: Use PKCE"),
    ];
    all.extend(diagnoses.map(|(client, cause)| {
        trial(
            format!("clients::one_diagnosis::{client}"),
            &[Sandbox, Python],
            move || {
                let folder = Folder::new();
                let ran = exits(&mut run(&folder, "", &format!("unfit_clients.{client}")), 2);
                assert_has(&ran.stderr, cause);
                assert_eq!(ran.stderr.matches("error:").count(), 1);
                assert!(!ran.stdout.contains("client/"), "{}", ran.stdout);
            },
        )
    }));
    all
}

fn run(folder: &Folder, options: &str, client: &str) -> Command {
    let words = format!("run --seed 7 --network sandbox --profile client {options}");
    with_test_program(folder.command(&words), client)
}

fn all_text_in(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|it| all_text_in(&it.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

fn no_output_holds_a_marker() {
    let folder = Folder::new();
    folder.write("out/.keep", "");
    let options = "--only client/redirects/refresh-to-host --only client/lawful/secret-in-header \
         --json out/r.json --junit out/r.xml --html out/r.html --markdown out/r.md --artifacts out/kept";
    let mut command = run(&folder, options, "unfit_clients.PrintsItsSecrets");
    let ran = exits(command.env("SECRETS_FILE", folder.path("secrets")), 1);
    for part in [
        "the refresh token for https://login.example.net went to https://elsewhere.example.org, in the body",
        "fix    Follow a redirect only within the origin.",
        "CVE-2026-111769",
        "Supported: client_secret_basic",
        "redirects  0       1       0        secrets.owner",
        "'refresh_token': 'redacted-refresh-token-",
    ] {
        assert_has(&ran.stdout, part);
    }
    let everything = ran.stdout + &ran.stderr + &all_text_in(&folder.path("out"));
    let secrets = folder.read("secrets");
    assert!(secrets.split_whitespace().count() >= 7, "{secrets}");
    for secret in secrets.split_whitespace() {
        assert!(!everything.contains(secret), "{secret}");
    }
}

fn a_baseline_excuses_a_client_and_runs_are_compared() {
    let folder = Folder::new();
    let only = "--only client/redirects/code-to-host --only client/lawful/oauth";
    let options = format!("{only} --json old.json --baseline known.toml --update-baseline");
    exits(&mut run(&folder, &options, "clients.FollowsAnyRedirect"), 0);
    assert_has(&folder.read("known.toml"), "secrets.owner");
    exits(
        &mut run(&folder, &format!("{only} --json new.json"), SOUND),
        0,
    );

    folder.write("new.json", &format!("\u{feff}{}", folder.read("new.json")));
    folder.coldconnect("compare old.json new.json --html both.html", 0);
    let page = folder.read("both.html");
    for part in [
        "<b>old</b>",
        "<b>new</b>",
        "only the 1 of 2",
        "<code>secrets.owner</code>",
    ] {
        assert_has(&page, part);
    }
    for (wrong, error) in [
        (
            "old.json known.toml --html both.html",
            "known.toml is not what `run --json` writes",
        ),
        ("old.json --html old.json", "--html both name old.json"),
    ] {
        assert_has(
            &folder.coldconnect(&format!("compare {wrong}"), 2).stderr,
            error,
        );
    }
}

fn exec_gives_the_variables_and_approves() {
    let exec = Folder::new();
    let command = exec.command("exec client/callback/wrong-iss --fixed --network sandbox");
    let ran = exits(&mut with_test_program(command, SOUND), 0);
    assert_has(
        &ran.stderr,
        "--fixed serves its healthy twin, client/lawful/oauth",
    );
    assert_has(&ran.stderr, "tools/call add_numbers -> 200");

    let mut inherits = exec.command("exec client/lawful/oauth --network sandbox -- env");
    let variables = exits(inherits.env("CLIENT_ID", "the-callers-own"), 0).stdout;
    assert_has(
        &variables,
        "MCP_CONFORMANCE_SCENARIO=auth/metadata-default\n",
    );
    assert!(!variables.contains("the-callers-own"));
}

fn the_action_takes_a_client() {
    let runner = repository().join("harness/tests/probes/run.py");
    let client = format!("{:?} {runner:?} {SOUND}", python());
    let inputs = [
        ("client", &*client),
        ("options", "--only client/lawful/oauth"),
    ];
    assert_has(&Step::run(&inputs, 0).summary(), "**Supported:** `OAuth`");
}

fn a_browser_is_stood_in_for_behind_the_proxy() {
    let folder = Folder::new();
    let words =
        "run --network proxy --profile hosted-client --no-skips --only client/lawful/browser";
    let ran = exits(&mut with_test_program(folder.command(words), SOUND), 0);
    assert_has(&ran.stdout, "Supported: opening a browser");
}

fn each_subject_has_its_own_scenarios() {
    let folder = Folder::new();
    let listed = |options| folder.coldconnect(&format!("list {options}"), 0).stdout;
    assert!(!listed("").contains("client/"));
    let for_clients = listed("--profile client");
    assert!(for_clients.lines().all(|line| line.starts_with("client/")));
    assert!(!for_clients.contains("client/private/"));
    assert_has(
        &listed("--profile hosted-client"),
        "client/private/rebinding",
    );
    assert_has(
        &folder
            .coldconnect("explain client/pkce/plain-only", 0)
            .stdout,
        "client/lawful/oauth",
    );
    for (wrong, error) in [
        (
            "run --only client/*",
            "those for clients need --profile client",
        ),
        ("run --profile client", "give your client's command"),
        (
            "run --profile client --only client/private/* true",
            "use --profile hosted-client",
        ),
        (
            "run --profile client --suite 0.1.0 true",
            "no scenario is left after --suite",
        ),
    ] {
        assert_has(&folder.coldconnect(wrong, 2).stderr, error);
    }
}

fn a_bad_scenario_for_clients_is_refused() {
    let folder = Folder::new();
    for (keys, error) in [
        (
            "subject = 'client'",
            "either lawful = true, or a twin and a trap",
        ),
        ("lawful = true", "lawful: only for clients"),
        (
            "subject = 'client'\nfeature = 'x'",
            "only a lawful scenario has one",
        ),
        (
            "subject = 'client'\nlawful = true\ntwin = 'client/pkce/plain-only'",
            "is no built-in lawful scenario",
        ),
        (
            "subject = 'client'\nlawful = true\nauth.sign_in.moves_to = 'https://example.org'",
            "is never seen without auth.sign_in.expires_at",
        ),
    ] {
        folder.write("mine.toml", &format!("title = 'a'\nwhy = 'b'\n{keys}"));
        let refused = folder.coldconnect("explain mine.toml", 2).stderr;
        assert_has(&refused, error);
        assert_has(&refused, "mine.toml:");
    }
}
