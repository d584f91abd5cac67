//! The reference probe, run as a user's own test runs a probe: one trial for each scenario.
//! `end_to_end` runs them all, so one family is enough, unless the tests are exhaustive.

fn main() -> std::process::ExitCode {
    let is_quick = std::env::var_os("COLDCONNECT_EXHAUSTIVE").is_none();
    coldconnect::Suite::new([env!("CARGO_BIN_EXE_coldconnect"), "probe"])
        .options(["--seed", "11", "--profile", "outside-check"])
        .options(is_quick.then_some("--only=auth/*"))
        .run()
}
