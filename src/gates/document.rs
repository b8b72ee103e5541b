//! The `document` gate: the plan or the requirements are whole, in a job that is to write them.

use std::path::Path;

use anyhow::Result;

use super::integrity::pinned_document::changed_document;
use super::result::{Gate, GateResult};
use super::{Checkout, Effects, GateReport, GateRules, Pins};
use crate::git::own_files::{self, OwnFiles};
use crate::git::project::Project;
use crate::git::tree::{FileHashes, Tree};
use crate::os::files::read_text;
use crate::plan::checklist::checklist;
use crate::plan::documents::{plan, requirements};
use crate::plan::pin::{self, Unread};
use crate::text;

/// Which document is to be written, and what is asked of it.
#[derive(Clone, Debug)]
pub enum DocumentRules {
    /// A plan that holds at least one task.
    Checklist {
        file: String,
    },
    Planner(PlannerDocument),
}

/// One of the planner's two documents. Writing it must leave the rest of the project alone.
#[derive(Clone, Debug)]
pub struct PlannerDocument {
    pub kind: DocumentKind,
    pub requirements_file: String,
    pub plan_file: String,
    /// What the user changed while the run stood still.
    pub users_changes: FileHashes,
}

#[derive(Clone, Copy, Debug)]
pub enum DocumentKind {
    Requirements { user_can_answer: bool },
    Plan { nothing_is_built: bool },
}

pub fn check(at: &Checkout, start: &Pins, rules: GateRules, effects: &Effects) -> GateReport {
    let result = match rules.document {
        None => Gate::Document.unreadable("no document was named"),
        Some(DocumentRules::Checklist { file }) => judge_checklist(&at.home().root, file),
        Some(DocumentRules::Planner(document)) => {
            document.judge(at, start, effects).unwrap_or_else(|error| Gate::Document.unreadable(error))
        }
    };
    GateReport::of(at, result)
}

fn judge_checklist(root: &Path, file: &str) -> GateResult {
    let plan = pin::read_or_absent(root, file);
    let text = read_text(&root.join(file)).ok().flatten().unwrap_or_default();
    let unreadable = plan::unreadable_checks(&text);
    match (&plan.digest, plan.items.len()) {
        _ if matches!(plan.remarks.unread, Some(Unread::Broken(_))) => {
            Gate::Document.fail(plan.why_unread(), Vec::new())
        }
        (None, _) => Gate::Document.fail(format!("{file} does not exist yet"), Vec::new()),
        (_, 0) => {
            Gate::Document.fail(format!("{file} holds no task; write each as a `- [ ]` item"), Vec::new())
        }
        _ if !unreadable.is_empty() => Gate::Document.fail(format!("{file} is not finished"), unreadable),
        (_, tasks) => Gate::Document.pass(format!("{file} holds {}", text::count(tasks, "task"))),
    }
}

impl PlannerDocument {
    /// The files that are not as they were pinned, but for the two documents and the user's own changes.
    pub fn stray_changes(&self, project: &Project, own: &OwnFiles, start: &Pins) -> Result<FileHashes> {
        let tree = Tree::read(project, own)?;
        let mut changes = tree.changes_since(project, own, start.commit.as_ref(), &start.ownership.dirty)?;
        for document in [&self.requirements_file, &self.plan_file] {
            if let Some(name) = own_files::within(&project.root, Path::new(document)) {
                changes.remove(&name);
            }
        }
        changes.retain(|file, content| self.users_changes.get(file) != Some(content));
        Ok(changes)
    }

    fn judge(&self, at: &Checkout, start: &Pins, effects: &Effects) -> Result<GateResult> {
        let root = &at.home().root;
        let file = match self.kind {
            DocumentKind::Requirements { .. } => &self.requirements_file,
            DocumentKind::Plan { .. } => &self.plan_file,
        };
        let mut summary = format!("{file} is not finished");
        let mut faults = match read_text(&root.join(file)) {
            Ok(Some(content)) if !content.trim().is_empty() => self.shortfalls(root, &content)?,
            Ok(_) => {
                summary = format!("{file} does not exist yet, or is blank");
                vec![summary.clone()]
            }
            Err(error) => vec![format!("{error:#}")],
        };
        let source = match start.snapshot.as_ref().or(start.commit.as_ref()) {
            Some(commit) => format!(" (as in commit {})", commit.short()),
            None => String::new(),
        };
        for file in self.stray_changes(at.home(), at.own_files(), start)?.keys() {
            faults.push(format!(
                "you changed {file}, and this phase leaves the project alone: put it back{source}, or remove it if it is new"
            ));
        }
        if let Some(finding) = changed_document(root, start, effects) {
            faults.push(format!("{finding}. If you did that, put it back"));
        }
        Ok(if faults.is_empty() {
            Gate::Document.pass(format!("{file} has every required part"))
        } else {
            Gate::Document.fail(summary, faults)
        })
    }

    fn shortfalls(&self, root: &Path, content: &str) -> Result<Vec<String>> {
        match self.kind {
            DocumentKind::Plan { nothing_is_built } => {
                let required = read_text(&root.join(&self.requirements_file))?.unwrap_or_default();
                let mut shortfalls = plan::shortfalls(content, &requirements::criteria(&required));
                if nothing_is_built {
                    for task in checklist(content).iter().filter(|task| task.is_done()) {
                        shortfalls.push(format!("nothing is built yet, so untick this task: {}", task.title));
                    }
                }
                Ok(shortfalls)
            }
            DocumentKind::Requirements { user_can_answer } => {
                let remedy = if user_can_answer {
                    "work the answer in"
                } else {
                    "decide it yourself under Assumptions"
                };
                let mut shortfalls = requirements::shortfalls(content);
                for question in requirements::open_questions(content) {
                    shortfalls
                        .push(format!("a question is open; {remedy}, and take it out: {}", question.text));
                }
                Ok(shortfalls)
            }
        }
    }
}
