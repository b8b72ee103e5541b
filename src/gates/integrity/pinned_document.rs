//! Holds a phase of the planner to the document that it was given.

use std::path::Path;

use super::analysis::{Finding, FindingKind};
use crate::gates::{DocumentPin, Effects, Pins};
use crate::os::files::read_text;
use crate::plan::documents::{requirements, says_the_same};

/// Leaves the pinned text among the logs, since git cannot bring back a file that it does not track.
pub fn changed_document(root: &Path, start: &Pins, effects: &Effects) -> Option<Finding> {
    let DocumentPin { file, text } = start.document.as_ref()?;
    let now = read_text(&root.join(file)).ok().flatten().unwrap_or_default();
    if says_the_same(text, &now) {
        return None;
    }
    let kept = requirements::criteria(&now);
    let mut lost = requirements::criteria(text);
    lost.retain(|criterion| !kept.contains(criterion));
    let mut what = match &lost.iter().map(|criterion| criterion.id()).collect::<Vec<_>>().join(", ")[..] {
        "" => "was changed, and only the user may change it".to_owned(),
        ids => format!("lost or reworded {ids}"),
    };
    if let Some(copy) = effects.keep("pinned-document.md", text, root) {
        what += &format!("; its earlier text is in {copy}");
    }
    Some(Finding::in_file(FindingKind::DocumentChanged, file, what))
}
