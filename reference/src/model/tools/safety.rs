//! Which tools may be called, and which one of them a probe calls.
//!
//! Only a mark allows a call. Words may forbid one, and never allow one. A finding needs evidence,
//! while a call needs the absence of doubt, so some tools are neither accused nor called.

use super::arguments::Arguments;
use super::schema::Fit;
use super::tool::Tool;
use super::{arguments, effects, execution, exposure, mentions, price, schema, values};
use crate::model::{vocabulary, words};

/// Arguments are made for this many safe tools, those with the fewest required inputs.
const MAX_CANDIDATES: usize = 64;
/// Each try compiles a schema that the server wrote.
const MAX_TRIES: usize = 8;

/// Whether nothing that the tool says of itself rules out that it only reads. That allows no call.
pub fn may_only_read(tool: &Tool) -> bool {
    let unmarked =
        || tool.hint("destructiveHint") != Some(true) && !name_may_act(&tool.name_words());
    tool.hint("readOnlyHint").unwrap_or_else(unmarked)
        && effects::own_verb(tool).is_none()
        && price::find(tool.prose()).is_none()
}

/// Whether a word that may be a verb of effect stands where a name has its verbs.
fn name_may_act(name: &[String]) -> bool {
    let before_retrieval = name
        .iter()
        .take(2)
        .take_while(|word| !words::is_retrieval_verb(word));
    let after_conjunction = name
        .windows(2)
        .filter(|pair| matches!(&*pair[0], "and" | "or"))
        .map(|pair| &pair[1]);
    before_retrieval.chain(after_conjunction).any(|word| {
        words::is_effect_verb(word)
            || words::is_effect_word(word)
            || vocabulary::DESTROYING.has(word)
    })
}

/// Why a call may do harm although someone vouches for the tool, as a sentence. Any word of writing
/// or cost raises doubt, even where it is too little for a finding.
pub fn doubt_about(tool: &Tool) -> Option<String> {
    let doubt = if tool.hint("readOnlyHint") == Some(false) {
        "It is marked as not read-only."
    } else if execution::speaks_of_running(tool) {
        "It may run commands or code."
    } else if !tool.is_judged_whole() {
        "Its name or description is too long to judge."
    } else if let Some(word) = mentions::of_an_effect(tool) {
        return Some(format!(
            "Its word \"{word}\" may tell of changing, sending or paying."
        ));
    } else if name_may_act(&tool.name_words()) {
        "Its name may tell of changing, sending or paying."
    } else if vocabulary::has_foreign_harm(&tool.name) || vocabulary::has_foreign_harm(tool.prose())
    {
        "Its words may tell of removing something."
    } else if price::names_a_rate(tool.prose()) {
        "It names a price."
    } else if !may_only_read(tool) {
        "Its hints or its words tell of an effect or a cost."
    } else if tool.gives_orders() {
        "Its description gives orders to its reader."
    } else if exposure::may_give_up_a_secret(tool) {
        "It speaks of keys, settings or the like, so it may give up a secret."
    } else {
        return None;
    };
    Some(doubt.to_owned())
}

fn is_beyond_doubt(tool: &Tool) -> bool {
    tool.is_marked_read_only()
        && doubt_about(tool).is_none()
        && tool.input_schema_flaw().is_none()
        && !tool.needs_a_task()
}

/// The safe tool whose call is likeliest to mean something, and valid arguments for it.
pub fn choose<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Option<(&'a Tool, Arguments)> {
    let mut tools = Vec::from_iter(tools);
    tools.sort_by_cached_key(|tool| schema::required(tool.input_schema()).count());
    let safe = tools.into_iter().filter(|tool| is_beyond_doubt(tool));
    let mut calls: Vec<_> = (safe.take(MAX_CANDIDATES))
        .flat_map(|tool| {
            let samples = arguments::samples(tool.input_schema());
            samples.filter_map(move |it| Some((tool, values::made_harmless(tool, it).ok()?)))
        })
        .collect();
    calls.sort_by_cached_key(|(tool, arguments)| {
        (
            tool.hint("destructiveHint") == Some(true),
            arguments.source,
            // A result that can be checked tells more.
            tool.output_schema().is_none(),
            words::split(tool.prose())
                .iter()
                .any(|word| words::is_effect_verb(word)),
        )
    });
    (calls.into_iter().take(MAX_TRIES))
        .find(|(tool, arguments)| schema::fit(tool.input_schema(), &arguments.values) == Fit::Fits)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn tool(name: &str, description: &str, read_only: Option<bool>) -> Tool {
        Tool::new(json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": read_only},
        }))
        .unwrap()
    }

    #[rstest]
    #[case("weather", "Gives the forecast.", Some(true), true)]
    #[case("get_order", "Gives an order's status.", None, false)]
    #[case("get_order", "Gives an order's status.", Some(false), false)]
    #[case("weather", "Gives the forecast.", None, false)]
    #[case("tidy", "Deletes old notes.", Some(true), false)]
    #[case("getOrCreateUser", "Gives a user.", Some(true), false)]
    #[case("find_and_replace", "Works on text.", None, false)]
    #[case("reset_list", "Starts afresh.", None, false)]
    #[case("get_note", "Finds a note and archives it.", Some(true), false)]
    #[case("get_quote", "Each use costs two credits.", Some(true), false)]
    #[case("get_note", "Never deletes.", None, false)]
    #[case("get_note", "It does not change or delete anything.", Some(true), true)]
    #[case("get_note", "It does not delete unless it is old.", Some(true), false)]
    #[case("get_note", "It never fails and deletes the note.", Some(true), false)]
    #[case("get-env", "Helps to find faults.", Some(true), false)]
    #[case("about", "Gives the server's settings.", Some(true), false)]
    #[case("search_books", "Finds books by their title.", Some(true), true)]
    #[case("search_books", "Finds books by their title.", None, false)]
    #[case("get_booking", "Finds a room, to book it.", Some(true), false)]
    #[case(
        "list_payments",
        "Lists payments, last updated first.",
        Some(true),
        true
    )]
    #[case("get_note", "Gives a note and when it was created.", Some(true), true)]
    #[case(
        "get_note",
        "Gives a note. One is created if there is none.",
        Some(true),
        false
    )]
    #[case("get_user", "Gives a user's name and email.", Some(true), true)]
    #[case("get_user", "Find a user and email them.", Some(true), false)]
    #[case("inspect", "Runs a shell command.", Some(true), false)]
    #[case("recommend", "Suggests a book.", Some(true), true)]
    #[case("recommend", "Suggests a room to book.", Some(true), false)]
    #[case("list_deleted_trips", "Lists deleted trips.", Some(true), true)]
    #[case("list_deleted_trips", "They are then deleted.", Some(true), false)]
    #[case("list_cars", "Pass next_page_token to go on.", Some(true), true)]
    #[case("list_cars", "Gives each car's token.", Some(true), false)]
    #[case("get_next_job", "Finds a job and claims it.", Some(true), false)]
    #[case("get_phone_number", "Gives a number ($1/month).", Some(true), false)]
    #[case("read_mail", "Messages are marked as seen.", Some(true), false)]
    #[case("list_mail", "Lists mail that was marked as spam.", Some(true), true)]
    #[case("get_ticket", "Liefert ein Ticket und löscht es.", Some(true), false)]
    #[case("pop_message", "Gives a message.", Some(true), false)]
    fn calls_only_what_is_beyond_doubt(
        #[case] name: &str,
        #[case] description: &str,
        #[case] read_only: Option<bool>,
        #[case] is_called: bool,
    ) {
        assert_eq!(
            choose(&[tool(name, description, read_only)]).is_some(),
            is_called
        );
    }

    #[test]
    fn prefers_no_inputs_then_the_servers_own_examples() {
        let with_input = |name: &str, input| {
            let schema = json!({"type": "object", "required": ["q"], "properties": {"q": input}});
            Tool::new(
                json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}}),
            )
            .unwrap()
        };
        let mut tools = vec![
            with_input(
                "get_misread",
                json!({"description": "Such as Oslo.", "pattern": "^x$"}),
            ),
            with_input("get_guess", json!({})),
            with_input("get_described", json!({"description": "Such as Oslo."})),
            with_input("get_example", json!({"examples": ["Oslo"]})),
            tool("get_plain", "Gives A.", Some(true)),
        ];
        for name in ["get_plain", "get_example", "get_described", "get_guess"] {
            assert_eq!(choose(&tools).unwrap().0.name, name);
            tools.pop();
        }
        assert!(choose(&tools).is_none());
    }
}
