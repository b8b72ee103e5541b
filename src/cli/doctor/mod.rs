//! `ralph doctor`: proves the set-up, since most ways to get a hook wrong fail in silence.

mod hook_setup;
mod limits;
mod rehearsal;
mod schema;
mod test_command;
mod tools;
mod trust;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

pub use self::hook_setup::HookSetup;
pub use self::tools::{bad_config, no_repository, no_tests};
use super::checklist::{BOLD, Item, Mark};
use crate::agents::hook::HookEvent;
use crate::agents::host::Host;
use crate::config::files;
use crate::engine::status::Status;
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::text;

const SUBJECT_WIDTH: usize = "block cap".len();

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph init && ralph doctor
  ralph doctor --agent codex
  ralph doctor --loop")]
pub struct Args {
    /// The client to check [default: each that has ralph registered]
    #[arg(long, value_enum, ignore_case = true)]
    agent: Option<Host>,
    /// Check only what `ralph run` needs, and no hook
    #[arg(long = "loop", conflicts_with = "agent")]
    loop_only: bool,
}

/// Prints each item as it is made, since the last ones take a while.
#[derive(Default)]
struct Checklist(Vec<Mark>);

impl Checklist {
    fn add(&mut self, items: impl IntoIterator<Item = Item>) -> io::Result<()> {
        for item in items {
            item.print(&mut anstream::stdout(), SUBJECT_WIDTH)?;
            self.0.push(item.mark);
        }
        Ok(())
    }

    fn count(&self, mark: Mark) -> usize {
        self.0.iter().filter(|found| **found == mark).count()
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = Project::current()?;
    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}Checking ralph in {}{BOLD:#}\n", text::plain(&project.root.to_string_lossy()))?;

    let mut checklist = Checklist::default();
    let setups = if args.loop_only { Vec::new() } else { setups_to_check(args.agent, &project.root)? };
    // Scripts take exit code 1 to mean that `ralph init` is needed, so a missing hook fails without --loop.
    let lacks_a_hook = setups.is_empty() && !args.loop_only;
    if lacks_a_hook {
        let setup = HookSetup::load(Host::default(), &project.root);
        checklist.add(setup.unreadable_files())?;
        checklist.add(setup.coverage(&project.root))?;
    }
    for (setup, out_of_reach) in &setups {
        checklist.add(setup.unreadable_files())?;
        checklist.add(setup.coverage(&project.root))?;
        if *out_of_reach {
            checklist.add([out_of_reach_warning(setup.client)])?;
        }
        checklist.add(setup.obstacles())?;
        checklist.add(rehearsal::check(setup))?;
        let client = tools::client(setup.client, &project.root);
        // An older version may answer a question with an interactive screen.
        let can_be_asked = client.mark == Mark::Good;
        checklist.add([client])?;
        if can_be_asked {
            checklist.add(schema::check(setup))?;
        }
        checklist.add(trust::check(setup))?;
    }
    let hook = setups.first().map(|(setup, _)| setup);
    checklist.add([tools::git(&project)])?;
    checklist.add(tools::state(&project))?;
    match hook.map_or_else(|| files::load_here(&project.root), |setup| setup.config(&project.root)) {
        Err(error) => checklist.add([tools::bad_config(&error)])?,
        Ok(config) => {
            let unused = config.warning.as_ref();
            checklist.add(
                unused.map(|keys| Item::warning("config", keys, "remove them, unless you use that tool too")),
            )?;
            checklist.add([limits::summary(&config.rules.limits)])?;
            checklist.add(setups.iter().flat_map(|(setup, _)| limits::timeouts(setup, &config.rules)))?;
            checklist
                .add(setups.iter().filter_map(|(setup, _)| limits::block_cap(setup, &config.rules.limits)))?;
            if hook.is_none() {
                checklist.add([tools::agent(&project, &config)])?;
            }
            checklist.add(tools::reviewer(&project, &config, hook.map(|setup| setup.client)))?;
            let env = hook.map(HookSetup::env).unwrap_or_default();
            let interrupt = Interrupt::on_signals()?;
            checklist.add([test_command::check(&project, &config.rules, env, &interrupt)])?;
            if interrupt.is_raised() {
                return Ok(ExitCode::from(Status::Interrupted.exit_code()));
            }
        }
    }

    let failures = checklist.count(Mark::Failure);
    let warnings = checklist.count(Mark::Warning);
    let subject = if hook.is_some() { "ralph" } else { "`ralph run`" };
    let mut verdict = match (failures.saturating_sub(usize::from(lacks_a_hook)), warnings) {
        (0, 0) => format!("{subject} is ready."),
        (0, _) => format!("{subject} is ready, with {}.", text::count(warnings, "warning")),
        _ => format!("ralph is not ready: {} to fix.", text::count(failures, "problem")),
    };
    if lacks_a_hook {
        verdict += "\nThe exit code is 1 for the missing hook, which only `/ralph` in a chat needs. `ralph doctor --loop` leaves it out.";
    }
    writeln!(out, "\n{BOLD}{verdict}{BOLD:#}")?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The list is in the order of `Host::ALL`, and is empty if no client has ralph set up.
fn setups_to_check(chosen: Option<Host>, root: &Path) -> Result<Vec<(HookSetup, bool)>> {
    let here = dunce::canonicalize(env::current_dir()?)?;
    if let Some(client) = chosen {
        return Ok(vec![setup_from(client, &here, root)]);
    }
    let mut setups = Vec::from(Host::ALL.map(|client| setup_from(client, &here, root)));
    setups.retain(|(setup, _)| setup.is_in_use(root));
    Ok(setups)
}

/// The settings of a session started `here`. If only one started in the root has ralph, those, and `true`.
fn setup_from(client: Host, here: &Path, root: &Path) -> (HookSetup, bool) {
    let here = HookSetup::load(client, here);
    if here.entry_for(HookEvent::Stop).is_some() {
        return (here, false);
    }
    let at_root = HookSetup::load(client, root);
    let is_out_of_reach = at_root.entry_for(HookEvent::Stop).is_some();
    (at_root, is_out_of_reach)
}

fn out_of_reach_warning(client: Host) -> Item {
    let text = format!("{} would not read these hooks if it were started in this subfolder", client.name());
    let or_local = if client.row().settings.local.is_some() { ", or run `ralph init --local`" } else { "" };
    Item::warning("folder", text, format!("start it in the repository's root{or_local}"))
}
