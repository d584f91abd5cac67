//! Tells what a writer reports from what they deny, advise or suppose.

use super::token::{Kind, Quoting, Token, Tokens};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mood {
    Plain,
    /// It follows a negation in its clause.
    Denied,
    /// It is advice, a condition or an expectation.
    Supposed,
}

/// A heading, a label or a column with one of these holds what ought to be, not what is.
pub(super) const ADVICE: &str = "fix fixes fixed recommend recommended recommendation \
    recommendations suggest suggested suggestion suggestions advice remedy remediation repair \
    expected expect expects should proposed corrected desired wanted example improvement \
    improvements todo reproduce verify ideal better clearer rewrite";
pub(super) const MODALS: &str = "should would could must might may can will ought need needs \
    needed require requires shouldn't wouldn't i'd i'll you'd you'll";
const SUPPOSITIONS: &str = "if unless whether instead rather e.g. ideally please consider \
    normally usually typically suppose want add adding setting changing replace replacing enable \
    enabling removing dropping publishing advertising";
/// These give advice only at the start of a clause.
const IMPERATIVES: &str = "set change drop remove use publish serve make update advertise return \
    point try ensure include switch turn flip keep allow offer send move correct rename reword \
    write once when";

pub(super) fn is_negation(token: &Token) -> bool {
    token.is(
        "no not never without nothing neither nor cannot skipped avoided declined \
            lacks lacking omits missing",
    ) || token.text.ends_with("n't")
        || token.text.ends_with("n’t")
}

/// Gives each token of one statement its mood.
pub(super) fn mark(tokens: &mut [Token]) {
    let (mut mood, mut outside_brackets) = (Mood::Plain, Mood::Plain);
    // `clients can register, and PKCE is S256` supposes nothing after the comma.
    let mut ends_at_a_comma = false;
    for place in 0..tokens.len() {
        let token = tokens[place];
        let starts_a_clause = place == 0
            || tokens[place - 1].is_punctuation()
            || tokens.has_before(place, "and or to then so just");
        mood = match token.text {
            _ if token.kind == Kind::Bar => Mood::Plain,
            _ if token.quoting != Quoting::None => mood,
            "(" => {
                outside_brackets = mood;
                mood
            }
            ")" => outside_brackets,
            "," | ";" if std::mem::take(&mut ends_at_a_comma) => Mood::Plain,
            // `the expected 401` is one that came.
            "expected" if tokens.has_before(place, "the an is was") => mood,
            // `expected 200, got 502` reports its second half.
            "got" | "received" | "actual"
                if mood == Mood::Supposed && tokens.has_before(place, ", ; but") =>
            {
                Mood::Plain
            }
            _ if mood == Mood::Supposed => {
                ends_at_a_comma &= !token.is(MODALS) && !token.is(ADVICE);
                mood
            }
            _ if token.is("instead rather") && tokens.has_at(place + 1, "of than") => {
                ends_at_a_comma = true;
                Mood::Supposed
            }
            // `Whether it matches: no` is a question with its answer.
            _ if place == 0 && token.is("whether") => mood,
            // A column's name, as in `When (UTC)`.
            _ if token.is("when") && tokens.get(place + 1).is_none_or(Token::is_punctuation) => {
                mood
            }
            "could" if tokens.has_at(place + 1, "not") => mood,
            "can" => {
                ends_at_a_comma = true;
                Mood::Supposed
            }
            "," | ";" | ":" | "—" | "but" | "so" => Mood::Plain,
            _ if token.kind != Kind::Word || tokens.has_before(place, "as") => mood,
            _ if token.is(ADVICE) || token.is(MODALS) || token.is(SUPPOSITIONS) => Mood::Supposed,
            _ if starts_a_clause && token.is(IMPERATIVES) => Mood::Supposed,
            // In `404 Not Found` nothing is denied.
            _ if is_negation(&token)
                && !(token.text.starts_with('N')
                    && place > 0
                    && tokens[place - 1].kind == Kind::Number) =>
            {
                Mood::Denied
            }
            _ => mood,
        };
        tokens[place].mood = mood;
    }
}
