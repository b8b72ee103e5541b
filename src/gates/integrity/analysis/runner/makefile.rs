//! The rules of a Makefile or justfile, and the variables of those and of shell scripts.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::gates::integrity::analysis::pattern::{Pattern, re};

/// How many variables may stand between one another.
const MAX_DEPTH: usize = 6;

static ASSIGNMENT: Pattern = re(r"^(?:export\s+|override\s+)?[\w.]+\s*(?::{0,2}|[?+])=.*");
static VARIABLE: Pattern = re(r"\$[({][\w.]+[)}]|\{\{\s*\w+\s*\}\}|\$[A-Z_]{2,}");

pub struct Makefile {
    rules: HashMap<String, Rule>,
    pub ignores_errors: bool,
}

#[derive(Default)]
struct Rule {
    prerequisites: Vec<String>,
    /// The target's last, which overrides any before it.
    recipe: Vec<String>,
}

impl Makefile {
    /// In a justfile, the words after a target are its parameters.
    pub fn new(text: &str, takes_parameters: bool) -> Self {
        let text = with_variables_filled(&text.replace("\\\n", " "));
        let ignores_errors = text.lines().any(|line| {
            line.starts_with(".IGNORE")
                || line.starts_with("MAKEFLAGS") && (line.contains(" -i") || line.contains("--ignore-errors"))
        });
        let mut rules: HashMap<String, Rule> = HashMap::new();
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            let Some((targets, rest)) = line.split_once(':') else { continue };
            if line.starts_with([' ', '\t', '#']) || rest.starts_with('=') {
                continue;
            }
            let rest = rest.split('#').next().unwrap_or_default();
            let (prerequisites, inline) = rest.split_once(';').unwrap_or((rest, ""));
            let belongs = |line: &&str| {
                let starts = ["\t", " ", "#", "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"];
                line.is_empty() || starts.iter().any(|start| line.starts_with(start))
            };
            let below =
                std::iter::from_fn(|| lines.next_if(belongs)).filter(|line| line.starts_with([' ', '\t']));
            let recipe = [inline].into_iter().chain(below).map(str::trim).filter(|line| !line.is_empty());
            let recipe: Vec<String> = recipe.map(String::from).collect();
            let targets = targets.trim_start_matches('@').split_whitespace();
            for target in targets.take(if takes_parameters { 1 } else { usize::MAX }) {
                let rule = rules.entry(target.to_owned()).or_default();
                rule.prerequisites.extend(prerequisites.split_whitespace().map(String::from));
                if !recipe.is_empty() {
                    rule.recipe.clone_from(&recipe);
                }
            }
        }
        Makefile { rules, ignores_errors }
    }

    /// The recipes that making `goals` runs, in order and each once. `None` if a goal has no rule.
    pub fn recipes(&self, goals: &[&str]) -> Option<Vec<&[String]>> {
        if !goals.iter().all(|goal| self.rules.contains_key(*goal)) {
            return None;
        }
        let (mut recipes, mut seen) = (Vec::new(), HashSet::new());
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

fn variables(text: &str) -> BTreeMap<&str, String> {
    let mut variables: BTreeMap<&str, String> = BTreeMap::new();
    for (left, value) in ASSIGNMENT.found(text).into_iter().filter_map(|line| line.split_once('=')) {
        let name = left.trim_end_matches([':', '?', '+', ' ', '\t']).rsplit(' ').next().unwrap_or_default();
        let known = variables.entry(name).or_default();
        let value = value.trim();
        let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
        *known = if left.ends_with('+') { format!("{known} {value}") } else { value.to_owned() };
    }
    variables
}

pub fn with_variables_filled(text: &str) -> String {
    let variables = variables(text);
    let mut text = text.to_owned();
    // Variables that name one another could otherwise grow without bound.
    let limit = text.len() * 4 + 4096;
    for _ in 0..MAX_DEPTH {
        for hit in VARIABLE.hits(&text).into_iter().rev() {
            let name = text[hit.whole.clone()].trim_matches(['$', '(', ')', '{', '}', ' ']);
            if let Some(value) = variables.get(name).filter(|_| text.len() < limit) {
                text.replace_range(hit.whole, value);
            }
        }
    }
    text
}
