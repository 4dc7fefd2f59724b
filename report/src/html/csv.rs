//! The findings for a spreadsheet.

use minijinja::Value;

use super::pictures::data_address;
use crate::Summary;
use crate::told::{self, Told, code};

const HEADER: &str = "verdict,headline,line,script,step,objects_per_round,bytes_per_round,reason,fingerprint,priority,sentence,how_soon";

/// A `data:` address.
pub(super) fn address(summary: &Summary) -> Option<Value> {
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(HEADER.split(',')).ok()?;
    let grave = summary.grave_findings().zip((1..).map(|priority: usize| priority.to_string()));
    let harmless = summary.harmless_findings().map(|own| (own, String::new()));
    for (finding, priority) in grave.chain(harmless) {
        let number = |value: Option<f64>| value.map(|own| own.to_string()).unwrap_or_default();
        let row = [
            summary.title_of(finding).into(),
            cell(&finding.headline),
            cell(&code::line(finding).unwrap_or_default()),
            cell(finding.script.as_deref().unwrap_or_default()),
            cell(finding.step.as_deref().unwrap_or_default()),
            number(finding.objects_per_round),
            number(finding.bytes_per_round),
            cell(&told::reason(finding)),
            cell(&finding.fingerprint),
            priority,
            cell(&Told::of(finding, summary).sentence),
            told::growth::exhaustion(finding, summary).unwrap_or_default(),
        ];
        writer.write_record(row).ok()?;
    }
    Some(data_address("text/csv", &writer.into_inner().ok()?))
}

/// Spreadsheets run a cell that starts like a formula.
fn cell(text: &str) -> String {
    match text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}
