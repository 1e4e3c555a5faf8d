//! Dates as text. A serial counts days from 30 December 1899, and its fraction is the time of day whatever its sign.

use chrono::{Month, NaiveDate, NaiveTime, TimeDelta, Timelike};

const EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).expect("it is a date");
const SECONDS_PER_DAY: f64 = 86_400.0;

/// From the year 100 to the year 9999.
pub(crate) fn in_range(serial: f64) -> bool {
    -657_435.0 < serial && serial < 2_958_466.0
}

/// Writes the year first, to the nearest second, leaving out midnight or day zero.
pub(crate) fn format(serial: f64) -> Option<String> {
    let seconds = (Some(serial).filter(|&serial| in_range(serial))?.fract().abs() * SECONDS_PER_DAY).round();
    let moment = EPOCH.and_time(NaiveTime::MIN) + TimeDelta::days(serial as i64) + TimeDelta::seconds(seconds as i64);
    Some(match (moment.date(), moment.time()) {
        (EPOCH, time) => time.to_string(),
        (day, NaiveTime::MIN) => day.to_string(),
        _ => moment.to_string(),
    })
}

/// Reads what may stand between the `#` signs of a literal: a day, a time, or both.
pub(crate) fn parse(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let (text, afternoon) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(text), _) => (text.trim_end(), Some(false)),
        (_, Some(text)) => (text.trim_end(), Some(true)),
        _ => (text.as_str(), None),
    };
    let (day, time) = if afternoon.is_some() || text.contains(':') {
        let (day, time) = text.rsplit_once(' ').unwrap_or(("", text));
        (if day.is_empty() { EPOCH } else { parse_day(day)? }, parse_time(time, afternoon)?)
    } else {
        (parse_day(text)?, NaiveTime::MIN)
    };
    let days = (day - EPOCH).num_days() as f64;
    let fraction = f64::from(time.num_seconds_from_midnight()) / SECONDS_PER_DAY;
    Some(days + fraction.copysign(days)).filter(|&serial| in_range(serial))
}

fn parse_day(text: &str) -> Option<NaiveDate> {
    let parts: Vec<&str> = text.split(['/', '-', ',', ' ']).filter(|part| !part.is_empty()).take(4).collect();
    let &[first, second, third] = parts.as_slice() else { return None };
    if first.len() > 2 && first.parse::<u16>().is_ok() {
        return calendar_day(first, second, third);
    }
    // The month comes first, unless it cannot.
    calendar_day(third, first, second).or_else(|| calendar_day(third, second, first))
}

fn calendar_day(year: &str, month: &str, day: &str) -> Option<NaiveDate> {
    let year = match year.parse::<u16>().ok()? {
        year @ 0..30 => year + 2000,
        year @ 30..100 => year + 1900,
        year => year,
    };
    let month = month.parse().ok().or_else(|| Some(month.parse::<Month>().ok()?.number_from_month()))?;
    NaiveDate::from_ymd_opt(year.into(), month, day.parse().ok()?)
}

fn parse_time(text: &str, afternoon: Option<bool>) -> Option<NaiveTime> {
    let mut parts = text.splitn(3, ':');
    let mut next = || parts.next().map_or(Some(0), |part| part.parse::<u32>().ok());
    let hour = match (next()?, afternoon) {
        (12, Some(false)) => 0,
        (hour @ 0..12, Some(true)) => hour + 12,
        (hour, _) => hour,
    };
    NaiveTime::from_hms_opt(hour, next()?, next()?)
}
