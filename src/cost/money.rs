//! Money in whole micro-dollars, because eight times 0.1 in `f64` stays below a budget of 0.8.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use serde::{Deserialize, Serialize};

const MICROS_PER_DOLLAR: u64 = 1_000_000;
const MICROS_PER_CENT: u64 = 10_000;

/// An amount of US dollars, never negative. Its arithmetic saturates, since the amounts come from other
/// programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Money(u64);

/// Money as scripts expect it in JSON: a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "f64")]
pub struct Dollars(pub Money);

impl From<Dollars> for f64 {
    fn from(dollars: Dollars) -> f64 {
        dollars.0.dollars()
    }
}

impl Money {
    pub const ZERO: Money = Money(0);

    pub const fn from_micros(micros: u64) -> Self {
        Money(micros)
    }

    /// `None` for an amount that is negative or not a number.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        if dollars.is_finite() && dollars >= 0.0 {
            Some(Money((dollars * MICROS_PER_DOLLAR as f64).round() as u64))
        } else {
            None
        }
    }

    pub fn micros(self) -> u64 {
        self.0
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / MICROS_PER_DOLLAR as f64
    }
}

impl Add for Money {
    type Output = Money;

    fn add(self, other: Money) -> Money {
        Money(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Money) {
        *self = *self + other;
    }
}

/// The difference stops at zero.
impl Sub for Money {
    type Output = Money;

    fn sub(self, other: Money) -> Money {
        Money(self.0.saturating_sub(other.0))
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Money>>(amounts: I) -> Money {
        amounts.fold(Money::ZERO, Add::add)
    }
}

/// Shows cents, with more digits only where a real cost would otherwise read as free.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (1..MICROS_PER_CENT).contains(&self.0) {
            return f.pad(format!("${:.6}", self.dollars()).trim_end_matches('0'));
        }
        let cents = self.0.saturating_add(MICROS_PER_CENT / 2) / MICROS_PER_CENT;
        f.pad(&format!("${}.{:02}", cents / 100, cents % 100))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_dimes_reach_eighty_cents() {
        let dime = Money::from_dollars(0.1).unwrap();
        assert_eq!([dime; 8].into_iter().sum::<Money>(), Money::from_dollars(0.8).unwrap());
    }

    #[test]
    fn a_small_cost_never_reads_as_free() {
        let shown = [0, 8_000, 16_000, 5_000_000].map(|micros| Money::from_micros(micros).to_string());
        assert_eq!(shown, ["$0.00", "$0.008", "$0.02", "$5.00"]);
    }

    #[test]
    fn nonsense_is_no_amount() {
        assert_eq!([-1.0, f64::NAN, f64::INFINITY].map(Money::from_dollars), [None; 3]);
    }
}
