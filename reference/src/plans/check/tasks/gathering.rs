//! Gets the tasks, from the owner or from a model, and proves each before use.

use std::collections::HashSet;

use super::judging::{self, Proof};
use super::round::{Listed, Round};
use super::writing::{self, MOST_SAMPLE_CHARS, Proposals, Writer};
use crate::findings::tasks::server::Voucher;
use crate::model::tasks::Task;
use crate::model::tasks::attempt::Flaw;
use crate::model::text::clipped;
use crate::plans::check::caller::Stop;

/// A model writes the tasks, and mends them once.
const TURNS_OF_A_WRITER: usize = 2;

/// Gives those that models are to try.
pub async fn of_the_owner(
    round: &Round<'_, '_, '_, '_>,
    tasks: &[Task],
) -> Result<Vec<Listed>, Stop> {
    let mut proven = Vec::new();
    for (place, task) in tasks.iter().enumerate() {
        let listed = Listed {
            task: task.clone(),
            place,
        };
        let voucher = match task.has_worked_before() {
            true => Voucher::Proof,
            false => Voucher::Owner,
        };
        round.keep(task.clone());
        let why =
            judging::giveaway(round.desk, task).or_else(|| judging::obstacle(round.desk, task));
        match why {
            Some(why) => round.leave(&listed, &why).await,
            None if round.prove(&listed, voucher).await?.0.flaw.is_none() => proven.push(listed),
            None => {}
        }
    }
    proven.retain(|_| !round.panel.is_empty());
    Ok(proven)
}

/// The tasks of one model.
#[derive(Default)]
struct Batch {
    proven: Vec<Listed>,
    /// Those that the model may still mend.
    unproven: Vec<Listed>,
    /// The names of those that need no mending.
    settled: HashSet<String>,
    seen: HashSet<(String, String)>,
    complaints: Vec<String>,
}

/// The first model that writes a task of any use is the only one that is asked.
pub async fn of_a_model(round: &Round<'_, '_, '_, '_>) -> Result<Vec<Listed>, Stop> {
    let (desk, panel) = (round.desk, round.panel);
    let mut models = panel.present();
    if desk.kit.callables().next().is_none() {
        round.skip("users' tasks", "No tool may be called.").await;
        return Ok(Vec::new());
    } else if models.is_empty() {
        round
            .skip("users' tasks", "No model could be asked to write them.")
            .await;
        return Ok(Vec::new());
    }
    models.sort_by_key(|it| !panel.is_qualified(*it));
    let talk = writing::talk(desk, &writing::samples(desk).await?);
    let mut batch = Batch::default();
    for model in models {
        let mut writer = Writer::new(model, talk.clone());
        let mut why = "none of them could be used".to_owned();
        for _ in 0..TURNS_OF_A_WRITER {
            round.tell(&format!("{} writes tasks", panel.name(model)));
            let proposals = writer.propose(panel).await;
            round.note_the_models().await;
            match proposals {
                Ok(proposals) => batch.take(round, &writer, proposals).await?,
                Err(failure) => {
                    why = failure;
                    break;
                }
            }
            if batch.complaints.is_empty() && !batch.settled.is_empty() {
                break;
            }
            writer.complain(&std::mem::take(&mut batch.complaints));
        }
        if !batch.settled.is_empty() {
            break;
        }
        let why = format!(
            "{} was asked to write them, but {why}. You can write your own, for --tasks.",
            panel.name(model)
        );
        round.skip("users' tasks", &why).await;
    }
    Ok(batch.proven)
}

impl Batch {
    async fn take(
        &mut self,
        round: &Round<'_, '_, '_, '_>,
        writer: &Writer,
        proposals: Proposals,
    ) -> Result<(), Stop> {
        let (desk, most) = (round.desk, round.desk.options.tasks.caps.tasks);
        let voucher = match round.panel.is_qualified(writer.model) {
            true => Voucher::Model,
            false => Voucher::Nobody,
        };
        let mut mendable = std::mem::take(&mut self.unproven);
        // Those that are dropped cost no call, but a model can write any number of them.
        for proposal in proposals.into_iter().take(most.saturating_mul(2)) {
            let checked = proposal.and_then(|task| match judging::giveaway(desk, &task) {
                Some(why) => Err((task.name, why)),
                None => Ok(task),
            });
            let mut task = match checked {
                Ok(task) => task,
                Err((name, why)) => {
                    let (name, why) = (clipped(&name, 100), super::sentence(&clipped(&why, 300)));
                    round
                        .skip(
                            &format!("the proposed task {name:?}"),
                            &format!("It was dropped. {why}"),
                        )
                        .await;
                    self.complaints.push(format!("{name}: {why}"));
                    continue;
                }
            };
            if !self.seen.insert((task.request.clone(), task.digest())) {
                continue;
            }
            let earlier = mendable.iter().position(|it| it.task.name == task.name);
            let place = match earlier.map(|it| mendable.swap_remove(it)) {
                Some(earlier) => earlier.place,
                None if self.settled.len() + self.unproven.len() + mendable.len() >= most => {
                    continue;
                }
                None => {
                    if self.settled.contains(&task.name)
                        || self.unproven.iter().any(|it| it.task.name == task.name)
                    {
                        task.name = format!("{}-{}", clipped(&task.name, 80), self.seen.len());
                    }
                    round.list(&task, Round::UNFINISHED).await
                }
            };
            let listed = Listed { task, place };
            let complaint = match judging::obstacle(desk, &listed.task) {
                Some(why) => {
                    round.leave(&listed, &why).await;
                    why
                }
                None => {
                    let (proof, why) = round.prove(&listed, voucher).await?;
                    if proof.flaw.is_none() || proof.fault.is_some() {
                        self.settled.insert(listed.task.name.clone());
                        self.proven.extend(proof.flaw.is_none().then_some(listed));
                        continue;
                    }
                    why + &results(round, &proof).await
                }
            };
            self.complaints
                .push(format!("{}: {complaint}", listed.task.name));
            self.unproven.push(listed);
        }
        self.unproven.append(&mut mendable);
        Ok(())
    }
}

/// What the calls returned, which the model had to guess.
async fn results(round: &Round<'_, '_, '_, '_>, proof: &Proof) -> String {
    let last = match &proof.flaw {
        Some(Flaw::Unsaved(sent, _) | Flaw::Unmet(_, sent, _)) => Some(sent),
        Some(Flaw::AlreadyTrue(_)) => proof.course.before.last(),
        _ => None,
    };
    let mut told = String::new();
    for sent in proof
        .course
        .setup
        .iter()
        .chain(&proof.course.solution)
        .chain(last)
    {
        let text = clipped(&round.desk.for_a_model(&sent.text).await, MOST_SAMPLE_CHARS);
        told += &format!("\n{} returned: {text}", sent.tool);
    }
    told
}
