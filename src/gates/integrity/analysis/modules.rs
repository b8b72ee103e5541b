//! Which Rust files Cargo compiles for tests: those that a chain of `mod` lines ties to a target.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::features;
use super::language::RUST;
use super::skips::is_for_a_tool;
use super::source::MaskedSource;
use crate::toolchain::file_set::{FileSet, ancestors, file_name, folder, join, within};
use crate::toolchain::pattern::{Pattern, re};

static DECLARATION: Pattern = re(r"\bmod\s+(?:r#)?(\w+)\s*;");
static NAMED_FILE: Pattern = re(r#"(?:\bpath\s*=|\binclude!\()\s*"([^"]+\.rs)""#);
static TARGET: Pattern = re(r"\A(?:src/(?:lib|main)|(?:src/bin|tests)/(?:[^/]+|[^/]+/main))\.rs\z");
/// Where each kind of target is when its manifest names no path; `*` is its name.
const USUAL_PATHS: [(&str, &[&str]); 3] = [
    ("lib", &["src/lib.rs"]),
    ("bin", &["src/bin/*.rs", "src/bin/*/main.rs", "src/main.rs"]),
    ("test", &["tests/*.rs", "tests/*/main.rs"]),
];
/// Declares every file of a folder.
static WHOLE_FOLDER: Pattern = re(r"automod::dir!");

pub struct Crates {
    /// For each file that is compiled, how many `#[cfg]` conditions stand on the way to it.
    pub compiled: BTreeMap<String, usize>,
    /// The files that belong only to targets whose tests do not run.
    pub untested: BTreeMap<String, Switch>,
}

#[derive(Clone)]
pub struct Switch {
    pub manifest: String,
    pub setting: &'static str,
}

impl Crates {
    pub fn of(tree: &FileSet) -> Self {
        let targets = targets(tree);
        let compiled = reached_from(tree, &targets, None);
        let manifests = tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml");
        let off: BTreeMap<String, Switch> =
            manifests.flat_map(|(manifest, text)| switched_off(manifest, text, &targets)).collect();
        let mut untested = BTreeMap::new();
        if !off.is_empty() {
            let tested = reached_from(tree, &(&targets - &off.keys().cloned().collect()), None);
            for (target, switch) in off {
                let files = reached_from(tree, &[target].into(), None).into_keys();
                untested.extend(
                    files.filter(|file| !tested.contains_key(file)).map(|file| (file, switch.clone())),
                );
            }
        }
        Crates { compiled, untested }
    }
}

/// The targets of one manifest that `cargo test` does not test.
fn switched_off(manifest: &str, text: &str, targets: &BTreeSet<String>) -> BTreeMap<String, Switch> {
    let Ok(table) = text.parse().map(Value::Table) else { return BTreeMap::new() };
    let home = folder(manifest);
    let switch = |setting| Switch { manifest: manifest.to_owned(), setting };
    let is_false = |table: &Value, key| table.get(key).and_then(Value::as_bool) == Some(false);
    let list = |value: Option<&Value>| value.and_then(Value::as_array).cloned().unwrap_or_default();
    let defaults = features::by_default(text);

    let mut off = BTreeMap::new();
    if table.get("package").is_some_and(|package| is_false(package, "autotests")) {
        let found = targets.iter().filter(|target| within(&join(home, "tests"), target).is_some());
        off.extend(found.map(|target| (target.clone(), switch("autotests = false"))));
    }
    for (kind, usual_paths) in USUAL_PATHS {
        let declared = table.get(kind).filter(|one| one.is_table()).cloned();
        for target in declared.into_iter().chain(list(table.get(kind))) {
            let field = |key| target.get(key).and_then(Value::as_str);
            let usual = usual_paths.iter().map(|path| path.replace('*', field("name").unwrap_or_default()));
            let paths = field("path").map(String::from).into_iter().chain(usual);
            let Some(path) = paths.map(|path| join(home, &path)).find(|path| targets.contains(path)) else {
                continue;
            };
            let needs_more = list(target.get("required-features"))
                .iter()
                .any(|name| name.as_str().is_some_and(|name| !defaults.contains(name)));
            let settings = [
                ("test = false", is_false(&target, "test")),
                ("harness = false", is_false(&target, "harness")),
                ("required-features", needs_more && kind == "test"),
            ];
            match settings.into_iter().find(|(_, is_set)| *is_set) {
                Some((setting, _)) => off.insert(path, switch(setting)),
                None => off.remove(&path),
            };
        }
    }
    off
}

fn targets(tree: &FileSet) -> BTreeSet<String> {
    let is_target = |path: &&str| {
        let root = ancestors(path).find(|folder| tree.has(&join(folder, "Cargo.toml"))).unwrap_or("");
        within(root, path).is_some_and(|path| TARGET.matches(path))
    };
    let mut targets: BTreeSet<String> =
        tree.texts().map(|(path, _)| path).filter(is_target).map(String::from).collect();
    for (manifest, text) in tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml") {
        targets.extend(NAMED_FILE.found(text).iter().map(|path| join(folder(manifest), path)));
    }
    targets
}

/// The files that are compiled when `feature` is off.
pub fn compiled_without(tree: &FileSet, feature: &str) -> BTreeSet<String> {
    reached_from(tree, &targets(tree), Some(feature)).into_keys().collect()
}

fn reached_from(
    tree: &FileSet,
    targets: &BTreeSet<String>,
    without: Option<&str>,
) -> BTreeMap<String, usize> {
    let mut compiled = BTreeMap::new();
    let mut pending: Vec<(String, usize)> = targets.iter().map(|path| (path.clone(), 0)).collect();
    while let Some((path, conditions)) = pending.pop() {
        if compiled.get(&path).is_some_and(|known| *known <= conditions) {
            continue;
        }
        let children = declared_by(tree, &path, targets.contains(&path), without);
        pending.extend(children.into_iter().map(|(child, more)| (child, conditions + more)));
        compiled.insert(path, conditions);
    }
    compiled
}

fn declared_by(tree: &FileSet, path: &str, is_target: bool, without: Option<&str>) -> Vec<(String, usize)> {
    let Some(text) = tree.text(path) else { return Vec::new() };
    if !(DECLARATION.matches(text) || NAMED_FILE.matches(text) || WHOLE_FOLDER.matches(text)) {
        return Vec::new();
    }
    let source = MaskedSource::new(&RUST, path, text);
    let home =
        if is_target || file_name(path) == "mod.rs" { folder(path) } else { path.trim_end_matches(".rs") };
    let mut children = Vec::new();
    for hit in DECLARATION.hits(&source.code) {
        let head = source.scan_back(hit.whole.start, b";{}")..hit.whole.start;
        if without.is_some_and(|feature| features::is_required_by(source.original(&head), feature)) {
            continue;
        }
        let conditions = RUST.skip_mark.hits_in(&source.code, &head);
        let conditions = conditions.iter().filter(|hit| !is_for_a_tool(source.code(&hit.whole))).count();
        let around = source.blocks_around(hit.whole.start, &(0..source.code.len()));
        let inline = around.flat_map(|block| RUST.group.found(source.code(&block.lead)));
        let module = join(home, &inline.chain([source.code(&hit.group)]).collect::<Vec<_>>().join("/"));
        let files = match NAMED_FILE.found(source.original(&head)).first() {
            Some(named) => vec![join(folder(path), named)],
            None => vec![format!("{module}.rs"), format!("{module}/mod.rs")],
        };
        children.extend(files.into_iter().map(|file| (file, conditions)));
    }
    let included =
        NAMED_FILE.hits(text).into_iter().filter(|hit| source.code(&hit.whole).starts_with("include"));
    children.extend(included.map(|hit| (join(folder(path), source.original(&hit.group)), 0)));
    if WHOLE_FOLDER.matches(&source.code) {
        children.extend(
            tree.paths().filter(|other| within(home, other).is_some()).map(|other| (other.to_owned(), 0)),
        );
    }
    children.retain(|(file, _)| tree.has(file));
    children
}
