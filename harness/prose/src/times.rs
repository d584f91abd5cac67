//! Clock times and dates, as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];
const LOCAL_ZONES: [&str; 15] = [
    "CEST", "CET", "BST", "EET", "IST", "JST", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST",
    "PDT", "AEST",
];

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

/// Takes the first of `choices` off the start of `rest`.
fn take<'c>(rest: &mut &str, choices: &[&'c str]) -> Option<&'c str> {
    let found = choices.iter().find(|choice| rest.starts_with(**choice))?;
    *rest = &rest[found.len()..];
    Some(found)
}

/// The same, for a word that may follow a space and must end there.
fn take_word<'c>(rest: &mut &str, choices: &[&'c str]) -> Option<&'c str> {
    let mut ahead = rest.strip_prefix(' ').unwrap_or(rest);
    let found = take(&mut ahead, choices).filter(|_| !ahead.starts_with(char::is_alphabetic))?;
    *rest = ahead;
    Some(found)
}

fn take_number<T: std::str::FromStr>(rest: &mut &str, least: usize, most: usize) -> Option<T> {
    let digits = rest.bytes().take(most + 1).take_while(u8::is_ascii_digit);
    let length = Some(digits.count()).filter(|length| (least..=most).contains(length))?;
    let (number, after) = rest.split_at(length);
    *rest = after;
    number.parse().ok()
}

fn take_month(rest: &mut &str) -> Option<i8> {
    let mut months = (1..).zip(MONTHS);
    let (number, _) = months.find(|(_, name)| take(rest, &[name, &name[..3]]).is_some())?;
    Some(number)
}

/// The date that `text` starts with, and its length.
pub(super) fn date_at(text: &str) -> Option<(Date, usize)> {
    let rest = &mut { text };
    let take_day = |rest: &mut &str| {
        let day = take_number(rest, 1, 2)?;
        take(rest, &["st", "nd", "rd", "th"]);
        Some(day)
    };
    let date = if let Some(year) = take_number(rest, 4, 4) {
        take(rest, &["-", "/"])?;
        let month = take_number(rest, 2, 2)?;
        take(rest, &["-", "/"])?;
        Date::new(year, month, take_number(rest, 2, 2)?)
    } else {
        let (month, day) = if let Some(day) = take_day(rest) {
            take(rest, &[" "])?;
            (take_month(rest)?, day)
        } else {
            let month = take_month(rest)?;
            take(rest, &[" "])?;
            (month, take_day(rest)?)
        };
        take(rest, &[", ", " "])?;
        Date::new(take_number(rest, 4, 4)?, month, day)
    };
    Some((date.ok()?, text.len() - rest.len()))
}

/// The time that `text` starts with, and its length with any date before it and zone after it.
pub(super) fn moment_at(text: &str) -> Option<(Moment, usize)> {
    let date = date_at(text);
    let rest = &mut &text[date.map_or(0, |(_, length)| length)..];
    if date.is_some() {
        take(rest, &["T", " at ", ", ", " "])?;
    }
    let mut hour: i8 = take_number(rest, 1, 2)?;
    take(rest, &[":"])?;
    let minute = take_number(rest, 2, 2)?;
    let second = match rest
        .strip_prefix(':')
        .map(|mut ahead| (take_number(&mut ahead, 2, 2), ahead))
    {
        Some((Some(second), ahead)) => {
            *rest = ahead;
            Some(second)
        }
        _ => None,
    };
    let mut nanoseconds = 0;
    if let Some(mut ahead) = rest.strip_prefix('.')
        && let Some(fraction) = take_number::<String>(&mut ahead, 1, 9)
    {
        nanoseconds = format!("{fraction:0<9}").parse().ok()?;
        *rest = ahead;
    }
    if let Some(half) = take_word(rest, &["AM", "am", "PM", "pm"]) {
        hour = hour % 12
            + if half.eq_ignore_ascii_case("pm") {
                12
            } else {
                0
            };
    }
    let names_utc = take_word(rest, &["Z", "z", "UTC", "GMT"]).is_some();
    let is_utc = take_offset(rest).unwrap_or(true) && take_word(rest, &LOCAL_ZONES).is_none();
    let moment = Moment {
        date: date.map(|(date, _)| date),
        clock: Time::new(hour, minute, second.unwrap_or(0), nanoseconds).ok()?,
        has_seconds: second.is_some(),
        is_utc,
    };
    (second.is_some() || names_utc || date.is_some()).then_some((moment, text.len() - rest.len()))
}

/// Whether the offset is zero. The second time of a range such as `10:02:11-10:02:13` is none.
fn take_offset(rest: &mut &str) -> Option<bool> {
    let ahead = &mut { *rest };
    take(ahead, &["+", "-", " +"])?;
    let offset: u16 = take_number(ahead, 4, 4).or_else(|| {
        let hours: u16 = take_number(ahead, 2, 2)?;
        take(ahead, &[":"])?;
        Some(hours + take_number::<u16>(ahead, 2, 2)?)
    })?;
    if ahead.starts_with(':') && ahead[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    *rest = ahead;
    Some(offset == 0)
}
