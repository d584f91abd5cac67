//! Which tools are called, and why the others are not.

use std::time::Duration;

use serde_json::Value;

use super::options::Options;
use super::writes::verbs::{self, Writing};
use crate::model::tools::arguments::Arguments;
use crate::model::tools::tool::Tool;
use crate::model::tools::{safety, schema};
use crate::model::words;
use crate::session::mirror::has_valid_marks;

pub const NO_CALLS: &str = "No tool is called under --no-calls.";
const REACHES_OUT: &str = "It may send, pay, invite or publish, which cannot be taken back. To call it, give --allow-writes its exact name.";
const QUICK: Duration = Duration::from_secs(3);

/// A tool that may be called.
pub struct Callable<'a> {
    pub tool: &'a Tool,
    /// None for a tool that only reads.
    pub writing: Option<Writing>,
    /// Why it may be called.
    pub ground: &'static str,
    /// Whether anyone has said that it only reads.
    pub is_vouched_for: bool,
    /// Set by its first call, unless that showed that no other call would tell anything.
    pub base: Option<Base>,
    /// The arguments with which it has asked for more than a plain client gives.
    pub wants_more: Option<Value>,
    /// Those to try, while the first of them is on its way.
    pub tries: Option<Vec<Arguments>>,
}

/// The arguments from which each later call differs in one input.
pub struct Base {
    pub arguments: Value,
    pub worked: bool,
    pub crashed: bool,
    /// Whether even their result read like a failure.
    pub read_like_a_failure: bool,
    pub took: Duration,
}

/// Why a tool is not called.
pub enum Uncalled {
    /// Nothing speaks against a call, and nobody has vouched for the tool.
    Unmarked,
    Because(String),
}

impl Uncalled {
    pub fn reason(&self) -> &str {
        match self {
            Self::Unmarked => {
                "It is not marked readOnlyHint: true. If it only reads, mark it, or name it with --assume-read-only."
            }
            Self::Because(reason) => reason,
        }
    }
}

impl<'a> Callable<'a> {
    pub fn of(tool: &'a Tool, is_stateless: bool, options: &Options) -> Result<Self, Uncalled> {
        let obstacle = if !options.makes_calls {
            Some(NO_CALLS)
        } else if tool.input_schema_flaw().is_some() {
            Some("Its inputSchema cannot be read.")
        } else if tool.needs_a_task() {
            Some("It can be called only as a task.")
        } else if is_stateless && !has_valid_marks(tool) {
            Some("Its x-mcp-header marks are invalid, so no client may call it.")
        } else {
            None
        };
        if let Some(obstacle) = obstacle {
            return Err(Uncalled::Because(obstacle.into()));
        }
        let voucher = match tool.hint("readOnlyHint") {
            Some(true) => Some("It is marked read-only."),
            None if (options.assumes_read_only)(&tool.name) => Some("--assume-read-only names it."),
            _ => None,
        };
        let (is_throwaway, doubt) = (options.is_throwaway(), safety::doubt_about(tool));
        let (writing, ground) = match (doubt, voucher) {
            (None, Some(voucher)) => (None, voucher),
            (doubt, _) if is_throwaway || (options.allows_writes)(&tool.name) => {
                let reads = match voucher {
                    // A mere mention is no reason to treat a marked tool as one that writes.
                    Some(_) => safety::may_only_read(tool) && !verbs::speaks_of_loss(tool),
                    None => {
                        verbs::is_named_to_read(tool)
                            && (doubt.is_none()
                                || is_throwaway
                                || verbs::only_mentions_an_effect(tool))
                    }
                };
                if !(reads || is_throwaway || options.names_exactly(&tool.name))
                    && verbs::reaches_out(tool)
                {
                    return Err(Uncalled::Because(REACHES_OUT.into()));
                }
                let ground = match is_throwaway {
                    true => "Nothing lasts under --throwaway.",
                    false => "--allow-writes names it.",
                };
                ((!reads).then(|| verbs::kind(tool)), ground)
            }
            (None, None) => return Err(Uncalled::Unmarked),
            (Some(doubt), _) => {
                let reason =
                    format!("{doubt} If a call does no harm, allow it with --allow-writes.");
                return Err(Uncalled::Because(reason));
            }
        };
        Ok(Self {
            tool,
            writing,
            ground,
            is_vouched_for: voucher.is_some(),
            base: None,
            wants_more: None,
            tries: None,
        })
    }

    /// The same, before any call.
    pub fn anew(&self) -> Self {
        Self {
            base: None,
            wants_more: None,
            tries: None,
            ..*self
        }
    }

    pub fn writes(&self) -> bool {
        self.writing.is_some()
    }

    /// Such a tool gets one call for each thing that it may act on, and no other.
    pub fn may_destroy(&self) -> bool {
        self.writing > Some(Writing::Adds)
    }

    pub fn working_arguments(&self) -> Option<&Value> {
        (self.base.as_ref()).and_then(|base| base.worked.then_some(&base.arguments))
    }

    /// Tools that need no input come first, as their results hold the ids that others need. The
    /// plainest lead, as a change that is made only once shows only in what was read before it.
    pub fn turn(&self) -> (usize, bool, bool) {
        let name = self.tool.name_words();
        (
            schema::required(self.tool.input_schema()).count(),
            !name
                .iter()
                .any(|word| words::is_among(word, &["count", "list", "search"])),
            !name.iter().any(|word| words::is_retrieval_verb(word)),
        )
    }

    /// Whether it can be called again and again, to see what other calls have changed.
    pub fn is_quick(&self) -> bool {
        (self.base.as_ref()).is_some_and(|base| base.worked && base.took < QUICK)
    }
}
