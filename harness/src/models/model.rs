//! A talk as `genai` takes it, and its answer as a turn.

use coldconnect_probe::Portable;
use coldconnect_probe::assistant::{
    Answer, Assistant, Call, Failure, Message, Offer, Talk, Tokens, Turn,
};
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatResponse, ContentPart, MessageContent, StopReason,
    Tool, ToolResponse,
};
use serde_json::{Map, Value};

use super::endpoint::Endpoint;
use super::exchange::Exchange;
use super::provider::Format;
use super::translator::Translator;

/// For a tool of one of these names, `genai` would switch on the provider's own, outside any guard.
const PROVIDERS_TOOLS: [&str; 5] = [
    "web_search",
    "googleSearch",
    "googleSearchRetrieval",
    "codeExecution",
    "urlContext",
];
/// A shorter key is a stand-in such as `none`, and to hide it would spoil a report.
const SHORTEST_KEY: usize = 6;
/// Ollama loads a model again whenever the size of its context changes.
const SMALLEST_CONTEXT: u64 = 16 << 10;

pub(super) struct Model {
    exchange: Exchange,
    translator: Translator,
    host: String,
}

impl Assistant for Model {
    fn name(&self) -> &str {
        &self.exchange.endpoint.name
    }

    fn host(&self) -> &str {
        &self.host
    }

    fn key(&self) -> Option<&str> {
        (self.exchange.endpoint.key.as_deref()).filter(|it| it.len() >= SHORTEST_KEY)
    }

    fn answer<'a>(&'a self, talk: &'a Talk) -> Answer<'a> {
        Box::pin(async move {
            let tools = Portable::new(&talk.tools, &PROVIDERS_TOOLS);
            let request = self.request(talk, &tools.offers);
            let bytes = serde_json::to_vec(&request).map_or(0, |it| it.len());
            let input = Tokens::estimate(bytes);
            let options = ChatOptions::default().with_max_tokens(talk.max_tokens);
            // Twice the estimate, as JSON takes more tokens than prose does.
            let context = 2 * input + u64::from(talk.max_tokens);
            let send = |body| self.send(body, context);
            let response = self.translator.around(request, &options, send).await?;
            self.turn(response, &tools, input)
        })
    }
}

impl Model {
    pub fn at(endpoint: Endpoint) -> anyhow::Result<Self> {
        let name = endpoint.url.host_str().unwrap_or_default();
        let host = match endpoint.url.port_or_known_default() {
            Some(443) | None => name.to_owned(),
            Some(port) => format!("{name}:{port}"),
        };
        Ok(Self {
            translator: Translator::new(endpoint.format, &endpoint.model)?,
            exchange: Exchange::new(endpoint)?,
            host,
        })
    }

    fn format(&self) -> Format {
        self.exchange.endpoint.format
    }

    fn request(&self, talk: &Talk, offers: &[Offer]) -> ChatRequest {
        let (mut messages, mut said) = (Vec::new(), MessageContent::default());
        for message in &talk.messages {
            match message {
                Message::User(text) => messages.push(ChatMessage::user(text)),
                Message::Model(turn) => {
                    said = serde_json::from_value(turn.opaque.clone())
                        .unwrap_or_else(|_| turn.text.as_str().into());
                    // Providers refuse a message that says nothing, though they send such.
                    if !turn.text.trim().is_empty() || !turn.calls.is_empty() {
                        messages.push(ChatMessage::assistant(said.clone()));
                    }
                }
                Message::Results(texts) => {
                    let calls = said.tool_calls().into_iter().zip(texts);
                    let results =
                        calls.map(|(call, text)| ToolResponse::from_tool_call(call, text));
                    match self.format() {
                        Format::Ollama => messages.extend(results.map(ChatMessage::tool)),
                        _ => messages.push(ChatMessage::tool(Vec::from_iter(results))),
                    }
                }
            }
        }
        let tool = |offer: &Offer| {
            let mut tool = Tool::new(&offer.name)
                .with_description(&offer.description)
                .with_schema(offer.schema.clone());
            // That API would otherwise make the model fill in each optional input.
            tool.strict = (self.format() == Format::Responses).then_some(false);
            tool
        };
        let mut request = ChatRequest::new(messages);
        request.system = Some(talk.system.clone()).filter(|it| !it.is_empty());
        request.tools = (!offers.is_empty()).then(|| offers.iter().map(tool).collect());
        request
    }

    async fn send(&self, mut body: Value, context: u64) -> Result<Value, Failure> {
        if self.format() != Format::Gemini {
            body["model"] = self.exchange.endpoint.model.as_str().into();
        }
        // Ollama silently drops what its context does not hold, and the tools would get the blame.
        if self.format() == Format::Ollama {
            body["options"]["num_ctx"] = context.max(SMALLEST_CONTEXT).next_power_of_two().into();
            body["truncate"] = false.into();
        }
        let mut reply = self.exchange.post(&body).await?;
        // OpenAI's formats hold the arguments as text, which is empty at some servers for none.
        for (list, place) in [
            ("/choices/0/message/tool_calls", "/function/arguments"),
            ("/output", "/arguments"),
        ] {
            let calls = reply
                .pointer_mut(list)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            for arguments in calls.filter_map(|call| call.pointer_mut(place)) {
                match arguments.as_str().map(str::trim) {
                    Some("") => *arguments = "{}".into(),
                    Some(text) if serde_json::from_str::<Value>(text).is_err() => {
                        return Err(Failure::BrokenCall);
                    }
                    _ => {}
                }
            }
        }
        // Whoever names its thoughts `reasoning` does not take them back as `reasoning_content`.
        if let Some(Value::Object(message)) = reply.pointer_mut("/choices/0/message") {
            message.shift_remove("reasoning");
        }
        Ok(reply)
    }

    fn turn(&self, response: ChatResponse, tools: &Portable, input: u64) -> Result<Turn, Failure> {
        let is_cut_off = match &response.stop_reason {
            Some(StopReason::ContentFilter(why)) => {
                return Err(Failure::Rejected(format!(
                    "it stopped the answer for {}",
                    self.exchange.quote(why)
                )));
            }
            Some(reason) if reason.raw() == "MALFORMED_FUNCTION_CALL" => {
                return Err(Failure::BrokenCall);
            }
            Some(reason) => reason.is_max_tokens(),
            None if response.content.is_empty() => {
                return Err(Failure::BadReply("it holds no answer".into()));
            }
            None => false,
        };
        let mut calls = Vec::new();
        for call in response.content.tool_calls() {
            let arguments = match &call.fn_arguments {
                // A provider may close the JSON of a call that it has cut off.
                _ if is_cut_off => return Err(Failure::BrokenCall),
                Value::Object(arguments) => arguments.clone(),
                Value::Null => Map::new(),
                _ => return Err(Failure::BrokenCall),
            };
            let tool = call.fn_name.clone();
            calls.push(tools.restore(Call { tool, arguments }));
        }
        let counted = |count: Option<i32>| u64::try_from(count?).ok().filter(|it| *it > 0);
        let tokens = Tokens {
            input: counted(response.usage.prompt_tokens).unwrap_or(input),
            output: counted(response.usage.completion_tokens)
                .unwrap_or_else(|| Tokens::estimate(response.content.size())),
        };
        let text = response.content.texts().join("\n");
        let mut parts = response.content.into_parts();
        parts.retain(|part| !matches!(part, ContentPart::Text(text) if text.trim().is_empty()));
        if self.format() == Format::Chat {
            parts.extend(
                response
                    .reasoning_content
                    .map(ContentPart::ReasoningContent),
            );
        }
        let opaque = serde_json::to_value(parts).unwrap_or_default();
        Ok(Turn {
            text,
            calls,
            tokens,
            is_cut_off,
            opaque,
        })
    }
}
