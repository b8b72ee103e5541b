//! A reviewer's answer. After a NUL comes the prompt that it was given.
#![no_main]

use ralph_fuzz::assert_plain;
use ralph_fuzz::gates::review::verdict;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let (reply, prompt) = input.split_once('\0').unwrap_or((&input, ""));
    match verdict::read(reply, prompt, "/copy") {
        Ok(findings) => findings.iter().for_each(|finding| assert_plain(&finding.describe())),
        Err(why) => assert_plain(&why),
    }
});
