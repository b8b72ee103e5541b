//! Which `package.json` scripts a call of npm, pnpm, Yarn or Bun runs.

use super::members;
use crate::toolchain::file_set::{FileSet, join};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::selector::Selector;

static EVERY_WORKSPACE: Pattern = re(r"\A(?:--workspaces|-ws|-r|--recursive|workspaces)\z");
static PICKS_WORKSPACE: Pattern = re(r"\A(?:--workspace|workspace|--filter|-F)\z");
static MOVES: Pattern = re(r"\A(?:--prefix|--cwd|--dir|-C)\z");

pub struct ScriptCall<'a> {
    pub name: &'a str,
    pub folders: Vec<String>,
    /// The words that are handed on to the script.
    pub extra: Vec<&'a str>,
}

impl<'a> ScriptCall<'a> {
    /// `None` if the words name no script, or pick packages in a way that cannot be read.
    pub fn of(program: &str, words: &[&'a str], home: &str, tree: &FileSet) -> Option<Self> {
        let mut name = None;
        let mut extra = Vec::new();
        let mut picked = Vec::new();
        let mut home = home.to_owned();
        let mut is_everywhere = false;
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let (option, value) =
                word.split_once('=').map_or((word, None), |(left, right)| (left, Some(right)));
            match word {
                "--" => extra.extend(words.by_ref()),
                // Only npm reads options of its own after the script's name.
                _ if name.is_some() && program != "npm" => extra.push(word),
                _ if EVERY_WORKSPACE.matches(word) => is_everywhere = true,
                _ if PICKS_WORKSPACE.matches(option) || option == "-w" && program == "npm" => {
                    picked.push(value.or_else(|| words.next())?);
                }
                _ if MOVES.matches(option) => home = join(&home, value.or_else(|| words.next())?),
                _ if name.is_some() => extra.push(word),
                "run" | "run-script" | "foreach" => {}
                _ if word.starts_with('-') || value.is_some() => {}
                _ => name = Some(word),
            }
        }
        let folders = match picked.as_slice() {
            [] if is_everywhere => members::node_workspaces(tree, &home),
            [] => vec![home],
            _ => picked_workspaces(&picked, &home, tree)?,
        };
        Some(ScriptCall { name: name?, folders, extra })
    }
}

fn picked_workspaces(picked: &[&str], home: &str, tree: &FileSet) -> Option<Vec<String>> {
    let picks = |pick: &str, folder: &str| {
        let name = manifest(tree, folder).and_then(|package| package["name"].as_str().map(String::from));
        Selector::rooted(&join(home, pick)).matches(folder)
            || name.is_some_and(|name| Selector::whole(pick).matches(&name))
    };
    let (dropped, wanted): (Vec<&str>, Vec<&str>) = picked.iter().partition(|pick| pick.starts_with('!'));
    let mut folders = members::node_workspaces(tree, home);
    folders.retain(|folder| {
        (wanted.is_empty() || wanted.iter().any(|pick| picks(pick, folder)))
            && !dropped.iter().any(|pick| picks(pick.trim_start_matches('!'), folder))
    });
    if folders.is_empty() { None } else { Some(folders) }
}

pub fn manifest(tree: &FileSet, folder: &str) -> Option<serde_json::Value> {
    serde_json::from_str(tree.text(&join(folder, "package.json"))?).ok()
}
