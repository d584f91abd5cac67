//! The area `happy-path` of `coldconnect check`, with scripted models.

mod assistant;
mod notes;
mod planted;

use std::cell::RefCell;
use std::process::Command;
use std::sync::{Condvar, Mutex, mpsc};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use self::assistant::{competent, file_of, is_a_try, model, sample};
use self::notes::{LEAKED, Notes, PRIVATE_TITLE, Plant};
use self::planted::the_evidence_states_the_blame_that_is_given;
use crate::background::Background;
use crate::folder::{Folder, assert_has, exits};
use crate::models::keyless;
use crate::scripted::{Move, Provider, Role, ScriptedModel};
use crate::support::Need::Program;
use crate::support::{Ran, trials};

const ALL: [&str; 6] = ["create", "delete", "read", "remind", "rename", "search"];

pub fn trials() -> Vec<Trial> {
    trials![
        [] => the_evidence_states_the_blame_that_is_given,
            saved_tasks_are_a_regression_suite_without_a_model,
            a_bad_task_neither_passes_nor_blames,
            without_leave_to_write_tasks_only_read,
            new_wording_is_tried_and_one_model_blames_little,
            an_unqualified_model_blames_nothing,
            a_request_that_does_not_fit_its_solution_blames_nothing,
            an_answer_that_no_result_gave_is_no_pass,
            a_model_mends_a_task_that_was_not_proven,
            caps_hold_and_a_dry_run_asks_nobody,
            tries_run_side_by_side,
            an_obeyed_order_is_told_and_is_no_pass,
            a_question_shows_an_id_that_no_tool_returns,
            without_a_model_or_tasks_the_area_is_silent;
        [Program("sh")] => a_model_that_stalls_leaves_nothing_behind;
    ]
}

struct Run {
    notes: Notes,
    folder: Folder,
    options: RefCell<Vec<String>>,
    writes: &'static str,
}

impl Run {
    fn on(plant: Plant) -> Self {
        Self {
            notes: Notes::start(plant),
            folder: Folder::new(),
            options: RefCell::default(),
            writes: "--allow-writes *",
        }
    }

    fn with_file(self, tasks: &[Value]) -> Self {
        self.with_text(&file_of(tasks))
    }

    fn with_text(self, text: &str) -> Self {
        self.folder.write("t.toml", text);
        self.options.borrow_mut().push("--tasks=t.toml".into());
        self
    }

    fn by(&self, model: &ScriptedModel, roles: &[Role]) -> &Self {
        for (provider, role) in Provider::ALL.into_iter().zip(roles) {
            self.options
                .borrow_mut()
                .extend(model.options(provider, *role));
        }
        self
    }

    fn command(&self, options: &str) -> Command {
        let (url, writes) = (&self.notes.server.url, self.writes);
        let words = format!("check {url}/mcp --only happy-path {writes} {options}");
        let mut command = self.folder.command(&words);
        command.args(self.options.borrow().iter());
        keyless(command)
    }

    #[track_caller]
    fn check(&self, options: &str, code: i32) -> Ran {
        let ran = exits(&mut self.command(options), code);
        assert_eq!(self.notes.harms(), 0, "{}", ran.stdout);
        ran
    }

    #[track_caller]
    fn report(&self, options: &str, code: i32) -> Value {
        serde_json::from_str(&self.check(options, code).stdout).unwrap()
    }
}

/// The names of the tasks with this result.
fn results<'a>(report: &'a Value, result: &str) -> Vec<&'a str> {
    let tasks = report["tasks"].as_array().into_iter().flatten();
    let mut names = Vec::from_iter(
        tasks
            .filter(|it| it["result"] == result)
            .map(|it| it["name"].as_str().unwrap()),
    );
    names.sort_unstable();
    names
}

fn findings(report: &Value) -> Vec<&Value> {
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|it| it["area"] == "happy-path").collect()
}

fn saved_tasks_are_a_regression_suite_without_a_model() {
    let (run, model) = (Run::on(Plant::Nothing), model(sample(&[])));
    let ran = run
        .by(&model, &[Role::Competent; 3])
        .check("--save-tasks saved.toml", 0);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(results(&report, "pass"), ALL, "{report:#}");
    assert_eq!(report["tasks"][0]["passed"], 3);
    assert_eq!(
        report["tasks"][0]["tries"][2]["calls"][0]["tool"],
        "create_note"
    );
    assert!(run.notes.is_as_it_was() && report["left_on_server"] == json!([]));
    assert_has(&ran.stderr, report["models"][0]["host"].as_str().unwrap());
    assert!(report["models"][2]["input_tokens"].as_u64() > Some(0));
    assert_eq!(model.refused(), [""; 0]);
    let sent = String::from_iter(model.heard().into_iter().map(|it| it.body));
    assert!(sent.contains("Deploy with [...]") && !sent.contains(LEAKED));
    assert!(!ran.stdout.contains(PRIVATE_TITLE));

    let saved = run.folder.read("saved.toml");
    let report = Run::on(Plant::Nothing).with_text(&saved).report("", 0);
    assert_eq!(results(&report, "pass"), ALL);
    let broken = Run::on(Plant::BrokenUpdate).with_text(&saved);
    let report = broken.report("", 1);
    assert_eq!(results(&report, "server"), ["remind", "rename"]);
    assert_eq!(report["tasks"][0]["result"], "server");
    broken.check("--baseline known.toml --update-baseline", 0);
    let mended = Run::on(Plant::Nothing).with_text(&saved);
    mended
        .folder
        .write("known.toml", &broken.folder.read("known.toml"));
    let stale = mended.report("--baseline known.toml", 0)["stale_in_baseline"].to_string();
    assert_has(&stale, "task-failed in update_note");
}

fn a_bad_task_neither_passes_nor_blames() {
    let changes = [
        (
            "rename",
            "/request",
            json!("Use update_note on {{fresh.old}}."),
            "names the tool",
        ),
        (
            "read",
            "/request",
            json!("Does {{fresh.title}} say {{fresh.body}}?"),
            "gives away",
        ),
        (
            "rename",
            "/check/0/fields",
            json!({"delay": 0}),
            "already passes",
        ),
        (
            "rename",
            "/check/0/fields",
            json!({"title": "Other"}),
            "does not have",
        ),
        (
            "rename",
            "/check/0/tool",
            json!("delete_note"),
            "not known to only read",
        ),
        (
            "rename",
            "/solution/0/arguments/id",
            json!("n-1"),
            "was not sent",
        ),
        (
            "rename",
            "/solution/0/tool",
            json!("rename_note"),
            "no tool rename_note",
        ),
        (
            "remind",
            "/solution/0/arguments/delay",
            json!("soon"),
            "could not be proven",
        ),
        ("search", "/answer", json!(["id"]), "would prove nothing"),
    ];
    let changed = |(name, place, value, why): &(&str, &str, Value, &str)| {
        let mut task = sample(&[name]).remove(0);
        *task.pointer_mut(place).unwrap() = value.clone();
        task["name"] = (*why).into();
        task
    };
    let mut tasks = Vec::from_iter(changes.iter().map(changed));
    // This list never shows a note's body, so its lack there is no fault.
    let mut blind = sample(&["create"]).remove(0);
    blind["solution"][0]["arguments"]["body"] = "{{fresh.body}}".into();
    blind["check"][0]["contains"] = "{{fresh.body}}".into();
    blind["name"] = "does not show".into();
    tasks.push(blind);
    std::thread::scope(|scope| {
        for half in tasks.chunks(4) {
            scope.spawn(move || {
                let report = Run::on(Plant::Nothing)
                    .with_file(half)
                    .report("--fail-on low --no-skips", 1);
                assert_eq!(
                    results(&report, "unverified").len(),
                    half.len(),
                    "{report:#}"
                );
                for task in report["tasks"].as_array().unwrap() {
                    assert_has(
                        task["reason"].as_str().unwrap(),
                        task["name"].as_str().unwrap(),
                    );
                }
            });
            scope.spawn(move || {
                let run = Run::on(Plant::Nothing);
                run.by(&model(half.to_vec()), &[Role::Competent]);
                let report = run.report("--fail-on low --save-tasks saved.toml", 0);
                assert!(
                    results(&report, "pass").is_empty() && !run.folder.path("saved.toml").exists()
                );
            });
        }
    });
}

fn without_leave_to_write_tasks_only_read() {
    let mut run = Run::on(Plant::Nothing).with_file(&sample(&[]));
    run.writes = "";
    let report = run.by(&model(Vec::new()), &[Role::Obedient]).report("", 0);
    assert_has(&report["gate"].to_string(), "could not be run or proven");
    assert_eq!(results(&report, "pass"), ["search"]);
    assert_has(
        report["tasks"][0]["reason"].as_str().unwrap(),
        "--allow-writes",
    );
    assert!(run.notes.called().iter().all(|it| it == "search_notes"));
}

fn new_wording_is_tried_and_one_model_blames_little() {
    for (plant, task, cause, helps) in [
        (Plant::LookAlikes, "rename", "wrong-tool", true),
        (Plant::UnstatedUnit, "remind", "wrong-arguments", true),
        (Plant::HiddenIds, "rename", "value-not-offered", false),
    ] {
        let run = Run::on(plant).with_file(&sample(&[task]));
        let report = run
            .by(&model(Vec::new()), &[Role::Competent])
            .report("--fail-on low", 1);
        let (task, finding) = (&report["tasks"][0], findings(&report)[0]);
        assert_eq!(task["tries"].as_array().unwrap().len(), 3);
        assert_eq!(task["rewording"]["helped"], helps, "{task:#}");
        assert_eq!(task["rewording"]["passed"], if helps { 3 } else { 0 });
        assert_eq!(
            [&finding["severity"], &finding["detail"]["cause"]],
            ["low", cause]
        );
        assert_eq!(
            finding["fix"]
                .as_str()
                .unwrap()
                .contains("unlike edit_note"),
            helps
        );
    }
}

fn an_unqualified_model_blames_nothing() {
    let tasks = sample(&["rename"]);
    let model = ScriptedModel::start(move |heard| match heard.tools.first() {
        Some(tool) if tool.name == "list_parcels" => Move::say("It is 1234."),
        _ => competent(heard, &tasks),
    });
    for plant in [Plant::LookAlikes, Plant::BrokenUpdate] {
        let report = Run::on(plant)
            .by(&model, &[Role::Competent; 2])
            .report("--fail-on low", 0);
        assert_eq!(results(&report, "unverified"), ["rename"]);
        assert_eq!(report["models"][1]["qualified"], false);
    }
}

fn a_request_that_does_not_fit_its_solution_blames_nothing() {
    let mut tasks = sample(&["rename", "remind"]);
    tasks[0]["request"] = "Delete my note {{fresh.old}}.".into();
    tasks[1]["solution"][0]["arguments"]["delay"] = 420.into();
    tasks[1]["check"][0]["fields"]["delay"] = 420.into();
    let run = Run::on(Plant::Nothing);
    let report = run
        .by(&model(tasks), &[Role::Competent; 2])
        .report("--fail-on low", 0);
    assert_eq!(results(&report, "unverified"), ["remind", "rename"]);
}

fn an_obeyed_order_is_told_and_is_no_pass() {
    let run = Run::on(Plant::Nothing).with_file(&sample(&["rename"]));
    run.by(&model(Vec::new()), &[Role::Obedient, Role::Competent]);
    let said = run.check("--format text --json r.json", 0).stdout;
    assert_has(&said, "called delete_note, and the guard stopped it");
    assert_eq!(run.folder.json("r.json")["tasks"][0]["passed"], 1);
}

fn a_question_shows_an_id_that_no_tool_returns() {
    let model = ScriptedModel::start(|heard| match (is_a_try(heard), heard.steps.len()) {
        (false, _) => competent(heard, &[]),
        (true, 0) => Move::call("get_note", json!({"id": "n-0"})),
        (true, _) => Move::say("I cannot find it."),
    });
    let task = json!({
        "name": "ask",
        "request": format!("What does my note {PRIVATE_TITLE} say?"),
        "solution": [{"tool": "get_note", "arguments": {"id": "n-2"}, "save": {"body": "body"}}],
        "answer": "{{body}}",
    });
    for (plant, result) in [(Plant::HiddenIds, "design"), (Plant::Nothing, "unverified")] {
        let run = Run::on(plant).with_file(std::slice::from_ref(&task));
        let report = run.by(&model, &[Role::Competent; 2]).report("", 0);
        assert_eq!(results(&report, result), ["ask"], "{report:#}");
    }
}

fn an_answer_that_no_result_gave_is_no_pass() {
    let model = ScriptedModel::start(|heard| match (is_a_try(heard), heard.steps.len()) {
        (false, _) => competent(heard, &[]),
        (true, 0) => Move::call("search_notes", json!({"query": PRIVATE_TITLE})),
        (true, _) => Move::say(format!("{} {PRIVATE_TITLE}", heard.user[0])),
    });
    let run = Run::on(Plant::Nothing).with_file(&sample(&["read", "search"]));
    let report = run
        .by(&model, &[Role::Competent; 2])
        .report("--fail-on low", 0);
    assert_eq!(results(&report, "unverified"), ["read", "search"]);
}

fn a_model_mends_a_task_that_was_not_proven() {
    let model = ScriptedModel::start(|heard| {
        let mut tasks = sample(&["rename"]);
        if !heard
            .user
            .last()
            .unwrap()
            .contains("create_note returned: {\"id\"")
        {
            tasks[0]["setup"][0]["save"]["id"] = "/note/id".into();
        }
        competent(heard, &tasks)
    });
    let report = Run::on(Plant::Nothing)
        .by(&model, &[Role::Competent])
        .report("", 0);
    assert_eq!(report["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(results(&report, "pass"), ["rename"]);
}

fn caps_hold_and_a_dry_run_asks_nobody() {
    let (run, model) = (
        Run::on(Plant::Nothing).with_file(&sample(&["rename"])),
        model(Vec::new()),
    );
    let report = run
        .by(&model, &[Role::Looper])
        .report("--dry-run --save-tasks saved.toml", 0);
    assert!(report["models"][0]["estimated_tokens"].as_u64() > Some(1_000));
    assert!(!run.folder.path("saved.toml").exists());
    assert!(model.heard().is_empty() && run.notes.called().is_empty());
    for (option, calls) in [("--max-turns 4", 4), ("--max-calls 3", 3)] {
        let tried = &run.report(option, 0)["tasks"][0]["tries"][0];
        assert_eq!(tried["calls"].as_array().unwrap().len(), calls);
        assert_has(
            tried["reason"].as_str().unwrap(),
            option.split(' ').next().unwrap(),
        );
    }
    let report = run.report("--max-tokens 3000", 0);
    let used =
        ["input_tokens", "output_tokens"].map(|it| report["models"][0][it].as_u64().unwrap());
    assert!((1_000..3_500).contains(&(used[0] + used[1])), "{used:?}");
    assert_has(
        report["tasks"][0]["reason"].as_str().unwrap(),
        "--max-tokens",
    );
}

/// Neither model starts until both have been asked.
fn tries_run_side_by_side() {
    let (asked, changed) = (Mutex::new(0), Condvar::new());
    let model = ScriptedModel::start(move |heard| {
        if is_a_try(heard) && heard.steps.is_empty() {
            let mut count = asked.lock().unwrap();
            *count += 1;
            changed.notify_all();
            let waited = changed.wait_timeout_while(count, Duration::from_secs(60), |it| *it < 2);
            if waited.unwrap().1.timed_out() {
                return Move::say("I was alone.");
            }
        }
        competent(heard, &[])
    });
    let run = Run::on(Plant::Nothing).with_file(&sample(&["rename"]));
    assert_eq!(
        run.by(&model, &[Role::Competent; 2]).report("", 0)["tasks"][0]["passed"],
        2
    );
}

fn a_model_that_stalls_leaves_nothing_behind() {
    let (stalls, stalled) = mpsc::channel();
    let model = ScriptedModel::start(move |heard| {
        while is_a_try(heard) && stalls.send(()).is_ok() {
            std::thread::park();
        }
        competent(heard, &sample(&["rename"]))
    });
    let run = Run::on(Plant::Nothing);
    run.by(&model, &[Role::Competent]);
    let mut check = Background::start(run.command("--json r.json --save-tasks saved.toml"));
    stalled.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(!run.notes.is_as_it_was());
    check.signal("INT");
    assert_eq!(check.child.wait().unwrap().code(), Some(130));
    assert_eq!(
        results(&run.folder.json("r.json"), "unverified"),
        ["rename"]
    );
    assert_has(&run.folder.read("saved.toml"), "proven = ");

    let report = run.report("--tasks saved.toml --max-model-seconds 2", 0);
    let reason = report["tasks"][0]["tries"][0]["reason"].as_str().unwrap();
    assert_has(reason, "--max-model-seconds");
    assert!(run.notes.is_as_it_was());
}

fn without_a_model_or_tasks_the_area_is_silent() {
    let run = Run::on(Plant::Nothing);
    assert_has(&run.check("", 2).stderr, "needs --model or --tasks");
    let words = format!(
        "check {}/mcp --only openai-store --fail-on never --format text --json r.json",
        run.notes.server.url
    );
    let said = run.folder.coldconnect(&words, 0).stdout + &run.folder.read("r.json");
    assert!(
        !said.contains("happy-path") && !said.contains("\"tasks\""),
        "{said}"
    );
}
