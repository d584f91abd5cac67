//! The lists as Markdown pages, three of which are committed under docs/.

use super::{AboutFinding, AboutProfile, AboutRule, AboutScenario};
use crate::base::markdown::{code, table, text};
use crate::base::text::counted;
use crate::judge::rule::Subject;

pub(super) const GENERATED: &str =
    "<!-- Made by `cargo xtask generate`. Edit the source, not this page. -->";

pub(super) fn codes(names: &[impl AsRef<str>]) -> String {
    let codes: Vec<_> = names.iter().map(|name| code(name.as_ref())).collect();
    codes.join(", ")
}

/// One of the suite's own sentences, in which backticks mark code.
pub(super) fn prose(sentence: &str) -> String {
    let part = |(index, part)| {
        if index % 2 == 0 {
            text(part)
        } else {
            code(part)
        }
    };
    sentence.split('`').enumerate().map(part).collect()
}

fn family(scenario: &AboutScenario) -> &str {
    scenario.id.split_once('/').map_or("", |(family, _)| family)
}

pub(crate) fn catalogue(scenarios: &[AboutScenario]) -> String {
    let mut page = format!(
        "{GENERATED}\n\n# The catalogue\n\n\
         {}, each one server that is healthy or has one fault. The last column is what a\n\
         probe reports: the outcome, and its [findings](findings.md). A golden file may accept other\n\
         readings too, and a profile may owe less. `coldconnect explain ID` says more about one.\n",
        counted(scenarios.len(), "scenario")
    );
    for scenarios in scenarios.chunk_by(|a, b| family(a) == family(b)) {
        let heading = Some(family(&scenarios[0])).filter(|family| !family.is_empty());
        let rows = scenarios.iter().map(|scenario| {
            let seen = scenario.seen.iter().map(|seen| format!("Seen: {seen}"));
            let basis: Vec<_> = scenario.spec.iter().cloned().chain(seen).collect();
            let findings = scenario
                .findings
                .iter()
                .map(|name| format!("[{}](findings.md#{name})", code(name)));
            let owed: Vec<_> = [scenario.outcome.to_string()]
                .into_iter()
                .chain(findings)
                .collect();
            [
                code(&scenario.id),
                format!(
                    "**{}.** {}",
                    prose(scenario.title.trim_end_matches('.')),
                    prose(&scenario.why)
                ),
                text(&basis.join(". ")),
                text(scenario.since.as_deref().unwrap_or_default()),
                owed.join(", "),
            ]
        });
        page += &format!(
            "\n## {}\n\n{}",
            text(heading.unwrap_or("other")),
            table(
                ["Scenario", "What it shows", "Basis", "Since", "Reported"],
                rows
            )
        );
    }
    page
}

pub(crate) fn rules(rules: &[AboutRule]) -> String {
    let mut page = format!(
        "{GENERATED}\n\n# Rules\n\n\
         Every rule in force is judged in every scenario. Wire rules are judged only from what the harness\n\
         recorded. Report rules compare the probe's report with that record and with the golden file.\n\
         [The contract](contract.md) defines the terms, and [the rulings](rulings.md) decide the close cases.\n\
         The rules from `client.completes` on are for [clients](clients.md); those that start with `should.` give notes.\n\
         Those that start with `tester.` are for [testers](testers.md).\n\
         `coldconnect explain RULE` prints one entry.\n\n"
    );
    page += &table(
        ["Rule", "Kind", "Holds when"],
        rules.iter().map(|rule| {
            let id = rule.id.id();
            let link = format!("[{}](#{})", code(id), id.replace('.', ""));
            [link, rule.kind.into(), prose(rule.sentence)]
        }),
    );
    for rule in rules {
        page += &format!(
            "\n## {}\n\n{}\n\n- **If it is broken:** {}\n- **Fix:** {}\n- **Basis:** {basis}\n\
             - **Since:** {}\n- **Profiles:** {}\n- **Put to the test by:** {}\n",
            rule.id,
            prose(rule.sentence),
            prose(rule.effect),
            prose(rule.fix),
            rule.since,
            codes(&rule.profiles),
            codes(&rule.scenarios),
            basis = match rule.subject {
                Subject::Client => text(rule.clause),
                _ => format!("[{0}]({0})", rule.clause),
            },
        );
    }
    page
}

pub(crate) fn findings(findings: &[AboutFinding]) -> String {
    let mut page = format!(
        "{GENERATED}\n\n# Findings\n\n\
         The codes that a report may use under `findings`. A probe's own codes start with `x-`.\n\
         [The rulings](rulings.md) say when one is owed, and [the catalogue](catalogue.md) describes the scenarios.\n\
         Those that start with `tester/` are in [the catalogue for testers](tester-catalogue.md).\n\
         `coldconnect explain CODE` prints one entry, with the commands to see it happen.\n"
    );
    for group in findings.chunk_by(|a, b| a.finding.group == b.finding.group) {
        page += &format!("\n## {}\n", group[0].finding.group);
        for AboutFinding { finding, scenarios } in group {
            page += &format!(
                "\n### {}\n\n{}\n\n- **Severity:** {}\n- **What it does to clients:** {}\n- **Fix:** {}\n\
                 - **Basis:** {}\n- **Shown by:** {}\n",
                finding.code,
                prose(finding.meaning),
                finding.severity,
                prose(finding.effect),
                prose(finding.fix),
                prose(finding.basis),
                codes(scenarios),
            );
        }
    }
    page
}

pub(crate) fn profiles(profiles: &[AboutProfile]) -> String {
    let rows = profiles.iter().map(|profile| {
        [
            code(&profile.name),
            prose(&profile.description),
            profile.rules.len().to_string(),
            profile.findings.len().to_string(),
        ]
    });
    format!(
        "# Profiles\n\n{}",
        table(["Profile", "For", "Rules judged", "Findings owed"], rows)
    )
}
