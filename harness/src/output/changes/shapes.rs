//! What changed in a schema. Callers break where an input takes less, or an output promises less.

use std::collections::BTreeSet;

use coldconnect_golden::{ChangeKind, Shape};
use serde_json::Value;

use super::Changes;

const MOST_NAMED: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

/// How the values that a schema allows have changed.
#[derive(Clone, Copy, Default)]
struct Shift {
    lost_some: bool,
    gained_some: bool,
}

impl Shift {
    const NONE: Self = Self::new(false, false);
    const NARROWER: Self = Self::new(true, false);
    const WIDER: Self = Self::new(false, true);

    const fn new(lost_some: bool, gained_some: bool) -> Self {
        Self {
            lost_some,
            gained_some,
        }
    }
}

impl Changes<'_> {
    pub(super) fn of_a_shape(&mut self, side: Side, path: &str, then: &Shape, now: &Shape) {
        let mut differences = Vec::new();
        if !then.unread && !now.unread {
            differences.extend(types(then, now));
            differences.extend(choices(side, then, now));
            differences.extend(limits(side, then, now));
            if then.default != now.default {
                differences.push((Shift::NONE, "has another default".into()));
            }
        }
        if then.required != now.required {
            differences.push(match now.required {
                true => (Shift::NARROWER, "is now required".into()),
                false => (Shift::WIDER, "is no longer required".into()),
            });
        }
        for (shift, words) in differences {
            self.tell(side, path, shift, &words);
        }
        if then.wording != now.wording {
            let clause = format!("{} was reworded", subject(side, path));
            self.add(ChangeKind::Wording, false, &clause);
        }
        if !then.unread && !now.unread {
            self.of_the_parts(side, path, then, now);
        }
    }

    fn of_the_parts(&mut self, side: Side, path: &str, then: &Shape, now: &Shape) {
        // Where a type has come or gone, that is the change, and not each of its parts.
        let both_take = |name| takes(then, name) && takes(now, name);
        if both_take("array") && (then.items.is_some() || now.items.is_some()) {
            let any = Shape::default();
            let [then, now] = [then, now].map(|it| it.items.as_deref().unwrap_or(&any));
            self.of_a_shape(side, &format!("{path}[]"), then, now);
        }
        let names = BTreeSet::from_iter(then.fields.keys().chain(now.fields.keys()));
        for name in names.into_iter().filter(|_| both_take("object")) {
            let path = match path {
                "" => name.clone(),
                _ => format!("{path}.{name}"),
            };
            match (then.fields.get(name), now.fields.get(name)) {
                (Some(then), Some(now)) => self.of_a_shape(side, &path, then, now),
                (_, None) => self.tell(side, &path, Shift::new(true, true), "was removed"),
                (None, Some(now)) if now.required => {
                    self.tell(side, &path, Shift::NARROWER, "is new, and required");
                }
                (None, Some(_)) => self.tell(side, &path, Shift::NONE, "is new, and optional"),
            }
        }
    }

    fn tell(&mut self, side: Side, path: &str, shift: Shift, words: &str) {
        let (kind, breaks) = match side {
            Side::Input => (ChangeKind::Input, shift.lost_some),
            Side::Output => (ChangeKind::Output, shift.gained_some),
        };
        self.add(kind, breaks, &format!("{} {words}", subject(side, path)));
    }
}

fn subject(side: Side, path: &str) -> String {
    match (side, path) {
        (Side::Input, "") => "Its inputSchema".into(),
        (Side::Output, "") => "Its outputSchema".into(),
        (Side::Input, _) => format!("The input {path}"),
        (Side::Output, _) => format!("The output {path}"),
    }
}

fn takes(shape: &Shape, name: &str) -> bool {
    (shape.types.as_ref())
        .is_none_or(|it| it.contains(name) || name == "integer" && it.contains("number"))
}

fn listed<'a>(values: impl IntoIterator<Item = &'a String>, separator: &str) -> String {
    let all = Vec::from_iter(values.into_iter().map(String::as_str));
    let named = all[..all.len().min(MOST_NAMED)].join(separator);
    match all.len().saturating_sub(MOST_NAMED) {
        0 if all.is_empty() => "nothing".into(),
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

fn types(then: &Shape, now: &Shape) -> Option<(Shift, String)> {
    let covers = |one: &Shape, other: &Shape| match &other.types {
        Some(types) => types.iter().all(|it| takes(one, it)),
        None => one.types.is_none(),
    };
    let shift = Shift::new(!covers(now, then), !covers(then, now));
    let shown = |it: &Shape| (it.types.as_ref()).map_or("any type".into(), |it| listed(it, " or "));
    (shift.lost_some || shift.gained_some)
        .then(|| (shift, format!("was {}, and is {}", shown(then), shown(now))))
}

/// Readers of a result are expected to get past a value that they do not know.
fn choices(side: Side, then: &Shape, now: &Shape) -> Vec<(Shift, String)> {
    let mut differences = Vec::new();
    let wider = Shift::new(false, side == Side::Input);
    match (&then.choices, &now.choices) {
        (Some(then), Some(now)) => {
            for (values, shift, verb) in [
                (then - now, Shift::NARROWER, "no longer"),
                (now - then, wider, "now also"),
            ] {
                let words = format!("{verb} allows {}", listed(&values, ", "));
                differences.extend((!values.is_empty()).then_some((shift, words)));
            }
        }
        (None, Some(now)) => {
            differences.push((
                Shift::NARROWER,
                format!("now allows only {}", listed(now, ", ")),
            ));
        }
        (Some(_), None) => {
            differences.push((wider, "is no longer held to a list of choices".into()))
        }
        (None, None) => {}
    }
    differences
}

/// An output's limits describe it, and no reader fails on a longer list or a greater number.
fn limits(side: Side, then: &Shape, now: &Shape) -> Vec<(Shift, String)> {
    let difference = |keyword: &String| {
        let (was, is) = (then.limits.get(keyword), now.limits.get(keyword));
        let numbers = was.and_then(Value::as_f64).zip(is.and_then(Value::as_f64));
        let is_stricter = match (numbers, &**keyword) {
            (Some((was, is)), _) if was == is => return None,
            _ if was == is => return None,
            (Some((was, is)), "minimum" | "exclusiveMinimum" | "minLength" | "minItems") => {
                is > was
            }
            (Some((was, is)), "multipleOf") => was % is != 0.0,
            (Some((was, is)), _) => is < was,
            // These refuse nothing that the earlier schema spoke of.
            (None, "additionalProperties") => false,
            (None, "minLength" | "minItems") if is.and_then(Value::as_f64) == Some(0.0) => false,
            (None, _) => is.is_some_and(|it| !is_the_end_of_a_type(it)),
        };
        let shown = |it: Option<&Value>| it.map_or("none".into(), Value::to_string);
        let words = format!("had the {keyword} {}, and has {}", shown(was), shown(is));
        Some((Shift::new(is_stricter && side == Side::Input, false), words))
    };
    let keywords = BTreeSet::from_iter(then.limits.keys().chain(now.limits.keys()));
    keywords.into_iter().filter_map(difference).collect()
}

/// Some libraries write out the range of an integer, or the width of a number, and others do not.
fn is_the_end_of_a_type(limit: &Value) -> bool {
    const LARGEST_EXACT_INTEGER: f64 = 9_007_199_254_740_991.0;
    let is_a_width = matches!(limit.as_str(), Some("int64" | "double"));
    is_a_width || (limit.as_f64()).is_some_and(|it| it.abs() >= LARGEST_EXACT_INTEGER)
}
