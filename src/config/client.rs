//! Which client the layers choose, when one names an agent and another gives a command.

use anyhow::{Context, Result};

use super::layers::KeyAssignment;
use crate::agents;

/// Drops the command or name, and the flags, that an earlier layer meant for another client, so that
/// `--agent codex` does not start a file's `claude` with Codex's arguments. Returns the client's name.
pub fn choose(assignments: &mut Vec<KeyAssignment>) -> Result<&'static str> {
    if let (Some(name), Some(command)) = (last(assignments, "agent.name"), last(assignments, "agent.command"))
        && name.layer != command.layer
        && are_different_clients(name, command)
    {
        let (earlier, later) = if name.layer < command.layer { (name, command) } else { (command, name) };
        let displaced = earlier.key.name;
        let layer = later.layer;
        assignments.retain(|set| set.layer >= layer || ![displaced, "agent.flags"].contains(&set.key.name));
    }
    let name = last(assignments, "agent.name");
    let command = last(assignments, "agent.command");
    agents::choose(None, text(command)).with_context(|| place(command))?;
    Ok(agents::choose(text(name), text(command)).with_context(|| place(name))?.name())
}

fn last<'a>(assignments: &'a [KeyAssignment], key: &str) -> Option<&'a KeyAssignment<'a>> {
    assignments.iter().rfind(|set| set.key.name == key)
}

fn text<'a>(assignment: Option<&'a KeyAssignment>) -> Option<&'a str> {
    assignment?.value.as_str()
}

fn place(assignment: Option<&KeyAssignment>) -> String {
    assignment.map(KeyAssignment::place).unwrap_or_default()
}

/// A command that runs no known client may be a wrapper for the one named.
fn are_different_clients(name: &KeyAssignment, command: &KeyAssignment) -> bool {
    let known = |name| Some(agents::choose(name, None).ok()?.name());
    let run = agents::choose(None, command.value.as_str()).ok().and_then(|agent| known(Some(agent.name())));
    known(name.value.as_str()).zip(run).is_some_and(|(named, run)| named != run)
}
