//! What a tool did with an empty text, where its schema allows one.

use coldconnect_golden::Code;

use super::calls::breakdown;
use super::draft::Draft;
use super::results::of_a_call;
use crate::model::exchange::Exchange;
use crate::model::tools::tool::Tool;
use crate::model::{error_text, words};

pub const CAUSE: &str = "empty-text";

/// A refusal is as good as a result, unless it is a slip of the program.
pub fn review(tool: &Tool, input: &str, what: &str, exchange: &Exchange) -> Option<Draft> {
    let is_meant = |it: &String| words::is_among(it, &["blank", "empty", "must", "required"]);
    let has_thrown = !exchange.has_worked(tool)
        && error_text::is_an_exception(&exchange.text)
        && !error_text::words_of(&exchange.text).iter().any(is_meant);
    let thrown = || {
        let note = format!("{what}, which its schema allows, made it throw.");
        has_thrown.then(|| of_a_call(Code::BadInputCrash, CAUSE, note, tool, exchange))
    };
    let draft = breakdown(exchange, CAUSE, what, Some(tool)).or_else(thrown);
    draft.map(|it| it.of(input))
}
