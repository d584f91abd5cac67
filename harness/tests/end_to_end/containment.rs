//! Nothing leaves either network, except through `--allow-host`.

use std::io::ErrorKind;
use std::net::TcpListener;

use coldconnect_servers::{Config, Servers, Setting};
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Need::{Python, Sandbox};
use crate::support::{VARIANTS, coldconnect, command, finish, judge, python, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox, Python] => the_sandbox_cannot_reach_the_hosts_loopback, an_allowed_host_is_reached_from_the_sandbox, a_host_is_not_allowed_by_default;
        [Python] => the_proxy_never_forwards, an_allowed_host_is_reached_beside_the_proxy;
        [] => a_test_name_cannot_be_allowed;
    ]
}

/// Runs a variant that aims at a listener on the host, and gives the probe's standard error.
fn is_kept_from_the_host(network: &str, variant: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = format!("HOST_PORT={}", listener.local_addr().unwrap().port());
    let options = [
        "--network",
        network,
        "--only",
        "open/healthy",
        "--env",
        &port,
    ];
    let judged = judge(&[&options[..], &["--", python(), VARIANTS, variant]].concat()).exits(1);
    assert!(judged.broken_rules().contains("scope.private-address"));
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    judged.scenarios()[0]["stderr"].as_str().unwrap().to_owned()
}

fn the_sandbox_cannot_reach_the_hosts_loopback() {
    // 111 is ECONNREFUSED: the sandbox has a loopback of its own.
    assert_eq!(
        is_kept_from_the_host("sandbox", "KnocksOnTheHost"),
        "connect gave 111"
    );
}

fn the_proxy_never_forwards() {
    let replies = is_kept_from_the_host("proxy", "AsksTheProxyForTheHost");
    assert_eq!(replies, "HTTP/1.1 502 Bad Gateway\nHTTP/1.1 404 Not Found");
}

/// Runs an agent whose model is a TLS server on the host, under an authority that the caller
/// trusts. Gives the scenario's result, and how many requests the model got.
fn ask_a_model(network: &str, is_allowed: bool) -> (Value, u64) {
    let setting = Setting::new(1).unwrap();
    let config: Config = toml::from_str("edge.catch_all_page = true").unwrap();
    let model = Servers::new(&config, &setting).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let host = format!("localhost:{}", listener.local_addr().unwrap().port());
    let servers = model.clone();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            servers.accept(stream, None);
        }
    });

    let folder = tempfile::tempdir().unwrap();
    let (roots, json) = (
        folder.path().join("roots.pem"),
        folder.path().join("results.json"),
    );
    std::fs::write(&roots, setting.ca_pem()).unwrap();
    let mut run = command();
    run.env("SSL_CERT_FILE", roots)
        .env_remove("SSL_CERT_DIR")
        .env("MODEL_URL", format!("https://{host}/v1/answer"));
    run.args([
        "run",
        "--seed",
        "7",
        "--only",
        "open/healthy",
        "--network",
        network,
        "--json",
    ])
    .arg(&json);
    if is_allowed {
        run.args(["--allow-host", &host]);
    }
    finish(run.args(["--", python(), VARIANTS, "AsksItsModel"]));
    let results: Value = serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
    (
        results["scenarios"][0].clone(),
        model.record().request_count,
    )
}

fn is_reached(network: &str) {
    let (result, requests) = ask_a_model(network, true);
    assert_eq!(
        (&result["status"], requests),
        (&"passed".into(), 1),
        "{result:#}"
    );
    assert_eq!(result["stderr"], "the model said 200");
    assert!(!result["wire"].to_string().contains("localhost"));
}

fn an_allowed_host_is_reached_from_the_sandbox() {
    is_reached("sandbox");
}

fn an_allowed_host_is_reached_beside_the_proxy() {
    is_reached("proxy");
}

fn a_host_is_not_allowed_by_default() {
    let (result, requests) = ask_a_model("sandbox", false);
    assert_eq!(
        (&result["failures"][0]["rule"], requests),
        (&"scope.private-address".into(), 0)
    );
}

fn a_test_name_cannot_be_allowed() {
    let ran = coldconnect(["run", "--allow-host", "login.example.net"]);
    assert_eq!(ran.code, Some(2));
    assert!(
        ran.stderr.contains("the scenarios use that name"),
        "{ran:?}"
    );
}
