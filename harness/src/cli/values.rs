//! The words for the features' own enums.

use clap::builder::PossibleValue;

use crate::crawl::PaceBy;
use crate::evidence::reading::ReportKind;
use crate::guide::list::{Format, What};
use crate::guide::schema::FileFormat;
use crate::lab::NetworkChoice;
use crate::rehearse::HostHeader;

/// What `derive(ValueEnum)` does, for an enum that is declared outside the command line.
macro_rules! values {
    ($enum:ty { $($variant:ident = $name:literal $(: $help:literal)?,)+ }) => {
        impl clap::ValueEnum for $enum {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($name)$(.help($help))?,)+
                })
            }
        }
    };
}

values!(NetworkChoice {
    Auto = "auto": "The sandbox, or the proxy where there can be none",
    Sandbox = "sandbox": "Linux namespaces, in which every attempt is seen",
    Proxy = "proxy": "A loopback proxy, which sees only what honours it",
});

values!(ReportKind {
    Json = "json": "A version 1 report",
    Text = "text": "Prose, in which only what can be checked exactly is checked",
    None = "none": "Nothing that is judged: the wire alone",
});

values!(PaceBy {
    Host = "host": "Each host name",
    Domain = "domain": "Each registrable domain, with all the tenants of a platform as one",
});

values!(HostHeader {
    Public = "public": "The public name, as most platforms and load balancers send",
    Upstream = "upstream": "The upstream's own, as a proxy that rewrites Host sends",
});

values!(What {
    Scenarios = "scenarios",
    Rules = "rules",
    Findings = "findings",
    Profiles = "profiles",
    Requirements = "requirements": "What the specification asks of clients, or with --profile tester of servers",
});

values!(Format {
    Text = "text",
    Json = "json",
    Markdown = "markdown",
});

values!(FileFormat {
    Report = "report": "What a probe prints",
    OwnReport = "own-report": "What our own probe, check and rehearse write",
    Scenario = "scenario": "A scenario file",
    Profile = "profile": "A file for --profile",
    Baseline = "baseline": "A file for --baseline",
    OutputMap = "output-map": "A file for --output-map",
    Results = "results": "What --json writes",
    Population = "population": "A file for survey --population",
    Tasks = "tasks": "A file for check --tasks",
});
