//! Counts the figures, and holds each endpoint's report against what was planted there.

use std::collections::BTreeMap;

use anyhow::Result;
use coldconnect_golden::Report;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::members::{Member, Members};
use crate::population::{Figure, Measure, Population};
use crate::run::Examined;
use crate::run::results::{Results, ScenarioResult, Status};

/// Past this many, an endpoint that went wrong is listed without its trace and standard error.
const MOST_IN_FULL: usize = 200;

/// The results of one survey.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(title = "coldconnect survey results, version 1")]
pub(crate) struct SurveyResults {
    pub population: String,
    pub title: String,
    pub credit: String,
    pub endpoints: usize,
    pub figures: Vec<Row>,
    /// Its `scenarios` are only the endpoints that broke a rule or were not classified as planted.
    #[serde(flatten)]
    pub run: Results,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Row {
    pub id: String,
    pub table: String,
    pub label: String,
    pub published: String,
    /// Whether the figure is a number of tools, not of endpoints.
    pub counts_tools: bool,
    /// Null for a figure that is only shown.
    pub planted: Option<f64>,
    /// From the probe's reports alone. Null for a figure that this probe's visits cannot show.
    pub reported: Option<f64>,
    /// How many endpoints were counted wrongly, either way.
    pub misclassified: usize,
    #[serde(skip)]
    pub members: Members,
}

/// One figure's value for each endpoint that belongs in it: 1, or its number of tools.
#[derive(Default)]
struct Counts {
    planted: Vec<u64>,
    reported: Vec<u64>,
    misclassified: usize,
    is_measured: bool,
    members: Members,
}

pub(crate) struct Tally<'a> {
    population: &'a Population,
    counts: Vec<Counts>,
    endpoints: usize,
    /// By the length of the id first, which is the order of their numbers.
    wrong: BTreeMap<(usize, String), ScenarioResult>,
}

impl<'a> Tally<'a> {
    pub fn new(population: &'a Population) -> Self {
        Self {
            population,
            counts: population
                .figures
                .iter()
                .map(|_| Counts::default())
                .collect(),
            endpoints: 0,
            wrong: BTreeMap::new(),
        }
    }

    /// Takes in one visit: a first one, or a second one under `user_agent`.
    pub fn add(&mut self, examined: &Examined, user_agent: Option<&str>) -> Result<()> {
        let group = self.population.group_of(&examined.result.id)?;
        let report = examined
            .grounds
            .as_ref()
            .and_then(|grounds| grounds.report.as_deref());
        let mut mistakes = Vec::new();
        for (figure, counts) in self.population.figures.iter().zip(&mut self.counts) {
            let planted = group
                .planted
                .contains(&figure.id)
                .then(|| match figure.measure {
                    Measure::Endpoints => 1,
                    _ => group.scenario.config.tool_count() as u64,
                });
            if user_agent.is_none() {
                counts.planted.extend(planted);
            }
            if figure.second_visit_as.as_deref() != user_agent {
                continue;
            }
            let reported = report.and_then(|report| value_in(figure, report));
            counts.is_measured = true;
            counts.reported.extend(reported);
            let mistake =
                (figure.checked && reported != planted).then(|| mistake(figure, planted, reported));
            counts.misclassified += usize::from(mistake.is_some());
            mistakes.extend(mistake.clone());
            if reported.is_some() || mistake.is_some() {
                counts.members.add(Member {
                    id: examined.result.id.clone(),
                    tools: reported.filter(|_| figure.measure != Measure::Endpoints),
                    mistake,
                });
            }
        }
        self.endpoints += usize::from(user_agent.is_none());

        let result = &examined.result;
        let reason = match report {
            None => Some(
                result
                    .reason
                    .clone()
                    .unwrap_or_else(|| "there is no report".into()),
            ),
            Some(_) if mistakes.is_empty() => None,
            Some(_) => Some(mistakes.join("; ")),
        };
        if reason.is_some() || matches!(result.status, Status::Failed | Status::Error) {
            self.keep(result, reason);
        }
        Ok(())
    }

    fn keep(&mut self, result: &ScenarioResult, reason: Option<String>) {
        let mut kept = result.clone();
        kept.reason = reason.or(kept.reason);
        if kept.status != Status::Error {
            kept.status = Status::Failed;
        }
        if self.wrong.len() >= MOST_IN_FULL {
            (kept.wire, kept.attempts, kept.stderr) = Default::default();
            kept.failures.dedup_by_key(|failure| failure.rule);
            kept.failures.iter_mut().for_each(|failure| {
                (failure.expected, failure.actual, failure.requests) = Default::default()
            });
        }
        self.wrong
            .entry((kept.id.len(), kept.id.clone()))
            .or_insert(kept);
    }

    pub fn finish(self, mut run: Results) -> SurveyResults {
        let population = self.population;
        let row = |(figure, counts): (&Figure, Counts)| Row {
            id: figure.id.clone(),
            table: figure.table.clone(),
            label: figure.label.clone(),
            published: figure.published.clone(),
            counts_tools: figure.measure != Measure::Endpoints,
            planted: figure
                .checked
                .then(|| measured(figure.measure, counts.planted)),
            reported: counts
                .is_measured
                .then(|| measured(figure.measure, counts.reported)),
            misclassified: counts.misclassified,
            members: counts.members,
        };
        run.scenarios = self.wrong.into_values().collect();
        SurveyResults {
            population: population.name.clone(),
            title: population.title.clone(),
            credit: population.credit.clone(),
            endpoints: self.endpoints,
            figures: population
                .figures
                .iter()
                .zip(self.counts)
                .map(row)
                .collect(),
            run,
        }
    }
}

fn value_in(figure: &Figure, report: &Report) -> Option<u64> {
    figure
        .criterion
        .is_met_by(report)
        .then(|| match figure.measure {
            Measure::Endpoints => 1,
            _ => report
                .tools
                .as_ref()
                .map_or(0, |tools| tools.count.unwrap_or(tools.names.len() as u64)),
        })
}

fn mistake(figure: &Figure, planted: Option<u64>, reported: Option<u64>) -> String {
    match (planted, reported) {
        (Some(planted), Some(reported)) => {
            format!("{:?}: reported {reported}, planted {planted}", figure.label)
        }
        (Some(_), None) => format!("not reported as {:?}", figure.label),
        (None, _) => format!("wrongly reported as {:?}", figure.label),
    }
}

fn measured(measure: Measure, mut values: Vec<u64>) -> f64 {
    values.sort_unstable();
    match measure {
        _ if values.is_empty() => 0.0,
        Measure::MedianTools => {
            (values[(values.len() - 1) / 2] as f64).midpoint(values[values.len() / 2] as f64)
        }
        Measure::Endpoints | Measure::TotalTools => values.iter().map(|value| *value as f64).sum(),
    }
}
