//! Flattens a tool's config file or options to keys and values, whatever the syntax.
//!
//! Only TOML is parsed strictly. JSON, JavaScript, YAML and INI are read by their brackets and indentation,
//! which is enough to see which value stands under which key.

use toml::Value;

use crate::toolchain::file_set::file_name;
use crate::toolchain::pattern::{Pattern, re, slice};

/// Settings that are nested more deeply are read as if they were at this depth.
const MOST_KEYS: usize = 16;

static TOKEN: Pattern = re(concat!(
    r#""(?:\\.|[^"\\\n])*"|'[^'\n]*'|`[^`]*`|//.*|/\*(?s:.*?)\*/|^[ \t]*import\b.*"#,
    r#"|[\[\]{}(),:;=]|[^\s\[\]{}(),:;="'`]+"#,
));
static COMMENT: Pattern = re(r"(?:\A|\s)[#;].*");
/// The group is the key that opens a line of YAML or INI.
static KEY: Pattern = re(r#"\A("[^"]*"|'[^']*'|[^\s:=\[{"'][^:=]*?)\s*(?:=|:(?:\s|\z))"#);

/// One value, with the keys that lead to it. Each item of a list is a setting of its own.
#[derive(Clone, Debug)]
pub struct LintSetting {
    pub file: String,
    pub keys: Vec<String>,
    pub value: String,
}

/// The settings of one file as they are gathered.
struct Flattened<'a> {
    file: &'a str,
    settings: Vec<LintSetting>,
}

pub fn settings_in(file: &str, text: &str) -> Vec<LintSetting> {
    let mut flat = Flattened { file, settings: Vec::new() };
    let name = file_name(file);
    let extension = name.rsplit('.').next().unwrap_or_default();
    if extension == "toml" {
        flat.toml(&mut Vec::new(), &Value::Table(text.parse().unwrap_or_default()));
    } else if name.ends_with("ignore") {
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '!'])) {
            flat.add(&["ignore".to_owned()], line);
        }
    } else if extension.contains("js") || extension.ends_with("ts") || text.trim_start().starts_with('{') {
        flat.bracketed(&[], text);
    } else {
        flat.indented(text);
    }
    flat.settings
}

/// The options of a command that is written in `file`.
pub fn options(file: &str, words: &[String], is_path: impl Fn(&str) -> bool) -> Vec<LintSetting> {
    let mut flat = Flattened { file, settings: Vec::new() };
    for (index, word) in words.iter().enumerate() {
        let next = words.get(index + 1).filter(|next| !next.starts_with('-'));
        let (key, value) = match word.split_once('=').unwrap_or((word, "")) {
            ("-A", _) => ("allow", next.map_or("", String::as_str)),
            ("-D", _) => ("deny", next.map_or("", String::as_str)),
            (option, "") if option.starts_with("-D") => ("deny", &option[2..]),
            // An option such as `--no-cache` is rarely about what is checked.
            (option, _)
                if !option.starts_with("--") || option.starts_with("--no-c") || option == "--no-fix" =>
            {
                continue;
            }
            (option, "") => (option, next.filter(|next| !is_path(next)).map_or("true", String::as_str)),
            assigned => assigned,
        };
        for item in value.split(',') {
            flat.add(&[key.trim_start_matches('-').to_owned()], item);
        }
    }
    flat.settings
}

impl Flattened<'_> {
    fn add(&mut self, keys: &[String], value: &str) {
        let value = unquoted(value);
        if !value.is_empty() {
            let keys = keys.iter().filter(|key| !key.is_empty()).take(MOST_KEYS).cloned().collect();
            self.settings.push(LintSetting { file: self.file.to_owned(), keys, value: value.to_owned() });
        }
    }

    fn toml(&mut self, keys: &mut Vec<String>, value: &Value) {
        match value {
            Value::Table(table) => {
                // A table that lists modules holds its settings once for each.
                let modules = table.get("module").and_then(Value::as_array).map_or(1, Vec::len);
                for (key, inner) in table {
                    keys.push(key.clone());
                    for _ in 0..if inner.is_bool() { modules } else { 1 } {
                        self.toml(keys, inner);
                    }
                    keys.pop();
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.toml(keys, item)),
            Value::String(text) => self.add(keys, text),
            other => self.add(keys, &other.to_string()),
        }
    }

    /// A word before `:` is a key, and so is the name of a call such as `globalIgnores([…])`.
    fn bracketed(&mut self, outer: &[String], text: &str) {
        let mut tokens = TOKEN.found(text);
        tokens.retain(|token| {
            !["//", "/*", "import "].iter().any(|start| token.trim_start().starts_with(start))
        });
        // The last key is that of the innermost open bracket, and is empty until one is read.
        let mut keys = [outer, &[String::new()]].concat();
        for (index, token) in tokens.iter().enumerate() {
            let next = tokens.get(index + 1).copied().unwrap_or_default();
            let last = keys.len() - 1;
            match *token {
                "{" | "[" | "(" => keys.push(String::new()),
                "}" | "]" | ")" => keys.truncate(last.max(outer.len() + 1)),
                "," | ";" => keys[last].clear(),
                ":" | "=" => {}
                _ if next == ":" || next == "(" && token.contains("gnore") => {
                    keys[last] = unquoted(token).to_owned()
                }
                _ => self.add(&keys[..keys.len().min(2 * MOST_KEYS)], token),
            }
        }
    }

    fn indented(&mut self, text: &str) {
        // Each key is listed with its indentation. A section is outside them all.
        let mut open: Vec<(usize, String)> = Vec::new();
        let mut section = String::new();
        for line in text.lines() {
            let line =
                COMMENT.hits(line).first().map_or(line, |comment| slice(line, &(0..comment.whole.start)));
            let content = line.trim_start_matches([' ', '\t']).trim_start_matches("- ").trim();
            if content.is_empty() {
                continue;
            }
            if let Some(name) = line.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                name.trim_start_matches("tool:").clone_into(&mut section);
                open.clear();
                continue;
            }
            let depth = line.trim_end().len() - content.len();
            while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            let mut value = content;
            if let Some(key) = KEY.hits(content).first() {
                open.push((depth, unquoted(slice(content, &key.group)).to_owned()));
                value = slice(content, &(key.whole.end..content.len())).trim();
            }
            let keys: Vec<String> = [&section]
                .into_iter()
                .chain(open.iter().map(|(_, key)| key))
                .take(MOST_KEYS)
                .cloned()
                .collect();
            if value.starts_with(['[', '{']) {
                self.bracketed(&keys, value);
            } else {
                value.split([',', ' ']).for_each(|item| self.add(&keys, item));
            }
        }
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', '`'])
}
