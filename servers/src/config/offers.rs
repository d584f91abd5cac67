use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Config;
use super::check::{Checked, require};

/// What the server offers besides plain tools. All of it is correct, and off by default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Offers {
    /// Two texts and an image under `garden://`, on two pages, and the template `garden://plots/{plot}`.
    pub resources: bool,
    /// `plan_bed`, with a required and an optional argument, and `garden_tour`, with every kind of content.
    pub prompts: bool,
    /// Values for the arguments of the prompts and of the template.
    pub completions: bool,
    /// A call sends a log message, if the client has asked for those.
    pub logging: bool,
    /// A call reports its progress, if it has a `progressToken`.
    pub progress: bool,
    /// A GET in a session opens a stream that stays silent.
    pub get_stream: bool,
    /// `subscriptions/listen` opens a stream. It needs revision 2026-07-28.
    pub subscriptions: bool,
    /// `get_forecast`, whose inputs `region` and `days` are marked with `x-mcp-header`.
    pub header_tool: bool,
    /// One tool for each kind of input. In revision 2026-07-28 it asks under the key `question`, or
    /// answers -32021 to a client without the capability. In earlier ones it answers at once.
    pub input: Vec<Input>,
    /// The tasks extension, with ids of this kind. In revision 2026-07-28, `count_harvest` runs as a
    /// task for a client that declares the extension, and shows a form if the client has those too.
    pub tasks: Option<TaskIds>,
    /// `show_garden_map`, whose MCP App is `ui://garden/map.html`.
    pub app: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Input {
    /// `find_free_plot` asks with a form.
    Form,
    /// `get_seed_prices` sends the user to a URL.
    Url,
    /// `get_season_summary` asks the model.
    Sampling,
    /// `get_sowing_advice` asks the model, and offers it a tool.
    SamplingTools,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TaskIds {
    Random,
    /// 1, 2, 3 and so on, which anyone can guess.
    Counted,
}

/// A tool that comes with an offer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OfferedTool {
    Header,
    Input(Input),
    Task,
    App,
}

impl OfferedTool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "get_forecast",
            Self::Input(Input::Form) => "find_free_plot",
            Self::Input(Input::Url) => "get_seed_prices",
            Self::Input(Input::Sampling) => "get_season_summary",
            Self::Input(Input::SamplingTools) => "get_sowing_advice",
            Self::Task => "count_harvest",
            Self::App => "show_garden_map",
        }
    }
}

impl Offers {
    pub fn are_none(&self) -> bool {
        *self == Self::default()
    }

    pub fn tools(&self) -> impl Iterator<Item = OfferedTool> {
        (self.header_tool.then_some(OfferedTool::Header).into_iter())
            .chain(self.input.iter().copied().map(OfferedTool::Input))
            .chain(self.tasks.map(|_| OfferedTool::Task))
            .chain(self.app.then_some(OfferedTool::App))
    }

    pub(super) fn mended(&self) -> Self {
        Self {
            tasks: self.tasks.map(|_| TaskIds::Random),
            ..self.clone()
        }
    }

    /// An offer that no request can meet would only look as if it were tested.
    pub(super) fn check(&self, config: &Config) -> Checked {
        let transport = &config.transport;
        let only_stateless = [
            ("offers.subscriptions", self.subscriptions),
            ("offers.input", !self.input.is_empty()),
            ("offers.tasks", self.tasks.is_some()),
        ];
        let is_stateless = transport.stateless_versions().next().is_some();
        for (path, is_on) in only_stateless {
            let message = "needs 2026-07-28 in transport.versions";
            require(!is_on || is_stateless, path, message)?;
        }
        require(
            !self.get_stream || transport.session_versions().next().is_some(),
            "offers.get_stream",
            "needs a revision before 2026-07-28 in transport.versions",
        )?;
        require(
            !self.completions || self.resources || self.prompts,
            "offers.completions",
            "needs offers.resources or offers.prompts",
        )?;
        for tool in self.tools() {
            let named = config.extra_tool_names().filter(|it| *it == tool.name());
            let message = format!("two tools would have the name {}", tool.name());
            require(named.count() == 1, "offers", message)?;
        }
        Ok(())
    }
}
