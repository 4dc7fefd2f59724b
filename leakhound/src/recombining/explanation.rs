//! What `--explain` prints.

use recombine::{Constant, Fate, Script, Written};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

const LONGEST_TEXT: usize = 32;

fn fate_of(constant: &Constant) -> &'static str {
    match constant.fate {
        Fate::Generated => "generated",
        Fate::Pooled => "pooled",
        _ => "kept",
    }
}

pub fn constants(written: &Written) -> Vec<Value> {
    let row = |own: &Constant| {
        json!({
            "file": own.file.to_string_lossy(), "line": own.line, "name": own.name, "text": own.text,
            "fate": fate_of(own), "reason": own.reason,
        })
    };
    written.constants.iter().map(row).collect()
}

pub fn steps(scripts: &[Script], written: &Written) -> Vec<Value> {
    let of_script = |(script, steps): (&Script, &Vec<recombine::Step>)| {
        let steps =
            steps.iter().map(|step| json!({ "line": step.line, "description": step.description }));
        json!({ "name": script.path().to_string_lossy(), "steps": steps.collect::<Vec<_>>() })
    };
    scripts.iter().zip(&written.steps).map(of_script).collect()
}

pub fn text(scripts: &[Script], written: &Written) -> String {
    let row = |own: &Constant| {
        let text = own.text.as_ref().map_or("***".into(), |text| {
            let start: String = text.chars().take(LONGEST_TEXT).collect();
            format!("{start:?}{}", if start == *text { "" } else { "..." })
        });
        [
            format!("{}:{}", own.file.display(), own.line),
            own.name.clone(),
            text,
            fate_of(own).into(),
            own.reason.clone(),
        ]
    };
    let header = ["WHERE", "FIELD", "CONSTANT", "EACH ROUND", "WHY"].map(String::from);
    let rows: Vec<[String; 5]> =
        [header].into_iter().chain(written.constants.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..5).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    for (script, steps) in scripts.iter().zip(&written.steps).filter(|(_, steps)| !steps.is_empty())
    {
        text += &format!("\nThe steps of {}:\n", script.path().display());
        text.extend(steps.iter().zip(1..).map(|(step, number)| {
            format!("{number:>4}  line {:<5}{}\n", step.line, step.description)
        }));
    }
    text + "\n"
}
