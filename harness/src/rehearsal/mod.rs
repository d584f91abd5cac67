//! Puts a development server behind its public name.

mod gateway;
mod unchecked;
mod upstream;

pub(crate) use gateway::{Gateway, HostHeader};
pub(crate) use unchecked::set_aside;
pub(crate) use upstream::{Mapping, Upstream};
