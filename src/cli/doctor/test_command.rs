//! Tries the test command through the gate that a run uses, and says what a run would make of it.

use std::collections::BTreeMap;
use std::time::Instant;

use super::tools::{SET_TEST_COMMAND, no_tests};
use crate::cli::checklist::Item;
use crate::config::rules::Rules;
use crate::gates::result::{AbnormalExit, Gate};
use crate::gates::{self, Checkout, CheckoutMemory, Effects, GateRules, Pins};
use crate::git::own_files::{OwnFiles, RunFiles};
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::text;

const OUTPUT_CHARS: usize = 5_000;

/// `env` holds the variables that the client gives the hook.
pub fn check(project: &Project, rules: &Rules, env: BTreeMap<String, String>, interrupt: &Interrupt) -> Item {
    let pins = Pins::default();
    let own = OwnFiles::of(&project.root, &RunFiles::default());
    let mut at = Checkout::open(project, own, CheckoutMemory::at_head(project), &pins);
    let mut watchdog = || interrupt.control();
    let mut effects = Effects { env, ..Effects::unlogged(OUTPUT_CHARS, &mut watchdog, &|_, _| {}) };
    let started = Instant::now();
    let Ok(report) = gates::check(Gate::Tests, &mut at, &pins, GateRules::of(rules), &mut effects) else {
        return Item::neutral("tests", "the test command was interrupted");
    };
    let Some(run) = report.result.commands.first() else { return no_tests() };
    let command = &run.command;
    match (run.exit_code, &run.abnormal_exit) {
        (Some(0), _) if report.ran_no_test => Item::warning(
            "tests",
            format!("`{command}` exited 0, but ran no test"),
            format!("add tests, or {SET_TEST_COMMAND}"),
        ),
        (Some(0), _) => {
            Item::good("tests", format!("`{command}` passed in {}", text::duration(started.elapsed())))
        }
        _ if run.lacks_its_program() => cannot_run(command, &run.cause()),
        (_, Some(AbnormalExit::NotStarted(why))) => cannot_run(command, why),
        (_, Some(AbnormalExit::TimedOut(limit))) => Item::failure(
            "tests",
            format!("`{command}` did not finish in {}", text::duration(*limit)),
            "raise `gates.timeout`, or use a command that does not watch or wait",
        ),
        _ => {
            let why = run.cause();
            Item::warning(
                "tests",
                format!("`{command}` fails already\n{}", text::one_line(&why, 200)),
                "no run completes until it passes: fix the tests, or make that part of the task",
            )
        }
    }
}

fn cannot_run(command: &str, why: &str) -> Item {
    let fix = format!("install what is missing, or {SET_TEST_COMMAND}");
    Item::failure("tests", format!("`{command}` cannot run: {}", text::one_line(why, 200)), fix)
}
