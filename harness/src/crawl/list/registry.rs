//! The MCP Registry's `ServerList`: one page, several pages one after another, or their entries.

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::{List, MOST_URL_BYTES, is_templated, quoted};

const REGISTRYS_OWN: &str = "io.modelcontextprotocol.registry/official";

/// A page, or an entry that stands alone. A page's entries shrink as they are read, as a whole
/// registry is large.
#[derive(Deserialize)]
struct Object {
    servers: Option<Vec<Item>>,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Deserialize)]
#[serde(from = "Value")]
enum Item {
    Remotes(Vec<Remote>),
    Deleted,
    Deprecated,
    /// Without `version=latest`, the registry lists every version of a server.
    Superseded,
    Page {
        items: Vec<Item>,
        has_more: bool,
    },
}

enum Remote {
    Url(String),
    /// With what it needs. A visit would only find a fault where there is none.
    Unsuited(String, String),
    Bad(String),
}

impl Remote {
    /// `unfit` makes a cause that names the server.
    fn of(remote: &Value, unfit: impl Fn(&str) -> Self) -> Self {
        let Some(url) = remote.as_str().or(remote["url"].as_str()) else {
            return unfit("has a remote without a url");
        };
        let url = filled_in(url.trim(), &remote["variables"]);
        let is_required =
            |input: &Value| input["isRequired"] == true || input["is_required"] == true;
        let needed = remote["headers"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|header| {
                let variables = header["variables"].as_object().into_iter().flatten();
                is_required(header) || variables.map(|(_, it)| it).any(is_required)
            });
        let kind = remote["type"]
            .as_str()
            .or(remote["transport_type"].as_str());
        match (kind.map(str::to_lowercase).as_deref(), needed) {
            (Some("sse"), _) => Self::Unsuited(
                url,
                "it is declared to use the old HTTP+SSE transport".into(),
            ),
            (Some(kind), _) if !kind.starts_with("streamable") && !kind.starts_with("http") => {
                unfit(&format!(
                    "has a remote of the unknown type {}",
                    quoted(kind)
                ))
            }
            (_, Some(header)) => {
                let name = quoted(header["name"].as_str().unwrap_or_default());
                Self::Unsuited(url, format!("it is declared to need the header {name}"))
            }
            (_, None) => Self::Url(url),
        }
    }
}

/// With each `{variable}` that has a fixed value or a default.
fn filled_in(url: &str, variables: &Value) -> String {
    let mut filled = String::new();
    for part in url.split_inclusive('}') {
        let known = part
            .strip_suffix('}')
            .and_then(|it| it.rsplit_once('{'))
            .and_then(|(start, name)| {
                let input = &variables[name];
                let value = input["value"].as_str().or(input["default"].as_str());
                Some([
                    start,
                    value.filter(|it| !it.is_empty() && input["isSecret"] != true)?,
                ])
            });
        filled.extend(known.unwrap_or([part, ""]));
        if filled.len() > MOST_URL_BYTES {
            break;
        }
    }
    filled
}

impl From<Value> for Item {
    fn from(mut entry: Value) -> Self {
        if let Some(Value::Array(servers)) = entry.get_mut("servers").map(Value::take) {
            return Self::page(servers.into_iter().map(Self::from).collect(), &entry);
        }
        // An empty page may have null for its servers.
        if entry["metadata"]["count"] == 0 {
            return Self::page(Vec::new(), &entry);
        }
        // Before September 2025 an entry was the server itself.
        let server = entry.get("server").unwrap_or(&entry);
        let official = &entry["_meta"][REGISTRYS_OWN];
        let has_status = |status: &str| official["status"] == status || server["status"] == status;
        let is_latest = [
            &official["isLatest"],
            &official["is_latest"],
            &server["version_detail"]["is_latest"],
        ];
        if has_status("deleted") {
            return Self::Deleted;
        } else if is_latest.iter().any(|it| **it == false) {
            return Self::Superseded;
        } else if has_status("deprecated") {
            return Self::Deprecated;
        }
        let name = server["name"].as_str();
        let unfit =
            |cause: &str| Remote::Bad(format!("{} {cause}", name.map_or("it".into(), quoted)));
        let url_of = |remote: &Value| Remote::of(remote, unfit);
        Self::Remotes(match &server["remotes"] {
            Value::Array(remotes) => remotes.iter().map(url_of).collect(),
            Value::Null if server.is_string() || server["url"].is_string() => vec![url_of(server)],
            Value::Null if name.is_some() => Vec::new(),
            Value::Null => vec![unfit("is not a server: it has no name and no remotes")],
            _ => vec![unfit("has remotes that are not a list")],
        })
    }
}

impl Item {
    fn page(items: Vec<Self>, page: &Value) -> Self {
        let cursors = ["nextCursor", "next_cursor"].map(|key| page["metadata"][key].as_str());
        let has_more = cursors.iter().flatten().any(|cursor| !cursor.is_empty());
        Self::Page { items, has_more }
    }

    fn add_to(self, list: &mut List, number: &mut usize) -> Result<()> {
        *number += usize::from(!matches!(self, Self::Page { .. }));
        match self {
            Self::Page { items, has_more } => {
                list.has_more_pages = has_more;
                for item in items {
                    item.add_to(list, number)?;
                }
            }
            Self::Deleted => list.skipped.deleted += 1,
            Self::Deprecated => list.skipped.deprecated += 1,
            Self::Superseded => list.skipped.superseded += 1,
            Self::Remotes(remotes) => {
                list.skipped.without_a_remote += usize::from(remotes.is_empty());
                for remote in remotes {
                    match remote {
                        Remote::Url(url) | Remote::Unsuited(url, _) if is_templated(&url) => {
                            list.skipped.templated += 1;
                        }
                        Remote::Url(url) => list.add(*number, &url, None)?,
                        Remote::Unsuited(url, cause) => list.set_aside(*number, &url, cause)?,
                        Remote::Bad(cause) => list.refuse(*number, &cause)?,
                    }
                }
            }
        }
        Ok(())
    }
}

/// A list's first line may be a title in brackets, or a template.
pub(super) fn is_json(text: &str) -> bool {
    let mut start = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        (start.next(), start.next()),
        (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '"' | ']'))
    )
}

pub(super) fn read(text: &str, list: &mut List) -> Result<()> {
    let (mut rest, mut number) = (text.trim_start(), 0);
    while !rest.is_empty() {
        let read = match rest.starts_with('[') {
            true => first(rest, |items| Item::page(items, &Value::Null)),
            false => first(rest, |object: Object| match object.servers {
                Some(items) => Item::page(items, &object.rest),
                None => object.rest.into(),
            }),
        };
        let (item, length) = match read {
            Ok(read) => read,
            Err(error) => {
                let lines_before = text[..text.len() - rest.len()].matches('\n').count();
                let cause = error
                    .to_string()
                    .replace(&format!(" at line {} column", error.line()), ", at column");
                let (name, line) = (&list.name, lines_before + error.line());
                bail!("{name}:{line}: not a registry's list of servers: {cause}");
            }
        };
        item.add_to(list, &mut number)?;
        rest = rest[length..].trim_start();
    }
    Ok(())
}

/// The first value in `text`, and its length.
fn first<'a, T: Deserialize<'a>>(
    text: &'a str,
    into_item: impl FnOnce(T) -> Item,
) -> serde_json::Result<(Item, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = (values.next()).unwrap_or_else(|| serde_json::from_str(text))?;
    Ok((into_item(value), values.byte_offset()))
}
