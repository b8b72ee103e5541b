//! Finds the user's ignored files again after an iteration has moved them, as `git mv` of their folder does.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crate::git::ownership::identity;

const MOST_KNOWN_INSIDE: usize = 20_000;

/// Where each file and folder lay that no tree holds, by its identity.
#[derive(Clone, Debug)]
pub struct Whereabouts(HashMap<String, PathBuf>);

impl Whereabouts {
    pub fn of(root: &Path, unsaved: &BTreeSet<PathBuf>) -> Whereabouts {
        let mut paths = Vec::from_iter(unsaved.iter().map(|path| path.components().collect::<PathBuf>()));
        paths.extend(identity::files_inside(root, &paths, MOST_KNOWN_INSIDE));
        Whereabouts(
            paths.into_iter().filter_map(|path| Some((identity::of(&root.join(&path))?, path))).collect(),
        )
    }

    /// Those of `paths`, or of the folders above them, that lay elsewhere, each with that place.
    pub fn moved_among<'a>(
        &self,
        root: &Path,
        paths: impl IntoIterator<Item = &'a PathBuf>,
    ) -> BTreeMap<PathBuf, PathBuf> {
        let parts: BTreeSet<&Path> = paths.into_iter().flat_map(|path| path.ancestors()).collect();
        let mut moved = BTreeMap::new();
        for path in parts.into_iter().map(|part| part.components().as_path()) {
            let before = identity::of(&root.join(path)).and_then(|id| self.0.get(&id));
            if let Some(before) = before.filter(|before| *before != path)
                && !path.ancestors().any(|folder| moved.contains_key(folder))
            {
                moved.insert(path.to_owned(), before.clone());
            }
        }
        moved
    }
}

/// Moves a file or folder back, unless something has taken its place. Returns whether it did.
pub fn move_back(root: &Path, now: &Path, before: &Path) -> bool {
    let target = root.join(before);
    target.symlink_metadata().is_err()
        && !before.ancestors().any(|folder| root.join(folder).is_symlink())
        && fs::create_dir_all(target.parent().unwrap_or(root)).is_ok()
        && fs::rename(root.join(now), target).is_ok()
}
