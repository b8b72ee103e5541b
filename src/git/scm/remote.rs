//! Which remote a branch belongs to, and how to reach it with nobody at the keyboard.

use std::env;
use std::path::Path;

use crate::git::Git;
use crate::git::call::GitCall;
use crate::os::shell::sh_words;

pub const DETACHED: &str = "HEAD is on no branch";
pub const NO_REMOTE: &str = "the repository has no remote named origin";

/// A branch of a remote.
#[derive(PartialEq)]
pub struct RemoteBranch {
    pub remote: String,
    pub branch: String,
}

impl RemoteBranch {
    pub fn upstream_of(git: &Git, branch: &str) -> Option<RemoteBranch> {
        // The remote `.` is this repository.
        let remote = git.config(&format!("branch.{branch}.remote")).filter(|remote| remote != ".")?;
        let merge = git.config(&format!("branch.{branch}.merge"))?;
        Some(RemoteBranch { remote, branch: merge.strip_prefix("refs/heads/").unwrap_or(&merge).to_owned() })
    }

    pub fn on_origin(git: &Git, branch: &str) -> Option<RemoteBranch> {
        git.config("remote.origin.url")?;
        Some(RemoteBranch { remote: "origin".into(), branch: branch.into() })
    }

    pub fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.remote, self.branch)
    }
}

/// Whether a push to the remote goes to a folder, by git's usual program.
pub fn is_on_this_machine(git: &Git, remote: &str) -> bool {
    let url = git.call(["remote", "get-url", "--push", "--", remote]).text().unwrap_or_default();
    let is_folder = url.starts_with("file://") || !url.is_empty() && git.root().join(&url).is_dir();
    is_folder && git.config(&format!("remote.{remote}.receivepack")).is_none()
}

/// A command that reaches a remote. Its messages are in English, so that they can be recognised.
pub fn call(git: &Git, args: &[&str]) -> GitCall {
    let settings = ["-c", "credential.interactive=false", "-c", "advice.pushUpdateRejected=false"];
    let call = git.call_with_hooks(settings.iter().chain(args)).env("LANGUAGE", "en");
    match ssh_command(git).as_deref().and_then(in_batch_mode) {
        Some(command) => call.env("GIT_SSH_COMMAND", command),
        None => call,
    }
}

/// The command with which git would reach an ssh remote. `None` if `GIT_SSH` names a bare program.
fn ssh_command(git: &Git) -> Option<String> {
    let chosen = env::var("GIT_SSH_COMMAND").ok().or_else(|| git.config("core.sshCommand"));
    if chosen.is_none() && env::var_os("GIT_SSH").is_none() {
        return Some("ssh".to_owned());
    }
    chosen
}

/// The user's ssh command, told never to ask. `None` for another program, which may not know the option.
fn in_batch_mode(command: &str) -> Option<String> {
    let program = sh_words(command)?.into_iter().next()?;
    if Path::new(&program).file_stem()? != "ssh" {
        return None;
    }
    Some(format!("{command} -o BatchMode=yes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ssh_itself_gets_its_option() {
        assert_eq!(in_batch_mode("'/a b/ssh' -i key").unwrap(), "'/a b/ssh' -i key -o BatchMode=yes");
        assert_eq!(in_batch_mode("plink -ssh"), None);
    }
}
