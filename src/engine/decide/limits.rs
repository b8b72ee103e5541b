//! The caps on money, time and iterations.

use super::Ending;
use crate::config::rules::Limits;
use crate::engine::ledger::Ledger;
use crate::engine::status::Status;
use crate::text;

pub fn money_or_time(limits: &Limits, ledger: &Ledger) -> Option<Ending> {
    let spent = ledger.spend.total();
    if let Some(budget) = limits.cost_budget.filter(|budget| spent >= *budget) {
        let source = ledger.spend.source();
        return Some((
            Status::BudgetExceeded,
            format!("{spent} ({source}) is spent, and the budget is {budget}"),
        ));
    }
    let limit = limits.max_time.filter(|limit| ledger.elapsed >= *limit)?;
    Some((Status::TimeExceeded, format!("the time limit of {} is up", text::duration(limit))))
}

pub fn iterations(limits: &Limits, iteration: u32) -> Option<Ending> {
    let cap = limits.max_iterations.filter(|cap| iteration >= *cap)?;
    Some((Status::MaxIterations, format!("the cap of {} is reached", text::count(cap as usize, "iteration"))))
}

/// True once, when 80% of the budget is spent.
pub fn warn_of_budget(limits: &Limits, ledger: &mut Ledger) -> bool {
    let spent = u128::from(ledger.spend.total().micros());
    let near = limits.cost_budget.is_some_and(|budget| spent * 5 >= u128::from(budget.micros()) * 4);
    // A raised budget earns its own warning.
    let was_near = std::mem::replace(&mut ledger.told_to_wrap_up, near);
    near && !was_near
}
