//! How many tools or requests a text says that there were.

use crate::Prose;
use crate::statement::is_function_word;
use crate::token::{Kind, Token, Tokens};

const NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";
/// Words that say nothing of which ones are counted. With any other, a number may be a part.
const NEUTRAL: &str = "all the its of in total altogether number count inventory mcp http \
    distinct is are was were has lists listed returned returns exposes exposed offers offered \
    advertises advertised provides serves found available discovered gave showed sent made used \
    tools/list";
/// With one of these before it, a number is a limit.
const LIMITS: &str = "most least than to limit budget cap maximum max allowed per step";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// It is said to be the total.
    Total,
    /// Nothing says that it is a part.
    Unqualified,
    Part,
}

pub struct Count {
    pub number: usize,
    pub extent: Extent,
    /// How many tools are named right after it, or else before it.
    pub tools_named: usize,
    pub statement: usize,
}

/// `noun` is in the singular and the plural.
pub fn of(prose: &Prose, noun: [&str; 2]) -> Vec<Count> {
    let mut counts = Vec::new();
    for (index, statement) in prose.reported() {
        let tokens = &statement.tokens;
        let names_it = |it: &Token| {
            let endings = ["_count", "Count", "/list"];
            let name = endings.iter().find_map(|end| it.text.strip_suffix(end));
            it.is(noun[0]) || it.is(noun[1]) || name.is_some_and(|name| noun.contains(&name))
        };
        let is_under_it = (prose.parent(statement)).is_some_and(|it| {
            it.tokens.len() <= 6 && it.tokens.has(|it| names_it(it) && !it.is(noun[0]))
        });
        for (place, token) in tokens.iter().enumerate() {
            let is_its_key = place == 0 && is_under_it && token.is("count total");
            if !(names_it(token) || is_its_key) || !token.is_asserted() {
                continue;
            }
            let before = || {
                (token.is(noun[0]) || token.is(noun[1])).then(|| before_the_noun(tokens, place))?
            };
            let count = after_a_label(tokens, place, noun).or_else(before);
            counts.extend(count.map(|(number, extent)| Count {
                number,
                extent,
                tools_named: match tools_in_a_row(tokens[place..].iter()) {
                    0 => tools_in_a_row(tokens[..place].iter().rev()),
                    after => after,
                },
                statement: index,
            }));
        }
    }
    counts
}

/// The length of the list of tools that starts within a few tokens.
fn tools_in_a_row<'a>(tokens: impl Iterator<Item = &'a Token<'a>>) -> usize {
    let list = tokens
        .enumerate()
        .skip_while(|(place, it)| *place < 4 && !it.is_tool);
    let list = list.take_while(|(_, it)| it.is_tool || it.is(", and"));
    list.filter(|(_, it)| it.is_tool).count()
}

/// A comma between digits that touch it parts thousands.
fn number(tokens: &[Token], place: usize) -> Option<usize> {
    let token = tokens.get(place)?;
    if token.kind != Kind::Number {
        return NUMBERS.split(' ').position(|word| token.is(word));
    }
    let joined = [place.saturating_sub(2), place]
        .into_iter()
        .find_map(|start| {
            let [high, comma, low] = tokens.onwards(start, 3) else {
                return None;
            };
            let is_one = comma.text == "," && high.end() + 1 == low.start() && low.text.len() == 3;
            is_one.then(|| format!("{}{}", high.text, low.text).parse().ok())?
        });
    joined.or(token.text.parse().ok())
}

fn is_neutral(token: &Token) -> bool {
    token.is(NEUTRAL)
}

/// `Tools (5)`, `Tool count: 5`, `Number of tools | 5`.
fn after_a_label(tokens: &[Token], label: usize, noun: [&str; 2]) -> Option<(usize, Extent)> {
    let mut before = tokens.before(label, 4).iter().rev();
    let starts_it = before
        .find(|it| !is_neutral(it))
        .is_none_or(|it| it.is_punctuation());
    let is_link = |it: &Token| it.is_separator() || it.is("( [") || is_neutral(it);
    let links = tokens.onwards(label + 1, 5).run(is_link);
    let (place, links) = (label + 1 + links, tokens.onwards(label + 1, links));
    let is_a_label = links.has_any("count inventory returned")
        || !tokens[label].is(noun[0]) && links.has(Token::is_punctuation);
    let is_alone = tokens.get(place + 1).is_none_or(|it| {
        it.is_punctuation() && !it.is("× +") || it.is("in total of") || it.is(noun[1])
    });
    // `Tools (7 found)` gives the total, and `Tools (2 called)` may give a part.
    let after = tokens.onwards(place + 1, 4);
    let remark = &after[..after.run(|it| !it.is_punctuation())];
    let is_of_all = !remark.is_empty()
        && remark.iter().all(is_neutral)
        && !remark.has_before(remark.len(), "mcp http");
    let is_qualified = matches!(remark, [word] if word.text.ends_with("ed") && !word.is(LIMITS));
    // `Tools: 1. find_city` begins a list, and `tools/list: 200` gives a status.
    let is_numbering = tokens.has_at(place, "1") && tokens.has_at(place + 1, ". )");
    let is_of_a_reply = tokens[label].text.contains('/');
    let count = number(tokens, place).filter(|it| !is_of_a_reply || *it < 100 && label == 0)?;
    let is_of_some = noun[0] == "tool"
        && (after.has_at(0, "of") || links.has_any("used") || remark.has_at(0, "used"));
    let extent = match is_alone || is_of_all {
        true if is_of_a_reply => Extent::Unqualified,
        true => Extent::Total,
        // `401 Unauthorized` is a status.
        false if is_qualified && count < 100 => Extent::Part,
        false => return None,
    };
    (starts_it && is_a_label && !is_numbering && !is_of_some).then_some((count, extent))
}

/// `lists 5 tools`, `2 of the 5 tools`, `5 tools in all`.
fn before_the_noun(tokens: &[Token], noun: usize) -> Option<(usize, Extent)> {
    let near = noun.checked_sub(1)?;
    let has_an_adjective = number(tokens, near).is_none()
        && tokens[near].kind == Kind::Word
        && (is_neutral(&tokens[near]) || tokens[near].text.starts_with(char::is_lowercase));
    let place = near.checked_sub(usize::from(has_an_adjective))?;
    let count = number(tokens, place)?;
    let (before, after) = (tokens.before(place, 3), tokens.onwards(noun + 1, 4));
    // In `2 tool calls` and `200 tools/list`, something else is counted.
    let is_compound =
        !tokens[noun].text.ends_with('s') && count != 1 || after.has_at(0, "call description");
    // `200 listing tools` starts with a status.
    let is_a_status = has_an_adjective && count == 200;
    if is_compound
        || is_a_status
        || before.has_any(LIMITS)
        || has_an_adjective && is_function_word(&tokens[near])
    {
        return None;
    }
    let mut rest = after
        .iter()
        .take_while(|it| !it.is_punctuation() && !it.is("and over"));
    let is_all = tokens.has_before(place, "all") && after.onwards(0, 2).iter().all(is_neutral);
    let ends_there =
        (is_all || rest.all(is_neutral)) && (!has_an_adjective || is_neutral(&tokens[near]));
    let is_of_some = tokens.has_before(place, "of") && !before.has_any("total");
    if is_of_some && tokens[noun].is("requests") {
        // `5 of 10 requests used`, but not `2 of 5 requests used HTTP/2`.
        let is_spent = after.has_at(0, "used") || before.has_any("used");
        let spent = number(tokens, place.checked_sub(2)?).filter(|_| is_spent && ends_there)?;
        return Some((spent, Extent::Total));
    }
    let is_led = (before.last()).is_none_or(|it| it.is_punctuation() || is_neutral(it));
    let is_a_page = tokens.before(place, 10).has_any("page called tools/call");
    let is_total = tokens.before(noun, 4).has_any("total") || after.has_any("total all");
    let extent = match (ends_there && is_led && !is_a_page, is_total) {
        (true, true) => Extent::Total,
        (true, false) => Extent::Unqualified,
        (false, _) => Extent::Part,
    };
    Some((count, extent))
}
