//! Whether a Gradle or Maven build has an engine for the framework that a test file imports.

use std::cell::OnceCell;

use crate::toolchain::file_set::{FileSet, ancestors, join};
use crate::toolchain::pattern::{Pattern, re};

const BUILD_FILES: [&str; 3] = ["build.gradle", "build.gradle.kts", "pom.xml"];

/// Files that may configure any module.
static CONVENTIONS: Pattern =
    re(r"(?:^|/)(?:buildSrc|build-logic)/.*\.(?:kts?|java|groovy|gradle)$|\.versions\.toml$");
static GRADLE_SCRIPT: Pattern = re(r"\.gradle(?:\.kts)?$");
/// The group is the package that tests are declared with.
static FRAMEWORK: Pattern =
    re(r"^import\s+(?:([\w.]+)\.Test\s*;?\s*$|(org\.junit(?:\.jupiter\.api)?)\.\*|(io\.kotest)\.core\.spec)");
static PLATFORM: Pattern =
    re(r"^(?:[^/\n]|/[^/\n])*?(?:useJUnitPlatform|useJUnitJupiter|android[-.]junit5|testRuntime\W+junit5)");
static JUPITER: Pattern = re("junit-jupiter");
static JUNIT_4: Pattern = re(r"junit:junit\b");
static VINTAGE: Pattern = re("(?i)vintage");
static TESTNG: Pattern = re("(?i)testng");

pub fn is_convention_file(path: &str) -> bool {
    CONVENTIONS.matches(path)
}

pub struct Builds<'a> {
    tree: &'a FileSet,
    conventions: OnceCell<Vec<&'a str>>,
}

impl<'a> Builds<'a> {
    pub fn new(tree: &'a FileSet) -> Self {
        Builds { tree, conventions: OnceCell::new() }
    }

    /// The framework of the test file, and whether its build runs that. `None` if the files do not tell.
    pub fn runs(&self, path: &str) -> Option<(&'a str, bool)> {
        let framework = *FRAMEWORK.found(self.tree.text(path)?).first()?;
        let files = ancestors(path).flat_map(|folder| BUILD_FILES.map(|name| (name, join(folder, name))));
        let builds: Vec<_> = files.filter_map(|(name, path)| Some((name, self.tree.text(&path)?))).collect();
        let (name, own) = builds.first()?;
        let is_maven = *name == "pom.xml";
        let anywhere = |pattern: &Pattern| {
            builds.iter().map(|(_, text)| text).chain(self.conventions()).any(|text| pattern.matches(text))
        };
        let is_run = match framework {
            // It is whichever framework the build has.
            "kotlin.test" => true,
            "org.junit.jupiter.api" | "io.kotest" => is_maven || anywhere(&PLATFORM),
            "org.junit" if anywhere(&VINTAGE) => true,
            "org.junit" if is_maven && JUPITER.matches(own) => false,
            "org.junit" if is_maven => return None,
            "org.junit" if PLATFORM.matches(own) => false,
            "org.junit" if JUNIT_4.matches(own) => true,
            "org.junit" => return None,
            "org.testng.annotations" => anywhere(&TESTNG),
            _ => false,
        };
        Some((framework, is_run))
    }

    fn conventions(&self) -> &[&'a str] {
        self.conventions.get_or_init(|| {
            let is_applied = |path: &str| {
                GRADLE_SCRIPT.matches(path) && !BUILD_FILES.iter().any(|name| path.ends_with(name))
            };
            let files = self.tree.texts().filter(|(path, _)| is_convention_file(path) || is_applied(path));
            files.map(|(_, text)| text).collect()
        })
    }
}
