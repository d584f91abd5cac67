//! Finds descendants that left their process group, by a mark in their environment.
//!
//! The exact tools are out of reach: a cgroup needs delegation, and a subreaper would adopt the
//! orphans of the whole process, which may be someone else's test binary. So a daemon that also
//! replaces its environment, or changes its user, gets away.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, RawPid, Signal, kill_process};
use tokio::process::Command;

const VARIABLE: &str = "COLDCONNECT_LAUNCH";
/// Bounds the chase after a program that forks as fast as it is killed.
const MAX_SWEEPS: usize = 16;
const MAX_EXEC_WAIT_MS: usize = 200;

/// One launch's entry in the environment, as `NAME=value`.
pub(super) struct Mark(String);

impl Mark {
    pub(super) fn put_on(command: &mut Command) -> Self {
        // Random, because a counter would tell the program which scenario it is in.
        let value = format!("{:016x}", RandomState::new().hash_one(()));
        command.env(VARIABLE, &value);
        Self(format!("{VARIABLE}={value}"))
    }

    /// Kills every marked process that is younger than `ancestor`.
    pub(super) fn kill_bearers(&self, ancestor: Pid) {
        let mut seen = HashSet::new();
        for _ in 0..MAX_SWEEPS {
            let mut may_have_forked = false;
            for pid in started_after(ancestor) {
                if !seen.insert(pid) {
                    continue;
                }
                match environment(pid) {
                    Some(environment) if self.is_in(&environment) => {
                        let _ = kill_process(pid, Signal::KILL);
                        may_have_forked = true;
                    }
                    Some(_) => {}
                    // Perhaps the first half of a double fork, whose child the listing missed.
                    None => may_have_forked = true,
                }
            }
            if !may_have_forked {
                return;
            }
        }
    }

    pub(super) fn has_bearers(&self, ancestor: Pid) -> bool {
        let mut environments = started_after(ancestor).into_iter().filter_map(environment);
        environments.any(|it| self.is_in(&it))
    }

    fn is_in(&self, environment: &[u8]) -> bool {
        let mut entries = environment.split(|&byte| byte == 0);
        entries.any(|entry| entry == self.0.as_bytes())
    }
}

/// Ids are handed out in a cycle, which spares reading about nearly every process on the machine.
fn started_after(ancestor: Pid) -> Vec<Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids: Vec<RawPid> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    let newest = newest_pid().unwrap_or(RawPid::MAX);
    pids.into_iter()
        .filter(|&pid| is_between(ancestor.as_raw_pid(), pid, newest))
        .filter_map(Pid::from_raw)
        .collect()
}

fn newest_pid() -> Option<RawPid> {
    let text = fs::read_to_string("/proc/sys/kernel/ns_last_pid").ok()?;
    text.trim().parse().ok()
}

fn is_between(ancestor: RawPid, pid: RawPid, newest: RawPid) -> bool {
    if ancestor <= newest {
        ancestor < pid && pid <= newest
    } else {
        ancestor < pid || pid <= newest
    }
}

/// `None` if the process is gone or is not ours to read.
fn environment(pid: Pid) -> Option<Vec<u8>> {
    let read = || fs::read(format!("/proc/{pid}/environ")).ok();
    let environment = read()?;
    if !environment.is_empty() {
        return Some(environment);
    }
    // It reads as empty during an exec, which is just where a new daemon is when its parent exits.
    for _ in 0..MAX_EXEC_WAIT_MS {
        if !is_mid_exec(&fs::read(format!("/proc/{pid}/stat")).ok()?) {
            break;
        }
        thread::sleep(Duration::from_millis(1));
    }
    read()
}

/// Whether the process has memory but no code in it yet, going by its `stat` file.
fn is_mid_exec(stat: &[u8]) -> bool {
    const VSIZE: usize = 23;
    const START_CODE: usize = 26;
    stat_field(stat, VSIZE).is_some_and(|size| size > 0) && stat_field(stat, START_CODE) == Some(0)
}

/// A numeric field of `/proc/PID/stat`, numbered as in proc(5).
pub(crate) fn stat_field(stat: &[u8], number: usize) -> Option<usize> {
    // The second field is a name in parentheses, which may hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
    fields.nth(number.checked_sub(3)?)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn younger_ids_are_found_across_the_wrap() {
        assert!(is_between(100, 101, 200));
        assert!(!is_between(100, 100, 200));
        assert!(!is_between(100, 201, 200));
        assert!(is_between(32_000, 32_001, 400));
        assert!(is_between(32_000, 400, 400));
        assert!(!is_between(32_000, 401, 400));
    }

    #[test]
    fn only_the_whole_entry_is_a_mark() {
        let mark = Mark("M=1".into());
        assert!(mark.is_in(b"A=b\0M=1\0"));
        assert!(!mark.is_in(b"M=12\0COPY=M=1\0"));
    }

    #[test]
    fn stat_fields_are_counted_past_an_awkward_name() {
        assert_eq!(stat_field(b"7 (a) 1 (\xff) S 41 42\n", 5), Some(42));
    }
}
