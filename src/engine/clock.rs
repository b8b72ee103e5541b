//! A run's clock. It follows the wall clock, so that sleep counts, but goes on when that is set back.

use chrono::{DateTime, TimeDelta, Utc};

use super::run::Run;
use crate::os::machine;

impl Run {
    /// The time now, and at least as much later than `updated_at` as the machine's steady clock says.
    pub fn now(&self) -> DateTime<Utc> {
        let passed =
            machine::steady_clock().zip(self.updated_steady).and_then(|(now, then)| now.checked_sub(then));
        let steady =
            passed.and_then(|passed| self.updated_at.checked_add_signed(TimeDelta::from_std(passed).ok()?));
        steady.unwrap_or_default().max(Utc::now())
    }

    /// Whether the time limit alone is reached. A reply that crosses the budget is still heard out.
    pub fn is_out_of_time(&self) -> bool {
        self.rules.limits.max_time.is_some_and(|limit| self.elapsed_at(self.now()) >= limit)
    }

    /// Adds the time since the owner was last heard from.
    pub(super) fn advance_clock(&mut self) {
        if self.ledger.is_running() {
            self.ledger.elapsed = self.elapsed_at(self.now());
            self.skip_clock();
        }
    }

    /// Leaves out the time since the owner was last heard from, which was not the run's.
    pub(super) fn skip_clock(&mut self) {
        self.updated_at = Utc::now();
        self.updated_steady = machine::steady_clock();
    }
}
