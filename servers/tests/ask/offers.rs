//! What `[offers]` adds to the server, and the changes that pick among its replies.

use coldconnect_servers::{Config, Servers};
use http::Request;
use http_body_util::BodyExt;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{initialize, rpc, serve};

const EVERYTHING: &str = "
transport.versions = ['2025-11-25', '2026-07-28']
[offers]
resources = true
prompts = true
completions = true
logging = true
progress = true
get_stream = true
subscriptions = true
input = ['form', 'url', 'sampling', 'sampling-tools']
tasks = 'random'
app = true
";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// The status, and the messages in the reply's first piece.
async fn first_piece(
    servers: &Servers,
    method: &str,
    headers: &[(&str, &str)],
    body: &Value,
) -> (u16, Vec<Value>) {
    let mut request = (Request::builder().method(method).uri(servers.url()))
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json");
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let request = request.body(body.to_string().into()).unwrap();
    let (head, mut body) = servers.ask(request).await.into_parts();
    let piece = body.frame().await.unwrap().unwrap().into_data().unwrap();
    let lines = str::from_utf8(&piece).unwrap().lines();
    let messages =
        lines.filter_map(|it| serde_json::from_str(it.trim_start_matches("data: ")).ok());
    (head.status.as_u16(), messages.collect())
}

/// A correct request of 2026-07-28.
async fn exchange(servers: &Servers, method: &str, mut params: Value) -> (u16, Vec<Value>) {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    if params["_meta"][CAPABILITIES].is_null() {
        params["_meta"][CAPABILITIES] = json!({});
    }
    let name = ["name", "uri", "taskId"].map(|key| params[key].as_str().unwrap_or_default());
    let headers = [
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", method),
        ("mcp-name", &name.concat()),
    ];
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    first_piece(servers, "POST", &headers, &message).await
}

async fn ask(servers: &Servers, method: &str, params: Value) -> Value {
    exchange(servers, method, params).await.1.pop().unwrap()
}

fn methods(messages: &[Value]) -> Vec<&str> {
    Vec::from_iter(messages.iter().filter_map(|it| it["method"].as_str()))
}

#[tokio::test]
async fn each_listed_resource_is_read_with_caching_hints() {
    let servers = serve(EVERYTHING);
    let (mut cursor, mut kinds) = (Value::Null, Vec::new());
    for is_last in [false, true] {
        let page = &ask(&servers, "resources/list", json!({ "cursor": cursor })).await["result"];
        cursor = page["nextCursor"].clone();
        assert_eq!(cursor.is_null(), is_last);
        for resource in page["resources"].as_array().unwrap() {
            let read = ask(
                &servers,
                "resources/read",
                json!({ "uri": resource["uri"] }),
            )
            .await;
            assert_eq!(read["result"]["cacheScope"], "public");
            kinds.push(read["result"]["contents"][0]["blob"].is_string());
        }
    }
    assert_eq!(kinds, [false, true, false]);
}

#[rstest]
#[case("resources/read", json!({ "uri": "garden://plots/north" }), "/result/contents/0/mimeType", json!("text/plain"))]
#[case("resources/read", json!({ "uri": "ui://garden/map.html" }), "/result/contents/0/mimeType", json!("text/html;profile=mcp-app"))]
#[case("resources/read", json!({ "uri": "garden://plots/east" }), "/error/code", json!(-32602))]
#[case("resources/read", json!({ "uri": "garden://a b" }), "/error/message", json!("Invalid URI"))]
#[case("prompts/get", json!({ "name": "plan_bed" }), "/error/code", json!(-32602))]
#[case("prompts/get", json!({ "name": "garden_tour" }), "/result/messages/2/content/type", json!("audio"))]
#[case("completion/complete", json!({}), "/error/code", json!(-32602))]
#[case("completion/complete", json!({ "ref": { "type": "ref/prompt", "name": "plan_bed" }, "argument": { "name": "crop", "value": "be" } }), "/result/completion/values", json!(["beans", "beetroot"]))]
#[case("logging/setLevel", json!({ "level": "info" }), "/error/code", json!(-32601))]
#[case("tasks/get", json!({ "taskId": "1" }), "/error/code", json!(-32021))]
#[case("tools/call", json!({ "name": "count_harvest" }), "/result/resultType", json!("complete"))]
#[case("subscriptions/listen", json!({ "notifications": { "taskIds": [] } }), "/error/code", json!(-32021))]
#[case("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true, "promptsListChanged": true } }), "/params/notifications", json!({ "toolsListChanged": true }))]
#[tokio::test]
async fn a_request_gets_what_the_specification_says(
    #[case] method: &str,
    #[case] params: Value,
    #[case] pointer: &str,
    #[case] expected: Value,
) {
    let reply = ask(&serve(EVERYTHING), method, params).await;
    assert_eq!(reply.pointer(pointer), Some(&expected), "{reply}");
}

#[rstest]
#[case("find_free_plot", json!({ "elicitation": { "url": {} } }), "elicitation/create")]
#[case("get_seed_prices", json!({ "elicitation": {} }), "elicitation/create")]
#[case("get_season_summary", json!({}), "sampling/createMessage")]
#[case("get_sowing_advice", json!({ "sampling": {} }), "sampling/createMessage")]
#[tokio::test]
async fn input_is_asked_only_of_a_client_that_can_give_it(
    #[case] name: &str,
    #[case] too_little: Value,
    #[case] method: &str,
) {
    let servers = serve(EVERYTHING);
    let mut call = json!({ "name": name, "_meta": { CAPABILITIES: too_little } });
    let (status, refusal) = exchange(&servers, "tools/call", call.clone()).await;
    assert_eq!(
        (status, &refusal[0]["error"]["code"]),
        (400, &json!(-32021))
    );

    call["_meta"][CAPABILITIES] = refusal[0]["error"]["data"]["requiredCapabilities"].clone();
    let asked = &ask(&servers, "tools/call", call.clone()).await["result"];
    assert_eq!(asked["inputRequests"]["question"]["method"], method);

    call["inputResponses"] = json!({ "question": { "action": "decline" } });
    call["requestState"] = "changed".into();
    let refusal = ask(&servers, "tools/call", call.clone()).await;
    assert_eq!(refusal["error"]["code"], -32602);
    call["requestState"] = asked["requestState"].clone();
    let done = ask(&servers, "tools/call", call).await;
    assert_eq!(done["result"]["content"][0]["type"], "text");
}

#[rstest]
#[case("tasks/update", ["input_required", "working", "completed"])]
#[case("tasks/cancel", ["input_required", "cancelled", "cancelled"])]
#[tokio::test]
async fn a_task_waits_for_its_input(#[case] method: &str, #[case] statuses: [&str; 3]) {
    let servers = serve(EVERYTHING);
    let declared =
        json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } });
    let meta = json!({ CAPABILITIES: declared });
    let call = json!({ "name": "count_harvest", "_meta": meta });
    let task = &ask(&servers, "tools/call", call).await["result"];
    assert_eq!(task["resultType"], "task");

    let answers = json!({ "question": { "action": "decline" } });
    let params = json!({ "taskId": task["taskId"], "inputResponses": answers, "_meta": meta });
    for status in statuses {
        let now = &ask(&servers, "tasks/get", params.clone()).await["result"];
        assert_eq!(now["status"], status);
        assert_eq!(now["result"].is_object(), status == "completed");
        let acknowledged = ask(&servers, method, params.clone()).await;
        assert_eq!(acknowledged["result"]["resultType"], "complete");
    }
}

#[rstest]
#[case(json!({}), &[])]
#[case(json!({ "io.modelcontextprotocol/logLevel": "error" }), &[])]
#[case(json!({ "io.modelcontextprotocol/logLevel": "info" }), &["notifications/message"])]
#[case(json!({ "progressToken": 7 }), &["notifications/progress"; 2])]
#[tokio::test]
async fn a_call_tells_only_what_was_asked_for(#[case] meta: Value, #[case] told: &[&str]) {
    let call = json!({ "name": "show_garden_map", "_meta": meta });
    let (_, messages) = exchange(&serve(EVERYTHING), "tools/call", call).await;
    assert_eq!(methods(&messages), told);
    assert!(messages[told.len()]["result"].is_object());
}

#[tokio::test]
async fn a_session_keeps_its_log_level_and_has_a_stream() {
    let servers = serve(EVERYTHING);
    let opened = initialize(&servers, &[], "2025-11-25").await;
    let session = [("mcp-session-id", opened.header("mcp-session-id"))];
    let params = json!({ "name": "find_free_plot" });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    for (level, logs) in [("info", 1), ("error", 0)] {
        rpc(
            &servers,
            &session,
            "logging/setLevel",
            json!({ "level": level }),
        )
        .await;
        let (_, messages) = first_piece(&servers, "POST", &session, &call).await;
        assert_eq!(methods(&messages).len(), logs);
    }
    let unknown = rpc(
        &servers,
        &session,
        "resources/read",
        json!({ "uri": "garden://a" }),
    )
    .await;
    assert_eq!(unknown.failure(), (200, -32002));
    for (headers, status) in [(session, 200), ([("mcp-session-id", "made-up")], 404)] {
        assert_eq!(
            first_piece(&servers, "GET", &headers, &Value::Null).await.0,
            status
        );
    }
}

/// The prompts are asked for in turn: one that works, one that lacks an argument, and the first again.
#[rstest]
#[case("rpc = 'prompts/get'", [true, true, true])]
#[case("rpc = 'prompts/list'", [false, false, false])]
#[case("method = 'GET'", [false, false, false])]
#[case("era = 'sessions'", [false, false, false])]
#[case("revision = '2026-07-28'", [true, true, true])]
#[case("request.'/params/name' = 'plan*'", [false, true, false])]
#[case("request_headers.Mcp-Name = 'garden_tour'", [true, false, true])]
#[case("request_headers.origin = '*'", [false, false, false])]
#[case("reply.'/error' = '{null}'", [true, false, true])]
#[case("earlier.'/params/name' = 'plan_bed'", [false, false, true])]
#[case("differs = '/params/name'", [false, true, false])]
#[tokio::test]
async fn a_condition_picks_its_replies(#[case] condition: &str, #[case] picked: [bool; 3]) {
    let change =
        "[[change]]\non = 'any'\nsends_after = [{ method = 'after {request/params/name}' }]";
    let servers = serve(&format!("{EVERYTHING}{change}\n{condition}"));
    for (name, is_picked) in ["garden_tour", "plan_bed", "garden_tour"]
        .iter()
        .zip(picked)
    {
        let (_, messages) = exchange(&servers, "prompts/get", json!({ "name": name })).await;
        let expected = Vec::from_iter(is_picked.then(|| format!("after {name}")));
        assert_eq!(methods(&messages[1..]), expected);
    }
}

#[rstest]
#[case("offers.tasks = 'random'", "offers.tasks: needs 2026-07-28")]
#[case("offers.completions = true", "needs offers.resources or")]
#[case(
    "change = [{ on = 'any', era = 'stateless', status = 500 }]",
    "no such revision"
)]
#[case(
    "change = [{ on = 'any', reply.error = '*', status = 500 }]",
    "no JSON pointer"
)]
#[case("change = [{ on = 'any', rpc = 'ping' }]", "changes nothing")]
fn what_could_never_be_seen_is_refused(#[case] config: &str, #[case] cause: &str) {
    let problem = toml::from_str::<Config>(config).unwrap().check();
    assert!(problem.unwrap_err().to_string().contains(cause));
}

#[rstest]
#[case("https://claude.ai", 200)]
#[case("https://chatgpt.com", 200)]
#[case("https://claude.ai.example.org", 403)]
#[tokio::test]
async fn a_hosted_assistant_may_be_the_origin(#[case] origin: &str, #[case] status: u16) {
    let opened = initialize(&serve(""), &[("origin", origin)], "2025-11-25").await;
    assert_eq!(opened.status, status);
}
