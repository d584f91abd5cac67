//! Reads the lists that a server offers, page by page.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use crate::findings::protocol::envelopes::is_unknown;
use crate::findings::protocol::offers::{self, Listing, TEMPLATES};
use crate::model::exchange::{Answer, Exchange};
use crate::model::rpc::CLIENT_KEY;
use crate::model::tools::schema::list;
use crate::plans::check::caller::{Caller, Stop};
use crate::session::Session;

const MOST_PAGES: usize = 100;
const MOST_ENTRIES: usize = 10_000;

/// An entry, and the place in the log of the request for its page.
pub type Listed = (Value, usize);

/// Empty where the server does not offer the list.
pub async fn offered(caller: &mut Caller<'_, '_>, listing: Listing) -> Result<Vec<Listed>, Stop> {
    let Listing {
        method, capability, ..
    } = listing;
    if caller.session.offers(capability) != Some(true) {
        let exchange = caller
            .dare(&format!("A request for {method}"), method, &json!({}))
            .await?;
        offers::undeclared(
            listing.declared,
            method,
            &format!("/{}", listing.entries),
            &exchange,
            caller.findings(),
        );
        return Ok(Vec::new());
    }
    let first = caller.ask(method, &json!({})).await?;
    let (entries, failed) = read_on(caller, listing, first).await?;
    // The capability promises resources, and no templates.
    if let Some(failed) = failed.filter(|it| method != TEMPLATES.method || !is_unknown(it)) {
        caller
            .findings()
            .add([offers::unserved(capability, method, &failed)]);
    } else if method != TEMPLATES.method {
        try_as_another_client(caller, listing).await?;
    }
    Ok(entries)
}

/// The entries from the first page on, and the request that failed, if one did.
pub async fn read_on(
    caller: &mut Caller<'_, '_>,
    listing: Listing,
    mut exchange: Exchange,
) -> Result<(Vec<Listed>, Option<Exchange>), Stop> {
    let (mut entries, mut cursors) = (Vec::new(), HashSet::new());
    loop {
        let Answer::Result(page) = &mut exchange.answer else {
            if !exchange.has_failed() {
                caller.skip(listing.method, &format!("It {}.", exchange.how));
            }
            return Ok((entries, exchange.has_failed().then_some(exchange)));
        };
        if let Some(Value::Array(more)) = page.get_mut(listing.entries).map(Value::take) {
            entries.extend(more.into_iter().map(|it| (it, exchange.request)));
        }
        let Some(cursor) = page["nextCursor"].as_str().map(String::from) else {
            break;
        };
        if !cursors.insert(cursor.clone()) {
            caller
                .findings()
                .add([offers::endless(listing.method, &exchange)]);
            break;
        } else if cursors.len() == MOST_PAGES || entries.len() >= MOST_ENTRIES {
            let reason = format!("The check reads {MOST_PAGES} pages, or {MOST_ENTRIES} entries.");
            caller.skip(&format!("the rest of {}", listing.method), &reason);
            break;
        }
        exchange = caller
            .ask(listing.method, &json!({ "cursor": cursor }))
            .await?;
    }
    Ok((entries, None))
}

/// A list may change with time, so it is blamed only if it differs between two readings that agree.
pub async fn try_as_another_client(
    caller: &mut Caller<'_, '_>,
    listing: Listing,
) -> Result<(), Stop> {
    if !caller.session.is_stateless() || caller.session.offers(listing.capability) != Some(true) {
        return Ok(());
    }
    let mut readings = Vec::new();
    for name in [None, Some("ccheck-other"), None] {
        let build = |session: &mut Session| {
            let request = session.next_request(listing.method, json!({}));
            request.with(|it| {
                name.into_iter()
                    .for_each(|name| it["_meta"][CLIENT_KEY]["name"] = name.into())
            })
        };
        let exchange = caller
            .send("A request for a list", None, None, build)
            .await?;
        let Some(page) = exchange.result() else {
            return Ok(());
        };
        let keys = list(&page[listing.entries]).map(|it| it[listing.key].to_string());
        readings.push((BTreeSet::from_iter(keys), exchange.abridged()));
        match &readings[..] {
            [own, other] if own.0 == other.0 => {
                offers::steadiness(listing, false, &other.1, caller.findings());
                break;
            }
            [own, other, again] => {
                offers::steadiness(listing, own.0 == again.0, &other.1, caller.findings())
            }
            _ => {}
        }
    }
    Ok(())
}
