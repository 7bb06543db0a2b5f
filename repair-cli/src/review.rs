//! The review page: one file that holds its style, its script and the documents.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use crate::digest::Digest;
use crate::input::{Content, Inputs};
use crate::row::Row;
use crate::schema::Schema;
use crate::{output, progress};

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

pub(crate) struct Review {
    page: PathBuf,
    rows: HashMap<String, Row>,
}

/// As `page/types.d.ts` has it.
#[derive(Serialize)]
struct Shown<'a> {
    row: &'a Row,
    text: Option<String>,
    /// A `data:` URL.
    file: Option<String>,
    /// Work is kept under it, and so is not shown on another text or value.
    key: String,
}

impl Review {
    pub(crate) fn new(page: &Path, documents: usize) -> anyhow::Result<Self> {
        ensure!(
            documents <= MOST_DOCUMENTS,
            "a review page holds {MOST_DOCUMENTS} documents, and there are {documents}; review some of them"
        );
        output::check_writable(page)?;
        Ok(Self { page: page.to_owned(), rows: HashMap::new() })
    }

    pub(crate) fn add(&mut self, row: Row) {
        self.rows.insert(row.id.clone(), row);
    }

    pub(crate) fn write(&self, inputs: &Inputs, schema: &Schema) -> anyhow::Result<()> {
        let name = self.page.display();
        let left_out = self.write_page(inputs, schema).with_context(|| name.to_string())?;
        if left_out > 0 {
            progress::say(format_args!("{name} holds {} MiB, so {left_out} documents are not in it", MOST_BYTES >> 20));
        }
        progress::say(format_args!("to review, open {name} in a browser"));
        Ok(())
    }

    /// Gives the number of documents that had no room.
    fn write_page(&self, inputs: &Inputs, schema: &Schema) -> anyhow::Result<usize> {
        let mut page = BufWriter::new(File::create(&self.page)?);
        let script_hash = BASE64_STANDARD.encode(hmac_sha256::Hash::hash(SCRIPT.replace("\r\n", "\n").as_bytes()));
        let policy =
            format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'");
        writeln!(page, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(page, "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">")?;
        write!(page, "<style>{STYLE}</style>\n{BODY}<script id=\"data\" type=\"application/json\">")?;
        write!(page, "{{\"schema\":{},\"documents\":[", embedded(schema.parser.schema())?)?;
        let mut bytes = 0;
        let mut left_out = 0;
        inputs.for_each(|entry| {
            let Some(row) = self.rows.get(&entry.id) else { return Ok(()) };
            let shown = embedded(&Shown::new(row, entry.read().content.ok()))?;
            if bytes + shown.len() > MOST_BYTES {
                left_out += 1;
                return Ok(());
            }
            writeln!(page, "{}{shown}", if bytes == 0 { "" } else { "," })?;
            bytes += shown.len();
            Ok(())
        })?;
        writeln!(page, "]}}</script>\n<script>{SCRIPT}</script>\n</html>")?;
        page.flush()?;
        Ok(left_out)
    }
}

impl<'a> Shown<'a> {
    fn new(row: &'a Row, content: Option<Content>) -> Self {
        let (text, file) = match content {
            Some(Content::Text { text, .. }) => (Some(text), None),
            Some(Content::File(file)) => {
                (None, Some(format!("data:{};base64,{}", file.mime_type(), BASE64_STANDARD.encode(file.bytes()))))
            }
            None => (None, None),
        };
        let key = Digest::of(format!("{}\n{}\n{}\n{}", row.schema, row.id, row.value, text.as_deref().unwrap_or("")));
        Self { row, text, file, key: key.to_string() }
    }
}

/// JSON that nothing inside it can end the element of.
fn embedded(data: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(data)?.replace('<', "\\u003c"))
}
