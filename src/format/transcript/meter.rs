//! Charges each reply once, although the client writes a row for each of its blocks.

use std::collections::{HashMap, VecDeque};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Row;
use crate::policy::money::Money;
use crate::policy::price::{Charge, Overrides};

/// What one file's latest replies were charged, oldest first. It is kept from one read to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Recent(VecDeque<(Key, Paid)>);

impl Recent {
    pub fn keep_last(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }
}

pub const MAX_RECENT: usize = 64;

/// A hash of a reply's id, small enough for any JSON reader.
type Key = u64;

/// The amount so far, and when the reply was written, in Unix milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Paid(Money, i64);

/// For a row without a time.
const NEVER: i64 = i64::MAX >> 11;

pub struct Meter<'a> {
    overrides: &'a Overrides,
    paid: HashMap<Key, Paid>,
    charges: Vec<Charge>,
}

impl<'a> Meter<'a> {
    pub fn new<'r>(overrides: &'a Overrides, earlier: impl Iterator<Item = &'r Recent>) -> Self {
        let paid = earlier.flat_map(|recent| recent.0.iter().copied()).collect();
        Meter { overrides, paid, charges: Vec::new() }
    }

    /// Charges what this row adds to its reply. `prompted` is when the user last typed.
    pub fn count(&mut self, row: &Row, prompted: Option<DateTime<Utc>>, recent: &mut Recent) {
        let Some(usage) = row.message.usage.as_ref().filter(|_| row.is_reply()) else { return };
        let written = row.at().map_or(NEVER, |at| at.timestamp_millis());
        // No reply spans a prompt, so there the same id means a gateway that reuses its ids.
        let reused =
            |first: i64| prompted.is_some_and(|at| (first + 1..=written).contains(&at.timestamp_millis()));

        for (part, charge) in usage.charges(row.priced_model(), self.overrides).enumerate() {
            let Some(mut charge) = charge else { continue };
            if let Some(key) = row.reply_id().map(|id| key(id, part)) {
                let known = self.paid.get(&key).copied().filter(|Paid(_, first)| !reused(*first));
                if known.is_some_and(|Paid(amount, _)| amount >= charge.amount) {
                    continue;
                }
                let paid = Paid(charge.amount, written);
                charge.amount = charge.amount - known.map_or(Money::ZERO, |Paid(amount, _)| amount);
                self.paid.insert(key, paid);
                recent.0.push_back((key, paid));
                recent.keep_last(MAX_RECENT);
            }
            charge.add_to(&mut self.charges);
        }
    }

    /// One entry a model.
    pub fn into_charges(self) -> Vec<Charge> {
        self.charges
    }
}

fn key(id: &str, part: usize) -> Key {
    let hash = Sha256::new().chain_update(id).chain_update((part as u64).to_le_bytes()).finalize();
    hash.iter().take(6).fold(0, |key, byte| key << 8 | Key::from(*byte))
}
