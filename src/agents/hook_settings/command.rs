//! Tells a command that runs ralph's hook from anyone else's, and finds the part that is ralph's.

use std::fmt;
use std::ops::Range;

use serde_json::Value;

use crate::os::shell::{sh_line, sh_words};
use crate::toolchain::shell::{self, SimpleCommand, is_assignment};

/// Programs that run the rest of their command line.
const WRAPPERS: [&str; 7] = ["env", "exec", "command", "nice", "nohup", "time", "timeout"];
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
/// Shell keywords that a command may follow.
const KEYWORDS: [&str; 5] = ["if", "then", "else", "{", "!"];

#[derive(Clone, Debug, PartialEq)]
pub enum HookCommand {
    Shell(String),
    Exec { program: String, args: Vec<String> },
}

/// Which sessions a registered hook supervises, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookMode {
    OnRequest,
    Always,
    /// `--v1`, which checks no gate.
    Trusting,
}

/// ralph's part of a shell line.
pub struct Invocation {
    pub mode: HookMode,
    /// The program and its arguments.
    pub span: Range<usize>,
    /// The variables set in front of it, as they were typed.
    pub assignments: Vec<String>,
    /// Whether the line runs no other command.
    pub alone: bool,
    /// Whether its output, or that of a later command which may enclose it, is sent away from the client.
    pub output_redirected: bool,
}

/// A word whose quoting could be resolved.
struct ResolvedWord<'a> {
    typed: &'a str,
    start: usize,
    value: String,
}

impl HookCommand {
    pub fn of(handler: &Value) -> Option<Self> {
        if handler["type"] != "command" {
            return None;
        }
        let command = handler["command"].as_str()?.to_owned();
        Some(match handler["args"].as_array() {
            Some(args) => HookCommand::Exec {
                program: command,
                args: args.iter().filter_map(Value::as_str).map(String::from).collect(),
            },
            None => HookCommand::Shell(command),
        })
    }

    /// `None` for someone else's command.
    pub fn mode(&self) -> Option<HookMode> {
        Some(invocation(&self.to_string())?.mode)
    }

    /// Whether ralph's answer goes elsewhere than to the client.
    pub fn redirects_output(&self) -> bool {
        invocation(&self.to_string()).is_some_and(|found| found.output_redirected)
    }

    /// The variables that the command sets in front of ralph.
    pub fn variables(&self) -> Vec<(String, String)> {
        let typed = invocation(&self.to_string()).map(|found| found.assignments).unwrap_or_default();
        let words = typed.iter().filter_map(|assignment| sh_words(assignment)).flatten();
        words
            .filter_map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into())))
            .collect()
    }
}

/// The command is written as a line for a POSIX shell.
impl fmt::Display for HookCommand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            HookCommand::Shell(line) => out.write_str(line),
            HookCommand::Exec { program, args } => {
                let words = [program].into_iter().chain(args).map(String::as_str);
                out.write_str(&sh_line(words).unwrap_or_default())
            }
        }
    }
}

pub fn invocation(line: &str) -> Option<Invocation> {
    let commands = readable_commands(line);
    let (index, found) = commands
        .iter()
        .enumerate()
        .find_map(|(index, command)| Some((index, invocation_in(&resolved_words(command))?)))?;
    // An `exit` only sets the code that the client sees.
    let with_words =
        commands.iter().filter(|it| it.words.first().is_some_and(|word| word.typed != "exit")).count();
    Some(Invocation {
        alone: found.alone && with_words == 1,
        output_redirected: found.output_redirected
            || commands[index..].iter().any(SimpleCommand::redirects_output),
        ..found
    })
}

/// The line with ralph's part rewritten.
pub fn with_invocation(line: &str, rewrite: impl FnOnce(&str) -> String) -> Option<String> {
    let span = invocation(line)?.span;
    let part = line.get(span.clone()).filter(|part| !part.is_empty())?;
    Some([line.get(..span.start)?, &rewrite(part), line.get(span.end..)?].concat())
}

fn invocation_in(words: &[ResolvedWord]) -> Option<Invocation> {
    let (preamble, command) = words.split_at(words.iter().position(|word| !precedes_program(word))?);
    let first = command.first()?;
    let last = command.last()?;
    let assignments = preamble.iter().filter(|word| is_assignment(&word.value));
    let mut assignments: Vec<_> = assignments.map(|word| word.typed.to_owned()).collect();
    let mut span = first.start..last.start + last.typed.len();

    let through_shell = SHELLS.contains(&file_name(&first.value));
    let program = command.iter().skip(through_shell.into()).position(|word| !word.value.starts_with('-'))?;
    let (launcher, command) = command.split_at(program + usize::from(through_shell));
    let (program, args) = command.split_first()?;
    if launcher.iter().skip(1).any(|flag| !flag.value.starts_with("--") && flag.value.contains('c')) {
        let inner = invocation(&program.value)?;
        // The span stays empty where escapes make the script differ from what was typed.
        span = match program.typed.find(&program.value) {
            Some(at) => program.start + at + inner.span.start..program.start + at + inner.span.end,
            None => 0..0,
        };
        assignments.extend(inner.assignments);
        return Some(Invocation { span, assignments, ..inner });
    }
    let has = |flag: &str| args.iter().any(|arg| arg.value == flag);
    let mode = match file_name(&program.value) {
        "ralph-builder.sh" => HookMode::Trusting,
        "ralph-plugin.sh" => HookMode::OnRequest,
        "ralph" | "ralph.exe" if args.first()?.value != "hook" => return None,
        "ralph" | "ralph.exe" | "ralph-v2.sh" if has("--v1") => HookMode::Trusting,
        "ralph" | "ralph.exe" | "ralph-v2.sh" if has("--on-request") => HookMode::OnRequest,
        "ralph" | "ralph.exe" | "ralph-v2.sh" => HookMode::Always,
        _ => return None,
    };
    Some(Invocation { mode, span, assignments, alone: true, output_redirected: false })
}

/// An assignment, a keyword, a wrapper, or a wrapper's flag or number.
fn precedes_program(word: &ResolvedWord) -> bool {
    let value = word.value.as_str();
    is_assignment(value)
        || KEYWORDS.contains(&value)
        || WRAPPERS.contains(&file_name(value))
        || (value.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && !value.contains('/'))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The commands up to a quote that is left open, which takes in the rest of the line.
fn readable_commands(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut commands = shell::simple_commands(line);
    let open = commands.iter().position(|command| command.words.iter().any(|word| word.value().is_none()));
    if let Some(open) = open {
        commands.truncate(open + 1);
    }
    commands
}

fn resolved_words<'a>(command: &SimpleCommand<'a>) -> Vec<ResolvedWord<'a>> {
    let words = command.words.iter();
    words
        .map_while(|word| Some(ResolvedWord { typed: word.typed, start: word.start, value: word.value()? }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line with ralph's part in brackets, and its mode.
    fn marked(line: &str) -> Option<(String, HookMode)> {
        let Invocation { span, mode, .. } = invocation(line)?;
        Some((format!("{}[{}]{}", &line[..span.start], &line[span.clone()], &line[span.end..]), mode))
    }

    #[test]
    fn ralphs_part_of_a_line_is_found() {
        for (expected, mode) in [
            ("[ralph hook]", HookMode::Always),
            ("[/opt/bin/ralph  hook --on-request]", HookMode::OnRequest),
            ("['/my tööls/ralph' hook --v1]", HookMode::Trusting),
            (r"[/my\ tools/ralph hook]", HookMode::Always),
            (r#"["C:\Program Files\ralph.exe" hook]"#, HookMode::Always),
            (r#"["$CLAUDE_PROJECT_DIR"/hooks/ralph-v2.sh]"#, HookMode::Always),
            ("[$(git rev-parse --show-toplevel)/hooks/ralph-v2.sh]", HookMode::Always),
            ("[bash -e ~/hooks/ralph-builder.sh]", HookMode::Trusting),
            ("RALPH_TEST_COMMAND='make a; make b' [ralph hook] 2>>log", HookMode::Always),
            ("/usr/bin/env A=1 timeout 30s [ralph hook] 2>&1 # why", HookMode::Always),
            ("echo hi; [ralph hook]", HookMode::Always),
            ("cd /x&&exec [ralph hook]||true", HookMode::Always),
            ("if true; then [ralph hook]; fi", HookMode::Always),
            ("bash -lc 'cd /x && [ralph hook --on-request]'", HookMode::OnRequest),
        ] {
            let line = expected.replace(['[', ']'], "");
            assert_eq!(marked(&line), Some((expected.to_owned(), mode)));
        }
    }

    #[test]
    fn other_peoples_commands_are_not_ralphs() {
        for line in [
            "/home/ralph/bin/notify hook",
            "~/.claude/plugins/ralph-loop/hooks/stop-hook.sh",
            "not-ralph hook",
            "my-ralph-v2.sh",
            "ralph status",
            "ralph",
            "echo ralph hook",
            "echo 'a; ralph hook'",
            "shellcheck hooks/ralph-v2.sh",
            "true # ; ralph hook",
            "sh -c 'echo ralph hook'",
            "'ralph hook",
            "sh",
            "",
        ] {
            assert_eq!(marked(line), None, "{line}");
        }
    }

    #[test]
    fn the_exec_form_is_read_without_a_shell() {
        let exec = |program: &str, args: &[&str]| {
            let handler = serde_json::json!({"type": "command", "command": program, "args": args});
            HookCommand::of(&handler).unwrap().mode()
        };
        assert_eq!(exec("/it's here/ralph", &["hook", "--on-request"]), Some(HookMode::OnRequest));
        assert_eq!(exec("${CLAUDE_PROJECT_DIR}/hooks/ralph-v2.sh", &[]), Some(HookMode::Always));
        assert_eq!(exec("ralph hook", &[]), None);
    }
}
