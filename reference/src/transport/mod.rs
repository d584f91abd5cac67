//! Guarded HTTP, and stdio. It carries messages both ways, logs what it meets, and never names a finding.

pub mod ahead;
pub mod backoff;
pub mod body;
pub mod clearance;
pub mod client;
pub mod credentials;
mod failure;
pub mod http;
pub mod limits;
pub mod lookup;
pub mod pacer;
pub mod pins;
pub mod record;
pub mod redirect;
pub mod scrubber;
pub mod stdio;
