//! The area `happy-path`: whether an assistant can do a user's tasks. A model proposes, and code
//! decides.

mod account;
mod desk;
mod discretion;
mod experiments;
mod gathering;
mod judging;
mod panel;
mod qualifying;
mod rewording;
mod round;
pub mod settings;
mod trial;
mod writing;

use std::collections::BTreeSet;

use coldconnect_golden::{Area, Check};
use futures_util::future::join_all;
use futures_util::stream::{self, TryStreamExt};

use self::desk::Desk;
use self::panel::{Panel, size_of_a_talk};
use self::round::Round;
use super::caller::{Caller, Stop};
use super::options::{Event, Options};
use super::steps::Step;
use crate::model::assistant::{Talk, Tokens};
use crate::model::tasks::sent::Sent;
use crate::model::tools::tool::Tool;

const TRYING: &str = include_str!("prompts/trying.txt");
const READING_TASKS_AT_ONCE: usize = 3;
/// What a dry run reckons with.
const USUAL_TURNS: u64 = 4;
const USUAL_TOKENS_OF_A_TURN: u64 = 250;

pub async fn test<'a>(caller: &mut Caller<'a, '_>, tools: &'a [Tool]) -> Result<(), Stop> {
    let options = caller.options;
    announce(options, "go");
    let desk = Desk::new(caller, tools);
    let panel = Panel::new(&options.models, options.tasks.caps);
    let round = Round::new(&desk, &panel);
    round.open().await;
    if !panel.is_empty() {
        round.tell("each model tries a built-in task");
        join_all((0..options.models.len()).map(|it| qualifying::qualify(&panel, it))).await;
        round.note_the_models().await;
    }
    let proven = match &options.tasks.given {
        Some(tasks) => gathering::of_the_owner(&round, tasks).await?,
        None => gathering::of_a_model(&round).await?,
    };
    let (reading, writing): (Vec<_>, Vec<_>) =
        proven.iter().partition(|it| desk.only_reads(&it.task));
    let reading = stream::iter(reading.into_iter().map(Ok));
    (reading
        .map_ok(|it| round.try_out(it))
        .try_buffer_unordered(READING_TASKS_AT_ONCE))
    .try_collect::<()>()
    .await?;
    for task in writing {
        round.try_out(task).await?;
    }
    round.close().await;
    Ok(())
}

/// Asks no model, and calls no tool.
pub async fn estimate<'a>(caller: &mut Caller<'a, '_>, tools: &'a [Tool]) {
    let options = caller.options;
    announce(options, "would go");
    let desk = Desk::new(caller, tools);
    let panel = Panel::new(&options.models, options.tasks.caps);
    let round = Round::new(&desk, &panel);
    let mut count = options.tasks.caps.tasks as u64;
    let mut of_writing = 2 * size_of_a_talk(&writing::talk(&desk, ""))
        + Tokens::estimate(writing::MOST_SAMPLES * writing::MOST_SAMPLE_CHARS)
        + count * USUAL_TOKENS_OF_A_TURN;
    if let Some(tasks) = &options.tasks.given {
        (count, of_writing) = (0, 0);
        for task in tasks {
            let why = judging::giveaway(&desk, task).or_else(|| judging::obstacle(&desk, task));
            count += u64::from(why.is_none());
            round
                .list(task, why.as_deref().unwrap_or("This is a dry run."))
                .await;
        }
    }
    // Each turn sends all that came before it again.
    let of_a_try = |talk: &Talk| {
        USUAL_TURNS * size_of_a_talk(talk) + (1..=USUAL_TURNS).sum::<u64>() * USUAL_TOKENS_OF_A_TURN
    };
    let of_tries = of_a_try(&qualifying::talk())
        + count * of_a_try(&Talk::new(TRYING, desk.offers.clone(), &*desk.instructions));
    for entry in panel.uses.borrow_mut().iter_mut() {
        let tokens = of_tries + std::mem::take(&mut of_writing);
        entry.estimated_tokens = Some(tokens.min(options.tasks.caps.tokens));
    }
    round.note_the_models().await;
}

fn announce(options: &Options, go: &str) {
    let hosts = BTreeSet::from_iter(options.models.iter().map(|it| it.host()));
    if !hosts.is_empty() {
        let hosts = Vec::from_iter(hosts).join(" and ");
        let text =
            format!("The tools' definitions and results {go} to {hosts}, with secrets cut out.");
        (options.on_event)(Event::Notice { text: &text });
    }
}

/// Where other areas call the tools, only their calls show what those areas look for.
fn note_a_call(caller: &mut Caller, tool: &Tool, sent: &Sent) {
    if matches!(
        Step::FirstCall.area(caller.options),
        None | Some(Area::Connect)
    ) {
        caller.record.ran(Check::Call, Some(tool));
        if sent.has_worked() {
            caller.record.ran(Check::Result, Some(tool));
        }
    }
}

fn sentence(words: &str) -> String {
    let mut rest = words.trim_end().chars();
    let start = String::from_iter(rest.next().into_iter().flat_map(char::to_uppercase));
    let end = if words.trim_end().ends_with(['.', '!', '?']) {
        ""
    } else {
        "."
    };
    format!("{start}{}{end}", rest.as_str())
}
