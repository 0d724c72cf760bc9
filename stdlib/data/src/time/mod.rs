//! Dates, timestamps and durations, on jiff. There are no time zones: a timestamp is in UTC.
//!
//! A date is its days since 1970. The other two are [`Seconds`], which order and hash field by field.

mod parse;

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
pub use parse::{Moment, Order, Written, parse_duration, parse_formatted, parse_moment};
use zyn_plugin::{Stop, export};

use crate::column::quoted;

/// Whole seconds rounded down, and the nanoseconds from there.
pub type Seconds = (i64, i64);

pub const DAY: i64 = 86_400;
const NANOS: i64 = 1_000_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

fn from_nanos(nanos: i128) -> Option<Seconds> {
    Some((nanos.div_euclid(NANOS.into()).try_into().ok()?, nanos.rem_euclid(NANOS.into()) as i64))
}

fn to_nanos((seconds, nanos): Seconds) -> i128 {
    i128::from(seconds) * i128::from(NANOS) + i128::from(nanos)
}

fn signed((seconds, nanos): Seconds) -> Result<SignedDuration, Stop> {
    let is_normal = (0..NANOS).contains(&nanos);
    is_normal.then(|| SignedDuration::new(seconds, nanos as i32)).ok_or_else(Stop::wrong_type)
}

fn civil(since_epoch: Seconds) -> Result<DateTime, Stop> {
    let time = EPOCH.checked_add(signed(since_epoch)?).ok().filter(|time| time.year() >= 0);
    time.ok_or_else(|| Stop::panic("a date must be in the years 0 to 9999"))
}

fn civil_date(days: i64) -> Result<Date, Stop> {
    Ok(civil((days.saturating_mul(DAY), 0))?.date())
}

fn days_of_date(date: Date) -> i64 {
    date.duration_since(EPOCH.date()).as_secs() / DAY
}

#[export(on = "Date", pure)]
pub(crate) fn days_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    (year >= 0).then(|| days_of_date(date))
}

#[export(on = "Date", pure)]
fn parts_of(days: i64) -> Result<(i64, i64, i64), Stop> {
    civil_date(days).map(|date| (date.year().into(), date.month().into(), date.day().into()))
}

#[export(on = "Date", name = "write", pure)]
pub(crate) fn date_text(days: i64) -> Result<String, Stop> {
    Ok(civil_date(days)?.to_string())
}

/// Without a format it takes what a data file may hold.
#[export(on = "Timestamp", name = "read", pure)]
fn read_timestamp(text: &str, format: &str) -> Result<(i64, i64), String> {
    let moment = match (format, parse_moment(text)) {
        ("", Written::Plain(moment) | Written::Ordered(_, moment)) => Ok(moment),
        ("", Written::Ambiguous(..)) => {
            Err("its day or its month could come first; give a format".to_owned())
        }
        ("", Written::Unreadable) => Err("expected a day of the calendar, as in 2026-01-31".to_owned()),
        _ => parse_formatted(text, format),
    };
    let moment =
        moment.map_err(|reason| format!("cannot read {} as a date or time: {reason}", quoted(text)))?;
    Ok(moment.since_epoch)
}

#[export(on = "Timestamp", name = "write", pure)]
pub(crate) fn timestamp_text(since_epoch: (i64, i64)) -> Result<String, Stop> {
    Ok(format!("{}Z", civil(since_epoch)?))
}

#[export(on = "Timestamp", pure)]
fn write_formatted(since_epoch: (i64, i64), format: &str) -> Result<String, Stop> {
    let civil = civil(since_epoch)?;
    // `%Z` and `%s` need a zoned time, and those of jiff end on the last day but one of the year 9999.
    let mut parts =
        civil.to_zoned_datetime(TimeZone::UTC).map_or(civil.into(), |zoned| BrokenDownTime::from(&zoned));
    parts.set_offset(Some(Offset::UTC));
    parts
        .to_string(format)
        .map_err(|reason| Stop::panic(format!("cannot use the format {}: {reason}", quoted(format))))
}

#[export(on = "Timestamp")]
fn clock() -> Result<(i64, i64), Stop> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let now = now.map_err(|_| Stop::panic("the system's clock is before 1970"))?;
    Ok((now.as_secs() as i64, now.subsec_nanos().into()))
}

#[export(on = "Duration", name = "read", pure)]
fn read_duration(text: &str) -> Result<(i64, i64), String> {
    let expected = "expected weeks, days, hours, minutes or seconds, as in PT1H30M or 1h 30m";
    parse_duration(text).ok_or_else(|| format!("cannot read {} as a duration: {expected}", quoted(text)))
}

#[export(on = "Duration", name = "write", pure)]
pub(crate) fn duration_text(duration: (i64, i64)) -> Result<String, Stop> {
    Ok(signed(duration)?.to_string())
}

/// Multiplies, and then divides towards zero. `None` for an overflow or a division by zero.
#[export(on = "Duration", pure)]
fn scale(duration: (i64, i64), factor: i64, divisor: i64) -> Option<(i64, i64)> {
    from_nanos(to_nanos(duration).checked_mul(factor.into())?.checked_div(divisor.into())?)
}

/// Never negative. `None` for a division by zero.
#[export(on = "Duration", pure)]
fn remainder(duration: (i64, i64), divisor: (i64, i64)) -> Option<(i64, i64)> {
    from_nanos(to_nanos(duration).checked_rem_euclid(to_nanos(divisor))?)
}
