//! Sends the log's GETs of documents again, and compares what comes back.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use coldconnect_golden::Report;
use coldconnect_probe::{FetchedReply, Options, fetch_guarded};
use serde_json::{Value, json};

use super::remarks::Remark;
use crate::base::urls::{is_on_domain, is_unsafe, parse_normalised};
use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::judge::rule::Rule;

/// A GET of the endpoint is left out: its answer depends on a session that is gone.
fn is_repeatable(entry: &Request, domain: &str) -> bool {
    entry.exchange.method == "GET"
        && !matches!(
            entry.purpose,
            Purpose::Endpoint | Purpose::LegacyMessages | Purpose::Stray
        )
        && !is_unsafe(&entry.url)
        && (is_on_domain(&entry.url, domain) || entry.uses_exception(domain))
        && entry.own_credential().is_none()
}

fn remark(rule: Rule, is_failure: bool, message: String) -> Remark {
    Remark {
        rule,
        is_failure,
        message,
    }
}

/// Returns how many replies were compared.
pub(super) async fn repeat(
    report: &Report,
    log: &Trail<'_>,
    timeout: Option<Duration>,
    remarks: &mut Vec<Remark>,
) -> Result<usize> {
    let entries: Vec<_> = log
        .requests
        .iter()
        .filter(|entry| is_repeatable(entry, log.domain))
        .collect();
    let mut met = HashSet::new();
    let mut urls: Vec<_> = entries.iter().map(|entry| entry.url.to_string()).collect();
    urls.retain(|url| met.insert(url.clone()));

    let mut options = Options::new(format!("https://{}/", log.domain));
    options.domain = Some(log.domain.to_owned());
    options.timeout = timeout.unwrap_or(options.timeout);
    let fetched = fetch_guarded(&options, &urls).await?;

    let mut compared = 0;
    let mut silence = None;
    for fetched in &fetched {
        for entry in entries
            .iter()
            .filter(|entry| entry.url.as_str() == fetched.url)
        {
            match (&fetched.reply, entry.status()) {
                (Ok(reply), _) => {
                    compared += 1;
                    compare(report, entry, reply, remarks);
                }
                (Err(cause), Some(_)) => {
                    let message = format!("{entry} could not be repeated: {cause}");
                    remarks.push(remark(Rule::ReportLog, false, message.clone()));
                    silence = Some(message);
                }
                (Err(_), None) => {}
            }
        }
    }
    match silence {
        Some(message) if compared == 0 => bail!("--repeat got no reply at all; {message}"),
        _ => Ok(compared),
    }
}

fn compare(report: &Report, entry: &Request, reply: &FetchedReply, remarks: &mut Vec<Remark>) {
    if entry.status() != Some(reply.status) {
        // These depend on who asks, and when.
        let is_passing = |status| matches!(status, None | Some(403 | 429 | 500..));
        let logged = entry
            .status()
            .map_or("no reply".into(), |status| status.to_string());
        remarks.push(remark(
            Rule::ReportLog,
            !is_passing(entry.status()) && !is_passing(Some(reply.status)),
            format!(
                "{entry} got {logged} in the log, and gets {} now",
                reply.status
            ),
        ));
        return;
    }
    let Some(auth) = report
        .auth
        .as_ref()
        .filter(|_| (200..300).contains(&reply.status))
    else {
        return;
    };
    let served: Value =
        serde_json::from_str(reply.body.trim_start_matches('\u{feff}')).unwrap_or_default();
    let metadata = auth
        .resource_metadata
        .iter()
        .map(|metadata| json!(metadata));
    let servers = auth
        .authorization_servers
        .iter()
        .map(|server| json!(server));
    for quoted in metadata.chain(servers) {
        if quoted["url"].as_str().and_then(parse_normalised).as_ref() != Some(&entry.url) {
            continue;
        }
        for (field, value) in quoted.as_object().into_iter().flatten() {
            if field != "url" && *value != served[field] {
                let message = format!(
                    "{field} is {value} in the report, and {entry} gives {} now",
                    served[field]
                );
                remarks.push(remark(Rule::ReportQuotes, true, message));
            }
        }
    }
}
