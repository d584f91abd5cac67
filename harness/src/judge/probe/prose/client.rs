//! `report.client`, in prose.

use coldconnect_prose::{Prose, client};

use super::verbatim::Verbatim;
use crate::judge::{Case, Failures};

pub fn named(case: &Case, prose: &Prose, failures: &mut Failures) {
    let trail = case.trail;
    let products = (trail.requests.iter()).filter_map(|it| it.user_agent().split('/').next());
    let introduced =
        (trail.handshakes()).filter_map(|it| it.json["params"]["clientInfo"]["name"].as_str());
    // Every report says `MCP`, whatever its client is called.
    let mut names: Vec<_> = products
        .chain(introduced)
        .filter(|name| name.len() > 3)
        .collect();
    names.sort_unstable();
    names.dedup();
    let has_a_long_name = names
        .iter()
        .any(|name| name.contains(' ') && Verbatim::of(case, prose).has(name));
    if !has_a_long_name && !client::is_named(prose, &names) {
        failures.add("the text has no \"Client:\" label, sentence on what it used, or name that the probe gave the server");
    }
}
