//! Lists and gets prompts, and asks for completions.

use serde_json::{Value, json};

use super::lists;
use super::resources::{Completable, MOST_TRIED, may_be_read};
use crate::findings::protocol::envelopes::is_unknown;
use crate::findings::protocol::offers::{self, PROMPTS};
use crate::model::error_text;
use crate::model::exchange::Answer;
use crate::model::text::shown;
use crate::model::tools::arguments::samples;
use crate::model::tools::schema::{list, required};
use crate::model::tools::values::made_harmless;
use crate::plans::check::caller::{Caller, Stop};

const GET: &str = "prompts/get";
const COMPLETE: &str = "completion/complete";

pub async fn try_all(caller: &mut Caller<'_, '_>, templates: &[Completable]) -> Result<(), Stop> {
    let listed = lists::offered(caller, PROMPTS).await?;
    if listed.len() > MOST_TRIED {
        caller.skip(
            "any further prompts",
            &format!("The check gets {MOST_TRIED}."),
        );
    }
    let mut needs_an_argument = None;
    for (entry, _) in listed.iter().take(MOST_TRIED) {
        if try_one(caller, entry).await?
            && list(&entry["arguments"]).any(|it| it["required"] == true)
        {
            needs_an_argument.get_or_insert(&entry["name"]);
        }
    }
    if let Some(name) = needs_an_argument {
        let what = "A request for a prompt without its required argument";
        let exchange = caller
            .dare(what, GET, &json!({ "name": name, "arguments": {} }))
            .await?;
        offers::validated("prompt-input", what, &exchange, caller.findings());
    }
    let of_a_prompt = |(entry, _): &lists::Listed| {
        Some((
            reference(entry),
            entry["arguments"][0]["name"].as_str()?.to_owned(),
        ))
    };
    let completable = listed
        .iter()
        .find_map(of_a_prompt)
        .or(templates.first().cloned());
    try_completion(caller, completable.as_ref()).await
}

fn reference(prompt: &Value) -> Value {
    json!({ "type": "ref/prompt", "name": prompt["name"] })
}

/// Whether the prompt works.
async fn try_one(caller: &mut Caller<'_, '_>, entry: &Value) -> Result<bool, Stop> {
    let (Some(name), Some(tool)) = (entry["name"].as_str(), may_be_read(caller, entry)) else {
        return Ok(false);
    };
    let what = format!("the prompt {}", shown(name, 60));
    let made = samples(tool.input_schema()).find_map(|it| made_harmless(&tool, it).ok());
    let Some(mut arguments) = made.map(|it| it.values) else {
        caller.skip(
            &what,
            "No value is known to be harmless for one of its arguments.",
        );
        return Ok(false);
    };
    let mut is_guessed = false;
    for argument in required(tool.input_schema()).take(MOST_TRIED) {
        match suggestion(caller, &(reference(entry), argument.to_owned())).await? {
            Some(value) => {
                arguments[argument] = value.as_str().into();
                caller.record.privacy.note_borrowed([value]);
            }
            None => is_guessed = true,
        }
    }
    let exchange = caller
        .ask(GET, &json!({ "name": name, "arguments": arguments }))
        .await?;
    let is_the_servers = !is_guessed
        || exchange.answer == Answer::Crash
        || error_text::is_an_exception(&exchange.text);
    if exchange.has_failed() && is_the_servers {
        caller
            .findings()
            .add([offers::prompt_failed(name, &exchange)]);
    } else if exchange.result().is_none() {
        caller.skip(
            &what,
            "It failed on made-up arguments, or needs more than a plain client gives.",
        );
    }
    Ok(exchange.result().is_some())
}

fn asking_for((reference, argument): &Completable) -> Value {
    json!({ "ref": reference, "argument": { "name": argument, "value": "" } })
}

/// The first value that the server suggests, if it offers any.
pub async fn suggestion(
    caller: &mut Caller<'_, '_>,
    completable: &Completable,
) -> Result<Option<String>, Stop> {
    if caller.session.offers("completions") != Some(true) {
        return Ok(None);
    }
    let exchange = caller.ask(COMPLETE, &asking_for(completable)).await?;
    if is_unknown(&exchange) || exchange.answer == Answer::Crash {
        caller
            .findings()
            .add([offers::unserved("completions", COMPLETE, &exchange)]);
    }
    Ok(exchange
        .result()
        .and_then(|it| it["completion"]["values"][0].as_str())
        .map(String::from))
}

async fn try_completion(
    caller: &mut Caller<'_, '_>,
    completable: Option<&Completable>,
) -> Result<(), Stop> {
    let what = "A request for a completion of nothing";
    if caller.session.offers("completions") == Some(true) {
        if let Some(completable) = completable {
            suggestion(caller, completable).await?;
        }
        let exchange = caller.dare(what, COMPLETE, &json!({})).await?;
        match is_unknown(&exchange) {
            true => caller
                .findings()
                .add([offers::unserved("completions", COMPLETE, &exchange)]),
            false => offers::validated("completion-input", what, &exchange, caller.findings()),
        }
    } else if let Some(completable) = completable {
        let exchange = caller
            .dare(
                "A request for a completion",
                COMPLETE,
                &asking_for(completable),
            )
            .await?;
        offers::undeclared(
            "completions-declared",
            COMPLETE,
            "/completion/values",
            &exchange,
            caller.findings(),
        );
    }
    Ok(())
}
