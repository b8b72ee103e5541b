//! Tells the folders that a package manager or a build fills, which are nobody's work and can be made again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The ends of the paths of such folders, where the name says enough.
const KNOWN_BY_NAME: [&str; 9] = [
    "vendor/bundle",
    "bower_components",
    "jspm_packages",
    "__pypackages__",
    ".pixi/envs",
    ".yarn/cache",
    ".yarn/unplugged",
    ".pnpm-store",
    ".terraform/providers",
];

const OUTPUT_FOLDERS: &str = "target dist build out obj _build .build coverage htmlcov __pycache__ .pytest_cache \
    .mypy_cache .ruff_cache .hypothesis .tox .nox .gradle .cache .next .nuxt .svelte-kit .turbo .nx .parcel-cache \
    .nyc_output .zig-cache zig-out .git";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DependencyKind {
    NodeModules,
    VirtualEnvironment,
    Composer,
    /// A folder that never refers back to the project's code.
    Other,
}

pub fn kind_of(folder: &Path) -> Option<DependencyKind> {
    if folder.ends_with("node_modules") {
        Some(DependencyKind::NodeModules)
    } else if folder.join("pyvenv.cfg").is_file() {
        Some(DependencyKind::VirtualEnvironment)
    } else if folder.ends_with("vendor") && folder.join("autoload.php").is_file() {
        Some(DependencyKind::Composer)
    } else if KNOWN_BY_NAME.iter().any(|name| folder.ends_with(name)) || folder.join("conda-meta").is_dir() {
        Some(DependencyKind::Other)
    } else {
        None
    }
}

/// Whether an ignored folder holds what a build or a test run wrote.
pub fn is_output_folder(folder: &Path) -> bool {
    OUTPUT_FOLDERS.split_whitespace().any(|name| folder.ends_with(name))
        || folder.join("CMakeCache.txt").exists()
}

/// Finds the dependency folders above many paths, and looks at each folder once.
pub struct Finder<'a> {
    root: &'a Path,
    known: HashMap<PathBuf, bool>,
}

impl<'a> Finder<'a> {
    pub fn new(root: &'a Path) -> Finder<'a> {
        Finder { root, known: HashMap::new() }
    }

    /// The outermost dependency folder above a path from the root.
    pub fn folder_of<'p>(&mut self, path: &'p Path) -> Option<&'p Path> {
        self.folder_at_or_above(path.parent()?)
    }

    pub fn folder_at_or_above<'p>(&mut self, path: &'p Path) -> Option<&'p Path> {
        let folders = Vec::from_iter(path.ancestors().filter(|folder| !folder.as_os_str().is_empty()));
        folders.into_iter().rev().find(|folder| {
            *self
                .known
                .entry(folder.to_path_buf())
                .or_insert_with(|| kind_of(&self.root.join(folder)).is_some())
        })
    }
}
