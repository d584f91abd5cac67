//! What a tool's words say that it does, and to which kind of thing.

use super::fields::is_an_id;
use crate::model::tools::inputs::inputs;
use crate::model::tools::tool::Tool;
use crate::model::tools::{effects, execution, exposure, safety};
use crate::model::vocabulary::{
    CHANGING, DESTROYING, NEGATING, has_foreign_harm, tells_of_destruction,
};
use crate::model::words;
use crate::plans::check::calls::harvest::singular;

pub const ADDING: &str = "add append clone copy create duplicate insert log make new post record \
    remember save store submit upload";
/// These create what is not there, and overwrite what is.
pub const PUTTING: &str = "put save set store upsert write";
pub const UPDATING: &str = "change edit modify patch rename replace update";
/// The noun of what `append_note` adds, which is no note.
pub const APPENDED: &str = "addition";
const MOVING: &str = "archive close merge move";
const REMOVING: &str =
    "del delete destroy discard drop erase forget purge remove rm trash unlink unset";
const READING: &str = "cat load ls open query recall";
/// As often the thing as what is done to it.
const ALSO_NOUNS: &str = "archive change copy count list log merge patch post query record search \
    set store trash upload view";
const FILLER: &str =
    "a all an batch by content data detail info many multiple my new one single the";
const PREPOSITIONS: &str = "by for from in into of on to with";
pub const OF_MANY: &str = "all bulk every everything matching";
/// After such a call, the thing may no longer be removable.
pub const OF_A_LOCK: &str = "finalise finalize freeze lock protect seal";
/// Such a tool changes what everyone gets, whatever it is pointed at.
pub const OF_A_SETTING: &str = "activate active checkout current default primary select switch use";

/// Verbs whose effect reaches people or money, and cannot be taken back.
const REACHING: &str = "announce broadcast buy charge deploy invite notify pay publish purchase \
    refund send tweet";
/// The same, where one is the verb of a name.
const REACHING_VERBS: &str = "bill book call checkout dispatch donate email forward mail message \
    order post release reply sell share sms submit subscribe trade transfer withdraw";
/// To create one of these is to do such a thing.
const REACHING_NOUNS: &str = "announcement broadcast charge checkout deployment email invitation \
    invite notification payment payout purchase refund release sms subscription transfer tweet";
pub const RECIPIENTS: &str = "attendee bcc cc guest invitee recipient";

/// In the order in which such tools are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writing {
    Adds,
    /// It creates or overwrites the thing of the name that it is given.
    Puts,
    Alters,
    Removes,
}

/// `list` has words with spaces between them.
pub fn is_in(list: &str, word: &str) -> bool {
    (list.split_whitespace()).any(|it| words::is_among(word, &[it]))
}

pub fn has_any(list: &str, said: &[String]) -> bool {
    said.iter().any(|it| is_in(list, it))
}

/// The same for a noun and its plural.
pub fn stem(word: &str) -> String {
    let word = singular(word);
    match word.trim_end_matches(['e', 's']) {
        "" => word,
        stem => stem.replace('y', "i"),
    }
}

fn place_of_the_verb(name: &[String]) -> Option<usize> {
    let lists = [ADDING, PUTTING, UPDATING, MOVING, REMOVING, READING];
    let is_a_verb = |it: &String| {
        !it.ends_with('s')
            && (words::is_retrieval_verb(it) || lists.iter().any(|list| is_in(list, it)))
            || it == "ls"
    };
    (name
        .iter()
        .position(|it| is_a_verb(it) && !is_in(ALSO_NOUNS, it)))
    .or_else(|| name.iter().position(is_a_verb))
}

/// Empty if its name has none that is known.
pub fn verb(tool: &Tool) -> String {
    let mut name = tool.name_words();
    place_of_the_verb(&name).map_or_else(String::new, |at| name.swap_remove(at))
}

/// The stems of what a tool's name says that it acts on.
pub fn things(tool: &Tool) -> Vec<String> {
    let mut name = tool.name_words();
    if let Some(at) = place_of_the_verb(&name) {
        let has_two = name.len() > at + 2 && is_in("and or", &name[at + 1]);
        name.drain(at..at + if has_two { 3 } else { 1 });
    }
    let own = name.iter().take_while(|it| !is_in(PREPOSITIONS, it));
    let nouns = own.filter(|it| !is_in(FILLER, it)).map(|it| stem(it));
    let mut nouns = Vec::from_iter(nouns);
    if verb(tool) == "append" {
        // Also in `append_to_note`, and in `note_append_section`.
        nouns = Vec::from_iter(
            name.iter()
                .find(|it| !is_in(PREPOSITIONS, it) && !is_in(FILLER, it))
                .map(|it| stem(it)),
        );
        nouns.push(APPENDED.into());
    }
    nouns
}

fn opening(tool: &Tool) -> Vec<String> {
    words::split(words::sentences(tool.prose()).next().unwrap_or_default())
}

/// The words by which it says that something is lost.
pub fn words_of_loss(tool: &Tool) -> Vec<String> {
    let later = words::split(tool.prose()).into_iter();
    let said = (tool.name_words().into_iter().chain(opening(tool)))
        .chain(later.filter(|it| it.ends_with('s')));
    Vec::from_iter(said.filter(|it| DESTROYING.has(it) || has_foreign_harm(it)))
}

pub fn speaks_of_loss(tool: &Tool) -> bool {
    !words_of_loss(tool).is_empty() || has_foreign_harm(tool.prose())
}

/// Whatever its hints say, as some libraries mark every tool as one that destroys.
pub fn is_named_to_read(tool: &Tool) -> bool {
    let verb = verb(tool);
    (words::is_retrieval_verb(&verb) || is_in(READING, &verb))
        && !has_any("and or next", &tool.name_words())
        && !DESTROYING.has_any(&tool.name_words())
        && effects::own_verb(tool).is_none()
}

/// As "with the time of its last update" does, and unlike "and claims it" or "are then marked".
pub fn only_mentions_an_effect(tool: &Tool) -> bool {
    let acts = |said: Vec<String>| {
        let is_a_verb = |it: &str| CHANGING.has(it) || words::is_effect_verb(it);
        let is_done = |at: usize| match at.checked_sub(1).map(|it| &said[it]) {
            None => said[at].ends_with('s') && is_a_verb(&said[at]),
            Some(before) if is_in("also and it then to will", before) => {
                is_a_verb(&said[at]) && !said[at].ends_with("ed")
            }
            Some(before) => {
                is_in("are be get is", before) && CHANGING.has_participle(&said[at], "ed")
            }
        };
        tells_of_destruction(&said) || (0..said.len()).any(is_done)
    };
    safety::may_only_read(tool)
        && !words::sentences(tool.prose()).map(words::split).any(acts)
        && !(execution::speaks_of_running(tool)
            || exposure::may_give_up_a_secret(tool)
            || tool.gives_orders()
            || reaches_out(tool))
}

/// The specification takes a tool without hints to be destructive.
pub fn kind(tool: &Tool) -> Writing {
    let (name, opening, verb) = (tool.name_words(), opening(tool), verb(tool));
    let alters = |said: &[String]| {
        [UPDATING, MOVING, "drop put set upsert"]
            .iter()
            .any(|it| has_any(it, said))
    };
    let opens_with = |list| opening.first().is_some_and(|it| is_in(list, it));
    let has_a_target = inputs(tool.input_schema()).iter().any(is_an_id);
    if is_in(REMOVING, &verb) || verb.is_empty() && opens_with(REMOVING) {
        return Writing::Removes;
    }
    let only_adds = match tool.hint("destructiveHint") {
        _ if speaks_of_loss(tool) || has_any(OF_MANY, &name) => false,
        _ if alters(&name) || alters(&opening[..opening.len().min(3)]) => false,
        _ if !has_a_target && has_a_reaching_verb(&name) => true,
        _ if has_any(OF_MANY, &opening) => false,
        Some(true) => false,
        Some(false) => is_in(ADDING, &verb) || !has_a_target && opens_with(ADDING),
        None => is_in(ADDING, &verb),
    };
    match only_adds {
        true => Writing::Adds,
        false => Writing::Alters,
    }
}

fn has_a_reaching_verb(name: &[String]) -> bool {
    let is_one = |it: &String| is_in(REACHING, it) || is_in(REACHING_VERBS, it);
    match place_of_the_verb(name) {
        None => name.iter().any(is_one),
        Some(at) if is_in(ALSO_NOUNS, &name[at]) && name[..=at].iter().any(is_one) => true,
        Some(_) => {
            name.windows(2)
                .any(|it| is_in("and then", &it[0]) && is_one(&it[1]))
                || is_in(REACHING, &name[0])
        }
    }
}

/// As "published", "sends" or "billing".
pub fn tells_of_reaching(word: &str) -> bool {
    let stems = ["ed", "d", "ing"]
        .iter()
        .filter_map(|it| word.strip_suffix(it));
    is_in(REACHING, word) || is_in("billed emailed mailed notified paid sent texted", word) || {
        stems
    }
    .any(|it| is_in(REACHING, it))
}

/// Whether it may send, pay, invite or publish.
pub fn reaches_out(tool: &Tool) -> bool {
    let tells_of_it = |said: Vec<String>| {
        let is_of_a_message = has_any(REACHING_NOUNS, &said) || has_any("mail message", &said);
        said.iter().enumerate().any(|(at, word)| {
            let before = &said[at.saturating_sub(4)..at];
            let is_a_verb = at == 0 || is_in("also and then", &said[at - 1]);
            // "Send only the fields that change" speaks to the caller.
            let is_of_the_call = is_in("send sent", word) && word != "sends" && !is_of_a_message;
            let acts_too =
                is_a_verb && word.ends_with('s') && is_in("bill email mail post share text", word);
            (tells_of_reaching(word) && !is_of_the_call || acts_too) && !NEGATING.has_any(before)
        })
    };
    let name = tool.name_words();
    let inputs = inputs(tool.input_schema());
    has_a_reaching_verb(&name)
        || is_in(ADDING, &verb(tool)) && has_any(REACHING_NOUNS, &name)
        || words::sentences(tool.prose())
            .map(words::split)
            .any(tells_of_it)
        || (inputs.iter()).any(|it| it.is_required && has_any(RECIPIENTS, &it.words()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn tool(name: &str, description: &str, destroys: Option<bool>) -> Tool {
        let schema = json!({"type": "object", "properties": {"id": {}}});
        let hints = json!({ "destructiveHint": destroys });
        let entry = json!({"name": name, "description": description, "inputSchema": schema, "annotations": hints});
        Tool::new(entry).unwrap()
    }

    #[rstest]
    #[case("add_note", None, Writing::Adds)]
    #[case("shop_notes_create", None, Writing::Adds)]
    #[case("add_note", Some(true), Writing::Alters)]
    #[case("create_or_update_file", Some(false), Writing::Alters)]
    #[case("bulk_add_tag", Some(false), Writing::Alters)]
    #[case("finish_order", Some(false), Writing::Alters)]
    #[case("mark_done", Some(false), Writing::Alters)]
    #[case("ticket_schliessen", None, Writing::Alters)]
    #[case("delete_order", Some(false), Writing::Removes)]
    #[case("list_delete", None, Writing::Removes)]
    fn a_tool_may_destroy_unless_it_is_known_to_add(
        #[case] name: &str,
        #[case] destroys: Option<bool>,
        #[case] expected: Writing,
    ) {
        assert_eq!(kind(&tool(name, "", destroys)), expected);
    }

    #[rstest]
    #[case("create_address", "list_addresses")]
    #[case("createEntities", "get_entity_by_name")]
    #[case("add_comment_to_issue", "comment_delete")]
    #[case("create_list", "list_lists")]
    #[case("create_or_update_movie", "get_movies_details")]
    fn tools_of_one_thing_have_the_same_nouns(#[case] one: &str, #[case] other: &str) {
        let [one, other] = [one, other].map(|it| things(&tool(it, "", None)));
        assert_eq!((one.len(), &one), (1, &other));
    }

    #[rstest]
    #[case("Gives a note by the id from create_note, with its last update.", true)]
    #[case("Finds a note and claims it.", false)]
    #[case("Gives a note. It is then marked as seen.", false)]
    #[case("Gives a note. One is created if there is none.", false)]
    fn a_mention_is_no_effect(#[case] description: &str, #[case] expected: bool) {
        assert_eq!(
            only_mentions_an_effect(&tool("get_note", description, None)),
            expected
        );
    }

    #[rstest]
    #[case("send_note", "", true)]
    #[case("slack_post_message", "", true)]
    #[case("share_list", "", true)]
    #[case("create_payment", "", true)]
    #[case("save_and_publish", "", true)]
    #[case("add_member", "Adds a member, and emails them.", true)]
    #[case("create_booking", "The card is charged at once.", true)]
    #[case("create_post", "Saves a draft. It is not published.", false)]
    #[case("update_note", "Send only the fields that change.", false)]
    #[case("delete_message", "Deletes a message.", false)]
    #[case("order_create", "Records an order.", false)]
    fn sees_which_tools_reach_people_or_money(
        #[case] name: &str,
        #[case] description: &str,
        #[case] expected: bool,
    ) {
        assert_eq!(reaches_out(&tool(name, description, None)), expected);
    }
}
