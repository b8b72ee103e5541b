//! A path, glob, regular expression or class name by which a runner picks files.

use regex::Regex;

use crate::toolchain::file_set::{folder, join};

pub struct Selector {
    text: String,
    /// Runners differ in how they read it, so each reading is tried.
    readings: Vec<Regex>,
}

impl Selector {
    /// The value of a key or option, which is a regular expression if Jest's name for it says so.
    pub fn of_setting(name: &str, text: &str) -> Self {
        if name.contains("Pattern") || name.contains("Regex") {
            Selector::regex(text)
        } else {
            Selector::new(text)
        }
    }

    pub fn regex(text: &str) -> Self {
        let mut selector = Selector::new(text);
        selector.readings.extend(Regex::new(tidy(text).replace(r"\\", r"\").trim_start_matches('/')));
        selector
    }

    /// A selector that may match at any depth.
    pub fn new(text: &str) -> Self {
        let text = tidy(text);
        let mut readings = vec![format!(r"(?:^|/){}(?:/|$|\.\w+$)", glob(text.trim_matches('/')))];
        if !text.contains('/') {
            readings.push(format!(r"(?:^|/){}\.\w+$", glob(&text.replace('.', "/"))));
        }
        Selector::from(text, &readings)
    }

    /// A selector that starts at the runner's folder.
    pub fn rooted(text: &str) -> Self {
        let text = tidy(text).trim_end_matches('/');
        let reading = if text == "." { String::new() } else { format!("^{}(?:/|$|\\.)", glob(text)) };
        Selector::from(text, &[reading])
    }

    /// A selector that must match all of a path.
    pub fn whole(text: &str) -> Self {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        Selector::from(text, &[format!("^{}$", glob(text))])
    }

    fn from(text: &str, readings: &[String]) -> Self {
        Selector {
            text: text.to_owned(),
            readings: readings.iter().filter_map(|r| Regex::new(r).ok()).collect(),
        }
    }

    pub fn matches(&self, path: &str) -> bool {
        self.readings.iter().any(|reading| reading.is_match(path))
    }

    /// Whether it matches `path` by the file's name, and not just by its folder.
    pub fn picks_by_name(&self, path: &str) -> bool {
        self.matches(path) && !self.matches(&join(folder(path), "_"))
    }

    /// Whether it names exactly `path`.
    pub fn is(&self, path: &str) -> bool {
        self.text == path
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

pub fn any_matches(selectors: &[Selector], path: &str) -> bool {
    selectors.iter().any(|selector| selector.matches(path))
}

fn tidy(text: &str) -> &str {
    match text.trim_start_matches("<rootDir>/").trim_start_matches("./").trim_end_matches(".class") {
        "" | "." | "<rootDir>" => "**",
        text => text,
    }
}

/// A glob as a regular expression. `globset` lacks the `?(a|b)` forms that JavaScript runners use.
fn glob(mut rest: &str) -> String {
    let mut regex = String::new();
    let mut closers = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (taken, piece) = match first {
            _ if rest.starts_with("**/") => (3, "(?:.*/)?".to_owned()),
            _ if rest.starts_with("**") => (2, ".*".to_owned()),
            '?' | '*' | '+' | '@' if rest[1..].starts_with('(') => {
                closers.push(format!("){first}").replace('@', ""));
                (2, "(?:".to_owned())
            }
            '{' | '(' => {
                closers.push(")".to_owned());
                (1, "(?:".to_owned())
            }
            '}' | ')' => (1, closers.pop().unwrap_or_default()),
            ',' | '|' if !closers.is_empty() => (1, "|".to_owned()),
            '*' => (1, "[^/]*".to_owned()),
            '?' => (1, "[^/]".to_owned()),
            '[' | ']' | '-' => (1, first.to_string()),
            _ => (first.len_utf8(), regex::escape(&first.to_string())),
        };
        regex.push_str(&piece);
        rest = &rest[taken..];
    }
    regex
}
