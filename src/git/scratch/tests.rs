use std::fs;
use std::time::Duration;

use super::*;
use crate::git::own_files::OwnFiles;
use crate::git::scm::tests::Repo;
use crate::os::process::{Exit, Job};

fn checkout(repo: &Repo) -> TreeId {
    tree_of_checkout(&repo.project, &OwnFiles::default()).unwrap()
}

fn head(repo: &Repo) -> TreeId {
    tree_of(&repo.project, repo.project.git().unwrap().head().as_ref()).unwrap()
}

fn filled(repo: &Repo, tree: &TreeId) -> ScratchCopy {
    let mut copy = ScratchCopy::open(&repo.project).unwrap();
    copy.fill(tree).unwrap();
    copy
}

fn run(copy: &ScratchCopy, script: &str) -> String {
    let job = Job::shell(&copy.command(&format!("set -e\n{script}")), copy.root(), Duration::from_secs(600));
    let job =
        copy.env().iter().fold(crate::git::without_location(job), |job, (name, value)| job.env(name, value));
    let output = job.env("GIT_CONFIG_GLOBAL", "/dev/null").capture().unwrap();
    assert_eq!(output.exit, Exit::Code(0), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().replace('\n', " ")
}

const FILES: &str = "find . -name .git -prune -o ! -type d -print | LC_ALL=C sort";

#[test]
fn trees_are_mixed_without_touching_the_checkout() {
    let repo = Repo::new();
    repo.sh("chmod +x b; commit mode; echo new > a; rm b; mkdir b; echo inside > b/c; echo d > d");
    let before = repo.status();
    let edits = diff(&repo.project, &head(&repo), &checkout(&repo)).unwrap();
    assert_eq!(Vec::from_iter(edits.iter().map(|edit| edit.path.to_str().unwrap())), ["a", "b", "b/c", "d"]);

    let replacements = [
        ("a".into(), Replacement::Removed),
        ("b".into(), Replacement::Bytes(b"echo bytes".to_vec())),
        ("d".into(), edits[3].after.clone().into()),
    ];
    let copy = filled(&repo, &replace(&repo.project, &head(&repo), replacements).unwrap());
    assert_eq!(run(&copy, &format!("{FILES}; ./b; cat d")), "./b ./d bytes d");
    assert_eq!(repo.status(), before);
}

#[test]
fn filling_again_writes_what_differs_and_removes_what_was_left() {
    let repo = Repo::new();
    repo.sh("mkdir sub; echo c > sub/c; echo d > d; commit more; echo new > a");
    let mut copy = filled(&repo, &head(&repo));
    let written = copy.root().join("b").metadata().unwrap().modified().unwrap();
    let live = repo.project.root.parent().unwrap().display();
    run(
        &copy,
        &format!(
            "echo x > left; echo spoilt > d; rm -r sub; ln -s {live}/./work/sub sub; mkdir -p r/o; chmod 500 r"
        ),
    );
    copy.fill(&checkout(&repo)).unwrap();
    assert_eq!(run(&copy, &format!("{FILES}; cat a d")), "./a ./b ./d ./sub/c new d");
    assert_eq!(copy.root().join("b").metadata().unwrap().modified().unwrap(), written);
    assert_eq!(repo.read("sub/c"), "c");
}

#[test]
fn git_in_a_copy_has_the_history_and_cannot_change_it() {
    let repo = Repo::shared();
    repo.sh("git tag -am one v1; echo new > a");
    let before = repo.sh("git for-each-ref; git count-objects; git status --porcelain");
    let tree = checkout(&repo);
    let objects = repo.sh("git count-objects");
    let copy = filled(&repo, &tree);
    assert_eq!(run(&copy, "git status --porcelain; git describe --abbrev=0; git remote"), "v1");
    run(&copy, "echo more > b; git commit -qam more; git tag -d v1; git gc -q --prune=now");
    assert_eq!(repo.sh("git count-objects"), objects);
    assert!(before.starts_with(&repo.sh("git fsck --no-dangling; git for-each-ref")));
}

#[test]
fn ignored_files_are_copied_and_build_output_is_left_out() {
    let repo = Repo::new();
    repo.sh(r#"printf '%s\n' .env data dist '*.js' __pycache__ shelf > .gitignore; echo ts > m.ts; ln -s "$PWD/a" full
               commit ignore; mkdir data dist __pycache__ ../shelf; ln -s ../shelf shelf; echo "DB=$PWD/data/db" > .env
               echo mine > data/db; touch dist/x __pycache__/y m.js version.js
               git update-index --assume-unchanged b; echo local > b"#);
    let copy = filled(&repo, &checkout(&repo));
    assert_eq!(run(&copy, FILES), "./.env ./.gitignore ./a ./b ./data/db ./full ./m.ts ./version.js");
    assert_eq!(run(&copy, ". ./.env; echo test > $DB; echo test > full; cat data/db a b"), "test test local");
    assert_eq!(repo.read("data/db"), "mine");
    assert_eq!(repo.read("a"), "1 2 3 4 5 6 7 8 9");
    assert_eq!(copy.distrust(), None);
}

#[test]
fn a_workspace_link_leads_to_the_copy_and_a_dependency_is_shared() {
    let repo = Repo::new();
    repo.sh("mkdir -p lib node_modules/@my node_modules/dep node_modules/.cache; echo old > lib/i; git add lib
             git commit -qm lib; echo new > lib/i; ln -s ../../lib node_modules/@my/lib; echo dep > node_modules/dep/i");
    let copy = filled(&repo, &head(&repo));
    assert_eq!(
        run(&copy, "ls -A node_modules; cat node_modules/@my/lib/i node_modules/dep/i"),
        "@my dep old dep"
    );
    assert_eq!(copy.distrust(), None);
    drop(copy);
    assert_eq!(repo.read("node_modules/dep/i"), "dep");
    assert_eq!(diff(&repo.project, &head(&repo), &checkout(&repo)).unwrap().len(), 1);

    repo.sh(r#"echo '{"peerDependencies": {"@my/lib": "*"}}' > node_modules/dep/package.json"#);
    assert!(filled(&repo, &head(&repo)).distrust().unwrap().contains("package dep loads"));
}

#[test]
fn an_editable_install_names_the_copy() {
    let repo = Repo::new();
    repo.sh(r#"site=.venv/lib/python3.12/site-packages; mkdir -p $site/dep $site/my-1.dist-info .venv/bin
               echo '*' > .venv/.gitignore; touch .venv/pyvenv.cfg; echo "$PWD/src" > $site/my.pth
               echo "echo $PWD/.venv/bin/python" > .venv/bin/pytest; chmod +x .venv/bin/pytest"#);
    let copy = filled(&repo, &head(&repo));
    let root = copy.root().display();
    let printed = run(&copy, ".venv/bin/pytest; cat .venv/lib/*/site-packages/my.pth; echo $UV_NO_SYNC");
    assert_eq!(printed, format!("{root}/.venv/bin/python {root}/src 1"));
    assert_eq!(copy.distrust(), None);

    repo.sh(r#"echo "{\"url\": \"file://$PWD\", \"dir_info\": {}}" > .venv/lib/python3.12/site-packages/my-1.dist-info/direct_url.json"#);
    assert!(filled(&repo, &head(&repo)).distrust().unwrap().contains("my-1 is installed as a copy"));
}

#[test]
fn a_module_compiled_from_other_sources_is_distrusted() {
    let repo = Repo::new();
    repo.sh("echo '*.so' > .gitignore; echo old > m.c; commit c; echo new > m.c; echo built > m.so");
    let mut copy = filled(&repo, &checkout(&repo));
    assert_eq!(copy.distrust(), None);
    copy.fill(&head(&repo)).unwrap();
    assert_eq!(copy.distrust().unwrap(), "m.so was compiled from another version of m.c");
}

#[test]
fn a_submodule_has_the_files_of_its_commit_in_that_tree() {
    let repo = Repo::new();
    repo.sh("git init -q sub; (cd sub; configure; echo old > s; commit old); commit sub 2>/dev/null
             cd sub; echo new > s; commit new");
    let mut copy = filled(&repo, &head(&repo));
    assert_eq!(run(&copy, "cat sub/s"), "old");
    copy.fill(&checkout(&repo)).unwrap();
    assert_eq!(run(&copy, "cat sub/s"), "new");
}

#[test]
fn copies_keep_apart_and_an_abandoned_one_is_swept() {
    let repo = Repo::new();
    let first = filled(&repo, &head(&repo));
    let second = filled(&repo, &head(&repo));
    assert_ne!(first.root(), second.root());
    let slot = second.slot.path().to_owned();
    drop(second);
    assert!(!slot.exists());

    let abandoned = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(&repo.project.root, abandoned.path().join("link")).unwrap();
    fs::rename(abandoned.path(), &slot).unwrap();
    sweep();
    assert!(first.root().join("a").exists() && repo.project.root.join("a").exists());
    // Another test's sweep may be at work on the folder, and then holds its lock.
    assert!(!slot.join("link").is_symlink() || slot.join("lock").exists());
}

#[test]
fn a_package_beside_the_project_is_within_reach() {
    let repo = Repo::new();
    repo.sh(r#"mkdir ../shared ../other inner; echo shared > ../shared/lib
               echo 'shared = { path = "../../shared" }' > inner/Gemfile; commit manifest"#);
    let copy = filled(&repo, &head(&repo));
    assert_eq!(run(&copy, "cat ../shared/lib; ls .."), "shared shared work");
    drop(copy);
    assert_eq!(repo.read("../shared/lib"), "shared");
}
