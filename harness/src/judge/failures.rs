//! What a check finds.

use std::cmp::Ordering;
use std::fmt::Display;

use coldconnect_golden::Code;
use coldconnect_servers::Event;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rule::Rule;
use crate::base::text::clipped;
use crate::evidence::request::Request;

/// More failures of one rule than this add nothing.
const MOST_FAILURES_A_RULE: usize = 20;
/// Far more than is shown, so that a credential is still whole when it is redacted.
const MOST_CHARACTERS_KEPT: usize = 20_000;

/// One way in which a rule was broken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub rule: Rule,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The offending requests, as indexes into `wire`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<usize>,
    /// The baseline's reason, if it excuses this failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// It is a fault only if the program had seen the reply that amounts to this event.
    #[serde(skip)]
    pub presumes: Option<Event>,
}

/// Something that a rule asks about, and that could not be read with certainty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NotJudged {
    pub rule: Rule,
    pub message: String,
    /// The rule may be broken for all that is known, so the scenario cannot pass.
    #[serde(skip)]
    pub bars_a_pass: bool,
}

/// The failures of one rule.
pub(super) struct Failures {
    rule: Rule,
    pub found: Vec<Failure>,
    pub unread: Vec<NotJudged>,
}

/// A failure that was just added, and can still be given details.
pub(super) struct Added<'a>(Option<&'a mut Failure>);

impl Failures {
    pub fn of(rule: Rule) -> Self {
        Self {
            rule,
            found: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub fn add(&mut self, message: impl Display) -> Added<'_> {
        if self.is_full() {
            return Added(None);
        }
        self.found.push(Failure {
            rule: self.rule,
            message: kept(message),
            expected: None,
            actual: None,
            requests: Vec::new(),
            known: None,
            presumes: None,
        });
        Added(self.found.last_mut())
    }

    /// One failure for all of `requests`, if there are any.
    pub fn add_for<'r>(
        &mut self,
        requests: impl IntoIterator<Item = &'r Request<'r>>,
        message: impl Fn(&Request) -> String,
    ) -> Added<'_> {
        let requests: Vec<_> = requests.into_iter().collect();
        let message = match requests[..] {
            [] => return Added(None),
            [only] => message(only),
            [first, ..] => format!("{} (and {} more)", message(first), requests.len() - 1),
        };
        self.add(message).at(requests)
    }

    /// Records what is neither a pass nor a failure.
    pub fn not_judged(&mut self, message: impl Display) {
        let message = match self.unread.len().cmp(&MOST_FAILURES_A_RULE) {
            Ordering::Less => kept(message),
            Ordering::Equal => "more besides".to_owned(),
            Ordering::Greater => return,
        };
        if self.unread.iter().all(|it| it.message != message) {
            let rule = self.rule;
            self.unread.push(NotJudged {
                rule,
                message,
                bars_a_pass: false,
            });
        }
    }

    /// Runs a check whose failures do not count if `later` is true of the server. The golden file
    /// is too old to say whether it is, so they leave the rule undecided.
    pub fn unless_true(&mut self, later: Option<Code>, check: impl FnOnce(&mut Self)) {
        let Some(code) = later else {
            return check(self);
        };
        let mut trial = Self::of(self.rule);
        check(&mut trial);
        if !trial.found.is_empty() {
            let since = code.about().since;
            self.unread.push(NotJudged {
                rule: self.rule,
                message: format!(
                    "the golden file is older than {code}, and cannot say whether that is true here; \
                     set its written_for to {since}, and owe or tolerate the code if it is"
                ),
                bars_a_pass: true,
            });
        }
    }

    pub fn is_full(&self) -> bool {
        self.found.len() >= MOST_FAILURES_A_RULE
    }
}

impl Added<'_> {
    pub fn at<'r>(mut self, requests: impl IntoIterator<Item = &'r Request<'r>>) -> Self {
        if let Some(failure) = &mut self.0 {
            failure
                .requests
                .extend(requests.into_iter().map(|request| request.index));
        }
        self
    }

    /// It is a fault only in the knowledge of the reply that amounts to `event`.
    pub fn presuming(self, event: Event) {
        if let Some(failure) = self.0 {
            failure.presumes = Some(event);
        }
    }

    pub fn differs(mut self, expected: impl Display, actual: impl Display) -> Self {
        if let Some(failure) = &mut self.0 {
            failure.expected = Some(kept(expected));
            failure.actual = Some(kept(actual));
        }
        self
    }
}

fn kept(text: impl Display) -> String {
    clipped(&text.to_string(), MOST_CHARACTERS_KEPT)
}
