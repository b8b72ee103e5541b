//! Tells which changes to a tool's settings make it accept more.
//!
//! Tools share a vocabulary: more of `ignore` or `max` is looser, and so is less of `select` or `strict`, or a
//! lower level. A setting that uses none of these words is taken to be about something else.

use std::collections::{BTreeMap, BTreeSet};

use super::config_text::LintSetting;
use crate::text;
use crate::toolchain::file_set::folder;
use crate::toolchain::pattern::{Pattern, re};

static WORD: Pattern = re(r"[A-Z]?[a-z]+|[A-Z]+");
static EXEMPTS: Pattern =
    re(r"\A(?:ignor|exclu|disabl|skip|allow|suppress|exempt|implicit|zero\z|quiet\z|nocheck|builtins\z)");
static DEMANDS: Pattern = re(
    r"\A(?:strict|disallow|warn|check|forbid|deny|require|report|enable|recommended|select|exact|force|all\z|no\z)",
);
static LISTS_CHECKS: Pattern = re(r"\A(?:select|enable|extends|deny|forbid|presets|plugins)\z");
static LISTS_FILES: Pattern = re(r"\A(?:includes?|files|packages)\z");
static UPPER_LIMIT: Pattern = re(r"\A(?:max|limit|threshold|length|complexity)");
static LOWER_LIMIT: Pattern = re(r"\A(?:under|level)\z");
static PRESET: Pattern = re(r"(?i)configs\W.*(?:recommended|strict|all)");
/// Most tools allow lines of at most this length when they are told nothing.
const USUAL_LINE_LENGTH: f64 = 100.0;

/// Where a setting applies: its file's folder and its keys, so that it can move to another file there.
type Place = (String, Vec<String>);
/// The settings at each place, by value. A value may be given more than once.
type Places<'a> = BTreeMap<Place, BTreeMap<String, Vec<&'a LintSetting>>>;

/// Each loosening, as its file and a few words.
pub fn loosened(before: &[LintSetting], after: &[LintSetting]) -> Vec<(String, String)> {
    let before = by_place(before);
    let after = by_place(after);
    let is_newly_strict = after.iter().any(|(place, values)| {
        let had = |value| before.get(place).is_some_and(|old| old.contains_key(value));
        let says_strict = |value: &String| {
            place.1.last().is_some_and(|key| key == "strict") && value == "true" || value.contains("strict")
        };
        values.keys().any(|value| says_strict(value) && !had(value))
    });
    let none = BTreeMap::new();
    let mut found = Vec::new();
    for place in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let old = before.get(place).unwrap_or(&none);
        let new = after.get(place).unwrap_or(&none);
        let change = SettingChange::of(&place.1, old.keys().collect(), new.keys().collect());
        let count = found.len();
        for (value, settings) in new {
            if settings.len() > old.get(value).map_or(0, Vec::len) && change.loosens_by_gaining(value) {
                found.extend(settings.last().map(|setting| described(setting, "now has")));
            }
        }
        // A strict mode stands in for the single switches and presets that it replaces.
        if found.len() > count || is_newly_strict && !change.lists_checks {
            continue;
        }
        for (value, settings) in old {
            if !new.contains_key(value) && change.loosens_by_losing(value) {
                found.extend(settings.last().map(|setting| described(setting, "lost")));
            }
        }
    }
    found
}

fn by_place(settings: &[LintSetting]) -> Places<'_> {
    let mut places = Places::new();
    for setting in settings {
        let keys = setting.keys.iter().map(|key| words(key).trim_start_matches("extend ").to_owned());
        let mut keys: Vec<String> =
            keys.filter(|key| !matches!(key.as_str(), "lint" | "compiler options")).collect();
        // A key that is a rule's code or a path differs from the next in more than its words.
        if let Some(last) = setting
            .keys
            .last()
            .filter(|last| last.contains(|c: char| c.is_ascii_digit() || "./*".contains(c)))
        {
            keys.pop();
            keys.push(format!("#{last}"));
        }
        let place = places.entry((folder(&setting.file).to_owned(), keys)).or_default();
        place.entry(setting.value.to_lowercase()).or_default().push(setting);
    }
    places
}

/// The words of a key in lower case, however they are joined.
fn words(key: &str) -> String {
    WORD.found(key).join(" ").to_lowercase()
}

fn described(setting: &LintSetting, verb: &str) -> (String, String) {
    let key = setting.keys.last().map_or("it".into(), |key| format!("`{}`", text::one_line(key, 60)));
    (setting.file.clone(), format!("{key} {verb} `{}`", text::one_line(&setting.value, 60)))
}

/// The values at one place before and after, with what its keys say about them.
struct SettingChange<'a> {
    old: BTreeSet<&'a String>,
    new: BTreeSet<&'a String>,
    key: &'a str,
    /// `Some(true)` if switching it on exempts code, and `Some(false)` if that demands more.
    exempts: Option<bool>,
    /// It or a key above it lists what is exempt.
    is_exemption: bool,
    lists_checks: bool,
    /// Its key is the name of a rule, so that a small number is a level.
    is_rule: bool,
    has_upper_limit: bool,
}

impl<'a> SettingChange<'a> {
    fn of(keys: &'a [String], old: BTreeSet<&'a String>, new: BTreeSet<&'a String>) -> Self {
        let key = keys.last().map_or("", String::as_str);
        let is_rule = keys.iter().rev().nth(1).is_some_and(|outer| outer == "rules");
        SettingChange {
            old,
            new,
            key,
            exempts: if is_rule { Some(false) } else { exempts(key) },
            is_exemption: !is_rule && keys.iter().any(|key| exempts(key) == Some(true)),
            lists_checks: has_word(key, &LISTS_CHECKS) && key != "extends",
            is_rule,
            has_upper_limit: keys.iter().rev().take(2).any(|key| has_word(key, &UPPER_LIMIT)),
        }
    }

    fn loosens_by_gaining(&self, value: &str) -> bool {
        if let Some(level) = self.level(value) {
            return self.highest_level(&self.old).map_or(level == 0, |old| level < old || level == 0);
        }
        if let Ok(number) = value.parse::<f64>() {
            let mut earlier = self
                .old
                .iter()
                .filter_map(|old| old.parse::<f64>().ok())
                .filter(|old| !self.is_rule || *old > 2.0)
                .peekable();
            return match earlier.peek() {
                None => self.key.contains("line length") && number > USUAL_LINE_LENGTH,
                Some(_) if self.has_upper_limit => earlier.all(|old| number > old || number < 0.0),
                Some(_) => has_word(self.key, &LOWER_LIMIT) && earlier.all(|old| number < old),
            };
        }
        match value {
            "true" => self.exempts == Some(true),
            "false" => self.exempts == Some(false),
            _ if self.is_exemption => !self.old.iter().any(|old| old.as_str() != value && covers(old, value)),
            _ => LISTS_FILES.matches(self.key) && value.starts_with('!'),
        }
    }

    fn loosens_by_losing(&self, value: &str) -> bool {
        if let Some(level) = self.level(value) {
            return level > 1 && self.highest_level(&self.new).is_none();
        }
        if value.parse::<f64>().is_ok() {
            return self.key == "max warnings" && self.new.is_empty();
        }
        match value {
            "true" => self.exempts == Some(false),
            "false" => false,
            _ if self.is_exemption || self.new.iter().any(|new| covers(new, value)) => false,
            // With no list of files left, a tool takes them all.
            _ if LISTS_FILES.matches(self.key) => !self.new.is_empty() && !value.starts_with('!'),
            _ => has_word(self.key, &LISTS_CHECKS) || PRESET.matches(value),
        }
    }

    fn highest_level(&self, values: &BTreeSet<&String>) -> Option<u8> {
        values.iter().filter_map(|value| self.level(value)).max()
    }

    fn level(&self, value: &str) -> Option<u8> {
        match value {
            _ if self.is_exemption => None,
            "off" | "allow" | "ignore" | "skip" => Some(0),
            "none" if self.exempts == Some(false) || self.key == "default" => Some(0),
            "0" if self.is_rule => Some(0),
            "hint" | "info" | "information" | "silent" | "basic" => Some(1),
            "warn" | "warning" | "standard" => Some(2),
            "1" if self.is_rule => Some(2),
            "error" | "deny" | "strict" => Some(3),
            "2" if self.is_rule => Some(3),
            "forbid" => Some(4),
            _ => None,
        }
    }
}

/// The first telling word decides, as in `warn_unused_ignores`. "No" turns a demand around.
fn exempts(key: &str) -> Option<bool> {
    if key.starts_with('#') || key.starts_with("no emit") || key == "allow js" {
        return None;
    }
    let mut words = key.split(' ').skip_while(|word| !EXEMPTS.matches(word) && !DEMANDS.matches(word));
    match words.next()? {
        "no" => Some(words.next().is_some_and(|word| DEMANDS.matches(word))),
        word => Some(EXEMPTS.matches(word)),
    }
}

fn has_word(key: &str, pattern: &Pattern) -> bool {
    key.split(' ').any(|word| pattern.matches(word))
}

/// Whether a family of rules or a folder, such as `E` or `src/**`, takes in `narrow`.
fn covers(broad: &str, narrow: &str) -> bool {
    let start = broad.trim_end_matches(['*', '/', '.']);
    let is_part = |rest: &str| {
        start.is_empty() || rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_digit() || c == '/')
    };
    broad == "all" || narrow.strip_prefix(start).is_some_and(is_part)
}
