//! Which packages a build at the top of the project takes in.

use crate::gates::integrity::analysis::language::Language;
use crate::gates::integrity::analysis::source::MaskedSource;
use crate::toolchain::file_set::{FileSet, ancestors, file_name, folder, join, within};
use crate::toolchain::runner::{Listing, WorkspaceFormat};
use crate::toolchain::runners::{NodeWorkspaces, RUNNERS};

pub enum Membership {
    Inside,
    /// `list` does not take in `package`.
    Outside {
        list: String,
        package: String,
    },
    Unknown,
}

fn formats() -> impl Iterator<Item = &'static WorkspaceFormat> {
    RUNNERS.iter().filter_map(|runner| runner.workspace)
}

pub fn is_member_list(path: &str) -> bool {
    let name = file_name(path);
    name == NodeWorkspaces::PNPM_LIST || formats().any(|format| format.lists.contains(&name))
}

pub fn lists_differ(before: &FileSet, after: &FileSet) -> bool {
    let mut paths = before.texts().chain(after.texts()).map(|(path, _)| path);
    paths.any(|path| is_member_list(path) && before.text(path) != after.text(path))
}

/// Whether the outermost build reaches the source file at `path`.
pub fn membership(tree: &FileSet, path: &str, whole_workspace: bool) -> Membership {
    let Some(language) = Language::of(path) else { return Membership::Unknown };
    let source_file = SourceFile { tree, path, language, whole_workspace };
    let mut fitting = formats().filter(|format| format.ecosystem == language.ecosystem);
    fitting.find_map(|format| source_file.membership(format)).unwrap_or(Membership::Unknown)
}

struct SourceFile<'a> {
    tree: &'a FileSet,
    path: &'a str,
    language: &'static Language,
    whole_workspace: bool,
}

impl SourceFile<'_> {
    fn membership(&self, format: &WorkspaceFormat) -> Option<Membership> {
        let package = folder(self.files_above(format.manifests).first()?).to_owned();
        let lists = self.files_above(format.lists);
        if package == folder(lists.last()?)
            || lists.iter().any(|list| self.is_taken_in(format, list, &package))
        {
            return Some(Membership::Inside);
        }
        let list = lists.into_iter().find(|list| folder(list) != package)?;
        Some(Membership::Outside { list, package })
    }

    /// The files of these names in the folders above, nearest first.
    fn files_above(&self, names: &[&str]) -> Vec<String> {
        let paths = ancestors(self.path).flat_map(|folder| names.iter().map(move |name| join(folder, name)));
        paths.filter(|path| self.tree.has(path)).collect()
    }

    fn is_taken_in(&self, format: &WorkspaceFormat, list: &str, package: &str) -> bool {
        let Some(text) = self.tree.text(list) else { return false };
        let Some(relative) = within(folder(list), package) else { return false };
        let mut masked = None;
        if self.language.nests_comments(list) {
            masked = Some(MaskedSource::new(self.language, list, text));
        }
        (format.takes_in)(&Listing {
            files: self.tree,
            text,
            is_commented_out: &|span| {
                masked.as_ref().is_some_and(|source| source.code(&span).trim().is_empty())
            },
            package,
            relative,
            whole_workspace: self.whole_workspace,
        })
    }
}

/// The folders of the npm, Yarn or pnpm workspaces of the package in `home`.
pub fn node_workspaces(tree: &FileSet, home: &str) -> Vec<String> {
    let workspaces = NodeWorkspaces::read(|name| tree.text(&join(home, name)));
    let packages = tree.paths().filter(|path| file_name(path) == "package.json").map(folder);
    let members = packages
        .filter(|package| within(home, package).is_some_and(|at| !at.is_empty() && workspaces.contains(at)));
    members.map(String::from).collect()
}
