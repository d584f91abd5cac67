//! A request, before the transport has seen it.

use std::time::Duration;

use http::Method;
use http::header::{ACCEPT, HeaderMap, HeaderValue};

use serde_json::Value;

use super::reply::StreamUntil;

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Option<String>,
    /// That of its JSON-RPC message, or null.
    pub id: Value,
    pub until: StreamUntil,
    /// A stream is read on from there, until it ends or falls quiet.
    pub lingers: bool,
    /// The JSON-RPC method that it carries, or whose reply it waits for.
    pub rpc: Option<&'static str>,
    /// Whether the transport adds the user's credentials, where it goes to their owner.
    pub is_signed: bool,
    /// Its reply may give out a token or a client secret.
    pub asks_for_secrets: bool,
    /// It is wrong on purpose, so that a refusal is no error of the server's.
    pub expects_refusal: bool,
    /// Its sender says what a lost session means.
    pub is_an_experiment: bool,
    /// How long to wait for its reply, where that is shorter than the timeout.
    pub patience: Option<Duration>,
    /// The server need not speak its revision, so the reply is held to none of that revision's rules.
    pub is_a_guess: bool,
    /// The server may lack its method or its subject, and say so with 404.
    pub may_be_unknown: bool,
    /// Its place in the log, if it has been sent ahead.
    pub ahead: Option<usize>,
}

impl Request {
    pub fn new(method: Method, headers: HeaderMap, until: StreamUntil) -> Self {
        Self {
            method,
            headers,
            body: None,
            id: Value::Null,
            until,
            lingers: false,
            is_a_guess: false,
            may_be_unknown: false,
            ahead: None,
            rpc: None,
            is_signed: false,
            asks_for_secrets: false,
            expects_refusal: false,
            is_an_experiment: false,
            patience: None,
        }
    }

    /// Whether it opens a stream on which a server may well stay silent.
    pub fn only_listens(&self) -> bool {
        self.until == StreamUntil::Question
            || self.lingers && self.until != StreamUntil::RpcResponse
    }

    /// Null where the body is no JSON.
    pub fn message(&self) -> Value {
        serde_json::from_str(self.body.as_deref().unwrap_or_default()).unwrap_or_default()
    }

    pub fn carry(&mut self, message: &Value) {
        (self.body, self.id) = (Some(message.to_string()), message["id"].clone());
    }

    /// Changes the parameters of its message.
    pub fn with(mut self, change: impl FnOnce(&mut Value)) -> Self {
        let mut message = self.message();
        change(&mut message["params"]);
        self.carry(&message);
        self
    }

    pub fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    /// Whether they ask the same, under whichever ids.
    pub fn is_like(&self, other: &Self) -> bool {
        fn after_the_id(request: &Request) -> Option<&str> {
            Some(request.body.as_ref()?.split_once(r#""method""#)?.1)
        }
        after_the_id(self) == after_the_id(other)
            && (&self.method, &self.headers) == (&other.method, &other.headers)
            && (self.is_signed, self.expects_refusal) == (other.is_signed, other.expects_refusal)
    }

    pub fn get(accept: &'static str, until: StreamUntil) -> Self {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        Self::new(Method::GET, headers, until)
    }
}
