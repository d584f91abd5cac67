//! A credential that a probe sends is in no output.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::support::Need::{Python, Sandbox};
use crate::support::{VARIANTS, judge, python, trials};

pub fn trials() -> Vec<Trial> {
    trials![[Sandbox, Python] => no_output_holds_a_credential]
}

fn texts_in(path: &Path) -> Vec<String> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| texts_in(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![fs::read_to_string(path).unwrap()],
    }
}

fn no_output_holds_a_credential() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = ["junit", "markdown", "html", "artifacts"]
        .map(|output| format!("--{output}={}", folder.path().join(output).display()));
    let mut arguments: Vec<_> = outputs.iter().map(String::as_str).collect();
    arguments.extend([
        "--only",
        "open/healthy",
        "--env",
        "TOKEN=hunter-token-1",
        "--",
        python(),
        VARIANTS,
        "LeaksCredentials",
    ]);
    let judged = judge(&arguments).exits(1);
    assert!(judged.broken_rules().contains("conduct.credentials"));

    let mut texts = texts_in(folder.path());
    assert!(texts.len() >= 6);
    texts.extend([judged.results.to_string(), judged.ran.stdout]);
    for text in texts {
        assert!(!text.contains("hunter"), "{text}");
        assert!(text.contains("redacted"), "{text}");
    }
}
