//! Whether ordinary awkward text gets through a write and a search.

use serde_json::Value;

use super::{Cycle, speaks_of};
use crate::findings::life_cycle;
use crate::model::exchange::{Answer, Exchange};
use crate::model::{error_text, words};
use crate::plans::check::caller::Stop;
use crate::plans::check::names::marks;
use crate::plans::check::writes::arguments::{AWKWARD, try_to_put};
use crate::plans::check::writes::kit::{Shape, Way};

const OF_A_SYNTAX: &str = "boolean expression fts fts5 glob jql lucene operator pattern regex regexp regular sql syntax wildcard";
const OF_REWRITING: &str = "ascii escape escaped html normalise normalised normalize normalized sanitise sanitised sanitize sanitized slug strip stripped";

/// A refusal in the server's own words is lawful. This is a parser's or a runtime's.
pub fn has_thrown(exchange: &Exchange) -> bool {
    const SIGNS: [&str; 11] = [
        "codec can t",
        "incorrect string value",
        "invalid regular expression",
        "multiple repeat",
        "nested repetition",
        "nothing to repeat",
        "syntax error",
        "traceback most recent",
        "unexpected token",
        "unrecognized token",
        "unterminated",
    ];
    let said = error_text::words_of(&exchange.text);
    exchange.answer == Answer::Crash
        || error_text::is_an_exception(&exchange.text)
        || SIGNS.iter().any(|it| words::has_phrase(&said, it))
}

fn texts<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|it| texts(it, found)),
        Value::Object(fields) => fields.values().for_each(|it| texts(it, found)),
        _ => {}
    }
}

/// The awkward words that `text` has lost after `mark`. None where that cannot be told: the text is
/// cut short, is made into a slug, or is escaped for display.
fn damage(text: &str, mark: &str, is_for_display: bool) -> Option<Vec<&'static str>> {
    let text = text.to_lowercase();
    let (last, words) = AWKWARD.split_last()?;
    let rest = text.split_once(mark)?.1.lines().next()?;
    let between = rest.split_once(&format!(" {last}"))?.0;
    let is_escaped = between.contains('\\') || is_for_display && between.contains('&');
    let between = between.replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    (!is_escaped).then(|| {
        words
            .iter()
            .copied()
            .filter(|it| !between.contains(it))
            .collect()
    })
}

impl Cycle<'_, '_, '_> {
    /// By the latest readings.
    pub(super) fn judge_the_text(&mut self, writer: &Shape, arguments: &Value) {
        let mut sent = Vec::new();
        texts(arguments, &mut sent);
        let awkward = sent
            .into_iter()
            .filter(|it| it.contains(AWKWARD[0]) && !speaks_of(writer, OF_REWRITING));
        for mark in awkward.flat_map(marks) {
            let mut verdicts = Vec::new();
            for sight in self.sights.iter().filter(|it| it.shows()) {
                let mut shown = Vec::new();
                texts(&sight.record, &mut shown);
                verdicts.extend(
                    shown
                        .iter()
                        .filter_map(|it| Some((damage(it, &mark, sight.data.is_string())?, sight))),
                );
            }
            // One tool that has it whole shows that it is stored whole.
            if let Some((lost, sight)) = verdicts
                .first()
                .filter(|_| verdicts.iter().all(|it| !it.0.is_empty()))
            {
                let draft = life_cycle::mangled(writer.tool(), lost, &sight.tool, &sight.exchange);
                return self.accuse(writer, draft);
            }
        }
    }

    /// The same call has worked with plain text.
    pub(super) async fn confirm_the_throw(
        &mut self,
        shape: &Shape<'_>,
        arguments: &Value,
    ) -> Result<(), Stop> {
        let again = self
            .call(
                "A call with quotes and other ordinary signs",
                shape,
                arguments,
            )
            .await?;
        if let Some(exchange) = again.filter(|it| !it.has_worked(shape.tool()) && has_thrown(it)) {
            self.accuse(shape, life_cycle::throws(shape.tool(), &exchange));
        }
        Ok(())
    }

    pub(super) async fn search(&mut self) -> Result<(), Stop> {
        let has_answered = self
            .sights
            .iter()
            .filter(|it| it.way >= Way::Search && it.exchange.result().is_some());
        let searches =
            Vec::from_iter(has_answered.map(|it| (self.reader(it), it.arguments.clone())));
        for (shape, mut arguments) in searches {
            let Some(query) = shape.query().filter(|_| !speaks_of(shape, OF_A_SYNTAX)) else {
                continue;
            };
            for words in [AWKWARD[0], AWKWARD[1], AWKWARD[5]] {
                try_to_put(shape, query, &mut arguments, words.into());
                let exchange = self
                    .call("A search for ordinary words", shape, &arguments)
                    .await?;
                if exchange.is_some_and(|it| !it.has_worked(shape.tool()) && has_thrown(&it)) {
                    self.confirm_the_throw(shape, &arguments).await?;
                    break;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"M c++ it's "so" 50% ПРИВЕТ 東京 fin"#, Some(vec![]))]
    #[case(r#"m c++ it’s “so” 50% привет 東京 fin"#, Some(vec![]))]
    #[case(r#"m c   it's "so" 50% ?????? ?? fin"#, Some(vec!["c++", "привет", "東京"]))]
    #[case(r#"m c++ it&#39;s "so" 50% привет 東京 fin"#, Some(vec!["it's"]))]
    #[case(r#"m c++ it\'s "so" 50% привет 東京 fin"#, None)]
    #[case("m c++ it's", None)]
    #[case("m-c-its-so-50-fin", None)]
    fn only_a_whole_text_is_judged(#[case] text: &str, #[case] expected: Option<Vec<&str>>) {
        assert_eq!(damage(text, "m", false), expected);
    }
}
