//! Tells whether a changed test command or guardrail still checks all that the earlier one did.

use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runners;
use crate::toolchain::shell::{self, SimpleCommand, Word};

/// An assignment that can change which program a name stands for, or the options that a runner gets.
static STEERING: Pattern =
    re(r"\A(?:PATH|\w*(?:OPTS|OPTIONS|FLAGS|ARGS|PLUGINS|RUNNER|FILTER)|(?i:npm_config_)\w*)=");

/// What the commands so far have done to the shell that the next one runs in.
#[derive(Clone, Default, PartialEq)]
struct ShellState {
    /// The steps from the project's root to the present folder.
    folder: Vec<String>,
    steered_by: Vec<String>,
}

/// Whether `new` fails whenever `old` would. Chaining more commands with `&&` only makes a check stricter,
/// as long as the earlier ones still run in the same folder and with the same options.
pub fn runs_all_of(new: &str, old: &str) -> bool {
    if new == old || new.strip_prefix(old).is_some_and(only_appends_commands) {
        return true;
    }
    let (Some(new), Some(old)) = (reached_in(new), reached_in(old)) else { return false };
    old.iter().all(|command| new.contains(command))
}

fn only_appends_commands(added: &str) -> bool {
    // A line break would end a comment that the earlier command ends with.
    !added.contains('\n') && added.trim_start().strip_prefix("&&").and_then(shell::and_chain).is_some()
}

/// Each command of a chain that is reached, with the state that it runs in. `None` if it is no `&&` chain.
fn reached_in(line: &str) -> Option<Vec<(Vec<&str>, ShellState)>> {
    let mut reached = Vec::new();
    let mut state = ShellState::default();
    let mut outer_states = Vec::new();
    let mut previous_folder = Vec::new();
    let mut read_to = 0;
    for command in shell::and_chain(line)? {
        let spans: Vec<_> = command.words.iter().chain(&command.redirections).map(Word::span).collect();
        let Some(start) = spans.iter().map(|span| span.start).min() else { continue };
        for sign in line.get(read_to..start)?.chars() {
            match sign {
                '(' => outer_states.push(state.clone()),
                ')' => state = outer_states.pop()?,
                _ => {}
            }
        }
        read_to = spans.iter().map(|span| span.end).max()?;
        reached.push((significant_words(&command), state.clone()));
        // A command that ends the shell still runs itself, as in `exec pytest`.
        if command.can_end_the_shell() {
            break;
        }
        state.follow(&command, &mut previous_folder);
    }
    Some(reached)
}

impl ShellState {
    fn follow(&mut self, command: &SimpleCommand, previous_folder: &mut Vec<String>) {
        let words: Vec<String> = command.words.iter().map(Word::without_quotes).collect();
        let words: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .skip_while(|word| matches!(*word, "command" | "builtin"))
            .collect();
        match words[..] {
            ["cd", "-"] | ["popd", ..] => std::mem::swap(&mut self.folder, previous_folder),
            ["cd" | "pushd", ref rest @ ..] => {
                previous_folder.clone_from(&self.folder);
                self.move_to(rest.last().unwrap_or(&"~"));
            }
            ["alias" | "hash", ..] => self.steered_by.push(words.join(" ")),
            ["export" | "declare" | "typeset", ..] => self.assign(&words),
            _ if words.iter().all(|word| shell::is_assignment(word)) => self.assign(&words),
            _ => {}
        }
    }

    fn move_to(&mut self, path: &str) {
        if path.starts_with('/') {
            self.folder = vec!["/".to_owned()];
        }
        for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
            if step != ".." || self.folder.pop_if(|last| last != "..").is_none() {
                self.folder.push(step.to_owned());
            }
        }
    }

    fn assign(&mut self, words: &[&str]) {
        let steering =
            words.iter().filter(|word| STEERING.matches(word) || runners::arguments_in(word).is_some());
        self.steered_by.extend(steering.map(|word| (*word).to_owned()));
    }
}

fn significant_words<'a>(command: &SimpleCommand<'a>) -> Vec<&'a str> {
    let words: Vec<&str> = command.words.iter().chain(&command.redirections).map(|word| word.typed).collect();
    runners::without_harmless_options(&words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failing_fast_narrows_nothing() {
        assert!(runs_all_of("python -m pytest -x tests", "python -m pytest tests"));
        assert!(runs_all_of(".venv/bin/pytest -xvs --maxfail=2", ".venv/bin/pytest"));
        assert!(!runs_all_of("pytest -xk add", "pytest add"));
        assert!(!runs_all_of("gradle build -x test", "gradle build test"));
    }

    #[test]
    fn a_chain_that_can_lose_the_failure_is_weaker() {
        for new in [
            "pytest && true &",
            "pytest && true & wait",
            "pytest && true; true",
            "pytest && true || true",
            "pytest && true | cat",
            "pytest && true\ntrue",
            "true # && pytest",
            "(pytest && true) &",
            "(pytest && true); true",
            "! pytest",
            "! (true && pytest && true)",
            "f() (true && pytest && true)",
            "exit 0 && pytest",
            "(exit 0 && pytest)",
            "A=1 command 'exit' && pytest",
            "return 0 && pytest",
            "exec true && pytest",
            "eval 'exit 0' && pytest",
            "set -n && pytest",
            "trap 'rm -f log; exit 0' EXIT && pytest",
            "echo 'a && pytest && b'",
            "echo \"a && pytest && b\"",
            r"echo a \&& pytest",
            "echo $(true && pytest && true)",
            "echo `true && pytest && true`",
            "echo 'a && pytest",
            "cd elsewhere && pytest",
            "(cd elsewhere && pytest)",
            "export PYTEST_ADDOPTS=--co && pytest",
            "PATH=fake:$PATH && pytest",
        ] {
            assert!(!runs_all_of(new, "pytest"), "{new}");
        }
    }

    #[test]
    fn a_longer_chain_is_no_weaker() {
        for new in [
            "pytest && ruff check",
            "ruff check&&pytest",
            "export CI=1 && pytest",
            "cd web && npm test && cd .. && pytest",
            "cd a/b && make && cd - && pytest",
            "(cd web && npm test) && (pytest)",
            "ruff check && pytest && cd web && npm test",
            "ruff check &&\n  pytest\n",
            "(cd docs && make) && pytest",
            "pytest && ! grep -r TODO src 2>&1",
            "grep -E 'a|b;#' log && pytest",
            "exec 2>&1 && set -eu && pytest",
            "eval \"$(pyenv init -)\" && pytest",
            "trap 'rm -f log' EXIT && pytest",
        ] {
            assert!(runs_all_of(new, "pytest"), "{new}");
        }
        assert!(runs_all_of("ruff check && cd api && pytest -q", "cd api && pytest"));
        assert!(runs_all_of("ruff check && exec pytest", "exec pytest"));
        assert!(runs_all_of("serve & pytest && ruff check", "serve & pytest"));
    }
}
