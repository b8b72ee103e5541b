//! `dotnet test`.

use crate::toolchain::runner::LineShape::Starts;
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "dotnet",
    detectors: &[(Precedence::BuildTool, detect)],
    output: OutputFormat {
        failed_tests: &[Starts("Failed ")],
        progress: &["(?:Restored|Determining projects) [^:]"],
        ..OutputFormat::BLANK
    },
    covers,
    ..TestRunner::BLANK
};

const PROJECT_ENDINGS: [&str; 3] = [".csproj", ".fsproj", ".vbproj"];

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let names = folder.names_in(".");
    let solutions = ending_in(&names, &[".sln", ".slnx"]);
    let projects = ending_in(&names, &PROJECT_ENDINGS);
    if solutions.len() + projects.len() == 1 {
        return Some("dotnet test".to_owned());
    }
    // Among several files, dotnet refuses to choose.
    let option = match (folder.mentions("global.json", "Microsoft.Testing.Platform"), solutions.is_empty()) {
        (false, _) => "",
        (true, false) => "--solution ",
        (true, true) => "--project ",
    };
    let files = if solutions.is_empty() { projects } else { solutions };
    let commands: Vec<String> = files
        .iter()
        .filter_map(|file| Some(format!("dotnet test {option}{}", folder.quote(file)?)))
        .collect();
    if commands.is_empty() { None } else { Some(commands.join(" && ")) }
}

fn ending_in<'a>(names: &'a [String], endings: &[&str]) -> Vec<&'a String> {
    names.iter().filter(|name| endings.iter().any(|ending| name.ends_with(ending))).collect()
}

fn covers(project: &dyn ProjectFolder, words: &[String], subfolder: &str) -> bool {
    words.first().is_some_and(|program| program == "dotnet")
        && !ending_in(&project.names_in(subfolder), &PROJECT_ENDINGS).is_empty()
}
