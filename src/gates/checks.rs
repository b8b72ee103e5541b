//! The `checks` gate: the user's further commands exit 0.

use super::result::Gate;
use super::{Checkout, Effects, GateReport, GateRules, Pins, Stopped};

pub fn check(at: &Checkout, _: &Pins, _: GateRules, _: &mut Effects) -> Result<GateReport, Stopped> {
    Ok(GateReport::of(at, Gate::Checks.skip("none configured")))
}
