//! A small development server on loopback, whose replies a trial writes.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null if the body is not JSON.
    pub json: Value,
}

pub struct Upstream {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Upstream {
    /// `answer` gives a whole reply. The connection is never closed from this end.
    pub fn start(answer: impl Fn(&Request) -> String + Send + Sync + 'static) -> Self {
        let answer = Arc::new(answer);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = upstream.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    stream.write_all(answer(&request).as_bytes()).ok()?;
                    io::copy(&mut stream, &mut io::sink()).ok()
                });
            }
        });
        upstream
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = (&mut reader).lines().map_while(Result::ok);
    let path = head.next()?.split(' ').nth(1)?.to_owned();
    let pair = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = head.map_while(pair).collect();
    let length = headers
        .get("content-length")
        .map_or(Ok(0), |length| length.parse())
        .ok()?;
    let json = serde_json::from_reader(reader.take(length)).unwrap_or_default();
    Some(Request {
        path,
        headers,
        json,
    })
}

/// `headers` are lines that each end in CRLF.
pub fn reply(status: u16, headers: &str, body: &Value) -> String {
    let body = if body.is_null() {
        String::new()
    } else {
        body.to_string()
    };
    format!(
        "HTTP/1.1 {status} \r\n{headers}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}
