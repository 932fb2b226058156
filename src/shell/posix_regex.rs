//! POSIX regular expressions, as grep, sed and `[[ =~ ]]` take them.

use regex::{Regex, RegexBuilder};

const MAX_COMPILED: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Basic,
    Extended,
    Fixed,
}

/// The same expression in the `regex` crate's syntax. `None` for a back-reference or a stray bracket.
pub fn translate(pattern: &str, syntax: Syntax) -> Option<String> {
    if syntax == Syntax::Fixed {
        return Some(regex::escape(pattern));
    }
    let is_basic = syntax == Syntax::Basic;
    let mut translated = String::new();
    let mut rest = pattern;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let at_start = translated.is_empty() || translated.ends_with(['(', '|']);
        let at_end = rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
        match c {
            '\\' => {
                let escaped = rest.chars().next()?;
                rest = &rest[escaped.len_utf8()..];
                match escaped {
                    '(' | ')' | '{' | '}' | '|' | '+' | '?' if is_basic => translated.push(escaped),
                    'b' | 's' | 'S' | 'w' | 'W' | '<' | '>' => translated.extend(['\\', escaped]),
                    _ if escaped.is_alphanumeric() => return None,
                    _ => push_literal(escaped, &mut translated),
                }
            }
            '[' => rest = bracket(rest, &mut translated)?,
            '(' | ')' | '{' | '}' | '|' | '+' | '?' if is_basic => push_literal(c, &mut translated),
            '*' if is_basic && at_start => push_literal(c, &mut translated),
            '^' if is_basic && !at_start => push_literal(c, &mut translated),
            '$' if is_basic && !at_end => push_literal(c, &mut translated),
            _ => translated.push(c),
        }
    }
    Some(translated)
}

fn push_literal(c: char, translated: &mut String) {
    translated.push_str(&regex::escape(&c.to_string()));
}

/// Translates what follows a `[`, and gives what follows its `]`.
fn bracket<'a>(inside: &'a str, translated: &mut String) -> Option<&'a str> {
    let mut rest = inside.strip_prefix('^').unwrap_or(inside);
    translated.push_str(if rest.len() < inside.len() { "[^" } else { "[" });
    let first_length = rest.len();
    loop {
        let c = rest.chars().next()?;
        let mut length = c.len_utf8();
        if rest.starts_with("[:") {
            length = rest.find(":]")? + 2;
            translated.push_str(&rest[..length]);
        } else if c == ']' && rest.len() < first_length {
            translated.push(c);
            return Some(&rest[1..]);
        } else if c == '-' {
            translated.push(c);
        } else {
            push_literal(c, translated);
        }
        rest = &rest[length..];
    }
}

pub fn compile(translated: &str) -> Option<Regex> {
    RegexBuilder::new(translated)
        .dot_matches_new_line(true)
        .size_limit(MAX_COMPILED)
        .build()
        .ok()
}
