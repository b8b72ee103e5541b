//! Repositories that are not the usual kind.

use predicates::str::contains;

use super::claim;
use crate::support::{CLAIM, COMMIT, FIX, Project, assert_text};

/// Older gits lack some formats.
fn has_format(project: &Project, option: &str) -> bool {
    project.command("git").args(["init", "-q", option]).ok().is_ok()
}

#[test]
fn an_open_operation_rejects_the_claim_in_either_format_of_references() {
    for format in ["--quiet", "--ref-format=reftable"] {
        for (operation, said) in [("cherry-pick side", "a cherry-pick is"), ("am ../patch", "a `git am` is")]
        {
            let project = Project::folder();
            if !has_format(&project, format) {
                continue;
            }
            project.commit("a", "1\n");
            project.sh(&format!("git switch -qc side; echo 2 > a; {COMMIT}; git format-patch -1 --stdout > ../patch; git switch -q main"));
            project.commit("a", "3\n");
            assert_text(
                &claim(&project, &format!("git {operation} >&2; git checkout -q HEAD -- a")).1,
                contains(said),
            );
        }
    }
}

#[test]
fn the_users_file_stays_theirs_past_the_first_commit_of_a_sha256_repository() {
    let project = Project::folder();
    if !has_format(&project, "--object-format=sha256") {
        return;
    }
    project.write("notes.txt", "mine\n");
    project.prompt("/ralph Begin.");
    project.sh("echo x > new; git add new; git commit -qm new");
    project.stop(CLAIM);
    assert_eq!(project.status(), "complete");
}

#[test]
fn committing_converted_line_ends_is_no_progress() {
    let project = Project::failing();
    project.sh("git config core.autocrlf true");
    project.prompt("/ralph Go.");
    project.write("new.txt", "one\r\ntwo\r\n");
    project.stop("Written.");
    project.sh(COMMIT);
    project.stop("Committed.");
    assert_eq!(project.state()["no_progress_count"], 1);
}

#[test]
fn a_sparse_partial_clone_is_checked_without_its_remote() {
    let mut project = Project::failing();
    project.commit("other/package.json", r#"{"scripts": {"test": "jest"}}"#);
    project.sh("git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse \"file://$PWD\" ../clone");
    project.sh("mv .git ../gone.git");
    project.root = project.folder.join("clone");
    let (code, said) = claim(&project, &format!("{FIX}; {COMMIT}"));
    assert_text(&said, contains("no test, test command or plan was weakened"));
    assert_eq!(code, 0);
}

#[test]
fn a_run_in_a_repository_that_git_refuses_warns_at_its_start() {
    let project = Project::failing();
    project.sh("git config core.repositoryFormatVersion 9");
    assert_text(project.prompt("/ralph Go.").message(), contains("No claim can pass until git works here"));
}

#[test]
fn a_status_entry_without_a_path_is_named_as_damage() {
    let mut project = Project::passing();
    let git = project.output_of("command -v git");
    let script =
        format!("#!/bin/sh\ncase $2 in status) printf '? \\0';; *) exec {} \"$@\";; esac\n", git.trim());
    project.write("../bin/git.text", script);
    project.sh("cp ../bin/git.text ../bin/git; chmod +x ../bin/git");
    let path = format!("{}/bin:{}", project.folder.display(), project.output_of("echo $PATH").trim());
    project.set("PATH", &path);
    assert_text(project.stop(CLAIM).reason(), contains("git's index is damaged"));
}
