//! The tables of a long text, so that a part which starts inside one can be shown its header.

use std::ops::Range;

const DELIMITERS: [char; 4] = ['\t', '|', ';', ','];
const LEAST_ROWS: usize = 3;
/// So many lines without cells may stand between two rows, as a wrapped description or a page's footer does.
const MOST_OTHER_LINES: usize = 3;
const LONGEST_HEADER: usize = 1000;
const LONGEST_NAME: usize = 80;

/// In the text's order.
pub(super) struct Tables(Vec<Table>);

struct Table {
    header: Range<usize>,
    delimiter: char,
    cells: usize,
    rows: usize,
    rows_with_figures: usize,
    end: usize,
}

impl Tables {
    pub(super) fn of(text: &str) -> Self {
        let mut tables: Vec<Table> = Vec::new();
        let mut start = 0;
        let mut other_lines = 0;
        for line in text.split_inclusive('\n') {
            let span = start..start + line.trim_end().len();
            start += line.len();
            let Some(delimiter) = delimiter_of(line) else {
                other_lines += 1;
                continue;
            };
            let cells = line.split(delimiter).count();
            let has_figure = line.split(delimiter).any(is_figure);
            // Words after figures head another table, if they fill as many columns.
            let goes_on = |table: &&mut Table| {
                let is_new_header =
                    !has_figure && (other_lines > 0 || table.rows_with_figures > 0) && cells >= table.cells;
                let is_wider_header = !has_figure && table.rows < LEAST_ROWS && cells > table.cells;
                table.delimiter == delimiter && other_lines <= MOST_OTHER_LINES && !is_new_header && !is_wider_header
            };
            if let Some(table) = tables.last_mut().filter(goes_on) {
                table.rows += 1;
                table.rows_with_figures += usize::from(has_figure);
                table.end = span.end;
            } else if (!has_figure || delimiter == '|') && may_be_header(line, delimiter) {
                tables.push(Table { end: span.end, header: span, delimiter, cells, rows: 1, rows_with_figures: 0 });
            }
            other_lines = 0;
        }
        tables.retain(|table| table.rows >= LEAST_ROWS);
        Self(tables)
    }

    /// The header of the table whose rows hold this byte.
    pub(super) fn header_above(&self, at: usize) -> Option<Range<usize>> {
        let table = self.0[..self.0.partition_point(|table| table.header.end <= at)].last()?;
        (at < table.end).then(|| table.header.clone())
    }
}

/// In a sentence, a space follows each comma and semicolon.
fn delimiter_of(line: &str) -> Option<char> {
    let parts_cells = |delimiter: &char| match delimiter {
        '\t' | '|' => line.contains(*delimiter),
        _ => line.trim_end().split(*delimiter).skip(1).any(|cell| !cell.is_empty() && !cell.starts_with(' ')),
    };
    DELIMITERS.into_iter().find(parts_cells)
}

/// Prose has commas without a space too, as in `"No," she said` and `1,000 men`.
fn may_be_header(line: &str, delimiter: char) -> bool {
    let is_name = |cell: &str| {
        let name = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell);
        let starts_as_name = name.is_empty() || name.starts_with(|c: char| c.is_alphabetic() || "#%_".contains(c));
        starts_as_name && !name.contains('"') && name.len() <= LONGEST_NAME
    };
    let mut cells = line.trim_start_matches('\u{feff}').trim_end().split(delimiter);
    line.len() <= LONGEST_HEADER && (matches!(delimiter, '\t' | '|') || cells.all(is_name))
}

fn is_figure(cell: &str) -> bool {
    cell.contains(char::is_numeric) && cell.chars().filter(|c| c.is_alphabetic()).count() < 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header_above_last_line(text: &str) -> Option<&str> {
        Tables::of(text).header_above(text.rfind('\n')? + 1).map(|header| &text[header])
    }

    #[test]
    fn a_row_has_the_header_of_its_table() {
        for header in ["Item,Net price", "\"Item\";\"Net\"", "Item\tNet", "| Item | 2024 |"] {
            let delimiter = delimiter_of(header).unwrap();
            let text = format!("Our prices\n{header}\nBolt{delimiter}4\nNut{delimiter}5\nPin{delimiter}6");
            assert_eq!(header_above_last_line(&text), Some(header));
        }
    }

    #[test]
    fn commas_in_prose_make_no_table() {
        for line in ["\"No,\" she said", "“No,” she said", "They were 1,000 men", "He left,--for good"] {
            assert_eq!(header_above_last_line(&[line; 4].join("\n")), None, "{line}");
        }
    }
}
