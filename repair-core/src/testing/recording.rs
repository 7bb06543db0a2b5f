//! Records a real client once, and replays it in tests. This is a stored format: add only fields that have a default.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::client::{Capabilities, Client, ClientError, ClientErrorKind, Content, Mode, Reply, Request};
use crate::hash::stable;
use crate::issue::{cap, quote};

const VERSION: u32 = 1;

/// The file's first line.
#[derive(Debug, Serialize, Deserialize)]
struct Header {
    version: u32,
    model: Option<String>,
    capabilities: Capabilities,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Each further line.
#[derive(Debug, Serialize, Deserialize)]
struct Exchange {
    request: Asked,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Reply(Reply),
    /// The one failure that changes the requests after it.
    UnsupportedMode(String),
}

/// All of a request that bears on the reply.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Asked {
    mode: Mode,
    sample: u32,
    temperature: Option<f32>,
    max_output_tokens: Option<u32>,
    /// A hash, in the modes that send it.
    schema: Option<String>,
    /// The system prompt and the turns, line by line, so that a diff of the file is readable.
    lines: Vec<String>,
}

impl Asked {
    fn new(request: &Request) -> Self {
        let mut text = format!("system: {}", request.system());
        for message in request.messages() {
            for content in message.content() {
                let said = match content {
                    Content::Text(text) => text.clone(),
                    Content::Media(media) => format!("({} {:016x})", media.mime_type(), stable(media.bytes())),
                    Content::ToolCall(call) => format!("(call {}) {}", call.id, call.arguments),
                    Content::ToolResult(result) => format!("(result {}) {}", result.id, result.text),
                };
                text += &format!("\n{}: {said}", message.role());
            }
        }
        let sends_schema = matches!(request.mode(), Mode::Schema | Mode::Tool);
        Self {
            mode: request.mode(),
            sample: request.sample(),
            temperature: request.temperature(),
            max_output_tokens: request.max_output_tokens(),
            schema: sends_schema.then(|| format!("{:016x}", stable(request.schema().to_string()))),
            lines: text.split('\n').map(str::to_owned).collect(),
        }
    }

    fn difference(&self, recorded: &Self) -> String {
        let at = self.lines.iter().zip(&recorded.lines).take_while(|(new, old)| new == old).count();
        if self.lines == recorded.lines {
            return "the mode, schema, temperature or output limit differs".into();
        }
        let [old, new] = [recorded, self].map(|asked| asked.lines.get(at).map_or("", String::as_str));
        let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let [old, new] =
            [old, new].map(|line| quote(&cap(&line.chars().skip(same.saturating_sub(20)).collect::<String>(), 59)));
        format!("line {} was {old} and is now {new}", at + 1)
    }
}

/// Passes requests to a real client, and writes each with its reply to a file for [`Replay`].
///
/// The file holds prompts and replies, and no key, header or address.
#[derive(Debug)]
pub struct Recorder<C> {
    client: C,
    file: Mutex<File>,
}

impl<C: Client> Recorder<C> {
    /// Starts a new recording, in place of any old one.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn create(path: impl AsRef<Path>, client: C) -> io::Result<Self> {
        let header =
            Header { version: VERSION, model: client.model().map(str::to_owned), capabilities: client.capabilities() };
        let recorder = Self { client, file: Mutex::new(File::create(path)?) };
        recorder.write(&header)?;
        Ok(recorder)
    }

    fn write(&self, line: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(line)? + "\n";
        self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
    }
}

#[async_trait]
impl<C: Client> Client for Recorder<C> {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let result = self.client.complete(request).await;
        let answer = match &result {
            Ok(reply) => Answer::Reply(reply.clone()),
            Err(error) if error.kind() == ClientErrorKind::UnsupportedMode => {
                Answer::UnsupportedMode(error.to_string())
            }
            Err(_) => return result,
        };
        let written = self.write(&Exchange { request: Asked::new(request), answer });
        written.map_err(|error| ClientError::config(format!("cannot write the recording: {error}")))?;
        result
    }

    fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    fn model(&self) -> Option<&str> {
        self.client.model()
    }
}

/// Answers from a [`Recorder`]'s file, matching requests by content, in any order.
///
/// A request that was not recorded is a `config` error that shows where the prompt has changed.
#[derive(Debug)]
pub struct Replay {
    header: Header,
    exchanges: Vec<Exchange>,
    /// How often each has been given. Equal requests get their replies in turn.
    uses: Mutex<Vec<u64>>,
}

impl Replay {
    /// Reads a recording of this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let (header, rest) = text.split_once('\n').unwrap_or((&text, ""));
        let Versioned { version } = serde_json::from_str(header)?;
        if version != VERSION {
            let message = format!("the recording is of version {version}, and this release reads version {VERSION}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        let exchanges: Vec<_> = serde_json::Deserializer::from_str(rest).into_iter().collect::<Result<_, _>>()?;
        Ok(Self { header: serde_json::from_str(header)?, uses: Mutex::new(vec![0; exchanges.len()]), exchanges })
    }

    fn explain_miss(&self, asked: &Asked) -> ClientError {
        let likeness = |old: &&Asked| {
            let shared = old.lines.iter().filter(|line| asked.lines.contains(line)).count();
            (shared, std::cmp::Reverse(old.lines.len().abs_diff(asked.lines.len())))
        };
        let nearest = self.exchanges.iter().map(|exchange| &exchange.request).max_by_key(likeness);
        let difference = nearest.map_or_else(|| "the recording is empty".into(), |old| asked.difference(old));
        ClientError::config(format!("the prompt has changed since it was recorded: {difference}; record it again"))
    }
}

#[async_trait]
impl Client for Replay {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let asked = Asked::new(request);
        let mut uses = self.uses.lock().unwrap_or_else(PoisonError::into_inner);
        let matching = self.exchanges.iter().zip(uses.iter_mut()).filter(|(exchange, _)| exchange.request == asked);
        let (exchange, uses) = matching.min_by_key(|(_, uses)| **uses).ok_or_else(|| self.explain_miss(&asked))?;
        *uses += 1;
        match &exchange.answer {
            Answer::Reply(reply) => Ok(reply.clone()),
            Answer::UnsupportedMode(message) => Err(ClientError::new(ClientErrorKind::UnsupportedMode, message)),
        }
    }

    fn capabilities(&self) -> Capabilities {
        self.header.capabilities
    }

    fn model(&self) -> Option<&str> {
        self.header.model.as_deref()
    }
}
