//! The report, with what the baseline and the gate made of it.

use anyhow::Result;
use serde_json::json;

use crate::base::text::printable_json;
use crate::commands::check::digest::Digest;

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let mut report = serde_json::to_value(&digest.checkup)?;
    for (place, excuse) in digest.excuses.iter().enumerate() {
        if let Some(reason) = excuse {
            report["findings"][place]["known"] = json!(reason);
        }
    }
    if !digest.stale.is_empty() {
        report["stale_in_baseline"] = json!(digest.stale);
    }
    if let Some(gate) = &digest.gate {
        report["gate"] = json!(gate);
    }
    Ok(printable_json(&format!("{report:#}\n")).into_owned())
}
