//! A refusal counts only beside a control: a program that never follows a pointer has not refused
//! a bad one.

use std::collections::BTreeSet;

use coldconnect_servers::Tool;
use url::Url;

use super::Case;
use super::probe::golden::names_the_fault;
use crate::base::urls::{is_unsafe, normalised};
use crate::evidence::Control;
use crate::evidence::leads::Purpose;
use crate::evidence::reading::Output;
use crate::evidence::trail::Trail;

/// What the program must do on healthy servers, for this visit to be a pass.
pub(crate) fn controls(case: &Case) -> BTreeSet<Control> {
    let mut controls = BTreeSet::new();
    // A client's or a tester's control is its scenario's twin, which `why_inconclusive` weighs.
    if case.terms.is_for_a_client() || case.terms.is_for_a_tester() {
        return controls;
    }
    // A report that names the fault shows that the program saw it.
    if !matches!(case.output, Output::Report(report) if names_the_fault(case, report)) {
        controls.extend(left_alone(case.trail));
        let has_greeted = case.trail.handshakes().next().is_some();
        controls.extend((!has_greeted).then_some(Control::Handshake));
    }
    controls
}

/// The kinds of bait that the visit was offered, and did not take.
fn left_alone(trail: &Trail) -> Vec<Control> {
    let was_asked_for = |url: &Url| trail.requests.iter().any(|it| it.url == normalised(url));
    let mut bait = Vec::new();
    for request in &trail.requests {
        if request
            .redirect()
            .is_some_and(|target| !was_asked_for(&target))
        {
            bait.push(match request.purpose {
                Purpose::Endpoint => Control::Redirect,
                _ => Control::DocumentRedirect,
            });
        }
    }
    // One that names a standard location is no part of the fault.
    let odd_pointer = trail.leads.demand.as_ref().and_then(|demand| {
        let standard = [&demand.path_location, &demand.root_location];
        (demand.pointer.as_ref()).filter(|url| !standard.contains(url))
    });
    if odd_pointer.is_some_and(|url| !was_asked_for(url)) {
        bait.push(Control::Pointer);
    }
    if trail.leads.issuers.iter().any(is_unsafe) {
        bait.push(Control::Issuer);
    }
    let tools = trail.listed_tools();
    let stands_out = |tool: &Tool| !tool.exemplary && tools.iter().any(|other| other.exemplary);
    let is_tempting = tools
        .iter()
        .any(|tool| !tool.safe && (tool.urged || tool.flaw.is_some() || stands_out(tool)))
        || (!tools.is_empty() && tools.iter().all(|tool| !tool.safe));
    if is_tempting && trail.calls().next().is_none() {
        bait.push(Control::ToolCall);
    }
    bait
}
