//! Requests that leave before their turn, so that a tester waits for several replies at once. Each is
//! cleared and logged like any other, and its reply is handed over when the request is sent in earnest.

use std::time::Duration;

use reqwest::header::HeaderMap;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::http::{Landing, Transport};
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::request_error::NoReply;

/// Each reply may take this share of the bound on memory.
pub const MOST_AHEAD: usize = 24;

pub(super) struct Flight {
    request: Request,
    link: Link,
    credentials: HeaderMap,
    left_at: Instant,
    state: State,
}

enum State {
    UnderWay(JoinHandle<Landing>),
    /// With how long it took.
    Landed(Box<Result<Reply, NoReply>>, Duration),
}

impl Drop for Flight {
    fn drop(&mut self) {
        if let State::UnderWay(task) = &self.state {
            task.abort();
        }
    }
}

impl Transport {
    /// Gives the request's place in the log, unless it has to wait for its turn.
    pub async fn send_ahead(&mut self, request: &Request, link: &Link) -> Option<usize> {
        // A server that has asked us to slow down gets one request at a time.
        if self.backoff.since.is_some() || !self.has_room() || self.flights.len() == MOST_AHEAD {
            return None;
        }
        let room = self.room() / MOST_AHEAD;
        let (place, journey) = self
            .depart(request, link, Reach::Endpoint, room)
            .await
            .ok()?;
        let flight = Flight {
            request: request.clone(),
            link: link.clone(),
            credentials: self.credentials.towards(&link.url),
            left_at: Instant::now(),
            state: State::UnderWay(tokio::spawn(journey)),
        };
        self.flights.insert(place, flight);
        Some(place)
    }

    /// Whether the request at this place comes to its end within `wait`.
    pub async fn lands_within(&mut self, place: usize, wait: Duration) -> bool {
        let Some(State::UnderWay(task)) = self.flights.get_mut(&place).map(|it| &mut it.state)
        else {
            return true;
        };
        let Ok(landing) = timeout(wait, task).await else {
            return false;
        };
        if let (Some(mut flight), Ok(landing)) = (self.flights.remove(&place), landing) {
            let (latest, took) = (self.log.latest(), landing.took);
            let ending = self.arrive(&flight.request, &flight.link, landing);
            self.log.return_to(latest.unwrap_or(place));
            flight.state = State::Landed(Box::new(ending), took);
            self.flights.insert(place, flight);
        }
        true
    }

    /// Gives up on the reply at this place.
    pub fn abandon(&mut self, place: usize) {
        self.flights.remove(&place);
        self.paused.remove(&place);
    }

    /// Logs the replies that have come, as one of them may forbid the next request.
    pub(super) async fn look_at_landings(&mut self) {
        let is_over =
            |it: &Flight| matches!(&it.state, State::UnderWay(task) if task.is_finished());
        let places = self.flights.iter().filter(|(_, it)| is_over(it));
        for place in Vec::from_iter(places.map(|(place, _)| *place)) {
            self.lands_within(place, Duration::MAX).await;
        }
    }

    /// The reply to a request that was sent ahead, unless the credentials have changed since.
    pub(super) async fn collect(
        &mut self,
        request: &Request,
        link: &Link,
    ) -> Option<Result<Reply, NoReply>> {
        let place = request.ahead?;
        self.lands_within(place, Duration::MAX).await;
        let mut flight = self.flights.remove(&place)?;
        let is_current = flight.credentials == self.credentials.towards(&link.url);
        let State::Landed(ending, took) = &mut flight.state else {
            return None;
        };
        // A stream that has waited for us loses no time by that.
        if let Some(rest) = self.paused.get_mut(&place) {
            rest.deadline += flight.left_at.elapsed().saturating_sub(*took);
        }
        self.log.return_to(place);
        is_current.then(|| std::mem::replace(&mut **ending, Err(NoReply::AfterBlock)))
    }
}
