//! Clock times and dates, as people write them.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use regex::Regex;

const MONTHS: &str = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
const LOCAL_ZONES: &str = "CEST|CET|BST|EET|IST|JST|[ECMP][SD]T|AEST";

#[derive(Clone, Copy)]
pub struct Moment {
    pub date: Option<Date>,
    clock: Time,
    pub has_seconds: bool,
    /// A time that names no zone is taken to be UTC.
    pub is_utc: bool,
}

impl Moment {
    /// When it is, on its own date or else on the day of `near`. None if it is not UTC.
    pub fn near(self, near: Timestamp) -> Option<Timestamp> {
        let day = self.date.unwrap_or(day_of(near));
        let time = TimeZone::UTC.to_timestamp(day.to_datetime(self.clock));
        time.ok().filter(|_| self.is_utc)
    }
}

pub fn day_of(time: Timestamp) -> Date {
    time.to_zoned_datetime(TimeZone::UTC).date()
}

/// The date that `text` starts with, and its length.
pub(super) fn date_at(text: &str) -> Option<(Date, usize)> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let (day, month) = (
            "([0-9]{1,2})(?:st|nd|rd|th)?",
            format!("({MONTHS})[a-z]{{0,6}}"),
        );
        let in_words = format!("(?:{day} {month}|{month} {day}),? ([0-9]{{4}})");
        Regex::new(&format!(
            "^(?:([0-9]{{4}})[-/]([0-9]{{2}})[-/]([0-9]{{2}})|{in_words})"
        ))
        .expect("it is a pattern")
    });
    let found = DATE.is_match(text).then(|| DATE.captures(text))??;
    let part = |groups: &[usize]| groups.iter().find_map(|it| Some(found.get(*it)?.as_str()));
    let month = part(&[2, 5, 6])?;
    let named = (1..).zip(MONTHS.split('|')).find(|it| it.1 == month);
    let month = named.map(|it| it.0).or(month.parse().ok())?;
    let date = Date::new(
        part(&[1, 8])?.parse().ok()?,
        month,
        part(&[3, 4, 7])?.parse().ok()?,
    );
    Some((date.ok()?, found[0].len()))
}

/// The time that `text` starts with, and its length with any date before it and zone after it.
pub(super) fn moment_at(text: &str) -> Option<(Moment, usize)> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let clock = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?(\.[0-9]{1,9})?(?: ?([AaPp])[Mm]\b)?";
        let offset = r"((?:[-+]| \+)[0-9]{2}:?[0-9]{2}(:[0-9])?)?";
        let zone = format!(r"( ?(?:[Zz]|UTC|GMT)\b)?{offset}( ?(?:{LOCAL_ZONES})\b)?");
        Regex::new(&format!("^(?:T| at |, | )?{clock}{zone}").replace(r"\b", r"(?-u:\b)"))
            .expect("it is a pattern")
    });
    let date = date_at(text);
    let start = date.map_or(0, |(_, length)| length);
    let is_one = (date.is_some() || text.starts_with(|c: char| c.is_ascii_digit()))
        && TIME.is_match(&text[start..]);
    let found = is_one.then(|| TIME.captures(&text[start..]))??;
    let part = |group| found.get(group).map_or("", |it| it.as_str());
    let hour: i8 = part(1).parse().ok()?;
    let hour = match part(5) {
        "" => hour,
        half => hour % 12 + 12 * i8::from(half.eq_ignore_ascii_case("p")),
    };
    // The second time of a range such as `10:02:11-10:02:13` is no offset.
    let range = found.get(7).filter(|_| found.get(8).is_some());
    let has_an_offset = range.is_none() && part(7).contains(|c| ('1'..='9').contains(&c));
    let moment = Moment {
        date: date.map(|(date, _)| date),
        clock: format!("{hour:02}:{}:{:0>2}{}", part(2), part(3), part(4))
            .parse()
            .ok()?,
        has_seconds: !part(3).is_empty(),
        is_utc: !has_an_offset && part(9).is_empty(),
    };
    let length = start + range.map_or(found[0].len(), |it| it.start());
    (moment.has_seconds || !part(6).is_empty() || date.is_some()).then_some((moment, length))
}
