//! Meters a headless agent from the files in which its client records each request.
//!
//! Some streams give usage only at their end, leave out subagents, or give none. The files have it all, as it happens.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SubsecRound, Utc};

use super::attempt::{Attempt, Tokens};
use super::transcript::lines;
use super::transcript::position::FilePosition;
use super::transcript::request::{Request, RowReader};
use crate::cost::money::Money;
use crate::cost::price::{self, Charge, Overrides, Usage};

/// Some file systems keep a file's time in steps of this size.
const FILE_TIME_STEP: Duration = Duration::from_secs(2);

/// Where one launch's records will be, and how to read them.
#[derive(Clone, Debug)]
pub struct Records {
    /// The client's own folder.
    pub folder: PathBuf,
    /// The session's id, if it is known before the stream names it.
    pub session: Option<String>,
    /// The files of a session and its subagents. It may leave out those that are older than the given time.
    pub files: fn(&Path, &str, SystemTime) -> Vec<PathBuf>,
    pub request: RowReader,
    /// The name whose price serves for a model that has none.
    pub priced_as: String,
}

/// Follows the records of one process.
pub struct RecordMeter {
    records: Records,
    prices: Overrides,
    since: DateTime<Utc>,
    positions: BTreeMap<PathBuf, FilePosition>,
    requests: HashMap<String, (Usage, Charge)>,
    spent: Money,
}

impl RecordMeter {
    /// Requests from before `since` are those of an earlier process in the same session.
    pub fn new(records: Records, prices: &Overrides, since: DateTime<Utc>) -> RecordMeter {
        RecordMeter {
            records,
            prices: prices.clone(),
            // Rows are stamped in whole milliseconds.
            since: since.trunc_subsecs(3),
            positions: BTreeMap::new(),
            requests: HashMap::new(),
            spent: Money::ZERO,
        }
    }

    /// Reads what is new. `session` is the id that the stream has named.
    pub fn advance(&mut self, session: Option<&str>) {
        let Some(session) = self.records.session.as_deref().or(session).filter(|id| is_plain_id(id)) else {
            return;
        };
        for file in (self.records.files)(&self.records.folder, session, self.since.into()) {
            self.positions.entry(file).or_insert_with(|| FilePosition::unread(Some(self.since)));
        }
        let mut news = Vec::new();
        for (file, position) in &mut self.positions {
            let Ok(size) = lines::size(file) else { continue };
            // A file that cannot be read keeps its position for the next time.
            let _ = position.read(file, size, |position, line| {
                news.extend((self.records.request)(line).filter(|request| position.admit(request.at)));
            });
        }
        news.into_iter().for_each(|request| self.count(request));
    }

    fn count(&mut self, request: Request) {
        let stand_in = &self.records.priced_as;
        let model = request.model.as_ref().unwrap_or(stand_in);
        let charge = price::charge_or(model, stand_in, &request.usage, &self.prices);
        self.spent += charge.amount;
        let id = request.id.unwrap_or_else(|| format!("#{}", self.requests.len()));
        if let Some((_, replaced)) = self.requests.insert(id, (request.usage, charge)) {
            self.spent = self.spent - replaced.amount;
        }
    }

    /// `None` until a request has been found.
    pub fn spent(&self) -> Option<Money> {
        if self.requests.is_empty() { None } else { Some(self.spent) }
    }

    /// Puts the records' cost in place of the stream's, unless the stream has counted more.
    pub fn settle(self, attempt: &mut Attempt) {
        let mut tokens = Tokens::default();
        let mut charges = Vec::new();
        for (usage, charge) in self.requests.into_values() {
            tokens.add(&usage);
            charge.add_to(&mut charges);
        }
        if tokens.total() > 0 && tokens.total() >= attempt.tokens.unwrap_or_default().total() {
            attempt.tokens = Some(tokens);
            attempt.charges = charges;
        }
    }
}

/// The id comes from the client's output and becomes part of a path.
fn is_plain_id(id: &str) -> bool {
    !id.is_empty()
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-' || letter == '_')
}

/// All that a folder holds. One that cannot be read holds nothing.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn changed_since(path: &Path, since: SystemTime) -> bool {
    path.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|at| at + FILE_TIME_STEP >= since)
}
