//! The writers that several features share.

pub(crate) mod changes;
pub(crate) mod crawl_line;
pub(crate) mod files;
pub(crate) mod junit;
#[cfg(test)]
pub(crate) mod markup;
pub(crate) mod notices;
pub(crate) mod number;
pub(crate) mod page;
pub(crate) mod results;
