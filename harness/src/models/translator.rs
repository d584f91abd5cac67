//! `genai` writes each provider's requests and reads its replies, and `Exchange` carries them.
//!
//! The crate offers those two steps only around a request of its own, whose reply it reads without
//! a limit and whose body we could not amend. So that request goes to a port of this process.

use std::io;
use std::net::Ipv4Addr;

use coldconnect_probe::assistant::Failure;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Headers, ModelIden, ServiceTarget};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::provider::Format;
use crate::base::http::plain_client;

pub(super) struct Translator {
    client: Client,
    model: ModelIden,
}

impl Translator {
    pub fn new(format: Format, model: &str) -> anyhow::Result<Self> {
        let kind = match format {
            Format::Chat => AdapterKind::OpenAI,
            Format::Responses => AdapterKind::OpenAIResp,
            Format::Anthropic => AdapterKind::Anthropic,
            Format::Gemini => AdapterKind::Gemini,
            Format::Ollama => AdapterKind::Ollama,
        };
        let http = plain_client()?.no_proxy().build()?;
        Ok(Self {
            client: Client::builder().with_reqwest(http).build()?,
            // Without the dot, it takes the end of a name such as `qwen-max` for a setting.
            model: ModelIden::new(kind, format!("{model}.")),
        })
    }

    /// `send` is given the request's body, and gives that of the reply.
    pub async fn around<F>(
        &self,
        request: ChatRequest,
        options: &ChatOptions,
        send: impl FnOnce(Value) -> F,
    ) -> Result<ChatResponse, Failure>
    where
        F: Future<Output = Result<Value, Failure>>,
    {
        let local =
            |error: io::Error| Failure::Unreachable(format!("this machine's loopback: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .map_err(local)?;
        // No other program on the machine may slip in a request, which would be sent with the key.
        let path = secret_path().map_err(local)?;
        let url = format!("http://{}{path}", listener.local_addr().map_err(local)?);
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(url.clone()),
            auth: AuthData::RequestOverride {
                url,
                headers: Headers::default(),
            },
            model: self.model.clone(),
        };
        let translate = async {
            let response = self.client.exec_chat(target, request, Some(options)).await;
            response.map_err(|_| Failure::BadReply("it is not in this provider's format".into()))
        };
        let carry = async {
            let (mut stream, body) = receive(&listener, &path).await.map_err(local)?;
            let reply = send(body).await?.to_string();
            let whole = format!(
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{reply}",
                reply.len()
            );
            stream.write_all(whole.as_bytes()).await.map_err(local)
        };
        Ok(tokio::try_join!(carry, translate)?.1)
    }
}

fn secret_path() -> io::Result<String> {
    let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
    let random = random.map_err(|_| io::Error::other("no random numbers"))?;
    Ok(format!("/{:x}/", u128::from_le_bytes(random.expose())))
}

async fn receive(listener: &TcpListener, path: &str) -> io::Result<(TcpStream, Value)> {
    let mut stream = BufReader::new(listener.accept().await?.0);
    let expected = format!("POST {path} ");
    let mut start = vec![0; expected.len()];
    stream.read_exact(&mut start).await?;
    if start != expected.as_bytes() {
        return Err(io::Error::other("another program connected"));
    }
    let (mut line, mut length) = (String::new(), 0);
    while stream.read_line(&mut line).await? > "\r\n".len() {
        if let Some(number) = line.strip_prefix("content-length:") {
            length = number.trim().parse().map_err(io::Error::other)?;
        }
        line.clear();
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await?;
    Ok((stream.into_inner(), serde_json::from_slice(&body)?))
}
