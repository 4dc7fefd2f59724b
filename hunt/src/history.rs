//! Past runs as labelled features, for a team's own model.

use std::collections::HashMap;
use std::path::Path;

use leakpred::{Feature, Row, Table};
use run::{Event, Status, Verdict};

use crate::Error;
use crate::features::label_of;

/// A row for each script that was profiled and got a verdict, in one run's folder or in all the
/// runs under an output folder.
pub fn features_of_runs(folder: &Path) -> Result<Table, Error> {
    let mut table = Table::default();
    for run in run::runs_in(folder)? {
        table.rows.extend(rows_of(&run::read(&run)?));
    }
    if table.rows.is_empty() {
        let folder = folder.display();
        return Err(Error::Use(format!("{folder} has no hunt in which a script got a verdict")));
    }
    Ok(table)
}

fn rows_of(events: &[Event]) -> Vec<Row> {
    let (mut rows, mut statuses, mut leaks) = (Vec::new(), HashMap::new(), HashMap::new());
    for event in events {
        match event {
            Event::Profiled(profiled) => {
                let mut row = Row::new(&profiled.name);
                let values = profiled.features.iter();
                row.features = values
                    .filter_map(|(name, &value)| Some((Feature::named(name)?, value)))
                    .collect();
                rows.push(row);
            }
            Event::Tested(tested) => _ = statuses.insert(&tested.name, tested.status),
            Event::Found(finding) if finding.verdict == Verdict::Leak => {
                leaks.insert(&finding.fingerprint, finding);
            }
            _ => {}
        }
    }
    rows.retain_mut(|row| {
        let status = statuses.get(&row.script);
        let own = leaks.values().filter(|leak| leak.script.as_ref() == Some(&row.script));
        let bytes = own.filter_map(|leak| leak.bytes_per_round).sum();
        row.label = Some(label_of(status == Some(&Status::Leaks), bytes));
        matches!(status, Some(Status::Leaks | Status::Clean))
    });
    rows
}
