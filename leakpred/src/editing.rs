//! Changes some cells of a features file, and nothing else in it.

use std::collections::BTreeMap;

use crate::table::{LABEL, SCRIPT, Sheet, as_number, column_name, from_text};
use crate::{Error, Table};

/// The features file with these labels, by script; `None` takes one away. Other rows and columns,
/// known or not, keep their cells.
pub fn relabel(text: &str, labels: &BTreeMap<String, Option<f64>>) -> Result<String, Error> {
    let mut cells = Cells::read(text)?;
    let column = cells.column(LABEL);
    for (script, label) in labels {
        for row in cells.rows_of(script) {
            *cells.at(row, column) = label.map(as_number).unwrap_or_default();
        }
    }
    cells.into_text()
}

/// The features file with new measurements of some scripts. A label that it has stays, since
/// somebody may have typed it. So do its other rows and columns.
pub fn remeasure(text: &str, measured: &Table) -> Result<String, Error> {
    let (mut cells, new) = (Cells::read(text)?, Cells::read(&measured.to_csv()?)?);
    let names = &new.rows[new.header];
    let columns: Vec<usize> = names.iter().map(|name| cells.column(name)).collect();
    for (script, values) in measured.rows.iter().zip(&new.rows[new.header + 1..]) {
        let mut rows = cells.rows_of(&script.script);
        if rows.is_empty() {
            rows.push(cells.rows.len());
            cells.rows.push(vec![String::new(); cells.rows[cells.header].len()]);
        }
        for row in rows {
            for ((name, &column), value) in names.iter().zip(&columns).zip(values) {
                let cell = cells.at(row, column);
                if name != LABEL || cell.is_empty() {
                    cell.clone_from(value);
                }
            }
        }
    }
    cells.into_text()
}

struct Cells {
    delimiter: u8,
    rows: Vec<Vec<String>>,
    header: usize,
}

impl Cells {
    fn read(text: &str) -> Result<Self, Error> {
        let Sheet { delimiter, records, header } = Sheet::read(text)?;
        let rows = records.iter().map(|record| record.iter().map(Into::into).collect()).collect();
        Ok(Self { delimiter, rows, header })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.rows[self.header].iter().position(|cell| column_name(cell) == name)
    }

    /// Adds the column if it is missing. Files that were joined have their header several times.
    fn column(&mut self, name: &str) -> usize {
        self.position(name).unwrap_or_else(|| {
            let header = self.rows[self.header].clone();
            self.rows
                .iter_mut()
                .filter(|row| **row == header)
                .for_each(|row| row.push(name.into()));
            header.len()
        })
    }

    fn rows_of(&self, script: &str) -> Vec<usize> {
        let (column, header) = (self.position(SCRIPT), &self.rows[self.header]);
        let name = |row: usize| self.rows[row].get(column?).map(|cell| from_text(cell));
        let below = self.header + 1..self.rows.len();
        below.filter(|&row| name(row) == Some(script) && self.rows[row] != *header).collect()
    }

    fn at(&mut self, row: usize, column: usize) -> &mut String {
        let cells = &mut self.rows[row];
        cells.resize(cells.len().max(column + 1), String::new());
        &mut cells[column]
    }

    /// Refuses a result that could not be read again.
    fn into_text(self) -> Result<String, Error> {
        let mut writer = csv::WriterBuilder::new();
        let mut writer = writer.delimiter(self.delimiter).flexible(true).from_writer(Vec::new());
        for row in self.rows {
            writer.write_record(row).map_err(|error| Error::Csv(error.to_string()))?;
        }
        let bytes = writer.into_inner().map_err(|error| Error::Csv(error.to_string()))?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Table::from_csv(&text).map(|_| text)
    }
}
