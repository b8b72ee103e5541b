use clap::{Command, CommandFactory};

/// The examples in the help of `command` and of all below it, by the words that call each.
fn examples(command: &Command, call: String) -> Vec<(String, Vec<String>)> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let section = help.lines().skip_while(|line| *line != "Examples:").skip(1);
    let own = section.take_while(|line| !line.is_empty()).map(str::to_owned).collect();
    let below = command.get_subcommands().filter(|below| !below.is_hide_set());
    let mut all: Vec<_> = below.flat_map(|below| examples(below, format!("{call} {below}"))).collect();
    all.push((call, own));
    all
}

#[test]
fn every_command_has_examples_that_parse() {
    for program in super::programs() {
        program.clone().debug_assert();
        let name = program.get_name();
        for (call, lines) in examples(&program, name.to_owned()) {
            let has_one = lines.iter().any(|line| line.contains(&call));
            assert!(has_one, "give `{call}` an after_help with a line `Examples:` and examples below it");
            for line in lines {
                let words = crate::os::shell::sh_words(&line).unwrap();
                let calls = words.split(|word| ["|", "&&", ">"].contains(&word.as_str()));
                for words in calls.filter(|words| words.first().is_some_and(|first| first == name)) {
                    let parsed = program.clone().try_get_matches_from(words);
                    assert!(parsed.is_ok(), "{line}: {parsed:?}");
                }
            }
        }
    }
}

#[test]
fn the_help_lists_every_command_once_under_its_job() {
    let mut program = super::Cli::command();
    let mut defined = Vec::from_iter(program.get_subcommands().map(ToString::to_string));
    let mut grouped = Vec::from_iter(super::help::GROUPS.iter().flat_map(|(_, names)| names.iter().copied()));
    defined.sort();
    grouped.sort();
    assert_eq!(grouped, defined, "put each command in one of the groups in help.rs");
    let help = program.render_help().to_string();
    assert!(help.contains("Commands:\n Set up\n  demo         Watch ralph"), "{help}");
    assert!(help.contains("--version") && help.contains("Examples:"), "{help}");
}
