//! The settings under which Codex runs a turn. Its transcript has them, and its hook events do not.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::agents::transcript::lines;
use crate::agents::transcript::request::is_of_kind;

#[derive(Deserialize)]
struct Row {
    payload: TurnSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TurnSettings {
    collaboration_mode: Value,
    approval_policy: Value,
    permission_profile: Value,
}

/// One line of a sandbox: what the agent may do in a folder.
#[derive(Deserialize)]
struct SandboxEntry {
    path: Value,
    access: String,
}

impl TurnSettings {
    /// Those of the latest turn. Codex writes them before it calls the turn's first hook.
    pub fn read(transcript: Option<&Path>) -> TurnSettings {
        let latest = transcript.and_then(|path| lines::find_last(path, |_, line| parse(line)));
        latest.unwrap_or_default()
    }

    pub fn is_plan_mode(&self) -> bool {
        self.collaboration_mode["mode"] == "plan"
    }

    /// Whether the sandbox is known to keep `folder` read-only, with no way for the agent to ask for more.
    pub fn forbids_writing(&self, folder: &Path) -> bool {
        self.approval_policy == "never" && self.may_write(folder) == Some(false)
    }

    /// The deepest entry above the folder decides, and of two for one place, the one that lets the agent write.
    fn may_write(&self, folder: &Path) -> Option<bool> {
        let entries =
            Vec::<SandboxEntry>::deserialize(&self.permission_profile["file_system"]["entries"]).ok()?;
        let mut covering = Vec::new();
        for entry in entries {
            let may_write = entry.access == "write";
            match entry.folder() {
                Some(above) if folder.starts_with(&above) => {
                    covering.push((above.components().count(), may_write))
                }
                None if may_write => return None,
                _ => {}
            }
        }
        covering.into_iter().max().map(|(_, may_write)| may_write)
    }
}

impl SandboxEntry {
    fn folder(&self) -> Option<PathBuf> {
        let named = match self.path["value"]["kind"].as_str() {
            None => PathBuf::from(self.path["path"].as_str()?),
            Some("root") => PathBuf::from("/"),
            Some("slash_tmp") => PathBuf::from("/tmp"),
            Some("tmpdir") => env::temp_dir(),
            Some(_) => return None,
        };
        Some(dunce::canonicalize(&named).unwrap_or(named))
    }
}

/// A row in an unknown form says nothing, and neither may an earlier turn's in its place.
fn parse(line: &[u8]) -> Option<TurnSettings> {
    if !is_of_kind(line, r#""type":"turn_context""#) {
        return None;
    }
    Some(serde_json::from_slice::<Row>(line).map(|row| row.payload).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(path: &str, access: &str) -> Value {
        json!({"path": {"type": "path", "path": path}, "access": access})
    }

    fn special(kind: &str, access: &str) -> Value {
        json!({"path": {"type": "special", "value": {"kind": kind}}, "access": access})
    }

    #[test]
    fn only_a_sandbox_that_is_sure_to_refuse_forbids_writing() {
        let usual = vec![special("root", "read"), at("/p", "write"), at("/p/.git", "read")];
        for (approval_policy, entries, expected) in [
            ("never", usual.clone(), true),
            ("never", vec![special("root", "read"), at("/p/inner", "write")], true),
            ("on-request", usual.clone(), false),
            ("never", [vec![at("/p/.git", "write")], usual.clone()].concat(), false),
            ("never", [vec![special("unheard_of", "write")], usual].concat(), false),
            ("never", vec![special("root", "read"), at("/p", "write")], false),
            ("never", vec![], false),
        ] {
            let settings = TurnSettings {
                approval_policy: approval_policy.into(),
                permission_profile: json!({"file_system": {"entries": entries}}),
                ..TurnSettings::default()
            };
            assert_eq!(
                settings.forbids_writing(Path::new("/p/.git")),
                expected,
                "{approval_policy} {entries:?}"
            );
        }
    }
}
