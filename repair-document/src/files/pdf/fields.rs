//! What a viewer draws by itself: form fields and typed notes that bring no drawing of their own, and the state of each
//! check box.

use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Rect};
use hayro::hayro_syntax::page::Page;

use crate::files::layout::Word;

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
const MOST_PARENTS: usize = 16;
const LARGEST_SIZE: f64 = 11.0;

pub(super) fn undrawn_words(page: &Page<'_>) -> Vec<Word> {
    let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else { return Vec::new() };
    let (width, height) = page.render_dimensions();
    let word_of = |annotation: Dict<'_>| {
        let text = undrawn_text(&annotation)?.split_whitespace().collect::<Vec<_>>().join(" ");
        let area =
            page.initial_transform(true).to_kurbo().transform_rect_bbox(annotation.get::<Rect>("Rect")?.to_kurbo());
        let size = area.height().clamp(1.0, LARGEST_SIZE);
        let [left, top, right, bottom] = [area.x0, area.y0, area.x1, area.y1].map(|edge| edge as f32);
        (!text.is_empty()).then(|| Word {
            right: right.min(left + text.len() as f32 * size as f32 / 2.0),
            text,
            left,
            baseline: (area.center().y + 0.3 * size).min(area.y0 + 1.5 * size) as f32,
            size: size as f32,
            direction: 0,
            edges: [left / width, top / height, right / width, bottom / height],
            follows_space: true,
            is_logical: true,
            is_unsure: false,
        })
    };
    annotations.filter_iter().filter_map(word_of).collect()
}

fn undrawn_text(annotation: &Dict<'_>) -> Option<String> {
    if annotation.get::<u32>("F").unwrap_or(0) & HIDDEN != 0 {
        return None;
    }
    let is_drawn = annotation.contains_key("AP");
    // A field inherits what it does not set.
    let family = || std::iter::successors(Some(annotation.clone()), |field| field.get("Parent")).take(MOST_PARENTS);
    let flags = family().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0);
    let is_button = family().find_map(|field| field.get::<Name<'_>>("FT")).is_some_and(|kind| &*kind == b"Btn");
    match &*annotation.get::<Name<'_>>("Subtype")? {
        b"FreeText" if !is_drawn => Some(decoded(&annotation.get("Contents")?)),
        b"Widget" if is_button && flags & PUSH_BUTTON == 0 => {
            let state = annotation.get::<Name<'_>>("AS").or_else(|| family().find_map(|field| field.get("V")));
            Some(if state.is_some_and(|state| &*state != b"Off") { "[x]" } else { "[ ]" }.into())
        }
        b"Widget" if !is_drawn && flags & PASSWORD == 0 => Some(decoded(&family().find_map(|field| field.get("V"))?)),
        _ => None,
    }
}

/// Without a byte-order mark, a string is in the PDF's own encoding. That is Latin-1 but for some signs, such as the euro's.
fn decoded(string: &object::String<'_>) -> String {
    let bytes = string.as_bytes();
    if encoding_rs::Encoding::for_bom(bytes).is_some() {
        return encoding_rs::UTF_8.decode(bytes).0.into_owned();
    }
    let letter = |byte: &u8| match byte {
        0x80..=0xa0 => "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €".chars().nth(usize::from(byte - 0x80)).unwrap_or(' '),
        _ => char::from(*byte),
    };
    bytes.iter().map(letter).collect()
}
