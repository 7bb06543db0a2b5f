//! A scripted HTTP server on loopback.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use futures_util::stream;
use serde_json::Value;
use tokio::net::TcpListener;

#[derive(Clone, Debug)]
pub struct Canned {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// Each piece is sent as a frame of its own.
    pub pieces: Vec<Vec<u8>>,
}

impl Canned {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: vec![("content-type", content_type.into())], pieces: vec![body.into()] }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.pieces.concat()).into_owned()
    }

    pub fn into_response(self) -> Response {
        let head = self.headers.iter().fold(Response::builder(), |head, (name, value)| head.header(*name, value));
        let body = Body::from_stream(stream::iter(self.pieces.into_iter().map(Ok::<_, Infallible>)));
        head.status(self.status).body(body).unwrap()
    }
}

#[derive(Clone, Debug)]
pub struct Received {
    pub uri: String,
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
}

#[derive(Debug)]
pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Answers in order; a request past the script's end gets a 418.
    pub async fn start(script: impl IntoIterator<Item = Canned>) -> Self {
        let script = Arc::new(Mutex::new(VecDeque::from_iter(script)));
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let log = Arc::clone(&received);
        let answer = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let text = String::from_utf8(body.into()).unwrap();
            let body = serde_json::from_str(&text).unwrap();
            log.lock().unwrap().push(Received { uri: uri.to_string(), headers, text, body });
            let next = script.lock().unwrap().pop_front();
            next.unwrap_or_else(|| Canned::new(418, "text/plain", "the script has ended")).into_response()
        };
        Self { url: serve(Router::new().fallback(answer)).await, received }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

/// Serves for as long as the runtime lives, and gives the URL.
pub async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
