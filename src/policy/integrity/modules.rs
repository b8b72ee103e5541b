//! Which Rust files Cargo compiles for tests: those that a chain of `mod` lines ties to a target.

use std::collections::{BTreeMap, BTreeSet};

use super::language::RUST;
use super::pattern::{Pattern, re};
use super::source::Source;
use super::tree::{Tree, ancestors, file_name, folder, join, within};

static DECLARATION: Pattern = re(r"\bmod\s+(?:r#)?(\w+)\s*;");
static NAMED_FILE: Pattern = re(r#"(?:\bpath\s*=|\binclude!\()\s*"([^"]+\.rs)""#);
static TARGET: Pattern = re(r"\A(?:src/(?:lib|main)|(?:src/bin|tests)/(?:[^/]+|[^/]+/main))\.rs\z");
/// Declares every file of a folder.
static WHOLE_FOLDER: Pattern = re(r"automod::dir!");

/// For each file that is compiled, how many `#[cfg]` conditions stand on the way to it.
pub fn compiled_files(tree: &Tree) -> BTreeMap<String, usize> {
    let is_target = |path: &&str| {
        let root = ancestors(path).find(|folder| tree.has(&join(folder, "Cargo.toml"))).unwrap_or("");
        within(root, path).is_some_and(|path| TARGET.matches(path))
    };
    let mut targets: BTreeSet<String> =
        tree.texts().map(|(path, _)| path).filter(is_target).map(String::from).collect();
    for (manifest, text) in tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml") {
        targets.extend(NAMED_FILE.found(text).iter().map(|path| join(folder(manifest), path)));
    }

    let mut compiled = BTreeMap::new();
    let mut pending: Vec<(String, usize)> = targets.iter().map(|path| (path.clone(), 0)).collect();
    while let Some((path, conditions)) = pending.pop() {
        if compiled.get(&path).is_some_and(|known| *known <= conditions) {
            continue;
        }
        let children = declared_by(tree, &path, targets.contains(&path));
        pending.extend(children.into_iter().map(|(child, more)| (child, conditions + more)));
        compiled.insert(path, conditions);
    }
    compiled
}

fn declared_by(tree: &Tree, path: &str, is_target: bool) -> Vec<(String, usize)> {
    let Some(text) = tree.text(path) else { return Vec::new() };
    if !(DECLARATION.matches(text) || NAMED_FILE.matches(text) || WHOLE_FOLDER.matches(text)) {
        return Vec::new();
    }
    let source = Source::new(&RUST, text);
    let home =
        if is_target || file_name(path) == "mod.rs" { folder(path) } else { path.trim_end_matches(".rs") };
    let mut children = Vec::new();
    for hit in DECLARATION.hits(&source.code) {
        let head = source.scan_back(hit.whole.start, b";{}")..hit.whole.start;
        let conditions = RUST.skip_mark.hits_in(&source.code, &head).len();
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
