//! How much of a suite a runner's arguments leave to run.

use std::collections::BTreeSet;

use crate::toolchain::file_set::{FileSet, join};
use crate::toolchain::pattern::{Pattern, re};
use crate::toolchain::runner::{ArgumentSyntax, ConfigFormat, Ecosystem, Extent, Operands, OptionMeaning};
use crate::toolchain::selector::Selector;

/// A filter in a computed list of packages; the group is what is left out.
static FILTERED_OUT: Pattern = re(r"\bgrep -\w*v\w* +(?:-e +)?([^\s)]+)");

/// The arguments of one call, from a command line or from a config file.
#[derive(Default)]
pub struct RunnerArguments {
    /// The arguments that narrow the run, other than paths.
    pub filters: BTreeSet<String>,
    pub extents: BTreeSet<Extent>,
    /// The path and format of the config file that they name.
    pub config: Option<(String, &'static ConfigFormat)>,
    pub included: Vec<Selector>,
    pub file_names: Option<Selector>,
    pub excluded: Vec<Selector>,
}

impl RunnerArguments {
    /// The runner is taken to run in `folder`.
    pub fn parse(syntax: &ArgumentSyntax, words: &[String], folder: &str, tree: &FileSet) -> Self {
        let mut arguments = RunnerArguments::default();
        let mut words = words.iter().map(String::as_str).peekable();
        let mut may_be_a_value = false;
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                arguments.add_operand(syntax, word, may_be_a_value, folder, tree);
                may_be_a_value = false;
                continue;
            }
            let (option, value) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value)),
                None => {
                    (word, words.next_if(|next| syntax.takes_value.matches(word) && !next.starts_with('-')))
                }
            };
            arguments.add_option(syntax, option, value, folder);
            may_be_a_value =
                syntax.has_unlisted_values && value.is_none() && word.len() > 2 && word.starts_with("--");
        }
        arguments
    }

    fn add_option(&mut self, syntax: &ArgumentSyntax, option: &str, value: Option<&str>, folder: &str) {
        let meaning =
            syntax.special_options.iter().find(|(name, _)| *name == option).map(|(_, meaning)| meaning);
        match (meaning, value) {
            (_, Some("false")) => {}
            (Some(OptionMeaning::StartFolder), Some(start)) => self.included.push(Selector::rooted(start)),
            (Some(OptionMeaning::FileNames), Some(names)) => self.file_names = Some(Selector::new(names)),
            (Some(OptionMeaning::Paths), Some(paths)) => {
                self.included.push(Selector::of_setting(option, paths))
            }
            (Some(OptionMeaning::ConfigFile(format)), Some(file)) => {
                self.config = Some((join(folder, file), format))
            }
            (Some(OptionMeaning::Widens(extent)), _) => {
                self.extents.insert(*extent);
            }
            (Some(OptionMeaning::Repeats), Some("0")) => self.add_filter(option, value),
            (_, Some(paths)) if syntax.excluding.matches(option) => {
                self.excluded.push(Selector::of_setting(option, paths))
            }
            _ if syntax.narrowing.matches(option) => self.add_filter(option, value),
            _ => {}
        }
    }

    fn add_filter(&mut self, option: &str, value: Option<&str>) {
        self.filters.insert(value.map_or(option.to_owned(), |value| format!("{option} {value}")));
    }

    fn add_operand(
        &mut self,
        syntax: &ArgumentSyntax,
        word: &str,
        may_be_a_value: bool,
        folder: &str,
        tree: &FileSet,
    ) {
        self.excluded.extend(FILTERED_OUT.found(word).into_iter().map(Selector::regex));
        let is_computed = word.contains(['$', '{']) && !word.contains('*');
        if is_computed {
            return;
        }
        if let Some(paths) = paths_named_by(word, syntax.operands, folder, tree) {
            self.included.push(Selector::rooted(&paths));
        } else if syntax.name_filter.matches(word) && !may_be_a_value {
            self.filters.insert(word.to_owned());
        } else if syntax.ecosystem == Ecosystem::Python && word.contains("test") {
            // The word is most likely a folder of tests that does not exist.
            self.included.push(Selector::rooted(word));
        }
    }
}

/// The path or glob that an operand stands for, if it stands for one.
fn paths_named_by(word: &str, operands: Operands, folder: &str, tree: &FileSet) -> Option<String> {
    let is_path = !word.contains("::")
        && (tree.has_path(&join(folder, word)) || word.contains(['/', '*']) || word == ".");
    match operands {
        Operands::Paths | Operands::PythonModules if is_path => Some(word.to_owned()),
        Operands::PythonModules => {
            Some(word.replace('.', "/") + ".py").filter(|file| tree.has_path(&join(folder, file)))
        }
        Operands::GoPackages if word.starts_with('.') => {
            let package = word.trim_end_matches('/');
            Some(package.strip_suffix("...").map_or(format!("{package}/*.go"), |above| format!("{above}**")))
        }
        _ => None,
    }
}
