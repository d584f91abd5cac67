//! Makes an entry of each group of marks, with what the words around it add.

use super::entry::{Entry, RPC_METHODS, Standing, blank_entry, place_of};
use super::groups::{Found, Group, Marks};
use crate::marks::Part;
use crate::mood::{Mood, is_negation};
use crate::statement::{Form, Statement, columns};
use crate::times::moment_at;
use crate::token::{Kind, Token, Tokens};

impl<'a> Marks<'_, 'a> {
    pub fn entries(&self, groups: &[Group]) -> Vec<Entry<'a>> {
        let statements = &self.prose.statements;
        let mut entries = Vec::new();
        let mut urls = (statements.iter().flat_map(|statement| &statement.tokens))
            .filter(|token| matches!(token.kind, Kind::Url | Kind::Host))
            .peekable();
        let mut last_url = None;
        // The last time of any kind and the last that no entry took, each with its section.
        let (mut last_time, mut spare_time) = (None, None);
        let mut time_of_all = None;
        for neighbours in
            groups.chunk_by(|a, b| self.ends(a).1.statement == self.ends(b).0.statement)
        {
            let first_entry = entries.len();
            for group in neighbours {
                let mut entry = self.entry(group, neighbours.len() == 1);
                let last = self.ends(group).1;
                let tokens = &statements[last.statement].tokens;
                let end = tokens.last().map_or(0, Token::end);
                while let Some(url) = urls.next_if(|url| url.start() < end) {
                    last_url = Some(url.text);
                }
                entry.last_url = last_url;
                let nearby = if entry.is_sentence || neighbours.len() > 1 {
                    last_time
                } else {
                    spare_time
                };
                entry.nearby_time = nearby
                    .filter(|(_, section)| *section == entry.section)
                    .map(|(time, _)| time);
                if let Some(time) = entry.time {
                    last_time = Some((time, entry.section));
                    if let Some(found) = self.time_for_several(group) {
                        spare_time = last_time;
                        let before = statements[found.statement].tokens.before(found.place, 12);
                        if before.has_any("all every between within") {
                            time_of_all = Some(time);
                        }
                    }
                }
                entries.push(entry);
            }
            self.share(neighbours, &mut entries[first_entry..]);
        }
        for entry in &mut entries {
            entry.nearby_time = entry.nearby_time.or(time_of_all);
        }
        entries.retain(|entry| {
            entry.place.is_some()
                || entry.method.is_some()
                || entry.status.is_some()
                || !entry.rpc_methods.is_empty()
        });
        entries
    }

    /// A group's time, if it may be meant for the entries after it too: no request took it, or it
    /// stands in a remark of its own, which the nearest request took only for being nearest.
    fn time_for_several(&self, group: &Group) -> Option<Found> {
        const TOKENS_OF_A_FIELD: usize = 3;
        let [time, method, _, status] = self.parts(group);
        time.filter(|time| {
            let is_a_remark =
                self.prose.statements[time.statement].tokens.len() > TOKENS_OF_A_FIELD;
            [method, status]
                .iter()
                .flatten()
                .all(|it| is_a_remark && it.statement > time.statement)
        })
    }

    /// In `A and B both gave 200 at noon`, what follows B is said of A too.
    fn share(&self, groups: &[Group], entries: &mut [Entry]) {
        let has_a_stray_status = entries
            .iter()
            .any(|it| it.status.is_some() && it.place.is_none() && it.method.is_none());
        let (mut status, mut time) = (None, None);
        for (group, entry) in groups.iter().zip(entries).rev() {
            if let Some(found) = self.parts(group)[3] {
                let near = self.prose.statements[found.statement]
                    .tokens
                    .before(found.place, 8);
                status = entry.status.filter(|_| near.has_any("both each all"));
            } else if status.is_some() && entry.place.is_some() {
                entry.status = status;
                entry.loosen();
            }
            time = entry.time.or(time);
            entry.nearby_time = entry.nearby_time.or(time);
            if has_a_stray_status && entry.is_sentence {
                entry.loosen();
            }
        }
    }

    fn entry(&self, group: &Group, is_alone: bool) -> Entry<'a> {
        let statements = &self.prose.statements;
        let parts = self.parts(group);
        let [time, method, place, status] = parts;
        let (first, last) = self.ends(group);
        // An entry that has its statements to itself is described by all their words.
        let (start, end) = match is_alone {
            true => (
                statements[first.statement].tokens.first(),
                statements[last.statement].tokens.last(),
            ),
            false => (Some(self.token(first)), Some(self.token(last))),
        };
        let (start, end) = (start.map_or(0, Token::start), end.map_or(0, Token::end));
        let mut entry = blank_entry(self.prose, first.statement, &self.prose.text[start..end]);
        entry.time = time
            .and_then(|it| moment_at(self.token(it).text))
            .map(|(moment, _)| moment);
        entry.place = place.map(|it| place_of(self.token(it)));
        entry.style.starts_with_its_time = first.part == Part::Time;
        for found in [method, status].into_iter().flatten() {
            match found.part {
                Part::Method(name) => entry.method = Some(name),
                Part::Status(it) => (entry.status, entry.says_no_reply) = (it, it.is_none()),
                _ => {}
            }
        }
        let spanned = &statements[first.statement..=last.statement];
        let words = || spanned.iter().flat_map(|it| &it.tokens);
        let mut marks = parts.iter().flatten();
        entry.is_sentence = marks.any(|it| statements[it.statement].is_sentence);
        if is_alone {
            let named = words().filter(|it| it.is(RPC_METHODS) && !it.text.starts_with('I'));
            let named: Vec<_> = named.take(8).collect();
            entry.rpc_methods = named.iter().map(|it| it.text).collect();
            let status_start = status.map_or(0, |it| self.token(it).start());
            if let [label] = named[..]
                && label.start() < status_start
                && label.is_asserted()
            {
                entry.rpc_label = Some(label.text).filter(|it| it.contains('/'));
            }
            entry.host = host_of(statements, &spanned[0]);
        }

        let moods = parts.map(|part| Some(self.token(part?).mood));
        let is_waived = entry.status.is_none()
            && !entry.says_no_reply
            && (!is_alone || words().any(|it| is_negation(it) || it.is("refused unsent")));
        let is_pieced_together = first.statement != last.statement && method.is_none();
        if moods.contains(&Some(Mood::Supposed))
            || moods[1..3].contains(&Some(Mood::Denied))
            || is_waived
        {
            entry.standing = Standing::Unclaimed;
        } else if group.is_loose
            || is_pieced_together
            || (entry.time.is_none() && spanned[0].is_advice())
        {
            entry.loosen();
        }
        entry
    }
}

fn host_of<'a>(statements: &[Statement<'a>], row: &Statement<'a>) -> Option<&'a str> {
    if row.form != Form::Row {
        return None;
    }
    let (cell, _) = columns(statements, row)
        .into_iter()
        .find(|(_, name)| name.has_any("host"))?;
    let mut hosts = row.tokens[cell].iter().filter(|it| it.kind == Kind::Host);
    hosts.next()?.text.split(['/', ':']).next()
}
