//! Cuts the user's own secrets out of each reply, before anything else reads it. They are known by
//! value, so they are found whatever they look like.

use reqwest::header::HeaderValue;

use crate::model::http::reply::Reply;
use crate::model::secrets::shapes::is_words;
use crate::model::secrets::{MARK, Redactor};

/// The fields in which an issuer gives out secrets.
const SECRET_FIELDS: [&str; 5] = [
    "access_token",
    "client_secret",
    "id_token",
    "refresh_token",
    "registration_access_token",
];
/// A word or a number of this length is no longer found in a reply by chance.
const SHORTEST_PLAIN: usize = 12;
const SHORTEST_MIXED: usize = 6;
const SHORTEST_ODD: usize = 8;

/// Knows only what no reply holds by chance, as a cut changes the reply and accuses the server.
#[derive(Default)]
pub struct Scrubber(Redactor);

impl Scrubber {
    pub fn learn(&mut self, secret: &str) {
        let letters = secret.bytes().filter(u8::is_ascii_alphabetic).count();
        let is_mixed = (1..secret.len()).contains(&letters) && secret.len() >= SHORTEST_MIXED;
        let is_odd = secret.len() >= SHORTEST_ODD && letters > 0 && !is_words(secret);
        if secret.len() >= SHORTEST_PLAIN || is_mixed || is_odd {
            self.0.learn_whole(secret);
        }
    }

    pub fn scrubbed(&self, text: &str) -> String {
        self.0.text(text)
    }

    /// For a reply of the issuer's that may give out new secrets, which stay in `Reply::issued`.
    pub fn learn_from(&mut self, reply: &mut Reply) {
        reply.issued = reply.json.clone().unwrap_or_default();
        for field in SECRET_FIELDS {
            self.learn(reply.issued[field].as_str().unwrap_or_default());
        }
    }

    pub fn scrub(&self, reply: &mut Reply) {
        if self.0.is_empty() {
            return;
        }
        if let Some(body) = self.0.bytes(&reply.body) {
            (reply.body, reply.echoes_a_credential) = (body, true);
        }
        if let Some(json) = &mut reply.json {
            reply.echoes_a_credential |= self.0.json(json);
        }
        (reply.notices.iter_mut()).for_each(|it| _ = self.0.json(it));
        for name in [&mut reply.first_event, &mut reply.arrival.event] {
            *name = name.as_deref().map(|name| self.0.text(name));
        }
        // A session's id has to go back as it came, and no output shows it.
        let headers = reply.headers.iter_mut();
        for (_, value) in headers.filter(|(name, _)| *name != "mcp-session-id") {
            if let Some(rest) = self.0.bytes(value.as_bytes()) {
                *value = HeaderValue::from_bytes(&rest).unwrap_or(HeaderValue::from_static(MARK));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const KEY: &str = "k7q2m9x4w1z8+r5t3v6b0n2c4";

    fn knowing(secret: &str) -> Scrubber {
        let mut scrubber = Scrubber::default();
        scrubber.learn(secret);
        scrubber
    }

    #[rstest]
    #[case(KEY)]
    #[case("K7Q2M9X4W1Z8+R5T3V6B0N2C4")]
    #[case("k7q2m9x4w1z8%2br5t3v6b0n2c4")]
    #[case(r"k7q2m9x4w1z8\u002Br5t3v6b0n2c4")]
    #[case("azdxMm05eDR3MXo4K3I1dDN2NmIwbjJjNA==")]
    fn an_echo_is_cut_from_each_part_of_a_reply(#[case] echo: &str) {
        let body = format!(r#"{{"result":{{"{echo}":["You sent {echo}"]}}}}"#);
        let mut reply = Reply::sample(200, &[("location", echo)], &body);
        knowing(KEY).scrub(&mut reply);
        let all = format!("{} {:?} {:?}", reply.text(), reply.json, reply.headers).to_lowercase();
        assert!(
            ["k7q2", "r5t3", "azdx"].iter().all(|it| !all.contains(it)),
            "{all}"
        );
        assert!(all.contains("you sent [...]") && reply.echoes_a_credential);
    }

    #[rstest]
    #[case("password", "password")]
    #[case("2026", "2026")]
    #[case("abc123", "[...]")]
    fn a_plain_word_is_left(#[case] secret: &str, #[case] expected: &str) {
        assert_eq!(knowing(secret).scrubbed(secret), expected);
    }

    #[test]
    fn only_the_sign_in_sees_what_was_issued() {
        let mut reply = Reply::sample(200, &[], &json!({ "access_token": KEY }).to_string());
        let mut scrubber = Scrubber::default();
        scrubber.learn_from(&mut reply);
        scrubber.scrub(&mut reply);
        assert_eq!(reply.issued["access_token"], KEY);
        assert_eq!(reply.text(), r#"{"access_token":"[...]"}"#);
    }
}
