//! The layout of `ralph --help`, which lists the commands by job. clap has headings only for flags.

use clap::Subcommand;
use clap::builder::Styles;

pub const GROUPS: [(&str, &[&str]); 5] = [
    ("Set up", &["demo", "init", "doctor", "config"]),
    ("Start work", &["run", "plan", "build", "planner", "spec"]),
    ("Follow and steer a run", &["status", "watch", "note", "cancel"]),
    ("Check and take the result", &["report", "history", "verify", "approve", "merge", "undo"]),
    ("For other programs", &["hook", "completions", "man"]),
];

/// Each command's line comes from its own definition, as its man page and completions do.
pub fn template() -> String {
    let definitions = super::Command::augment_subcommands(clap::Command::new("ralph"));
    let width = definitions.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    // The list has no blank line, and only commands have two spaces, so a script can still read it as clap's.
    let mut list = format!("{header}Commands:{header:#}\n");
    for (job, names) in GROUPS {
        list += &format!(" {header}{job}{header:#}\n");
        for command in names.iter().filter_map(|name| definitions.find_subcommand(name)) {
            let about = command.get_about().cloned().unwrap_or_default();
            list += &format!("  {literal}{:width$}{literal:#}  {about}\n", command.get_name());
        }
    }
    format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}\n\
         `ralph help COMMAND` explains one of them.\n\n{header}Options:{header:#}\n{{options}}{{after-help}}"
    )
}
