//! `coldconnect check` with default options: it does no harm, and shows no false green or alarm.

use std::sync::atomic::{AtomicUsize, Ordering};

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_has, exits};
use crate::support::trials;
use crate::upstream::{Request, Upstream, reply};

pub fn trials() -> Vec<Trial> {
    trials![
        [] => only_marked_tools_are_called, a_dry_run_and_a_store_call_nothing,
            a_delete_gets_only_what_the_check_created, a_server_whose_calls_all_fail_passes_no_gate,
            a_key_that_expires_passes_no_gate, a_rate_limit_is_waited_out,
            a_list_that_never_ends_passes_no_gate, an_unknown_tool_that_succeeds_is_minor, a_misshapen_result_names_each_tool, an_error_about_a_catalog_guards_nothing;
    ]
}

pub fn tool(name: &str, read_only: Option<bool>, inputs: Value, required: &[&str]) -> Value {
    json!({
        "name": name,
        "description": "Gives what the shop has.",
        "inputSchema": { "type": "object", "properties": inputs, "required": required },
        "annotations": read_only.map_or(json!({}), |it| json!({ "readOnlyHint": it })),
    })
}

fn lookups() -> Value {
    let lookup = |name| {
        tool(
            name,
            Some(true),
            json!({ "city": { "type": "string" } }),
            &["city"],
        )
    };
    json!({ "tools": [lookup("get_stock"), lookup("get_hours")] })
}

pub fn result(request: &Request, result: Value) -> String {
    let message = json!({ "jsonrpc": "2.0", "id": request.json["id"], "result": result });
    reply(200, "connection: close\r\n", &message)
}

pub fn error(request: &Request, text: &str) -> String {
    let error = json!({ "code": -32000, "message": text });
    let message = json!({ "jsonrpc": "2.0", "id": request.json["id"], "error": error });
    reply(200, "connection: close\r\n", &message)
}

pub fn text(request: &Request, text: &str) -> String {
    result(
        request,
        json!({ "content": [{ "type": "text", "text": text }] }),
    )
}

pub fn status(status: u16) -> String {
    reply(
        status,
        "connection: close\r\nretry-after: 1\r\n",
        &Value::Null,
    )
}

pub fn serve(request: &Request, list: Value, call: fn(&Request) -> String) -> String {
    let about = json!({ "name": "shop", "version": "1" });
    let is_listed = (list["tools"].as_array().unwrap().iter())
        .any(|it| it["name"] == request.json["params"]["name"]);
    match request.json["method"].as_str() {
        Some("initialize") => result(
            request,
            json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": about }),
        ),
        Some("notifications/initialized") => status(202),
        Some("tools/list") => result(request, list),
        Some("tools/call") if is_listed => call(request),
        Some(_) => error(request, "Not here."),
        None => status(404),
    }
}

/// The listed tools that were called, each with its arguments.
fn calls(server: &Upstream) -> Vec<(String, Value)> {
    let params = server
        .requests()
        .into_iter()
        .map(|it| it.json["params"].clone());
    let calls =
        params.filter_map(|it| Some((it["name"].as_str()?.to_owned(), it["arguments"].clone())));
    calls
        .filter(|(name, _)| !name.starts_with("ccheck-"))
        .collect()
}

pub fn check(server: &Upstream, options: &str, code: i32) -> String {
    let words = format!("check {}/mcp --format text {options}", server.url);
    exits(
        Folder::new()
            .command(words.trim())
            .env("KEY", "k7q2-of-the-shop"),
        code,
    )
    .stdout
}

fn queue(request: &Request) -> String {
    let inputs = json!({
        "mode": { "enum": ["pop", "peek", "drain"], "default": "pop" },
        "reset": { "type": "boolean", "default": true },
    });
    let tools = [
        tool("get_queue", Some(true), inputs, &[]),
        tool("get_job", None, json!({}), &[]),
        tool("delete_job", None, json!({}), &[]),
    ];
    serve(request, json!({ "tools": tools }), |it| {
        text(it, "Three jobs.")
    })
}

fn only_marked_tools_are_called() {
    let server = Upstream::start(queue);
    let printed = check(&server, "", 0);
    assert_has(&printed, "  --assume-read-only get_job\n");
    let harmless = (
        "get_queue".into(),
        json!({ "mode": "peek", "reset": false }),
    );
    assert!(!calls(&server).is_empty() && calls(&server).iter().all(|it| *it == harmless));
    assert_has(
        &check(&server, "--verbose", 0),
        "each value of mode, in get_queue",
    );

    check(&server, "--assume-read-only *", 0);
    let was_called = |name: &str| calls(&server).iter().any(|it| it.0 == name);
    assert!(was_called("get_job") && !was_called("delete_job"));
}

fn a_dry_run_and_a_store_call_nothing() {
    let server = Upstream::start(queue);
    let printed = check(&server, "--dry-run", 0);
    assert_has(&printed, r#"get_queue {"mode":"peek","reset":false}"#);
    assert_has(&printed, "Would not be called\n  get_job");
    check(&server, "--only openai-store", 0);
    let printed = check(&server, "--no-calls --verbose", 0);
    assert_has(
        &printed,
        "robustness       only partly checked: no tool was called",
    );
    assert_has(&printed, "\nNo tool was called. ");
    assert!(
        server
            .requests()
            .iter()
            .all(|it| it.json["method"] != "tools/call")
    );
}

fn a_delete_gets_only_what_the_check_created() {
    let server = Upstream::start(|request| {
        let id = json!({ "id": { "type": "string", "examples": ["ORD-1042"] } });
        let tools = [
            tool("delete_order", Some(false), id.clone(), &["id"]),
            tool("delete_customer", Some(false), id, &["id"]),
            tool(
                "delete_logs",
                Some(false),
                json!({ "before": { "type": "string" } }),
                &[],
            ),
            tool(
                "create_order",
                Some(false),
                json!({ "title": { "type": "string" } }),
                &["title"],
            ),
        ];
        serve(request, json!({ "tools": tools }), |it| {
            let order = json!({ "id": "ORD-7", "title": it.json["params"]["arguments"]["title"] });
            text(it, &order.to_string())
        })
    });
    check(&server, "--allow-writes * --ledger ledgers", 0);
    let mut deletes = calls(&server);
    deletes.retain(|it| it.0 != "create_order");
    deletes.dedup();
    assert_eq!(deletes, [("delete_order".into(), json!({ "id": "ORD-7" }))]);
}

fn a_server_whose_calls_all_fail_passes_no_gate() {
    type Answer = fn(&Request) -> String;
    let servers: [(Answer, &str); 3] = [
        (
            |it| serve(it, lookups(), |_| status(403)),
            "the server refused the calls",
        ),
        (
            |it| serve(it, lookups(), |_| status(402)),
            "HIGH payment-required",
        ),
        (
            |it| {
                serve(it, lookups(), |it| {
                    error(it, "TypeError: db.query is not a function")
                })
            },
            "HIGH tool-failed",
        ),
    ];
    for (answer, said) in servers {
        let server = Upstream::start(answer);
        for options in ["", "--only security", "--only connect"] {
            let printed = check(&server, &format!("--verbose {options}"), 1);
            assert_has(&printed, said);
            assert!(!printed.contains("nothing found"), "{printed}");
        }
    }
    let lacks_the_city =
        Upstream::start(|it| serve(it, lookups(), |it| error(it, "No such city.")));
    assert_has(&check(&lacks_the_city, "", 0), "\nNo tool gave a result. ");
}

fn a_key_that_expires_passes_no_gate() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let server = Upstream::start(|request| {
        let is_a_call = request.json["method"] == "tools/call";
        match CALLS.fetch_add(usize::from(is_a_call), Ordering::Relaxed) {
            ..3 if request.headers.contains_key("x-key") => {
                serve(request, lookups(), |it| text(it, "Ten."))
            }
            _ => status(401),
        }
    });
    let printed = check(&server, "--header-env X-Key=KEY", 1);
    assert_has(&printed, "HIGH key-refused");
    assert_has(&printed, "stopped working during the check");
}

fn a_rate_limit_is_waited_out() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let server = Upstream::start(|request| {
        serve(request, lookups(), |it| {
            match CALLS.fetch_add(1, Ordering::Relaxed) {
                2 => status(429),
                _ => text(it, "Ten."),
            }
        })
    });
    let printed = check(&server, "", 0);
    assert!(!printed.contains("rate-limited"), "{printed}");
    assert_eq!(calls(&server)[2], calls(&server)[3]);
}

fn a_list_that_never_ends_passes_no_gate() {
    let server = Upstream::start(|request| {
        let list = json!({ "tools": [], "nextCursor": request.json["id"].to_string() });
        serve(request, list, |_| status(500))
    });
    assert_has(&check(&server, "", 1), "was not read to its end");
}

fn an_error_about_a_catalog_guards_nothing() {
    let server = Upstream::start(|request| {
        let mut list = lookups();
        list["tools"][1] = tool(
            "run_command",
            None,
            json!({ "command": { "type": "string" } }),
            &[],
        );
        serve(request, list, |it| {
            error(it, "No such catalog in this shop")
        })
    });
    assert_has(&check(&server, "", 1), "HIGH tool-runs-code");
}

fn an_unknown_tool_that_succeeds_is_minor() {
    let server = Upstream::start(|it| match it.json["method"] == "tools/call" {
        true => text(it, "Oslo"),
        false => serve(it, lookups(), |_| status(500)),
    });
    let printed = check(&server, "--only robustness --fail-on medium", 0);
    assert_has(
        &printed,
        "error-as-success: A call to an unknown tool was answered as a success.",
    );
}

fn a_misshapen_result_names_each_tool() {
    let server = Upstream::start(|it| {
        serve(it, lookups(), |it| {
            text(it, "Oslo").replace(r#""Oslo""#, "[7777]")
        })
    });
    let printed = check(&server, "--only contract --verbose", 1);
    let title = printed
        .lines()
        .find(|it| it.starts_with("HIGH result-invalid in "));
    for tool in lookups()["tools"].as_array().unwrap() {
        assert_has(title.unwrap_or(&printed), tool["name"].as_str().unwrap());
    }
    assert_has(&printed, "HIGH result-invalid in ");
    assert_has(&printed, "/content/0/text is a list");
    assert_has(&printed, "--show-results shows it");
}
