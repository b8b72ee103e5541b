//! Finds work that is in the working tree or the repository, and that a clone of the branch would lack.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::ContentId;
use super::own_files::OwnFiles;
use super::ownership::{Ownership, identity};
use super::project::Project;
use super::tree::Tree;
use super::{CommitId, Git, dependencies, output, provenance};
use crate::text;

const SOURCE_EXTENSIONS: &str = "py pyi js jsx mjs cjs ts tsx vue svelte rs go rb java kt scala swift c cc cpp h hpp \
    cs php sh bash lua ex exs erl hs ml dart zig pl r";
/// Any file in one of these folders is an input of the tests.
const FIXTURE_FOLDERS: [&str; 4] = ["fixtures", "testdata", "__fixtures__", "__snapshots__"];
/// A file with one of these names is imported by the name of its folder.
const PACKAGE_FILES: [&str; 3] = ["__init__", "index", "mod"];
const MOST_IGNORED_FILES: usize = 20_000;
const MOST_SEARCHED: usize = 200;
/// How far below an ignored folder an inner repository is looked for.
const DEEPEST_REPOSITORY: usize = 3;

/// The submodules that have been given a commit since `start`, where a clone would not get that commit.
#[derive(Default)]
pub struct MissingFromClones {
    /// These have no entry in `.gitmodules`, so a clone has an empty folder.
    pub bare_gitlinks: Vec<String>,
    /// The commits of these are on none of their remotes.
    pub unpushed: Vec<String>,
}

pub fn submodules_since(git: &Git, start: Option<&CommitId>, head: &CommitId) -> Result<MissingFromClones> {
    let mut missing = MissingFromClones::default();
    for edit in git.diff_commits(start, Some(head))? {
        let Some(entry) = edit.after.filter(|entry| entry.is_submodule()) else { continue };
        let name = edit.path.to_string_lossy().into_owned();
        let paths = ["config", "-z", "--blob", "HEAD:.gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
        let declared = git.call(paths).bytes().unwrap_or_default();
        let Some(inner) = Project::repository_at(&git.root().join(&edit.path)) else { continue };
        if !output::names(&declared).any(|setting| setting.ends_with(&format!("\n{name}"))) {
            missing.bare_gitlinks.push(name);
        } else if !Git::at(&inner.root)
            .call(["rev-list", "-1", &entry.id, "--not", "--remotes"])
            .text()?
            .is_empty()
        {
            missing.unpushed.push(name);
        }
    }
    Ok(missing)
}

/// What git ignores in a working tree, as far as a claim is concerned.
pub struct IgnoredFiles<'a> {
    git: &'a Git,
    entries: Vec<PathBuf>,
}

impl<'a> IgnoredFiles<'a> {
    pub fn list(git: &'a Git, own: &OwnFiles) -> Result<IgnoredFiles<'a>> {
        let mut entries = git.ignored_paths()?;
        entries.retain(|path| !own.contains(&path.to_string_lossy()));
        Ok(IgnoredFiles { git, entries })
    }

    /// The source files that the run made here, and that a tracked file names.
    pub fn new_sources(&self, ownership: &Ownership) -> Result<Vec<String>> {
        let root = self.git.root();
        let owners = ownership.in_tree(root);
        let mut files = Vec::from_iter(self.entries.iter().filter(|path| root.join(path).is_file()).cloned());
        // A folder such as `src/build` has the name of build output by accident.
        let mut folders = Vec::new();
        for entry in &self.entries {
            if dependencies::is_output_folder(&root.join(entry)) && is_among_sources(root, entry) {
                folders.extend(
                    root.join(entry).read_dir()?.flatten().map(|found| entry.join(found.file_name())),
                );
            } else {
                folders.push(entry.clone());
            }
        }
        files.extend(folders.iter().filter(|path| root.join(path).is_file()).cloned());
        files.extend(identity::files_inside(root, &folders, MOST_IGNORED_FILES));
        let files = BTreeSet::from_iter(files).into_iter();
        let files = files.filter(|path| is_source(path) && !owners.was_never_committed(path));
        let files = Vec::from_iter(files.filter(|path| !is_generated(&root.join(path))).take(MOST_SEARCHED));
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let words: String = files.iter().map(|path| format!("{}\n", name_in_code(path))).collect();
        let search = [
            "grep",
            "-I",
            "-F",
            "-w",
            "-o",
            "-h",
            "--no-line-number",
            "--no-column",
            "--no-color",
            "-f",
            "-",
        ];
        let in_code = ["--", ":(exclude)*ignore", ":(exclude)*.md"];
        // With no match, git exits 1.
        let found = self.git.call(search.into_iter().chain(in_code)).input(words).text().unwrap_or_default();
        let found: BTreeSet<&str> = found.lines().collect();
        let needed = files.iter().filter(|path| found.contains(name_in_code(path).as_str()));
        Ok(needed.map(|path| path.to_string_lossy().into_owned()).collect())
    }

    /// The inner repositories in which a file has changed since `since` and is not committed.
    pub fn repositories_with_work(&self, since: DateTime<Utc>) -> Vec<String> {
        let repositories = self.repositories().into_iter();
        repositories
            .filter(|(_, inner, tree)| has_new_edits(inner, tree, since))
            .map(|(name, ..)| name)
            .collect()
    }

    /// An id for each inner repository with an edit or a commit since `since`.
    pub fn content_of_repositories_changed_since(&self, since: DateTime<Utc>) -> Vec<ContentId> {
        let mut contents = Vec::new();
        for (name, inner, tree) in self.repositories() {
            if has_new_edits(&inner, &tree, since)
                || Git::at(&inner.root).head_committed_at() >= Some(since.timestamp())
            {
                contents
                    .push(ContentId::new(text::short_hash(format!("{name} {}", tree.commit_and_changes()))));
            }
        }
        contents
    }

    fn repositories(&self) -> Vec<(String, Project, Tree)> {
        let root = self.git.root();
        let mut found = Vec::new();
        let mut folders = Vec::from_iter(self.entries.iter().map(|entry| (root.join(entry.components()), 0)));
        while let Some((folder, depth)) = folders.pop() {
            let is_folder = folder.symlink_metadata().is_ok_and(|found| found.is_dir());
            if !is_folder
                || dependencies::is_output_folder(&folder)
                || dependencies::kind_of(&folder).is_some()
            {
                continue;
            }
            if let Some(inner) = Project::repository_at(&folder) {
                let name = folder.strip_prefix(root).unwrap_or(&folder).to_string_lossy().into_owned();
                found.extend(Tree::read(&inner, &OwnFiles::default()).ok().map(|tree| (name, inner, tree)));
            } else if depth < DEEPEST_REPOSITORY {
                folders.extend(
                    folder.read_dir().into_iter().flatten().flatten().map(|entry| (entry.path(), depth + 1)),
                );
            }
        }
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found
    }
}

fn has_new_edits(project: &Project, tree: &Tree, since: DateTime<Utc>) -> bool {
    tree.dirty.values().any(|file| identity::has_changed_after(&project.root.join(&file.path), since))
}

/// Build output lies beside a manifest, at the top of a project or a package.
fn is_among_sources(root: &Path, folder: &Path) -> bool {
    const MANIFESTS: &str = "package.json Cargo.toml pyproject.toml setup.py go.mod pom.xml build.gradle \
        build.gradle.kts Makefile CMakeLists.txt .git";
    let Some(parent) = root.join(folder).parent().map(Path::to_owned) else { return false };
    !MANIFESTS.split_whitespace().any(|manifest| parent.join(manifest).exists())
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.split_whitespace().any(|known| extension == known)
        || path.iter().any(|part| FIXTURE_FOLDERS.iter().any(|folder| part == *folder))
}

/// Whether the file says so in its first lines, or has the name of the source that it was compiled from.
fn is_generated(file: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(400).read_to_end(&mut start));
    String::from_utf8_lossy(&start).to_lowercase().contains("generated")
        || file.extension().is_some_and(|extension| extension == "js") && file.with_extension("ts").exists()
}

/// The word by which code refers to a file.
fn name_in_code(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default();
    let is_package =
        PACKAGE_FILES.iter().any(|name| stem == *name) || path.extension().is_some_and(|kind| kind == "go");
    let folder = path.parent().and_then(Path::file_name).unwrap_or(stem);
    if is_package { folder } else { stem }.to_string_lossy().replace('\n', " ")
}

/// The branches whose newest commit was written in this working tree since `since`, and is not in HEAD.
pub fn branches_left_behind(
    git: &Git,
    start: Option<&CommitId>,
    since: DateTime<Utc>,
) -> Result<Vec<String>> {
    let format = "--format=%(refname:short) %(objectname)";
    let branches = git.call(["for-each-ref", "--no-merged", "HEAD", format, "refs/heads"]).text()?;
    if branches.is_empty() {
        return Ok(Vec::new());
    }
    let written = provenance::written_on_head(git, start, since)?;
    let left = output::references(&branches).filter(|branch| written.contains(&CommitId::new(branch.target)));
    let mut names = Vec::new();
    for branch in left {
        // A branch that was squashed or picked into HEAD has nothing more to give.
        let edits = git.diff_commits(
            git.merge_base("HEAD", branch.target).as_ref(),
            Some(&CommitId::new(branch.target)),
        )?;
        let differing = git.diff_commits(git.head().as_ref(), Some(&CommitId::new(branch.target)))?;
        let differing: BTreeSet<&PathBuf> = differing.iter().map(|edit| &edit.path).collect();
        if edits.iter().any(|edit| differing.contains(&edit.path)) {
            names.push(branch.name.to_owned());
        }
    }
    Ok(names)
}
