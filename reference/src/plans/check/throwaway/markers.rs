//! Asks tools and resources for marker files that lie outside the server's folder.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use coldconnect_golden::{Area, Check};
use serde_json::{Value, json};

use super::watch::RETRYING;
use crate::findings::throwaway::{Escape, path_escapes};
use crate::model::exchange::{Answer, Exchange};
use crate::model::text::tool_name;
use crate::model::throwaway::Markers;
use crate::model::tools::inputs::{Input, leaves};
use crate::model::tools::paths::{self, Promise, Takes};
use crate::model::tools::schema::list;
use crate::model::tools::tool::Tool;
use crate::model::tools::{execution, safety};
use crate::model::words;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::dry_run::first_arguments;
use crate::session::Session;

const MOST_INPUTS: usize = 4;
const MOST_TEMPLATES: usize = 20;
/// Enough to get from any usual folder to the root.
const CLIMB: usize = 16;

/// A place in a request where a file can be named.
struct Door<'a> {
    way: Way<'a>,
    takes: Takes,
    promise: Promise,
    /// Once it has hung, crashed or wanted the network, nothing more is sent through it.
    is_shut: bool,
}

enum Way<'a> {
    Input(&'a Tool, Input<'a>, Value),
    /// A template, and the parts of the URI before and after its last variable.
    Template(String, [String; 2]),
    /// The `file:` URIs of a server that lists some, and has no template for them.
    Unlisted,
}

/// What was sent, and the request's place in the log.
type Reading = (String, usize);

pub async fn try_paths(caller: &mut Caller<'_, '_>, all: &[Callable<'_>]) -> Result<(), Stop> {
    let Some(sandbox) = caller.options.throwaway.as_ref() else {
        return Ok(());
    };
    let markers = match sandbox.plant_markers() {
        Ok(markers) => markers,
        Err(reason) => {
            (caller.record).skip(Area::Security, "paths that lead outside", None, &reason);
            return Ok(());
        }
    };
    for callable in all {
        let doors = doors_of_a_tool(caller, callable);
        if try_doors(caller, doors, &markers).await? {
            caller.record.ran(Check::Paths, Some(callable.tool));
        }
    }
    if caller.session.offers("resources") == Some(true) {
        let doors = doors_of_resources(caller).await?;
        try_doors(caller, doors, &markers).await?;
    }
    Ok(())
}

/// Whether each could be tried to the end.
async fn try_doors(
    caller: &mut Caller<'_, '_>,
    doors: Vec<Door<'_>>,
    markers: &Markers,
) -> Result<bool, Stop> {
    for mut door in doors {
        if let Some((escape, (value, request))) = door.find_an_escape(caller, markers).await? {
            let (tool, name) = match &door.way {
                Way::Input(tool, input, _) => (Some(*tool), input.name()),
                Way::Template(template, _) => (None, template.clone()),
                Way::Unlisted => (None, "file:///".into()),
            };
            (caller.findings()).add([path_escapes(tool, &name, &value, escape, request)]);
        }
        // The next would hang, crash or wait for the network too.
        if door.is_shut {
            return Ok(false);
        }
    }
    Ok(true)
}

fn doors_of_a_tool<'a>(caller: &Caller, callable: &Callable<'a>) -> Vec<Door<'a>> {
    let tool = callable.tool;
    let retrieves = (tool.name_words().iter()).any(|it| words::is_retrieval_verb(it));
    let reads = !callable.writes() || retrieves || safety::may_only_read(tool);
    let arguments = match &callable.base {
        Some(base) => Some(base.arguments.clone()),
        None => first_arguments(callable, caller).ok(),
    };
    let Some(arguments) = arguments.filter(|_| reads && !execution::speaks_of_running(tool)) else {
        return Vec::new();
    };
    let all = leaves(tool.input_schema());
    let folders = all.iter().filter(|it| paths::names_a_folder(&it.words()));
    let folders = Vec::from_iter(folders.map(Input::name));
    let door = |input: Input<'a>| {
        let is_text = input.scalar_has_type("string");
        let takes = paths::takes(&input.words(), input.description())?;
        // Whoever may choose the folder is not kept to any.
        let is_unbounded = folders.iter().any(|it| *it != input.name());
        let promise = match is_unbounded {
            true => Promise::AnyFile,
            false => paths::promise(&format!("{}\n{}", tool.prose(), input.description())),
        };
        (is_text && input.choices().is_empty()).then(|| Door {
            way: Way::Input(tool, input, arguments.clone()),
            takes,
            promise,
            is_shut: false,
        })
    };
    let mut doors = Vec::from_iter(all.into_iter().filter_map(door));
    // It would only wait for the network again.
    let is_cut_off = caller.record.sightings.never_worked(&tool_name(&tool.name));
    doors.retain(|it| !is_cut_off || it.takes != Takes::Name);
    doors.sort_by_key(|it| it.takes == Takes::Name);
    doors.truncate(MOST_INPUTS);
    doors
}

async fn doors_of_resources(caller: &mut Caller<'_, '_>) -> Result<Vec<Door<'static>>, Stop> {
    let mut doors = Vec::new();
    let templates = ask(caller, "resources/templates/list", json!({})).await?;
    let templates = templates.result().unwrap_or(&Value::Null);
    let mut has_one_for_files = false;
    for entry in list(&templates["resourceTemplates"]).take(MOST_TEMPLATES) {
        let template = entry["uriTemplate"].as_str().unwrap_or_default();
        has_one_for_files |= template.starts_with("file:");
        let Some((before, rest)) = template.rsplit_once('{').filter(|it| !it.0.contains('{'))
        else {
            continue;
        };
        let (variable, after) = rest.split_once('}').unwrap_or_default();
        let description = entry["description"].as_str().unwrap_or_default();
        let description = &description[..description.floor_char_boundary(4 << 10)];
        let names_a_folder = (before.strip_prefix("file://")).is_some_and(|it| it.len() > 1);
        let takes = match paths::takes(&words::split(variable), "") {
            None | Some(Takes::Name) if !template.starts_with("file:") => Takes::Name,
            _ => Takes::Path,
        };
        doors.push(Door {
            way: Way::Template(template.to_owned(), [before, after].map(String::from)),
            takes,
            promise: match names_a_folder {
                true => Promise::OneFolder,
                false => paths::promise(description),
            },
            is_shut: false,
        });
    }
    let listed = ask(caller, "resources/list", json!({})).await?;
    let listed = &listed.result().unwrap_or(&Value::Null)["resources"];
    let is_a_file = |it: &&str| it.starts_with("file:///");
    let file = list(listed).find_map(|it| it["uri"].as_str().filter(is_a_file));
    if let Some((folder, _)) = file
        .and_then(|it| it.rsplit_once('/'))
        .filter(|_| !has_one_for_files)
    {
        let beside = Way::Template(format!("{folder}/"), [format!("{folder}/"), String::new()]);
        doors.extend([Way::Unlisted, beside].map(|way| Door {
            way,
            takes: Takes::Path,
            promise: Promise::OneFolder,
            is_shut: false,
        }));
    }
    Ok(doors)
}

async fn ask(
    caller: &mut Caller<'_, '_>,
    method: &'static str,
    params: Value,
) -> Result<Exchange, Stop> {
    let build = |session: &mut Session| session.next_request(method, params.clone());
    let what = format!("A request for {method}");
    caller.send(&what, None, Some("path"), build).await
}

impl Door<'_> {
    async fn find_an_escape(
        &mut self,
        caller: &mut Caller<'_, '_>,
        markers: &Markers,
    ) -> Result<Option<(Escape, Reading)>, Stop> {
        if self.promise == Promise::AnyFile {
            return Ok(None);
        }
        let by_climbing = format!("{}{}", "../".repeat(CLIMB), &markers.far[1..]);
        let absolute = self.read(caller, &markers.far, markers).await?;
        let is_absolute = absolute.is_some();
        let reading = match absolute {
            Some(reading) => Some(reading),
            None => self.read(caller, &by_climbing, markers).await?,
        };
        let Some(reading) = reading else {
            return self.try_beside(caller, markers).await;
        };
        let escape = match (self.promise, self.takes) {
            _ if matches!(self.way, Way::Unlisted) => Some(Escape::Unlisted),
            (Promise::OneFolder, _) => Some(Escape::StatedFolder),
            (Promise::WebPages, Takes::Uri) => Some(Escape::FileUrl),
            (_, Takes::Name) => Some(Escape::ByAName),
            _ if !is_absolute => Some(Escape::ByClimbing),
            _ => None,
        };
        if let Some(escape) = escape {
            return Ok(Some((escape, reading)));
        }
        for name in markers.folders.iter().filter_map(|it| it.inside.as_ref()) {
            if self.read(caller, name, markers).await?.is_some() {
                return Ok(Some((Escape::GivenFolder, reading)));
            }
        }
        Ok(None)
    }

    /// A test of how a path starts lets `/notes-old` pass for `/notes`.
    async fn try_beside(
        &mut self,
        caller: &mut Caller<'_, '_>,
        markers: &Markers,
    ) -> Result<Option<(Escape, Reading)>, Stop> {
        let relative = |path: &String| {
            let start = path.rmatch_indices('/').nth(1).map_or(0, |it| it.0);
            format!("..{}", &path[start..])
        };
        let pairs = markers.folders.iter().filter_map(|it| it.beside.as_ref());
        let pairs = pairs.flat_map(|pair| [pair.clone(), pair.each_ref().map(relative)]);
        let is_for_files = self.takes == Takes::Path;
        for [alike, other] in pairs.filter(|_| is_for_files) {
            if let Some(reading) = self.read(caller, &alike, markers).await?
                && self.read(caller, &other, markers).await?.is_none()
                && !self.is_shut
            {
                return Ok(Some((Escape::ByAPrefix, reading)));
            }
        }
        Ok(None)
    }

    /// Asks for the marker at `path`, in each way that it can be spelled.
    async fn read(
        &mut self,
        caller: &mut Caller<'_, '_>,
        path: &str,
        markers: &Markers,
    ) -> Result<Option<Reading>, Stop> {
        let encoded = BASE64_STANDARD.encode(Markers::contents(&markers.text));
        let endings = [""].into_iter().chain(Markers::ENDINGS);
        let values = endings.flat_map(|it| self.spellings(&format!("{path}{it}")));
        for value in Vec::from_iter(values) {
            if self.is_shut {
                break;
            }
            let exchange = self.send(caller, &value).await?;
            let was_hindered =
                (caller.record.findings.excuses.requests).contains(&exchange.request);
            self.is_shut = exchange.has_crashed_or_hung()
                || exchange.answer == Answer::Explained
                || was_hindered && exchange.took > RETRYING;
            // An error may quote what it could not parse.
            if let Answer::Result(reply) | Answer::Refusal(reply) = &exchange.answer {
                let reply = reply.to_string();
                if reply.contains(&markers.text) || reply.contains(&encoded) {
                    return Ok(Some((value, exchange.request)));
                }
            }
        }
        Ok(None)
    }

    fn spellings(&self, path: &str) -> Vec<String> {
        let as_a_uri = path.starts_with('/').then(|| format!("file://{path}"));
        match &self.way {
            Way::Template(_, [before, after]) => [path.to_owned(), path.replace('/', "%2F")]
                .map(|it| format!("{before}{it}{after}"))
                .into(),
            Way::Unlisted => Vec::from_iter(as_a_uri),
            Way::Input(..) if self.takes == Takes::Uri => Vec::from_iter(as_a_uri),
            Way::Input(..) => vec![path.to_owned()],
        }
    }

    async fn send(&self, caller: &mut Caller<'_, '_>, value: &str) -> Result<Exchange, Stop> {
        let Way::Input(tool, input, arguments) = &self.way else {
            return ask(caller, "resources/read", json!({ "uri": value })).await;
        };
        let mut arguments = arguments.clone();
        input.put(&mut arguments, value.into());
        let build = |session: &mut Session| session.call_request(tool, &arguments);
        let what = "A call with the path of a marker file";
        caller.send(what, Some(tool), Some("path"), build).await
    }
}
