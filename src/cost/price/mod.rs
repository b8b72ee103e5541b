//! Turns a request's tokens into money.
//!
//! The user's price for a model wins over the list price in `table`. A model that has neither is charged a
//! fallback price and marked as an estimate, so that a new model is never free.

mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::table::{ALIASES, FALLBACK, MODELS, Price, Rates, US_ONLY_MULTIPLIER, WEB_SEARCH_DOLLARS};
use super::money::Money;
use crate::text;

/// The most entries in a list of charges, since a gateway may put a new name on every reply.
const MAX_MODELS: usize = 64;

/// The user's prices, by model.
pub type Overrides = BTreeMap<String, PriceOverride>;

/// What one request used. Each token is in exactly one count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    pub cache_read: u64,
    pub web_searches: u64,
    pub fast: bool,
    /// Inference was confined to the United States.
    pub us_only: bool,
}

impl Usage {
    /// From a count of the prompt that includes its cached tokens.
    pub fn of_prompt(prompt: u64, cache_read: u64, cache_write: u64, output: u64) -> Usage {
        let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
        Usage { input, output, cache_read, cache_write_5m: cache_write, ..Usage::default() }
    }

    pub fn prompt_tokens(&self) -> u64 {
        [self.cache_write_5m, self.cache_write_1h, self.cache_read]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    pub fn is_empty(&self) -> bool {
        self.prompt_tokens() == 0 && self.output == 0 && self.web_searches == 0
    }
}

/// What one model cost, for one request or for several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Charge {
    pub model: String,
    pub amount: Money,
    /// False if the fallback price was used, which makes the amount an estimate.
    pub known_price: bool,
}

impl Charge {
    /// Adds this to a list that has one entry a model.
    pub fn add_to(mut self, charges: &mut Vec<Charge>) {
        if charges.len() >= MAX_MODELS && charges.iter().all(|charge| charge.model != self.model) {
            self = Charge { model: "other".into(), known_price: false, ..self };
        }
        match charges.iter_mut().find(|charge| charge.model == self.model) {
            Some(charge) => charge.amount += self.amount,
            None => charges.push(self),
        }
    }
}

pub fn charge(model: &str, usage: &Usage, overrides: &Overrides) -> Charge {
    let (id, listed) = match listed_price(model) {
        Some(price) => (model.to_owned(), Some(price)),
        None => {
            let id = normalise(model);
            let listed = listed_price(&id);
            (id, listed)
        }
    };
    let custom = overrides.get(model).or_else(|| overrides.get(&id)).or_else(|| {
        // A dated or regional key prices that one id; only an alias or a change of case reaches further.
        overrides
            .iter()
            .find(|(key, _)| resolve_alias(&key.to_ascii_lowercase()) == id)
            .map(|(_, price)| price)
    });
    let price = listed.unwrap_or_else(|| unlisted_price(custom));

    let mut rates = match price.long_context {
        Some((threshold, rates)) if usage.prompt_tokens() > threshold => rates,
        _ => price.rates,
    };
    if let Some(custom) = custom {
        rates = overridden(rates, custom);
    }
    let tokens = [usage.input, usage.output, usage.cache_write_5m, usage.cache_write_1h, usage.cache_read];
    let mut dollars =
        tokens.into_iter().zip(rates).map(|(count, rate)| count as f64 * rate).sum::<f64>() / 1e6;
    if usage.fast {
        dollars *= custom.and_then(|custom| custom.fast_multiplier).unwrap_or(price.fast_multiplier);
    }
    if usage.us_only {
        dollars *= US_ONLY_MULTIPLIER;
    }
    dollars += usage.web_searches as f64 * WEB_SEARCH_DOLLARS;

    Charge {
        model: if listed.is_some() { id } else { text::one_line(model, 120) },
        amount: Money::from_dollars(dollars).unwrap_or_default(),
        known_price: listed.is_some()
            || custom.is_some_and(|custom| custom.input.and(custom.output).is_some()),
    }
}

/// As `charge`, but a model with no price of its own takes that of `stand_in`, if that has one.
pub fn charge_or(model: &str, stand_in: &str, usage: &Usage, overrides: &Overrides) -> Charge {
    let own = charge(model, usage, overrides);
    let other = charge(stand_in, usage, overrides);
    if own.known_price || !other.known_price { own } else { other }
}

fn listed_price(id: &str) -> Option<Price> {
    MODELS.iter().find(|(name, _)| *name == id).map(|(_, price)| *price)
}

/// The fallback, with cache prices in their usual proportion to an input price that the user gave.
fn unlisted_price(custom: Option<&PriceOverride>) -> Price {
    let [_, output, ..] = FALLBACK.rates;
    match custom.and_then(|custom| custom.input).map(Money::dollars) {
        Some(input) => Price { rates: [input, output, input * 1.25, input * 2.0, input * 0.1], ..FALLBACK },
        None => FALLBACK,
    }
}

fn overridden(mut rates: Rates, custom: &PriceOverride) -> Rates {
    let given =
        [custom.input, custom.output, custom.cache_write_5m, custom.cache_write_1h, custom.cache_read];
    for (rate, given) in rates.iter_mut().zip(given) {
        *rate = given.map_or(*rate, Money::dollars);
    }
    rates
}

/// The id without what the client takes to leave the price unchanged: a date, `[1m]`, and the affixes of cloud providers.
fn normalise(model: &str) -> String {
    let lower = model.trim().to_ascii_lowercase();
    let id = lower.split(['[', '@']).next().unwrap_or_default();
    let Some(start) = id.find("claude-") else {
        return resolve_alias(without_date(id)).to_owned();
    };
    let mut id = id[start..].split(':').next().unwrap_or_default();
    if let Some((name, version)) = id.rsplit_once("-v")
        && is_number(version)
    {
        id = name;
    }
    match without_date(id.trim_end_matches("-latest")) {
        first_of_four @ ("claude-opus-4" | "claude-sonnet-4") => format!("{first_of_four}-0"),
        id => id.replace('.', "-"),
    }
}

fn resolve_alias(id: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == id).map_or(id, |(_, model)| model)
}

/// Drops a closing `-20250929` or `-2025-09-29`.
fn without_date(id: &str) -> &str {
    without_ending(id, "-00000000").or_else(|| without_ending(id, "-0000-00-00")).unwrap_or(id)
}

/// `id` without an ending of this shape, in which `0` stands for any digit.
fn without_ending<'a>(id: &'a str, shape: &str) -> Option<&'a str> {
    let (name, end) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
    let fits = end
        .bytes()
        .zip(shape.bytes())
        .all(|(byte, wanted)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted });
    if fits { Some(name) } else { None }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The user's prices for a million tokens of one model. A price of `None` keeps the built-in one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PriceOverride {
    pub input: Option<Money>,
    pub output: Option<Money>,
    pub cache_write_5m: Option<Money>,
    pub cache_write_1h: Option<Money>,
    pub cache_read: Option<Money>,
    pub fast_multiplier: Option<f64>,
}
