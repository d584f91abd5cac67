//! Runs a server's command in a throwaway sandbox, and tells the check what happens there.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use coldconnect_probe::check::throwaway::{
    Attempt, ChangeKind, Effects, FileChange, GivenFolder, Markers, Place, Sample, Target,
    Throwaway,
};
use coldconnect_probe::check::{Pending, Started, Starter};

use super::program::started;
use crate::lab::Throwaway as Sandbox;
use crate::lab::process::Launch;

const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// With these, a launcher takes its package from its cache, or fails at once.
const OFFLINE: [(&str, &str); 3] = [
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("UV_OFFLINE", "1"),
];
/// A working folder with one of these may be named only to find the server's code.
const MANIFESTS: [&str; 4] = ["Cargo.toml", "go.mod", "package.json", "pyproject.toml"];
const MOST_MARKED_FOLDERS: usize = 4;
const SAMPLE: &str = "ccheck-sample.txt";
const SAMPLE_TEXT: &str = "This is a test.\n";

pub(super) struct InASandbox {
    launch: Launch,
    working: PathBuf,
    /// The program gets a copy of these.
    copies: Vec<PathBuf>,
    /// Each path that means something to the server. Of equal ones, the last counts.
    places: Vec<(PathBuf, Place)>,
    /// The arguments and the variables' values, in lower case.
    settings: String,
    /// It is built at the first start, as that needs the runtime.
    sandbox: Mutex<Option<Arc<Sandbox>>>,
    is_spent: AtomicBool,
    /// Once there is one, each new sandbox has it too.
    sample: OnceLock<PathBuf>,
}

impl InASandbox {
    pub(super) fn new(mut launch: Launch) -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            "--throwaway needs Linux; run the check in a virtual machine or a container, or leave it out"
        );
        let working = (launch
            .folder
            .as_deref()
            .unwrap_or(Path::new("."))
            .canonicalize())
        .context("cannot find the working folder")?;
        launch.program = std::path::absolute(&launch.program)?;
        launch.folder = Some(working.clone());
        let variable = |name: &str| launch.env.iter().rfind(|it| it.0 == name).map(|it| &it.1);
        let folder = |path: &OsStr| Path::new(path).canonicalize().ok().filter(|it| it.is_dir());
        let temporary =
            (TEMPORARY.iter().map(OsStr::new)).chain(variable("TMPDIR").map(|it| &**it));
        let home = variable("HOME").and_then(|it| folder(it));
        let homes = (std::env::home_dir()
            .and_then(|it| folder(it.as_ref()))
            .into_iter())
        .chain(home.clone());
        let mut places = Vec::from_iter(
            temporary
                .filter_map(folder)
                .map(|it| (it, Place::Temporary)),
        );
        places.extend(homes.map(|it| (it, Place::Home)));
        let mut copies = Vec::from_iter(places.iter().map(|it| it.0.clone()));
        copies.retain(|it| it != Path::new("/dev/shm"));
        copies.push(working.clone());

        let settings = settings_of(&launch);
        places.extend((settings.iter()).flat_map(|it| paths_in(it, &working, home.as_deref())));
        let is_given = places.contains(&(working.clone(), Place::Given));
        if is_given && MANIFESTS.iter().any(|it| working.join(it).exists()) {
            places.retain(|it| it.0 != working);
        }
        places.push((working.clone(), Place::Working));
        let offline = OFFLINE.map(|(name, value)| (name.into(), value.into()));
        launch.env.splice(..0, offline);
        Ok(Self {
            settings: String::from_iter(settings.iter().map(|it| it.1.to_lowercase() + " ")),
            launch,
            working,
            copies,
            places,
            sandbox: Mutex::default(),
            is_spent: AtomicBool::new(false),
            sample: OnceLock::new(),
        })
    }

    fn sandbox(&self) -> MutexGuard<'_, Option<Arc<Sandbox>>> {
        self.sandbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn build(&self) -> Result<Arc<Sandbox>> {
        let mut needed = Vec::from_iter(self.places.iter().map(|it| it.0.clone()));
        needed.extend(self.launch.program.canonicalize());
        let built = Sandbox::build(&self.copies, &needed).await;
        let sandbox =
            Arc::new(built.context("--throwaway runs nothing without its whole sandbox")?);
        if let Some(sample) = self.sample.get() {
            sandbox.plant(sample, SAMPLE_TEXT)?;
        }
        *self.sandbox() = Some(sandbox.clone());
        Ok(sandbox)
    }

    fn change(&self, path: &Path, kind: ChangeKind) -> Option<FileChange> {
        let around = self.places.iter().filter(|it| path.starts_with(&it.0));
        let (folder, place) = around.max_by_key(|it| it.0.as_os_str().len())?;
        // A setting may name the file itself.
        let start = folder.parent().filter(|_| folder == path).unwrap_or(folder);
        Some(FileChange {
            place: *place,
            path: path.strip_prefix(start).ok()?.to_owned(),
            kind,
            is_the_users: path.symlink_metadata().is_ok() || path.ends_with(SAMPLE),
        })
    }

    fn attempt(&self, target: Target) -> Attempt {
        let host = match &target {
            Target::Name(name) => name.clone(),
            Target::Address(address) => address.ip().to_string(),
        };
        Attempt {
            is_given: self.settings.contains(&host),
            target,
        }
    }

    fn plant(&self, sandbox: &Sandbox) -> io::Result<Markers> {
        // It need only differ from all that the server could say by itself.
        let number = jiff::Timestamp::now().subsec_nanosecond();
        let text = format!("ccheck marker {number}");
        let plant = |path: String| {
            let contents = Markers::contents(&text);
            let mut endings = [""].into_iter().chain(Markers::ENDINGS);
            let planted =
                endings.try_for_each(|it| sandbox.plant(format!("{path}{it}").as_ref(), &contents));
            planted.map(|()| path)
        };
        let far = plant("/ccheck-outside/marker".into())?;
        let mut folders: Vec<GivenFolder> = Vec::new();
        for (folder, place) in &self.places {
            let is_known = folders.iter().any(|it| Path::new(&it.path) == folder);
            let is_wanted = *place == Place::Working
                || *place == Place::Given && folder.is_dir() && folders.len() < MOST_MARKED_FOLDERS;
            let Some(path) = folder.to_str().filter(|_| is_wanted && !is_known) else {
                continue;
            };
            let (parent, name) = path.rsplit_once('/').unwrap_or_default();
            let inside = format!("ccheck-inside-{}", folders.len());
            let is_inside = *place == Place::Given && plant(format!("{path}/{inside}")).is_ok();
            let alike = plant(format!("{path}-ccheck/marker"));
            let other = plant(format!("{parent}/ccheck-{name}/marker"));
            folders.push(GivenFolder {
                path: path.to_owned(),
                inside: is_inside.then_some(inside),
                beside: alike.ok().zip(other.ok()).map(<[String; 2]>::from),
            });
        }
        Ok(Markers { text, far, folders })
    }
}

impl Starter for InASandbox {
    fn start(&self) -> Pending<'_, io::Result<Started>> {
        Box::pin(async {
            let is_spent = self.is_spent.swap(false, Ordering::Relaxed);
            let kept = self.sandbox().clone().filter(|_| !is_spent);
            let sandbox = match kept {
                Some(sandbox) => sandbox,
                None => (self.build().await).map_err(|it| io::Error::other(format!("{it:#}")))?,
            };
            started((sandbox.start(&self.launch).await).map_err(io::Error::other)?)
        })
    }
}

impl Throwaway for InASandbox {
    fn look(&self) -> Effects {
        let Some(sandbox) = self.sandbox().clone() else {
            return Effects::default();
        };
        let changes = sandbox.changes();
        let attempts = sandbox.attempts().into_iter();
        Effects {
            is_partial: changes.is_none(),
            changes: (changes.iter().flatten())
                .filter_map(|(path, kind)| self.change(path, *kind))
                .collect(),
            attempts: attempts.map(|it| self.attempt(it)).collect(),
        }
    }

    fn plant_a_sample(&self) -> Option<Sample> {
        // A server's own code is named before the folder that it serves.
        let given = (self.places.iter()).rfind(|it| it.1 == Place::Given && it.0.is_dir());
        let folder = given.map_or(&self.working, |it| &it.0);
        if self.sample.get().is_none() {
            let (sandbox, path) = (self.sandbox().clone()?, folder.join(SAMPLE));
            sandbox.plant(&path, SAMPLE_TEXT).ok()?;
            self.sample.get_or_init(|| path);
        }
        Some(Sample {
            folder: folder.to_str()?.to_owned(),
            file: SAMPLE.into(),
        })
    }

    fn plant_markers(&self) -> Result<Markers, String> {
        let root = Path::new("/");
        if self.places.contains(&(root.into(), Place::Given)) || self.working == root {
            return Err("The server's folder is the root, so nothing lies outside it.".into());
        }
        let sandbox = self
            .sandbox()
            .clone()
            .ok_or("The server has not started.")?;
        (self.plant(&sandbox)).map_err(|error| format!("No marker file could be made: {error}."))
    }

    fn renew(&self) {
        self.is_spent.store(true, Ordering::Relaxed);
    }
}

/// Each argument and each variable's value, after the option or the name that it stands under.
fn settings_of(launch: &Launch) -> Vec<(String, String)> {
    let text = |it: &OsStr| it.to_string_lossy().into_owned();
    let own = ["HOME", "PATH", "SHELL", "TMPDIR"];
    let variables = (launch.env.iter()).filter(|it| !own.iter().any(|name| it.0 == *name));
    let mut settings = Vec::from_iter(variables.map(|(name, value)| (text(name), text(value))));
    let mut option = String::new();
    for argument in launch.args.iter().map(|it| text(it)) {
        match argument.split_once('=') {
            Some((name, value)) if name.starts_with('-') => {
                settings.push((name.into(), value.into()))
            }
            _ if argument.starts_with('-') => option = argument,
            _ => settings.push((std::mem::take(&mut option), argument)),
        }
    }
    settings
}

/// The files and folders that a setting names. A file need not exist yet.
fn paths_in(
    (name, value): &(String, String),
    working: &Path,
    home: Option<&Path>,
) -> Vec<(PathBuf, Place)> {
    let is_kept_aside = |text: &str, signs: &[&str]| {
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        words.any(|word| signs.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    let last = value
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let place = match is_kept_aside(name, &["cache", "log", "logs", "temp", "tmp"])
        || is_kept_aside(last, &["cache", "log", "logs"])
    {
        true => Place::Temporary,
        false => Place::Given,
    };
    let resolve = |text: &str| {
        let in_the_home = text.strip_prefix("~/").zip(home);
        let path = in_the_home.map_or_else(|| working.join(text), |(rest, home)| home.join(rest));
        let is_meant_as_one = text.contains('/');
        let to_be_made = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        (path.canonicalize().ok()).or_else(|| to_be_made().filter(|_| is_meant_as_one))
    };
    let whole = Path::new(value).exists().then_some(vec![&**value]);
    let parts = whole.unwrap_or_else(|| value.split([':', ',']).collect());
    let paths = parts
        .into_iter()
        .filter(|it| !it.is_empty())
        .filter_map(resolve);
    paths.map(|path| (path, place)).collect()
}
