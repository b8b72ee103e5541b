//! Reads the rules of a Makefile or a justfile.
//!
//! Both branches of a conditional are read, and only variables with a plain value are filled in.
//! That is enough to tell whether a target exists, and which lines making it would run.

use std::collections::{HashMap, HashSet};

use super::pattern::{Pattern, re};
use super::variables::with_variables_filled;

/// The names are in the order in which make looks for them.
pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
pub const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const CONDITIONALS: [&str; 6] = ["ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"];

/// The group lists the files.
static INCLUDE: Pattern = re(r"^ *[-s]?include[ \t]([^#\n]*)");
/// What follows the colon in `test: FLAGS = -v`, which is no rule.
static TARGET_VARIABLE: Pattern = re(r"\A:?\s*(?:(?:export|override|private)\s+)*[\w.-]*\s*[:?+!]*=");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MakeDialect {
    Make,
    /// The words after a target are its parameters.
    Just,
}

pub struct Makefile {
    rules: HashMap<String, MakeRule>,
    /// The names that a justfile gives to other recipes.
    aliases: HashSet<String>,
    pub ignores_errors: bool,
}

#[derive(Default)]
struct MakeRule {
    prerequisites: Vec<String>,
    /// The target's last recipe, which overrides any before it.
    recipe: Vec<String>,
    needs_argument: bool,
}

/// The line that opens a rule.
struct RuleHead<'a> {
    targets: Vec<&'a str>,
    needs_argument: bool,
    prerequisites: &'a str,
    /// The command that follows a semicolon on the same line.
    inline_recipe: &'a str,
}

/// One line of a recipe, which has a shell to itself.
pub struct RecipeLine<'a> {
    pub script: &'a str,
    pub failure_ignored: bool,
}

impl Makefile {
    /// `read_included` gives the text of a file by the name that an `include` line has for it.
    pub fn parse(
        text: &str,
        dialect: MakeDialect,
        read_included: impl FnMut(&str) -> Option<String>,
    ) -> Self {
        let text = with_variables_filled(&with_includes(text, read_included));
        let mut rules: HashMap<String, MakeRule> = HashMap::new();
        let mut aliases = HashSet::new();
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            if dialect == MakeDialect::Just {
                aliases.extend(alias(line).map(String::from));
            }
            let Some(head) = RuleHead::parse(line, dialect) else { continue };
            let mut recipe = vec![head.inline_recipe.trim().to_owned()];
            while let Some(line) = lines.next_if(|line| continues_recipe(line, dialect)) {
                if line.starts_with([' ', '\t']) {
                    recipe.push(line.trim().to_owned());
                }
            }
            recipe.retain(|line| !line.is_empty());
            for target in head.targets {
                let rule = rules.entry(target.to_owned()).or_default();
                rule.prerequisites.extend(head.prerequisites.split_whitespace().map(String::from));
                rule.needs_argument = head.needs_argument;
                if !recipe.is_empty() {
                    rule.recipe.clone_from(&recipe);
                }
            }
        }
        Makefile { rules, aliases, ignores_errors: text.lines().any(ignores_errors) }
    }

    /// Whether `target` can be made with no further argument.
    pub fn can_make(&self, target: &str) -> bool {
        self.aliases.contains(target) || self.rules.get(target).is_some_and(|rule| !rule.needs_argument)
    }

    /// The recipes that making `goals` runs, in order and each once. `None` if a goal has no rule.
    pub fn recipes(&self, goals: &[&str]) -> Option<Vec<&[String]>> {
        if !goals.iter().all(|goal| self.rules.contains_key(*goal)) {
            return None;
        }
        let mut recipes = Vec::new();
        let mut seen = HashSet::new();
        let mut pending: Vec<(&str, bool)> = goals.iter().rev().map(|goal| (*goal, false)).collect();
        while let Some((target, is_ready)) = pending.pop() {
            let Some(rule) = self.rules.get(target) else { continue };
            if is_ready {
                recipes.push(rule.recipe.as_slice());
            } else if seen.insert(target) {
                pending.push((target, true));
                pending.extend(rule.prerequisites.iter().rev().map(|name| (name.as_str(), false)));
            }
        }
        Some(recipes)
    }
}

impl<'a> RuleHead<'a> {
    fn parse(line: &'a str, dialect: MakeDialect) -> Option<Self> {
        let (left, right) = line.split('#').next()?.split_once(':')?;
        let is_rule = match dialect {
            MakeDialect::Make => {
                // An indented line with a parenthesis is a conditional, or a call such as `$(info a: b)`.
                let is_call = line.starts_with(' ') && left.contains('(');
                !(line.starts_with('\t') || is_call || left.contains('=') || TARGET_VARIABLE.matches(right))
            }
            MakeDialect::Just => !line.starts_with([' ', '\t']) && !right.starts_with('='),
        };
        if !is_rule {
            return None;
        }
        let mut targets: Vec<&str> = left.trim_start_matches('@').split_whitespace().collect();
        let mut needs_argument = false;
        if dialect == MakeDialect::Just {
            needs_argument =
                targets.get(1).is_some_and(|first| !first.starts_with('*') && !first.contains('='));
            targets.truncate(1);
        }
        let (prerequisites, inline_recipe) = right.split_once(';').unwrap_or((right, ""));
        Some(RuleHead { targets, needs_argument, prerequisites, inline_recipe })
    }
}

impl<'a> RecipeLine<'a> {
    pub fn parse(line: &'a str) -> Self {
        let script = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let failure_ignored = line.strip_suffix(script).is_some_and(|prefix| prefix.contains('-'));
        RecipeLine { script, failure_ignored }
    }
}

/// The files that `text` includes at any depth, each once, and then `text`. Continued lines are joined.
fn with_includes(text: &str, mut read: impl FnMut(&str) -> Option<String>) -> String {
    let mut seen = HashSet::new();
    let mut levels = Vec::new();
    let mut level = text.to_owned();
    while !level.is_empty() {
        let joined = level.replace("\\\n", " ");
        let names = INCLUDE.found(&joined).into_iter().flat_map(str::split_whitespace);
        let names = names.filter(|name| seen.insert((*name).to_owned()));
        level = names.filter_map(&mut read).collect::<Vec<_>>().join("\n");
        levels.push(joined);
    }
    levels.reverse();
    levels.join("\n")
}

fn continues_recipe(line: &str, dialect: MakeDialect) -> bool {
    if line.starts_with(' ') {
        return RuleHead::parse(line, dialect).is_none() && !INCLUDE.matches(line);
    }
    line.is_empty() || line.starts_with(['\t', '#']) || CONDITIONALS.iter().any(|word| line.starts_with(word))
}

fn alias(line: &str) -> Option<&str> {
    Some(line.strip_prefix("alias ")?.split_once(":=")?.0.trim())
}

fn ignores_errors(line: &str) -> bool {
    line.starts_with(".IGNORE")
        || line.starts_with("MAKEFLAGS") && (line.contains(" -i") || line.contains("--ignore-errors"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test_recipe(text: &str) -> Option<Vec<String>> {
        let makefile = Makefile::parse(text, MakeDialect::Make, |name| match name {
            "outer.mk" => Some("include inner.mk outer.mk".to_owned()),
            "inner.mk" => Some("test:\n\tpytest".to_owned()),
            _ => None,
        });
        Some(makefile.recipes(&["test"])?.concat())
    }

    #[test]
    fn every_form_of_include_is_followed() {
        for line in [
            "include inner.mk",
            "-include inner.mk",
            "sinclude\tinner.mk",
            "  include missing.mk \\\n inner.mk",
            "include outer.mk",
        ] {
            assert_eq!(test_recipe(line).unwrap(), ["pytest"], "{line}");
        }
        assert_eq!(test_recipe("include missing.mk # inner.mk"), None);
    }

    #[test]
    fn a_rule_is_told_from_a_variable() {
        for text in ["test: $(SRC:.c=.o)\n\tpytest", "all:\n\tcc\nifdef A\n  test:\n\tpytest\nendif"] {
            assert_eq!(test_recipe(text).unwrap(), ["pytest"], "{text}");
        }
        for text in ["test := 1", "test ::= 1", "test: export V += 1", "A = test: b"] {
            assert_eq!(test_recipe(text), None, "{text}");
        }
    }
}
