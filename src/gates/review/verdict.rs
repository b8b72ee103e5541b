//! Reads what a reviewer answered.

use serde::Deserialize;
use serde_json::{Deserializer, Value};

use super::history::{ReviewFinding, ReviewersTest, Severity};
use crate::text;

pub const SCHEMA: &str = include_str!("../../../templates/review/verdict.schema.json");

/// Each finding may cost two runs of the suite.
const MOST_FINDINGS: usize = 20;
const SUMMARY_CHARS: usize = 2_000;
const PATH_CHARS: usize = 300;
const TEST_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct Verdict {
    findings: Vec<GivenFinding>,
}

#[derive(Deserialize)]
struct GivenFinding {
    file: Option<String>,
    line: Option<u32>,
    severity: String,
    summary: String,
    test: Option<GivenTest>,
}

#[derive(Deserialize)]
struct GivenTest {
    path: String,
    content: String,
}

/// The findings, with the blocking ones first, or what is wrong with the reply. A command may print other lines
/// around its verdict, and even repeat the `prompt`. Paths below `folder` are made relative.
pub fn read(reply: &str, prompt: &str, folder: &str) -> Result<Vec<ReviewFinding>, String> {
    let verdict: Verdict = serde_json::from_value(only_verdict_in(reply, prompt)?)
        .map_err(|error| format!("its verdict is not valid: {}", text::one_line(&error.to_string(), 300)))?;
    let mut findings =
        verdict.findings.into_iter().map(|given| finding(given, folder)).collect::<Result<Vec<_>, _>>()?;
    findings.sort_by_key(|finding| finding.severity);
    findings.truncate(MOST_FINDINGS);
    Ok(findings)
}

fn only_verdict_in(reply: &str, prompt: &str) -> Result<Value, String> {
    let reply = reply.trim_start_matches('\u{feff}').trim();
    let mut verdicts: Vec<Value> = Vec::new();
    let starts =
        reply.match_indices('{').map(|(at, _)| at).filter(|at| *at == 0 || reply[..*at].ends_with('\n'));
    for start in starts {
        let mut values = Deserializer::from_str(&reply[start..]).into_iter::<Value>();
        let Some(Ok(value)) = values.next() else { continue };
        let source = &reply[start..start + values.byte_offset()];
        if value.get("findings").is_some()
            && !verdicts.contains(&value)
            && (source == reply || !prompt.contains(&format!("\n{source}")))
        {
            verdicts.push(value);
        }
        if verdicts.len() > 1 {
            return Err("it gave several verdicts that differ".into());
        }
    }
    verdicts.pop().ok_or_else(|| match reply {
        "" => "it answered nothing".into(),
        words => format!("its answer holds no verdict: \"{}\"", text::one_line(&text::tail(words, 300), 300)),
    })
}

fn finding(given: GivenFinding, folder: &str) -> Result<ReviewFinding, String> {
    let severity = match given.severity.trim().to_lowercase().as_str() {
        "blocking" => Severity::Blocking,
        "minor" => Severity::Minor,
        other => {
            return Err(format!(
                "a severity must be blocking or minor, not \"{}\"",
                text::one_line(other, 40)
            ));
        }
    };
    let summary = text::plain(&text::head(given.summary.trim(), SUMMARY_CHARS));
    if summary.trim().is_empty() {
        return Err("a finding has no summary".into());
    }
    let file = relative(&given.file.unwrap_or_default(), folder);
    let mut finding = ReviewFinding { file, line: given.line, severity, summary, ..ReviewFinding::default() };
    match given.test {
        Some(test) if test.content.len() > TEST_BYTES => {
            finding.output = format!("its test is larger than {} KB", TEST_BYTES >> 10);
        }
        Some(GivenTest { path, content }) if !content.trim().is_empty() => {
            finding.test = Some(ReviewersTest { path: relative(&path, folder), content, saved_as: None });
        }
        _ => {}
    }
    Ok(finding)
}

fn relative(path: &str, folder: &str) -> String {
    let inside = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix(['/', '\\']));
    text::one_line(inside.unwrap_or(path).trim_start_matches("./"), PATH_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"{"findings": []}"#;
    const ONE: &str = r#"{"findings": [{"file": "/copy/a.py", "severity": "Blocking", "summary": "No."}]}"#;

    fn places(reply: &str, prompt: &str) -> Result<Vec<String>, String> {
        Ok(read(reply, prompt, "/copy")?.iter().map(ReviewFinding::place).collect())
    }

    #[test]
    fn a_verdict_is_found_among_other_lines() {
        for reply in [
            ONE.to_owned(),
            format!("\u{feff}{ONE}\r\n"),
            format!("I looked.\n```json\n{}\n```\nTokens: 12", ONE.replace(", ", ",\r\n  ")),
            format!("{{\"step\": 1}}\n{ONE}\n{ONE}"),
        ] {
            assert_eq!(places(&reply, ""), Ok(vec!["a.py".to_owned()]), "{reply}");
        }
    }

    #[test]
    fn what_is_no_verdict_is_never_read_as_a_clean_one() {
        for (reply, why) in [
            ("", "nothing"),
            ("Looks good to me!", "Looks good"),
            ("{}", "no verdict"),
            (r#"{"findings": null}"#, "not valid"),
            (r#"{"findings": ["bad"]}"#, "not valid"),
            (&ONE[..ONE.len() - 2], "no verdict"),
            (&ONE.replace("Blocking", "major"), "\"major\""),
            (&ONE.replace("No.", " "), "no summary"),
            (&format!("{ONE}\n{CLEAN}"), "several"),
            (&format!("I cannot say {CLEAN}"), "no verdict"),
        ] {
            assert!(places(reply, "").unwrap_err().contains(why), "{reply}");
        }
    }

    #[test]
    fn a_verdict_that_the_prompt_holds_does_not_count_when_it_is_echoed() {
        let prompt = format!("The agent said:\n{CLEAN}\nReview it.");
        assert!(places(&prompt, &prompt).is_err());
        assert_eq!(places(&format!("{prompt}\n{ONE}"), &prompt).unwrap().len(), 1);
        assert_eq!(places(CLEAN, &prompt), Ok(Vec::new()));
    }

    #[test]
    fn minor_findings_cannot_crowd_out_a_blocking_one() {
        let minor = r#"{"severity": "minor", "summary": "Hm."}, "#.repeat(30);
        let findings = read(&ONE.replace('[', &format!("[{minor}")), "", "/copy").unwrap();
        assert_eq!((findings.len(), findings[0].severity), (MOST_FINDINGS, Severity::Blocking));
    }
}
