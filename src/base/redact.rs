//! Removes secrets from text taken out of an image.

use super::pattern::regex;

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
    hide_assignments(&text)
}

/// Goes from name to name, so that one inside another's value, as in a URL's query, is seen too.
fn hide_assignments(text: &str) -> String {
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for name in
        regex!(r"[A-Za-z0-9_.-]+=").find_iter(text).filter(|name| is_secret_name(name.as_str().trim_end_matches('=')))
    {
        // A value that starts with `$` names a secret without holding it, and one that starts with `=` is a version.
        let value = regex!(r#"^("[^"$][^"]*"|'[^']*'|[^\s"'$&;?=][^\s"'&;?]*)"#);
        if let Some(value) = (name.start() >= done).then(|| value.find(&text[name.end()..])).flatten() {
            kept.extend([&text[done..name.end()], HIDDEN]);
            done = name.end() + value.end();
        }
    }
    kept + &text[done..]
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
    fn a_long_chain_of_assignments_is_no_trouble() {
        assert!(redact(&("a=".repeat(50_000) + "token=hunter2")).ends_with("a=token=REDACTED"));
    }

    #[test]
    fn ordinary_text_is_kept() {
        let text =
            "pip install tiktoken==0.7 hf_transfer && export TOKENIZERS_PARALLELISM=false HF_TOKEN=$T PATH=/a:$PATH";
        assert_eq!(redact(text), text);
    }
}
