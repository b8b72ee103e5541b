//! npm, pnpm, Yarn and Bun, which run the `test` script of a package.json. A script that would keep
//! watching for changes is made to run once.

use std::ops::Range;
use std::path::MAIN_SEPARATOR;

use serde_json::Value;

use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{
    ConfigFile, ConfigFormat, Ecosystem, OutputFormat, Precedence, ProjectFolder, TestRunner, Watcher,
};
use crate::toolchain::selector::{Selector, any_matches};
use crate::toolchain::shell::{self, Word};

pub static RUNNER: TestRunner = TestRunner {
    name: "npm",
    detectors: &[(Precedence::PackageScript, detect)],
    config_files: &[&PACKAGE],
    output: OutputFormat {
        cache_hits: &[Where(is_reused_test_task)],
        progress: &["npm notice"],
        ..OutputFormat::BLANK
    },
    covers,
    ..TestRunner::BLANK
};

const MANAGERS: &[(&str, &[&str])] = &[
    ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    ("yarn", &["yarn.lock"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json"]),
];

/// The script that `npm init` writes says this, and fails.
const PLACEHOLDER: &str = "no test specified";

/// Scripts that call each other in a ring are followed no further than this.
const MAX_CALLS: usize = 16;

static PACKAGE: ConfigFile = ConfigFile { path: re(r"(?:^|/)package\.json$"), format: &PACKAGE_FORMAT };

static PACKAGE_FORMAT: ConfigFormat = ConfigFormat {
    ecosystem: Ecosystem::JavaScript,
    noise: never(),
    section: re(r#""(?:jest|mocha|ava)"\s*:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"#),
    include: re(r#""(?:testMatch|testRegex|roots|spec|files)"\s*:"#),
    exclude: re(r#""(?:(?:test|module)PathIgnorePatterns|exclude|ignore)"\s*:"#),
    arguments: None,
    switch: re(r#""(?:testNamePattern|f?grep|testFailureExitCode)"\s*:\s*[^,}\n]*"#),
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let package: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
    let manager = manager(folder, &package);
    let Some(own) = script(&package, "test").filter(|script| !script.contains(PLACEHOLDER)) else {
        return for_each_member(folder, manager);
    };
    // `bun test` is bun's own runner, not the script.
    let plain = if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") };
    let whole = with_calls_inlined(&package, own);
    let commands = commands(&whole);
    let watchers: Vec<_> = commands.iter().map(|command| watcher(folder, command)).collect();
    let Some(first) = watchers.iter().position(Option::is_some) else { return Some(plain) };
    // Arguments given to a script reach only its last command.
    if let [Some(Watcher { off: Some(off), .. })] = &watchers[first..]
        && whole == own
    {
        let separator = if manager == "npm" { " --" } else { "" };
        return Some(format!("{plain}{separator} {off}"));
    }
    let mut once = whole.clone();
    for (command, watcher) in commands.iter().zip(watchers).rev() {
        if let Some(watcher) = watcher {
            stop_watching(&mut once, command, watcher);
        }
    }
    let steps = [script(&package, "pretest"), Some(&once), script(&package, "posttest")];
    let launcher = match manager {
        _ if folder.has(".pnp.cjs") => "yarn exec",
        "pnpm" => "pnpm --shell-mode exec",
        // npm refuses a project whose `devEngines` names another manager.
        "yarn" | "bun" if package.get("devEngines").is_some() => "npm exec --force -c",
        _ => "npm exec -c",
    };
    Some(format!(
        "{launcher} {}",
        folder.quote(&steps.into_iter().flatten().collect::<Vec<_>>().join(" && "))?
    ))
}

fn script<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    Some(package.get("scripts")?.get(name)?.as_str()?.trim()).filter(|script| !script.is_empty())
}

fn manager(folder: &dyn ProjectFolder, package: &Value) -> &'static str {
    let places = ["/packageManager", "/devEngines/packageManager/name", "/devEngines/packageManager/0/name"];
    let declared = places.iter().find_map(|place| package.pointer(place)?.as_str()?.split('@').next());
    MANAGERS
        .iter()
        .find(|(name, _)| declared == Some(name))
        .or_else(|| MANAGERS.iter().find(|(_, lock_files)| folder.has_any(lock_files)))
        .map_or("npm", |(name, _)| name)
}

/// The words of each command of a script.
fn commands(script: &str) -> Vec<Vec<Word<'_>>> {
    let commands = shell::simple_commands(script).into_iter();
    commands.map(|command| command.words).filter(|words| !words.is_empty()).collect()
}

/// Puts the script itself in place of each `npm run NAME`, so that a watcher behind one shows.
fn with_calls_inlined(package: &Value, own: &str) -> String {
    let mut whole = own.to_owned();
    for _ in 0..MAX_CALLS {
        let call = commands(&whole).iter().find_map(|command| script_call(package, command));
        let Some((span, called)) = call else { break };
        whole.replace_range(span, called);
    }
    whole
}

/// Where `command` calls another script of the package, and the text of that script.
fn script_call<'a>(package: &'a Value, command: &[Word]) -> Option<(Range<usize>, &'a str)> {
    let at = command.iter().position(|word| MANAGERS.iter().any(|(name, _)| *name == word.typed))?;
    let (name, arguments) = match &command[at..] {
        [_, run, name, arguments @ ..] if matches!(run.typed, "run" | "run-script") => (name, arguments),
        [manager, name, arguments @ ..] if matches!(manager.typed, "yarn" | "pnpm") => (name, arguments),
        _ => return None,
    };
    let last = arguments.first().filter(|word| word.typed == "--").unwrap_or(name);
    Some((command[at].start..last.span().end, script(package, name.typed)?))
}

/// The program that `command` leaves watching, if it does.
fn watcher(folder: &dyn ProjectFolder, command: &[Word]) -> Option<&'static Watcher> {
    let mut watchers = folder.runners().iter().flat_map(|runner| runner.watchers);
    let watcher =
        watchers.find(|watcher| command.iter().any(|word| watcher.programs.contains(&program_name(word))))?;
    let watches = match watcher.on {
        [] => {
            has_any(command, &["test", "start"])
                && !has_any(command, &["--watch=false", "--no-watch", "--single-run"])
        }
        on => has_any(command, on),
    };
    if watches { Some(watcher) } else { None }
}

fn program_name<'a>(word: &Word<'a>) -> &'a str {
    word.typed.rsplit('/').next().unwrap_or(word.typed).trim_end_matches(".js").trim_end_matches(".mjs")
}

fn has_any(command: &[Word], options: &[&str]) -> bool {
    command.iter().any(|word| is_one_of(word, options))
}

fn is_one_of(word: &Word, options: &[&str]) -> bool {
    options.contains(&word.typed.trim_end_matches("=true"))
}

/// Edits `command` where it stands in `script`. What comes before it keeps its place.
fn stop_watching(script: &mut String, command: &[Word], watcher: &Watcher) {
    let Some(end) = command.last().map(|word| word.span().end) else { return };
    if script[end..].starts_with(';') {
        script.insert(end, ' ');
    }
    if let Some(off) = watcher.off {
        script.insert_str(end, &format!(" {off}"));
        return;
    }
    for word in command.iter().rev().filter(|word| is_one_of(word, watcher.on)) {
        let start = script[..word.start].trim_end_matches(' ').len();
        script.replace_range(start..word.span().end, "");
    }
}

/// The command for a workspace whose root has no script, if its members have.
fn for_each_member(folder: &dyn ProjectFolder, manager: &str) -> Option<String> {
    let members = Workspaces::read(|name| folder.text(name));
    let mut has_tests = false;
    for file in folder.source_files().iter().filter(|file| file.ends_with("package.json")) {
        if let Some(home) = file.parent()?.to_str().filter(|home| !home.is_empty())
            && members.contains(&home.replace(MAIN_SEPARATOR, "/"))
            && let Ok(package) = serde_json::from_str(&folder.text(file.to_str()?)?)
            && let Some(script) = script(&package, "test")
        {
            if script.contains(PLACEHOLDER) {
                return None;
            }
            has_tests = true;
        }
    }
    let command = match manager {
        "pnpm" => "pnpm --recursive --no-bail run test",
        "bun" => "bun run --filter \"*\" test",
        // Yarn 1 fails at a member that has no such script, so npm stands in for it.
        "yarn" if folder.has(".yarnrc.yml") => "yarn workspaces foreach --all run test",
        _ => "npm test --workspaces --if-present",
    };
    if has_tests { Some(command.to_owned()) } else { None }
}

/// The npm, Yarn or pnpm workspaces of one package.
pub struct Workspaces {
    included: Vec<Selector>,
    excluded: Vec<Selector>,
}

impl Workspaces {
    pub const PNPM_LIST: &str = "pnpm-workspace.yaml";

    /// `text_of` gives a file beside the package.json by its name.
    pub fn read<T: AsRef<str>>(text_of: impl Fn(&str) -> Option<T>) -> Workspaces {
        static PNPM_PACKAGE: Pattern = re(r#"^\s*-\s*["']?([^"'\s]+)"#);
        let package =
            text_of("package.json").and_then(|text| serde_json::from_str::<Value>(text.as_ref()).ok());
        let listed = &package.unwrap_or_default()["workspaces"];
        let in_json = listed.get("packages").unwrap_or(listed).as_array().into_iter().flatten();
        let yaml = text_of(Self::PNPM_LIST);
        let in_yaml = yaml.iter().flat_map(|text| PNPM_PACKAGE.found(text.as_ref()));
        let mut workspaces = Workspaces { included: Vec::new(), excluded: Vec::new() };
        for glob in in_json.filter_map(Value::as_str).chain(in_yaml) {
            match glob.strip_prefix('!') {
                Some(glob) => workspaces.excluded.push(Selector::whole(glob)),
                None => workspaces.included.push(Selector::whole(glob)),
            }
        }
        workspaces
    }

    pub fn contains(&self, subfolder: &str) -> bool {
        any_matches(&self.included, subfolder) && !any_matches(&self.excluded, subfolder)
    }
}

/// These words run a script in each member, or name a runner that searches all of them.
const WHOLE_WORKSPACE: [&str; 12] = [
    "--workspaces",
    "-ws",
    "workspaces",
    "--recursive",
    "-r",
    "*",
    "turbo",
    "nx",
    "lerna",
    "wsrun",
    "jest",
    "vitest",
];

fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    // To these programs, `-r` means "require".
    let only_requires = words.iter().any(|word| word == "node" || word == "mocha");
    !only_requires
        && words.iter().any(|word| WHOLE_WORKSPACE.contains(&word.as_str()))
        && project.has(&format!("{subfolder}/package.json"))
        && Workspaces::read(|name| project.text(name)).contains(subfolder)
}

/// Turborepo and Nx replay a task's output without starting its runner.
fn is_reused_test_task(line: &str) -> bool {
    let is_hit = line.contains("cache hit, ")
        || line.ends_with(" cache]")
        || line.ends_with("match the cache, left as is]");
    is_hit && line.contains(":test")
}
