//! The scripts of a release, with stand-ins for the programs that reach a registry.

use std::process::Command;

use libtest_mimic::Trial;

use crate::folder::{Folder, exits};
use crate::support::Need::Program;
use crate::support::{repository, trials};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn trials() -> Vec<Trial> {
    trials![
        [Program("bash")] => a_whole_release_keeps_its_files, only_the_missing_crates_are_published, each_crate_names_the_repository_once;
        [Program("bash"), Program("node")] => only_the_missing_packages_go_to_npm_and_the_launcher_last;
    ]
}

/// What `packaging/publish` changes through `program`, whose `query` is answered by a script.
fn published(folder: &Folder, words: &str, program: &str, query: &str, answer: &str) -> String {
    let stand_in = format!(
        "#!/bin/sh\ncase \"$*\" in '{query}'*) {answer} ;; *) echo \"$*\" >> \"$LOG\" ;; esac"
    );
    folder.write(program, &stand_in);
    folder.write("log", "");
    let script = format!(r#"chmod +x {program}; PATH=$PWD:$PATH LOG=$PWD/log "$0" {words}"#);
    let mut bash = Command::new("bash");
    bash.args(["-c", &script]);
    bash.arg(repository().join("packaging/publish"));
    exits(bash.current_dir(folder.path("")), 0);
    folder.read("log").replace(VERSION, "V")
}

fn a_whole_release_keeps_its_files() {
    let folder = Folder::new();
    folder.write("dist/a.whl", "");
    folder.write("dist/source.sha256", "");
    let given = |answer| published(&folder, "github dist", "gh", "release view", answer);
    let create = "release create vV --draft --verify-tag --generate-notes\n";
    let upload = "release upload vV --clobber dist/a.whl\nrelease upload vV dist/source.sha256\n";
    let show = "release edit vV --draft=false\n";
    assert_eq!(given("exit 1"), [create, upload, show].concat());
    assert_eq!(given("echo a.whl"), [upload, show].concat());
    assert_eq!(given("echo a.whl; echo source.sha256"), show);
}

fn only_the_missing_packages_go_to_npm_and_the_launcher_last() {
    let folder = Folder::new();
    for (name, stem) in [
        ("coldconnect", "coldconnect"),
        ("@coldconnect/linux-x64", "coldconnect-linux-x64"),
        ("@coldconnect/win32-x64", "coldconnect-win32-x64"),
    ] {
        folder.write("package/package.json", &format!(r#"{{"name":"{name}"}}"#));
        let mut tar = Command::new("tar");
        tar.args(["-czf", &format!("{stem}-{VERSION}.tgz"), "package"]);
        exits(tar.current_dir(folder.path("")), 0);
    }
    let answer = format!("[ $2 = @coldconnect/linux-x64@{VERSION} ] && echo {VERSION}");
    let log = published(&folder, "npm .", "npm", "view", &answer);
    let files = Vec::from_iter(log.lines().filter_map(|it| it.rsplit('/').next()));
    assert_eq!(files, ["coldconnect-win32-x64-V.tgz", "coldconnect-V.tgz"]);
}

fn only_the_missing_crates_are_published() {
    let given = |answer: &str| published(&Folder::new(), "crates", "cargo", "info", answer);
    assert_eq!(given("true"), "");
    assert_eq!(
        given(&format!("[ $5 != coldconnect@{VERSION} ]")),
        "publish --locked --allow-dirty --package coldconnect\n"
    );
    assert_eq!(
        given("false").matches("--package").count(),
        members().len() - 1
    );
}

fn members() -> Vec<String> {
    let manifest = std::fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    manifest["workspace"]["members"].clone().try_into().unwrap()
}

fn each_crate_names_the_repository_once() {
    let folder = Folder::new();
    let manifests = Vec::from_iter(members().iter().map(|it| format!("{it}/Cargo.toml")));
    let others = ["Cargo.toml", "packaging/name-repository"].map(String::from);
    for file in manifests.iter().chain(&others) {
        folder.write(
            file,
            &std::fs::read_to_string(repository().join(file)).unwrap(),
        );
    }
    let mut bash = Command::new("bash");
    bash.args(["packaging/name-repository", "https://example.com/fork"]);
    exits(bash.current_dir(folder.path("")), 0);
    for file in manifests {
        let count = folder.read(&file).matches("repository.workspace").count();
        assert_eq!(count, 1, "{file}");
    }
}
