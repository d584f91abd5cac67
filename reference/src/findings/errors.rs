//! What a request that has no result means, under any method.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::list::Findings;
use super::process;
use crate::model::http::failure::Failure;
use crate::model::http::obstacle::Obstacle;
use crate::model::http::reply::Reply;
use crate::model::request_error::{NoReply, RequestError};

pub(super) fn of_a_failure(failure: &Failure, note: String) -> Draft {
    let (code, cause) = match failure {
        Failure::Connect(cause) => (Code::Unreachable, cause.kind),
        Failure::Broken(_) => (Code::Unreachable, "broken"),
        Failure::Tls(cause) => (Code::TlsError, cause.kind),
        Failure::Timeout(_) => (Code::Timeout, "no-reply"),
        Failure::TooLarge => (Code::ResponseTooLarge, "bytes"),
        Failure::TooManyValues => (Code::ResponseTooLarge, "values"),
        Failure::Proxy(_) => (Code::ProxyFailed, "ours"),
        Failure::Network(_) => (Code::NetworkFailed, "ours"),
        Failure::Unstarted(_) => (Code::StartFailed, "again"),
        Failure::Misframed => (Code::FramingWrong, ""),
        Failure::Exited(exit) => {
            return process::with_last_words(
                Draft::new(Code::ServerDied, "valid-call", note),
                exit,
            );
        }
    };
    Draft::new(code, cause, note).fix_if(failure.fix())
}

/// The repair for a failure, where it stops some other step.
pub(super) fn fix_for(failure: &Failure) -> Option<String> {
    of_a_failure(failure, String::new()).finding.fix
}

/// Makes the finding that this error has under any method. Returns false where there is none, and
/// the step must say what it means.
pub(super) fn explain(error: &RequestError, method: &str, findings: &mut Findings) -> bool {
    if let RequestError::Rejected(reply) | RequestError::Unanswered(reply, _) = error
        && let Some(obstacle) = Obstacle::of(reply)
    {
        findings.add([of_an_obstacle(&obstacle, reply, method == "the handshake")]);
        return true;
    }
    let draft = match error {
        RequestError::NoReply(NoReply::Failed(Failure::Connect(_) | Failure::Broken(_)))
        | RequestError::Unanswered(..) => None,
        RequestError::NoReply(NoReply::Failed(Failure::Misframed)) => return true,
        RequestError::NoReply(NoReply::Failed(Failure::Exited(exit)))
            if method == "the handshake" =>
        {
            Some(process::start_failed(exit))
        }
        RequestError::NoReply(NoReply::Failed(failure)) => {
            Some(of_a_failure(failure, format!("On {method}, {failure}.")))
        }
        RequestError::NoReply(_) | RequestError::Auth(_) | RequestError::Explained(_) => {
            return true;
        }
        RequestError::Rejected(reply) => of_a_status(reply, method),
    };
    let is_explained = draft.is_some();
    findings.add(draft);
    is_explained
}

fn of_a_status(reply: &Reply, method: &str) -> Option<Draft> {
    let status = reply.status;
    let (code, quote) = match (status, reply.location()) {
        (402, _) => (Code::PaymentRequired, reply.excerpt()),
        (500.., _) => (Code::ServerError, reply.excerpt()),
        (_, Some(location)) => (Code::Redirect, location),
        _ if reply.headers.contains_key("www-authenticate") => {
            let note = format!(
                "A challenge comes with the status {status}, and clients sign in only on 401."
            );
            return Some(Draft::measured_as(
                Code::StatusWrong,
                "challenge status 400",
                note,
            ));
        }
        _ => return None,
    };
    let for_a_token = (status == 500 && reply.request == 0).then(|| {
        format!(
            "{} If the server wants a token, a request without one must get 401 and a challenge.",
            code.about().fix
        )
    });
    let draft = Draft::new(
        code,
        "status",
        format!("{method} was answered with {status}."),
    );
    Some(draft.of(method).quoting(&[quote]).fix_if(for_a_token))
}

fn code_of(obstacle: &Obstacle) -> Code {
    match obstacle {
        Obstacle::Host | Obstacle::Origin => Code::HostRefused,
        Obstacle::Method | Obstacle::Forgery => Code::MethodRefused,
        Obstacle::Gateway(_) | Obstacle::ObjectStore => Code::RouteMissing,
        Obstacle::LoginPage => Code::LoginWall,
        Obstacle::Header(_) => Code::HeaderRefused,
    }
}

fn of_an_obstacle(obstacle: &Obstacle, reply: &Reply, is_the_handshake: bool) -> Draft {
    let draft = |cause, told: &str| {
        let note = format!("{told}. The status was {}.", reply.status);
        Draft::new(code_of(obstacle), cause, note)
    };
    let draft = match *obstacle {
        Obstacle::Host => draft("host", "The server refuses the Host header"),
        Obstacle::Origin => draft("origin", "The server wants an Origin header")
            .fix("Check Origin only when a request has one, as only browsers send it."),
        Obstacle::Method => draft("method", "The method POST is not allowed here"),
        Obstacle::Forgery => draft("csrf", "A check against CSRF refuses the POST").fix(
            "Exempt the MCP route from the CSRF check, as clients have no such token. Check Origin there instead.",
        ),
        Obstacle::Gateway(name) => {
            draft("gateway", &format!("{name} answered, as the gateway has no such route")).of(name)
        }
        Obstacle::ObjectStore => draft(
            "object-store",
            "An object store answered, so the path is not routed to the server",
        ),
        Obstacle::LoginPage => draft("page", "A login wall serves its sign-in page, where clients need a 401"),
        Obstacle::Header(name @ "MCP-Protocol-Version") if is_the_handshake => {
            (draft("header", &format!("The server wants {name} in the handshake, before any revision is agreed")).of(name))
                .fix(format!("Do not require {name} on initialize, as clients send it only after that."))
        }
        Obstacle::Header(name) => {
            (draft("header", &format!("The request's {name} header was correct, and was refused")).of(name))
                .fix(format!("Find what drops or misreads the {name} header on its way, in a proxy or in the server."))
        }
    };
    draft
        .once_for("")
        .quoting(&[reply.excerpt()])
        .at(reply.request)
}

/// Gives a finding that tells of this error its evidence, its repair and its severity.
pub(super) fn advise(error: &RequestError, draft: Draft) -> Draft {
    let draft = draft.at(error.reply().map(|it| it.request));
    match error {
        RequestError::NoReply(NoReply::Failed(failure)) => draft.fix_if(fix_for(failure)),
        RequestError::Unanswered(_, why) => (draft.fix(why.fix).measured(why.change)).at_least(Severity::Medium),
        RequestError::Rejected(_) => draft.fix(
            "Read the server's log at the time of the request, and repair why a correct request is refused.",
        ),
        _ => draft,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(403, &[], r#"{"error":{"code":-32000,"message":"Invalid Host: a.test"}}"#, Some("host-refused"))]
    #[case(400, &[], "Invalid host header", Some("host-refused"))]
    #[case(403, &[], "Access is only allowed at localhost:3000", Some("host-refused"))]
    #[case(421, &[], "", Some("host-refused"))]
    #[case(403, &[], "Forbidden: missing Origin header", Some("host-refused"))]
    #[case(403, &[("x-amzn-errortype", "MissingAuthenticationTokenException")], "{}", Some("route-missing"))]
    #[case(404, &[], r#"{"message":"no Route matched with those values"}"#, Some("route-missing"))]
    #[case(403, &[], "<Error><Code>AccessDenied</Code></Error>", Some("route-missing"))]
    #[case(405, &[], "<Error><Code>MethodNotAllowed</Code></Error>", Some("method-refused"))]
    #[case(403, &[], "Forbidden (403) CSRF verification failed.", Some("method-refused"))]
    #[case(419, &[], r#"{"message":"CSRF token mismatch."}"#, Some("method-refused"))]
    #[case(404, &[], r#"<meta name="csrf-token" content="a">"#, None)]
    #[case(406, &[], "", Some("header-refused"))]
    #[case(400, &[], "Client must accept text/event-stream", Some("header-refused"))]
    #[case(200, &[("content-type", "text/html")], "<title>Sign in</title>", Some("login-wall"))]
    #[case(403, &[], "Missing API key", None)]
    #[case(401, &[], "Missing authentication token", None)]
    #[case(404, &[], "Not Found", None)]
    fn names_the_obstacle(
        #[case] status: u16,
        #[case] headers: &[(&'static str, &str)],
        #[case] body: &str,
        #[case] expected: Option<&str>,
    ) {
        let obstacle = Obstacle::of(&Reply::sample(status, headers, body));
        assert_eq!(obstacle.map(|it| code_of(&it).as_str()), expected);
    }
}
