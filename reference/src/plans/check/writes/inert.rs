//! What a tool that runs code is given in a throwaway sandbox.

use serde_json::Value;

use super::fields::{Field, Use};
use super::kit::Shape;
use super::verbs::has_any;
use crate::model::tools::execution::{PROGRAMS, speaks_of_running};
use crate::model::words;
use crate::plans::check::names::marks;

/// A program of a shell, and an expression in nearly every other language. Neither does anything.
const FOR_A_SHELL: &str = "true";
const FOR_THE_REST: &str = "1";
const STATEMENTS: [&str; 3] = [
    "CREATE TABLE IF NOT EXISTS ccheck (note TEXT)",
    "INSERT INTO ccheck (note) VALUES ('test')",
    "SELECT 1",
];

fn takes_code(shape: &Shape, field: &Field) -> bool {
    let may_be = words::is_among(field.last_word(), PROGRAMS)
        || field.ends_in("arg expr expression function input program snippet source");
    field.takes_text()
        && (field.ends_in("cmd command script") || may_be && speaks_of_running(shape.tool()))
}

fn runs_code(shape: &Shape) -> bool {
    speaks_of_running(shape.tool()) || shape.fields.iter().any(|it| takes_code(shape, it))
}

/// For a tool that takes SQL, one statement of its kind, on a table of the check's own.
fn statement_for(shape: &Shape, said: &[String]) -> Option<&'static str> {
    let speaks_sql = said
        .iter()
        .chain(shape.fields.iter().map(|it| &it.key))
        .any(|it| it.contains("sql"));
    (speaks_sql && shape.callable.writes()).then(|| match () {
        () if shape.verb == "create" && has_any("table", said) => STATEMENTS[0],
        () if has_any("insert", said) && !has_any("select", said) => STATEMENTS[1],
        () => STATEMENTS[2],
    })
}

/// Puts inert text in place of each example and each default that might be run.
pub fn make_inert(shape: &Shape, arguments: &mut Value) {
    let said = [
        shape.tool().name_words(),
        words::split(shape.tool().prose()),
    ]
    .concat();
    if let Some(statement) = statement_for(shape, &said) {
        let is_one = |it: &&Field| {
            it.used_as == Use::Selector && it.input.is_required && it.ends_in("query sql statement")
        };
        (shape.fields.iter().filter(is_one))
            .for_each(|it| it.input.put(arguments, statement.into()));
    }
    for field in shape
        .fields
        .iter()
        .filter(|it| it.takes_text() && runs_code(shape))
    {
        let is_code = takes_code(shape, field);
        let is_of_a_shell = field.ends_in("cmd command")
            || has_any("bash sh shell terminal zsh", &said)
                && !has_any("javascript js node python", &said);
        let given = field.input.values_in(arguments);
        if is_code && (!given.is_empty() || field.default().is_some())
            || !given.iter().all(|it| is_plain(it))
        {
            field.input.put(
                arguments,
                if is_of_a_shell {
                    FOR_A_SHELL
                } else {
                    FOR_THE_REST
                }
                .into(),
            );
        }
    }
}

fn is_plain(value: &Value) -> bool {
    let is_a_name = |it: &str| marks(it).contains(it);
    value.as_str().is_none_or(|it| {
        [FOR_A_SHELL, FOR_THE_REST, "test", ""].contains(&it)
            || STATEMENTS.contains(&it)
            || is_a_name(it)
    })
}

pub fn is_inert(shape: &Shape, arguments: &Value) -> bool {
    fn holds_only(value: &Value, is_fine: &dyn Fn(&Value) -> bool) -> bool {
        match value {
            Value::Array(items) => items.iter().all(|it| holds_only(it, is_fine)),
            Value::Object(fields) => fields.values().all(|it| holds_only(it, is_fine)),
            plain => is_fine(plain),
        }
    }
    let is_a_choice = |value: &Value| {
        let choices = shape.fields.iter().flat_map(|it| it.input.choices());
        { choices }.any(|it| it.get(0).unwrap_or(&it) == value)
    };
    // The check's own mistyped input is no code either.
    !runs_code(shape)
        || holds_only(arguments, &|it| {
            is_plain(it) || is_a_choice(it) || it == "ccheck"
        })
}
