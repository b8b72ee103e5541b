//! A settings file's text as a tree of values, or the line that is wrong and the likely reason.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use serde_json::Value;

use crate::text::one_line;

pub fn json(text: &str) -> Result<Value> {
    let text = without_invisibles(text);
    let value = serde_json::from_str(&text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let advice = pasting_slip(line).unwrap_or(if error.to_string().contains("escape") {
            "write a backslash as \\\\, or use / in a path"
        } else {
            "JSON takes double quotes, no comments and no comma after the last entry"
        });
        anyhow!("{error}; {advice}")
    })?;
    // Of two equal keys the later one would win in silence, and a list of guardrails could be lost that way.
    let root = CstRootNode::parse(&text, &ParseOptions::default()).ok();
    if let Some(name) = root.as_ref().and_then(|root| repeated_key(&root.value()?)) {
        bail!("`{}` is given twice; merge the two", one_line(&name, 80));
    }
    Ok(value)
}

pub fn toml(text: &str) -> Result<Value> {
    let text = without_invisibles(text);
    let table = text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let index = before.matches('\n').count();
        let line = text.lines().nth(index).unwrap_or_default();
        let advice = pasting_slip(line).or(match line.split_once('=') {
            Some((_, value)) if value.contains('\\') => Some("text with a backslash goes in 'single quotes'"),
            Some((_, value)) if !value.contains(['"', '\'']) => {
                Some("text, amounts and times go in \"quotes\"")
            }
            _ => None,
        });
        let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        anyhow!("line {}, `{}`: {}{advice}", index + 1, one_line(line, 80), one_line(error.message(), 200))
    })?;
    Ok(from_toml(toml::Value::Table(table)))
}

/// Pasted text brings characters that no one can see to remove.
fn without_invisibles(text: &str) -> String {
    text.replace(['\u{a0}', '\u{202f}', '\u{3000}'], " ").replace(['\u{feff}', '\u{200b}'], "")
}

/// Advice on a mistake that pasting from a chat or a document leaves in a line.
fn pasting_slip(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        Some("remove the Markdown fence around the text")
    } else if line.contains(['“', '”', '„', '‘']) {
        Some("the line has curly quotes; type straight ones")
    } else {
        None
    }
}

fn repeated_key(node: &CstNode) -> Option<String> {
    let Some(object) = node.as_object() else {
        return node.as_array()?.elements().iter().find_map(repeated_key);
    };
    let mut seen = BTreeSet::new();
    object.properties().iter().find_map(|property| {
        let name = property.name()?.decoded_value().ok()?;
        seen.replace(name).or_else(|| repeated_key(&property.value()?))
    })
}

fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        // JSON would make these null, which reads as unset.
        toml::Value::Float(number) => number.to_string().into(),
        toml::Value::Boolean(switch) => switch.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(entries) => entries.into_iter().map(from_toml).collect(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(name, value)| (name, from_toml(value))).collect()
        }
    }
}
