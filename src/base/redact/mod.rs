//! The one redactor, which removes secrets from text that leaves the process or is stored.
//!
//! Nothing is judged by redacted text, except a stored script, in which what was removed counts as unknown.

mod instruction;
mod names;
mod safe;
mod script;
mod shapes;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use instruction::SecretWords;
pub use safe::Safe;

use self::names::{is_secret_name, is_setting, is_switch};
use super::pattern::regex;

/// Stands where a secret stood.
pub const HIDDEN: &str = "REDACTED";
/// A shorter value would match ordinary words wherever they stand.
const SHORTEST_SECRET: usize = 6;

/// The text of a file, once it has passed the redactor. It is the only form in which the cache can hold one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(String);

impl Redacted {
    /// Shell text or a file of settings. It keeps its syntax and its lines, so that it can still be interpreted.
    pub fn script(text: &str) -> Self {
        Self(shapes::hide(&script::hide(text)))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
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
}

/// Hides logins in addresses, values given to secret names, and tokens of well-known shapes, in any text.
pub fn redact(text: &str) -> String {
    let header = regex!(r"(?i-u)\b((?:bearer|basic|token) +)[a-z0-9._~+/=-]{16,}");
    let option = regex!(
        r"(--(?:password|token|api-key|http-password)[ =]+|curl [^|;&\n]*?(?:-u|--user) +)[^\s$][^\s]*"
    );
    // serde quotes the value that it could not take, whichever format it is reading.
    let refused = regex!(r#"(invalid (?:type|value): [a-z ]+?) (?:"(?:\\.|[^"\\])*"|`[^`]*`)"#);
    let text = shapes::hide(text);
    let text = header.replace_all(&text, format!("${{1}}{HIDDEN}"));
    let text = option.replace_all(&text, format!("${{1}}{HIDDEN}"));
    hide_assignments(&refused.replace_all(&text, "$1"))
}

/// Goes from name to name, so that one inside another's value, as in a URL's query, is seen too.
fn hide_assignments(text: &str) -> String {
    // A value that starts with `$` names a secret without holding it, and one that starts with `=` is a version.
    let value_pattern = regex!(r#"^("[^"$][^"]*"|'[^']*'|["']?[^\s"'$&;?=][^\s"'&;?]*)"#);
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for found in regex!(r"\$\{(\w+):?[-=]|([A-Za-z0-9_.-]+)=").captures_iter(text) {
        let (before, [name]) = (found.get_match(), found.extract().1);
        if before.start() < done || !is_secret_name(name) {
            continue;
        }
        if let Some(value) = value_pattern.find(&text[before.end()..])
            && !is_switch(value.as_str())
        {
            kept.extend([&text[done..before.end()], HIDDEN]);
            done = before.end() + value.end();
        }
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
            "pip install --proxy me:hunter2@proxy:3128 x",
            "pip install -i https://pypi.fury.io/hunter2/org/ x",
            "pip install -i https://h.example/hunter2Xq7Lm3Rt9/simple x",
            "conda install -c https://conda.example/t/hunter2/org x",
            "pip install -i https://aws:hunter2AAAA",
            "echo ${DB_PASSWORD:-hunter2}",
            r#"echo '{"password": "hunter2"}'"#,
            "login --password hunter2",
            "FLAGS=\"--api-key=hunter2\"",
            "echo ghp_hunter2hunter2hunter2hunter2",
            "echo sk-proj-hunter2Ab_Cd-Ef0123456789",
            "echo sk-hunter2abcdef0123456789abcdef",
        ];
        let redacted = texts
            .iter()
            .flat_map(|text| [redact(text), Redacted::script(text).to_string()]);
        let leaks: Vec<String> = redacted.filter(|text| text.contains("hunter2")).collect();
        assert_eq!(leaks, [""; 0]);
    }

    #[test]
    fn a_login_that_was_cut_short_is_hidden_whatever_its_letters() {
        for piece in ["hunter2", "hunter2é"] {
            let text = format!("pip install -i https://{}", piece.repeat(15));
            assert_eq!(redact(&text), "pip install -i https://REDACTED");
        }
    }

    #[test]
    fn a_long_chain_of_assignments_is_no_trouble() {
        assert!(redact(&("a=".repeat(50_000) + "token=hunter2")).ends_with("a=token=REDACTED"));
    }

    #[test]
    fn ordinary_text_is_kept() {
        let text = "pip install tiktoken==0.7 hf_transfer && export TOKENIZERS_PARALLELISM=false HF_TOKEN=$T \
            PATH=/opt/sk-forecasting-service/bin:$PATH && pypi-mirror-sync-worker USE_AUTH=false \
            https://h.example:8080/meta-llama/Meta-Llama-3-8B-Instruct/ python:3.11@sha256:0000000";
        assert_eq!(redact(text), text);
    }

    #[test]
    fn a_stored_script_keeps_its_paths_and_switches() {
        let script = "KEY_DIR=\"/opt/cuda/lib\" USE_AUTH=false";
        assert_eq!(&*Redacted::script(script), script);
    }
}
