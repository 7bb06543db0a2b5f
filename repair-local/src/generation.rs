//! One request on its way through the network: the tokens that it needs read, and the reply that it writes.

use std::sync::Arc;

use llguidance::Matcher;
use ndarray::ArrayView2;
use tokio::sync::mpsc::UnboundedSender;

use super::Failure;
use super::choosing::Chooser;
use super::guess::Guesser;
use super::network::{Feed, State};
use super::sampling::{Sampler, log_softmax, rate};
use super::vocabulary::Vocabulary;
use crate::{Completion, Error, Finish, Output, Request, StopRule, Token};

pub(super) type Listener = UnboundedSender<Result<Output, Error>>;

/// The stop rule is asked after every so many tokens.
const STOP_INTERVAL: usize = 16;
/// A pass reads no more of the tokens that all of a guide's choices go on with.
const MOST_COMMON_TOKENS: usize = 32;

pub(super) struct Generation {
    vocabulary: Arc<Vocabulary>,
    listener: Listener,
    grammar: Option<Matcher>,
    chooser: Option<Chooser>,
    stop_rule: Option<StopRule>,
    sampler: Sampler,
    guesser: Guesser,
    /// The prompt, and the reply so far.
    tokens: Vec<u32>,
    /// Lags behind `tokens` by at least one, except that a pass adds the guesses.
    pub(super) state: State,
    guesses: Vec<u32>,
    prompt_length: usize,
    reused: usize,
    /// The length at which the reply is cut, and how.
    limit: (usize, Finish),
    text: Vec<u8>,
    sent_bytes: usize,
    /// If the request asks for probabilities.
    rated: Option<Vec<Token>>,
    finish: Option<Finish>,
    has_failed: bool,
}

impl Generation {
    pub(super) fn new(
        mut request: Request,
        vocabulary: Arc<Vocabulary>,
        blank: State,
        context: usize,
        listener: Listener,
    ) -> Result<Self, Error> {
        let prompt = vocabulary.prompt(&request).map_err(|error| Error::Setup(error.to_string()))?;
        let mut tokens = vocabulary.encode(prompt.as_bytes());
        tokens.retain(|token| vocabulary.is_readable(*token));
        if tokens.is_empty() {
            return Err(Error::Setup("the model's chat template gives an empty prompt".into()));
        }
        if tokens.len() >= context {
            return Err(Error::TooLong { tokens: tokens.len(), context });
        }
        let schema = request.schema.as_ref().filter(|_| request.guide.is_none());
        let grammar = schema.map(|schema| vocabulary.grammar(schema)).transpose();
        let grammar = grammar.map_err(|error| Error::Schema(error.to_string()))?;
        let wanted = tokens.len().saturating_add(request.max_tokens as usize);
        Ok(Self {
            vocabulary,
            listener,
            grammar,
            chooser: request.guide.take().map(Chooser::new),
            stop_rule: request.stop_rule.take(),
            sampler: Sampler::new(&request),
            guesser: Guesser::new(prompt, request.turns.last().map_or("", |turn| &turn.content)),
            prompt_length: tokens.len(),
            tokens,
            state: blank,
            guesses: Vec::new(),
            reused: 0,
            limit: if wanted < context { (wanted, Finish::Length) } else { (context, Finish::ContextFull) },
            text: Vec::new(),
            sent_bytes: 0,
            rated: request.wants_probabilities.then(Vec::new),
            finish: None,
            has_failed: false,
        })
    }

    /// All of the prompt but the last token, whose logits are needed.
    pub(super) fn reusable(&self) -> &[u32] {
        &self.tokens[..self.prompt_length - 1]
    }

    pub(super) fn reuse(&mut self, state: State) {
        self.reused = state.tokens().len();
        self.state = state;
    }

    pub(super) fn length(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn unread(&self) -> usize {
        self.tokens.len() - self.state.tokens().len()
    }

    pub(super) fn is_in_prompt(&self) -> bool {
        self.state.tokens().len() < self.prompt_length
    }

    /// It is finished, has failed, or nobody waits for it any more.
    pub(super) fn is_over(&self) -> bool {
        self.finish.is_some() || self.has_failed || self.listener.is_closed()
    }

    /// Writes on for as long as the grammar leaves no choice. It holds back a last token that could be a longer one's
    /// start, so that the model meets the text in the tokens that it knows.
    pub(super) fn write_forced(&mut self) -> Result<(), Failure> {
        while self.finish.is_none() {
            let Some(token) = self.forced() else { break };
            self.write(token, None)?;
        }
        Ok(())
    }

    /// At most `room` unread tokens, and then at most `guesses` that may follow them.
    pub(super) fn feed(&mut self, room: usize, guesses: usize) -> Feed<'_> {
        let unread = &self.tokens[self.state.tokens().len()..];
        if unread.len() > room {
            return Feed { tokens: unread[..room].to_vec(), outputs: 0, state: &mut self.state };
        }
        let mut tokens = unread.to_vec();
        let room = self.limit.0.saturating_sub(self.tokens.len() + 1);
        self.guesses = match &self.chooser {
            Some(chooser) => {
                chooser.common_tokens(&self.vocabulary).into_iter().take(room.min(MOST_COMMON_TOKENS)).collect()
            }
            None => self.guess(guesses.min(room)),
        };
        tokens.extend(&self.guesses);
        Feed { tokens, outputs: self.guesses.len() + 1, state: &mut self.state }
    }

    /// Takes the logits that the feed asked for. Each row holds only while the guesses before it were right.
    pub(super) fn advance(&mut self, logits: ArrayView2<f32>) -> Result<(), Failure> {
        let guesses = std::mem::take(&mut self.guesses);
        for (index, logits) in logits.rows().into_iter().enumerate() {
            let logits = logits.as_slice().ok_or("the logits are not in rows")?;
            let token = match self.chooser {
                Some(_) => self.write_choice(logits, guesses.get(index).copied())?,
                None => self.write_next(logits)?,
            };
            if self.finish.is_some() || guesses.get(index) != Some(&token) {
                break;
            }
        }
        self.state.truncate(self.tokens.len() - 1);
        Ok(())
    }

    /// Sends the new text, and the reply if it is finished.
    pub(super) fn report(&mut self) {
        let fresh = &self.text[self.sent_bytes..];
        // A token may end inside a character.
        let whole = match fresh.utf8_chunks().last() {
            Some(last) if self.finish.is_none() => &fresh[..fresh.len() - last.invalid().len()],
            _ => fresh,
        };
        if !whole.is_empty() {
            self.sent_bytes += whole.len();
            self.send(Ok(Output::Text(String::from_utf8_lossy(whole).into_owned())));
        }
        if let Some(finish) = self.finish {
            let tokens = self.rated.take().unwrap_or_default();
            self.send(Ok(Output::Done(Completion {
                text: String::from_utf8_lossy(&self.text).into_owned(),
                finish,
                prompt_tokens: self.prompt_length,
                reused_tokens: self.reused,
                written_tokens: self.tokens.len() - self.prompt_length,
                tokens,
            })));
        }
    }

    pub(super) fn fail(&mut self, error: impl std::fmt::Display) {
        self.state.truncate(0);
        self.has_failed = true;
        self.send(Err(Error::Engine(error.to_string())));
    }

    #[cfg(test)]
    pub(super) fn break_grammar(&mut self) {
        let forbidden = self.vocabulary.encode(b"x")[0];
        assert!(self.grammar.as_mut().is_some_and(|grammar| grammar.consume_token(forbidden).is_err()));
    }

    #[cfg(test)]
    pub(super) fn guess_from(&mut self, text: &str) {
        self.guesser = Guesser::new(text.to_owned(), "");
    }

    fn send(&self, chunk: Result<Output, Error>) {
        // `is_over` tells of a listener that has left.
        let _ = self.listener.send(chunk);
    }

    fn forced(&mut self) -> Option<u32> {
        self.grammar.as_mut()?.compute_ff_tokens().first().copied()
    }

    fn guess(&mut self, most: usize) -> Vec<u32> {
        if most == 0 {
            return Vec::new();
        }
        let mut guesses = self.vocabulary.encode(self.guesser.after(&self.text));
        guesses.truncate(most);
        guesses.retain(|token| self.vocabulary.is_readable(*token));
        if let Some(grammar) = &mut self.grammar {
            guesses.truncate(grammar.validate_tokens(&guesses).unwrap_or(0));
        }
        guesses
    }

    fn write_next(&mut self, logits: &[f32]) -> Result<u32, Failure> {
        if let Some(token) = self.forced() {
            self.write(token, None)?;
            return Ok(token);
        }
        let allowed = self.grammar.as_mut().map(Matcher::compute_mask).transpose()?;
        let token = self.sampler.choose(logits, allowed.as_ref())?;
        self.write(token, Some(logits))?;
        Ok(token)
    }

    /// A token without logits was forced, and counts as certain.
    fn write(&mut self, token: u32, logits: Option<&[f32]>) -> Result<(), Failure> {
        self.tokens.push(token);
        if self.vocabulary.is_end(token) {
            self.finish = Some(Finish::Complete);
            return Ok(());
        }
        let spelling = self.vocabulary.spell(token);
        self.text.extend(spelling);
        if let Some(rated) = &mut self.rated {
            rated.push(logits.map_or_else(
                || Token { bytes: spelling.to_vec(), log_probability: 0.0, alternatives: Vec::new() },
                |logits| rate(token, &log_softmax(logits), &self.vocabulary),
            ));
        }
        if let Some(grammar) = &mut self.grammar {
            grammar.consume_token(token)?;
        }
        if self.grammar.as_ref().is_some_and(Matcher::is_stopped) {
            self.finish = Some(Finish::Complete);
        } else {
            self.finish = self.cut();
        }
        Ok(())
    }

    fn write_choice(&mut self, logits: &[f32], common: Option<u32>) -> Result<u32, Failure> {
        let Some(mut chooser) = self.chooser.take() else { return Err("there is no guide".into()) };
        let (token, mut pieces) = chooser.write(logits, common, &mut self.sampler, &self.vocabulary)?;
        self.tokens.push(token);
        self.finish = if chooser.is_done { Some(Finish::Complete) } else { self.cut() };
        if self.finish.is_some() {
            pieces.append(&mut chooser.unfinished());
        }
        self.chooser = Some(chooser);
        self.text.extend(pieces.iter().flat_map(|piece| &piece.bytes));
        if let Some(rated) = &mut self.rated {
            rated.append(&mut pieces);
        }
        Ok(token)
    }

    /// How the reply ends, if it may not go on.
    fn cut(&self) -> Option<Finish> {
        if self.tokens.len() >= self.limit.0 {
            return Some(self.limit.1);
        }
        let written = &self.tokens[self.prompt_length..];
        let stop_rule = self.stop_rule.as_ref().filter(|_| written.len().is_multiple_of(STOP_INTERVAL))?;
        let bytes: Vec<_> = written.iter().flat_map(|token| self.vocabulary.spell(*token)).copied().collect();
        stop_rule(&String::from_utf8_lossy(&bytes)).then_some(Finish::Length)
    }
}
