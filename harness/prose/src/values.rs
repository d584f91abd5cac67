//! Reads the value that follows a label.

use serde_json::{Value, json};

use super::labels::{Label, Shape, label};
use super::marks::status;
use super::mood::{MODALS, is_negation};
use super::token::{Kind, Quoting, Token, Tokens};

const LINKS: &str = "is are was were as at of to set field value flag support only just exactly \
    also both explicitly currently reads says lists equals being (";
const STATUS_LINKS: &str = "returned answered got gave with http status request a";
const SOME_OF: &str = "include includes including contains has with names";
pub(super) const PRESENT: &str = "supported advertised present offered available listed published \
    provided declared enabled set served included";
const ABSENT: &str = "absent missing omitted null unset";
/// Members that look like ordinary words.
const PLAIN_MEMBERS: &str = "plain implicit password code token header body query openid profile \
    email read write admin";

pub enum Said {
    Is(Value),
    /// These members, and whether they are said to be all.
    Members(Vec<String>, bool),
    /// It is there, and is not false.
    Yes,
    /// It is false, empty or absent.
    No,
    Absent,
    /// A question that was answered with no.
    Not(Box<Said>),
    Both(Box<[Said; 2]>),
}

/// The answer that `tokens` start with, after any punctuation.
pub(super) fn yes_or_no(tokens: &[Token]) -> Option<bool> {
    let is_a_tick = |it: &Token| it.is("✅ ✓ ✔ ❌ ✗ ✘");
    let first = tokens
        .iter()
        .position(|it| !it.is_punctuation() || is_a_tick(it))?;
    let (word, next) = (&tokens[first], tokens.get(first + 1));
    let stands_alone = next.is_none_or(|it| it.is_punctuation() || it.kind != Kind::Word);
    match () {
        _ if word.is("yes true ✅ ✓ ✔") => Some(true),
        _ if is_a_tick(word) || word.is("no false none") && stands_alone => Some(false),
        _ if word.is("it they") => {
            let rest = tokens
                .onwards(first + 1, 3)
                .split(Token::is_punctuation)
                .next()?;
            let is_an_answer = |it: &Token| it.is("does do is are") || is_negation(it);
            (rest.iter().all(is_an_answer)).then(|| !rest.has(is_negation))
        }
        _ => None,
    }
}

/// `tokens` follow `label`, and end where its value must end.
///
/// In `includes S256: no (["plain"])` there are a question, its answer and the value.
pub(super) fn said(label: &Label, tokens: &[Token]) -> Option<Said> {
    let mut clause = (0..tokens.len().min(10)).take_while(|at| !tokens[*at].is(", ; ."));
    let answer = clause.find_map(|at| {
        let (word, is_asked) = (&tokens[at], tokens.before(at, 1).has(Token::is_separator));
        let is_asked = (is_asked || tokens.has_before(at, "?")) && word.kind == Kind::Word;
        let is_absent = word.is(ABSENT) || is_negation(word) && tokens.has_at(at + 1, PRESENT);
        let answer = yes_or_no(&tokens[at..]).or(is_absent.then_some(false));
        Some((at, answer.filter(|_| is_asked)?))
    });
    let present = tokens.iter().take(3).position(|it| it.is("present"));
    let shown = answer.map(|it| it.0).or(present).and_then(|at| {
        let rest = &tokens[at + 1..];
        let rest = &rest[rest.iter().take(4).position(|it| !it.is(", ( : — - at"))?..];
        let is_a_url = rest[0].kind == Kind::Url && label.field.shape == Shape::Url;
        (is_a_url || rest[0].text.starts_with("[\"")).then(|| value(label, rest))?
    });
    let question = answer.and_then(|(at, answer)| {
        let asked = &tokens[..at - 1];
        let is_a_value = |it: &Token| it.is_separator() || it.kind == Kind::Json || it.is_place();
        let said = match value(label, asked).filter(|_| !asked.has(is_a_value))? {
            Said::Members(members, _) => Said::Members(members, false),
            said => said,
        };
        Some(if answer { said } else { Said::Not(said.into()) })
    });
    match (question.or_else(|| value(label, tokens)), shown) {
        (Some(said), Some(shown)) => Some(Said::Both(Box::new([said, shown]))),
        (said, shown) => said.or(shown),
    }
}

fn value(label: &Label, tokens: &[Token]) -> Option<Said> {
    let shape = label.field.shape;
    let is_link = |token: &Token| {
        token.is_separator()
            // Three dots may also be a cut, so a list after them is not taken to be whole.
            || token.text == "..."
            || (token.quoting == Quoting::None && (token.is(LINKS) || token.is(SOME_OF)))
            || (shape == Shape::Status && token.is(STATUS_LINKS))
    };
    // In `PKCE supported: S256` and `CIMD supported: no`, the label goes on.
    let goes_on = tokens.has_at(0, PRESENT)
        && tokens
            .get(1)
            .is_some_and(|it| it.is_separator() || it.is("is are ?"));
    let start = usize::from(goes_on) + usize::from(tokens.has_at(usize::from(goes_on), "?"));
    let start = start + tokens.onwards(start, 8).run(|it| is_link(it));
    let (links, mut rest) = tokens.split_at(start);
    // A tick before a value says that the value is good, and is not itself the value.
    let tick = rest.first().filter(|it| it.is("✅ ✓ ✔ ❌ ✗ ✘"));
    if tick.is_some() && rest.get(1).is_some_and(|it| !it.is_punctuation()) {
        rest = &rest[1..];
    }
    let first = rest.first()?;
    let is_defined = links.has(|it| it.is_separator() || it.is("is are lists"))
        || links.is_empty() && label.is_exact;

    let (value, length) = match (shape, first.kind) {
        (Shape::Revision, Kind::Date) | (Shape::Url, Kind::Url) => (Said::Is(json!(first.text)), 1),
        (Shape::Status, Kind::Number) => (Said::Is(json!(status(first)?)), 1),
        (Shape::Name, Kind::Word) if first.text.contains(|c: char| c.is_ascii_digit()) => {
            (Said::Is(json!(first.text)), 1)
        }
        (Shape::Revision | Shape::Status | Shape::Name, _) => return None,
        (_, Kind::Json) => (from_json(first.json()), 1),
        (Shape::Flag, _) if first.is("true false") => (Said::Is(json!(first.is("true"))), 1),
        (Shape::List, _) if is_member(first) && !first.is(ABSENT) || first.text == "[" => {
            let (members, length, is_closed) = members(rest);
            let is_all = is_closed && is_defined && !links.has_any(SOME_OF);
            (
                Said::Members(Some(members).filter(|it| !it.is_empty())?, is_all),
                length,
            )
        }
        _ => presence(label, rest)?,
    };
    // `true would let clients in` and `S256 is missing` do not say what was served.
    let after = rest.onwards(length, 3);
    let clause = &after[..after.run(|it| !it.is_punctuation() && !it.is("and but so which with"))];
    let is_withdrawn = clause.has(|it| it.is(MODALS) || it.is(ABSENT) || is_negation(it))
        || clause.has_any("required expected recommended unsupported");
    (!is_withdrawn).then_some(value)
}

pub(super) fn from_json(json: Value) -> Said {
    let strings = json.as_array().and_then(|items| {
        let strings = items.iter().map(|item| item.as_str().map(str::to_owned));
        strings.collect::<Option<Vec<_>>>()
    });
    match strings {
        Some(mut members) => {
            let written = members.len();
            members.retain(|member| !["...", "…", "[...]"].contains(&member.as_str()));
            let is_all = members.len() == written;
            Said::Members(members, is_all)
        }
        None if json.is_null() => Said::Absent,
        None => Said::Is(json),
    }
}

fn presence(label: &Label, rest: &[Token]) -> Option<(Said, usize)> {
    let first = &rest[0];
    let stands_alone = rest.get(1).is_none_or(Token::is_punctuation);
    let negative = || {
        if label.is_exact {
            Said::Absent
        } else {
            Said::No
        }
    };
    let is_a_method = label.field.key == "token_endpoint_auth_methods_supported";
    let offers_another = rest.has_at(1, "or") || rest.has_at(1, ",") && rest.has_at(2, "or");
    Some(match first.text {
        // `missing, or not a string` claims neither.
        _ if offers_another => return None,
        _ if first.is(ABSENT)
            && !rest.has_at(1, "a the")
            && !rest.get(1).is_some_and(is_member) =>
        {
            (negative(), rest.len())
        }
        _ if is_negation(first) && rest.has_at(1, "present") => (negative(), rest.len()),
        _ if is_negation(first) && rest.has_at(1, PRESENT) => (Said::No, rest.len()),
        _ if first.is("none") && is_a_method => (Said::Members(vec!["none".into()], false), 1),
        _ if first.is("no none unsupported disabled false") && stands_alone => (Said::No, 1),
        // A key that is there may be false.
        _ if first.is("present") && label.field.shape == Shape::Flag => return None,
        _ if first.is("present") && !rest.has_at(1, "in only") => (Said::Yes, 1),
        _ if first.is("yes true") || first.is(PRESENT) && stands_alone => (Said::Yes, 1),
        "✅" | "✓" | "✔" if !label.is_exact => (Said::Yes, 1),
        "❌" | "✗" | "✘" if !label.is_exact && label.field.shape != Shape::List => {
            (Said::No, 1)
        }
        _ => return None,
    })
}

pub(super) fn is_member(token: &Token) -> bool {
    let looks_like_one = token.text.contains(['_', ':']) || token.is("S256 S384 S512");
    match token.kind {
        Kind::Url => true,
        Kind::Word => {
            (token.quoting == Quoting::Literal
                || looks_like_one
                || token.is(PLAIN_MEMBERS) && token.text.starts_with(char::is_lowercase))
                && !label(std::slice::from_ref(token)).is_some_and(|label| {
                    label.is_exact || label.field.key.contains('_') && token.text.contains('_')
                })
        }
        _ => false,
    }
}

/// The members that `tokens` start with, the tokens that they take, and whether the list is seen to end.
pub(super) fn members(tokens: &[Token]) -> (Vec<String>, usize, bool) {
    let mut members = Vec::new();
    let (mut place, mut end) = (0, 0);
    while let Some(token) = tokens.get(place) {
        if token.text == "(" {
            let remark = tokens.onwards(place, 16);
            let Some(length) = remark.iter().position(|it| it.text == ")") else {
                break;
            };
            if remark[..length].has_any("missing absent recommended") && length <= 2 {
                members.pop();
            }
            place += length;
        } else if is_member(token) && !starts_a_clause(tokens, place, members.len()) {
            members.push(token.text.to_owned());
        } else if token.is(", and & + / [ plus") || token.kind == Kind::Gap {
            place += 1;
            continue;
        } else {
            break;
        }
        place += 1;
        end = place;
    }
    let next = tokens.get(place);
    let is_closed = match next {
        None => place == end || tokens[place - 1].text == "," && tokens[0].text == "[",
        Some(next) if next.is(". ; ] ) only") || next.kind == Kind::Bar => true,
        Some(next) => {
            place > end && (next.is("the its so but") || label(&tokens[place..]).is_some())
        }
    };
    (members, end, is_closed)
}

/// In `S256, and plain is refused`, what follows the comma is a new subject.
fn starts_a_clause(tokens: &[Token], place: usize, members: usize) -> bool {
    members > 0
        && (tokens.has_at(place + 1, "is was isn't = :") || tokens.has_at(place + 1, MODALS))
}
