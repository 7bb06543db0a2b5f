//! What the HTTP clients share: sending, limits, secrets and streaming.

mod draft;
mod environment;
mod expendable;
mod settings;

use std::error::Error;
use std::fmt;

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Serialize;
use sse_stream::SseStream;

pub(crate) use self::draft::{Draft, Reader, Unread};
pub(crate) use self::environment::{model_from_env, required, variable};
pub(crate) use self::expendable::Expendable;
pub(crate) use self::settings::{Http, http_settings};
use super::diagnosis::{Response, Sent, diagnose};
use super::{Chunk, ClientError, ClientErrorKind, Reply, ReplyStream, Request};

/// How many of the likeliest tokens are asked for at each place. `null` is among so few wherever its chance matters.
#[cfg(any(feature = "openai", feature = "gemini"))]
pub(crate) const ALTERNATIVES: u8 = 5;

/// One request in a provider's terms.
pub(crate) struct Call<'a> {
    pub(super) request: &'a Request,
    /// The segments that follow the base URL's.
    path: Vec<String>,
    query: Option<(&'static str, &'static str)>,
    pub(super) body: serde_json::Result<Box<serde_json::value::RawValue>>,
    pub(super) read: Reader,
    sent: Sent,
    vet: Vet,
}

/// Has the last word on a reply.
type Vet = fn(&Request, Reply) -> Result<Reply, ClientError>;

impl<'a> Call<'a> {
    pub(crate) fn new(request: &'a Request, path: &[&str], body: &impl Serialize, read: Reader) -> Self {
        let path = path.iter().map(|segment| (*segment).to_owned()).collect();
        let body = serde_json::value::to_raw_value(body);
        let sent = Sent { mode: request.mode(), has_media: request.has_media() };
        Self { request, path, query: None, body, read, sent, vet: |_, reply| Ok(reply) }
    }

    /// For a request that goes out in another mode than its own.
    #[cfg(feature = "anthropic")]
    pub(crate) fn in_mode(mut self, mode: super::Mode) -> Self {
        self.sent.mode = mode;
        self
    }

    #[cfg(feature = "gemini")]
    pub(crate) fn with_query(self, name: &'static str, value: &'static str) -> Self {
        Self { query: Some((name, value)), ..self }
    }

    #[cfg(feature = "openai")]
    pub(crate) fn vetted_by(self, vet: Vet) -> Self {
        Self { vet, ..self }
    }

    fn url(&self, base_url: &str) -> Option<Url> {
        let base = Url::parse(base_url).ok().filter(Url::has_host)?;
        let mut url = base.clone();
        url.path_segments_mut().ok()?.pop_if_empty().extend(&self.path);
        if let Some((name, value)) = self.query {
            url.query_pairs_mut().clear().append_pair(name, value).extend_pairs(base.query_pairs());
        }
        Some(url)
    }
}

/// A streamed response under way.
struct Reading {
    events: BoxStream<'static, Result<String, Cause>>,
    draft: Draft,
    read: Reader,
    sent: Sent,
    vet: Vet,
    http: Http,
    request: Request,
}

impl Reading {
    /// The next chunk, and the reading again unless that was the last.
    async fn next(mut self) -> (Result<Chunk, ClientError>, Option<Self>) {
        let last = loop {
            if let Some(text) = self.draft.take_fresh() {
                return (Ok(Chunk::Text(text)), Some(self));
            }
            let event = if self.draft.ended { None } else { self.events.next().await };
            let data = match event {
                Some(Ok(data)) => data,
                Some(Err(error)) => break Err(self.http.broken(&error)),
                None if self.draft.ended || self.draft.may_end => {
                    break (self.vet)(&self.request, self.draft.into_reply(&self.request));
                }
                None => break Err(ClientError::new(ClientErrorKind::Unavailable, "the stream broke off")),
            };
            match data.trim() {
                "" => {}
                "[DONE]" => self.draft.ended = true,
                _ if self.draft.size() > self.http.max_response_bytes => break Err(self.http.too_large()),
                data => {
                    self.draft.note_model(data);
                    if let Err(fault) = (self.read)(&mut self.draft, data) {
                        let explained = self.http.explain(fault, 200, &HeaderMap::new(), data, self.sent);
                        break explained.map(|reply| self.draft.unless_given(reply, &self.request));
                    }
                }
            }
        };
        (last.map(Chunk::Done), None)
    }
}

impl Http {
    pub(crate) async fn complete(&self, call: Call<'_>) -> Result<Reply, ClientError> {
        let Call { request, read, sent, vet, .. } = call;
        let http = self.with_fresh_headers().await?;
        let response = http.send(call).await?;
        vet(request, http.read_whole(response, request, read, sent).await?)
    }

    pub(crate) async fn stream(&self, call: Call<'_>) -> Result<ReplyStream, ClientError> {
        let Call { request, read, sent, vet, .. } = call;
        let http = self.with_fresh_headers().await?;
        let response = http.send(call).await?;
        let content_type = response.headers().get(CONTENT_TYPE).map(|value| value.as_bytes()).unwrap_or_default();
        let is_json_lines = content_type.starts_with(b"application/x-ndjson");
        if !response.status().is_success() || content_type.starts_with(b"application/json") {
            return vet(request, http.read_whole(response, request, read, sent).await?).map(super::at_once);
        }
        // Each event repeats its envelope, so a stream is many times the size of its text.
        let body = Limited::new(reqwest::Body::from(response), self.max_response_bytes.saturating_mul(16));
        let events = if is_json_lines {
            json_lines(body.map_err(Cause).into_data_stream()).boxed()
        } else {
            SseStream::new(body.map_err(Cause))
                .map_ok(|event| event.data.unwrap_or_default())
                .map_err(|error| Cause(error.into()))
                .boxed()
        };
        let reading = Reading {
            events,
            draft: Draft::default(),
            read,
            sent,
            vet,
            http: http.into_owned(),
            request: request.clone(),
        };
        Ok(Box::pin(stream::unfold(Some(reading), |reading| async { Some(reading?.next().await) })))
    }

    async fn send(&self, call: Call<'_>) -> Result<reqwest::Response, ClientError> {
        let not_whole = || ClientError::config("the base URL must be a whole one, such as https://example.com/v1");
        let url = call.url(&self.base_url).ok_or_else(not_whole)?;
        let body = call.body.and_then(|body| self.with_extra_fields(body)).map_err(ClientError::config)?;
        let request = self.client()?.post(url).header(CONTENT_TYPE, "application/json").headers(self.headers()?);
        request.body(String::from(Box::<str>::from(body))).send().await.map_err(|error| {
            if error.is_builder() {
                return not_whole();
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
        sent: Sent,
    ) -> Result<Reply, ClientError> {
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = Limited::new(reqwest::Body::from(response), self.max_response_bytes).collect().await;
        let body = body.map_err(|error| self.broken(&*error))?.to_bytes();
        let body = String::from_utf8_lossy(&body);
        let mut draft = Draft::default();
        draft.note_model(&body);
        match if status.is_success() { read(&mut draft, &body) } else { Err(Unread::Reported) } {
            Ok(()) if draft.is_answer => Ok(draft.into_reply(request)),
            Ok(()) => Err(ClientError::new(ClientErrorKind::Other, "the response holds no reply; check the base URL")),
            Err(fault) => self.explain(fault, status.as_u16(), &headers, &body, sent),
        }
    }

    fn explain(
        &self,
        fault: Unread,
        status: u16,
        headers: &HeaderMap,
        body: &str,
        sent: Sent,
    ) -> Result<Reply, ClientError> {
        match fault {
            Unread::Reported => {
                let header = |name: &str| headers.get(name)?.to_str().ok();
                diagnose(&Response { status, header: &header, body }, sent, |text| self.scrub(text))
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

/// The whole lines of a body, as they come.
fn json_lines(
    chunks: impl Stream<Item = Result<impl AsRef<[u8]>, Cause>>,
) -> impl Stream<Item = Result<String, Cause>> {
    let mut line = Vec::new();
    let mut lines_of = move |chunk: &[u8]| {
        let mut lines = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                lines.push(Ok(String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned()));
            }
        }
        stream::iter(lines)
    };
    chunks.map_ok(move |chunk| lines_of(chunk.as_ref())).try_flatten()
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
