//! Removes secrets from text taken out of an image.

use regex::Captures;

use super::regex;

const HIDDEN: &str = "REDACTED";

/// Whether a variable of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.split(['_', '-', '.']).any(|word| {
        matches!(word, "key" | "pass" | "pat" | "auth" | "sig" | "creds")
            || ["token", "secret", "password", "passwd", "apikey", "credential", "credentials", "signature"]
                .iter()
                .any(|end| word.ends_with(end))
    })
}

/// Hides logins in URLs, values given to secret names, and tokens of well-known shapes.
pub fn redact(text: &str) -> String {
    let text = regex!(r"(://)[^/\s'\x22]+@").replace_all(text, format!("${{1}}{HIDDEN}@"));
    let text = regex!(r"(?i-u)\b(bearer|basic|token) +[a-z0-9._~+/=-]{16,}").replace_all(&text, format!("$1 {HIDDEN}"));
    let text = regex!(r"(?-u:\b)(?:hf_[A-Za-z0-9]{20,}|(?:gh[pousr]_|github_pat_|glpat-|sk-|nvapi-|ya29\.|pypi-|AKIA|AIza|eyJ)[A-Za-z0-9._-]{16,})")
        .replace_all(&text, HIDDEN);
    let text = regex!(r"(--(?:password|token|api-key|http-password)[ =]+|curl [^|;&\n]*?(?:-u|--user) +)[^\s$][^\s]*")
        .replace_all(&text, format!("${{1}}{HIDDEN}"));
    // A value that starts with `$` names a secret without holding it. `?` ends a value so that a URL's query is seen.
    let assignment = regex!(r#"([A-Za-z0-9_.-]+)=("[^"$][^"]*"|'[^']*'|[^\s"'$&;?][^\s"'&;?]*)"#);
    assignment.replace_all(&text, hide_assignment).into_owned()
}

fn hide_assignment(found: &Captures<'_>) -> String {
    match (&found[1], &found[2]) {
        (name, value) if is_secret_name(name) && !value.starts_with('=') => format!("{name}={HIDDEN}"),
        (name, value) if value.contains('=') => format!("{name}={}", redact(value)),
        _ => found[0].to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden() {
        for text in [
            "pip install -i https://me:hunter2@example.com/simple x",
            "ENV HF_TOKEN=hunter2 A=b",
            "export AWS_SECRET_ACCESS_KEY=\"hunter2 more\"",
            "wget URL=https://example.com/a?X-Amz-Signature=hunter2&b=1",
            "curl -H 'Authorization: Bearer hunter2hunter2hunter2' x",
            "curl -u me:hunter2 x",
            "login --password hunter2",
            "FLAGS=\"--api-key=hunter2\"",
            "echo ghp_hunter2hunter2hunter2hunter2",
        ] {
            assert!(!redact(text).contains("hunter2"), "{}", redact(text));
        }
    }

    #[test]
    fn ordinary_text_is_kept() {
        let text =
            "pip install tiktoken==0.7 hf_transfer && export TOKENIZERS_PARALLELISM=false HF_TOKEN=$T PATH=/a:$PATH";
        assert_eq!(redact(text), text);
    }
}
