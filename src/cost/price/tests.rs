use super::*;

const MILLION_OF_EACH: Usage = Usage {
    input: 1_000_000,
    output: 1_000_000,
    cache_write_5m: 1_000_000,
    cache_write_1h: 1_000_000,
    cache_read: 1_000_000,
    web_searches: 0,
    fast: false,
    us_only: false,
};

fn dollars(model: &str, usage: Usage) -> f64 {
    charge(model, &usage, &Overrides::new()).amount.dollars()
}

fn priced(key: &str, input: f64, output: Option<f64>) -> Overrides {
    let (input, output) = (Money::from_dollars(input), output.and_then(Money::from_dollars));
    Overrides::from([(key.to_owned(), PriceOverride { input, output, ..PriceOverride::default() })])
}

#[test]
fn spellings_of_a_model_share_its_price() {
    for (spelling, id) in [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("claude-sonnet-4-5[1m]", "claude-sonnet-4-5"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1",
            "claude-opus-4-6",
        ),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
        ("anthropic/claude-haiku-4.5", "claude-haiku-4-5"),
        ("claude-3-7-sonnet-latest", "claude-3-7-sonnet"),
        ("claude-sonnet-4-20250514", "claude-sonnet-4-0"),
        ("claude-opus-4-20250514", "claude-opus-4-0"),
        ("claude-opus-5", "claude-opus-5"),
        ("Sonnet[1m]", "claude-sonnet-5-6"),
    ] {
        let charge = charge(spelling, &MILLION_OF_EACH, &Overrides::new());
        assert_eq!((charge.model.as_str(), charge.known_price), (id, true), "{spelling}");
    }
}

#[test]
fn every_alias_names_a_listed_model() {
    assert!(ALIASES.iter().all(|(_, id)| MODELS.iter().any(|(name, _)| name == id)));
}

#[test]
fn fast_and_us_only_multiply_tokens_but_not_searches() {
    assert_eq!(dollars("opus", MILLION_OF_EACH), 37.2);
    assert_eq!(
        dollars("opus", Usage { fast: true, us_only: true, web_searches: 3, ..MILLION_OF_EACH }),
        81.87
    );
}

#[test]
fn a_long_prompt_reprices_the_whole_request() {
    let at_the_line = Usage { cache_read: 100_000, output: 1_000_000, ..Usage::default() };
    assert_eq!(dollars("haiku", at_the_line), 0.501);
    assert_eq!(dollars("haiku", Usage { input: 2, ..at_the_line }), 2.505001);
}

#[test]
fn an_unknown_model_is_never_free() {
    for model in ["claude-opus-9", "", "日本語のモデルの名前"] {
        let charge = charge(model, &MILLION_OF_EACH, &Overrides::new());
        assert_eq!((charge.amount.dollars(), charge.known_price), (37.2, false));
    }
}

#[test]
fn an_override_changes_only_what_it_names() {
    for key in ["claude-opus-5-6[1m]", "claude-opus-5-6", "Opus"] {
        assert_eq!(
            charge("claude-opus-5-6[1m]", &MILLION_OF_EACH, &priced(key, 1.0, None)).amount.dollars(),
            34.2
        );
    }
    let regional = priced("eu.anthropic.claude-opus-5-6-v1", 1.0, None);
    assert_eq!(charge("opus", &MILLION_OF_EACH, &regional).amount.dollars(), 37.2);
}

#[test]
fn any_vendors_model_can_be_priced() {
    let priced_in_full = charge("gpt-9-2026-01-31", &MILLION_OF_EACH, &priced("gpt-9", 1.0, Some(10.0)));
    assert_eq!((priced_in_full.amount.dollars(), priced_in_full.known_price), (14.35, true));
    assert!(!charge("gpt-9", &MILLION_OF_EACH, &priced("gpt-9", 1.0, None)).known_price);
    assert_eq!(charge("local:7b", &MILLION_OF_EACH, &priced("local:7b", 0.0, Some(0.0))).amount, Money::ZERO);
}

#[test]
fn endless_model_names_lose_no_money() {
    let mut charges = Vec::new();
    for number in 0..1000 {
        Charge { model: number.to_string(), amount: Money::from_micros(1), known_price: false }
            .add_to(&mut charges);
    }
    let total: Money = charges.iter().map(|charge| charge.amount).sum();
    assert_eq!((charges.len(), total.micros()), (MAX_MODELS + 1, 1000));
}

#[test]
fn absurd_counts_saturate() {
    let usage = Usage { input: u64::MAX, cache_read: u64::MAX, ..Usage::default() };
    assert_eq!(charge("opus", &usage, &Overrides::new()).amount.micros(), u64::MAX);
}
