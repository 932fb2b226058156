//! Bash's `{a,b}` and `{1..3}`.

use brush_parser::word::{BraceExpressionMember, BraceExpressionOrText};

use crate::base::regex;
use crate::shell::{Dialect, parse};

const MAX_WORDS: usize = 1024;

/// The words that a word stands for, still unexpanded. `None` if they are too many.
pub fn expand(word: &str, dialect: Dialect) -> Option<Vec<String>> {
    let may_have_braces = regex!(r"(?s)(^|[^$])\{.*(,|\.\.).*\}").is_match(word);
    if dialect == Dialect::Dash || !may_have_braces {
        return Some(vec![word.into()]);
    }
    // The parser drops the zeros of `{01..10}`.
    if regex!(r"\{0[0-9]+\.\.").is_match(word) {
        return None;
    }
    match parse::braces(word) {
        Some(parts) => sequence(&parts),
        None => Some(vec![word.into()]),
    }
}

fn sequence(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut choices = Vec::new();
        match part {
            BraceExpressionOrText::Text(text) => choices.push(text.clone()),
            BraceExpressionOrText::Expr(members) => {
                for one in members {
                    choices.extend(member(one)?);
                    if choices.len() * words.len() > MAX_WORDS {
                        return None;
                    }
                }
            }
        }
        words = itertools::iproduct!(&words, &choices)
            .map(|(start, choice)| format!("{start}{choice}"))
            .collect();
    }
    Some(words)
}

fn member(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match member {
        BraceExpressionMember::Child(parts) => sequence(parts),
        BraceExpressionMember::NumberSequence {
            start,
            end,
            increment,
        } => Some(
            range(*start, *end, *increment)?
                .map(|number| number.to_string())
                .collect(),
        ),
        BraceExpressionMember::CharSequence {
            start,
            end,
            increment,
        } => {
            let codes = range(u32::from(*start).into(), u32::from(*end).into(), *increment)?;
            Some(
                codes
                    .map(|code| char::from(code as u8).to_string())
                    .collect(),
            )
        }
    }
}

fn range(start: i64, end: i64, increment: i64) -> Option<impl Iterator<Item = i64>> {
    let step = increment.abs().max(1);
    let count = (end - start).abs() / step + 1;
    let step = if end < start { -step } else { step };
    (count <= MAX_WORDS as i64).then(|| (0..count).map(move |index| start + index * step))
}
