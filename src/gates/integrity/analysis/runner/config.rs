//! The tests that a runner's config file leaves out.

use std::collections::BTreeSet;

use super::arguments::RunnerArguments;
use crate::gates::integrity::analysis::language::Language;
use crate::os::shell::sh_words;
use crate::text;
use crate::toolchain::file_set::{FileSet, folder, within};
use crate::toolchain::pattern::{Pattern, re, slice};
use crate::toolchain::runner::{ConfigFormat, Ecosystem};
use crate::toolchain::runners;
use crate::toolchain::selector::{Selector, any_matches};

/// A bracketed list, XML elements, or a line with the indented lines or list items below it.
static VALUE: Pattern = re(concat!(
    r#"\A\s*(?:\[(?:"[^"\n]*"|'[^'\n]*'|[^\]])*\]|\([^)]*\)|(?:<\w+>[^<]*</\w+>\s*)+|"""(?s:.*?)""""#,
    r#"|(?:(?:"[^"\n]*"|'[^'\n]*')(?:,[ \t]*)?)+|.*(?:\n[ \t]*-.*|\n[ \t]+[^=\n]*$)*)"#,
));
static QUOTED: Pattern = re(r#""""((?s:.*?))"""|"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|<\w+>([^<]+)</"#);

/// What one config file says.
pub struct RunnerConfig {
    pub file: String,
    ecosystem: Ecosystem,
    /// Its runner has tests of its own, beside those of the project's main runner.
    pub runs_in_browser: bool,
    /// The settings that narrow the run in some other way than by file.
    pub switches: Vec<String>,
    /// A file must match some selector of every list.
    included: Vec<Vec<Selector>>,
    excluded: Vec<Selector>,
}

pub fn is_config_file(path: &str) -> bool {
    // Go keeps its settings in test files, which are read when they change.
    runners::may_be_named_config(path)
        || runners::config_at(path).is_some_and(|(_, format)| format.ecosystem != Ecosystem::Go)
}

impl RunnerConfig {
    /// The config files that runners read of their own accord.
    pub fn all_in(tree: &FileSet) -> Vec<RunnerConfig> {
        let configs = tree.texts().filter_map(|(path, _)| {
            let (runner, format) = runners::config_at(path)?;
            Some(RunnerConfig {
                runs_in_browser: runner.runs_in_browser,
                ..RunnerConfig::read(format, path, tree)?
            })
        });
        configs.collect()
    }

    /// `None` if the file's text is not at hand.
    pub fn read(format: &ConfigFormat, path: &str, tree: &FileSet) -> Option<Self> {
        let mut text = tree.text(path)?.to_owned();
        for hit in format.noise.hits(&text).into_iter().rev() {
            text.replace_range(hit.whole, "\n");
        }
        let text = format.section.found(&text).join("\n");
        let switches = format.switch.found(&text).into_iter().map(|switch| text::one_line(switch, 80));
        let mut config = RunnerConfig {
            file: path.to_owned(),
            ecosystem: format.ecosystem,
            runs_in_browser: false,
            switches: switches.collect(),
            included: Vec::new(),
            excluded: Vec::new(),
        };

        let included = values(&format.include, &text);
        for key in included.iter().map(|(key, _)| *key).collect::<BTreeSet<_>>() {
            let patterns =
                included.iter().filter(|(other, _)| *other == key).flat_map(|(_, value)| items(value));
            let (negated, wanted): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.starts_with('!'));
            config
                .excluded
                .extend(negated.iter().map(|pattern| Selector::new(pattern.trim_start_matches('!'))));
            if !wanted.is_empty() {
                config
                    .included
                    .push(wanted.into_iter().map(|text| Selector::of_setting(key, text)).collect());
            }
        }
        for (key, value) in values(&format.exclude, &text) {
            config.excluded.extend(items(value).into_iter().map(|text| Selector::of_setting(key, text)));
        }
        if let Some((key, syntax)) = &format.arguments {
            for (_, value) in values(key, &text) {
                let is_quoted = value.starts_with(['[', '"', '\'']);
                let line =
                    if is_quoted { items(value).join(" ").replace("\\\"", "\"") } else { value.to_owned() };
                let words = sh_words(&line).unwrap_or_default();
                let arguments = RunnerArguments::parse(syntax, &words, folder(path), tree);
                config.switches.extend(arguments.filters);
                config.excluded.extend(arguments.excluded);
            }
        }
        Some(config)
    }

    /// Whether it governs the test file at `path`.
    pub fn governs(&self, path: &str) -> bool {
        let home = folder(&self.file)
            .trim_end_matches(".mvn")
            .trim_end_matches(".cargo")
            .trim_end_matches(".config");
        Language::of(path).is_some_and(|language| language.ecosystem == self.ecosystem)
            && within(home.trim_end_matches('/'), path).is_some()
    }

    /// Whether it asks for files named like `path`, whatever the runner's habit.
    pub fn has_glob_for(&self, path: &str) -> bool {
        let mut selectors = self.included.iter().flatten();
        within(folder(&self.file), path).is_some_and(|path| selectors.any(|paths| paths.picks_by_name(path)))
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        let Some(relative) = within(folder(&self.file), path) else { return false };
        self.governs(path)
            && (any_matches(&self.excluded, relative)
                || !self.included.iter().all(|list| any_matches(list, relative)))
    }
}

/// Each occurrence of `key` with the value that follows it.
fn values<'a>(key: &Pattern, text: &'a str) -> Vec<(&'a str, &'a str)> {
    let value = |end| VALUE.found(slice(text, &(end..text.len()))).first().map_or("", |value| value.trim());
    key.hits(text).iter().map(|hit| (slice(text, &hit.whole).trim(), value(hit.whole.end))).collect()
}

/// The quoted parts of a value, or its words if it has none and is no expression.
fn items(value: &str) -> Vec<&str> {
    let mut items = QUOTED.found(value);
    if items.is_empty() && !value.starts_with(['[', '(']) && !value.ends_with(',') {
        items.extend(value.split_whitespace().filter(|word| *word != "-"));
    }
    items.retain(|item| !item.is_empty());
    items
}
