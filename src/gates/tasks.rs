//! The `tasks` gate: every item is done, in the plan and in the agent's own list.

use super::result::{Gate, GateResult};
use super::{Checkout, GateReport, GateRules};
use crate::plan::pin::Plan;
use crate::plan::tasks::Task;

pub fn check(at: &Checkout, rules: GateRules) -> GateReport {
    let result = if rules.settings.gates.tasks {
        judge(at.plan(), rules.agents_tasks)
    } else {
        Gate::Tasks.switched_off()
    };
    GateReport::of(at, result)
}

pub fn judge(plan: &Plan, agents_tasks: &[Task]) -> GateResult {
    if let Plan::Missing(why) | Plan::Emptied(why) | Plan::Lost(why) = plan {
        return Gate::Tasks.unreadable(why);
    }
    let tasks = plan.with(agents_tasks);
    let open: Vec<String> =
        tasks.iter().filter(|task| !task.is_done()).map(|task| task.title.clone()).collect();
    match (tasks.len(), open.len()) {
        (0, _) => Gate::Tasks.skip("no plan or task list applies"),
        (total, 0) => Gate::Tasks.pass(format!("{total} of {total} done")),
        (total, left) => Gate::Tasks.fail(format!("{left} of {total} still open"), open),
    }
}
