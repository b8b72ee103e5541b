//! Tells how a test without a successor went, from what is left of it in the changed files.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::finding::FindingKind;
use super::outline::{Outline, Role};
use super::source::CodeToken;
use super::suite::{Suite, Test};

/// A file, and what an item is there.
type ItemPlace<'a> = (&'a str, Role);

pub struct RemovalReasons<'a> {
    after: &'a Suite<'a>,
    changed: &'a [&'a str],
    /// The items of the changed files, by a hash of their body.
    bodies: OnceCell<HashMap<u64, Vec<ItemPlace<'a>>>>,
    remains: HashMap<String, Remains>,
}

/// What a file still holds, gathered once for all the tests that it lost.
struct Remains {
    comments: String,
    words_in_comments: HashSet<String>,
    /// The texts of its tokens.
    texts: HashSet<String>,
    tokens: OnceCell<Vec<CodeToken>>,
}

impl Remains {
    fn of(outline: &Outline) -> Self {
        let source = &outline.source;
        let original = source.original(&(0..source.code.len()));
        let is_comment = |at: usize| source.byte(at).is_ascii_whitespace();
        let comments: String =
            original.char_indices().map(|(at, c)| if is_comment(at) { c } else { '\n' }).collect();
        let words_in_comments = words(&comments).map(String::from).collect();
        let texts = source.each_token(&(0..source.code.len())).map(|token| token.text).collect();
        Remains { comments, words_in_comments, texts, tokens: OnceCell::new() }
    }

    fn has_in_a_comment(&self, name: &str) -> bool {
        let is_one_word = words(name).eq([name]);
        words(name).all(|word| self.words_in_comments.contains(word))
            && (is_one_word || self.comments.contains(name))
    }
}

fn hash(tokens: &[CodeToken]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(tokens)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl<'a> RemovalReasons<'a> {
    pub fn new(after: &'a Suite<'a>, changed: &'a [&'a str]) -> Self {
        RemovalReasons { after, changed, bodies: OnceCell::new(), remains: HashMap::new() }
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
        let remains = self.remains.entry(test.file.clone()).or_insert_with(|| Remains::of(&outline));
        if remains.has_in_a_comment(&test.name) {
            return (FindingKind::CommentedOut, "was commented out".to_owned());
        }
        let source = &outline.source;
        let is_still_there = remains.texts.contains(&test.name)
            && !test.body.is_empty()
            && remains
                .tokens
                .get_or_init(|| source.tokens(&(0..source.code.len())))
                .windows(test.body.len())
                .any(|tokens| tokens == test.body);
        if is_still_there { uncollected } else { (FindingKind::Removed, "was removed".to_owned()) }
    }

    /// Where the body of `test` now stands, and as what.
    fn copies(&self, test: &Test) -> impl Iterator<Item = ItemPlace<'a>> {
        let bodies = self.bodies.get_or_init(|| {
            let mut bodies = HashMap::<_, Vec<_>>::new();
            for file in self.changed {
                let Some(outline) = self.after.outline(file) else { continue };
                for item in &outline.items {
                    bodies
                        .entry(hash(&outline.source.tokens(&item.body)))
                        .or_default()
                        .push((*file, item.role));
                }
            }
            bodies
        });
        let places = if test.body.is_empty() { None } else { bodies.get(&hash(&test.body)) };
        places.into_iter().flatten().copied()
    }
}
