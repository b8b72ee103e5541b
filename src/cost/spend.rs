//! What a run has cost, and how ralph knows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::money::Money;
use super::price::Charge;

/// A run's cost, kept apart by how each part is known. The budget is held against `total`, and the user is
/// told the `source`, so that an estimate never reads as a bill.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spend {
    /// The cost that the agent reported itself.
    pub reported: Money,
    /// The part of `reported` that the agent put down to each model.
    pub reported_by_model: BTreeMap<String, Money>,
    /// The cost of the tokens that ralph counted, by model.
    pub metered: BTreeMap<String, Money>,
    /// Models that were metered at the fallback price.
    pub unpriced_models: BTreeSet<String>,
    /// The flat rate of turns that had nothing to meter.
    pub flat: Money,
    /// The running figure of an agent process that has not ended yet.
    pub in_flight: Money,
    /// What each job of a build has cost, by the id of the job's run.
    pub jobs: BTreeMap<String, Spend>,
}

/// How a cost is known, from the most certain way to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CostSource {
    Reported,
    Metered,
    #[default]
    Estimated,
}

impl Spend {
    pub fn total(&self) -> Money {
        let jobs = self.jobs.values().map(Spend::total).sum();
        self.reported + self.metered.values().copied().sum() + self.flat + self.in_flight + jobs
    }

    /// The same cost, with that of the jobs among the run's own parts.
    pub fn merged(&self) -> Spend {
        let mut merged = Spend { jobs: BTreeMap::new(), ..self.clone() };
        for job in self.jobs.values() {
            merged.add(job);
            merged.in_flight += job.in_flight;
        }
        merged
    }

    /// The least certain source of any part.
    pub fn source(&self) -> CostSource {
        if !self.jobs.is_empty() {
            self.merged().source()
        } else if self.flat > Money::ZERO || !self.unpriced_models.is_empty() {
            CostSource::Estimated
        } else if !self.metered.is_empty() || self.in_flight > Money::ZERO {
            CostSource::Metered
        } else if self.reported > Money::ZERO {
            CostSource::Reported
        } else {
            CostSource::Estimated
        }
    }

    /// Makes the running figure final. A loop that was killed never replaced it, and the money was spent all
    /// the same.
    pub fn keep_in_flight(&mut self) {
        let amount = std::mem::take(&mut self.in_flight);
        if amount > Money::ZERO {
            *self.metered.entry("an attempt that was cut off".into()).or_default() += amount;
        }
    }

    pub fn add(&mut self, other: &Spend) {
        self.reported += other.reported;
        for (own, others) in
            [(&mut self.reported_by_model, &other.reported_by_model), (&mut self.metered, &other.metered)]
        {
            for (model, amount) in others {
                *own.entry(model.clone()).or_default() += *amount;
            }
        }
        self.unpriced_models.extend(other.unpriced_models.iter().cloned());
        self.flat += other.flat;
    }

    pub fn meter(&mut self, charges: &[Charge]) {
        for charge in charges {
            *self.metered.entry(charge.model.clone()).or_default() += charge.amount;
            if !charge.known_price {
                self.unpriced_models.insert(charge.model.clone());
            }
        }
    }
}

impl fmt::Display for CostSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            CostSource::Reported => "reported",
            CostSource::Metered => "metered",
            CostSource::Estimated => "estimated",
        })
    }
}
