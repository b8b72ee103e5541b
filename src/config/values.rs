//! Values as people type them. One that can be read two ways is refused, with the ways to write it.
//!
//! A variable or flag is always text, so every reader also takes its value as a string.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use super::model::Color;
use crate::cost::money::Money;
use crate::os::shell;
use crate::text::one_line;

/// The longest time that a setting may give: enough for any run, and safe to add to a clock.
const LONGEST_SPAN: Duration = Duration::from_secs(366 * 24 * 3600);

pub const COLORS: &[(&str, Color)] = &[
    ("indigo", Color::INDIGO),
    ("blue", Color(0x3b, 0x82, 0xf6)),
    ("cyan", Color(0x06, 0xb6, 0xd4)),
    ("teal", Color(0x14, 0xb8, 0xa6)),
    ("green", Color(0x22, 0xc5, 0x5e)),
    ("yellow", Color(0xea, 0xb3, 0x08)),
    ("orange", Color(0xf9, 0x73, 0x16)),
    ("red", Color(0xef, 0x44, 0x44)),
    ("pink", Color(0xec, 0x48, 0x99)),
    ("magenta", Color(0xd9, 0x46, 0xef)),
    ("purple", Color(0xa8, 0x55, 0xf7)),
    ("violet", Color(0x8b, 0x5c, 0xf6)),
    ("white", Color(0xff, 0xff, 0xff)),
    ("gray", Color(0x80, 0x80, 0x80)),
    ("grey", Color(0x80, 0x80, 0x80)),
    ("black", Color(0x00, 0x00, 0x00)),
];

pub fn is_unset(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The value as an error message quotes it.
pub fn quoted(value: &Value) -> String {
    one_line(&value.to_string(), 60)
}

/// The value in lower case, whether or not it was in quotes.
fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
}

fn lifts_the_limit(value: &Value) -> bool {
    matches!(word(value).as_str(), "none" | "off" | "unlimited" | "false")
}

/// How alike two spellings are, from 0 to 1, whatever their case and word separators.
pub fn likeness(typed: &str, valid: &str) -> f64 {
    let letters = |text: &str| one_line(text, 100).to_lowercase().replace(['_', '-', ' '], "");
    strsim::sorensen_dice(&letters(typed), &letters(valid))
        .max(strsim::normalized_damerau_levenshtein(&letters(typed), &letters(valid)))
}

/// The valid spelling that was probably meant, and all of them.
pub fn suggest(typed: &str, valid: &[&str]) -> String {
    let scored = valid.iter().map(|name| (likeness(typed, name), name));
    match scored.filter(|(score, _)| *score >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, nearest)) => format!("did you mean `{nearest}`? The choices are {}", valid.join(", ")),
        None => format!("the choices are {}", valid.join(", ")),
    }
}

pub fn choice<T: Copy>(value: &Value, choices: &[(&str, T)]) -> Result<T> {
    let typed = word(value);
    choices.iter().find(|(name, _)| *name == typed).map(|(_, chosen)| *chosen).with_context(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        format!("{} is not known; {}", quoted(value), suggest(&typed, &names))
    })
}

pub fn switch(value: &Value) -> Result<bool> {
    match word(value).as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => bail!("{} is neither on nor off; write true or false", quoted(value)),
    }
}

pub fn count(value: &Value) -> Result<u32> {
    let typed = word(value);
    typed.strip_suffix(".0").unwrap_or(&typed).parse().map_err(|_| {
        anyhow!(
            "{} is not a whole number from 0 to {}; write digits only, such as 10",
            quoted(value),
            u32::MAX
        )
    })
}

/// A cap on a count, in which 0 stands for no limit.
pub fn cap(value: &Value) -> Result<u32> {
    if lifts_the_limit(value) {
        return Ok(0);
    }
    count(value).map_err(|error| anyhow!("{error}, or 0 for no limit"))
}

/// A number of zero or more, with a point or a comma before its fraction.
pub fn decimal(typed: &str) -> Option<f64> {
    let plain = typed.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','));
    if !plain || thousands_or_fraction(typed).is_some() {
        return None;
    }
    typed.replace(',', ".").parse().ok()
}

/// The two sides of a comma that may be either kind of separator, as in `1,000`.
fn thousands_or_fraction(typed: &str) -> Option<(&str, &str)> {
    let digits = |part: &str| part.chars().all(|c| c.is_ascii_digit());
    typed.split_once(',').filter(|(whole, rest)| {
        digits(whole) && digits(rest) && rest.len() == 3 && !whole.trim_start_matches('0').is_empty()
    })
}

pub fn dollars(value: &Value) -> Result<Money> {
    let typed = word(value).replace("usd", "");
    let amount = typed.trim_matches(|c: char| c == '$' || c.is_whitespace());
    if let Some((whole, rest)) = thousands_or_fraction(amount) {
        bail!("{} can be read two ways; write {whole}{rest} or {whole}.{rest}", quoted(value));
    }
    value.as_f64().or_else(|| decimal(amount)).and_then(Money::from_dollars).with_context(|| {
        format!("{} is not an amount of US dollars; write one such as 5 or 2.50", quoted(value))
    })
}

pub fn budget(value: &Value) -> Result<Option<Money>> {
    if lifts_the_limit(value) {
        return Ok(None);
    }
    let amount = dollars(value)?;
    ensure!(
        amount > Money::ZERO,
        "a budget of 0 allows no work; write an amount such as 5, or \"none\" for no budget"
    );
    Ok(Some(amount))
}

fn with_unit(value: &Value) -> Option<Duration> {
    // Lower case also keeps `90M` from meaning ninety months.
    let typed = word(value);
    humantime::parse_duration(&typed).ok()
}

fn within_reach(span: Duration, value: &Value) -> Result<Duration> {
    ensure!(span <= LONGEST_SPAN, "{} is more than a year; write a shorter time", quoted(value));
    Ok(span)
}

pub fn span(value: &Value) -> Result<Duration> {
    if let Some(number) = decimal(&word(value)).filter(|number| *number > 0.0) {
        bail!("{} has no unit; write \"{number}s\", \"{number}m\" or \"{number}h\"", quoted(value));
    }
    let span = with_unit(value).filter(|span| !span.is_zero()).with_context(|| {
        format!(
            "{} is not a length of time above zero; write one such as \"90m\" or \"1h30m\"",
            quoted(value)
        )
    })?;
    within_reach(span, value)
}

pub fn time_limit(value: &Value) -> Result<Option<Duration>> {
    if lifts_the_limit(value) {
        return Ok(None);
    }
    span(value).map(Some).map_err(|error| anyhow!("{error}, or \"none\" for no limit"))
}

/// A length of time that may lack a unit, for a key whose name says that it is in seconds.
pub fn seconds(value: &Value) -> Result<Duration> {
    let span = decimal(&word(value))
        .and_then(|number| Duration::try_from_secs_f64(number).ok())
        .or_else(|| with_unit(value))
        .with_context(|| format!("{} is not a number of seconds; write one such as 30", quoted(value)))?;
    within_reach(span, value)
}

pub fn seconds_limit(value: &Value) -> Result<Option<Duration>> {
    if lifts_the_limit(value) {
        return Ok(None);
    }
    Ok(Some(seconds(value)?).filter(|span| !span.is_zero()))
}

pub fn text(value: &Value) -> Result<String> {
    let text = value
        .as_str()
        .with_context(|| format!("{} is not text; write one string, in quotes", quoted(value)))?;
    unescaped(text, |c| matches!(c, '\0' | '\u{8}' | '\u{c}'))?;
    Ok(text.trim().to_owned())
}

pub fn path(value: &Value) -> Result<PathBuf> {
    let path = text(value)?;
    unescaped(&path, char::is_control)?;
    Ok(path.into())
}

/// Refuses text in which a backslash became a control character: between double quotes, the `\n` of
/// `docs\new.md` is a line break.
fn unescaped(text: &str, is_stray: fn(char) -> bool) -> Result<()> {
    ensure!(
        !text.contains(is_stray),
        "{} holds a control character; write a backslash as \\\\, or use / in a path",
        quoted(&text.into())
    );
    Ok(())
}

fn strings(value: &Value, split: impl Fn(&str) -> Vec<String>) -> Result<Vec<String>> {
    let entries = match value {
        Value::Array(entries) => entries.iter().map(text).collect::<Result<_>>()?,
        Value::String(line) => split(line),
        _ => bail!("{} is not a list; write one such as [\"a\", \"b\"]", quoted(value)),
    };
    Ok(entries.into_iter().filter(|entry| !entry.is_empty()).collect())
}

/// A list, or one string with commas.
pub fn list(value: &Value) -> Result<Vec<String>> {
    strings(value, |line| line.split(',').map(|entry| entry.trim().to_owned()).collect())
}

/// A list, or one command, since a command may hold commas of its own.
pub fn commands(value: &Value) -> Result<Vec<String>> {
    strings(value, |command| vec![command.trim().to_owned()])
}

/// A list, or one glob, since a glob may hold commas of its own.
pub fn globs(value: &Value) -> Result<Vec<String>> {
    let globs = strings(value, |glob| vec![glob.trim().to_owned()])?;
    for glob in &globs {
        globset::Glob::new(glob).map_err(|error| {
            anyhow!(
                "`{}` is not a glob ({}); write one such as \"tests/legacy/**\"",
                one_line(glob, 60),
                error.kind()
            )
        })?;
    }
    Ok(globs)
}

/// A command line, or a list in which an option may share an entry with its value: `"--model opus"`.
pub fn arguments(value: &Value) -> Result<Vec<String>> {
    let Value::Array(entries) = value else { return shell_words(&text(value)?) };
    let mut arguments = Vec::new();
    for entry in entries {
        let entry = if entry.is_number() { entry.to_string() } else { text(entry)? };
        match entry.split_once(' ') {
            Some((option, _)) if option.starts_with('-') && option.len() > 1 && !option.contains('=') => {
                arguments.extend(shell_words(&entry)?);
            }
            _ => arguments.push(entry),
        }
    }
    Ok(arguments)
}

fn shell_words(line: &str) -> Result<Vec<String>> {
    shell::words(line).with_context(|| format!("`{}` has an open quote; close it", one_line(line, 60)))
}

pub fn color(value: &Value) -> Result<Color> {
    let typed = word(value);
    let hex =
        typed.strip_prefix('#').filter(|hex| hex.len() == 6 && hex.chars().all(|c| c.is_ascii_hexdigit()));
    match hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).map(u32::to_be_bytes) {
        Some([_, red, green, blue]) => Ok(Color(red, green, blue)),
        None => choice(value, COLORS).map_err(|error| anyhow!("{error} and \"#rrggbb\"")),
    }
}

pub fn color_name(color: Color) -> String {
    let Color(red, green, blue) = color;
    let named = COLORS.iter().find(|(_, known)| *known == color);
    named.map_or_else(|| format!("#{red:02x}{green:02x}{blue:02x}"), |(name, _)| (*name).to_owned())
}
