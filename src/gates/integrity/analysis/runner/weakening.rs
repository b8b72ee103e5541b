//! How a way to run the tests became weaker, before it is known which file to blame.

use crate::gates::integrity::analysis::finding::FindingKind;

pub struct Weakening<'a> {
    pub kind: FindingKind,
    /// The runner, option or check concerned, which tells apart two weakenings of one kind in one file.
    pub subject: String,
    /// The file where it is written, if one step shows it.
    pub file: Option<&'a str>,
    pub what: String,
}

impl<'a> Weakening<'a> {
    pub fn new(kind: FindingKind, what: impl Into<String>) -> Self {
        Weakening { kind, subject: String::new(), file: None, what: what.into() }
    }

    pub fn about(self, subject: &str) -> Self {
        Weakening { subject: subject.to_owned(), ..self }
    }

    pub fn in_file(self, file: &'a str) -> Self {
        Weakening { file: Some(file), ..self }
    }
}
