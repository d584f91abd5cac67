//! The lists as Markdown pages.

use super::{AboutFinding, AboutProfile, AboutRule, Topic};
use crate::base::markdown::{code, table, text};
use crate::judge::rule::Subject;

fn codes(names: &[impl AsRef<str>]) -> String {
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

pub(crate) fn scenarios(scenarios: &[impl Topic]) -> String {
    let rows = scenarios
        .iter()
        .map(|it| [code(it.name()), prose(it.title())]);
    format!("# Scenarios\n\n{}", table(["Scenario", "Title"], rows))
}

pub(crate) fn rules(rules: &[AboutRule]) -> String {
    let mut page = String::from("# Rules\n\n");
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
                _ => code(&format!("docs/{}", rule.clause)),
            },
        );
    }
    page
}

pub(crate) fn findings(findings: &[AboutFinding]) -> String {
    let mut page = String::from("# Findings\n");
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
