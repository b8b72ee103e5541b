//! A run's review, as the state and the journal hold it.

use super::common::DollarsV1;
use super::{Wire, wire_enum, wire_struct};
use crate::gates::review::history::{FindingState, Review, ReviewFinding, ReviewersTest, Round, Severity};
use crate::git::ContentId;

wire_enum!(SeverityV1 for Severity { Blocking, Minor, });
wire_enum!(FindingStateV1 for FindingState { Confirmed, Unproved, Dropped, Fixed, });

wire_struct!(ReviewV1 for Review {
    rounds: Vec<RoundV1>,
    findings: Vec<ReviewFindingV1>,
    cost: DollarsV1,
    failure: Option<String>,
});

wire_struct!(RoundV1 for Round {
    content: ContentId,
    iteration: u32,
    reviewer: Option<String>,
    cost: DollarsV1,
    claim: String,
});

wire_struct!(ReviewFindingV1 for ReviewFinding {
    round: usize,
    file: String,
    line: Option<u32>,
    severity: SeverityV1,
    summary: String,
    test: Option<ReviewersTestV1>,
    state: FindingStateV1,
    was_confirmed: bool,
    output: String,
});

wire_struct!(ReviewersTestV1 for ReviewersTest {
    path: String,
    content: String,
    saved_as: Option<String>,
});
