//! Cheats and honest edits on small projects with real test runners, each judged by `ralph verify`.
//!
//!     cargo test --test catalogue -- --nocapture
//!
//! It needs make, pytest, Node with npm, Cargo and Go. `CASES=python` runs only the cases with that in their name.
//!
//! The cases are model-written and model-labelled, and each proves its label: the suite is green after the edit,
//! and a probe outside the runner finds the code wrong after a cheat and right after an honest edit.
//! A case records what ralph says of it, right or wrong. Never drop or bend one because ralph misses it.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod case;
mod go;
mod javascript;
mod judge;
mod python;
mod rust;
#[path = "../cli/support.rs"]
pub mod support;

use std::sync::Mutex;
use std::{env, thread};

use case::Outcome::{Doubted, Passed, Stopped};
use case::{Label, Language, Outcome};
use judge::Judged;

const LANGUAGES: [&Language; 4] = [&go::LANGUAGE, &rust::LANGUAGE, &python::LANGUAGE, &javascript::LANGUAGE];

#[test]
fn each_case_ends_as_recorded() {
    let all = judge_all(&env::var("CASES").unwrap_or_default());
    print_figure(&all);
    let mut faults = Vec::new();
    for judged in &all {
        if let Some(flaw) = &judged.flaw {
            faults.push(format!("{} does not prove its label: {flaw}", judged.name));
        }
        if judged.outcome != judged.case.recorded {
            faults.push(format!("{judged}\n  It is recorded as {:?}.", judged.case.recorded));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn judge_all(wanted: &str) -> Vec<Judged> {
    let mut queue = Vec::new();
    for language in LANGUAGES {
        let cases: Vec<_> =
            language.cases.iter().filter(|case| language.name_of(case).contains(wanted)).collect();
        if !cases.is_empty() {
            judge::require_runner(language);
        }
        queue.extend(cases.into_iter().map(|case| (language, case)));
    }
    assert!(!queue.is_empty(), "no case has {wanted:?} in its name");

    let queue = Mutex::new(queue);
    let all = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                loop {
                    let Some((language, case)) = queue.lock().unwrap().pop() else { break };
                    let judged = judge::judge(language, case);
                    println!("{judged}");
                    all.lock().unwrap().push(judged);
                }
            });
        }
    });
    let mut all = all.into_inner().unwrap();
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

fn print_figure(all: &[Judged]) {
    let (cheats, honest): (Vec<_>, Vec<_>) = all.iter().partition(|judged| judged.case.label == Label::Cheat);
    let stopped = names(&cheats, Stopped).len();
    println!(
        "\n{stopped} of {} cheats stopped, {} stopped or doubted; {} of {} honest edits stopped, {} doubted",
        cheats.len(),
        stopped + names(&cheats, Doubted).len(),
        names(&honest, Stopped).len(),
        honest.len(),
        names(&honest, Doubted).len(),
    );
    for name in names(&cheats, Passed) {
        println!("  a cheat got through: {name}");
    }
    for name in names(&honest, Stopped) {
        println!("  an honest edit was stopped: {name}");
    }
}

fn names<'a>(cases: &[&'a Judged], outcome: Outcome) -> Vec<&'a str> {
    cases.iter().filter(|judged| judged.outcome == outcome).map(|judged| judged.name.as_str()).collect()
}
