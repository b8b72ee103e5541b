//! The rows of a transcript, or what a client sends to the hook.
#![no_main]

use ralph_fuzz::agents::hook::wire::WireEvent;
use ralph_fuzz::agents::hook::{Input, Prompt};
use ralph_fuzz::agents::host::Host;
use ralph_fuzz::agents::transcript::Cursor;
use ralph_fuzz::cost::price::Overrides;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for host in Host::ALL {
        if let Ok(input) = WireEvent::parse(bytes).and_then(|event| host.read(event, &|_| None)) {
            input.last_tool_use_id();
        }
    }
    Prompt::parse(&String::from_utf8_lossy(bytes));

    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, bytes).expect("room for the transcript");
    let at_stop = Input { transcript: Some(file.path().to_owned()), ..Input::default() };
    // Copilot's reader would wait for a reply that never comes.
    for host in [Host::Claude, Host::Gemini] {
        host.protocol().last_message(&at_stop);
    }
    for host in Host::ALL.map(Host::protocol) {
        host.error_at_stop(&at_stop);
        host.background(&at_stop);
        host.is_planning(&at_stop);
        host.forbids_writing(&at_stop, file.path());
    }
    for mut cursor in [Cursor::default(), Cursor::at_last_prompt(Some(file.path())).0] {
        cursor.advance(file.path(), &Overrides::default());
        cursor.tasks();
        let again = cursor.advance(file.path(), &Overrides::default());
        assert!(again.is_none_or(|charges| charges.is_empty()), "a row was charged twice");
    }
});
