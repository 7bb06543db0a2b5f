//! OpenAI, and the servers that copy its API.

mod chat;
mod ollama;
mod overflow;
mod responses;
mod servers;
mod tokens;

use self::servers::Server;
use crate::client::http::{Call, Http, http_settings, model_from_env, required, variable};
use crate::client::{ClientError, Media, Request};

/// Chat Completions or the Responses API, for OpenAI and compatible servers. Needs the feature `openai`.
///
/// ```
/// use repair_core::client::OpenAi;
///
/// let hosted = OpenAi::new("https://api.openai.com/v1", "your-model").api_key("sk-…").responses_api();
/// let own = OpenAi::new("http://127.0.0.1:8080/v1", "default");
/// ```
#[derive(Clone, Debug)]
pub struct OpenAi {
    http: Http,
    responses: bool,
    legacy_max_tokens: bool,
    is_ollama: bool,
}

impl OpenAi {
    /// `base_url` is what OpenAI's SDK takes, such as `https://api.openai.com/v1`. A key is optional.
    pub fn new(base_url: impl Into<String>, model: impl Into<String>) -> Self {
        let base_url = base_url.into();
        Self::at(Server::at(&base_url), base_url, model.into())
    }

    /// Reads `OPENAI_API_KEY`, `OPENAI_BASE_URL`, and `OPENAI_MODEL` or `MODEL_NAME`.
    ///
    /// # Errors
    ///
    /// If no model is named, or there is neither a key nor a base URL.
    pub fn from_env() -> Result<Self, ClientError> {
        let mut client = Self::for_provider("openai", "")?;
        client.http.model = model_from_env("OPENAI_MODEL")?;
        Ok(client)
    }

    pub(crate) fn for_provider(name: &str, model: &str) -> Result<Self, ClientError> {
        let server = Server::named(name);
        let own_url = variable(&[server.url_variable]);
        let key = match &own_url {
            None if server.needs_key => Some(required(&[server.key_variable], "your API key")?),
            _ => variable(&[server.key_variable]),
        };
        let mut client = match own_url {
            Some(url) if name == "openai" => Self::new(url, model),
            url => Self::at(server, url.unwrap_or_else(|| server.base_url.into()), model.into()),
        };
        client.http.key = key;
        Ok(client)
    }

    fn at(server: &Server, base_url: String, model: String) -> Self {
        let is_ollama = server.is_ollama();
        // Its own API stands beside the compatible one.
        let base_url =
            if is_ollama { base_url.trim_end_matches('/').trim_end_matches("/v1").to_owned() } else { base_url };
        let mut http = Http::new(base_url, model, ("authorization", "Bearer "), server.capabilities);
        if server.routes_requests {
            http.extra_fields.insert("provider".into(), serde_json::json!({"require_parameters": true}));
        }
        Self { http, responses: false, legacy_max_tokens: server.legacy_max_tokens, is_ollama }
    }

    /// Uses the Responses API, with `store: false`. Newer OpenAI models take tools only there.
    #[must_use]
    pub fn responses_api(mut self) -> Self {
        self.responses = true;
        self
    }

    /// Sends the output limit as `max_tokens`, for a server that ignores `max_completion_tokens`.
    #[must_use]
    pub fn legacy_max_tokens(mut self) -> Self {
        self.legacy_max_tokens = true;
        self
    }

    fn api(&self) -> &'static str {
        if self.responses { "responses" } else { "chat" }
    }

    fn call<'a>(&self, request: &'a Request, streams: bool) -> Result<Call<'a>, ClientError> {
        let model = &self.http.model;
        let call = if self.is_ollama {
            Call::new(request, &["api", "chat"], &ollama::Body::new(request, model, streams), ollama::read)
        } else if self.responses {
            Call::new(request, &["responses"], &responses::Body::new(request, model, streams), responses::read)
        } else {
            let mut unknown = self.http.unknown_fields();
            if self.legacy_max_tokens {
                unknown.push("max_completion_tokens");
            }
            let body = chat::Body::new(request, model, streams, &unknown);
            Call::new(request, &["chat", "completions"], &body, chat::read)
        };
        Ok(call.vetted_by(overflow::refuse_if_cut))
    }
}

http_settings!(OpenAi);

/// The API wants a name with each file, and tells its kind by that.
const FILE_NAME: &str = "document.pdf";

fn data_url(media: &Media) -> String {
    format!("data:{};base64,{}", media.mime_type(), super::base64(media))
}
