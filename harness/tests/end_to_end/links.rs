//! Every link of the manual leads to a file and a heading, every page can be reached, and
//! the whole stays short.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{files_under, repository, trials};

pub fn trials() -> Vec<Trial> {
    trials![[] => each_link_leads_somewhere, the_readme_leads_to_each_page, each_page_that_the_source_names_exists, the_manual_is_short]
}

struct Page {
    anchors: BTreeSet<String>,
    /// Those within the repository, as they are written.
    links: Vec<String>,
}

fn read(path: &Path) -> Page {
    let text = fs::read_to_string(path).unwrap();
    let (mut anchors, mut links, mut heading) = (BTreeSet::new(), Vec::new(), String::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !dest_url.contains(':') =>
            {
                links.push(dest_url.into_string());
            }
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => drop(anchors.insert(anchor_of(&heading))),
            _ => {}
        }
    }
    Page { anchors, links }
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || "-_ ".contains(*it);
    let kept: String = heading.chars().filter(is_kept).collect();
    kept.to_lowercase().replace(' ', "-")
}

fn absolute(path: impl AsRef<Path>) -> PathBuf {
    repository().join(path).canonicalize().unwrap()
}

fn manual() -> BTreeMap<PathBuf, Page> {
    let others = ["README.md", "CONTRIBUTING.md", "examples/README.md"].map(PathBuf::from);
    (files_under("docs").into_iter().chain(others))
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(|path| (absolute(&path), read(&absolute(&path))))
        .collect()
}

/// The file that a link names, if it exists, and the link's anchor.
fn target<'a>(page: &Path, link: &'a str) -> Option<(PathBuf, &'a str)> {
    let file = match link.split_once('#').unwrap_or((link, "")) {
        ("", anchor) => return Some((page.to_owned(), anchor)),
        (file, anchor) => (page.with_file_name(file).canonicalize().ok()?, anchor),
    };
    Some(file)
}

fn each_link_leads_somewhere() {
    let manual = manual();
    let mut broken = Vec::new();
    for (path, page) in &manual {
        for link in &page.links {
            let is_sound = target(path, link).is_some_and(|(file, anchor)| {
                anchor.is_empty()
                    || (manual.get(&file)).is_some_and(|it| it.anchors.contains(anchor))
            });
            broken.extend((!is_sound).then(|| format!("{}: {link}", path.display())));
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

fn the_readme_leads_to_each_page() {
    let mut unreached = manual();
    let mut next = vec![absolute("README.md")];
    while let Some(path) = next.pop() {
        let links = unreached.remove(&path).into_iter().flat_map(|it| it.links);
        next.extend(links.filter_map(|link| Some(target(&path, &link)?.0)));
    }
    assert!(unreached.is_empty(), "unreached: {:#?}", unreached.keys());
}

/// Messages and comments send their readers to the manual too.
fn each_page_that_the_source_names_exists() {
    let mention = regex::Regex::new(r"[^/\w](docs/[a-z/-]{2,}\.md)").unwrap();
    let mut missing = BTreeSet::new();
    let folders = "examples golden harness interop packaging scenarios servers xtask";
    for file in folders.split(' ').flat_map(files_under) {
        let text = fs::read_to_string(repository().join(&file)).unwrap_or_default();
        let pages = mention.captures_iter(&text).map(|it| it[1].to_owned());
        let gone = pages.filter(|page| !repository().join(page).exists());
        missing.extend(gone.map(|page| format!("{}: {page}", file.display())));
    }
    assert!(missing.is_empty(), "missing pages: {missing:#?}");
}

fn the_manual_is_short() {
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(PathBuf::from);
    let pages = files_under("docs").into_iter().chain(others);
    let texts = pages.filter_map(|page| fs::read_to_string(absolute(page)).ok());
    let words: usize = texts.map(|text| text.split_whitespace().count()).sum();
    assert!(words < 50_000, "the manual has {words} words");
}
