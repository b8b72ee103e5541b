//! The test side of a `package.json`: its test scripts and the runners' settings.

use serde_json::{Map, Value};

const RUNNER_KEYS: [&str; 7] = ["jest", "mocha", "ava", "tap", "vitest", "c8", "nyc"];

type Object = Map<String, Value>;

/// A manifest's entries, by side.
#[derive(Default)]
struct Split {
    code: Object,
    runners: Object,
    test_scripts: Object,
}

pub(super) fn tests_in(text: &str) -> String {
    let Split { runners, test_scripts, .. } = split(text).unwrap_or_default();
    runners.iter().chain(&test_scripts).map(|(key, value)| format!("{key}: {value}\n")).collect()
}

pub(super) fn mix(code_from: &str, tests_from: &str) -> String {
    let Some(Split { mut code, .. }) = split(code_from) else { return code_from.to_owned() };
    let Split { runners, test_scripts, .. } = split(tests_from).unwrap_or_default();
    code.extend(runners);
    if let Value::Object(scripts) = code.entry("scripts").or_insert_with(|| Object::new().into()) {
        scripts.extend(test_scripts);
    }
    format!("{:#}\n", Value::Object(code))
}

fn split(text: &str) -> Option<Split> {
    let mut split = Split { code: serde_json::from_str(text).ok()?, ..Split::default() };
    for key in RUNNER_KEYS {
        split.runners.extend(split.code.shift_remove_entry(key));
    }
    if let Some(Value::Object(scripts)) = split.code.get_mut("scripts") {
        (split.test_scripts, *scripts) =
            std::mem::take(scripts).into_iter().partition(|(name, _)| is_for_tests(name));
    }
    Some(split)
}

fn is_for_tests(script: &str) -> bool {
    script.split([':', '-', '_']).any(|word| ["test", "tests", "unit", "spec"].contains(&word))
}
