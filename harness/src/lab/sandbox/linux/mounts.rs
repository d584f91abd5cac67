//! Covers the files that decide how names resolve and which certificates are trusted.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::mount::{MountFlags, mount, mount_bind, mount_remount};

use super::{During, Failure};

/// Without `search .` the resolver would also try names under the machine's own domain.
const RESOLV_CONF: &str = "nameserver 127.0.0.1\nsearch .\n";
const HOSTS: &str = "127.0.0.1 localhost\n::1 localhost\n";

const CA_BUNDLES: &[&str] = &[
    "/etc/ssl/certs/ca-certificates.crt", // Debian, Ubuntu, Arch, Gentoo
    "/etc/pki/tls/certs/ca-bundle.crt",   // Fedora, RHEL
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/ssl/ca-bundle.pem", // openSUSE
    "/etc/ssl/cert.pem",      // Alpine
];

/// Daemons that would answer lookups from the real network.
const RESOLVER_SOCKETS: &[&str] = &[
    "/run/nscd/socket",
    "/var/run/nscd/socket",
    "/run/systemd/resolve/io.systemd.Resolve",
];

pub(super) const INERT: MountFlags = MountFlags::NOSUID
    .union(MountFlags::NODEV)
    .union(MountFlags::NOEXEC);

/// A file that decides how names resolve, as a sandbox has it.
pub(super) struct NameFile {
    pub name: &'static str,
    pub text: String,
    /// The host's files that it covers.
    pub targets: BTreeSet<PathBuf>,
}

pub(super) fn name_files() -> [NameFile; 3] {
    let nsswitch = fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default();
    let files = [
        ("resolv.conf", RESOLV_CONF.to_owned()),
        ("hosts", HOSTS.to_owned()),
        ("nsswitch.conf", with_plain_host_lookup(&nsswitch)),
    ];
    files.map(|(name, text)| NameFile {
        name,
        text,
        targets: distinct_files(&[Path::new("/etc").join(name)]),
    })
}

#[derive(Default)]
pub(super) struct Mounts(Vec<Cover>);

struct Cover {
    source: CString,
    target: CString,
    step: String,
}

impl Mounts {
    pub(super) fn prepare(dir: &Path, ca_bundle: &Path) -> Result<Self> {
        let write = |name: &str, text: &str| -> Result<PathBuf> {
            let path = dir.join(name);
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            Ok(path)
        };
        let mut sources = vec![
            (ca_bundle.to_owned(), distinct_files(CA_BUNDLES)),
            (write("empty", "")?, distinct_files(RESOLVER_SOCKETS)),
        ];
        for file in name_files() {
            sources.push((write(file.name, &file.text)?, file.targets));
        }
        let mut covers = Vec::new();
        for (source, targets) in sources {
            for target in targets {
                covers.push(Cover {
                    source: CString::new(source.as_os_str().as_bytes())?,
                    target: CString::new(target.as_os_str().as_bytes())?,
                    step: format!("mount {} on {}", source.display(), target.display()),
                });
            }
        }
        Ok(Self(covers))
    }

    /// Runs in init. The kernel lets no mount propagate out of a new user namespace.
    pub(super) fn apply(&self) -> Result<(), Failure<'_>> {
        for cover in &self.0 {
            cover.apply().during(&cover.step)?;
        }
        // Refused where a container masks parts of /proc. Most programs manage with the old one.
        let _ = mount(c"proc", c"/proc", c"proc", INERT, None);
        Ok(())
    }
}

impl Cover {
    fn apply(&self) -> Result<(), Errno> {
        mount_bind(&*self.source, &*self.target)?;
        // Only a courtesy: it keeps one scenario from editing what the next one reads.
        let read_only = MountFlags::BIND | MountFlags::RDONLY | INERT;
        let _ = mount_remount(&*self.target, read_only, c"");
        Ok(())
    }
}

/// The files behind `paths`, which are often links to each other or into `/run`. A missing one
/// needs no cover: with no `resolv.conf`, resolvers ask 127.0.0.1 anyway.
fn distinct_files(paths: &[impl AsRef<Path>]) -> BTreeSet<PathBuf> {
    let files = paths.iter().filter_map(|path| fs::canonicalize(path).ok());
    files.filter(|file| !file.is_dir()).collect()
}

/// Replaces the `hosts` line alone, so that users and groups resolve as before.
fn with_plain_host_lookup(nsswitch: &str) -> String {
    let is_hosts = |line: &str| line.split(':').next().map(str::trim) == Some("hosts");
    let kept = nsswitch.lines().filter(|line| !is_hosts(line));
    kept.chain(["hosts: files dns"])
        .flat_map(|line| [line, "\n"])
        .collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_the_hosts_line_of_nsswitch_changes() {
        let system = "passwd: files sss\n hosts : resolve [!UNAVAIL=return] dns\ngroup: files";
        assert_eq!(
            with_plain_host_lookup(system),
            "passwd: files sss\ngroup: files\nhosts: files dns\n"
        );
    }

    #[test]
    fn a_linked_file_is_covered_once_and_a_missing_one_not_at_all() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let paths = ["file", "link", "dangling"].map(|name| root.join(name));
        fs::write(&paths[0], "").unwrap();
        symlink("file", &paths[1]).unwrap();
        symlink("absent", &paths[2]).unwrap();
        assert_eq!(distinct_files(&paths), [root.join("file")].into());
    }
}
