//! Sets up one run of a test command so that its runners name every test, and gathers what it leaves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use globset::{GlobBuilder, GlobMatcher};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::SuiteResults;
use super::finished_run::FinishedRun;
use super::request::ReportRequest;
use crate::text;
use crate::toolchain::detect::FolderOnDisk;
use crate::toolchain::runner::ProjectFolder;
use crate::toolchain::runners::RUNNERS;
use crate::toolchain::test_output;

/// A larger report is not read.
const MAX_REPORT_BYTES: u64 = 256 << 20;

/// One run of a test command. Run `line` with `env` added, and with both streams in one pipe; then
/// call `collect`. Its files are removed when it is dropped.
pub struct Reporting {
    /// The line to run. It passes or fails as the user's does, and differs only where no variable would do.
    pub line: String,
    /// The variables to set. Each holds what the user had in it too.
    pub env: BTreeMap<String, String>,
    own_line: String,
    folder: PathBuf,
    scratch: Option<TempDir>,
    /// The time is the file system's, whose clock may lag behind the process's.
    started: SystemTime,
}

impl Reporting {
    /// Prepares a run of `line` in `folder`. `env` holds the variables that the command gets besides ralph's
    /// own. If no folder can be made in `scratch_dir`, the command runs as it is and only its output is read.
    pub fn prepare(
        line: &str,
        folder: &Path,
        scratch_dir: &Path,
        env: &BTreeMap<String, String>,
    ) -> Reporting {
        let mut reporting = Reporting {
            line: line.to_owned(),
            env: BTreeMap::new(),
            own_line: line.to_owned(),
            folder: folder.to_owned(),
            scratch: None,
            started: SystemTime::now(),
        };
        reporting.scratch = reporting.ask_runners(scratch_dir, env).ok();
        reporting
    }

    fn ask_runners(&mut self, scratch_dir: &Path, added: &BTreeMap<String, String>) -> io::Result<TempDir> {
        fs::create_dir_all(scratch_dir)?;
        let scratch = tempfile::Builder::new().prefix("ralph-results-").tempdir_in(scratch_dir)?;
        let path = dunce::canonicalize(scratch.path())?;
        self.started = fs::metadata(&path)?.modified()?;
        let mut request = ReportRequest {
            project: &FolderOnDisk::at(&self.folder),
            line: self.line.clone(),
            scratch: path.to_str().ok_or(io::ErrorKind::InvalidFilename)?,
            inherited: &|name| added.get(name).cloned().or_else(|| env::var(name).ok()),
            env: BTreeMap::new(),
            shims: BTreeMap::new(),
        };
        for runner in RUNNERS {
            (runner.results.request)(&mut request);
        }
        for (name, source) in request.shims {
            fs::write(path.join(name), source)?;
        }
        self.line = request.line;
        self.env = request.env;
        Ok(scratch)
    }

    /// Reads the results. `report_glob` names JUnit or TAP files from the command's folder.
    pub fn collect(&self, output: &str, exit_code: Option<i32>, report_glob: Option<&str>) -> SuiteResults {
        let mut results = self.finished_run(output, exit_code, report_glob).results();
        let project = FolderOnDisk::at(&self.folder);
        let mut found = BTreeMap::new();
        for case in &mut results.cases {
            let Some(file) = case.file.take() else { continue };
            case.file = found.entry(file).or_insert_with_key(|file| locate(&project, file)).clone();
        }
        results
    }

    /// The output without the lines that only `prepare` made the runners print, for the agent to read.
    pub fn readable(&self, output: &str) -> String {
        let mut output = output.to_owned();
        for runner in RUNNERS {
            if let Some(shorter) = (runner.results.without_added_lines)(&output) {
                output = shorter;
            }
        }
        match self.scratch.as_ref().and_then(|scratch| scratch.path().file_name()?.to_str()) {
            Some(name) => output.split_inclusive('\n').filter(|line| !line.contains(name)).collect(),
            None => output,
        }
    }

    pub(super) fn finished_run(
        &self,
        output: &str,
        exit_code: Option<i32>,
        glob: Option<&str>,
    ) -> FinishedRun {
        let output = text::plain(output);
        // A build tool that reuses a result leaves its reports as they are.
        let since = if test_output::is_cache_hit(&output) { SystemTime::UNIX_EPOCH } else { self.started };
        let mut reports = self.reports(glob.as_slice(), since);
        let reports_are_named = !reports.is_empty();
        if !reports_are_named {
            let project = FolderOnDisk::at(&self.folder);
            let usual = RUNNERS.iter().flat_map(|runner| (runner.results.report_globs)(&project, &output));
            reports = self.reports(&usual.copied().collect::<Vec<_>>(), since);
        }
        let paths = [dunce::canonicalize(&self.folder).ok(), Some(self.folder.clone())];
        let mut folder_paths: Vec<String> =
            paths.iter().flatten().map(|path| path.to_string_lossy().replace('\\', "/")).collect();
        folder_paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
        FinishedRun {
            line: self.own_line.clone(),
            output,
            exit_code,
            folder_paths,
            scratch_files: self.scratch_files(),
            reports,
            reports_are_named,
        }
    }

    fn scratch_files(&self) -> Vec<(String, String)> {
        let Some(scratch) = &self.scratch else { return Vec::new() };
        let entries = WalkDir::new(scratch.path()).max_depth(1).sort_by_file_name().into_iter().flatten();
        entries.filter_map(|entry| Some((entry.file_name().to_str()?.to_owned(), text_of(&entry)?))).collect()
    }

    fn reports(&self, globs: &[&str], since: SystemTime) -> Vec<String> {
        let mut reports = BTreeMap::new();
        for glob in globs {
            // The search starts in the last folder that the glob names in full.
            let wildcard = glob.find(['*', '?', '[', '{']).unwrap_or(glob.len());
            let (start, pattern) = glob.split_at(glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            let start = self.folder.join(start);
            let Some(matcher) = matcher(pattern) else { continue };
            let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
            let entries = WalkDir::new(&start).max_depth(depth).into_iter().filter_entry(may_hold_reports);
            for entry in entries.flatten() {
                if entry.path().strip_prefix(&start).is_ok_and(|path| matcher.is_match(path))
                    && modified(&entry).is_some_and(|time| time >= since)
                    && let Some(text) = text_of(&entry)
                {
                    reports.insert(entry.into_path(), text);
                }
            }
        }
        reports.into_values().collect()
    }
}

/// A runner may give a path from a package of a workspace, without saying which.
fn locate(project: &dyn ProjectFolder, file: &str) -> Option<String> {
    if project.has(file) {
        return Some(file.to_owned());
    }
    let mut paths = project.source_files().iter().filter(|path| path.ends_with(file));
    match (paths.next(), paths.next()) {
        (Some(only), None) => Some(only.to_str()?.replace('\\', "/")),
        _ => None,
    }
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

fn may_hold_reports(entry: &DirEntry) -> bool {
    entry.depth() == 0
        || ![".git", ".ralph", ".venv", "node_modules"].iter().any(|name| entry.file_name() == *name)
}

fn modified(entry: &DirEntry) -> Option<SystemTime> {
    entry.metadata().ok()?.modified().ok()
}

fn text_of(entry: &DirEntry) -> Option<String> {
    if !entry.file_type().is_file() || entry.metadata().ok()?.len() > MAX_REPORT_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(entry.path()).ok()?).into_owned())
}
