//! Checks that the client's own limits leave room for ralph's.

use std::env;
use std::time::Duration;

use super::hook_setup::HookSetup;
use crate::agents::hook::HookEvent;
use crate::agents::hook_settings::HookMode;
use crate::agents::host::BlockCap;
use crate::cli::checklist::Item;
use crate::config::rules::{Limits, Rules};
use crate::text;

/// This is time enough to pin a big repository.
const LEAST_FOR_OTHER_EVENTS: Duration = Duration::from_secs(30);

pub fn summary(limits: &Limits) -> Item {
    let caps = [
        limits.max_iterations.map(|cap| text::count(cap as usize, "iteration")),
        limits.cost_budget.map(|budget| budget.to_string()),
        limits.max_time.map(text::duration),
    ];
    match caps.into_iter().flatten().collect::<Vec<_>>().join(" or ").as_str() {
        "" => Item::warning(
            "config",
            "valid, but nothing caps a run's iterations, cost or time",
            "set `max_iterations`, `cost_budget` or `max_time` under [limits] in ralph.toml",
        ),
        caps => Item::good("config", format!("valid; a run ends after {caps} at the latest")),
    }
}

pub fn timeouts(setup: &HookSetup, rules: &Rules) -> Vec<Item> {
    let short = setup
        .registrations
        .iter()
        .filter(|entry| entry.hook.timeout < least_timeout(setup, entry.hook.event));
    let others = short.filter(|entry| entry.hook.event != HookEvent::Stop).map(|entry| {
        let text = format!("{} gets only {}", entry.hook.event_name, text::duration(entry.hook.timeout));
        Item::warning("timeout", text, format!("run {}", setup.init_for(entry)))
    });
    stop_timeout(setup, rules).into_iter().chain(others).collect()
}

/// A client may allow an event less than `LEAST_FOR_OTHER_EVENTS`.
fn least_timeout(setup: &HookSetup, event: HookEvent) -> Duration {
    match setup.client.events().iter().find(|(known, ..)| *known == event) {
        Some((.., seconds)) => Duration::from_secs((*seconds).into()).min(LEAST_FOR_OTHER_EVENTS),
        None => LEAST_FOR_OTHER_EVENTS,
    }
}

fn stop_timeout(setup: &HookSetup, rules: &Rules) -> Option<Item> {
    let stop = setup.entries_for(HookEvent::Stop).min_by_key(|entry| entry.hook.timeout)?;
    let guardrails = u32::try_from(rules.guardrails.len()).unwrap_or(u32::MAX);
    let commands = rules.gates.test_retries.saturating_add(1).saturating_add(guardrails);
    let one_check = rules.gates.timeout;
    let all_checks = one_check.saturating_mul(commands);

    let allowed = format!("a stop in {} may take {}", setup.client.name(), text::duration(stop.hook.timeout));
    let fix = format!(
        "raise the {} entry's \"timeout\" in {} to {:.0} or more, or lower `gates.timeout`",
        stop.hook.event_name,
        setup.name_of(&stop.file),
        all_checks.max(Duration::from_secs(86_400)).div_duration_f64(setup.client.row().entries.timeout_unit),
    );
    Some(if stop.hook.mode == HookMode::Trusting || stop.hook.timeout >= all_checks {
        Item::good("timeout", allowed)
    } else if stop.hook.timeout < one_check {
        Item::failure(
            "timeout",
            format!("{allowed}, but the tests may take {}", text::duration(one_check)),
            fix,
        )
    } else {
        Item::warning(
            "timeout",
            format!("{allowed}, but all checks may take {}", text::duration(all_checks)),
            fix,
        )
    })
}

/// The client overrides a hook that blocks too often with no tool call between, and does not tell it.
pub fn block_cap(setup: &HookSetup, limits: &Limits) -> Option<Item> {
    if let Some(most) = setup.client.row().most_blocks
        && limits.max_iterations.is_none_or(|cap| cap > most + 1)
    {
        let (name, turns) = (setup.client.name(), most + 1);
        let text =
            format!("{name} ends a chat after {turns} turns, and the run then waits for your next prompt");
        let fix = format!("for a long job, use `ralph run --agent {}`", setup.client.program());
        return Some(Item::warning("block cap", text, fix));
    }
    let BlockCap { variable, default } = *setup.client.row().block_cap.as_ref()?;
    let client = setup.client.name();
    let set = setup.env().remove(variable).or_else(|| env::var(variable).ok());
    let cap = set.and_then(|cap| cap.trim().parse().ok()).unwrap_or(default);
    if cap == 0 {
        return Some(Item::good("block cap", "switched off, so ralph's own limits decide"));
    }
    let allowed = format!("{client} allows {} in a row", text::count(cap as usize, "block"));
    Some(match most_blocks_in_a_row(limits) {
        Some(needed) if needed <= cap => {
            Item::good("block cap", format!("{allowed}, and ralph needs {needed}"))
        }
        _ => Item::failure(
            "block cap",
            format!("{allowed}, so it would end a stalled run before `limits.no_progress` does"),
            format!(
                "set \"{variable}\": \"0\" under \"env\" in {client}'s settings, or that limit to at most {cap}"
            ),
        ),
    })
}

/// One block follows the last turn that made progress, and one each stalled turn but the last.
fn most_blocks_in_a_row(limits: &Limits) -> Option<u32> {
    limits.no_progress.into_iter().chain(limits.max_iterations.map(|cap| cap.saturating_sub(1))).min()
}
