//! The first run with a tool that prints its own messages.

use libtest_mimic::Trial;
use serde_json::json;

use crate::folder::{Folder, assert_has, exits};
use crate::support::{BINARY, trials};

pub fn trials() -> Vec<Trial> {
    trials![[] => a_map_gives_a_scorecard, prose_cannot_pass_for_a_diagnosis, a_job_summary_is_added_to]
}

fn a_map_gives_a_scorecard() {
    let folder = Folder::new();
    folder.write(
        "map.toml",
        "schema_version = 1
        [[match]]
        stdout = 'server-error|rate-limited'
        finding = 'server-error'
        [[match]]
        outcome = 'open'
        stdout = '\"outcome\": ?\"open'
        [[match]]
        outcome = 'failed'",
    );
    let mut run = folder.command(
        "run --seed 7 --network proxy --output-map map.toml --json r.json --artifacts kept \
         --only open/healthy --only down/{bad-gateway,web-page} --only block/rate-limit* \
         --exclude *-later --",
    );
    let ran = exits(run.args([BINARY, "probe"]), 1);
    assert_has(&ran.stdout, "faulty servers   1      1       1\n");
    assert_has(&ran.stdout, "--output-map map.toml");
    assert_eq!(
        folder.json("r.json")["scorecard"],
        json!({
            "right": 2, "silent": 1, "wrong": 1,
            "faulty": {"right": 1, "silent": 1, "wrong": 1},
            "healthy": {"right": 1, "silent": 0, "wrong": 0},
        })
    );
    assert_has(&folder.read("kept/down/web-page/stdout.txt"), "not-mcp");
}

fn prose_cannot_pass_for_a_diagnosis() {
    let ran = Folder::new().run("--profile diagnosis --report text", 2);
    assert_has(&ran.stderr, "--output-map makes one");
}

fn a_job_summary_is_added_to() {
    let folder = Folder::new();
    folder.write("summary", "earlier");
    for (name, start, summaries) in [("summary", "earlier\n\n## ", 2), ("other", "## ", 1)] {
        let arguments = format!("run --network proxy --only open/healthy --markdown ./{name}");
        for _ in 0..2 {
            let mut run = folder.command(&arguments);
            exits(run.env("GITHUB_STEP_SUMMARY", folder.path("summary")), 0);
        }
        let text = folder.read(name);
        let headings = text.lines().filter(|line| line.starts_with("## "));
        assert!(text.starts_with(start), "{text}");
        assert_eq!(headings.count(), summaries, "{text}");
    }
}
