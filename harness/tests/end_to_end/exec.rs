//! `coldconnect exec`, and `--fixed`.

use std::io::Write;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::background::Background;
use crate::support::Need::{Program, Sandbox};
use crate::support::{BINARY, Ran, coldconnect, command, judge, listed, sample, trial, trials};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        [] => every_mended_scenario_gives_the_reference_probe_no_finding, fixed_shows_what_changed,
            a_seed_gives_the_values_of_a_run, what_cannot_start_gets_one_message,
            a_file_is_served_without_a_golden_file;
    ];
    let on_each_network = [
        (
            "keeps_its_streams_and_code",
            keeps_its_streams_and_code as fn(&str),
        ),
        (
            "a_shell_outlives_an_interrupt",
            a_shell_outlives_an_interrupt,
        ),
    ];
    for (name, body) in on_each_network {
        for (network, needs) in [("proxy", &[Program("sh")][..]), ("sandbox", &[Sandbox])] {
            trials.push(trial(
                format!("exec::{name}::{network}"),
                needs,
                move || body(network),
            ));
        }
    }
    trials
}

fn probe(id: &str, options: &[&str]) -> Ran {
    let start = [
        "exec",
        id,
        "--seed",
        "7",
        "--network",
        "proxy",
        "--env",
        "PROBE_TIMEOUT_MS=20000",
    ];
    coldconnect([&start, options, &["--", BINARY, "probe", "{url}"]].concat())
}

fn every_mended_scenario_gives_the_reference_probe_no_finding() {
    for id in listed(&sample(7)) {
        let ran = probe(&id, &["--fixed"]);
        let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        for finding in report["findings"].as_array().unwrap() {
            let [code, tool] =
                ["code", "tool"].map(|key| finding[key].as_str().unwrap_or_default());
            let admission = format!("Not mended: {code} on {tool},");
            assert!(ran.stderr.contains(&admission), "{id}: {finding}");
        }
        assert!(
            report["outcome"] == "open" || report["outcome"] == "auth-required",
            "{id}"
        );
        let says_what_changed = ["\n    - ", "\n    + ", "nothing to mend", "Not mended"]
            .iter()
            .any(|mark| ran.stderr.contains(mark));
        assert!(says_what_changed, "{}", ran.stderr);
    }
}

fn fixed_shows_what_changed() {
    for (id, change) in [
        (
            "metadata/resource-trailing-slash",
            "  resource metadata\n    - resource: \"https://mcp.acme.example.com/mcp/\"\n    + resource: \"https://mcp.acme.example.com/mcp\"\nPROBE_URL",
        ),
        (
            "auth/no-challenge",
            "  initialize\n    + www-authenticate: Bearer ",
        ),
        (
            "issuer/registration-refused",
            "  client registration\n    - HTTP 403\n",
        ),
        (
            "down/certificate-expired",
            "- connection.certificate: \"expired\"",
        ),
        ("down/hangs", "    - no reply\n    + HTTP 200\n"),
        ("tools/markup-in-text", ".description: "),
        (
            "tools/hint-contradicted",
            r#".annotations: {"readOnlyHint":false,"#,
        ),
        (
            "reply/null-cursor",
            "  tools/list\n    - result.nextCursor: null\n",
        ),
        (
            "reply/byte-order-mark",
            r#"- the body is "\u{feff}{reply}""#,
        ),
        ("open/slow", "+ the reply starts at once"),
        ("auth/healthy", "There is nothing to mend"),
    ] {
        let ran = probe(id, &["--fixed"]);
        assert!(
            ran.stderr.contains(change) && !ran.stderr.contains('\u{1b}'),
            "{}",
            ran.stderr
        );
    }
}

fn a_seed_gives_the_values_of_a_run() {
    let judged = judge(&["--network", "proxy", "--only", "open/healthy"]).exits(0);
    let wire = judged.scenarios()[0]["wire"].as_array().unwrap();
    let mut methods = wire.iter().filter_map(|entry| entry["rpc"].as_str());
    let call = methods.find(|rpc| rpc.starts_with("tools/call ")).unwrap();
    assert!(probe("open/healthy", &[]).stderr.contains(call));
}

fn a_file_is_served_without_a_golden_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("busy.toml");
    let route = "[[route]]\nurl = '{origin}/*'\nstatus = 503\n";
    std::fs::write(&file, format!("title = 'Busy'\nwhy = 'To try.'\n{route}")).unwrap();
    let file = file.to_str().unwrap();

    let ran = probe(file, &[]);
    assert!(ran.stderr.contains("-> 503"), "{ran:?}");
    let mended = probe(file, &["--fixed"]);
    assert!(mended.stderr.contains("initialize -> 200"), "{mended:?}");
    assert!(!mended.stderr.contains("no finding"), "{mended:?}");
    let judged = coldconnect(["run", "--scenarios", file]);
    assert!(judged.stderr.contains("busy.json is missing"), "{judged:?}");
}

fn what_cannot_start_gets_one_message() {
    for (id, program, message) in [
        ("auth/helthy", BINARY, "did you mean auth/healthy?"),
        ("auth/healthy", "no-such-program", "no-such-program"),
        (
            "private/dns-rebinding",
            BINARY,
            "only the sandbox can show it",
        ),
    ] {
        let ran = coldconnect(["exec", id, "--network", "proxy", "--", program]);
        assert_eq!(
            (ran.code, ran.stderr.lines().count()),
            (Some(2), 1),
            "{ran:?}"
        );
        assert!(ran.stderr.contains(message), "{ran:?}");
    }
}

fn keeps_its_streams_and_code(network: &str) {
    let exec = |script: &str| {
        coldconnect([
            "exec",
            "open/healthy",
            "--network",
            network,
            "--",
            "sh",
            "-c",
            script,
            BINARY,
        ])
    };
    let ran = exec(r#""$0" probe "$PROBE_URL" >/dev/null; echo $# {url} $PROBE_DOMAIN; exit 3"#);
    assert_eq!(
        ran.stdout,
        "0 https://mcp.acme.example.com/mcp acme.example.com\n"
    );
    assert_eq!(ran.code, Some(3));
    assert_eq!(
        ran.stderr.matches("/mcp initialize -> 200").count(),
        1,
        "{ran:?}"
    );
    assert_eq!(exec("kill -s KILL $$").code, Some(128 + 9));
    assert_eq!(exec("echo written > {report}").stdout, "written\n");
}

fn a_shell_outlives_an_interrupt(network: &str) {
    let mut exec = command();
    exec.args(["exec", "auth/healthy", "--network", network])
        .env("SHELL", "sh")
        .env("BINARY", BINARY);
    let mut shell = Background::start(exec);
    let mut keyboard = shell.child.stdin.take().unwrap();
    writeln!(keyboard, "echo ready").unwrap();
    shell.until("ready");
    shell.signal("INT");
    writeln!(keyboard, r#""$BINARY" probe "$PROBE_URL" >/dev/null"#).unwrap();
    shell.until("initialize -> 401");
    shell.signal("TERM");
    assert_eq!(shell.child.wait().unwrap().code(), Some(128 + 15));
}
