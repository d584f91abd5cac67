//! What a server's owner chooses about tasks.

use std::sync::Mutex;
use std::time::Duration;

use crate::model::tasks::Task;

#[derive(Default)]
pub struct Tasks {
    /// Those of the owner's file. Without one, a model writes them.
    pub given: Option<Vec<Task>>,
    pub caps: Caps,
    /// The check leaves here the tasks that are worth saving, also if it is stopped.
    pub kept: Mutex<Vec<Task>>,
}

#[derive(Clone, Copy)]
pub struct Caps {
    /// How many a model may write.
    pub tasks: usize,
    /// Of one try.
    pub turns: usize,
    pub calls: usize,
    /// Of all models together.
    pub tokens: u64,
    pub time: Duration,
}

impl Caps {
    pub const USUAL: Self = Self {
        tasks: 8,
        turns: 12,
        calls: 30,
        tokens: 1_000_000,
        time: Duration::from_secs(1_800),
    };
}

impl Default for Caps {
    fn default() -> Self {
        Self::USUAL
    }
}
