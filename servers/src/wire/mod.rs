//! From a TCP stream to a recorded exchange.

pub(crate) mod connection;
mod late_close;
pub(crate) mod record;
pub(crate) mod recorder;
pub(crate) mod tap;
