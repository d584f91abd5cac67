//! Runs the `coldconnect` binary as its users do.

mod adopting;
mod catalogue;
mod containment;
mod redaction;
mod runaways;
mod starting;
mod reproduce;
mod support;
mod surveys;

fn main() -> std::process::ExitCode {
    let mut trials = Vec::new();
    trials.extend(catalogue::trials());
    trials.extend(starting::trials());
    trials.extend(runaways::trials());
    trials.extend(containment::trials());
    trials.extend(redaction::trials());
    trials.extend(surveys::trials());
    trials.extend(adopting::trials());
    trials.extend(reproduce::trials());
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
