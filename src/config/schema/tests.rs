use boon::{Compiler, Schemas};

use super::*;
use crate::config::{PROJECT_FILE, SourceFile, Sources, resolve};

/// Says whether the schema takes a file, and whether ralph does.
fn judges() -> impl Fn(&str) -> (bool, bool) {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.add_resource("urn:ralph", schema()).unwrap();
    let index = compiler.compile("urn:ralph", &mut schemas).unwrap();
    move |text| {
        let document: Value = toml::from_str(text).unwrap();
        let project = Some(SourceFile { name: PROJECT_FILE.into(), text: text.into() });
        let sources = Sources { project, ..Sources::default() };
        (schemas.validate(&document, index).is_ok(), resolve(&sources).is_ok())
    }
}

#[test]
fn every_key_is_described() {
    let bare = KEYS.iter().filter(|key| key.in_toml && key.about.is_empty());
    assert_eq!(bare.map(|key| key.name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_template_and_the_manual_are_valid() {
    let supervisor = judges();
    let template = include_str!("../../../templates/init/ralph.toml");
    let settings = template.lines().filter_map(|line| line.strip_prefix("# "));
    let settings: Vec<_> = settings.filter(|line| line.starts_with('[') || line.contains(" = ")).collect();
    assert!(settings.len() > 5);
    let manual = include_str!("../../../docs/configuration.md");
    let samples = manual.split("```toml").skip(1).filter_map(|rest| rest.split("```").next());
    for file in samples.chain([settings.join("\n").as_str()]) {
        assert_eq!(supervisor(file), (true, true), "{file}");
    }
}

#[test]
fn the_schema_and_ralph_agree_on_each_key_with_each_kind_of_value() {
    let supervisor = judges();
    let values = r#"0 | 1 | -1 | 2.5 | true | false | "" | "7" | "none" | "$5" | "5,00" | "1,000" | "1h30m"
        | "1.5h" | "soon" | "warn" | "teal" | [] | ["a"] | [true] | { a = 1 }"#;
    // Only the names of clients go beyond the schema, so that a new client is one new file.
    for key in KEYS.iter().filter(|key| key.in_toml && key.name != "agent.name") {
        for value in values.split('|') {
            let file = format!("{} = {}", key.name, value.trim());
            let (schema, ralph) = supervisor(&file);
            assert_eq!(schema, ralph, "{file}");
        }
    }
}

#[test]
fn records_and_unknown_keys_are_judged_alike() {
    let supervisor = judges();
    for (file, is_valid) in [
        ("[[guardrails]]\ncommand = 'make lint'\nfail_action = 'PREPEND'\nhint = 'h'", true),
        ("[[guardrails]]\nhint = 'h'", false),
        ("[[guardrails]]\ncommand = 'x'\nfail_action = 'ignore'", false),
        ("[prices.'m-1.5']\ninput = 3\ncache_read = '$0.30'\nfast_multiplier = 2", true),
        ("[prices.m]\ninputs = 3", false),
        ("tui.accent_color = '#1a2B3c'", true),
        ("[limits]\nmax_iteration = 3", false),
        ("[limit]\nmax_iterations = 3", false),
        ("outputTruncateChars = 10", false),
    ] {
        assert_eq!(supervisor(file), (is_valid, is_valid), "{file}");
    }
}
