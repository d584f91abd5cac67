//! The house that docs/architecture.md draws: imports lead only downwards.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// One crate of the product.
struct House {
    folder: &'static str,
    /// Those of our crates that it may use.
    uses: &'static [&'static str],
    /// From the ground up. Two on one floor do not know each other. A small crate has none.
    floors: &'static [&'static [&'static str]],
    /// The words that these folders may not hold.
    bans: &'static [(&'static [&'static str], &'static [&'static str])],
}

const FEATURES: &[&str] = &[
    "action",
    "agent",
    "audit",
    "checkup",
    "compare",
    "conformance",
    "crawl",
    "guide",
    "probe",
    "rehearse",
    "reproduce",
    "serve",
    "summary",
    "survey",
];

const HARNESS: House = House {
    folder: "harness",
    uses: &["golden", "probe", "prose", "scenarios", "servers"],
    floors: &[
        &["base"],
        &["evidence", "models"],
        &["lab", "judge"],
        &["run"],
        &["output", "population"],
        FEATURES,
        &["cli"],
    ],
    bans: &[],
};

const NETWORK: &[&str] = &[
    "async",
    "await",
    "tokio",
    "reqwest",
    "hyper",
    "hyper_util",
    "rustls",
    "oauth2",
    "TcpListener",
    "TcpStream",
    "ToSocketAddrs",
    "UdpSocket",
];

const REFERENCE: House = House {
    folder: "reference",
    uses: &["golden"],
    floors: &[
        &["model"],
        &["transport"],
        &["session"],
        &["findings"],
        &["plans"],
    ],
    bans: &[
        (&["model", "transport", "session"], &["Code", "FindingCode"]),
        (&["model", "findings"], NETWORK),
    ],
};

const HOUSES: [House; 6] = [
    HARNESS,
    REFERENCE,
    House::small("golden", &[]),
    House::small("harness/prose", &[]),
    House::small("scenarios", &["golden", "servers"]),
    House::small("servers", &[]),
];

impl House {
    const fn small(folder: &'static str, uses: &'static [&'static str]) -> Self {
        Self {
            folder,
            uses,
            floors: &[],
            bans: &[],
        }
    }

    fn height(&self, name: &str) -> Option<usize> {
        self.floors.iter().position(|floor| floor.contains(&name))
    }

    /// What the file at `inside`, a path from `src/`, names and may not.
    fn trespasses(&self, inside: &Path, source: &str) -> Vec<String> {
        let room = inside.iter().next().unwrap().to_str().unwrap();
        let depth = inside.iter().count() - usize::from(inside.ends_with("mod.rs"));
        let mut names = Names::default();
        names.read(source.parse().unwrap(), depth);

        // The root stands above every floor, as it declares them.
        let has_a_floor = !self.floors.is_empty() && !["lib.rs", "main.rs"].contains(&room);
        let height = self.height(room);
        assert!(
            !has_a_floor || height.is_some(),
            "{inside:?} is on no floor"
        );
        let is_below = |name: &str| self.height(name).is_some_and(|it| Some(it) < height);
        (names.at_the_root).retain(|name| has_a_floor && name != room && !is_below(name));

        let is_banned = |word: &String| {
            let ours = word.strip_prefix("coldconnect_");
            let mut bans = self.bans.iter();
            (word.split('_').next() == Some("clap") && room != "cli")
                || ours.is_some_and(|name| !self.uses.contains(&name))
                || bans.any(|(rooms, words)| rooms.contains(&room) && words.contains(&&**word))
        };
        names.words.retain(is_banned);
        [names.at_the_root, names.words].concat()
    }
}

/// What a source names, outside its comments and strings.
#[derive(Default)]
struct Names {
    words: Vec<String>,
    /// The first part of each path from the crate's root.
    at_the_root: Vec<String>,
}

impl Names {
    /// `depth` is how many `super`s lead to the root.
    fn read(&mut self, tokens: TokenStream, depth: usize) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let word = |index: usize| match tokens.get(index) {
            Some(TokenTree::Ident(word)) => word.to_string(),
            _ => String::new(),
        };
        let mut supers = 0;
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => {
                    let is_module = index >= 2 && word(index - 2) == "mod";
                    // A list after `super::` starts from that module.
                    let climbed = if index >= 3 && word(index - 3) == "super" {
                        supers
                    } else {
                        0
                    };
                    let depth = (depth + usize::from(is_module)).saturating_sub(climbed);
                    self.read(group.stream(), depth);
                    supers = 0;
                }
                TokenTree::Ident(name) => {
                    supers = if name == "super" { supers + 1 } else { 0 };
                    self.words.push(name.to_string());
                }
                _ => {}
            }
            let is_root = word(index) == "crate" || (word(index) == "super" && supers >= depth);
            match tokens.get(index + 3).filter(|_| is_root) {
                Some(TokenTree::Group(list)) => {
                    let list = Vec::from_iter(list.stream().into_iter().map(|it| it.to_string()));
                    let paths = list.split(|it| it == ",");
                    (self.at_the_root).extend(paths.filter_map(|path| path.first().cloned()));
                }
                Some(name) => self.at_the_root.push(name.to_string()),
                None => {}
            }
        }
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return Vec::from_iter(Some(path).filter(|it| it.extension() == Some("rs".as_ref())));
    }
    let entries = fs::read_dir(path).unwrap();
    entries.flat_map(|it| sources(it.unwrap().path())).collect()
}

#[test]
fn imports_lead_only_downwards() {
    let mut faults = Vec::new();
    for house in HOUSES {
        let root = repository().join(house.folder).join("src");
        for room in house.floors.concat() {
            assert!(root.join(room).is_dir(), "{root:?} has no {room}");
        }
        for path in sources(root.clone()) {
            let source = fs::read_to_string(&path).unwrap();
            let found = house.trespasses(path.strip_prefix(&root).unwrap(), &source);
            if !found.is_empty() {
                faults.push(format!("{} may not use {found:?}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_crate_of_the_product_is_covered() {
    let manifest = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    for member in manifest["workspace"]["members"].as_array().unwrap() {
        let member = member.as_str().unwrap();
        let is_covered = HOUSES.iter().any(|house| house.folder == member);
        assert!(is_covered || member == "xtask", "{member} is not covered");
    }
}

#[test]
fn a_trespass_is_found_however_it_is_written() {
    #[rustfmt::skip]
    let cases = [
        (HARNESS, "lab/a.rs", "use crate::base::text; use super::mine;", ""),
        (HARNESS, "lab/a.rs", "pub(crate) fn f() {} // crate::run", ""),
        (HARNESS, "lab/a.rs", "mod tests { use super::super::mine; }", ""),
        (HARNESS, "lab/a.rs", "use crate::run::Results;", "run"),
        (HARNESS, "lab/a.rs", "fn f() { crate::judge::judge() }", "judge"),
        (HARNESS, "lab/a.rs", "use crate::{base::{run, text}, cli::main, Suite};", "cli Suite"),
        (HARNESS, "lab/a.rs", "use super::super::judge::Case;", "judge"),
        (HARNESS, "lab/a.rs", "use super::{mine, super::judge};", "judge"),
        (HARNESS, "crawl/mod.rs", "use super::summary; use crate::output::page;", "summary"),
        (HARNESS, "crawl/mod.rs", "#[derive(clap::Args)] struct S;", "clap"),
        (HARNESS, "lib.rs", "pub use crate::cli::main; use clap_mangen;", "clap_mangen"),
        (HARNESS, "cli/mod.rs", "use clap::Parser; use crate::crawl;", ""),
        (REFERENCE, "session/a.rs", "use crate::findings::list;", "findings"),
        (REFERENCE, "transport/a.rs", "use coldconnect_golden::{Code as C};", "Code"),
        (REFERENCE, "findings/a.rs", "async fn f(_: Code, _: reqwest::Client) {}", "async reqwest"),
        (REFERENCE, "plans/a.rs", "async fn f() { coldconnect_servers::f() }", "coldconnect_servers"),
    ];
    for (house, file, source, expected) in cases {
        let found = house.trespasses(Path::new(file), source);
        assert_eq!(found.join(" "), expected, "{source}");
    }
}
