//! The words of a picture, by the program Tesseract.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use image::imageops::FilterType;
use image::{DynamicImage, GrayImage};

use super::layout::Word;
use super::{limits, unreadable};

/// The longer side of what it is given: an A4 page at 300 dots an inch, with some to spare.
pub(super) const MOST_PIXELS: u32 = 4200;
/// It reads small letters better when they are enlarged.
const LEAST_PIXELS: u32 = 1200;
/// Of a word, from 0 to 100.
const SURE: f32 = 80.0;
/// A page with a lower share of sure letters may be lying on its side.
const UPRIGHT_SHARE: f32 = 0.3;

/// A row of its output.
struct Found {
    level: u8,
    /// Left, top, right and bottom, in pixels.
    edges: [f32; 4],
    confidence: f32,
    text: String,
}

/// The words of a page that measures `size`, in any unit. `None` if Tesseract is not installed.
pub(super) fn read(page: &DynamicImage, size: [f32; 2], language: Option<&str>) -> io::Result<Option<Vec<Word>>> {
    let mut gray = page.grayscale();
    if gray.width().max(gray.height()) < LEAST_PIXELS {
        gray = gray.resize(2 * gray.width(), 2 * gray.height(), FilterType::Triangle);
    }
    let scale = size[0] / gray.width() as f32;
    let mut best: Option<(usize, Vec<Word>)> = None;
    for quarter_turns in 0..4 {
        let pixels = gray.to_luma8();
        let Some(output) = run(&pixels, language)? else { return Ok(None) };
        let words = words_in(&output, &pixels, scale, quarter_turns);
        let letters = |word: &Word| word.text.chars().filter(|c| c.is_alphanumeric()).count();
        let all: usize = words.iter().map(letters).sum();
        let sure: usize = words.iter().filter(|word| !word.is_unsure).map(letters).filter(|count| *count > 2).sum();
        if best.as_ref().is_none_or(|(most, _)| sure > *most) {
            best = Some((sure, words));
        }
        if sure as f32 >= UPRIGHT_SHARE * all as f32 {
            break;
        }
        gray = gray.rotate90();
    }
    Ok(best.map(|(_, words)| words))
}

fn run(pixels: &GrayImage, language: Option<&str>) -> io::Result<Option<String>> {
    let mut command = Command::new("tesseract");
    // As one block, a table keeps its rows and its lone digits.
    command.args(["stdin", "stdout", "--psm", "6", "-l", language.unwrap_or("eng"), "-c", "tessedit_create_tsv=1"]);
    // Its threads slow each other down, and several pages may be read at once.
    command.env("OMP_THREAD_LIMIT", "1");
    let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        spawned => spawned?,
    };
    let (Some(mut input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("Tesseract has no pipes"));
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        scope.spawn(move || {
            writeln!(input, "P5\n{} {}\n255", pixels.width(), pixels.height()).and_then(|()| input.write_all(pixels))
        });
        scope.spawn(move || sender.send(all_of(output)));
        let complaint = scope.spawn(move || all_of(errors));
        let Ok(output) = receiver.recv_timeout(limits::TIME_FOR_A_PAGE) else {
            child.kill().and_then(|()| child.wait())?;
            return Err(limits::too_slow());
        };
        let has_worked = child.wait()?.success();
        let complaint = complaint.join().unwrap_or_default();
        // It goes on without one of several languages.
        match complaint.lines().find(|line| line.starts_with("Failed loading language")) {
            Some(line) => Err(unreadable(format_args!("Tesseract: {line}; install it, as with `tesseract-ocr-deu`"))),
            None if has_worked => Ok(Some(output)),
            None => {
                Err(unreadable(format_args!("Tesseract has failed: {}", complaint.lines().last().unwrap_or_default())))
            }
        }
    })
}

fn all_of(mut pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    // The exit status tells of a failure.
    let _ = pipe.read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `pixels` are the page after so many turns to the right.
fn words_in(output: &str, pixels: &GrayImage, scale: f32, quarter_turns: u16) -> Vec<Word> {
    const WORD: u8 = 5;

    let rows: Vec<_> = output.lines().filter_map(Found::parse).collect();
    let [width, height] = [pixels.width() as f32, pixels.height() as f32];
    let mut words = Vec::new();
    for line in rows.chunk_by(|a, b| a.level == WORD && b.level == WORD).filter(|rows| rows[0].level == WORD) {
        // All words of a line get one baseline and size, so that a slanted line stays one.
        let size = 1.3 * median(line.iter().map(|word| word.edges[3] - word.edges[1]));
        let baseline = median(line.iter().map(|word| word.edges[3]));
        // A table's upright rules are read as these.
        for found in line.iter().filter(|found| !found.text.trim_matches(['|', '_', ' ']).is_empty()) {
            let [left, top, right, bottom] = found.edges;
            let mut edges = [left / width, top / height, right / width, bottom / height];
            for _ in 0..quarter_turns {
                edges = [edges[1], 1.0 - edges[2], edges[3], 1.0 - edges[0]];
            }
            words.push(Word {
                text: found.text.trim_matches(['|', ' ']).to_owned(),
                left: left * scale,
                right: right * scale,
                baseline: baseline * scale,
                size: size * scale,
                direction: (360 - 90 * quarter_turns) % 360,
                edges,
                follows_space: true,
                is_logical: true,
                is_unsure: found.confidence < SURE,
            });
        }
    }
    words
}

fn median(numbers: impl Iterator<Item = f32>) -> f32 {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_by(f32::total_cmp);
    numbers.get(numbers.len() / 2).copied().unwrap_or_default()
}

impl Found {
    fn parse(row: &str) -> Option<Self> {
        let cells: Vec<_> = row.split('\t').collect();
        let [level, _, _, _, _, _, left, top, width, height, confidence, text] = cells[..] else { return None };
        let [left, top, width, height, confidence] =
            [left, top, width, height, confidence].map(|it| it.parse::<f32>().ok());
        let edges = [left?, top?, left? + width?, top? + height?];
        Some(Self { level: level.parse().ok()?, edges, confidence: confidence?, text: text.to_owned() })
    }
}
