//! What the specification asks of clients, each traced to scenarios or to the reason for none.

use anyhow::{Result, ensure};
use coldconnect_scenarios::builtin_ids_for_clients;
use serde::{Deserialize, Serialize};

use super::Topic;
use super::pages::prose;
use crate::base::glob::Pattern;
use crate::base::markdown::{code, table, text};
use crate::judge::rule::Rule;

const LIST: &str = include_str!("../../requirements/clients.toml");

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Requirement {
    id: String,
    /// `MUST` or `SHOULD`.
    level: String,
    says: String,
    /// The rule that notices a breach.
    rule: Option<Rule>,
    /// For a SHOULD whose rule fails a scenario, the firmer ground that this rests on.
    fails_because: Option<String>,
    #[serde(default)]
    scenarios: Vec<String>,
    why_not: Option<String>,
    #[serde(default)]
    page: String,
}

impl Topic for Requirement {
    fn name(&self) -> &str {
        &self.id
    }
    fn title(&self) -> &str {
        &self.says
    }
}

impl Requirement {
    /// What shows a breach, or why nothing does, with backticks around each name.
    fn trace(&self) -> String {
        let scenarios = format!("`{}`", self.scenarios.join("`, `"));
        match (&self.why_not, self.rule, &self.fails_because) {
            (Some(why), ..) => format!("None. {why}"),
            (_, Some(rule), Some(ground)) => format!("`{rule}` in {scenarios}. {ground}"),
            (_, Some(rule), None) => format!("`{rule}` in {scenarios}"),
            (_, None, _) => format!("{scenarios}, where a client without it is skipped"),
        }
    }

    pub(super) fn explained(&self) -> [(&'static str, String); 3] {
        [
            ("Meaning", format!("A client {}", self.says)),
            ("Basis", format!("A {} of MCP: {}", self.level, self.page)),
            ("Shown by", self.trace()),
        ]
    }
}

pub(super) fn all() -> Result<Vec<Requirement>> {
    let ids = builtin_ids_for_clients();
    let mut all = Vec::new();
    for (page, listed) in toml::from_str::<toml::Table>(LIST)? {
        for mut requirement in listed.try_into::<Vec<Requirement>>()? {
            let Requirement {
                id,
                level,
                rule,
                fails_because,
                scenarios,
                why_not,
                ..
            } = &mut requirement;
            ensure!(
                scenarios.is_empty() == why_not.is_some() && rule.and(why_not.as_ref()).is_none(),
                "{id} needs either scenarios or why_not"
            );
            let fails_on_a_should = level == "SHOULD" && rule.is_some_and(|it| !it.is_advice());
            ensure!(
                fails_on_a_should == fails_because.is_some(),
                "{id}: a SHOULD that can fail a scenario needs fails_because, and no other has it"
            );
            for scenario in scenarios {
                scenario.insert_str(0, "client/");
                let pattern = Pattern::new(scenario)?;
                let exists = ids.iter().any(|known| pattern.matches(known));
                ensure!(exists, "{id}: {scenario} matches no scenario");
            }
            requirement.page.clone_from(&page);
            all.push(requirement);
        }
    }
    Ok(all)
}

pub(super) fn page(all: &[Requirement]) -> String {
    let share = |level: Option<&str>| {
        let counted = all
            .iter()
            .filter(|it| level.is_none_or(|level| it.level == level));
        let covered = counted.clone().filter(|it| it.why_not.is_none());
        format!("{} of the {}", covered.count(), counted.count())
    };
    let mut page = format!(
        "# What the specification asks of clients\n\n\
         The scenarios exercise {} requirements below, and {} that are a MUST.\n\
         The list covers the pages of MCP 2026-07-28 on authorization, security and Streamable HTTP. It is\n\
         model-labelled, and in our own words. A requirement that several pages repeat is counted once.\n\
         DPoP, client credentials and enterprise sign-in are extensions, which the official suite tests.\n",
        share(None),
        share(Some("MUST"))
    );
    for group in all.chunk_by(|a, b| a.page == b.page) {
        let rows = group.iter().map(|it| {
            [
                code(&it.id),
                text(&it.level),
                prose(&it.says),
                prose(&it.trace()),
            ]
        });
        let table = table(["Requirement", "Level", "A client", "Shown by"], rows);
        page += &format!("\n## {}\n\n{table}", text(&group[0].page));
    }
    page
}
