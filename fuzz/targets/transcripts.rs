//! The rows of a transcript, or what a client sends to the hook.
#![no_main]

use ralph_fuzz::format::hook::{Input, Prompt};
use ralph_fuzz::format::transcript::Row;
use ralph_fuzz::format::transcript::compaction::Compaction;
use ralph_fuzz::format::transcript::meter::{Meter, Recent};
use ralph_fuzz::format::transcript::work::{MAX_TASKS, Work};
use ralph_fuzz::policy::money::Money;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(input) = Input::parse(bytes) {
        input.running_tasks();
        input.tool_activity().for_each(drop);
        input.last_tool_use_id();
    }
    Prompt::parse(&String::from_utf8_lossy(bytes));

    let (mut meter, mut recent, mut work) = (Meter::default(), Recent::default(), Work::default());
    let mut spent = Money::default();
    for line in bytes.split(|&byte| byte == b'\n') {
        if work.skim(line) {
            continue;
        }
        if let Some(usage) = Compaction::parse(line).as_ref().and_then(Compaction::usage) {
            usage.usage();
        }
        let Some(row) = Row::parse(line) else { continue };
        row.prompt();
        row.reply_text();
        work.follow(&row.message, row.tool_use_result);
        if let Some(reply) = row.reply() {
            meter.count(&reply, &mut recent);
        }
        let now = meter.charges.iter().fold(Money::default(), |sum, charge| sum + charge.amount);
        assert!(now >= spent, "the spend went back");
        spent = now;
    }
    assert!(work.tasks().len() <= MAX_TASKS);
});
