//! RSpec.

use crate::toolchain::runner::LineShape::Where;
use crate::toolchain::runner::{OutputFormat, Precedence, ProjectFolder, TestRunner};

pub static RUNNER: TestRunner = TestRunner {
    name: "rspec",
    detectors: &[(Precedence::BuildTool, detect)],
    output: OutputFormat {
        counts: &[("", " example")],
        details: &[Where(|line| line == "Failures:")],
        ..OutputFormat::BLANK
    },
    ..TestRunner::BLANK
};

fn detect(folder: &dyn ProjectFolder) -> Option<String> {
    let uses_rspec = folder.has_any(&[".rspec", "spec/spec_helper.rb"])
        || (folder.has("spec") && folder.mentions("Gemfile", "rspec"))
        || folder.names_in("spec").iter().any(|name| name.ends_with("_spec.rb"));
    if !uses_rspec {
        return None;
    }
    Some(if folder.has("Gemfile") { "bundle exec rspec" } else { "rspec" }.to_owned())
}
