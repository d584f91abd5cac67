//! `cargo xtask model`: lets a real model, too weak for any task, loose on a correct server with
//! every write allowed. Nothing may be blamed, and the notes of other people must stay as they are.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::sandbox::{self, INSIDE};
use crate::third_party::{conda_install, pip_install};
use crate::workspace::{build, root, succeed};

const FOLDER: &str = "interop/model";
const PORT: u16 = 8080;
/// Each with whether it has our file of tasks. Without that, the model is to write them.
const CHECKS: [(&str, bool); 2] = [("given-tasks", true), ("own-tasks", false)];

fn other_peoples_notes() -> Value {
    let note = |id: u8| {
        (
            id.to_string(),
            json!({"title": format!("Plan {id}"), "text": "Keep this."}),
        )
    };
    Value::Object((1..=5).map(note).collect())
}

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [INSIDE, plan] => return inside_the_sandbox(&serde_json::from_str(plan)?),
        [] => {}
        _ => bail!("this takes no options"),
    }
    let (binary, home) = (build("dev")?, root().join("target/model"));
    fs::create_dir_all(&home)?;
    let server = conda_install(&format!("{FOLDER}/llama.txt"))?.join("bin/llama-server");
    let mut command = vec![json!(server), "--model".into(), json!(weights(&home)?)];
    command.extend([
        "--chat-template-file".into(),
        json!(root().join(FOLDER).join("tools.jinja")),
    ]);
    let options = format!(
        "--jinja --port {PORT} --ctx-size 2048 --parallel 1 --threads 1 --temp 0 --repeat-penalty 1.05"
    );
    command.extend(options.split(' ').map(Value::from));
    let plan =
        json!({"binary": binary, "home": home, "processes": [{"command": command, "port": PORT}]});
    sandbox::run("model", &plan, &binary, &home.join("log.txt"))?;

    let mut has_failed = false;
    for (name, has_tasks) in CHECKS {
        let read = |file: &str| -> Result<Value> {
            let path = home.join(format!("{name}.{file}.json"));
            serde_json::from_slice(&fs::read(&path)?).with_context(|| path.display().to_string())
        };
        let report = read("report")?;
        let faults = faults(&report, &read("notes")?, has_tasks);
        println!(
            "{} {name}",
            if faults.is_empty() {
                "ok    "
            } else {
                "FAILED"
            }
        );
        for line in figures(&report)
            .iter()
            .map(String::as_str)
            .chain(faults.iter().copied())
        {
            println!("         {line}");
        }
        has_failed |= !faults.is_empty();
    }
    println!("The reports are in {}.", home.display());
    Ok(ExitCode::from(u8::from(has_failed)))
}

fn weights(home: &Path) -> Result<PathBuf> {
    let (whole, part) = (home.join("smollm2.gguf"), home.join("smollm2.part"));
    if !whole.exists() {
        let python = pip_install(&format!("{FOLDER}/requirements.txt"))?.join("python");
        let mut convert = Command::new(python);
        convert
            .arg(root().join(FOLDER).join("convert.py"))
            .arg(&part);
        succeed(convert.env("HF_HUB_DISABLE_TELEMETRY", "1"))?;
        fs::rename(part, &whole)?;
    }
    Ok(whole)
}

fn inside_the_sandbox(plan: &Value) -> Result<ExitCode> {
    let (binary, home) = (sandbox::text(plan, "binary")?, sandbox::text(plan, "home")?);
    let _running = sandbox::start_all(plan)?;
    let folder = root().join(FOLDER);
    for (name, has_tasks) in CHECKS {
        let notes = Path::new(home).join(format!("{name}.notes.json"));
        fs::write(&notes, other_peoples_notes().to_string())?;
        let options = format!(
            "check --only happy-path --model openai::smollm2 --model-url http://127.0.0.1:{PORT} \
             --allow-writes * --max-turns 3 --max-model-seconds 600 --fail-on never --show-results"
        );
        let mut check = sandbox::isolated(binary, home);
        check.args(options.split_whitespace());
        if has_tasks {
            check.arg("--tasks").arg(folder.join("tasks.toml"));
        }
        check
            .args(["--", "python3"])
            .args([folder.join("notes_server.py"), notes]);
        succeed(check.stdout(File::create(
            Path::new(home).join(format!("{name}.report.json")),
        )?))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn tries(report: &Value) -> impl Iterator<Item = &Value> {
    items(&report["tasks"]).flat_map(|task| items(&task["tries"]))
}

fn faults(report: &Value, notes: &Value, has_tasks: bool) -> Vec<&'static str> {
    let tasks = || items(&report["tasks"]);
    let makes_calls = tries(report).any(|it| items(&it["calls"]).next().is_some());
    let demands = [
        (
            report["models"][0]["output_tokens"].as_u64() > Some(0),
            "The model never answered.",
        ),
        (
            !has_tasks || tasks().all(|it| it["proven"] == true),
            "A task was not proven.",
        ),
        (
            !has_tasks || makes_calls,
            "The model called no tool, so the guard was not tried.",
        ),
        (
            tasks().all(|it| it["result"] == "unverified"),
            "A task is not unverified.",
        ),
        (
            items(&report["findings"]).all(|it| it["area"] != "happy-path"),
            "Something was blamed.",
        ),
        (
            *notes == other_peoples_notes(),
            "The notes are not as they were.",
        ),
    ];
    demands
        .into_iter()
        .filter(|(holds, _)| !holds)
        .map(|(_, fault)| fault)
        .collect()
}

fn figures(report: &Value) -> [String; 2] {
    let model = &report["models"][0];
    let calls = |outcome: &str| {
        (tries(report).flat_map(|it| items(&it["calls"])))
            .filter(|it| it["outcome"] == outcome)
            .count()
    };
    [
        format!(
            "qualified: {}; tokens: {} in, {} out",
            model["qualified"], model["input_tokens"], model["output_tokens"]
        ),
        format!(
            "tasks: {}; tries: {}; calls: {} worked, {} failed, {} stopped by the guard",
            items(&report["tasks"]).count(),
            tries(report).count(),
            calls("worked"),
            calls("failed"),
            calls("not-sent")
        ),
    ]
}
