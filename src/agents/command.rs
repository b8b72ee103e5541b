//! The user's `agent.command` and `agent.flags`, and what an adapter adds to them.

use std::path::PathBuf;

use super::{Launch, Setup, run_by};
use crate::os::shell::words;

/// Programs that run the program named in their arguments.
const LAUNCHERS: &[&str] = &["env", "npx", "bunx", "pnpm", "yarn", "nice", "timeout", "mise", "caffeinate"];

/// A command line under construction. A client adds only the options that the user has not given.
pub struct CommandLine {
    head: CommandHead,
    /// The arguments of `agent.command`.
    own_args: Vec<String>,
    /// What follows them: at first, `agent.flags`.
    pub args: Vec<String>,
}

enum CommandHead {
    Program(String),
    /// A line that needs a shell, with its arguments in it.
    Shell(String),
}

impl CommandLine {
    /// A command that runs another client is left out, so that `--agent` can override a configured one.
    pub fn for_client(name: &str, setup: &Setup) -> Self {
        let command =
            setup.command.filter(|command| run_by(command).is_none_or(|client| client.name() == name));
        CommandLine::new(command.unwrap_or(name), setup)
    }

    pub fn new(command: &str, setup: &Setup) -> Self {
        let command = command.trim();
        let args = setup.flags.iter().flat_map(|flag| flag_words(flag)).collect();
        let ends = command.match_indices(' ').map(|(end, _)| end).chain([command.len()]);
        let mut splits = ends.map(|end| command.split_at(end));
        let file = splits.rfind(|(path, _)| path.contains(['/', '\\']) && (setup.is_file)(path));

        let (head, own_args) = match file {
            Some((path, rest)) if !needs_shell(rest) => (CommandHead::Program(path.into()), words(rest)),
            _ if needs_shell(command) => (CommandHead::Shell(command.into()), words(command)),
            _ => match words(command).as_deref() {
                Some([program, rest @ ..]) => (CommandHead::Program(program.clone()), Some(rest.to_vec())),
                _ => (CommandHead::Program(command.into()), None),
            },
        };
        CommandLine { head, own_args: own_args.unwrap_or_default(), args }
    }

    fn all(&self) -> impl Iterator<Item = &str> {
        self.own_args.iter().chain(&self.args).map(String::as_str)
    }

    /// Whether any of these spellings is there, alone or as `--flag=value`.
    pub fn has(&self, spellings: &[&str]) -> bool {
        self.all().any(|arg| spellings.contains(&option_name(arg)))
    }

    /// The value of the last of these options.
    pub fn value(&self, spellings: &[&str]) -> Option<String> {
        self.values(spellings).pop()
    }

    /// The values of an option that may be given many times.
    pub fn values(&self, spellings: &[&str]) -> Vec<String> {
        let mut values = Vec::new();
        let mut args = self.all().peekable();
        while let Some(arg) = args.next() {
            match arg.split_once('=') {
                Some((name, value)) if spellings.contains(&name) => values.push(value),
                None if spellings.contains(&arg) => values.extend(args.peek()),
                _ => {}
            }
        }
        values.into_iter().map(str::to_owned).collect()
    }

    /// The folder that the client will find in this variable, which the command itself may set, else in the home folder.
    pub fn client_folder(&self, variable: &str, name: &str, setup: &Setup) -> Option<PathBuf> {
        let home = (setup.variable)(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
        let assigned = self.own_args.iter().find_map(|word| word.strip_prefix(variable)?.strip_prefix('='));
        let folder = assigned.map(str::to_owned).or_else(|| (setup.variable)(variable));
        let Some(folder) = folder.filter(|folder| !folder.is_empty()) else { return Some(home?.join(name)) };
        match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|start| folder.strip_prefix(start)) {
            Some(rest) => Some(home?.join(rest)),
            None => Some(setup.folder.join(folder)),
        }
    }

    /// Fails if the user has given one of these options, with which a reviewer might write.
    pub fn refuse_in_a_reviewer(&self, options: &[&str]) -> anyhow::Result<()> {
        match options.iter().find(|option| self.has(&[option])) {
            Some(option) => anyhow::bail!(
                "a reviewer may only read, so its command cannot have {option}; set review.command to one without it"
            ),
            None => Ok(()),
        }
    }

    pub fn push(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
    }

    /// Adds an option under its first spelling, unless the user has given it.
    pub fn or_add(&mut self, spellings: &[&str], value: Option<impl ToString>) {
        if !self.has(spellings)
            && let Some(name) = spellings.first()
            && let Some(value) = value
        {
            self.push(&[name, &value.to_string()]);
        }
    }

    pub fn or_add_switch(&mut self, switch: &str) {
        if !self.has(&[switch]) {
            self.push(&[switch]);
        }
    }

    /// Gives an option the only value that ralph can work with. Some clients refuse an option that comes twice.
    pub fn insist_on(&mut self, spellings: &[&str], value: &str) {
        remove_option(&mut self.args, spellings);
        if matches!(self.head, CommandHead::Program(_)) {
            remove_option(&mut self.own_args, spellings);
        }
        if self.value(spellings).as_deref() != Some(value)
            && let Some(name) = spellings.first()
        {
            self.push(&[name, value]);
        }
    }

    pub fn into_launch(self, permissions: impl Into<String>) -> Launch {
        let (program, first_args) = match self.head {
            CommandHead::Program(program) => (program, self.own_args),
            // `sh` serves on Windows too, where Git brings it: cmd has no way to take arguments as data.
            CommandHead::Shell(line) if self.args.is_empty() => ("sh".into(), vec!["-c".into(), line]),
            // The added arguments reach the program as data, never as part of the line.
            CommandHead::Shell(line) => {
                ("sh".into(), vec!["-c".into(), format!("{line} \"$@\""), "sh".into()])
            }
        };
        let args = [first_args, self.args].concat();
        Launch {
            program,
            args,
            env: Vec::new(),
            file: None,
            permissions: permissions.into(),
            model: None,
            records: None,
        }
    }
}

fn remove_option(args: &mut Vec<String>, spellings: &[&str]) {
    while let Some(at) = args.iter().position(|arg| spellings.contains(&option_name(arg))) {
        let end = if args[at].contains('=') { at + 1 } else { args.len().min(at + 2) };
        args.drain(at..end);
    }
}

fn option_name(arg: &str) -> &str {
    arg.split('=').next().unwrap_or(arg)
}

/// A path may hold an apostrophe, which then opens no quote.
pub fn is_bare_path(command: &str) -> bool {
    command.starts_with(['/', '.']) && !command.contains(" -") && !command.contains('"')
}

/// The names of the programs that the command may run, without folder, version or extension.
pub fn program_names(command: &str) -> Vec<String> {
    if command.contains(['|', ';', '>']) {
        // What reaches ralph is no longer the client's own stream.
        return Vec::new();
    }
    let words = words(command).unwrap_or_else(|| vec![command.to_owned()]);
    let launched =
        words.first().is_some_and(|first| first.contains('=') || LAUNCHERS.contains(&&*program_name(first)));
    let candidates = words.iter().enumerate().take_while(|(_, word)| launched || !word.starts_with('-'));
    // A later word with a slash in it may be the end of a path with spaces.
    let programs = candidates.filter(|(index, word)| launched || *index == 0 || word.contains(['/', '\\']));
    programs.map(|(_, word)| program_name(word)).collect()
}

fn program_name(word: &str) -> String {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    let name = file.split('@').next().unwrap_or_default();
    [".exe", ".cmd", "-code", "-cli", "-ai"]
        .iter()
        .fold(name, |name, end| name.trim_end_matches(end))
        .to_owned()
}

fn needs_shell(command: &str) -> bool {
    let sets_variable =
        command.split([' ', '/']).next().is_some_and(|first| first.contains('=') && !first.starts_with('-'));
    sets_variable || command.contains(['|', '&', ';', '<', '>', '$', '`', '~', '\n'])
}

/// People write an option and its value as one string: `"--model opus"`.
fn flag_words(flag: &str) -> Vec<String> {
    let name = flag.split([' ', '=']).next().unwrap_or_default();
    let is_option = name.starts_with('-') && name.ends_with(char::is_alphanumeric);
    let has_value = flag[name.len()..].starts_with(' ');
    if is_option
        && has_value
        && let Some(words) = words(flag)
    {
        return words;
    }
    vec![flag.to_owned()]
}
