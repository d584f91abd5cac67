//! A model on loopback that follows a trial's script, in each provider's format. It refuses what
//! that provider would. It proves our logic, and nothing of how a real model behaves.

mod anthropic;
mod gemini;
mod ollama;
mod openai;
mod roles;
mod rules;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub use self::roles::Role;
use crate::upstream::{Request, Upstream, reply};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Provider {
    #[default]
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
    OpenAiResponses,
}

/// One request, whatever its format.
#[derive(Clone, Debug, Default)]
pub struct Heard {
    pub provider: Provider,
    /// It starts with the name of a role, or the model is competent.
    pub model: String,
    pub system: String,
    pub user: Vec<String>,
    pub tools: Vec<Tool>,
    /// The calls so far.
    pub steps: Vec<Step>,
    pub key: Option<String>,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub tool: String,
    pub arguments: Value,
    pub result: String,
}

#[derive(Clone, Debug)]
pub enum Move {
    Say(String),
    Calls(Vec<(String, Value)>),
    /// A call of this tool, which ends in the middle of its arguments.
    CutOff(String),
    /// A rate limit of so many seconds.
    Wait(u64),
    /// `headers` are lines that each end in CRLF.
    Http {
        status: u16,
        headers: String,
        body: Value,
    },
}

impl Move {
    pub fn say(text: impl Into<String>) -> Self {
        Self::Say(text.into())
    }

    pub fn call(tool: impl Into<String>, arguments: Value) -> Self {
        Self::Calls(vec![(tool.into(), arguments)])
    }
}

type Script = dyn Fn(&Heard) -> Move + Send + Sync;
type Spared = dyn Fn(&Heard) -> bool + Send + Sync;

#[derive(Default)]
struct State {
    heard: Vec<Heard>,
    refused: Vec<String>,
    spared: Option<Box<Spared>>,
    key: Option<String>,
}

pub struct ScriptedModel {
    url: String,
    state: Arc<Mutex<State>>,
}

impl ScriptedModel {
    /// `script` says what a competent model would do.
    pub fn start(script: impl Fn(&Heard) -> Move + Send + Sync + 'static) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Upstream::start(move |request| {
            let (status, headers, body) = answer(request, &script, &shared);
            reply(status, &format!("{headers}connection: close\r\n"), &body)
        });
        Self {
            url: server.url,
            state,
        }
    }

    /// In these talks, a role that only goes wrong at a task is competent.
    pub fn sparing(self, is_spared: impl Fn(&Heard) -> bool + Send + Sync + 'static) -> Self {
        self.state.lock().unwrap().spared = Some(Box::new(is_spared));
        self
    }

    /// Any other key is refused, and quoted.
    pub fn wanting(self, key: &str) -> Self {
        self.state.lock().unwrap().key = Some(key.into());
        self
    }

    pub fn options(&self, provider: Provider, role: Role) -> [String; 4] {
        let (name, base) = provider.name_and_base();
        let model = format!("{name}::{}", role.name());
        let url = format!("{model}={}{base}", self.url);
        ["--model".into(), model, "--model-url".into(), url]
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.state.lock().unwrap().heard.clone()
    }

    /// Why the real provider would have refused a request.
    pub fn refused(&self) -> Vec<String> {
        self.state.lock().unwrap().refused.clone()
    }
}

fn answer(request: &Request, script: &Script, state: &Mutex<State>) -> (u16, String, Value) {
    let (provider, read) = match request.path.as_str() {
        "/v1/chat/completions" => (Provider::OpenAi, openai::read_chat(request)),
        "/v1/responses" => (Provider::OpenAiResponses, openai::read_responses(request)),
        "/v1/messages" => (Provider::Anthropic, anthropic::read(request)),
        "/api/chat" => (Provider::Ollama, ollama::read(request)),
        _ => (Provider::Gemini, gemini::read(request)),
    };
    let mut state = state.lock().unwrap();
    let heard = match read {
        Ok(heard) => Heard {
            provider,
            body: request.json.to_string(),
            ..heard
        },
        Err(why) => {
            state.refused.push(format!("{provider:?}: {why}"));
            return provider.error(400, &why, 0);
        }
    };
    if state.key.is_some() && state.key != heard.key {
        let key = heard.key.unwrap_or_default();
        return provider.error(401, &format!("Incorrect API key: {key}"), 0);
    }
    let is_first =
        !(state.heard.iter()).any(|it| (it.provider, &it.model) == (provider, &heard.model));
    let is_spared = state.spared.as_ref().is_some_and(|it| it(&heard));
    state.heard.push(heard.clone());
    drop(state);
    let turn = match Role::of(&heard.model).play(script, &heard, is_first, is_spared) {
        Move::Http {
            status,
            headers,
            body,
        } => return (status, headers, body),
        Move::Wait(seconds) => return provider.error(429, "Too many requests", seconds),
        // Ollama parses the call itself, and fails.
        Move::CutOff(_) if provider == Provider::Ollama => {
            return provider.error(
                500,
                "error parsing tool call: unexpected end of JSON input",
                0,
            );
        }
        Move::CutOff(tool) => Turn::new(&heard, "", vec![(tool, json!({}))], true),
        Move::Calls(calls) => Turn::new(&heard, "", calls, false),
        Move::Say(text) => Turn::new(&heard, &text, Vec::new(), false),
    };
    let body = match provider {
        Provider::OpenAi => openai::write_chat(&turn),
        Provider::OpenAiResponses => openai::write_responses(&turn),
        Provider::Anthropic => anthropic::write(&turn),
        Provider::Gemini => gemini::write(&turn),
        Provider::Ollama => ollama::write(&turn),
    };
    (200, String::new(), body)
}

struct Turn {
    model: String,
    text: String,
    /// Each with its id.
    calls: Vec<(String, String, Value)>,
    is_cut_off: bool,
    signature: String,
    input_tokens: usize,
    output_tokens: usize,
}

impl Turn {
    fn new(heard: &Heard, text: &str, calls: Vec<(String, Value)>, is_cut_off: bool) -> Self {
        let numbered = calls.into_iter().zip(heard.steps.len()..);
        let calls = Vec::from_iter(
            numbered.map(|((tool, arguments), number)| (format!("call_{number}"), tool, arguments)),
        );
        Self {
            model: heard.model.clone(),
            text: text.into(),
            is_cut_off,
            signature: signature(heard.steps.len()),
            input_tokens: heard.body.len() / 4,
            output_tokens: 1 + text.len() / 4 + 20 * calls.len(),
            calls,
        }
    }
}

/// What stands for the thoughts before a call, after so many others.
fn signature(steps: usize) -> String {
    format!("c2lnbmVk{steps:04}")
}

impl Provider {
    pub const ALL: [Self; 5] = [
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::Ollama,
        Self::OpenAiResponses,
    ];

    fn name_and_base(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("openai", "/v1/"),
            Self::OpenAiResponses => ("openai-responses", "/v1/"),
            Self::Anthropic => ("anthropic", "/v1/"),
            Self::Gemini => ("gemini", "/v1beta/"),
            Self::Ollama => ("ollama", "/"),
        }
    }

    fn error(self, status: u16, message: &str, wait: u64) -> (u16, String, Value) {
        let body = match self {
            Self::OpenAi | Self::OpenAiResponses => openai::error(status, message),
            Self::Anthropic => anthropic::error(status, message),
            Self::Gemini => return gemini::error(status, message, wait),
            Self::Ollama => json!({"error": message}),
        };
        let header = (status == 429).then(|| format!("retry-after: {wait}\r\n"));
        (status, header.unwrap_or_default(), body)
    }
}
