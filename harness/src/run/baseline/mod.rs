//! Known failures: they do not fail a run, and an entry that is no longer true does.
//!
//! A result is held only against its own scenario's entries and the globs, so the work grows with
//! the number of entries and no faster.

mod file;
mod findings;
mod names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use coldconnect_scenarios::Source;

use self::file::Entry;
pub(crate) use self::file::{BaselineFile, Changes};
pub(crate) use self::findings::KnownFindings;
use crate::base::files::write_atomically;
use crate::base::glob::Pattern;
use crate::base::text::{clipped, printable, suggestion};
use crate::judge::rule::Rule;
use crate::run::results::{ScenarioResult, Status};

/// How the reason of an entry that `--update-baseline` adds begins.
const UNEXPLAINED: &str = "Not yet explained";
const MOST_CHARACTERS_QUOTED: usize = 160;
/// Looking for the nearest name costs far more than the rest of a message.
const MOST_SUGGESTIONS: usize = 20;

#[derive(Clone)]
pub(crate) struct Baseline {
    source: Source,
    /// By their places in the file. New ones come after those.
    entries: BTreeMap<usize, Known>,
    next_place: usize,
    /// The places of the entries that name one scenario, by its id.
    exact: HashMap<String, Vec<usize>>,
    /// The places of the others, by their glob.
    globs: BTreeMap<String, (Pattern, Vec<usize>)>,
    /// The rules in force. An entry for any other cannot be shown to be stale.
    rules: Vec<Rule>,
}

#[derive(Clone)]
struct Known {
    entry: Entry,
    /// Those that it excuses.
    rules: Vec<Rule>,
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(Source::read(path)?)
    }

    /// A file that does not exist yet is an empty baseline.
    pub fn load_or_start(path: &Path) -> Result<Self> {
        Self::parse(file::source_or(path, file::EMPTY)?)
    }

    fn parse(source: Source) -> Result<Self> {
        let entries = file::read(&source)?;
        let mut baseline = Self {
            source,
            entries: BTreeMap::new(),
            next_place: 0,
            exact: HashMap::new(),
            globs: BTreeMap::new(),
            rules: Rule::ALL.to_vec(),
        };
        let mut rules_by_name = HashMap::new();
        for entry in entries {
            let rules = rules_by_name.entry(entry.rule.clone()).or_insert_with(|| {
                let pattern = Pattern::new(entry.rule.as_deref().unwrap_or("*"));
                let is_named = |rule: &Rule| pattern.iter().any(|it| it.matches(rule.id()));
                Vec::from_iter(Rule::ALL.iter().copied().filter(is_named))
            });
            baseline.add(entry, rules.clone());
        }
        Ok(baseline)
    }

    fn add(&mut self, entry: Entry, rules: Vec<Rule>) {
        let (place, name) = (self.next_place, &entry.scenario);
        self.next_place += 1;
        if let Some((_, places)) = self.globs.get_mut(name) {
            places.push(place);
        } else if let Ok(glob @ Pattern::Glob(_)) = Pattern::new(name) {
            self.globs.insert(name.clone(), (glob, vec![place]));
        } else {
            self.exact.entry(name.clone()).or_default().push(place);
        }
        self.entries.insert(place, Known { entry, rules });
    }

    /// For a run that judges only these rules.
    pub fn judging(self, rules: &[Rule]) -> Self {
        Self {
            rules: rules.to_vec(),
            ..self
        }
    }

    /// A message for each name or glob that fits no scenario or no rule. `known_ids` are all that
    /// exist, selected or not.
    pub fn misspelt(&self, known_ids: &[String]) -> Vec<String> {
        let ids = || known_ids.iter().map(String::as_str);
        let fitting_globs = (self.globs.iter())
            .filter(|(_, (glob, _))| ids().any(|id| glob.matches(id)))
            .map(|(text, _)| text.as_str());
        let fitting: BTreeSet<_> = ids().chain(fitting_globs).collect();
        let mut problems = Vec::new();
        let mut add = |line, kind, name: &str, known: &mut dyn Iterator<Item = &str>| {
            let hint = match Pattern::new(name) {
                Err(error) => format!(", which is no glob either: {}", error.kind()),
                Ok(_) if problems.len() < MOST_SUGGESTIONS => suggestion(name, known),
                Ok(_) => String::new(),
            };
            let name = clipped(name, MOST_CHARACTERS_QUOTED);
            problems.push(self.at(line, &format!("no {kind} {name}{hint}")));
        };
        for Known { entry, rules } in self.entries.values() {
            if !fitting.contains(entry.scenario.as_str()) {
                add(entry.line, "scenario", &entry.scenario, &mut ids());
            }
            if let Some(rule) = entry.rule.as_ref().filter(|_| rules.is_empty()) {
                let mut known = Rule::ALL.iter().map(|rule| rule.id());
                add(entry.rule_line, "rule", rule, &mut known);
            }
        }
        problems
    }

    pub fn excuses(&self, id: &str, rule: Rule) -> bool {
        reason(&self.covering(id), rule).is_some()
    }

    /// Marks the failures that are known, and the scenario if all are. A skip and an error of the
    /// harness stay as they are.
    pub fn excuse(&self, result: &mut ScenarioResult) {
        if result.status != Status::Failed {
            return;
        }
        let covering = self.covering(&result.id);
        for failure in &mut result.failures {
            failure.known = reason(&covering, failure.rule).map(String::from);
        }
        let reasons: Option<Vec<_>> = (result.failures.iter())
            .map(|failure| failure.known.as_deref())
            .collect();
        if let Some(mut reasons) = reasons.filter(|reasons| !reasons.is_empty()) {
            reasons.dedup();
            result.status = Status::KnownFailure;
            result.reason = Some(reasons.join("; "));
        }
    }

    /// Excuses what is known, and fails the scenario if an entry for it is stale. Says whether one is.
    pub fn apply(&self, result: &mut ScenarioResult) -> bool {
        let stale: Vec<_> = (self.stale_in(result))
            .map(|(_, Known { entry, .. })| {
                let news = match &entry.rule {
                    Some(rule) => format!("{rule} now holds"),
                    None => "the scenario now passes".to_owned(),
                };
                self.at(entry.line, &format!("stale entry, as {news}"))
            })
            .collect();
        self.excuse(result);
        if !stale.is_empty() {
            fail_for(&stale, result);
        }
        !stale.is_empty()
    }

    /// Once the run is over, a stale glob fails the first scenario that it fits. Gives that
    /// scenario's place with each such glob.
    pub fn apply_stale_globs(
        &self,
        known_ids: &[String],
        results: &mut [ScenarioResult],
    ) -> Vec<(usize, String)> {
        let mut messages: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut globs = Vec::new();
        for (place, result) in self.stale_globs(known_ids, results) {
            let entry = &self.entries[&place].entry;
            let news = match &entry.rule {
                Some(rule) => format!("{rule} now holds in all of {}", entry.scenario),
                None => format!("nothing in {} fails any more", entry.scenario),
            };
            let message = self.at(entry.line, &format!("stale entry, as {news}"));
            messages.entry(result).or_default().push(message);
            globs.push((result, entry.scenario.clone()));
        }
        for (result, stale) in messages {
            fail_for(&stale, &mut results[result]);
        }
        globs
    }

    /// Makes the entries for this scenario say what its result does.
    pub fn accept(&mut self, result: &ScenarioResult) {
        let stale: Vec<_> = self.stale_in(result).map(|(place, _)| place).collect();
        for place in stale {
            self.entries.remove(&place);
        }
        // Trials that pass often enough need no excuse.
        if result.status == Status::Passed {
            return;
        }
        let covering = self.covering(&result.id);
        let new: Vec<_> = (result.failures.chunk_by(|a, b| a.rule == b.rule))
            .map(|failures| &failures[0])
            .filter(|failure| reason(&covering, failure.rule).is_none())
            .collect();
        for failure in new {
            let message = clipped(&failure.message, MOST_CHARACTERS_QUOTED);
            let entry = Entry {
                scenario: result.id.clone(),
                rule: Some(failure.rule.id().into()),
                reason: format!("{UNEXPLAINED}: {}", printable(&message)),
                ..Entry::default()
            };
            self.add(entry, vec![failure.rule]);
        }
    }

    /// Brings the file in line with these results. It is read again first, so that what was
    /// edited during the run is kept.
    pub fn update(
        path: &Path,
        rules: &[Rule],
        known_ids: &[String],
        results: &[ScenarioResult],
    ) -> Result<Changes> {
        let mut baseline = Self::load_or_start(path)?.judging(rules);
        for (place, _) in baseline.stale_globs(known_ids, results) {
            baseline.entries.remove(&place);
        }
        results.iter().for_each(|result| baseline.accept(result));
        let entries = baseline.entries.into_values().map(|known| known.entry);
        let (text, changes) = file::edited(&baseline.source, &Vec::from_iter(entries))?;
        if changes != Changes::default() || !path.exists() {
            write_atomically(path, text)?;
        }
        Ok(changes)
    }

    /// Those of the entries at `places` that have not been removed.
    fn at_places<'a>(&'a self, places: &'a [usize]) -> impl Iterator<Item = (usize, &'a Known)> {
        (places.iter()).filter_map(|place| Some((*place, self.entries.get(place)?)))
    }

    fn naming(&self, id: &str) -> impl Iterator<Item = (usize, &Known)> + use<'_> {
        self.at_places(self.exact.get(id).map_or(&[], Vec::as_slice))
    }

    fn covering(&self, id: &str) -> Vec<&Known> {
        let globs = self.globs.values().filter(|(glob, _)| glob.matches(id));
        let by_glob = globs.flat_map(|(_, places)| self.at_places(places));
        self.naming(id).chain(by_glob).map(|(_, it)| it).collect()
    }

    fn stale_in(&self, result: &ScenarioResult) -> impl Iterator<Item = (usize, &Known)> {
        (self.naming(&result.id)).filter(move |(_, known)| self.is_mended(known, result))
    }

    /// Whether the result shows that there is nothing for this entry to excuse.
    fn is_mended(&self, known: &Known, result: &ScenarioResult) -> bool {
        if known.entry.rule.is_none() {
            return result.status == Status::Passed && result.failures.is_empty();
        }
        let in_force = known.rules.iter().filter(|rule| self.rules.contains(rule));
        let mut in_force = in_force.peekable();
        in_force.peek().is_some() && in_force.all(|rule| result.kept(*rule))
    }

    /// The place of each stale glob, with the index of a result that shows it. A scenario that
    /// was not visited might still need the entry, so a glob that fits one is never stale.
    fn stale_globs(&self, known_ids: &[String], results: &[ScenarioResult]) -> Vec<(usize, usize)> {
        let indexes: HashMap<_, _> = (results.iter().map(|result| &result.id).zip(0..)).collect();
        let broke_nothing = |result: &ScenarioResult| {
            result.failures.is_empty()
                && result.on_twin.is_none()
                && !result.wire.is_empty()
                && result.status != Status::Error
        };
        let mut stale = Vec::new();
        for (glob, places) in self.globs.values() {
            let fitting = known_ids.iter().filter(|id| glob.matches(id));
            let fitting: Option<Vec<usize>> = fitting.map(|id| indexes.get(id).copied()).collect();
            let Some(fitting) = fitting else { continue };
            for (place, known) in self.at_places(places) {
                let is_mended = |index: &&usize| self.is_mended(known, &results[**index]);
                let is_unused = |index| is_mended(&index) || broke_nothing(&results[*index]);
                if fitting.iter().all(is_unused) {
                    stale.extend(fitting.iter().find(is_mended).map(|index| (place, *index)));
                }
            }
        }
        stale
    }

    fn at(&self, line: usize, message: &str) -> String {
        format!("{}:{line}: {message}", self.source.name())
    }
}

/// That of the narrowest entry: one scenario before a glob, then the fewest rules.
fn reason<'a>(covering: &[&'a Known], rule: Rule) -> Option<&'a str> {
    let excusing = covering.iter().filter(|known| known.rules.contains(&rule));
    let breadth = |known: &&&Known| (Pattern::is_glob(&known.entry.scenario), known.rules.len());
    Some(&excusing.min_by_key(breadth)?.entry.reason)
}

fn fail_for(stale: &[String], result: &mut ScenarioResult) {
    let earlier = (result.reason.take()).filter(|_| result.status == Status::Failed);
    let reasons = Vec::from_iter(stale.iter().map(String::as_str));
    let advice = "remove what is stale, or run with --update-baseline";
    result.status = Status::Failed;
    result.reason = Some(match earlier {
        Some(earlier) => format!("{}; {earlier}", reasons.join("; ")),
        None => format!("{}; {advice}", reasons.join("; ")),
    });
}
