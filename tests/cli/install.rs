//! `install.sh`, with a stand-in for cargo, and the launchers in `hooks/`.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::support::{Project, assert_text, stdout_of};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// A project whose `tools` folder is the whole PATH of the script under test.
fn machine(tools: &[(&str, &str)]) -> Project {
    let project = Project::folder();
    project.sh("mkdir tools && for tool in sed cat mkdir; do ln -s \"$(command -v $tool)\" tools; done");
    for (name, script) in tools {
        program(&project, &format!("tools/{name}"), script);
    }
    project
}

/// A shell writes it, since a file that a test thread has open cannot be run by another's child.
fn program(project: &Project, path: &str, script: &str) {
    project.write(&format!("{path}.txt"), format!("#!/bin/sh\n{script}\n"));
    project.sh(&format!("cp {path}.txt {path} && chmod +x {path}"));
}

fn run(project: &Project, script: &str, args: &[&str]) -> Assert {
    project.command("/bin/sh").arg(script).args(args).env("PATH", project.root.join("tools")).assert()
}

fn install(project: &Project, args: &[&str]) -> Assert {
    run(project, &format!("{CHECKOUT}/install.sh"), args)
}

fn cargo(version: &str) -> String {
    format!(r#"[ "$1" = --version ] && echo "cargo {version} (abc)" || printf '<%s>' "$PWD" "$@""#)
}

#[test]
fn it_builds_the_checkout_into_the_prefix_from_any_folder() {
    let project = machine(&[("cargo", &cargo("1.100.0-nightly")), ("git", ""), ("cc", "")]);
    let (home, here) = (project.folder.join("home"), &project.root);
    let cases = [
        (&[][..], home.join(".local")),
        (&["--prefix", "my apps"], here.join("my apps")),
        (&["--prefix=~/opt"], home.join("opt")),
    ];
    for (args, prefix) in cases {
        let (build, root) = (format!("<{CHECKOUT}><install>"), format!("<--root><{}>", prefix.display()));
        install(&project, args)
            .success()
            .stdout(contains(build).and(contains(root)).and(contains("not on your PATH")));
    }
}

#[test]
fn everything_that_is_missing_is_named_at_once() {
    install(&machine(&[]), &[]).code(1).stderr(
        contains("cargo is missing").and(contains("git is missing")).and(contains("C linker is missing")),
    );

    let too_old = machine(&[("cargo", &cargo("1.9.0")), ("git", ""), ("cc", "")]);
    install(&too_old, &[])
        .code(1)
        .stdout("")
        .stderr(contains("1.9.0 is too old").and(contains(env!("CARGO_PKG_RUST_VERSION"))));
}

#[test]
fn bad_usage_is_refused() {
    let project = machine(&[]);
    for args in [&["--prefix"][..], &["--prefix="], &["--sudo"]] {
        install(&project, args).code(2);
    }
    install(&project, &["--help"]).stdout(contains("--prefix DIR"));
}

#[test]
fn a_launcher_finds_ralph_or_says_how_to_install_it() {
    for (launcher, expected) in [("ralph-v2.sh", "hook"), ("ralph-builder.sh", "hook --v1")] {
        let project = machine(&[]);
        let script = format!("checkout/hooks/{launcher}");
        project.write(&script, std::fs::read(format!("{CHECKOUT}/hooks/{launcher}")).unwrap());
        let missing = run(&project, &script, &[]).success();
        let answer: Value = serde_json::from_str(&stdout_of(&missing)).unwrap();
        assert_text(answer["systemMessage"].as_str().unwrap(), contains("install.sh"));

        for place in ["checkout/target/release", "../home/.cargo/bin", "../home/.local/bin", "tools"] {
            program(&project, &format!("{place}/ralph"), &format!("echo {place} \"$@\""));
            run(&project, &script, &[]).stdout(format!("{place} {expected}\n"));
        }
    }
}
