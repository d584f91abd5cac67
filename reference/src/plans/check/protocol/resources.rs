//! Lists and reads resources, their templates, and the apps that tools name.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::{lists, prompts};
use crate::findings::protocol::envelopes::is_unknown;
use crate::findings::protocol::offers::{self, RESOURCES, TEMPLATES};
use crate::model::rpc::{APP_TYPE, APPS, CAPABILITIES_KEY};
use crate::model::text::shown;
use crate::model::tools::safety;
use crate::model::tools::tool::Tool;
use crate::plans::check::caller::{Caller, Stop};
use crate::session::Session;

const READ: &str = "resources/read";
pub(super) const MOST_TRIED: usize = 20;
const LARGEST_READ_BYTES: u64 = 1 << 20;

/// A template's variable in its plain or its reserved form (RFC 6570).
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(\+?)([A-Za-z0-9_.]+)\*?\}").expect("the tests use it"));

/// What a completion can be asked for: a reference, and one of its arguments.
pub type Completable = (Value, String);

/// Gives the variables of the templates.
pub async fn try_all(
    caller: &mut Caller<'_, '_>,
    tools: &[Tool],
) -> Result<Vec<Completable>, Stop> {
    let listed = lists::offered(caller, RESOURCES).await?;
    let apps = HashSet::<&str>::from_iter(tools.iter().filter_map(|it| Some(it.app()?.0)));
    let mut reads = Vec::new();
    for (entry, request) in &listed {
        let Some(uri) = entry["uri"].as_str() else {
            continue;
        };
        offers::uri(uri, *request, caller.findings());
        // A client fetches a web page by itself.
        let is_for_the_server = !uri.starts_with("http://") && !uri.starts_with("https://");
        let is_small = entry["size"]
            .as_u64()
            .is_none_or(|it| it <= LARGEST_READ_BYTES);
        if is_for_the_server && !apps.contains(uri) && !uri.starts_with("ui://") && is_small {
            if reads.len() == MOST_TRIED {
                caller.skip(
                    "any further resources",
                    &format!("The check reads {MOST_TRIED}."),
                );
            } else if may_be_read(caller, entry).is_some() {
                reads.push(json!({ "uri": uri }));
            }
        }
    }
    caller.expect_asks(READ, &reads).await;
    for params in &reads {
        let exchange = caller.ask(READ, params).await?;
        offers::read(
            params["uri"].as_str().unwrap_or_default(),
            &exchange,
            caller.findings(),
        );
    }
    try_apps(caller, tools).await?;
    if caller.session.offers("resources") != Some(true) {
        return Ok(Vec::new());
    }
    if let Some(params) = reads.first() {
        try_subscribing(caller, params).await?;
    }
    let completables = try_templates(caller).await?;
    if caller.options.makes_calls {
        let unknown = json!({ "uri": format!("ccheck://{}", caller.names.of("no-such-resource")) });
        let what = "A read of a made-up URI";
        let exchange = caller.dare(what, READ, &unknown).await?;
        offers::unknown_resource(&exchange, caller.findings());
        offers::guessed(what, &exchange, caller.findings());
        let what = "A read of a text that is no URI";
        let exchange = caller
            .dare(what, READ, &json!({ "uri": caller.names.of("no uri") }))
            .await?;
        offers::validated("resource-uri-validated", what, &exchange, caller.findings());
    }
    Ok(completables)
}

/// The protocol says that a resource or a prompt is only read. As for a tool that is marked so, its own
/// words may forbid that. Gives it as such a tool.
pub(super) fn may_be_read(caller: &mut Caller, entry: &Value) -> Option<Tool> {
    let arguments = entry["arguments"].as_array().into_iter().flatten();
    let required =
        Vec::from_iter(arguments.filter(|it| it["required"] == true && it["name"].is_string()));
    let property = |it: &&Value| {
        let schema = json!({ "type": "string", "description": it["description"].as_str().unwrap_or_default() });
        (it["name"].as_str().unwrap_or_default().to_owned(), schema)
    };
    let words = |key: &str| entry[key].as_str().unwrap_or_default();
    let kind = match entry.get("uri").or(entry.get("uriTemplate")) {
        Some(_) => "resource",
        None => "prompt",
    };
    let tool = Tool::new(json!({
        "name": format!("read {} {}{}", words("name"), words("uri"), words("uriTemplate")),
        "description": words("description"),
        "annotations": { "readOnlyHint": true },
        "inputSchema": {
            "type": "object",
            "properties": Value::from_iter(required.iter().map(property)),
            "required": Vec::from_iter(required.iter().map(|it| &it["name"])),
        },
    }))?;
    if !caller.options.makes_calls {
        caller.skip(
            "reading resources and prompts",
            "Nothing is read under --no-calls.",
        );
        return None;
    }
    let Some(doubt) = safety::doubt_about(&tool) else {
        return Some(tool);
    };
    caller.skip(&format!("the {kind} {}", shown(words("name"), 60)), &doubt);
    None
}

async fn try_apps(caller: &mut Caller<'_, '_>, tools: &[Tool]) -> Result<(), Stop> {
    let mut known = HashSet::new();
    for tool in tools.iter().filter(|it| it.app().is_some()) {
        let uri = tool.app().unwrap_or_default().0;
        if !offers::app_uri(tool, caller.findings())
            || !caller.options.makes_calls
            || !known.insert(uri)
        {
            continue;
        } else if known.len() > MOST_TRIED {
            caller.skip(
                "any further apps",
                &format!("The check reads {MOST_TRIED}."),
            );
            continue;
        }
        let build = |session: &mut Session| {
            let request = super::unsure(session.next_request(READ, json!({ "uri": uri })));
            let shows_apps = json!({ "extensions": { APPS: { "mimeTypes": [APP_TYPE] } } });
            match session.is_stateless() {
                true => request.with(|it| it["_meta"][CAPABILITIES_KEY] = shows_apps),
                false => request,
            }
        };
        let exchange = caller.send("A read of an app", None, None, build).await?;
        offers::review_shape(
            READ,
            &exchange,
            caller.session.is_stateless(),
            caller.findings(),
        );
        offers::app(tool, &exchange, caller.findings());
    }
    Ok(())
}

async fn try_subscribing(caller: &mut Caller<'_, '_>, params: &Value) -> Result<(), Stop> {
    if caller.session.is_stateless()
        || caller.session.capabilities["resources"]["subscribe"] != true
    {
        return Ok(());
    }
    for method in ["resources/subscribe", "resources/unsubscribe"] {
        let exchange = caller.ask(method, params).await?;
        if is_unknown(&exchange) {
            caller
                .findings()
                .add([offers::unserved("resources.subscribe", method, &exchange)]);
            break;
        }
    }
    Ok(())
}

/// A failed read counts only where the server itself has suggested the value.
async fn try_templates(caller: &mut Caller<'_, '_>) -> Result<Vec<Completable>, Stop> {
    let mut completables = Vec::new();
    for (entry, _) in lists::offered(caller, TEMPLATES)
        .await?
        .iter()
        .take(MOST_TRIED)
    {
        let template = entry["uriTemplate"].as_str().unwrap_or_default();
        let reference = json!({ "type": "ref/resource", "uri": template });
        if may_be_read(caller, entry).is_none() {
            continue;
        }
        let variables = Vec::from_iter(VARIABLE.captures_iter(template).take(MOST_TRIED));
        // Two suggestions need not go together.
        let (mut uri, mut is_guessed) = (template.to_owned(), variables.len() > 1);
        for variable in &variables {
            let completable = (reference.clone(), variable[2].to_owned());
            let suggested = prompts::suggestion(caller, &completable).await?;
            is_guessed |= suggested.is_none();
            let value = suggested.unwrap_or_else(|| "1".into());
            let encoded = String::from_iter(byte_serialize(value.as_bytes())).replace('+', "%20");
            uri = uri.replace(
                &variable[0],
                if variable[1].is_empty() {
                    &encoded
                } else {
                    &value
                },
            );
            caller.record.privacy.note_borrowed([value, encoded]);
            completables.push(completable);
        }
        let what = format!("the template {}", shown(template, 60));
        if uri.contains('{') {
            caller.skip(&what, "The check fills in only plain variables.");
            continue;
        }
        let exchange = caller.ask(READ, &json!({ "uri": uri })).await?;
        if exchange.has_failed() && is_guessed {
            offers::guessed("A read by a template", &exchange, caller.findings());
            caller.skip(&what, "It failed on a made-up value.");
        } else {
            offers::read(template, &exchange, caller.findings());
        }
    }
    Ok(completables)
}
