//! The reply headers that a text quotes, and the parameters of a challenge.

use super::Prose;
use super::marks::status;
use super::mood::Mood;
use super::statement::{Form, Statement};
use super::token::{Kind, Quoting, Token, Tokens};

/// How the names of headers start.
const STARTS: &str = "x- cf- mcp- retry- content-type access-control- cache- set- www- proxy-";
const PARAMETERS: &str = "realm resource_metadata scope error error_description";
const SCHEMES: &str = "Bearer Basic Digest DPoP";

pub enum Quoted<'a> {
    /// Its name, and how its value starts.
    Header(&'a str, &'a str),
    Parameter(&'a str, &'a str),
    /// The URL that the challenge is said to point to.
    Pointer(&'a str),
}

/// Each with the number of its statement.
pub fn quoted<'a>(prose: &Prose<'a>) -> Vec<(Quoted<'a>, usize)> {
    let mut found = Vec::new();
    for (number, statement) in prose.reported() {
        let tokens = &statement.tokens;
        let mut is_in_a_challenge = false;
        for (place, token) in tokens.iter().enumerate() {
            let is_reported = token.mood == Mood::Plain;
            is_in_a_challenge |= token.is(SCHEMES) || token.is("realm resource_metadata");
            let (Some(sign), Some(value)) = (tokens.get(place + 1), tokens.get(place + 2)) else {
                break;
            };
            let quoted = match sign.text {
                _ if !is_reported || token.kind != Kind::Word => None,
                "=" if is_in_a_challenge && token.is(PARAMETERS) => parameter(prose, token, value),
                ":" if is_a_header(statement, place) => {
                    Some(Quoted::Header(token.text, value.text))
                }
                _ if token.is("resource_metadata") => pointer(tokens.onwards(place + 1, 6)),
                _ => None,
            };
            found.extend(quoted.map(|quoted| (quoted, number)));
        }
    }
    found
}

fn parameter<'a>(prose: &Prose<'a>, name: &Token<'a>, value: &Token<'a>) -> Option<Quoted<'a>> {
    let value = value.quotation(prose.text)?;
    let is_cut = value.contains("...") || value.contains(['…', '<', '\n']);
    (!is_cut).then_some(Quoted::Parameter(name.text, value))
}

fn pointer<'a>(after: &[Token<'a>]) -> Option<Quoted<'a>> {
    let is_link = |it: &&Token| it.is_punctuation() || it.is("parameter url is yes present");
    let url = after.iter().find(|it| !is_link(it))?;
    (url.kind == Kind::Url && !url.text.contains("...") && !url.text.contains('…'))
        .then_some(Quoted::Pointer(url.text))
}

/// `Location` is a word too, as in `Root location: …`, so it counts only in code, or right after
/// the status of a redirect.
fn is_a_header(statement: &Statement, place: usize) -> bool {
    let tokens = &statement.tokens;
    let (name, value) = (&tokens[place], &tokens[place + 2]);
    let mut statuses = tokens.before(place, 4).iter().filter_map(status);
    let is_shown = name.quoting != Quoting::None || statuses.any(|it| (300..400).contains(&it));
    let is_cut = value.text.contains('…') || value.text.contains("...");
    match name.is("location") {
        true => is_shown && value.kind != Kind::Host && value.is_place() && !is_cut,
        false => {
            let lower = name.text.to_lowercase();
            // Unless it is set as code, what follows may be the writer's remark, such as `absent`.
            let is_code = statement.form == Form::Code
                || name.quoting != Quoting::None && value.quoting != Quoting::None;
            let is_code = is_code && !value.is("none absent missing not no null");
            let is_a_value = value.is(SCHEMES)
                || value.text.contains(|c: char| c.is_ascii_digit())
                || is_code && value.kind == Kind::Word;
            STARTS.split(' ').any(|start| lower.starts_with(start)) && is_a_value
        }
    }
}
