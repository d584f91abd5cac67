//! Weighs the findings of discovery again, once the check has signed in. None may then say that
//! nobody can.

use coldconnect_golden::{Code, Severity};

use crate::net::Gate;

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

pub fn weigh_again(gate: &mut Gate) {
    let Some(plan) = &gate.ledger.worked else {
        return;
    };
    for (code, request, entry) in gate.journal.graver_than(Severity::Medium) {
        let is_of_an_issuer = OF_AN_ISSUER.contains(&code);
        let is_of_another = is_of_an_issuer && request != Some(plan.document.request);
        if code == Code::DcrMissing && !is_of_another {
            // The specification lets an issuer take only clients that were registered beforehand.
            entry.overrule(Severity::Low, "Your own client signed in, so this stops only clients that you have not registered.")
                .fix("If any client should be able to sign in, offer client ID metadata documents or a registration_endpoint.");
        } else if is_of_another && plan.is_listed_first {
            entry.overrule(Severity::Medium, "The check signed in at the first issuer in the list, so this stops only clients that choose another.");
        } else if OF_A_STEP.contains(&code) {
            entry.overrule(
                Severity::Medium,
                "The first sign-in worked, and this was a later one.",
            );
        } else if is_of_an_issuer || OF_THE_WAY_THERE.contains(&code) {
            // That a lenient client gets in is no help to the users of a strict one.
            entry.remark("The check itself signed in, as it is more lenient than the clients that this stops.");
        }
    }
}
