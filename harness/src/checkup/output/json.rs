//! The report as JSON.

use anyhow::Result;

use crate::base::text::printable_json;
use crate::checkup::digest::Digest;

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let json = serde_json::to_string_pretty(&digest.report)?;
    Ok(printable_json(&format!("{json}\n")).into_owned())
}
