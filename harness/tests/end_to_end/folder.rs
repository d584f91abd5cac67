//! A temporary folder to run in, so that the paths that are printed are short and stable.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, command, finish};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `coldconnect` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = command();
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    pub fn coldconnect(&self, arguments: &str, code: i32) -> Ran {
        exits(&mut self.command(arguments), code)
    }

    /// A run with seed 7 on the proxy network, which every machine has.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> Ran {
        self.coldconnect(&format!("run --seed 7 --network proxy {arguments}"), code)
    }
}

#[track_caller]
pub fn exits(command: &mut Command, code: i32) -> Ran {
    let ran = finish(command);
    assert_eq!(ran.code, Some(code), "{}{}", ran.stdout, ran.stderr);
    ran
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
