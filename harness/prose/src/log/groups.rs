//! Gathers the marks that belong to one entry.
//!
//! Marks that stand nearest to each other are joined first, as long as no entry gets two of a
//! kind. So one procedure reads a table, a nested list, a transcript and a paragraph.

use crate::Prose;
use crate::marks::{Part, marks};
use crate::mood::Mood;
use crate::statement::{Distance, Form, Statement};
use crate::token::{Token, Tokens};

const DISTANCES: [Distance; 8] = [
    Distance::Touching,
    Distance::Clause,
    Distance::Semicolon,
    Distance::Deeper,
    Distance::Next,
    Distance::Sibling,
    Distance::Paragraph,
    Distance::Heading,
];

/// A mark, by the number of its statement and the place of its token there.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub part: Part,
    pub statement: usize,
    pub place: usize,
}

#[derive(Clone)]
pub(super) struct Group {
    /// Each part's place among all that were found.
    parts: [Option<u32>; 4],
    /// From the group before it.
    distance: Distance,
    pub is_loose: bool,
}

/// All the marks of a text, in its order.
pub(super) struct Marks<'p, 'a> {
    pub prose: &'p Prose<'a>,
    found: Vec<Found>,
    /// Each mark as a group of its own.
    singles: Vec<Group>,
}

impl<'p, 'a> Marks<'p, 'a> {
    pub fn of(prose: &'p Prose<'a>) -> Self {
        let (found, singles) = single_marks(&prose.statements);
        Self {
            prose,
            found,
            singles,
        }
    }

    pub fn grouped(&self, is_backwards: bool) -> Vec<Group> {
        let join = |groups, distance| self.joined(groups, distance, is_backwards);
        DISTANCES.into_iter().fold(self.singles.clone(), join)
    }

    pub fn parts(&self, group: &Group) -> [Option<Found>; 4] {
        group
            .parts
            .map(|part| self.found.get(part? as usize).copied())
    }

    pub fn token(&self, found: Found) -> &Token<'a> {
        &self.prose.statements[found.statement].tokens[found.place]
    }

    /// Its first mark and its last.
    pub fn ends(&self, group: &Group) -> (Found, Found) {
        let parts = || group.parts.into_iter().flatten();
        let at = |part: Option<u32>| self.found[part.unwrap_or_default() as usize];
        (at(parts().min()), at(parts().max()))
    }

    fn joined(&self, mut groups: Vec<Group>, reach: Distance, is_backwards: bool) -> Vec<Group> {
        if is_backwards {
            groups.reverse();
        }
        groups.dedup_by(|next, kept| {
            let (above, below) = if is_backwards {
                (&*next, &*kept)
            } else {
                (&*kept, &*next)
            };
            let joined = (below.distance <= reach).then(|| self.join(above, below));
            joined.flatten().map(|joined| *kept = joined).is_some()
        });
        if is_backwards {
            groups.reverse();
        }
        groups
    }

    fn join(&self, above: &Group, below: &Group) -> Option<Group> {
        let ([time, method, place, status], lower) = (self.parts(above), self.parts(below));
        let [lower_time, lower_method, lower_place, lower_status] = lower;
        let statement = |found: Found| &self.prose.statements[found.statement];
        let (upper_end, lower_end) = (self.ends(above).1, self.ends(below).0);
        let is_apart = upper_end.statement != lower_end.statement;
        let is_a_whole_row = |group: &Group, end| {
            statement(end).form == Form::Row && group.parts.iter().flatten().count() > 2
        };
        // A transcript shows a request twice: as the command, and as it was sent.
        let is_shown_again = status.is_none()
            && method.map(|it| it.part) == lower_method.map(|it| it.part)
            && place.zip(lower_place).is_some_and(|(url, path)| {
                let version = statement(path).tokens.get(path.place + 1);
                self.token(url).text.ends_with(self.token(path).text)
                    && version.is_some_and(|version| version.text.starts_with("HTTP/"))
            });
        // A reply on a line of its own may have a time of its own.
        let is_its_reply = is_apart
            && place.is_some()
            && lower_status.is_some()
            && lower_place.is_none()
            && lower_method.is_none();
        let clashes = (time.is_some() && lower_time.is_some() && !is_its_reply)
            || (method.is_some() && lower_method.is_some() && !is_shown_again)
            || (place.is_some() && lower_place.is_some() && !is_shown_again)
            || (status.is_some() && lower_status.is_some());
        let is_by_sentence = below.distance >= Distance::Next
            && (statement(upper_end).is_sentence || statement(lower_end).is_sentence);
        let is_whole = |group: &Group| [0, 2, 3].iter().all(|part| group.parts[*part].is_some());
        let is_far = is_by_sentence || below.distance >= Distance::Paragraph;
        let is_sealed =
            is_apart && (is_a_whole_row(above, upper_end) || is_a_whole_row(below, lower_end));
        let crosses_a_section = statement(upper_end).section != statement(lower_end).section;
        // `Clients will get 404` is no status of the request that comes next.
        let is_foretold = is_apart
            && place.is_none()
            && method.is_none()
            && status.is_some_and(|it| self.token(it).mood == Mood::Supposed);
        // A URL that a sentence mentions is not that of an event in a later paragraph.
        let is_a_mention = below.distance >= Distance::Paragraph
            && statement(upper_end).is_sentence
            && time.or(method).or(status).is_none()
            && lower_time.is_some();
        if clashes
            || is_sealed
            || is_foretold
            || is_a_mention
            || (is_far && (is_whole(above) || is_whole(below)))
        {
            return None;
        }
        // Under a new heading, only the reply to a request can follow.
        if crosses_a_section && !(is_its_reply && method.is_some()) {
            return None;
        }
        Some(Group {
            parts: std::array::from_fn(|part| above.parts[part].or(below.parts[part])),
            distance: above.distance,
            is_loose: above.is_loose || below.is_loose || is_by_sentence || crosses_a_section,
        })
    }
}

fn single_marks(statements: &[Statement]) -> (Vec<Found>, Vec<Group>) {
    let (mut found, mut groups) = (Vec::<Found>::new(), Vec::new());
    let mut distance = Distance::Heading;
    for (number, statement) in statements.iter().enumerate() {
        if statement.distance > distance {
            distance = statement.distance;
        }
        for mark in marks(statements, statement) {
            if let Some(last) = found.last().filter(|last| last.statement == number) {
                let between = statement.tokens.get(last.place..mark.place);
                let between = between.unwrap_or_default();
                distance = match (last.part, mark.part) {
                    (Part::Method(_), Part::Place) if between.len() <= 2 => Distance::Touching,
                    _ if between.has_any(";") => Distance::Semicolon,
                    _ => Distance::Clause,
                };
            }
            let mut parts = [None; 4];
            parts[mark.part.number()] = u32::try_from(found.len()).ok();
            groups.push(Group {
                parts,
                distance,
                is_loose: false,
            });
            found.push(Found {
                part: mark.part,
                statement: number,
                place: mark.place,
            });
            distance = Distance::Touching;
        }
    }
    (found, groups)
}
