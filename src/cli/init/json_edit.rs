//! Changes a JSON file that a person keeps, leaving the layout of everything else as it is.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

const BOM: char = '\u{feff}';

/// `text`, which holds `old`, changed to hold `new`.
pub fn rewrite(text: &str, old: &Value, new: &Value) -> String {
    let body = text.trim_start_matches(BOM);
    // With a key given twice the edit may land on the one that does not count, so it is read back.
    let edited = edit(body, old, new)
        .filter(|edited| serde_json::from_str::<Value>(edited).is_ok_and(|read| read == *new))
        .unwrap_or_else(|| format!("{new:#}\n"));
    if text.starts_with(BOM) { format!("{BOM}{edited}") } else { edited }
}

fn edit(text: &str, old: &Value, new: &Value) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    update(&root.value()?, old, new)?;
    Some(root.to_string())
}

/// `None` if the node cannot be changed from within and has to be replaced.
fn update(node: &CstNode, old: &Value, new: &Value) -> Option<()> {
    match (old, new) {
        _ if old == new => Some(()),
        (Value::Object(old), Value::Object(new)) => update_object(&node.as_object()?, old, new),
        (Value::Array(old), Value::Array(new)) => update_array(&node.as_array()?, old, new),
        _ => None,
    }
}

fn update_object(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) -> Option<()> {
    for (key, value) in new {
        match object.get(key).zip(old.get(key)) {
            None => drop(object.append(key, input(value))),
            Some((property, old_value)) => {
                if update(&property.value()?, old_value, value).is_none() {
                    property.set_value(input(value));
                }
            }
        }
    }
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        object.get(key)?.remove();
    }
    Some(())
}

fn update_array(array: &CstArray, old: &[Value], new: &[Value]) -> Option<()> {
    let mut surplus = old.len().saturating_sub(new.len());
    let mut wanted = new.iter().peekable();
    for (element, old_value) in array.elements().into_iter().zip(old) {
        if surplus > 0 && wanted.peek() != Some(&old_value) {
            element.remove();
            surplus -= 1;
        } else {
            update(&element, old_value, wanted.next()?)?;
        }
    }
    for value in wanted {
        array.append(input(value));
    }
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changed(text: &str, change: impl Fn(&mut Value)) -> String {
        let old: Value = serde_json::from_str(text.trim_start_matches(BOM)).unwrap();
        let mut new = old.clone();
        change(&mut new);
        rewrite(text, &old, &new)
    }

    #[test]
    fn an_addition_follows_the_files_layout_and_respells_nothing() {
        let text = "\u{feff}{\r\n\t\"z\": [1e3,  \"\\u00e9\"]\r\n}";
        assert_eq!(
            changed(text, |value| value["a"] = json!({"b": "\"\\"})),
            "\u{feff}{\r\n\t\"z\": [1e3,  \"\\u00e9\"],\r\n\t\"a\": {\r\n\t\t\"b\": \"\\\"\\\\\"\r\n\t}\r\n}"
        );
    }

    #[test]
    fn removing_an_element_leaves_its_neighbours_alone() {
        let text = "[\n  {\"a\":1},\n  {\"b\":2},\n  { \"c\" : 3 }\n]\n";
        let without_second = changed(text, |value| drop(value.as_array_mut().unwrap().remove(1)));
        assert_eq!(without_second, "[\n  {\"a\":1},\n  { \"c\" : 3 }\n]\n");
    }

    #[test]
    fn a_key_given_twice_still_gets_the_new_value() {
        assert_eq!(changed(r#"{"a":1,"a":2}"#, |value| value["a"] = json!(3)), "{\n  \"a\": 3\n}\n");
    }
}
