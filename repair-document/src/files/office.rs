//! Word, Excel and PowerPoint files.

use std::collections::HashSet;
use std::io::{self, Cursor};

use office_oxide::DocumentFormat;
use office_oxide::ir::{Element, InlineContent, List, Section, Table, TableCell, VerticalAlign};
use office_oxide::options::ParseOptions;

use super::draft::Draft;
use super::table::{self, Cell};
use super::{limits, picture, unreadable};

/// The tree of a file takes several times the room of its XML.
const MOST_PART_BYTES: u64 = limits::INFLATED_BYTES as u64 / 2;

pub(super) fn add(draft: &mut Draft<'_>, format: DocumentFormat, bytes: Vec<u8>) -> io::Result<()> {
    let mut options = ParseOptions::default();
    options.limits.package_bytes = limits::INFLATED_BYTES as u64;
    options.limits.part_bytes = MOST_PART_BYTES;
    options.limits.text_chars = limits::INFLATED_BYTES;
    options.limits.memory_bytes = 2 * limits::INFLATED_BYTES as u64;
    let file = office_oxide::Document::from_reader_with(Cursor::new(bytes), format, &options)
        .map_err(|error| unreadable(format_args!("it cannot be read as a .{} file: {error}", format.extension())))?;
    let content = file.to_ir();
    for damage in file.damage().iter().filter(|damage| damage.is_loss()) {
        draft.warn(format!("a part of the file was not read: {damage}"));
    }
    if content.metadata.text_truncated {
        draft.warn("the file's text is too long, and was read only in part");
    }

    let mut walk = Walk::default();
    // Each section repeats its headers and footers.
    let mut margins = HashSet::new();
    for section in &content.sections {
        let headers = [&section.first_page_header, &section.header, &section.even_page_header];
        let footers = [&section.first_page_footer, &section.footer, &section.even_page_footer];
        let [headers, footers] = [headers, footers].map(|parts| {
            let texts = parts.into_iter().flatten().map(|part| walk.text_of(&part.content));
            texts.filter(|text| margins.insert(text.clone())).collect::<String>()
        });
        for block in [headers, walk.body_of(section), footers] {
            draft.add_block(&block)?;
        }
    }
    for bytes in walk.pictures {
        picture::add_if_page(draft, bytes);
    }
    Ok(())
}

#[derive(Default)]
struct Walk<'a> {
    pictures: Vec<&'a [u8]>,
}

impl<'a> Walk<'a> {
    /// A sheet's name is no element of it, while a slide's title is.
    fn body_of(&mut self, section: &'a Section) -> String {
        let mut text = self.text_of(&section.elements);
        if let Some(title) = section.title.as_ref().filter(|title| !text.contains(*title)) {
            text = format!("{title}\n{text}");
        }
        text + &self.text_of(section.speaker_notes.as_deref().unwrap_or_default())
    }

    fn text_of(&mut self, elements: &'a [Element]) -> String {
        let mut text = String::new();
        for element in elements {
            match element {
                Element::Heading(heading) => text += &line_of(&heading.content),
                Element::Paragraph(paragraph) => text += &line_of(&paragraph.content),
                Element::Table(table) => text += &format!("\n{}\n\n", self.table_of(table)),
                Element::List(list) => text += &self.list_of(list),
                Element::TextBox(text_box) => text += &self.text_of(&text_box.content),
                Element::Footnote(note) | Element::Endnote(note) => text += &self.text_of(&note.content),
                Element::CodeBlock(code) => text += &format!("{}\n", code.content),
                Element::Image(image) => self.pictures.extend(image.data.as_deref()),
                _ => {}
            }
        }
        text
    }

    fn list_of(&mut self, list: &'a List) -> String {
        let mut text = String::new();
        for (number, item) in (u64::from(list.start_number.unwrap_or(1))..).zip(&list.items) {
            text += &if list.ordered { format!("{number}. ") } else { "• ".into() };
            text += self.text_of(&item.content).trim_end();
            text.push('\n');
            text.extend(item.nested.iter().map(|nested| self.list_of(nested)));
        }
        text
    }

    fn table_of(&mut self, table: &'a Table) -> String {
        let mut cell_of = |cell: &'a TableCell| Cell {
            text: self.text_of(&cell.content),
            columns: cell.col_span as usize,
            rows: cell.row_span as usize,
        };
        table::text_of(table.rows.iter().map(|row| row.cells.iter().map(&mut cell_of).collect()).collect())
    }
}

/// With its line end, unless it is empty.
fn line_of(content: &[InlineContent]) -> String {
    let mut line = String::new();
    for inline in content {
        match inline {
            InlineContent::Text(run) => {
                // A footnote's mark is no further digit.
                if run.vertical_align == Some(VerticalAlign::Superscript) && line.ends_with(char::is_numeric) {
                    line.push(' ');
                }
                line += &run.text;
            }
            InlineContent::LineBreak => line.push('\n'),
            _ => {}
        }
    }
    if line.trim().is_empty() { String::new() } else { line + "\n" }
}
