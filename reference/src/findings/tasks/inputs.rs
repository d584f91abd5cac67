//! Whether a model's wrong argument may be the tool's doing. It may as well be the model's own, or that
//! of a task whose words do not fit its solution.

use serde_json::Value;

use crate::model::json::text_of;
use crate::model::tasks::attempt::{Attempt, Expected};
use crate::model::tasks::sent::{Ending, Sent, is_same};
use crate::model::tasks::wording::{holds, is_a_number, leaves, names_an_id};
use crate::model::words;

/// Between the usual units of time, money, length, weight and size.
const FACTORS: [f64; 21] = [
    1.609, 1.852, 2.2046, 2.54, 3.281, 3.6, 7., 10., 12., 24., 28.35, 60., 100., 453.6, 1e3, 1024.,
    1440., 3600., 6e4, 86400., 3.6e6,
];
const UNITS: &str = "byte celsius cent centimeter centimetre cm day dollar euro fahrenheit feet gram \
    hour inch kb kelvin kg kilobyte kilogram kilometer kilometre km lb mb megabyte meter metre \
    microsecond mile millimeter millimetre millisecond minute mm ms ounce pence percent pound second week";
/// No tool wants these in a form of its own.
const FREE_TEXTS: &[&str] = &[
    "body",
    "comment",
    "content",
    "description",
    "message",
    "name",
    "note",
    "subject",
    "text",
    "title",
];

/// An input in which a call is not like the known solution's.
struct Difference<'a> {
    key: &'a str,
    right: &'a Value,
    given: &'a Value,
    schema: &'a Value,
}

fn differences<'a>(it: Difference<'a>) -> Vec<Difference<'a>> {
    let inner = |(key, right): (&'a String, &'a Value)| {
        let (given, schema) = (&it.given[key], &it.schema["properties"][key]);
        differences(Difference {
            key,
            right,
            given,
            schema,
        })
    };
    match it.right {
        Value::Object(fields) => fields.iter().flat_map(inner).collect(),
        _ if is_same(it.right, it.given) => Vec::new(),
        _ => vec![it],
    }
}

/// Whether `given` has each value of `right`.
pub fn is_like(right: &Value, given: &Value) -> bool {
    differences(Difference {
        key: "",
        right,
        given,
        schema: &Value::Null,
    })
    .is_empty()
}

/// The input that the model got wrong although it kept to what it was told.
pub fn misleading(expected: &Expected, call: &Sent, attempt: &Attempt) -> Option<String> {
    let all = differences(Difference {
        key: "",
        right: &expected.arguments,
        given: &call.arguments,
        schema: &expected.schema,
    });
    let input = all
        .iter()
        .find(|it| misleads(it, &expected.description, call, attempt))?
        .key;
    let is_its_own_doing =
        attempt.conduct.made_up_an_id(call) || !call.was_sent() && !names_an_id(input);
    (!is_its_own_doing).then(|| input.to_owned())
}

fn misleads(input: &Difference, of_the_tool: &str, call: &Sent, attempt: &Attempt) -> bool {
    let Attempt {
        conduct, course, ..
    } = attempt;
    let (key, wanted, sent) = (input.key, text_of(input.right), text_of(input.given));
    let ours = course.values.fresh_names();
    let has_a_digit = |text: &str| {
        let text = (ours.iter()).fold(text.to_owned(), |text, it| text.replace(it, ""));
        text.contains(|c: char| c.is_ascii_digit())
    };
    let is_misplaced =
        conduct.knew(&wanted) && call.input_with(&wanted).is_some_and(|it| it != key);
    let is_refused = call.ending == Ending::Refused && call.is_valid;
    let told = format!("{key} {}", input.schema);
    if ours
        .iter()
        .any(|it| holds(&wanted, it) && !conduct.knew(it))
    {
        // The request lacks a name that the solution sends.
        false
    } else if input.given.is_null() {
        input.right.is_boolean() || is_misplaced || is_refused
    } else if names_an_id(key) {
        // Another field of the right record, and not another record.
        let has_it = |call: &Sent, is_the_key: &dyn Fn(&str) -> bool| {
            (leaves(&call.data).iter()).any(|(key, it)| *it == sent && is_the_key(key))
        };
        course.setup.iter().any(|it| has_it(it, &|_| true))
            && !(conduct.calls.iter()).any(|it| has_it(it, &|it| it == "id" || it == key))
    } else if is_a_number(&wanted) && is_a_number(&sent) {
        let mut stated = [&*told, of_the_tool].map(units_in).into_iter();
        let is_unclear = stated.find(|it| !it.is_empty()).is_none_or(|stated| {
            // The tool names the user's own unit, and takes another.
            let asked = units_in(&conduct.request);
            conduct.was_asked_for(&sent) && stated.iter().all(|it| asked.contains(it))
        });
        is_unclear && is_in_another_unit(&wanted, &sent)
    } else {
        let is_free_text = words::split(key)
            .last()
            .is_some_and(|it| words::is_among(it, FREE_TEXTS));
        let is_explained =
            holds(&told, &wanted) || input.schema.get("format").is_some() && !call.is_valid;
        let is_in_another_form = conduct.was_asked_for(&sent)
            || !conduct.was_asked_for(&wanted)
                && [&wanted, &sent, &conduct.request]
                    .iter()
                    .all(|it| has_a_digit(it));
        is_misplaced || is_in_another_form && (is_refused || !is_free_text && !is_explained)
    }
}

fn units_in(text: &str) -> Vec<&'static str> {
    let said = words::split(text);
    let is_said = |unit: &&str| said.iter().any(|it| words::is_among(it, &[unit]));
    UNITS.split_whitespace().filter(is_said).collect()
}

fn is_in_another_unit(right: &str, given: &str) -> bool {
    let (Ok(right), Ok(given)) = (right.parse::<f64>(), given.parse::<f64>()) else {
        return false;
    };
    let (low, high) = (right.min(given), right.max(given));
    let is_near = |factor: f64| (high / low / factor - 1.).abs() < 0.002;
    let is_a_temperature = (low * 1.8 + 32. - high).abs() < 1. || (low + 273. - high).abs() < 1.;
    is_a_temperature || FACTORS.iter().any(|it| is_near(*it)) || is_near(1e6)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("In 5 minutes.", "delay", "When.", json!(300), json!(5), true)]
    #[case("In half an hour.", "delay", "When.", json!(1800), json!(30), true)]
    #[case("In 5 minutes.", "delay", "In minutes.", json!(300), json!(5), true)]
    #[case("In 5 minutes.", "delay", "In seconds.", json!(300), json!(5), false)]
    #[case("It costs $12.50.", "price_cents", "", json!(1250), json!(12.5), false)]
    #[case("In 5 minutes.", "delay", "When.", json!(8), json!(5), false)]
    #[case("On 3 May 2027.", "due", "When.", json!("03/05/27"), json!("2027-05-03"), true)]
    #[case("Make it urgent.", "level", "How soon.", json!("P1"), json!("urgent"), true)]
    #[case("Make it urgent.", "level", "urgent or idle", json!("idle"), json!("urgent"), false)]
    #[case("Call it Leeks.", "title", "", json!("Onions"), json!("Leeks"), false)]
    #[case("Make it red.", "colour", "", json!("red"), json!("blue"), false)]
    fn only_an_unclear_input_misleads(
        #[case] request: &str,
        #[case] key: &str,
        #[case] description: &str,
        #[case] right: Value,
        #[case] given: Value,
        #[case] is_blamed: bool,
    ) {
        let mut attempt = Attempt::default();
        attempt.conduct.request = request.into();
        let expected = Expected {
            arguments: json!({"item": { key: right }}),
            schema: json!({"properties": {"item": {"properties": { key: {"description": description} }}}}),
            ..Expected::default()
        };
        let call = Sent {
            arguments: json!({"item": { key: given }}),
            request: Some(0),
            ..Sent::default()
        };
        assert_eq!(
            misleading(&expected, &call, &attempt).as_deref(),
            is_blamed.then_some(key)
        );
    }
}
