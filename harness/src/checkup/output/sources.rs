//! Finds where the server's source defines each tool, as code scanning wants a file for each result.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use anyhow::Result;

const MOST_ENTRIES: usize = 50_000;
const MOST_BYTES_OF_A_FILE: u64 = 2 << 20;
const MOST_BYTES: u64 = 64 << 20;

const EXTENSIONS: [&str; 20] = [
    "c", "cjs", "cpp", "cs", "ex", "go", "java", "js", "jsx", "kt", "mjs", "mts", "php", "py",
    "rb", "rs", "scala", "swift", "ts", "tsx",
];
/// What these hold is built, borrowed or only uses the tools.
const NOT_SOURCE: [&str; 13] = [
    "__tests__",
    "bin",
    "build",
    "dist",
    "docs",
    "node_modules",
    "obj",
    "site-packages",
    "target",
    "test",
    "tests",
    "vendor",
    "venv",
];
/// In the order in which they are taken to stand for the whole server.
const MANIFESTS: [&str; 6] = [
    "server.json",
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
    "README.md",
];
/// GitHub also takes a path at which there is no file.
const NOWHERE: &str = "mcp-server";

/// A path from the repository's root as a relative URI, and a line from 1.
#[derive(Clone)]
pub(super) struct Place {
    pub uri: String,
    pub line: usize,
}

pub(super) struct Sources {
    of_tools: HashMap<String, Place>,
    of_the_server: Place,
}

impl Sources {
    /// `source` is a file, or a folder to search.
    pub fn find(source: &Path, tools: &[&str]) -> Result<Self> {
        let source = fs::canonicalize(source).unwrap_or_default();
        let here = fs::canonicalize(".")?;
        let root = source.ancestors().find(|it| it.join(".git").exists());
        let uri = |path: &Path| uri(path.strip_prefix(root.unwrap_or(&here)).ok()?);
        let tools = Vec::from_iter(tools.iter().copied().filter(|it| !it.is_empty()));
        let names = AhoCorasick::new(&tools)?;
        let files = files(&source);
        // For each tool its likeliest mention: how likely, in how full a file, which file and line.
        let mut best = vec![None; tools.len()];
        let mut fullest = None;
        for (place, file) in files.iter().enumerate() {
            let mentions = mentions(&fs::read_to_string(file).unwrap_or_default(), &names);
            for (&tool, &(likelihood, line)) in &mentions {
                best[tool] = best[tool].max(Some((likelihood, mentions.len(), place, line)));
            }
            fullest = fullest.max((!mentions.is_empty()).then_some((mentions.len(), place)));
        }
        let of_a_tool = |(tool, best): (&&str, Option<(u8, usize, usize, usize)>)| {
            let (.., file, line) = best?;
            let uri = uri(&files[file])?;
            Some(((*tool).to_owned(), Place { uri, line }))
        };
        let candidates = (fullest.map(|it| files[it.1].clone()).into_iter())
            .chain([source.clone()])
            .chain(MANIFESTS.map(|it| source.join(it)));
        let whole = candidates.filter(|it| it.is_file()).find_map(|it| uri(&it));
        Ok(Self {
            of_tools: tools.iter().zip(best).filter_map(of_a_tool).collect(),
            of_the_server: Place {
                uri: whole.unwrap_or(NOWHERE.into()),
                line: 1,
            },
        })
    }

    pub fn of(&self, tool: Option<&str>) -> &Place {
        (tool.and_then(|it| self.of_tools.get(it))).unwrap_or(&self.of_the_server)
    }
}

fn uri(path: &Path) -> Option<String> {
    let part = |it: &std::ffi::OsStr| {
        let encoded = url::form_urlencoded::byte_serialize(it.to_str()?.as_bytes());
        Some(String::from_iter(encoded).replace('+', "%20"))
    };
    Some(path.iter().map(part).collect::<Option<Vec<_>>>()?.join("/"))
}

/// The shallowest first, and the same on every machine. It follows no link.
fn files(source: &Path) -> Vec<PathBuf> {
    if source.is_file() {
        return vec![source.to_owned()];
    }
    let (mut folders, mut files) = (vec![source.to_owned()], Vec::new());
    let (mut next, mut entries_left, mut bytes) = (0, MOST_ENTRIES, 0);
    while let Some(folder) = folders.get(next) {
        next += 1;
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries = Vec::from_iter(entries.take(entries_left));
        entries_left -= entries.len();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, path) = (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path(),
            );
            let is_a_test = name
                .split(['.', '_'])
                .any(|it| it == "test" || it == "spec");
            let is_code =
                (path.extension()).is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known));
            match entry.metadata() {
                _ if name.starts_with('.') || is_a_test || NOT_SOURCE.contains(&&*name) => {}
                Ok(it) if it.is_dir() => folders.push(path),
                Ok(it) if it.is_file() && is_code && it.len() <= MOST_BYTES_OF_A_FILE => {
                    bytes += it.len();
                    files.extend((bytes <= MOST_BYTES).then_some(path));
                }
                _ => {}
            }
        }
    }
    files
}

/// For each tool that the text may define, how likely that is, and in which line.
fn mentions(text: &str, names: &AhoCorasick) -> HashMap<usize, (u8, usize)> {
    let mut found = HashMap::new();
    for (line, number) in text.lines().zip(1..) {
        for mention in names.find_overlapping_iter(line) {
            let (before, after) = (&line[..mention.start()], &line[mention.end()..]);
            let is_quoted = ['"', '\'', '`']
                .iter()
                .any(|it| before.ends_with(*it) && after.starts_with(*it));
            let is_a_function =
                after.starts_with('(') && ["def ", "fn "].iter().any(|it| before.ends_with(it));
            let near = before[before.floor_char_boundary(before.len().saturating_sub(24))..]
                .to_lowercase();
            let is_named = near.contains("tool(") || near.contains("name") && !near.contains("==");
            let likelihood = match (is_quoted, is_named) {
                (true, true) => 3,
                _ if is_a_function => 2,
                (true, false) => 1,
                _ => continue,
            };
            let best = found.entry(mention.pattern().as_usize()).or_insert((0, 0));
            if likelihood > best.0 {
                *best = (likelihood, number);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_placed_where_it_is_defined() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            (".git/HEAD", ""),
            (
                "app/node_modules/a.js",
                "tool('find'); tool('add'); tool('get'); tool('lost')",
            ),
            (
                "app/shop.test.ts",
                "tool('find'); tool('add'); tool('get'); tool('lost')",
            ),
            (
                "app/my src/a:b.ts",
                "// find\nif (name == 'find') {}\nserver.registerTool(\"find\",\n{ name: 'get' }",
            ),
            (
                "app/notes.py",
                "add_all = 'add'\n@mcp.tool()\ndef add(text):",
            ),
        ] {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let tools = ["find", "get", "add", "lost"];
        let sources = Sources::find(&folder.path().join("app"), &tools).unwrap();
        let places = tools
            .map(|it| sources.of(Some(it)))
            .map(|it| (&*it.uri, it.line));
        let main = "app/my%20src/a%3Ab.ts";
        assert_eq!(
            places,
            [(main, 3), (main, 4), ("app/notes.py", 3), (main, 1)]
        );
    }
}
