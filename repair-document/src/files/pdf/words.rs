//! From glyphs to words, in the order of drawing. So two strings that overlap on the page do not mix their letters.

use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::kurbo::{Point, Rect, Vec2};
use unicode_normalization::UnicodeNormalization;

use super::marks::Glyph;
use crate::files::layout::{WORD_GAP, Word, is_right_to_left};

const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
/// So many dots or underscores in a row lead the eye, or are a line to write on.
const LEADER: usize = 4;
/// How far a word's box reaches above and below its baseline, in its size.
const ASCENT: f64 = 0.8;
const DESCENT: f64 = 0.22;

/// The words, and whether some text had to be left out because its font does not say what it spells.
pub(super) fn of(glyphs: &[Glyph], page: [f32; 2]) -> (Vec<Word>, bool) {
    let is_repeated = |a: &Glyph, b: &Glyph| a.text == b.text && (a.origin - b.origin).length() < a.size;
    let mut joiner = Joiner { page, words: Vec::new(), open: None, follows_space: false };
    for run in glyphs.chunk_by(is_repeated) {
        let is_leader = run.len() >= LEADER && matches!(run[0].text, Some(BfString::Char('.' | '_' | '…' | '·')));
        if is_leader {
            joiner.add_space();
        } else {
            run.iter().for_each(|glyph| joiner.add(glyph));
        }
    }
    joiner.close();

    let mut words = joiner.words;
    let count = |is_counted: fn(char) -> bool| {
        words.iter().flat_map(|word| word.text.chars()).filter(|c| is_counted(*c)).count()
    };
    let is_noise = 2 * count(|c| c == UNKNOWN) > count(|_| true) && count(|_| true) > 2;
    let is_lost = |word: &Word| word.text.matches(UNKNOWN).count() > 2;
    if is_noise {
        return (Vec::new(), true);
    }
    let has_garbage = words.iter().any(is_lost);
    // A lone unknown glyph is a bullet or an icon.
    words.retain(|word| !is_lost(word) && word.text.chars().any(|c| c != UNKNOWN));
    (words, has_garbage)
}

struct Joiner<'a> {
    page: [f32; 2],
    words: Vec<Word>,
    open: Option<Open<'a>>,
    follows_space: bool,
}

/// A word that may yet go on.
struct Open<'a> {
    text: String,
    first: &'a Glyph,
    last: &'a Glyph,
    /// How far it reaches from its first glyph's origin.
    length: f64,
    baseline: f64,
}

impl<'a> Joiner<'a> {
    fn add_space(&mut self) {
        self.close();
        self.follows_space = true;
    }

    fn add(&mut self, glyph: &'a Glyph) {
        if matches!(glyph.text, Some(BfString::Char(c)) if c.is_whitespace()) {
            return self.add_space();
        }
        let mut baseline = glyph.direction.cross(glyph.origin.to_vec2());
        if let Some(open) = &mut self.open
            && open.first.direction.dot(glyph.direction) > 0.99
        {
            let size = open.last.size;
            let offset = glyph.origin - open.first.origin;
            let start = open.first.direction.dot(offset);
            let gap = (start - open.length) / size;
            let rise = open.first.direction.cross(glyph.origin - open.last.origin).abs() / size;
            // Bold is often faked by printing a letter twice.
            let is_doubled = glyph.text == open.last.text && (glyph.origin - open.last.origin).length() < 0.1 * size;
            if is_doubled && glyph.advance > 0.0 {
                return;
            }
            let is_near =
                (-0.3..f64::from(WORD_GAP)).contains(&gap) || (glyph.advance == 0.0 && (-1.0..0.0).contains(&gap));
            if is_near && rise < 0.15 {
                spell(glyph, &mut open.text);
                open.length = open.length.max(start + glyph.advance);
                open.last = glyph;
                return;
            }
            // A raised or lowered mark stays on its line, as a word of its own.
            if (-0.3..0.5).contains(&gap) && rise < 0.6 && glyph.size < 0.9 * size {
                baseline = open.baseline;
                self.add_space();
            }
        }
        self.close();
        let mut text = String::new();
        spell(glyph, &mut text);
        self.open = Some(Open { text, first: glyph, last: glyph, length: glyph.advance, baseline });
    }

    fn close(&mut self) {
        let Some(Open { text, first, last, length, baseline }) = self.open.take() else { return };
        let size = first.size.max(last.size);
        let down = Vec2::new(-first.direction.y, first.direction.x);
        let corner = |along: f64, below: f64| -> Point { first.origin + first.direction * along + down * below * size };
        let area = Rect::from_points(corner(0.0, -ASCENT), corner(length, DESCENT))
            .union(Rect::from_points(corner(0.0, DESCENT), corner(length, -ASCENT)));
        let left = first.direction.dot(first.origin.to_vec2());
        let [width, height] = self.page;
        self.words.push(Word {
            is_unsure: text.contains(UNKNOWN),
            text,
            left: left as f32,
            right: (left + length) as f32,
            baseline: baseline as f32,
            size: size as f32,
            direction: ((first.direction.atan2().to_degrees() / 10.0).round() * 10.0).rem_euclid(360.0) as u16,
            edges: [area.x0 as f32 / width, area.y0 as f32 / height, area.x1 as f32 / width, area.y1 as f32 / height],
            follows_space: std::mem::take(&mut self.follows_space),
            is_logical: false,
        });
    }
}

/// Adds the glyph's letters in the order in which they are seen.
fn spell(glyph: &Glyph, word: &mut String) {
    let letters = match &glyph.text {
        Some(BfString::Char(c)) if c.is_ascii_graphic() => return word.push(*c),
        Some(BfString::Char(c)) => c.to_string(),
        Some(BfString::String(letters)) => letters.clone(),
        None => return word.push(UNKNOWN),
    };
    let mut plain = Vec::new();
    for c in letters.chars() {
        match c {
            // Ligatures, and the joined forms of Hebrew and Arabic.
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fdf}' => plain.extend(c.nfkc()),
            '\u{ad}' => plain.push('-'),
            _ if c.is_whitespace() => plain.push(' '),
            '\u{e000}'..='\u{f8ff}' => plain.push(UNKNOWN),
            _ if c.is_control() => plain.push(UNKNOWN),
            _ => plain.push(c),
        }
    }
    if plain.iter().any(|c| is_right_to_left(*c)) {
        plain.reverse();
    }
    word.extend(plain);
}
