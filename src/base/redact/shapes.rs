//! Secrets that their shape or their place in an address gives away, whatever text they stand in.
//!
//! No rule here removes a quote, a bracket or a line's end, so a script keeps its syntax.

use regex::Captures;

use super::HIDDEN;
use super::names::{is_secret_name, is_setting};
use crate::base::regex;

pub fn hide(text: &str) -> String {
    let address = regex!(r#"://[^\s'"`<>]+"#);
    let token = regex!(
        r"(?-u:\b)(?:hf_[A-Za-z0-9]{20,}|(?:gh[pousr]_|github_pat_|glpat-|sk-|nvapi-|ya29\.|pypi-|AKIA|AIza|eyJ)[A-Za-z0-9._-]{16,})"
    );
    let mut text = address
        .replace_all(text, |found: &Captures<'_>| hide_in_address(&found[0]))
        .into_owned();
    // A pattern with `\w` takes a millisecond to compile, so each waits for a text that it could match.
    if text.contains('@') {
        // A proxy's address may have no scheme. A host has a dot or a port, which a digest after a tag has not.
        let bare_login = regex!(
            r#"(^|[\s='"])[\w.%+-]+:[^\s@/'"`$(){};]+(@[\w-]+(?:\.[\w-]|:[0-9]{2,5}(?-u:\b)))"#
        );
        text = bare_login
            .replace_all(&text, format!("${{1}}{HIDDEN}${{2}}"))
            .into_owned();
    }
    text = token.replace_all(&text, hide_unless_words).into_owned();
    if text.contains('"') {
        let field = regex!(r#"(\\?"([\w.-]+)\\?" *: *\\?")([^"\\$\n']+)"#);
        text = field.replace_all(&text, hide_secret_field).into_owned();
    }
    if text.contains("PRIVATE KEY") {
        let private_key = regex!(r"(PRIVATE KEY-----)([\w+/=\s\\:,]+)");
        let hide_lines = |found: &Captures<'_>| {
            let lines = regex!(r"[\w+/=]{4,}").replace_all(&found[2], HIDDEN);
            format!("{}{lines}", &found[1])
        };
        text = private_key.replace_all(&text, hide_lines).into_owned();
    }
    text
}

/// `address` starts at its `://`.
fn hide_in_address(address: &str) -> String {
    // A password may hold a slash. Digits and a slash are a port, and the `@` after those is a revision.
    let login = regex!(r"(://)([^/]+|[^/:@]+:[0-9]*[^0-9/@][^@]*)(@)");
    // A long line is cut short, and may have lost the `@`: what stands there is then no port, or too long for a host.
    // A hundred of Unicode's `\w` would take 5 MB for each thread, so all that is not ASCII counts as a letter there.
    let cut_login = regex!(
        r"^(://)([\w.%+-]+:[0-9]*[A-Za-z][\w%+/=.~-]{7,}|[[:word:][:^ascii:]%+=-]{100,})()$"
    );
    // These services put the token first in the path, and conda's channels put it after `/t/`.
    let known_place =
        regex!(r"((?:fury\.io|cloudsmith\.io|packagecloud\.io/priv|/t)/)([\w-]{6,})(/)");
    let mut address = address.to_owned();
    for pattern in [login, cut_login, known_place] {
        let hide_middle = |found: &Captures<'_>| {
            format!("{}{}{}", &found[1], hide_literals(&found[2]), &found[3])
        };
        address = pattern.replace_all(&address, hide_middle).into_owned();
    }

    let hide_part = |found: &Captures<'_>| match found.extract().1 {
        [before, name, value] if is_secret_name(name) => {
            format!("{before}{name}={}", hide_literals(value))
        }
        _ => found[0].to_owned(),
    };
    let address = regex!(r"([?&])([\w.-]+)=([^&;|()]+)").replace_all(&address, hide_part);
    let folders = address
        .split('/')
        .map(|folder| if looks_random(folder) { HIDDEN } else { folder });
    folders.collect::<Vec<_>>().join("/")
}

/// Hides all but the variables and brackets in a part of an address, which a script needs in order to parse.
fn hide_literals(part: &str) -> String {
    if !part.contains(['$', '(', ')', '{', '}']) {
        return HIDDEN.into();
    }
    let hide = |found: &Captures<'_>| {
        if found[0].starts_with('$') {
            found[0].to_owned()
        } else {
            HIDDEN.to_owned()
        }
    };
    regex!(r"\$\{?\w*(?::?[-=+?])?|[^$(){}:]+")
        .replace_all(part, hide)
        .into_owned()
}

/// Whether a folder of an address was drawn at random, as a token is, and not named by a person.
fn looks_random(folder: &str) -> bool {
    if !folder
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
    {
        return false;
    }
    // Words change from letters to digits, or from small letters to capitals, a few times at most.
    let is_change = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let is_random = |run: &str| {
        run.len() >= 12 && 4 * run.as_bytes().windows(2).filter(is_change).count() >= run.len()
    };
    folder.split(['-', '_']).any(is_random)
        || regex!("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").is_match(folder)
}

/// A name such as `sk-forecasting-service` starts as a token does, but is made of short lower-case words.
fn hide_unless_words(found: &Captures<'_>) -> String {
    let is_words = regex!(r"^(?:sk|pypi)(?:[._-][a-z0-9]{1,15})+$").is_match(&found[0]);
    if is_words {
        found[0].to_owned()
    } else {
        HIDDEN.to_owned()
    }
}

/// For `"name": "value"`, as JSON writes it.
fn hide_secret_field(found: &Captures<'_>) -> String {
    if is_secret_name(&found[2]) && !is_setting(&found[3]) {
        format!("{}{HIDDEN}", &found[1])
    } else {
        found[0].to_owned()
    }
}
