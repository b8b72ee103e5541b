//! Finds the command that runs a project's tests, from its files alone.

mod node;
mod python;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use crate::os::files::read_text;
use crate::os::shell::quote;

type Detector = fn(&Folder) -> Option<String>;

/// A `test` recipe is the authors' own word on how to test, so it comes before any toolchain's default.
const RECIPES: &[(&str, Detector)] = &[("make", make), ("just", just)];

/// A package.json often serves only the assets or docs of a project in another language, and loose Python
/// test files turn up anywhere, so those two come last.
const TOOLCHAINS: &[Detector] =
    &[cargo, go, gradle, maven, dotnet, mix, rspec, python::declared, node::test_script, python::undeclared];

/// A shell command line to run in `root`, with `CI=true` and no input.
pub fn detect(root: &Path) -> Option<String> {
    Folder { root, is_installed: |program| which::which(program).is_ok() }.test_command()
}

struct Folder<'a> {
    root: &'a Path,
    is_installed: fn(&str) -> bool,
}

impl Folder<'_> {
    fn test_command(&self) -> Option<String> {
        let recipe = |installed| {
            let mut runners = RECIPES.iter().filter(|(program, _)| (self.is_installed)(program) == installed);
            runners.find_map(|(_, detector)| detector(self))
        };
        // A recipe that cannot run here is still better than no tests: its failure says what to install.
        recipe(true)
            .or_else(|| TOOLCHAINS.iter().find_map(|detector| detector(self)))
            .or_else(|| recipe(false))
    }

    fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// A file that cannot be read names no command.
    fn text(&self, name: &str) -> Option<String> {
        read_text(&self.root.join(name)).ok().flatten()
    }

    fn mentions(&self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|text| text.contains(word))
    }

    fn names_in(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(subfolder)).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// The project's own launcher of a build tool, else the tool on `PATH`.
    fn launcher(&self, wrapper: &str, windows_suffix: &str, tool: &str) -> String {
        if cfg!(windows) && self.has(&format!("{wrapper}{windows_suffix}")) {
            format!(".\\{wrapper}{windows_suffix}")
        } else if cfg!(windows) || !self.has(wrapper) {
            tool.to_owned()
        } else if which::which(self.root.join(wrapper)).is_ok() {
            format!("./{wrapper}")
        } else {
            // Committed without its executable bit.
            format!("sh ./{wrapper}")
        }
    }
}

fn make(folder: &Folder) -> Option<String> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find_map(|name| folder.text(name))?;
    let included = makefile
        .lines()
        .filter_map(|line| line.trim_start_matches(['-', 's']).strip_prefix("include "))
        .flat_map(str::split_whitespace)
        .filter_map(|name| folder.text(name));
    let found = has_test_target(&makefile) || included.into_iter().any(|text| has_test_target(&text));
    found.then(|| "make test".to_owned())
}

fn has_test_target(makefile: &str) -> bool {
    makefile.lines().filter(|line| !line.starts_with('\t')).any(|line| {
        let code = line.split('#').next().unwrap_or(line);
        code.split_once(':').is_some_and(|(targets, rest)| {
            // `test := 1` and `test: FLAGS = -v` set variables.
            let sets_variable =
                targets.contains('=') || rest.split(';').next().is_some_and(|rest| rest.contains('='));
            !sets_variable && targets.split_whitespace().any(|target| target == "test")
        })
    })
}

fn just(folder: &Folder) -> Option<String> {
    let name = folder
        .names_in(".")
        .into_iter()
        .find(|name| name.trim_start_matches('.').eq_ignore_ascii_case("justfile"))?;
    folder.text(&name)?.lines().any(is_test_recipe).then(|| "just test".to_owned())
}

fn is_test_recipe(line: &str) -> bool {
    let Some((head, rest)) = line.trim_start_matches('@').split_once(':') else { return false };
    let words: Vec<&str> = head.split_whitespace().collect();
    match words.as_slice() {
        _ if head.starts_with(char::is_whitespace) => false,
        ["alias", "test"] => true,
        // A recipe that needs an argument cannot be run bare.
        ["test", parameters @ ..] => {
            !rest.starts_with('=')
                && parameters.first().is_none_or(|first| first.starts_with('*') || first.contains('='))
        }
        _ => false,
    }
}

fn cargo(folder: &Folder) -> Option<String> {
    let is_workspace =
        folder.text("Cargo.toml")?.lines().any(|line| line.trim_start().starts_with("[workspace"));
    Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.to_owned())
}

fn go(folder: &Folder) -> Option<String> {
    let Some(workspace) = folder.text("go.work") else {
        return folder.has("go.mod").then(|| "go test ./...".to_owned());
    };
    // `./...` stops at the border of a module, so each module of a workspace is named.
    let modules: Vec<String> = workspace
        .lines()
        .filter(|line| !line.contains("=>"))
        .flat_map(|line| line.split("//").next().unwrap_or(line).split_whitespace())
        .map(|word| word.trim_matches(['"', '(', ')']).trim_end_matches('/'))
        .filter(|path| !path.is_empty() && !path.starts_with("..") && folder.has(&format!("{path}/go.mod")))
        .filter_map(|path| {
            quote(&format!("{}{path}/...", if path.starts_with(['.', '/']) { "" } else { "./" }))
        })
        .collect();
    (!modules.is_empty()).then(|| format!("go test {}", modules.join(" ")))
}

fn gradle(folder: &Folder) -> Option<String> {
    let is_maven = folder.has("mvnw") && !folder.has("gradlew");
    (!is_maven
        && folder.has_any(&[
            "build.gradle",
            "build.gradle.kts",
            "settings.gradle",
            "settings.gradle.kts",
            "gradlew",
        ]))
    .then(|| format!("{} test", folder.launcher("gradlew", ".bat", "gradle")))
}

fn maven(folder: &Folder) -> Option<String> {
    folder.has("pom.xml").then(|| format!("{} test", folder.launcher("mvnw", ".cmd", "mvn")))
}

fn dotnet(folder: &Folder) -> Option<String> {
    let names = folder.names_in(".");
    let ending_in = |endings: &[&str]| -> Vec<&String> {
        names.iter().filter(|name| endings.iter().any(|ending| name.ends_with(ending))).collect()
    };
    let (solutions, projects) =
        (ending_in(&[".sln", ".slnx"]), ending_in(&[".csproj", ".fsproj", ".vbproj"]));
    if solutions.len() + projects.len() == 1 {
        return Some("dotnet test".to_owned());
    }
    // Among several, dotnet refuses to choose.
    let files = if solutions.is_empty() { projects } else { solutions };
    let commands: Vec<String> =
        files.iter().filter_map(|file| Some(format!("dotnet test {}", quote(file)?))).collect();
    (!commands.is_empty()).then(|| commands.join(" && "))
}

fn mix(folder: &Folder) -> Option<String> {
    folder.has("mix.exs").then(|| "mix test".to_owned())
}

fn rspec(folder: &Folder) -> Option<String> {
    let uses_rspec = folder.has_any(&[".rspec", "spec/spec_helper.rb"])
        || (folder.has("spec") && folder.mentions("Gemfile", "rspec"))
        || folder.names_in("spec").iter().any(|name| name.ends_with("_spec.rb"));
    uses_rspec.then(|| if folder.has("Gemfile") { "bundle exec rspec" } else { "rspec" }.to_owned())
}
