//! Answers a request that has been made before from disk.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use async_trait::async_trait;
use futures_util::StreamExt;
use hmac_sha256::Hash;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{Capabilities, Chunk, Client, ClientError, Content, Finish, Reply, ReplyStream, Request, at_once};
use crate::util::file::{LostWrites, naming};
use crate::util::hash::stable;

const VERSION: u32 = 1;

/// A client that answers a request it has seen from a folder, and passes on the rest. A rerun then costs nothing, and
/// its reports count no tokens.
///
/// The replies of an extraction that fails are not kept. The folder is private to the user, since it holds the replies
/// in clear, and of each request only a hash. Processes may share it, and any file of it may be deleted.
///
/// ```no_run
/// use repair_core::client::{Cached, from_name};
///
/// let extractor = repair_core::Extractor::new(Cached::open("replies", from_name("ollama/llama3.2")?)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cached<C> {
    folder: PathBuf,
    client: C,
    lost: LostWrites,
}

/// The first line of an entry, whose second is the reply. This is a stored format: add only fields that have a default.
#[derive(PartialEq, Serialize, Deserialize)]
struct Header {
    version: u32,
    checksum: String,
}

impl Header {
    fn of(reply: &str) -> Self {
        Self { version: VERSION, checksum: format!("{:016x}", stable(reply)) }
    }
}

impl<C: Client> Cached<C> {
    /// Makes the folder if need be.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made.
    pub fn open(folder: impl AsRef<Path>, client: C) -> io::Result<Self> {
        let folder = folder.as_ref();
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|error| naming(folder, error))?;
        Ok(Self { folder: std::path::absolute(folder)?, client, lost: LostWrites::default() })
    }

    /// The replies that could not be written, as on a full disk.
    pub fn lost_writes(&self) -> LostWrites {
        self.lost.clone()
    }

    /// The attempt counts, so that a prompt which is sent twice gets two replies, as it did at first.
    async fn file_of(&self, request: &Request) -> Result<PathBuf, ClientError> {
        // A model in this process knows its key only once its files are found.
        self.client.identity().await?;
        let key = self.client.cache_key();
        let mut hash = Hash::new();
        let mut add = |parts: &[&[u8]]| {
            for part in parts {
                hash.update((part.len() as u64).to_le_bytes());
                hash.update(part);
            }
        };
        let figures = (request.temperature(), request.max_output_tokens(), request.sample(), request.attempt());
        let form = (request.mode(), request.schema().name(), request.schema(), request.log_probabilities());
        let settings = serde_json::to_vec(&(self.client.model(), key, figures, form));
        add(&[&settings.unwrap_or_default(), request.system().as_bytes()]);
        for message in request.messages() {
            add(&[message.role().as_str().as_bytes()]);
            for content in message.content() {
                match content {
                    Content::Text(text) => add(&[b"text", text.as_bytes()]),
                    Content::Media(media) => add(&[b"media", media.mime_type().as_bytes(), media.bytes()]),
                    Content::ToolCall(call) => add(&[b"call", call.name.as_bytes(), call.arguments.as_bytes()]),
                    Content::ToolResult(result) => add(&[b"result", result.text.as_bytes()]),
                }
            }
        }
        let name: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(self.folder.join(&name[..2]).join(format!("{}.jsonl", &name[2..])))
    }
}

/// Whatever cannot be read is a miss.
fn load(file: &Path) -> Option<Reply> {
    let entry = fs::read_to_string(file).ok()?;
    let mut lines = entry.lines();
    let header: Header = serde_json::from_str(lines.next()?).ok()?;
    let reply = lines.next().filter(|reply| header == Header::of(reply))?;
    Some(Reply { is_from_disk: true, ..serde_json::from_str(reply).ok()? })
}

fn keep(file: &Path, reply: &Reply, lost: &LostWrites) {
    let has_failed = match reply.finish() {
        Finish::Complete => reply.answer().trim().is_empty() && reply.tool_calls().is_empty(),
        // The next request, with more room, follows from it.
        Finish::Length => false,
        _ => true,
    };
    if !has_failed && let Err(error) = write(file, reply) {
        tracing::warn!(%error, "a reply could not be cached");
        lost.add(&error);
    }
}

/// In one step, so that another process never reads half of it.
fn write(file: &Path, reply: &Reply) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let reply = serde_json::to_string(reply)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(format!("{}\n{reply}\n", serde_json::to_string(&Header::of(&reply))?).as_bytes())?;
    draft.persist(file)?;
    Ok(())
}

#[async_trait]
impl<C: Client> Client for Cached<C> {
    async fn complete(&self, request: &Request) -> Result<Reply, ClientError> {
        let file = self.file_of(request).await?;
        match load(&file) {
            Some(reply) => Ok(reply),
            None => self.client.complete(request).await.inspect(|reply| keep(&file, reply, &self.lost)),
        }
    }

    async fn stream(&self, request: &Request) -> Result<ReplyStream, ClientError> {
        let file = self.file_of(request).await?;
        if let Some(reply) = load(&file) {
            return Ok(at_once(reply));
        }
        let lost = self.lost.clone();
        Ok(Box::pin(self.client.stream(request).await?.inspect(move |chunk| {
            if let Ok(Chunk::Done(reply)) = chunk {
                keep(&file, reply, &lost);
            }
        })))
    }

    async fn forget(&self, request: &Request) {
        if let Ok(file) = self.file_of(request).await {
            // One that cannot be deleted is only used again.
            let _ = fs::remove_file(file);
        }
    }

    fn capabilities(&self) -> Capabilities {
        self.client.capabilities()
    }

    async fn identity(&self) -> Result<String, ClientError> {
        self.client.identity().await
    }

    fn model(&self) -> Option<&str> {
        self.client.model()
    }

    fn cache_key(&self) -> String {
        self.client.cache_key()
    }
}
