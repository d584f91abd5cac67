//! How each published server is started, as `interop/field/servers.json` says.

use std::fs;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::FOLDER;
use crate::third_party::{conda_install, npm_install, pip_install};
use crate::workspace::root;

pub struct Setup {
    pub name: String,
    pub sdk: String,
    pub is_sample: bool,
    /// Its tools had not been seen when the probe's rules were first written.
    pub is_held_out: bool,
    /// Otherwise only how far `check` gets is counted, and none of its findings is kept.
    pub is_labelled: bool,
    pub path: String,
    pub rehearse_options: Vec<String>,
    /// Each has a `command`, the `port` that it opens, and maybe an `env`. A server on stdio is one
    /// process with no port, and may have a command to `prepare` its home.
    processes: Value,
}

pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

impl Setup {
    pub fn all() -> Result<Vec<Self>> {
        let entries: Vec<Value> =
            serde_json::from_slice(&fs::read(root().join(FOLDER).join("servers.json"))?)?;
        let read = |entry: &Value| {
            Some(Self {
                name: entry["name"].as_str()?.to_owned(),
                sdk: entry["sdk"].as_str()?.to_owned(),
                is_sample: entry["sample"] == true,
                is_held_out: entry["held_out"] == true,
                is_labelled: entry["labelled"] != false,
                path: entry["path"].as_str().unwrap_or("/mcp").to_owned(),
                rehearse_options: strings(&entry["rehearse"]).map(String::from).collect(),
                processes: entry.get("processes")?.clone(),
            })
        };
        let setups: Option<_> = entries.iter().map(read).collect();
        setups.context("each server needs a name, an sdk and processes")
    }

    pub fn is_a_command(&self) -> bool {
        self.processes[0]["port"].is_null()
    }

    /// Installs what the processes need, and gives them with each placeholder filled in.
    pub fn install(&self, home: &str) -> Result<Value> {
        let mut processes = self.processes.clone();
        for process in processes.as_array_mut().into_iter().flatten() {
            let words = strings(&process["command"]).map(|word| filled(word, home));
            process["command"] = words.collect::<Result<Value>>()?;
            let variables = process.get_mut("env").and_then(Value::as_object_mut);
            for (_, value) in variables.into_iter().flatten() {
                *value = filled(value.as_str().unwrap_or_default(), home)?.into();
            }
        }
        Ok(processes)
    }
}

fn filled(word: &str, home: &str) -> Result<String> {
    let Some((before, (placeholder, after))) = word
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return Ok(word.to_owned());
    };
    let path = match placeholder.split_once(':').unwrap_or((placeholder, "")) {
        ("home", _) => home.into(),
        ("folder", _) => root().join(FOLDER),
        ("node", _) => npm_install(&format!("{FOLDER}/node"))?,
        ("npm", "") => npm_install(&format!("{FOLDER}/node"))?.join("node_modules/.bin"),
        ("npm", name) => npm_install(&format!("{FOLDER}/{name}"))?.join("node_modules/.bin"),
        ("pip", name) => pip_install(&format!("{FOLDER}/python/{name}.txt"))?,
        ("conda", name) => conda_install(&format!("{FOLDER}/{name}.txt"))?,
        _ => bail!("{word} has an unknown placeholder"),
    };
    Ok(format!(
        "{before}{}{}",
        path.display(),
        filled(after, home)?
    ))
}
