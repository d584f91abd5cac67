//! The steps that send requests. Those still to do are kept, so that a check that stops early says
//! what it left.

use std::collections::VecDeque;

use coldconnect_golden::Area;

use super::options::{Event, Options};
use crate::model::text::shown;
use crate::model::tools::tool::Tool;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    FirstCall,
    LifeCycle,
    CleanUp,
    Values,
    Tasks,
    Access,
    BadInput,
    Protocol,
    BadRequests,
    Issuer,
    Paths,
    Effects,
}

impl Step {
    /// The areas that it serves, with its own first.
    pub fn areas(self) -> &'static [Area] {
        match self {
            Self::FirstCall => &[
                Area::Contract,
                Area::Robustness,
                Area::Security,
                Area::Protocol,
                Area::Connect,
            ],
            Self::LifeCycle => &[Area::Contract],
            Self::CleanUp => Area::ALL,
            Self::Tasks => &[Area::HappyPath],
            Self::Values => &[Area::Contract, Area::Security],
            Self::Access | Self::Paths | Self::Effects => &[Area::Security],
            Self::BadInput => &[Area::Robustness, Area::Contract, Area::Security],
            Self::BadRequests => &[Area::Robustness],
            Self::Protocol | Self::Issuer => &[Area::Protocol],
        }
    }

    /// The first of its areas that the user has chosen.
    pub fn area(self, options: &Options) -> Option<Area> {
        self.areas().iter().copied().find(|&it| options.covers(it))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::FirstCall => "calling the tool",
            Self::LifeCycle => "reading its writes back",
            Self::CleanUp => "cleaning up",
            Self::Values => "its choices and bounds",
            Self::Tasks => "users' tasks",
            Self::Access => "who else is let in",
            Self::BadInput => "bad input",
            Self::Protocol => "the rest of the protocol",
            Self::Paths => "paths that lead outside",
            Self::Effects => "what the tools do in the sandbox",
            Self::Issuer => "the issuer's duties",
            Self::BadRequests => "unknown and malformed requests",
        }
    }
}

/// A step, and the tool that it is about.
pub struct Task {
    pub step: Step,
    pub tool: Option<String>,
    /// The tool's place among the subjects.
    place: usize,
}

#[derive(Default)]
pub struct Agenda {
    /// The first is the one under way.
    left: VecDeque<Task>,
    done: usize,
}

impl Agenda {
    pub fn add(&mut self, step: Step, tool: Option<&Tool>, place: usize) {
        let tool = tool.map(|it| it.name.clone());
        self.left.push_back(Task { step, tool, place });
    }

    /// Tells the user of the next step, and gives it with its tool's place.
    pub fn begin(&self, options: &Options) -> Option<(Step, usize)> {
        let Task { step, tool, place } = self.left.front()?;
        let told = match tool {
            Some(tool) => format!("{}: {}", shown(tool, 60), step.name()),
            None => step.name().to_owned(),
        };
        (options.on_event)(Event::Progress {
            step: &told,
            done: self.done,
            total: self.done + self.left.len(),
        });
        Some((*step, *place))
    }

    /// Puts the step under way behind the others of its kind.
    pub fn postpone(&mut self) {
        if let Some(task) = self.left.pop_front() {
            let place = self
                .left
                .iter()
                .take_while(|it| it.step == task.step)
                .count();
            self.left.insert(place, task);
        }
    }

    pub fn is_next(&self, step: Step) -> bool {
        self.left.get(1).is_some_and(|it| it.step == step)
    }

    pub fn end(&mut self) {
        self.left.pop_front();
        self.done += 1;
    }

    pub fn take_rest(&mut self) -> VecDeque<Task> {
        std::mem::take(&mut self.left)
    }
}
