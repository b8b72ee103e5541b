//! Follows a project's `test` script or target down to the programs that it runs.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::entry_point::EntryPoint;
use super::packages::{self, ScriptCall};
use super::step::{ScriptStep, program_of};
use crate::toolchain::exit_status::reached_commands;
use crate::toolchain::file_set::{FileSet, file_name, folder, join};
use crate::toolchain::make::{JUSTFILES, MAKEFILES, MakeDialect, Makefile, RecipeLine};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runners::NodeWorkspaces;
use crate::toolchain::variables::with_variables_filled;

/// How many scripts or calls of make may stand between one another.
pub const MAX_CALLS: usize = 32;
/// How many commands one entry may lead through.
pub const MAX_COMMANDS: usize = 10_000;
/// This key sorts first, so that a finding names the command that the run pinned.
const PINNED: &str = "";

static TEST_SCRIPT: Pattern =
    re(r"(?:^|/)(?:(?:run[-_]?)?tests?\.(?:sh|bash)|(?:scripts?|bin)/tests?|run[-_]?tests)$");
/// Where scripts without an extension are kept.
static SCRIPT_FOLDER: Pattern = re(r"\A(?:scripts?|bin|ci|tools|hack)/[^./]+\z");
static SHELL_SHEBANG: Pattern = re(r"\A#!.*\b(?:ba|da|z|k)?sh\b");
static STRICT_SHEBANG: Pattern = re(r"\A#!.* -[a-z]*e");
static TOX_COMMANDS: Pattern = re(r"^commands\s*=(.*(?:\n[ \t]+.*)*)");

pub fn is_recipe_file(path: &str) -> bool {
    let name = file_name(path);
    MAKEFILES.contains(&name)
        || JUSTFILES.contains(&name)
        || matches!(name, "package.json" | "tox.ini")
        || [".sh", ".bash", ".mk"].iter().any(|ending| name.ends_with(ending))
        || TEST_SCRIPT.matches(path)
        || SCRIPT_FOLDER.matches(path)
}

/// Every entry of the tree, under a key that stays the same while the entry does.
pub fn entries(tree: &FileSet, test_command: Option<&str>) -> BTreeMap<String, EntryPoint> {
    let mut entries = BTreeMap::new();
    if let Some(line) = test_command {
        let mut walk = Walk::new(tree);
        let steps = walk.script("", "", line, false);
        entries.insert(PINNED.to_owned(), EntryPoint::new(line, walk.files, steps, walk.is_cut_short, tree));
    }
    for (path, _) in tree.texts() {
        let name = file_name(path);
        let home = folder(path);
        let calls: &[&str] = match name {
            "package.json" => &["npm test"],
            "tox.ini" => &["tox"],
            _ if first_of(tree, home, &MAKEFILES).as_deref() == Some(path) => {
                &["make test", "make tests", "make check"]
            }
            _ if JUSTFILES.contains(&name) => &["just test"],
            _ if TEST_SCRIPT.matches(path) => &[path],
            _ => &[],
        };
        for call in calls {
            let home = if *call == path { "" } else { home };
            let words: Vec<String> = call.split(' ').map(String::from).collect();
            let mut walk = Walk::new(tree);
            if let Some(steps) = walk.follow(home, &words) {
                entries.insert(
                    join(home, call),
                    EntryPoint::new(call, walk.files, steps, walk.is_cut_short, tree),
                );
            }
        }
    }
    entries
}

/// The programs that a command line leads to.
pub fn steps_of(tree: &FileSet, line: &str) -> Vec<ScriptStep> {
    Walk::new(tree).script("", "", line, false)
}

/// Commands in a TOML file are not followed, but they show that tox is still set up.
pub fn has_tox_in_toml(tree: &FileSet, home: &str) -> bool {
    tree.has(&join(home, "tox.toml"))
        || tree.text(&join(home, "pyproject.toml")).is_some_and(|text| text.contains("[tool.tox"))
}

fn first_of(tree: &FileSet, folder: &str, names: &[&str]) -> Option<String> {
    names.iter().map(|name| join(folder, name)).find(|path| tree.has(path))
}

fn ignore_failures(steps: &mut [ScriptStep]) {
    for step in steps {
        step.command.failure_ignored = true;
    }
}

/// The state of following one entry point.
struct Walk<'a> {
    tree: &'a FileSet,
    /// The calls that led here, so that a cycle ends.
    trail: Vec<(String, Vec<String>)>,
    /// The files that were read on the way.
    files: Vec<String>,
    makefiles: HashMap<String, Rc<Makefile>>,
    commands_left: usize,
    is_cut_short: bool,
}

impl<'a> Walk<'a> {
    fn new(tree: &'a FileSet) -> Self {
        Walk {
            tree,
            trail: Vec::new(),
            files: Vec::new(),
            makefiles: HashMap::new(),
            commands_left: MAX_COMMANDS,
            is_cut_short: false,
        }
    }

    fn read(&mut self, file: &str) -> Option<&'a str> {
        let text = self.tree.text(file)?;
        self.files.push(file.to_owned());
        Some(text)
    }

    /// The steps of the recipe that `words` call, if they call one.
    fn follow(&mut self, home: &str, words: &[String]) -> Option<Vec<ScriptStep>> {
        let call = (home.to_owned(), words.to_vec());
        self.is_cut_short |= self.trail.len() > MAX_CALLS;
        if self.is_cut_short || self.trail.contains(&call) {
            return None;
        }
        self.trail.push(call);
        let steps = self.expand(home, words);
        self.trail.pop();
        steps
    }

    fn expand(&mut self, home: &str, words: &[String]) -> Option<Vec<ScriptStep>> {
        let words: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| word.contains('=') || matches!(*word, "exec" | "env" | "time" | "cross-env"))
            .collect();
        let (program, rest) = words.split_first()?;
        let names = || rest.iter().copied().filter(|word| !word.starts_with('-') && !word.contains('='));
        match *program {
            "make" | "$(MAKE)" | "${MAKE}" => {
                let moved = rest.iter().skip_while(|word| **word != "-C").nth(1).copied();
                let file = first_of(self.tree, &join(home, moved.unwrap_or(".")), &MAKEFILES)?;
                self.targets(&file, MakeDialect::Make, names().filter(|name| Some(*name) != moved))
            }
            "just" => {
                self.targets(&first_of(self.tree, home, &JUSTFILES)?, MakeDialect::Just, names().take(1))
            }
            "npm" | "pnpm" | "yarn" | "bun" if *program != "bun" || rest.first() == Some(&"run") => {
                let call = ScriptCall::of(program, rest, home, self.tree)?;
                let scripts =
                    call.folders.iter().map(|home| self.package_script(home, call.name, &call.extra));
                let steps = scripts.flatten().reduce(|all, more| all.into_iter().chain(more).collect());
                self.read(&join(home, "package.json"));
                self.read(&join(home, NodeWorkspaces::PNPM_LIST));
                steps
            }
            "run-s" | "run-p" | "npm-run-all" => Some(
                names()
                    .map(|name| self.package_script(home, name, &[]))
                    .collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect(),
            ),
            "tox" => {
                let file = join(home, "tox.ini");
                let lines = TOX_COMMANDS.found(self.read(&file)?).first()?.lines();
                Some(lines.flat_map(|line| self.recipe_line(&file, line)).collect())
            }
            "sh" | "bash" if rest.contains(&"-c") => {
                let file = self.files.last().cloned().unwrap_or_default();
                let script = rest.iter().skip_while(|word| **word != "-c").nth(1)?;
                Some(self.script(&file, home, script, rest.contains(&"-e")))
            }
            "sh" | "bash" | "dash" | "zsh" | "." | "source" => {
                let is_strict = rest.iter().any(|word| word.starts_with("-e"));
                self.shell_script(home, names().next()?, is_strict)
            }
            path => {
                let text = self.tree.text(&join(home, path))?;
                let is_shell = SHELL_SHEBANG.matches(text) || !text.starts_with("#!") && is_recipe_file(path);
                if is_shell { self.shell_script(home, path, false) } else { None }
            }
        }
    }

    fn shell_script(&mut self, home: &str, path: &str, is_strict: bool) -> Option<Vec<ScriptStep>> {
        let file = join(home, path);
        let text = self.read(&file)?;
        let script = with_variables_filled(text);
        Some(self.script(&file, home, &script, is_strict || STRICT_SHEBANG.matches(text)))
    }

    fn package_script(&mut self, home: &str, name: &str, extra: &[&str]) -> Option<Vec<ScriptStep>> {
        let file = join(home, "package.json");
        self.read(&file)?;
        let package = packages::manifest(self.tree, home)?;
        let script = package.get("scripts")?.get(name)?.as_str()?;
        Some(self.script(&file, home, &format!("{script} {}", extra.join(" ")), false))
    }

    fn targets<'n>(
        &mut self,
        file: &str,
        dialect: MakeDialect,
        names: impl Iterator<Item = &'n str>,
    ) -> Option<Vec<ScriptStep>> {
        let own = self.read(file)?;
        if !self.makefiles.contains_key(file) {
            let makefile =
                Makefile::parse(own, dialect, |name| self.read(&join(folder(file), name)).map(String::from));
            self.makefiles.insert(file.to_owned(), makefile.into());
        }
        let makefile = self.makefiles.get(file)?.clone();
        let mut steps = Vec::new();
        for recipe in makefile.recipes(&names.collect::<Vec<_>>())? {
            if recipe.first().is_some_and(|line| line.starts_with("#!")) {
                steps.extend(self.script(file, folder(file), &recipe.join("\n"), false));
            } else {
                steps.extend(recipe.iter().flat_map(|line| self.recipe_line(file, line)));
            }
        }
        if makefile.ignores_errors {
            ignore_failures(&mut steps);
        }
        Some(steps)
    }

    fn recipe_line(&mut self, file: &str, line: &str) -> Vec<ScriptStep> {
        let line = RecipeLine::parse(line);
        let mut steps = self.script(file, folder(file), line.script, false);
        if line.failure_ignored {
            ignore_failures(&mut steps);
        }
        steps
    }

    fn script(&mut self, file: &str, home: &str, script: &str, is_strict: bool) -> Vec<ScriptStep> {
        let mut home = home.to_owned();
        let mut steps = Vec::new();
        let commands = reached_commands(script, is_strict, &mut self.commands_left);
        self.is_cut_short |= commands.is_none();
        for command in commands.unwrap_or_default() {
            if let [cd, to] = command.words.as_slice()
                && cd == "cd"
            {
                let moved = join(&home, to);
                if self.tree.has_folder(&moved) {
                    home = moved;
                }
            } else if let Some(mut inner) = self.follow(&home, &command.words) {
                if command.failure_ignored {
                    ignore_failures(&mut inner);
                }
                steps.append(&mut inner);
            } else {
                if let Some(program) = program_of(&command.words.join(" ")) {
                    self.read(&join(&home, program));
                }
                steps.push(ScriptStep { file: file.to_owned(), folder: home.clone(), command });
            }
        }
        steps
    }
}
