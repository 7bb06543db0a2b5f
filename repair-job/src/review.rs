//! The review page: one file that holds its style, its script and the documents.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use repair_core::{Digest, Document, Schema};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::input::Found;
use crate::own_files::{check_output, replace_file};
use crate::row::Row;
use crate::summary::Summary;

const MOST_DOCUMENTS: usize = 10_000;
/// Of the documents, as the page holds them. A browser's longest string has about twice as many.
const MOST_BYTES: usize = 256 << 20;

const BODY: &str = include_str!("../page/body.html");
const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../page/forms.js"),
    include_str!("../page/work.js"),
    include_str!("../page/elements.js"),
    include_str!("../page/source.js"),
    include_str!("../page/editor.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/main.js"),
);

/// By this a page is known, so that a later one may replace it.
const OPENING: &str = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; ";

pub(crate) struct Review {
    page: PathBuf,
    schema: Schema,
    /// By id, and by its input's key if it is from an earlier run.
    new_rows: HashMap<String, Row>,
    earlier_rows: HashMap<Digest, Row>,
}

/// As `page/types.d.ts` has it.
#[derive(Serialize)]
struct Shown<'a> {
    row: &'a Row,
    text: Option<&'a str>,
    /// A `data:` URL.
    file: Option<String>,
    /// Work is kept under it, and so is not shown on another text or value.
    key: Digest,
}

impl Review {
    pub(crate) fn check(page: &Path, other_files: &[&Path]) -> Result<()> {
        check_output(page, other_files, "a review page", |page| {
            let mut opening = [0; OPENING.len()];
            File::open(page).and_then(|mut file| file.read_exact(&mut opening)).is_ok() && opening == OPENING.as_bytes()
        })
    }

    pub(crate) fn new(page: PathBuf, schema: Schema, documents: usize) -> Result<Self> {
        if documents > MOST_DOCUMENTS {
            let message = format!(
                "a review page holds {MOST_DOCUMENTS} documents, and there are {documents}; review some of them"
            );
            return Err(Error::new(message));
        }
        Ok(Self { page, schema, new_rows: HashMap::new(), earlier_rows: HashMap::new() })
    }

    pub(crate) fn add(&mut self, row: Row) {
        self.new_rows.insert(row.id.clone(), row);
    }

    pub(crate) fn add_earlier(&mut self, key: Digest, row: Row) {
        self.earlier_rows.insert(key, row);
    }

    pub(crate) fn write(self, inputs: &Found, summary: &mut Summary) -> Result<()> {
        let left_out = replace_file(&self.page, |page| self.write_page(page, inputs))?;
        if left_out > 0 {
            let name = self.page.display();
            summary
                .notices
                .push(format!("{name} holds {} MiB, so {left_out} documents are not in it", MOST_BYTES >> 20));
        }
        summary.pages.push(self.page);
        Ok(())
    }

    /// Gives the number of documents that had no room.
    fn write_page(&self, page: &mut dyn Write, inputs: &Found) -> Result<usize> {
        let script_hash = BASE64_STANDARD.encode(hmac_sha256::Hash::hash(SCRIPT.replace("\r\n", "\n").as_bytes()));
        writeln!(page, "{OPENING}style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'\">")?;
        write!(page, "<style>{STYLE}</style>\n{BODY}<script id=\"data\" type=\"application/json\">")?;
        write!(page, "{{\"schema\":{},\"documents\":[", embedded(&self.schema)?)?;
        let mut bytes = 0;
        let mut left_out = 0;
        inputs.for_each(|unread| {
            let Some(row) = self.new_rows.get(&unread.id).or(self.earlier_rows.get(&unread.key)) else { return Ok(()) };
            let shown = embedded(&Shown::new(row, unread.read().document.ok().as_ref()))?;
            if bytes + shown.len() > MOST_BYTES {
                left_out += 1;
                return Ok(());
            }
            writeln!(page, "{}{shown}", if bytes == 0 { "" } else { "," })?;
            bytes += shown.len();
            Ok(())
        })?;
        writeln!(page, "]}}</script>\n<script>{SCRIPT}</script>\n</html>")?;
        Ok(left_out)
    }
}

impl<'a> Shown<'a> {
    fn new(row: &'a Row, document: Option<&'a Document>) -> Self {
        let text = document.map(Document::text).filter(|text| !text.is_empty());
        let media = document.and_then(|document| document.media().first());
        let file =
            media.map(|file| format!("data:{};base64,{}", file.mime_type(), BASE64_STANDARD.encode(file.bytes())));
        let key = Digest::of(format!("{}\n{}\n{}\n{}", row.schema, row.id, row.value, text.unwrap_or_default()));
        Self { row, text, file, key }
    }
}

/// JSON that nothing inside it can end the element of.
fn embedded(data: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(data)?.replace('<', "\\u003c"))
}
