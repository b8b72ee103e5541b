//! Takes the flags off what follows `/ralph`, and notices those that are mistyped.

use anyhow::{Result, ensure};

use crate::agents::hook::Prompt;
use crate::drive::looping::Flags;
use crate::text;

/// Each flag that takes a value, with the name that the loop has for it.
const WITH_VALUE: [(&str, &str); 4] = [
    ("--max", "--max"),
    ("--max-iterations", "--max"),
    ("--budget", "--budget"),
    ("--max-time", "--max-time"),
];
const SWITCHES: [&str; 2] = ["--allow-failing", "--review"];
const EXAMPLE: &str = "Write limits as in `--max 20 --budget 5 --max-time 30m`.";

/// The flags among the first and the last words, and the text between them as it was typed.
pub fn split_flags(mut words: &str) -> (Flags, &str) {
    let mut flags = Flags::default();
    while let Some((name, value, rest)) = leading_flag(words) {
        flags.0.insert(name.to_owned(), value.to_owned());
        words = rest.trim_start();
    }
    let mut trailing = Flags::default();
    while let Some((name, value, rest)) = trailing_flag(words) {
        trailing.0.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        words = rest.trim_end();
    }
    flags.0.extend(trailing.0);
    (flags, words)
}

/// As a task, `status --json` would take the place of the run that the user has asked about.
pub fn refuse_a_mistyped_command(task: &str) -> Result<()> {
    let words = Vec::from_iter(task.split_whitespace());
    let [command, first_flag, ..] = words[..] else { return Ok(()) };
    let is_a_command = !matches!(Prompt::parse(&format!("/ralph {command}")), Prompt::Start(_));
    let holds_only_flags = words[1..].windows(2).all(|pair| pair.iter().any(|word| word.starts_with("--")));
    ensure!(
        !(is_a_command && first_flag.starts_with("--") && holds_only_flags),
        "`{}` has a flag or a value that ralph does not take, so nothing was changed. {EXAMPLE}",
        text::one_line(task, 100)
    );
    Ok(())
}

/// The user would otherwise walk away from a run that lacks a limit that they typed.
pub fn note_on_flags(task: &str) -> Option<String> {
    let flag = text::one_line(&mistyped_flag(task)?, 100);
    Some(format!(
        "Note: `{flag}` has no valid value, so it and any flag further in are part of the task, and set no limit. {EXAMPLE}"
    ))
}

/// A flag that is left at either end of a task, since its value is not valid.
fn mistyped_flag(task: &str) -> Option<String> {
    let words = Vec::from_iter(task.split_whitespace());
    for at in [0, words.len().saturating_sub(1), words.len().saturating_sub(2)] {
        let word = *words.get(at)?;
        let name = word.split_once('=').map_or(word, |(name, _)| name);
        if WITH_VALUE.iter().any(|(spelling, _)| *spelling == name) {
            let value = words.get(at + 1).filter(|_| name == word);
            return Some(value.map_or(word.to_owned(), |value| format!("{word} {value}")));
        }
    }
    None
}

/// The name, the value and the text that is left.
type Taken<'a> = (&'static str, &'a str, &'a str);

fn leading_flag(words: &str) -> Option<Taken<'_>> {
    let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    if let Some((name, value)) = flag_in_one_word(first) {
        return Some((name, value, rest));
    }
    let (value, rest) = rest.trim_start().split_once(char::is_whitespace).unwrap_or((rest.trim_start(), ""));
    Some((flag_with(first, value)?, value, rest))
}

fn trailing_flag(words: &str) -> Option<Taken<'_>> {
    let (rest, last) = words.rsplit_once(char::is_whitespace).unwrap_or(("", words));
    if let Some((name, value)) = flag_in_one_word(last) {
        return Some((name, value, rest));
    }
    let (rest, name) = rest.trim_end().rsplit_once(char::is_whitespace).unwrap_or(("", rest.trim_end()));
    Some((flag_with(name, last)?, last, rest))
}

fn flag_in_one_word(word: &str) -> Option<(&'static str, &str)> {
    if let Some(switch) = SWITCHES.into_iter().find(|switch| *switch == word) {
        return Some((switch, "true"));
    }
    let (name, value) = word.split_once('=')?;
    Some((flag_with(name, value)?, value))
}

fn flag_with(typed: &str, value: &str) -> Option<&'static str> {
    let (_, name) = WITH_VALUE.into_iter().find(|(spelling, _)| *spelling == typed)?;
    if Flags::accepts(name, value) { Some(name) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_valid_flags_at_either_end_are_taken() {
        for (typed, flags, task) in [
            (
                "--max 3 --review  fix\n\tthis --budget=$5\n--max-time 2h",
                "--budget $5 --max 3 --max-time 2h --review true",
                "fix\n\tthis",
            ),
            ("fix it --max-iterations 2 --max 4", "--max 4", "fix it"),
            ("--allow-failing", "--allow-failing true", ""),
            ("add a --max 3 flag", "", "add a --max 3 flag"),
            ("--budget is ignored by --max", "", "--budget is ignored by --max"),
            ("document --max-time --review", "--review true", "document --max-time"),
            ("--max= x --budget -1", "", "--max= x --budget -1"),
        ] {
            let (found, rest) = split_flags(typed);
            let found = Vec::from_iter(found.0.iter().map(|(name, value)| format!("{name} {value}")));
            assert_eq!((found.join(" ").as_str(), rest), (flags, task));
        }
    }

    #[test]
    fn a_flag_with_a_bad_value_is_noticed_at_either_end() {
        for (task, expected) in [
            ("fix it --budget 5 --max-time 30", Some("--max-time 30")),
            ("--budget 1,000 fix it", Some("--budget 1,000")),
            ("fix it --max=many", Some("--max=many")),
            ("--max", Some("--max")),
            ("add a --max flag to it", None),
            ("", None),
        ] {
            assert_eq!(mistyped_flag(task).as_deref(), expected, "{task}");
        }
    }
}
