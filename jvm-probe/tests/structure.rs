//! The agent's reading of code, against one JVM with a table of holders.
#![cfg(target_os = "linux")]

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use jvm_probe::{Bound, Jvm};
use run::Frame;
use supervise::Cancel;

const SOURCE: &str = include_str!("structure/Holders.java");

fn source_line(frame: &Frame) -> &'static str {
    let line = frame.line.and_then(|line| SOURCE.lines().nth(line as usize - 1));
    line.unwrap_or_default().trim()
}

#[test]
fn reads_each_holders_bound_and_marks_the_code_that_ran() -> Result<(), Box<dyn Error>> {
    let classes = tempfile::tempdir()?;
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "tests/structure/Holders.java", "-d"]);
    assert!(javac.arg(classes.path()).status()?.success());
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(classes.path()).arg("table.Holders");
    // It ends with its input, so also when the test fails.
    let mut app = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = app.stdin.take().ok_or("no input")?;
    let mut output =
        BufReader::new(app.stdout.take().ok_or("no output")?).lines().map_while(Result::ok);
    let table: Vec<_> = output.by_ref().take_while(|line| line != "ready").collect();
    assert_eq!(table.len(), SOURCE.matches("@Is(").count());

    let jvm = Jvm::attach(app.id().to_string().parse()?, &Cancel::new())?;
    let code = jvm.app_classes(&[])?;
    let mut wrong = Vec::new();
    for row in &table {
        let [holder, depth, expected] = row.split(' ').collect::<Vec<_>>()[..] else {
            return Err(format!("not a row: {row}").into());
        };
        let bound = code.structure(holder, depth.parse()?)?.bound;
        if format!("{bound:?}") != expected {
            wrong.push(format!("{row}, not {bound:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    let flagged = code.structure("table.Holders$OnDemand.flagged", 0)?;
    assert_eq!(flagged.stores.iter().map(source_line).collect::<Vec<_>>(), ["flagged.add(key);"]);
    assert_eq!(flagged.removals.iter().map(source_line).collect::<Vec<_>>(), ["flagged.clear();"]);
    assert!(flagged.stores[0].in_app);
    for unreadable in ["", "table.Holders.absent", "no.Such.field", "java.util.HashMap.table"] {
        assert_eq!(code.structure(unreadable, 0)?.bound, Bound::Unknown);
    }

    let mut counters = jvm.start_counters(&[])?;
    let mut run_by = |key: &[u8]| -> Result<_, Box<dyn Error>> {
        input.write_all(key)?;
        assert_eq!(output.next().as_deref(), Some("ok"));
        Ok(counters.take_code_run()?)
    };
    let (kept, dropped, kept_again) = (run_by(b"k")?, run_by(b"d")?, run_by(b"k")?);
    assert_eq!(kept, kept_again);
    assert!(counters.take_code_run()?.is_empty());
    let only_dropped: Vec<_> = dropped.difference(&kept).collect();
    let [&place] = only_dropped[..] else { return Err(format!("{only_dropped:?}").into()) };
    assert_eq!(counters.describe_code(place)?.as_ref().map(source_line), Some("return \"ok\";"));
    assert_eq!(counters.describe_code(u32::MAX)?, None);
    assert_eq!(counters.read()?.failed_classes, 0);

    drop((counters, input));
    assert!(app.wait()?.success());
    Ok(())
}
