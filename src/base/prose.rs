//! Words and numbers as reports write them.

use super::redact::redact;

/// One line of at most `limit` characters. Secrets go first, since a cut one would not be recognised.
pub fn shorten(text: &str, limit: usize) -> String {
    let line = redact(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// "a, b and c", with all past the sixth summed up.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 6;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST + 1 {
        let rest = items.split_off(MOST).len();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((last, before)) if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        _ => items.concat(),
    }
}

/// "1 layer", "2 layers".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn bytes(count: u64) -> String {
    match count as f64 {
        n if n >= 1e9 => format!("{:.1} GB", n / 1e9),
        n if n >= 1e6 => format!("{:.0} MB", n / 1e6),
        n => format!("{:.0} kB", (n / 1e3).ceil()),
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = candidates.into_iter().map(|c| {
        (
            strsim::normalized_damerau_levenshtein(&name, &c.to_lowercase()),
            c,
        )
    });
    scored
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_summed_up() {
        assert_eq!(list([1]), "1");
        assert_eq!(list([1, 2, 3]), "1, 2 and 3");
        assert_eq!(list(1..=9), "1, 2, 3, 4, 5, 6 and 3 more");
    }
}
