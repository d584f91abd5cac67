//! `coldconnect rehearse`: puts a development server behind its public name, and probes it.

mod gateway;
mod unchecked;
mod upstream;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use coldconnect_golden::{Code, Finding, Outcome, Rehearsal, Report};
use coldconnect_probe::{Options, render_text};
use coldconnect_servers::{Dialled, Servers};
use serde_json::json;
use url::Url;

use self::gateway::{Gateway, HostHeader};
use self::unchecked::set_aside;
use self::upstream::{Mapping, Upstream};
use crate::base::console::{note, print_aside, print_plain};
use crate::base::exit::FAILED;
use crate::base::text::{clipped, printable_json};
use crate::base::urls::{is_on_domain, is_unsafe};
use crate::cli::options::Format;
use crate::cli::options::{Surroundings, parse_timeout};
use crate::evidence::reading::{Output, ReportKind};
use crate::evidence::{Redactor, Visit};
use crate::lab::network::Passage;
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, Plan};
use crate::run::diagnosis::diagnose;

const MOST_CAUSE_CHARACTERS: usize = 300;
/// The reference probe ends its visit after 90 seconds.
const DEFAULT_TIMEOUT: &str = "95";

#[derive(clap::Args)]
#[command(
    mut_arg("seed", |seed| seed.hide(true))
)]
pub(super) struct Arguments {
    /// The endpoint's URL once it is deployed
    #[arg(long, value_parser = public_url)]
    url: String,

    /// Where the server runs now, such as http://127.0.0.1:3000
    #[arg(long, value_name = "URL")]
    upstream: Upstream,

    /// Put another server, such as the issuer, behind its public name (repeatable)
    #[arg(long, value_name = "HOST=URL")]
    map: Vec<Mapping>,

    /// The domain that you control [default: the URL's host]
    #[arg(long)]
    domain: Option<String>,

    /// The Host header that upstreams see
    #[arg(long, value_enum, default_value = "public")]
    host_header: HostHeader,

    /// [default: text on a terminal, JSON otherwise]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// How long the probe may run, in seconds or with a unit (500ms, 2m)
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = parse_timeout)]
    timeout: Duration,

    /// A probe that prints a version 1 report, with its arguments [default: the reference probe]
    #[arg(value_name = "PROBE")]
    probe: Vec<String>,

    #[command(flatten)]
    lab: Surroundings,
}

/// Kept as it is written, as the metadata is compared with it byte for byte.
fn public_url(text: &str) -> Result<String, &'static str> {
    match Url::parse(text) {
        Ok(url) if !is_unsafe(&url) && url.domain().is_some_and(|name| name.contains('.')) => {
            Ok(text.to_owned())
        }
        _ => {
            Err("give the https URL that users will be given, such as https://mcp.example.com/mcp")
        }
    }
}

pub(super) async fn execute(arguments: Arguments) -> Result<ExitCode> {
    let url = Url::parse(&arguments.url)?;
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let domain = arguments.domain.as_deref().unwrap_or(host);
    ensure!(
        is_on_domain(&url, domain),
        "--url is not on --domain {domain}"
    );
    let probe = Command::probe(&arguments.probe)?;
    let mut mappings = arguments.map;
    mappings.push(Mapping {
        host: host.to_owned(),
        upstream: arguments.upstream,
    });
    for Mapping { host, .. } in &mappings {
        let is_passed = |port| {
            Passage::find(
                &arguments.lab.allow_host,
                &Dialled::through_proxy(host, port),
            )
            .is_some()
        };
        ensure!(
            ![443].into_iter().chain(url.port()).any(is_passed),
            "{host} has an upstream, and --allow-host would send its requests to the real host"
        );
    }
    let gateway = Gateway::open(mappings, arguments.host_header).await?;

    // The suite's short wait would call a slow server dead. The user's own value comes later, and wins.
    let mut surroundings = arguments.lab;
    let wait = Options::new(&arguments.url).timeout.as_millis();
    let wait = format!("PROBE_TIMEOUT_MS={wait}").parse();
    surroundings
        .env
        .insert(0, wait.map_err(anyhow::Error::msg)?);
    let lab = Lab::open(surroundings.around(&arguments.probe, None)).await?;
    let plan = Plan {
        id: "rehearsal",
        command: &probe,
        domain,
        streams: Streams::Captured,
        deadline: Some(arguments.timeout),
        refuses_connections: false,
    };
    let stage = lab
        .stage(plan, |setting| {
            Servers::in_front_of(gateway.router(), &arguments.url, setting)
        })
        .await?;
    let seen = stage
        .run()
        .await
        .with_context(|| probe.program.display().to_string())?;
    if let Some(why) = gateway.why_spoiled() {
        bail!("{why}");
    }
    if let Some(diagnosis) = diagnose(&lab, "probe", &seen) {
        bail!(diagnosis);
    }
    if !arguments.probe.is_empty() {
        print_aside(&lab.caveat().as_deref().map(note).unwrap_or_default())?;
    }

    let absent_host = |url: &Url| {
        let host = url.host_str().filter(|_| !is_unsafe(url))?;
        let to = Dialled::through_proxy(host, url.port_or_known_default()?);
        let is_passed = Passage::find(&lab.options.allow_host, &to).is_some();
        (!gateway.maps(host) && !is_passed).then(|| host.to_owned())
    };
    if let Some(host) = followed_handshake(&seen).iter().find_map(absent_host) {
        bail!("the endpoint redirects to {host}, which is not mapped; add --map {host}=URL");
    }
    let redactor = Redactor::new(&seen).with_endpoint(&arguments.url);
    let mut report = report_of(&seen, &redactor)?;
    let not_checked = set_aside(&mut report, absent_host);
    report.rehearsal = Some(Rehearsal { not_checked });
    print_plain(&shown(&report, &redactor, arguments.format)?)?;
    if let Some(advice) = host_advice(&report, arguments.host_header) {
        match Format::is_text(arguments.format) {
            true => print_plain(&format!("\n{advice}\n"))?,
            false => print_aside(&note(advice))?,
        }
    }

    let is_reached = matches!(report.outcome, Outcome::Open | Outcome::AuthRequired);
    Ok(match is_reached && report.findings.is_empty() {
        true => ExitCode::SUCCESS,
        false => ExitCode::from(FAILED),
    })
}

/// Where a redirected POST was sent again.
fn followed_handshake(seen: &Visit) -> Vec<Url> {
    let posts = || {
        seen.record
            .exchanges
            .iter()
            .filter(|exchange| exchange.method == "POST")
    };
    let targets = posts().filter_map(|exchange| {
        let location = exchange.reply.as_ref()?.header("location")?;
        Url::parse(&exchange.url).ok()?.join(location).ok()
    });
    targets
        .filter(|target| posts().any(|post| Url::parse(&post.url).as_ref() == Ok(target)))
        .collect()
}

fn report_of(seen: &Visit, redactor: &Redactor) -> Result<Box<Report>> {
    let cause = match Output::read(&seen.output, ReportKind::Json) {
        Output::Report(report) => return Ok(report),
        Output::Unfit(causes) => causes.join("; "),
        Output::Unread | Output::Prose(_) => "the output is not JSON".into(),
    };
    bail!(
        "the probe {}, and gave no version 1 report: {}",
        seen.how_it_ended(),
        clipped(&redactor.text(&cause), MOST_CAUSE_CHARACTERS)
    )
}

fn shown(report: &Report, redactor: &Redactor, format: Option<Format>) -> Result<String> {
    let unchecked = Vec::from_iter(report.rehearsal.iter().flat_map(|it| &it.not_checked));
    let advice = |host| {
        format!(
            "{host} is not mapped, so it was not checked: --map {host}=URL names a server for it, and --allow-host {host} reads the real one."
        )
    };
    if Format::is_text(format) {
        let mut text = render_text(report);
        if !unchecked.is_empty() {
            text += "\nNot checked\n";
            text.extend(unchecked.iter().map(|host| format!("  {}\n", advice(host))));
        }
        return Ok(redactor.text(&text));
    }
    unchecked
        .iter()
        .try_for_each(|host| print_aside(&note(&advice(host))))?;
    let mut tree = json!(report);
    redactor.strings(&mut tree);
    Ok(printable_json(&format!("{tree:#}\n")).into_owned())
}

/// A refused `Host` may be the rehearsal's doing, as the deployment may send another.
fn host_advice(report: &Report, sent: HostHeader) -> Option<&'static str> {
    let is_refused = |finding: &Finding| finding.known_code() == Some(Code::HostRefused);
    (sent == HostHeader::Public && report.findings.iter().any(is_refused)).then_some(
        "The upstream was sent the public name as its Host. If your proxy rewrites Host, rehearse with --host-header upstream.",
    )
}
