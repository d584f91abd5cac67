//! Requests that differ from ours in one thing: the habits of real clients, and the changes that may
//! show why a correct request fails.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use coldconnect_golden::Severity;
use http::header::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::request::Request;
use super::requirements::Era;

pub static HABITS: LazyLock<File> = LazyLock::new(|| read(include_str!("../../data/habits.toml")));
pub static VARIATIONS: LazyLock<File> =
    LazyLock::new(|| read(include_str!("../../data/variations.toml")));

fn read(text: &str) -> File {
    toml::from_str(text).expect("the tests read it")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(alias = "variation")]
    pub habit: Vec<Habit>,
    /// Who has each of the habits that take code of their own.
    #[serde(default)]
    clients: BTreeMap<String, Habit>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Habit {
    pub id: String,
    /// The method of the request that differs. Empty for any.
    pub on: String,
    pub of: Era,
    headers: BTreeMap<String, String>,
    omit_headers: Vec<String>,
    set: BTreeMap<String, Value>,
    omit: Vec<String>,
    /// Ends a sentence that starts with "A request".
    pub says: String,
    pub fix: String,
    pub severity: Option<Severity>,
    pub only_public: bool,
    pub clients: Vec<String>,
    pub source: String,
}

impl File {
    pub fn clients_with(&self, habit: &str) -> &[String] {
        self.clients.get(habit).map_or(&[], |it| &it.clients)
    }
}

/// Groups of habits that one request can have together.
pub fn packed<'a>(habits: impl Iterator<Item = &'a Habit>) -> Vec<Vec<&'a Habit>> {
    let mut groups: Vec<Vec<&Habit>> = Vec::new();
    for habit in habits {
        match groups
            .iter_mut()
            .find(|group| group.iter().all(|it| it.goes_with(habit)))
        {
            Some(group) => group.push(habit),
            None => groups.push(vec![habit]),
        }
    }
    groups
}

impl Habit {
    fn places(&self) -> impl Iterator<Item = &String> {
        (self.set.keys().chain(&self.omit)).chain(self.headers.keys().chain(&self.omit_headers))
    }

    fn goes_with(&self, other: &Self) -> bool {
        let is_apart = |own: &String| {
            other
                .places()
                .all(|it| !it.starts_with(own) && !own.starts_with(it))
        };
        self.on == other.on && self.places().all(is_apart)
    }

    /// None where it would lose a part of the request that matters, or change nothing.
    pub fn applied_to(&self, request: &Request, endpoint: &Url) -> Option<Request> {
        let (mut changed, mut message) = (request.clone(), request.message());
        for pointer in &self.omit {
            let (parent, key) = pointer.rsplit_once('/')?;
            let gone = message.pointer_mut(parent)?.as_object_mut()?.remove(key)?;
            gone.as_object().filter(|it| it.is_empty())?;
        }
        for (pointer, value) in &self.set {
            let mut place = &mut message;
            for key in pointer.split('/').skip(1) {
                place = &mut place[key.replace("~1", "/").replace("~0", "~")];
            }
            place.clone_from(value);
        }
        changed.carry(&message);
        for name in &self.omit_headers {
            changed.headers.remove(name);
        }
        for (name, value) in &self.headers {
            let value = value.replace("{origin}", &endpoint.origin().ascii_serialization());
            (changed.headers).insert(
                HeaderName::try_from(name).ok()?,
                HeaderValue::try_from(value).ok()?,
            );
        }
        (changed.body != request.body || changed.headers != request.headers).then_some(changed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::http::reply::StreamUntil;

    fn sample(params: &Value) -> Request {
        let mut request = Request::get("text/plain", StreamUntil::RpcResponse);
        for name in ["mcp-session-id", "mcp-protocol-version"] {
            request.headers.insert(name, HeaderValue::from_static("1"));
        }
        request.carry(&json!({ "jsonrpc": "2.0", "id": 7, "method": "m", "params": params }));
        request
    }

    #[test]
    fn each_entry_changes_a_request_and_each_habit_has_its_source() {
        let url = Url::parse("https://mcp.example.com/mcp").unwrap();
        for it in HABITS.habit.iter().chain(&VARIATIONS.habit) {
            let params = if it.on == "tools/call" {
                json!({ "arguments": {} })
            } else {
                json!({})
            };
            assert!(it.applied_to(&sample(&params), &url).is_some(), "{}", it.id);
            assert!(!it.says.is_empty() && it.fix.ends_with('.'), "{}", it.id);
        }
        for it in HABITS.habit.iter().chain(HABITS.clients.values()) {
            assert!(!it.clients.is_empty() && !it.source.is_empty(), "{}", it.id);
        }
    }

    #[test]
    fn habits_share_a_request_unless_they_change_the_same_place() {
        let groups = packed(HABITS.habit.iter().filter(|it| it.of == Era::Sessions));
        let group_of = |id| {
            groups
                .iter()
                .position(|all| all.iter().any(|it| it.id == id))
        };
        assert_eq!(group_of("id-zero"), group_of("client-info-with-more"));
        assert_ne!(group_of("id-zero"), group_of("id-as-text"));
        assert_ne!(group_of("list-without-params"), group_of("list-with-meta"));
    }

    #[test]
    fn nothing_is_left_out_that_holds_a_value() {
        let habit = Habit {
            omit: vec!["/params".into()],
            ..Habit::default()
        };
        let url = Url::parse("https://mcp.example.com/mcp").unwrap();
        assert!(
            habit
                .applied_to(&sample(&json!({ "cursor": "2" })), &url)
                .is_none()
        );
    }
}
