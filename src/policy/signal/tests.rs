use serde::Deserialize;

use super::*;

#[derive(Deserialize)]
struct Case {
    label: String,
    text: String,
}

fn label(message: &str, signals: &Signals, prompt: &str) -> &'static str {
    match read(message, signals, prompt) {
        Reading { claims_completion: true, .. } => "complete",
        Reading { blocker: Some(_), .. } => "blocked",
        _ => "neither",
    }
}

fn misread(corpus: &str) -> Vec<String> {
    let cases = corpus.lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let readings = cases.map(|case| (label(&case.text, &Signals::default(), ""), case));
    let wrong = readings.filter(|(reading, case)| *reading != case.label);
    wrong.map(|(reading, case)| format!("{} read as {reading}: {:?}", case.label, case.text)).collect()
}

#[test]
fn the_sample_corpus_is_read_right() {
    let wrong = misread(include_str!("../../../tests/fixtures/signals.jsonl"));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
