//! The patterns of `COPY` and `.dockerignore`: Go's `filepath.Match`, with `**` for any run of folders.

use regex::Regex;

pub enum PathPattern {
    Literal(String),
    Wildcard(Regex),
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

impl PathPattern {
    /// A pattern that is malformed stands for itself.
    pub fn new(pattern: &str) -> Self {
        if has_wildcard(pattern)
            && let Ok(regex) = Regex::new(&translate(pattern))
        {
            return Self::Wildcard(regex);
        }
        Self::Literal(pattern.into())
    }

    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == path,
            Self::Wildcard(regex) => regex.is_match(path),
        }
    }
}

fn translate(pattern: &str) -> String {
    let mut regex = String::from("^");
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '*' if rest.starts_with("**/") => {
                regex.push_str("(?:.*/)?");
                length = 3;
            }
            '*' if rest.starts_with("**") => {
                regex.push_str(".*");
                length = 2;
            }
            '*' => regex.push_str("[^/]*"),
            '?' => regex.push_str("[^/]"),
            '[' => {
                length = rest.find(']').map_or(rest.len(), |end| end + 1);
                regex.push_str(&rest[..length]);
            }
            _ => regex.push_str(&regex::escape(&rest[..length])),
        }
        rest = &rest[length..];
    }
    regex + "$"
}
