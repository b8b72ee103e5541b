//! The `test` script of a package.json, made to run once.

use serde_json::Value;

use super::Folder;

const MANAGERS: &[(&str, &[&str])] = &[
    ("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    ("yarn", &["yarn.lock"]),
    ("bun", &["bun.lock", "bun.lockb"]),
    ("npm", &["package-lock.json"]),
];

pub fn test_script(folder: &Folder) -> Option<String> {
    let package: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
    package.pointer("/scripts/test")?.as_str().filter(|script| !is_placeholder(script))?;
    let manager = manager(folder, &package);
    // `bun test` is bun's own runner, not the script.
    Some(if manager == "bun" { "bun run test".to_owned() } else { format!("{manager} test") })
}

/// A script that only talks, such as the one `npm init` writes.
fn is_placeholder(script: &str) -> bool {
    script.contains("no test specified") || script.trim().is_empty()
}

fn manager(folder: &Folder, package: &Value) -> &'static str {
    let declared =
        package.get("packageManager").and_then(Value::as_str).and_then(|pin| pin.split('@').next());
    MANAGERS
        .iter()
        .find(|(name, _)| declared == Some(name))
        .or_else(|| MANAGERS.iter().find(|(_, lock_files)| folder.has_any(lock_files)))
        .map_or("npm", |(name, _)| name)
}
