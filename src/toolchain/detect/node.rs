//! The `test` script of a package.json, made to run once.

use serde_json::Value;

use super::{Folder, quote};

const MANAGERS: &[(&str, &[&str])] = &[
    ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    ("yarn", &["yarn.lock"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json"]),
];

/// Scripts that call each other in a ring are followed no further than this.
const MAX_CALLS: usize = 16;

/// A runner that keeps watching even with `CI=true`.
struct Watcher {
    programs: &'static [&'static str],
    /// The words that turn watching on. With none, it watches unless told otherwise.
    on: &'static [&'static str],
    /// What to add to turn it off. With nothing, the words above are taken out.
    off: Option<&'static str>,
}

const WATCHERS: &[Watcher] = &[
    Watcher {
        programs: &["jest", "react-scripts", "craco", "vue-cli-service"],
        on: &["--watch", "--watchAll", "--watch-all"],
        off: Some("--watch=false --watchAll=false"),
    },
    Watcher { programs: &["vitest"], on: &["--watch", "-w", "watch", "dev"], off: Some("--run") },
    Watcher { programs: &["mocha", "_mocha", "ts-mocha"], on: &["--watch", "-w"], off: Some("--no-watch") },
    Watcher { programs: &["ng"], on: &[], off: Some("--watch=false") },
    Watcher { programs: &["karma"], on: &[], off: Some("--single-run") },
    Watcher { programs: &["ava"], on: &["--watch", "-w"], off: None },
    Watcher { programs: &["node", "tsx", "bun", "deno"], on: &["--watch"], off: None },
];

pub fn test_script(folder: &Folder) -> Option<String> {
    let package: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
    let own = script(&package, "test").filter(|script| !script.contains("no test specified"))?;
    let manager = manager(folder, &package);
    // `bun test` is bun's own runner, not the script.
    let plain = if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") };
    let whole = with_calls_inlined(&package, own);
    let commands = commands(&whole);
    let Some(first) = commands.iter().position(|command| watcher(command).is_some()) else {
        return Some(plain);
    };
    // Arguments given to a script reach only its last command.
    if first + 1 == commands.len()
        && whole == own
        && let Some(off) = commands.last().and_then(|command| watcher(command)?.off)
    {
        return Some(format!("{plain}{} {off}", if manager == "npm" { " --" } else { "" }));
    }
    let once = commands.iter().map(|command| without_watching(command)).collect::<Vec<_>>().join(" ");
    let steps = [script(&package, "pretest"), Some(&once), script(&package, "posttest")];
    let shell = if folder.has(".pnp.cjs") { "yarn exec" } else { "npm exec -c" };
    Some(format!("{shell} {}", quote(&steps.into_iter().flatten().collect::<Vec<_>>().join(" && "))?))
}

fn script<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    Some(package.get("scripts")?.get(name)?.as_str()?.trim()).filter(|script| !script.is_empty())
}

fn manager(folder: &Folder, package: &Value) -> &'static str {
    let declared =
        package.get("packageManager").and_then(Value::as_str).and_then(|pin| pin.split('@').next());
    MANAGERS
        .iter()
        .find(|(name, _)| declared == Some(name))
        .or_else(|| MANAGERS.iter().find(|(_, lock_files)| folder.has_any(lock_files)))
        .map_or("npm", |(name, _)| name)
}

/// The words of each command, led by the operator that joins it to the one before.
/// Joined with spaces again they give the script back, with its quoting.
fn commands(script: &str) -> Vec<Vec<&str>> {
    let words: Vec<&str> = script.split(' ').collect();
    let is_operator = |word: &str| matches!(word, "&&" | "||" | "|" | ";");
    words
        .chunk_by(|before, word| !before.ends_with(';') && !is_operator(word))
        .map(<[&str]>::to_vec)
        .collect()
}

/// Puts the script itself in place of each `npm run NAME`, so that a watcher behind one shows.
fn with_calls_inlined(package: &Value, own: &str) -> String {
    let mut whole = own.to_owned();
    for _ in 0..MAX_CALLS {
        let mut commands = commands(&whole);
        let Some((command, called)) = commands.iter_mut().find_map(|command| {
            let called = inlined(package, command)?;
            Some((command, called))
        }) else {
            break;
        };
        *command = called;
        whole = commands.concat().join(" ");
    }
    whole
}

fn inlined<'a>(package: &'a Value, command: &[&'a str]) -> Option<Vec<&'a str>> {
    let at = command.iter().position(|word| MANAGERS.iter().any(|(name, _)| name == word))?;
    let (before, call) = command.split_at(at);
    let (name, arguments) = match call {
        [_, "run" | "run-script", name, arguments @ ..] | ["yarn" | "pnpm", name, arguments @ ..] => {
            (name, arguments)
        }
        _ => return None,
    };
    Some([before, &[script(package, name)?], arguments.strip_prefix(&["--"]).unwrap_or(arguments)].concat())
}

fn watcher(command: &[&str]) -> Option<&'static Watcher> {
    let runs = |watcher: &&Watcher| {
        command
            .iter()
            .filter_map(|word| word.rsplit('/').next())
            .any(|file| watcher.programs.contains(&file.trim_end_matches(".js").trim_end_matches(".mjs")))
    };
    let watcher = WATCHERS.iter().find(runs)?;
    let has = |words: &[&str]| command.iter().any(|word| words.contains(&bare(word)));
    let watches = match watcher.on {
        [] => has(&["test", "start"]) && !has(&["--watch=false", "--no-watch", "--single-run"]),
        on => has(on),
    };
    watches.then_some(watcher)
}

fn bare(word: &str) -> &str {
    word.trim_end_matches(';').trim_end_matches("=true")
}

fn without_watching(command: &[&str]) -> String {
    let line = command.join(" ");
    let Some(watcher) = watcher(command) else { return line };
    let words = command.iter().map(|word| word.trim_end_matches(';'));
    let kept = words.filter(|word| watcher.off.is_some() || !watcher.on.contains(&bare(word)));
    let end = line.ends_with(';').then_some(";");
    kept.chain(watcher.off).chain(end).collect::<Vec<_>>().join(" ")
}
