//! The rows of a transcript, or what a client sends to the hook.
#![no_main]

use ralph_fuzz::agents::hook::{Input, Prompt};
use ralph_fuzz::agents::transcript::{self, Cursor};
use ralph_fuzz::cost::price::Overrides;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(input) = Input::parse(bytes) {
        input.running_tasks();
        input.tool_activity().for_each(drop);
        input.last_tool_use_id();
    }
    Prompt::parse(&String::from_utf8_lossy(bytes));

    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("room for the transcript");
    transcript::last_reply(file.path());
    for mut cursor in [Cursor::default(), Cursor::at_last_prompt(Some(file.path())).0] {
        cursor.advance(file.path(), &Overrides::default());
        cursor.tasks();
        let again = cursor.advance(file.path(), &Overrides::default());
        assert!(again.is_none_or(|charges| charges.is_empty()), "a row was charged twice");
    }
});
