//! The Rust examples of the user docs. The compiler checks them, and nothing runs them.

use std::fs;
use std::path::Path;

type Ended = Result<(), Box<dyn std::error::Error>>;

#[expect(dead_code)]
#[rustfmt::skip]
mod judge_a_probe {
    /// Cargo sets this variable only in the package that has the probe.
    macro_rules! env {
        ("CARGO_BIN_EXE_my-probe") => { "my-probe" };
    }

    // tests/conformance.rs
    fn main() -> std::process::ExitCode {
        coldconnect::Suite::new([env!("CARGO_BIN_EXE_my-probe")])
            .options(["--profile", "connect", "--baseline", "known.toml"])
            .run()
    }
}

#[expect(dead_code)]
#[rustfmt::skip]
async fn start_a_server() -> Ended {
    let scenario = coldconnect_scenarios::builtin("auth/healthy").expect("it exists")?;
    let server = coldconnect_servers::MockServer::start(&scenario.config).await?;

    let client = reqwest::Client::builder()
        .proxy(reqwest::Proxy::all(server.proxy_url())?)
        .tls_certs_only([reqwest::Certificate::from_pem(server.ca_pem().as_bytes())?])
        .build()?;

    assert_eq!(client.post(server.url()).send().await?.status(), 401);
    assert_eq!(server.record().exchanges.len(), 1);
    Ok(())
}

#[expect(dead_code)]
#[rustfmt::skip]
fn write_a_report() -> Ended {
    use coldconnect_golden::{Finding, Outcome, Report};

    let finding = Finding {
        note: Some("The endpoint answers 404.".into()),
        ..Finding::new("not-mcp")
    };
    let report = Report {
        findings: vec![finding],
        ..Report::new(Outcome::Failed)
    };
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}

#[expect(dead_code)]
#[rustfmt::skip]
async fn visit_a_server() -> Ended {
    let mut options = coldconnect_probe::Options::new("https://mcp.acme.example.com/mcp");
    options.domain = Some("acme.example.com".into());
    let report = coldconnect_probe::probe(&options).await?;
    print!("{}", coldconnect_probe::render_text(&report));
    Ok(())
}

/// What the page names outside its examples.
#[expect(dead_code)]
async fn other_names(
    options: &coldconnect_probe::Options,
    config: &coldconnect_servers::Config,
) -> Ended {
    let _server = coldconnect_servers::MockServer::start_with_seed(config, 7).await?;
    coldconnect_probe::render_detailed(&coldconnect_probe::probe_in_detail(options).await?);
    coldconnect_probe::fetch_guarded(options, std::slice::from_ref(&options.url)).await?;
    Ok(())
}

#[test]
fn each_example_of_the_docs_is_compiled_here() {
    let lines = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let compiled = lines(include_str!("doc_examples.rs"));
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/rust-api.md");
    let text = fs::read_to_string(page).unwrap();
    let blocks = Vec::from_iter(text.split("```rust").skip(1));
    assert!(!blocks.is_empty(), "the page has no example");
    for block in blocks {
        let (example, _) = block.split_once("```").unwrap();
        let is_compiled = compiled.contains(&lines(example));
        assert!(is_compiled, "copy this into this file:{example}");
    }
}
