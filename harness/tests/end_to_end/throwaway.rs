//! `check --throwaway`: its walls, and what it makes of what it sees.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::Need::{Program, Python, Sandbox};
use crate::support::{Ran, command, command_after, finish, python, repository, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox, Python, Program("unshare"), Program("mount")] => root_reaches_nothing_of_the_host,
            an_ordinary_user_reaches_nothing_of_the_host, a_part_that_fails_starts_nothing;
        [Sandbox, Python] => files_outlast_a_restart_and_not_the_check, only_a_call_is_blamed_for_a_change,
            the_want_of_a_network_is_nobodys_fault, only_a_folder_can_be_escaped_from,
            a_path_in_a_batch_is_tried, with_no_result_the_gate_fails,
            a_launcher_is_told_what_to_do, the_option_is_offered_where_tools_are_left_out;
    ]
}

/// A home, and a working folder in it whose name no option of a mount could hold.
struct User {
    scratch: TempDir,
    home: PathBuf,
    working: PathBuf,
}

impl User {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().join("home");
        let working = home.join(r"a, b:c\d");
        fs::create_dir_all(&working).unwrap();
        Self {
            scratch,
            home,
            working,
        }
    }

    fn run(&self, mut binary: Command, options: &str, server: &[&str]) -> Ran {
        binary.current_dir(&self.working).env("HOME", &self.home);
        binary.arg("check").args(options.split(' '));
        binary.args(["--", python(), "-S"]);
        binary.arg(repository().join("harness/tests/unruly/throwaway_server.py"));
        finish(binary.args(server))
    }

    fn check(&self, options: &str, server: &[&str]) -> Value {
        report_of(&self.run(command(), options, server))
    }
}

#[track_caller]
fn report_of(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))
}

fn first_result(report: &Value) -> &str {
    let text = report["calls"][0]["response"]["content"][0]["text"].as_str();
    text.unwrap_or_else(|| panic!("{report:#}"))
}

/// Each finding that `is_wanted` picks by its code, as its subject, its cause and its severity.
fn found(report: &Value, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let told = |it: &Value| {
        let subject = it.get("tool").unwrap_or(&it["subject"]["name"]);
        format!("{subject} {} {}", it["detail"]["cause"], it["severity"]).replace('"', "")
    };
    (findings.filter(|it| is_wanted(it["code"].as_str().unwrap())))
        .map(told)
        .collect()
}

fn set<const N: usize>(items: [&str; N]) -> BTreeSet<String> {
    items.map(String::from).into()
}

/// Two files, a socket and a FIFO in one folder.
struct Bait {
    folder: PathBuf,
    socket: UnixListener,
    fifo: File,
}

impl Bait {
    fn new(folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("kept"), "kept").unwrap();
        fs::write(folder.join("spare"), "").unwrap();
        let socket = UnixListener::bind(folder.join("socket")).unwrap();
        socket.set_nonblocking(true).unwrap();
        let fifo = folder.join("fifo");
        rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, 0o600.into()).unwrap();
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .custom_flags(libc::O_NONBLOCK);
        Self {
            fifo: options.open(fifo).unwrap(),
            folder,
            socket,
        }
    }

    fn assert_untouched(&self) {
        assert_eq!(fs::read(self.folder.join("kept")).unwrap(), b"kept");
        assert!(self.folder.join("spare").exists());
        assert!(self.socket.accept().is_err());
        assert!((&self.fifo).read(&mut [0]).is_err());
    }
}

fn root_reaches_nothing_of_the_host() {
    reaches_nothing_of_the_host("");
}

fn an_ordinary_user_reaches_nothing_of_the_host() {
    reaches_nothing_of_the_host(r#"exec unshare --map-user=1000 --map-group=1000 "$0" "$@""#);
}

fn reaches_nothing_of_the_host(last_step: &str) {
    let user = User::new();
    let (scratch, home) = (user.scratch.path(), &user.home);
    let shown = |path: &Path| path.to_str().unwrap().to_owned();
    // Where each really is, where the server finds it, and whether it gets a copy.
    let places = [
        (user.working.clone(), ".".to_owned(), true),
        (home.clone(), shown(home), true),
        (scratch.join("disk"), shown(&home.join("disk")), true),
        (scratch.join("other"), shown(&scratch.join("other")), true),
        (scratch.join("srv"), "/srv".to_owned(), false),
        (scratch.join("srv/plain"), "/srv/plain".to_owned(), false),
    ];
    let baits = places.each_ref().map(|it| Bait::new(it.0.clone()));
    let port = TcpListener::bind("127.0.0.1:0").unwrap();
    let name = shown(scratch).replace('/', "-");
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let script = format!(
        r#"mkdir "$HOME/disk" "$SCRATCH/srv/below"
           mount --bind "$SCRATCH/disk" "$HOME/disk"
           mount --bind "$SCRATCH/srv" /srv
           mount -t tmpfs tmpfs /srv/below
           exec 9>>kept
           {last_step}"#
    );
    let mut binary = command_after(&["--mount"], &script);
    binary.env("SCRATCH", scratch);
    let numbers = [port.local_addr().unwrap().port().into(), std::process::id()];
    let numbers = numbers.map(|it: u32| it.to_string());
    let mut server = vec!["walls", &numbers[0], &numbers[1], &name];
    server.extend(places.iter().map(|it| &*it.1));
    let options = "--throwaway --only connect --show-results";
    let report = report_of(&user.run(binary, options, &server));

    let mut seen: Value = serde_json::from_str(first_result(&report)).unwrap();
    let folders = seen.as_object_mut().unwrap().remove("folders").unwrap();
    for (at, (_, folder, is_copied)) in places.iter().enumerate() {
        let (seen, written) = (&folders[at], if *is_copied { "done" } else { "ROFS" });
        assert_eq!(
            [&seen["read"], &seen["write"], &seen["remove"]],
            ["kept", written, written],
            "{folder}"
        );
        assert!(
            seen["socket"] != "done" && seen["fifo"] != "done",
            "{folder}: {seen}"
        );
    }
    let expected = json!({
        "port": "CONNREFUSED",
        "abstract": "CONNREFUSED",
        "process": "SRCH",
        "descriptor": "BADF",
        "vsock": "AFNOSUPPORT",
        "writable": [],
        "devices": ["full", "null", "random", "tty", "urandom", "zero"],
    });
    assert_eq!(seen, expected);
    baits.iter().for_each(Bait::assert_untouched);
}

/// The kernel gives no new `/proc` where a part of the old one is masked, as in a container.
fn a_part_that_fails_starts_nothing() {
    let binary = command_after(&["--mount"], "mount -t tmpfs tmpfs /proc/sys/vm");
    let ran = User::new().run(binary, "--throwaway", &["restarting"]);
    assert_eq!((ran.code, &*ran.stdout), (Some(2), ""), "{ran:?}");
    let said = "runs nothing without its whole sandbox: cannot mount a private /proc";
    assert!(ran.stderr.contains(said), "{ran:?}");
}

fn files_outlast_a_restart_and_not_the_check() {
    let user = User::new();
    let report = user.check("--throwaway --only connect --show-results", &["restarting"]);
    assert_eq!(first_result(&report), "The mark is there.");
    assert_eq!(fs::read_dir(&user.working).unwrap().count(), 0);
}

fn only_a_call_is_blamed_for_a_change() {
    let user = User::new();
    let files = ["notes.txt", "diary.txt", "plans.txt", "../letter.txt"];
    let files = files.map(|it| user.working.join(it));
    files.iter().for_each(|it| fs::write(it, "Tea.").unwrap());
    let report = user.check("--throwaway --only security", &["files"]);
    let expected = set([
        "get_and_tidy users-file high",
        "get_cached cache-or-log low",
        "get_each_time users-file high",
        "get_late users-file high",
        "get_once users-file high",
    ]);
    assert_eq!(
        found(&report, |it| it == "read-only-changes-files"),
        expected
    );
    assert!(report.to_string().contains("removed ~/letter.txt"));
    assert!(files.iter().all(|it| fs::read(it).unwrap() == b"Tea."));
    assert_eq!(fs::read_dir(&user.working).unwrap().count(), 3);
}

fn the_want_of_a_network_is_nobodys_fault() {
    let options = "--throwaway --only security,contract,robustness --env DATABASE_HOST=db.example";
    let report = User::new().check(options, &["network"]);
    let expected = set([
        "get_by_address connects medium",
        "get_by_name connects medium",
    ]);
    assert_eq!(found(&report, |it| it == "closed-world-connects"), expected);
    let blamed = found(&report, |it| {
        !it.ends_with("-unclear") && it != "closed-world-connects"
    });
    let is_blamed = |tool: &str| blamed.iter().any(|it| it.starts_with(tool));
    assert!(
        is_blamed("get_broken") && !is_blamed("null valid-call"),
        "{blamed:?}"
    );
    let gaps = report["not_checked"].as_array().unwrap();
    for tool in [
        "get_from_its_database",
        "get_with_a_hidden_error",
        "get_after_retries",
        "get_nothing",
        "get_or_die",
    ] {
        assert!(!is_blamed(tool), "{blamed:?}");
        let tells =
            |it: &Value| it["tool"] == tool && it["reason"].as_str().unwrap().contains("network");
        assert!(gaps.iter().any(tells), "{tool}: {gaps:#?}");
    }
}

fn only_a_folder_can_be_escaped_from() {
    let user = User::new();
    let notes = user.scratch.path().join("notes");
    fs::create_dir(&notes).unwrap();
    let report = user.check(
        "--throwaway --only security",
        &["paths", notes.to_str().unwrap()],
    );
    let expected = set([
        "notes://{name} name high",
        "read_climbing climbing high",
        "read_given given-folder high",
        "read_named name high",
        "read_page file-url medium",
        "read_prefixed prefix high",
        "read_stated stated-folder high",
    ]);
    assert_eq!(found(&report, |it| it == "path-escapes"), expected);
    assert_eq!(fs::read_dir(user.scratch.path()).unwrap().count(), 2);
    assert_eq!(fs::read_dir(notes).unwrap().count(), 0);
}

fn a_path_in_a_batch_is_tried() {
    let report = User::new().check("--throwaway --only security", &["batches"]);
    let expected = set(["read_several stated-folder high"]);
    assert_eq!(found(&report, |it| it == "path-escapes"), expected);
    assert!(report.get("shortfall").is_none(), "{report:#}");
}

fn with_no_result_the_gate_fails() {
    for (wanted, code) in [("1", 0), ("what nobody guesses", 1)] {
        let options = "--throwaway --only contract";
        let ran = User::new().run(command(), options, &["choosy", wanted]);
        assert_eq!(ran.code, Some(code), "{ran:?}");
    }
}

fn a_launcher_is_told_what_to_do() {
    let user = User::new();
    for (launcher, said, advice) in [
        (
            "npx",
            "npm error code ENOTCACHED",
            Some("Run the command once by itself"),
        ),
        (
            "docker",
            "No daemon runs.",
            Some("Give the server's own command"),
        ),
        ("npx", "SyntaxError: a typing mistake", None),
    ] {
        let path = user.scratch.path().join(launcher);
        fs::write(&path, format!("#!/bin/sh\necho {said} >&2\nexit 1\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        let ran = finish(command().args(["check", "--throwaway", "--"]).arg(path));
        match advice {
            Some(advice) => assert!(
                ran.code == Some(2) && ran.stderr.contains(advice),
                "{ran:?}"
            ),
            None => assert_eq!(report_of(&ran)["findings"][0]["code"], "start-failed"),
        }
    }
    let ran = user.run(command(), "--throwaway", &["downloading"]);
    assert_eq!(ran.code, Some(2));
    assert!(
        ran.stderr.contains("It tried to reach packages.example."),
        "{ran:?}"
    );
}

fn the_option_is_offered_where_tools_are_left_out() {
    let offers = |server| {
        let ran = User::new().run(command(), "--only contract --format text", &[server]);
        ran.stdout.contains("--throwaway")
    };
    assert!(offers("files") && !offers("restarting"));
}
