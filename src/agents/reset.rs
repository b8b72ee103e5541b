//! Reads when a usage limit resets.

use std::time::Duration;

use chrono::{DateTime, FixedOffset, Local, NaiveDate, NaiveTime, TimeDelta, Utc};
use regex::Regex;

/// Even a reset that is overdue gets a pause, so that a wrong clock causes no storm of requests.
const OVERDUE_PAUSE: Duration = Duration::from_secs(5);
/// A time of day that passed longer ago than this means tomorrow.
const JUST_PASSED: TimeDelta = TimeDelta::minutes(10);

const STAMP: &str = r"\|([0-9]{10})";
const SPAN: &str = r"(?:again|resets?) in ((?:[0-9]+ ?[dhms][a-z]*(?:,? and |,? )?)+)";
const CLOCK: &str = concat!(
    r"(?:again|resets?)(?: at| on)? ",
    r"(?:(?<month>[a-z]{3})[a-z]* (?<day>[0-9]{1,2})[a-z]*,? (?:(?<year>[0-9]{4}),? )?(?:at )?)?",
    r"(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2}))? ?(?<half>[ap]m)?(?<utc> \(?(?:etc/)?(?:utc|gmt))?",
);

pub fn at_unix_time(seconds: i64, now: DateTime<Local>) -> Option<Duration> {
    DateTime::from_timestamp(seconds, 0).map(|reset| until(reset, now))
}

/// The wait that is named in a notice such as "resets 7:22am (UTC)", "try again at Jan 2nd, 2027 7:24 AM" or "try again in 2 hours".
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
    // The notice drops the seconds, so only the end of its minute is sure to be late enough.
    let time = NaiveTime::from_hms_opt(hour, part("minute").unwrap_or("0").parse().ok()?, 59)?;

    // Any other zone that a client names is the machine's own.
    let zone = if part("utc").is_some() { FixedOffset::east_opt(0)? } else { *now.offset() };
    let today = now.with_timezone(&zone).date_naive();
    let dates = match (part("month"), part("day")) {
        (Some(month), Some(day)) => {
            let this_year = chrono::Datelike::year(&today);
            let year = part("year").and_then(|year| year.parse().ok());
            let date = |year| NaiveDate::parse_from_str(&format!("{year} {month} {day}"), "%Y %b %d").ok();
            [date(year.unwrap_or(this_year)), date(year.unwrap_or(this_year + 1))]
        }
        _ => [Some(today), today.succ_opt()],
    };
    let [first, next] =
        dates.map(|date| Some(date?.and_time(time).and_local_timezone(zone).single()?.to_utc()));
    first.filter(|first| *first > now - JUST_PASSED).or(next)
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
            ("Your limit will reset at 1am (Europe/Paris).", Some(180)),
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
    fn absolute_times_ignore_the_local_zone() {
        let now = Utc.with_ymd_and_hms(2026, 12, 25, 7, 0, 0).unwrap().with_timezone(&Local);
        assert_eq!(named_in("resets 7:22am (UTC)", now), Some(Duration::from_secs(22 * 60 + 59)));
        assert_eq!(named_in("usage limit reached|1798183357", now), Some(Duration::from_secs(22 * 60 + 37)));
        assert_eq!(at_unix_time(0, now), Some(OVERDUE_PAUSE));
        assert_eq!(at_unix_time(i64::MAX, now), None);
    }
}
