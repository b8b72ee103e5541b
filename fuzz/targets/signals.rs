//! An agent's message or a command's output. After a NUL comes a signal of the user's own.
#![no_main]

use ralph_fuzz::agents::notice;
use ralph_fuzz::signals::{self, Signals, reported_errors, request};
use ralph_fuzz::toolchain::{excerpt, fingerprint};
use ralph_fuzz::{assert_fits, assert_plain, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let (message, own) = input.split_once('\0').unwrap_or((&input, "DONE"));
    let own_signals =
        Signals { exit: vec![own.into()], blocker: vec![own.into()], closing: Some(own.into()) };
    for (signals, prompt) in [(Signals::default(), own), (own_signals, message)] {
        signals::read(message, &signals, prompt);
        request::asks_for_signal(message, signals.marker());
    }
    request::speaks_of_a_plan(message);
    notice::is_limit_notice(message);
    notice::is_cut_off_notice(message);

    reported_errors::reported_errors(message);
    assert_eq!(fingerprint::fingerprint(message).len(), 64);
    excerpt::first_failure(message).as_deref().into_iter().for_each(assert_plain);
    assert_plain(&text::plain(&input));
    for limit in [0, input.len() / 7, input.len() / 2, 128] {
        for cut in [excerpt::excerpt(message, limit), text::one_line(message, limit)] {
            assert_plain(&cut);
            assert_fits(&cut, limit);
        }
        assert_fits(&text::tail(message, limit), limit);
    }
});
