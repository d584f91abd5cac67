//! Takes each task to its result, and keeps the record up to date, as the user may stop the check.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::sync::PoisonError;

use coldconnect_golden::{Area, Check, Rewording, TaskResult};

use super::account::{self, Account};
use super::desk::Desk;
use super::judging::{self, Blame, Proof};
use super::panel::Panel;
use super::rewording::{self, MOST_DESCRIPTION_CHARS};
use crate::findings::tasks as findings;
use crate::findings::tasks::design::{Cause, Slip};
use crate::findings::tasks::server::{Fault, Voucher};
use crate::model::tasks::Task;
use crate::model::tasks::attempt::Attempt;
use crate::model::text::{shown, tool_name};
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::options::Event;
use crate::plans::check::record::Record;

/// A task, and the place of its entry in the record.
pub struct Listed {
    pub task: Task,
    pub place: usize,
}

pub struct Round<'r, 'c, 'a, 'g> {
    pub desk: &'r Desk<'c, 'a, 'g>,
    pub panel: &'r Panel<'a>,
    /// Proofs and tries, for the user who waits.
    done: Cell<usize>,
    listed: Cell<usize>,
    /// The new description of each tool that misleads, so that all its tasks try the same one.
    wordings: RefCell<HashMap<String, Option<String>>>,
    /// Whether all the tasks that use a tool have come to a result in this check.
    covered: RefCell<BTreeMap<(Check, String), bool>>,
}

impl<'r, 'c, 'a, 'g> Round<'r, 'c, 'a, 'g> {
    pub const UNFINISHED: &'static str = "The check stopped before this task was done.";

    pub fn new(desk: &'r Desk<'c, 'a, 'g>, panel: &'r Panel<'a>) -> Self {
        Self {
            desk,
            panel,
            done: Cell::default(),
            listed: Cell::default(),
            wordings: RefCell::default(),
            covered: RefCell::default(),
        }
    }

    async fn write<T>(&self, write: impl FnOnce(&Account, &mut Record) -> T) -> T {
        let mut caller = self.desk.caller().await;
        caller.findings();
        let Caller {
            session, record, ..
        } = &mut **caller;
        let account = Account {
            desk: self.desk,
            secrets: &session.transport.credentials.secrets,
        };
        record.models = self.panel.uses.borrow().clone();
        for reason in record.models.iter_mut().flat_map(|it| &mut it.reason) {
            *reason = account.reason(reason);
        }
        write(&account, record)
    }

    pub async fn note_the_models(&self) {
        self.write(|_, _| ()).await;
    }

    pub async fn skip(&self, what: &str, reason: &str) {
        (self.write(|_, record| _ = record.skip(Area::HappyPath, what, None, reason))).await;
    }

    pub fn tell(&self, step: &str) {
        let total = self.listed.get() * if self.panel.is_empty() { 1 } else { 2 };
        (self.desk.options.on_event)(Event::Progress {
            step: &shown(step, 100),
            done: self.done.get(),
            total: total.max(self.done.get() + 1),
        });
    }

    pub async fn open(&self) {
        self.note_the_models().await;
        for task in self.desk.options.tasks.given.iter().flatten() {
            self.list(task, Self::UNFINISHED).await;
        }
    }

    /// Gives the place of its entry.
    pub async fn list(&self, task: &Task, reason: &str) -> usize {
        self.listed.update(|it| it + 1);
        self.write(|account, record| {
            record.tasks.push(account.entry(task, reason));
            record.tasks.len() - 1
        })
        .await
    }

    /// It stays unverified.
    pub async fn leave(&self, Listed { task, place }: &Listed, reason: &str) {
        self.cover(Check::Task, task, false);
        (self.write(|account, record| record.tasks[*place] = account.entry(task, reason))).await;
    }

    /// For `--save-tasks`. It takes the place of one with its name.
    pub fn keep(&self, task: Task) {
        let mut kept =
            (self.desk.options.tasks.kept.lock()).unwrap_or_else(PoisonError::into_inner);
        kept.retain(|it| it.name != task.name);
        kept.push(task);
    }

    fn cover(&self, check: Check, task: &Task, is_decided: bool) {
        for step in task.steps() {
            *self
                .covered
                .borrow_mut()
                .entry((check, step.tool.clone()))
                .or_insert(true) &= is_decided;
        }
    }

    /// Also gives the reason that the task's entry now has.
    pub async fn prove(
        &self,
        Listed { task, place }: &Listed,
        voucher: Voucher,
    ) -> Result<(Proof, String), Stop> {
        self.tell(&format!("{}: replaying its solution", task.name));
        let proof = judging::prove(self.desk, task, voucher).await?;
        self.done.update(|it| it + 1);
        let is_decided = proof.flaw.is_none() || proof.fault.is_some();
        self.cover(Check::Task, task, is_decided);
        if is_decided {
            let proven = proof.flaw.is_none().then(|| task.digest());
            self.keep(Task {
                proven: proven.or(task.proven.clone()),
                ..task.clone()
            });
        }
        let reason = self.write(|account, record| {
            let unsteady = if proof.is_unsteady {
                " An earlier replay had failed in another way."
            } else {
                ""
            };
            let (result, reason) = match (
                proof
                    .flaw
                    .as_ref()
                    .map(|it| account.flaw(it, &proof.course.values)),
                &proof.fault,
            ) {
                (Some(flaw), Some(_)) => (
                    TaskResult::Server,
                    format!("{flaw} That happened in two replays without a model."),
                ),
                (Some(flaw), None) => (
                    TaskResult::Unverified,
                    format!("The task could not be proven. {flaw}{unsteady}"),
                ),
                (None, _) if !self.panel.is_empty() => {
                    (TaskResult::Unverified, Self::UNFINISHED.into())
                }
                (None, _) if proof.is_unsteady => (
                    TaskResult::Unverified,
                    "Its known solution failed in one replay, and worked in the next.".into(),
                ),
                (None, _) => (
                    TaskResult::Pass,
                    "Its known solution works. No model tried it.".into(),
                ),
            };
            let mut entry = account.entry(task, &reason);
            (entry.result, entry.proven) = (result, proof.flaw.is_none());
            entry.solution = account.solution(&proof);
            if let Some(fault) = &proof.fault {
                entry.tool = Some(tool_name(&fault.tool));
                record
                    .findings
                    .add([findings::failed(&entry.name, fault, &entry.reason)]);
            }
            record.tasks[*place] = entry;
            reason
        });
        let reason = reason.await;
        let reason = self.desk.for_a_model(&reason).await;
        Ok((proof, reason))
    }

    /// Gives a proven task to the models.
    pub async fn try_out(&self, Listed { task, place }: &Listed) -> Result<(), Stop> {
        let (desk, panel) = (self.desk, self.panel);
        self.tell(&format!("{}: the models try it", task.name));
        let mut tried =
            judging::attempts(desk, panel, task, &panel.present(), &desk.offers).await?;
        let blame = judging::blame(desk, panel, task, &mut tried).await?;
        let rewording = match &blame {
            Blame::Design(slip, _) => self.reword(task, slip, &tried).await?,
            _ => None,
        };
        let result = blame.result(&tried);
        self.cover(Check::Try, task, result != TaskResult::Unverified);
        self.done.update(|it| it + 1);
        self.write(|account, record| {
            let entry = &mut record.tasks[*place];
            entry.tries = account.tries(panel, task, &tried);
            (entry.result, entry.passed) = (result, passed(&tried));
            let count = format!("{} of {} passed.", entry.passed, entry.tries.len());
            let reason = match &blame {
                Blame::Nobody if result == TaskResult::Unverified => account::doubt(panel, &tried),
                Blame::Nobody if task.check.is_empty() || !desk.any_writes(&task.solution) => {
                    format!("{count} The answer held a value that only the server could give.")
                }
                Blame::Nobody => format!("{count} The change was read back."),
                Blame::Server(sent) => format!(
                    "Its known solution works, but a model took another way. {} That happened again without the model.",
                    account.ending(sent)
                ),
                Blame::Design(slip, models) => misled(slip, *models, rewording.as_ref(), &tried),
            };
            entry.reason = account.reason(&reason);
            entry.rewording = rewording.map(|(slip_at, description, again)| {
                let mut told = Rewording::default();
                (told.tool, told.passed) = (tool_name(&slip_at), passed(&again));
                told.description = account.text(&description, MOST_DESCRIPTION_CHARS);
                told.helped = has_helped(&tried, &again);
                told.tries = account.tries(panel, task, &again);
                told
            });
            let (tool, draft) = match &blame {
                Blame::Nobody => return,
                Blame::Server(sent) => {
                    let fault = Fault::new("call-failed", sent, sent);
                    (&sent.tool, findings::failed(&entry.name, &fault, &entry.reason))
                }
                Blame::Design(slip, models) => {
                    let better = entry.rewording.as_ref().filter(|it| it.helped);
                    let wording = better.map(|it| &*it.description);
                    (&slip.tool, findings::misleads(&entry.name, slip, *models, &entry.reason, wording))
                }
            };
            entry.tool = Some(tool_name(tool));
            record.findings.add([draft]);
        })
        .await;
        Ok(())
    }

    /// The same models try the task as often again, with a new description of the tool.
    async fn reword(
        &self,
        task: &Task,
        slip: &Slip,
        tried: &[Attempt],
    ) -> Result<Option<Reworded>, Stop> {
        let (desk, panel) = (self.desk, self.panel);
        self.tell(&format!("{}: trying new wording", task.name));
        let known = self.wordings.borrow().get(&slip.tool).cloned();
        let wording = match known {
            Some(known) => known,
            None => rewording::suggest(desk, panel, task, slip, tried).await,
        };
        (self.wordings.borrow_mut()).insert(slip.tool.clone(), wording.clone());
        let Some(wording) = wording else {
            return Ok(None);
        };
        let offers = rewording::reworded(&desk.offers, &slip.tool, &wording);
        let models = Vec::from_iter(tried.iter().map(|it| it.model));
        let again = judging::attempts(desk, panel, task, &models, &offers).await?;
        Ok(Some((slip.tool.clone(), wording, again)))
    }

    /// A baseline's entry for a tool is stale only if each task that uses the tool came to a result.
    pub async fn close(&self) {
        let covered = self.covered.take();
        self.write(|_, record| {
            for ((check, name), _) in covered.iter().filter(|(_, is_covered)| **is_covered) {
                if let Some(tool) = self.desk.tool(name) {
                    record.ran(*check, Some(tool));
                }
            }
        })
        .await;
    }
}

/// A tool, its new description, and the tries with that.
type Reworded = (String, String, Vec<Attempt>);

fn passed(attempts: &[Attempt]) -> usize {
    attempts.iter().filter(|it| it.failure.is_none()).count()
}

fn has_helped(before: &[Attempt], after: &[Attempt]) -> bool {
    passed(after) > passed(before)
}

fn misled(slip: &Slip, models: usize, rewording: Option<&Reworded>, tried: &[Attempt]) -> String {
    let who = match models {
        1 => "in each of its tries, one model".into(),
        _ => format!("{models} models"),
    };
    let proof = match slip.cause {
        Cause::Unknown(_) => " No tool that reads returns it.",
        _ => "",
    };
    let experiment = match rewording {
        None => "No model suggested a new description.".into(),
        Some((_, _, again)) => format!(
            "A new description {}: {} of {} passed with it, and {} without.",
            if has_helped(tried, again) {
                "helped"
            } else {
                "did not help"
            },
            passed(again),
            again.len(),
            passed(tried)
        ),
    };
    format!(
        "Its known solution works, but {who} {}.{proof} {experiment}",
        slip.what_was_done()
    )
}
