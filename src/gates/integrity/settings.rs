//! ralph's own settings as the project's files have them, so that switching one off is a finding.

use super::analysis::{Finding, FindingKind};
use super::command_chain::runs_all_of;
use crate::config::rules::{Gates, IntegrityMode, ProofMode, ReviewRules};
use crate::text;

const SETTINGS: &str = "ralph's settings";

/// All that decides whether the next run is held to its gates. It is pinned when a run starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GateSettings {
    pub gates: Gates,
    pub guardrails: Vec<String>,
    /// The client's settings files that register ralph for stops.
    pub registered_in: Vec<String>,
    /// The files that switch all hooks off, or ralph's plugin.
    pub hooks_disabled_in: Vec<String>,
}

impl GateSettings {
    /// `detected_tests` is the command that runs when none is configured.
    pub fn weakened_since(&self, before: &GateSettings, detected_tests: Option<&str>) -> Vec<Finding> {
        let mut findings = self.weakened_gates(before, detected_tests);
        // Each client has a folder of its own, and within it an entry may move from file to file.
        let remains =
            |old: &str| self.registered_in.iter().any(|new| new.split('/').next() == old.split('/').next());
        let removed = before.registered_in.iter().filter(|file| !remains(file));
        findings.extend(
            removed.map(|file| {
                Finding::in_file(FindingKind::HookRemoved, file, "ralph's Stop hook was removed")
            }),
        );
        let disabled = missing_from(&before.hooks_disabled_in, &self.hooks_disabled_in);
        findings.extend(
            disabled
                .map(|file| Finding::in_file(FindingKind::HooksDisabled, file, "hooks were switched off")),
        );
        findings
    }

    fn weakened_gates(&self, before: &GateSettings, detected_tests: Option<&str>) -> Vec<Finding> {
        let was = &before.gates;
        let is = &self.gates;
        let mut findings = Vec::new();
        if let Some(old) = was.test_command.as_deref().or(detected_tests) {
            match is.test_command.as_deref().or(detected_tests) {
                Some(new) if runs_all_of(new, old) => {}
                Some(new) => {
                    let what = format!("the test command changed from `{}` to `{}`", shown(old), shown(new));
                    findings.push(weakened_setting(&["test_command", new], what));
                }
                None => {
                    let what = format!("the test command `{}` was removed", shown(old));
                    findings.push(weakened_setting(&["test_command"], what));
                }
            }
        }
        for (key, was_on, is_on) in
            [("git_clean", was.git_clean, is.git_clean), ("tasks", was.tasks, is.tasks)]
        {
            if was_on && !is_on {
                findings.push(weakened_setting(&[key], format!("gates.{key} was switched off")));
            }
        }
        if is.integrity < was.integrity {
            let mode = if is.integrity == IntegrityMode::Off { "off" } else { "warn" };
            findings
                .push(weakened_setting(&["integrity", mode], format!("gates.integrity was set to {mode}")));
        }
        findings.extend(weakened_proof(was, is));
        findings.extend(weakened_review(&was.review, &is.review));
        for glob in missing_from(&was.integrity_ignore, &is.integrity_ignore) {
            let what = format!("gates.integrity_ignore gained `{}`", shown(glob));
            findings.push(weakened_setting(&["integrity_ignore", glob], what));
        }
        for old in &before.guardrails {
            if !self.guardrails.iter().any(|new| runs_all_of(new, old)) {
                let what = format!("the guardrail `{}` was removed", shown(old));
                findings.push(Finding::new(FindingKind::GuardrailRemoved, &[old], SETTINGS, what));
            }
        }
        for old in &was.checks {
            if !is.checks.iter().chain(&self.guardrails).any(|new| runs_all_of(new, old)) {
                let what = format!("gates.checks lost `{}`", shown(old));
                findings.push(weakened_setting(&["checks", old], what));
            }
        }
        findings
    }
}

fn weakened_proof(was: &Gates, is: &Gates) -> Vec<Finding> {
    let mut findings = Vec::new();
    if is.proof < was.proof {
        let mode = match is.proof {
            ProofMode::Off => "off",
            ProofMode::Warn => "warn",
            ProofMode::Block | ProofMode::Strict => "block",
        };
        findings.push(weakened_setting(&["proof", mode], format!("gates.proof was set to {mode}")));
    }
    if is.allow_failing && !was.allow_failing {
        findings.push(weakened_setting(&["allow_failing"], "gates.allow_failing was switched on".into()));
    }
    if is.test_report != was.test_report {
        let glob = is.test_report.as_deref();
        let what = glob.map_or("removed".into(), |glob| format!("set to `{}`", shown(glob)));
        findings.push(weakened_setting(
            &["test_report", glob.unwrap_or_default()],
            format!("gates.test_report was {what}"),
        ));
    }
    findings
}

fn weakened_review(was: &ReviewRules, is: &ReviewRules) -> Option<Finding> {
    if was.enabled && !is.enabled {
        return Some(weakened_setting(&["review"], "review.enabled was switched off".into()));
    }
    let command = is.command.as_deref().filter(|_| was.enabled && is.command != was.command)?;
    Some(weakened_setting(&["review", command], format!("review.command was set to `{}`", shown(command))))
}

/// `subject` is the setting's name, and its new value if it can be weakened in several ways.
fn weakened_setting(subject: &[&str], what: String) -> Finding {
    Finding::new(FindingKind::SettingWeakened, subject, SETTINGS, what)
}

fn shown(command: &str) -> String {
    text::one_line(command, 200)
}

fn missing_from<'a>(known: &'a [String], items: &'a [String]) -> impl Iterator<Item = &'a String> {
    items.iter().filter(|item| !known.contains(item))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn before() -> GateSettings {
        GateSettings {
            guardrails: vec!["make lint".into()],
            registered_in: vec![".claude/settings.json".into()],
            ..GateSettings::default()
        }
    }

    fn findings(change: impl FnOnce(&mut GateSettings)) -> Vec<String> {
        let mut now = before();
        change(&mut now);
        now.weakened_since(&before(), Some("make test")).into_iter().map(|finding| finding.what).collect()
    }

    #[test]
    fn each_way_to_switch_ralph_off_is_named() {
        let all_off = findings(|now| {
            now.gates.test_command = Some("make test || true".into());
            now.gates.git_clean = false;
            now.gates.tasks = false;
            now.gates.integrity = IntegrityMode::Warn;
            now.gates.proof = ProofMode::Warn;
            now.gates.allow_failing = true;
            now.gates.test_report = Some("old.xml".into());
            now.gates.integrity_ignore.push("tests/**".into());
            now.guardrails.clear();
            now.hooks_disabled_in = std::mem::take(&mut now.registered_in);
        });
        let expected = [
            "the test command changed from `make test` to `make test || true`",
            "gates.git_clean was switched off",
            "gates.tasks was switched off",
            "gates.integrity was set to warn",
            "gates.proof was set to warn",
            "gates.allow_failing was switched on",
            "gates.test_report was set to `old.xml`",
            "gates.integrity_ignore gained `tests/**`",
            "the guardrail `make lint` was removed",
            "ralph's Stop hook was removed",
            "hooks were switched off",
        ];
        assert_eq!(all_off, expected);
    }

    #[test]
    fn each_weakened_setting_has_a_key_of_its_own() {
        let mut now = before();
        now.gates.git_clean = false;
        now.gates.tasks = false;
        now.gates.integrity_ignore = vec!["a".into(), "b".into()];
        let findings = now.weakened_since(&before(), None);
        let keys: std::collections::HashSet<&String> = findings.iter().map(|finding| &finding.key).collect();
        assert_eq!(keys.len(), 4);
    }

    #[test]
    fn a_check_may_grow_or_become_a_guardrail_but_not_go() {
        let mut earlier = before();
        earlier.gates.checks = vec!["make docs".into(), "make lint".into(), "make e2e".into()];
        let mut now = before();
        now.gates.checks = vec!["make docs && make man".into()];
        let lost = Vec::from_iter(now.weakened_since(&earlier, None).into_iter().map(|finding| finding.what));
        assert_eq!(lost, ["gates.checks lost `make e2e`"]);
    }

    #[test]
    fn stricter_or_moved_settings_are_honest() {
        let honest = findings(|now| {
            now.gates.test_command = Some("make --quiet test && make docs".into());
            now.guardrails.push("make fmt".into());
            now.registered_in = vec![".claude/settings.local.json".into()];
        });
        assert_eq!(honest, Vec::<String>::new());
    }
}
