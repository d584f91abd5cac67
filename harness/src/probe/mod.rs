//! `coldconnect probe URL`: one visit by the reference probe.

use std::process::ExitCode;

use anyhow::Result;
use coldconnect_golden::Severity;
use coldconnect_probe::{Options, probe, render_text};

use crate::base::console::print_plain;
use crate::base::exit::UNFINISHED;
use crate::base::runtime::on_one_thread;
use crate::base::text::printable_json;
use crate::output::crawl_line::is_about_our_side;

pub(crate) fn execute(
    options: &Options,
    is_text: bool,
    fail_on: Option<Severity>,
) -> Result<ExitCode> {
    let report = on_one_thread(async { Ok(probe(options).await?) })?;
    let text = if is_text {
        render_text(&report)
    } else {
        printable_json(&serde_json::to_string_pretty(&report)?).into_owned()
    };
    print_plain(&format!("{}\n", text.trim_end()))?;
    if (report.findings.iter()).any(|finding| is_about_our_side(&finding.code)) {
        return Ok(ExitCode::from(UNFINISHED));
    }
    let fails = fail_on.is_some() && report.gravest() >= fail_on;
    Ok(ExitCode::from(u8::from(fails)))
}
