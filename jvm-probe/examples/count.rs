//! Counts the objects that an app makes until standard input ends: `count PID`.

use jvm_probe::Jvm;
use supervise::Cancel;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pid = std::env::args().nth(1).ok_or("usage: count PID")?.parse()?;
    let jvm = Jvm::attach(pid, &Cancel::new())?;
    let mut counters = jvm.start_counters(&[])?;
    let before: u64 = counters.read()?.objects.values().sum();
    println!("counting");
    std::io::read_to_string(std::io::stdin())?;
    println!("{}", counters.read()?.objects.values().sum::<u64>() - before);
    Ok(())
}
