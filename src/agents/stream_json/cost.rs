//! What a stream has cost: the client's own figure up to its last result, and tokens from there on.

use std::collections::BTreeMap;

use super::event::{ModelUsage, Partial, Summary};
use crate::agents::attempt::Tokens;
use crate::agents::conversation::message::Message;
use crate::agents::conversation::meter::{Meter, Recent, Reply};
use crate::agents::conversation::usage::WireUsage;
use crate::agents::tools::INPUT_CHARS;
use crate::cost::money::Money;
use crate::cost::price::{self, Charge, Overrides};
use crate::text;

#[derive(Default)]
pub struct StreamCost {
    /// The model that is priced when a message names none.
    pub model: String,
    meter: Meter,
    /// The id, model and opening usage of the reply that is being streamed.
    streaming: Option<(Option<String>, Option<String>, WireUsage)>,
    /// The client's running total, once it has given one.
    total: Option<Money>,
    /// The part of that total which earlier processes spent, or which is priced again in `repriced`.
    excluded: Money,
    repriced: Vec<Charge>,
    by_model: BTreeMap<String, Money>,
    tokens: Option<Tokens>,
}

impl StreamCost {
    pub fn new(model: &str, prices: &Overrides) -> Self {
        StreamCost { model: model.to_owned(), meter: Meter::new(prices), ..StreamCost::default() }
    }

    pub fn message(&mut self, message: &Message) {
        if let Some(usage) = &message.usage {
            self.count(message.id.as_deref(), message.model.as_deref(), usage);
        }
    }

    /// Whole messages repeat the opening usage; only the closing part of a streamed one has its output.
    pub fn partial(&mut self, partial: Partial) {
        if let Some(message) = partial.message.filter(|message| message.id.is_some()) {
            self.message(&message);
            self.streaming = Some((message.id, message.model, message.usage.unwrap_or_default()));
        } else if let Some(closing) = partial.usage
            && let Some((id, model, opening)) = self.streaming.take()
        {
            self.count(id.as_deref(), model.as_deref(), &closing.or(&opening));
        }
    }

    fn count(&mut self, id: Option<&str>, model: Option<&str>, usage: &WireUsage) {
        let reply = Reply { id, model: model.unwrap_or(&self.model), usage, at: None };
        self.meter.count(&reply, &mut Recent::default());
    }

    pub fn result(&mut self, summary: &Summary) {
        let fresh = summary.model_usage_since_last_result.as_ref().or(summary.session_usage.as_ref());
        let by_model = || fresh.into_iter().flatten();
        match (by_model().next(), &summary.usage) {
            (None, Some(usage)) => self.tokens.get_or_insert_default().add(&usage.usage()),
            _ => by_model().for_each(|(_, used)| self.tokens.get_or_insert_default().add(&used.usage())),
        }

        let total = summary.total_cost_usd.and_then(Money::from_dollars);
        if total.is_none_or(|total| total == Money::ZERO) && !self.meter.charges.is_empty() {
            // Tokens were used, so they are not free, whatever the client says.
            return;
        }
        let Some(total) = total else {
            return summary.usage.iter().for_each(|usage| self.count(None, None, usage));
        };
        if self.total.is_none() {
            let session =
                summary.session_usage.iter().flatten().map(|(_, used)| dollars(used)).sum::<Money>();
            self.excluded = session - by_model().map(|(_, used)| dollars(used)).sum();
        }
        for (model, used) in by_model() {
            if used.is_guess() {
                self.excluded += dollars(used);
                price::charge(model, &used.usage(), self.meter.overrides()).add_to(&mut self.repriced);
            } else {
                *self.by_model.entry(text::one_line(model, INPUT_CHARS)).or_default() += dollars(used);
            }
        }
        self.total = Some(total);
        self.meter.charges.clear();
    }

    fn reported(&self) -> Option<Money> {
        self.total.map(|total| total - self.excluded)
    }

    fn metered(&self) -> impl Iterator<Item = &Charge> {
        self.repriced.iter().chain(&self.meter.charges)
    }

    pub fn so_far(&self) -> Money {
        self.metered().map(|charge| charge.amount).chain(self.reported()).sum()
    }

    /// Shares `reported` out. What the client put down to no other model is the main one's.
    pub fn shares_of(&self, reported: Money) -> BTreeMap<String, Money> {
        let mut shares = self.by_model.clone();
        let main =
            shares.iter().max_by_key(|(_, cost)| **cost).map_or(&self.model, |(model, _)| model).clone();
        shares.remove(&main);
        shares.insert(main, reported - shares.values().copied().sum());
        shares.retain(|_, cost| *cost > Money::ZERO);
        shares
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.tokens
    }

    /// The client's figure if it covers everything, else charges that do.
    pub fn settle(&self) -> (Option<Money>, Vec<Charge>) {
        if self.metered().next().is_none() {
            return (self.reported(), Vec::new());
        }
        let reported = self.reported().filter(|amount| *amount > Money::ZERO);
        let reported = reported.map(|amount| Charge { model: self.model.clone(), amount, known_price: true });
        let mut charges = Vec::new();
        reported.into_iter().chain(self.metered().cloned()).for_each(|charge| charge.add_to(&mut charges));
        (None, charges)
    }
}

fn dollars(used: &ModelUsage) -> Money {
    Money::from_dollars(used.cost_usd).unwrap_or_default()
}
