//! Runs the `coldconnect` binary as its users do.

mod catalogue;
mod support;

fn main() -> std::process::ExitCode {
    let mut trials = Vec::new();
    trials.extend(catalogue::trials());
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
