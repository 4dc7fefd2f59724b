//! Prints what a hunt would be told of the app at an address: `sightings URL [USER]`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use explore::{Login, Options, Purpose, Sighting, explore_with};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let url = arguments.next().ok_or("give the app's address")?.parse()?;
    let mut options = Options::new(url, browser::Programs::find(None, None)?);
    (options.purpose, options.budget) = (Purpose::Looping, Some(Duration::from_secs(180)));
    options.login = arguments
        .next()
        .map(|user| Login::Password { user, variable: "LEAKHOUND_PASSWORD".into() });
    let (run, start) = (run::Run::create("leakhound-out".as_ref(), |_| {})?, Instant::now());
    let print = |Sighting { occasion, description, traffic, scenario, refusal, .. }| {
        let (time, steps) = (start.elapsed(), scenario.steps.len());
        let requests: Vec<_> = traffic.request_names().map(|(_, name)| name).collect();
        let refusal = refusal.unwrap_or_default();
        println!("{time:.1?} {occasion:?}: {description} ({steps} steps) {requests:?} {refusal}");
        ControlFlow::Continue(())
    };
    Ok(explore_with(&options, &run, &supervise::Cancel::new(), &print)?)
}
