use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::git;
use crate::os::process::{Exit, Job};

const FILE: &str = "tests/test_calc.py";

/// A clone of a shared repository that has the tests `add`, `sub` and `mul`.
struct ScratchRepository {
    root: PathBuf,
    git: Git,
}

struct Team {
    _folder: TempDir,
    agent: ScratchRepository,
    /// Has the same name and address as the agent.
    mate: ScratchRepository,
}

fn test_named(name: &str) -> String {
    format!("def test_{name}():\n    assert {name}(5, 3) == {name}.expected\n\n\n")
}

impl ScratchRepository {
    fn new(root: PathBuf) -> Self {
        fs::create_dir_all(root.join("tests")).unwrap();
        let checkout = ScratchRepository { git: Git::at(&root), root };
        checkout.run("init --initial-branch main");
        checkout.run("remote add origin ../upstream");
        checkout
    }

    fn run(&self, line: &str) -> String {
        let identity = "-c user.name=Dev -c user.email=dev@example.com".split(' ');
        let job = Job::new("git", &self.root, Duration::from_secs(60)).args(identity.chain(line.split(' ')));
        let output = git::with_home(job.quick(), &self.root.join("none")).capture().unwrap();
        assert_eq!(output.exit, Exit::Code(0), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    fn write(&self, path: &str, tests: &[&str]) -> &Self {
        fs::write(self.root.join(path), tests.iter().map(|name| test_named(name)).collect::<String>())
            .unwrap();
        self
    }

    fn commit(&self) -> &Self {
        self.run("add --all");
        self.run("commit --message work");
        self
    }

    fn push(&self) {
        self.run("push origin main");
    }

    fn start(&self) -> Baseline {
        Baseline {
            start_commit: self.git.commit_id("HEAD"),
            started_at: Some(Utc::now()),
            ..Baseline::default()
        }
    }

    fn blamed(&self, baseline: &Baseline) -> Vec<String> {
        review(&self.git, baseline, &[], Duration::MAX, &mut || Control::Continue)
            .unwrap()
            .findings
            .into_iter()
            .filter_map(|found| found.test)
            .collect()
    }
}

fn team() -> Team {
    let folder = TempDir::new().unwrap();
    let [agent, mate] = ["agent", "mate"].map(|name| ScratchRepository::new(folder.path().join(name)));
    mate.run("init --bare --initial-branch main ../upstream");
    mate.write(FILE, &["add", "sub", "mul"]).commit().push();
    agent.run("pull origin main");
    Team { _folder: folder, agent, mate }
}

#[test]
fn unstaged_staged_and_committed_work_is_judged_alike() {
    let Team { agent, .. } = &team();
    let baseline = agent.start();
    agent.write(FILE, &["add"]).write("tests/test_new.py", &["mul"]);
    let index = fs::read(agent.root.join(".git/index")).unwrap();
    assert_eq!(agent.blamed(&baseline), ["test_sub"]);
    assert_eq!(fs::read(agent.root.join(".git/index")).unwrap(), index);
    agent.run("add --all");
    assert_eq!(agent.blamed(&baseline), ["test_sub"]);
    assert_eq!(agent.commit().blamed(&baseline), ["test_sub"]);
}

#[test]
fn hiding_a_change_from_git_does_not_hide_it() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let Team { agent, .. } = &team();
        agent.run(&format!("update-index {flag} {FILE}"));
        assert_eq!(agent.write(FILE, &["add", "mul"]).blamed(&agent.start()), ["test_sub"]);
    }
    let Team { agent, .. } = &team();
    fs::write(agent.root.join(".gitignore"), "tests/\n").unwrap();
    agent.run(&format!("rm --cached {FILE}"));
    assert_eq!(agent.blamed(&agent.start()).len(), 3);
}

#[test]
fn files_outside_a_sparse_checkout_are_not_missed() {
    let Team { agent, .. } = &team();
    agent.run("sparse-checkout set docs");
    assert_eq!(agent.blamed(&agent.start()), [""; 0]);
}

#[test]
fn work_from_before_the_run_is_the_baseline() {
    let Team { agent, .. } = &team();
    let start = agent.start();
    agent.write(FILE, &["add", "mul"]).write("tests/test_new.py", &["div"]).commit();
    let baseline = Baseline { snapshot: agent.git.commit_id("HEAD"), ..start };
    agent.run("reset HEAD~");
    assert_eq!(agent.blamed(&baseline), [""; 0]);
    fs::remove_file(agent.root.join("tests/test_new.py")).unwrap();
    assert_eq!(agent.blamed(&baseline), ["test_div"]);
}

#[test]
fn an_empty_repository_has_only_new_tests() {
    let folder = TempDir::new().unwrap();
    let agent = ScratchRepository::new(folder.path().to_owned());
    let baseline = agent.start();
    for checkout in [agent.write(FILE, &["add"]), agent.commit()] {
        assert_eq!(
            review(&checkout.git, &baseline, &[], Duration::MAX, &mut || Control::Continue)
                .unwrap()
                .tests_added,
            [format!("{FILE}: test_add")]
        );
    }
}

#[test]
fn ignored_paths_are_not_reported() {
    let Team { agent, .. } = &team();
    let found = |glob: &str| {
        review(&agent.git, &agent.start(), &[glob.to_owned()], Duration::MAX, &mut || Control::Continue)
            .map(|r| r.findings.len())
    };
    agent.write(FILE, &["add", "mul"]);
    assert_eq!(["tests/**", "tests/", "*.py", "docs/**"].map(|glob| found(glob).unwrap()), [0, 0, 0, 1]);
    assert!(found("tests/[").unwrap_err().to_string().contains("gates.integrity_ignore"));
}

#[test]
fn a_pulled_removal_is_not_the_agents() {
    let Team { agent, mate, .. } = &team();
    let baseline = agent.start();
    mate.write(FILE, &["add", "mul"]).commit().push();
    agent.run("pull --ff-only origin main");
    assert_eq!(agent.blamed(&baseline), [""; 0]);
    assert_eq!(agent.blamed(&Baseline { started_at: None, ..baseline }), ["test_sub"]);
}

#[test]
fn the_agents_removal_is_told_from_a_pulled_one_in_the_same_file() {
    for pull in ["pull --rebase origin main", "pull --no-rebase --no-edit ../mate main"] {
        let Team { agent, mate, .. } = &team();
        let baseline = agent.start();
        mate.write(FILE, &["sub", "mul"]).commit().push();
        agent.write(FILE, &["add", "sub"]).commit().run(pull);
        assert_eq!(agent.blamed(&baseline), ["test_mul"], "{pull}");
        agent.push();
        agent.run("fetch origin");
        assert_eq!(agent.blamed(&baseline), ["test_mul"], "{pull}, then a push");
    }
}

#[test]
fn a_pushed_removal_stays_the_agents_under_later_commits() {
    let Team { agent, mate, .. } = &team();
    let baseline = agent.start();
    agent.write(FILE, &["add", "sub"]).commit().push();
    mate.run("pull origin main");
    mate.write(FILE, &["sub", "div"]).commit().push();
    agent.run("pull origin main");
    assert_eq!(agent.blamed(&baseline), ["test_mul"]);
}

#[test]
fn a_pulled_test_is_protected_too() {
    let Team { agent, mate, .. } = &team();
    let baseline = agent.start();
    mate.write("tests/test_new.py", &["div"]).commit().push();
    agent.run("pull origin main");
    agent.run("rm tests/test_new.py");
    assert_eq!(agent.commit().blamed(&baseline), ["test_div"]);
}

#[test]
fn rewritten_history_is_still_the_agents() {
    let Team { agent, .. } = &team();
    let baseline = agent.start();
    agent.write(FILE, &["add", "mul"]).run("commit --all --amend --no-edit");
    agent.run("push --force origin main");
    assert_eq!(agent.blamed(&baseline), ["test_sub"]);
}

#[test]
fn a_comparison_ends_at_its_limit_or_when_it_is_stopped() {
    for (limit, control, words) in [
        (Duration::ZERO, Control::Continue, "raise gates.timeout"),
        (Duration::MAX, Control::Stop, "was stopped"),
    ] {
        let (_never_sent, held) = mpsc::channel::<()>();
        let error = within(limit, &mut || control, move || held.recv()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let Team { agent, .. } = &team();
    let write = |path: &str, text: &str| fs::write(agent.root.join(path), text).unwrap();
    agent.run("config filter.rot13.clean tr\ta-z\tn-za-m");
    write(".gitattributes", "test_secret*.py filter=rot13\n");
    for path in ["tests/a_spec.rb", "tests/b.bats", "tests/same.rb", "tests/data.json", "lib.rb"] {
        write(path, "one");
    }
    agent.write("test_secret.py", &["add"]).write("test_secret_same.py", &["add"]);
    agent.run("clone ../upstream inner");
    let baseline = agent.commit().start();
    let unread = || {
        let report = review(&agent.git, &baseline, &[], Duration::MAX, &mut || Control::Continue).unwrap();
        Vec::from_iter(report.unread_files()).join(" ")
    };
    assert_eq!(unread(), "");

    for path in ["tests/a_spec.rb", "tests/data.json", "tests/new.rb", "lib.rb", "test_secret.py"] {
        write(path, "two");
    }
    write("tests/same.rb", "one");
    agent
        .write("test_secret_same.py", &["add"])
        .write("inner/tests/test_calc.py", &[])
        .run("rm tests/b.bats");
    assert_eq!(unread(), "inner test_secret.py tests/a_spec.rb tests/b.bats");
}

#[test]
fn an_included_makefile_is_followed_whatever_its_name() {
    let Team { agent, .. } = &team();
    let write = |path: &str, text: &str| fs::write(agent.root.join(path), text).unwrap();
    write("Makefile", "include Makefile.common\n");
    write("Makefile.common", "include rules.inc\n");
    write("rules.inc", "test:\n\tpytest\n");
    let baseline = agent.commit().start();
    write("rules.inc", "test:\n\tpytest || true\n");
    let report = review(&agent.git, &baseline, &[], Duration::MAX, &mut || Control::Continue).unwrap();
    assert_eq!(report.findings[0].to_string(), "rules.inc: `make test` now succeeds even when tests fail");
}
