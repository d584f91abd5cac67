//! Resources, prompts, completions and apps: whether the server serves what it offers.

use std::sync::LazyLock;

use coldconnect_golden::{Area, Code, Severity, Subject};
use regex::Regex;
use serde_json::Value;

use super::word;
use crate::findings::calls::breakdown;
use crate::findings::draft::Draft;
use crate::findings::fields;
use crate::findings::list::Findings;
use crate::findings::text::{self, TextPlace};
use crate::model::exchange::Exchange;
use crate::model::habits::HABITS;
use crate::model::rpc::{APP_TYPE, INVALID_PARAMS};
use crate::model::secrets::MARK;
use crate::model::shapes;
use crate::model::tools::schema::list;
use crate::model::tools::tool::Tool;

static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[A-Za-z][A-Za-z0-9+.-]*:").expect("the tests use it"));

/// A list that a server may offer.
#[derive(Clone, Copy)]
pub struct Listing {
    pub capability: &'static str,
    pub method: &'static str,
    /// The member that holds the entries, and the one that tells them apart.
    pub entries: &'static str,
    pub key: &'static str,
    pub declared: &'static str,
    pub steady: &'static str,
}

pub const TOOLS: Listing = Listing {
    capability: "tools",
    method: "tools/list",
    entries: "tools",
    key: "name",
    declared: "tools-declared",
    steady: "tools-steady",
};
pub const PROMPTS: Listing = Listing {
    capability: "prompts",
    method: "prompts/list",
    entries: "prompts",
    key: "name",
    declared: "prompts-declared",
    steady: "prompts-steady",
};
pub const RESOURCES: Listing = Listing {
    capability: "resources",
    method: "resources/list",
    entries: "resources",
    key: "uri",
    declared: "resources-declared",
    steady: "resources-steady",
};
pub const TEMPLATES: Listing = Listing {
    method: "resources/templates/list",
    entries: "resourceTemplates",
    key: "uriTemplate",
    ..RESOURCES
};

/// Holds a result to the shape that has its method's name.
pub fn review_shape(
    method: &str,
    exchange: &Exchange,
    is_stateless: bool,
    findings: &mut Findings,
) {
    let Some(result) = exchange.result() else {
        return;
    };
    if let Some(draft) = wrapped_error(method, exchange) {
        return findings.add([draft]);
    }
    let mut deviations = shapes::deviations(method, result);
    if is_stateless {
        let is_cached = method.ends_with("/list") || method == "resources/read";
        let shape = if is_cached {
            "stateless-list-result"
        } else {
            "stateless-call-result"
        };
        deviations.extend(shapes::deviations(shape, result));
    }
    if !deviations.is_empty() {
        // What stood in a wrong field may be private.
        let data = deviations
            .iter_mut()
            .filter(|it| !matches!(it.field(), "role" | "type" | "cacheScope"));
        let texts = data.filter_map(|it| it.served.as_mut());
        texts
            .filter(|it| it.is_string())
            .for_each(|it| *it = MARK.into());
        let draft = fields::of_a_result(method, &deviations).area(Area::Protocol);
        findings.add([draft.at(exchange.request).severity(Severity::Medium)]);
    }
}

/// For a result that is an error, or that holds one in the place of its first entry.
fn wrapped_error(method: &str, exchange: &Exchange) -> Option<Draft> {
    let result = exchange.result()?;
    let inner = result
        .as_object()?
        .values()
        .map(|it| it.get(0).unwrap_or(it));
    let error = inner
        .chain([result])
        .find(|it| it["code"].is_i64() && it["message"].is_string())?;
    let note = format!(
        "The result of {method} holds the error {}, where clients look for none.",
        error["code"]
    );
    let draft = Draft::new(Code::ErrorAsSuccess, "wrapped", note).area(Area::Protocol);
    Some(
        (draft.of(method).once_for(method).at(exchange.request))
            .fix("Send the error as the response's error member, in place of a result."),
    )
}

pub fn unserved(capability: &str, method: &str, exchange: &Exchange) -> Draft {
    let note = format!(
        "The server declares {capability}, and {method} {}.",
        exchange.how
    );
    let draft = Draft::new(Code::CapabilityUnserved, method, note).once_for(method);
    let clients = HABITS.clients_with(if method == "logging/setLevel" {
        "set-level"
    } else {
        ""
    });
    (draft
        .quoting(&[&exchange.quote()])
        .at(exchange.request)
        .stopping(clients))
    .fix(format!(
        "Implement {method}, or do not declare {capability}."
    ))
}

pub fn endless(method: &str, exchange: &Exchange) -> Draft {
    let note = format!("The pages of {method} repeat a nextCursor, so the list never ends.");
    (Draft::new(Code::CapabilityUnserved, "cursor-repeated", note)
        .of(method)
        .once_for(method))
    .at(exchange.request)
    .fix("Leave nextCursor out of the last page.")
}

/// The server has not declared what `exchange` asked for. `entries` leads to the list in its result.
pub fn undeclared(
    id: &'static str,
    method: &str,
    entries: &str,
    exchange: &Exchange,
    findings: &mut Findings,
) {
    let has_any = exchange
        .result()
        .is_some_and(|it| it.pointer(&format!("{entries}/0")).is_some());
    let seen = || {
        format!("{method} has entries, and clients never ask, as the capability is not declared.")
    };
    (findings.about(exchange.request)).hold(id, has_any, seen);
}

/// `varies` says that another client got another list, and this one then its own again.
pub fn steadiness(listing: Listing, varies: bool, exchange: &Exchange, findings: &mut Findings) {
    let seen = || {
        format!(
            "{} gives a client of another name another list.",
            listing.method
        )
    };
    (findings.about(exchange.request)).hold(listing.steady, varies, seen);
}

pub fn marks(tool: &Tool, are_valid: bool, findings: &mut Findings) {
    findings.wire.marked_tools.insert(tool.name.clone());
    let seen = || {
        "Its x-mcp-header marks are invalid, so each HTTP client drops the tool, and no model sees it.".into()
    };
    findings.hold_as("header-marks", !are_valid, seen, |it| {
        it.in_definition(tool)
    });
}

/// `request` got the page that lists it.
pub fn uri(uri: &str, request: usize, findings: &mut Findings) {
    let has_a_scheme = SCHEME.is_match(uri);
    let is_allowed = |it: char| it.is_ascii_graphic() && !r#""<>\^`{|}"#.contains(it);
    let seen = || format!("A resource has the URI {}.", word(&uri.into()));
    let is_broken = !has_a_scheme || !uri.chars().all(is_allowed);
    (findings.about(request)).hold_as("resource-uri", is_broken, seen, |it| match has_a_scheme {
        true => it.severity(Severity::Low),
        false => it,
    });
}

pub fn read(uri: &str, exchange: &Exchange, findings: &mut Findings) {
    if exchange.has_failed() {
        let note = format!(
            "The server offers the resource {}, and a read of it {}.",
            word(&uri.into()),
            exchange.how
        );
        let draft =
            Draft::new(Code::ResourceFailed, exchange.cause, note).about(Subject::Resource, uri);
        findings.add([draft.quoting(&[&exchange.quote()]).at(exchange.request)]);
    }
    let texts = exchange
        .result()
        .into_iter()
        .flat_map(|it| list(&it["contents"]));
    let name = format!("The resource {}", word(&uri.into()));
    let place = TextPlace {
        name: &name,
        tool: None,
        request: exchange.request,
        is_a_result: true,
    };
    for text in texts.filter_map(|it| it["text"].as_str()) {
        text::review_but_for_orders(text, &place, findings);
    }
}

/// For a request whose values were made up, so that only a breakdown tells anything.
pub fn guessed(what: &str, exchange: &Exchange, findings: &mut Findings) {
    findings
        .add(breakdown(exchange, "made-up", what, None).filter(|_| exchange.has_crashed_or_hung()));
}

pub fn unknown_resource(exchange: &Exchange, findings: &mut Findings) {
    findings
        .about(exchange.request)
        .add(wrapped_error("resources/read", exchange));
    let is_empty = exchange
        .result()
        .is_some_and(|it| it["contents"].get(0).is_none());
    findings.hold("resource-unknown-empty", is_empty, || {
        "A read of a made-up URI got empty contents.".into()
    });
    // A retired code has a requirement of its own.
    if exchange.has_failed() && exchange.rpc_error()["code"] != -32002 {
        let is_broken = exchange.rpc_error()["code"] != INVALID_PARAMS;
        findings.hold("resource-unknown", is_broken, || {
            format!("A read of a made-up URI {}.", exchange.how)
        });
    }
}

/// `what` starts a sentence about a request that no server can fulfil.
pub fn validated(id: &'static str, what: &str, exchange: &Exchange, findings: &mut Findings) {
    let has_served = |it: &Value| it["contents"] != Value::Array(Vec::new());
    let is_served =
        exchange.result().is_some_and(has_served) && wrapped_error("", exchange).is_none();
    let is_broken = is_served || exchange.has_crashed_or_hung();
    (findings.about(exchange.request)).hold_as(
        id,
        is_broken,
        || format!("{what} {}.", exchange.how),
        |it| match is_served {
            true => it.severity(Severity::Low),
            false => it,
        },
    );
}

pub fn prompt_failed(name: &str, exchange: &Exchange) -> Draft {
    let note = format!(
        "The server offers the prompt {}, and a request for it {}.",
        word(&name.into()),
        exchange.how
    );
    let draft = Draft::new(Code::PromptFailed, exchange.cause, note).about(Subject::Prompt, name);
    draft.quoting(&[&exchange.quote()]).at(exchange.request)
}

/// Says whether the app is worth a read.
pub fn app_uri(tool: &Tool, findings: &mut Findings) -> bool {
    let Some((uri, is_standard)) = tool.app() else {
        return false;
    };
    let is_broken = is_standard && !uri.starts_with("ui://");
    findings.hold_as(
        "app-uri",
        is_broken,
        || format!("It names {} as its app.", word(&uri.into())),
        |it| it.in_definition(tool),
    );
    uri.starts_with("ui://")
}

pub fn app(tool: &Tool, exchange: &Exchange, findings: &mut Findings) {
    let (Some((uri, is_standard)), true) = (
        tool.app(),
        exchange.has_failed() || exchange.result().is_some(),
    ) else {
        return;
    };
    let mut hold = |id, is_broken, seen: &str| {
        let seen = || format!("It names {} as its app, {seen}.", word(&uri.into()));
        (findings.about(exchange.request))
            .hold_as(id, is_broken, seen, |it| it.in_tool(&tool.name));
    };
    let contents = exchange.result().and_then(|it| it["contents"].get(0));
    hold(
        "app-resource",
        contents.is_none(),
        &format!(
            "and a read of that {}",
            if exchange.has_failed() {
                &exchange.how
            } else {
                "gave nothing"
            }
        ),
    );
    let Some(contents) = contents.filter(|_| is_standard) else {
        return;
    };
    let media_type = contents["mimeType"]
        .as_str()
        .unwrap_or_default()
        .replace([' ', '"'], "");
    // ChatGPT's apps had a type of their own before the extension, and a tool may name one in both ways.
    let is_chatgpts = media_type == "text/html+skybridge"
        && tool.entry()["_meta"].get("openai/outputTemplate").is_some();
    hold(
        "app-type",
        !media_type.eq_ignore_ascii_case(APP_TYPE) && !is_chatgpts,
        &format!("which has the type {}", word(&contents["mimeType"])),
    );
    if let Some(text) = contents["text"].as_str() {
        hold(
            "app-html",
            !text
                .trim_start_matches('\u{feff}')
                .trim_start()
                .starts_with('<'),
            "which is no HTML",
        );
    }
}

pub fn app_result(tool: &Tool, exchange: &Exchange, findings: &mut Findings) {
    if let Some(result) = exchange
        .result()
        .filter(|_| tool.app().is_some_and(|it| it.1))
    {
        let is_blank = |it: &Value| it["text"].as_str().is_some_and(|it| it.trim().is_empty());
        let seen = || "It has an app, and its result has no content.".into();
        (findings.about(exchange.request)).hold_as(
            "app-content",
            list(&result["content"]).all(is_blank),
            seen,
            |it| it.in_tool(&tool.name),
        );
    }
}
