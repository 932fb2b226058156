//! Takes the secrets out of text before it is stored, and leaves it fit to be interpreted.

use itertools::Itertools;

use crate::base::{HIDDEN, Redacted, regex};

/// An env file with only the values that are plainly harmless. Each line keeps its number.
pub fn env_file(text: &str) -> Redacted {
    let mut kept = String::new();
    let mut open_quote = None;
    for (line, ended) in text.lines().zip(text.split_inclusive('\n')) {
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
        // A shell takes a carriage return for a part of the value.
        kept.push_str(if ended.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        });
    }
    Redacted::script(&kept)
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
pub fn sudo_defaults(text: &str) -> Redacted {
    Redacted::script(
        &text
            .lines()
            .filter(|line| line.starts_with("Defaults"))
            .join("\n"),
    )
}

/// The variables that `conda env config vars set` stored, as an env file.
pub fn conda_variables(state: &str) -> Option<Redacted> {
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
    fn an_env_file_keeps_only_harmless_values() {
        let text = "# db hunter2\nPORT=80 # hunter2\nexport L=\"/opt/lib:${L}\"\nMODE=serve\nDB=pg://h/hunter2\n\
                    PASSWORD=hunter2\nS=/hunter2Ab3XyZ\nPEM=\"a\nB=hunter2\n\"\nhunter2\n";
        let expected = "\nPORT=80\nexport L=\"/opt/lib:${L}\"\nMODE=serve\nDB=REDACTED\n\
                        PASSWORD=REDACTED\nS=REDACTED\nPEM=REDACTED\n\n\n\n";
        assert_eq!(&*env_file(text), expected);
    }
}
