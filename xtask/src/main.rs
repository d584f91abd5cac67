//! The project's chores. Any other task is forwarded to the `coldconnect` binary.

mod bench;
mod dist;
mod generate;
mod installs;
mod interop;
mod rehearsals;
mod servers;
mod steady;
mod third_party;
mod visits;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;

const USAGE: &str = "\
cargo xtask conformance [OPTIONS] [PROBE] [-- ARGS]   judge a probe: `coldconnect run`
cargo xtask examples                                  judge the example probe in TypeScript
cargo xtask published [--check | --all]               judge five published tools
cargo xtask sdks [--check | --sample]                 run the official SDKs against the servers
cargo xtask oracle [--missing|--sample|--write DIR]   hold the probe to what the official SDKs can use
cargo xtask clients [advisories|lawful|--sample]      judge old and current releases of other people's clients
cargo xtask testers [NAME...]                         score two published testers beside ours
cargo xtask bench [PART...]                           measure speed and memory in a release build
cargo xtask steady [RUNS] [OPTIONS] [-- PROBE]        check that verdicts depend on neither seed nor load
cargo xtask dist [--all | --target TRIPLE...]         build wheels, npm packages and archives into target/dist
cargo xtask installs                                  install in every way that is offered, and run each
cargo xtask pages                                     try the HTML pages in Chromium and Firefox, and validate JUnit
cargo xtask rehearsals                                rehearse servers built on the official SDKs
cargo xtask servers [--sample | NAME...] [--review]   hold the probe and check to their labels on published servers
cargo xtask deployments [--sample]                    sign in behind a real nginx and issuer, with faults
cargo xtask model                                     let a small real model try tasks, and see that it harms nothing
cargo xtask visits [--again PREFIX... | --check]      store the test probes' visits, or check fresh ones
cargo xtask generate [--check]                        write the schemas from the types
cargo xtask serve | exec | survey | list | ...        any other `coldconnect` command
";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    run(&arguments).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(arguments: &[String]) -> Result<ExitCode> {
    let Some((task, rest)) = arguments.split_first() else {
        eprint!("{USAGE}");
        return Ok(ExitCode::from(2));
    };
    match task.as_str() {
        "help" | "--help" | "-h" => {
            print!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        "conformance" => workspace::forward("run", rest),
        "examples" => interop::examples::run(rest),
        "pages" => interop::pages::run(rest),
        "oracle" => interop::oracle::run(rest),
        interop::oracle::visits::INSIDE_TASK => interop::oracle::visits::inside(rest),
        "published" => interop::published::run(rest),
        "clients" => interop::clients::run(rest),
        "testers" => interop::testers::run(rest),
        "sdks" => interop::sdks::run(rest),
        "bench" => bench::run(rest),
        bench::crawl::MEASURE_TASK => bench::crawl::measure_here(rest),
        bench::MEASURE_TASK => bench::measure_here(rest),
        "dist" => dist::run(rest),
        "installs" => installs::run(),
        "steady" => steady::run(rest),
        "rehearsals" => rehearsals::run(rest),
        "servers" => servers::run(rest),
        "deployments" => servers::deployments::run(rest),
        "model" => servers::model::run(rest),
        "visits" => visits::run(rest),
        "generate" => generate::run(rest),
        _ => workspace::forward(task, rest),
    }
}
