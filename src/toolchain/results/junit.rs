//! Reads JUnit XML, which nearly every runner can write.

use roxmltree::{Document, Node};

use super::finished_run::FinishedRun;
use super::{SuiteResults, TestCase, TestStatus};

/// The parser recurses into each element, so a report nested deeper than this is refused.
const MAX_DEPTH: usize = 100;

/// `None` for a text that is no well-formed report.
pub fn read(run: &FinishedRun, xml: &str) -> Option<SuiteResults> {
    let document = parse(xml)?;
    let cases = test_elements(&document).map(|element| case(run, element)).collect();
    Some(SuiteResults::of_cases(cases, true))
}

pub fn parse(xml: &str) -> Option<Document<'_>> {
    if is_too_deep(xml) { None } else { Document::parse(xml).ok() }
}

fn is_too_deep(xml: &str) -> bool {
    let mut depth: usize = 0;
    let mut rest = xml;
    while let Some((_, tag)) = rest.split_once('<') {
        let end = match tag.as_bytes() {
            [b'!', b'[', ..] => tag.find("]]>"),
            [b'!', b'-', ..] => tag.get(3..).and_then(|comment| Some(comment.find("-->")? + 3)),
            [b'?', ..] => tag.find("?>"),
            _ => end_of_tag(tag),
        };
        let Some(end) = end else { return false };
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag[..end].ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return true;
        }
        rest = &tag[end..];
    }
    false
}

/// An attribute's value may hold a `>`.
fn end_of_tag(tag: &str) -> Option<usize> {
    let mut quote = None;
    for (index, byte) in tag.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>') => return Some(index),
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    None
}

pub fn test_elements<'a>(document: &'a Document) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(|node| node.has_tag_name("testcase"))
}

pub fn status(element: Node) -> TestStatus {
    let children: Vec<&str> = element.children().map(|child| child.tag_name().name()).collect();
    if children.contains(&"skipped") || matches!(element.attribute("status"), Some("notrun" | "disabled")) {
        TestStatus::Skipped
    } else if children.contains(&"failure") || children.contains(&"error") {
        TestStatus::Failed
    } else {
        TestStatus::Passed
    }
}

fn case(run: &FinishedRun, element: Node) -> TestCase {
    let name = element.attribute("name").unwrap_or_default();
    let suite = element.parent_element().and_then(|suite| suite.attribute("name"));
    let class = element.attribute("classname").filter(|class| !class.is_empty()).or(suite);
    let title = match class {
        Some(class) if class != name => format!("{class}::{name}"),
        _ => name.to_owned(),
    };
    let file =
        element.ancestors().find_map(|node| node.attribute("file")).and_then(|file| run.relative(file));
    TestCase { id: title, name: without_parameters(name).to_owned(), file, status: status(element) }
}

/// `adds(int)[2]` is a call of `adds`, but `adds (twice)` is a name.
pub fn without_parameters(name: &str) -> &str {
    match name.split_once(['(', '[', '{']) {
        Some((plain, _)) if !plain.is_empty() && !plain.contains(' ') => plain,
        _ => name,
    }
}
