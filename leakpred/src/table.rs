//! The features file: CSV with one row a script.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::{Error, Feature};

const FORMAT_VERSION: u64 = 1;
pub(crate) const SCRIPT: &str = "script";
pub(crate) const LABEL: &str = "label";
const APP: &str = "app";
const LEAKS: &str = "leaks";
const VERSION: &str = "format_version";
/// `profile` writes these too, for people to read.
const EXTRAS: [&str; 4] = ["cpu_ms", "resident_bytes", "threads", "descriptors"];
/// Spreadsheets run a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];
const SUMMARIES: [&str; 5] = ["total", "grand total", "sum", "average", "mean"];
/// No count comes near this, and sums of squares stay finite below it.
const MAX_VALUE: f64 = 1e18;

/// The features of a set of scripts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// One row for each script.
    pub rows: Vec<Row>,
    /// The columns of its file that mean nothing here, as a misspelt one does.
    pub unknown_columns: Vec<String>,
}

/// One script's measurements.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The script's name.
    pub script: String,
    /// What was measured; a feature may be missing.
    pub features: BTreeMap<Feature, f64>,
    /// The known risk; the paper's scale is 0 to 20.
    pub label: Option<f64>,
    /// Whether it leaks, where a label above 0 does not mean that.
    pub leaks: Option<bool>,
    /// The app that it tests, if the table is of several.
    pub app: Option<String>,
    /// Further columns to write, which no model reads.
    pub extras: BTreeMap<String, f64>,
}

impl Row {
    /// A row with no values yet.
    pub fn new(script: impl Into<String>) -> Self {
        let (features, extras) = (BTreeMap::new(), BTreeMap::new());
        Self { script: script.into(), features, label: None, leaks: None, app: None, extras }
    }

    pub(crate) fn is_leaking(&self) -> bool {
        self.leaks.unwrap_or(self.label.is_some_and(|label| label > 0.0))
    }
}

impl FromIterator<Row> for Table {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Self { rows: rows.into_iter().collect(), unknown_columns: Vec::new() }
    }
}

impl Table {
    /// Reads a features file. Commas, semicolons or tabs may separate the columns, which may come
    /// in any order and letter case. Unknown columns, empty rows and a title are passed over.
    pub fn from_csv(text: &str) -> Result<Self, Error> {
        let Sheet { delimiter, records, header } = Sheet::read(text)?;
        let records = &records[header..];
        let columns: Vec<String> = records[0].iter().map(column_name).collect();
        let is_repeated =
            |(index, name): &(usize, &String)| !name.is_empty() && columns[..*index].contains(name);
        if let Some((_, name)) = columns.iter().enumerate().find(is_repeated) {
            return Err(Error::RepeatedColumn(name.clone()));
        }
        // Files that were joined with `cat` repeat their header.
        let is_row = |record: &&StringRecord| {
            record.iter().any(|cell| !cell.is_empty()) && !record.iter().eq(&records[0])
        };
        let rows = records[1..].iter().filter(is_row);
        let mut table: Self =
            rows.map(|row| read_row(row, &columns, delimiter)).collect::<Result<_, _>>()?;
        let is_known = |name: &str| {
            ["", SCRIPT, LABEL, APP, LEAKS, VERSION].contains(&name)
                || EXTRAS.contains(&name)
                || Feature::named(name).is_some()
        };
        table.unknown_columns = columns.into_iter().filter(|name| !is_known(name)).collect();
        if table.rows.is_empty() { Err(Error::NoRows) } else { Ok(table) }
    }

    /// The table as a features file.
    pub fn to_csv(&self) -> Result<String, Error> {
        let mut extras: Vec<&String> = self.rows.iter().flat_map(|row| row.extras.keys()).collect();
        extras.sort();
        extras.dedup();
        let labelled = self.rows.iter().any(|row| row.label.is_some());
        let mut header = vec![SCRIPT];
        header.extend(Feature::ALL.iter().map(|feature| feature.column()));
        header.extend(labelled.then_some(LABEL));
        let words = |row: &Row| {
            let leaks = row.leaks.map(|leaks| if leaks { "yes" } else { "no" }.to_owned());
            [leaks, row.app.as_deref().map(as_text)]
        };
        let is_used = |at: &usize| self.rows.iter().any(|row| words(row)[*at].is_some());
        let worded: Vec<usize> = (0..2).filter(is_used).collect();
        header.extend(extras.iter().map(|name| name.as_str()));
        header.extend(worded.iter().map(|&at| [LEAKS, APP][at]).chain([VERSION]));
        let mut lines = vec![header.iter().map(|name| as_text(name)).collect::<Vec<_>>()];
        for row in &self.rows {
            let features = Feature::ALL.iter().map(|feature| row.features.get(feature));
            let numbers = features
                .chain(labelled.then_some(row.label.as_ref()))
                .chain(extras.iter().map(|name| row.extras.get(*name)));
            let mut cells = vec![as_text(&row.script)];
            cells.extend(numbers.map(|number| number.copied().map(as_number).unwrap_or_default()));
            cells.extend(worded.iter().map(|&at| words(row)[at].clone().unwrap_or_default()));
            cells.push(FORMAT_VERSION.to_string());
            lines.push(cells);
        }
        let mut bytes = Vec::new();
        let mut writer = csv::Writer::from_writer(&mut bytes);
        let written = lines.iter().try_for_each(|line| writer.write_record(line));
        written.map_err(|error| Error::Csv(error.to_string()))?;
        drop(writer);
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub(crate) fn column(&self, feature: Feature) -> impl Iterator<Item = f64> {
        self.rows.iter().filter_map(move |row| row.features.get(&feature).copied())
    }
}

/// A file's cells, divided by the character that gives its header the most.
pub(crate) struct Sheet {
    pub(crate) delimiter: u8,
    pub(crate) records: Vec<StringRecord>,
    pub(crate) header: usize,
}

impl Sheet {
    pub(crate) fn read(text: &str) -> Result<Self, Error> {
        let is_header = |record: &StringRecord| record.iter().any(|c| column_name(c) == SCRIPT);
        // So a quote that is left open in the last line takes in a line break too.
        let text = format!("{text}\n");
        let sheets = b",;\t".iter().filter_map(|&delimiter| {
            let records = records(&text, delimiter).ok()?;
            Some(Self { delimiter, header: records.iter().position(is_header)?, records })
        });
        let sheet = sheets.max_by_key(|sheet| sheet.records[sheet.header].len());
        // Such a quote in a title or in the header is why no header is found.
        check_quotes(&text, sheet.as_ref().map_or(b',', |sheet| sheet.delimiter))?;
        sheet.ok_or(Error::NoHeader)
    }
}

fn reader(delimiter: u8) -> ReaderBuilder {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    reader
}

fn records(text: &str, delimiter: u8) -> csv::Result<Vec<StringRecord>> {
    reader(delimiter).trim(Trim::All).from_reader(text.as_bytes()).into_records().collect()
}

/// The reader takes an unclosed quote to run to the next one or to the end, over other rows.
fn check_quotes(text: &str, delimiter: u8) -> Result<(), Error> {
    for record in reader(delimiter).from_reader(text.as_bytes()).into_records().flatten() {
        let rest = &text[record.position().map_or(0, |at| at.byte() as usize)..];
        let mut long = record.iter().filter(|cell| cell.contains(['\n', '\r']));
        if long.any(|cell| !rest.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))) {
            let above = &text[..text.len() - rest.trim_start_matches(['\n', '\r']).len()];
            let line = above.matches('\n').count() as u64 + 1;
            return Err(Error::BadRow { line, problem: "a quote is not closed".into() });
        }
    }
    Ok(())
}

pub(crate) fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn as_text(cell: &str) -> String {
    let needs_guard = cell.trim_start_matches('\'').starts_with(FORMULA_STARTS);
    if needs_guard { format!("'{cell}") } else { cell.into() }
}

pub(crate) fn from_text(cell: &str) -> &str {
    let is_guarded = |rest: &&str| rest.trim_start_matches('\'').starts_with(FORMULA_STARTS);
    cell.strip_prefix('\'').filter(is_guarded).unwrap_or(cell)
}

fn read_row(record: &StringRecord, columns: &[String], delimiter: u8) -> Result<Row, Error> {
    let line = record.position().map_or(0, csv::Position::line);
    let bad = |problem| Error::BadRow { line, problem };
    if record.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
        return Err(bad(format!("{} cells, but {} columns", record.len(), columns.len())));
    }
    let mut row = Row::new("");
    for (column, cell) in columns.iter().zip(record).filter(|(_, cell)| !cell.is_empty()) {
        let number = || {
            read_number(cell, delimiter).map_err(|why| bad(format!("`{cell}` in `{column}` {why}")))
        };
        match column.as_str() {
            SCRIPT => row.script = from_text(cell).into(),
            APP => row.app = Some(from_text(cell).into()),
            LEAKS => {
                row.leaks = Some(match cell.to_lowercase().as_str() {
                    "yes" | "y" | "true" | "1" => true,
                    "no" | "n" | "false" | "0" => false,
                    _ => return Err(bad(format!("`{cell}` in `{LEAKS}` is neither yes nor no"))),
                });
            }
            LABEL => row.label = Some(number()?),
            VERSION if number()? > FORMAT_VERSION as f64 => {
                return Err(Error::NewerFormat(number()? as u64));
            }
            _ => {
                if let Some(feature) = Feature::named(column) {
                    row.features.insert(feature, number()?);
                }
            }
        }
    }
    if row.script.is_empty() {
        return Err(bad("the script has no name".into()));
    }
    if SUMMARIES.iter().any(|summary| row.script.eq_ignore_ascii_case(summary)) {
        return Err(bad(format!(
            "`{}` looks like a summary; remove or rename the row",
            row.script
        )));
    }
    if row.features.is_empty() && record.len() < columns.len() {
        return Err(bad(format!("`{}` has no values; remove a row that is no script", row.script)));
    }
    Ok(row)
}

fn may_be_thousands(cell: &str) -> bool {
    cell.rfind(['.', ',']).is_some_and(|at| {
        let (whole, fraction) = (&cell[..at], &cell[at + 1..]);
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
    })
}

/// With a fourth decimal where three would be refused when the file is read.
pub(crate) fn as_number(number: f64) -> String {
    let cell = number.to_string();
    if may_be_thousands(&cell) { cell + "0" } else { cell }
}

fn read_number(cell: &str, delimiter: u8) -> Result<f64, &'static str> {
    if may_be_thousands(cell) {
        return Err("may have a thousands separator; remove it, or write two or four decimals");
    }
    let plain = if delimiter == b',' { cell.into() } else { cell.replace(',', ".") };
    match plain.parse::<f64>() {
        Ok(number) if (0.0..=MAX_VALUE).contains(&number) => Ok(number),
        Ok(_) => Err("is not between 0 and 1e18"),
        Err(_) => Err("is not a plain number"),
    }
}
