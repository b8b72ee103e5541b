//! Every link between the manual's pages leads to a file, and to a heading that is there.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CONTRIBUTING.md", "examples/planner/README.md"].map(|name| root.join(name));
    docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain(others).collect()
}

fn links(page: &Path) -> Vec<String> {
    let markdown = fs::read_to_string(page).unwrap();
    let targets = Parser::new_ext(&markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.to_string()),
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).collect()
}

/// Names headings as GitHub does.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let markdown = fs::read_to_string(page).unwrap();
    let mut titles = markdown.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    titles.any(|title| {
        let kept = title.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.replace(' ', "-") == anchor
    })
}

#[test]
fn no_link_is_broken() {
    let (mut seen, mut broken) = (0, Vec::new());
    for page in pages() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !has_heading(&target, anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
            seen += 1;
        }
    }
    assert!(seen > 0 && broken.is_empty(), "{broken:#?}");
}
