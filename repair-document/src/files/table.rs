//! A table whose cells are known, as text.

/// Spans beyond this are cut, since each costs a tab in many rows.
const WIDEST_SPAN: usize = 64;

pub(super) struct Cell {
    pub(super) text: String,
    pub(super) columns: usize,
    pub(super) rows: usize,
}

/// One line for each row, with a tab between its cells. A cell that spans others leaves them empty.
pub(super) fn text_of(rows: Vec<Vec<Cell>>) -> String {
    // A table that holds another, or has one column, only lays out the page.
    let holds_table =
        rows.iter().flatten().any(|cell| cell.text.lines().filter(|line| line.contains('\t')).count() > 1);
    if holds_table || rows.iter().all(|row| row.len() < 2) {
        let cells = rows.iter().flatten().map(|cell| cell.text.trim_start_matches('\n').trim_end());
        return cells.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
    }
    let mut lines = Vec::new();
    // For each column, the first row that no cell from above reaches into.
    let mut free_from: Vec<usize> = Vec::new();
    for (number, row) in rows.into_iter().enumerate() {
        let mut line = String::new();
        let mut column = 0;
        for cell in row {
            while free_from.get(column).is_some_and(|first| *first > number) {
                line.push('\t');
                column += 1;
            }
            let width = cell.columns.clamp(1, WIDEST_SPAN);
            let words: Vec<_> = cell.text.split_ascii_whitespace().collect();
            line += &words.join(" ");
            line += &"\t".repeat(width);
            free_from.resize(free_from.len().max(column + width), 0);
            free_from[column..column + width].fill(number + cell.rows.min(WIDEST_SPAN));
            column += width;
        }
        line.truncate(line.trim_end().len());
        if !line.is_empty() {
            lines.push(line);
        }
    }
    lines.join("\n")
}
