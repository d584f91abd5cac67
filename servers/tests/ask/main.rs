//! The servers as a client meets them.

mod admission;
mod derived;
mod documents;
mod firewall;
mod mock_server;
mod offers;
mod revisions;
mod sign_in;
mod support;
mod tools;
