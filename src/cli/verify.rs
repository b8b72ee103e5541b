//! `ralph verify`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::checklist::{self, BOLD, Item, Mark};
use super::plan_choice;
use crate::config::subproject;
use crate::engine::status::Status;
use crate::engine::verify::{self, Since, Verified, VerifyRequest};
use crate::gates::result::{Gate, GateResult, Outcome};
use crate::gates::review::history::Review;
use crate::git::project::Project;
use crate::os::interrupt::Interrupt;
use crate::{messages, text};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph verify
  ralph verify --since origin/main --only tests,integrity

Exits 0 if no gate fails, 1 if one does, and 2 if the gates could not be run.")]
pub struct Args {
    /// Judge everything since this commit, with the settings as they were there
    /// [default: the active run's start, else the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Check only these gates: tests, guardrails, git, tasks, integrity, proof, checks (repeat it, or use commas)
    #[arg(long, value_name = "GATE", value_delimiter = ',', value_parser = gate_named)]
    only: Vec<Gate>,
    /// Let the finding with this key through (repeat it, or use commas)
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    allow: Vec<String>,
    /// Let tests that failed before the work go on failing
    #[arg(long)]
    allow_failing: bool,
    /// A further command that must exit 0; may be repeated
    #[arg(long, value_name = "CMD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Vec<String>,
    /// Have an agent review the change if the other gates pass, which costs money
    #[arg(long)]
    review: bool,
    /// The plan that must be finished, in place of the one that ralph finds
    #[arg(long, value_name = "FILE", value_parser = plan_choice::from_root)]
    plan: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = Project::current()?;
    let since = Since::find(&project, args.since.as_deref())?;
    let mut asked_for = if args.only.is_empty() { Gate::ON_A_CLAIM.to_vec() } else { args.only.clone() };
    if args.review {
        asked_for.push(Gate::Review);
    }
    let subproject = subproject::current(&project.root);
    let request = VerifyRequest {
        gates: &asked_for,
        allowed_keys: &args.allow,
        allow_failing: args.allow_failing,
        checks: &args.check,
        plan: args.plan.as_deref().map(Path::new),
        subproject: subproject.as_deref(),
    };
    let announce = |_, command: &str| {
        if !args.json {
            tell(&format!("Running `{}`", text::one_line(command, 200)));
        }
    };
    let Some(Verified { gates, review, notes }) =
        verify::check(&project, &since, &request, &Interrupt::on_signals()?, &announce)?
    else {
        tell("ralph: interrupted, so nothing is verified");
        return Ok(ExitCode::from(Status::Interrupted.exit_code()));
    };
    let passed = !gates.iter().any(GateResult::failed);
    let out = &mut anstream::stdout();
    if args.json {
        let doubts: Vec<_> = gates.iter().flat_map(|gate| &gate.doubts).collect();
        let verdict = json!({
            "passed": passed, "since": since, "gates": gates, "doubts": doubts, "review": review, "notes": notes
        });
        writeln!(out, "{verdict:#}")?;
    } else {
        print(out, &since, &gates, review.as_ref(), &notes)?;
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Shows progress. A closed stderr must not end the work.
pub fn tell(words: &str) {
    let _ = writeln!(anstream::stderr(), "{}", text::plain(words));
}

fn gate_named(name: &str) -> Result<Gate, String> {
    let found = Gate::ON_A_CLAIM.into_iter().find(|gate| gate.name().eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| {
        format!("the gates are {}; --review adds the review", Gate::ON_A_CLAIM.map(Gate::name).join(", "))
    })
}

fn print(
    out: &mut impl Write,
    since: &Since,
    gates: &[GateResult],
    review: Option<&Review>,
    notes: &[String],
) -> io::Result<()> {
    let why = text::one_line(&since.why, 300);
    match &since.commit {
        Some(commit) => writeln!(out, "Everything since {} ({why})", commit.short())?,
        None => writeln!(out, "The project as it stands ({why})")?,
    }
    checklist::print(out, &gates.iter().map(item).collect::<Vec<_>>())?;
    if let Some(review) = review {
        writeln!(out, "\n{}", text::plain(&messages::review::details(review)))?;
    }
    notes.iter().try_for_each(|note| writeln!(out, "\nNote: {}.", text::one_line(note, 600)))?;
    if gates.iter().any(|gate| gate.failed() && !gate.keys.is_empty()) {
        writeln!(
            out,
            "\nIf a finding is a change that you want, `--allow KEY` lets it through. Its key is in brackets."
        )?;
    }
    let doubts = gates.iter().map(|gate| gate.doubts.len()).sum();
    let failed: Vec<_> = gates.iter().filter(|gate| gate.failed()).map(|gate| gate.name.name()).collect();
    let verdict = match &failed[..] {
        [] if gates.iter().all(|gate| gate.result == Outcome::Skipped) => "No gate applies.".to_owned(),
        [] if doubts > 0 => format!("Passed, with {}.", text::count(doubts, "doubt")),
        [] => "Passed.".to_owned(),
        failed => format!("Failed: {}.", failed.join(", ")),
    };
    writeln!(out, "\n{BOLD}{verdict}{BOLD:#}")
}

pub fn item(gate: &GateResult) -> Item {
    let mut lines = vec![gate.summary.clone()];
    if gate.commands.is_empty() {
        for (index, finding) in gate.findings.iter().enumerate() {
            let key = gate.keys.get(index).map(|key| format!(" [{key}]")).unwrap_or_default();
            lines.push(format!("- {}{key}", text::one_line(finding, 600)));
        }
    }
    lines.extend(gate.doubts.iter().map(|doubt| format!("Doubt: {}", text::one_line(doubt, 600))));
    let several = gate.failed_commands().count() > 1;
    for command in gate.failed_commands() {
        if several {
            lines.push(command.describe());
        }
        lines.extend(text::plain(&command.output).lines().map(|line| format!("│ {line}")));
        lines.extend(command.hint.as_ref().map(|hint| format!("Hint: {hint}")));
    }
    let mut item = Item::good(gate.name.name(), lines.join("\n"));
    item.mark = match gate.result {
        Outcome::Pass if gate.findings.is_empty() && gate.doubts.is_empty() => Mark::Good,
        Outcome::Pass => Mark::Warning,
        Outcome::Fail => Mark::Failure,
        Outcome::Skipped => Mark::Neutral,
    };
    item
}
