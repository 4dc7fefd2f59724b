use serde_json::{Map, Value};

use crate::{Error, sheet};

/// Values to type, in named columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    /// An empty cell is `None`: that round types the script's own value, so rows stay together.
    pub(crate) columns: Vec<(String, Vec<Option<String>>)>,
}

impl Pool {
    /// Reads CSV with a header row. Commas, semicolons or tabs may separate the columns. A title
    /// above the header is passed over, if there are several columns.
    pub fn from_csv(text: &str) -> Result<Self, Error> {
        let rows = sheet::rows(text).map_err(Error::Pool)?;
        let (header, rows) = rows.split_first().ok_or(Error::Pool("the file is empty".into()))?;
        let names = &header.cells;
        let is_unnamed = |index| names.get(index).is_none_or(str::is_empty);
        for sheet::Row { line, cells } in rows {
            if cells.iter().enumerate().any(|(index, cell)| !cell.is_empty() && is_unnamed(index)) {
                return Err(Error::Pool(format!(
                    "line {line} has a value that is in no named column; line {} is taken for the header",
                    header.line
                )));
            }
        }
        let column = |(index, name): (usize, &str)| {
            let rows = rows.iter().map(|row| &row.cells).filter(|&row| row != names);
            let cells =
                rows.map(|row| row.get(index).filter(|cell| !cell.is_empty()).map(String::from));
            (name.to_owned(), cells.collect())
        };
        Self::new(
            names.iter().enumerate().filter(|&(index, _)| !is_unnamed(index)).map(column).collect(),
        )
    }

    /// Reads JSON: a list of rows that are objects, or an object of columns that are lists.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        #[derive(serde::Deserialize)]
        #[serde(untagged, expecting = "a list of objects, or an object of lists")]
        enum Layout {
            Rows(Vec<Map<String, Value>>),
            Columns(std::collections::BTreeMap<String, Vec<Value>>),
        }
        let layout = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let columns = match layout.map_err(|error| Error::Pool(error.to_string()))? {
            Layout::Columns(columns) => columns,
            Layout::Rows(rows) => {
                let cells =
                    |name: &String| rows.iter().map(|row| row.get(name).cloned().into()).collect();
                let names: std::collections::BTreeSet<_> =
                    rows.iter().flat_map(Map::keys).collect();
                names.into_iter().map(|name| (name.clone(), cells(name))).collect()
            }
        };
        let columns = columns.into_iter().map(|(name, cells)| {
            let cells =
                cells.into_iter().map(|cell| text_of(cell, &name)).collect::<Result<_, _>>()?;
            Ok((name, cells))
        });
        Self::new(columns.collect::<Result<_, _>>()?)
    }

    fn new(columns: Vec<(String, Vec<Option<String>>)>) -> Result<Self, Error> {
        if columns.iter().all(|(_, cells)| cells.iter().all(Option::is_none)) {
            return Err(Error::Pool("it has no values below its column names".into()));
        }
        let mut names = std::collections::HashSet::new();
        match columns.iter().find(|(name, _)| !names.insert(name)) {
            Some((name, _)) => Err(Error::Pool(format!("the column `{name}` is there twice"))),
            None => Ok(Self { columns }),
        }
    }

    /// The values of the column that has `text` among them.
    pub fn column_with(&self, text: &str) -> Option<Vec<String>> {
        let mut columns = self.columns.iter().map(|(_, cells)| cells.iter().flatten());
        Some(columns.find(|cells| cells.clone().any(|cell| cell == text))?.cloned().collect())
    }

    /// The value for a field in a row, where rows wrap around.
    pub fn value_for(&self, field: &str, row: usize) -> Option<&str> {
        let (_, cells) =
            &self.columns[self.column_for(field, field).filter(|_| !field.is_empty())?];
        cells.get(row.checked_rem(cells.len())?)?.as_deref()
    }

    /// The column that is named after the field, or after the constant that it replaces.
    pub(crate) fn column_for(&self, field: &str, constant: &str) -> Option<usize> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let find =
            |wanted: &dyn Fn(&str) -> bool| self.columns.iter().position(|(name, _)| wanted(name));
        find(&|name| name == constant).or_else(|| find(&|name| letters(name) == letters(field)))
    }
}

fn text_of(cell: Value, column: &str) -> Result<Option<String>, Error> {
    match cell {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Number(_) | Value::Bool(_) => Ok(Some(cell.to_string())),
        _ => Err(Error::Pool(format!("`{column}` has a value that is neither text nor a number"))),
    }
}
