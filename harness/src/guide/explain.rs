//! One finding code, rule, scenario, profile or requirement, for a person at a terminal.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use coldconnect_golden::FindingCode;
use coldconnect_probe::check::Requirement;
use coldconnect_scenarios::Scenario;

use super::{
    AboutFinding, AboutProfile, AboutRule, AboutScenario, Topic, clients, requirements,
    server_requirements, testers, wrapped,
};
use crate::base::console::{BOLD, DIM, print};
use crate::base::environment::run_command;
use crate::base::text::{printable, shell_words, suggestion};
use crate::judge::rule::{Rule, Subject};
use crate::output::notices;
use crate::run::{every_builtin_id, find_scenario};

pub(crate) fn execute(name: &str) -> Result<ExitCode> {
    print(&explain(name, &run_command())?)?;
    Ok(ExitCode::SUCCESS)
}

/// `run_command` is how the user starts a run, such as `coldconnect run`.
fn explain(name: &str, run_command: &[String]) -> Result<String> {
    let mut page = Page {
        text: String::new(),
        run_command,
    };
    let ids = every_builtin_id();
    let is_file = Path::new(name)
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let of_clients = requirements::all()?;
    let of_clients = of_clients.iter().find(|it| it.name() == name);
    let of_servers = Requirement::find(name);
    if let Some(finding) = FindingCode::find(name) {
        let catalogue = super::with_findings()?;
        page.finding(&AboutFinding::new(finding, &catalogue))?;
    } else if let Some(rule) = super::rules()?.iter().find(|rule| rule.id.id() == name) {
        page.rule(rule)?;
    } else if is_file || ids.iter().any(|id| id == name) {
        page.scenario(name, &find_scenario(name)?);
    } else if let Some(profile) = super::profiles()?.iter().find(|it| it.name == name) {
        page.profile(profile);
    }
    if let Some(notice) = notices::ALL.iter().find(|it| it.code == name) {
        page.title(name, "a notice of `coldconnect check`");
        page.section("Meaning", [notice.meaning]);
        page.section("Effect", [notice.effect]);
        page.section("Fix", [notice.fix]);
    }
    // A requirement may share its name with a finding, or with one for the other side.
    if let Some(requirement) = of_servers {
        page.title(name, "a requirement on servers");
        page.sections(server_requirements::explained(requirement));
    }
    if let Some(requirement) = of_clients {
        page.title(name, "a requirement on clients");
        page.sections(requirement.explained());
    }
    if page.text.is_empty() {
        page.text = super::schema::explained(name);
    }
    if page.text.is_empty() {
        if name.starts_with("x-") {
            bail!(
                "{name} starts with x-, so it is a probe's own code: see that probe's documentation"
            );
        }
        let codes = FindingCode::all().iter().map(|finding| finding.code);
        let rules = Rule::ALL.iter().map(|rule| rule.id());
        let known = ids
            .iter()
            .map(String::as_str)
            .chain(rules.map(|id| id as &str));
        let mut hint = suggestion(name, known.chain(codes.map(|code| code as &str)));
        if hint.is_empty() {
            hint =
                "; `coldconnect list findings`, `list rules` and `list scenarios` show them".into();
        }
        bail!("no finding code, rule, scenario, profile, requirement or key {name}{hint}");
    }
    Ok(page.text)
}

struct Page<'a> {
    text: String,
    run_command: &'a [String],
}

impl Page<'_> {
    fn finding(&mut self, about: &AboutFinding) -> Result<()> {
        let finding = about.finding;
        self.title(
            finding.code,
            &format!("a finding of {} severity", finding.severity),
        );
        self.section("Meaning", [finding.meaning]);
        self.section("What it does to clients", [finding.effect]);
        self.section("Basis", [finding.basis]);
        self.section("Fix", [finding.fix]);
        self.scenarios("Scenarios that show it", &about.scenarios)?;
        if let Some(id) = about.scenarios.first() {
            self.see_it(id, &find_scenario(id)?, true);
        }
        Ok(())
    }

    fn rule(&mut self, rule: &AboutRule) -> Result<()> {
        self.title(rule.id.id(), &format!("a {} rule", rule.kind));
        self.section("Meaning", [rule.sentence]);
        self.section("What breaking it does", [rule.effect]);
        let folder = match rule.subject {
            Subject::Client => "",
            _ => "docs/",
        };
        self.section("Basis", [format!("{folder}{}", rule.clause)]);
        self.section("Fix", [rule.fix]);
        self.section("Profiles that judge it", [rule.profiles.join(", ")]);
        self.scenarios("Scenarios that put it to the test", &rule.scenarios)?;
        if let Some(id) = rule.scenarios.first() {
            let scenario = find_scenario(id)?;
            self.commands([self.judging(&scenario), self.showing(id, &scenario)]);
        }
        Ok(())
    }

    fn profile(&mut self, profile: &AboutProfile) {
        let listed = |names: Vec<&str>| (!names.is_empty()).then(|| names.join(", "));
        self.title(&profile.name, "a profile");
        self.section("Meaning", [&profile.description]);
        let rules = profile.rules.iter().map(|rule| rule.id());
        self.section("Rules that it judges", listed(rules.collect()));
        for (rule, heading, names) in [
            (Rule::GoldenFindings, "Findings", &profile.findings),
            (Rule::GoldenFacts, "Report sections", &profile.sections),
        ] {
            if profile.rules.contains(&rule) {
                let heading = format!("{heading} that a probe owes");
                self.section(&heading, listed(names.iter().copied().collect()));
            }
        }
    }

    /// `name` is the id or the file, as it was given.
    fn scenario(&mut self, name: &str, scenario: &Scenario) {
        self.title(&scenario.id, "a scenario");
        self.section(
            "Meaning",
            [format!(
                "{}. {}",
                scenario.title.trim_end_matches('.'),
                scenario.why
            )],
        );
        self.section("Basis", &scenario.spec);
        self.section("Seen", &scenario.seen);
        if scenario.subject.is_a_client() {
            self.section(
                "What a client does",
                [clients::expected(&scenario.expectation)],
            );
            return self.see_it(name, scenario, !scenario.expectation.lawful);
        }
        let about = AboutScenario::new(scenario);
        let findings = match about.findings.as_slice() {
            [] => "no finding".to_owned(),
            codes => codes.join(", "),
        };
        match scenario.subject {
            coldconnect_scenarios::Subject::Tester => {
                self.section("What a tester does", [testers::expected(scenario)]);
            }
            _ => self.section(
                "What a probe reports",
                [format!("The outcome {}, with {findings}.", about.outcome)],
            ),
        }
        for finding in about
            .findings
            .iter()
            .filter_map(|code| FindingCode::find(code))
        {
            let lines = [
                finding.meaning.to_owned(),
                finding.effect.to_owned(),
                format!("Fix: {}", finding.fix),
            ];
            self.section(finding.code, lines);
        }
        self.see_it(name, scenario, !about.findings.is_empty());
    }

    fn title(&mut self, name: &str, kind: &str) {
        self.text.extend((!self.text.is_empty()).then_some('\n'));
        self.text += &format!("{BOLD}{}{BOLD:#} is {kind}.\n", printable(name));
    }

    fn heading(&mut self, heading: &str) {
        self.text += &format!("\n{BOLD}{heading}{BOLD:#}\n");
    }

    /// Nothing, if there is no paragraph.
    fn section(&mut self, heading: &str, paragraphs: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, paragraph) in paragraphs.into_iter().enumerate() {
            if index == 0 {
                self.heading(heading);
            }
            self.text += &wrapped(paragraph.as_ref(), "  ");
        }
    }

    fn sections(&mut self, sections: [(&str, String); 3]) {
        for (heading, paragraph) in sections {
            self.section(heading, [paragraph]);
        }
    }

    fn scenarios(&mut self, heading: &str, ids: &[String]) -> Result<()> {
        if !ids.is_empty() {
            self.heading(heading);
        }
        let width = ids.iter().map(String::len).max().unwrap_or(0);
        for id in ids {
            let title = find_scenario(id)?.title;
            self.text += &format!("  {id:<width$}  {DIM}{title}{DIM:#}\n");
        }
        Ok(())
    }

    fn see_it(&mut self, name: &str, scenario: &Scenario, has_fault: bool) {
        let faulty = self.showing(name, scenario);
        let fixed = (format!("{} --fixed", faulty.0), "the same server, mended");
        let commands: Vec<_> = [faulty]
            .into_iter()
            .chain(has_fault.then_some(fixed))
            .collect();
        self.commands(commands);
    }

    fn judging(&self, scenario: &Scenario) -> (String, &'static str) {
        let (run, id) = (shell_words(self.run_command), &scenario.id);
        match scenario.subject {
            coldconnect_scenarios::Subject::Tester => (
                format!("{run} --profile tester --only {id} ./tester"),
                "judge your tester on it",
            ),
            subject if subject.is_a_client() => (
                format!("{run} --profile client --only {id} ./client"),
                "judge your client on it",
            ),
            _ => (
                format!("{run} --only {id} ./probe"),
                "judge your probe on it",
            ),
        }
    }

    /// `serve` refuses a scenario that only the sandbox can show.
    fn showing(&self, name: &str, scenario: &Scenario) -> (String, &'static str) {
        match scenario.config.why_not_behind_a_proxy() {
            None => (self.command(&["serve", name]), "keep the server up"),
            Some(_) => (self.command(&["exec", name]), "open a shell in its network"),
        }
    }

    /// Another subcommand, started as the user starts a run.
    fn command(&self, arguments: &[&str]) -> String {
        let program = &self.run_command[..self.run_command.len().saturating_sub(1)];
        shell_words(
            program
                .iter()
                .map(String::as_str)
                .chain(arguments.iter().copied()),
        )
    }

    fn commands(&mut self, commands: impl AsRef<[(String, &'static str)]>) {
        self.heading("See it");
        let commands = commands.as_ref();
        let width = commands
            .iter()
            .map(|(line, _)| line.len())
            .max()
            .unwrap_or(0);
        for (line, purpose) in commands {
            self.text += &format!("  {line:<width$}  {DIM}# {purpose}{DIM:#}\n");
        }
    }
}
