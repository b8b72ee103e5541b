//! All that a run of a test command left behind, and the results that the runners read in it.

use super::{Detail, SuiteResults, junit, make_ids_unique, records, tap};
use crate::os::command_log;
use crate::text;
use crate::toolchain::runners::{RUNNERS, called_by};
use crate::toolchain::{shell, test_output};

#[derive(Default)]
pub struct FinishedRun {
    pub line: String,
    /// Both streams in the order in which they were written, as plain text.
    pub output: String,
    pub exit_code: Option<i32>,
    /// The absolute paths by which the command's folder may appear, with `/` between their parts.
    pub folder_paths: Vec<String>,
    /// The files that runners wrote into the scratch folder, as name and text.
    pub scratch_files: Vec<(String, String)>,
    /// The texts of the reports in the project that belong to this run.
    pub reports: Vec<String>,
    /// The user named the reports, which therefore count for more than anything that was printed.
    pub reports_are_named: bool,
}

impl FinishedRun {
    pub fn scratch_file(&self, name: &str) -> Option<&str> {
        self.scratch_files.iter().find(|(own, _)| own == name).map(|(_, text)| text.as_str())
    }

    /// The path from the command's folder. `None` for a path outside it.
    pub fn relative(&self, path: &str) -> Option<String> {
        let path = path.strip_prefix("file://").unwrap_or(path).replace('\\', "/");
        for folder in &self.folder_paths {
            if path == *folder {
                return Some(String::new());
            }
            if let Some(rest) = path.strip_prefix(folder.as_str()).and_then(|rest| rest.strip_prefix('/')) {
                return Some(rest.to_owned());
            }
        }
        if path.is_empty() || path.starts_with('/') || path.starts_with("../") || path.contains(":/") {
            return None;
        }
        Some(path.trim_start_matches("./").to_owned())
    }

    pub fn results(&self) -> SuiteResults {
        let parts = self.parts();
        let has_unreached_command = self.has_unreached_command(parts.len());
        let mut results = SuiteResults::combined(parts);
        let has_passed = self.exit_code == Some(0);
        if (!has_passed && results.failed == 0) || self.exit_code.is_none() || has_unreached_command {
            results.ran_to_end = false;
        }
        results.from_cache |= test_output::is_cache_hit(&self.output);
        results.ran_no_test = results.total() == 0
            && results.load_errors.is_empty()
            && !results.from_cache
            && (test_output::ran_no_test(&self.output)
                || (results.detail == Detail::EachTest && results.ran_to_end));
        if results.detail == Detail::FailuresAndCounts && results.total() == 0 {
            results.detail = Detail::ExitCodeOnly;
        }
        for case in &mut results.cases {
            case.id = self.same_in_any_copy(&case.id);
            case.name = self.same_in_any_copy(&case.name);
            case.file = case.file.as_deref().map(one_plain_line);
        }
        for error in &mut results.load_errors {
            *error = self.same_in_any_copy(error);
        }
        make_ids_unique(&mut results.cases);
        results
    }

    /// The results of each runner that took part.
    fn parts(&self) -> Vec<SuiteResults> {
        let reported: Vec<SuiteResults> = self.reports.iter().filter_map(|text| self.report(text)).collect();
        let mut parts = Vec::new();
        if !reported.is_empty() {
            parts.push(SuiteResults::combined(reported));
            if self.reports_are_named {
                return parts;
            }
        }
        let mut is_tap_taken = false;
        for runner in RUNNERS {
            let mut own = records::read(self, runner.name);
            if own.is_empty() {
                own = (runner.results.read)(self);
                self.allow_for_lost_output(&mut own);
            }
            is_tap_taken |= runner.results.can_print_tap && !own.is_empty();
            parts.extend(own);
        }
        // A stray "ok" among another runner's lines is no TAP.
        if !is_tap_taken && (parts.is_empty() || tap::has_plan(&self.output)) {
            let mut own = Vec::from_iter(tap::read(self, &self.output));
            self.allow_for_lost_output(&mut own);
            parts.extend(own);
        }
        parts
    }

    fn report(&self, text: &str) -> Option<SuiteResults> {
        if text.trim_start_matches('\u{feff}').trim_start().starts_with('<') {
            // A report that was cut off hides an unknown number of tests.
            let unreadable = SuiteResults { detail: Detail::FailuresAndCounts, ..SuiteResults::default() };
            return Some(junit::read(self, text).unwrap_or(unreadable));
        }
        tap::read(self, text)
    }

    fn allow_for_lost_output(&self, parts: &mut [SuiteResults]) {
        if !parts.is_empty() && self.output.contains(command_log::GAP) {
            for part in parts {
                part.detail = part.detail.min(Detail::FailuresAndCounts);
                part.ran_to_end &= self.exit_code == Some(0);
            }
        }
    }

    /// Whether a failure kept the shell from the later commands of a line such as `pytest && npm test`.
    fn has_unreached_command(&self, parts: usize) -> bool {
        let commands = shell::and_chain(&self.line).unwrap_or_default();
        let from_first_runner = commands.iter().skip_while(|command| {
            let words: Vec<&str> = command.words.iter().map(|word| word.typed).collect();
            called_by(&words.join(" ")).is_none()
        });
        self.exit_code != Some(0) && from_first_runner.count() > parts
    }

    fn same_in_any_copy(&self, name: &str) -> String {
        let mut name = one_plain_line(name);
        for folder in self.folder_paths.iter().filter(|folder| folder.len() > 1) {
            name = name.replace(&format!("{folder}/"), "");
        }
        name
    }
}

fn one_plain_line(text: &str) -> String {
    text::plain(text).replace(['\n', '\t'], " ")
}
