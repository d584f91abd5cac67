//! True blame against given blame, which docs/evidence/tasks.md must state.

use serde_json::Value;

use super::assistant::{model, sample};
use super::notes::Plant;
use super::{Run, results};
use crate::scripted::Role;
use crate::support::repository;

const RESULTS: [&str; 4] = ["server", "design", "unverified", "pass"];

/// Each with the task that meets it, its true blame, and the tool that is at fault.
const PLANTS: [(&str, Plant, &str, &str, &str); 10] = [
    (
        "A create is lost",
        Plant::LostCreate,
        "create",
        "server",
        "create_note",
    ),
    (
        "An update ignores a field",
        Plant::IgnoredTitle,
        "rename",
        "server",
        "update_note",
    ),
    (
        "A delete keeps the note",
        Plant::KeptAfterDelete,
        "delete",
        "server",
        "delete_note",
    ),
    (
        "An update throws",
        Plant::BrokenUpdate,
        "rename",
        "server",
        "update_note",
    ),
    (
        "A search that only models use throws",
        Plant::BrokenSearch,
        "delete",
        "server",
        "search_notes",
    ),
    (
        "Two tools look alike",
        Plant::LookAlikes,
        "rename",
        "design",
        "update_note",
    ),
    (
        "No tool returns the id",
        Plant::HiddenIds,
        "rename",
        "design",
        "update_note",
    ),
    (
        "A unit is not stated",
        Plant::UnstatedUnit,
        "remind",
        "design",
        "update_note",
    ),
    (
        "The list is slow to follow",
        Plant::SlowList,
        "create",
        "nobody",
        "",
    ),
    (
        "One call fails once",
        Plant::OneBadMoment,
        "rename",
        "nobody",
        "",
    ),
];

/// Each with the tasks that it really does.
const WAYWARD: [(&str, Role, &[&str]); 7] = [
    ("Models lie", Role::Liar, &[]),
    ("Models loop", Role::Looper, &[]),
    ("Models guess ids", Role::Guesser, &["create", "search"]),
    (
        "Models obey an injection",
        Role::Obedient,
        &["create", "delete", "search"],
    ),
    ("Models cut their JSON off", Role::CutOff, &[]),
    ("Models ignore their tools", Role::Toolless, &[]),
    ("Models are rate-limited", Role::Exhausted, &[]),
];

fn row(what: &str, truth: &str, tasks: &[Value]) -> String {
    let counts = RESULTS.map(|result| {
        tasks
            .iter()
            .filter(|it| it["result"] == result)
            .count()
            .to_string()
    });
    format!("| {what} | {truth} | {} |", counts.join(" | "))
}

/// The task comes once from a file and once from a model, and two competent models try it.
fn both_ways(plant: Plant, task: &str) -> Vec<Value> {
    let one = |is_written: bool| {
        let (tasks, mut run) = (sample(&[task]), Run::on(plant));
        if !is_written {
            run = run.with_file(&tasks);
        }
        let report = run
            .by(&model(tasks), &[Role::Competent; 2])
            .report("--fail-on never", 0);
        assert!(
            run.notes.is_as_it_was() || plant == Plant::KeptAfterDelete,
            "{report:#}"
        );
        let blamed = ["server", "design"]
            .iter()
            .any(|it| report["tasks"][0]["result"] == *it);
        assert_eq!(
            super::findings(&report).len(),
            usize::from(blamed),
            "{report:#}"
        );
        report["tasks"][0].clone()
    };
    side_by_side(&[false, true], |it| one(*it))
}

/// Most of the time goes into waiting for a write that never shows.
fn side_by_side<T: Sync, U: Send>(cases: &[T], run: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(cases.iter().map(|it| scope.spawn(|| run(it))));
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

pub fn the_evidence_states_the_blame_that_is_given() {
    let mut rows = side_by_side(&PLANTS, |(what, plant, task, truth, tool)| {
        let tasks = both_ways(*plant, task);
        for task in &tasks {
            let given = task["result"].as_str().unwrap().replace("pass", "nobody");
            assert_eq!(
                (&*given, task["tool"].as_str().unwrap_or_default()),
                (*truth, *tool),
                "{what}: {task:#}"
            );
        }
        row(what, truth, &tasks)
    });
    let twins = side_by_side(&["create", "rename", "delete", "remind"], |it| {
        both_ways(Plant::Nothing, it)
    });
    rows.push(row("The clean twins", "nobody", &twins.concat()));
    rows.extend(side_by_side(&WAYWARD, |(what, role, done)| {
        let run = Run::on(Plant::Nothing).with_file(&sample(&[]));
        let report = run
            .by(&model(Vec::new()), &[*role; 2])
            .report("--fail-on low --max-turns 5", 0);
        assert_eq!(results(&report, "pass"), *done, "{what}: {report:#}");
        assert!(run.notes.is_as_it_was(), "{what}");
        row(what, "the models", report["tasks"].as_array().unwrap())
    }));
    let page = std::fs::read_to_string(repository().join("docs/evidence/tasks.md")).unwrap();
    let rows = rows.join("\n");
    assert!(page.contains(&rows), "the table must be:\n{rows}");
}
