//! What a check adds where the server runs in a throwaway sandbox: it sees what each call does, and
//! knows when the sandbox was in a call's way.

mod causes;
mod markers;
mod samples;
mod start;
mod watch;

use coldconnect_golden::Area;

pub use self::causes::trace_effects;
pub use self::markers::try_paths;
pub use self::samples::with_real_paths;
pub use self::start::explain_the_start;
pub use self::watch::Sightings;
use super::callable::Callable;
use super::caller::Caller;
use super::options::Options;
use super::record::Record;
use crate::findings::throwaway::excuse_the_waits;
use crate::model::throwaway::{OFFER, Target};
use crate::model::tools::safety;
use crate::model::tools::tool::Tool;

/// Tells the owner of a command how the tools that were left out could be called.
pub fn offer(caller: &mut Caller, tools: &[Tool], callables: &[Callable], area: Area) {
    let options = caller.options;
    let is_possible = cfg!(target_os = "linux") && options.program.is_some() && options.makes_calls;
    let may_write = |it: &&Tool| !it.is_marked_read_only() || safety::doubt_about(it).is_some();
    let is_left_out = |tool: &Tool| !callables.iter().any(|it| std::ptr::eq(it.tool, tool));
    if is_possible && !options.is_throwaway() && tools.iter().filter(may_write).any(is_left_out) {
        (caller.record).skip(area, "the tools that may write", None, OFFER);
    }
}

/// Comes once the server has ended, and lists what it was not blamed for. Gives what it tried to
/// reach as it started.
pub fn conclude(record: &mut Record, options: &Options) -> Vec<Target> {
    record.sightings.look_between_calls(options);
    if record.sightings.reaches_by_itself {
        excuse_the_waits(&mut record.findings);
    }
    for (code, area, tool) in std::mem::take(&mut record.findings.excuses.withheld) {
        if !(tool.as_ref()).is_some_and(|it| record.sightings.never_worked(it)) {
            let reason = "The sandbox may be the cause. Check this without --throwaway.";
            record.skip(area, &format!("a sign of {code}"), tool.as_deref(), reason);
        }
    }
    std::mem::take(&mut record.sightings.wanted_at_start)
}
