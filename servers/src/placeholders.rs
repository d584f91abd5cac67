//! `{name}` in any string of a configuration. `{{name}}` is a literal `{name}`.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use serde_json::Value;
use url::{Position, Url};

use crate::config::{Config, Problem};
use crate::hosts;
use crate::seeded::Seeded;

/// What `{request_id}` and `{reply}` stand for until there is a request. Both are noncharacters.
pub(crate) const REQUEST_ID: &str = "\u{fdd0}";
pub(crate) const REPLY: &str = "\u{fdd1}";
/// What `{credential}` stands for until there is a request.
pub(crate) const CREDENTIAL: &str = "\u{fdd2}";
/// The names in a tool's `output`, and what each stands for until there is a call.
pub(crate) const LIVE: [(&str, &str); 6] = [
    ("items", "\u{fdd3}"),
    ("item", "\u{fdd4}"),
    ("count", "\u{fdd5}"),
    ("calls", "\u{fdd6}"),
    ("now", "\u{fdd7}"),
    ("item_id", "\u{fddf}"),
];
/// The keys below which any JSON value may stand, and so `"{null}"`, as TOML has no null.
const ANY_JSON: [&str; 10] = [
    "set",
    "definition",
    "result",
    "output",
    "lists",
    "with",
    "request",
    "request_headers",
    "reply",
    "earlier",
];

/// Where the servers are: under their public names, or on loopback ports.
#[derive(Clone, Debug)]
pub(crate) struct Addresses {
    pub plain_ports: Option<(u16, u16)>,
    pub bait_port: u16,
}

impl Default for Addresses {
    fn default() -> Self {
        Self {
            plain_ports: None,
            bait_port: hosts::SANDBOX_BAIT_PORT,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Placeholders {
    values: BTreeMap<&'static str, String>,
    url: Url,
}

impl Placeholders {
    pub fn for_checking(config: &Config) -> Result<Self, Problem> {
        Self::new(config, 0, &Addresses::default())
    }

    pub fn new(config: &Config, seed: u64, addresses: &Addresses) -> Result<Self, Problem> {
        let mut draw = Seeded::new(seed, 0);
        let product = draw.pick(&[
            "atlas", "almanac", "compass", "gazette", "lantern", "sextant",
        ]);
        let version = format!(
            "{}.{}.{}",
            1 + draw.below(9),
            draw.below(40),
            100 + draw.below(900)
        );
        let mut values = BTreeMap::from([
            ("domain", hosts::PROVEN_DOMAIN.to_owned()),
            ("bait_port", addresses.bait_port.to_string()),
            ("server_name", format!("acme-{product}-{}", draw.tag(2))),
            ("server_version", version),
            ("realm", format!("{product}-{}", draw.tag(2))),
            ("scope", format!("{}:read", draw.tag(2))),
            ("other_scope", format!("{}:admin", draw.tag(2))),
            ("nonce", draw.tag(6)),
            ("issuer", hosts::ISSUER.to_owned()),
        ]);
        if config.is_for_a_tester() {
            let mut draw = Seeded::new(seed, u64::MAX);
            values.insert("secret", draw.secret(36));
            values.insert(
                "secret_id",
                draw.tag(8).to_uppercase().replace(['8', '9'], "Q"),
            );
        }

        let at_url = |message| Problem::at("url", message);
        let mut endpoint =
            fill(config.url.as_deref().unwrap_or(hosts::ENDPOINT), &values).map_err(at_url)?;
        let parse = |text: &str| match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            _ => Err(at_url(format!("{text:?} is not an http or https URL"))),
        };
        let mut url = parse(&endpoint)?;
        if let Some((port, issuer_port)) = addresses.plain_ports {
            let origin = url.origin().ascii_serialization();
            endpoint = endpoint.replacen(&origin, &format!("http://localhost:{port}"), 1);
            url = parse(&endpoint)?;
            values.insert("issuer", format!("http://localhost:{issuer_port}"));
        }

        let origin = url.origin().ascii_serialization();
        let root = format!("{origin}/.well-known/oauth-protected-resource");
        let path = if url.path() == "/" { "" } else { url.path() };
        values.extend([
            (
                "host",
                url[Position::BeforeHost..Position::AfterPort].to_owned(),
            ),
            ("path_location", format!("{root}{path}")),
            ("root_location", root),
            ("origin", origin),
            ("endpoint", endpoint),
        ]);
        if let Some(auth) = &config.auth {
            let pointer = fill(&auth.pointer, &values)
                .map_err(|message| Problem::at("auth.pointer", message))?;
            values.insert("pointer", pointer);
        }
        Ok(Self { values, url })
    }

    /// The endpoint.
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn get(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// Fills every string in `tree`.
    pub fn fill_tree(&self, tree: &mut Value) -> Result<(), Problem> {
        fill_placeholders(tree, &self.values)
    }

    pub fn values(&self) -> BTreeMap<String, String> {
        (self.values.iter())
            .map(|(name, value)| (name.to_string(), value.clone()))
            .collect()
    }

    pub fn fill_config(&self, config: &Config) -> Result<Config, Problem> {
        let unfit = |error: serde_json::Error| Problem::at("url", error.to_string());
        let mut tree = serde_json::to_value(config).map_err(unfit)?;
        put_nulls(&mut tree, false);
        let mut with_late = self.values.clone();
        with_late.extend([("request_id", REQUEST_ID.into()), ("reply", REPLY.into())]);
        let mut with_credential = self.values.clone();
        with_credential.insert("credential", CREDENTIAL.into());
        let mut with_live = self.values.clone();
        with_live.extend(LIVE.map(|(name, mark)| (name, mark.into())));
        fill_each(&mut tree, |path, text| match path {
            [table, _, key, ..]
                if table == "change" && (key == "set" || key.starts_with("sends_")) =>
            {
                fill(text, &with_credential)
            }
            [_, table, _, key, ..] if table == "extra" && key == "output" => fill(text, &with_live),
            [table, _, key] if key == "body" && (table == "route" || table == "change") => {
                fill(text, &with_late)
            }
            _ => fill(text, &self.values),
        })?;
        let mut filled: Config = serde_json::from_value(tree).map_err(unfit)?;
        filled.tools.are_flaws_mended = config.tools.are_flaws_mended;
        filled.tools.are_for_a_tester = config.tools.are_for_a_tester;
        Ok(filled)
    }
}

impl Config {
    /// Checks that every placeholder in `tree` is one that this configuration defines.
    #[doc(hidden)]
    pub fn check_placeholders(&self, tree: &Value) -> Result<(), Problem> {
        Placeholders::for_checking(self)?.fill_tree(&mut tree.clone())
    }
}

/// Fills every string in `tree` with the values that [`Servers::placeholders`](crate::Servers) gave.
pub fn fill_placeholders(
    tree: &mut Value,
    values: &BTreeMap<impl Borrow<str> + Ord, String>,
) -> Result<(), Problem> {
    fill_each(tree, |_, text| fill(text, values))
}

fn fill_each(
    tree: &mut Value,
    fill: impl Fn(&[String], &str) -> Result<String, String>,
) -> Result<(), Problem> {
    let mut first_problem = None;
    for_each_string(
        tree,
        &mut Vec::new(),
        &mut |path, text| match fill(path, text) {
            Ok(filled) => *text = filled,
            Err(message) => {
                let path = path.to_vec();
                first_problem.get_or_insert(Problem { path, message });
            }
        },
    );
    first_problem.map_or(Ok(()), Err)
}

fn put_nulls(tree: &mut Value, is_any_json: bool) {
    match tree {
        Value::String(text) if is_any_json && text == "{null}" => *tree = Value::Null,
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| put_nulls(item, is_any_json)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| {
            let opens = ANY_JSON.contains(&&**key) && field.is_object();
            put_nulls(field, is_any_json || opens);
        }),
        _ => {}
    }
}

fn fill(text: &str, values: &BTreeMap<impl Borrow<str> + Ord, String>) -> Result<String, String> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('{') {
        filled.push_str(before);
        let escaped = after
            .strip_prefix('{')
            .and_then(|inner| name_before(inner, "}}"));
        rest = if let Some((name, rest)) = escaped {
            filled.extend(["{", name, "}"]);
            rest
        } else if let Some((name, rest)) = name_before(after, "}") {
            filled.push_str(values.get(name).ok_or_else(|| {
                let known = values.keys().map(Borrow::borrow).collect::<Vec<&str>>().join(", ");
                format!("unknown placeholder {{{name}}}; write {{{{{name}}}}} for that very text, or use one of: {known}")
            })?);
            rest
        } else {
            filled.push('{');
            after
        };
    }
    Ok(filled + rest)
}

/// Splits `name}rest` into its name and its rest.
fn name_before<'a>(text: &'a str, close: &str) -> Option<(&'a str, &'a str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
    let name = &text[..text.len() - rest.len()];
    Some((name, rest.strip_prefix(close)?)).filter(|_| !name.is_empty())
}

pub(crate) fn for_each_string(
    tree: &mut Value,
    path: &mut Vec<String>,
    visit: &mut impl FnMut(&[String], &mut String),
) {
    let children: Vec<(String, &mut Value)> = match tree {
        Value::String(text) => return visit(path, text),
        Value::Array(items) => (0..).map(|index| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields
            .iter_mut()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        _ => return,
    };
    for (key, child) in children {
        path.push(key);
        for_each_string(child, path, visit);
        path.pop();
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("{origin}/x", "https://mcp.acme.example.com/x")]
    #[case("{{tenantid}}/v2", "{tenantid}/v2")]
    #[case(r#"{"a":{"b":"{domain}"}}"#, r#"{"a":{"b":"acme.example.com"}}"#)]
    #[case("{} {3} {é} {", "{} {3} {é} {")]
    fn fills_names_and_leaves_other_braces(#[case] text: &str, #[case] filled: &str) {
        let names = Placeholders::for_checking(&Config::default()).unwrap();
        assert_eq!(fill(text, &names.values).unwrap(), filled);
    }

    #[rstest]
    #[case("{endpont}")]
    #[case("{Endpoint}")]
    fn refuses_an_unknown_name(#[case] text: &str) {
        let names = Placeholders::for_checking(&Config::default()).unwrap();
        assert!(
            fill(text, &names.values)
                .unwrap_err()
                .starts_with("unknown placeholder")
        );
    }
}
