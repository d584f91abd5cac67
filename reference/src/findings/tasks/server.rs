//! Whether a known solution fails because of the server. The task itself may be wrong, so the less
//! there is to vouch for it, the more the calls must show.

use serde_json::Value;

use crate::model::json::text_of;
use crate::model::tasks::attempt::{Course, Flaw};
use crate::model::tasks::sent::{Ending, Sent, Want};
use crate::model::tasks::wording::{holds, leaves, may_go_on, names_an_id};
use crate::model::{error_text, words};

pub const NOT_READ_BACK: &str = "not-read-back";
/// What a list of things is sure to show of each.
const LABELS: &[&str] = &["name", "subject", "title"];

/// Who vouches for a task.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Voucher {
    /// A model that did not solve the built-in task wrote it.
    Nobody,
    Model,
    Owner,
    /// It has worked as it stands.
    Proof,
}

#[derive(Debug)]
pub struct Fault {
    pub tool: String,
    pub cause: &'static str,
    pub request: Option<usize>,
    /// The fault holds only if no other tool shows this value, as the check may look in the wrong place.
    pub unless_shown: Option<String>,
}

impl Fault {
    pub fn new(cause: &'static str, at: &Sent, shown_by: &Sent) -> Self {
        Self {
            tool: at.tool.clone(),
            cause,
            request: shown_by.request,
            unless_shown: None,
        }
    }
}

pub fn fault(course: &Course, flaw: &Flaw, voucher: Voucher) -> Option<Fault> {
    let is_proven = voucher == Voucher::Proof;
    let last_write = course.solution.iter().rfind(|it| it.has_written());
    match flaw {
        _ if voucher == Voucher::Nobody => None,
        Flaw::Call(_, sent) => {
            // The guard lets no write through to a thing that was never there.
            let earlier = course.before.iter().filter(|_| last_write.is_none());
            let lost = [sent]
                .into_iter()
                .chain(earlier)
                .find_map(|it| lost_creation(course, it));
            lost.or_else(|| failed_call(sent, voucher))
        }
        Flaw::Unsaved(sent, _) => {
            let mut asked = leaves(&sent.arguments).into_iter().map(|(_, it)| it);
            let missed = asked.find_map(|it| lost_value(course, sent, &it, Voucher::Model));
            missed.or_else(|| is_proven.then(|| Fault::new("result-changed", sent, sent)))
        }
        Flaw::AlreadyTrue(absent) => course.before.iter().find_map(|read| {
            let voucher = if is_proven { voucher } else { Voucher::Model };
            let lost = absent
                .iter()
                .find_map(|it| lost_value(course, read, it, voucher));
            lost.or_else(|| lost_creation(course, read))
        }),
        Flaw::Unmet(place, read, want) => {
            let before = course.before.get(*place);
            let lost = match want {
                Want::Text(text) => lost_value(course, read, text, voucher),
                Want::Field(_, value) => lost_value(course, read, &text_of(value), voucher),
                Want::Absence(_) | Want::Refusal => None,
            };
            let otherwise = || {
                let write = last_write?;
                let is_shown = is_proven
                    || write.is_valid
                        && before.is_some_and(|before| {
                            did_nothing(write, before, read, want, voucher)
                                || voucher == Voucher::Owner && wiped(course, write, before, want)
                        });
                is_shown.then(|| Fault::new(NOT_READ_BACK, write, read))
            };
            (lost_creation(course, read).or(lost)).or_else(otherwise)
        }
        Flaw::Unanswered(value) => {
            let read = course.solution.last()?;
            let lost = lost_value(course, read, value, voucher);
            lost.or_else(|| is_proven.then(|| Fault::new("result-changed", read, read)))
        }
        Flaw::GivenAway => None,
    }
}

fn failed_call(sent: &Sent, voucher: Voucher) -> Option<Fault> {
    let is_about_the_call = || {
        let text = &sent.text;
        let mut given = leaves(&sent.arguments).into_iter();
        error_text::lacks_data(text)
            || error_text::may_tell_of_bad_input(text)
            || given.any(|(key, value)| holds(text, key) || holds(text, &value))
    };
    let cause = match (sent.ending, voucher) {
        (Ending::Unlisted, Voucher::Proof) => "tool-gone",
        (Ending::BrokeDown | Ending::Refused, Voucher::Proof) => "call-failed",
        (Ending::Stopped, Voucher::Proof) if !sent.is_valid => "call-failed",
        (Ending::BrokeDown, _) if sent.is_valid => "call-failed",
        (Ending::Refused, Voucher::Owner) if sent.is_valid && !is_about_the_call() => "call-failed",
        _ => return None,
    };
    Some(Fault::new(cause, sent, sent))
}

fn writes(course: &Course) -> impl DoubleEndedIterator<Item = &Sent> {
    (course.setup.iter().chain(&course.solution)).filter(|it| it.has_written())
}

/// A switch such as `dry_run` or `draft` may be why nothing shows.
fn has_a_switch_on(write: &Sent, but: &str) -> bool {
    (leaves(&write.arguments).iter()).any(|(key, it)| it == "true" && *key != but)
}

/// The server does not know the id that it has just given out.
fn lost_creation(course: &Course, sent: &Sent) -> Option<Fault> {
    let write = writes(course).next_back()?;
    let gave = |(key, id): &(&str, String)| {
        let is_at = |place| write.pick(place, &[]).is_some_and(|it| text_of(&it) == *id);
        names_an_id(key)
            && write.input_with(id).is_none()
            && (is_at("id") || is_at(key) || write.data.is_string() && write.shows(id))
    };
    let given = leaves(&sent.arguments);
    let is_lost = sent.says_it_is_gone()
        && (sent.is_valid && write.is_valid)
        && sent.nouns == write.nouns
        && !has_a_switch_on(write, "")
        && given.iter().any(gave)
        && given.iter().filter(|(key, _)| names_an_id(key)).all(gave);
    is_lost.then(|| Fault::new(NOT_READ_BACK, write, sent))
}

/// A value was written, and a read that should show it does not.
fn lost_value(course: &Course, read: &Sent, value: &str, voucher: Voucher) -> Option<Fault> {
    let all = Vec::from_iter(writes(course));
    let place = all.iter().rposition(|it| it.input_with(value).is_some())?;
    let (write, key) = (all[place], all[place].input_with(value)?);
    let undoes = |it: &&Sent| it.removes || it.arguments.get(key).is_some();
    let is_last = place + 1 == all.len();
    if read.writes
        || read.shows(value)
        || !(read.has_worked() && read.is_valid && write.is_valid)
        || write.removes
        || has_a_switch_on(write, key)
        || !is_last && (voucher == Voucher::Model || all[place + 1..].iter().any(undoes))
    {
        return None;
    }
    let asked = leaves(&read.arguments);
    let is_its_own = |(_, it): &(&str, String)| write.input_with(it).is_some() || write.shows(it);
    let is_about_it = asked.iter().all(is_its_own);
    // The read shows this very field, and has something else there.
    let has_the_field = asked.iter().any(|(key, _)| names_an_id(key))
        && !read.data.is_string()
        && read.pick(key, &[]).is_some();
    let has_the_old_value = all[..place].iter().any(|earlier| {
        let old = earlier
            .arguments
            .get(key)
            .filter(|it| it.is_string())
            .map(text_of);
        old.is_some_and(|it| read.shows(&it)) && is_a_change_of(write, earlier)
    });
    let would_list_it = words::split(key)
        .last()
        .is_some_and(|it| words::is_among(it, LABELS))
        && asked.iter().all(|(_, it)| holds(it, value))
        && !may_go_on(&read.text);
    let is_sure = is_about_it
        && read.nouns == write.nouns
        && (has_the_field || has_the_old_value || would_list_it);
    let mut fault = Fault::new(NOT_READ_BACK, write, read);
    match voucher {
        _ if is_sure => {}
        Voucher::Proof => {}
        Voucher::Owner if is_about_it && !may_go_on(&read.text) => {
            fault.unless_shown = Some(value.to_owned());
        }
        _ => return None,
    }
    Some(fault)
}

/// Whether `write` names by its id what `earlier` made.
fn is_a_change_of(write: &Sent, earlier: &Sent) -> bool {
    (leaves(&write.arguments).iter()).any(|(key, it)| names_an_id(key) && earlier.shows(it))
}

/// The write said that it had worked, and the thing that it names reads just as before.
fn did_nothing(write: &Sent, before: &Sent, after: &Sent, want: &Want, voucher: Voucher) -> bool {
    let (ids, others): (Vec<_>, Vec<_>) =
        (leaves(&write.arguments).into_iter()).partition(|(key, _)| names_an_id(key));
    let targets = if ids.is_empty() { &others } else { &ids };
    let is_read_by_id = targets.iter().any(|(_, it)| after.input_with(it).is_some());
    let is_listed = !leaves(&after.arguments)
        .iter()
        .any(|(key, _)| names_an_id(key))
        && targets.iter().any(|(_, it)| after.shows(it));
    let is_unchanged = after.has_worked() && before.text == after.text;
    match want {
        _ if !is_unchanged || has_a_switch_on(write, "confirm") => false,
        Want::Absence(_) | Want::Refusal if write.removes => {
            (is_read_by_id || is_listed)
                && (voucher == Voucher::Owner || write.nouns == after.nouns)
        }
        // As `close_ticket` does, it says by its name what it changes.
        _ => voucher == Voucher::Owner && is_read_by_id && others.is_empty(),
    }
}

/// A value that the write was not about has gone with it.
fn wiped(course: &Course, write: &Sent, before: &Sent, want: &Want) -> bool {
    let value = match want {
        Want::Text(text) => text.clone(),
        Want::Field(_, value) => text_of(value),
        Want::Absence(_) | Want::Refusal => return false,
    };
    let mut keys = course.setup.iter().filter_map(|it| it.input_with(&value));
    let is_left_out = |key: &str| write.arguments.get(key).is_none_or(Value::is_null);
    before.shows(&value) && !write.removes && keys.any(is_left_out)
}
