use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::tempdir;

use super::*;

/// Reached only when a test is about to fail.
const PATIENCE: Duration = Duration::from_secs(60);

fn shell(script: &str) -> Launch {
    Launch {
        folder: None,
        program: "/bin/sh".into(),
        args: vec!["-c".into(), script.into()],
        env: vec![("PATH".into(), std::env::var_os("PATH").unwrap())],
        streams: Streams::Captured,
    }
}

async fn run(launch: &Launch) -> Finished {
    let process = Process::on_host(launch).unwrap();
    process.finish(Some(PATIENCE), 1024).await.unwrap()
}

async fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn both_streams_and_the_exit_code_are_reported() {
    let finished = run(&shell("cat; printf out; printf err >&2; exit 3")).await;
    assert_eq!(finished.ending, Ending::Exited(3));
    assert_eq!(finished.stdout, b"out");
    assert_eq!(finished.stderr_tail, b"err");
    assert!(!finished.stdout_overflowed);
}

#[tokio::test]
async fn death_by_signal_is_not_an_exit() {
    let finished = run(&shell("kill -KILL $$")).await;
    assert_eq!(finished.ending, Ending::Signalled(libc::SIGKILL));
}

#[tokio::test]
async fn the_environment_is_not_inherited() {
    let mut launch = shell("printf %s \"$GIVEN,$CARGO_MANIFEST_DIR\"");
    launch.env.push(("GIVEN".into(), "yes".into()));
    assert_eq!(run(&launch).await.stdout, b"yes,");
}

#[tokio::test]
async fn the_deadline_ends_a_program_that_floods_its_output() {
    let process = Process::on_host(&shell("yes")).unwrap();
    let finished = process.finish(Some(Duration::from_millis(50)), 8).await;
    assert_eq!(finished.unwrap().ending, Ending::TimedOut);
}

#[tokio::test]
async fn excess_output_is_dropped_without_blocking_the_program() {
    let flood = "head -c 1000000 /dev/zero";
    let finished = run(&shell(&format!("{flood}; {flood} >&2; printf end >&2"))).await;
    assert_eq!(finished.ending, Ending::Exited(0));
    assert_eq!(finished.stdout.len(), 1024);
    assert!(finished.stdout_overflowed);
    assert_eq!(finished.stderr_tail.len(), 64 * 1024);
    assert!(finished.stderr_tail.ends_with(b"end"));
}

#[tokio::test]
async fn input_larger_than_a_pipe_may_be_read_or_ignored() {
    for (script, expected) in [("wc -c", "1000000"), ("exec <&-; echo no", "no")] {
        let mut launch = shell(script);
        launch.streams = Streams::Piped(vec![b'x'; 1_000_000]);
        assert_eq!(run(&launch).await.stdout.trim_ascii(), expected.as_bytes());
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_executed_is_the_fault_of_the_program() {
    let directory = tempdir().unwrap();
    let mut launch = shell("");
    launch.program = directory.path().join("probe");
    fs::write(&launch.program, "#!/no/such/interpreter\n").unwrap();
    fs::set_permissions(&launch.program, fs::Permissions::from_mode(0o755)).unwrap();
    let started = Process::on_host(&launch);
    assert!(matches!(started, Err(StartError::Exec(_))));
}

/// Starts `sleep` in the background through `wrapper`, and returns its id once it runs.
async fn start_daemon(wrapper: &str, then: &str, directory: &Path) -> (Process, String) {
    let mut launch = shell(&format!(
        r#"{wrapper} sh -c 'echo $$ >"$0"; exec sleep 600' "$0" &
           until [ -s "$0" ]; do sleep 0.01; done; {then}"#
    ));
    let pid_file = directory.join("pid");
    launch.args.push(pid_file.clone().into());
    let process = Process::on_host(&launch).unwrap();
    let read = || fs::read_to_string(&pid_file).unwrap_or_default();
    eventually(|| read().ends_with('\n')).await;
    (process, read().trim().to_owned())
}

/// An orphan stays a zombie in a container whose first process reaps nothing.
fn is_dead(pid: &str) -> bool {
    let is_zombie =
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z"));
    let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
    is_zombie || rustix::process::test_kill_process(pid).is_err()
}

#[tokio::test]
async fn a_daemon_that_holds_the_pipes_is_killed_and_not_waited_for() {
    let directory = tempdir().unwrap();
    let (process, daemon) = start_daemon("", "printf done", directory.path()).await;
    let finished = process.finish(Some(PATIENCE), 1024).await.unwrap();
    assert_eq!(finished.ending, Ending::Exited(0));
    assert_eq!(finished.stdout, b"done");
    eventually(|| is_dead(&daemon)).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_in_its_own_session_is_killed() {
    let directory = tempdir().unwrap();
    let (process, daemon) = start_daemon("setsid", "true", directory.path()).await;
    process.finish(Some(PATIENCE), 1024).await.unwrap();
    eventually(|| is_dead(&daemon)).await;
}

#[tokio::test]
async fn dropping_a_process_kills_its_descendants() {
    let directory = tempdir().unwrap();
    let (process, daemon) = start_daemon("", "wait", directory.path()).await;
    drop(process);
    eventually(|| is_dead(&daemon)).await;
}
