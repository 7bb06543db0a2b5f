//! Holds a reply to the choices of a [`Guide`], token by token.

use std::collections::HashMap;
use std::ops::Range;

use llguidance::Matcher;

use crate::sampling::{Sampler, log_softmax, rate};
use crate::vocabulary::Vocabulary;
use crate::{Choice, Exit, Failure, Guide, Token, Written};

pub(super) struct Chooser {
    guide: Box<dyn Guide>,
    /// By their texts, each with its index in the step.
    choices: Vec<(Choice, usize)>,
    /// Those that start with what is written.
    live: Range<usize>,
    exit: Option<Exit>,
    /// Set once the model has taken the exit.
    matcher: Option<Matcher>,
    ids: Vec<u32>,
    tokens: Vec<Token>,
    /// How many bytes of the step are written.
    length: usize,
    pub(super) is_done: bool,
}

impl Chooser {
    pub(super) fn new(guide: Box<dyn Guide>) -> Self {
        let mut chooser = Self {
            guide,
            choices: Vec::new(),
            live: 0..0,
            exit: None,
            matcher: None,
            ids: Vec::new(),
            tokens: Vec::new(),
            length: 0,
            is_done: false,
        };
        chooser.begin_step();
        chooser
    }

    fn begin_step(&mut self) {
        let step = self.guide.step();
        self.is_done = step.is_none();
        let step = step.unwrap_or_default();
        self.choices = step.choices.into_iter().zip(0..).collect();
        self.choices.sort_by(|(a, _), (b, _)| a.text.cmp(&b.text).then(b.bias.total_cmp(&a.bias)));
        self.choices.dedup_by(|(later, _), (earlier, _)| later.text == earlier.text);
        self.live = 0..self.choices.len();
        self.exit = step.exit;
        self.matcher = None;
        self.ids.clear();
        self.length = 0;
    }

    /// The rest of each choice that may still be written.
    fn rests(&self) -> impl DoubleEndedIterator<Item = (&[u8], &Choice)> {
        self.choices[self.live.clone()].iter().map(|(choice, _)| (&choice.text.as_bytes()[self.length..], choice))
    }

    /// The tokens that all choices go on with. A last one that could be a longer one's start is held back.
    pub(super) fn common_tokens(&self, vocabulary: &Vocabulary) -> Vec<u32> {
        let mut rests = self.rests().filter(|(_, choice)| choice.bias.is_finite()).map(|(rest, _)| rest);
        let Some(first) = rests.next().filter(|_| self.matcher.is_none()) else { return Vec::new() };
        let last = rests.next_back();
        let shared = last.map_or(first.len(), |last| first.iter().zip(last).take_while(|(a, b)| a == b).count());
        let mut tokens = vocabulary.encode(&first[..shared]);
        tokens.truncate(tokens.len().saturating_sub(last.is_some().into()));
        // A tokenizer may put a space before a text, or take some of it for a control token.
        let mut rest = first;
        let spells_rest = |token: &u32| {
            let after = rest.strip_prefix(vocabulary.spell(*token)).filter(|_| vocabulary.is_plain(*token));
            rest = after.unwrap_or_default();
            after.is_some()
        };
        tokens.into_iter().take_while(spells_rest).collect()
    }

    /// What is written of a step that will not be finished.
    pub(super) fn unfinished(&mut self) -> Vec<Token> {
        std::mem::take(&mut self.tokens)
    }

    /// Writes one token, and gives any pieces of the reply that it completes. `common` is the next of `common_tokens`.
    pub(super) fn write(
        &mut self,
        logits: &[f32],
        common: Option<u32>,
        sampler: &mut Sampler,
        vocabulary: &Vocabulary,
    ) -> Result<(u32, Vec<Token>), Failure> {
        let logarithms = log_softmax(logits);
        let among_choices =
            if self.matcher.is_none() { self.choose(&logarithms, common, sampler, vocabulary)? } else { None };
        let token = match (among_choices, &mut self.matcher) {
            (Some((token, _)), _) => token,
            (None, Some(matcher)) => {
                let token = sampler.choose(logits, Some(&matcher.compute_mask()?))?;
                matcher.consume_token(token)?;
                token
            }
            (None, None) => return Err("the model has no token for any choice".into()),
        };
        self.ids.push(token);
        let mut rated = rate(token, &logarithms, vocabulary);
        rated.log_probability = among_choices.map_or(rated.log_probability, |(_, logarithm)| logarithm);
        self.tokens.push(rated);
        let choice = match &mut self.matcher {
            Some(matcher) => matcher.is_accepting()?.then_some(None),
            None => self.narrow(vocabulary.spell(token), vocabulary)?.map(Some),
        };
        let Some(choice) = choice else { return Ok((token, Vec::new())) };
        let pieces = self.guide.take(Written { choice, tokens: std::mem::take(&mut self.tokens) });
        self.begin_step();
        Ok((token, pieces))
    }

    /// The token, and the logarithm of its chance. `None` if the model takes the exit.
    fn choose(
        &mut self,
        logarithms: &[f32],
        common: Option<u32>,
        sampler: &mut Sampler,
        vocabulary: &Vocabulary,
    ) -> Result<Option<(u32, f32)>, Failure> {
        let mut biases = HashMap::<u32, f32>::new();
        for (rest, choice) in self.rests() {
            for token in vocabulary.starts_of(rest) {
                let best = biases.entry(token).or_insert(choice.bias);
                *best = best.max(choice.bias);
            }
        }
        let mut allowed: Vec<_> = biases.into_iter().collect();
        allowed.sort_unstable_by_key(|(token, _)| *token);
        let chance: f32 = allowed.iter().map(|(token, _)| logarithms[*token as usize].exp()).sum();
        let scores = allowed.iter().map(|(token, bias)| (*token, logarithms[*token as usize] + bias));
        let best = common.or_else(|| sampler.choose_among(scores));
        let is_unlikely = self.exit.as_ref().is_some_and(|exit| chance < exit.below);
        if (best.is_none() || is_unlikely)
            && let Some(mut matcher) = self.matcher_of_exit(vocabulary)?
        {
            // It may want something that the exit rules out too, such as another key.
            let mask = matcher.compute_mask()?;
            let is_likelier = |(token, logarithm): (u32, &f32)| logarithm.exp() > chance && mask.is_allowed(token);
            if best.is_none() || (0..).zip(logarithms).any(is_likelier) {
                self.matcher = Some(matcher);
                return Ok(None);
            }
        }
        // The biases are evidence too, and all that the choices rule out keeps its own chance against them.
        let weight = |(token, bias): &(u32, f32)| (logarithms[*token as usize] + bias).exp();
        let total = allowed.iter().map(weight).sum::<f32>() + (1.0 - chance).max(0.0);
        let own = allowed.iter().filter(|(token, _)| common.is_some() || Some(*token) == best).map(weight).sum::<f32>();
        Ok(best.map(|token| (token, (own / total).max(f32::MIN_POSITIVE).ln())))
    }

    /// `None` if the step has no exit, or none after what is written.
    fn matcher_of_exit(&self, vocabulary: &Vocabulary) -> Result<Option<Matcher>, Failure> {
        let Some(exit) = &self.exit else { return Ok(None) };
        let mut matcher = vocabulary.pattern(&exit.pattern)?;
        Ok((matcher.try_consume_tokens(&self.ids)? == self.ids.len()).then_some(matcher))
    }

    /// Keeps the choices that go on with these bytes, and gives the index of one that they complete.
    fn narrow(&mut self, bytes: &[u8], vocabulary: &Vocabulary) -> Result<Option<usize>, Failure> {
        let goes_on = |(rest, _): &(&[u8], &Choice)| rest.starts_with(bytes);
        let before = self.rests().take_while(|rest| !goes_on(rest)).count();
        let count = self.rests().skip(before).take_while(goes_on).count();
        self.live = self.live.start + before..self.live.start + before + count;
        self.length += bytes.len();
        let first = self.choices[self.live.clone()].first();
        match first.filter(|(choice, _)| choice.text.len() == self.length && choice.bias.is_finite()) {
            Some((choice, _)) if choice.is_open => self.matcher = self.matcher_of_exit(vocabulary)?,
            Some((_, index)) => return Ok(Some(*index)),
            None => {}
        }
        Ok(None)
    }
}
