//! The rows of a CSV file as people and spreadsheets save it.

use csv::{ReaderBuilder, StringRecord};

pub(crate) struct Row {
    /// Where it begins, from 1.
    pub(crate) line: u64,
    pub(crate) cells: StringRecord,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

/// A file as one separator divides it.
struct Sheet {
    /// From the header on, without empty ones.
    rows: Vec<Row>,
    line_of_unclosed_quote: Option<u64>,
}

/// The header and the rows below it that are not empty.
pub(crate) fn rows(text: &str) -> Result<Vec<Row>, String> {
    // Excel's hint at the separator, which the header shows too.
    let text = if text.starts_with("sep=") { text.trim_start_matches(|c| c != '\n') } else { text };
    // So a quote that is left open in the last line takes in a line break too.
    let text = format!("{text}\n");
    let sheets = b"\t;,".iter().map(|&separator| Sheet::read(&text, separator));
    let sheets = sheets.collect::<csv::Result<Vec<_>>>().map_err(|error| error.to_string())?;
    match sheets.into_iter().max_by_key(Sheet::fit) {
        Some(Sheet { line_of_unclosed_quote: Some(line), .. }) => {
            Err(format!("line {line} opens a quote that is not closed"))
        }
        sheet => Ok(sheet.map(|own| own.rows).unwrap_or_default()),
    }
}

impl Sheet {
    fn read(text: &str, separator: u8) -> csv::Result<Self> {
        let mut reader = ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true);
        let (mut rows, mut line_of_unclosed_quote) = (Vec::new(), None);
        for cells in reader.from_reader(text.as_bytes()).into_records() {
            let mut cells = cells?;
            let (line, byte) =
                cells.position().map_or((1, 0), |at| (at.line(), at.byte() as usize));
            let rest = &text[byte..];
            // The reader's position is before the line breaks that it has passed over.
            let breaks = rest.bytes().take_while(|byte| b"\r\n".contains(byte));
            let line = line + breaks.filter(|&byte| byte == b'\n').count() as u64;
            // The reader takes such a quote to run to the next one, or to the end.
            let is_unclosed = |cell: &str| {
                cell.contains(['\n', '\r'])
                    && !rest.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
            };
            if line_of_unclosed_quote.is_none() && cells.iter().any(is_unclosed) {
                line_of_unclosed_quote = Some(line);
            }
            cells.trim();
            rows.extend(Some(Row { line, cells }).filter(|row| row.filled().next().is_some()));
        }
        rows.drain(..title_rows(&rows, text));
        Ok(Self { rows, line_of_unclosed_quote })
    }

    /// The right separator gives several columns, and most rows as many as the header.
    fn fit(&self) -> (usize, usize) {
        let width = self.rows.first().map_or(0, |header| header.cells.len());
        (self.rows.iter().filter(|row| width > 1 && row.cells.len() == width).count(), width)
    }
}

/// How many rows stand above the header.
fn title_rows(rows: &[Row], text: &str) -> usize {
    let width = rows.iter().map(|row| row.filled().count()).max().unwrap_or(0);
    let at = rows.iter().position(|row| row.filled().count() == width).unwrap_or(0);
    let (titles, [header, below @ ..]) = rows.split_at(at) else { return 0 };
    let Some(last) = titles.last() else { return 0 };
    let is_apart = last.line + 1 < header.line;
    // A word in lower case is rather a column's name, above values with a stray separator.
    let is_worded = |row: &Row| {
        let is_title = |own: &str| own.contains(' ') || !own.starts_with(char::is_lowercase);
        row.filled().all(is_title)
    };
    let is_prose =
        text.lines().nth(header.line as usize - 1).is_some_and(|line| line.contains(", "));
    let is_header =
        header.filled().all(|name| name.contains(char::is_alphabetic) && !name.contains('@'))
            && below.iter().filter(|row| row.cells.len() >= width).count() * 2 > below.len();
    let is_title = is_apart
        || (is_worded(&titles[0])
            && !is_prose
            && titles.iter().all(|row| row.filled().count() == 1));
    if is_header && is_title { at } else { 0 }
}
