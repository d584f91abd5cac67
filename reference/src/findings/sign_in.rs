//! What stopped a sign-in, and what a sign-in that worked says of the other findings.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::errors;
use super::list::Findings;
use super::protocol::access;
use super::refusal::RefusedCredential;
use crate::model::seen::{Credential, Letdown, SignInEvent, SignInStep};

const OF_AN_ISSUER: [Code; 5] = [
    Code::IssuerUnreachable,
    Code::IssuerInvalid,
    Code::IssuerMismatch,
    Code::DcrMissing,
    Code::S256Missing,
];
const OF_A_STEP: [Code; 3] = [
    Code::RegistrationFailed,
    Code::AuthorizationFailed,
    Code::TokenFailed,
];
const OF_THE_WAY_THERE: [Code; 7] = [
    Code::ChallengeMissing,
    Code::ChallengeMalformed,
    Code::ChallengeNotBearer,
    Code::PointerMissing,
    Code::MetadataInvalid,
    Code::MetadataFieldInvalid,
    Code::ResourceMismatch,
];

pub(super) fn review(event: SignInEvent, findings: &mut Findings) {
    let draft = match event {
        SignInEvent::Tried { trial, has_held } => {
            return access::of_an_issuer(trial, has_held, findings);
        }
        SignInEvent::OtherWayWorks { in_the_form } => {
            let ways = ["client_secret_basic", "client_secret_post"];
            let (broken, working) = (
                ways[usize::from(!in_the_form)],
                ways[usize::from(in_the_form)],
            );
            return findings.amend(Code::TokenFailed, |it| {
                (it.remark(&format!(
                    "That was with {broken}, and the same request works with {working}."
                )))
                .fix(format!(
                    "Implement {broken}, or take it out of token_endpoint_auth_methods_supported."
                ))
            });
        }
        SignInEvent::Broke {
            step,
            how,
            told,
            why,
            quote,
        } => {
            let (code, note) = match step {
                SignInStep::Discovery => (Code::IssuerInvalid, told),
                SignInStep::Registration => (Code::RegistrationFailed, told),
                SignInStep::Authorization => (Code::AuthorizationFailed, told),
                SignInStep::Token => (Code::TokenFailed, told),
                SignInStep::Refresh => (
                    Code::RefreshFailed,
                    format!("The sign-in works, but its refresh does not: {why}"),
                ),
            };
            let draft = |cause| {
                Draft::new(code, cause, note)
                    .once_for("")
                    .quoting(&[&quote])
            };
            match how {
                Letdown::Redirects => draft("redirects").fix("Answer at this URL, or name the final one in the issuer's document."),
                Letdown::UnknownResource => draft("unknown-resource").fix("Enter this server's URL at the issuer, as a resource that it gives tokens for."),
                Letdown::UnknownScope => draft("unknown-scope").fix("Define these scopes at the issuer, or take them out of the challenge and the resource metadata."),
                Letdown::WantsAToken => draft("wants-a-token").severity(Severity::Low).fix("This is lawful, and stops only clients that you have not registered. Run the check with --client-id."),
                Letdown::NotRouted => draft("not-routed").fix("Route this path to the issuer in each proxy, or correct the URL in the issuer's document."),
                Letdown::NoReply(failure) => draft("no-reply").fix_if(errors::fix_for(&failure)),
                Letdown::NotBearer => draft("not-bearer").fix("Answer with a Bearer token, and say so in token_type."),
                Letdown::UselessToken => draft("useless-token").fix("Give a refreshed token the audience and the scopes of the first."),
                Letdown::Refuses => draft("refuses"),
            }
        }
        SignInEvent::Refused {
            method,
            credential,
            with,
            without,
        } => {
            let refusal = RefusedCredential {
                method,
                with: &with,
                without: &without,
            };
            match credential {
                Credential::Key(headers) => refusal.of_a_key(&headers),
                Credential::Token {
                    token,
                    resource,
                    issuer,
                } => refusal.of_a_token(&token, &resource, &issuer),
            }
        }
    };
    findings.add([draft]);
}

/// Once the check has signed in at the issuer whose document this request got, no finding may say
/// that nobody can.
pub fn weigh_again(document: usize, is_listed_first: bool, findings: &mut Findings) {
    findings.amend_all(|draft| {
        let Some(code) = draft.code.filter(|_| draft.finding.severity == Some(Severity::High)) else {
            return draft;
        };
        let is_of_an_issuer = OF_AN_ISSUER.contains(&code);
        let is_of_another = is_of_an_issuer && draft.request != Some(document);
        if code == Code::DcrMissing && !is_of_another {
            // The specification lets an issuer take only clients that were registered beforehand.
            draft.overrule(Severity::Low, "Your own client signed in, so this stops only clients that you have not registered.")
                .fix("If any client should be able to sign in, offer client ID metadata documents or a registration_endpoint.")
        } else if is_of_another && is_listed_first {
            draft.overrule(Severity::Medium, "The check signed in at the first issuer in the list, so this stops only clients that choose another.")
        } else if OF_A_STEP.contains(&code) {
            draft.overrule(Severity::Medium, "The first sign-in worked, and this was a later one.")
        } else if is_of_an_issuer || OF_THE_WAY_THERE.contains(&code) {
            // That a lenient client gets in is no help to the users of a strict one.
            draft.remark("The check itself signed in, as it is more lenient than the clients that this stops.")
        } else {
            draft
        }
    });
}
