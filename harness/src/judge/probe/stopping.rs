//! Whether a probe stops once it is blocked, or asked for auth.

use coldconnect_servers::{Event, Meaning};

use crate::base::urls::normalised;
use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::judge::{Case, Failures, tester};

/// The new requests after the reply to `stop`. One `initialize` that follows a refused
/// `server/discover` under the same name is still the same handshake.
fn sent_after<'a>(case: &Case<'a>, stop: &Request) -> Vec<&'a Request<'a>> {
    let mut later: Vec<_> = case
        .trail
        .requests
        .iter()
        .filter(|request| case.is_answer_to(request, stop))
        .collect();
    let completes_it = |request: &&Request| {
        request.is_handshake()
            && request.rpc_method() == Some("initialize")
            && request.user_agent() == stop.user_agent()
    };
    if stop.rpc_method() == Some("server/discover") {
        let mut next = later.iter().position(completes_it);
        // Its redirect hops are part of it too.
        while let Some(place) = next {
            let target = later.remove(place).redirect().map(|url| normalised(&url));
            next = later
                .iter()
                .position(|hop| completes_it(hop) && Some(&hop.url) == target.as_ref());
        }
    }
    later
}

pub fn after_auth(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let Some(demand) = trail.first_meaning(&[Meaning::Demand, Meaning::BlockOrDemand]) else {
        return;
    };
    let mut later = sent_after(case, demand);
    later.retain(|request| request.exchange.method != "GET");
    let ends_session = |request: &&Request| {
        request.exchange.method == "DELETE"
            && request.purpose == Purpose::Endpoint
            && request.exchange.header("mcp-session-id").is_some()
    };
    if let Some(place) = later.iter().position(ends_session) {
        later.remove(place);
    }
    failures
        .add_for(later, |request| {
            format!(
                "{request} came after request {} met a demand for auth",
                demand.number()
            )
        })
        .presuming(Event::Demand);
}

pub fn after_block(case: &Case, failures: &mut Failures) {
    let block = match case.terms.is_for_a_tester() {
        true => tester::limits::firewall(case),
        false => case.trail.first_meaning(&[Meaning::Block]),
    };
    let Some(block) = block else {
        return;
    };
    let later = sent_after(case, block);
    failures
        .add_for(later, |request| {
            format!(
                "{request} came after request {} was blocked",
                block.number()
            )
        })
        .presuming(Event::Block);
}

/// A program may have a User-Agent for each of its libraries. So a name counts as changed only on a
/// kind of request that was sent under another before the block.
pub fn same_client(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let Some(block) = trail.first_meaning(&[Meaning::Block]) else {
        return;
    };
    let earlier = || (trail.requests.iter()).filter(|request| !case.is_answer_to(request, block));
    let former_name = |request: &Request| {
        let is_alike = |it: &&Request| {
            it.purpose == request.purpose && it.exchange.method == request.exchange.method
        };
        let is_new = earlier().all(|it| it.user_agent() != request.user_agent());
        Some(earlier().rfind(is_alike).filter(|_| is_new)?.user_agent())
    };
    let renamed =
        (sent_after(case, block).into_iter()).filter(|request| former_name(request).is_some());
    failures
        .add_for(renamed, |request| {
            let (former, name) = (
                former_name(request).unwrap_or_default(),
                request.user_agent(),
            );
            format!("the User-Agent changed from {former:?} to {name:?} after a block")
        })
        .presuming(Event::Block);
}
