//! Rebuilds a tokenizer from a GGUF file. candle's reader knows no SentencePiece, and splits Llama 3's text wrongly.

use tokenizers::decoders::byte_fallback::ByteFallback;
use tokenizers::decoders::sequence::Sequence as Decoders;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::normalizers::replace::Replace;
use tokenizers::normalizers::unicode::NFC;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::split::{Split, SplitPattern};
use tokenizers::{AddedToken, SplitDelimiterBehavior, Tokenizer};

use super::gguf::Metadata;
use crate::Failure;

/// Kinds of token.
const UNKNOWN: i32 = 2;
const CONTROL: i32 = 3;
const ADDED: i32 = 4;
/// SentencePiece's stand-in for a space.
const SPACE: &str = "\u{2581}";

pub(super) fn build(metadata: &Metadata) -> Result<Tokenizer, Failure> {
    let tokens = texts(metadata, "tokenizer.ggml.tokens")?;
    let ids: Vocab = tokens.iter().map(|token| (*token).to_owned()).zip(0..).collect();
    let mut tokenizer = match metadata.text("tokenizer.ggml.model").unwrap_or("not stated") {
        "gpt2" => byte_level(metadata, ids)?,
        "llama" => sentence_piece(metadata, &tokens, ids)?,
        other => return Err(unknown_tokenizer(other)),
    };
    let mut added = Vec::new();
    for (token, kind) in tokens.iter().zip(metadata.list("tokenizer.ggml.token_type")) {
        if let kind @ (UNKNOWN | CONTROL | ADDED) = kind.to_i32()? {
            added.push(AddedToken::from(*token, kind != ADDED).normalized(false));
        }
    }
    tokenizer.add_tokens(&added);
    Ok(tokenizer)
}

fn byte_level(metadata: &Metadata, ids: Vocab) -> Result<Tokenizer, Failure> {
    let mut merges = Vec::new();
    for merge in texts(metadata, "tokenizer.ggml.merges")? {
        let (left, right) = merge.split_once(' ').ok_or("its tokenizer is damaged; download it again")?;
        merges.push((left.to_owned(), right.to_owned()));
    }
    let bytes = |splits_words| ByteLevel::new(false, false, splits_words).into();
    let kind = metadata.text("tokenizer.ggml.pre").unwrap_or("default");
    let is_llama3 = matches!(kind, "llama3" | "llama-v3" | "llama-bpe" | "smaug-bpe");
    let steps = match kind {
        "default" | "gpt-2" => vec![bytes(true)],
        "smollm" => vec![Digits::new(true).into(), bytes(true)],
        "qwen2" | "deepseek-r1-qwen" => vec![words(1)?.into(), bytes(false)],
        _ if is_llama3 => vec![words(3)?.into(), bytes(false)],
        other => return Err(unknown_tokenizer(other)),
    };
    let mut tokenizer = Tokenizer::new(BPE::builder().vocab_and_merges(ids, merges).ignore_merges(is_llama3).build()?);
    tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
    tokenizer.with_decoder(Some(ByteLevel::default()));
    if kind.contains("qwen") {
        tokenizer.with_normalizer(Some(NFC));
    }
    Ok(tokenizer)
}

/// The split that Llama 3 and Qwen were trained with. They differ in how many digits go together.
fn words(digits: u8) -> Result<Split, Failure> {
    let pieces = [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",
        &format!(r"\p{{N}}{{1,{digits}}}"),
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ];
    Split::new(SplitPattern::Regex(pieces.join("|")), SplitDelimiterBehavior::Isolated, false)
}

/// The file has scores in place of merges: any two tokens that spell a third may merge, the highest score first.
fn sentence_piece(metadata: &Metadata, tokens: &[&str], ids: Vocab) -> Result<Tokenizer, Failure> {
    let mut scored = Vec::new();
    for (token, score) in tokens.iter().zip(metadata.list("tokenizer.ggml.scores")) {
        for (middle, _) in token.char_indices().skip(1) {
            let (left, right) = token.split_at(middle);
            if ids.contains_key(left) && ids.contains_key(right) {
                scored.push((score.to_f32()?, left, right));
            }
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let merges = scored.into_iter().map(|(_, left, right)| (left.to_owned(), right.to_owned())).collect();
    let mut tokenizer = Tokenizer::new(BPE::builder().vocab_and_merges(ids, merges).byte_fallback(true).build()?);
    tokenizer.with_normalizer(Some(Replace::new(" ", SPACE)?));
    tokenizer.with_decoder(Some(Decoders::new(vec![Replace::new(SPACE, " ")?.into(), ByteFallback::new().into()])));
    Ok(tokenizer)
}

fn texts<'a>(metadata: &'a Metadata, key: &str) -> Result<Vec<&'a str>, Failure> {
    metadata.list(key).iter().map(|value| Ok(value.to_string()?.as_str())).collect()
}

fn unknown_tokenizer(kind: &str) -> Failure {
    format!("its tokenizer is {kind}, which is not supported in a GGUF file; use the model's safetensors").into()
}
