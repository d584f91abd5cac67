//! The tester: tries a server for its owner, with the probe's connecting, guards and findings.

pub mod access;
pub mod ahead;
pub mod bad_requests;
pub mod callable;
pub mod caller;
pub mod calls;
pub mod connect;
pub mod dry_run;
pub mod names;
pub mod options;
pub mod privacy;
pub mod protocol;
pub mod record;
pub mod refusals;
pub mod restart;
pub mod steps;
pub mod survival;
pub mod tasks;
pub mod throwaway;
pub mod trials;
pub mod writes;

use std::collections::HashSet;
use std::sync::Arc;

use coldconnect_golden::{
    Area, Check, Checkup, LeftAtIssuer, NotChecked, Outcome, Report, Shortfall,
};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use self::caller::{Caller, Stop};
use self::options::{Options, USUAL_RATE};
use self::record::Record;
use self::steps::Step;
use self::writes::clean_up;
use super::probe::new_report;
use crate::findings::first_calls::FailedCall;
use crate::findings::sign_in::weigh_again;
use crate::findings::tools::{definitions, directories, exposed, review, runs_code};
use crate::findings::{advice, first_calls, process};
use crate::model::error::Error;
use crate::model::http::scope::Link;
use crate::model::log::Log;
use crate::model::process::STDIO;
use crate::model::revision::Revision;
use crate::model::secrets::Redactor;
use crate::model::tools::interface;
use crate::model::tools::tool::Tool;
use crate::session::Session;
use crate::session::list::ToolList;
use crate::session::sign_in::leaving::leave;
use crate::transport::http::Transport;
use crate::transport::limits::Limits;
use crate::transport::pacer::EvenPace;
use crate::transport::stdio::Stdio;

/// Checks the server until all is done or `stop` completes, and reports either way.
///
/// # Errors
///
/// Only when the set-up is unusable.
pub async fn check(options: &Options, stop: impl Future<Output = ()>) -> Result<Report, Error> {
    let key = key_headers(&options.headers)?;
    let (mut transport, endpoint) = open(options).await?;
    for key in options.models.iter().filter_map(|model| model.key()) {
        transport.credentials.secrets.learn(key);
    }
    let mut record = Record::new(new_report(&options.visit.url));
    if options.program.is_some() {
        (record.report.url, record.findings.is_of_a_command) = (None, true);
    }
    record.findings.excuses.is_in_a_sandbox = options.is_throwaway();
    let mut session = Session::new(&mut transport, endpoint);
    session.wanted = options.revision.as_deref().and_then(Revision::parse);
    record.findings.opened_in = session.wanted.or(Some(Revision::PREFERRED));
    let mut listed = Vec::new();
    let interrupted = tokio::select! {
        () = run(&mut session, key, options, &mut record, &mut listed) => false,
        () = stop => true,
    };
    if interrupted {
        clean_up::after_a_stop(&mut session, &mut record, options, &listed, true).await;
    }
    clean_up::close(&mut record, options);
    connect::conclude(&mut session, !options.headers.is_empty(), &mut record);
    let ledger = std::mem::take(&mut session.ledger);
    if let Some(stdio) = &mut transport.stdio {
        stdio.shut(!interrupted, &mut transport.log).await;
    }
    record.findings.catch_up(&mut transport.log).now_in = None;
    process::judge_the_starts(&mut record.findings);
    judge_first_calls(&mut record, options);
    let wanted_at_start = throwaway::conclude(&mut record, options);
    if interrupted {
        record.give_up(options, "The check was interrupted.");
    }
    privacy::learn_arguments(&mut transport.credentials.secrets, options, &listed);
    let findings = &mut record.findings;
    // Only its own user can reach a server that is a command.
    if !record.is_guarded && options.program.is_none() {
        listed.retain(|tool| !record.behind_the_key.contains(&tool.name));
        findings.add(listed.iter().filter_map(exposed::secrets));
        findings.add(listed.iter().filter_map(runs_code::review));
    }
    directories::review_sign_in(findings);
    if let Some(plan) = &ledger.worked {
        weigh_again(plan.document.request, plan.is_listed_first, findings);
    }
    // What is seen while the check tidies up is logged, and gives no finding.
    let left_at_issuer = leave(&mut transport, ledger).await;
    let mut report = finish(
        record,
        transport.log,
        &transport.credentials.secrets,
        left_at_issuer,
        options,
    );
    report.check.get_or_insert_default().interrupted = interrupted;
    if options.is_throwaway() {
        throwaway::explain_the_start(&report, &wanted_at_start)?;
    }
    Ok(report)
}

fn judge_first_calls(record: &mut Record, options: &Options) {
    let of_calls = Step::FirstCall.area(options).unwrap_or(Area::Connect);
    let shown_in = |area| if options.covers(area) { area } else { of_calls };
    let any_worked = record.has_run(Check::Result);
    let shortfall =
        first_calls::conclude(&record.failures, any_worked, shown_in, &mut record.findings);
    // An error that only speaks of keys may be about the tool's own.
    let mut refusals = record.failures.iter().filter_map(FailedCall::refusal);
    record.is_guarded |= !any_worked && refusals.any(|it| matches!(it.status, Some(401 | 403)));
    // Whoever asks for the sandbox wants the tools tried, so made-up arguments are no excuse there.
    let is_void = options.is_throwaway() && !any_worked && !record.failures.is_empty();
    record.shortfall =
        (record.shortfall.or(shortfall)).or(is_void.then_some(Shortfall::CallsFailed));
}

/// Checks the entries of a saved tool list, and sends nothing.
pub fn check_tools(entries: Vec<Value>, is_stateless: bool, options: &Options) -> Report {
    let mut record = Record::new(new_report(&options.visit.url));
    (record.report.url, record.report.outcome, record.got_in) = (None, Outcome::Open, true);
    let mut log = Log::default();
    let chosen = options.revision.as_deref().and_then(Revision::parse);
    record.findings.opened_in = chosen.or(is_stateless.then_some(Revision::STATELESS));
    let list = ToolList::saved(entries, record.findings.opened_in, &mut log);
    record.report.tools = Some(list.summary());
    record.findings.catch_up(&mut log);
    review_list(&list, &mut record);
    let reason = "A saved list does not show it. Check the server at its URL.";
    for (area, check) in [
        (Area::Connect, "getting in"),
        (Area::Contract, "the tools' results"),
        (Area::Robustness, "bad input"),
        (Area::Protocol, "the rest of the protocol"),
        (Area::Security, "what the tools do, and who may call them"),
    ] {
        record.skip(area, check, None, reason);
    }
    finish(record, log, &Redactor::default(), Vec::new(), options)
}

/// Leaves the tools in `listed`, which outlasts an interruption.
async fn run(
    session: &mut Session<'_>,
    key: HeaderMap,
    options: &Options,
    record: &mut Record,
    listed: &mut Vec<Tool>,
) {
    let Some(entry) = connect::connect(session, key, options, record).await else {
        _ = protocol::shut_out(&mut Caller::new(session, record, options)).await;
        session.close().await;
        return record.give_up(options, "The check did not get as far as a tool list.");
    };
    (record.got_in, record.is_guarded) = (true, entry.is_guarded);
    let findings = record.findings.catch_up(&mut session.transport.log);
    definitions::review_instructions(&session.instructions, session.greeted_at, findings);
    review_list(&entry.list, record);
    *listed = entry.list.tools;
    // From here on each reply is dropped once it has been read.
    session.transport.keeps_replies = false;

    let mut caller = Caller::new(session, record, options);
    let mut callables = trials::plan(&mut caller, listed);
    let ending = match entry.may_go_on {
        true if options.only_cleans_up => caller.clean_up_after_others().await,
        true if options.is_dry_run => {
            caller.record.plan = Some(dry_run::plan(&caller, &callables));
            if options.covers(Area::HappyPath) {
                tasks::estimate(&mut caller, listed).await;
            }
            caller.record.give_up(options, "This is a dry run.");
            Ok(())
        }
        true => trials::take(&mut caller, listed, &mut callables).await,
        false => Err(Stop(
            "The session broke down while the tools were listed.".into(),
        )),
    };
    if let Err(Stop(reason)) = ending {
        record.cut_short = true;
        record.give_up(options, &reason);
        clean_up::after_a_stop(session, record, options, listed, false).await;
    }
    session.close().await;
}

/// All that needs no request.
fn review_list(list: &ToolList, record: &mut Record) {
    (record.findings).add(review::of_a_list(
        &list.tools,
        &list.repeated,
        list.complete,
    ));
    directories::review_tools(&list.tools, &list.repeated, &mut record.findings);
    for area in [Area::OpenaiStore, Area::AnthropicStore] {
        record.skip(
            area,
            "the rest of the review",
            None,
            &directories::left_to_a_person(area),
        );
    }
    for tool in &list.tools {
        definitions::review_tool(tool, &mut record.findings);
        protocol::review_marks(tool, &mut record.findings);
        record.ran(Check::Definition, Some(tool));
        record.tool_costs.push(definitions::cost(tool));
    }
    record.interfaces = interface::of_all(&list.tools);
    if let Some(tools) = &mut record.report.tools {
        tools.digests = Some(list.tools.iter().map(Tool::digest).collect());
    }
    if !list.complete {
        record.shortfall = Some(Shortfall::ListUnfinished);
        let reason = "The tool list was not read to its end.";
        record.skip(Area::Connect, "any further tools", None, reason);
    }
}

fn key_headers(given: &[(String, String)]) -> Result<HeaderMap, Error> {
    let header = |(name, value): &(String, String)| {
        let unfit = || Error::Header(name.clone());
        let mut value = HeaderValue::try_from(value).map_err(|_| unfit())?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name).map_err(|_| unfit())?, value))
    };
    given.iter().map(header).collect()
}

async fn open(options: &Options) -> Result<(Transport, Link), Error> {
    let mut visit = options.visit.clone();
    if options.program.is_some() {
        visit.url = format!("{STDIO}:");
    }
    let is_local =
        options.program.is_some() || Link::parse(&visit.url).is_ok_and(|it| it.is_loopback());
    if let Some(rate) = options.rate.or((!is_local).then_some(USUAL_RATE)) {
        visit.pacer = Some(Arc::new(EvenPace::new(rate)));
    }
    let limits = Limits::of_an_owner(options.max_requests, &options.allowed_hosts);
    let (mut transport, endpoint) = Transport::under(limits, &visit)?;
    if let Some(program) = &options.program {
        for (name, value) in &program.secrets {
            transport.credentials.learn_setting(name, value);
        }
        transport.stdio = Some(Stdio::open(program).await.map_err(Error::Start)?);
    }
    Ok((transport, endpoint))
}

fn finish(
    mut record: Record,
    log: Log,
    secrets: &Redactor,
    left_at_issuer: Vec<LeftAtIssuer>,
    options: &Options,
) -> Report {
    let is_wanted = |area| area == Area::Connect || options.covers(area);
    record.findings.keep_areas(is_wanted);
    let mut seen = HashSet::new();
    let is_new = |it: &NotChecked| {
        seen.insert((
            it.check.clone(),
            it.tool.clone(),
            it.reason.clone(),
            it.area,
        ))
    };
    record.not_checked.retain(is_new);
    record.not_checked.retain(|it| is_wanted(it.area));
    let has_tasks = options.tasks.given.is_some() || !options.models.is_empty();
    let areas = if has_tasks { Area::ALL } else { Area::USUAL };
    for area in areas.iter().copied().filter(|&it| !is_wanted(it)) {
        record.skip(area, "the whole area", None, "--only leaves it out.");
    }
    let (checked, has_a_result) = (record.checked(), record.has_run(Check::Result));
    let (mut report, mut checkup) = (record.report, Checkup::default());
    checkup.revisions = record
        .revisions
        .iter()
        .map(|it| it.as_str().into())
        .collect();
    if is_wanted(Area::Protocol) {
        checkup.requirements = record.findings.tested.iter().map(|&it| it.into()).collect();
    }
    advice::conclude(&mut report, record.findings, log, has_a_result);
    (checkup.checked, checkup.unmarked, checkup.plan) = (checked, record.unmarked, record.plan);
    checkup.command = options.program.as_ref().map(|it| it.shown.clone());
    checkup.shortfall = record.shortfall;
    checkup.got_in = record.got_in;
    checkup.cut_short = record.cut_short;
    checkup.not_checked = record.not_checked;
    checkup.left_on_server = record.left_on_server;
    checkup.tool_costs = record.tool_costs;
    (checkup.tasks, checkup.models) = (record.tasks, record.models);
    checkup
        .tasks
        .sort_by_key(|it| (it.result, it.tries.len() == it.passed));
    checkup.interfaces = record.interfaces;
    checkup.left_at_issuer = left_at_issuer;
    report.check = Some(checkup);
    record.privacy.apply(&mut report, secrets, options);
    report
}
