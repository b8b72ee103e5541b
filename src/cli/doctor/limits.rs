//! Checks that the client's own limits leave room for ralph's.

use std::env;
use std::time::Duration;

use super::wiring::HookSetup;
use crate::agents::hook_settings::Mode;
use crate::cli::checklist::Item;
use crate::config::rules::{Limits, Rules};
use crate::text;

const BLOCK_CAP: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
const DEFAULT_BLOCK_CAP: u32 = 8;
/// Enough to pin a big repository.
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

pub fn timeouts(wiring: &HookSetup, rules: &Rules) -> Vec<Item> {
    // A client may allow an event less than that.
    let least = |event: &str| {
        let usual = wiring.client.events().iter().find(|(name, _)| *name == event);
        usual
            .map_or(Duration::MAX, |(_, seconds)| Duration::from_secs((*seconds).into()))
            .min(LEAST_FOR_OTHER_EVENTS)
    };
    let short = wiring.registrations.iter().filter(|entry| entry.timeout < least(&entry.event));
    let others = short.filter(|entry| entry.event != "Stop").map(|entry| {
        let text = format!("{} gets only {}", entry.event, text::duration(entry.timeout));
        Item::warning("timeout", text, format!("run {}", wiring.init_for(entry)))
    });
    stop_timeout(wiring, rules).into_iter().chain(others).collect()
}

fn stop_timeout(wiring: &HookSetup, rules: &Rules) -> Option<Item> {
    let stop = wiring.entries_for("Stop").min_by_key(|entry| entry.timeout)?;
    let guardrails = u32::try_from(rules.guardrails.len()).unwrap_or(u32::MAX);
    let commands = rules.gates.test_retries.saturating_add(1).saturating_add(guardrails);
    let (one_check, all_checks) = (rules.gates.timeout, rules.gates.timeout.saturating_mul(commands));

    let allowed = format!("a stop in {} may take {}", wiring.client.name(), text::duration(stop.timeout));
    let fix = format!(
        "raise the Stop entry's \"timeout\" in {} to {} or more, or lower `gates.timeout`",
        wiring.name_of(&stop.file),
        all_checks.as_secs().max(86_400),
    );
    Some(if stop.mode == Mode::Trusting || stop.timeout >= all_checks {
        Item::good("timeout", allowed)
    } else if stop.timeout < one_check {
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
pub fn block_cap(wiring: &HookSetup, limits: &Limits) -> Item {
    let set = wiring.env().remove(BLOCK_CAP).or_else(|| env::var(BLOCK_CAP).ok());
    let cap = set.and_then(|cap| cap.trim().parse().ok()).unwrap_or(DEFAULT_BLOCK_CAP);
    if cap == 0 {
        return Item::good("block cap", "switched off, so ralph's own limits decide");
    }
    let honoured = format!("Claude Code honours {} in a row", text::count(cap as usize, "block"));
    match most_blocks_in_a_row(limits) {
        Some(needed) if needed <= cap => {
            Item::good("block cap", format!("{honoured}, and ralph needs {needed}"))
        }
        _ => Item::failure(
            "block cap",
            format!("{honoured}, so it would end a stalled run before `limits.no_progress` does"),
            format!(
                "set \"{BLOCK_CAP}\": \"0\" under \"env\" in Claude Code's settings, or that limit to at most {cap}"
            ),
        ),
    }
}

/// One block follows the last turn that made progress, and one each stalled turn but the last.
fn most_blocks_in_a_row(limits: &Limits) -> Option<u32> {
    limits.no_progress.into_iter().chain(limits.max_iterations.map(|cap| cap.saturating_sub(1))).min()
}
