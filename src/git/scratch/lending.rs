//! Gives a worktree what a scratch copy gets from the live tree, and points its commands at its own files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use globset::GlobSet;
use walkdir::WalkDir;

use super::layout::Layout;
use super::redirect::Redirects;
use super::{folder, ignored, python};
use crate::git::dependencies;
use crate::git::own_files::{OwnFiles, RunFiles};
use crate::git::project::Project;
use crate::git::worktree::WorktreeRecord;

/// The folder in a worktree's git directory that holds what Python needs.
const PYTHON_FOLDER: &str = "ralph-python";

/// Which of a checkout's ignored files a worktree gets.
#[derive(Clone, Copy)]
pub enum Lent<'a> {
    /// Installed packages, JavaScript builds and whatever is small.
    Everything,
    Packages,
    Matching(&'a GlobSet),
}

/// Turns the paths of the checkouts that a worktree was made from into its own.
pub struct Redirection {
    redirects: Redirects,
    python: PathBuf,
}

impl Redirection {
    /// `None` for any tree but a worktree of ralph's.
    pub fn of(project: &Project) -> Option<Redirection> {
        let record = WorktreeRecord::of(project)?;
        let python = project.git_dir.as_ref()?.join(PYTHON_FOLDER);
        let mut redirects = redirects(&record.origins, project)?;
        if let Some(active) = &record.python_environment {
            redirects.add(active, &python::stand_in(&python));
        }
        Some(Redirection { redirects, python })
    }

    /// The variables that a command in the worktree needs, on top of those that ralph was started with.
    pub fn env(&self) -> Vec<(String, String)> {
        let mut variables = self.redirects.variables();
        variables.extend(python::variables(&self.python, &self.redirects));
        // The worktree may lack a tool that is kept in an ignored folder of the project.
        if let (Some(path), Ok(own)) = (variables.get_mut("PATH"), env::var("PATH")) {
            let missing = env::split_paths(&own).filter(|folder| self.redirects.of_path(folder).is_some());
            let entries = Vec::from_iter(env::split_paths(path).chain(missing));
            *path = env::join_paths(entries).map_or(path.clone(), |all| all.to_string_lossy().into_owned());
        }
        variables.into_iter().collect()
    }

    /// A shell line of the user's, with each path into those checkouts pointed at the worktree.
    pub fn command(&self, line: &str) -> String {
        self.redirects.in_text(line)
    }
}

fn redirects(origins: &[PathBuf], worktree: &Project) -> Option<Redirects> {
    let (nearest, others) = origins.split_first()?;
    Some(Redirects::new(nearest, &worktree.root).with_origins(others))
}

/// Makes Python import the worktree's code. Returns the environment outside the project that got a stand-in.
pub fn prepare_python(worktree: &Project, origins: &[PathBuf]) -> Result<Option<PathBuf>> {
    let (Some(git_dir), Some(mut redirects)) = (&worktree.git_dir, redirects(origins, worktree)) else {
        return Ok(None);
    };
    let folder = git_dir.join(PYTHON_FOLDER);
    super::delete(&folder)?;
    let Some((active, files)) = python::prepare(&folder, &mut redirects)? else { return Ok(None) };
    write_missing(files, &python::stand_in(&folder))?;
    Ok(Some(active))
}

/// Adds to the worktree what it lacks of `from`. Returns why its tests may load other code than its own.
pub fn lend(from: &Project, worktree: &Project, origins: &[PathBuf], what: Lent) -> Result<Option<String>> {
    let redirects = Redirects::new(&from.root, &worktree.root).with_origins(origins);
    let mut layout = Layout::default();
    let mut finder = dependencies::Finder::new(&from.root);
    match what {
        Lent::Matching(globs) => add_matching(from, globs, &redirects, &mut layout)?,
        Lent::Everything => {
            for build in ignored::borrow(from, &redirects, &mut layout)? {
                ignored::add_build(&build, |_| true, &redirects, &mut layout);
            }
        }
        Lent::Packages => {
            ignored::borrow(from, &redirects, &mut layout)?;
            layout.files.retain(|path, _| finder.folder_at_or_above(path).is_some());
        }
    }
    let distrust = layout.distrust.take();
    let folders = layout
        .files
        .keys()
        .filter_map(|path| finder.folder_at_or_above(path))
        .map(|at| worktree.root.join(at));
    let new_folders: BTreeSet<PathBuf> = folders.filter(|folder| !folder.exists()).collect();
    write_missing(layout, &worktree.root)?;
    new_folders.iter().try_for_each(|folder| hide_from_git(folder))?;
    Ok(distrust)
}

/// A project need not ignore its packages, and the agent's `git add -A` would commit them.
fn hide_from_git(folder: &Path) -> Result<()> {
    let file = folder.join(".gitignore");
    if folder.is_symlink() || !folder.is_dir() || file.exists() {
        return Ok(());
    }
    fs::write(&file, "*\n").with_context(|| format!("cannot write {}", file.display()))
}

fn add_matching(from: &Project, globs: &GlobSet, redirects: &Redirects, layout: &mut Layout) -> Result<()> {
    let own = OwnFiles::of(&from.root, &RunFiles::default());
    for entry in from.require_git()?.ignored_paths()? {
        let mut walk = WalkDir::new(from.root.join(entry.components())).follow_root_links(false).into_iter();
        while let Some(found) = walk.next() {
            let Ok(found) = found else { continue };
            let path = found.path().strip_prefix(&from.root)?;
            let is_wanted = path.ancestors().any(|part| globs.is_match(part));
            let is_own = own.contains(&path.to_string_lossy()) || found.path().join(".git").is_file();
            if !found.file_type().is_dir() && is_wanted && !is_own {
                layout.add(path.to_owned(), ignored::copy_of(found.path(), redirects));
            } else if found.file_type().is_dir() && (is_own || !is_wanted && ignored::is_cache(found.path()))
            {
                walk.skip_current_dir();
            }
        }
    }
    Ok(())
}

fn write_missing(layout: Layout, root: &Path) -> Result<()> {
    for (path, source) in layout.with_hard_links().files {
        let is_below_a_link = path.ancestors().skip(1).any(|folder| root.join(folder).is_symlink());
        let file = root.join(&path);
        if !is_below_a_link && file.symlink_metadata().is_err() {
            folder::write(&file, &source).with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    Ok(())
}
