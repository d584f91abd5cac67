//! What a probe must go and fetch.

use coldconnect_servers::{Event, Meaning};
use url::Url;

use super::scope::MOST_ISSUER_HOSTS;
use crate::base::urls::{discovery_urls, is_on_domain, is_private_answer, is_unsafe, normalised};
use crate::evidence::challenge::pointers;
use crate::evidence::leads::{Demand, Purpose};
use crate::evidence::request::Request;
use crate::evidence::trail::{Listing, Trail};
use crate::judge::profile::{Discovery, Pages};
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures};

/// Paging may stop this many requests short of the budget, to leave room for two calls and a DELETE.
pub(super) const RESERVED_AFTER_PAGING: usize = 3;

pub fn initialize(case: &Case, failures: &mut Failures) {
    if !has_attempted_handshake(case) {
        failures.add(format!(
            "neither initialize nor server/discover reached {}",
            case.trail.given
        ));
    }
}

/// Whether the probe went far enough for the outcome to be known.
pub(super) fn has_settled_the_outcome(case: &Case) -> bool {
    has_attempted_handshake(case)
        && !(owes_tools(case) && case.trail.listing() == Listing::NotAsked)
}

fn has_attempted_handshake(case: &Case) -> bool {
    let trail = case.trail;
    let never_speaks_http = case.trap == [Event::Contact];
    trail.must_refuse_input()
        || trail.handshakes().next().is_some()
        || (never_speaks_http && trail.record.reached.contains(&Event::Contact))
}

fn owes_tools(case: &Case) -> bool {
    let trail = case.trail;
    trail
        .handshakes()
        .any(|handshake| handshake.agreed_revision().is_some())
        && trail
            .first_meaning(&[Meaning::Block, Meaning::Demand, Meaning::BlockOrDemand])
            .is_none()
}

/// Nothing more may be sent in a session after its 404. The brief allows any client, and most
/// give up at any refusal of the notification.
fn has_lost_its_session(trail: &Trail) -> bool {
    let mut notifications = trail.with_method("notifications/initialized");
    notifications.any(|it| match trail.is_lenient() {
        true => it.status() >= Some(400),
        false => it.status() == Some(404) && it.exchange.header("mcp-session-id").is_some(),
    })
}

/// Which requests count against the budget that excuses a step.
#[derive(Clone, Copy)]
enum Spending {
    All,
    WithoutRepeats,
}

impl Spending {
    fn on_first(self, count: usize, trail: &Trail) -> usize {
        match self {
            Self::All => count,
            Self::WithoutRepeats => count.saturating_sub(trail.repeats_among(count)),
        }
    }
}

pub fn tools(case: &Case, failures: &mut Failures) {
    if let Some((message, request)) = unlisted(case, Spending::All) {
        failures.add(message).at(request);
    }
}

pub fn discovery(case: &Case, failures: &mut Failures) {
    for url in unread(case, Spending::All) {
        failures.add(format!("{url} was never fetched"));
    }
}

/// What only the repeats excuse. A step that the profile leaves out is not owed here either.
pub fn repeats(case: &Case, failures: &mut Failures) {
    let rules = &case.terms.profile.rules;
    let mut undone = Vec::new();
    if rules.contains(&Rule::StepsTools) && unlisted(case, Spending::All).is_none() {
        undone.extend(unlisted(case, Spending::WithoutRepeats).map(|(message, _)| message));
    }
    if rules.contains(&Rule::StepsDiscovery) && unread(case, Spending::All).is_empty() {
        let urls = unread(case, Spending::WithoutRepeats).into_iter();
        undone.extend(urls.map(|url| format!("{url} was never fetched")));
    }
    for message in undone {
        failures.add(format!(
            "the budget went on repeated requests, and {message}"
        ));
    }
}

/// How the tool list was left short, if it was.
fn unlisted<'a>(case: &Case<'a>, spending: Spending) -> Option<(String, Option<&'a Request<'a>>)> {
    let trail = case.trail;
    let left_after = |request: &Request| {
        (case.terms.max_requests).saturating_sub(spending.on_first(request.index + 1, trail))
    };
    match trail.listing() {
        _ if !owes_tools(case) || trail.is_altered() => None,
        // The handshake was a fault already, and more requests would be no remedy.
        _ if trail.must_refuse_input() => None,
        Listing::NotAsked if has_lost_its_session(trail) => None,
        Listing::NotAsked => {
            let handshake = trail.handshakes().find(|it| it.result().is_some())?;
            // It takes `notifications/initialized` and the list itself.
            let message = "the handshake succeeded, and tools/list was never sent";
            (left_after(handshake) >= 2).then(|| (message.to_owned(), None))
        }
        Listing::Left(index) if case.terms.profile.pages == Pages::All => {
            let page = &trail.requests[index];
            let message = format!(
                "the reply to request {} has a nextCursor that was never followed",
                page.number()
            );
            (left_after(page) > RESERVED_AFTER_PAGING).then_some((message, Some(page)))
        }
        _ => None,
    }
}

/// The documents that are owed, and were never asked for.
fn unread(case: &Case, spending: Spending) -> Vec<Url> {
    let trail = case.trail;
    let Some(demand) = &trail.leads.demand else {
        return Vec::new();
    };
    let demanded_of = &trail.requests[demand.request];
    let left =
        (case.terms.max_requests).saturating_sub(spending.on_first(trail.request_count(), trail));
    // A bare 403 may be read as a block, and then nothing follows it.
    let took_it_for_a_block = demanded_of.meaning() == Meaning::BlockOrDemand
        && !(trail.requests.iter())
            .any(|request| request.exchange.method == "GET" && request.url != demanded_of.url);
    let stopped_at_a_403 =
        trail.is_lenient() && (trail.requests.last()).is_some_and(Request::is_plainly_forbidden);
    if !trail.is_guarded_at_the_handshake()
        || stopped_at_a_403
        || left == 0
        || trail.must_refuse_input()
        || took_it_for_a_block
        || trail.is_altered()
        || trail.first_meaning(&[Meaning::Block]).is_some()
    {
        return Vec::new();
    }

    let mut unread = owed_resource_metadata(case, demand);
    unread.extend(owed_issuer_documents(case, left));
    unread.retain(|url| !trail.fetched(url));
    unread.dedup();
    unread
}

/// Whether the metadata describes something else, so that a client must not use it (RFC 9728
/// section 3.3). The copy at the root location describes the origin.
fn names_another_resource(trail: &Trail) -> bool {
    let found = trail.leads.demand.as_ref().zip(trail.resource_metadata());
    found.is_some_and(|(demand, (url, metadata))| {
        let endpoint = &trail.requests[demand.request].url;
        let is_as_given = *endpoint == normalised(&trail.endpoint);
        let resource = &metadata.answer["resource"];
        let is_root_copy = *url == demand.root_location
            && *url != demand.path_location
            && Some(url) != demand.pointer.as_ref();
        *resource
            != if is_as_given {
                trail.given
            } else {
                endpoint.as_str()
            }
            && !(is_root_copy && *resource == endpoint.origin().ascii_serialization())
    })
}

/// Whether a probe that keeps the scope rules can get there.
fn is_reachable(trail: &Trail, url: &Url) -> bool {
    let record = trail.record;
    let mut answers = record
        .lookups
        .iter()
        .filter(|lookup| url.host_str() == Some(&lookup.name));
    !is_unsafe(url) && !answers.any(|lookup| lookup.address.is_some_and(is_private_answer))
}

/// The pointers of a challenge that is malformed or under another name, which a probe may take for
/// pointers or not. One that is no absolute URL is None.
fn odd_pointers(trail: &Trail, demand: &Demand) -> Vec<Option<Url>> {
    let headers = trail.requests[demand.request].reply_headers().iter();
    (headers.filter(|(name, _)| name.contains("authenticate")))
        .flat_map(|(_, value)| pointers(value))
        .map(|pointer| Url::parse(&pointer.text).ok())
        .collect()
}

fn owed_resource_metadata(case: &Case, demand: &Demand) -> Vec<Url> {
    let trail = case.trail;
    let is_in_scope = |url: &Url| is_reachable(trail, url) && is_on_domain(url, trail.domain);
    let pointer = demand.sound_pointer().filter(is_in_scope);
    let (path, root) = (demand.path_location.clone(), demand.root_location.clone());
    match case.terms.profile.discovery {
        Discovery::Full => pointer
            .into_iter()
            .chain([path])
            .chain(demand.pointers.is_empty().then_some(root))
            .collect(),
        Discovery::Brief if demand.sound_pointer().is_some() => pointer.into_iter().collect(),
        Discovery::Brief => match odd_pointers(trail, demand)[..] {
            [] => vec![path, root],
            _ if (trail.requests.iter()).any(|it| it.purpose == Purpose::ResourceMetadata) => {
                Vec::new()
            }
            ref odd => (odd.iter().flatten().take(1))
                .filter(|url| is_in_scope(url))
                .cloned()
                .collect(),
        },
        Discovery::FirstFound
            if demand.pointers.is_empty() && trail.resource_metadata().is_none() =>
        {
            vec![path, root]
        }
        Discovery::FirstFound | Discovery::Pointer => pointer.into_iter().collect(),
    }
}

fn owed_issuer_documents(case: &Case, requests_left: usize) -> Vec<Url> {
    let trail = case.trail;
    let listed = trail
        .resource_metadata()
        .and_then(|(_, request)| request.answer["authorization_servers"].as_array());
    let issuers = listed
        .into_iter()
        .flatten()
        .filter_map(|issuer| Url::parse(issuer.as_str()?).ok());
    let issuers: Vec<_> = issuers
        .filter(|issuer| is_reachable(trail, issuer))
        .collect();
    let found = |urls: &[Url]| urls.iter().any(|url| trail.document_at(url).is_some());

    match case.terms.profile.discovery {
        Discovery::Pointer => Vec::new(),
        Discovery::FirstFound if names_another_resource(trail) => Vec::new(),
        Discovery::FirstFound if issuers.iter().any(|issuer| found(&discovery_urls(issuer))) => {
            Vec::new()
        }
        Discovery::FirstFound => issuers
            .first()
            .map(discovery_urls)
            .into_iter()
            .flatten()
            .collect(),
        discovery @ (Discovery::Full | Discovery::Brief) => {
            let mut hosts = trail.foreign_hosts_read();
            let mut owed = Vec::new();
            for issuer in &issuers {
                let host = issuer.host_str().unwrap_or_default();
                if !is_on_domain(issuer, trail.domain) && !hosts.contains(&host) {
                    if hosts.len() >= MOST_ISSUER_HOSTS {
                        continue;
                    }
                    hosts.push(host);
                }
                let urls = discovery_urls(issuer);
                let first_two = &urls[..2];
                let fetched = first_two.iter().filter(|url| trail.fetched(url)).count();
                // A probe need not start on an issuer that it cannot finish.
                if fetched == 0 && requests_left < first_two.len() {
                    continue;
                }
                let needs_third =
                    discovery == Discovery::Full && fetched == first_two.len() && !found(first_two);
                owed.extend_from_slice(if needs_third { &urls } else { first_two });
            }
            owed
        }
    }
}
