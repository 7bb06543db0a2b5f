//! Generation: candle gives the next token's odds, and llguidance masks those that would leave the shape.

use std::collections::HashMap;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::generation::LogitsProcessor;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaEosToks};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokTrie};
use llguidance::{Matcher, ParserFactory};
use serde_json::json;
use toktrie_hf_tokenizers::ByteTokenizer;

use super::Failure;
use super::files::Files;
use super::template::Template;
use crate::client::{ClientError, ClientErrorKind, Finish, Mode, Reply, Request, Usage};

const DEFAULT_MAX_TOKENS: u32 = 1024;
/// Greedy votes would all be the same.
const VOTE_TEMPERATURE: f32 = 0.7;

pub(super) struct Model {
    llama: Llama,
    config: Config,
    template: Template,
    tokens: TokEnv,
    end_tokens: Vec<u32>,
    grammars: ParserFactory,
}

impl Model {
    pub(super) fn load(files: &Files) -> Result<Self, Failure> {
        let config = files.config.clone().into_config(false);
        let mut tokenizer = ByteTokenizer::from_file(&files.tokenizer)?;
        let added = tokenizer.hf_tokenizer.get_added_tokens_decoder().into_values();
        let template = Template::load(files, added.filter(|token| token.special).map(|token| token.content).collect())?;
        let mut end_tokens = match config.eos_token_id.clone() {
            Some(LlamaEosToks::Single(token)) => vec![token],
            Some(LlamaEosToks::Multiple(tokens)) => tokens,
            None => Vec::new(),
        };
        end_tokens.extend(template.eos_token.as_ref().and_then(|token| tokenizer.hf_tokenizer.token_to_id(token)));
        end_tokens.retain(|token| *token < tokenizer.tokrx_info().vocab_size);
        tokenizer.set_eos_token(*end_tokens.last().ok_or("it names no end token")?);
        let tokens = tokenizer.into_tok_env(Some(config.vocab_size))?;
        let mut grammars = ParserFactory::new_simple(&tokens)?;
        grammars.quiet();

        // On a CPU, f32 is three times as fast as the bf16 that weights come in.
        let mut tensors = HashMap::new();
        for file in &files.weights {
            for (name, tensor) in candle_core::safetensors::load(file, &Device::Cpu)? {
                tensors.insert(name, tensor.to_dtype(DType::F32)?);
            }
        }
        let llama = Llama::load(VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu), &config)?;
        Ok(Self { llama, config, template, tokens, end_tokens, grammars })
    }

    /// `emit` takes the text as it comes, and says whether anyone still listens.
    pub(super) fn generate(&self, request: &Request, emit: impl Fn(String) -> bool) -> Result<Reply, ClientError> {
        let prompt = self.tokens.tokenize(&self.template.render(request).map_err(ClientError::config)?);
        let matcher =
            self.matcher(request).map_err(|error| ClientError::new(ClientErrorKind::UnsupportedMode, error))?;
        self.sample(request, &prompt, matcher, emit).map_err(|error| ClientError::new(ClientErrorKind::Other, error))
    }

    fn matcher(&self, request: &Request) -> Result<Option<Matcher>, Failure> {
        let mut schema = match request.mode() {
            Mode::Text => return Ok(None),
            Mode::Json => json!({"type": "object"}),
            Mode::Schema | Mode::Tool => request.schema().to_value(),
        };
        // Left free, white space never ends; with none at all, small models loop.
        schema["x-guidance"] = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
        Ok(Some(Matcher::new(Ok(self.grammars.create_parser(TopLevelGrammar::from_json_schema(schema))?))))
    }

    fn sample(
        &self,
        request: &Request,
        prompt: &[u32],
        mut matcher: Option<Matcher>,
        emit: impl Fn(String) -> bool,
    ) -> Result<Reply, Failure> {
        let room = self.config.max_position_embeddings.saturating_sub(prompt.len());
        if room == 0 {
            let most = self.config.max_position_embeddings;
            return Err(
                format!("the prompt is too long: it has {} tokens, and the model takes {most}", prompt.len()).into()
            );
        }
        let limit = request.max_output_tokens().unwrap_or(DEFAULT_MAX_TOKENS) as usize;
        let temperature = request.temperature().or((request.sample() > 0).then_some(VOTE_TEMPERATURE));
        let seed = u64::from(request.sample()) << 32 | u64::from(request.attempt());
        let mut sampler = LogitsProcessor::new(seed, temperature.map(f64::from), None);
        let mut cache = Cache::new(true, DType::F32, &self.config, &Device::Cpu)?;
        let (mut next, mut position, mut written) = (prompt.to_vec(), 0, 0);
        let (mut bytes, mut emitted) = (Vec::new(), 0);
        let finish = loop {
            if written == limit.min(room) {
                break if room <= limit { Finish::ContextFull } else { Finish::Length };
            }
            let input = Tensor::new(next.as_slice(), &Device::Cpu)?.unsqueeze(0)?;
            let mut logits = self.llama.forward(&input, position, &mut cache)?.squeeze(0)?.to_vec1::<f32>()?;
            if let Some(matcher) = &mut matcher {
                matcher.compute_mask()?.iter_unset_entries(|token| {
                    logits.get_mut(token).into_iter().for_each(|logit| *logit = f32::NEG_INFINITY);
                });
            }
            let token = sampler.sample(&Tensor::new(logits, &Device::Cpu)?)?;
            (position, next, written) = (position + next.len(), vec![token], written + 1);
            if self.end_tokens.contains(&token) {
                break Finish::Complete;
            }
            let piece = self.tokens.tok_trie().token(token);
            bytes.extend(piece.strip_prefix(&[TokTrie::SPECIAL_TOKEN_MARKER]).unwrap_or(piece));
            // A token may end inside a character.
            let fresh = &bytes[emitted..];
            let whole = match std::str::from_utf8(fresh) {
                Err(error) if error.error_len().is_none() => &fresh[..error.valid_up_to()],
                _ => fresh,
            };
            emitted += whole.len();
            if !emit(String::from_utf8_lossy(whole).into_owned()) {
                return Err("the call was dropped".into());
            }
            if let Some(matcher) = &mut matcher {
                matcher.consume_token(token)?;
                if matcher.is_stopped() {
                    break Finish::Complete;
                }
            }
        };
        let usage = Usage::new(prompt.len() as u64, written as u64);
        Ok(Reply::text(String::from_utf8_lossy(&bytes)).with_finish(finish).with_usage(usage))
    }
}
