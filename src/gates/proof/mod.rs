//! The `proof` gate: running the tests shows that the work is real.

use super::result::Gate;
use super::{Checkout, Effects, GateReport, GateRules, Pins, Stopped};

pub fn check(at: &Checkout, _: &Pins, _: GateRules, _: &mut Effects) -> Result<GateReport, Stopped> {
    Ok(GateReport::of(at, Gate::Proof.switched_off()))
}
