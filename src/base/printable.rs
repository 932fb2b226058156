//! Text from outside, made harmless.

/// Makes text safe for one line of a terminal or CI log: no control characters, no workflow commands.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            c if c.is_control() => safe.extend(c.escape_unicode()),
            c => safe.push(c),
        }
    }
    safe.replace("##[", "## [")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_text_cannot_steer_a_terminal_or_a_runner() {
        assert_eq!(
            printable("a\x1b[2J\n::error::x ##[y]"),
            "a\\u{1b}[2J ::error::x ## [y]"
        );
    }
}
