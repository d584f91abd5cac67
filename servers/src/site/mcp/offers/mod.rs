//! What a server offers besides plain tools.

mod completion;
mod input;
mod notifications;
mod prompts;
mod resources;
mod tasks;

use serde_json::{Value, json};

pub(super) use self::notifications::{hears_info, is_a_level};
pub(in crate::site) use self::tasks::Tasks;
use super::stateless::{self, CAPABILITIES_KEY, MISSING_CAPABILITY};
use super::{Failure, INVALID_PARAMS};
use crate::config::offers::OfferedTool;
use crate::site::Site;
use crate::site::incoming::Incoming;

/// A PNG of one pixel.
const IMAGE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

impl Site {
    pub(super) fn declare_offers(&self, capabilities: &mut Value, request: &Incoming) {
        let offers = &self.config.offers;
        let plain = [
            ("resources", offers.resources || offers.app),
            ("prompts", offers.prompts),
            ("completions", offers.completions),
        ];
        for (name, _) in plain.into_iter().filter(|(_, is_on)| *is_on) {
            capabilities[name] = json!({});
        }
        if !stateless::is_meant(request) {
            return;
        }
        if offers.subscriptions {
            capabilities["tools"]["listChanged"] = true.into();
        }
        if offers.tasks.is_some() {
            capabilities["extensions"][tasks::EXTENSION] = json!({});
        }
        if offers.app {
            capabilities["extensions"]["io.modelcontextprotocol/ui"] = json!({});
        }
    }

    /// None if the method belongs to no offer of this server.
    pub(super) fn run_offer(&self, request: &Incoming) -> Option<Result<Value, Failure>> {
        let offers = &self.config.offers;
        let has_resources = offers.resources || offers.app;
        let has_tasks = offers.tasks.is_some() && stateless::is_meant(request);
        Some(match request.rpc_method()? {
            "resources/list" if has_resources => self.list_resources(request),
            "resources/templates/list" if has_resources => self.list_templates(request),
            "resources/read" if has_resources => self.read_resource(request),
            "prompts/list" if offers.prompts => prompts::list(request),
            "prompts/get" if offers.prompts => prompts::get(request),
            "completion/complete" if offers.completions => self.complete(request),
            "tasks/get" | "tasks/update" | "tasks/cancel" if has_tasks => self.on_task(request),
            _ => return None,
        })
    }

    /// What a call gets in revision 2026-07-28, where its `result` may have to wait. In the earlier
    /// revisions the same tools do without input, and answer at once.
    pub(super) fn put_off_call(&self, request: &Incoming, result: Value) -> Result<Value, Failure> {
        let name = &request.json["params"]["name"];
        let tool = self.config.offers.tools().find(|it| name == it.name());
        match tool.filter(|_| result["isError"] != true) {
            Some(OfferedTool::Input(kind)) => self.ask_first(kind, request, result),
            Some(OfferedTool::Task) => Ok(self.start_task(request, result)),
            _ => Ok(result),
        }
    }
}

/// Whether the request declares all of `wanted`, which has the shape of a client's capabilities.
fn declares(request: &Incoming, wanted: &Value) -> bool {
    fn covers(declared: &Value, wanted: &Value) -> bool {
        let mut parts = wanted.as_object().into_iter().flatten();
        declared.is_object() && parts.all(|(name, part)| covers(&declared[name], part))
    }
    let mut declared = request.json["params"]["_meta"][CAPABILITIES_KEY].clone();
    // An elicitation capability that names no mode means forms.
    if declared["elicitation"] == json!({}) {
        declared["elicitation"]["form"] = json!({});
    }
    request.is_waived || covers(&declared, wanted)
}

fn need(request: &Incoming, wanted: &Value) -> Result<(), Failure> {
    match declares(request, wanted) {
        true => Ok(()),
        false => Err(Failure {
            data: Some(json!({ "requiredCapabilities": wanted })),
            ..Failure::new(MISSING_CAPABILITY, "Missing required client capability")
        }),
    }
}

/// For a list of one page, which gives out no cursor.
fn refuse_a_cursor(request: &Incoming) -> Result<(), Failure> {
    match request.json["params"]["cursor"] {
        Value::Null => Ok(()),
        _ => Err(Failure::new(INVALID_PARAMS, "Invalid cursor")),
    }
}
