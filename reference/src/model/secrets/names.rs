//! What the name of a variable, an option, a parameter or a field says about its value.

use heck::ToSnakeCase;

/// How the name of a secret ends, in lower case and without punctuation.
const NAME_ENDINGS: [&str; 21] = [
    "accesskey",
    "accountkey",
    "apikey",
    "connectionstring",
    "cookie",
    "credential",
    "credentials",
    "dsn",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "secretkeybase",
    "servicekey",
    "signingkey",
    "token",
];
pub(super) const VAGUE_NAMES: [&str; 5] = ["cookie", "credential", "dsn", "key", "token"];
/// Tokens that open nothing.
const HARMLESS_ENDINGS: [&str; 5] = [
    "continuationtoken",
    "invalidtoken",
    "nexttoken",
    "pagetoken",
    "progresstoken",
];

/// Wherever one of these stands in a name, the value is a secret.
const SECRET_WORDS: &str = "apikey auth authorization bearer cookie cookies credential credentials \
    creds dsn jwt key keys pass passcode passphrase passwd password pat pw secret secrets sig \
    signature token webhook accesscode authcode authkey cvc cvv hmac mnemonic otp pin pincode psk \
    pwd sas subscriptionkey totp";

/// A name that ends in one of these says where a secret is, or how something is done.
const SETTING_WORDS: &str = "agent algorithm args backend bundle cache color command config count \
    dir directory disabled domain enabled encoding endpoint env environment file flags flow format \
    helper home host lang language length level limit locale log method mode model ms name only \
    options opts path port prefix profile provider proxy region required scheme scope scopes \
    seconds shell size sock socket store term timeout transport ttl type tz uri url user username \
    version";

/// How a name ends that can only be a credential's. A bare token or key is as often a coin or an id.
const CREDENTIAL_ENDINGS: &str = "2facode accesstoken apikey apisecret apitoken authtoken \
    bearertoken cardnumber clientsecret mfacode onetimecode otpcode passcode passphrase passwd password \
    privatekey refreshtoken secretaccesskey secretkey twofactorcode";

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// For what the user gave, where a doubt is settled for hiding.
pub fn is_secret(name: &str) -> bool {
    let name = name.to_snake_case();
    let is_switch = ["no_", "skip_", "disable_"]
        .iter()
        .any(|start| name.starts_with(start));
    let has_the_word = name.split('_').any(|word| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        is_among(SECRET_WORDS, word) || is_secret_in_text(word, false)
    });
    has_the_word && !is_switch && !is_setting(&name)
}

/// For an accusation, where a doubt is settled for the server.
pub fn is_credential(name: &str) -> bool {
    let name = name.to_snake_case();
    let last = name.rsplit('_').next().unwrap_or_default();
    let joined = name.replace('_', "");
    let mut endings = CREDENTIAL_ENDINGS.split_whitespace();
    is_among("cvc cvv otp totp", last) || endings.any(|ending| joined.ends_with(ending))
}

pub fn is_setting(name: &str) -> bool {
    let name = name.to_snake_case();
    let last = name.rsplit('_').next().unwrap_or_default();
    is_among(SETTING_WORDS, last) || name.starts_with("lc_") || name == "pythonpath"
}

/// For a server's text, which must stay readable.
pub(super) fn is_secret_in_text(word: &str, is_in_query: bool) -> bool {
    let is_variable = !word.contains(|c: char| c.is_ascii_lowercase());
    let last_part = word.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_last = |name: &str| last_part.eq_ignore_ascii_case(name);
    // Elsewhere a key is as often that of a map.
    if (is_in_query || is_variable) && (is_last("key") || is_last("pass")) {
        return true;
    }
    let mut name = word.to_ascii_lowercase();
    name.retain(|c| !matches!(c, '_' | '-' | '.'));
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends_with_any(&NAME_ENDINGS) && !ends_with_any(&HARMLESS_ENDINGS)
}
