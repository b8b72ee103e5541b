//! An agent's stdout, read as each kind of agent's. After a NUL comes its stderr.
#![no_main]

use chrono::DateTime;
use ralph_fuzz::agents::choose;
use ralph_fuzz::assert_plain;
use ralph_fuzz::cost::price::Overrides;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let (stdout, stderr) = input.split_once('\0').unwrap_or((&input, ""));
    let now = DateTime::from_timestamp(1_790_000_000, 0).expect("a valid time").into();
    let exit_code = [Some(0), Some(1), None][bytes.len() % 3];
    for name in ["claude", "codex", "copilot", "opencode", "gemini", "amp", "plain"] {
        let agent = choose(Some(name), Some(name)).expect("a known agent");
        let mut reader = agent.reader(None, &Overrides::default());
        for line in stdout.lines() {
            reader.line(line);
            reader.doomed();
            reader.spent();
        }
        if let Err(failure) = reader.finish(exit_code, stderr, now).outcome {
            assert_plain(&failure.message);
        }
    }
});
