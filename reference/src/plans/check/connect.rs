//! Gets in with the user's key or sign-in, and learns what a newcomer would meet.

use std::collections::HashSet;

use coldconnect_golden::{Area, Check, Outcome};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::options::{Event, Options};
use super::record::Record;
use crate::plans::probe::greet_and_list;
use crate::session::Session;
use crate::session::answer::Stopped;
use crate::session::discovery::well_known::look_at_unneeded;
use crate::session::list::ToolList;
use crate::session::newcomer::{Reception, visit_as_a_newcomer};
use crate::session::sign_in::authenticator::Authenticator;

/// A session in which the tools have been listed.
pub struct Listed {
    pub list: ToolList,
    /// Whether a newcomer was refused the handshake or the list.
    pub is_guarded: bool,
    /// False where the session broke down after part of the list was read.
    pub may_go_on: bool,
}

/// `key` has the headers that the user gave. Leaves the credentials in the transport, and the means to
/// renew them in the session.
pub async fn connect(
    session: &mut Session<'_>,
    key: HeaderMap,
    options: &Options,
    record: &mut Record,
) -> Option<Listed> {
    let has_key = !key.is_empty();
    session.transport.credentials.use_key(key);
    let on_event = options.on_event.clone();
    let announce = move |url: &str| on_event(Event::Approve { url });
    session.authenticator = (!session.is_of_a_command())
        .then(|| Authenticator::new(options.sign_in.clone(), Box::new(announce)));

    let listed = greet_and_list(session, &mut record.report).await;
    match (&listed, &mut record.report.initialize) {
        (Err(Stopped::Auth(_)) | Ok((_, Err(Stopped::Auth(_)))), _)
            if session.is_of_a_command() =>
        {
            let reason = "The server asks for a credential. Give its variable with --env.";
            record.skip(Area::Connect, "getting in", None, reason);
        }
        // The latest status in the log is that of some step of the sign-in.
        (Err(Stopped::Auth(demand)), Some(facts)) => facts.status = Some(demand.status),
        _ => {}
    }
    record.findings.opened_in = session.revision.or(record.findings.opened_in);
    let listed = listed.ok();
    let listed = listed.filter(|(list, ending)| ending.is_ok() || !list.tools.is_empty());
    if let Some((list, _)) = listed
        .as_ref()
        .filter(|_| has_key && !has_met_a_demand(session))
    {
        try_without_the_key(session, list, record).await;
    }

    let is_guarded = has_met_a_demand(session);
    if is_guarded {
        record.report.outcome = Outcome::AuthRequired;
    }
    take_discovery(session, record);
    let (list, ending) = listed?;
    record.revisions.extend(session.revision);
    if !is_guarded && !session.is_of_a_command() {
        look_at_unneeded(session.transport, &session.endpoint).await;
    }
    Some(Listed {
        list,
        is_guarded,
        may_go_on: ending.is_ok(),
    })
}

/// Record what the sign-in left unchecked. That is known only at the end, as any call may start one.
pub fn conclude(session: &mut Session, has_key: bool, record: &mut Record) {
    take_discovery(session, record);
    let is_signed_in = session.is_signed_in();
    let ran = [
        (Check::GettingIn, record.got_in),
        // Some servers ask for a credential only when a tool is called.
        (
            Check::Discovery,
            record.report.auth.is_some()
                || record.has_run(Check::Result) && !session.is_of_a_command(),
        ),
        (
            Check::Key,
            has_key && record.has_run(Check::Result) && !is_signed_in,
        ),
        (Check::SignIn, is_signed_in),
    ];
    for (check, _) in ran.into_iter().filter(|(_, has_run)| *has_run) {
        record.ran(check, None);
    }
    let authenticator = session.authenticator.take();
    for (check, reason) in authenticator
        .map(Authenticator::into_unchecked)
        .unwrap_or_default()
    {
        record.skip(Area::Connect, check, None, &reason);
    }
}

fn has_met_a_demand(session: &Session) -> bool {
    (session.authenticator.as_ref()).is_some_and(|it| it.auth.is_some())
}

fn take_discovery(session: &Session, record: &mut Record) {
    record.report.auth = session
        .authenticator
        .as_ref()
        .and_then(|it| it.auth.clone());
}

/// Learns what the key was needed for.
async fn try_without_the_key(session: &mut Session<'_>, list: &ToolList, record: &mut Record) {
    let page = match visit_as_a_newcomer(session).await {
        Reception::Refused(method, demand) => {
            if let Some(authenticator) = &mut session.authenticator {
                (authenticator.note_a_working_key(
                    session.transport,
                    &session.endpoint,
                    method,
                    &demand,
                ))
                .await;
            }
            return;
        }
        // Any tool may be on a later page.
        Reception::Served(page) if page["nextCursor"].is_string() => return,
        Reception::Served(page) => page,
        Reception::Failed => Value::Null,
    };
    let offered = page["tools"].as_array().into_iter().flatten();
    let offered = HashSet::<&str>::from_iter(offered.filter_map(|it| it["name"].as_str()));
    let names = list.tools.iter().map(|it| &it.name);
    (record.behind_the_key).extend(names.filter(|it| !offered.contains(it.as_str())).cloned());
}
