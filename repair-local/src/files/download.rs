//! Fetches one file from the Hugging Face Hub into the cache that its own libraries use.

use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use hf_hub::{Cache, Repo};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, StatusCode};
use tempfile::NamedTempFile;

use super::DownloadHook;
use crate::Failure;

const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// `None` if the model has no such file.
pub(super) async fn download(
    cache: &Cache,
    name: &str,
    repository: &Repo,
    file: &str,
    hook: Option<&DownloadHook>,
) -> Result<Option<PathBuf>, Failure> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let revision = repository.revision().replace('/', "%2F");
    let url = format!("{}/{name}/resolve/{revision}/{file}", hub.trim_end_matches('/'));
    let token = std::env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
    let send = async |method, redirects| {
        let request =
            Client::builder().redirect(redirects).read_timeout(LONGEST_SILENCE).build()?.request(method, &url);
        token.iter().fold(request, |request, token| request.bearer_auth(token)).send().await
    };
    // Only the Hub's own response names the commit, and not that of the store to which it redirects.
    let head = send(Method::HEAD, Policy::none()).await?;
    if head.status() == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    let head = head.error_for_status()?;
    let commit = head.headers().get("x-repo-commit").ok_or("the Hub names no commit for it")?.to_str()?;
    if !Path::new(commit).join(file).components().all(|step| matches!(step, Component::Normal(_))) {
        return Err("it names a file outside its own folder".into());
    }
    let cached = cache.repo(repository.clone());
    let path = cached.pointer_path(commit).join(file);
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;

    let mut response = send(Method::GET, Policy::default()).await?.error_for_status()?;
    let size = response.content_length().unwrap_or(0);
    let mut draft = NamedTempFile::new_in(folder)?;
    let mut bytes = 0;
    while let Some(chunk) = response.chunk().await? {
        draft.write_all(&chunk)?;
        bytes += chunk.len() as u64;
        if let Some(hook) = hook {
            hook(file, bytes, size);
        }
    }
    draft.persist(&path)?;
    cached.create_ref(commit)?;
    Ok(Some(path))
}
