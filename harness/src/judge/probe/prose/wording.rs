//! Whether a quotation in prose is of something that crossed the wire.

use std::collections::{BTreeSet, HashSet};

use coldconnect_prose::quotations::Content;
use serde_json::Value;

use super::verbatim::{pieces, squeezed, with_plain_cuts};
use crate::evidence::quotes::for_each_string;
use crate::evidence::request::Request;
use crate::judge::Case;

/// A quotation that starts in this many letters of a served text is meant to be that text.
const TELLING_LENGTH: usize = 12;
/// Ruling 10 lets this many of the probe's own words introduce a piece of a reply that went wrong.
const MOST_INTRODUCING_WORDS: usize = 12;
/// Each costs a search of all that was served.
const MOST_PARTS: usize = 500;
/// Between these marks, a writer may set the parts of a reply in any order.
const SEAMS: &str = "{}[]\"':=
→|<>(),";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Same,
    /// It is something that was served, with a change.
    Altered,
    Unlike,
}

/// All that some requests and their replies said.
#[derive(Default)]
pub(in crate::judge) struct Wording {
    /// Squeezed, as are `sentences`.
    texts: BTreeSet<String>,
    /// What was written for people to read.
    sentences: BTreeSet<String>,
    words: HashSet<String>,
    /// Of words, between their underscores.
    parts: BTreeSet<String>,
    json: Vec<Value>,
}

impl Wording {
    pub(super) fn of<'c>(case: &'c Case) -> &'c Self {
        case.shared.wording.get_or_init(|| {
            let mut wording = Self::of_requests(&case.trail.requests);
            wording.add(case.trail.given);
            wording
        })
    }

    pub(super) fn of_requests<'r>(requests: impl IntoIterator<Item = &'r Request<'r>>) -> Self {
        let mut wording = Self::default();
        for request in requests {
            let sent = request.exchange;
            wording.add(&format!(
                "{} {} {}",
                sent.method, sent.url, sent.http_version
            ));
            wording.add(&format!("{} {}", sent.method, request.url.path()));
            for (name, value) in sent.headers.iter().chain(request.reply_headers()) {
                wording.add(&format!("{name}: {value}"));
            }
            wording.add_json(&request.json);
            wording.add_json(&request.answer);
            let Some(reply) = request.reply() else {
                continue;
            };
            let status = http::StatusCode::from_u16(reply.status).ok();
            let reason = status
                .and_then(|it| it.canonical_reason())
                .unwrap_or_default();
            for start in [
                "HTTP",
                "HTTP/1.1",
                "HTTP/2",
                "HTTP status",
                "status code",
                "error",
            ] {
                wording.add(&format!("{start} {} {reason}", reply.status));
            }
            wording.add(&reply.body);
            if request.answer.is_null() {
                let between_tags = reply
                    .body
                    .split('<')
                    .map(|it| it.split_once('>').map_or(it, |it| it.1));
                wording.add(&between_tags.clone().collect::<Vec<_>>().join(" "));
                wording.sentences.extend(between_tags.map(squeezed));
            }
        }
        wording
    }

    /// `json`, and any JSON that its strings hold.
    pub(super) fn add_json(&mut self, json: &Value) {
        self.add(&json.to_string());
        for_each_string(json, &mut |text| {
            self.add(text);
            match serde_json::from_str(text) {
                Ok(inner @ (Value::Object(_) | Value::Array(_))) => self.add_json(&inner),
                _ => self
                    .sentences
                    .extend(text.contains(' ').then(|| squeezed(text))),
            }
        });
        self.json.push(json.clone());
    }

    fn add(&mut self, text: &str) {
        self.texts.insert(squeezed(text));
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.words.extend(words.clone().map(str::to_owned));
        (self.parts).extend(words.flat_map(|it| it.split('_')).map(str::to_owned));
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether `part` is a word, the end of a name, or the start of a value that was cut short.
    pub(super) fn has_part(&self, part: &str) -> bool {
        let from = self.parts.range(part.to_owned()..).next();
        from.is_some_and(|found| found.starts_with(part))
    }

    pub(super) fn has_excerpt(&self, text: &str) -> bool {
        let pieces = pieces(text);
        self.texts
            .iter()
            .any(|served| has_in_order(served, &pieces))
    }

    /// Whether `text` is a few of the writer's words or their client's, and then an excerpt.
    pub(super) fn has_introduced(&self, text: &str) -> bool {
        let spaces = text.match_indices(' ').take(MOST_INTRODUCING_WORDS);
        spaces
            .map(|(at, _)| text.split_at(at))
            .any(|(introduction, piece)| {
                let is_set_off = !introduction.ends_with(char::is_alphabetic)
                    || !piece[1..].starts_with(char::is_alphabetic);
                let is_telling = squeezed(piece).len() >= 8 || piece.trim().parse::<u16>().is_ok();
                is_set_off && is_telling && self.has_text(piece)
            })
    }

    /// Whether `text` is an excerpt, or is made of excerpts that the writer's library laid out.
    fn has_text(&self, text: &str) -> bool {
        let text = with_plain_cuts(text)
            .replace("\\n", "\n")
            .replace("\\\"", "\"");
        // A flag says nothing without its key.
        let text = ["true", "false"].iter().fold(text, |text, flag| {
            text.replace(&format!(": {flag}"), flag)
                .replace(&format!(":{flag}"), flag)
                .replace(&format!("\"{flag}"), flag)
        });
        let is_layout = |part: &&str| {
            let is_a_name = part.ends_with(['(', '=']) && !part.trim_start().contains(' ');
            is_a_name
                || ["null", "none", "false", "absent", "iserrorfalse", "forurl"]
                    .contains(&&*squeezed(part))
        };
        let parts = text
            .split_inclusive(|c| SEAMS.contains(c))
            .filter(|it| !is_layout(it));
        self.has_excerpt(&text) || parts.take(MOST_PARTS).all(|part| self.has_excerpt(part))
    }

    pub(super) fn likeness(&self, content: &Content) -> Likeness {
        let text = match content {
            Content::Json(json) => return self.likeness_of_json(json),
            Content::Marked(text) | Content::Bare(text) => text,
        };
        let words = squeezed(text);
        let mut sentences = self
            .sentences
            .iter()
            .filter(|it| it.len() >= TELLING_LENGTH);
        // The writer's own words may follow what has no marks around it.
        let is_bare = matches!(content, Content::Bare(_));
        let ending =
            &words[words.floor_char_boundary(words.len().saturating_sub(2 * TELLING_LENGTH))..];
        let is_alike = |served: &String| {
            served
                .get(..TELLING_LENGTH)
                .is_some_and(|start| words.starts_with(start))
                || ending.len() >= 2 * TELLING_LENGTH && served.ends_with(ending)
        };
        if self.has_text(text) || is_bare && sentences.clone().any(|it| words.contains(it)) {
            Likeness::Same
        } else if sentences.any(is_alike) || text.contains("\"jsonrpc\"") {
            Likeness::Altered
        } else {
            Likeness::Unlike
        }
    }

    fn likeness_of_json(&self, claimed: &Value) -> Likeness {
        let has = |fits: &dyn Fn(&Value) -> bool| self.json.iter().any(|it| any_part(it, fits));
        let has_its_keys = |served: &Value| {
            let keys = claimed.as_object().filter(|it| !it.is_empty());
            keys.is_some_and(|it| it.keys().all(|key| served.get(key).is_some()))
        };
        // The writer may set what was served under keys of their own.
        let is_served = |value: &Value| match value {
            Value::String(text) => self.has_text(text),
            Value::Number(number) => self.has_word(number.to_string().trim_start_matches('-')),
            Value::Bool(_) | Value::Null => true,
            _ => self.likeness_of_json(value) == Likeness::Same,
        };
        match claimed {
            _ if has(&|served| is_part_of(claimed, served)) => Likeness::Same,
            _ if has(&has_its_keys) || claimed.get("jsonrpc").is_some() => Likeness::Altered,
            Value::Object(fields)
                if fields.values().all(is_served) && !fields.values().all(Value::is_boolean) =>
            {
                Likeness::Same
            }
            Value::Array(items) if items.iter().all(is_served) => Likeness::Same,
            _ => Likeness::Unlike,
        }
    }
}

fn has_in_order(mut served: &str, pieces: &[String]) -> bool {
    (pieces.iter()).all(|piece| served.split_once(piece).map(|it| served = it.1).is_some())
}

fn any_part(json: &Value, fits: &dyn Fn(&Value) -> bool) -> bool {
    fits(json)
        || match json {
            Value::Array(items) => items.iter().any(|it| any_part(it, fits)),
            Value::Object(fields) => fields.values().any(|it| any_part(it, fits)),
            _ => false,
        }
}

/// A fragment may leave out keys and items, and cut a string. An SDK fills in what was left out.
fn is_part_of(claimed: &Value, served: &Value) -> bool {
    match (claimed, served) {
        _ if claimed == served => true,
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(key, it)| {
            let is_a_default = key == "isError" && *it == false && served[key].is_null();
            squeezed(key).is_empty() || is_a_default || is_part_of(it, &served[key])
        }),
        (Value::Array(items), Value::Array(served)) => {
            (items.iter()).all(|item| served.iter().any(|it| is_part_of(item, it)))
        }
        (Value::String(text), _) if pieces(text).len() > 1 => {
            has_in_order(&squeezed(&served.to_string()), &pieces(text))
        }
        (Value::String(text), Value::String(served)) => {
            served.starts_with('{') && squeezed(text) == squeezed(served)
        }
        _ => false,
    }
}
