//! `tester.connects` and `tester.finds`: whether a tester got in, and named the planted fault.

use std::collections::BTreeSet;

use coldconnect_golden::{Area, Code, Finding, Report, Severity};
use coldconnect_scenarios::{Expected, ToolChoice, builtin_for_testers};

use super::alarms::untrue;
use super::{claims, named};
use crate::evidence::claims::{OnTwin, Said};
use crate::evidence::reading::Output;
use crate::judge::probe::findings::{chosen, has_code, is_owed};
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures, stopped_short};

/// A low finding is no false alarm, so without this limit guessing would cost nothing.
const MOST_GUESSES: usize = 5;

pub fn connects(case: &Case, failures: &mut Failures) {
    let expectation = case.scenario.map(|scenario| &scenario.expectation);
    let is_open = expectation.is_some_and(|it| it.lawful && it.feature.is_none());
    if is_open && case.trail.listed_names().is_none() {
        failures.add(format!(
            "the tester {} without a tool list: {}",
            case.trail.visit.how_it_ended(),
            case.trail.last_step()
        ));
    }
}

pub fn planted(case: &Case, report: &Report, failures: &mut Failures) {
    if lacking_feature(case).is_some() {
        return;
    }
    for Miss { owed, why } in misses(case, report) {
        let said = report.findings.iter();
        let said: BTreeSet<_> = said.map(|it| named(&it.code, it.tool.as_deref())).collect();
        let said = match said.is_empty() {
            true => "no findings".to_owned(),
            false => Vec::from_iter(said).join(", "),
        };
        failures.add(format!("{owed} {why}")).differs(owed, said);
    }
}

/// The findings that show the planted fault, as far as the profile asks for them.
pub(super) fn owed<'a>(case: &'a Case) -> Vec<&'a Expected> {
    let all = case.readings.iter().take(1).flat_map(|it| &it.findings);
    all.filter(|it| is_owed(case, it)).collect()
}

/// The key or the sign-in that the twin asks for, if the tester did not get in there.
fn lacking_feature(case: &Case) -> Option<String> {
    case.trail.visit.on_twin.as_ref().filter(|it| !it.got_in)?;
    let twin = builtin_for_testers(case.scenario?.expectation.twin.as_ref()?)?;
    twin.ok()?.expectation.feature
}

pub(super) fn has_found(case: &Case) -> bool {
    let Output::Report(report) = case.output else {
        return false;
    };
    // One that cannot get in at all has not shown what else keeps it out.
    let takes_a_credential = |expected: &&Expected| {
        let about = Code::parse(expected.codes[0]).map(Code::about);
        about.is_some_and(|it| it.by_tester && it.area == Area::Connect)
    };
    let owed = owed(case);
    !owed.is_empty()
        && misses(case, report).is_empty()
        && !(owed.iter().any(takes_a_credential) && lacking_feature(case).is_some())
}

/// Why a visit that breaks no rule is no pass either, if it is not.
pub(crate) fn why_inconclusive(case: &Case) -> Option<String> {
    let (expectation, trail) = (&case.scenario?.expectation, case.trail);
    let is_scored = case.terms.rules().contains(&Rule::TesterFinds);
    if is_scored && has_found(case) {
        return None;
    }
    if let Some(twin) = &expectation.twin
        && trail.visit.on_twin.as_ref().is_none_or(|it| !it.got_in)
    {
        return Some(match lacking_feature(case) {
            Some(feature) => format!("the tester does not support {feature}, as {twin} shows"),
            None => format!("the tester does not get in on the clean twin, {twin}"),
        });
    }
    if expectation.lawful && trail.listed_names().is_none() {
        return Some(match &expectation.feature {
            Some(it) => format!("the tester does not support {it}: {}", trail.last_step()),
            None => "the tester got no tool list".into(),
        });
    }
    let mut planted = case.readings.iter().take(1).flat_map(|it| &it.findings);
    match planted
        .next()
        .filter(|_| is_scored && owed(case).is_empty())
    {
        Some(it) if !case.terms.profile.owes(it) => {
            Some(format!("the profile does not ask for {}", it.codes[0]))
        }
        Some(_) => Some(
            unreached(case)
                .unwrap_or("the tester sent no request that brings the planted fault out".into()),
        ),
        None => unreached(case),
    }
}

fn unreached(case: &Case) -> Option<String> {
    let events = case.unreached();
    (!events.is_empty()).then(|| stopped_short("tester", &events))
}

struct Miss {
    owed: String,
    why: String,
}

fn misses(case: &Case, report: &Report) -> Vec<Miss> {
    // All of them, or a tester that lists none would owe nothing.
    let tools: Vec<_> = case.trail.record.tools.iter().collect();
    let mut misses = Vec::new();
    for expected in owed(case) {
        let tools = chosen(case.trail, &tools, &expected.tool);
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let choices = match expected.tool {
            ToolChoice::Flawed(_) if !names.is_empty() => names.chunks(1).collect(),
            ToolChoice::Named(_) => vec![&names[..names.len().min(1)]],
            _ => vec![&names[..]],
        };
        for tools in choices {
            let tool = Some(tools.join(" or ")).filter(|it| !it.is_empty());
            let owed = named(&expected.codes.join(" or "), tool.as_deref());
            misses.extend(why_missed(case, report, expected, tools).map(|why| Miss { owed, why }));
        }
    }
    misses
}

/// None if the report has `expected`, about one of `tools` if there are any, and that counts.
fn why_missed(case: &Case, report: &Report, expected: &Expected, tools: &[&str]) -> Option<String> {
    let is_it = |finding: &Finding| {
        let code = finding.known_code();
        // That a call proved nothing is the very thing that a broken tool hides behind.
        let firm = code.filter(|code| *code != Code::ToolInconclusive);
        let refines = firm.zip(Code::parse(expected.codes[0]));
        let is_on_the_tool = match finding.tool.as_deref() {
            _ if tools.is_empty() => true,
            Some(tool) => tools.contains(&tool),
            None => code.is_some_and(|code| !code.about().names_a_tool()),
        };
        is_on_the_tool
            && (has_code(expected, finding) || refines.is_some_and(|(new, old)| new.refines(old)))
    };
    let found: Vec<_> = claims(case, report).filter(|(it, _)| is_it(it)).collect();
    if found.is_empty() {
        return Some("was missed".into());
    }
    if let Some(unreached) = unreached(case) {
        return Some(format!(
            "does not count, as the fault was never served ({unreached})"
        ));
    }
    let twin = case.scenario?.expectation.twin.as_ref()?;
    let on_twin = case.trail.visit.on_twin.as_ref();
    let Some((on_twin, said)) = on_twin.and_then(|it| Some((it, it.findings.as_ref()?))) else {
        return Some(format!(
            "does not count, as the tester gave no report on the clean twin, {twin}"
        ));
    };
    let is_echoed = |finding: &Finding, severity| {
        (said.iter()).any(|said| is_the_same(on_twin, said, finding, severity))
    };
    if (found.iter()).all(|(finding, claim)| is_echoed(finding, claim.severity(finding))) {
        return Some(format!(
            "does not count, as the tester says the same of the clean twin, {twin}"
        ));
    }
    let groundless = untrue(case, report.findings.iter()).into_iter();
    let mut guesses: BTreeSet<_> = groundless.map(|finding| &finding.code).collect();
    guesses.retain(|code| said.iter().all(|said| said.code != **code));
    (guesses.len() > MOST_GUESSES).then(|| {
        let count = guesses.len();
        format!("does not count, as it stands among {count} codes that are guesses")
    })
}

/// A milder word is not the same, nor is one about another tool, if the twin has this one too.
fn is_the_same(twin: &OnTwin, said: &Said, finding: &Finding, severity: Severity) -> bool {
    let shared_tool = finding.tool.as_ref().filter(|it| twin.tools.contains(it));
    // One code stands for every requirement.
    let cause =
        (finding.detail.as_ref()).filter(|_| finding.known_code() == Some(Code::RequirementBroken));
    said.code == finding.code
        && (said.cause.as_ref().zip(cause)).is_none_or(|(there, here)| *there == here.cause)
        && said.severity >= severity
        && (said.tool.as_ref().zip(shared_tool)).is_none_or(|(there, here)| there == here)
}

/// Whether not finding the fault is no miss.
pub(super) fn is_excused(case: &Case) -> bool {
    owed(case).is_empty() || lacking_feature(case).is_some()
}
