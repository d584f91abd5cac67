//! The platforms that get packages, and what each packaging system calls them.

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq)]
pub struct Platform {
    pub triple: &'static str,
    /// As Node's `process.platform`.
    pub os: &'static str,
    /// As Node's `process.arch`.
    pub cpu: &'static str,
}

const fn platform(triple: &'static str, os: &'static str, cpu: &'static str) -> Platform {
    Platform { triple, os, cpu }
}

/// What a release holds.
pub const RELEASED: [Platform; 5] = [
    platform("x86_64-unknown-linux-musl", "linux", "x64"),
    platform("aarch64-unknown-linux-musl", "linux", "arm64"),
    platform("x86_64-pc-windows-gnu", "win32", "x64"),
    platform("x86_64-apple-darwin", "darwin", "x64"),
    platform("aarch64-apple-darwin", "darwin", "arm64"),
];

/// What a machine may build for itself instead.
const ONLY_AS_A_HOST: [Platform; 3] = [
    platform("x86_64-unknown-linux-gnu", "linux", "x64"),
    platform("aarch64-unknown-linux-gnu", "linux", "arm64"),
    platform("x86_64-pc-windows-msvc", "win32", "x64"),
];

impl Platform {
    pub fn named(triple: &str) -> Result<Self> {
        let all = RELEASED.into_iter().chain(ONLY_AS_A_HOST);
        all.clone().find(|it| it.triple == triple).with_context(|| {
            let triples: Vec<_> = all.map(|it| it.triple).collect();
            format!(
                "there are no packages for {triple}, only for {}",
                triples.join(", ")
            )
        })
    }

    pub fn is_static(self) -> bool {
        self.triple.ends_with("-musl")
    }

    pub fn is_windows(self) -> bool {
        self.os == "win32"
    }

    pub fn binary_name(self) -> &'static str {
        if self.is_windows() {
            "coldconnect.exe"
        } else {
            "coldconnect"
        }
    }

    /// The launcher makes the same name from what Node tells it. Nobody else can publish in the
    /// scope, not even for a platform that has no package.
    pub fn npm_name(self) -> String {
        format!("@coldconnect/{}-{}", self.os, self.cpu)
    }
}
