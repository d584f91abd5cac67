//! Which scenarios a command is about.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use coldconnect_scenarios::{
    LoadError, Scenario, Subject, builtin, builtin_for_clients, builtin_for_testers, builtin_ids,
    builtin_ids_for_clients, builtin_ids_for_testers, load_directory, load_file,
    load_file_to_serve,
};

use super::sets::Set;
use crate::base::glob::Pattern;
use crate::base::release::Release;
use crate::base::text::suggestion;
use crate::judge::noun;

#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// Only the scenarios for this kind of program are picked.
    pub subject: Subject,
    /// The other fields narrow it further.
    pub set: Option<Set>,
    /// Ids or globs. With none, every scenario is picked.
    pub only: Vec<String>,
    /// Ids or globs that are left out, even where `only` picks them.
    pub exclude: Vec<String>,
    /// The user's own folders and files.
    pub scenarios: Vec<PathBuf>,
    pub suite: Option<Release>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Whether the thing with this number, counted from 0 or drawn by a hash, is in this part.
    pub fn holds(self, number: u64) -> bool {
        number % self.count as u64 == self.index as u64
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(part, count)| Some((part.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((part, count)) if (1..=count).contains(&part) => Ok(Self {
                index: part - 1,
                count,
            }),
            _ => Err("write it as K/N, with K from 1 to N"),
        }
    }
}

/// The scenarios that were picked, and what else there is.
pub(crate) struct Selected {
    /// Sorted by id.
    pub scenarios: Vec<Scenario>,
    /// Every id, picked or not.
    pub known_ids: Vec<String>,
    /// The ids that were picked, in this shard or another.
    pub in_any_shard: Vec<String>,
    /// How many matched but are newer than `--suite`.
    pub too_new: usize,
}

impl Selection {
    pub fn load_for(&self, subject: Subject) -> Result<Selected> {
        Self {
            subject,
            ..self.clone()
        }
        .load()
    }

    pub fn release(&self) -> Release {
        self.suite.clone().unwrap_or_else(Release::current)
    }

    /// The words that make the same scenarios known again, under the same release.
    pub fn words_to_repeat(&self) -> Vec<String> {
        let folders = (self.scenarios.iter())
            .map(|folder| ["--scenarios".into(), folder.display().to_string()]);
        let pin = (self.suite.iter()).map(|release| ["--suite".into(), release.to_string()]);
        folders.chain(pin).flatten().collect()
    }

    pub fn load(&self) -> Result<Selected> {
        let mut own = Vec::new();
        for directory in &self.scenarios {
            let found = match directory.is_file() {
                true => vec![load_file(directory)?],
                false => load_directory(directory)?,
            };
            for scenario in found {
                if own.iter().any(|other: &Scenario| other.id == scenario.id) {
                    bail!(
                        "{}: the id {} is taken by an earlier folder",
                        directory.display(),
                        scenario.id
                    );
                }
                own.push(scenario);
            }
        }
        let kind = noun(self.subject);
        let (mut known_ids, builtin): (_, fn(&str) -> _) = match self.subject {
            Subject::Probe => (builtin_ids(), builtin),
            Subject::Tester => (builtin_ids_for_testers(), builtin_for_testers),
            _ => (builtin_ids_for_clients(), builtin_for_clients),
        };
        let first = own.first().map(|scenario| scenario.subject);
        own.retain(|scenario| noun(scenario.subject) == kind);
        if let Some(first) = first.filter(|_| own.is_empty()) {
            let theirs = noun(first);
            let remedy = match (self.subject, first) {
                (_, Subject::Probe) => format!("give each subject = \"{kind}\""),
                (Subject::Probe, _) => format!("add --profile {theirs}"),
                _ => format!("use --profile {theirs}"),
            };
            bail!("--scenarios names only scenarios for {theirs}s; {remedy}");
        }
        if let Some(own) = own
            .iter()
            .find(|own| self.subject != Subject::Probe && known_ids.contains(&own.id))
        {
            bail!("the id {} is taken; rename the file", own.id);
        }
        known_ids.extend(own.iter().map(|scenario| scenario.id.clone()));
        known_ids.sort();

        // Built-in scenarios are parsed only once they are picked.
        let mut picked = self.matching(&known_ids)?;
        if let Some(set) = self.set {
            ensure!(
                self.subject == Subject::Probe,
                "--set {set} holds scenarios for probes, and none for {kind}s"
            );
            picked.retain(|id| set.has(id) || own.iter().any(|own| own.id == **id));
            ensure!(
                !picked.is_empty(),
                "--only and --exclude leave no scenario of --set {set}; `coldconnect list --set {set}` names them"
            );
        }
        own.retain(|scenario| picked.contains(&&scenario.id));
        let mut scenarios: Vec<_> = picked
            .iter()
            .filter_map(|id| builtin(id))
            .collect::<Result<_, _>>()?;
        scenarios.extend(own);
        scenarios.sort_by(|a, b| a.id.cmp(&b.id));

        scenarios.retain(|scenario| self.subject.includes(scenario.subject));
        if scenarios.is_empty() {
            bail!("only scenarios for hosted clients are picked; use --profile hosted-client");
        }

        let matched = scenarios.len();
        if let Some(pinned) = &self.suite {
            scenarios.retain(|scenario| pinned.has(scenario.since_version().as_ref()));
        }
        let too_new = matched - scenarios.len();
        let in_any_shard = scenarios.iter().map(|it| it.id.clone()).collect();
        if let Some(shard) = self.shard {
            scenarios = scenarios
                .into_iter()
                .skip(shard.index)
                .step_by(shard.count)
                .collect();
        }
        if scenarios.is_empty() {
            bail!(
                "no scenario is left after {}",
                if too_new == matched {
                    "--suite"
                } else {
                    "--shard"
                }
            );
        }
        Ok(Selected {
            scenarios,
            known_ids,
            in_any_shard,
            too_new,
        })
    }

    fn matching<'a>(&self, ids: &'a [String]) -> Result<Vec<&'a String>> {
        let mut is_picked = vec![self.only.is_empty(); ids.len()];
        let only = self.only.iter().map(|pattern| ("--only", pattern, true));
        let exclude = self.exclude.iter().map(|it| ("--exclude", it, false));
        for (option, pattern, picks) in only.chain(exclude) {
            let glob = Pattern::new(pattern).context(option)?;
            let places: Vec<_> = (0..ids.len())
                .filter(|place| glob.matches(&ids[*place]))
                .collect();
            if places.is_empty() {
                let hint = match completed(pattern, ids) {
                    Some(meant) => format!("; did you mean '{meant}'?"),
                    None if !self.subject.is_a_client() && pattern.starts_with("client/") => {
                        "; those for clients need --profile client".into()
                    }
                    None if self.subject != Subject::Tester && pattern.starts_with("tester/") => {
                        "; those for testers need --profile tester".into()
                    }
                    None => suggestion(pattern, ids.iter().map(String::as_str)),
                };
                bail!("{option} {pattern} matches no scenario{hint}");
            }
            places
                .into_iter()
                .for_each(|place| is_picked[place] = picks);
        }
        if !is_picked.contains(&true) {
            bail!("no scenario is left after --exclude");
        }
        Ok(ids
            .iter()
            .zip(is_picked)
            .filter(|(_, is_picked)| *is_picked)
            .map(|(id, _)| id)
            .collect())
    }
}

/// A pattern that does match, once it has the subject's prefix or a family's `/*`.
fn completed(pattern: &str, ids: &[String]) -> Option<String> {
    let stem = pattern.trim_end_matches('/');
    let mut forms = ["", "client/", "tester/"]
        .into_iter()
        .flat_map(|prefix| [format!("{prefix}{stem}"), format!("{prefix}{stem}/*")]);
    forms.find(|form| Pattern::new(form).is_ok_and(|glob| ids.iter().any(|id| glob.matches(id))))
}

/// Those for probes, then those for clients, then those for testers.
pub(crate) fn every_builtin_id() -> Vec<String> {
    [
        builtin_ids(),
        builtin_ids_for_clients(),
        builtin_ids_for_testers(),
    ]
    .concat()
}

/// A built-in scenario by its id, or a scenario file.
pub(crate) fn find_scenario(id_or_file: &str) -> Result<Scenario> {
    find_with(id_or_file, load_file)
}

/// As [`find_scenario`], but a file needs no golden file.
pub(crate) fn find_scenario_to_serve(id_or_file: &str) -> Result<Scenario> {
    find_with(id_or_file, load_file_to_serve)
}

fn find_with(id_or_file: &str, load: fn(&Path) -> Result<Scenario, LoadError>) -> Result<Scenario> {
    let path = Path::new(id_or_file);
    let finders = [builtin, builtin_for_clients, builtin_for_testers];
    match finders.iter().find_map(|find| find(id_or_file)) {
        Some(scenario) => Ok(scenario?),
        None if path.is_file()
            || path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) =>
        {
            Ok(load(path)?)
        }
        None => bail!(
            "no scenario {id_or_file}{}",
            suggestion(id_or_file, every_builtin_id().iter().map(String::as_str))
        ),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("pkce/*", Some("client/pkce/*"))]
    #[case("pkce", Some("client/pkce/*"))]
    #[case("client/pkce/", Some("client/pkce/*"))]
    #[case("pkce/plain-only", Some("client/pkce/plain-only"))]
    #[case("issuer/*", None)]
    fn a_pattern_that_lacks_an_end_is_completed(#[case] given: &str, #[case] meant: Option<&str>) {
        let ids = ["client/pkce/plain-only".to_owned()];
        assert_eq!(completed(given, &ids).as_deref(), meant);
    }

    #[rstest]
    #[case("input/p*", "input/userinfo")]
    #[case("input/private", "input/plain-http input/userinfo")]
    #[case("input/*", "no scenario is left after --exclude")]
    #[case("open", "--exclude open matches no scenario; did you mean 'open/*'?")]
    fn an_exclusion_wins_over_only(#[case] exclude: &str, #[case] outcome: &str) {
        let selection = Selection {
            only: vec!["input/*".into()],
            exclude: vec![exclude.into()],
            ..Selection::default()
        };
        let ids = [
            "input/plain-http",
            "input/private",
            "input/userinfo",
            "open/healthy",
        ];
        let left = match selection.matching(&ids.map(String::from)) {
            Ok(ids) => Vec::from_iter(ids.into_iter().cloned()).join(" "),
            Err(error) => error.to_string(),
        };
        assert_eq!(left, outcome);
    }
}
