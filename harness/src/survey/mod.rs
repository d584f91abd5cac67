//! Replays a survey: runs a probe on a population of endpoints, and counts what it reports.

mod criterion;
mod population;
mod tally;

pub(crate) use population::{Population, PopulationFile};
pub(crate) use tally::{Row, SurveyResults, Tally};
