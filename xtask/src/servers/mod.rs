//! `cargo xtask servers`: runs the reference probe and `check` on published servers, and holds their
//! findings to the labels in `interop/field/`. A server that is a command gets only `check`.

mod checkups;
mod commands;
pub mod deployments;
mod labels;
pub mod model;
mod sandbox;
mod score;
mod setup;
mod visit;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::checkups::Checkups;
use self::commands::Commands;
use self::labels::Labels;
use self::score::Score;
use self::setup::Setup;
use crate::workspace::{build, root};

const FOLDER: &str = "interop/field";

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    if let Some((_, rest)) = arguments
        .split_first()
        .filter(|(first, _)| *first == sandbox::INSIDE)
    {
        return visit::inside_the_sandbox(rest);
    }
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let mut setups = Setup::all()?;
    for argument in arguments {
        let is_known = matches!(&**argument, "--sample" | "--review")
            || setups.iter().any(|it| it.name == *argument);
        ensure!(
            is_known,
            "{argument} is neither an option nor a name in {FOLDER}/servers.json"
        );
    }
    if arguments.iter().any(|argument| argument != "--review") {
        setups.retain(|setup| has(&setup.name) || (setup.is_sample && has("--sample")));
    }

    let (binary, labels) = (build("dev")?, Labels::read("labels.tsv")?);
    let check_labels = Labels::read("check-labels.tsv")?;
    let reports = root().join("target/published-servers");
    fs::create_dir_all(&reports)?;
    let (mut score, mut checkups) = (Score::default(), Checkups::default());
    let mut commands = Commands::default();
    for setup in &setups {
        let name = || setup.name.clone();
        let [report, checkup] = if setup.is_a_command() {
            let checkup = commands.check(setup, &binary, &reports, has("--review"));
            let checkup = checkup.with_context(name)?;
            [score::of_descriptions(&checkup), checkup]
        } else {
            visit::visit(setup, &binary, &reports, has("--review")).with_context(name)?
        };
        if !setup.is_a_command() || labels.of(&setup.name).next().is_some() {
            score.add(setup, &report, &labels);
        }
        if setup.is_labelled {
            checkups.add(&setup.name, &checkup, &check_labels);
        }
    }
    println!(
        "\n{score}\n\n{checkups}\n{commands}\nThe reports are in {}.",
        reports.display()
    );
    let passes =
        score.meets_the_target() && checkups.meets_the_target() && commands.meets_the_target();
    Ok(ExitCode::from(u8::from(!passes)))
}
