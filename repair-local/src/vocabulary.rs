//! A model's tokens: a request in them, and the grammar that its reply must keep to.

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokTrie};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};
use tokenizers::Tokenizer;
use toktrie_hf_tokenizers::ByteTokenizer;

use super::Failure;
use super::template::Chat;
use crate::Request;

/// Tokens that end a turn, although some models' files name only the one that ends a document.
const TURN_ENDS: [&str; 3] = ["<end_of_turn>", "<|im_end|>", "<|eot_id|>"];

pub(super) struct Vocabulary {
    tokens: TokEnv,
    chat: Chat,
    control_tokens: Vec<String>,
    end_tokens: Vec<u32>,
    grammars: ParserFactory,
    /// How many tokens the network has, which may be more or fewer than the tokenizer has.
    size: usize,
}

impl Vocabulary {
    pub(super) fn new(
        mut tokenizer: Tokenizer,
        chat: &Chat,
        mut end_tokens: Vec<u32>,
        size: usize,
    ) -> Result<Self, Failure> {
        tokenizer.with_padding(None).with_truncation(None)?;
        let known = tokenizer.get_vocab_size(true);
        let named_ends = TURN_ENDS.into_iter().chain([chat.eos_token.as_str()]);
        end_tokens.extend(named_ends.filter_map(|token| tokenizer.token_to_id(token)));
        end_tokens.retain(|token| (*token as usize) < known.min(size));
        if end_tokens.is_empty() {
            return Err("it names no end token; choose its instruction-tuned version".into());
        }
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let control_tokens = added.filter(|token| token.special).map(|token| token.content).collect();
        let mut tokenizer = ByteTokenizer::from_tokenizer(tokenizer)?;
        tokenizer.set_eos_tokens(&end_tokens);
        let tokens = tokenizer.into_tok_env(Some(size.max(known)))?;
        let mut grammars = ParserFactory::new_simple(&tokens)?;
        grammars.quiet();
        Ok(Self { tokens, chat: chat.clone(), control_tokens, end_tokens, grammars, size })
    }

    pub(super) fn prompt(&self, request: &Request) -> Result<String, Failure> {
        self.chat.render(request, &self.control_tokens)
    }

    pub(super) fn grammar(&self, schema: &Value) -> Result<Matcher, Failure> {
        let mut schema = schema.as_object().cloned().map(Value::Object).ok_or("a schema must be an object")?;
        // Left free, white space never ends; with none at all, small models loop.
        schema["x-guidance"] = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
        Ok(Matcher::new(Ok(self.grammars.create_parser(TopLevelGrammar::from_json_schema(schema))?)))
    }

    pub(super) fn pattern(&self, pattern: &str) -> Result<Matcher, Failure> {
        Ok(Matcher::new(Ok(self.grammars.create_parser(TopLevelGrammar::from_regex(pattern))?)))
    }

    /// The tokens that a text may start with.
    pub(super) fn starts_of<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = u32> + 'a {
        let trie = self.tokens.tok_trie();
        let nodes = text.iter().scan(trie.root(), |node, byte| {
            *node = trie.child_at_byte(node, *byte)?;
            Some(*node)
        });
        nodes.filter_map(|node| node.token_id()).filter(|token| self.is_plain(*token))
    }

    /// Whether it is text, and one that the network knows.
    pub(super) fn is_plain(&self, token: u32) -> bool {
        self.is_readable(token) && !self.tokens.tok_trie().is_special_token(token)
    }

    pub(super) fn encode(&self, text: &[u8]) -> Vec<u32> {
        self.tokens.tokenize_bytes(text)
    }

    pub(super) fn spell(&self, token: u32) -> &[u8] {
        let bytes = self.tokens.tok_trie().token(token);
        bytes.strip_prefix(&[TokTrie::SPECIAL_TOKEN_MARKER]).unwrap_or(bytes)
    }

    pub(super) fn is_end(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    pub(super) fn is_readable(&self, token: u32) -> bool {
        (token as usize) < self.size
    }
}
