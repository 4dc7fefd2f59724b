//! Repeats a stored routine and prints its rounds a second: `repeat URL ROUTINE.json SECONDS`.

use std::collections::BTreeSet;
use std::time::Instant;

use supervise::Cancel;
use traffic::{Player, Routine, Visitor};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, file, seconds] = arguments.as_slice() else {
        return Err("usage: repeat URL ROUTINE.json SECONDS".into());
    };
    let routine: Routine = serde_json::from_slice(&std::fs::read(file)?)?;
    let (steps, seconds) = (routine.len(), seconds.parse()?);
    let mut player = Player::new(&url.parse()?, routine, &Cancel::new())?;
    let (mut visitor, start, mut rounds) = (Visitor::default(), Instant::now(), 0.0);
    while start.elapsed().as_secs() < seconds {
        player.play(&mut visitor, 0..steps, &BTreeSet::new())?;
        rounds += 1.0;
    }
    println!("{}", rounds / start.elapsed().as_secs_f64());
    Ok(())
}
