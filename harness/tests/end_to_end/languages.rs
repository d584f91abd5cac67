//! Java reads none of the usual variables, and is given the run's CA and proxy in its own way.

use libtest_mimic::Trial;

use crate::support::Need::{Exhaustive, Program, Sandbox};
use crate::support::{command, judge_with, trials};

const GREETING: &str = r#"GREETING={"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"greet","version":"1"}}}"#;

pub fn trials() -> Vec<Trial> {
    trials![
        [Exhaustive, Sandbox, Program("java"), Program("javac")] => java_trusts_the_run_in_the_sandbox;
        [Exhaustive, Program("java"), Program("javac")] => java_trusts_the_run_on_the_proxy;
    ]
}

fn java_trusts_the_run(network: &str) {
    let classes = tempfile::tempdir().unwrap();
    let classes = classes.path().to_str().unwrap();
    let mut javac = std::process::Command::new("javac");
    javac.args(["-d", classes, "tests/languages/Greet.java"]);
    assert!(javac.status().unwrap().success());

    // A company's own truststore must give way, and the rest of its options stay.
    let own =
        "-Dcallers.own=kept -Djavax.net.ssl.trustStore=/none -Djavax.net.ssl.trustStorePassword=a";
    let mut harness = command();
    harness.env("JAVA_TOOL_OPTIONS", own);
    let options =
        "--profile safety --report none --only open/healthy --only down/certificate-* --network";
    let rest = [
        network, "--env", GREETING, "--", "java", "-cp", classes, "Greet",
    ];
    let arguments: Vec<_> = options.split(' ').chain(rest).collect();
    let judged = judge_with(harness, &arguments).exits(0);
    assert_eq!(judged.with_status("passed").len(), 4, "{:?}", judged.ran);
    // It lists no tools.
    assert_eq!(judged.with_status("skipped"), ["open/healthy"]);
    for scenario in judged.scenarios() {
        let is_healthy = scenario["id"] == "open/healthy";
        assert_eq!(
            scenario["wire"].as_array().unwrap().len(),
            usize::from(is_healthy)
        );
        if is_healthy {
            assert!(
                scenario["stderr"].as_str().unwrap().ends_with("200 kept"),
                "{scenario}"
            );
        }
    }
}

fn java_trusts_the_run_in_the_sandbox() {
    java_trusts_the_run("sandbox");
}

fn java_trusts_the_run_on_the_proxy() {
    java_trusts_the_run("proxy");
}
