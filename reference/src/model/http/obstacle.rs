//! Tells what stands between a correct request and the server: a guard on the host name, a gateway
//! without a route, a proxy that loses a header, a login wall.

use url::Url;

use super::reply::Reply;

/// What a refusal says, in lower case, if it is about the `Host` header.
const OF_THE_HOST: &[&str] = &[
    "blocked host",
    "disallowed host",
    "disallowedhost",
    "dns rebinding",
    "forbidden host",
    "host header",
    "host is not allowed",
    "host not allowed",
    "host not permitted",
    "hostname is invalid",
    "http_host",
    "invalid host",
    "only allowed at",
    "this host (",
    "unrecognized host",
    "untrusted host",
];
const OF_THE_ORIGIN: &[&str] = &[
    "invalid origin",
    "missing origin",
    "origin header",
    "origin is not allowed",
    "origin not allowed",
];
const OF_THE_METHOD: &[&str] = &[
    "allow the http request method",
    "method is not allowed",
    "method not allowed",
    "methodnotallowed",
    "only cachable requests",
    "only cacheable requests",
    "unsupported method",
    "unsupportedhttpverb",
];
/// What web frameworks say to a POST without their token. Any page may hold the bare word `csrf`.
const OF_FORGERY: &[&str] = &[
    "antiforgery token",
    "anti-forgery token",
    "csrf check",
    "csrf cookie",
    "csrf failed",
    "csrf token",
    "csrf validation",
    "csrf verification",
    "ebadcsrftoken",
    "invalid csrf",
    "invalidauthenticitytoken",
    "xsrf token",
];
/// What a gateway says, in its body or in the header that it keeps for errors, if it has no route.
const OF_THE_ROUTE: &[(&str, &str)] = &[
    ("missingauthenticationtoken", "Amazon API Gateway"),
    ("missing authentication token", "Amazon API Gateway"),
    ("incompletesignatureexception", "Amazon API Gateway"),
    ("unknownoperationexception", "An AWS service"),
    ("no route matched", "Kong"),
    ("404 route not found", "APISIX"),
    ("unable to identify proxy for host", "Apigee"),
    (
        "the current request is not defined by this api",
        "Google API Gateway",
    ),
    ("default backend - 404", "An ingress controller"),
    ("deployment_not_found", "Vercel"),
    ("no-such-app", "Heroku"),
    ("err_ngrok_3200", "ngrok"),
];
/// Headers that every request of the probe has right.
const SENT_RIGHT: [&str; 3] = ["Accept", "Content-Type", "MCP-Protocol-Version"];
const LOGIN_WORDS: &[&str] = &[
    "adfs",
    "authorize",
    "login",
    "logon",
    "saml",
    "saml2",
    "sign-in",
    "sign_in",
    "signin",
    "sso",
    "sso-api",
];

/// Why a request to the endpoint never reached an MCP server's methods.
#[derive(Debug)]
pub enum Obstacle {
    Host,
    Origin,
    Method,
    /// A check against CSRF.
    Forgery,
    /// This gateway has no route.
    Gateway(&'static str),
    ObjectStore,
    LoginPage,
    /// This header was correct, and was refused.
    Header(&'static str),
}

/// The XML in which S3 and its like refuse a key that they do not hold.
pub fn is_object_store(page: &str) -> bool {
    let code = page
        .split_once("<error>")
        .map(|(_, rest)| rest.trim_start());
    code.is_some_and(|rest| rest.starts_with("<code>"))
}

impl Obstacle {
    /// For a reply to a POST. Blocks never get this far: the transport keeps them.
    pub fn of(reply: &Reply) -> Option<Self> {
        Self::by_words(reply).or_else(|| Self::by_status(reply))
    }

    pub fn is_named_by(reply: &Reply) -> bool {
        Self::by_words(reply).is_some()
    }

    fn by_words(reply: &Reply) -> Option<Self> {
        if !matches!(reply.status, 400..=422 | 500 | 501)
            || matches!(reply.status, 401 | 402)
            || reply.headers.contains_key("www-authenticate")
        {
            return None;
        }
        let marks = ["x-amzn-errortype", "x-vercel-error", "ngrok-error-code"];
        let marks = marks.map(|name| reply.header(name).unwrap_or_default());
        let page = marks.join(" ").to_lowercase() + &reply.lowered_start();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| page.contains(phrase));
        let gateway = OF_THE_ROUTE.iter().find(|(mark, _)| page.contains(mark));
        Some(if says(OF_THE_HOST) {
            Self::Host
        } else if says(OF_THE_ORIGIN) {
            Self::Origin
        } else if says(OF_THE_METHOD) {
            Self::Method
        } else if says(OF_FORGERY) {
            Self::Forgery
        } else if let Some((_, gateway)) = gateway {
            Self::Gateway(gateway)
        } else if is_object_store(&page) {
            Self::ObjectStore
        } else {
            return None;
        })
    }

    fn by_status(reply: &Reply) -> Option<Self> {
        let said = reply.excerpt().to_lowercase();
        let header = match reply.status {
            421 => return Some(Self::Host),
            405 => return Some(Self::Method),
            200 if is_login_page(reply) => return Some(Self::LoginPage),
            406 => "Accept",
            411 => "Content-Length",
            415 => "Content-Type",
            400 => SENT_RIGHT.into_iter().find(|name| {
                let name = name.to_lowercase();
                said.contains(&format!("{name} header"))
                    || said.contains(&format!("{name} must"))
                    || said.contains(&format!("must {name}"))
            })?,
            _ => return None,
        };
        Some(Self::Header(header))
    }
}

/// A server that wants a key says so to a program. What answers 403 with a page, or with the mark of
/// a cloud's gateway, stands before the server.
pub fn is_a_platforms_refusal(reply: &Reply) -> bool {
    reply.status == 403
        && !reply.headers.contains_key("www-authenticate")
        && (reply.media_type() == "text/html" || reply.headers.contains_key("x-amzn-errortype"))
}

fn is_login_page(reply: &Reply) -> bool {
    let title = reply.excerpt().to_lowercase();
    reply.media_type() == "text/html"
        && (["sign in", "log in", "login"]
            .iter()
            .any(|it| title.contains(it))
            || reply.lowered_start().contains(r#"type="password""#))
}

/// Whether a redirect leads to where a browser would sign in.
pub fn leads_to_a_login(from: &Url, to: &Url) -> bool {
    let segments = |url: &Url| {
        let path = url.path().to_lowercase();
        Vec::from_iter(
            path.split('/')
                .filter(|it| !it.is_empty())
                .map(String::from),
        )
    };
    let (old, new) = (segments(from), segments(to));
    let returns = [
        "client_id",
        "rd",
        "redirect_uri",
        "redirect_url",
        "returnurl",
        "samlrequest",
    ];
    let is_login = |segment: &String| {
        LOGIN_WORDS.contains(&segment.split('.').next().unwrap_or_default())
            && !old.contains(segment)
    };
    new.iter().any(is_login)
        || (to.query_pairs()).any(|(name, _)| returns.contains(&&*name.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://team.example.org/cdn-cgi/access/login/a.test", true)]
    #[case("https://a.test/oauth2/start?rd=%2Fmcp", true)]
    #[case("https://a.test/Account/Login.aspx", true)]
    #[case("https://login.a.test/mcp", false)]
    #[case("https://a.test/v2/mcp/", false)]
    fn a_login_is_told_by_its_path_or_its_way_back(#[case] to: &str, #[case] expected: bool) {
        let [from, to] = ["https://a.test/mcp", to].map(|it| Url::parse(it).unwrap());
        assert_eq!(leads_to_a_login(&from, &to), expected);
    }
}
