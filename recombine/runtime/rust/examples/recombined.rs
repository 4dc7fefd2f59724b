//! Builds and loops the scripts that leakhound_plan.json lists. Run it with `cargo run`.

fn main() -> std::process::ExitCode {
    leakhound_runtime::run()
}
