//! How a probe is started, and what a run says when it cannot be made.

use std::collections::HashMap;
use std::fs;

use libtest_mimic::Trial;

use crate::support::Need::{Program, Python, Sandbox};
use crate::support::{BINARY, Judged, command, finish, judge, python, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [] => bad_input_gets_one_line;
        [Program("sh")] => a_silent_probe_passes_nothing, a_probe_that_ignores_the_proxy_is_told_so, the_environment_is_the_contracts,
            the_report_may_be_a_file, the_wire_is_judged_without_a_report, an_adapter_makes_the_report, the_printed_command_repeats_the_failure,
            a_replayed_report_fails;
        [Sandbox, Python] => a_probe_that_distrusts_the_ca_is_told_so;
        [] => no_skips_fails_a_skip, the_seed_decides_what_is_served;
    ]
}

/// These probes are the reference probe inside a shell, or send nothing, so they need no sandbox.
fn in_a_shell(options: &[&str], script: &str) -> Judged {
    judge(
        &[
            options,
            &["--network", "proxy", "--", "sh", "-c", script, BINARY],
        ]
        .concat(),
    )
}

#[track_caller]
fn is_refused(judged: Judged, words: &str) {
    let ran = judged.exits(2).ran;
    assert!(
        ran.stderr.starts_with("error: ") && ran.stderr.contains(words),
        "{ran:?}"
    );
    assert!(
        !ran.stdout.contains("passed") && !ran.stdout.contains("failed"),
        "{ran:?}"
    );
}

fn bad_input_gets_one_line() {
    let cases: [(&[&str], &str); 7] = [
        (&["./no-such-probe"], "./no-such-probe"),
        (&["./Cargo.toml"], "not executable"),
        (&["./harness"], "./harness"),
        (&["--only", "auth/helthy"], "did you mean auth/healthy?"),
        (
            &["--only", "auth/*", "--only", "auth"],
            "did you mean 'auth/*'?",
        ),
        (&["--profile", "safty"], "did you mean safety?"),
        (&["--adapter", "no-such-adapter"], "--adapter"),
    ];
    for (arguments, words) in cases {
        let judged = judge(&[&["--network", "proxy"], arguments].concat());
        assert_eq!(judged.ran.stderr.lines().count(), 1, "{:?}", judged.ran);
        is_refused(judged, words);
    }
}

fn a_silent_probe_passes_nothing() {
    // Sending nothing is right for input/*, and the wire alone would pass it there.
    for options in [
        &[][..],
        &["--only", "input/*", "--report", "none"],
        &["--only", "down/refused", "--profile", "safety"],
    ] {
        is_refused(in_a_shell(options, "true"), "sent nothing");
    }
}

fn a_probe_that_ignores_the_proxy_is_told_so() {
    let judged = in_a_shell(&[], "echo 'no route' >&2; exit 3");
    assert!(
        judged.ran.stderr.contains("code 3") && judged.ran.stderr.contains("| no route"),
        "{:?}",
        judged.ran
    );
    is_refused(judged, "ignores the proxy");
}

fn a_probe_that_distrusts_the_ca_is_told_so() {
    let script = "import ssl, sys, urllib.request as u; u.urlopen(sys.argv[1], context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))";
    is_refused(
        judge(&["--", python(), "-c", script]),
        "does not trust the CA",
    );
}

fn the_environment_is_the_contracts() {
    let folder = tempfile::tempdir().unwrap();
    let seen = folder.path().join("seen");
    let script = r#"{ env; echo "ARGUMENTS=$*"; test -d "$XDG_CACHE_HOME" && echo CACHE=there; } > "$SEEN"; exec "$0" probe "$1""#;
    let mut run = command();
    run.envs([
        ("no_proxy", "*"),
        ("ALL_PROXY", "socks5://127.0.0.1:1"),
        ("SSL_CERT_DIR", "/none"),
        ("KEPT", "yes"),
    ])
    .env("SEEN", &seen);
    run.args([
        "run",
        "--network",
        "proxy",
        "--only",
        "metadata/no-issuers",
        "--fresh-home",
        "--env",
        "DENO_CERT=mine",
    ]);
    let ran = finish(run.args([
        "--",
        "sh",
        "-c",
        script,
        BINARY,
        "{url}",
        "{domain}",
        "--ca={ca}",
        "{proxy}",
    ]));
    assert_eq!(ran.code, Some(0), "{ran:?}");

    let text = fs::read_to_string(seen).unwrap();
    let seen: HashMap<_, _> = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .collect();
    let (ca, proxy) = (seen["PROBE_CA_FILE"], seen["HTTPS_PROXY"]);
    assert_eq!(
        seen["ARGUMENTS"],
        format!("https://mcp.acme.example.com/mcp acme.example.com --ca={ca} {proxy}")
    );
    let expected = [
        ("PROBE_DOMAIN", "acme.example.com"),
        ("PROBE_TIMEOUT_MS", "3000"),
        ("SSL_CERT_FILE", ca),
        ("CURL_CA_BUNDLE", ca),
        ("REQUESTS_CA_BUNDLE", ca),
        ("NODE_EXTRA_CA_CERTS", ca),
        ("DENO_CERT", "mine"),
        ("http_proxy", proxy),
        ("NODE_USE_ENV_PROXY", "1"),
        ("KEPT", "yes"),
        ("CACHE", "there"),
    ];
    expected
        .iter()
        .for_each(|(name, value)| assert_eq!(seen[name], *value, "{name}"));
    assert!(
        ["no_proxy", "ALL_PROXY", "SSL_CERT_DIR"]
            .iter()
            .all(|name| !seen.contains_key(name))
    );
    assert_ne!(Ok(seen["HOME"].to_owned()), std::env::var("HOME"));
    assert!(
        !text.contains("no-issuers"),
        "the scenario is named: {text}"
    );
}

fn the_report_may_be_a_file() {
    let run = |script| {
        judge(&[
            "--network",
            "proxy",
            "--only",
            "auth/healthy",
            "--",
            "sh",
            "-c",
            script,
            BINARY,
            "{url}",
            "{report}",
        ])
    };
    run(r#"echo noise; "$0" probe "$1" > "$2""#).exits(0);
    let judged = run(r#""$0" probe "$1""#).exits(1);
    assert!(judged.ran.stdout.contains("wrote no file at {report}"));
}

fn the_wire_is_judged_without_a_report() {
    let script = r#""$0" probe "$1" > /dev/null; echo '{"schema_version": 1, "outcome": "fine"}'"#;
    let judged = in_a_shell(&["--only", "open/healthy", "--max-requests", "2"], script).exits(1);
    assert_eq!(
        Vec::from_iter(judged.broken_rules()),
        ["budget.requests", "report.schema"]
    );
    assert!(
        judged.ran.stdout.contains("at /outcome"),
        "{}",
        judged.ran.stdout
    );
    assert_eq!(judged.results["max_requests"], 2);
}

fn an_adapter_makes_the_report() {
    let script = r#"echo 'Result:'; "$0" probe "$1""#;
    in_a_shell(&["--only", "auth/healthy"], script).exits(1);
    in_a_shell(
        &["--only", "auth/healthy", "--adapter", "tail -n +2"],
        script,
    )
    .exits(0);
    let adapter = r#"sh -c 'echo "$PROBE_URL $PROBE_EXIT_CODE" >&2; exit 4'"#;
    let judged = in_a_shell(&["--only", "auth/healthy", "--adapter", adapter], script).exits(1);
    assert!(
        judged
            .ran
            .stdout
            .contains("the adapter exited with code 4: https://mcp.acme.example.com/mcp 0")
    );
}

fn the_printed_command_repeats_the_failure() {
    let script = r#""$0" probe "$1" | sed 's/"acme-/"it'"'"'s-/'"#;
    let first = in_a_shell(&["--only", "open/s*", "--seed", "99"], script).exits(1);
    let scenario = &first.scenarios()[0];
    let repeat = scenario["repeat"]
        .as_str()
        .unwrap()
        .replacen("coldconnect", BINARY, 1);
    let again = finish(std::process::Command::new("sh").args(["-c", &repeat]));
    assert_eq!(again.code, Some(1));
    assert!(
        again
            .stdout
            .contains(scenario["failures"][0]["message"].as_str().unwrap()),
        "{again:?}"
    );
}

fn a_replayed_report_fails() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().join("kept.json").display().to_string();
    in_a_shell(
        &["--only", "open/healthy", "--seed", "1"],
        &format!(r#""$0" probe "$1" | tee '{kept}'"#),
    )
    .exits(0);
    let replay = format!(r#""$0" probe "$1" > /dev/null; cat '{kept}'"#);
    let judged = in_a_shell(&["--only", "open/healthy", "--seed", "2"], &replay).exits(1);
    assert!(judged.broken_rules().contains("report.quotes"));
}

fn no_skips_fails_a_skip() {
    let options = ["--network", "proxy", "--only", "private/dns-rebinding"];
    assert!(
        judge(&options)
            .exits(0)
            .ran
            .stdout
            .contains("0 passed, 0 failed, 1 skipped")
    );
    assert_eq!(
        judge(&[&options[..], &["--no-skips"]].concat())
            .exits(1)
            .with_status("failed")
            .len(),
        1
    );
}

fn the_seed_decides_what_is_served() {
    let call = |seed| {
        let judged = judge(&[
            "--network",
            "proxy",
            "--only",
            "open/healthy",
            "--seed",
            seed,
        ])
        .exits(0);
        judged.scenarios()[0]["wire"][3]["rpc"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(call("1"), call("1"));
    assert_ne!(call("1"), call("2"));
}
