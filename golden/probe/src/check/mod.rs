//! The tester: tries a server for its owner, with the probe's connecting, guards and findings.

mod access;
mod caller;
mod calls;
mod connect;
mod definitions;
mod directories;
mod dry_run;
mod exchange;
mod failures;
mod names;
mod notes;
mod options;
mod plan;
mod privacy;
mod protocol;
mod steps;
mod survival;
mod text;
mod trials;
mod writers;

use std::collections::HashSet;
use std::sync::Arc;

use coldconnect_golden::{Area, Check, Checkup, NotChecked, Outcome, Shortfall};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use self::caller::{Caller, Stop};
use self::notes::Notes;
pub use self::options::{Event, Options, SignIn, USUAL_MAX_REQUESTS, USUAL_RATE};
use crate::journal::Journal;
use crate::mcp::{Session, ToolList};
use crate::net::{Gate, Link, Metronome, Terms};
use crate::tools::{Tool, execution};
use crate::{Error, sign_in, tools, visit};

/// Checks the server until all is done or `stop` completes, and reports either way.
///
/// # Errors
///
/// Only when the set-up is unusable.
pub async fn check(options: &Options, stop: impl Future<Output = ()>) -> Result<Checkup, Error> {
    let key = key_headers(&options.headers)?;
    let (mut gate, endpoint) = open(options)?;
    let mut notes = Notes::new(visit::new_report(&options.visit.url));
    let mut session = Session::new(&mut gate, endpoint);
    let mut listed = Vec::new();
    let interrupted = tokio::select! {
        () = run(&mut session, key, options, &mut notes, &mut listed) => false,
        () = stop => true,
    };
    connect::conclude(&mut session, !options.headers.is_empty(), &mut notes);
    failures::conclude(&mut notes, options, &mut gate.journal);
    if interrupted {
        notes.give_up(options, "The check was interrupted.");
    }
    privacy::learn_arguments(&mut gate.credentials.secrets, options, &listed);
    if !notes.is_guarded {
        listed.retain(|tool| !notes.behind_the_key.contains(&tool.name));
        tools::report_exposures(&listed, &mut gate.journal);
        for tool in &listed {
            if let Some(fault) = execution::fault(tool) {
                fault.report(tool, &mut gate.journal);
            }
        }
    }
    directories::review_sign_in(&mut gate.journal);
    sign_in::weigh_again(&mut gate);
    let left_at_issuer = sign_in::leave(&mut gate).await;
    let privacy = std::mem::take(&mut notes.privacy);
    let mut checkup = finish(notes, gate.journal, options);
    (checkup.interrupted, checkup.left_at_issuer) = (interrupted, left_at_issuer);
    Ok(privacy.apply(checkup, &gate.credentials.secrets, options))
}

/// Checks the entries of a saved tool list, and sends nothing.
pub fn check_tools(entries: Vec<Value>, options: &Options) -> Checkup {
    let mut notes = Notes::new(visit::new_report(&options.visit.url));
    (notes.report.url, notes.report.outcome, notes.got_in) = (None, Outcome::Open, true);
    let mut journal = Journal::default();
    journal.is_a_testers = true;
    let list = ToolList::saved(entries, &mut journal);
    notes.report.tools = Some(list.summary());
    review_list(&list, &mut notes, &mut journal);
    let reason = "A saved list does not show it. Check the server at its URL.";
    for (area, check) in [
        (Area::Connect, "getting in"),
        (Area::Contract, "the tools' results"),
        (Area::Robustness, "bad input"),
        (Area::Security, "what the tools do, and who may call them"),
    ] {
        notes.skip(area, check, None, reason);
    }
    finish(notes, journal, options)
}

/// Leaves the tools in `listed`, which outlasts an interruption.
async fn run(
    session: &mut Session<'_>,
    key: HeaderMap,
    options: &Options,
    notes: &mut Notes,
    listed: &mut Vec<Tool>,
) {
    let Some(entry) = connect::connect(session, key, options, notes).await else {
        return notes.give_up(options, "The check did not get as far as a tool list.");
    };
    (notes.got_in, notes.is_guarded) = (true, entry.is_guarded);
    let journal = &mut session.gate.journal;
    definitions::review_instructions(&session.instructions, session.greeted_at, journal);
    review_list(&entry.list, notes, journal);
    *listed = entry.list.tools;
    // From here on each reply is dropped once it has been read.
    session.gate.keeps_replies = false;

    let mut caller = Caller::new(session, notes, options);
    let mut subjects = trials::plan(&mut caller, listed);
    let ending = match entry.may_go_on {
        true if options.is_dry_run => {
            caller.notes.plan = Some(dry_run::plan(&caller, &subjects));
            caller.notes.give_up(options, "This is a dry run.");
            Ok(())
        }
        true => trials::take(&mut caller, &mut subjects).await,
        false => Err(Stop(
            "The session broke down while the tools were listed.".into(),
        )),
    };
    if let Err(Stop(reason)) = ending {
        notes.cut_short = true;
        notes.give_up(options, &reason);
    }
    session.close().await;
}

/// All that needs no request.
fn review_list(list: &ToolList, notes: &mut Notes, journal: &mut Journal) {
    tools::review(&list.tools, &list.repeated, list.complete, journal);
    directories::review_tools(&list.tools, &list.repeated, notes, journal);
    for tool in &list.tools {
        definitions::review_tool(tool, journal);
        notes.ran(Check::Definition, Some(tool));
        notes.tool_costs.push(definitions::cost(tool));
    }
    if !list.complete {
        notes.shortfall = Some(Shortfall::ListUnfinished);
        let reason = "The tool list was not read to its end.";
        notes.skip(Area::Connect, "any further tools", None, reason);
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

fn open(options: &Options) -> Result<(Gate, Link), Error> {
    let is_local = Link::parse(&options.visit.url).is_ok_and(|link| link.is_loopback());
    let mut visit = options.visit.clone();
    if let Some(rate) = options.rate.or((!is_local).then_some(USUAL_RATE)) {
        visit.pacer = Some(Arc::new(Metronome::new(rate)));
    }
    let terms = Terms::of_an_owner(options.max_requests, &options.allowed_hosts);
    let (mut gate, endpoint) = Gate::under(terms, &visit)?;
    gate.journal.is_a_testers = true;
    Ok((gate, endpoint))
}

fn finish(mut notes: Notes, mut journal: Journal, options: &Options) -> Checkup {
    let is_wanted = |area| area == Area::Connect || options.covers(area);
    journal.keep_areas(is_wanted);
    let mut seen = HashSet::new();
    let is_new = |it: &NotChecked| {
        seen.insert((
            it.check.clone(),
            it.tool.clone(),
            it.reason.clone(),
            it.area,
        ))
    };
    notes.not_checked.retain(is_new);
    notes.not_checked.retain(|it| is_wanted(it.area));
    for area in Area::ALL.iter().copied().filter(|&it| !is_wanted(it)) {
        notes.skip(area, "the whole area", None, "--only leaves it out.");
    }
    let (checked, has_a_result) = (notes.checked(), notes.has_run(Check::Result));
    let mut checkup = Checkup::new(visit::finish(notes.report, journal, has_a_result));
    (checkup.checked, checkup.unmarked, checkup.plan) = (checked, notes.unmarked, notes.plan);
    checkup.shortfall = notes.shortfall;
    checkup.got_in = notes.got_in;
    checkup.cut_short = notes.cut_short;
    checkup.not_checked = notes.not_checked;
    checkup.left_on_server = notes.left_on_server;
    checkup.tool_costs = notes.tool_costs;
    checkup
}
