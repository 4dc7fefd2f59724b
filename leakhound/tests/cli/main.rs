//! Runs the built command against real JVMs, in a real browser. `make test` builds what they need.

mod accidents;
mod apis;
mod discovering;
mod distances;
mod dumps;
mod exploring;
mod garage;
mod gate;
mod mistakes;
mod office;
mod plugins;
mod ranking;
mod recombining;
mod recording;
mod recordings;
mod released;
mod replaying;
mod shop;
mod stock;
mod support;
mod watching;
mod workbench;
mod zoo;
