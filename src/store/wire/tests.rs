//! What a release stored opens whole in every later one, and the fixtures hold all that is stored.
//!
//! Never edit a fixture. For a new key, add a small file that holds it, with the same start to its name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use super::common::{
    AbnormalExitV1, CostSourceV1, GateV1, HostV1, OutcomeV1, PhaseV1, StatusV1, TaskStateV1,
};
use super::journal::{JobStateV1, LevelV1, SourceActionV1, ToolKindV1};
use super::review::{FindingStateV1, SeverityV1};
use super::rules::{FailActionV1, GoalV1, IntegrityModeV1, ProofModeV1};
use super::state::Decoded;
use super::{Wire, approvals, journal, lists, planner, state};
use crate::engine::event::Event;
use crate::engine::run::Run;

/// These keys are derived when the file is written.
const DERIVED: [&str; 2] = ["cumulative_cost", "cost_source"];

#[test]
fn the_state() {
    let mut states = fixtures("state");
    for state in states.iter_mut().filter_map(Value::as_object_mut) {
        // A small fixture holds only its own keys.
        state.entry("id").or_insert("20261225-074139-ca978112".into());
        state.retain(|key, _| !DERIVED.contains(&key.as_str()));
    }
    open_whole(&states, |bytes| {
        let Decoded::Ours(run) = state::decode(bytes) else { panic!("a state does not open") };
        let mut again: Value = serde_json::from_slice(&state::encode(&run).unwrap()).unwrap();
        again.as_object_mut().unwrap().retain(|key, _| !DERIVED.contains(&key.as_str()));
        again.to_string().into_bytes()
    });
}

#[test]
fn the_long_lists() {
    for stored in fixtures("lists") {
        let mut run = Run::default();
        lists::put_into(&mut run, stored.to_string().as_bytes()).unwrap();
        assert_eq!(lists::entries(&run), 5);
        let again: Value = serde_json::from_slice(&lists::take_from(&mut run).unwrap()).unwrap();
        assert_eq!((again, run), (stored, Run::default()));
    }
}

#[test]
fn the_planners_state() {
    open_whole(&fixtures("planner-state"), |bytes| {
        planner::encode(&planner::decode(bytes).unwrap().unwrap()).unwrap()
    });
}

#[test]
fn the_approvals() {
    open_whole(&fixtures("approvals"), |bytes| {
        approvals::encode(&approvals::decode(bytes).unwrap().unwrap()).unwrap()
    });
}

#[test]
fn the_journal() {
    open_whole(&fixtures("journal"), |bytes| {
        let record = journal::decode(bytes).unwrap();
        // A new event goes here and into a fixture.
        match record.event {
            Event::Started { .. } | Event::Turn { .. } | Event::Agent { .. } | Event::Spent { .. } => {}
            Event::Steered { .. } | Event::Checking { .. } | Event::Iteration { .. } => {}
            Event::Waiting { .. } | Event::Source { .. } | Event::AutoContinue { .. } => {}
            Event::Notice { .. } | Event::Ended { .. } | Event::Review { .. } | Event::Job { .. } => {}
            Event::Unknown => panic!("the event at {} is no longer known", record.time),
        }
        journal::encode(&record).unwrap().into_bytes()
    });
}

#[test]
fn every_value_of_each_enum() {
    assert_all_values::<CostSourceV1>("CostSource");
    assert_all_values::<FailActionV1>("FailAction");
    assert_all_values::<FindingStateV1>("FindingState");
    assert_all_values::<GateV1>("Gate");
    assert_all_values::<GoalV1>("Goal");
    assert_all_values::<HostV1>("Host");
    assert_all_values::<IntegrityModeV1>("IntegrityMode");
    assert_all_values::<JobStateV1>("JobState");
    assert_all_values::<LevelV1>("Level");
    assert_all_values::<OutcomeV1>("Outcome");
    assert_all_values::<PhaseV1>("Phase");
    assert_all_values::<ProofModeV1>("ProofMode");
    assert_all_values::<SeverityV1>("Severity");
    assert_all_values::<SourceActionV1>("SourceAction");
    assert_all_values::<StatusV1>("Status");
    assert_all_values::<TaskStateV1>("TaskState");
    assert_all_values::<ToolKindV1>("ToolKind");
    assert_all_values::<AbnormalExitV1>("Trouble");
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
fn open_whole(stored: &[Value], read_and_write: impl Fn(&[u8]) -> Vec<u8>) {
    let (mut written, mut shown) = (BTreeSet::new(), BTreeSet::new());
    for stored in stored {
        let again: Value = serde_json::from_slice(&read_and_write(stored.to_string().as_bytes())).unwrap();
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
fn assert_all_values<T: Wire + Serialize + DeserializeOwned>(name: &str) {
    let files = fixtures("values");
    let stored: Vec<Value> =
        files.iter().filter_map(|file| file[name].as_array()).flatten().cloned().collect();
    open_whole(&stored, |bytes| {
        serde_json::to_vec(&T::store(&serde_json::from_slice::<T>(bytes).unwrap().load())).unwrap()
    });
    // serde lists the variants when it meets one that it does not know.
    let refusal = serde_json::from_value::<T>("?".into()).err().unwrap().to_string();
    for variant in refusal.split('`').skip(3).step_by(2) {
        let is_stored = stored.iter().any(|value| value == variant || value.get(variant).is_some());
        assert!(is_stored, "no fixture has the {name} {variant}");
    }
}
