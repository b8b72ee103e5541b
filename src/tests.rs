//! What a release stored opens whole in every later one, and the fixtures hold all that is stored.
//!
//! Never edit a fixture. For a new key, add a small file that holds it, with the same start to its name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use crate::agents::attempt::ToolKind;
use crate::config::rules::{FailAction, Goal, IntegrityMode};
use crate::cost::spend::CostSource;
use crate::drive::planner::state::PlannerState;
use crate::engine::event::{Event, Level, Record, SourceAction};
use crate::engine::run::Phase;
use crate::engine::status::Status;
use crate::gates::result::{AbnormalExit, Gate, Outcome};
use crate::plan::tasks::TaskState;
use crate::store::State;

#[test]
fn the_state() {
    let mut states = fixtures("state");
    // These are derived when the file is written.
    for state in states.iter_mut().filter_map(Value::as_object_mut) {
        state.retain(|key, _| !["version", "cumulative_cost", "cost_source"].contains(&key.as_str()));
    }
    open_whole::<State>(&states);
}

#[test]
fn the_planners_state() {
    open_whole::<PlannerState>(&fixtures("planner-state"));
}

#[test]
fn the_journal() {
    for record in open_whole::<Record>(&fixtures("journal")) {
        // A new event goes here and into a fixture.
        match record.event {
            Event::Started { .. } | Event::Turn { .. } | Event::Agent { .. } | Event::Spent { .. } => {}
            Event::Steered { .. } | Event::Checking { .. } | Event::Iteration { .. } => {}
            Event::Waiting { .. } | Event::Source { .. } | Event::AutoContinue { .. } => {}
            Event::Notice { .. } | Event::Ended { .. } => {}
            Event::Unknown => panic!("the event at {} is no longer known", record.time),
        }
    }
}

#[test]
fn every_value_of_each_enum() {
    assert_all_values::<CostSource>("CostSource");
    assert_all_values::<FailAction>("FailAction");
    assert_all_values::<Gate>("Gate");
    assert_all_values::<Goal>("Goal");
    assert_all_values::<IntegrityMode>("IntegrityMode");
    assert_all_values::<Level>("Level");
    assert_all_values::<Outcome>("Outcome");
    assert_all_values::<Phase>("Phase");
    assert_all_values::<SourceAction>("SourceAction");
    assert_all_values::<Status>("Status");
    assert_all_values::<TaskState>("TaskState");
    assert_all_values::<ToolKind>("ToolKind");
    assert_all_values::<AbnormalExit>("Trouble");
}

/// Each JSON value in the files whose name starts so.
fn fixtures(start: &str) -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let mut values = Vec::new();
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if file.file_name().to_string_lossy().starts_with(start) {
            let bytes = fs::read(file.path()).unwrap();
            values.extend(Deserializer::from_slice(&bytes).into_iter::<Value>().map(Result::unwrap));
        }
    }
    assert!(!values.is_empty(), "no fixture starts with {start}");
    values
}

/// A key that is renamed would be read as its default in silence, so each value is written again and compared.
#[track_caller]
fn open_whole<T: Serialize + DeserializeOwned>(stored: &[Value]) -> Vec<T> {
    let opened: Vec<T> = stored.iter().map(|value| serde_json::from_value(value.clone()).unwrap()).collect();
    let (mut written, mut shown) = (BTreeSet::new(), BTreeSet::new());
    for (stored, opened) in stored.iter().zip(&opened) {
        let again = serde_json::to_value(opened).unwrap();
        let kind = stored["event"].as_str().unwrap_or_default();
        walk(&again, "", kind, &mut |_, key, _| written.extend([key.to_owned()]));
        walk(stored, "", kind, &mut |pointer, key, value| {
            if value.is_null()
                || value.as_array().is_some_and(Vec::is_empty)
                || *value == serde_json::json!({})
            {
                return;
            }
            shown.insert(key.to_owned());
            assert!(
                value.is_object() || value.is_array() || again.pointer(pointer) == Some(value),
                "{kind}{pointer} is lost"
            );
        });
    }
    let missing: Vec<_> = written.difference(&shown).filter(|key| key.contains('/')).collect();
    assert!(missing.is_empty(), "no fixture has a value for {missing:#?}");
    opened
}

/// Visits every value with its JSON pointer, and with its key: the same without places in arrays.
fn walk(value: &Value, pointer: &str, key: &str, visit: &mut dyn FnMut(&str, &str, &Value)) {
    visit(pointer, key, value);
    for (name, inner) in value.as_object().into_iter().flatten() {
        walk(inner, &format!("{pointer}/{}", name.replace('/', "~1")), &format!("{key}/{name}"), visit);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        walk(inner, &format!("{pointer}/{index}"), key, visit);
    }
}

#[track_caller]
fn assert_all_values<T: Serialize + DeserializeOwned>(name: &str) {
    let files = fixtures("values");
    let stored: Vec<Value> =
        files.iter().filter_map(|file| file[name].as_array()).flatten().cloned().collect();
    open_whole::<T>(&stored);
    // serde lists the variants when it meets one that it does not know.
    let refusal = serde_json::from_value::<T>("?".into()).err().unwrap().to_string();
    for variant in refusal.split('`').skip(3).step_by(2) {
        let is_stored = stored.iter().any(|value| value == variant || value.get(variant).is_some());
        assert!(is_stored, "no fixture has the {name} {variant}");
    }
}
