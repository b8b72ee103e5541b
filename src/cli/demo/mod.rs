//! `ralph demo`: a scripted agent goes through the real hook.

mod screen;
mod script;
mod stage;
mod view;

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use serde_json::json;

use self::screen::DemoScreen;
use self::script::{TASK, TURNS};
use self::stage::DemoProject;
use super::checklist::{BOLD, DIM};
use crate::engine::status::Status;
use crate::os::interrupt::Interrupt;

const INTRODUCTION: &str = "The agent is a built-in script, so nothing is spent. The hook, the tests and the\n\
    git repository are real. ralph's lines are its own, without the routine ones.\n";
const INVITATION: &str = "In your own project: run `ralph init`, start `claude`, and type `/ralph TASK`.";

#[derive(clap::Args)]
pub struct Args {
    /// Show the run in the terminal view, as `ralph watch` would
    #[arg(long)]
    tui: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // Ctrl-C must not leave the scratch repository behind.
    let interrupt = Interrupt::on_signals()?;
    if args.tui {
        return view::run(&interrupt);
    }
    let stage = DemoProject::new()?;
    let screen = DemoScreen::new(interrupt.clone());
    screen.narrate(BOLD, "ralph demo, with a scripted agent")?;
    screen.narrate(DIM, INTRODUCTION)?;
    screen.user(TASK)?;
    screen
        .ralph(&stage.hook(json!({"hook_event_name": "UserPromptSubmit", "prompt": TASK}))?.system_message)?;

    for (number, turn) in (1..).zip(TURNS) {
        if interrupt.is_raised() {
            return Ok(ExitCode::from(Status::Interrupted.exit_code()));
        }
        screen.narrate(BOLD, &format!("\n{number}. {}", turn.title))?;
        stage.commit(turn.writes, turn.does)?;
        screen.agent(turn.does, turn.says)?;
        let answer = stage.hook(json!({"hook_event_name": "Stop", "last_assistant_message": turn.says}))?;
        screen.ralph(answer.reason.as_ref().unwrap_or(&answer.system_message))?;
        if answer.reason.is_none() && number < TURNS.len() {
            screen
                .narrate(BOLD, "\nThe run ended before the script did. ralph's last lines above say why.")?;
            return Ok(ExitCode::FAILURE);
        }
    }
    if stage.status()? != Some(Status::Complete) {
        screen.narrate(BOLD, "\nThe run did not end complete. ralph's last lines above say why.")?;
        return Ok(ExitCode::FAILURE);
    }
    screen.narrate(BOLD, "\nThe agent said \"done\" four times. ralph believed it once it was true.")?;
    screen.narrate(Style::new(), INVITATION)?;
    Ok(ExitCode::SUCCESS)
}
