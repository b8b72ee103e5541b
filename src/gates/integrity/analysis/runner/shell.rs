//! Reads enough shell to tell which commands run, and whose failure would fail the script.

use crate::gates::integrity::analysis::pattern::{Pattern, re, slice};

static PIECE: Pattern = re(concat!(
    r#"#.*|\d?[<>]+&?\s*[^\s;&|)]*|&>+\s*\S+|&&|\|\||[;|&\n()]"#,
    r#"|(?:"(?s:\\.|[^"\\])*"|'[^']*'|\$\([^)]*\)|\\.|[^\s;&|()<>])+"#,
));
static STRICT: Pattern = re(r"\Aset(?: \S+)* (?:-[a-z]*e[a-z]*|errexit)(?: |\z)");
static LAX: Pattern = re(r"\Aset(?: \S+)* \+[a-z]*e");
static FAILS: Pattern =
    re(r"\A(?:false|(?:exit|return)(?: [^0]|\z)|\w*(?:die|fail|fatal|err|abort)\w*(?: |\z))|\$\?|PIPESTATUS");
/// Notes a failure for later; the group is the variable.
static NOTES_FAILURE: Pattern = re(r"\A(\w+)(?:=(?:[1-9]|\$|true)|\+[+=])");
/// Sets the script's status, whatever failed.
static FORGIVING_TRAP: Pattern = re(r"\Atrap (?:.*; *)?exit 0;? .*\b(?:EXIT|ERR|0)\b");
const KEYWORDS: [&str; 11] = ["if", "then", "else", "elif", "fi", "do", "done", "while", "{", "}", "!"];

pub struct Command {
    pub words: Vec<String>,
    /// The script succeeds even if this fails.
    pub is_defused: bool,
}

struct Step {
    words: Vec<String>,
    /// Its words without the keywords that lead them.
    line: String,
    /// It fails the script, or sets this variable to do so later.
    fails: bool,
    noted_in: Option<String>,
    /// The operator after it.
    then: String,
    is_condition: bool,
}

/// The commands of `script` that can be reached. A strict shell stops at the first failure.
/// Each is taken from `allowance`; `None` if that is not enough.
pub fn commands(script: &str, mut is_strict: bool, allowance: &mut usize) -> Option<Vec<Command>> {
    let steps = steps(script);
    *allowance = allowance.checked_sub(steps.len())?;
    let pipes_fail = script.contains("pipefail");
    let mut commands = Vec::new();
    let mut depth = 0_usize;
    let mut previous = ";";
    let mut is_trapped = false;
    // The depth of the `if false` that is being passed over.
    let mut dead_from = None;
    for (index, step) in steps.iter().enumerate() {
        let words: Vec<String> =
            step.words.iter().skip_while(|w| KEYWORDS.contains(&w.as_str())).cloned().collect();
        // After the command's name, only the brace that opens a function is a keyword.
        let name = step.words.len() - words.len();
        for (_, word) in step.words.iter().enumerate().filter(|(at, word)| *at <= name || *word == "{") {
            match word.as_str() {
                "if" | "case" | "do" | "{" => depth += 1,
                "fi" | "esac" | "done" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        let line = &step.line;
        if step.words == ["if", "false"] {
            dead_from = dead_from.or(Some(depth));
        }
        let is_else = step.words.first().is_some_and(|word| word == "else" || word == "elif");
        dead_from = dead_from.filter(|from| depth > *from || depth == *from && !is_else);
        is_strict = STRICT.matches(line) || is_strict && !LAX.matches(line);
        is_trapped |= FORGIVING_TRAP.matches(line);
        if depth == 0 && previous == ";" && matches!(line.as_str(), "exit" | "exit 0") {
            break;
        }
        let is_bypassed =
            previous == "||" && commands.last().is_some_and(|last: &Command| last.words == ["true"]);
        if !words.is_empty() && !is_bypassed && dead_from.is_none() {
            let is_defused =
                is_trapped || is_defused(steps.get(index..).unwrap_or_default(), is_strict, pipes_fail);
            commands.push(Command { words, is_defused });
        }
        previous = &step.then;
    }
    Some(commands)
}

/// Whether a failure of the first of `steps` is lost.
fn is_defused(steps: &[Step], is_strict: bool, pipes_fail: bool) -> bool {
    let carries_failure = |step: &Step| step.then == "&&" || step.then == "|" && pipes_fail;
    let end = steps.iter().position(|step| !carries_failure(step)).unwrap_or(0);
    let Some((last, later)) = steps.get(end..).and_then(<[Step]>::split_first) else { return false };
    let lines = || later.iter().map(|step| step.line.as_str());
    let is_read = |name: &str| {
        later
            .iter()
            .any(|step| step.noted_in.is_none() && !step.line.starts_with("echo") && step.line.contains(name))
    };
    let fails = |step: &Step| step.noted_in.as_deref().map_or(step.fails, is_read);
    let fails_within = |count| later.iter().filter(|step| !step.line.is_empty()).take(count).any(fails);
    match last.then.as_str() {
        _ if last.is_condition => {
            let to_end_of_if = later.iter().position(|step| step.words == ["fi"]).unwrap_or(later.len());
            // `if pytest; then exit 0; fi; exit 1`
            let leaves_on_success =
                lines().take(to_end_of_if).any(|line| ["exit 0", "return 0", "break"].contains(&line));
            !later.iter().take(if leaves_on_success { usize::MAX } else { to_end_of_if }).any(fails)
        }
        "||" => !fails_within(3),
        "|" => !lines().any(|line| line.contains("PIPESTATUS")),
        "&" => !lines().any(|line| line.starts_with("wait ")),
        // `grep -q error log && exit 1`
        _ if end > 0 && FAILS.matches(&last.words.join(" ")) => false,
        _ => {
            // Even a strict shell goes on after a failure to the left of `&&`.
            (!is_strict || steps.iter().take(end).any(|step| step.then == "&&"))
                && lines().any(|line| !line.is_empty())
                && !lines().any(|line| line.contains("$?"))
        }
    }
}

fn steps(script: &str) -> Vec<Step> {
    let script = script.replace("\\\n", " ") + "\n";
    let mut steps = Vec::new();
    let mut words: Vec<String> = Vec::new();
    for hit in PIECE.hits(&script) {
        match slice(&script, &hit.whole) {
            "(" | ")" => {}
            operator @ ("&&" | "||" | ";" | "|" | "&" | "\n") if !words.is_empty() => {
                let is_condition = words.first().is_some_and(|word| word == "if" || word == "!");
                let then = operator.replace('\n', ";");
                let command = words.iter().map(String::as_str).skip_while(|word| KEYWORDS.contains(word));
                let line = command.collect::<Vec<_>>().join(" ");
                let (fails, noted_in) =
                    (FAILS.matches(&line), NOTES_FAILURE.found(&line).pop().map(String::from));
                steps.push(Step {
                    words: std::mem::take(&mut words),
                    line,
                    fails,
                    noted_in,
                    then,
                    is_condition,
                });
            }
            piece
                if piece
                    .trim_start_matches(|c: char| c.is_ascii_digit())
                    .starts_with(['#', '<', '>', '&', '|', ';', '\n']) => {}
            word => words.push(word.replace(['"', '\''], "")),
        }
    }
    steps
}
