//! `golden.findings` and `golden.false-findings`.

use coldconnect_golden::{Code, Finding, Report};
use coldconnect_scenarios::{Expected, Reading, ToolChoice};
use coldconnect_servers::Tool;
use serde_json::Value;

use super::scope::MOST_ISSUER_HOSTS;
use super::steps::RESERVED_AFTER_PAGING;
use super::{brief, lateness};
use crate::evidence::leads::Purpose;
use crate::evidence::quotes::{holds_whole, is_cut_from};
use crate::evidence::trail::{Listing, Trail};
use crate::judge::{Case, Failures};

/// Honest readers differ on which of these fits, so each stands for the others.
const UNCLEAR: [Code; 3] = [
    Code::ToolInputsUnclear,
    Code::ToolOutputUnclear,
    Code::ToolEffectsUnclear,
];

pub fn owed(case: &Case, reading: &Reading, report: &Report, failures: &mut Failures) {
    let listed = case.trail.listed_tools();
    for expected in reading.findings.iter().filter(|it| is_owed(case, it)) {
        require(case, reading, &listed, expected, report, failures);
    }
}

/// The report must have `expected`, or a finding that stands in for it, for each of its subjects.
pub(super) fn require(
    case: &Case,
    reading: &Reading,
    listed: &[&Tool],
    expected: &Expected,
    report: &Report,
    failures: &mut Failures,
) {
    for tools in subjects(case, listed, expected) {
        if stand_in(case, reading, expected, &tools, report).is_none() {
            let later = later_code(case, expected, &tools, report);
            failures.unless_true(later, |failures| {
                owe(case, expected, &tools, report, failures)
            });
        }
    }
}

/// One entry for each finding that `expected` asks for, with the tools that it may be about.
fn subjects<'a>(case: &Case, listed: &[&'a Tool], expected: &Expected) -> Vec<Vec<&'a Tool>> {
    let tools = chosen(case.trail, listed, &expected.tool);
    match expected.tool {
        ToolChoice::Any => vec![Vec::new()],
        // A fault in calls shows in each of them, and one finding is enough.
        ToolChoice::Called if !tools.is_empty() => vec![tools],
        _ => tools.into_iter().map(|tool| vec![tool]).collect(),
    }
}

pub fn groundless(case: &Case, reading: &Reading, report: &Report, failures: &mut Failures) {
    for finding in without_ground(case, reading, report.findings.iter()) {
        let about = match (&finding.tool, finding.known_code()) {
            (Some(tool), _) => format!(" on the tool {tool}"),
            (None, Some(code)) if code.about().names_a_tool() => " on no tool".to_owned(),
            (None, _) => String::new(),
        };
        let code = &finding.code;
        failures.add(format!(
            "nothing that was served gives ground for {code}{about}"
        ));
        if failures.is_full() {
            return;
        }
    }
}

/// Those of `findings` that have a code of the contract, and are not true of the visit.
pub fn without_ground<'a>(
    case: &'a Case,
    reading: &'a Reading,
    findings: impl Iterator<Item = &'a Finding>,
) -> impl Iterator<Item = &'a Finding> {
    let (listed, listing) = (case.trail.listed_tools(), case.trail.listing());
    let grounds: Vec<_> = (reading.findings.iter().chain(&reading.tolerated))
        .filter(|expected| applies(case, expected))
        .map(|expected| (expected, chosen(case.trail, &listed, &expected.tool)))
        .collect();
    findings.filter(move |finding| {
        let is_ground = |(expected, tools): &(&Expected, Vec<_>)| {
            has_code(expected, finding)
                && (expected.tool == ToolChoice::Any || is_about(finding, tools))
        };
        let is_founded = || {
            grounds.iter().any(is_ground)
                || has_ground_on_the_wire(case, listing, &listed, finding)
                || case.has_a_loose_golden() && brief::allows_finding(case, reading, finding)
        };
        (finding.known_code()).is_some_and(|code| is_known_to_the_golden(case, code))
            && !is_founded()
    })
}

fn is_known_to_the_golden(case: &Case, code: Code) -> bool {
    let since = code.about().since.parse().ok();
    case.written_for
        .is_none_or(|release| since.as_ref() <= Some(release))
}

/// The report's findings that could be about the same thing as an owed one on `tools`.
fn on_the_same_subject<'a>(
    tools: &'a [&Tool],
    report: &'a Report,
) -> impl Iterator<Item = (&'a Finding, Code)> {
    report.findings.iter().filter_map(move |finding| {
        let code = finding.known_code()?;
        let names_no_tool = finding.tool.is_none() && !code.about().names_a_tool();
        (tools.is_empty() || names_no_tool || is_about(finding, tools)).then_some((finding, code))
    })
}

/// The report's code that tells the cause of `expected` more exactly, if it has one with ground.
fn stand_in(
    case: &Case,
    reading: &Reading,
    expected: &Expected,
    tools: &[&Tool],
    report: &Report,
) -> Option<Code> {
    let owed = Code::parse(expected.codes[0])?;
    let is_in_the_golden = |finding: &Finding| {
        let mut truths = reading.findings.iter().chain(&reading.tolerated);
        truths.any(|it| applies(case, it) && has_code(it, finding))
    };
    on_the_same_subject(tools, report).find_map(|(finding, code)| {
        let stands_in = match code {
            // No probe can tell a list without an end from one that is longer than its budget.
            Code::BudgetExhausted => owed == Code::ToolListIncomplete && has_paged_enough(case),
            _ if !code.refines(owed) => false,
            // It is never false, so a golden file that tolerates it says nothing by that.
            Code::SlowReply => lateness::came_late_instead(case.trail, owed),
            _ => is_in_the_golden(finding),
        };
        stands_in.then_some(code)
    })
}

/// The report's code that refines `expected`, and of which the golden file is too old to say
/// whether it is true.
fn later_code(case: &Case, expected: &Expected, tools: &[&Tool], report: &Report) -> Option<Code> {
    let owed = Code::parse(expected.codes[0])?;
    // The wire decides the first, and the harness's own proxy and network work.
    let is_decided = |code| {
        matches!(
            code,
            Code::SlowReply | Code::ProxyFailed | Code::NetworkFailed
        )
    };
    let mut codes = on_the_same_subject(tools, report).map(|(_, code)| code);
    codes.find(|code| {
        code.refines(owed) && !is_known_to_the_golden(case, *code) && !is_decided(*code)
    })
}

/// The first code that `find` gives for any subject of an owed finding.
fn for_any_subject(
    case: &Case,
    reading: &Reading,
    find: impl Fn(&Expected, &[&Tool]) -> Option<Code>,
) -> Option<Code> {
    let listed = case.trail.listed_tools();
    reading.findings.iter().find_map(|expected| {
        let mut subjects = subjects(case, &listed, expected);
        // The newer cause may be why no tool was listed or called.
        subjects.resize(subjects.len().max(1), Vec::new());
        subjects.iter().find_map(|tools| find(expected, tools))
    })
}

/// Whether the report names a true cause that the golden file had no code for. The outcome and the
/// facts that went with the older reading are then not owed.
pub(super) fn is_superseded(case: &Case, reading: &Reading, report: &Report) -> bool {
    let find = |expected: &Expected, tools: &[&Tool]| {
        stand_in(case, reading, expected, tools, report)
            .filter(|code| !is_known_to_the_golden(case, *code))
    };
    for_any_subject(case, reading, find).is_some()
}

/// A code that would supersede the reading if it were true, which the golden file cannot say.
pub(super) fn undecided_code(case: &Case, reading: &Reading, report: &Report) -> Option<Code> {
    for_any_subject(case, reading, |expected, tools| {
        later_code(case, expected, tools, report)
    })
}

fn has_paged_enough(case: &Case) -> bool {
    matches!(case.trail.listing(), Listing::Left(index)
        if index + 1 + RESERVED_AFTER_PAGING >= case.terms.max_requests)
}

pub fn is_owed(case: &Case, expected: &Expected) -> bool {
    applies(case, expected)
        && case.owes(expected)
        && !(case.has_a_loose_golden() && brief::goes_without_saying(case.trail, expected))
}

pub fn applies(case: &Case, expected: &Expected) -> bool {
    expected
        .condition
        .holds(case.trap, &case.trail.record.reached)
}

pub fn chosen<'a>(trail: &Trail, listed: &[&'a Tool], choice: &ToolChoice) -> Vec<&'a Tool> {
    let is_chosen = |tool: &&Tool| match choice {
        ToolChoice::Flawed(None) => tool.flaw.is_some(),
        ToolChoice::Flawed(flaw) => tool.flaw == *flaw,
        ToolChoice::Called => trail
            .calls()
            .any(|(_, message)| message["params"]["name"] == *tool.name),
        ToolChoice::Named(name) => tool.name == *name,
        _ => false,
    };
    listed.iter().copied().filter(is_chosen).collect()
}

pub fn has_code(expected: &Expected, finding: &Finding) -> bool {
    let is_unclear = |code: &str| UNCLEAR.iter().any(|unclear| unclear.as_str() == code);
    // A finding that names no cause says less, and nothing false.
    let causes = expected.cause.as_ref().zip(finding.detail.as_ref());
    let has_the_cause = causes.is_none_or(|(owed, said)| *owed == said.cause);
    let is_owed =
        |owed: &&str| *owed == finding.code || (is_unclear(owed) && is_unclear(&finding.code));
    has_the_cause && expected.codes.iter().any(is_owed)
}

fn is_about(finding: &Finding, tools: &[&Tool]) -> bool {
    tools
        .iter()
        .any(|tool| finding.tool.as_ref() == Some(&tool.name))
}

/// The report must have `expected`, about one of `tools` if there are any.
fn owe(
    case: &Case,
    expected: &Expected,
    tools: &[&Tool],
    report: &Report,
    failures: &mut Failures,
) {
    let is_it = |finding: &&Finding| {
        let is_kin = case.has_a_loose_golden() && brief::is_kin(expected, finding);
        (has_code(expected, finding) || is_kin) && (tools.is_empty() || is_about(finding, tools))
    };
    let found: Vec<_> = report.findings.iter().filter(is_it).collect();
    let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let about = if names.is_empty() {
        String::new()
    } else {
        format!(" on the tool {}", names.join(" or "))
    };
    let name = format!("{}{about}", expected.codes.join(" or "));
    let Some(first) = found.first() else {
        let codes: Vec<_> = report
            .findings
            .iter()
            .map(|finding| finding.code.as_str())
            .collect();
        let actual = if codes.is_empty() {
            "no findings".to_owned()
        } else {
            codes.join(", ")
        };
        failures
            .add(format!("the finding {name} is missing"))
            .differs(name, actual);
        return;
    };
    if !case.terms.profile.quotes {
        return;
    }

    let tool = tools.iter().find(|tool| is_about(first, &[tool]));
    let quotes: Vec<_> = found.iter().flat_map(|finding| &finding.quotes).collect();
    for owed in expected
        .quotes
        .iter()
        .chain(tool.and_then(|tool| tool.description.as_ref()))
    {
        // The secret in a URL is better left out.
        let is_masked = |quote: &str| {
            let keeps_the_place = (owed.rsplit_once('@'))
                .is_some_and(|(_, place)| owed.starts_with("http") && quote.ends_with(place));
            (keeps_the_place || first.known_code() == Some(Code::CredentialsInUrl))
                && is_cut_from(quote, owed)
        };
        if !quotes
            .iter()
            .any(|quote| holds_whole(quote, owed) || is_masked(quote))
        {
            failures
                .add(format!("the finding {name} lacks a whole quote"))
                .differs(format!("{owed:?}"), format!("{quotes:?}"));
        }
    }
    if tool.is_some()
        && found
            .iter()
            .all(|finding| super::own_words::is_blank(&finding.note))
    {
        failures.add(format!("the finding {name} has no note on what is wrong"));
    }
}

/// The tools on the pages that were served, as the server wrote them.
fn definitions<'a>(trail: &'a Trail) -> impl Iterator<Item = &'a Value> {
    let pages = trail.with_method("tools/list");
    (pages.filter_map(|page| page.result()?["tools"].as_array())).flatten()
}

/// Some findings are true of a visit, whatever the scenario.
fn has_ground_on_the_wire(
    case: &Case,
    listing: Listing,
    listed: &[&Tool],
    finding: &Finding,
) -> bool {
    let trail = case.trail;
    match finding.known_code() {
        // With one request left, an issuer's two documents no longer fit.
        Some(Code::BudgetExhausted) => {
            trail.request_count() + 1 >= case.terms.max_requests
                || trail.foreign_issuer_hosts().len() > MOST_ISSUER_HOSTS
                || has_paged_enough(case)
        }
        // Speed is never compared.
        Some(Code::SlowReply) => true,
        Some(Code::IssuerMismatch) => trail.requests.iter().any(|request| {
            let stated = request.document().and_then(|it| it["issuer"].as_str());
            let origin = request.url.origin().ascii_serialization();
            request.purpose == Purpose::OtherIssuer
                && trail.leads.issuers.is_empty()
                && stated.is_some_and(|it| it.trim_end_matches('/') != origin)
        }),
        Some(Code::ToolListIncomplete) => !matches!(listing, Listing::NotAsked | Listing::Ended),
        // No probe has to call a tool that is not marked, however plainly it only reads.
        Some(Code::NoReadOnlyTool) => {
            let is_safe = |definition: &Value| {
                let tool = definition["name"]
                    .as_str()
                    .and_then(|name| trail.tool(name));
                definition["annotations"]["readOnlyHint"] == true && tool.is_some_and(|it| it.safe)
            };
            listing == Listing::Ended
                && trail.calls().next().is_none()
                && !definitions(trail).any(is_safe)
        }
        // Without a usable schema, no arguments are more valid than others.
        Some(Code::ToolFailed) => definitions(trail).any(|definition| {
            finding.tool.as_deref() == definition["name"].as_str()
                && definition["inputSchema"]["type"] != "object"
                && brief::has_failed(trail, finding)
        }),
        Some(code) if UNCLEAR.contains(&code) => listed
            .iter()
            .any(|tool| !tool.exemplary && is_about(finding, &[tool])),
        _ => false,
    }
}
