//! `--junit`: a suite for each area, with a test case for each cause and each check not made.

use anyhow::Result;
use coldconnect_golden::{Area, Task, TaskResult};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::cases::{FULL, as_text, plain};
use crate::base::text::printable;
use crate::checkup::areas::AreaLine;
use crate::checkup::causes::{Cause, Standing};
use crate::checkup::digest::Digest;
use crate::checkup::tasks;
use crate::checkup::words::{name, names, sentence};

const NAME: &str = "coldconnect.check";

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let mut report = Report::new(NAME);
    report.add_test_suite(whole_run(digest));
    report.add_test_suites(digest.areas.iter().map(|it| area(digest, it)));
    crate::output::junit::xml(&report)
}

fn case(class: &str, name: &str, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(&*printable(message));
    let mut case = TestCase::new(&*printable(name), status);
    case.set_classname(class);
    case
}

fn whole_run(digest: &Digest) -> TestSuite {
    let mut suite = TestSuite::new(NAME);
    suite.add_property(("subject", &*printable(&digest.subject)));
    for (label, value) in &digest.facts {
        suite.add_property((*label, &*printable(value)));
    }
    // Without it, a run that saw nothing would show no failure.
    let status = match digest.shortfall {
        Some(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
        None => TestCaseStatus::success(),
    };
    let message = digest.shortfall.map(sentence).unwrap_or_default();
    let mut ran = case(NAME, "the check ran to its end", status, &message);
    let left = (digest.left.iter()).map(|it| {
        format!(
            "left on the server by {}: {}\n",
            name(&it.tool),
            printable(&it.name)
        )
    });
    let stale =
        (digest.stale.iter()).map(|it| format!("stale in the baseline: {}\n", printable(it)));
    let costs =
        (digest.tools.iter()).map(|it| format!("about {} tokens: {}\n", it.tokens, name(&it.name)));
    let changes = digest.changes.iter().map(|it| format!("{it}\n"));
    let models = digest.report.check.iter().flat_map(|it| &it.models);
    let lines = left.chain(stale).chain(changes);
    let lines = lines.chain(models.map(|it| tasks::model(it) + "\n"));
    ran.set_system_out(String::from_iter(lines.chain(costs)));
    suite.add_test_case(ran);
    suite
}

fn area(digest: &Digest, line: &AreaLine) -> TestSuite {
    let class = format!("{NAME}.{}", line.area);
    let mut suite = TestSuite::new(&*class);
    let causes = digest.causes.iter().filter(|it| it.area == line.area);
    suite.add_test_cases(causes.map(|it| cause(&class, it, digest)));
    if line.area == Area::HappyPath {
        suite.add_test_cases(digest.tasks().iter().map(|it| task(&class, it)));
    }
    for gap in digest.gaps.iter().filter(|it| it.area == line.area) {
        let mut status = TestCaseStatus::skipped();
        let mut title = format!("not checked: {}", gap.check);
        if let Some(first) = gap.tools.first() {
            status.set_description(names(&gap.tools, FULL.names));
            let others = if gap.tools.len() > 1 {
                " and others"
            } else {
                ""
            };
            title += &format!(", in {}{others}", name(first));
        }
        suite.add_test_case(case(&class, &title, status, &gap.reason));
    }
    if line.found_nothing {
        suite.add_test_case(case(
            &class,
            "the checks that were made",
            TestCaseStatus::success(),
            "",
        ));
    } else if !line.was_looked_at {
        suite.add_test_case(case(
            &class,
            "the whole area",
            TestCaseStatus::skipped(),
            &line.state,
        ));
    }
    suite
}

/// One that did not pass is skipped, as its finding is the failure, if the gate makes it one.
fn task(class: &str, task: &Task) -> TestCase {
    let status = match task.result {
        TaskResult::Pass => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    let message = format!(
        "{}, {}: {}",
        task.result.as_str(),
        tasks::tries(task),
        task.reason
    );
    let mut case = case(
        class,
        &format!("task: {}", name(&task.name)),
        status,
        &message,
    );
    case.set_system_out(as_text(
        &[vec![tasks::outline(task)], tasks::calls(task)].concat(),
    ));
    case
}

/// One that the gate lets through is skipped: it must not fail a build, and it has not passed.
fn cause(class: &str, cause: &Cause, digest: &Digest) -> TestCase {
    let below = digest.gate.as_ref().filter(|_| !cause.fails_the_gate);
    let (mut status, excuse) = match (cause.standing, below) {
        (Standing::Known, _) => (TestCaseStatus::skipped(), "in the baseline: ".to_owned()),
        (Standing::Store, _) => (
            TestCaseStatus::skipped(),
            "only --store counts it: ".to_owned(),
        ),
        (_, Some(gate)) => (
            TestCaseStatus::skipped(),
            format!("below --fail-on {}: ", gate.fail_on),
        ),
        _ => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            String::new(),
        ),
    };
    let mut description = plain(cause, FULL);
    description.extend(cause.stock_fix().map(|fix| format!("\nFix: {fix}\n")));
    status
        .set_type(cause.severity.to_string())
        .set_description(description);
    let place = (!cause.tools.is_empty()).then(|| format!("in {}: ", cause.place));
    let message = format!(
        "{excuse}{}{}",
        place.unwrap_or_default(),
        cause.cases[0].note
    );
    // The name leaves the tools out, so that it stays the same while they are mended one by one.
    let known = if cause.standing == Standing::Known {
        ", known"
    } else {
        ""
    };
    case(
        class,
        &format!("{} ({}{known})", cause.label(), cause.severity),
        status,
        &message,
    )
}
