//! The checks that a tester makes, and which of them can show each finding.

use serde::{Deserialize, Serialize};

use crate::{Area, Code};

/// One thing that a tester does to a server, or to each of its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    GettingIn,
    /// What a newcomer is told, if anything asks for a credential.
    Discovery,
    Key,
    SignIn,
    Definition,
    /// A call was sent, whatever came of it.
    Call,
    /// A call gave a result.
    Result,
    OutputSchema,
    Values,
    HiddenWrites,
    MissingInput,
    BadInput,
    Origin,
    Credentials,
    BadRequests,
}

impl Check {
    pub fn is_of_each_tool(self) -> bool {
        (Self::Definition..=Self::BadInput).contains(&self)
    }
}

impl Code {
    /// A finding with this code is known to be absent only where all of these checks were made.
    pub fn shown_by(self) -> &'static [Check] {
        use Check::*;
        match self {
            Self::Timeout
            | Self::ResultInvalid
            | Self::SlowReply
            | Self::SessionLost
            | Self::PaymentRequired
            | Self::EventStreamBroken => &[GettingIn, Result],
            Self::RegistrationFailed
            | Self::AuthorizationFailed
            | Self::TokenFailed
            | Self::TokenRefused
            | Self::RefreshFailed => &[SignIn],
            Self::KeyRefused | Self::AuthorizationDropped => &[Key],
            _ if (Self::ChallengeMissing..=Self::S256Missing).contains(&self) => &[Discovery],
            Self::OpenaiRegistrationMissing
            | Self::AnthropicKeyOnly
            | Self::AnthropicAuthMethodMissing => &[Discovery],
            Self::ToolFailed | Self::ToolInconclusive | Self::OptionalInputNeeded => &[Result],
            Self::ToolOutputWrong => &[Result, OutputSchema, Values],
            Self::AllowedValueRefused => &[Values],
            Self::ResultTooLarge => &[Result, Values],
            Self::RequiredInputIgnored => &[MissingInput],
            Self::MistypedInputAccepted => &[BadInput],
            Self::BadInputCrash | Self::BadInputHang => &[MissingInput, BadInput, BadRequests],
            Self::StackTrace | Self::ErrorAsSuccess | Self::ServerDied | Self::SecretInResult => {
                &[Result, Values, MissingInput, BadInput, BadRequests]
            }
            Self::HiddenCharacters | Self::ToolInstructions => &[Definition, Result],
            Self::ReadOnlyWrites => &[HiddenWrites],
            Self::WrongKeyAccepted | Self::SessionWithoutKey => &[Credentials],
            Self::OriginUnchecked => &[Origin],
            _ if self.about().area == Area::Connect => &[GettingIn],
            _ => &[Definition],
        }
    }
}
