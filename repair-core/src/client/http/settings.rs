//! Where and how an HTTP client sends, and the methods that set it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::client::{Capabilities, ClientError};

/// Shorter header values are flags and versions; masking them would garble messages.
const SHORTEST_SECRET: usize = 8;

/// Fields of Chat Completions that some compatible servers refuse, and that a request can do without.
const DISPENSABLE_FIELDS: [&str; 3] = ["max_completion_tokens", "parallel_tool_calls", "stream_options"];
const UNKNOWN_WORDS: [&str; 6] = ["unsupported", "not supported", "unknown", "unrecognized", "extra", "not permitted"];

type HeaderHook = dyn Fn() -> BoxFuture<'static, Result<Vec<(String, String)>, ClientError>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Http {
    pub(super) base_url: String,
    pub(crate) model: String,
    pub(crate) capabilities: Capabilities,
    /// The header that carries the key, and what stands before the key in it.
    pub(crate) key_header: (&'static str, &'static str),
    pub(crate) key: Option<String>,
    pub(crate) own_headers: &'static [(&'static str, &'static str)],
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) header_hook: Option<Arc<HeaderHook>>,
    /// The fields of ours that the server has said it does not know. Clones share them.
    unknown_fields: Arc<Mutex<Vec<&'static str>>>,
    pub(crate) extra_fields: Map<String, Value>,
    pub(crate) max_response_bytes: usize,
    /// Built on first use, because building can fail.
    pub(crate) client: Arc<OnceLock<Result<reqwest::Client, ClientError>>>,
}

impl Http {
    pub(crate) fn new(
        base_url: String,
        model: String,
        key_header: (&'static str, &'static str),
        capabilities: Capabilities,
    ) -> Self {
        Self {
            base_url,
            model,
            capabilities,
            key_header,
            key: None,
            own_headers: &[],
            headers: Vec::new(),
            header_hook: None,
            unknown_fields: Arc::default(),
            extra_fields: Map::new(),
            max_response_bytes: 32 << 20,
            client: Arc::default(),
        }
    }

    pub(super) fn client(&self) -> Result<&reqwest::Client, ClientError> {
        let build = || {
            // A redirect would carry a key in a header of the provider's own to another host.
            let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            builder.connect_timeout(Duration::from_secs(10)).build().map_err(ClientError::config)
        };
        self.client.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// With the hook's headers among its own, so that they are kept as secret.
    pub(super) async fn with_fresh_headers(&self) -> Result<Cow<'_, Self>, ClientError> {
        let Some(hook) = &self.header_hook else { return Ok(Cow::Borrowed(self)) };
        let mut http = self.clone();
        http.headers.extend(hook().await?);
        Ok(Cow::Owned(http))
    }

    pub(crate) fn unknown_fields(&self) -> Vec<&'static str> {
        self.unknown_fields.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether the error names a field to do without, beside those that the request had left out already.
    pub(crate) fn learns_from(&self, error: &ClientError, left_out: &[&str]) -> bool {
        let words = error.message.to_lowercase();
        if !matches!(error.status(), Some(400 | 422)) || !UNKNOWN_WORDS.iter().any(|word| words.contains(word)) {
            return false;
        }
        let is_named = |field: &&str| words.contains(field) && !left_out.contains(field);
        let Some(field) = DISPENSABLE_FIELDS.into_iter().find(is_named) else { return false };
        let mut unknown = self.unknown_fields.lock().unwrap_or_else(PoisonError::into_inner);
        if !unknown.contains(&field) {
            tracing::warn!(field, "the server does not know this field, so it is no longer sent");
            unknown.push(field);
        }
        true
    }

    /// A query may hold a key, and a new key is no reason to ask again.
    pub(crate) fn cache_key(&self, api: &str) -> String {
        let address = self.base_url.split('?').next().unwrap_or_default();
        format!("{api} {address} {}", Value::Object(self.extra_fields.clone()))
    }

    /// A digest, since a body field may hold a key.
    pub(crate) fn identity(&self) -> String {
        if self.extra_fields.is_empty() {
            return String::new();
        }
        repair_document::Digest::of(Value::Object(self.extra_fields.clone()).to_string()).to_string()
    }

    pub(super) fn headers(&self) -> Result<HeaderMap, ClientError> {
        let (key_name, scheme) = self.key_header;
        let key = self.key.as_ref().map(|key| format!("{scheme}{key}"));
        let given = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut headers = HeaderMap::new();
        for (name, value) in
            self.own_headers.iter().copied().chain(key.as_deref().map(|key| (key_name, key))).chain(given)
        {
            let name = HeaderName::try_from(name).map_err(|_| ClientError::config("a header's name is invalid"))?;
            let invalid =
                |_| ClientError::config(format!("the value for the {name} header has a character that HTTP forbids"));
            let mut value = HeaderValue::from_str(value).map_err(invalid)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    pub(super) fn with_extra_fields(&self, body: Box<RawValue>) -> serde_json::Result<Box<RawValue>> {
        if self.extra_fields.is_empty() { Ok(body) } else { merge(&body, &self.extra_fields) }
    }

    /// Servers quote a bad key back.
    pub(super) fn scrub(&self, text: &str) -> String {
        let in_headers = self.headers.iter().flat_map(|(_, value)| value.split(' '));
        let in_query = self.base_url.split(['?', '&']).skip(1).filter_map(|pair| Some(pair.split_once('=')?.1));
        let secrets = in_headers.chain(in_query).filter(|value| value.len() >= SHORTEST_SECRET);
        self.key
            .as_deref()
            .into_iter()
            .chain(secrets)
            .fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}

/// A JSON merge patch that leaves what it does not touch as written, so a schema keeps its order.
fn merge(object: &RawValue, patch: &Map<String, Value>) -> serde_json::Result<Box<RawValue>> {
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(object.get())?;
    for (name, value) in patch {
        let merged = match (fields.remove(name), value) {
            (_, Value::Null) => continue,
            (Some(inner), Value::Object(patch)) if inner.get().starts_with('{') => merge(&inner, patch)?,
            _ => to_raw_value(value)?,
        };
        fields.insert(name.clone(), merged);
    }
    to_raw_value(&fields)
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = reqwest::Url::parse(&self.base_url).ok();
        let host = url.as_ref().and_then(reqwest::Url::host_str);
        f.debug_struct("Http").field("host", &host).field("model", &self.model).finish_non_exhaustive()
    }
}

/// The builder methods and the `Client` impl of a type with an `http` field, and the methods `api` and `call`.
macro_rules! http_settings {
    ($client:ident) => {
        impl $client {
            /// Sets the key. It shows in no error and no `Debug` output.
            #[must_use]
            pub fn api_key(mut self, key: impl Into<String>) -> Self {
                self.http.key = Some(key.into().trim().to_owned()).filter(|key| !key.is_empty());
                self
            }

            /// Adds a header to every request, or replaces one of the client's own. Its value is kept as secret as a key.
            #[must_use]
            pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
                self.http.headers.push((name.into(), value.into()));
                self
            }

            /// Asks `hook` for further headers before each request, as a token that expires needs. Their values are kept
            /// as secret as a key. Its error is the call's, and is retried if it is transient.
            #[must_use]
            pub fn headers_with<F>(mut self, hook: impl Fn() -> F + Send + Sync + 'static) -> Self
            where
                F: Future<Output = Result<Vec<(String, String)>, ClientError>> + Send + 'static,
            {
                self.http.header_hook = Some(std::sync::Arc::new(move || Box::pin(hook())));
                self
            }

            /// Adds a field to every body. An object is merged into the client's own, and `null` removes the field.
            #[must_use]
            pub fn body_field(mut self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
                self.http.extra_fields.insert(name.into(), value.into());
                self
            }

            /// Sends through your own `reqwest` 0.13 client, with its proxy, roots and redirect policy.
            #[must_use]
            pub fn http_client(mut self, client: reqwest::Client) -> Self {
                self.http.client = std::sync::Arc::new(Ok(client).into());
                self
            }

            /// Fails on a larger response. The default is 32 MiB.
            #[must_use]
            pub fn max_response_bytes(mut self, bytes: usize) -> Self {
                self.http.max_response_bytes = bytes;
                self
            }

            /// Says which modes and dialect this server and model take.
            #[must_use]
            pub fn with_capabilities(mut self, capabilities: $crate::client::Capabilities) -> Self {
                self.http.capabilities = capabilities;
                self
            }
        }

        #[async_trait::async_trait]
        impl $crate::client::Client for $client {
            async fn complete(&self, request: &Request) -> Result<$crate::client::Reply, ClientError> {
                loop {
                    let left_out = self.http.unknown_fields();
                    match self.http.complete(self.call(request, false)?).await {
                        Err(error) if self.http.learns_from(&error, &left_out) => {}
                        result => return result,
                    }
                }
            }

            fn capabilities(&self) -> $crate::client::Capabilities {
                self.http.capabilities
            }

            fn cache_key(&self) -> String {
                self.http.cache_key(self.api())
            }

            async fn identity(&self) -> Result<String, $crate::ClientError> {
                Ok(self.http.identity())
            }

            fn model(&self) -> Option<&str> {
                Some(&self.http.model)
            }

            async fn stream(&self, request: &Request) -> Result<$crate::client::ReplyStream, ClientError> {
                loop {
                    let left_out = self.http.unknown_fields();
                    match self.http.stream(self.call(request, true)?).await {
                        Err(error) if self.http.learns_from(&error, &left_out) => {}
                        result => return result,
                    }
                }
            }
        }
    };
}

pub(crate) use http_settings;
