//! Reads when a usage limit resets.

use std::time::Duration;

use chrono::{DateTime, Datelike, Local, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

/// Even a reset that is overdue gets a pause, so that a wrong clock causes no storm of requests.
const OVERDUE_PAUSE: Duration = Duration::from_secs(5);
/// A time of day that passed longer ago than this means tomorrow.
const JUST_PASSED: TimeDelta = TimeDelta::minutes(10);

const STAMP: &str = r"\|([0-9]{10})";
const SPAN: &str = r"(?:again|resets?) (?:in|after) ((?:[0-9]+ ?[dhms][a-z]*(?:,? and |,? )?)+)";
const CLOCK: &str = concat!(
    r"(?:again|resets?|regain access)(?: at| on)? ",
    r"(?:(?<date>[0-9]{4}-[0-9]{2}-[0-9]{2})(?:t|,? (?:at )?)",
    r"|(?<month>[a-z]{3})[a-z]* (?<day>[0-9]{1,2})[a-z]*,? (?:(?<year>[0-9]{4}),? )?(?:at )?)?",
    r"(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2})(?::[0-9]{2}(?:\.[0-9]+)?)?)?(?: ?(?<half>[ap]m))?",
    r" ?\(?(?<zone>[a-z0-9/_+:-]*)",
);
const OFFSET: &str = r"^(?:utc|gmt)?([+-])([0-9]{1,2}):?([0-9]{2})?$";

/// Abbreviations that have one common meaning, with their hours east of UTC.
#[rustfmt::skip]
const ABBREVIATIONS: &[(&str, i8)] = &[
    ("z", 0), ("utc", 0), ("gmt", 0), ("etc/utc", 0), ("etc/gmt", 0), ("bst", 1), ("cet", 1), ("cest", 2), ("eet", 2),
    ("eest", 3), ("jst", 9), ("kst", 9), ("aest", 10), ("aedt", 11), ("est", -5), ("edt", -4), ("cdt", -5),
    ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

pub fn at_unix_time(seconds: i64, now: DateTime<Local>) -> Option<Duration> {
    DateTime::from_timestamp(seconds, 0).map(|reset| until(reset, now))
}

/// The wait that is named in a notice such as "resets 7:22am (Europe/Berlin)", "try again at Jan 2nd, 2027 7:24 AM"
/// or "try again in 2 hours".
pub fn named_in(notice: &str, now: DateTime<Local>) -> Option<Duration> {
    let notice = notice.to_lowercase();
    if let Some(stamp) = first_group(STAMP, &notice) {
        return at_unix_time(stamp.parse().ok()?, now);
    }
    if let Some(span) = first_group(SPAN, &notice) {
        return humantime::parse_duration(&span.replace("and", "").replace([' ', ','], "")).ok();
    }
    clock_time(&notice, now).map(|reset| until(reset, now))
}

fn first_group<'a>(pattern: &str, notice: &'a str) -> Option<&'a str> {
    Some(Regex::new(pattern).ok()?.captures(notice)?.get(1)?.as_str())
}

fn clock_time(notice: &str, now: DateTime<Local>) -> Option<DateTime<Utc>> {
    let parts = Regex::new(CLOCK).ok()?.captures(notice)?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    let hour: u32 = part("hour")?.parse().ok()?;
    let hour = match (part("half"), part("minute")) {
        (Some("am"), _) => hour % 12,
        (Some(_), _) => hour % 12 + 12,
        (None, minute) => minute.and(Some(hour))?,
    };
    // Most notices drop the seconds, so only the end of the minute is sure to be late enough.
    let time = NaiveTime::from_hms_opt(hour, part("minute").unwrap_or("0").parse().ok()?, 59)?;

    // A client that names no zone means the machine's own.
    let zone = part("zone").and_then(zone_named);
    let today = match &zone {
        Some(zone) => (now.naive_utc() + offset_at(zone, now.timestamp())?).date(),
        None => now.date_naive(),
    };
    let dates = match (part("date"), part("month"), part("day")) {
        (Some(date), ..) => [date.parse().ok(); 2],
        (_, Some(month), Some(day)) => {
            let year = part("year").and_then(|year| year.parse().ok());
            let date = |year| NaiveDate::parse_from_str(&format!("{year} {month} {day}"), "%Y %b %d").ok();
            [date(year.unwrap_or(today.year())), date(year.unwrap_or(today.year() + 1))]
        }
        _ => [Some(today), today.succ_opt()],
    };
    let [first, next] = dates.map(|date| instant(date?.and_time(time), zone.as_ref()));
    first.filter(|first| *first > now - JUST_PASSED).or(next)
}

fn zone_named(name: &str) -> Option<TimeZone> {
    if let Some((_, hours)) = ABBREVIATIONS.iter().find(|(known, _)| *known == name) {
        return Some(TimeZone::fixed(Offset::from_hours(*hours).ok()?));
    }
    if name.contains('/') {
        return TimeZone::get(name).ok();
    }
    let parts = Regex::new(OFFSET).ok()?.captures(name)?;
    let minutes: i32 = parts.get(3).map_or("0", |minutes| minutes.as_str()).parse().ok()?;
    let seconds = parts[2].parse::<i32>().ok()? * 3600 + minutes * 60;
    Some(TimeZone::fixed(Offset::from_seconds(if &parts[1] == "-" { -seconds } else { seconds }).ok()?))
}

fn offset_at(zone: &TimeZone, unix_time: i64) -> Option<TimeDelta> {
    Some(TimeDelta::seconds(zone.to_offset(Timestamp::from_second(unix_time).ok()?).seconds().into()))
}

/// Where the clocks go back and a time comes twice, the later one is late enough.
fn instant(clock: NaiveDateTime, zone: Option<&TimeZone>) -> Option<DateTime<Utc>> {
    let Some(zone) = zone else { return Some(clock.and_local_timezone(Local).latest()?.to_utc()) };
    let clock = Offset::UTC.to_datetime(Timestamp::from_second(clock.and_utc().timestamp()).ok()?);
    DateTime::from_timestamp(zone.to_ambiguous_timestamp(clock).later().ok()?.as_second(), 0)
}

fn until(reset: DateTime<Utc>, now: DateTime<Local>) -> Duration {
    (reset - now.to_utc()).to_std().unwrap_or(OVERDUE_PAUSE)
}

#[cfg(test)]
mod tests {
    use chrono::TimeZone;

    use super::*;

    #[test]
    fn local_times_and_spans_are_read() {
        let now = Local.with_ymd_and_hms(2026, 12, 30, 22, 0, 59).unwrap();
        for (notice, minutes) in [
            ("or try again at 11:24 PM.", Some(84)),
            ("try again at 12:05 AM", Some(125)),
            ("Your limit will reset at 1am (Nowhere/Known).", Some(180)),
            ("Your quota will reset after 2h3m4s.", Some(123)),
            ("resets 23:30", Some(90)),
            ("resets 9:58pm", Some(0)),
            ("resets Jan 1, 10pm", Some(2880)),
            ("try again at Dec 31st, 2026 10:10 PM.", Some(1450)),
            ("Try again in 1 day, 2 hours and 3 minutes.", Some(1563)),
            ("resets in 45m", Some(45)),
            ("resets 99:99", None),
            ("try again 3 times", None),
            ("try again later", None),
        ] {
            assert_eq!(named_in(notice, now).map(|wait| wait.as_secs() / 60), minutes, "{notice}");
        }
    }

    #[test]
    fn a_time_is_read_in_the_zone_that_it_names() {
        let now = Utc.with_ymd_and_hms(2027, 3, 27, 22, 0, 59).unwrap().with_timezone(&Local);
        for (notice, minutes) in [
            ("resets 1am (Europe/Berlin)", 120),
            // The clocks go forward in that night.
            ("resets 4am (Europe/Berlin)", 240),
            ("resets 9am (Asia/Tokyo)", 120),
            ("resets 5pm (America/Los_Angeles).", 120),
            ("resets Mar 28, 6am (Asia/Kolkata)", 150),
            ("resets 5pm PDT", 120),
            ("resets 6:00 (UTC+5:30)", 150),
            ("resets 7pm GMT-5", 120),
            ("You will regain access on 2027-04-01 at 00:00 UTC.", 4 * 1440 + 120),
            ("try again at 2027-03-28T02:00:00+02:00", 120),
            ("try again at 2027-03-28T00:00:00.000Z", 120),
        ] {
            assert_eq!(named_in(notice, now).map(|wait| wait.as_secs() / 60), Some(minutes), "{notice}");
        }
    }

    #[test]
    fn absolute_times_ignore_the_local_zone() {
        let now = Utc.with_ymd_and_hms(2026, 12, 25, 7, 0, 0).unwrap().with_timezone(&Local);
        assert_eq!(named_in("resets 7:22am (UTC)", now), Some(Duration::from_secs(22 * 60 + 59)));
        assert_eq!(named_in("usage limit reached|1798183357", now), Some(Duration::from_secs(22 * 60 + 37)));
        assert_eq!(at_unix_time(0, now), Some(OVERDUE_PAUSE));
        assert_eq!(at_unix_time(i64::MAX, now), None);
    }
}
