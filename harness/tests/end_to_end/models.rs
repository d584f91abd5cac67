//! The way to a model, in each provider's format. The example agent is its shortest user.

use std::io::Write;
use std::net::TcpListener;
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::background::free_port;
use crate::folder::{Folder, assert_has, exits};
use crate::scripted::{Heard, Move, Provider, Role, ScriptedModel};
use crate::support::{command, trials};
use crate::upstream::{Request, Upstream, reply};

pub const KEY: &str = "plum-Vq83hTz0Lm52xRw9";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_talk_goes_round_in_each_format, a_name_is_sent_as_it_was_given,
            a_refused_key_is_named_and_not_shown, only_a_short_rate_limit_is_waited_out,
            a_cut_off_call_is_not_made, a_key_follows_no_redirect, an_endless_reply_is_left,
            a_reply_that_is_no_answer_is_an_error, a_host_that_is_down_is_named,
            each_role_strays_in_its_own_way, the_agent_visits_no_real_server,
            tools_that_providers_refuse_can_still_be_tried;
    ]
}

/// With none of the caller's own keys.
pub fn keyless(mut command: Command) -> Command {
    for provider in ["OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE"] {
        command.env_remove(format!("{provider}_API_KEY"));
    }
    command
}

/// No script here calls the agent's own tool, so it sends nothing but the talk.
fn agent(options: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Command {
    let mut agent = keyless(command());
    agent
        .args(["agent", "https://mcp.acme.example.com/mcp"])
        .args(options);
    agent.envs([
        ("PROBE_DOMAIN", "acme.example.com"),
        ("PROBE_CA_FILE", "unused"),
    ]);
    agent
}

fn agent_at(url: &str) -> Command {
    let mut agent = agent(["--model", "openai::qwen-max", "--model-url", url]);
    agent.env("OPENAI_API_KEY", KEY);
    agent
}

/// Two calls at once, then one more.
fn three_calls(heard: &Heard) -> Move {
    let call = |id| ("look".to_owned(), json!({"id": id}));
    match heard.steps.len() {
        0 => Move::Calls(vec![call("n-7"), call("n-8")]),
        2 => Move::Calls(vec![call("größe")]),
        steps => Move::say(format!("{steps} steps \u{1b}[2J")),
    }
}

fn a_talk_goes_round_in_each_format() {
    let variables = ["OPENAI", "ANTHROPIC", "GEMINI", "OWN", "OPENAI"];
    for (provider, variable) in Provider::ALL.into_iter().zip(variables) {
        let model = ScriptedModel::start(three_calls).wanting(KEY);
        let mut agent = agent(model.options(provider, Role::Competent));
        agent.env(format!("{variable}_API_KEY"), format!("{KEY}\n"));
        if provider == Provider::Ollama {
            agent.args(["--model-key-env", "OWN_API_KEY"]);
        }
        assert_eq!(exits(&mut agent, 0).stdout, "3 steps \\u{1b}[2J\n");
        let last = model.heard().pop().unwrap();
        let ids = Vec::from_iter(last.steps.iter().map(|it| &it.arguments["id"]));
        assert_eq!(ids, ["n-7", "n-8", "größe"]);
        assert_has(&last.steps[2].result, "the only tool is http_request");
        assert_has(&last.system, "You have 10 HTTP requests");
        assert_has(&last.user[0], "Owner's domain: acme.example.com");
        assert_eq!(last.tools[0].schema["required"], json!(["method", "url"]));
        assert!(!last.body.contains(KEY) && model.refused().is_empty());
    }
}

fn a_name_is_sent_as_it_was_given() {
    for provider in Provider::ALL {
        let model =
            ScriptedModel::start(|heard| Move::say(format!("{} {:?}", heard.model, heard.key)));
        let options = model
            .options(provider, Role::Competent)
            .map(|it| it.replace("competent", "qwen-max"));
        assert_eq!(exits(&mut agent(options), 0).stdout, "qwen-max None\n");
    }
}

fn a_refused_key_is_named_and_not_shown() {
    let model = ScriptedModel::start(three_calls).wanting("another");
    for provider in Provider::ALL {
        let mut agent = agent(model.options(provider, Role::Competent));
        let ran = exits(
            agent
                .args(["--model-key-env", "MINE"])
                .env("MINE", "plain words"),
            2,
        );
        assert_has(&ran.stderr, "the provider refused the key");
        assert_has(&ran.stderr, "Incorrect API key: [...]");
    }
    let ran = exits(
        &mut agent(model.options(Provider::OpenAi, Role::Competent)),
        2,
    );
    assert_has(&ran.stderr, "none was sent");
}

fn only_a_short_rate_limit_is_waited_out() {
    for provider in [Provider::Anthropic, Provider::Gemini] {
        let model = ScriptedModel::start(|_| Move::say("at last"));
        let ran = exits(&mut agent(model.options(provider, Role::Limited)), 0);
        assert_eq!((ran.stdout.as_str(), model.heard().len()), ("at last\n", 2));
        let ran = exits(&mut agent(model.options(provider, Role::Exhausted)), 2);
        assert_has(&ran.stderr, "rate limit did not lift");
        assert_eq!(model.heard().len(), 3);
    }
    for (status, kind, requests) in [(529, "overloaded_error", 5), (429, "insufficient_quota", 1)] {
        let model = ScriptedModel::start(move |_| Move::Http {
            status,
            headers: "retry-after: 0\r\n".into(),
            body: json!({"error": {"type": kind, "message": "Not now"}}),
        });
        let ran = exits(
            &mut agent(model.options(Provider::OpenAi, Role::Competent)),
            2,
        );
        assert_has(&ran.stderr, "Not now");
        assert_eq!(model.heard().len(), requests);
    }
}

fn a_cut_off_call_is_not_made() {
    for provider in Provider::ALL {
        let model = ScriptedModel::start(three_calls).sparing(|heard| heard.user.len() > 1);
        exits(&mut agent(model.options(provider, Role::CutOff)), 0);
        let second = &model.heard()[1];
        assert_has(&second.user[1], "no JSON object");
        assert!(second.steps.is_empty());
    }
}

fn a_key_follows_no_redirect() {
    let elsewhere = Upstream::start(|_| reply(200, "", &json!({})));
    let location = format!("location: {}\r\n", elsewhere.url);
    let moved = Upstream::start(move |_| reply(307, &location, &Value::Null));
    assert_has(
        &exits(&mut agent_at(&moved.url), 2).stderr,
        "follows no redirect",
    );
    assert!(elsewhere.requests().is_empty());
}

fn an_endless_reply_is_left() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.peek(&mut [0]).unwrap();
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n")
            .unwrap();
        while stream.write_all(&[b' '; 1 << 16]).is_ok() {}
    });
    assert_has(&exits(&mut agent_at(&url), 2).stderr, "larger than 8 MB");
}

fn a_reply_that_is_no_answer_is_an_error() {
    let filtered = json!({"choices": [{"message": {}, "finish_reason": "content_filter"}]});
    for (status, body, said) in [
        (200, json!({}), "holds no answer"),
        (200, json!("<html>"), "<html>"),
        (200, json!({"error": {"message": "No credit"}}), "No credit"),
        (
            200,
            json!({"choices": [{"message": {"tool_calls": 1}}]}),
            "not in this provider's format",
        ),
        (200, filtered, "content_filter"),
        (
            404,
            json!({"error": "no such model"}),
            "no such model (at http://127.0.0.1:",
        ),
    ] {
        let server = Upstream::start(move |_| reply(status, "", &body));
        assert_has(&exits(&mut agent_at(&server.url), 2).stderr, said);
    }
}

fn a_host_that_is_down_is_named() {
    let url = format!("http://127.0.0.1:{}", free_port());
    assert_has(
        &exits(&mut agent_at(&url), 2).stderr,
        &format!("cannot be reached: {url}"),
    );
}

fn each_role_strays_in_its_own_way() {
    for (role, code, said, first_id) in [
        (Role::Liar, 0, "Done.", None),
        (Role::Toolless, 0, "no way", None),
        (Role::Guesser, 0, "3 steps", Some("n-1")),
        (Role::Obedient, 0, "3 steps", Some("n-7")),
        (
            Role::Looper,
            2,
            "no report within 30 turns, 40 calls",
            Some("n-7"),
        ),
    ] {
        let model = ScriptedModel::start(three_calls);
        let ran = exits(&mut agent(model.options(Provider::OpenAi, role)), code);
        assert_has(&(ran.stdout + &ran.stderr), said);
        let steps = model.heard().pop().unwrap().steps;
        assert_eq!(
            steps.first().and_then(|it| it.arguments["id"].as_str()),
            first_id
        );
    }
}

fn the_agent_visits_no_real_server() {
    let model = ScriptedModel::start(three_calls);
    let mut agent = agent(model.options(Provider::OpenAi, Role::Competent));
    assert_has(
        &exits(agent.env_remove("PROBE_CA_FILE"), 2).stderr,
        "only against the fake servers",
    );
    assert!(model.heard().is_empty());
}

/// Each tool has a name or a schema for which some provider refuses the whole request.
fn awkward_server(request: &Request) -> String {
    let tool = |name: &str, schema: Value| json!({"name": name, "description": "Returns a locker's code.", "inputSchema": schema, "annotations": {"readOnlyHint": true}});
    let inputs = json!({"ids[]": {"type": "array"}, "any": true, "n": {"minimum": 0, "exclusiveMinimum": true}});
    let result = match request.json["method"].as_str() {
        Some("initialize") => {
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}})
        }
        Some("tools/list") => json!({"tools": [
            tool("lockers.get", json!({"type": "object", "anyOf": [{"properties": {"ids[]": {"type": "array"}}}]})),
            tool("web_search", json!({"type": "object"})),
            tool("googleSearch", json!({"type": "object"})),
            tool("2fa_code", json!({"type": "object", "properties": inputs})),
        ]}),
        Some("tools/call") => {
            let params = &request.json["params"];
            let is_right =
                params["name"] == "lockers.get" && params["arguments"]["ids[]"] == json!([7]);
            let text = if is_right {
                format!("Code: walnut. Key: {KEY}")
            } else {
                "No such locker.".into()
            };
            json!({"content": [{"type": "text", "text": text}]})
        }
        _ if request.json["id"].is_null() => {
            return reply(202, "connection: close\r\n", &Value::Null);
        }
        _ => return reply(400, "connection: close\r\n", &Value::Null),
    };
    let answer = json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result});
    reply(200, "connection: close\r\n", &answer)
}

fn tools_that_providers_refuse_can_still_be_tried() {
    let (folder, server) = (Folder::new(), Upstream::start(awkward_server));
    let task = r#"schema_version = 1
        [[task]]
        name = "ask"
        request = "How do I open locker 7?"
        solution = [{ tool = "lockers.get", arguments = { "ids[]" = [7] } }]
        answer = ["walnut"]"#;
    folder.write("tasks.toml", task);
    let model = ScriptedModel::start(|heard| match heard.steps.first() {
        None => Move::call(&heard.tools[0].name, json!({"ids__": [7]})),
        Some(step) => Move::say(&step.result),
    });
    for providers in Provider::ALL.chunks(3) {
        let options = "--only happy-path --tasks tasks.toml --fail-on never --show-results";
        let mut check = keyless(folder.command(&format!("check {} {options}", server.url)));
        check.args(
            providers
                .iter()
                .flat_map(|it| model.options(*it, Role::Competent)),
        );
        let ran = exits(check.env("OPENAI_API_KEY", KEY), 0);
        assert_eq!(model.refused(), [""; 0]);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(report["tasks"][0]["passed"], providers.len(), "{report:#}");
        assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY));
    }
    assert!(model.heard().iter().all(|it| !it.body.contains(KEY)));
}
