//! The review page: one file that holds its style, its script and the documents.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use repair_core::{Digest, Document, Field, Figure, Schema};
use repair_document::Media;
use serde::Serialize;

use crate::error::Result;
use crate::input::{Found, Unread};
use crate::job::Figures;
use crate::own_files::{check_output, replace_file};
use crate::row::Row;

/// Past either limit, the next documents go to a further page.
const MOST_DOCUMENTS: usize = 2_000;
const MOST_BYTES: usize = 128 << 20;

const BODY: &str = include_str!("../page/body.html");
const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../page/forms.js"),
    include_str!("../page/vendor/validator.js"),
    include_str!("../page/expressions.js"),
    include_str!("../page/rules.js"),
    include_str!("../page/reading.js"),
    include_str!("../page/work.js"),
    include_str!("../page/history.js"),
    include_str!("../page/elements.js"),
    include_str!("../page/pages.js"),
    include_str!("../page/text.js"),
    include_str!("../page/editor.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/documents.js"),
    include_str!("../page/saving.js"),
    include_str!("../page/actions.js"),
    include_str!("../page/desk.js"),
    include_str!("../page/main.js"),
);

/// By this a page is known, so that a later one may replace it.
const OPENING: &str = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; ";

pub(crate) struct Review {
    page: PathBuf,
    schema: Schema,
    figures: Figures,
    sample: Option<usize>,
    /// By id, and by its input's key if it is from an earlier run.
    new_rows: HashMap<String, Row>,
    earlier_rows: HashMap<Digest, Row>,
}

/// This and the next two are as `page/types.d.ts` has them.
#[derive(Serialize)]
struct Settings<S> {
    schema: S,
    is_sample: bool,
    reasons: BTreeMap<&'static str, &'static str>,
    further_page: Option<String>,
}

#[derive(Serialize)]
struct Shown<'a> {
    row: &'a Row,
    text: Option<&'a str>,
    /// The path of a scan, which its text cannot stand for.
    file: Option<String>,
    /// Work is kept under it, and so is not shown on another text or value.
    key: Digest,
}

/// What is large, and is parsed only when its document is opened.
#[derive(Serialize)]
struct Details {
    /// As `data:` URLs.
    pictures: Vec<String>,
    /// The span, the page and the box of each.
    words: Vec<(usize, usize, u32, [f64; 4])>,
    figures: Vec<Figure>,
}

impl Review {
    pub(crate) fn check(page: &Path, other_files: &[&Path]) -> Result<()> {
        check_output(page, other_files, "a review page", is_page)
    }

    /// The page, and the further ones of an earlier run.
    pub(crate) fn pages_of(page: &Path) -> impl Iterator<Item = PathBuf> {
        [page.to_owned()].into_iter().chain(further_pages(page).take_while(|further| further.exists()))
    }

    pub(crate) fn new(page: PathBuf, schema: Schema, figures: Figures, sample: Option<usize>) -> Self {
        Self { page, schema, figures, sample, new_rows: HashMap::new(), earlier_rows: HashMap::new() }
    }

    pub(crate) fn add(&mut self, row: Row) {
        self.new_rows.insert(row.id.clone(), row);
    }

    pub(crate) fn add_earlier(&mut self, key: Digest, row: Row) {
        self.earlier_rows.insert(key, row);
    }

    /// Gives the pages that it has written.
    pub(crate) fn write(mut self, inputs: &Found) -> Result<Vec<PathBuf>> {
        self.draw_sample();
        let mut pages = vec![self.page.clone()];
        let mut documents = Vec::new();
        let mut count = 0;
        inputs.for_each(|unread| {
            let Some(row) = self.new_rows.get(&unread.id).or(self.earlier_rows.get(&unread.key)) else { return Ok(()) };
            let elements = self.elements_of(row, unread)?;
            if count == MOST_DOCUMENTS || count > 0 && documents.len() + elements.len() > MOST_BYTES {
                let further = further_pages(&self.page).nth(pages.len() - 1).unwrap_or_default();
                self.write_page(&pages[pages.len() - 1], &std::mem::take(&mut documents), Some(&further))?;
                pages.push(further);
                count = 0;
            }
            documents.extend(elements.bytes());
            count += 1;
            Ok(())
        })?;
        self.write_page(&pages[pages.len() - 1], &documents, None)?;
        Ok(pages)
    }

    /// By a hash of each id, which owes nothing to a row's doubts and draws the same documents in a second run.
    fn draw_sample(&mut self) {
        let Some(count) = self.sample else { return };
        let lot = |row: &Row| Digest::of(format!("sample {}", row.id)).to_string();
        let can_be_drawn = |row: &Row| row.copy_of.is_none() && row.source.is_some() && !row.reviewed;
        let rows = self.new_rows.values().chain(self.earlier_rows.values());
        let mut lots: Vec<_> = rows.filter(|row| can_be_drawn(row)).map(lot).collect();
        lots.sort();
        lots.truncate(count);
        let is_drawn = |row: &Row| can_be_drawn(row) && lots.binary_search(&lot(row)).is_ok();
        self.new_rows.retain(|_, row| is_drawn(row));
        self.earlier_rows.retain(|_, row| is_drawn(row));
    }

    fn elements_of(&self, row: &Row, unread: Unread) -> Result<String> {
        let (entry, path) = unread.read_for_review();
        let document = entry.document.unwrap_or_default();
        let text = Some(document.text()).filter(|text| !text.is_empty());
        let key = Digest::of(format!("{}\n{}\n{}\n{}", row.schema, row.id, row.best_value(), document.text()));
        let file = if document.media().is_empty() { None } else { path };
        let shown = element("shown", &Shown { row, text, file, key })?;
        Ok(shown + &element("details", &Details::new(&document, (self.figures)(&document)))?)
    }

    fn write_page(&self, path: &Path, documents: &[u8], further: Option<&Path>) -> Result<()> {
        Self::check(path, &[])?;
        let rows = self.new_rows.values().chain(self.earlier_rows.values());
        let fields = rows.flat_map(|row| row.draft.as_ref().map_or(&row.fields, |draft| &draft.fields));
        let settings = Settings {
            schema: self.schema.with_cross_keywords(),
            is_sample: self.sample.is_some(),
            reasons: fields.flat_map(Field::doubts).map(|doubt| (doubt.as_str(), doubt.reason())).collect(),
            further_page: further.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
        };
        let script_hash = BASE64_STANDARD.encode(hmac_sha256::Hash::hash(SCRIPT.replace("\r\n", "\n").as_bytes()));
        replace_file(path, |page: &mut dyn Write| {
            writeln!(page, "{OPENING}style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'\">")?;
            write!(page, "<style>{STYLE}</style>\n{BODY}{}", element("settings", &settings)?)?;
            page.write_all(documents)?;
            Ok(writeln!(page, "<script>{SCRIPT}</script>\n</html>")?)
        })
    }
}

impl Details {
    fn new(document: &Document, figures: Vec<Figure>) -> Self {
        let url = |picture: &Media| {
            format!("data:{};base64,{}", picture.mime_type(), BASE64_STANDARD.encode(picture.bytes()))
        };
        let word = |(span, place): (std::ops::Range<usize>, repair_core::Place)| {
            (span.start, span.end, place.page(), [place.left(), place.top(), place.right(), place.bottom()])
        };
        Self {
            pictures: document.page_pictures().iter().map(url).collect(),
            words: document.words().map(word).collect(),
            figures,
        }
    }
}

fn is_page(path: &Path) -> bool {
    let mut opening = [0; OPENING.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok() && opening == OPENING.as_bytes()
}

/// For `review.html`: `review.2.html`, `review.3.html` and so on.
fn further_pages(page: &Path) -> impl Iterator<Item = PathBuf> {
    (2..).map(|number| page.with_extension(format!("{number}.html")))
}

/// JSON in an element that nothing inside it can end.
fn element(class: &str, data: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(format!("<script class=\"{class}\" type=\"application/json\">{json}</script>\n"))
}
