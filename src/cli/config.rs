//! `ralph config`: each setting's value, and where it came from.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use serde_json::{Value, json};

use crate::config::{self, ResolvedKey, files};
use crate::git::project::Project;
use crate::text;
use crate::toolchain::detect;

const DEFAULT: &str = "default";
/// A longer value pushes its own source to the right, and no other.
const VALUE_WIDTH: usize = 34;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ralph config
  ralph config --schema > ralph.schema.json")]
pub struct Args {
    /// Print one JSON object, with a value and a source for each key
    #[arg(long)]
    json: bool,
    /// Print the JSON schema of ralph.toml, for an editor
    #[arg(long, conflicts_with = "json")]
    schema: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.schema {
        writeln!(io::stdout(), "{:#}", config::schema())?;
        return Ok(ExitCode::SUCCESS);
    }
    let root = Project::current()?.root;
    let config = files::load_here(&root)?;
    if let Some(warning) = &config.warning {
        writeln!(anstream::stderr(), "ralph: {warning}.")?;
    }
    let mut entries = config.entries();
    if let Some(tests) =
        entries.iter_mut().find(|entry| entry.key == "gates.test_command" && entry.value.is_null())
        && let Some(command) = detect::detect(&root)
    {
        tests.value = command.into();
        tests.source = Some("detected".to_owned());
    }
    let mut out = anstream::stdout().lock();
    if args.json {
        writeln!(out, "{:#}", as_json(&entries))?;
    } else {
        write_table(&mut out, &entries)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn as_json(entries: &[ResolvedKey]) -> Value {
    let described = |entry: &ResolvedKey| json!({"value": entry.value, "source": entry.source.as_deref().unwrap_or(DEFAULT)});
    entries.iter().map(|entry| (entry.key, described(entry))).collect()
}

fn write_table(out: &mut impl Write, entries: &[ResolvedKey]) -> io::Result<()> {
    let key_width = entries.iter().map(|entry| entry.key.len()).max().unwrap_or_default();
    for entry in entries {
        let value = match &entry.value {
            Value::Null => format!("({})", entry.unset),
            Value::String(text) => text::one_line(text, usize::MAX),
            other => text::plain(&other.to_string()),
        };
        let source = text::plain(entry.source.as_deref().unwrap_or(DEFAULT));
        let style = if entry.source.is_some() { Style::new().bold() } else { Style::new() };
        writeln!(out, "{style}{:key_width$}  {value:VALUE_WIDTH$}  {source}{style:#}", entry.key)?;
    }
    Ok(())
}
