//! JUnit XML that fits the schema of Jenkins' xUnit plugin, which refuses a file that does not.

use anyhow::Result;
use quick_junit::Report;

/// The schema also allows properties only on a suite, and not on a test case.
pub(crate) fn xml(report: &Report) -> Result<String> {
    // The library always counts the skips on the root, where the schema has no such attribute.
    let on_the_root = format!(" skipped=\"{}\"", report.skipped);
    Ok(report.to_string()?.replacen(&on_the_root, "", 1))
}
