//! Whether a text names the software that made the visit.

use crate::Prose;
use crate::statement::Form;
use crate::token::{Kind, Quoting, Token, Tokens, is_among};

const LABELS: &str = "client user-agent software probe tooling";
const KNOWN: &str = "curl wget httpie httpx urllib aiohttp reqwest axios undici sdk inspector \
    mcporter fastmcp postman python python's node node.js deno script scripted";

/// `own_names` are those that the program gave the server.
pub fn is_named(prose: &Prose, own_names: &[&str]) -> bool {
    let mut statements = prose.statements.iter().enumerate();
    statements.any(|(number, statement)| {
        let tokens = &statement.tokens;
        let asks =
            statement.form == Form::Heading || statement.ends_in("?") || statement.ends_in(":");
        let is_answered = asks
            && tokens.len() <= 8
            && !tokens.has_any("registration id")
            && (prose.statements.get(number + 1)).is_some_and(|it| {
                !it.is_a_title && (statement.ends_in("?") || !it.tokens.has_at(1, ":"))
            });
        let is_it = |place: usize| {
            let token = &tokens[place];
            let product = token.text.split('/').next().unwrap_or_default();
            let is_known = is_among(product, KNOWN)
                && token.quoting != Quoting::Speech
                && !statement.is_advice();
            // `using Acme 1.2`
            let is_used = tokens.before(place, 3).has_any("using used via through")
                && !token.is("protocol version tls oauth http")
                && tokens
                    .get(place + 1)
                    .is_some_and(|it| it.version_parts() > 1);
            let is_labelled = token.is(LABELS) && (is_answered || has_a_value(tokens, place));
            token.kind == Kind::Word
                && (own_names.iter().any(|it| it.eq_ignore_ascii_case(product))
                    || is_known
                    || is_used
                    || is_labelled)
        };
        (0..tokens.len()).any(is_it)
    })
}

/// `Client: ours`, `| Client used | ours |`, `my client was ours`, `ours as my client`.
fn has_a_value(tokens: &[Token], label: usize) -> bool {
    let goes_on = tokens.has_at(label + 1, "used software name named library");
    let after = tokens.onwards(label + 1 + usize::from(goes_on), 5);
    let is_mine = tokens.has_before(label, "my our the")
        && (after.has_at(0, "is was") || tokens.before(label, 2).has_any("as"));
    let value = after.iter().find(|it| !it.is_punctuation());
    is_mine
        || after.first().is_some_and(Token::is_separator)
            && value.is_some_and(|it| !it.is("none null unknown n/a"))
}
