//! The temporary files of a run and of one visit. No name among them says which scenario it is.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use pem::{EncodeConfig, LineEnding, Pem};
use tempfile::TempDir;

use super::java;
use super::room::{cannot, check_space, remedy};
use crate::evidence::Printed;
use crate::evidence::reading::MOST_REPORT_BYTES;

const HOME_FOLDERS: [(&str, &str); 6] = [
    ("HOME", "home"),
    ("XDG_CACHE_HOME", "home/.cache"),
    ("XDG_CONFIG_HOME", "home/.config"),
    ("XDG_DATA_HOME", "home/.local/share"),
    ("XDG_STATE_HOME", "home/.local/state"),
    ("XDG_RUNTIME_DIR", "run"),
];

pub(super) struct RunFiles(TempDir);

impl RunFiles {
    pub fn create(ca_pem: &str, with_real_roots: bool) -> Result<Self> {
        let write = || -> io::Result<Self> {
            let files = Self(tempfile::Builder::new().prefix("coldconnect-").tempdir()?);
            check_space(files.directory())?;
            let mut authorities = vec![pem::parse(ca_pem).map_err(io::Error::other)?];
            if with_real_roots {
                authorities.extend(real_roots());
            }
            let form = EncodeConfig::new().set_line_ending(LineEnding::LF);
            fs::write(files.ca_file(), pem::encode_many_config(&authorities, form))?;
            fs::write(files.truststore(), java::truststore(&authorities)?)?;
            Ok(files)
        };
        write().map_err(|error| {
            let folder = std::env::temp_dir();
            cannot(
                format_args!("write to the temporary folder {}", folder.display()),
                error,
            )
        })
    }

    pub fn directory(&self) -> &Path {
        self.0.path()
    }

    pub fn ca_file(&self) -> PathBuf {
        self.directory().join("ca.pem")
    }

    /// The same authorities, for Java.
    pub fn truststore(&self) -> PathBuf {
        self.directory().join("ca.jks")
    }
}

/// The authorities that the caller trusts.
fn real_roots() -> impl Iterator<Item = Pem> {
    let certificates = rustls_native_certs::load_native_certs().certs;
    (certificates.into_iter()).map(|der| Pem::new("CERTIFICATE", der.to_vec()))
}

pub(super) struct VisitFiles {
    directory: TempDir,
    has_home: bool,
}

impl VisitFiles {
    pub fn create(run: &RunFiles, has_home: bool) -> Result<Self> {
        let write = || -> io::Result<Self> {
            let files = Self {
                directory: TempDir::with_prefix_in("visit-", run.directory())?,
                has_home,
            };
            files
                .home_folders()
                .try_for_each(|(_, folder)| fs::create_dir_all(folder))?;
            Ok(files)
        };
        write().map_err(|error| {
            cannot(
                format_args!("write to {}", run.directory().display()),
                error,
            )
        })
    }

    /// Fails if the program may have found the temporary folder full.
    pub fn check_space(&self) -> Result<()> {
        let folder = self.directory.path();
        check_space(folder)
            .map_err(|error| cannot(format_args!("write to {}", folder.display()), error))
    }

    pub fn home_folders(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let folders = HOME_FOLDERS.into_iter().filter(|_| self.has_home);
        folders.map(|(variable, folder)| (variable, self.directory.path().join(folder)))
    }

    /// Makes an empty folder for the program to work in.
    pub fn working_folder(&self) -> Result<PathBuf> {
        let folder = self.directory.path().join("work");
        fs::create_dir(&folder)
            .map_err(|error| cannot(format_args!("create {}", folder.display()), error))?;
        Ok(folder)
    }

    pub fn report(&self) -> PathBuf {
        self.directory.path().join("report.json")
    }

    /// An error is the harness's own.
    pub fn read_report(&self) -> Result<Printed> {
        // Opening a named pipe would wait for ever.
        if !self.report().is_file() {
            return Ok(Printed::Lost("the probe wrote no file at {report}".into()));
        }
        Ok(match start_of(&self.report(), MOST_REPORT_BYTES + 1) {
            Ok(bytes) if bytes.len() > MOST_REPORT_BYTES => Printed::TooLarge,
            Ok(bytes) => Printed::new(bytes, false),
            Err(error) if remedy(&error).is_some() => return Err(cannot("read the report", error)),
            Err(error) => Printed::Lost(format!("cannot read the file at {{report}}: {error}")),
        })
    }
}

pub(super) fn start_of(path: &Path, most_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(most_bytes as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
