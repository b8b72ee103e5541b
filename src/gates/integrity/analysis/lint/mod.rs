//! Finds where the settings of a linter or type checker were loosened.
//!
//! No tool is known by itself. A command is followed to the programs that it runs, and each program's name
//! leads to its settings: its options, the files named after it, and its sections of shared files.
//! `config_text` flattens them all to keys and values, and `strictness` tells from the words in a key which
//! way a change goes.

mod config_text;
mod strictness;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use self::config_text::{LintSetting, options, settings_in};
use super::finding::{Finding, FindingKind};
use super::runner::{self, ScriptStep, is_idle};
use super::test_side::is_test_side;
use crate::text;
use crate::toolchain::file_set::{FileSet, file_name, folder, is_vendored, join};
use crate::toolchain::pattern::{Pattern, re};

const SHARED_FILES: [&str; 5] = ["pyproject.toml", "setup.cfg", "tox.ini", "package.json", "Cargo.toml"];
const PRE_COMMIT: &str = ".pre-commit-config.yaml";
/// These tools pass over the config files in folders below the one that they are given.
const READS_ONE_FOLDER: [&str; 5] = ["tsc", "mypy", "flake8", "pyright", "golangci"];
const MOST_NAMED: usize = 5;

static MAY_BE_CONFIG: Pattern = re(concat!(
    r"\.(?:toml|ini|cfg|conf|ya?ml|json[c5]?|neon)$|(?:rc|ignore)$|(?:rc|[.-]config)\.[cm]?[jt]s$",
    r"|(?:^|/)\.[\w-]+$",
));
/// Words that start a tool, or tell it what to do, and name none.
static NO_TOOL: Pattern = re(concat!(
    r"\A(?:python[\d.]*|uvx?|poetry|pdm|hatch|pip\w*|npx|npm|pnpm|yarn|bunx?|node|cargo|bundle|env|xargs|git|find",
    r"|make|run|exec|check|format|lint|tool)\z|\A.{0,2}\z",
));
/// What may follow a tool's name in the name of its file or section.
static AFTER_NAME: Pattern = re(r"\A(?:\z|rc\b|c?onfig\b|ignore\z|[._-])");
static HOOK_ID: Pattern = re(r#"^[ \t-]*id:\s*["']?([\w-]+)"#);
/// Tools that read the settings of another.
const ALSO_READS: [(&str, &str); 6] = [
    ("clippy", "lints"),
    ("vue-tsc", "tsc"),
    ("next", "eslint"),
    ("basedpyright", "pyright"),
    ("golangci-lint", "golangci"),
    ("dmypy", "mypy"),
];

/// Whether the file is needed to judge a change to `changed`.
pub fn is_needed_for_lints(path: &str, changed: &BTreeSet<&str>) -> bool {
    let is_near = !path.contains('/') || changed.contains(path);
    let may_be_config = is_near && MAY_BE_CONFIG.matches(path) && !file_name(path).contains("lock");
    !is_vendored(path) && (runner::is_config(path) || may_be_config)
}

/// One finding for each file in which the tools behind `commands` were made to accept more.
pub fn loosened_lints(before: &FileSet, after: &FileSet, commands: &[String]) -> Vec<Finding> {
    let mut changes: BTreeMap<String, (&String, BTreeSet<String>)> = BTreeMap::new();
    for command in commands {
        let old = LintRun::of(before, command);
        let new = LintRun::of(after, command);
        let mut found = Vec::from_iter(old.step_lost_in(&new));
        for tool in old.tools.intersection(&new.tools) {
            found.extend(strictness::loosened(&old.settings_of(tool), &new.settings_of(tool)));
        }
        for (file, what) in found.into_iter().filter(|(file, _)| before.text(file) != after.text(file)) {
            changes.entry(file).or_insert((command, BTreeSet::new())).1.insert(what);
        }
    }
    let mut findings = Vec::new();
    for (file, (command, all)) in changes {
        let mut named: Vec<String> = all.iter().take(MOST_NAMED).cloned().collect();
        if all.len() > MOST_NAMED {
            named.push(format!("and {} more", all.len() - MOST_NAMED));
        }
        let what =
            format!("the guardrail `{}` was loosened: {}", text::one_line(command, 100), named.join(", "));
        findings.push(Finding::in_file(FindingKind::LintLoosened, &file, what));
    }
    findings
}

/// What one command runs in one tree.
struct LintRun<'a> {
    tree: &'a FileSet,
    steps: Vec<ScriptStep>,
    tools: BTreeSet<String>,
}

impl<'a> LintRun<'a> {
    fn of(tree: &'a FileSet, command: &str) -> Self {
        let mut steps = runner::steps_of(tree, command);
        steps.retain(|step| !is_idle(&step.line()));
        let tools = steps.iter().flat_map(|step| tools_in(step, tree)).collect();
        LintRun { tree, steps, tools }
    }

    /// A tool whose failure no longer counts, with no other in its place.
    fn step_lost_in(&self, new: &LintRun) -> Option<(String, String)> {
        let [was, is] = [self, new].map(|run| {
            let counted = run.steps.iter().filter(|step| !step.command.failure_ignored);
            counted
                .filter_map(|step| Some((tools_in(step, run.tree).into_iter().next()?, step)))
                .collect::<BTreeMap<_, _>>()
        });
        if is.keys().any(|tool| !was.contains_key(tool)) {
            return None;
        }
        let (tool, step) = was.iter().find(|(tool, _)| !is.contains_key(*tool))?;
        Some((step.file.clone(), format!("`{tool}` can no longer make it fail")))
    }

    fn settings_of(&self, tool: &str) -> Vec<LintSetting> {
        let mut settings = Vec::new();
        let mut named_paths = BTreeSet::new();
        for step in self.steps.iter().filter(|step| tools_in(step, self.tree).iter().any(|name| name == tool))
        {
            let words = &step.command.words;
            named_paths.insert(step.folder.clone());
            settings.extend(options(&step.file, words, |word| is_path(word, step, self.tree)));
            named_paths.extend(
                words.iter().filter_map(|word| word.rsplit('=').next()).map(|word| join(&step.folder, word)),
            );
        }
        for (path, text) in self.tree.texts().filter(|(path, _)| MAY_BE_CONFIG.matches(path)) {
            let name = file_name(path);
            let is_a_sample = is_test_side(path) && path.contains("fixtures/");
            let is_in_reach = !READS_ONE_FOLDER.contains(&tool)
                || named_paths.iter().any(|named| named == path || named == folder(path));
            if is_a_sample || !is_in_reach {
                continue;
            }
            if SHARED_FILES.contains(&name) {
                settings.extend(
                    settings_in(path, text).into_iter().filter_map(|setting| own_part(setting, tool)),
                );
            } else if is_named_after(name, tool) || named_paths.contains(path) {
                let all = settings_in(path, text).into_iter();
                settings.extend(all.map(|setting| own_part(setting.clone(), tool).unwrap_or(setting)));
            }
        }
        settings
    }
}

/// The words of a command that may name a tool, in order.
fn tools_in(step: &ScriptStep, tree: &FileSet) -> Vec<String> {
    let mut tools = Vec::new();
    for word in &step.command.words {
        let name = file_name(word).split('@').next().unwrap_or_default();
        // A variable that was not filled in, such as `$(RUFF)`, is usually named after its tool.
        let name = name.trim_matches(['$', '(', ')', '{', '}']).to_lowercase();
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if word.starts_with('-') && !tools.is_empty() {
            break;
        }
        if is_name
            && !word.starts_with('-')
            && !NO_TOOL.matches(&name)
            && !tree.has_folder(&join(&step.folder, word))
        {
            tools.push(name);
        }
    }
    if tools.iter().any(|tool| tool == "pre-commit") {
        let hooks = HOOK_ID.found(tree.text(PRE_COMMIT).unwrap_or_default());
        tools.extend(hooks.into_iter().map(|id| id.trim_end_matches("-check").to_owned()));
    }
    for (tool, other) in ALSO_READS {
        if tools.iter().any(|name| name == tool) {
            tools.push(other.to_owned());
        }
    }
    tools
}

fn is_path(word: &str, step: &ScriptStep, tree: &FileSet) -> bool {
    word == "." || word.starts_with("./") || tree.has_path(&join(&step.folder, word))
}

fn is_named_after(name: &str, tool: &str) -> bool {
    let name = name.trim_start_matches('.').to_lowercase();
    name.strip_prefix(tool).is_some_and(|rest| AFTER_NAME.matches(rest))
}

/// The setting as the tool's own file would have it, if it is in a section of the tool's.
fn own_part(mut setting: LintSetting, tool: &str) -> Option<LintSetting> {
    let start = usize::from(setting.keys.first().is_some_and(|key| key == "tool" || key == "workspace"));
    let section = setting.keys.get(start)?;
    if !is_named_after(section, tool) {
        return None;
    }
    // A section such as `[mypy-tests.*]` says where its settings apply.
    let is_scoped = section.strip_prefix(tool).is_some_and(|rest| rest.starts_with(['-', '.']));
    setting.keys.drain(..start + usize::from(!is_scoped));
    Some(setting)
}
