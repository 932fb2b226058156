//! The tests that decide whether a command runs.

use brush_parser::ast::{self, BinaryPredicate, CommandPrefixOrSuffixItem as Item, ExtendedTestExpr};

use super::{Scope, UNKNOWN};
use crate::base::wildcard;

#[derive(Clone, Debug)]
pub enum Guard {
    /// Only running the script would tell.
    Unknown,
    /// Whether a word matches one of the patterns must come out as `matches`. All are unexpanded.
    Word { word: String, patterns: Vec<String>, matches: bool },
}

impl Guard {
    /// For `[ A = B ]`, `[[ A != B ]]`, `test -n A` and their like.
    pub(super) fn of(pipeline: &ast::Pipeline) -> Self {
        let compare = |word: &str, pattern: &str, matches: bool| Self::Word {
            word: word.into(),
            patterns: vec![pattern.into()],
            matches: matches != pipeline.bang,
        };
        match &pipeline.seq[..] {
            [ast::Command::Simple(simple)]
                if simple.word_or_name.as_ref().is_some_and(|name| matches!(&*name.value, "[" | "test")) =>
            {
                let words = simple.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| match item {
                    Item::Word(word) | Item::AssignmentWord(_, word) => word.value.as_str(),
                    _ => "",
                });
                match words.filter(|word| *word != "]").collect::<Vec<_>>()[..] {
                    [left, operator @ ("=" | "==" | "-eq" | "!=" | "-ne"), right] => {
                        compare(left, right, !matches!(operator, "!=" | "-ne"))
                    }
                    [operator @ ("-z" | "-n"), word] => compare(word, "", operator == "-z"),
                    _ => Self::Unknown,
                }
            }
            [ast::Command::ExtendedTest(test, _)] => match &test.expr {
                ExtendedTestExpr::BinaryTest(BinaryPredicate::StringExactlyMatchesPattern, left, right) => {
                    compare(&left.value, &right.value, true)
                }
                ExtendedTestExpr::BinaryTest(BinaryPredicate::StringDoesNotExactlyMatchPattern, left, right) => {
                    compare(&left.value, &right.value, false)
                }
                _ => Self::Unknown,
            },
            _ => Self::Unknown,
        }
    }

    pub(super) fn of_list(condition: &ast::CompoundList) -> Self {
        match &condition.0[..] {
            [ast::CompoundListItem(only, _)] if only.additional.is_empty() => Self::of(&only.first),
            _ => Self::Unknown,
        }
    }

    pub(super) fn negated(mut self) -> Self {
        if let Self::Word { matches, .. } = &mut self {
            *matches = !*matches;
        }
        self
    }

    /// `None` if it is unknown. A variable that is not set here may be set by a base image.
    pub(super) fn holds(&self, scope: &Scope) -> Option<bool> {
        let Self::Word { word, patterns, matches } = self else { return None };
        let known = |word: &String| {
            let is_unset = word.contains('$') && scope.get(word.trim_matches(['"', '$', '{', '}'])).is_none();
            Some(scope.expand(word))
                .filter(|value| !(value.contains([UNKNOWN, '?', '[']) || (value.is_empty() && is_unset)))
        };
        let (value, patterns) = (known(word)?, patterns.iter().map(known).collect::<Option<Vec<_>>>()?);
        Some(patterns.iter().any(|pattern| wildcard(pattern, &value)) == *matches)
    }
}
