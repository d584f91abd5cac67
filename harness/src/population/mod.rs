//! A population: groups of endpoints, and the figures that are counted over them.

mod criterion;

use std::cmp::Reverse;

use anyhow::{Result, bail};
use coldconnect_scenarios::{LoadError, Scenario, Source, builtin, builtin_ids};
use coldconnect_servers::Config;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use self::criterion::Criterion;
use crate::base::builtin::named_or_file;
use crate::base::text::suggestion;

const BUILTIN: [(&str, &str); 2] = [
    (
        "registry-36",
        include_str!("../../populations/registry-36.toml"),
    ),
    (
        "directory-2282",
        include_str!("../../populations/directory-2282.toml"),
    ),
];

const MOST_ENDPOINTS: usize = 1_000_000;

/// A synthetic population of endpoints, and the figures of the survey that it replays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "coldconnect population")]
pub(crate) struct PopulationFile {
    /// Always 1.
    schema_version: u32,
    title: String,
    /// Whose the published figures are.
    #[serde(default)]
    credit: String,
    /// The profile that probes are held to, unless `--profile` names another.
    profile: Option<String>,
    figure: Vec<Figure>,
    group: Vec<GroupFile>,
}

/// One row of the survey's tables.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Figure {
    /// What groups call it in `planted`.
    pub id: String,
    #[serde(default)]
    pub table: String,
    pub label: String,
    /// The figure as it was published.
    #[serde(default)]
    pub published: String,
    #[serde(rename = "where")]
    pub criterion: Criterion,
    #[serde(default)]
    pub measure: Measure,
    /// With false it is only shown, as probes may fairly differ on it.
    #[serde(default = "yes")]
    pub checked: bool,
    /// It is counted from a second visit under this User-Agent, to the endpoints that did not
    /// block the first. Only the reference probe makes one.
    pub second_visit_as: Option<String>,
}

fn yes() -> bool {
    true
}

/// What is counted, over the reports that meet the criterion.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Measure {
    #[default]
    Endpoints,
    TotalTools,
    MedianTools,
}

/// Endpoints that are alike but for their seeded values.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GroupFile {
    count: usize,
    /// The figures that each of them belongs in.
    planted: Vec<String>,
    /// A built-in scenario, in place of `server` and `golden`.
    scenario: Option<String>,
    /// The faults, as in a scenario file.
    server: Option<Map<String, Value>>,
    /// What a probe should say, as in a golden file.
    golden: Option<Map<String, Value>>,
}

pub(crate) struct Group {
    /// The number of its first endpoint, from 1.
    first: usize,
    count: usize,
    pub planted: Vec<String>,
    pub scenario: Scenario,
}

pub(crate) struct Population {
    /// The start of each endpoint's id.
    pub name: String,
    pub title: String,
    pub credit: String,
    pub profile: Option<String>,
    pub(crate) figures: Vec<Figure>,
    groups: Vec<Group>,
}

impl Population {
    /// Every group is made `scale` times as large.
    pub fn load(name_or_file: &str, scale: usize) -> Result<Self> {
        let source = named_or_file("population", name_or_file, &BUILTIN)?;
        let file: PopulationFile = source.toml()?;
        if file.schema_version != 1 {
            bail!(source.error_at_key(
                &["schema_version"],
                "this release reads only schema_version 1"
            ));
        }
        for (index, figure) in file.figure.iter().enumerate() {
            if file.figure[..index]
                .iter()
                .any(|earlier| earlier.id == figure.id)
            {
                bail!(source.error_at_key(
                    &["figure", &index.to_string(), "id"],
                    format!("the id {} is taken", figure.id)
                ));
            }
        }

        let mut groups = Vec::new();
        let mut size: usize = 0;
        for (index, group) in file.group.into_iter().enumerate() {
            let error = |key: &str, message: String| {
                source.error_at_key(&["group", &index.to_string(), key], message)
            };
            let ids = || file.figure.iter().map(|figure| figure.id.as_str());
            if let Some(unknown) = group
                .planted
                .iter()
                .find(|id| !ids().any(|known| known == *id))
            {
                bail!(error(
                    "planted",
                    format!(
                        "no figure has the id {unknown}{}",
                        suggestion(unknown, ids())
                    )
                ));
            }
            let (first, count) = (size + 1, group.count.saturating_mul(scale));
            size = size.saturating_add(count);
            if size > MOST_ENDPOINTS {
                bail!(error(
                    "count",
                    format!("more than the limit of {MOST_ENDPOINTS} endpoints")
                ));
            }
            let scenario = group.scenario(&error)?;
            groups.push(Group {
                first,
                count,
                planted: group.planted,
                scenario,
            });
        }
        if size == 0 {
            bail!(source.error_at_key(&["group"], "there are no endpoints"));
        }
        let stem = std::path::Path::new(name_or_file)
            .file_stem()
            .unwrap_or_default();
        Ok(Self {
            name: crate::base::text::printable(&stem.to_string_lossy()).into_owned(),
            title: file.title,
            credit: file.credit,
            profile: file.profile,
            figures: file.figure,
            groups,
        })
    }

    pub fn size(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// Each group's server, with the number of its endpoints.
    pub fn servers(&self) -> impl Iterator<Item = (&Config, usize)> {
        (self.groups.iter()).map(|group| (&group.scenario.config, group.count))
    }

    /// Every endpoint's id. Those that wait come first, so that their waits pass while others run.
    pub fn ids(&self) -> impl Iterator<Item = String> {
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|group| Reverse(group.scenario.config.longest_wait()));
        let numbers = groups
            .into_iter()
            .flat_map(|group| group.first..group.first + group.count);
        numbers.map(|number| format!("{}/{number}", self.name))
    }

    pub(crate) fn group_of(&self, id: &str) -> Result<&Group> {
        let number = id
            .strip_prefix(&self.name)
            .and_then(|rest| rest.strip_prefix('/')?.parse().ok());
        let holds_it = |group: &&Group| {
            number.is_some_and(|number| (group.first..group.first + group.count).contains(&number))
        };
        match self.groups.iter().find(holds_it) {
            Some(group) => Ok(group),
            None => bail!(
                "no endpoint {id}; they run from {0}/1 to {0}/{1}",
                self.name,
                self.size()
            ),
        }
    }

    /// The endpoint as a scenario. Its id decides its seeded values.
    pub fn endpoint(&self, id: &str) -> Result<Scenario> {
        let mut scenario = self.group_of(id)?.scenario.clone();
        id.clone_into(&mut scenario.id);
        Ok(scenario)
    }

    /// The User-Agents under which figures ask for a second visit.
    pub fn second_visits(&self) -> std::collections::BTreeSet<&str> {
        self.figures
            .iter()
            .filter_map(|figure| figure.second_visit_as.as_deref())
            .collect()
    }
}

impl GroupFile {
    fn scenario(&self, error: &dyn Fn(&str, String) -> LoadError) -> Result<Scenario, LoadError> {
        match (&self.scenario, &self.server, &self.golden) {
            (Some(id), None, None) => builtin(id).unwrap_or_else(|| {
                let hint = suggestion(id, builtin_ids().iter().map(String::as_str));
                Err(error("scenario", format!("no scenario {id}{hint}")))
            }),
            (None, server, Some(golden)) => {
                let mut server = server.clone().unwrap_or_default();
                server.insert(
                    "title".into(),
                    format!("Planted as {}", self.planted.join(", ")).into(),
                );
                server.insert(
                    "why".into(),
                    "One endpoint of a synthetic population.".into(),
                );
                let server =
                    toml::to_string(&server).map_err(|cause| error("server", cause.to_string()))?;
                let golden = Source::new("golden", &Value::Object(golden.clone()).to_string());
                Scenario::parse("", &Source::new("server", &server), &golden).map_err(|cause| {
                    let key = if cause.to_string().starts_with("golden") {
                        "golden"
                    } else {
                        "server"
                    };
                    error(key, format!("{key}: {}", cause.message()))
                })
            }
            _ => Err(error(
                "count",
                "a group has either a scenario, or a server and a golden".into(),
            )),
        }
    }
}
