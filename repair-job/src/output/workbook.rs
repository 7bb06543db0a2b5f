//! Sheets as an Excel workbook, with typed cells and never a formula.

use rust_xlsxwriter::{Color, DocProperties, ExcelDateTime, Format, Note, Workbook, Worksheet, XlsxError};
use serde_json::Value;

use super::sheet::{Cell, Sheet};
use crate::row::Row;

/// Excel's limits.
const MOST_CHARACTERS: usize = 32_767;
const MOST_DIGITS: usize = 15;
const MOST_NAME_CHARACTERS: usize = 31;
const DOUBTFUL: Color = Color::RGB(0xFFE9B8);
/// Without a format, LibreOffice shows some of them as 1 and 0.
const TRUTH: &str = r#""TRUE";"TRUE";"FALSE""#;
const WIDEST_PIXELS: u32 = 360;

/// The same rows give the same bytes, by which a person's changes are noticed.
pub(super) fn workbook(sheets: &[Sheet], rows: &[Row]) -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let mut names = Vec::new();
    for sheet in sheets {
        let name = sheet_name(&sheet.name(), &names);
        fill(book.add_worksheet().set_name(&name)?, sheet, rows)?;
        names.push(name.to_lowercase());
    }
    book.save_to_buffer()
}

fn sheet_name(wanted: &str, taken: &[String]) -> String {
    let name: String = wanted
        .replace(['[', ']', ':', '*', '?', '/', '\\', '\''], "_")
        .chars()
        .take(MOST_NAME_CHARACTERS - 4)
        .collect();
    let is_free = !name.is_empty() && !name.eq_ignore_ascii_case("history") && !taken.contains(&name.to_lowercase());
    if is_free { name } else { format!("{name} {}", taken.len()) }
}

fn fill(page: &mut Worksheet, sheet: &Sheet, rows: &[Row]) -> Result<(), XlsxError> {
    let header = sheet.header();
    page.write_row_with_format(0, 0, &header, &Format::new().set_bold())?;
    let mut last = 0;
    for cells in rows.iter().flat_map(|row| sheet.lines(row)) {
        last += 1;
        for (column, cell) in (0..).zip(&cells) {
            write(page, last, column, cell)?;
        }
    }
    page.set_freeze_panes(1, 1)?.autofilter(0, 0, last, header.len() as u16 - 1)?;
    page.set_autofit_max_width(WIDEST_PIXELS).autofit();
    Ok(())
}

fn write(page: &mut Worksheet, line: u32, column: u16, cell: &Cell) -> Result<(), XlsxError> {
    let text = cell.value.as_str().map_or_else(|| cell.value.to_string(), str::to_owned);
    let mut reasons = cell.reasons.clone();
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units <= MOST_CHARACTERS
    };
    let shown: String = text.chars().take_while(fits).collect();
    if shown.len() < text.len() {
        reasons.push("A cell holds only the start of this. The file of rows beside the workbook has all of it.");
    }
    let mut format = Format::new();
    if !reasons.is_empty() {
        format = format.set_background_color(DOUBTFUL);
        page.insert_note(line, column, &Note::new(reasons.join("\n")).add_author_prefix(false).set_width(280))?;
    }
    let date = if cell.is_date { ExcelDateTime::parse_from_str(&text).ok() } else { None };
    let is_exact = text.trim_start_matches(['-', '0', '.']).matches(char::is_numeric).count() <= MOST_DIGITS;
    match (&cell.value, cell.value.as_f64(), date) {
        (Value::Null, ..) => page.write_blank(line, column, &format),
        (Value::Bool(truth), ..) => page.write_boolean_with_format(line, column, *truth, &format.set_num_format(TRUTH)),
        (_, Some(number), _) if is_exact || cell.value.is_f64() => {
            page.write_number_with_format(line, column, number, &format)
        }
        (_, _, Some(date)) => page.write_datetime_with_format(line, column, date, &format.set_num_format("yyyy-mm-dd")),
        _ => page.write_string_with_format(line, column, shown, &format),
    }?;
    Ok(())
}
