//! No output holds a secret that the user gave, or the data of a healthy tool.

use std::io::{Read, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use libtest_mimic::Trial;
use serde_json::{Value, json};
use url::Url;

use crate::background::Background;
use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::Program;
use crate::support::{finish, trials};
use crate::upstream::{self, Request, Upstream};

const EVERY_OUTPUT: &str = "--verbose --sarif r.sarif --json r.json --junit r.xml --markdown r.md --html r.html --prompt r.txt --baseline b.toml --update-baseline";
const FILES: [&str; 7] = [
    "r.sarif", "r.json", "r.xml", "r.md", "r.html", "r.txt", "b.toml",
];
const SECRET: &str = "k7q2m9x4w1";
const RECORD: [&str; 3] = ["Lovelace", "ada@shop.example", "C-90417"];

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_secret_in_the_url_reaches_no_output, an_echo_of_any_part_of_a_credential_is_cut,
            a_healthy_result_is_shown_only_if_asked_for, masked_endpoints_stay_distinct_in_a_crawl;
        [Program("sh")] => an_interrupted_sign_in_is_given_back;
    ]
}

/// An upstream reads one request from each connection.
fn reply(status: u16, headers: &str, body: &Value) -> String {
    upstream::reply(status, &format!("connection: close\r\n{headers}"), body)
}

/// All that a check prints and writes.
fn outputs(folder: &Folder, options: &str, key: &str) -> String {
    let mut check = folder.command(&format!("check {options} {EVERY_OUTPUT}"));
    let ran = finish(check.env("MINE", key));
    assert_has(&folder.read("r.json"), "schema_version");
    let files = FILES.map(|name| std::fs::read_to_string(folder.path(name)).unwrap_or_default());
    files.concat() + &ran.stdout + &ran.stderr
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    let lines = Vec::from_iter(text.lines().filter(|line| line.contains(part)));
    assert!(lines.is_empty(), "{part} stands in {lines:#?}");
}

fn challenging(request: &Request) -> String {
    let (host, path) = (&request.headers["host"], &request.path);
    let challenge = format!(
        "www-authenticate: Bearer realm=\"http://{host}{path}\", resource_metadata=\"http://{host}/.well-known/oauth-protected-resource{path}\"\r\n"
    );
    match path.strip_prefix("/.well-known/oauth-protected-resource") {
        Some(path) => reply(
            200,
            "",
            &json!({ "resource": format!("http://{host}{path}/") }),
        ),
        None => reply(
            401,
            &challenge,
            &json!({ "error": format!("No entry to {path}") }),
        ),
    }
}

fn a_secret_in_the_url_reaches_no_output() {
    let (folder, server) = (Folder::new(), Upstream::start(challenging));
    let host = server.url.trim_start_matches("http://");
    for form in [
        "H/mcp?auth=S",
        "H/mcp?v=1&anything=S",
        "H/s/S/mcp",
        "S@H/mcp",
    ] {
        let bare = form.replace('H', host).replace('S', SECRET);
        let mut shown = outputs(&folder, &format!("http://{bare}"), "");
        assert_has(&shown, &form.replace('H', host).replace('S', "[...]"));
        for words in [
            "probe http://URL",
            "probe URL",
            "check URL",
            "check --rate http://URL",
        ] {
            let ran = finish(&mut folder.command(&words.replace("URL", &bare)));
            shown += &(ran.stdout + &ran.stderr);
        }
        assert_lacks(&shown, SECRET);
    }
    let sent = server.requests();
    assert!(sent.iter().any(|it| it.path == format!("/s/{SECRET}/mcp")));
    let plain = format!("{}/npm_package_search_tool/mcp", server.url);
    assert_has(
        &outputs(&folder, &plain, ""),
        &format!("coldconnect check {plain}"),
    );
}

/// A server whose tools take any arguments.
fn serving(request: &Request, call: fn(&Request) -> Value) -> String {
    let tool = |name: &str, inputs: Value| {
        let required = Vec::from_iter(inputs.as_object().unwrap().keys());
        json!({
            "name": name,
            "description": "Returns the customers of the shop, each with a name.",
            "inputSchema": { "type": "object", "properties": inputs, "required": required },
            "annotations": { "readOnlyHint": true },
        })
    };
    let result = match request.json["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "shop", "version": "1" },
        }),
        Some("tools/list") => json!({ "tools": [
            tool("list_customers", json!({})),
            tool("get_customer", json!({ "email": { "type": "string" } })),
        ] }),
        Some("tools/call") => call(request),
        Some("notifications/initialized") => return reply(202, "", &Value::Null),
        _ => return reply(404, "", &Value::Null),
    };
    reply(
        200,
        "",
        &json!({ "jsonrpc": "2.0", "id": request.json["id"], "result": result }),
    )
}

fn saying(text: &str, is_error: bool) -> Value {
    json!({ "content": [{ "type": "text", "text": text }], "isError": is_error })
}

fn echo(request: &Request) -> Value {
    let header = |name| request.headers.get(name).map_or("", String::as_str);
    let first_cookie = header("cookie")
        .split([';', '='])
        .nth(1)
        .unwrap_or_default();
    let basic = BASE64_STANDARD.decode(header("authorization").trim_start_matches("Basic "));
    let basic = String::from_utf8(basic.unwrap_or_default()).unwrap();
    let password = basic.rsplit(':').next().unwrap();
    let given = &request.json["params"]["arguments"]["login"]["password"];
    let key = header("x-api-key");
    saying(
        &format!("Saw {first_cookie} {password} {key} {given} ya29.a0Dummy-k7q2K7q2k7q2 here"),
        true,
    )
}

fn an_echo_of_any_part_of_a_credential_is_cut() {
    let (folder, server) = (Folder::new(), Upstream::start(|it| serving(it, echo)));
    let arguments =
        json!({ "get_customer": { "email": "a", "login": { "password": "bluebird" } } });
    folder.write("a.json", &arguments.to_string());
    let basic = format!("Basic {}", BASE64_STANDARD.encode("bob:redfox"));
    for (header, value, secret) in [
        ("Cookie", "sid=greenowl; theme=dark", "greenowl"),
        ("Authorization", &basic, "redfox"),
        ("X-API-Key", "quietrivers", "quietrivers"),
    ] {
        let options = format!(
            "{}/mcp --header-env {header}=MINE --arguments a.json",
            server.url
        );
        let shown = outputs(&folder, &options, value);
        assert_has(&shown, "[...] here");
        for secret in [secret, "bluebird", "a0Dummy"] {
            assert_lacks(&shown, secret);
        }
    }
    let dry_run = format!("check {}/mcp --arguments a.json --dry-run", server.url);
    let plan = finish(&mut folder.command(&dry_run)).stdout;
    assert_has(&plan, "login");
    assert_lacks(&plan, "bluebird");
}

fn customers(_: &Request) -> Value {
    let [name, email, id] = RECORD;
    let record = json!({ "name": name, "email": email, "api_key": "k7q2-k7q2-k7q2", "id": id });
    saying(&json!({ "customers": [record] }).to_string(), false)
}

fn a_healthy_result_is_shown_only_if_asked_for() {
    let (folder, server) = (Folder::new(), Upstream::start(|it| serving(it, customers)));
    let shown = outputs(&folder, &format!("{}/mcp", server.url), "");
    let is_borrowed = |it: &Request| it.json["params"]["arguments"]["email"] == RECORD[1];
    assert!(server.requests().iter().any(is_borrowed));
    for part in ["required-input-ignored", "secret-in-result", "api_key"] {
        assert_has(&shown, part);
    }
    RECORD.iter().for_each(|part| assert_lacks(&shown, part));

    let shown = outputs(&folder, &format!("{}/mcp --show-results", server.url), "");
    RECORD.iter().for_each(|part| assert_has(&shown, part));
    assert_lacks(&shown, "k7q2");
}

/// A probe refuses plain http and loopback, so each gets its report without a request.
fn masked_endpoints_stay_distinct_in_a_crawl() {
    let (folder, server) = (Folder::new(), Upstream::start(challenging));
    let paths = [
        "s/S1/mcp",
        "s/S2/mcp",
        "mcp?key=S1",
        "mcp?key=S2",
        "npm_package_search_tool/mcp",
    ];
    let urls = paths.map(|it| format!("{}/{}\n", server.url, it.replace('S', SECRET)));
    let crawl = "probe --from list.txt --out out.jsonl --pace-ms 0 --resume";
    folder.write("list.txt", &[&*urls[0], &urls[2]].concat());
    folder.coldconnect(crawl, 0);
    folder.write("list.txt", &urls.concat());
    assert_has(
        &folder.coldconnect(crawl, 0).stderr,
        "2 reports kept, 3 to go",
    );
    let summary = exits(&mut folder.command("summary out.jsonl"), 0).stdout;
    assert_has(&summary, "5 endpoints");
    assert_has(&folder.read("out.jsonl"), urls[4].trim());
    assert_lacks(&(folder.read("out.jsonl") + &summary), SECRET);
}

/// A server and its issuer, where a request with a token is never answered.
fn with_an_issuer(request: &Request) -> String {
    let at = |path: &str| format!("http://{}{path}", request.headers["host"]);
    let body = match request.path.as_str() {
        path if path.starts_with("/.well-known/oauth-protected-resource") => {
            json!({ "resource": at(&format!("/s/{SECRET}/mcp")), "authorization_servers": [at("")] })
        }
        "/.well-known/oauth-authorization-server" => json!({
            "issuer": at(""),
            "authorization_endpoint": at("/authorize"),
            "token_endpoint": at("/token"),
            "registration_endpoint": at("/register"),
            "revocation_endpoint": at("/revoke"),
            "code_challenge_methods_supported": ["S256"],
        }),
        "/register" => json!({
            "client_id": "c1",
            "registration_client_uri": at("/register/c1"),
            "registration_access_token": "to-manage-1",
        }),
        "/token" => json!({ "access_token": "to-enter-1", "token_type": "Bearer" }),
        "/revoke" => json!({}),
        "/register/c1" => return reply(405, "", &Value::Null),
        _ if request.headers.contains_key("authorization") => return String::new(),
        _ => return challenging(request),
    };
    reply(200, "", &body)
}

fn browse(url: &Url) -> String {
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    let target = &url[url::Position::BeforePath..];
    write!(stream, "GET {target} HTTP/1.1\r\nhost: a\r\n\r\n").unwrap();
    let mut page = String::new();
    stream.read_to_string(&mut page).unwrap();
    page
}

fn an_interrupted_sign_in_is_given_back() {
    let (folder, server) = (Folder::new(), Upstream::start(with_an_issuer));
    let words = format!(
        "check {}/s/{SECRET}/mcp --sign-in {EVERY_OUTPUT}",
        server.url
    );
    let mut command = folder.command(&words);
    command.env("BROWSER", "true");
    let mut check = Background::start(command);
    let printed = check.until("  http://");
    assert_lacks(&printed, SECRET);
    let page = browse(
        &printed
            .split_whitespace()
            .next_back()
            .unwrap()
            .parse()
            .unwrap(),
    );
    let location = page.lines().find_map(|it| it.strip_prefix("location: "));
    let approval = Url::parse(location.unwrap()).unwrap();
    let asked = |name| approval.query_pairs().find(|it| it.0 == name).unwrap().1;
    assert_has(&asked("resource"), SECRET);
    browse(
        &format!("{}?code=c&state={}", asked("redirect_uri"), asked("state"))
            .parse()
            .unwrap(),
    );
    while !(server.requests().iter())
        .any(|it| it.headers.contains_key("authorization") && it.path.ends_with("/mcp"))
    {
        assert_eq!(check.child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    check.signal("INT");
    assert_eq!(check.child.wait().unwrap().code(), Some(130));

    let [.., revocation, deletion] = &server.requests()[..] else {
        panic!("too few requests")
    };
    assert_eq!(
        [&revocation.path, &deletion.path],
        ["/revoke", "/register/c1"]
    );
    assert_eq!(deletion.headers["authorization"], "Bearer to-manage-1");
    let left = json!([{ "issuer": server.url, "what": "the client c1", "reason": "The deletion was answered with 405." }]);
    assert_eq!(folder.json("r.json")["left_at_issuer"], left);
    for name in &FILES[..5] {
        assert_has(&folder.read(name), "the client c1");
        assert_lacks(&folder.read(name), SECRET);
    }
}
