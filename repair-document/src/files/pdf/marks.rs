//! What a page draws: its glyphs with their positions, and how much else.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Vec2};

use crate::files::{limits, unreadable};

/// A font's widths are in these.
const UNITS_AN_EM: f64 = 1000.0;
const FLAT: f64 = 3.0;
const STEPS_BETWEEN_CLOCKS: usize = 4096;

/// In points from the top left corner of the page as it is shown.
pub(super) struct Glyph {
    /// `None` if the font does not say.
    pub(super) text: Option<BfString>,
    pub(super) origin: Point,
    /// Along the line, with a length of 1.
    pub(super) direction: Vec2,
    pub(super) advance: f64,
    pub(super) size: f64,
}

pub(super) struct Marks {
    pub(super) glyphs: Vec<Glyph>,
    hidden_glyphs: usize,
    /// Of the page's area. Pictures that overlap count twice.
    pub(super) picture_share: f64,
    /// Of the largest picture.
    pub(super) most_pixels: u64,
    pub(super) curves: usize,
    page: Rect,
    clips: usize,
    steps: usize,
    deadline: Instant,
}

impl Marks {
    pub(super) fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> io::Result<Self> {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let transform = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(transform, area, cache, page.xref(), InterpreterSettings::default());
        let mut marks = Self {
            glyphs: Vec::new(),
            hidden_glyphs: 0,
            picture_share: 0.0,
            most_pixels: 0,
            curves: 0,
            page: area,
            clips: 0,
            steps: 0,
            deadline: Instant::now() + limits::TIME_FOR_A_PAGE,
        };
        match catch_unwind(AssertUnwindSafe(|| interpret_page(page, &mut context, &mut marks))) {
            Ok(()) => Ok(marks),
            Err(cause) => Err(cause.downcast().map_or_else(|_| unreadable("a page is damaged"), |error| *error)),
        }
    }

    /// Whether most of its text is invisible, as that of a scanner's own OCR is.
    pub(super) fn has_hidden_text(&self) -> bool {
        2 * self.hidden_glyphs > self.glyphs.len()
    }

    fn count_step(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_CLOCKS) && Instant::now() > self.deadline {
            stop(limits::too_slow());
        }
    }
}

/// The interpreter has no other way to end early. Unlike a panic, this prints nothing.
fn stop(error: io::Error) -> ! {
    resume_unwind(Box::new(error))
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.count_step();
        let is_stretched = is_stretched(run);
        // A drawing that is squeezed into a form's field is flat, and only its widths tell its size.
        let [a, b, c, d, ..] = props.transform.as_coeffs();
        let flattening = Some(a.hypot(b) / c.hypot(d)).filter(|ratio| *ratio > FLAT).unwrap_or(1.0);
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let [a, b, c, d, x, y] = transform.as_coeffs();
            let along = Vec2::new(a, b);
            let across = Vec2::new(c, d);
            let length = along.length();
            let origin = Point::new(x, y);
            // An italic's slant adds nothing to its height.
            let size = along.cross(across).abs() / length * UNITS_AN_EM * flattening;
            if !size.is_normal() || !self.page.inflate(size, size).contains(origin) {
                continue;
            }
            let width = match &**glyph {
                font::Glyph::Outline(outline) => outline.advance_width(),
                font::Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let unit = if is_stretched { size / UNITS_AN_EM } else { length };
            let advance = f64::from(width.unwrap_or(500.0)) * unit;
            let text = glyph.as_unicode();
            self.hidden_glyphs += usize::from(matches!(mode, DrawMode::Invisible));
            self.glyphs.push(match (run.writing_mode(), &**glyph) {
                (WritingMode::Vertical, _) => {
                    Glyph { text, origin, direction: -across.normalize(), advance: size, size }
                }
                // Such a font has a scale of its own, so only its widths tell its size.
                (_, font::Glyph::Type3(_)) if !(0.1 * size..2.0 * size).contains(&advance) && advance > 0.0 => {
                    Glyph { text, origin, direction: along / length, advance, size: 2.0 * advance }
                }
                _ => Glyph { text, origin, direction: along / length, advance, size },
            });
        }
        if self.glyphs.len() > limits::GLYPHS_ON_A_PAGE {
            stop(limits::exceeded(format_args!(
                "a page has more than the limit of {} letters",
                limits::GLYPHS_ON_A_PAGE
            )));
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.count_step();
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.picture_share +=
            props.transform.transform_rect_bbox(pixels).intersect(self.page).area() / self.page.area();
        self.most_pixels = self.most_pixels.max(u64::from(image.width()) * u64::from(image.height()));
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.count_step();
        self.curves += usize::from(path.iter().any(|step| matches!(step, PathEl::CurveTo(..))));
    }

    fn draw_rect(&mut self, _: &Rect, _: DrawProps<'a>, _: &DrawMode) {
        self.count_step();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {
        self.count_step();
        self.clips += 1;
        if self.clips > limits::CLIPS_ON_A_PAGE {
            stop(unreadable("a page draws its parts in a loop"));
        }
    }

    fn push_clip_rect(&mut self, _: &Rect) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}

    fn pop_transparency_group(&mut self) {}
}

/// Whether its glyphs are from a stand-in for a font that the file lacks. Each is then stretched to the width that it should
/// have, and that stretch must not count again.
fn is_stretched(run: &GlyphRun<'_, '_>) -> bool {
    let aspect = |transform: Affine| {
        let [a, b, c, d, ..] = transform.as_coeffs();
        Vec2::new(a, b).length() / Vec2::new(c, d).length()
    };
    match run.glyphs() {
        [] => false,
        [only] => (0.75..1.3).contains(&aspect(only.transform())),
        [first, others @ ..] => {
            let first = aspect(first.transform());
            others.iter().any(|glyph| (aspect(glyph.transform()) / first - 1.0).abs() > 0.02)
        }
    }
}
