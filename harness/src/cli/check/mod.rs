//! From the command line of `check`, its files and its variables to its settings.

mod arguments;
mod ledger;
mod server;
mod tasks;
pub(super) mod variables;

use anyhow::{Context, Result};
use coldconnect_probe::check::{Options, SignIn};

pub(super) use self::arguments::Arguments;
use self::arguments::{Access, Calls};
use self::variables::secret;
use super::failure;
use super::options::{Format, callers_secrets};
use crate::base::environment::setting;
use crate::base::glob::Pattern;
use crate::checkup::{self, Gate, Outputs, Settings, Stores};

pub(super) fn settings(arguments: Arguments) -> Result<Settings> {
    let options = options(&arguments)?;
    let Arguments {
        tools,
        stdio,
        only,
        tasks,
        calls,
        gate,
        outputs,
        ..
    } = arguments;
    let writers = writers(&calls)?
        .into_iter()
        .map(|it| ("--allow-writes", it));
    let readers = readers(&calls)?
        .into_iter()
        .map(|it| ("--assume-read-only", it));
    let words = failure::lossy(std::env::args_os().skip(1));
    Ok(Settings {
        options,
        tools,
        host_file: stdio.config,
        arguments_file: calls.arguments,
        task_files: tasks.files(),
        globs: writers.chain(readers).collect(),
        gate: Gate {
            fail_on: gate.fail_on.severity(),
            baseline: gate.baseline,
            update_baseline: gate.update_baseline,
            stores: Stores {
                submitted_to: gate.store,
                checked: only,
            },
            earlier: gate.earlier,
            allows_breaking: gate.allow_breaking,
            forbids_skips: gate.no_skips,
        },
        outputs: Outputs {
            is_text: Format::is_text(outputs.format.or(outputs.verbose.then_some(Format::Text))),
            is_verbose: outputs.verbose,
            json: outputs.json,
            junit: outputs.junit,
            markdown: outputs.markdown,
            html: outputs.html,
            prompt: outputs.prompt,
            sarif: outputs.sarif,
            source: outputs.sarif_source,
        },
        repeat: checkup::command_to_repeat(&words, callers_secrets()),
    })
}

fn options(arguments: &Arguments) -> Result<Options> {
    let Arguments {
        access,
        calls,
        limits,
        ..
    } = arguments;
    let mut options = server::options(arguments)?;
    options.sign_in = access.sign_in.then(|| sign_in(access)).transpose()?;
    options.allowed_hosts = access.allow_host.clone();
    let writers = writers(calls)?;
    options.named_writers = Vec::from_iter(writers.iter().map(|(text, _)| text.clone()));
    (options.ledgers, options.only_cleans_up) =
        (Some(arguments.ledger.folder()), arguments.ledger.clean_up);
    options.allows_writes = Box::new(move |tool| writers.iter().any(|(_, it)| it.matches(tool)));
    let readers = readers(calls)?;
    options.assumes_read_only =
        Box::new(move |tool| readers.iter().any(|(_, it)| it.matches(tool)));
    (options.makes_calls, options.is_dry_run) = (!calls.no_calls, calls.dry_run);
    if let Some(path) = &calls.arguments {
        options.arguments = checkup::read_arguments(path)?;
    }
    if !arguments.only.is_empty() {
        (options.areas)
            .retain(|area| arguments.only.contains(area) || arguments.gate.store.contains(area));
    }
    options.shows_results = arguments.outputs.show_results;
    options.revision.clone_from(&arguments.revision);
    options.models = arguments.models.open(!calls.dry_run)?;
    arguments.tasks.apply(&arguments.only, &mut options)?;
    options.seed = calls.seed;
    options.max_requests = limits.max_requests;
    options.rate = limits.rate;
    Ok(options)
}

fn sign_in(access: &Access) -> Result<SignIn> {
    let mut sign_in = SignIn::default();
    sign_in.client_metadata_url = access.client_metadata_url.clone();
    sign_in.callback_port = access.callback_port;
    sign_in.scope = access.scope.clone();
    if access.client_id.is_some() {
        sign_in.client_id = access.client_id.clone();
        sign_in.client_issuer = access.client_issuer.clone();
        let variable = access.client_secret_env.as_deref();
        sign_in.client_secret = variable
            .map(|it| secret("--client-secret-env", it))
            .transpose()?;
    } else if access.client_metadata_url.is_none() {
        sign_in.client_metadata_url = setting("CLIENT_METADATA_URL");
        // Many programs use these names, so without an issuer they may be another program's.
        if let (Some(issuer), Some(id)) = (setting("CLIENT_ISSUER"), setting("CLIENT_ID")) {
            (sign_in.client_issuer, sign_in.client_id) = (Some(issuer), Some(id));
            sign_in.client_secret = setting("CLIENT_SECRET");
        }
    }
    Ok(sign_in)
}

fn writers(calls: &Calls) -> Result<Vec<(String, Pattern)>> {
    let given = match calls.allow_writes.is_empty() {
        true => Vec::from_iter(setting("TESTER_ALLOW_WRITES")),
        false => calls.allow_writes.clone(),
    };
    globs("--allow-writes", &given)
}

fn readers(calls: &Calls) -> Result<Vec<(String, Pattern)>> {
    globs("--assume-read-only", &calls.assume_read_only)
}

/// Each glob of tools, as it was written and as a pattern.
fn globs(option: &'static str, given: &[String]) -> Result<Vec<(String, Pattern)>> {
    // Outside braces, a comma can only part two names.
    let globs = (given.iter()).flat_map(|glob| glob.split(|c| c == ',' && !glob.contains('{')));
    let pattern = |glob: &str| Ok((glob.to_owned(), Pattern::new(glob).context(option)?));
    globs.map(str::trim).map(pattern).collect()
}
