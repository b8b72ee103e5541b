//! The notices with which a client ends a turn in place of the model's reply.

const LONGEST: usize = 500;
const ADDRESSES_THE_USER: [&str; 4] =
    ["you've hit your", "you have hit your", "you've reached your", "you have reached your"];
const LIMIT_OPENINGS: [&str; 6] = [
    "claude ai usage limit",
    "claude usage limit",
    "usage limit reached",
    "you're out of extra usage",
    "api error: rate limit",
    "api error: 429",
];

/// Whether a final message is nothing but a notice of a limit that passes with time.
pub fn is_limit_notice(message: &str) -> bool {
    let Some(notice) = as_notice(message) else { return false };
    // "5-hour limit reached ∙ resets 3am"
    let names_a_reset = notice.split_once("limit reached").is_some_and(|(name, rest)| {
        let goes_on_as_a_sentence = rest.trim_start().starts_with(char::is_alphabetic);
        name.split_whitespace().count() <= 2 && !goes_on_as_a_sentence && rest.contains("reset")
    });
    opens_with(&notice, &LIMIT_OPENINGS)
        || opens_with(&notice, &ADDRESSES_THE_USER) && notice.contains("limit")
        || names_a_reset
}

/// Whether a final message is a notice of such a limit, or a notice that the account is out of credit.
pub fn is_cut_off_notice(message: &str) -> bool {
    is_limit_notice(message)
        || as_notice(message).is_some_and(|notice| notice.starts_with("credit balance is too low"))
}

fn opens_with(notice: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| notice.starts_with(opening))
}

/// A notice is one short line, and at most a hint at a slash command below it.
fn as_notice(message: &str) -> Option<String> {
    let message = message.trim();
    if message.len() >= LONGEST || message.lines().skip(1).any(|line| !line.trim_start().starts_with('/')) {
        return None;
    }
    Some(message.to_lowercase().replace('’', "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_notice_is_told_from_talk_about_limits() {
        for notice in [
            "You’ve hit your session limit · resets 7pm (UTC)",
            "Claude AI usage limit reached|1798183357",
            "5-hour limit reached ∙ resets 3am\n/upgrade to increase your usage limit.",
        ] {
            assert!(is_limit_notice(notice), "{notice}");
        }
        for talk in [
            "I added a \"limit reached\" banner.",
            "The client now backs off when the usage limit is reached.",
            "Rate limit reached errors now reset the counter.",
            "Usage limit reached is now shown as a banner.\nRALPH_COMPLETE",
        ] {
            assert!(!is_cut_off_notice(talk), "{talk}");
        }
    }

    #[test]
    fn spent_credit_cuts_a_turn_off_but_is_not_worth_waiting_for() {
        let notice = "Credit balance is too low";
        assert!(is_cut_off_notice(notice) && !is_limit_notice(notice));
    }
}
