//! Leads the model through a value: it chooses among what the text offers, and the reply gets the converted value.

use repair_local::{Choice, Exit, Guide, Step, Token, Written};

use super::layout::Layout;
use super::passages::passages;
use super::places::{Offer, Span};
use super::steering::{Offers, Steering};
use super::structure::{Ending, Frame, Opening, Position, Start, fields, is_plain, key};
use crate::client::{Mode, Request};
use crate::evidence::labels::Labels;
use crate::model::schema::{Kind, Schema, Shape};
use crate::parse::search::SearchIndex;

/// No model that runs here takes a longer text.
const LONGEST_TEXT: usize = 1 << 20;

pub(super) struct DocumentGuide {
    schema: Schema,
    steering: Steering,
    /// After feedback, the layout has been no good guide, and only the model's own chances count.
    follows_biases: bool,
    position: Option<Position>,
    /// What each choice of the current step means.
    meanings: Vec<Meaning>,
    openings: Vec<(Opening, Vec<Ending>)>,
    /// For each container that is open in the reply, its closing bracket and whether it has a member yet.
    open: Vec<(char, bool)>,
}

struct Meaning {
    opening: usize,
    ending: Option<usize>,
    /// With its length as the model writes it.
    value: Option<(String, usize)>,
    span: Option<Span>,
}

impl DocumentGuide {
    /// `None` if the request is for something that the guide cannot write.
    pub(super) fn new(request: &Request) -> Option<Self> {
        let origin = request.origin();
        let (schema, locale) = origin.bare_type.clone().filter(|_| request.mode() == Mode::Schema)?;
        let shape = schema.shape();
        let document = origin.input.document();
        let is_container = matches!(shape.core(shape.root), Kind::Object(_) | Kind::List(_));
        if !is_container || !is_plain(shape, shape.root, 0) || document.text().len() > LONGEST_TEXT {
            return None;
        }
        let layout = Layout::new(SearchIndex::new(document.clone()), Labels::new(shape));
        let passages = passages(&layout, shape);
        Some(Self {
            steering: Steering::new(layout, locale, passages),
            follows_biases: request.attempt() == 1,
            position: Some(Position { frames: Vec::new(), id: shape.root }),
            schema,
            meanings: Vec::new(),
            openings: Vec::new(),
            open: Vec::new(),
        })
    }

    /// The text to show the model, if that is not the whole.
    pub(super) fn passages(&self) -> Option<String> {
        let text = self.steering.layout.text();
        let lines = self.steering.passages.as_ref()?.iter().map(|passage| match &passage.label {
            Some(label) => format!("{}: {}", text[label.clone()].trim_end_matches(':'), &text[passage.value.clone()]),
            None => text[passage.value.clone()].to_owned(),
        });
        Some(lines.collect::<Vec<_>>().join("\n"))
    }

    fn add_choices(&mut self, index: usize, step: &mut Step) {
        let shape = self.schema.shape();
        let (Opening { lead, at, start }, endings) = &self.openings[index];
        // The bias of a list's first item, against an empty list.
        let opens_list = lead.ends_with('[');
        let bias_to_open = if opens_list { self.steering.bias_to_go_on(shape, at, None) } else { 0.0 };
        let is_scalar = !matches!(shape.core(at.id), Kind::Object(_) | Kind::List(_));
        let Offers { values, null_bias, leaves_below } =
            if is_scalar { self.steering.offers(shape, at) } else { Offers::default() };
        let follows_biases = self.follows_biases;
        let mut add = |text: String, bias: f32, is_open: bool, meaning: Meaning| {
            let bias = if follows_biases || !bias.is_finite() { bias } else { 0.0 };
            step.choices.push(Choice { text, bias, is_open });
            self.meanings.push(meaning);
        };
        let values = match start {
            Start::Object => {
                let text = format!("{lead}{{{}", key(&fields(shape, at.id)[0]));
                return add(
                    text,
                    bias_to_open.max(0.0),
                    false,
                    Meaning { opening: index, ending: None, value: None, span: None },
                );
            }
            Start::Null => vec![(Offer::new(0..0, "null".into()), null_bias)],
            Start::EmptyList => vec![(Offer::new(0..0, "[]".into()), 0.0)],
            Start::Scalar => values,
        };
        // In a list of numbers, the comma of `1,234` would end an item.
        let allows_commas = endings.iter().all(|ending| ending.text != ",");
        for (offer, bias) in values {
            let span = Some(offer.span.clone()).filter(|span| !span.is_empty());
            let mut spellings = offer.spellings.clone();
            spellings.retain(|spelling| allows_commas || offer.number.is_none() || !spelling.contains(','));
            for spelling in spellings {
                let meaning = |ending| Meaning {
                    opening: index,
                    ending,
                    value: Some((offer.json.clone(), spelling.len())),
                    span: span.clone(),
                };
                if offer.is_open {
                    add(format!("{lead}{spelling}"), bias, true, meaning(None));
                    continue;
                }
                for (number, ending) in endings.iter().enumerate() {
                    // The best ending adds nothing, so that the choice of the value does not depend on it.
                    let to_go_on =
                        if ending.list.is_some() { self.steering.bias_to_go_on(shape, at, span.as_ref()) } else { 0.0 };
                    let of_ending = if ending.list.is_some_and(|(_, goes_on)| goes_on) { to_go_on } else { -to_go_on };
                    add(
                        format!("{lead}{spelling}{}", ending.text),
                        bias + of_ending.min(0.0),
                        false,
                        meaning(Some(number)),
                    );
                }
            }
        }
        if *start == Start::Scalar
            && let Some(value) = pattern_of(shape, at)
        {
            let endings: Vec<_> = endings.iter().map(|ending| regex::escape(&ending.text)).collect();
            let pattern = format!("{}(?:{value})(?:{})", regex::escape(lead), endings.join("|"));
            step.exit = Some(Exit { pattern, below: leaves_below });
        }
    }

    /// What a text means that the model has written by itself.
    fn meaning_of(&self, text: &str) -> Option<Meaning> {
        let opening = self.openings.iter().position(|(opening, _)| opening.start == Start::Scalar)?;
        let (Opening { lead, .. }, endings) = &self.openings[opening];
        let rest = text.strip_prefix(lead.as_str())?;
        let fitting =
            endings.iter().enumerate().filter_map(|(index, ending)| Some((index, rest.strip_suffix(&ending.text)?)));
        let (ending, value) = fitting.min_by_key(|(_, value)| value.len())?;
        Some(Meaning { opening, ending: Some(ending), value: Some((value.to_owned(), value.len())), span: None })
    }

    /// The comma and the key before a value at `frames`, and the brackets of any containers that it opens.
    fn write_opening(&mut self, frames: &[Frame], out: &mut String) {
        let shape = self.schema.shape();
        for (depth, frame) in frames.iter().enumerate().skip(self.open.len().saturating_sub(1)) {
            if depth == self.open.len() {
                let is_list = matches!(frame, Frame::List { .. });
                out.push(if is_list { '[' } else { '{' });
                self.open.push((if is_list { ']' } else { '}' }, false));
            }
            if std::mem::replace(&mut self.open[depth].1, true) {
                out.push_str(", ");
            }
            if let Frame::Object { id, field } = *frame {
                *out += &format!("{} ", key(&fields(shape, id)[field]));
            }
        }
    }
}

impl Guide for DocumentGuide {
    fn step(&mut self) -> Option<Step> {
        let position = self.position.take()?;
        let shape = self.schema.shape();
        let openings = position.openings(shape, if position.frames.is_empty() { "" } else { " " });
        let with_endings = |opening: Opening| {
            let endings = opening.at.endings(shape);
            (opening, endings)
        };
        self.openings = openings.into_iter().map(with_endings).collect();
        self.meanings.clear();
        let mut step = Step::default();
        for index in 0..self.openings.len() {
            self.add_choices(index, &mut step);
        }
        Some(step)
    }

    fn take(&mut self, written: Written) -> Vec<Token> {
        let bytes: Vec<_> = written.tokens.iter().flat_map(|token| &token.bytes).copied().collect();
        let meaning = match written.choice {
            Some(choice) => Some(self.meanings.swap_remove(choice)),
            None => self.meaning_of(&String::from_utf8_lossy(&bytes)),
        };
        let Some(Meaning { opening, ending, value, span }) = meaning else { return written.tokens };
        let schema = self.schema.clone();
        let shape = schema.shape();
        let (Opening { lead, at, start }, mut endings) = self.openings.swap_remove(opening);
        let mut before = String::new();
        let (Some(ending), Some((value, length))) = (ending, value) else {
            self.write_opening(&at.frames, &mut before);
            self.open.push(('}', false));
            self.position = Some(at.in_object(shape));
            return vec![certain(before + "{")];
        };
        let mut pieces = Vec::new();
        if start != Start::Null || shape.takes_null(at.id) {
            self.write_opening(&at.frames, &mut before);
            pieces.extend([certain(before), rated(value, lead.len() + length, &written.tokens)]);
        }
        if let Some(span) = span {
            self.steering.claim(shape, &at, span);
        }
        let Ending { next, list, .. } = endings.swap_remove(ending);
        let depth = next.as_ref().map_or(0, |next| next.frames.len());
        if let Some((inner, goes_on)) = list {
            self.steering.end_item(inner, goes_on);
        }
        if let Some(Frame::List { .. }) = next.as_ref().and_then(|next| next.frames.last()) {
            self.steering.end_item(depth - 1, true);
        }
        pieces.push(certain(self.open.drain(depth..).rev().map(|(closer, _)| closer).collect()));
        self.position = next;
        pieces.retain(|piece| !piece.bytes.is_empty());
        pieces
    }
}

fn certain(text: String) -> Token {
    Token { bytes: text.into_bytes(), log_probability: 0.0, alternatives: Vec::new() }
}

/// The value with the chance of the tokens that start in the first `length` bytes. A space may have hidden a `null`.
fn rated(value: String, length: usize, tokens: &[Token]) -> Token {
    let starts = tokens.iter().scan(0, |at, token| Some(std::mem::replace(at, *at + token.bytes.len())));
    let own = tokens.iter().zip(starts).take_while(|(_, start)| *start < length);
    let alternatives = tokens.first().map(|first| first.alternatives.clone()).unwrap_or_default();
    Token {
        bytes: value.into_bytes(),
        log_probability: own.map(|(token, _)| token.log_probability).sum(),
        alternatives,
    }
}

/// A regular expression for any value of a scalar's type. An enum or a boolean has no other than its choices.
fn pattern_of(shape: &Shape, at: &Position) -> Option<&'static str> {
    match shape.core(at.id) {
        Kind::Integer { .. } => Some(r"-?(?:0|[1-9][0-9]{0,19})"),
        Kind::Float { .. } | Kind::Decimal => Some(r"-?(?:0|[1-9][0-9]{0,19})(?:\.[0-9]{1,12})?"),
        Kind::Text { format: Some(format) } if format == "date" => {
            Some(r#""[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])""#)
        }
        Kind::Text { .. } => Some(r#""(?:[^"\\\x00-\x1f]|\\["\\/nt])*""#),
        _ => None,
    }
}
