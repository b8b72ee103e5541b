//! What follows when the agent's process fails. A failed attempt is no iteration.

use std::time::Duration;

use super::{decided, end, limits};
use crate::agents::attempt::{Failure, FailureKind};
use crate::config::rules::Rules;
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::engine::verdict::{Step, Verdict};
use crate::text;

const LONGEST_LIMIT_WAIT: Duration = Duration::from_secs(6 * 3600);
const WAIT_FOR_UNKNOWN_RESET: Duration = Duration::from_secs(15 * 60);
/// Clocks differ, and a reset time may already be past.
const RESET_MARGIN: Duration = Duration::from_secs(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);

pub fn decide(rules: &Rules, mut ledger: Ledger, failure: &Failure) -> Step {
    if let Some(ending) = limits::money_or_time(&rules.limits, &ledger) {
        return end(ledger, ending);
    }
    let message = &failure.message;
    let ending = match failure.kind {
        FailureKind::Fatal => (Status::AgentFailed, message.clone()),
        FailureKind::BudgetReached => (Status::BudgetExceeded, message.clone()),
        FailureKind::Transient if ledger.failures >= rules.retry.max_retries => {
            let attempts = text::count(ledger.failures as usize + 1, "attempt");
            (Status::AgentFailed, format!("{attempts} failed: {message}"))
        }
        FailureKind::Transient => {
            let after = backoff(rules.retry.backoff, ledger.failures);
            ledger.failures += 1;
            return decided(ledger, Verdict::Retry { after, usage_limit: false });
        }
        FailureKind::UsageLimit { resets_in } => {
            // A limit that is still there after its reset time is asked about less and less often.
            let least = ledger.limit_wait.min(WAIT_FOR_UNKNOWN_RESET);
            let after =
                resets_in.map_or(WAIT_FOR_UNKNOWN_RESET, |wait| wait.saturating_add(RESET_MARGIN).max(least));
            let wait = text::duration(after);
            if rules.limits.max_time.is_some_and(|limit| ledger.elapsed.saturating_add(after) >= limit) {
                (
                    Status::TimeExceeded,
                    format!("waiting {wait} for the usage limit would pass the time limit: {message}"),
                )
            } else if ledger.limit_wait.saturating_add(after) > LONGEST_LIMIT_WAIT {
                (
                    Status::AgentFailed,
                    format!("the usage limit lasts longer than the six hours that ralph waits: {message}"),
                )
            } else {
                ledger.limit_wait += after;
                return decided(ledger, Verdict::Retry { after, usage_limit: true });
            }
        }
    };
    end(ledger, ending)
}

fn backoff(first: Duration, earlier_failures: u32) -> Duration {
    first.saturating_mul(2u32.saturating_pow(earlier_failures)).min(LONGEST_BACKOFF.max(first))
}
