//! Removes secrets from text that leaves the process or is stored. Nothing is judged by redacted text, except a
//! stored script, in which what was removed counts as unknown.

use std::collections::BTreeSet;

use regex::Captures;

use super::doubt::Doubt;
use super::pattern::regex;
use super::printable::printable;

pub(super) const HIDDEN: &str = "REDACTED";
/// A shorter value would match ordinary words wherever they stand.
const SHORTEST_SECRET: usize = 6;

/// Which values of variables with secret names are hidden.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    All,
    /// Not paths and switches, by which a script may decide what it starts.
    AllButSettings,
}

/// The values that variables with secret names have, so that they can be hidden wherever they were put.
#[derive(Clone, Debug, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn add_variables<'v>(
        &mut self,
        variables: impl IntoIterator<Item = (&'v String, &'v String)>,
    ) {
        for (name, value) in variables {
            if value.len() >= SHORTEST_SECRET && is_secret_name(name) && !is_setting(value) {
                self.0.insert(value.clone());
            }
        }
    }

    /// Adds values that are secret whatever their names.
    pub fn add_values(&mut self, values: &[String]) {
        self.0.extend(
            values
                .iter()
                .filter(|value| value.len() >= SHORTEST_SECRET)
                .cloned(),
        );
    }

    /// Hides these values, and all that `redact` hides.
    pub fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        // In reverse order, a value comes before any other that it starts with.
        for secret in self.0.iter().rev() {
            text = text.replace(secret, HIDDEN);
        }
        redact(&text)
    }

    /// Text that is fit for a report: with no secret, and on one line.
    pub fn safe(&self, text: &str) -> String {
        printable(&self.hide(text))
    }

    pub fn safe_doubt(&self, doubt: &Doubt) -> Doubt {
        Doubt::new(
            self.safe(&doubt.subject),
            self.safe(&doubt.why),
            self.safe(&doubt.next),
        )
    }
}

/// Whether a variable of this name is likely to hold a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    const WORDS: [&str; 6] = ["key", "pass", "pat", "auth", "sig", "creds"];
    const ENDINGS: [&str; 9] = [
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "apikey",
        "credential",
        "credentials",
        "signature",
    ];
    let name = name.to_ascii_lowercase();
    let mut words = name.split(['_', '-', '.']);
    words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

/// Whether a value is a plain path or a switch.
fn is_setting(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']);
    regex!(r"^(?:[~.]?/[a-z0-9/._:-]*|[01]|(?i:true|false|yes|no|on|off|none))$").is_match(value)
}

/// Hides logins in URLs, values given to secret names, and tokens of well-known shapes.
pub fn redact(text: &str) -> String {
    hide_assignments(&hide_by_shape(text), Values::All)
}

/// The same for a script that is stored to be interpreted later.
pub fn redact_script(text: &str) -> String {
    hide_assignments(&hide_by_shape(text), Values::AllButSettings)
}

fn hide_by_shape(text: &str) -> String {
    // A password may hold a slash. Digits and a slash are a port, and the `@` after those is a revision.
    let login = regex!(r"(://)(?:[^/\s'\x22]+|[^/\s'\x22:@]+:[0-9]*[^0-9/\s'\x22@][^\s'\x22@]*)@");
    let header = regex!(r"(?i-u)\b((?:bearer|basic|token) +)[a-z0-9._~+/=-]{16,}");
    let option = regex!(
        r"(--(?:password|token|api-key|http-password)[ =]+|curl [^|;&\n]*?(?:-u|--user) +)[^\s$][^\s]*"
    );
    let token = regex!(
        r"(?-u:\b)(?:hf_[A-Za-z0-9]{20,}|(?:gh[pousr]_|github_pat_|glpat-|sk-|nvapi-|ya29\.|pypi-|AKIA|AIza|eyJ)[A-Za-z0-9._-]{16,})"
    );
    let text = login.replace_all(text, format!("${{1}}{HIDDEN}@"));
    let text = header.replace_all(&text, format!("${{1}}{HIDDEN}"));
    let text = token.replace_all(&text, hide_unless_words);
    option
        .replace_all(&text, format!("${{1}}{HIDDEN}"))
        .into_owned()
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

/// Goes from name to name, so that one inside another's value, as in a URL's query, is seen too.
fn hide_assignments(text: &str, values: Values) -> String {
    // A value that starts with `$` names a secret without holding it, and one that starts with `=` is a version.
    let value_pattern = regex!(r#"^("[^"$][^"]*"|'[^']*'|[^\s"'$&;?=][^\s"'&;?]*)"#);
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for name in regex!(r"[A-Za-z0-9_.-]+=").find_iter(text) {
        if name.start() < done || !is_secret_name(name.as_str().trim_end_matches('=')) {
            continue;
        }
        let Some(value) = value_pattern.find(&text[name.end()..]) else {
            continue;
        };
        if values == Values::AllButSettings && is_setting(value.as_str()) {
            continue;
        }
        kept.push_str(&text[done..name.end()]);
        kept.push_str(HIDDEN);
        done = name.end() + value.end();
    }
    kept + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden() {
        let texts = [
            "pip install -i https://me:hunter2@example.com/simple x",
            "ENV HF_TOKEN=hunter2 A=b",
            "export AWS_SECRET_ACCESS_KEY=\"hunter2 more\"",
            "wget URL=https://example.com/a?X-Amz-Signature=hunter2&b=1",
            "curl -H 'Authorization: Bearer hunter2hunter2hunter2' x",
            "curl -u me:hunter2 x",
            "login --password hunter2",
            "FLAGS=\"--api-key=hunter2\"",
            "echo ghp_hunter2hunter2hunter2hunter2",
            "echo sk-proj-hunter2Ab_Cd-Ef0123456789",
            "echo sk-hunter2abcdef0123456789abcdef",
        ];
        let redacted = texts
            .iter()
            .flat_map(|text| [redact(text), redact_script(text)]);
        let leaks: Vec<String> = redacted.filter(|text| text.contains("hunter2")).collect();
        assert_eq!(leaks, [""; 0]);
    }

    #[test]
    fn a_long_chain_of_assignments_is_no_trouble() {
        assert!(redact(&("a=".repeat(50_000) + "token=hunter2")).ends_with("a=token=REDACTED"));
    }

    #[test]
    fn ordinary_text_is_kept() {
        let text = "pip install tiktoken==0.7 hf_transfer && export TOKENIZERS_PARALLELISM=false HF_TOKEN=$T \
            PATH=/opt/sk-forecasting-service/bin:$PATH && pypi-mirror-sync-worker";
        assert_eq!(redact(text), text);
    }

    #[test]
    fn a_stored_script_keeps_its_paths_and_switches() {
        let script = "KEY_DIR=\"/opt/cuda/lib\" USE_AUTH=false";
        assert_eq!(redact_script(script), script);
    }
}
