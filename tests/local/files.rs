//! Files that are not what they should be.

use std::fs;

use repair_core::client::{Local, Message};
use repair_core::{ErrorKind, Extractor};

use crate::fixture;

async fn assert_refused(model: Local, words: &[&str]) {
    let error = Extractor::new(model).extract::<String>("text").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

/// A copy of a good model, with one file changed, or left out for `None`.
fn changed(file: &str, change: impl Fn(Vec<u8>) -> Option<Vec<u8>>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture("llama")).unwrap().map(Result::unwrap) {
        let bytes = fs::read(entry.path()).unwrap();
        if let Some(bytes) = if entry.file_name() == file { change(bytes) } else { Some(bytes) } {
            fs::write(folder.path().join(entry.file_name()), bytes).unwrap();
        }
    }
    folder
}

#[tokio::test]
async fn a_missing_file_is_named() {
    for file in ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"] {
        assert_refused(Local::from_folder(changed(file, |_| None).path()), &["it has no", file]).await;
    }
    assert_refused(Local::from_gguf(fixture("absent.gguf")), &["absent.gguf", "check the path"]).await;
}

#[tokio::test]
async fn a_file_that_is_cut_anywhere_is_to_be_downloaded_again() {
    for percent in [1, 5, 50, 99] {
        let cut = |bytes: Vec<u8>| Some(bytes[..bytes.len() * percent / 100].to_vec());
        for file in ["config.json", "tokenizer.json", "model.safetensors"] {
            assert_refused(Local::from_folder(changed(file, cut).path()), &[file, "cut short", "again"]).await;
        }
        let folder = changed("model.gguf", cut);
        assert_refused(Local::from_gguf(folder.path().join("model.gguf")), &["cut short", "again"]).await;
    }
}

#[tokio::test]
async fn a_foreign_file_is_told_apart() {
    assert_refused(Local::from_gguf(fixture("llama/model.safetensors")), &["not a GGUF file", "folder"]).await;
    let pointer = changed("model.safetensors", |_| Some(b"version https://git-lfs.github.com/spec/v1".to_vec()));
    assert_refused(Local::from_folder(pointer.path()), &["not a safetensors file", "git lfs pull"]).await;
    let mixed = changed("config.json", |_| fs::read(fixture("qwen3/config.json")).ok());
    assert_refused(Local::from_folder(mixed.path()), &["attn_q is 32 by 32, not 64 by 32", "one model"]).await;
}

#[tokio::test]
async fn an_unknown_architecture_is_named_beside_the_known_ones() {
    let renamed = |mut bytes: Vec<u8>| {
        let at = bytes.windows(5).position(|word| word == b"llama")?;
        bytes[at..at + 5].copy_from_slice(b"mamba");
        Some(bytes)
    };
    let words = ["architecture is mamba", "qwen3"];
    assert_refused(Local::from_folder(changed("config.json", renamed).path()), &words).await;
    assert_refused(Local::from_gguf(changed("model.gguf", renamed).path().join("model.gguf")), &words).await;
}

#[tokio::test]
async fn a_conversation_past_the_context_is_refused_with_its_size() {
    let extractor = Extractor::new(Local::from_folder(fixture("llama")));
    let talk = vec![Message::user("x"), Message::assistant("y"), Message::user("x y ".repeat(400))];
    let error = extractor.extract::<String>(talk).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InputTooLarge);
    assert!(error.to_string().contains("the model takes 512"), "{error}");
}

#[tokio::test]
async fn a_text_past_the_context_is_read_in_parts() {
    let extractor = Extractor::new(Local::from_folder(fixture("llama")));
    let done = extractor.extract::<bool>("x y ".repeat(400)).with_report().await.unwrap();
    assert!(done.report.attempts().len() > 1);
}
