//! A PDF, page by page: each is read from its text, or else is drawn and read as a scan.

mod fields;
mod marks;
mod streams;
mod words;

use std::io;

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::object::{Array, Dict, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::{DynamicImage, RgbaImage};

use self::marks::Marks;
use super::draft::Draft;
use super::layout::Word;
use super::{limits, ocr, picture, unreadable};

const OCR_PIXELS_A_POINT: f32 = 300.0 / 72.0;
/// A stamp, a page label or a filing header has fewer words than a page of text.
const PAGE_OF_WORDS: usize = 80;
const FEW_WORDS: usize = 20;
/// Letters that were turned into outlines are each a curved path.
const PAGE_OF_OUTLINES: usize = 100;

pub(super) fn add(draft: &mut Draft<'_>, bytes: Vec<u8>) -> io::Result<()> {
    let survey = streams::survey(&bytes)?;
    let pdf = Pdf::new(bytes).map_err(|error| {
        unreadable(match error {
            LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
                "it needs a password; save a copy without one"
            }
            LoadPdfError::Decryption(_) => {
                "it is encrypted in a way that cannot be read; save a copy without a password"
            }
            LoadPdfError::Invalid => "it is no PDF, or is damaged",
        })
    })?;
    let pages = pdf.pages();
    limits::check_pages(pages.len())?;
    if pages.is_empty() {
        return Err(unreadable("it has no page, and may be cut short"));
    }
    if survey.has_damage {
        draft.warn("a compressed part of the PDF is damaged, so some of its text may be missing");
    }
    warn_of_absent_pages(draft, &pdf);

    let cache = InterpreterCache::new();
    let drawing = RenderCache::new();
    let mut inflated = 0;
    for page in pages.iter() {
        inflated += instruction_bytes(page, survey.largest)?;
        if inflated > limits::INFLATED_BYTES {
            return Err(limits::too_much_inflated());
        }
        if page.page_stream().is_none() && page.raw().contains_key("Contents") {
            draft.warn(format!("page {} is damaged, and was not read", draft.next_page()));
        }
        add_page(draft, page, &Marks::of(page, &cache)?, &drawing)?;
    }
    Ok(())
}

fn warn_of_absent_pages(draft: &mut Draft<'_>, pdf: &Pdf) {
    let Some(catalog) = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()) else { return };
    let stated = catalog.get::<Dict<'_>>("Pages").and_then(|pages| pages.get::<usize>("Count"));
    if let Some(stated) = stated.filter(|stated| *stated > pdf.pages().len()) {
        draft.warn(format!("the PDF is damaged: only {} of its {stated} pages were found", pdf.pages().len()));
    }
    if catalog.get::<bool>("NeedsRendering") == Some(true) {
        draft.warn("the PDF is an XFA form, whose content was not read; print it to a new PDF");
    }
}

/// A page may name one large stream many times, so such a list is measured before it is joined.
fn instruction_bytes(page: &Page<'_>, largest_stream: usize) -> io::Result<usize> {
    if let Some(parts) = page.raw().get::<Array<'_>>("Contents")
        && parts.raw_iter().count().saturating_mul(largest_stream) > limits::INFLATED_BYTES
    {
        let mut bytes = 0;
        for part in parts.filter_iter::<Stream<'_>>() {
            bytes += part.decoded_data().map_or(0, |data| data.len());
            if bytes > limits::INFLATED_BYTES {
                return Err(limits::too_much_inflated());
            }
        }
    }
    Ok(page.page_stream().map_or(0, <[u8]>::len))
}

fn add_page<'a>(draft: &mut Draft<'_>, page: &'a Page<'a>, marks: &Marks, drawing: &RenderCache<'a>) -> io::Result<()> {
    let (width, height) = page.render_dimensions();
    let (mut words, has_garbage) = words::of(&marks.glyphs, [width, height]);
    words.extend(fields::undrawn_words(page));
    let draw = |most_pixels: u32| {
        limits::check_pixels(marks.most_pixels)?;
        draw(page, drawing, OCR_PIXELS_A_POINT.min(most_pixels as f32 / width.max(height)))
    };

    let has_own_ocr = marks.has_hidden_text() && words.len() >= FEW_WORDS && !has_garbage;
    if has_own_ocr && marks.picture_share >= 0.5 {
        draft.add_scan(true, || picture::as_jpeg(&draw(picture::SHOWN_PIXELS)?))?;
    } else if has_garbage || is_scan(marks, words.len()) {
        let drawn = draw(ocr::MOST_PIXELS)?;
        let seen = ocr::read(&drawn, [width, height], draft.reader.ocr_language.as_deref())?;
        draft.add_scan(seen.is_some(), || picture::as_jpeg(&drawn))?;
        match seen {
            Some(seen) => words = with_seen(words, seen),
            // A stamp must not pass for the page's text.
            None if words.len() < FEW_WORDS => words.clear(),
            None => {}
        }
    }
    let shown = draft.reader.draws_pages.then(|| picture::as_jpeg(&draw(picture::SHOWN_PIXELS)?)).transpose()?;
    draft.add_page(words, shown)
}

fn is_scan(marks: &Marks, words: usize) -> bool {
    match words {
        0 => marks.picture_share > 0.0 || marks.curves > 0,
        1..FEW_WORDS => marks.picture_share >= 0.15 || marks.curves >= PAGE_OF_OUTLINES,
        FEW_WORDS..PAGE_OF_WORDS => marks.picture_share >= 0.5,
        _ => false,
    }
}

/// The page's own words are exact, so the OCR adds only those that stand elsewhere.
fn with_seen(mut own: Vec<Word>, mut seen: Vec<Word>) -> Vec<Word> {
    seen.retain(|word| {
        let [left, top, right, bottom] = word.edges;
        let middle = (top + bottom) / 2.0;
        !own.iter().any(|it| it.edges[0] < right && left < it.edges[2] && (it.edges[1]..it.edges[3]).contains(&middle))
    });
    own.append(&mut seen);
    own
}

fn draw<'a>(page: &'a Page<'a>, cache: &RenderCache<'a>, scale: f32) -> io::Result<DynamicImage> {
    let settings = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let pixmap = hayro::render(page, cache, &InterpreterSettings::default(), &RenderSettings::default(), &settings);
    let pixels = RgbaImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixmap.data_as_u8_slice().to_vec());
    let pixels = pixels.filter(|pixels| !pixels.is_empty()).ok_or_else(|| unreadable("a page has no size"))?;
    Ok(DynamicImage::from(pixels).into_rgb8().into())
}
