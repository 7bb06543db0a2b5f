//! Pictures as pages, and pages as pictures.

use std::io::{self, Cursor};

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use tiff::decoder::Decoder;
use tiff::tags::ByteOrder;

use super::draft::Draft;
use super::{limits, ocr, unreadable};
use crate::Media;

/// The longer side of a picture for a model or a person. Providers scale down to about this.
pub(super) const SHOWN_PIXELS: u32 = 1800;
const JPEG_QUALITY: u8 = 70;
/// A picture inside a file that has fewer pixels is a logo or an icon.
const LEAST_PAGE_PIXELS: u64 = 400_000;

pub(super) fn add(draft: &mut Draft<'_>, format: ImageFormat, mut bytes: Vec<u8>) -> io::Result<()> {
    if format != ImageFormat::Tiff {
        return add_page(draft, &decode(&bytes, format)?);
    }
    // `image` reads a TIFF's first page alone, so the header is pointed at each page in turn.
    for (at, pointer) in tiff_pointers(&bytes)? {
        bytes[at..at + pointer.len()].copy_from_slice(&pointer);
        add_page(draft, &decode(&bytes, format)?)?;
    }
    Ok(())
}

/// Reads a picture inside an Office file or an e-mail's body, if it is large enough to be a pasted scan.
pub(super) fn add_if_page(draft: &mut Draft<'_>, bytes: &[u8]) {
    let Ok(format) = image::guess_format(bytes) else { return };
    let Ok((width, height)) = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions() else { return };
    if u64::from(width) * u64::from(height) >= LEAST_PAGE_PIXELS
        && let Err(error) = add(draft, format, bytes.to_vec())
    {
        draft.warn(format!("a picture was not read: {error}"));
    }
}

fn add_page(draft: &mut Draft<'_>, page: &DynamicImage) -> io::Result<()> {
    let words = ocr::read(page, [page.width() as f32, page.height() as f32], draft.reader.ocr_language.as_deref())?;
    draft.add_scan(words.is_some(), || as_jpeg(page))?;
    let picture = draft.reader.draws_pages.then(|| as_jpeg(page)).transpose()?;
    draft.add_page(words.unwrap_or_default(), picture)
}

/// The picture as it is shown: turned by its EXIF data, and on white.
fn decode(bytes: &[u8], format: ImageFormat) -> io::Result<DynamicImage> {
    let damaged = |error| unreadable(format_args!("the picture cannot be read: {error}"));
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(Limits::default());
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    // One with 16 bits a channel counts twice.
    limits::check_pixels((u64::from(width) * u64::from(height)).max(decoder.total_bytes() / 4))?;
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut picture = at_most(DynamicImage::from_decoder(decoder).map_err(damaged)?, ocr::MOST_PIXELS);
    picture.apply_orientation(orientation);
    if picture.has_alpha() {
        let mut pixels = picture.into_rgba8();
        for pixel in pixels.pixels_mut() {
            let alpha = u32::from(pixel[3]);
            pixel.0 = pixel.0.map(|channel| (255 - (255 - u32::from(channel)) * alpha / 255) as u8);
        }
        picture = DynamicImage::from(pixels).into_rgb8().into();
    }
    Ok(picture)
}

/// For each page, where the header's pointer stands and the bytes that make it lead there.
fn tiff_pointers(bytes: &[u8]) -> io::Result<Vec<(usize, Vec<u8>)>> {
    let damaged = |error| unreadable(format_args!("the TIFF cannot be read: {error}"));
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let is_big_tiff = bytes[2..4].contains(&43);
    let size = if is_big_tiff { 8 } else { 4 };
    let mut pointers = Vec::new();
    while let Some(page) = decoder.ifd_pointer() {
        let mut pointer = page.0.to_le_bytes()[..size].to_vec();
        if decoder.byte_order() == ByteOrder::BigEndian {
            pointer.reverse();
        }
        pointers.push((size, pointer));
        limits::check_pages(pointers.len())?;
        if !decoder.more_images() {
            break;
        }
        decoder.next_image().map_err(damaged)?;
    }
    Ok(pointers)
}

fn at_most(picture: DynamicImage, side: u32) -> DynamicImage {
    if picture.width().max(picture.height()) > side { picture.thumbnail(side, side) } else { picture }
}

pub(super) fn as_jpeg(page: &DynamicImage) -> io::Result<Media> {
    let mut bytes = Vec::new();
    let shown = at_most(page.clone(), SHOWN_PIXELS).into_rgb8();
    shown.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)).map_err(unreadable)?;
    Ok(Media::new("image/jpeg", bytes))
}
