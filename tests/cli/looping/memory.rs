//! How much memory a whole run takes under a flood of output.

use serde_json::{Value, json};

use crate::support::Project;

const MOST_MEGABYTES: u64 = 150;
/// The tests run last and are ralph's child, so they see its high-water mark.
const NOTE_PEAK: &str = "awk '/VmHWM/ { print $2 }' /proc/$PPID/status > ../peak";

fn text_of(bytes: usize) -> String {
    let line = "a line of \"output\", as a compiler or a test runner might print it\n";
    line.repeat(bytes / line.len() + 1)
}

fn message(kind: &str, block: Value) -> String {
    format!("{}\n", json!({"type": kind, "message": {"content": [block]}}))
}

/// A megabyte of ordinary output, and the lines of 20 MB that end it.
fn output_of(agent: &str) -> (String, String) {
    let (page, long) = (text_of(10_000), text_of(20_000_000) + "\nRALPH_COMPLETE");
    if agent == "plain" {
        return (text_of(1_000_000), text_of(20_000_000).replace('\n', " ") + "\nRALPH_COMPLETE");
    }
    let call = |input: &str| {
        message(
            "assistant",
            json!({"type": "tool_use", "id": "t", "name": "Write", "input": {"content": input}}),
        )
    };
    let result =
        |output: &str| message("user", json!({"type": "tool_result", "tool_use_id": "t", "content": output}));
    let words = message("assistant", json!({"type": "text", "text": long}));
    let ending = json!({"type": "result", "is_error": false, "result": long}).to_string();
    ((call("small") + &result(&page)).repeat(100), [call(&long), result(&long), words, ending].concat())
}

#[test]
#[ignore = "takes minutes"]
fn a_gigabyte_and_lines_of_20_mb_pass_in_bounded_memory() {
    for (agent, view) in
        [("claude", "--no-tui"), ("claude", "--json"), ("plain", "--no-tui"), ("plain", "--json")]
    {
        let (project, (megabyte, ending)) = (Project::passing(), output_of(agent));
        project.write("../megabyte", megabyte);
        project.write("../ending", ending);
        let flood = "for _ in $(seq 1000); do cat ../megabyte; done; cat ../ending";
        project.agent(&[flood], &format!("agent.name = '{agent}'"));
        project.ralph(&["run", "-p", "Go.", "--max", "1", "--test", NOTE_PEAK, view]).success();
        let megabytes = project.read("../peak").trim().parse::<u64>().unwrap() * 1024 / 1_000_000;
        println!("{agent} {view}: {megabytes} MB");
        assert!(megabytes < MOST_MEGABYTES);
    }
}
