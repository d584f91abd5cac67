//! `--html`: what `templates/check.html` shows.

use anyhow::Result;
use serde_json::json;

use super::cases::{FULL, blocks, sentence};
use crate::checkup::digest::{Digest, NO_PROMISE};
use crate::output::page;

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let blocks: Vec<_> = digest.causes.iter().map(|it| blocks(it, FULL)).collect();
    let values = json!({
        "check": digest,
        "blocks": blocks,
        "verdict": digest.gate.as_ref().map(|it| it.sentence()).or(digest.shortfall.map(sentence)),
        "no_promise": NO_PROMISE,
    });
    page::render(
        "check.html",
        include_str!("../../../templates/check.html"),
        values,
    )
}
