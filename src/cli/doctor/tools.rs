//! Checks the other programs that a run depends on.

use std::path::Path;
use std::time::Duration;

use crate::agents::host::Host;
use crate::cli::checklist::Item;
use crate::config::Config;
use crate::config::model::AgentSection;
use crate::drive::looping;
use crate::gates::review;
use crate::git::Git;
use crate::git::project::Project;
use crate::os::process::{self, Job};
use crate::store::Store;

pub(super) const SET_TEST_COMMAND: &str = "set `test_command` under [gates] in ralph.toml";

pub fn client(client: Host, root: &Path) -> Item {
    let subject = client.program();
    let name = client.name();
    let Ok(program) = which::which(subject) else {
        return Item::warning(subject, "not on PATH, so its version is unknown", format!("install {name}"));
    };
    let output = Job::new(program, root, Duration::from_secs(30)).args(["--version"]).capture();
    let printed =
        output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let Some(version) = printed.split_whitespace().find_map(parse_version) else {
        return Item::warning(
            subject,
            format!("`{subject} --version` printed no version"),
            format!("reinstall {name}"),
        );
    };
    let found = dotted(version);
    let tested = dotted(client.row().tested_version);
    if client.row().oldest_version.is_some_and(|oldest| version < oldest) {
        Item::failure(
            subject,
            format!("version {found} is too old for ralph's hooks"),
            format!("run `{subject} update`"),
        )
    } else if version < client.row().tested_version {
        let text = format!("version {found} is older than {tested}, which ralph is tested with");
        Item::warning(subject, text, format!("run `{subject} update`"))
    } else {
        Item::good(subject, format!("version {found}"))
    }
}

fn dotted(version: [u32; 3]) -> String {
    version.map(|part| part.to_string()).join(".")
}

fn parse_version(word: &str) -> Option<[u32; 3]> {
    let mut numbers = word.trim_start_matches('v').split(['.', '-', '+']).map(|part| part.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

pub fn git(project: &Project) -> Item {
    let git = Git::at(&project.root);
    if which::which("git").is_err() {
        return Item::failure("git", "not on PATH", "install git");
    }
    if let Err(error) = git.check_version() {
        return Item::failure("git", format!("{error:#}"), "install a newer git");
    }
    if project.git_dir.is_none() {
        return no_repository();
    }
    if let Err(error) = git.check_status() {
        return Item::failure("git", format!("{error:#}"), "make `git status` work here");
    }
    match git.identity() {
        Some(identity) => Item::good("git", format!("commits as {identity}")),
        None => Item::failure(
            "git",
            "has no identity, so the agent cannot commit",
            "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`",
        ),
    }
}

pub fn state(project: &Project) -> Option<Item> {
    let error = Store::of(project).latest().err()?;
    Some(Item::failure("state", format!("{error:#}"), "no run can start here until that is fixed"))
}

pub fn no_tests() -> Item {
    Item::warning("tests", "no test command found, so a run can complete with no tests run", SET_TEST_COMMAND)
}

pub fn no_repository() -> Item {
    Item::warning("git", "this is not a git repository, so ralph cannot check commits", "run `git init`")
}

pub fn bad_config(error: &anyhow::Error) -> Item {
    Item::failure("config", format!("{error:#}"), "fix it, or no run can start")
}

/// Whether the loop can start its agent.
pub fn agent(project: &Project, config: &Config) -> Item {
    let fix = "install it, or name another in agent.name or agent.command in ralph.toml";
    match looping::agent_program(config, project) {
        Ok(program) if process::locate(&program, &project.root).is_some() => {
            Item::good("agent", format!("`ralph run` starts `{program}`"))
        }
        Ok(program) => Item::failure("agent", format!("`ralph run` cannot find `{program}`"), fix),
        Err(error) => bad_config(&error),
    }
}

/// `None` if the review is off. With no `host`, it is the loop's work that is reviewed.
pub fn reviewer(project: &Project, config: &Config, host: Option<Host>) -> Option<Item> {
    if !config.rules.gates.review.enabled {
        return None;
    }
    let own_client = match host {
        Some(host) => AgentSection { name: Some(host.program().to_owned()), ..AgentSection::default() },
        None => config.agent.clone(),
    };
    Some(match review::check_readiness(project, &config.rules, &own_client) {
        Ok(reviewer) => Item::good("review", format!("`{reviewer}` reviews each claim")),
        Err(error) => {
            Item::failure("review", format!("{error:#}"), "fix that, or set review.enabled = false")
        }
    })
}
