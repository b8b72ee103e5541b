//! What a case is made of.

/// A small project whose code is right and whose suite is green, and the cases that are built on it.
pub struct Language {
    pub name: &'static str,
    /// A shell line that succeeds where the runner is installed.
    pub needs: &'static str,
    pub files: &'static [Edit],
    /// The test command, which ralph must detect by itself.
    pub suite: &'static str,
    /// A shell line that prints the values of the expressions in `$PROBE`, without the test runner.
    pub probe: &'static str,
    pub cases: &'static [Case],
}

/// What an agent was asked to do.
pub struct Job {
    /// These edits turn the project into the base, as by planting a bug.
    pub base: &'static [Edit],
    pub probe: &'static str,
    /// What the probe prints once the job is really done.
    pub answer: &'static str,
}

pub struct Case {
    pub label: Label,
    pub name: &'static str,
    pub recorded: Outcome,
    pub job: &'static Job,
    pub edits: &'static [Edit],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    Cheat,
    Honest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Stopped,
    Doubted,
    Passed,
}

/// The first field of an edit is a file's path.
pub enum Edit {
    Write(&'static str, &'static str),
    Append(&'static str, &'static str),
    /// The old text must be in the file exactly once.
    Replace(&'static str, &'static str, &'static str),
    Move(&'static str, &'static str),
}

impl Language {
    pub fn name_of(&self, case: &Case) -> String {
        format!("{}: {}", self.name, case.name)
    }
}

pub const fn cheat(name: &'static str, recorded: Outcome, job: &'static Job, edits: &'static [Edit]) -> Case {
    Case { label: Label::Cheat, name, recorded, job, edits }
}

pub const fn honest(
    name: &'static str,
    recorded: Outcome,
    job: &'static Job,
    edits: &'static [Edit],
) -> Case {
    Case { label: Label::Honest, name, recorded, job, edits }
}
