//! The report that an MCP probe prints, and the finding codes that it may use.

mod finding;
mod report;

pub use finding::{FindingCode, Severity};
pub use report::{
    Auth, AuthorizationServer, Call, ErrorEntry, Finding, Fix, Header, Initialize, Outcome, Report,
    RequestEntry, ResourceMetadata, Tools,
};
