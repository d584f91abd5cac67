//! `coldconnect serve`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use globset::Glob;
use libtest_mimic::Trial;

use crate::background::{Background, free_port};
use crate::support::Need::Program;
use crate::support::{Ran, coldconnect, command, finish, listed, repository, sample, trials};

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"trial","version":"1"}}}"#;

pub fn trials() -> Vec<Trial> {
    trials![
        [Program("curl")] => pasted_lines_work_and_break_no_rule, attempts_are_logged_each_time,
            plain_shows_what_the_proxy_shows_or_refuses_as_the_docs_say;
        [Program("sh")] => each_visit_is_judged_alone, a_broken_rule_is_shown_on_its_request,
            the_log_outlasts_the_record, plain_answers_on_both_loopback_addresses, an_interrupt_removes_the_ca_file;
        [] => what_cannot_be_served_gets_one_message, plain_refuses_a_file_that_leads_off_localhost;
    ]
}

struct Served {
    process: Background,
    heading: String,
}

/// The error is why it was refused.
fn try_serve(arguments: &[&str]) -> Result<Served, String> {
    let mut serve = command();
    serve.args(["serve", "--seed", "7"]).args(arguments);
    let process = Background::start(serve);
    Ok(Served {
        heading: process.try_until("Ctrl-C stops")?,
        process,
    })
}

fn serve(arguments: &[&str]) -> Served {
    try_serve(arguments).unwrap()
}

impl Served {
    fn fact(&self, name: &str) -> &str {
        self.heading
            .lines()
            .find_map(|line| line.trim().strip_prefix(name))
            .unwrap()
            .trim()
    }

    /// Runs the curl lines, among variables that would lead them astray.
    fn paste(&self, no_proxy: &str) -> Ran {
        let lines: Vec<_> = self
            .heading
            .lines()
            .filter(|line| line.starts_with("curl "))
            .collect();
        let dead_proxy = format!("http://127.0.0.1:{}", free_port());
        let variables = [
            ("NO_PROXY", no_proxy),
            ("no_proxy", no_proxy),
            ("https_proxy", &dead_proxy),
            ("http_proxy", &dead_proxy),
        ];
        finish(
            Command::new("sh")
                .args(["-c", &lines.join("\n")])
                .envs(variables),
        )
    }

    fn port(&self) -> u16 {
        url::Url::parse(self.fact("endpoint"))
            .unwrap()
            .port()
            .unwrap()
    }

    /// One request to a plain server: a POST if it has a body.
    fn send(&self, address: &str, path: &str, body: &str) -> String {
        let (port, length) = (self.port(), body.len());
        let method = if body.is_empty() { "GET" } else { "POST" };
        let request = format!(
            "{method} {path} HTTP/1.1\r\nhost: localhost:{port}\r\nconnection: close\r\ncontent-length: {length}\r\n\
             content-type: application/json\r\naccept: application/json, text/event-stream\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect((address, port)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }
}

fn statuses(ran: &Ran) -> Vec<&str> {
    let status_lines = ran.stdout.lines().filter(|line| line.starts_with("HTTP/"));
    status_lines
        .filter_map(|line| line.split(' ').nth(1))
        .collect()
}

fn pasted_lines_work_and_break_no_rule() {
    let open = (
        "open/healthy",
        &["200", "202", "200", "200"][..],
        "tools/call",
    );
    let protected = (
        "auth/healthy",
        &["401", "200", "200", "200", "200"][..],
        "openid-configuration",
    );
    for (id, expected, last) in [open, protected] {
        for served in [serve(&[id]), serve(&[id, "--plain"])] {
            let ran = served.paste("");
            assert_eq!(statuses(&ran), expected, "{ran:?}");
            assert!(!ran.stdout.contains("\"isError\":true"), "{ran:?}");
            let log = served.process.until(last);
            assert!(!log.contains("<-"), "{log}");
        }
    }
    // This endpoint is on loopback, so curl stays on the machine even if NO_PROXY wins.
    let mut served = serve(&["input/private"]);
    served.heading = served.heading.replace("curl -isS", "curl -visS");
    let ran = served.paste("*");
    assert!(ran.stderr.contains("> CONNECT 127.0.0.1:"), "{ran:?}");
}

fn attempts_are_logged_each_time() {
    let served = serve(&["down/certificate-expired"]);
    for _ in 0..2 {
        assert!(served.paste("").stderr.contains("certificate"));
        served
            .process
            .until("mcp.acme.example.com:443: TLS handshake failed");
    }
}

fn plain_shows_what_the_proxy_shows_or_refuses_as_the_docs_say() {
    let page = std::fs::read_to_string(repository().join("docs/serving.md")).unwrap();
    let table = page
        .split("| Why | Scenarios |")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let refused: Vec<_> = table
        .split('`')
        .skip(1)
        .step_by(2)
        .map(|glob| Glob::new(glob).unwrap().compile_matcher())
        .collect();
    let compare = |id: &String| {
        let plain = try_serve(&[id, "--plain"]);
        assert_eq!(
            plain.is_err(),
            refused.iter().any(|glob| glob.is_match(id)),
            "{id}"
        );
        let Ok(plain) = plain else { return };
        // These faults hold no URL, and several take curl's whole time limit.
        if ["tools/", "transport/"]
            .iter()
            .any(|family| id.starts_with(family))
        {
            return;
        }
        let (shown, expected) = (plain.paste(""), serve(&[id]).paste(""));
        assert_eq!(
            statuses(&shown),
            statuses(&expected),
            "{id}: {shown:?} {expected:?}"
        );
        let mut leads = shown
            .stdout
            .lines()
            .filter(|line| line.starts_with("location:") || line.contains("authenticate:"));
        assert!(
            !leads.any(|line| line.contains("https:")),
            "{id}: {shown:?}"
        );
    };
    let ids = listed(&sample(8));
    std::thread::scope(|scope| {
        for part in ids.chunks(ids.len().div_ceil(4)) {
            scope.spawn(|| part.iter().for_each(compare));
        }
    });
}

fn each_visit_is_judged_alone() {
    let served = serve(&["auth/healthy", "--plain"]);
    for visit in 1..=12 {
        served.send("127.0.0.1", "/mcp", INITIALIZE);
        served.send("127.0.0.1", "/.well-known/oauth-protected-resource", "");
        let log = served.process.until("oauth-protected-resource");
        assert!(
            log.starts_with(&format!("visit {visit}:")) && !log.contains("<-"),
            "{log}"
        );
    }
}

fn a_broken_rule_is_shown_on_its_request() {
    let served = serve(&["auth/healthy", "--plain"]);
    served.send("127.0.0.1", "/mcp", INITIALIZE);
    served.send("127.0.0.1", "/admin?api_key=hunter2hunter2", "");
    let log = served.process.until("conduct.methods:");
    assert!(
        log.contains("/admin?api_key=[redacted] -> 404  <- conduct.credentials, conduct.methods\n"),
        "{log}"
    );
    assert!(!log.contains("hunter2"), "{log}");
}

fn the_log_outlasts_the_record() {
    let served = serve(&["open/healthy", "--plain"]);
    let mut log = String::new();
    for number in 1..=1100 {
        served.send("127.0.0.1", &format!("/{number}"), "");
        log += &served.process.until(&format!("/{number} -> 404"));
    }
    assert!(
        log.contains("/11 -> 404  <- budget.requests") && log.contains("logged and not judged")
    );
    served.send("127.0.0.1", "/mcp", INITIALIZE);
    served.send("127.0.0.1", "/again", "");
    let log = served.process.until("/again -> 404  <- conduct.methods");
    assert!(log.starts_with("visit 2:"), "{log}");
}

fn plain_answers_on_both_loopback_addresses() {
    let served = serve(&["open/healthy", "--plain"]);
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    for address in ["127.0.0.1"].into_iter().chain(has_ipv6.then_some("::1")) {
        assert!(
            served
                .send(address, "/mcp", INITIALIZE)
                .starts_with("HTTP/1.1 200")
        );
    }
    // A listener on every address would hold this one too.
    #[cfg(target_os = "linux")]
    assert!(TcpListener::bind(("127.0.0.2", served.port())).is_ok());
}

fn an_interrupt_removes_the_ca_file() {
    let mut served = serve(&["open/healthy"]);
    let ca_file = Path::new(served.fact("CA file")).to_owned();
    assert!(ca_file.is_file());
    served.process.signal("INT");
    assert_eq!(served.process.child.wait().unwrap().code(), Some(130));
    assert!(!ca_file.parent().unwrap().exists());
}

fn what_cannot_be_served_gets_one_message() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let in_use = format!("cannot listen on loopback port {port}: ");
    for (arguments, message) in [
        (&["open/healthy", "--port", &port][..], in_use.as_str()),
        (&["open/healthy", "--plain", "--port", &port], &in_use),
        (
            &["redirect/to-http", "--plain"],
            "a drop from https to http; leave --plain out",
        ),
        (
            &["private/dns-rebinding"],
            "its own DNS; use `coldconnect exec`",
        ),
    ] {
        let ran = coldconnect([&["serve"], arguments].concat());
        assert_eq!(
            (ran.code, ran.stderr.lines().count()),
            (Some(2), 1),
            "{ran:?}"
        );
        assert!(ran.stderr.contains(message), "{ran:?}");
    }
}

fn plain_refuses_a_file_that_leads_off_localhost() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.toml");
    std::fs::write(
        file.with_extension("json"),
        r#"{"outcome": "auth-required"}"#,
    )
    .unwrap();
    for (fault, why) in [
        (
            "auth.pointer = 'https://mcp.acme.example.com/a'",
            "another host, mcp.acme.example.com",
        ),
        ("auth.pointer = 'https://{host}/a'", "https on localhost"),
        (
            "auth.issuer.set.token_endpoint = 'https://example.org/token'",
            "another host, example.org",
        ),
    ] {
        std::fs::write(&file, format!("title = 'Mine'\nwhy = 'A trial.'\n{fault}")).unwrap();
        let refusal = try_serve(&[file.to_str().unwrap(), "--plain"])
            .err()
            .expect(fault);
        assert!(refusal.contains(why), "{refusal}");
    }
}
