//! `ralph doctor`: proves the set-up, since most ways to get a hook wrong fail in silence.

mod limits;
mod rehearsal;
mod schema;
mod tools;
mod trust;
mod wiring;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

pub use self::tools::{bad_config, no_repository, no_tests};
pub use self::wiring::HookSetup;
use super::checklist::{BOLD, Item, Mark};
use crate::agents::host::Client;
use crate::engine::status::Status;
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::text;

const SUBJECT_WIDTH: usize = "block cap".len();

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph init && ralph doctor
  ralph doctor --agent codex")]
pub struct Args {
    /// The client to check [default: each that has ralph registered]
    #[arg(long, value_enum, ignore_case = true)]
    agent: Option<Client>,
}

/// Prints each finding as it is made, since the last ones take a while.
#[derive(Default)]
struct Findings(Vec<Mark>);

impl Findings {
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

    let mut findings = Findings::default();
    let wirings = wirings_to_check(args.agent, &project.root)?;
    for (wiring, out_of_reach) in &wirings {
        findings.add(wiring.unreadable_files())?;
        findings.add(wiring.coverage(&project.root))?;
        findings.add(out_of_reach.then(out_of_reach_warning))?;
        findings.add(wiring.obstacles())?;
        findings.add(rehearsal::check(wiring))?;
        let client = tools::client(wiring.client, &project.root);
        // The `claude doctor` of an older version may be interactive.
        let can_be_asked = wiring.client == Client::Claude && client.mark == Mark::Good;
        findings.add([client])?;
        findings.add(if can_be_asked { schema::check(wiring) } else { Vec::new() })?;
        findings.add(trust::check(wiring))?;
    }
    let (wiring, _) = &wirings[0];
    findings.add([tools::git(&project)])?;
    findings.add(tools::state(&project))?;
    match wiring.config(&project.root) {
        Err(error) => findings.add([tools::bad_config(&error)])?,
        Ok(config) => {
            findings.add([limits::summary(&config.rules.limits)])?;
            findings.add(wirings.iter().flat_map(|(wiring, _)| limits::timeouts(wiring, &config.rules)))?;
            if wiring.client == Client::Claude {
                findings.add([limits::block_cap(wiring, &config.rules.limits)])?;
            }
            let interrupt = Interrupt::on_signals()?;
            findings.add([tools::tests(&project.root, &config.rules.gates, &wiring.env(), &interrupt)])?;
            if interrupt.is_raised() {
                return Ok(ExitCode::from(Status::Interrupted.exit_code()));
            }
        }
    }

    let (failures, warnings) = (findings.count(Mark::Failure), findings.count(Mark::Warning));
    let verdict = match (failures, warnings) {
        (0, 0) => "ralph is ready.".to_owned(),
        (0, _) => format!("ralph is ready, with {}.", text::count(warnings, "warning")),
        _ => format!("ralph is not ready: {} to mend.", text::count(failures, "problem")),
    };
    writeln!(out, "\n{BOLD}{verdict}{BOLD:#}")?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Never empty, and Claude Code's comes first.
fn wirings_to_check(chosen: Option<Client>, root: &Path) -> Result<Vec<(HookSetup, bool)>> {
    let here = dunce::canonicalize(env::current_dir()?)?;
    let load = |client| wiring_from(client, &here, root);
    if let Some(client) = chosen {
        return Ok(vec![load(client)]);
    }
    let mut wirings = Vec::from(Client::ALL.map(load));
    wirings.retain(|(wiring, _)| wiring.is_in_use(root));
    Ok(if wirings.is_empty() { vec![load(Client::default())] } else { wirings })
}

/// The settings of a session started `here`. If only one started in the root has ralph, those, and `true`.
fn wiring_from(client: Client, here: &Path, root: &Path) -> (HookSetup, bool) {
    let here = HookSetup::load(client, here);
    if here.entry_for("Stop").is_some() {
        return (here, false);
    }
    let at_root = HookSetup::load(client, root);
    let is_out_of_reach = at_root.entry_for("Stop").is_some();
    (at_root, is_out_of_reach)
}

fn out_of_reach_warning() -> Item {
    Item::warning(
        "folder",
        "Claude Code would not read these hooks if it were started in this subfolder",
        "start it in the repository's root, or run `ralph init --local`",
    )
}
