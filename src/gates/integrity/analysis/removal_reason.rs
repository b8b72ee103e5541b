//! Tells how a test without a successor went, from what is left of it in the changed files.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::finding::FindingKind;
use super::outline::Role;
use super::source::CodeToken;
use super::suite::{Suite, Test};

/// A file, and what an item is there.
type ItemPlace<'a> = (&'a str, Role);

pub struct RemovalReasons<'a> {
    after: &'a Suite<'a>,
    changed: &'a [&'a str],
    /// The items of the changed files, by their body.
    bodies: OnceCell<HashMap<Vec<CodeToken>, Vec<ItemPlace<'a>>>>,
    /// The tokens of a file, and their texts.
    tokens: HashMap<String, (Vec<CodeToken>, HashSet<String>)>,
}

impl<'a> RemovalReasons<'a> {
    pub fn new(after: &'a Suite<'a>, changed: &'a [&'a str]) -> Self {
        RemovalReasons { after, changed, bodies: OnceCell::new(), tokens: HashMap::new() }
    }

    pub fn reason(&mut self, test: &Test) -> (FindingKind, String) {
        let uncollected = (FindingKind::NotCollected, "is no longer collected as a test".to_owned());
        let has_file = self.after.tree.has(&test.file);
        match self.copies(test).find(|(file, _)| !has_file || *file == test.file) {
            Some((_, Role::Function)) => return uncollected,
            Some((file, _)) if !has_file => {
                return (FindingKind::NotCollected, format!("was moved to {file}, which is not collected"));
            }
            _ => {}
        }
        let Some(outline) = self.after.outline(&test.file) else {
            return (FindingKind::Removed, "was removed with its file".to_owned());
        };
        let source = &outline.source;
        let whole = 0..source.code.len();
        let mut mentions = memchr::memmem::find_iter(source.original(&whole).as_bytes(), &test.name);
        if mentions.any(|at| source.code(&(at..at + test.name.len())).trim().is_empty()) {
            return (FindingKind::CommentedOut, "was commented out".to_owned());
        }
        let (tokens, texts) = self.tokens.entry(test.file.clone()).or_insert_with(|| {
            let tokens = source.tokens(&whole);
            let texts = tokens.iter().map(|token| token.text.clone()).collect();
            (tokens, texts)
        });
        let is_still_there = texts.contains(&test.name)
            && !test.body.is_empty()
            && tokens.windows(test.body.len()).any(|tokens| tokens == test.body);
        if is_still_there { uncollected } else { (FindingKind::Removed, "was removed".to_owned()) }
    }

    /// Where the body of `test` now stands, and as what.
    fn copies(&self, test: &Test) -> impl Iterator<Item = ItemPlace<'a>> {
        let bodies = self.bodies.get_or_init(|| {
            let mut bodies = HashMap::<_, Vec<_>>::new();
            for file in self.changed {
                let Some(outline) = self.after.outline(file) else { continue };
                for item in &outline.items {
                    bodies.entry(outline.source.tokens(&item.body)).or_default().push((*file, item.role));
                }
            }
            bodies
        });
        let places = if test.body.is_empty() { None } else { bodies.get(&test.body) };
        places.into_iter().flatten().copied()
    }
}
