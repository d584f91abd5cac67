//! Pairs the entries of a log in prose with the wire's requests.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use self::Fit::{Exact, Mislabelled, Mistimed, Partial, Unclear, Untimed};
use super::log::is_within;
use super::verbatim::Verbatim;
use crate::base::urls::{normalised, parse_normalised};
use crate::evidence::trail::Trail;
use crate::judge::matching::{MOST_ENTRIES, Pairs};
use crate::judge::probe::log::Fact;
use coldconnect_prose::Prose;
use coldconnect_prose::log::{Entry, Place, Standing, readings};
use coldconnect_prose::times::Moment;

/// Facts are named by their places in [`Fact::all`], and entries by their words.
#[derive(Default)]
pub(in crate::judge) struct Pairing {
    /// How many requests have an entry that is right in every part.
    exact: usize,
    pub missing: Vec<usize>,
    pub mistimed: Vec<(usize, String)>,
    pub invented: Vec<String>,
    /// What could not be checked of a request's entry.
    pub doubts: Vec<(usize, &'static str)>,
    /// Entries that fit no request, and may not be entries at all.
    pub unread: Vec<String>,
    /// Some entry has a time without a date.
    pub lacks_dates: bool,
}

impl Pairing {
    pub fn of(trail: &Trail, prose: &Prose, text: &Verbatim) -> Self {
        let facts = Fact::all(trail);
        let (facts, readings) = (&facts, readings(prose));
        let logs = readings.iter().map(|entries| Log {
            trail,
            text,
            facts,
            entries,
        });
        let pairings = logs.map(|log| log.pairing());
        let best = pairings.min_by_key(|it| {
            let defects = it.missing.len() + it.mistimed.len() + it.invented.len();
            (std::cmp::Reverse(it.exact), defects)
        });
        best.unwrap_or_default()
    }
}

struct Log<'a> {
    trail: &'a Trail<'a>,
    text: &'a Verbatim,
    facts: &'a [Fact<'a>],
    entries: &'a [Entry<'a>],
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// It is right in the parts that it has.
    Partial,
    Mistimed,
    /// It has no time of its own.
    Untimed,
    /// It names another JSON-RPC method.
    Mislabelled,
    /// It agrees with the request, but too little of it can be read.
    Unclear,
}

impl Log<'_> {
    fn pairing(&self) -> Pairing {
        let mut pairing = Pairing::default();
        let mut entry_of = vec![None; self.facts.len()];
        let mut taken = BTreeSet::new();
        let mut sections = BTreeSet::new();
        let order = self.longest_log_first();
        for fit in [Exact, Partial, Mistimed, Untimed, Mislabelled, Unclear] {
            let fits = |fact: usize, entry: usize| {
                let is_in_the_log =
                    sections.is_empty() || sections.contains(&self.entries[entry].section);
                entry_of[fact].is_none()
                    && !taken.contains(&entry)
                    && (is_in_the_log || !matches!(fit, Mislabelled | Unclear))
                    && self.fit(&self.facts[fact], &self.entries[entry]) == Some(fit)
            };
            for (fact, entry) in self.pairs(&order, fits) {
                entry_of[fact] = Some(entry);
                taken.insert(entry);
                sections.insert(self.entries[entry].section);
                self.note(fit, fact, &self.entries[entry], &mut pairing);
            }
        }
        let is_missing = |fact: &usize| entry_of[*fact].is_none() && self.facts[*fact].is_owed();
        pairing.missing = (0..self.facts.len()).filter(is_missing).collect();
        if !self.trail.is_flood() {
            let repeats = self.repeats(&taken);
            for (index, entry) in self.entries.iter().enumerate() {
                if repeats.contains(&index) {
                    pairing.invented.push(entry.text.to_owned());
                } else if !taken.contains(&index) {
                    self.note_left_over(entry, &mut pairing);
                }
            }
        }
        pairing
    }

    /// So that a request is paired with its line in the log, rather than with a mention elsewhere.
    fn longest_log_first(&self) -> Vec<usize> {
        let log_of = |entry: &usize| (self.entries[*entry].section, self.entries[*entry].style);
        // Where there is a log, a line in a list of errors does not stand in for its entry.
        let is_logged = |it: &&Entry| {
            !it.is_an_error && !it.is_sentence && it.time.is_some() && it.method.is_some()
        };
        let logged: Vec<_> = self.entries.iter().filter(is_logged).collect();
        let sections: BTreeSet<_> = logged.iter().map(|it| it.section).collect();
        let is_apart =
            |it: &Entry| it.is_an_error && logged.len() > 1 && !sections.contains(&it.section);
        let mut order: Vec<_> = (0..self.entries.len())
            .filter(|it| !is_apart(&self.entries[*it]))
            .collect();
        order.sort_by_key(log_of);
        let mut logs: Vec<_> = order.chunk_by(|a, b| log_of(a) == log_of(b)).collect();
        logs.sort_by_key(|log| {
            (
                self.entries[log[0]].is_an_error,
                std::cmp::Reverse(log.len()),
            )
        });
        logs.concat()
    }

    /// As many pairs as there are. No fact needs more entries to choose from than there are facts,
    /// so a text of any length leaves few to be matched.
    fn pairs(&self, entries: &[usize], fits: impl Fn(usize, usize) -> bool) -> Vec<(usize, usize)> {
        let facts = self.facts.len();
        let (fits, all) = (&fits, || entries.iter().copied());
        let of_fact = |fact| all().filter(move |it| fits(fact, *it)).take(facts);
        let choices: BTreeSet<_> = (0..facts).flat_map(of_fact).collect();
        let in_order = all().filter(|it| choices.contains(it));
        let choices: Vec<_> = in_order.take(MOST_ENTRIES).collect();
        let mut pairs = Pairs::new(facts, choices.len());
        pairs.extend(|fact, choice| fits(fact, choices[choice]));
        pairs
            .iter()
            .map(|(fact, choice)| (fact, choices[choice]))
            .collect()
    }

    fn fit(&self, fact: &Fact, entry: &Entry) -> Option<Fit> {
        if !self.is_same_request(fact, entry)
            || entry.standing == Standing::Unclaimed
                && entry.time.is_none()
                && entry.nearby_time.is_none()
        {
            return None;
        }
        let rpc_method = fact.request().and_then(|request| request.rpc_method());
        let is_labelled_right = rpc_method.is_none_or(|method| entry.allows_rpc_method(method));
        let is_whole = entry.place.is_some() && entry.method.is_some();
        let is_told =
            entry.place.is_some() || entry.method.is_some() || !entry.rpc_methods.is_empty();
        let is_timely = |time: Moment| is_within(time, fact.span(self.trail));
        if !fact.has_status(entry.status) {
            let is_silent = entry.status.is_none() && !entry.says_no_reply;
            let may_be_it =
                entry.is_sentence && (is_whole || entry.place.is_some() && entry.time.is_some());
            return (is_silent && may_be_it && entry.time.or(entry.nearby_time).is_some())
                .then_some(Unclear);
        }
        match (entry.time, entry.nearby_time) {
            (None, None) => None,
            _ if !is_told => (entry.is_sentence || entry.is_row).then_some(Unclear),
            _ if !is_labelled_right => entry.time.map(|_| Mislabelled),
            (Some(time), _) if is_timely(time) => Some(if is_whole { Exact } else { Partial }),
            (Some(_), _) => Some(Mistimed),
            (None, _) => Some(Untimed),
        }
    }

    /// Whether nothing that the entry says of its method and URL speaks against it.
    fn is_same_request(&self, fact: &Fact, entry: &Entry) -> bool {
        match (fact, &entry.place) {
            (Fact::Request(request), place) => {
                (entry.method).is_none_or(|it| it == request.exchange.method)
                    && (entry.host).is_none_or(|it| request.url.host_str() == Some(it))
                    && (place.iter()).all(|it| self.leads_to(it, &request.url))
            }
            (Fact::Attempt(attempt), place) => {
                entry.status.is_none()
                    && match place {
                        Some(Place::Url(url)) => attempt.is_for(parse_normalised(url).as_ref()),
                        _ => attempt.is_owed,
                    }
            }
        }
    }

    fn leads_to(&self, place: &Place, url: &Url) -> bool {
        match place {
            Place::Url(written) => parse_normalised(written).as_ref() == Some(url),
            Place::Elided(start, end) => {
                let start = start.trim_start_matches("https://");
                url.as_str().ends_with(end) && url[url::Position::BeforeHost..].starts_with(start)
            }
            Place::Path(path) => url
                .as_str()
                .strip_suffix(path)
                .is_some_and(|base| base.matches('/').count() == 2 || self.text.has_word(base)),
        }
    }

    fn note(&self, fit: Fit, index: usize, entry: &Entry, pairing: &mut Pairing) {
        let fact = &self.facts[index];
        pairing.exact += usize::from(fit == Exact);
        pairing.lacks_dates |= entry.time.is_none_or(|time| time.date.is_none());
        let mut doubt = |what| pairing.doubts.push((index, what));
        match fit {
            Unclear => return doubt("its entry could not be read whole"),
            Mislabelled if self.tells_of_an_unsent_method(entry) => {
                pairing.invented.push(entry.text.to_owned())
            }
            Mislabelled => doubt("its entry names another JSON-RPC method"),
            Untimed => doubt("it has no time of its own"),
            Mistimed => pairing.mistimed.push((index, entry.text.to_owned())),
            _ if entry.time.is_some_and(|time| !time.has_seconds) => {
                doubt("its time has no seconds")
            }
            _ => {}
        }
        let Some(request) = fact.request() else {
            return;
        };
        let mut doubt = |what| pairing.doubts.push((index, what));
        let (url, last_url) = (&request.url, entry.last_url.unwrap_or_default());
        let requests = &self.trail.requests;
        let is_alike =
            |part: fn(&Url) -> &str| requests.iter().all(|it| part(&it.url) == part(url));
        if entry.method.is_none() {
            doubt("its entry gives no method");
        }
        match entry.place {
            None if last_url != url.as_str() && !is_alike(Url::as_str) => {
                doubt("its entry gives no URL")
            }
            Some(Place::Path(_) | Place::Elided("", _))
                if !last_url.contains(url.authority()) && !is_alike(Url::authority) =>
            {
                doubt("its entry gives no host")
            }
            _ => {}
        }
    }

    fn tells_of_an_unsent_method(&self, entry: &Entry) -> bool {
        let is_unsent = |method| self.trail.with_method(method).next().is_none();
        entry.standing == Standing::Firm
            && !entry.is_sentence
            && entry.rpc_label.is_some_and(is_unsent)
    }

    /// The entries that a log has more often than the wire. A request may well be told again
    /// elsewhere, as among the errors. Of entries that look alike, those that are `paired` are
    /// the true ones.
    fn repeats(&self, paired: &BTreeSet<usize>) -> BTreeSet<usize> {
        let fits = |fact: usize, entry: usize| {
            let (fact, entry) = (&self.facts[fact], &self.entries[entry]);
            self.is_same_request(fact, entry) && fact.has_status(entry.status)
        };
        let mut logs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let is_told = entry.method.is_some() || entry.place.is_some() && !entry.is_sentence;
            if entry.standing == Standing::Firm
                && entry.time.is_some()
                && entry.status.is_some()
                && is_told
                && !entry.is_an_error
                && (0..self.facts.len()).any(|fact| fits(fact, index))
            {
                logs.entry((entry.section, entry.style))
                    .or_default()
                    .push(index);
            }
        }
        let mut repeats = BTreeSet::new();
        for log in logs.values_mut().filter(|log| log.len() > 1) {
            log.sort_by_key(|entry| !paired.contains(entry));
            repeats.extend(log.iter());
            for (_, entry) in self.pairs(log, fits) {
                repeats.remove(&entry);
            }
        }
        repeats
    }

    fn note_left_over(&self, entry: &Entry, pairing: &mut Pairing) {
        let (place, method) = (entry.place.is_some(), entry.method.is_some());
        let is_an_entry = place && method || (place || method) && entry.time.is_some();
        // Among the errors, `timed out` may be said of a body that never ended.
        let is_answered = entry.status.is_some() || entry.says_no_reply && !entry.is_an_error;
        if !is_an_entry || self.is_an_abandoned_stream(entry) {
            return;
        }
        let facts = || self.facts.iter().enumerate();
        let same = || facts().filter(|(_, fact)| self.is_same_request(fact, entry));
        let fitting = || same().filter(|(_, fact)| !is_answered || fact.has_status(entry.status));
        let is_sure = entry.standing == Standing::Firm
            && is_answered
            && (entry.method.is_some() || !entry.is_sentence);
        // A summary may give the status that a redirect led to.
        let was_redirected = entry.time.is_none()
            && same().any(|(_, it)| it.request().is_some_and(|it| it.redirect().is_some()));
        let is_timely =
            |time: Moment| fitting().any(|(_, fact)| is_within(time, fact.span(self.trail)));
        let text = || entry.text.to_owned();
        match (fitting().next(), entry.time) {
            // `refused` is said both of a URL that was passed over and of a connection that failed.
            (Some((_, Fact::Attempt(_))), Some(time)) if !is_sure && !is_timely(time) => {
                pairing.unread.push(text())
            }
            _ if entry.standing == Standing::Unclaimed => {}
            (None, _) if is_sure && !was_redirected => pairing.invented.push(text()),
            (None, _) if !entry.is_an_error && is_answered => pairing.unread.push(text()),
            (Some((fact, _)), Some(time)) if is_sure && !is_timely(time) => {
                pairing.mistimed.push((fact, text()))
            }
            _ => {}
        }
    }

    /// SDKs open a GET stream in the background, and may close before it has left.
    fn is_an_abandoned_stream(&self, entry: &Entry) -> bool {
        entry.status.is_none()
            && entry.method == Some("GET")
            && (entry.place.as_ref())
                .is_none_or(|place| self.leads_to(place, &normalised(&self.trail.endpoint)))
            && self.trail.handshakes().any(|it| it.result().is_some())
    }
}
