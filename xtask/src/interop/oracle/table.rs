//! What each SDK did on each server. The reference probe embeds the file.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use crate::workspace::root;

pub const FILE: &str = "reference/data/sdks.tsv";
pub const STOPS: &str = "stops";
pub const WORKS: &str = "works";
/// The SDK does not speak the server's revision.
pub const NOT_TRIED: &str = "-";

pub struct Table {
    pub sdks: Vec<String>,
    pub rows: BTreeMap<String, Vec<String>>,
}

impl Table {
    pub fn read() -> Result<Self> {
        let text = fs::read_to_string(root().join(FILE)).context(FILE)?;
        let mut lines = text.lines().map(|line| {
            let mut cells = line.split('\t').map(String::from);
            (cells.next().unwrap_or_default(), cells.collect())
        });
        Ok(Self {
            sdks: lines.next().context(FILE)?.1,
            rows: lines.collect(),
        })
    }

    pub fn write(&self) -> Result<()> {
        let rows = self.rows.iter().map(|(name, cells)| (&**name, cells));
        let lines = [("change", &self.sdks)].into_iter().chain(rows);
        let text =
            String::from_iter(lines.map(|(name, cells)| format!("{name}\t{}\n", cells.join("\t"))));
        fs::write(root().join(FILE), text).context(FILE)
    }

    /// The SDKs that the server stops, sorted. None if it has no row.
    pub fn stops(&self, server: &str) -> Option<Vec<&str>> {
        let cells = self.sdks.iter().zip(self.rows.get(server)?);
        let mut stops = Vec::from_iter(
            cells
                .filter(|(_, cell)| *cell == STOPS)
                .map(|(sdk, _)| &**sdk),
        );
        stops.sort_unstable();
        Some(stops)
    }
}
