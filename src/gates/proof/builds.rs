//! Which of the project's builds a copy may have.
//!
//! Tests may load a package's `dist`, which git ignores and the test command does not make. It stands for the
//! project's present code, so it suits a tree in which that package, and each that it depends on, is the same.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::sides::Side;
use crate::os::files::read_text;

/// Those of `builds` that the changes at `paths` leave as they are. All paths are from `root`.
pub fn unaffected(root: &Path, builds: &[PathBuf], paths: &[PathBuf]) -> Vec<PathBuf> {
    let manifest = |package: &Path| read_text(&root.join(package).join("package.json")).ok().flatten();
    let is_code = |path: &&PathBuf| matches!(Side::of(&path.to_string_lossy()), Side::Code | Side::Both(_));
    let mut changed: BTreeSet<&Path> =
        paths.iter().filter(is_code).flat_map(|path| path.ancestors().skip(1)).collect();
    let mut kept = Vec::from_iter(builds);
    loop {
        let names: Vec<String> =
            changed.iter().filter_map(|folder| quoted_name(&manifest(folder)?)).collect();
        let is_affected = |build: &mut &PathBuf| {
            build.parent().is_none_or(|package| {
                changed.contains(package)
                    || manifest(package).is_some_and(|text| names.iter().any(|name| text.contains(name)))
            })
        };
        let affected: Vec<&PathBuf> = kept.extract_if(.., is_affected).collect();
        if affected.is_empty() {
            return kept.into_iter().cloned().collect();
        }
        changed.extend(affected.into_iter().filter_map(|build| build.parent()));
    }
}

/// Compiled tests would be the present ones, whichever tests the copy holds.
pub fn is_compiled_code(path: &Path) -> bool {
    Side::of(&path.to_string_lossy()) != Side::Tests
}

fn quoted_name(manifest: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(manifest).ok()?.get("name")?.to_string())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_build_is_affected_by_its_package_and_by_those_that_it_depends_on() {
        let root = tempfile::tempdir().unwrap();
        for (name, needs) in [("core", "x"), ("ui", "core"), ("app", "ui"), ("other", "x")] {
            fs::create_dir(root.path().join(name)).unwrap();
            let manifest = format!(r#"{{"name": "{name}", "dependencies": {{"{needs}": "*"}}}}"#);
            fs::write(root.path().join(name).join("package.json"), manifest).unwrap();
        }
        let builds = ["other/dist", "core/dist", "ui/dist", "app/dist"].map(PathBuf::from);
        for (path, count) in
            [("core/src/a.ts", 1), ("ui/a.ts", 2), ("core/test/a.ts", 4), ("core/README.md", 4)]
        {
            assert_eq!(unaffected(root.path(), &builds, &[path.into()]), builds[..count], "{path}");
        }
    }
}
