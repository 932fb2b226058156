//! Takes the secrets out of text before it is stored, and leaves it fit to be interpreted.

use itertools::Itertools;

use crate::base::{redact, redact_script, regex};

const HIDDEN: &str = "REDACTED";

/// A script, with the quotes and brackets that went with its secrets put back.
pub fn script(text: &str) -> String {
    let redacted = redact_script(text);
    if redacted == text || redacted.lines().count() != text.lines().count() {
        return redacted;
    }
    text.split_inclusive('\n')
        .zip(redacted.split_inclusive('\n'))
        .map(|(original, line)| mend_line(original, line))
        .collect()
}

fn mend_line(original: &str, redacted: &str) -> String {
    if original.matches(' ').count() != redacted.matches(' ').count() {
        return mend(original, redacted);
    }
    original
        .split(' ')
        .zip(redacted.split(' '))
        .map(|(original, word)| mend(original, word))
        .join(" ")
}

fn mend(original: &str, redacted: &str) -> String {
    let Some((before, after)) = redacted.split_once(HIDDEN) else {
        return redacted.into();
    };
    let Some(removed) = original
        .strip_prefix(before)
        .and_then(|rest| rest.strip_suffix(after))
    else {
        return redacted.into();
    };
    // A pattern or a variable's name is no secret: `--token=*)`, `--token "$TOKEN"`.
    if regex!(r#"^(\*|"\$\{?[A-Za-z_0-9]+\}?")[)|;"}]*$"#).is_match(removed) {
        return original.into();
    }
    let is_open = |quote: char| removed.matches(quote).count() % 2 == 1;
    let closes_more =
        |open: char, close: char| removed.matches(close).count() > removed.matches(open).count();
    let is_syntax = |c: &char| match c {
        ';' => true,
        ')' => closes_more('(', ')'),
        '}' => closes_more('{', '}'),
        quote => is_open(*quote),
    };
    let ending = &removed[removed
        .trim_end_matches(['"', '\'', '`', ')', '}', ';'])
        .len()..];
    let opening = removed
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`') && is_open(*c));
    format!(
        "{before}{}{HIDDEN}{}{after}",
        String::from_iter(opening),
        String::from_iter(ending.chars().filter(is_syntax))
    )
}

/// An env file with only the values that are plainly harmless. Each line keeps its number.
pub fn env_file(text: &str) -> String {
    let mut kept = String::new();
    let mut open_quote = None;
    for line in text.lines() {
        if let Some(quote) = open_quote {
            open_quote = (!line.contains(quote)).then_some(quote);
        } else if let Some(found) =
            regex!(r"^(\s*(?:export +)?[A-Za-z_][A-Za-z0-9_]*=)(.*?)(?:\s+#.*)?$").captures(line)
        {
            let value = found[2].trim_end();
            open_quote = value
                .chars()
                .next()
                .filter(|first| matches!(first, '"' | '\'') && value.matches(*first).count() == 1);
            kept.push_str(&found[1]);
            kept.push_str(if is_harmless(value) && open_quote.is_none() {
                value
            } else {
                HIDDEN
            });
        } else if regex!(r"^\s*((source|\.|export|unset|set|if|elif|for) |(else|fi|done)$)")
            .is_match(line)
        {
            kept.push_str(line);
        }
        kept.push('\n');
    }
    script(&kept)
}

/// Whether a value is a list of paths, a number or a short word.
fn is_harmless(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']);
    let is_paths = regex!(r"^(/|~/|\.|\$)[A-Za-z0-9_/.:${}+~-]*$").is_match(value);
    let has_random_part =
        regex!("[A-Za-z0-9+]{24}|[0-9][A-Z][a-z]|[a-z][0-9][A-Z]|[a-z][A-Z]{2}").is_match(value);
    let is_short = regex!(
        "^([0-9]{1,6}([.,;][0-9]{1,6})*|[A-Za-z][a-z]{0,11}([_.-]?[0-9]{1,3})?|[A-Z]{1,8}|)$"
    )
    .is_match(value);
    (is_paths && !has_random_part) || is_short
}

/// The lines of a sudoers file that set defaults.
pub fn sudo_defaults(text: &str) -> String {
    redact(
        &text
            .lines()
            .filter(|line| line.starts_with("Defaults"))
            .join("\n"),
    )
}

/// The variables that `conda env config vars set` stored, as an env file.
pub fn conda_variables(state: &str) -> Option<String> {
    let state: serde_json::Value = serde_json::from_str(state).ok()?;
    let variables = state["env_vars"].as_object()?;
    let lines = variables
        .iter()
        .filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?.lines().next()?)));
    Some(env_file(&lines.collect::<Vec<_>>().join("\n")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_keeps_its_syntax() {
        let cases = [
            (
                "a pattern",
                "case $1 in --token=*) T=${1#*=};; esac",
                "case $1 in --token=*) T=${1#*=};; esac",
            ),
            (
                "a variable",
                r#"login --token "$T"; run"#,
                r#"login --token "$T"; run"#,
            ),
            (
                "a closing quote",
                r#"echo "use --token hunter2""#,
                r#"echo "use --token REDACTED""#,
            ),
            (
                "a closing bracket",
                "A=$(login --password hunter2); run",
                "A=$(login --password REDACTED); run",
            ),
            ("a default", ": ${API_KEY=hunter2}", ": ${API_KEY=REDACTED}"),
            (
                "a quoted secret",
                "PASSWORD='hunter2 (x)'",
                "PASSWORD=REDACTED",
            ),
        ];
        let wrong = cases
            .iter()
            .filter(|(_, text, expected)| script(text) != *expected);
        assert_eq!(
            wrong
                .map(|(name, text, _)| format!("{name}: {}", script(text)))
                .collect_vec(),
            [""; 0]
        );
    }

    #[test]
    fn an_env_file_keeps_only_harmless_values() {
        let text = "# db hunter2\nPORT=80 # hunter2\nexport L=\"/opt/lib:${L}\"\nMODE=serve\nDB=pg://h/hunter2\n\
                    PASSWORD=hunter2\nS=/hunter2Ab3XyZ\nPEM=\"a\nB=hunter2\n\"\nhunter2\n";
        let expected = "\nPORT=80\nexport L=\"/opt/lib:${L}\"\nMODE=serve\nDB=REDACTED\n\
                        PASSWORD=REDACTED\nS=REDACTED\nPEM=REDACTED\n\n\n\n";
        assert_eq!(env_file(text), expected);
    }
}
