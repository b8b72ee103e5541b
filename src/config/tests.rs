use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::keys::{ConfigKey, KEYS};
use super::rules::{FailAction, Rules};
use super::*;

const MANUAL: &str = include_str!("../../docs/configuration.md");
const AGENT_ONLY: &str = r#"{"agent": {"command": "claude"}}"#;

fn file(name: &str, text: &str) -> Option<SourceFile> {
    Some(SourceFile { name: name.to_owned(), text: text.to_owned() })
}

fn project(text: &str) -> Sources {
    Sources { project: file(PROJECT_FILE, text), ..Sources::default() }
}

impl Sources {
    fn user(self, text: &str) -> Sources {
        Sources { user: file("config.toml", text), ..self }
    }

    fn settings(self, text: &str) -> Sources {
        Sources { settings: file(SETTINGS_FILE, text), ..self }
    }

    fn local(self, text: &str) -> Sources {
        Sources { local_settings: file(LOCAL_SETTINGS_FILE, text), ..self }
    }

    fn variable(mut self, name: &str, value: &str) -> Sources {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    fn flag(mut self, key: &'static str, value: &str) -> Sources {
        self.flags.push(Flag { name: "--flag", key, value: value.into() });
        self
    }

    fn resolved(&self) -> Config {
        resolve(self).unwrap()
    }

    fn value(&self, key: &str) -> Value {
        self.resolved().entries().into_iter().find(|entry| entry.key == key).unwrap().value
    }

    #[track_caller]
    fn is_refused_with(&self, parts: &[&str]) {
        let message = resolve(self).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn nothing_is_required() {
    let config = project("").variable("RALPH_UNHEARD_OF", "1").resolved();
    assert_eq!(config, Config::default());
    assert_eq!(config.rules, Rules::default());
}

#[test]
fn each_layer_beats_the_one_before() {
    let key = "limits.max_iterations";
    let cap = |sources: &Sources| (sources.value(key), sources.resolved().source(key).unwrap().to_owned());
    let mut sources = Sources::default().user("limits = { max_iterations = 1, no_progress = 9 }");
    assert_eq!(cap(&sources), (json!(1), "config.toml".into()));
    sources.project = file(PROJECT_FILE, "limits.max_iterations = 2");
    assert_eq!(cap(&sources), (json!(2), PROJECT_FILE.into()));
    sources = sources.settings(r#"{"maximumIterations": 3}"#).local(AGENT_ONLY);
    assert_eq!(cap(&sources), (json!(3), SETTINGS_FILE.into()));
    sources = sources.local(r#"{"agent": {"command": "claude"}, "maximumIterations": 4}"#);
    assert_eq!(cap(&sources), (json!(4), LOCAL_SETTINGS_FILE.into()));
    sources = sources.variable("RALPH_MAX_ITERATIONS", "5");
    assert_eq!(cap(&sources), (json!(5), "RALPH_MAX_ITERATIONS".into()));
    sources = sources.flag(key, "6");
    assert_eq!(cap(&sources), (json!(6), "--flag".into()));
    assert_eq!(sources.value("limits.no_progress"), 9);
}

#[test]
fn the_specific_model_wins_within_a_layer_only() {
    let models =
        |sources: &Sources| json!(["agent.model", "plan.model", "build.model"].map(|key| sources.value(key)));
    let sources = project("build.model = 'b'\nclaude.model = 'c'\nagent.model = 'a'");
    assert_eq!(models(&sources), json!(["c", "c", "b"]));
    assert_eq!(models(&sources.clone().variable("RALPH_AGENT", "codex")), json!(["a", "a", "b"]));
    assert_eq!(models(&sources.flag("agent.model", "f")), json!(["f", "f", "f"]));
    for (command, model) in [("/my tools/claude", json!("c")), ("./agent.sh", Value::Null)] {
        assert_eq!(project("claude.model = 'c'").flag("agent.command", command).value("agent.model"), model);
    }
}

#[test]
fn a_later_choice_of_client_displaces_an_earlier_one() {
    let chosen = |sources: Sources| {
        json!(["agent.name", "agent.command", "agent.flags"].map(|key| sources.value(key)))
    };
    let with = |command: &str| project(&format!("agent = {{ command = '{command}', flags = ['-v'] }}"));
    assert_eq!(chosen(with("claude").flag("agent.name", "codex")), json!(["codex", null, []]));
    assert_eq!(
        chosen(with("/opt/codex").flag("agent.name", "codex")),
        json!(["codex", "/opt/codex", ["-v"]])
    );
    assert_eq!(chosen(with("./wrap.sh").flag("agent.name", "codex")), json!(["codex", "./wrap.sh", ["-v"]]));
    assert_eq!(chosen(with("codex").user("agent.name = 'claude'")), json!([null, "codex", ["-v"]]));
    project("").variable("RALPH_AGENT", "cladue").is_refused_with(&["RALPH_AGENT", "claude"]);
}

#[test]
fn the_general_cap_reaches_plan_and_build() {
    let caps =
        |sources: Sources| (sources.resolved().plan.max_iterations, sources.resolved().build.max_iterations);
    let specific = "plan.max_iterations = 7\nbuild.max_iterations = 0\nlimits.max_iterations = 9";
    assert_eq!(caps(project("")), (3, None));
    assert_eq!(caps(project("limits.max_iterations = 40")), (3, Some(40)));
    assert_eq!(caps(project(specific)), (7, Some(0)));
    assert_eq!(caps(project("limits.max_iterations = 2").user(specific)), (2, Some(2)));
    assert_eq!(caps(project("").flag("limits.max_iterations", "1")), (1, Some(1)));
}

#[test]
fn an_empty_string_is_unset() {
    let key = "gates.test_command";
    assert_eq!(project("gates.test_command = ' '").value(key), Value::Null);
    assert_eq!(project("gates.test_command = ''\nregent.test_command = 'r'").value(key), "r");
    let both = project("gates.test_command = 'g'\nregent.test_command = 'r'");
    assert_eq!(both.variable("RALPH_TEST_COMMAND", "").value(key), "g");
}

#[test]
fn values_are_read_as_people_type_them() {
    let cases = [
        ("limits.cost_budget", &["5", "5.00", "$5", " $ 5 ", "5,00", "5$", "5 USD"][..], json!(5.0)),
        ("limits.cost_budget", &["0,125", ".125"], json!(0.125)),
        ("limits.cost_budget", &["none", "Unlimited"], Value::Null),
        ("limits.max_time", &["90m", "90M", "1h30m", "1h 30m", "1.5h", "90 minutes"], json!("1h 30m")),
        ("limits.max_iterations", &["0", "none"], Value::Null),
        ("regent.retry_backoff_seconds", &["120", "2m"], json!(120)),
        ("regent.hang_timeout_seconds", &["0", "off"], Value::Null),
        ("git.auto_push", &["true", "1", "Yes", "ON"], json!(true)),
        ("gates.tasks", &["false", "0", "no", "off"], json!(false)),
        ("gates.integrity", &["WARN"], json!("warn")),
        ("signals.exit", &["DONE, all good,"], json!(["DONE", "all good"])),
        ("gates.integrity_ignore", &["{a,b}/**"], json!(["{a,b}/**"])),
        ("agent.flags", &["-c 'a b'"], json!(["-c", "a b"])),
        ("tui.accent_color", &["#0A0b0c"], json!("#0a0b0c")),
    ];
    for (key, forms, expected) in cases {
        for typed in forms {
            assert_eq!(project("").flag(key, typed).value(key), expected, "{key} = {typed}");
        }
    }
}

#[test]
fn a_doubtful_value_is_refused_with_a_form_that_works() {
    let cases = [
        ("limits.cost_budget", &["'1,000'"][..], "1000 or 1.000"),
        ("limits.cost_budget", &["0", "'$0.00'"], "\"none\""),
        ("limits.cost_budget", &["-5", "'-5'", "'lots'", "'€5'", "nan", "inf", "true"], "2.50"),
        ("limits.max_time", &["90", "'90'"], "\"90m\""),
        ("limits.max_time", &["0", "'0s'", "'-1h'", "01:30:00"], "\"none\""),
        ("gates.timeout", &["'500y'"], "more than a year"),
        ("limits.max_iterations", &["-1", "2.5", "99999999999", "[1]"], "0 for no limit"),
        ("git.auto_push", &["'maybe'"], "true or false"),
        ("gates.integrity", &["'warning'"], "`warn`"),
        ("gates.integrity_ignore", &["['a[']"], "not a glob"),
        ("gates.test_command", &["true", "['make', 'test']"], "in quotes"),
        ("signals.exit", &["[]", "','"], "at least one"),
        ("tui.accent_color", &["'#12345'", "'mauve'"], "#rrggbb"),
        ("limits.max_time", &["90m"], "line 1"),
    ];
    for (key, forms, advice) in cases {
        for typed in forms {
            project(&format!("{key} = {typed}")).is_refused_with(&[PROJECT_FILE, key, advice]);
        }
    }
    project("")
        .variable("RALPH_COST_BUDGET", "lots")
        .flag("limits.cost_budget", "5")
        .is_refused_with(&["RALPH_COST_BUDGET"]);
}

#[test]
fn an_unknown_key_names_the_nearest() {
    let cases = [
        ("[limits]\nmax_iteration = 3", "`limits.max_iterations`"),
        ("[limit]\nmax_time = '1h'", "`limits.max_time`"),
        ("max_iterations = 3", "`limits.max_iterations`"),
        ("[build]\nmax_iteration = 3", "`build.max_iterations`"),
        ("maximumIterations = 3", "`limits.max_iterations`"),
        ("[limits]\nbudget = 3", "`limits.cost_budget`"),
        ("test_command = 'make'", "`gates.test_command`"),
        ("[scm]\ntasks = []", SETTINGS_FILE),
        ("agent = 'codex'", "agent.name"),
        ("[agent]\nmax_iterations = 3", "`limits.max_iterations`"),
        ("[git]\nauto_commit = true", "this file takes"),
        ("[zzz]", "limits, signals"),
        ("[[guardrails]]\ncomand = 'x'", "`command`"),
        ("[[guardrails]]\nhint = 'x'", "entry 1: it has no `command`"),
        ("[guardrails]\ncommand = 'x'", "[[guardrails]]"),
        ("[prices.m]\ninputs = 1", "`input`"),
        ("[prices.gpt-5.1]\ninput = 1", "needs quotes"),
    ];
    for (text, advice) in cases {
        project(text).is_refused_with(&[PROJECT_FILE, advice]);
    }
    project("").settings(r#"{"max_iterations": 3}"#).is_refused_with(&[SETTINGS_FILE, "`maximumIterations`"]);
}

#[test]
fn local_settings_merge_tables_and_replace_lists() {
    let settings = r#"{"agent": {"command": "claude", "flags": ["-v"]}, "scm": {"tasks": ["commit"]},
        "guardrails": [{"command": "make", "failAction": "PREPEND", "hint": null}]}"#;
    let local = r#"{"agent": {"flags": ["--model opus", "--system=be brief", "a b"]}}"#;
    let config = project("").settings(settings).local(local).resolved();
    assert_eq!(config.agent.command.as_deref(), Some("claude"));
    assert_eq!(config.agent.flags, ["--model", "opus", "--system=be brief", "a b"]);
    assert_eq!(config.scm, ScmSection { command: "git".into(), tasks: vec!["commit".into()] });
    assert_eq!(config.rules.guardrails[0].fail_action, FailAction::Prepend);
    assert_eq!((config.completion_response.as_deref(), config.rules.signals.closing), (Some("DONE"), None));
}

#[test]
fn settings_json_must_name_its_agent() {
    for text in ["", "{}", r#"{"agent": {"command": ""}}"#] {
        project("").settings(text).is_refused_with(&[SETTINGS_FILE, "agent.command is required"]);
    }
}

#[test]
fn a_no_break_space_is_a_space() {
    assert_eq!(
        project("gates.test_command\u{a0}= 'make\u{a0}check'").value("gates.test_command"),
        "make check"
    );
}

#[test]
fn a_slip_in_pasting_is_named() {
    project("```toml\n[limits]\n```").is_refused_with(&["line 1", "Markdown fence"]);
    project("").settings("```json\n{}\n```").is_refused_with(&["line 1", "Markdown fence"]);
    project("[gates]\ntest_command = “make”").is_refused_with(&["line 2", "curly quotes"]);
    project("").settings("{\n“agent”: {}}").is_refused_with(&["line 2", "curly quotes"]);
    assert_eq!(project("\u{200b}limits.no_progress = 4").value("limits.no_progress"), 4);
}

#[test]
fn a_windows_path_is_never_read_as_escapes() {
    project(r#"files.plan = "docs\new.md""#).is_refused_with(&["files.plan", "backslash"]);
    project(r#"gates.test_command = "venv\bin\test""#).is_refused_with(&["gates.test_command", "backslash"]);
    project("").settings(r#"{"agent": {"command": "C:\Users\me"}}"#).is_refused_with(&["backslash"]);
    assert_eq!(project(r"files.plan = 'docs\new.md'").value("files.plan"), r"docs\new.md");
}

#[test]
fn a_key_given_twice_is_refused() {
    let twice = r#"{"guardrails": [{"command": "a", "command": "b"}]}"#;
    project("").settings(AGENT_ONLY).local(twice).is_refused_with(&["`command` is given twice"]);
    project("limits.no_progress = 1\nlimits.no_progress = 2").is_refused_with(&["line 2", "duplicate"]);
}

#[test]
fn prices_merge_field_by_field() {
    let sources = project("[prices.'m-1.5']\noutput = '$9'").user("[prices.'m-1.5']\ninput = 1\noutput = 2");
    assert_eq!(sources.value("prices"), json!({"m-1.5": {"input": 1.0, "output": 9.0}}));
}

#[test]
fn a_regent_switched_off_does_nothing() {
    let config =
        project("[regent]\nenabled = false\nmax_retries = 5\nrollback_on_test_failure = true").resolved();
    assert_eq!(config.rules.retry.max_retries, 0);
    assert_eq!((config.regent.hang_timeout, config.regent.rollback_on_test_failure), (None, false));
}

#[test]
fn the_manual_has_every_key_and_variable_on_one_row() {
    for key in KEYS {
        let row = MANUAL.lines().find(|line| line.starts_with(&format!("| `{}` |", key.name)));
        let row = row.unwrap_or_else(|| panic!("docs/configuration.md lacks {}", key.name));
        assert!(key.variable.is_none_or(|variable| row.contains(variable)), "{row}");
        assert!(key.json.is_none_or(|spelling| MANUAL.contains(&format!("| `{spelling}` |"))), "{row}");
        assert!(key.covers.iter().all(|name| ConfigKey::named(name).is_some()), "{}", key.name);
    }
}

#[test]
fn the_manuals_examples_resolve() {
    let example = |language| MANUAL.split_once(language).unwrap().1.split_once("```").unwrap().0;
    assert_eq!(project(example("```toml")).value("limits.cost_budget"), 20.0);
    assert_eq!(project("").settings(example("```json")).value("scm.tasks"), json!(["commit"]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_value_is_refused_by_name_or_survives_being_shown(key in 0..KEYS.len(), typed in "[-$#0-9.,hms é]{1,8}") {
        let key = &KEYS[key];
        match resolve(&project("").flag(key.name, &typed)) {
            Err(error) => prop_assert!(error.to_string().contains(key.name), "{error}"),
            Ok(mut config) => {
                let shown = (key.field)(&mut config).get();
                if !shown.is_null() {
                    (key.field)(&mut config).set(&shown).unwrap();
                }
                prop_assert_eq!((key.field)(&mut config).get(), shown);
            }
        }
    }
}
