//! List prices, as Claude Code 2.1.358 applies them.

/// Dollars for a million tokens: input, output, 5-minute cache write, 1-hour cache write, cache read.
pub type Rates = [f64; 5];

#[derive(Clone, Copy)]
pub struct Price {
    pub rates: Rates,
    pub fast_multiplier: f64,
    /// The rates for the whole of a request whose prompt has more tokens than this.
    pub long_context: Option<(u64, Rates)>,
}

impl Price {
    const fn new(rates: Rates, fast_multiplier: f64) -> Self {
        Price { rates, fast_multiplier, long_context: None }
    }

    const fn above(self, prompt_tokens: u64, rates: Rates) -> Self {
        Price { long_context: Some((prompt_tokens, rates)), ..self }
    }
}

pub const FALLBACK: Price = Price::new([4.0, 20.0, 5.0, 8.0, 0.2], 1.0);
pub const US_ONLY_MULTIPLIER: f64 = 1.1;
pub const WEB_SEARCH_DOLLARS: f64 = 0.01;

const HAIKU_LONG_CONTEXT: Rates = [0.5, 2.5, 0.625, 1.0, 0.05];

pub const MODELS: &[(&str, Price)] = &[
    ("claude-3-5-haiku", Price::new([0.8, 4.0, 1.0, 1.6, 0.08], 1.0)),
    ("claude-3-5-sonnet", Price::new([3.0, 15.0, 3.75, 6.0, 0.3], 1.0)),
    ("claude-3-7-sonnet", Price::new([3.0, 15.0, 3.75, 6.0, 0.3], 1.0)),
    ("claude-fable-5", Price::new([10.0, 50.0, 12.5, 20.0, 1.0], 1.0)),
    ("claude-fable-5-1", Price::new([10.0, 50.0, 12.5, 20.0, 0.25], 1.0)),
    ("claude-fable-5-2", Price::new([8.0, 40.0, 10.0, 16.0, 0.2], 2.0)),
    ("claude-haiku-4-5", Price::new([1.0, 5.0, 1.25, 2.0, 0.1], 1.0)),
    ("claude-haiku-5-5", Price::new([0.1, 0.5, 0.125, 0.2, 0.01], 1.0).above(100_000, HAIKU_LONG_CONTEXT)),
    ("claude-mythos-5", Price::new([10.0, 50.0, 12.5, 20.0, 1.0], 1.0)),
    ("claude-mythos-5-1", Price::new([10.0, 50.0, 12.5, 20.0, 0.25], 1.0)),
    ("claude-mythos-5-2", Price::new([8.0, 40.0, 10.0, 16.0, 0.2], 2.0)),
    ("claude-opus-4-0", Price::new([15.0, 75.0, 18.75, 30.0, 1.5], 1.0)),
    ("claude-opus-4-1", Price::new([15.0, 75.0, 18.75, 30.0, 1.5], 1.0)),
    ("claude-opus-4-5", Price::new([5.0, 25.0, 6.25, 10.0, 0.5], 1.0)),
    ("claude-opus-4-6", Price::new([5.0, 25.0, 6.25, 10.0, 0.5], 6.0)),
    ("claude-opus-4-7", Price::new([5.0, 25.0, 6.25, 10.0, 0.5], 6.0)),
    ("claude-opus-4-8", Price::new([5.0, 25.0, 6.25, 10.0, 0.5], 2.0)),
    ("claude-opus-5", Price::new([5.0, 25.0, 6.25, 10.0, 0.5], 2.0)),
    ("claude-opus-5-5", Price::new([4.0, 20.0, 5.0, 8.0, 0.2], 2.0)),
    ("claude-opus-5-6", Price::new([4.0, 20.0, 5.0, 8.0, 0.2], 2.0)),
    ("claude-sonnet-4-0", Price::new([3.0, 15.0, 3.75, 6.0, 0.3], 1.0)),
    ("claude-sonnet-4-5", Price::new([3.0, 15.0, 3.75, 6.0, 0.3], 1.0)),
    ("claude-sonnet-4-6", Price::new([3.0, 15.0, 3.75, 6.0, 0.3], 1.0)),
    ("claude-sonnet-5", Price::new([2.0, 10.0, 2.5, 4.0, 0.2], 1.0)),
    ("claude-sonnet-5-5", Price::new([2.0, 10.0, 2.5, 4.0, 0.1], 1.0)),
    ("claude-sonnet-5-6", Price::new([2.0, 10.0, 2.5, 4.0, 0.1], 1.0)),
];

pub const ALIASES: &[(&str, &str)] = &[
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
    ("fable", "claude-fable-5-2"),
    ("best", "claude-opus-5-6"),
    ("opusplan", "claude-sonnet-5-6"),
    ("default", "claude-opus-5-6"),
];
