//! Whether two failures have one cause.

use coldconnect_servers::Role;

use crate::evidence::leads::Purpose;
use crate::evidence::trail::Trail;
use crate::judge::Failure;
use crate::judge::rule::Rule;

/// A message without what differs from one scenario to the next: quotes, asides, numbers, URLs,
/// the names of tools, and HTTP methods.
pub(crate) fn shape(message: &str) -> Vec<&str> {
    let unquoted = message.split('"').step_by(2);
    let varies = |word: &&str| {
        word.contains("://")
            || word.contains(|c: char| c.is_ascii_digit() || c == '_')
            || ["GET", "POST", "DELETE"].contains(word)
    };
    let outside = unquoted.flat_map(|text| text.split(['(', ')']).step_by(2));
    let words = outside.flat_map(str::split_whitespace);
    let words = words.map(|word| word.trim_matches([',', ';', ':', '.']));
    (words.filter(|word| !word.is_empty() && !varies(word))).collect()
}

/// What a program did wrong, apart from where it did it.
#[derive(Clone)]
pub(super) struct Mistake {
    rule: Rule,
    shape: String,
    /// What each offending request was for. Sign-in endpoints have no purpose of their own.
    steps: Vec<Option<Purpose>>,
}

impl Mistake {
    pub fn of(failure: &Failure, trail: &Trail) -> Self {
        let requests = (failure.requests.iter()).filter_map(|index| trail.requests.get(*index));
        let steps = requests.map(|request| match request.purpose {
            _ if request.exchange.role == Role::SignIn => None,
            Purpose::OtherIssuer => Some(Purpose::ListedIssuer),
            purpose => Some(purpose),
        });
        Self {
            rule: failure.rule,
            shape: shape(&failure.message).join(" "),
            steps: steps.collect(),
        }
    }

    /// A secret that leaks at a step where it otherwise does not is a new mistake.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.rule, &self.shape) == (other.rule, &other.shape)
            && self.steps.iter().all(|step| other.steps.contains(step))
    }
}
