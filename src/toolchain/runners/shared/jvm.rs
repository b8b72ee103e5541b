//! What Gradle and Maven have in common. Gradle builds often honour Maven's `-D` properties, so both are read by one syntax.

use crate::toolchain::pattern::{never, re};
use crate::toolchain::runner::{ArgumentSyntax, Ecosystem, Operands, ProjectFolder};

pub static ARGUMENTS: ArgumentSyntax = ArgumentSyntax {
    ecosystem: Ecosystem::Jvm,
    narrowing: re(
        r"\A(?:-x|-m|-fn|-pl|--(?:tests|exclude-task|dry-run|fail-never)|-D(?:skipTests|test|groups|excludedGroups|testFailureIgnore|surefire\.excludes|maven\.test\.(?:skip|skip\.exec|failure\.ignore)))\z",
    ),
    excluding: never(),
    takes_value: re(r"\A(?:-x|-pl|-f|-s|--tests|--exclude-task)\z"),
    has_unlisted_values: false,
    special_options: &[],
    operands: Operands::NoPaths,
    name_filter: never(),
    variable: Some("MAVEN_ARGS"),
    runs_no_tests: re(r"\A\S*(?:mvnw?|gradlew?)(?: (?:-\S+|clean|compile|assemble))*\z"),
};

/// The project's own launcher of a build tool, or else the tool on the `PATH`.
pub fn launcher(folder: &dyn ProjectFolder, wrapper: &str, windows_suffix: &str, tool: &str) -> String {
    if cfg!(windows) && folder.has(&format!("{wrapper}{windows_suffix}")) {
        format!(".\\{wrapper}{windows_suffix}")
    } else if cfg!(windows) || !folder.has(wrapper) {
        tool.to_owned()
    } else if folder.is_executable(wrapper) {
        format!("./{wrapper}")
    } else {
        // The wrapper was committed without its executable bit.
        format!("sh ./{wrapper}")
    }
}
