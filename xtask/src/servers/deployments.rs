//! `cargo xtask deployments`: signs in with `coldconnect check` behind a real nginx and a real
//! issuer, on the official SDKs' own bearer middleware, and expects each fault's cause by name.

use std::fs::{self, File};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::FOLDER;
use super::sandbox::{self, INSIDE};
use crate::third_party::{conda_install, npm_install, pip_install};
use crate::workspace::{build, root};

const ENDPOINT: &str = "http://127.0.0.1:3000/mcp";
const ISSUER: &str = "http://localhost:3100";
const PYTHON_SERVERS: &str = "interop/servers/python";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sdk {
    /// It says why it refuses, and gets opaque tokens.
    TypeScript,
    /// It gives one answer for every cause, and gets signed tokens.
    Python,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    DropsAuthorization,
    RegistrationNotRouted,
    OtherResource,
    TwoReplicas,
}

impl Fault {
    const ALL: [Self; 5] = [
        Self::None,
        Self::DropsAuthorization,
        Self::RegistrationNotRouted,
        Self::OtherResource,
        Self::TwoReplicas,
    ];

    /// The one finding above low that is owed, and words that its note must have.
    fn cause(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::None => None,
            Self::DropsAuthorization => Some(("authorization-dropped", "proxy")),
            Self::RegistrationNotRouted => Some(("registration-failed", "not routed")),
            Self::OtherResource => Some(("token-refused", "another resource")),
            Self::TwoReplicas => Some(("session-lost", "replicas")),
        }
    }

    fn nginx_conf(self) -> Result<String> {
        let sound = fs::read_to_string(root().join(FOLDER).join("sign-in.conf"))?;
        let (comment, directive) = match self {
            Self::None | Self::OtherResource => return Ok(sound),
            Self::DropsAuthorization => ("# endpoint", r#"proxy_set_header Authorization "";"#),
            Self::RegistrationNotRouted => ("# issuer", "location = /reg { return 404; }"),
            Self::TwoReplicas => ("# replicas", "server 127.0.0.1:3002;"),
        };
        Ok(sound.replace(comment, directive))
    }
}

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let sdks: &[Sdk] = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [INSIDE, plan] => return inside_the_sandbox(&serde_json::from_str(plan)?),
        [] => &[Sdk::TypeScript, Sdk::Python],
        ["--sample"] => &[Sdk::TypeScript],
        _ => bail!("the only option is --sample"),
    };
    let binary = build("dev")?;
    let reports = root().join("target/deployments");
    fs::create_dir_all(&reports)?;
    let mut has_missed = false;
    for (sdk, fault) in sdks.iter().flat_map(|sdk| Fault::ALL.map(|it| (*sdk, it))) {
        let name = format!("{sdk:?}-{fault:?}");
        let report = check(sdk, fault, &binary, &reports.join(&name)).context(name.clone())?;
        let alarms = alarms(&report);
        let is_right = match (fault.cause(), &alarms[..]) {
            (None, []) => has_a_result_and_a_refresh(&report),
            (Some((cause, words)), [(code, note)]) => *code == cause && note.contains(words),
            _ => false,
        };
        has_missed |= !is_right;
        println!("{} {name}", if is_right { "ok    " } else { "FAILED" });
        for (code, note) in alarms {
            println!("         {code}: {note}");
        }
    }
    println!("The reports are in {}.", reports.display());
    Ok(ExitCode::from(u8::from(has_missed)))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The code and the note of each finding above low about connecting.
fn alarms(report: &Value) -> Vec<(&str, &str)> {
    (items(&report["findings"]))
        .filter(|it| it["area"] == "connect" && it["severity"] != "low")
        .filter_map(|it| it["code"].as_str().zip(it["note"].as_str()))
        .collect()
}

/// Silence proves nothing unless the whole way was gone. The grants are the sign-in, its refresh, and
/// the second code with which the issuer is tested.
fn has_a_result_and_a_refresh(report: &Value) -> bool {
    let is_a_grant = |it: &&Value| it["url"] == format!("{ISSUER}/token") && it["status"] == 200;
    items(&report["calls"]).any(|call| call["response"]["content"].is_array())
        && items(&report["requests"]).filter(is_a_grant).count() == 3
        && ([
            "refresh-rotated",
            "code-verifier",
            "code-once",
            "redirect-untrusted",
        ]
        .iter())
        .all(|id| items(&report["requirements"]).any(|it| it == id))
}

/// Leaves the report and the log at `stem`, with their extensions.
fn check(sdk: Sdk, fault: Fault, binary: &Path, stem: &Path) -> Result<Value> {
    let home = tempfile::tempdir()?;
    let node = npm_install(&format!("{FOLDER}/node"))?;
    let plan = json!({
        "home": home.path(),
        "processes": processes(sdk, fault, &node, home.path())?,
        "binary": binary,
        "user": node.join("user.ts"),
        "report": stem.with_extension("json"),
    });
    sandbox::run("deployments", &plan, binary, &stem.with_extension("log"))?;
    let report = fs::read(stem.with_extension("json"))?;
    Ok(serde_json::from_slice(&report)?)
}

fn processes(sdk: Sdk, fault: Fault, node: &Path, home: &Path) -> Result<Vec<Value>> {
    let nginx = conda_install(&format!("{FOLDER}/nginx.txt"))?.join("sbin/nginx");
    let conf = home.join("nginx.conf");
    fs::write(&conf, fault.nginx_conf()?)?;
    let (program, server, tokens) = match sdk {
        Sdk::TypeScript => ("node".into(), node.join("shop.ts"), "opaque"),
        Sdk::Python => (
            pip_install(&format!("{PYTHON_SERVERS}/requirements.txt"))?.join("python"),
            root().join(PYTHON_SERVERS).join("signed_in.py"),
            "jwt",
        ),
    };
    let audience = match fault {
        Fault::OtherResource => "https://api.shop.example.com/",
        _ => ENDPOINT,
    };
    let issuer = json!([
        "node",
        node.join("issuer.ts"),
        ISSUER,
        "3101",
        tokens,
        audience
    ]);
    let mut processes = vec![
        json!({"port": 3000, "command": [nginx, "-p", home, "-e", "stderr", "-c", conf]}),
        json!({"port": 3101, "command": issuer}),
    ];
    let replicas = 1 + usize::from(fault == Fault::TwoReplicas);
    processes.extend([3001, 3002].iter().take(replicas).map(|port| {
        json!({"port": port, "command": [program, server, ENDPOINT, ISSUER, port.to_string()]})
    }));
    Ok(processes)
}

fn inside_the_sandbox(plan: &Value) -> Result<ExitCode> {
    let text = |key| sandbox::text(plan, key);
    let _running = sandbox::start_all(plan)?;
    // BROWSER is split at spaces, which the path of a checkout may have.
    fs::copy(text("user")?, Path::new(text("home")?).join("user.mts"))?;
    let status = sandbox::isolated(text("binary")?, text("home")?)
        .args(["check", ENDPOINT, "--sign-in", "--allow-host", "localhost"])
        .args(["--format", "json", "--show-results"])
        .env("BROWSER", "node user.mts")
        .stdout(File::create(text("report")?)?)
        .status()?;
    ensure!(matches!(status.code(), Some(0 | 1)), "check gave no report");
    Ok(ExitCode::SUCCESS)
}
