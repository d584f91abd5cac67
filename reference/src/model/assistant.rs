//! A language model that may call tools, whoever provides it. The command line brings the real ones.

use std::pin::Pin;

use serde_json::{Map, Value};

pub type Answer<'a> = Pin<Box<dyn Future<Output = Result<Turn, Failure>> + Send + 'a>>;

pub trait Assistant: Send + Sync {
    /// As the user gave it: `provider::name`.
    fn name(&self) -> &str;

    /// Who receives everything in a talk: a host, with its port unless that is 443.
    fn host(&self) -> &str;

    /// What no output and no talk may hold.
    fn key(&self) -> Option<&str> {
        None
    }

    /// The model's next turn. A short rate limit has been waited out before this fails.
    fn answer<'a>(&'a self, talk: &'a Talk) -> Answer<'a>;
}

/// All that a model is told. It remembers nothing between two turns.
#[derive(Clone, Debug)]
pub struct Talk {
    pub system: String,
    pub tools: Vec<Offer>,
    pub messages: Vec<Message>,
    /// The most that one turn may write, with its thinking.
    pub max_tokens: u32,
}

impl Talk {
    pub fn new(system: impl Into<String>, tools: Vec<Offer>, request: impl Into<String>) -> Self {
        Self {
            system: system.into(),
            tools,
            messages: vec![Message::User(request.into())],
            max_tokens: 8192,
        }
    }
}

/// A tool under its own name and schema. The assistant fits both to what its provider takes.
#[derive(Clone, Debug)]
pub struct Offer {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    Model(Turn),
    /// One text for each call of the turn before, in the order of those calls.
    Results(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<Call>,
    pub tokens: Tokens,
    /// Whether the limit on tokens ended it.
    pub is_cut_off: bool,
    /// What the provider must be sent back, such as the calls' ids and the signatures of thoughts.
    pub opaque: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The model's text, which may name no tool that was offered.
    pub tool: String,
    pub arguments: Map<String, Value>,
}

/// As the provider counts them. Where it does not, they are estimated, so that a cap still holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    /// About how many a text of this length has.
    pub fn estimate(bytes: usize) -> u64 {
        bytes.div_ceil(4) as u64
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }
}

/// Why there is no turn. Each text is short and holds no key, but may quote the provider.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the model wrote a call whose arguments are cut off, or are no JSON object")]
    BrokenCall,
    #[error("the provider refused the key: {0}")]
    KeyRefused(String),
    #[error("the provider's rate limit did not lift: {0}")]
    RateLimited(String),
    #[error("the model's host cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model did not answer within {0} s")]
    TimedOut(u64),
    /// An unknown model, a schema that it does not take, or a talk that is too long.
    #[error("the provider refused the request: {0}")]
    Rejected(String),
    #[error("the provider's reply cannot be used: {0}")]
    BadReply(String),
}

impl Failure {
    /// Whether any other talk with this model would end the same way.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::KeyRefused(_) | Self::RateLimited(_) | Self::Unreachable(_)
        )
    }
}
