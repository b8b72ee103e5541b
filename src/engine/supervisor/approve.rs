//! A person accepts the findings of a run that needs a review.

use anyhow::{Context, Result, bail, ensure};

use super::pending::PendingDecision;
use super::{Submission, Supervisor};
use crate::engine::run::Run;
use crate::engine::status::Status;
use crate::engine::turn::Trigger;
use crate::gates::Objection;
use crate::gates::result::Gate;
use crate::messages;
use crate::store::approvals::Approvals;

impl Supervisor {
    /// Ends the latest run as approved, and says what that covers. Only call it for the user's own request.
    pub fn approve(&self) -> Result<Vec<String>> {
        let run = self.latest()?.context("there is nothing to approve: no run has been started here")?;
        let findings = findings_to_approve(&run)?;
        // If the ending cannot be stored, the user can approve again. The other way round they could not.
        Approvals::of(&self.project).add(findings)?;
        let pending = PendingDecision::new(self, &run, Submission::of(Trigger::Approve));
        let decision = pending.finish(&|stored| stored.last_check == run.last_check)?.decided();
        match decision {
            Some(decision) if decision.run.ledger.status == Status::Approved => {
                Ok(messages::user::approved(&decision.run, findings))
            }
            _ => bail!("the run has just been resumed or replaced; see `ralph status`"),
        }
    }
}

/// An approval covers findings, and never work that is not done or was not checked.
fn findings_to_approve(run: &Run) -> Result<&[Objection]> {
    let status = run.ledger.status;
    ensure!(
        status == Status::NeedsReview,
        "there is nothing to approve: the last run is {status}, not needs_review"
    );
    let check = run.last_check.as_ref().filter(|check| {
        check.iteration == run.ledger.iteration && check.gates.iter().any(|gate| gate.name == Gate::Tests)
    });
    let Some(check) = check else {
        bail!(
            "the gates have not checked this work ({}); put that right and resume the run",
            run.ledger.reason
        );
    };
    // A run that an older release stored has findings without keys, and a person's review replaces any other.
    let mut failed = check.gates.iter().filter(|gate| gate.failed() && gate.keys.is_empty());
    let unfinished = failed.find(|gate| !matches!(gate.name, Gate::Integrity | Gate::Review));
    if let Some(gate) = unfinished {
        bail!(
            "only findings can be approved, and the {} gate failed: {}; put that right and resume the run",
            gate.name,
            gate.headline()
        );
    }
    Ok(&check.findings)
}
