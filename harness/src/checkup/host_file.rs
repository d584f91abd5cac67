//! A host's own file of servers. Any value in it may be a secret, so no message repeats one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use coldconnect_scenarios::Source;
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use regex::Regex;
use serde_json::{Map, Value};

use super::program::ServerCommand;
use crate::base::text::{clipped, suggestion};
use crate::lab::Variable;

const LISTS: [&str; 3] = ["/mcpServers", "/servers", "/mcp/servers"];
const URLS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// A file in one of these belongs to the folder above.
const OF_EDITORS: [&str; 2] = [".cursor", ".vscode"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}").expect("the tests use it"));

pub(crate) enum Server {
    Command(ServerCommand),
    /// With the names and values of its headers.
    Url(String, Vec<(String, String)>),
}

/// Variables and headers with the names in `replaced` are left out, as the user gives them.
pub(crate) fn read_server(path: &Path, name: Option<&str>, replaced: &[&str]) -> Result<Server> {
    let folder = std::path::absolute(path)?;
    let folder = folder.parent().unwrap_or(&folder);
    let is_an_editors = OF_EDITORS.iter().any(|it| folder.ends_with(it));
    let reader = Reader {
        workspace: folder
            .ancestors()
            .nth(is_an_editors.into())
            .unwrap_or(folder),
        starts_there: is_an_editors,
        variable: &|name| std::env::var(name).ok(),
        replaced,
    };
    reader.server(&Source::read(path)?, name)
}

struct Reader<'a> {
    workspace: &'a Path,
    starts_there: bool,
    variable: &'a dyn Fn(&str) -> Option<String>,
    replaced: &'a [&'a str],
}

impl Reader<'_> {
    fn server(&self, source: &Source, name: Option<&str>) -> Result<Server> {
        let file = source.name();
        let settings: Value = parse_to_serde_value(source.text(), &ParseOptions::default())
            .map_err(|it| {
                anyhow!(
                    "{file}:{}:{}: {}",
                    it.line_display(),
                    it.column_display(),
                    it.kind()
                )
            })?;
        let lists = LISTS
            .iter()
            .filter_map(|it| settings.pointer(it)?.as_object());
        let all = Map::from_iter(lists.flatten().map(|(name, it)| (name.clone(), it.clone())));
        ensure!(
            !all.is_empty(),
            "{file}: it names no server under mcpServers or servers"
        );
        let names = || all.keys().map(String::as_str);
        let listed = clipped(&Vec::from_iter(names()).join(", "), 500);
        let name = match name {
            None if all.len() > 1 => bail!("{file}: choose one with --server: {listed}"),
            name => name.or(names().next()).unwrap_or_default(),
        };
        let entry = all.get(name).with_context(|| {
            format!(
                "{file}: it has no server {name}, only {listed}{}",
                suggestion(name, names())
            )
        })?;
        (self.entry(entry)).with_context(|| format!("{file}: the server {}", clipped(name, 100)))
    }

    fn entry(&self, entry: &Value) -> Result<Server> {
        if entry["command"].is_null() {
            let key = URLS.into_iter().find(|it| !entry[it].is_null());
            let key = key.context("it has neither a command nor a url")?;
            let headers = self.pairs(entry, "headers", "--header-env")?;
            return Ok(Server::Url(self.text(&entry[key]).context(key)?, headers));
        }
        ensure!(
            entry["envFile"].is_null() || !self.replaced.is_empty(),
            "envFile is not read, so give its variables with --env"
        );
        let mut words = vec![self.text(&entry["command"]).context("command")?];
        match &entry["args"] {
            Value::Null => {}
            Value::Array(all) => {
                for (place, word) in all.iter().enumerate() {
                    words.push(self.text(word).with_context(|| format!("args[{place}]"))?);
                }
            }
            _ => bail!("args: expected a list"),
        }
        let folder = match &entry["cwd"] {
            Value::Null => self.starts_there.then(PathBuf::new),
            folder => Some(self.text(folder).context("cwd")?.into()),
        };
        let env = self.pairs(entry, "env", "--env")?.into_iter();
        Ok(Server::Command(ServerCommand {
            words,
            env: env.map(|(name, value)| Variable { name, value }).collect(),
            folder: folder.map(|it| self.workspace.join(it)),
        }))
    }

    fn pairs(&self, entry: &Value, key: &str, option: &str) -> Result<Vec<(String, String)>> {
        let all = &entry[key];
        ensure!(
            all.is_null() || all.is_object(),
            "{key}: expected an object"
        );
        let is_replaced = |name: &str| self.replaced.iter().any(|it| it.eq_ignore_ascii_case(name));
        let pair = |(name, value): (&String, &Value)| {
            let place = || format!("{key}.{} (which {option} can replace)", clipped(name, 100));
            Ok((name.clone(), self.text(value).with_context(place)?))
        };
        (all.as_object().into_iter().flatten())
            .filter(|(name, value)| !value.is_null() && !is_replaced(name))
            .map(pair)
            .collect()
    }

    fn text(&self, value: &Value) -> Result<String> {
        let text = match value {
            Value::String(text) => text,
            Value::Number(_) | Value::Bool(_) => return Ok(value.to_string()),
            _ => bail!("expected a string"),
        };
        let (mut filled, mut end) = (String::new(), 0);
        for found in PLACEHOLDER.captures_iter(text) {
            let whole = found.get_match();
            filled.extend([&text[end..whole.start()], &self.value_of(&found[1])?]);
            end = whole.end();
        }
        Ok(filled + &text[end..])
    }

    /// In the spelling of VS Code and Cursor, or of Claude Code.
    fn value_of(&self, placeholder: &str) -> Result<String> {
        let (name, otherwise) = match placeholder.split_once(":-") {
            Some((name, otherwise)) => (name, Some(otherwise.to_owned())),
            None => (placeholder, None),
        };
        let value = match name {
            "workspaceFolder" => Some(self.workspace.display().to_string()),
            "userHome" => std::env::home_dir().map(|it| it.display().to_string()),
            "/" | "pathSeparator" => Some(std::path::MAIN_SEPARATOR.into()),
            _ if name.starts_with("input:") => bail!("only the host can ask you for an input"),
            _ => (self.variable)(name.trim_start_matches("env:")).or(otherwise),
        };
        value.with_context(|| format!("${{{}}} is not set", clipped(name, 60)))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn read(text: &str, name: Option<&str>) -> String {
        let reader = Reader {
            workspace: Path::new("/shop"),
            starts_there: false,
            variable: &|name| (name == "KEY").then(|| "k7".into()),
            replaced: &["GIVEN"],
        };
        match reader.server(&Source::new("f.json", text), name) {
            Ok(Server::Url(url, headers)) => format!("{url} {headers:?}"),
            Ok(Server::Command(it)) => {
                let env = it.env.iter().map(|it| format!("{}={}", it.name, it.value));
                Vec::from_iter(env.chain(it.words)).join(" ")
            }
            Err(error) => format!("{error:#}"),
        }
    }

    #[rstest]
    #[case(
        r#"{"mcpServers":{"a":{"command":"node","args":["s.js",3]}}}"#,
        "node s.js 3"
    )]
    #[case(
        "\u{feff}{ // mine\r\n\"servers\": {\"a\": {\"command\": \"${workspaceFolder}/s\", /* */},},}",
        "/shop/s"
    )]
    #[case(
        r#"{"mcp":{"servers":{"a":{"command":"s","env":{"A":"${env:KEY}","B":"${NO:-b}","GIVEN":"${input:k}"}}}}}"#,
        "A=k7 B=b s"
    )]
    #[case(
        r#"{"servers":{"a":{"url":"https://a.test/","headers":{"X-Key":"${KEY}"}}}}"#,
        r#"https://a.test/ [("X-Key", "k7")]"#
    )]
    fn a_file_reads_as_its_host_reads_it(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(read(text, None), expected);
    }

    #[rstest]
    #[case("", None, "f.json: it names no server")]
    #[case("{\n\"servers\": {\"a\": \"hunter", None, "f.json:2:")]
    #[case(r#"{"servers":{"a":{},"b":{}}}"#, None, "--server: a, b")]
    #[case(
        r#"{"servers":{"shop":{}}}"#,
        Some("shpo"),
        "no server shpo, only shop"
    )]
    #[case(r#"{"servers":{"a":"hunter"}}"#, None, "neither a command nor a url")]
    #[case(
        r#"{"servers":{"a":{"command":"s","args":"hunter"}}}"#,
        None,
        "args: expected a list"
    )]
    #[case(
        r#"{"servers":{"a":{"command":"s","env":{"K":["hunter"]}}}}"#,
        None,
        "env.K"
    )]
    #[case(
        r#"{"servers":{"a":{"command":"s","env":{"K":"${input:k}"}}}}"#,
        None,
        "--env can replace"
    )]
    #[case(
        r#"{"servers":{"a":{"command":"s","args":["hunter${NO}"]}}}"#,
        None,
        "args[0]: ${NO} is not set"
    )]
    fn an_error_names_the_place_and_no_value(
        #[case] text: &str,
        #[case] name: Option<&str>,
        #[case] expected: &str,
    ) {
        let error = read(text, name);
        assert!(
            error.contains(expected) && !error.contains("hunter"),
            "{error}"
        );
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(read(&"[".repeat(100_000), None).starts_with("f.json:1:"));
    }
}
