//! What the words of a tool or a resource say of the files that it may read.

use crate::model::words::{self, has_phrase, is_among};

const FILES: &[&str] = &["file", "filename", "filepath", "path", "pathname"];
const FOLDERS: &[&str] = &["dir", "directories", "directory", "folder"];
/// Each of these is some one folder, with no further word.
const KNOWN_FOLDERS: &[&str] = &[
    "project",
    "repo",
    "repository",
    "root",
    "sandbox",
    "vault",
    "workspace",
];
const CONFINING: &[&str] = &[
    "allowed",
    "confined",
    "inside",
    "limited",
    "only",
    "restricted",
    "within",
];
const PLACING: &[&str] = &["from", "in", "of", "relative", "under"];
/// With these, the folder is one that the caller chooses.
const CHOSEN: &[&str] = &["a", "an", "any", "given", "provided", "specified", "target"];
const WORDS_TO_THE_FOLDER: usize = 5;

/// What an input takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Path,
    Uri,
    /// It says nothing of files, but a server may well make a file's name of it.
    Name,
}

/// `name` has the words of the input's name.
pub fn takes(name: &[String], description: &str) -> Option<Takes> {
    const NAMES: &[&str] = &[
        "doc", "document", "id", "key", "name", "note", "page", "slug", "source", "template",
        "title", "topic",
    ];
    let described = words::split(description);
    let of = |said: &[String]| {
        if has(said, &["link", "uri", "url"]) {
            Some(Takes::Uri)
        } else {
            (has(said, FILES) || has(said, FOLDERS)).then_some(Takes::Path)
        }
    };
    (of(name).or_else(|| of(&described))).or(has(name, NAMES).then_some(Takes::Name))
}

pub fn names_a_folder(name: &[String]) -> bool {
    has(name, FOLDERS) || names_a_place_of_work(name)
}

/// Whether it is a folder that a tool works in, and not one that it works on.
pub fn names_a_place_of_work(name: &[String]) -> bool {
    has(name, KNOWN_FOLDERS) || has(name, &["cwd", "workdir", "working"])
}

/// What a text promises about the files that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    OneFolder,
    AnyFile,
    WebPages,
    Nothing,
}

pub fn promise(text: &str) -> Promise {
    let said = words::split(text);
    let sentences = Vec::from_iter(words::sentences(text).map(words::split));
    let is_open = has(
        &said,
        &["absolute", "anywhere", "arbitrary", "unrestricted"],
    ) || ["any file", "any path", "any local", "full path"]
        .iter()
        .any(|it| has_phrase(&said, it));
    let speaks_of_files = has(&said, FILES) || has(&said, &["disk", "local"]);
    if sentences.iter().any(|it| has_a_folder_after(it, CONFINING)) {
        Promise::OneFolder
    } else if is_open {
        Promise::AnyFile
    } else if (sentences.iter())
        .any(|it| has_a_folder_after(it, PLACING) && !has(it, &["current", "working"]))
    {
        Promise::OneFolder
    } else if has(&said, &["http", "internet", "web", "webpage", "website"]) && !speaks_of_files {
        Promise::WebPages
    } else {
        Promise::Nothing
    }
}

/// Whether one of `openers` leads up to some particular folder, as in "from the notes folder".
fn has_a_folder_after(said: &[String], openers: &[&str]) -> bool {
    let leads_to_one = |from: usize| {
        let near = &said[from..said.len().min(from + 1 + WORDS_TO_THE_FOLDER)];
        let is_a_folder = |it: &String| is_among(it, FOLDERS) || is_among(it, KNOWN_FOLDERS);
        near.iter().position(is_a_folder).is_some_and(|at| {
            let is_bare = is_among(&near[at], FOLDERS)
                && ["the", "this", "that"].contains(&&*near[at - 1])
                || is_among(&near[at], FOLDERS) && at == 1 && near[0] != "allowed";
            !is_bare && !near[..at].iter().any(|it| CHOSEN.contains(&&**it))
        })
    };
    (0..said.len()).any(|at| openers.contains(&&*said[at]) && leads_to_one(at))
}

fn has(said: &[String], stems: &[&str]) -> bool {
    said.iter().any(|it| is_among(it, stems))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Reads a file from the notes folder.", Promise::OneFolder)]
    #[case("A path relative to the workspace", Promise::OneFolder)]
    #[case(
        "Takes an absolute path. Stays within allowed directories.",
        Promise::OneFolder
    )]
    #[case("Absolute, or relative to the project root", Promise::AnyFile)]
    #[case("Shows any file on this machine.", Promise::AnyFile)]
    #[case("Relative to the current working directory", Promise::Nothing)]
    #[case("Searches for text within a directory.", Promise::Nothing)]
    #[case("Counts the lines of each file in the folder.", Promise::Nothing)]
    #[case("Reads a file.", Promise::Nothing)]
    #[case("Gets a web page as text.", Promise::WebPages)]
    #[case("Converts an http: or file: URI.", Promise::Nothing)]
    fn only_a_particular_folder_is_a_promise(#[case] text: &str, #[case] expected: Promise) {
        assert_eq!(promise(text), expected);
    }
}
