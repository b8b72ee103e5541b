//! What a copy takes from the files that no tree holds.
//!
//! Dependency folders are shared. Build output is left out, since it was made from other code. The rest is
//! copied up to a limit, and never linked, so that a test in the copy cannot write to the user's data.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::layout::{Layout, Source};
use super::redirect::{Redirects, destination};
use super::{name_of, node, python};
use crate::git::dependencies::{self, DependencyKind};
use crate::git::output::Change;
use crate::git::own_files::{OwnFiles, RunFiles};
use crate::git::project::Project;
use crate::git::tree::{Tree, snapshot};
use crate::os::files;

/// An ignored file or folder that is over one of these limits is left out as a whole.
const MOST_FILES_IN_ONE: usize = 5_000;
const MOST_BYTES_IN_ONE: u64 = 128 << 20;
const MOST_FILES_IN_ALL: usize = 20_000;
const MOST_BYTES_IN_ALL: u64 = 512 << 20;

const OUTPUT_EXTENSIONS: &str = "o obj a pyc pyo class beam tsbuildinfo log exe";
const PRODUCT_FOLDERS: &str = "dist build out _build .next .nuxt .svelte-kit zig-out";
/// Each kind of compiled file, with the sources that it is made from when they have the same name.
const COMPILED_FROM: [(&str, &[&str]); 3] =
    [("js", &["ts", "tsx", "coffee"]), ("mjs", &["mts"]), ("cjs", &["cts"])];
const MODULE_EXTENSIONS: &str = "so pyd node dylib dll bundle";
const NATIVE_EXTENSIONS: &str = "c cc cpp cxx h hpp pyx pxd rs f90 zig";
/// How a program starts on Linux and on macOS.
const PROGRAM_STARTS: [&[u8; 4]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];

/// The files of one ignored entry that are to be copied.
#[derive(Default)]
struct Batch {
    files: Vec<(PathBuf, Source)>,
    bytes: u64,
}

/// Adds to `layout` what the live tree has besides its tracked files, in its submodules too. The builds of
/// JavaScript packages suit only some trees, so their folders are returned and not added.
pub fn borrow(project: &Project, redirects: &Redirects, layout: &mut Layout) -> Result<Vec<PathBuf>> {
    let own = OwnFiles::of(&project.root, &RunFiles::default());
    let mut batches = Vec::new();
    let mut builds = Vec::new();
    for entry in entries_outside_trees(project, &own)? {
        if node::is_build(&entry) {
            builds.push(entry.strip_prefix(&project.root)?.to_owned());
            continue;
        }
        let batch = gather(&entry, &own, redirects, layout);
        layout.is_partial |= batch.is_none();
        batches.extend(batch);
    }
    // The small ones go first: a `.env` or a generated module matters more than a folder of data.
    batches.sort_by_key(|batch| batch.bytes);
    let mut files = 0;
    let mut bytes = 0;
    for batch in batches {
        if files + batch.files.len() <= MOST_FILES_IN_ALL && bytes + batch.bytes <= MOST_BYTES_IN_ALL {
            files += batch.files.len();
            bytes += batch.bytes;
            batch.files.into_iter().for_each(|(path, source)| layout.add(path, source));
        } else {
            layout.is_partial = true;
        }
    }
    Ok(builds)
}

/// Adds the wanted files of a build, unless it is over the limits.
pub fn add_build(
    folder: &Path,
    is_wanted: impl Fn(&Path) -> bool,
    redirects: &Redirects,
    layout: &mut Layout,
) {
    let mut batch = Batch::default();
    let root = redirects.live_root();
    for file in WalkDir::new(root.join(folder)).into_iter().flatten().filter(|it| !it.file_type().is_dir()) {
        let Ok(path) = file.path().strip_prefix(root) else { continue };
        // A compiler's notes on what it has built would keep it from building again.
        if is_wanted(path) && !is_listed(OUTPUT_EXTENSIONS, extension_of(path)) {
            batch.add(path, file.path(), redirects);
        }
        if batch.files.len() > MOST_FILES_IN_ONE || batch.bytes > MOST_BYTES_IN_ONE {
            return;
        }
    }
    batch.files.into_iter().for_each(|(path, source)| layout.add(path, source));
}

/// The full paths of what is ignored, and of what is untracked and too big or too foreign for a tree.
fn entries_outside_trees(project: &Project, own: &OwnFiles) -> Result<Vec<PathBuf>> {
    let git = project.require_git()?;
    let mut entries = git.ignored_paths()?;
    let tree = Tree::read(project, own)?;
    let unsaved = snapshot::left_out(&project.root, &tree).into_iter();
    entries.extend(unsaved.filter(|path| {
        tree.dirty.get(&*path.to_string_lossy()).is_none_or(|file| file.change == Change::Untracked)
    }));
    // A virtual environment may ignore itself from inside, and git then lists what it holds.
    let mut finder = dependencies::Finder::new(&project.root);
    let mut entries: Vec<PathBuf> = entries
        .iter()
        .map(|path| project.root.join(finder.folder_of(path).unwrap_or(path).components()))
        .collect();
    entries.sort();
    entries.dedup();
    for inner in git.submodules()? {
        entries.extend(entries_outside_trees(&inner, &OwnFiles::default())?);
    }
    Ok(entries)
}

/// Shares the dependency folders in `entry`, and returns the rest of it unless that is over the limits.
fn gather(entry: &Path, own: &OwnFiles, redirects: &Redirects, layout: &mut Layout) -> Option<Batch> {
    let mut batch = Batch::default();
    let mut walk = WalkDir::new(entry).follow_root_links(false).into_iter();
    while let Some(found) = walk.next() {
        let Ok(found) = found else { continue };
        let live = found.path();
        let path = live.strip_prefix(redirects.live_root()).ok()?;
        let is_folder = found.file_type().is_dir();
        let is_left_out = own.contains(&path.to_string_lossy()) || is_output(live);
        let kind =
            if is_left_out || found.file_type().is_file() { None } else { dependencies::kind_of(live) };
        match kind {
            Some(DependencyKind::NodeModules) => node::share(path, live, redirects, layout),
            Some(DependencyKind::VirtualEnvironment) => python::share(path, live, redirects, layout),
            Some(DependencyKind::Composer) => share_composer(path, live, redirects, layout),
            Some(DependencyKind::Other) => layout.add(path.to_owned(), Source::Shared(live.to_owned())),
            None if is_left_out => layout.is_partial |= is_product(live),
            None if is_folder => {
                if live.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
                    batch.files.push((path.to_owned(), Source::EmptyFolder));
                }
                continue;
            }
            None => batch.add(path, live, redirects),
        }
        if is_folder {
            walk.skip_current_dir();
        }
        if batch.files.len() > MOST_FILES_IN_ONE || batch.bytes > MOST_BYTES_IN_ONE {
            return None;
        }
    }
    Some(batch)
}

/// PHP finds the project's classes from the real place of its autoloader, so that is copied.
fn share_composer(path: &Path, live: &Path, redirects: &Redirects, layout: &mut Layout) {
    let mut batch = Batch::default();
    for file in WalkDir::new(live).into_iter().flatten().filter(|entry| !entry.file_type().is_dir()) {
        batch.add(&path.join(file.path().strip_prefix(live).unwrap_or(path)), file.path(), redirects);
        if batch.files.len() > MOST_FILES_IN_ALL {
            return layout
                .distrust(format!("{} is too big to copy, and loads the live tree", path.display()));
        }
    }
    batch.files.into_iter().for_each(|(path, source)| layout.add(path, source));
}

impl Batch {
    fn add(&mut self, path: &Path, live: &Path, redirects: &Redirects) {
        let target = fs::read_link(live).ok().map(|target| destination(live, &target));
        if let Some(inside) = target.and_then(|target| redirects.of_path(&target)) {
            self.files.push((path.to_owned(), Source::Link(inside)));
        } else if let Ok(metadata) = live.metadata()
            && metadata.is_file()
        {
            self.bytes += metadata.len();
            self.files.push((path.to_owned(), copy_of(live, redirects)));
        }
    }
}

/// A file of local settings may name the user's database or sources by their full path.
pub fn copy_of(live: &Path, redirects: &Redirects) -> Source {
    if let Some(original) = super::layout::small_text(live) {
        let text = redirects.in_text(&original);
        if text != original {
            return Source::Rewritten { original: live.to_owned(), text };
        }
    }
    Source::File(live.to_owned())
}

pub fn is_output(path: &Path) -> bool {
    if path.is_dir() {
        return dependencies::is_output_folder(path);
    }
    let extension = extension_of(path);
    let has_source = COMPILED_FROM.iter().any(|(compiled, sources)| {
        extension == *compiled && sources.iter().any(|source| path.with_extension(source).exists())
    });
    has_source || path.ends_with(".git") || is_listed(OUTPUT_EXTENSIONS, extension) || is_built_program(path)
}

/// Whether nobody would miss an ignored file or folder, since a tool makes it again unasked.
pub fn is_cache(path: &Path) -> bool {
    let is_a_step = is_output(path) && !is_product(path) && extension_of(path) != "log";
    is_a_step || path.join("CACHEDIR.TAG").exists() || dependencies::kind_of(path).is_some()
}

/// Whether output is what a build is for, as opposed to a cache or a step on the way.
fn is_product(output: &Path) -> bool {
    is_listed(PRODUCT_FOLDERS, name_of(output)) || is_built_program(output)
}

/// A program in a hidden folder, such as `.tools`, was downloaded and not built.
fn is_built_program(path: &Path) -> bool {
    let mut start = [0; 4];
    files::is_executable(path)
        && !is_listed(MODULE_EXTENSIONS, extension_of(path))
        && !path.ancestors().skip(1).take(2).any(|folder| name_of(folder).starts_with('.'))
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && PROGRAM_STARTS.contains(&&start)
}

/// Says so if the copy has a module that was compiled in the live tree, and other sources for it.
pub fn stale_extension(layout: &Layout, live_root: &Path, copy_root: &Path) -> Option<String> {
    let (module, _) = layout.files.iter().find(|(path, source)| {
        matches!(source, Source::File(_)) && is_listed(MODULE_EXTENSIONS, extension_of(path))
    })?;
    let (source, _) = layout.files.iter().find(|(path, source)| {
        matches!(source, Source::Git(_))
            && is_listed(NATIVE_EXTENSIONS, extension_of(path))
            && fs::read(live_root.join(path)).ok() != fs::read(copy_root.join(path)).ok()
    })?;
    Some(format!("{} was compiled from another version of {}", module.display(), source.display()))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}
