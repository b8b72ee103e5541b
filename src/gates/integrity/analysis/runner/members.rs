//! Which packages a build at the top of the project takes in, one row for each build tool.

use super::selector::Selector;
use crate::gates::integrity::analysis::language::{GO, JVM, Language, RUST};
use crate::gates::integrity::analysis::source::MaskedSource;
use crate::gates::integrity::analysis::tree::{FileSet, ancestors, file_name, folder, join, within};
use crate::toolchain::pattern::{Pattern, re};

struct BuildTool {
    language: &'static Language,
    /// A folder with one of these is a package.
    manifests: &'static [&'static str],
    /// The files that may list packages below them.
    lists: &'static [&'static str],
    takes_in: fn(&Listing) -> bool,
}

/// A package, and a file above it that may list it.
struct Listing<'a> {
    tree: &'a FileSet,
    file: &'a str,
    text: &'a str,
    package: &'a str,
    /// The package as seen from the file.
    relative: &'a str,
    whole_workspace: bool,
}

const GRADLE: [&str; 4] = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

static TOOLS: [BuildTool; 4] = [
    BuildTool {
        language: &RUST,
        manifests: &["Cargo.toml"],
        lists: &["Cargo.toml"],
        takes_in: in_cargo_workspace,
    },
    BuildTool { language: &GO, manifests: &["go.mod"], lists: &["go.work", "go.mod"], takes_in: is_named },
    BuildTool { language: &JVM, manifests: &["pom.xml"], lists: &["pom.xml"], takes_in: is_named },
    BuildTool { language: &JVM, manifests: &GRADLE, lists: GRADLE.split_at(2).0, takes_in: is_named },
];

/// The group is a package. Comments match without one, so that nothing in them is found.
static MEMBER: Pattern = re(concat!(
    r"<!--(?s:.*?)-->|/\*(?s:.*?)\*/|//.*",
    r#"|<(?:module|subproject)>\s*([^<\s]+)|["']([^"'\n]+)["']|^\s*(?:use\s+)?(\./\S+)"#,
));
static PATH_DEPENDENCY: Pattern = re(r#"^[^#\n]*\bpath\s*=\s*"([^"]+)""#);
static PNPM_PACKAGE: Pattern = re(r#"^\s*-\s*["']?([^"'\s]+)"#);

pub fn is_member_list(path: &str) -> bool {
    let name = file_name(path);
    name == "pnpm-workspace.yaml" || TOOLS.iter().any(|tool| tool.lists.contains(&name))
}

pub fn lists_differ(before: &FileSet, after: &FileSet) -> bool {
    let mut paths = before.texts().chain(after.texts()).map(|(path, _)| path);
    paths.any(|path| is_member_list(path) && before.text(path) != after.text(path))
}

pub enum Membership {
    Inside,
    /// `list` does not take in `package`.
    Outside {
        list: String,
        package: String,
    },
    Unknown,
}

/// Whether the outermost build reaches the source file at `path`.
pub fn membership(tree: &FileSet, path: &str, whole_workspace: bool) -> Membership {
    let of_tool = |tool: &BuildTool| {
        let has = |folder: &str, names: &[&str]| names.iter().any(|name| tree.has(&join(folder, name)));
        let package = ancestors(path).find(|folder| has(folder, tool.manifests))?;
        let top = ancestors(path).filter(|folder| has(folder, tool.lists)).last()?;
        let lists = ancestors(path).flat_map(|folder| tool.lists.iter().map(move |name| join(folder, name)));
        let lists: Vec<String> = lists.filter(|list| tree.has(list)).collect();
        let takes_in = |list: &String| {
            let text = tree.text(list)?;
            let relative = within(folder(list), package)?;
            Some((tool.takes_in)(&Listing { tree, file: list, text, package, relative, whole_workspace }))
        };
        if package == top || lists.iter().filter_map(takes_in).any(|is_in| is_in) {
            return Some(Membership::Inside);
        }
        let list = lists.into_iter().find(|list| folder(list) != package)?;
        Some(Membership::Outside { list, package: package.to_owned() })
    };
    let mut tools = TOOLS.iter().filter(|tool| Language::of(path) == Some(tool.language));
    tools.find_map(of_tool).unwrap_or(Membership::Unknown)
}

/// The last part is enough, since Gradle lets a project's path differ from its folder's.
fn is_named(listing: &Listing) -> bool {
    let mut members: Vec<_> =
        MEMBER.captures(listing.text).filter_map(|groups| groups.iter().skip(1).flatten().next()).collect();
    if JVM.nests_comments(listing.file) {
        // A pattern cannot tell where a nested comment ends.
        let source = MaskedSource::new(&JVM, listing.file, listing.text);
        members.retain(|member| !source.code(&member.range()).trim().is_empty());
    }
    let names = |member: &str| member.split([':', '/']).any(|part| part == file_name(listing.relative));
    members.into_iter().any(|member| names(&String::from_utf8_lossy(member.as_bytes())))
}

fn in_cargo_workspace(listing: &Listing) -> bool {
    let Ok(manifest) = listing.text.parse::<toml::Table>() else { return true };
    let Some(workspace) = manifest.get("workspace") else { return false };
    let list = |key| Some(workspace.get(key)?.as_array()?.iter().filter_map(toml::Value::as_str));
    let names_it =
        |key| list(key).is_some_and(|mut paths| paths.any(|path| join("", path) == listing.relative));
    let covers_it = |key| {
        list(key).is_some_and(|mut paths| paths.any(|path| Selector::whole(path).matches(listing.relative)))
    };
    let is_excluded = list("exclude").is_some_and(|mut paths| {
        paths.any(|path| within(&join("", path), &format!("{}/", listing.relative)).is_some())
    });
    let is_a_dependency = || {
        let mut manifests = listing.tree.texts().filter(|(path, _)| file_name(path) == "Cargo.toml");
        manifests.any(|(path, text)| {
            PATH_DEPENDENCY.found(text).iter().any(|to| join(folder(path), to) == listing.package)
        })
    };
    if list("default-members").is_some() && !listing.whole_workspace {
        return covers_it("default-members");
    }
    names_it("members") || !is_excluded && (covers_it("members") || is_a_dependency())
}

/// The folders of the npm, Yarn or pnpm workspaces of the package in `home`.
pub fn node_workspaces(tree: &FileSet, home: &str) -> Vec<String> {
    let text = |name| tree.text(&join(home, name)).unwrap_or_default();
    let package: serde_json::Value = serde_json::from_str(text("package.json")).unwrap_or_default();
    let listed = package["workspaces"].get("packages").unwrap_or(&package["workspaces"]);
    let listed = listed.as_array().into_iter().flatten().filter_map(serde_json::Value::as_str);
    let (excluded, included): (Vec<&str>, Vec<&str>) =
        listed.chain(PNPM_PACKAGE.found(text("pnpm-workspace.yaml"))).partition(|glob| glob.starts_with('!'));
    let [excluded, included] = [excluded, included].map(|globs| {
        globs.iter().map(|glob| Selector::whole(glob.trim_start_matches('!'))).collect::<Vec<_>>()
    });
    let is_member = |package: &&str| {
        let any = |globs: &[Selector], relative| globs.iter().any(|glob| glob.matches(relative));
        *package != home && within(home, package).is_some_and(|at| any(&included, at) && !any(&excluded, at))
    };
    let packages = tree.paths().filter(|path| file_name(path) == "package.json").map(folder);
    packages.filter(is_member).map(String::from).collect()
}
