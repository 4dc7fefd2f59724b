//! Measures one dump: `census DUMP`.

use heap::{Census, SessionIds};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dump = std::env::args_os().nth(1).ok_or("usage: census DUMP")?;
    let census = Census::of_file(dump, &SessionIds::default())?;
    println!("{} bytes are reachable, from {} threads", census.live_bytes(), census.threads());
    Ok(())
}
