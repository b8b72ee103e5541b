//! Charges each reply once, although the client repeats its usage with each of its blocks.

use std::collections::{HashMap, VecDeque};

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use super::usage::WireUsage;
use crate::cost::money::Money;
use crate::cost::price::{Charge, Overrides};

pub const UNKNOWN_MODEL: &str = "unknown";

/// How many replies are remembered from one read to the next, and at least how many within a read.
const MAX_RECENT: usize = 64;
const GENERATION: usize = 50_000;

/// One sight of a reply's usage.
pub struct Reply<'a> {
    /// Without an id, every sight is a reply of its own.
    pub id: Option<&'a str>,
    pub model: &'a str,
    pub usage: &'a WireUsage,
    pub at: Option<DateTime<Utc>>,
}

/// What one file's latest replies were charged, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recent(pub VecDeque<(ReplyKey, Paid)>);

impl Recent {
    pub fn keep_last(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }
}

/// A hash of a reply's id, small enough for any JSON reader.
type ReplyKey = u64;

/// The amount so far, and when the reply was written, in Unix milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paid(pub Money, pub Option<i64>);

/// Adds up the cost of the replies that it is shown, during one read of a stream or of transcripts.
#[derive(Default)]
pub struct Meter {
    overrides: Overrides,
    /// Two generations, so that the older can be dropped whole.
    paid: HashMap<ReplyKey, Paid>,
    paid_long_ago: HashMap<ReplyKey, Paid>,
    /// The cost so far, with one entry for each model.
    pub charges: Vec<Charge>,
    /// When the user last typed.
    pub prompted: Option<DateTime<Utc>>,
}

impl Meter {
    pub fn new(overrides: &Overrides) -> Self {
        Meter { overrides: overrides.clone(), ..Meter::default() }
    }

    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    pub fn remember(&mut self, recent: &Recent) {
        self.paid.extend(recent.0.iter().copied());
    }

    /// Charges what this sight adds to its reply, and notes that in `recent`.
    pub fn count(&mut self, reply: &Reply, recent: &mut Recent) {
        let written = reply.at.map(|at| at.timestamp_millis());
        for (part, charge) in reply.usage.charges(reply.model, &self.overrides).enumerate() {
            let Some(mut charge) = charge else { continue };
            if let Some(key) = reply.id.map(|id| key(id, part)) {
                let paid = Paid(charge.amount, written);
                let before = self.already_paid(key, written);
                if before.is_some_and(|before| before >= charge.amount) {
                    continue;
                }
                charge.amount = charge.amount - before.unwrap_or_default();
                self.paid.insert(key, paid);
                recent.0.push_back((key, paid));
            }
            charge.add_to(&mut self.charges);
        }
        recent.keep_last(MAX_RECENT);
        if self.paid.len() >= GENERATION {
            self.paid_long_ago = std::mem::take(&mut self.paid);
        }
    }

    fn already_paid(&self, key: ReplyKey, written: Option<i64>) -> Option<Money> {
        let Paid(amount, first) = *self.paid.get(&key).or_else(|| self.paid_long_ago.get(&key))?;
        // No reply spans a prompt, so an id seen on both sides of one was reused by a gateway.
        let prompted = self.prompted.map(|at| at.timestamp_millis());
        let reused = first.is_some() && first < prompted && prompted <= written;
        if reused { None } else { Some(amount) }
    }
}

fn key(id: &str, part: usize) -> ReplyKey {
    let hash = Sha256::new().chain_update(id).chain_update((part as u64).to_le_bytes()).finalize();
    hash.iter().take(6).fold(0, |key, byte| key << 8 | ReplyKey::from(*byte))
}
