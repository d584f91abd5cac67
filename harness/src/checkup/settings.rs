//! From the command line, its files and its variables to the tester's options.

use anyhow::{Context, Result, ensure};
use coldconnect_golden::Report;
use coldconnect_probe::check::{Options, SignIn};

use super::arguments::{Access, Arguments, Calls};
use super::inputs::read_arguments;
use super::variables::{headers, secret, setting};
use crate::base::glob::Pattern;
use crate::base::text::{clipped, suggestion};

/// Looking for the nearest name costs far more than the rest of a note.
const MOST_NOTES: usize = 20;

pub(super) fn options(arguments: &Arguments) -> Result<Options> {
    let Arguments {
        access,
        calls,
        limits,
        ..
    } = arguments;
    let url = arguments.url.as_deref().unwrap_or_default();
    // `localhost:3000/mcp` parses, with `localhost` for its scheme.
    let is_http = url::Url::parse(url).is_ok_and(|it| matches!(it.scheme(), "http" | "https"));
    ensure!(
        is_http || arguments.tools.is_some(),
        "{:?} is not a server's URL; write it in full, such as http://127.0.0.1:3000/mcp, or give a file with --tools",
        clipped(url, 200)
    );
    let mut options = Options::new(url);
    options.visit = limits.visit.to(url);
    options.headers = headers(&access.header_env)?;
    options.sign_in = access.sign_in.then(|| sign_in(access)).transpose()?;
    options.allowed_hosts = access.allow_host.clone();
    let writers = writers(calls)?;
    options.allows_writes = Box::new(move |tool| writers.iter().any(|(_, it)| it.matches(tool)));
    let readers = globs("--assume-read-only", &calls.assume_read_only)?;
    options.assumes_read_only =
        Box::new(move |tool| readers.iter().any(|(_, it)| it.matches(tool)));
    (options.makes_calls, options.is_dry_run) = (!calls.no_calls, calls.dry_run);
    if let Some(path) = &calls.arguments {
        options.arguments = read_arguments(path)?;
    }
    if !arguments.only.is_empty() {
        (options.areas).retain(|area| arguments.only.contains(area));
    }
    options.shows_results = arguments.outputs.show_results;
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

/// Each glob of tools, as it was written and as a pattern.
fn globs(option: &'static str, given: &[String]) -> Result<Vec<(String, Pattern)>> {
    // Outside braces, a comma can only part two names.
    let globs = (given.iter()).flat_map(|glob| glob.split(|c| c == ',' && !glob.contains('{')));
    let pattern = |glob: &str| Ok((glob.to_owned(), Pattern::new(glob).context(option)?));
    globs.map(str::trim).map(pattern).collect()
}

/// What the user gave to no effect, or probably meant otherwise.
pub(super) fn slips(calls: &Calls, options: &Options, report: &Report) -> Result<Vec<String>> {
    let mut slips = Vec::new();
    let lacks_a_scheme = |(name, value): &(String, String)| {
        name.eq_ignore_ascii_case("authorization") && !value.contains(' ')
    };
    if report.check.as_ref().is_some_and(|it| !it.got_in)
        && options.headers.iter().any(lacks_a_scheme)
    {
        slips.push("Authorization was sent as its variable holds it. Most servers want \"Bearer \" before the key.".into());
    }
    let listed = report.tools.as_ref();
    let Some(listed) = listed.filter(|it| it.complete == Some(true) && options.makes_calls) else {
        return Ok(slips);
    };
    let names = || listed.names.iter().map(String::as_str);
    let readers = globs("--assume-read-only", &calls.assume_read_only)?.into_iter();
    let globs = writers(calls)?.into_iter().map(|it| ("--allow-writes", it));
    let globs = globs.chain(readers.map(|it| ("--assume-read-only", it)));
    let exact = |tool: &String| ("--arguments", (tool.clone(), Pattern::Exact(tool.clone())));
    let unused = (globs.chain(options.arguments.keys().map(exact)))
        .filter(|(_, (_, pattern))| !names().any(|name| pattern.matches(name)));
    slips.extend(unused.take(MOST_NOTES).map(|(option, (text, _))| {
        let hint = suggestion(&text, names());
        format!(
            "{option}: the server has no tool {}{hint}",
            clipped(&text, 100)
        )
    }));
    Ok(slips)
}
