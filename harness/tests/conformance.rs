//! The reference probe, run as a user's own test runs a probe: one trial for each scenario.

fn main() -> std::process::ExitCode {
    coldconnect::Suite::new([env!("CARGO_BIN_EXE_coldconnect"), "probe"])
        .options(["--seed", "11", "--profile", "outside-check"])
        .run()
}
