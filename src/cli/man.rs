//! `ralph man`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::Resettable;
use clap::{Command, ValueHint};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ralph man ~/.local/share/man/man1")]
pub struct Args {
    /// Where to write them; it is made if it is missing
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> Result<ExitCode> {
    let name = text::plain(&dir.to_string_lossy());
    write_all(&dir).with_context(|| format!("cannot write in {name}; name another folder"))?;
    writeln!(io::stdout(), "Wrote the man pages in {name}.")?;
    Ok(ExitCode::SUCCESS)
}

fn write_all(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let write_program = |program: Command| {
        let mut program = program.disable_help_subcommand(true);
        program.build();
        write_tree(&program, dir)
    };
    // `ralph planner` and `ralph-planner` have one page, and the program's is written last.
    super::programs().into_iter().try_for_each(write_program)
}

/// Writes the pages of `command` and of all below it.
fn write_tree(command: &Command, dir: &Path) -> io::Result<()> {
    // clap_mangen would run the examples together as one paragraph.
    let man = Man::new(command.clone().after_help(Resettable::Reset))
        .source(concat!("ralph ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    page.extend(examples(command).to_roff().bytes());
    fs::write(dir.join(man.get_filename()), page)?;

    command
        .get_subcommands()
        .filter(|below| !below.is_hide_set())
        .try_for_each(|below| write_tree(below, dir))
}

fn examples(command: &Command) -> Roff {
    let mut roff = Roff::new();
    if let Some(help) = command.get_after_help() {
        roff.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in help.to_string().lines().filter(|line| *line != "Examples:") {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    }
    roff
}
