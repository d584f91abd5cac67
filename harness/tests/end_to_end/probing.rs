//! `coldconnect probe` as a builder uses it, and on servers that set out to be too much for it.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, exits};
use crate::support::Need::{Exhaustive, Sandbox};
use crate::support::{BINARY, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [] => fail_on_gates_by_each_findings_own_severity, a_finding_has_its_fix_and_evidence,
            the_fix_fits_the_cause, the_fix_fits_a_server_on_this_machine,
            an_error_is_held_to_its_form_too, a_dead_proxy_is_named, a_key_in_the_url_is_not_printed,
            a_key_in_a_name_is_not_printed,
            pages_of_tiny_objects_give_a_report, ten_thousand_rows_are_cut;
        [Exhaustive] => a_flood_of_scopes_gives_a_report;
        [Sandbox] => no_proxy_goes_around_a_dead_proxy;
    ]
}

/// The report on a scenario, from a probe that exits with `code`.
#[track_caller]
fn probed(folder: &Folder, scenario: &str, options: &str, code: i32) -> Value {
    let mut exec = folder.command(&format!("exec --network proxy {scenario} --"));
    exec.args([BINARY, "probe", "--timeout-ms", "30000", "{url}"]);
    let ran = exits(exec.args(options.split_whitespace()), code);
    serde_json::from_str(&ran.stdout).unwrap()
}

fn codes(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter_map(|it| it["code"].as_str())
        .filter(|it| *it != "slow-reply")
        .collect()
}

/// The report on a server with these keys, which `audit` must accept.
#[track_caller]
fn audited(keys: &str) -> Value {
    let folder = Folder::new();
    folder.write(
        "much.toml",
        &format!("title = 'Too much'\nwhy = 'To bound it.'\n{keys}"),
    );
    folder.write("much.json", r#"{ "outcome": "open" }"#);
    let report = probed(&folder, "much.toml", "", 0);
    folder.write("report.json", &report.to_string());
    folder.coldconnect("audit report.json --domain acme.example.com", 0);
    report
}

fn fail_on_gates_by_each_findings_own_severity() {
    let folder = Folder::new();
    // Both have the same code, and the SDKs sign in to the first.
    let (low, high) = (
        "metadata/resource-without-path",
        "metadata/resource-other-host",
    );
    for (scenario, options, code) in [
        (low, "--fail-on medium", 0),
        (low, "--fail-on low", 1),
        (high, "--fail-on high", 1),
        (high, "", 0),
    ] {
        assert_eq!(
            codes(&probed(&folder, scenario, options, code)),
            ["resource-mismatch"]
        );
    }
}

fn a_finding_has_its_fix_and_evidence() {
    let report = probed(&Folder::new(), "reply/null-cursor", "", 0);
    let finding = &report["findings"][0];
    assert_eq!(finding["severity"], "high");
    assert_eq!(finding["stops"], json!(["TypeScript 1", "TypeScript 2"]));
    assert!(
        finding["fix"]
            .as_str()
            .unwrap()
            .contains("leave nextCursor out")
    );
    assert_eq!(finding["fix"], report["fix"]["text"]);
    assert_eq!(finding["evidence"]["rpc"], "tools/list");
    assert_eq!(finding["evidence"]["request"], 2);
}

fn the_fix_fits_the_cause() {
    let route = |url: &str, keys: &str| format!("[[route]]\nurl = '{url}'\n{keys}\n");
    let documents = |keys| "[auth]\n".to_owned() + &route("{origin}/.well-known/*", keys);
    let endpoint = |keys| route("{endpoint}", keys);
    for (keys, code, words) in [
        (documents("body = '<html>Welcome</html>'"), "pointer-broken", "catch-all"),
        (documents("status = 401"), "pointer-broken", "Exempt /.well-known/*"),
        (documents("status = 404"), "pointer-broken", "Point resource_metadata"),
        (endpoint("status = 403\nbody = 'invalid csrf token'"), "method-refused", "CSRF"),
        (endpoint("status = 500"), "server-error", "must get 401"),
        (
            endpoint("status = 301\nheaders.location = 'http://{host}:8443/mcp/'"),
            "insecure-url",
            "Location relative",
        ),
        (
            "change = [{ on = 'tools-list', set = { '/result/tools/0/inputSchema/properties' = [] } }]".into(),
            "tool-schema-invalid",
            "properties as an object",
        ),
    ] {
        let report = audited(&keys);
        assert_eq!(codes(&report)[0], code, "{keys}");
        let fix = report["fix"]["text"].as_str().unwrap();
        assert!(fix.contains(words), "{keys}: {fix}");
    }
}

fn the_fix_fits_a_server_on_this_machine() {
    // The socket holds a port on which nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    for (command, words) in [
        ("probe", "`coldconnect check`".to_owned()),
        ("check", format!("port {port} of this machine")),
    ] {
        let line = format!("{command} http://localhost:{port}/mcp --fail-on high");
        let report: Value =
            serde_json::from_str(&Folder::new().coldconnect(&line, 1).stdout).unwrap();
        let fix = report["fix"]["text"].as_str().unwrap();
        assert!(fix.contains(&words), "{fix}");
    }
}

fn an_error_is_held_to_its_form_too() {
    let report = audited(
        "transport.fault = { on = 'tools-call', does = 'rpc-error' }
         change = [{ on = 'tools-call', omit_headers = ['content-type'] }]",
    );
    assert_eq!(codes(&report), ["content-type-wrong", "tool-failed"]);
}

fn behind_a_dead_proxy(network: &str, no_proxy: &str, code: i32) -> Value {
    // The socket holds a port on which nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let proxy = format!("HTTPS_PROXY=http://{}", socket.local_addr().unwrap());
    let mut exec = Folder::new().command(&format!("exec --network {network} open/healthy --"));
    exec.current_dir("/").args([
        "env",
        &proxy,
        &format!("NO_PROXY={no_proxy}"),
        BINARY,
        "probe",
        "{url}",
    ]);
    serde_json::from_str(&exits(&mut exec, code).stdout).unwrap()
}

fn a_dead_proxy_is_named() {
    assert_eq!(
        codes(&behind_a_dead_proxy("proxy", "example.org", 3)),
        ["proxy-failed"]
    );
}

fn no_proxy_goes_around_a_dead_proxy() {
    assert_eq!(
        behind_a_dead_proxy("sandbox", "localhost,.example.com", 0)["outcome"],
        "open"
    );
}

fn a_key_in_the_url_is_not_printed() {
    for format in ["json", "text"] {
        let probe =
            format!("probe https://mcp.acme.example.com/mcp?api_key=dummy-key --format {format}");
        let printed = Folder::new().coldconnect(&probe, 0).stdout;
        assert!(
            printed.contains("credentials-in-url") && !printed.contains("dummy-key"),
            "{printed}"
        );
    }
}

fn a_key_in_a_name_is_not_printed() {
    const KEY: &str = "ghp_DummyDummyDummyDummy0123";
    const WORDS: &str = "npm_search_packages_by_name";
    let input = json!({ "type": "string", "default": KEY });
    let schema = json!({ "type": "object", "properties": { "city": input }, "required": ["city"] });
    let tools = json!([
        { "name": format!("get_weather/{KEY}"), "description": "Returns the weather.",
          "inputSchema": schema, "annotations": { "readOnlyHint": true } },
        { "name": WORDS, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": false } },
    ]);
    let body = format!(r#"{{"jsonrpc":"2.0","id":{{request_id}},"result":{{"tools":{tools}}}}}"#);
    let report = audited(&format!(
        "change = [{{ on = 'tools-list', body = '{body}' }}]"
    ));
    assert!(!report.to_string().contains("DummyDummy"), "{report}");
    let cut = "get_weather/[...]";
    assert_eq!(report["tools"]["names"], json!([cut, WORDS]));
    assert_eq!(report["calls"][0]["tool"], cut);
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["tool"] == cut), "{report}");
}

fn a_flood_of_scopes_gives_a_report() {
    let named = Vec::from_iter((0..3_000).map(|number| format!("a{number}"))).join(" ");
    let listed = Vec::from_iter((0..110_000).map(|number| format!("b{number}")));
    let document = json!({ "resource": "{endpoint}", "authorization_servers": ["{issuer}"], "scopes_supported": listed });
    let report = audited(&format!(
        "auth.challenge = ['Bearer resource_metadata=\"{{pointer}}\", scope=\"{named}\"']\n\
         route = [{{ url = '{{pointer}}', headers.content-type = 'application/json', body = '{document}' }}]"
    ));
    assert!(codes(&report).contains(&"scope-contradiction"));
    assert_eq!(
        report["auth"]["resource_metadata"]["scopes_supported"],
        Value::Null
    );
}

fn pages_of_tiny_objects_give_a_report() {
    let tiny = "{},".repeat(200_000);
    let body =
        format!(r#"{{"jsonrpc":"2.0","id":{{request_id}},"result":{{"tools":[{tiny}{{}}]}}}}"#);
    let report = audited(&format!(
        "change = [{{ on = 'tools-list', body = '{body}' }}]"
    ));
    assert_eq!(codes(&report)[0], "response-too-large");
}

fn ten_thousand_rows_are_cut() {
    let rows = vec!["[0,1,2,3,4,5,6,7,8,9]"; 10_000].join(",");
    let body = format!(
        r#"{{"jsonrpc":"2.0","id":{{request_id}},"result":{{"content":[],"_meta":{{"rows":[{rows}]}}}}}}"#
    );
    let report = audited(&format!(
        "change = [{{ on = 'tools-call', body = '{body}' }}]"
    ));
    assert!(
        report["calls"][0]["response"]
            .as_str()
            .unwrap()
            .contains("[...]")
    );
}
