//! Values for the arguments of prompts and templates.

use serde_json::{Value, json};

use super::prompts::{PLAN, TOUR};
use super::resources::{PLOTS, TEMPLATE};
use crate::site::Site;
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS};

impl Site {
    pub(super) fn complete(&self, request: &Incoming) -> Result<Value, Failure> {
        let values = (self.suggestions(&request.json["params"]))
            .or(request.is_waived.then(Vec::new))
            .ok_or_else(|| {
                let message =
                    "Invalid completion: give a known ref, and an argument with a name and a value";
                Failure::new(INVALID_PARAMS, message)
            })?;
        Ok(json!({ "completion": { "total": values.len(), "values": values, "hasMore": false } }))
    }

    fn suggestions(&self, params: &Value) -> Option<Vec<&'static str>> {
        let offers = &self.config.offers;
        let (reference, argument) = (&params["ref"], &params["argument"]);
        let owner = match reference["type"].as_str()? {
            "ref/prompt" if offers.prompts => reference["name"].as_str()?,
            "ref/resource" if offers.resources => reference["uri"].as_str()?,
            _ => return None,
        };
        let all: &[&'static str] = match (owner, argument["name"].as_str()?) {
            (PLAN, "crop") => &["beans", "beetroot", "leeks"],
            (PLAN, "season") => &["spring", "summer", "autumn"],
            (TEMPLATE, "plot") => &PLOTS,
            (PLAN | TOUR | TEMPLATE, _) => &[],
            _ => return None,
        };
        let typed = argument["value"].as_str()?;
        Some(Vec::from_iter(
            all.iter().copied().filter(|it| it.starts_with(typed)),
        ))
    }
}
