//! The file of approved findings.

use serde::{Deserialize, Serialize};

use super::common::ObjectionV1;
use super::{FORMAT_VERSION, Versioned, Wire};
use crate::gates::Objection;

#[derive(Serialize, Deserialize)]
struct ApprovalsV1 {
    version: u64,
    findings: Vec<ObjectionV1>,
}

pub fn encode(findings: &[Objection]) -> serde_json::Result<Vec<u8>> {
    let findings = findings.iter().map(Wire::store).collect();
    let mut bytes = serde_json::to_vec_pretty(&ApprovalsV1 { version: FORMAT_VERSION, findings })?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// `None` if the file is damaged. The error is the version of a newer ralph.
pub fn decode(bytes: &[u8]) -> Result<Option<Vec<Objection>>, u64> {
    match serde_json::from_slice(bytes) {
        Ok(Versioned { version }) if version > FORMAT_VERSION => Err(version),
        _ => Ok(serde_json::from_slice(bytes).ok().map(|stored: ApprovalsV1| stored.findings.load())),
    }
}
