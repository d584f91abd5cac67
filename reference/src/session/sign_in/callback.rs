//! The listener on loopback to which the browser brings the issuer's answer (RFC 8252 section 7.3).

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use std::{future, io};

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use oauth2::{CsrfToken, RedirectUrl};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::{Url, form_urlencoded};

const PATH: &str = "/callback";
const PAGE: &str =
    "coldconnect has the issuer's answer. You can close this tab, and go back to your terminal.\n";

pub type Parameters = HashMap<String, String>;

pub struct Callback {
    listener: TcpListener,
    pub url: RedirectUrl,
    /// A path that no other user of the machine can guess, and where it sends the browser.
    detour: Option<(String, HeaderValue)>,
}

impl Callback {
    /// Takes any free port where none is given.
    pub async fn open(port: Option<u16>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await?;
        let url = RedirectUrl::new(format!("http://{}{PATH}", listener.local_addr()?));
        let url = url.map_err(io::Error::other)?;
        Ok(Self {
            listener,
            url,
            detour: None,
        })
    }

    /// A URL on this listener that redirects to `target`, for one that must not be printed.
    pub fn lead_to(&mut self, target: &Url) -> String {
        let mut url = self.url.url().clone();
        url.set_path(&format!("/sign-in/{}", CsrfToken::new_random().secret()));
        let location = HeaderValue::try_from(target.as_str()).expect("a URL is visible ASCII");
        self.detour = Some((url.path().to_owned(), location));
        url.into()
    }

    /// Connections are served side by side, as browsers open some that they never use.
    pub async fn answer(self) -> io::Result<Parameters> {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    connections.spawn(serve(accepted?.0, self.detour.clone()));
                }
                Some(served) = connections.join_next() => {
                    if let Ok(Some(parameters)) = served {
                        return Ok(parameters);
                    }
                }
            }
        }
    }
}

async fn serve(stream: TcpStream, detour: Option<(String, HeaderValue)>) -> Option<Parameters> {
    let answer = Arc::new(OnceLock::new());
    let slot = answer.clone();
    let service = service_fn(move |request: Request<Incoming>| {
        let mut response = Response::new(String::new());
        match request.uri().query() {
            Some(query) if request.method() == Method::GET && request.uri().path() == PATH => {
                slot.get_or_init(|| {
                    form_urlencoded::parse(query.as_bytes())
                        .into_owned()
                        .collect()
                });
                response.body_mut().push_str(PAGE);
            }
            _ => match detour
                .as_ref()
                .filter(|(path, _)| path == request.uri().path())
            {
                Some((_, location)) => {
                    *response.status_mut() = StatusCode::FOUND;
                    response.headers_mut().insert(LOCATION, location.clone());
                }
                None => *response.status_mut() = StatusCode::NOT_FOUND,
            },
        }
        (response.headers_mut()).insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
        future::ready(Ok::<_, Infallible>(response))
    });
    let connection =
        (http1::Builder::new().keep_alive(false)).serve_connection(TokioIo::new(stream), service);
    // The answer stands even if the browser hangs up before it has the page.
    let _ = connection.await;
    answer.get().cloned()
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn idle_connections_and_other_paths_do_not_end_the_wait() {
        let callback = Callback::open(None).await.unwrap();
        let address = callback.listener.local_addr().unwrap();
        let get = async |target: &str| {
            let (mut stream, mut page) =
                (TcpStream::connect(address).await.unwrap(), String::new());
            let request = format!("GET {target} HTTP/1.1\r\nhost: a\r\n\r\n");
            stream.write_all(request.as_bytes()).await.unwrap();
            stream.read_to_string(&mut page).await.unwrap();
            page
        };
        let browser = async {
            let _idle = TcpStream::connect(address).await.unwrap();
            assert!(
                get("/favicon.ico?code=no")
                    .await
                    .starts_with("HTTP/1.1 404")
            );
            assert!(get("/callback?code=a%2Bb").await.ends_with(PAGE));
        };
        let (answer, ()) = tokio::join!(callback.answer(), browser);
        assert_eq!(answer.unwrap()["code"], "a+b");
    }
}
