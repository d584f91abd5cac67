//! All that a verdict rests on. It can be stored, and judged again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use coldconnect_servers::{PROVEN_DOMAIN, Record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::claims::OnTwin;
use super::reading::MOST_REPORT_BYTES;
use super::{Control, Ending, Given};

/// Nothing here is redacted: pass it through a `Redactor` before it is shown or stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Visit {
    /// The URL that the program was given, as it was written.
    pub url: String,
    pub domain: String,
    /// What the scenario's placeholders stood for.
    pub values: BTreeMap<String, String>,
    pub start: Timestamp,
    pub end: Timestamp,
    /// None if the harness did not start the program.
    pub ending: Option<Ending>,
    /// The arguments of each start of the browser.
    pub browser: Vec<String>,
    pub output: Printed,
    /// The end of standard error.
    pub stderr: String,
    pub record: Record,
    /// Whether the same program did each of these on a healthy server, where that was tried.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub controls: BTreeMap<Control, bool>,
    /// Whether the same client completed the scenario's healthy twin, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin: Option<bool>,
    /// What the same tester made of the scenario's clean twin, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_twin: Option<OnTwin>,
    /// What the program itself printed, where `output` is what an adapter made of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unadapted: Option<Printed>,
    /// How far a reported time may be off, where the user has said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_tolerance: Option<Duration>,
    #[serde(skip)]
    pub given: Arc<Given>,
}

/// Standard output or the file `{report}`, or what an adapter made of that.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Printed {
    Text(String),
    /// The bytes stay out of a stored visit, where no secret could be found in them.
    NotUtf8 {
        from_byte: usize,
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    TooLarge,
    /// Why there is none.
    Lost(String),
}

impl Visit {
    /// A visit by a program that the harness did not start, as far as it has come.
    pub fn under_way(url: &str, record: Record) -> Self {
        let now = Timestamp::now();
        Self {
            url: url.to_owned(),
            domain: PROVEN_DOMAIN.to_owned(),
            values: BTreeMap::new(),
            start: now,
            end: now,
            ending: None,
            browser: Vec::new(),
            output: Printed::Text(String::new()),
            stderr: String::new(),
            record,
            controls: BTreeMap::new(),
            twin: None,
            on_twin: None,
            unadapted: None,
            clock_tolerance: None,
            given: Arc::default(),
        }
    }

    /// Whether any request came to the endpoint's host. A launcher's downloads go elsewhere.
    pub fn has_arrived(&self) -> bool {
        let host = |url: &str| Url::parse(url).ok()?.host().map(|host| host.to_owned());
        (self.record.exchanges.iter()).any(|exchange| host(&exchange.url) == host(&self.url))
    }

    /// Such as `exited with code 2`.
    pub fn how_it_ended(&self) -> String {
        self.ending
            .map_or("is still running".into(), |ending| ending.to_string())
    }
}

impl Printed {
    pub fn new(bytes: Vec<u8>, has_overflowed: bool) -> Self {
        match String::from_utf8(bytes) {
            _ if has_overflowed => Self::TooLarge,
            Ok(text) => Self::Text(text),
            Err(error) => Self::NotUtf8 {
                from_byte: error.utf8_error().valid_up_to(),
                bytes: error.into_bytes(),
            },
        }
    }

    /// None if nothing was kept.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::NotUtf8 { bytes, .. } => Some(bytes),
            Self::TooLarge | Self::Lost(_) => None,
        }
    }

    /// Whatever was kept, fit to be shown.
    pub fn lossy(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes().unwrap_or_default())
    }

    /// The text, or why there is none.
    pub fn text(&self) -> Result<&str, String> {
        match self {
            Self::Text(text) => Ok(text.trim_start_matches('\u{feff}')),
            Self::NotUtf8 { from_byte, .. } => {
                Err(format!("the output is not UTF-8, from byte {from_byte}"))
            }
            Self::TooLarge => Err(format!(
                "the output is larger than the limit of {} MiB",
                MOST_REPORT_BYTES >> 20
            )),
            Self::Lost(cause) => Err(cause.clone()),
        }
    }
}
