//! The two settings that have fields of their own: guardrails and prices.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::rules::{FailAction, Guardrail};
use super::values;
use crate::cost::money::Money;
use crate::cost::price::PriceOverride;
use crate::text::one_line;

pub const FAIL_ACTIONS: &[(&str, FailAction)] =
    &[("append", FailAction::Append), ("prepend", FailAction::Prepend), ("replace", FailAction::Replace)];

const GUARDRAIL_FIELDS: &[&str] = &["command", "fail_action", "failAction", "hint"];
pub const PRICE_FIELDS: &[&str] =
    &["input", "output", "cache_write_5m", "cache_write_1h", "cache_read", "fast_multiplier"];

/// The fields that have a value, all of which must be among `known`.
fn fields<'a>(record: &'a Value, known: &[&str]) -> Result<Vec<(&'a str, &'a Value)>> {
    let Some(record) = record.as_object() else {
        bail!("{} is not a table; its keys are {}", values::quoted(record), known.join(", "));
    };
    if let Some(name) = record.keys().find(|name| !known.contains(&name.as_str())) {
        bail!("unknown key `{}`; {}", one_line(name, 60), values::suggest(name, known));
    }
    Ok(record
        .iter()
        .filter(|(_, value)| !values::is_unset(value))
        .map(|(name, value)| (name.as_str(), value))
        .collect())
}

pub fn guardrails(value: &Value) -> Result<Vec<Guardrail>> {
    let entries = value.as_array().context(
        "this must be a list; start each entry with [[guardrails]] in TOML, or write [{\"command\": …}] in JSON",
    )?;
    entries
        .iter()
        .zip(1..)
        .map(|(entry, number)| guardrail(entry).with_context(|| format!("entry {number}")))
        .collect()
}

fn guardrail(entry: &Value) -> Result<Guardrail> {
    let mut command = None;
    let mut fail_action = FailAction::default();
    let mut hint = None;
    for (name, value) in fields(entry, GUARDRAIL_FIELDS)? {
        let place = || name.to_owned();
        match name {
            "command" => command = Some(values::text(value).with_context(place)?),
            "hint" => hint = Some(values::text(value).with_context(place)?),
            _ => fail_action = values::choice(value, FAIL_ACTIONS).with_context(place)?,
        }
    }
    let command = command.context("it has no `command`; give it one, or remove the entry")?;
    Ok(Guardrail { command, fail_action, hint })
}

pub fn merge_prices(prices: &mut BTreeMap<String, PriceOverride>, value: &Value) -> Result<()> {
    let models =
        value.as_object().context("this must be a table for each model, such as [prices.\"my-model\"]")?;
    for (model, changes) in models {
        merge_price(prices.entry(model.clone()).or_default(), changes)
            .with_context(|| one_line(model, 60))?;
    }
    Ok(())
}

fn merge_price(price: &mut PriceOverride, changes: &Value) -> Result<()> {
    if changes.as_object().is_some_and(|changes| changes.values().any(Value::is_object)) {
        bail!("a model name with a dot needs quotes, as in [prices.\"my-model-1.5\"]");
    }
    for (name, value) in fields(changes, PRICE_FIELDS)? {
        let place = match name {
            "input" => &mut price.input,
            "output" => &mut price.output,
            "cache_write_5m" => &mut price.cache_write_5m,
            "cache_write_1h" => &mut price.cache_write_1h,
            "cache_read" => &mut price.cache_read,
            _ => {
                price.fast_multiplier = Some(factor(value).with_context(|| name.to_owned())?);
                continue;
            }
        };
        *place = Some(values::dollars(value).with_context(|| name.to_owned())?);
    }
    Ok(())
}

fn factor(value: &Value) -> Result<f64> {
    let factor = value.as_f64().or_else(|| values::decimal(value.as_str()?.trim()));
    factor
        .filter(|factor| *factor > 0.0)
        .with_context(|| format!("{} is not a factor above zero; write one such as 2", values::quoted(value)))
}

/// The user's prices in dollars, as they are typed.
pub fn shown_prices(prices: &BTreeMap<String, PriceOverride>) -> Value {
    if prices.is_empty() {
        return Value::Null;
    }
    prices.iter().map(|(model, price)| (model, shown_price(price))).collect()
}

fn shown_price(price: &PriceOverride) -> Value {
    let amounts = [price.input, price.output, price.cache_write_5m, price.cache_write_1h, price.cache_read];
    let numbers = amounts.into_iter().map(|amount| amount.map(Money::dollars)).chain([price.fast_multiplier]);
    PRICE_FIELDS.iter().zip(numbers).filter_map(|(name, number)| Some((*name, json!(number?)))).collect()
}
