//! The JSON schema of ralph.toml, made from the table of keys.
//!
//! It describes the spellings that the manual teaches. The readers take a few more, such as any letter case.

#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use super::field::{Field, INTEGRITY_MODES, PROOF_MODES};
use super::keys::{ConfigKey, KEYS};
use super::model::Config;
use super::records::{FAIL_ACTIONS, PRICE_FIELDS};
use super::values::COLORS;

/// A comma before three digits may separate thousands, and is refused.
const DECIMAL: &str = r"[0-9]+(\.[0-9]+|,[0-9]{1,2})?";

pub fn schema() -> Value {
    let mut properties = json!({});
    for key in KEYS.iter().filter(|key| key.in_toml) {
        let place = match key.name.split_once('.') {
            Some((section, name)) => {
                let section = &mut properties[section];
                if section.is_null() {
                    *section = table(json!({}));
                }
                &mut section["properties"][name]
            }
            None => &mut properties[key.name],
        };
        *place = property(key);
    }
    // Draft 7 is the latest that TOML editors agree on.
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "ralph.toml",
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
        "definitions": definitions(),
    })
}

fn property(key: &ConfigKey) -> Value {
    let mut defaults = Config::default();
    let default = (key.field)(&mut defaults).get();
    let unset = if default.is_null() { format!(" Default: {}.", key.unset) } else { String::new() };
    let variable = key.variable.map(|name| format!(" Variable: {name}.")).unwrap_or_default();
    let forms = forms(&(key.field)(&mut defaults)).iter().chain(&["unset"]);
    let mut property = json!({
        "description": format!("{}.{unset}{variable}", key.about),
        "anyOf": forms.map(|form| named(form)).collect::<Value>(),
    });
    if !default.is_null() {
        property["default"] = default;
    }
    property
}

/// The definitions that a value may match.
fn forms(field: &Field) -> &'static [&'static str] {
    match field {
        Field::Switch(_) => &["switch"],
        Field::Count(_) => &["count"],
        Field::Size(_) => &["size"],
        Field::Limit(_) | Field::Cap(_) | Field::OptionalCap(_) => &["count", "noLimit"],
        Field::Dollars(_) => &["dollars"],
        Field::Budget(_) => &["budget", "noLimit"],
        Field::Span(_) => &["time"],
        Field::TimeLimit(_) => &["time", "noLimit"],
        Field::Seconds(_) => &["seconds", "time"],
        Field::SecondsLimit(_) => &["seconds", "time", "noLimit"],
        Field::Text(_) | Field::OptionalText(_) | Field::Path(_) | Field::OptionalGlob(_) => &["text"],
        Field::List(_) | Field::Globs(_) | Field::Commands(_) => &["list"],
        Field::FilledList(_) => &["filledList"],
        Field::Arguments(_) => &["arguments"],
        Field::Integrity(_) => &["integrity"],
        Field::Proof(_) => &["proof"],
        Field::Color(_) => &["color"],
        Field::Guardrails(_) => &["guardrails"],
        Field::Prices(_) => &["prices"],
    }
}

fn definitions() -> Value {
    let colors: Vec<_> = COLORS.iter().map(|(name, _)| name).collect();
    json!({
        "unset": {"const": ""},
        "noLimit": {"enum": ["none", "off", "unlimited", false]},
        "switch": {"enum": [true, false, "true", "false", "yes", "no", "on", "off", 1, 0]},
        "count": {"type": ["integer", "string"], "minimum": 0, "maximum": u32::MAX, "pattern": "^[0-9]+$"},
        "size": {"allOf": [named("count")], "exclusiveMinimum": 0, "pattern": "[1-9]"},
        "dollars": {
            "type": ["number", "string"],
            "minimum": 0,
            "pattern": format!(r"^\$?{DECIMAL}$"),
        },
        "budget": {"allOf": [named("dollars")], "exclusiveMinimum": 0, "pattern": "[1-9]"},
        "seconds": {"type": ["number", "string"], "minimum": 0, "pattern": format!("^{DECIMAL}$")},
        "time": {"type": "string", "pattern": r"^([0-9]+(\.[0-9]+)? ?[smhdw][a-z]* ?)+$"},
        "text": {"type": "string"},
        "list": {"type": ["array", "string"], "items": {"type": "string"}},
        "filledList": {"allOf": [named("list")], "minItems": 1},
        "arguments": {"type": ["array", "string"], "items": {"type": ["string", "number"]}},
        "integrity": {"enum": INTEGRITY_MODES.iter().map(|(name, _)| name).collect::<Vec<_>>()},
        "proof": {"enum": PROOF_MODES.iter().map(|(name, _)| name).collect::<Vec<_>>()},
        "color": {"anyOf": [{"enum": colors}, {"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"}]},
        "guardrails": {"type": "array", "items": guardrail()},
        "prices": {"type": "object", "additionalProperties": price()},
    })
}

fn guardrail() -> Value {
    let actions = FAIL_ACTIONS.iter().flat_map(|(name, _)| [name.to_uppercase(), (*name).to_owned()]);
    let mut guardrail = table(json!({
        "command": {"description": "Shell command that must exit 0.", "type": "string", "minLength": 1},
        "fail_action": {
            "description": "Where a failure goes: after the prompt, before it, or in its place.",
            "enum": actions.collect::<Vec<_>>(),
        },
        "hint": {"description": "What to tell the agent when it fails.", "type": "string"},
    }));
    guardrail["required"] = json!(["command"]);
    guardrail
}

fn price() -> Value {
    let form = |name: &str| match name {
        "fast_multiplier" => json!({"type": "number", "exclusiveMinimum": 0}),
        _ => named("dollars"),
    };
    table(PRICE_FIELDS.iter().map(|name| (*name, form(name))).collect())
}

fn table(properties: Value) -> Value {
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

fn named(definition: &str) -> Value {
    json!({"$ref": format!("#/definitions/{definition}")})
}
