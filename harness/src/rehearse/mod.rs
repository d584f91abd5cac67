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

use self::gateway::Gateway;
pub(crate) use self::gateway::HostHeader;
use self::unchecked::set_aside;
pub(crate) use self::upstream::{Mapping, Upstream};
use crate::base::console::{note, print_aside, print_plain};
use crate::base::exit::FAILED;
use crate::base::text::{clipped, printable_json};
use crate::base::urls::{is_on_domain, is_unsafe};
use crate::evidence::reading::{Output, ReportKind};
use crate::evidence::{Redactor, Visit};
use crate::lab::network::Passage;
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, LabOptions, Plan, Variable};
use crate::run::diagnosis::diagnose;

const MOST_CAUSE_CHARACTERS: usize = 300;

pub(crate) struct Settings {
    /// The endpoint's URL once it is deployed.
    pub url: String,
    pub upstream: Upstream,
    pub map: Vec<Mapping>,
    pub domain: Option<String>,
    pub host_header: HostHeader,
    /// Whether text is printed, and not JSON.
    pub is_text: bool,
    pub timeout: Duration,
    /// With no words, the reference probe.
    pub probe: Vec<String>,
    pub lab: LabOptions,
}

pub(crate) async fn execute(settings: Settings) -> Result<ExitCode> {
    let url = Url::parse(&settings.url)?;
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let domain = settings.domain.as_deref().unwrap_or(host);
    ensure!(
        is_on_domain(&url, domain),
        "--url is not on --domain {domain}"
    );
    let probe = Command::probe(&settings.probe)?;
    let mut mappings = settings.map;
    mappings.push(Mapping {
        host: host.to_owned(),
        upstream: settings.upstream,
    });
    for Mapping { host, .. } in &mappings {
        let is_passed = |port| {
            Passage::find(
                &settings.lab.allow_host,
                &Dialled::through_proxy(host, port),
            )
            .is_some()
        };
        ensure!(
            ![443].into_iter().chain(url.port()).any(is_passed),
            "{host} has an upstream, and --allow-host would send its requests to the real host"
        );
    }
    let gateway = Gateway::open(mappings, settings.host_header).await?;

    // The suite's short wait would call a slow server dead. The user's own value comes later, and wins.
    let mut options = settings.lab;
    let wait = Variable {
        name: "PROBE_TIMEOUT_MS".into(),
        value: Options::new(&settings.url).timeout.as_millis().to_string(),
    };
    options.env.insert(0, wait);
    let lab = Lab::open(options).await?;
    let plan = Plan {
        id: "rehearsal",
        command: &probe,
        domain,
        streams: Streams::Captured,
        deadline: Some(settings.timeout),
        refuses_connections: false,
    };
    let stage = lab
        .stage(plan, |setting| {
            Servers::in_front_of(gateway.router(), &settings.url, setting)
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
    if !settings.probe.is_empty() {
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
    let redactor = Redactor::new(&seen).with_endpoint(&settings.url);
    let mut report = report_of(&seen, &redactor)?;
    let not_checked = set_aside(&mut report, absent_host);
    report.rehearsal = Some(Rehearsal { not_checked });
    print_plain(&shown(&report, &redactor, settings.is_text)?)?;
    if let Some(advice) = host_advice(&report, settings.host_header) {
        match settings.is_text {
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

fn shown(report: &Report, redactor: &Redactor, is_text: bool) -> Result<String> {
    let unchecked = Vec::from_iter(report.rehearsal.iter().flat_map(|it| &it.not_checked));
    let advice = |host| {
        format!(
            "{host} is not mapped, so it was not checked: --map {host}=URL names a server for it, and --allow-host {host} reads the real one."
        )
    };
    if is_text {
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
