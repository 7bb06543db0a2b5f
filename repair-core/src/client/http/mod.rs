//! What the HTTP clients share: sending, limits, secrets and streaming.

mod draft;
mod environment;
mod settings;

use std::error::Error;
use std::fmt;

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Serialize;
use sse_stream::SseStream;

pub(crate) use self::draft::{Draft, Reader, Unread};
pub(crate) use self::environment::{model_from_env, required, variable};
pub(crate) use self::settings::{Http, http_settings};
use super::diagnosis::{Response, diagnose};
use super::{Chunk, ClientError, ClientErrorKind, Reply, ReplyStream, Request};

/// One request in a provider's terms.
pub(crate) struct Call<'a> {
    pub(super) request: &'a Request,
    pub(super) path: String,
    pub(super) body: serde_json::Result<Box<serde_json::value::RawValue>>,
    pub(super) read: Reader,
}

impl<'a> Call<'a> {
    pub(crate) fn new(request: &'a Request, path: impl Into<String>, body: &impl Serialize, read: Reader) -> Self {
        Self { request, path: path.into(), body: serde_json::value::to_raw_value(body), read }
    }
}

impl Http {
    pub(crate) async fn complete(&self, call: Call<'_>) -> Result<Reply, ClientError> {
        let (request, read) = (call.request, call.read);
        let response = self.send(call).await?;
        self.read_whole(response, request, read).await
    }

    pub(crate) async fn stream(&self, call: Call<'_>) -> Result<ReplyStream, ClientError> {
        let (request, read) = (call.request, call.read);
        let response = self.send(call).await?;
        let content_type = response.headers().get(CONTENT_TYPE).map(|value| value.as_bytes()).unwrap_or_default();
        if !response.status().is_success() || content_type.starts_with(b"application/json") {
            return self.read_whole(response, request, read).await.map(super::at_once);
        }
        // Each event repeats its envelope, so a stream is many times the size of its text.
        let body = Limited::new(reqwest::Body::from(response), self.max_response_bytes.saturating_mul(16));
        let events = SseStream::new(body.map_err(Cause));
        let state = (Box::pin(events), Draft::default(), self.clone(), request.clone());
        let chunks = stream::unfold(Some(state), move |state| async move {
            let (mut events, mut draft, http, request) = state?;
            let last = loop {
                if let Some(text) = draft.take_fresh() {
                    return Some((Ok(Chunk::Text(text)), Some((events, draft, http, request))));
                }
                let data = match if draft.ended { None } else { events.next().await } {
                    Some(Ok(event)) => event.data.unwrap_or_default(),
                    Some(Err(error)) => break Err(http.broken(&error)),
                    None if draft.ended || draft.may_end => break Ok(draft.into_reply(&request)),
                    None => break Err(ClientError::new(ClientErrorKind::Unavailable, "the stream broke off")),
                };
                match data.trim() {
                    "" => {}
                    "[DONE]" => draft.ended = true,
                    _ if draft.size() > http.max_response_bytes => break Err(http.too_large()),
                    data => {
                        if let Err(fault) = read(&mut draft, data) {
                            break http.explain(fault, 200, &HeaderMap::new(), data, &request);
                        }
                    }
                }
            };
            Some((last.map(Chunk::Done), None))
        });
        Ok(Box::pin(chunks))
    }

    async fn send(&self, call: Call<'_>) -> Result<reqwest::Response, ClientError> {
        let body = call.body.and_then(|body| self.with_extra_fields(body)).map_err(ClientError::config)?;
        let url = match self.base_url.split_once('?') {
            Some((base, query)) => {
                let joint = if call.path.contains('?') { '&' } else { '?' };
                format!("{}/{}{joint}{query}", base.trim_end_matches('/'), call.path)
            }
            None => format!("{}/{}", self.base_url.trim_end_matches('/'), call.path),
        };
        let request = self.client()?.post(url).header(CONTENT_TYPE, "application/json").headers(self.headers()?);
        request.body(String::from(Box::<str>::from(body))).send().await.map_err(|error| {
            if error.is_builder() {
                return ClientError::config("the base URL must be a whole one, such as https://example.com/v1");
            }
            // The URL may hold a key.
            self.broken(&error.without_url())
        })
    }

    async fn read_whole(
        &self,
        mut response: reqwest::Response,
        request: &Request,
        read: Reader,
    ) -> Result<Reply, ClientError> {
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = Limited::new(reqwest::Body::from(response), self.max_response_bytes).collect().await;
        let body = body.map_err(|error| self.broken(&*error))?.to_bytes();
        let (body, mut draft) = (String::from_utf8_lossy(&body), Draft::default());
        match if status.is_success() { read(&mut draft, &body) } else { Err(Unread::Reported) } {
            Ok(()) if draft.is_answer => Ok(draft.into_reply(request)),
            Ok(()) => Err(ClientError::new(ClientErrorKind::Other, "the response holds no reply; check the base URL")),
            Err(fault) => self.explain(fault, status.as_u16(), &headers, &body, request),
        }
    }

    fn explain(
        &self,
        fault: Unread,
        status: u16,
        headers: &HeaderMap,
        body: &str,
        request: &Request,
    ) -> Result<Reply, ClientError> {
        match fault {
            Unread::Reported => {
                let header = |name: &str| headers.get(name)?.to_str().ok();
                diagnose(&Response { status, header: &header, body }, request.mode(), |text| self.scrub(text))
            }
            #[cfg(feature = "openai")]
            Unread::Stopped(reason) => Err(ClientError::new(
                ClientErrorKind::Unavailable,
                self.scrub(&format!("the server stopped: {reason}")),
            )),
            // serde's own message may quote the body.
            Unread::Unreadable(error) => {
                let kind = if error.is_eof() { ClientErrorKind::Unavailable } else { ClientErrorKind::Other };
                let at = format!("line {}, column {}", error.line(), error.column());
                Err(ClientError::new(kind, format!("the response is not this API's JSON ({at}); check the base URL")))
            }
        }
    }

    fn broken(&self, error: &(dyn Error + 'static)) -> ClientError {
        let causes: Vec<_> = std::iter::successors(Some(error), |error| (*error).source()).collect();
        if causes.iter().any(|cause| cause.is::<LengthLimitError>()) {
            return self.too_large();
        }
        let timed_out = error.downcast_ref().is_some_and(reqwest::Error::is_timeout);
        let kind = if timed_out { ClientErrorKind::Timeout } else { ClientErrorKind::Unavailable };
        ClientError::new(kind, self.scrub(&causes.iter().map(ToString::to_string).collect::<Vec<_>>().join(": ")))
    }

    fn too_large(&self) -> ClientError {
        ClientError::new(ClientErrorKind::Other, format!("the response is over {} bytes", self.max_response_bytes))
    }
}

/// A boxed error as an `Error`, with its cause kept as the source.
#[derive(Debug)]
struct Cause(Box<dyn Error + Send + Sync>);

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the stream failed")
    }
}

impl Error for Cause {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}
