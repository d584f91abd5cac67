//! A request, before the transport has seen it.

use std::time::Duration;

use http::Method;
use http::header::{ACCEPT, HeaderMap, HeaderValue};

use super::reply::StreamUntil;

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Option<String>,
    pub until: StreamUntil,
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
}

impl Request {
    pub fn new(method: Method, headers: HeaderMap, until: StreamUntil) -> Self {
        Self {
            method,
            headers,
            body: None,
            until,
            rpc: None,
            is_signed: false,
            asks_for_secrets: false,
            expects_refusal: false,
            is_an_experiment: false,
            patience: None,
        }
    }

    pub fn get(accept: &'static str, until: StreamUntil) -> Self {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        Self::new(Method::GET, headers, until)
    }
}
