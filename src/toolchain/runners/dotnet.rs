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
    ..TestRunner::BLANK
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let names = folder.names_in(".");
    let solutions = ending_in(&names, &[".sln", ".slnx"]);
    let projects = ending_in(&names, &[".csproj", ".fsproj", ".vbproj"]);
    if solutions.len() + projects.len() == 1 {
        return Some("dotnet test".to_owned());
    }
    // Among several files, dotnet refuses to choose.
    let files = if solutions.is_empty() { projects } else { solutions };
    let commands: Vec<String> =
        files.iter().filter_map(|file| Some(format!("dotnet test {}", folder.quote(file)?))).collect();
    if commands.is_empty() { None } else { Some(commands.join(" && ")) }
}

fn ending_in<'a>(names: &'a [String], endings: &[&str]) -> Vec<&'a String> {
    names.iter().filter(|name| endings.iter().any(|ending| name.ends_with(ending))).collect()
}
