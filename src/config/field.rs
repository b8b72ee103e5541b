//! A place in the settings, by the kind of value it takes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::model::Color;
use super::rules::{Guardrail, IntegrityMode, ProofMode};
use super::{records, values};
use crate::cost::money::Money;
use crate::cost::price::PriceOverride;

/// A borrowed field of `Config`. The variant says how a typed value is read into it, shown again and
/// described in the schema, so each kind of value is handled once for all keys.
pub enum Field<'a> {
    Switch(&'a mut bool),
    Count(&'a mut u32),
    /// A size is above zero.
    Size(&'a mut usize),
    /// No limit is stored as `None`.
    Limit(&'a mut Option<u32>),
    /// No cap is stored as 0.
    Cap(&'a mut u32),
    /// No cap is stored as `Some(0)`, since `None` leaves the cap to ralph.
    OptionalCap(&'a mut Option<u32>),
    Dollars(&'a mut Money),
    Budget(&'a mut Option<Money>),
    Span(&'a mut Duration),
    TimeLimit(&'a mut Option<Duration>),
    Seconds(&'a mut Duration),
    SecondsLimit(&'a mut Option<Duration>),
    Text(&'a mut String),
    OptionalText(&'a mut Option<String>),
    Path(&'a mut Option<PathBuf>),
    List(&'a mut Vec<String>),
    FilledList(&'a mut Vec<String>),
    Arguments(&'a mut Vec<String>),
    Globs(&'a mut Vec<String>),
    Integrity(&'a mut IntegrityMode),
    Proof(&'a mut ProofMode),
    OptionalGlob(&'a mut Option<String>),
    Commands(&'a mut Vec<String>),
    Color(&'a mut Color),
    Guardrails(&'a mut Vec<Guardrail>),
    Prices(&'a mut BTreeMap<String, PriceOverride>),
}

pub const INTEGRITY_MODES: &[(&str, IntegrityMode)] =
    &[("block", IntegrityMode::Block), ("warn", IntegrityMode::Warn), ("off", IntegrityMode::Off)];

pub const PROOF_MODES: &[(&str, ProofMode)] = &[
    ("block", ProofMode::Block),
    ("strict", ProofMode::Strict),
    ("warn", ProofMode::Warn),
    ("off", ProofMode::Off),
];

impl Field<'_> {
    pub fn set(self, value: &Value) -> Result<()> {
        match self {
            Field::Switch(place) => *place = values::switch(value)?,
            Field::Count(place) => *place = values::count(value)?,
            Field::Size(place) => {
                *place = values::count(value)?.try_into()?;
                ensure!(*place > 0, "0 leaves nothing; write a number above 0");
            }
            Field::Limit(place) => *place = Some(values::cap(value)?).filter(|cap| *cap > 0),
            Field::Cap(place) => *place = values::cap(value)?,
            Field::OptionalCap(place) => *place = Some(values::cap(value)?),
            Field::Dollars(place) => *place = values::dollars(value)?,
            Field::Budget(place) => *place = values::budget(value)?,
            Field::Span(place) => *place = values::span(value)?,
            Field::TimeLimit(place) => *place = values::time_limit(value)?,
            Field::Seconds(place) => *place = values::seconds(value)?,
            Field::SecondsLimit(place) => *place = values::seconds_limit(value)?,
            Field::Text(place) => *place = values::text(value)?,
            Field::OptionalText(place) => *place = Some(values::text(value)?),
            Field::Path(place) => *place = Some(values::path(value)?),
            Field::List(place) => *place = values::list(value)?,
            Field::FilledList(place) => {
                *place = values::list(value)?;
                ensure!(!place.is_empty(), "the list is empty; give at least one entry, or leave it out");
            }
            Field::Arguments(place) => *place = values::arguments(value)?,
            Field::Globs(place) => *place = values::globs(value)?,
            Field::Integrity(place) => *place = values::choice(value, INTEGRITY_MODES)?,
            Field::Proof(place) => *place = values::choice(value, PROOF_MODES)?,
            Field::OptionalGlob(place) => *place = values::globs(&values::text(value)?.into())?.pop(),
            Field::Commands(place) => *place = values::commands(value)?,
            Field::Color(place) => *place = values::color(value)?,
            Field::Guardrails(place) => *place = records::guardrails(value)?,
            Field::Prices(place) => records::merge_prices(place, value)?,
        }
        Ok(())
    }

    /// The value in a form that `set` takes, or null when there is none.
    pub fn get(self) -> Value {
        let span = |span: Duration| humantime::format_duration(span).to_string();
        match self {
            Field::Switch(place) => json!(place),
            Field::Count(place) | Field::Cap(place) => json!(place),
            Field::Size(place) => json!(place),
            Field::Limit(place) | Field::OptionalCap(place) => json!(place),
            Field::Dollars(place) => json!(place.dollars()),
            Field::Budget(place) => json!(place.map(Money::dollars)),
            Field::Span(place) => json!(span(*place)),
            Field::TimeLimit(place) => json!(place.map(span)),
            Field::Seconds(place) => seconds(*place),
            Field::SecondsLimit(place) => json!(place.map(seconds)),
            Field::Text(place) => json!(place),
            Field::OptionalText(place) | Field::OptionalGlob(place) => json!(place),
            Field::Path(place) => json!(place.as_ref().map(|path| path.to_string_lossy())),
            Field::List(place) | Field::FilledList(place) | Field::Arguments(place) | Field::Globs(place) => {
                json!(place)
            }
            Field::Integrity(place) => json!(place),
            Field::Proof(place) => json!(place),
            Field::Commands(place) => json!(place),
            Field::Color(place) => json!(values::color_name(*place)),
            Field::Guardrails(place) => json!(place),
            Field::Prices(place) => records::shown_prices(place),
        }
    }
}

fn seconds(span: Duration) -> Value {
    if span.subsec_nanos() == 0 { json!(span.as_secs()) } else { json!(span.as_secs_f64()) }
}
