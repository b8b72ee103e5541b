//! Reads the syntax of a POSIX shell script.
//!
//! A script is cut into simple commands, each with its words, its redirections and the operator
//! after it. Nothing is expanded, and keywords such as `if` are ordinary words. Reading never fails:
//! a quote or bracket that is left open counts as a plain character.

use std::ops::Range;

use crate::os::shell::sh_words;

/// Builtins that run the rest of their words in the same shell.
const PREFIXES: [&str; 3] = ["command", "builtin", "time"];
/// How many calls of `eval` or `trap` inside one another are read.
const MAX_QUOTED_SCRIPTS: usize = 8;

/// A word or a redirection, and where it stands in its script.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub typed: &'a str,
    pub start: usize,
}

/// What ends a simple command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Pipe,
    Background,
    /// A semicolon, a line break or the end of the script.
    Sequence,
    OpenParenthesis,
    CloseParenthesis,
}

/// What stands between two operators. It is empty on a blank line, and beside a parenthesis.
#[derive(Debug)]
pub struct SimpleCommand<'a> {
    pub words: Vec<Word<'a>>,
    /// Each redirection includes its target, as in `2> log`.
    pub redirections: Vec<Word<'a>>,
    pub then: Operator,
}

impl Word<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.typed.len()
    }

    /// The word with its quoting resolved. `None` if a quote is left open.
    pub fn value(&self) -> Option<String> {
        Some(sh_words(self.typed)?.join(" "))
    }

    /// The word with no quotation marks at all, for matching against patterns. Backslashes stay.
    pub fn without_quotes(&self) -> String {
        self.typed.replace("\\\n", " ").replace(['"', '\''], "")
    }
}

impl SimpleCommand<'_> {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.redirections.is_empty()
    }

    /// Whether its standard output is sent somewhere else.
    pub fn redirects_output(&self) -> bool {
        let mut operators = self.redirections.iter().map(|word| word.typed.trim_start_matches(['1', '&']));
        operators.any(|operator| operator.starts_with('>'))
    }

    /// Whether it can make the shell succeed without running the commands after it, or although they fail.
    pub fn can_end_the_shell(&self) -> bool {
        self.can_end_the_shell_within(MAX_QUOTED_SCRIPTS)
    }

    fn can_end_the_shell_within(&self, depth: usize) -> bool {
        let values = self.words.iter().filter_map(Word::value);
        let words: Vec<String> = values.skip_while(|word| precedes_builtin(word)).collect();
        let Some((program, arguments)) = words.split_first() else { return false };
        match program.as_str() {
            "exit" | "return" => true,
            // With redirections alone, `exec` lets the shell go on.
            "exec" => !arguments.is_empty(),
            "set" => arguments.iter().any(|option| stops_execution(option)),
            "eval" | "trap" if depth == 0 => true,
            "eval" | "trap" => {
                let script = arguments.join(" ");
                simple_commands(&script).iter().any(|inner| inner.can_end_the_shell_within(depth - 1))
            }
            _ => false,
        }
    }
}

fn precedes_builtin(word: &str) -> bool {
    is_assignment(word)
        || PREFIXES.contains(&word)
        || matches!(word, "!" | "{" | "if" | "then" | "else" | "do")
        || word.starts_with('-')
}

/// After `set -n` the shell reads commands and runs none.
fn stops_execution(option: &str) -> bool {
    option == "noexec" || option.starts_with('-') && option.contains('n')
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

pub fn simple_commands(script: &str) -> Vec<SimpleCommand<'_>> {
    let mut lexer = Lexer { script, at: 0, left_open: Vec::new() };
    let mut commands = Vec::new();
    while lexer.at < script.len() {
        commands.push(lexer.command());
    }
    commands
}

/// The commands of a script that joins them with `&&` alone, so that each must succeed if it is
/// reached. Subshells may group them. `None` for any other script.
pub fn and_chain(script: &str) -> Option<Vec<SimpleCommand<'_>>> {
    let mut chain = Vec::new();
    let mut awaits_command = true;
    let mut has_ended = false;
    for command in simple_commands(script) {
        if !command.is_empty() {
            if has_ended || command.words.iter().any(|word| word.value().is_none()) {
                return None;
            }
            awaits_command = false;
        }
        match command.then {
            Operator::Or | Operator::Pipe | Operator::Background => return None,
            // Words before a parenthesis negate a subshell or define a function.
            Operator::OpenParenthesis if !command.is_empty() => return None,
            Operator::OpenParenthesis | Operator::CloseParenthesis => {}
            Operator::And => awaits_command = true,
            // A line may break after `&&`.
            Operator::Sequence => has_ended |= !awaits_command,
        }
        if !command.is_empty() {
            chain.push(command);
        }
    }
    Some(chain)
}

/// All that has a meaning to the shell is ASCII, so the script is read byte by byte.
struct Lexer<'a> {
    script: &'a str,
    at: usize,
    /// The openers that were found to have no closer. Searching again for each would take quadratic time.
    left_open: Vec<u8>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.script.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn command(&mut self) -> SimpleCommand<'a> {
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            let start = self.at;
            if self.rest().starts_with(b"#") {
                self.skip_while(|byte| byte != b'\n');
            } else if self.skip_redirection() {
                redirections.push(self.word_from(start));
            } else if let Some(then) = self.operator() {
                return SimpleCommand { words, redirections, then };
            } else {
                self.skip_word();
                words.push(self.word_from(start));
            }
        }
    }

    fn word_from(&self, start: usize) -> Word<'a> {
        Word { typed: self.script.get(start..self.at).unwrap_or_default(), start }
    }

    fn operator(&mut self) -> Option<Operator> {
        let (operator, length) = match self.rest() {
            [] => (Operator::Sequence, 0),
            [b'&', b'&', ..] => (Operator::And, 2),
            [b'|', b'|', ..] => (Operator::Or, 2),
            [b'|', ..] => (Operator::Pipe, 1),
            [b'&', ..] => (Operator::Background, 1),
            [b';' | b'\n', ..] => (Operator::Sequence, 1),
            [b'(', ..] => (Operator::OpenParenthesis, 1),
            [b')', ..] => (Operator::CloseParenthesis, 1),
            _ => return None,
        };
        self.at += length;
        Some(operator)
    }

    fn skip_while(&mut self, holds: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| holds(**byte)).count();
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                _ => return,
            }
        }
    }

    /// Returns false, and stays in place, if no redirection starts here.
    fn skip_redirection(&mut self) -> bool {
        match self.rest() {
            [b'<' | b'>', ..] => {}
            [b'0'..=b'9', b'<' | b'>', ..] | [b'&', b'>', ..] => self.at += 1,
            _ => return false,
        }
        self.skip_while(|byte| matches!(byte, b'<' | b'>'));
        if matches!(self.rest(), [b'&' | b'|' | b'(', ..]) {
            self.at += 1;
        }
        self.skip_blanks();
        self.skip_word();
        true
    }

    fn skip_word(&mut self) {
        loop {
            match self.rest() {
                [] | [b'\\', b'\n', ..] => return,
                [byte, ..] if b" \t\r\n;&|()<>".contains(byte) => return,
                [b'$', b'(', ..] => self.skip_substitution(b'(', b')'),
                [b'$', b'{', ..] => self.skip_substitution(b'{', b'}'),
                _ => self.skip_character_or_quote(),
            }
        }
    }

    fn skip_character_or_quote(&mut self) {
        self.at += match self.rest() {
            [b'\\', _, ..] => 2,
            [quote @ (b'\'' | b'"' | b'`'), inside @ ..] if !self.left_open.contains(quote) => {
                match closing_quote(inside, *quote) {
                    Some(at) => at + 2,
                    None => {
                        self.left_open.push(*quote);
                        1
                    }
                }
            }
            _ => 1,
        };
    }

    /// Steps over `$(…)` or `${…}`, or over the dollar sign alone if the bracket is left open.
    fn skip_substitution(&mut self, opener: u8, closer: u8) {
        self.at += 1;
        if self.left_open.contains(&opener) {
            return;
        }
        let start = self.at;
        let mut depth = 0;
        while let Some(&byte) = self.rest().first() {
            self.skip_character_or_quote();
            if byte == opener {
                depth += 1;
            } else if byte == closer {
                depth -= 1;
            }
            if depth == 0 {
                return;
            }
        }
        self.left_open.push(opener);
        self.at = start;
    }
}

fn closing_quote(inside: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        match *inside.get(at)? {
            byte if byte == quote => return Some(at),
            b'\\' if quote != b'\'' => at += 2,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each command's words joined by commas, its redirections in brackets, and its operator.
    fn read(script: &str) -> Vec<String> {
        let mut shown = Vec::new();
        for command in simple_commands(script).iter().filter(|command| !command.is_empty()) {
            let words: Vec<&str> = command.words.iter().map(|word| word.typed).collect();
            let redirections: Vec<&str> = command.redirections.iter().map(|word| word.typed).collect();
            shown.push(format!("{} [{}] {:?}", words.join(","), redirections.join(","), command.then));
        }
        shown
    }

    #[test]
    fn operators_end_commands() {
        let expected = ["a [] And", "b [] Or", "c [] Pipe", "d [] Background", "e [] Sequence"];
        assert_eq!(read("a&&b || c|d & e # f; g"), expected);
        assert_eq!(read("a \\\n b#c\n# d\ne"), ["a,b#c [] Sequence", "e [] Sequence"]);
    }

    #[test]
    fn quotes_and_substitutions_hold_a_word_together() {
        for word in [r"'a; b\'", r#""a \" | b""#, r"a\&\ é", "$(a $(b) ')' | c)/d", "`a | b`", "${a:-b && c}"]
        {
            assert_eq!(read(&format!("x {word} y")), [format!("x,{word},y [] Sequence")]);
        }
        assert_eq!(read("it's; b"), ["it's [] Sequence", "b [] Sequence"]);
    }

    #[test]
    fn redirections_are_no_words() {
        assert_eq!(read("a>b 2>&1 c &> 'd e' <f"), ["a,c [>b,2>&1,&> 'd e',<f] Sequence"]);
        for (line, expected) in [("a >b", true), ("a 1>>b", true), ("a &>b", true), ("a 2>b <c '>'", false)] {
            assert_eq!(simple_commands(line)[0].redirects_output(), expected, "{line}");
        }
    }

    proptest! {
        #[test]
        fn every_word_stands_where_it_says(script in r#"[aé2 \n;&|()<>{}$#'"`\\]{0,40}"#) {
            for command in simple_commands(&script) {
                for word in command.words.iter().chain(&command.redirections) {
                    prop_assert!(!word.typed.is_empty());
                    prop_assert_eq!(&script[word.span()], word.typed);
                }
            }
        }
    }
}
