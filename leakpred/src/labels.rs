//! Changes the labels of a features file, and nothing else in it.

use std::collections::BTreeMap;

use crate::table::{LABEL, SCRIPT, Sheet, column_name, from_text};
use crate::{Error, Table};

/// The features file with these labels, by script; `None` takes one away. Other rows and columns,
/// known or not, keep their cells.
pub fn relabel(text: &str, labels: &BTreeMap<String, Option<f64>>) -> Result<String, Error> {
    let Sheet { delimiter, records, header } = Sheet::read(text)?;
    let position = |name| records[header].iter().position(|cell| column_name(cell) == name);
    let script = position(SCRIPT).ok_or(Error::NoHeader)?;
    let label = position(LABEL).unwrap_or(records[header].len());
    let mut writer = csv::WriterBuilder::new();
    let mut writer = writer.delimiter(delimiter).flexible(true).from_writer(Vec::new());
    for (at, record) in records.iter().enumerate() {
        let mut cells: Vec<String> = record.iter().map(Into::into).collect();
        let new = match record.get(script).and_then(|name| labels.get(from_text(name))) {
            _ if record.iter().eq(&records[header]) => {
                position(LABEL).is_none().then(|| LABEL.into())
            }
            Some(new) if at > header => Some(new.map(|own| own.to_string()).unwrap_or_default()),
            _ => None,
        };
        if let Some(new) = new {
            cells.resize(cells.len().max(label + 1), String::new());
            cells[label] = new;
        }
        writer.write_record(cells).map_err(|error| Error::Csv(error.to_string()))?;
    }
    let bytes = writer.into_inner().map_err(|error| Error::Csv(error.to_string()))?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    Table::from_csv(&text).map(|_| text)
}
