//! Where a working tree's runs are kept.
//!
//! The state is written twice: a copy in the store, which is the truth, and the file in the project
//! that people and scripts read. Both are written by rename, under a lock on a file that stays put.

pub mod approvals;
mod documents;
mod history;
pub mod journal;
mod lists;
pub mod place;
pub mod planner;
pub mod wire;
mod worktrees;

use std::cell::Cell;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use self::lists::Reading;
use self::wire::state::{self, Decoded};
use crate::engine::ledger::WriteAccess;
use crate::engine::run::Run;
use crate::git::own_files::{RunFiles, STORE_OUTSIDE_GIT};
use crate::git::project::Project;
use crate::os::lock::FileLock;
use crate::os::{files, replace};

const IN_GIT_DIR: &str = "ralph";
const COPY: &str = "state.json";
const NEXT_COPY: &str = "next-copy";
/// This file is there from before the copy is replaced until the project's file is, so it marks a save that was cut short.
const NEXT_PUBLIC: &str = "next-public";
/// The lock is never held through a check, so a longer wait means that its holder is stuck.
const LOCK_PATIENCE: Duration = Duration::from_secs(15);

thread_local! {
    /// A state is read once to look at it and again under the lock, and has seldom changed in between.
    static LAST_DECODED: Cell<Option<(Vec<u8>, Box<Run>)>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct Store {
    root: PathBuf,
    folder: PathBuf,
}

/// The lock, held until this is dropped.
pub struct Transaction<'a> {
    store: &'a Store,
    _lock: FileLock,
    /// What both files are known to hold.
    on_disk: Option<Vec<u8>>,
}

pub struct Loaded {
    pub run: Run,
    /// The project's state file was missing, unreadable or edited.
    pub was_tampered_with: bool,
}

impl Store {
    pub fn of(project: &Project) -> Store {
        let outside_git = project.root.join(STORE_OUTSIDE_GIT);
        let folder = match worktrees::folder_in_git(project) {
            // A run that began before `git init` stays where it is, until it is moved.
            Some(folder) if folder.join(COPY).exists() || !outside_git.join(COPY).exists() => folder,
            _ => outside_git,
        };
        Store { root: project.root.clone(), folder }
    }

    /// The latest run, without waiting for the lock.
    pub fn peek(&self) -> Result<Option<Run>> {
        self.peek_at(Reading::Whole)
    }

    pub fn peek_at(&self, reading: Reading) -> Result<Option<Run>> {
        Ok(self.read(reading)?.map(|(state, _)| state))
    }

    /// The latest run, if this session owns it. Most calls come from chats, which need only its owner's name.
    pub fn run_owned_by(&self, session_id: &str, reading: Reading) -> Result<Option<Run>> {
        if self.heading().is_some_and(|heading| heading.session_id != session_id) {
            return Ok(None);
        }
        Ok(self.peek_at(reading)?.filter(|run| run.is_owned_by(session_id)))
    }

    pub fn is_running_for(&self, session_id: &str) -> bool {
        self.heading().is_some_and(|heading| heading.session_id == session_id && heading.is_running())
    }

    fn heading(&self) -> Option<state::Heading> {
        state::heading(&read_file(&self.folder.join(COPY))?)
    }

    /// As `peek`, and refuses a state file that a newer ralph wrote.
    pub fn latest(&self) -> Result<Option<Run>> {
        let latest = self.peek()?;
        if let Some(run) = &latest {
            read_state(&self.root.join(&run.files.state))?;
        }
        Ok(latest)
    }

    /// Refuses a place for the state that holds a file of the user's.
    pub fn ensure_may_write(&self, state_file: &Path) -> Result<()> {
        let Some((None, bytes)) = read_state(&self.root.join(state_file))? else { return Ok(()) };
        let is_ralphs = [RunFiles::default(), RunFiles::v1()].iter().any(|files| files.state == state_file)
            || self.peek().is_ok_and(|latest| latest.is_some_and(|run| run.files.state == state_file))
            || bytes.trim_ascii().is_empty()
            || state::is_from_the_shell_scripts(&bytes);
        ensure!(
            is_ralphs,
            "{} is not ralph's, and the state would replace it; move it away, or set files.state to another name",
            state_file.display()
        );
        Ok(())
    }

    /// Takes the lock, to load and save the latest run.
    pub fn begin(&self, _: WriteAccess) -> Result<Transaction<'_>> {
        Ok(Transaction { store: self, _lock: self.lock()?, on_disk: None })
    }

    /// Waits for a writer to finish, who puts the state and then the journal on disk under one lock.
    pub fn await_writer(&self) {
        drop(self.lock());
    }

    fn lock(&self) -> Result<FileLock> {
        let path = self.folder.join("lock");
        let open = || OpenOptions::new().write(true).create(true).truncate(false).open(&path);
        let file =
            open().or_else(|_| self.create().and_then(|()| open())).with_context(|| unwritable(&path))?;
        FileLock::within(LOCK_PATIENCE, file, &path)
    }

    /// Replaces a file in one step. Call it only with the lock held, or from the run's one owner.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        // Staged in the store, so that a kill leaves nothing behind in the project.
        let staged = self.folder.join(format!("staged-{}", std::process::id()));
        let written = fs::write(&staged, bytes).and_then(|()| self.put_in_place(&staged, path));
        written.inspect_err(|_| drop(fs::remove_file(&staged))).with_context(|| unwritable(path))
    }

    fn put_in_place(&self, staged: &Path, path: &Path) -> io::Result<()> {
        match replace::rename(staged, path) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                replace_from_beside(path, &fs::read(staged)?).and_then(|()| fs::remove_file(staged))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.starts_with(&self.root) => path
                .parent()
                .map_or(Err(error), fs::create_dir_all)
                .and_then(|()| replace::rename(staged, path)),
            renamed => renamed,
        }
    }

    fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        fs::write(self.folder.join(".gitignore"), "*\n")
    }

    /// The latest run, and the bytes of the copy if that holds it.
    fn read(&self, reading: Reading) -> Result<Option<(Run, Option<Vec<u8>>)>> {
        match self.read_without_lists()? {
            Some((run, copy)) if reading == Reading::Whole => Ok(Some((self.with_lists(run)?, copy))),
            found => Ok(found),
        }
    }

    fn read_without_lists(&self) -> Result<Option<(Run, Option<Vec<u8>>)>> {
        let copy = self.folder.join(COPY);
        let found = read_state(&copy)?;
        if let Some((Some(state), bytes)) = found {
            return Ok(Some((state, Some(bytes))));
        }
        // A state file that came with a clone names commands to run, so only this tree's own is trusted.
        let public = read_state(&self.root.join(RunFiles::default().state))?.and_then(|(state, _)| state);
        match public.filter(|run| run.root == self.root.to_string_lossy()) {
            None if found.is_some() => bail!("{} is damaged; delete it to start afresh", copy.display()),
            state => Ok(state.map(|state| (state, None))),
        }
    }
}

impl Transaction<'_> {
    pub fn load(&mut self, reading: Reading) -> Result<Option<Loaded>> {
        let Some((run, copy)) = self.store.read(reading)? else { return Ok(None) };
        let path = self.store.root.join(&run.files.state);
        let agrees = copy.is_some() && read_file(&path) == copy;
        if !agrees {
            read_state(&path)?;
        }
        let differs = !agrees && copy.is_some() && run.ledger().is_running();
        let was_tampered_with = differs && !self.store.folder.join(NEXT_PUBLIC).exists();
        self.on_disk = copy.filter(|_| agrees);
        Ok(Some(Loaded { run, was_tampered_with }))
    }

    pub fn save(&mut self, run: &Run) -> Result<()> {
        let bytes = self.store.encode(run)?;
        if self.on_disk.as_ref() == Some(&bytes) {
            return Ok(());
        }
        let Store { root, folder } = self.store;
        let files = [
            (folder.join(NEXT_COPY), folder.join(COPY)),
            (folder.join(NEXT_PUBLIC), root.join(&run.files.state)),
        ];
        // Both are staged first, so that a full disk changes neither.
        for (staged, path) in &files {
            fs::write(staged, &bytes).with_context(|| unwritable(path))?;
        }
        let [(next_copy, copy), (next_public, public)] = &files;
        self.store.put_in_place(next_copy, copy).with_context(|| unwritable(copy))?;
        // While a run goes on, its next event restores a project's file that a power cut emptied.
        let may_swap = self.on_disk.is_some() && run.ledger().is_running();
        if !(may_swap && replace::swap(next_public, public)) {
            self.store.put_in_place(next_public, public).with_context(|| unwritable(public))?;
        }
        self.on_disk = Some(bytes);
        Ok(())
    }

    /// Makes `run` the latest run, and `previous` history.
    pub fn replace(&mut self, previous: Option<&Run>, run: &Run) -> Result<()> {
        let store = self.store;
        let public = store.root.join(&run.files.state);
        if let Some((None, bytes)) = read_state(&public)? {
            store.write(&store.folder.join(format!("replaced-before-{}", run.id)), &bytes)?;
        }
        previous.into_iter().try_for_each(|previous| store.archive(previous))?;
        let folder = store.run_folder(&run.id);
        fs::create_dir_all(&folder).with_context(|| unwritable(&folder))?;
        // The project's file goes first here, so that no run starts where it cannot be written.
        store.write(&public, &store.encode(run)?)?;
        self.save(run)?;
        Ok(())
    }
}

/// A file's bytes, and the state in them if they hold one. One from a newer ralph is an error.
fn read_state(path: &Path) -> Result<Option<(Option<Run>, Vec<u8>)>> {
    let Some(bytes) = read_file(path) else { return Ok(None) };
    if let Some((_, state)) = LAST_DECODED.take().filter(|(earlier, _)| *earlier == bytes) {
        return Ok(Some((Some(*state), bytes)));
    }
    match state::decode(&bytes) {
        Decoded::Ours(state) => {
            LAST_DECODED.set(Some((bytes.clone(), state.clone())));
            Ok(Some((Some(*state), bytes)))
        }
        Decoded::Foreign => Ok(Some((None, bytes))),
        Decoded::Newer(version) => Err(written_by_newer(path, version)),
    }
}

/// A file that cannot be read holds nothing of ralph's.
fn read_file(path: &Path) -> Option<Vec<u8>> {
    files::read(path).ok()?
}

fn replace_from_beside(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(bytes)?;
    replace::persist(staged, path)
}

fn written_by_newer(path: &Path, version: u64) -> anyhow::Error {
    anyhow!(
        "{} was written by a newer ralph (format version {version}) and is left untouched; upgrade ralph",
        path.display()
    )
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {} (check its folder, the permissions and the free space)", path.display())
}
