//! Explains a failed step, since "Operation not permitted" tells nobody what to change.

use std::fs;

use anyhow::anyhow;
use rustix::io::Errno;

use crate::lab::room::remedy;

const NAMESPACE_LIMITS: [&str; 4] = [
    "user.max_user_namespaces",
    "user.max_net_namespaces",
    "user.max_mnt_namespaces",
    "user.max_pid_namespaces",
];

/// One line: the step, the error, and the usual cause with its cure.
pub(super) fn explain(step: &str, errno: Errno) -> anyhow::Error {
    match advice(errno, sysctl) {
        Some(advice) => anyhow!("cannot {step}: {errno}; {advice}"),
        None => anyhow!("cannot {step}: {errno}"),
    }
}

/// Whether a limit of zero makes it pointless to wait for a namespace.
pub(super) fn namespaces_are_disabled() -> bool {
    zero_limit(sysctl).is_some()
}

fn zero_limit(sysctl: impl Fn(&str) -> Option<u64>) -> Option<&'static str> {
    let mut limits = NAMESPACE_LIMITS.into_iter();
    limits.find(|name| sysctl(name) == Some(0))
}

fn advice(errno: Errno, sysctl: impl Fn(&str) -> Option<u64>) -> Option<String> {
    const APPARMOR: &str = "kernel.apparmor_restrict_unprivileged_userns";
    const DEBIAN: &str = "kernel.unprivileged_userns_clone";
    Some(match errno {
        Errno::PERM | Errno::ACCESS if sysctl(APPARMOR) == Some(1) => {
            format!("AppArmor restricts user namespaces: run `sudo sysctl -w {APPARMOR}=0`")
        }
        Errno::PERM | Errno::ACCESS if sysctl(DEBIAN) == Some(0) => {
            format!("user namespaces are for root only: run `sudo sysctl -w {DEBIAN}=1`")
        }
        Errno::PERM | Errno::ACCESS | Errno::NOSYS => {
            "a container's security profile usually forbids this: for Docker, add \
             `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`, and for \
             --throwaway also `--security-opt systempaths=unconfined`"
                .into()
        }
        Errno::NOSPC => match zero_limit(sysctl) {
            Some(limit) => {
                format!("namespaces are switched off: run `sudo sysctl -w {limit}=15000`")
            }
            None => "too many namespaces are in use: run fewer scenarios at once, or raise the \
                     user.max_*_namespaces sysctls"
                .into(),
        },
        Errno::INVAL | Errno::OPNOTSUPP => {
            "the kernel may lack this feature, as emulators and WSL 1 do".into()
        }
        _ => remedy(&errno.into())?.into(),
    })
}

fn sysctl(name: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))).ok()?;
    text.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_names_the_setting_that_is_in_the_way() {
        for (errno, setting, value) in [
            (
                Errno::PERM,
                "kernel.apparmor_restrict_unprivileged_userns",
                1,
            ),
            (Errno::PERM, "kernel.unprivileged_userns_clone", 0),
            (Errno::NOSPC, "user.max_net_namespaces", 0),
        ] {
            let advice = advice(errno, |name| (name == setting).then_some(value)).unwrap();
            assert!(advice.contains(setting), "{advice}");
        }
    }

    #[test]
    fn a_refusal_that_no_setting_explains_points_to_the_container() {
        assert!(advice(Errno::PERM, |_| None).unwrap().contains("seccomp"));
    }
}
