//! Shares a `node_modules` package by package, so that a workspace's own packages are the copy's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layout::{Layout, small_text};
use super::redirect::Redirects;
use super::{entries_of, name_of};

/// Tools keep compiled sources and results in these.
const CACHES: [&str; 6] = [".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".tsbuildinfo"];

/// Makes `path` in the copy stand in for the folder `live`.
pub fn share(path: &Path, live: &Path, redirects: &Redirects, layout: &mut Layout) {
    let mut own_packages = BTreeSet::new();
    let entries = packages_in(live);
    for entry in &entries {
        let Ok(name) = entry.strip_prefix(live) else { continue };
        layout.share(path.join(name), entry, redirects);
        if is_project_code(entry, redirects.live_root()) {
            own_packages.insert(name.to_string_lossy().replace('\\', "/"));
        }
    }
    // Node resolves from a package's real place, which for a shared one is in the live tree.
    let dependent = npm_dependent(&entries, &own_packages);
    if let Some(package) = dependent.or_else(|| pnpm_dependent(live, redirects.live_root())) {
        layout
            .distrust(format!("the installed package {package} loads the project's code from the live tree"));
    }
}

/// Whether an ignored folder holds the build of the package beside it.
pub fn is_build(folder: &Path) -> bool {
    let name = name_of(folder);
    let Some(text) = small_text(&folder.with_file_name("package.json")).filter(|_| folder.is_dir()) else {
        return false;
    };
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let leads_there = |key: &&str| {
        let paths = manifest[key].to_string();
        paths.contains(&format!("\"{name}/")) || paths.contains(&format!("\"./{name}/"))
    };
    ["dist", "build", "out"].contains(&name)
        || name != "node_modules" && ["main", "module", "exports", "bin"].iter().any(leads_there)
}

/// The entries of a `node_modules`, with each scope and the launchers taken apart.
fn packages_in(folder: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for entry in entries_of(folder) {
        let name = name_of(&entry);
        if name.starts_with('@') || name == ".bin" {
            packages.extend(entries_of(&entry));
        } else if !CACHES.contains(&name) {
            packages.push(entry);
        }
    }
    packages
}

fn is_project_code(entry: &Path, root: &Path) -> bool {
    if !entry.is_symlink() {
        return false;
    }
    let Ok(real) = dunce::canonicalize(entry) else { return false };
    real.strip_prefix(root).is_ok_and(|inside| inside.iter().all(|part| part != "node_modules"))
}

/// An installed package that depends on one of the workspace's, and has no version of its own.
fn npm_dependent(entries: &[PathBuf], own_packages: &BTreeSet<String>) -> Option<String> {
    if own_packages.is_empty() {
        return None;
    }
    for entry in entries.iter().filter(|entry| !entry.is_symlink()) {
        let Some(text) = small_text(&entry.join("package.json")) else { continue };
        let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
        for name in own_packages.iter().filter(|name| !entry.join("node_modules").join(name).exists()) {
            if ["dependencies", "peerDependencies"].iter().any(|kind| manifest[kind].get(name).is_some()) {
                return Some(name_of(entry).to_owned());
            }
        }
    }
    None
}

/// A package in pnpm's store that links to one of the workspace's, or is an injected copy of one.
fn pnpm_dependent(node_modules: &Path, root: &Path) -> Option<String> {
    for package in entries_of(&node_modules.join(".pnpm")) {
        let name = name_of(&package);
        let is_injected = name.contains("file+") && !name.contains(".tgz") && !name.contains("file+..");
        if is_injected
            || packages_in(&package.join("node_modules")).iter().any(|used| is_project_code(used, root))
        {
            return Some(name.to_owned());
        }
    }
    None
}
