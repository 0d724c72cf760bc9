//! Reads dates, times and durations as people and programs write them, and never guesses between two readings.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span};

use super::{DAY, Seconds, days_of, days_of_date, from_nanos};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub since_epoch: Seconds,
    pub has_time: bool,
}

/// Of a date like `25/12/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Plain(Moment),
    /// It is a date in this order only.
    Ordered(Order, Moment),
    /// With the day first, and with the month first.
    Ambiguous(Moment, Moment),
    Unreadable,
}

/// Separated by `|`, since a table of strings would need relocating at every start.
const PLAIN_DATES: &str =
    "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d %b %Y|%d %B %Y|%d-%b-%Y|%b %d, %Y|%B %d, %Y|%d/%b/%Y";
const TIMES: &str =
    "%H:%M:%S%.f|%H:%M|%I:%M:%S %p|%I:%M %p|%H:%M:%S%.f %z|%H:%M:%S%.f %:z|%H:%M:%S%.f UTC|%H:%M:%S%.f GMT";

/// Of at most nine digits.
#[inline]
fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')))
}

/// The days of `2026-01-31`. This and the next are by far the most common forms, and so skip jiff's parser.
#[inline]
fn iso_days(text: &[u8]) -> Option<i64> {
    let [year @ .., b'-', m0, m1, b'-', d0, d1] = <[u8; 10]>::try_from(text).ok()? else { return None };
    days_of(number(&year)?, number(&[m0, m1])?, number(&[d0, d1])?)
}

/// The time of day in `T09:30:00.25Z`, whose fraction and `Z` may be absent.
#[inline]
fn utc_clock(text: &[u8]) -> Option<Seconds> {
    let [b'T' | b' ', h0, h1, b':', m0, m1, b':', s0, s1, rest @ ..] =
        text.strip_suffix(b"Z").unwrap_or(text)
    else {
        return None;
    };
    let (hour, minute, second) = (number(&[*h0, *h1])?, number(&[*m0, *m1])?, number(&[*s0, *s1])?);
    let nanos = match rest {
        [] => 0,
        [b'.', digits @ ..] if (1..=9).contains(&digits.len()) => {
            number(digits)? * 10_i64.pow(9 - digits.len() as u32)
        }
        _ => return None,
    };
    (hour < 24 && minute < 60 && second < 60).then_some((hour * 3600 + minute * 60 + second, nanos))
}

fn moment(date: Date, time: Option<Time>, offset: Option<Offset>) -> Option<Moment> {
    let clock = time.map_or(SignedDuration::ZERO, |time| time.duration_since(Time::midnight()));
    let seconds =
        days_of_date(date) * DAY + clock.as_secs() - offset.map_or(0, |offset| offset.seconds().into());
    let is_in_range = (days_of_date(Date::ZERO)..=days_of_date(Date::MAX)).contains(&seconds.div_euclid(DAY));
    is_in_range
        .then_some(Moment { since_epoch: (seconds, clock.subsec_nanos().into()), has_time: time.is_some() })
}

fn iso(text: &[u8]) -> Option<Moment> {
    let days = iso_days(text.get(..10)?)?;
    if text.len() == 10 {
        return Some(Moment { since_epoch: (days * DAY, 0), has_time: false });
    }
    if let Some((seconds, nanos)) = utc_clock(&text[10..]) {
        return Some(Moment { since_epoch: (days * DAY + seconds, nanos), has_time: true });
    }
    let pieces = Pieces::parse(text).ok()?;
    // A zone's name cannot be turned into an offset here.
    if pieces.offset().is_none() && pieces.time_zone_annotation().is_some() {
        return None;
    }
    moment(pieces.date(), pieces.time(), pieces.to_numeric_offset())
}

/// A date in one of `formats`, with a year of four digits, and then perhaps a time.
fn spelled(text: &str, formats: &str) -> Option<Moment> {
    formats.split('|').find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let (date, rest) = (parts.to_date().ok().filter(|date| date.year() >= 1000)?, text.get(length..)?);
        if rest.is_empty() {
            return moment(date, None, None);
        }
        let rest = rest.strip_prefix([' ', 'T', ',', ':'])?.trim_start();
        let clock = TIMES.split('|').find_map(|format| BrokenDownTime::parse(format, rest).ok())?;
        moment(date, Some(clock.to_time().ok()?), clock.offset())
    })
}

pub fn parse_moment(text: impl AsRef<[u8]>) -> Written {
    let text = text.as_ref();
    if let Some(moment) = iso(text) {
        return Written::Plain(moment);
    }
    let has_year = || text.windows(4).any(|run| run.iter().all(u8::is_ascii_digit));
    let Some(text) = str::from_utf8(text).ok().filter(|_| has_year()) else { return Written::Unreadable };
    match (spelled(text, "%d/%m/%Y|%d-%m-%Y"), spelled(text, "%m/%d/%Y|%m-%d-%Y")) {
        (Some(day), Some(month)) if day == month => Written::Plain(day),
        (Some(day), Some(month)) => Written::Ambiguous(day, month),
        (Some(day), None) => Written::Ordered(Order::DayFirst, day),
        (None, Some(month)) => Written::Ordered(Order::MonthFirst, month),
        (None, None) => spelled(text, PLAIN_DATES).map_or(Written::Unreadable, Written::Plain),
    }
}

pub fn parse_formatted(text: impl AsRef<[u8]>, format: &str) -> Result<Moment, String> {
    let parts = BrokenDownTime::parse(format, text).map_err(|reason| reason.to_string())?;
    let found = match parts.timestamp().map(|timestamp| Offset::UTC.to_datetime(timestamp)) {
        Some(utc) => moment(utc.date(), Some(utc.time()), None),
        None if parts.iana_time_zone().is_some() => return Err("time zones are not known by name".to_owned()),
        None => {
            let time = parts.hour().map(|_| parts.to_time()).transpose();
            let both = parts.to_date().and_then(|date| Ok((date, time?)));
            let (date, time) = both.map_err(|reason| reason.to_string())?;
            moment(date, time, parts.offset())
        }
    };
    found.ok_or_else(|| "it is outside the years 0 to 9999".to_owned())
}

/// A day is 24 hours. Months and years have no one length, and are refused.
pub fn parse_duration(text: &str) -> Option<Seconds> {
    if let Ok(duration) = text.parse::<SignedDuration>() {
        return from_nanos(duration.as_nanos());
    }
    let span = text.parse::<Span>().ok().filter(|span| span.get_years() == 0 && span.get_months() == 0)?;
    let parts: [(i64, i128); 8] = [
        (span.get_weeks().into(), 1),
        (span.get_days().into(), 7),
        (span.get_hours().into(), 24),
        (span.get_minutes(), 60),
        (span.get_seconds(), 60),
        (span.get_milliseconds(), 1000),
        (span.get_microseconds(), 1000),
        (span.get_nanoseconds(), 1000),
    ];
    from_nanos(parts.iter().fold(0, |sum, &(count, per_unit)| sum * per_unit + i128::from(count)))
}
