//! `test`, `[` and `[[`.

use brush_parser::ast::{BinaryPredicate, ExtendedTestExpr, Word};

use super::expand::{Expanded, Stop};
use super::filesystem::LastLink;
use super::posix_regex::{self, Syntax};
use super::variables::Contents;
use super::{Access, Cause, Dialect, FileKind, Interpreter, OverlayEntry, Shell, Status, Text};

const MAX_WORDS: usize = 64;
const UNARY: &str = "-a -b -c -d -e -f -g -h -k -n -o -p -r -s -t -u -v -w -x -z -G -L -N -O -R -S";
const BINARY: &str = "= == != < > -eq -ne -lt -le -gt -ge -nt -ot -ef";

type Holds = Result<bool, Cause>;

/// Why `test` gives neither yes nor no.
enum NoAnswer {
    Malformed,
    Unknown(Cause),
}

impl From<Cause> for NoAnswer {
    fn from(cause: Cause) -> Self {
        Self::Unknown(cause)
    }
}

fn is_among(word: &Text, operators: &str) -> bool {
    operators.split(' ').any(|operator| word.is(operator))
}

impl Interpreter<'_> {
    /// The status of `test` with these arguments.
    pub(super) fn test(&self, words: &[Text], shell: &Shell) -> Status {
        if let Some(cause) = words.iter().find_map(Text::splitting) {
            return Status::Unknown(cause.clone());
        }
        match self.test_words(words, shell) {
            Ok(holds) => Ok(holds).into(),
            Err(NoAnswer::Unknown(cause)) => Status::Unknown(cause),
            Err(NoAnswer::Malformed) => words
                .iter()
                .find_map(Text::cause)
                .cloned()
                .map_or(Status::Known(2), Status::Unknown),
        }
    }

    fn test_words(&self, words: &[Text], shell: &Shell) -> Result<bool, NoAnswer> {
        match words {
            _ if words.len() > MAX_WORDS => {
                Err(self.cause("has a test that is too long to follow").into())
            }
            [] => Ok(false),
            [word] => Ok(!word.is_empty()?),
            [left, operator, right] if is_among(operator, BINARY) => {
                self.compare(left, operator.known_start(), right, shell)
            }
            [not, rest @ ..] if not.is("!") && rest.len() <= 3 => {
                Ok(!self.test_words(rest, shell)?)
            }
            [operator, word] if is_among(operator, UNARY) => {
                Ok(self.unary_test(operator.known_start(), word, shell)?)
            }
            _ => self.joined_tests(words, shell),
        }
    }

    /// Tests with `-o`, `-a` or brackets.
    fn joined_tests(&self, words: &[Text], shell: &Shell) -> Result<bool, NoAnswer> {
        for (operator, decisive) in [("-o", true), ("-a", false)] {
            let Some(at) = outside_brackets(words, operator) else {
                continue;
            };
            return match (
                self.test_words(&words[..at], shell),
                self.test_words(&words[at + 1..], shell),
            ) {
                (Err(NoAnswer::Malformed), _) | (_, Err(NoAnswer::Malformed)) => {
                    Err(NoAnswer::Malformed)
                }
                (Ok(holds), _) | (_, Ok(holds)) if holds == decisive => Ok(decisive),
                (left, right) => left.and(right),
            };
        }
        match words {
            [not, rest @ ..] if not.is("!") => Ok(!self.test_words(rest, shell)?),
            [open, inside @ .., close] if open.is("(") && close.is(")") => {
                self.test_words(inside, shell)
            }
            _ => Err(NoAnswer::Malformed),
        }
    }

    fn compare(
        &self,
        left: &Text,
        operator: &str,
        right: &Text,
        shell: &Shell,
    ) -> Result<bool, NoAnswer> {
        let number = |word: &Text| {
            word.require()?
                .trim()
                .parse::<i64>()
                .map_err(|_| NoAnswer::Malformed)
        };
        match operator {
            "==" if shell.dialect == Dialect::Dash => Err(NoAnswer::Malformed),
            "=" | "==" => Ok(are_same(left, right)?),
            "!=" => Ok(!are_same(left, right)?),
            "<" => Ok(left.require()? < right.require()?),
            ">" => Ok(left.require()? > right.require()?),
            "-nt" | "-ot" => Err(self.cause("compares the times of files").into()),
            "-ef" => {
                let left = self.locate(left, LastLink::Follow, shell)?;
                Ok(left.kind != FileKind::Missing
                    && left.path == self.locate(right, LastLink::Follow, shell)?.path)
            }
            _ => Ok(compare_numbers(number(left)?, operator, number(right)?)),
        }
    }

    fn unary_test(&self, operator: &str, word: &Text, shell: &Shell) -> Holds {
        match operator {
            "-z" => return word.is_empty(),
            "-n" => return Ok(!word.is_empty()?),
            "-v" => return self.is_set(word.require()?, shell),
            "-t" => return Err(self.cause("asks whether there is a terminal")),
            _ => {}
        }
        let last_link = if matches!(operator, "-h" | "-L") {
            LastLink::Keep
        } else {
            LastLink::Follow
        };
        let file = self.locate(word, last_link, shell)?;
        let permits = |access| self.disk(shell).permits(&file.path, &shell.account, access);
        match (operator, &file.kind) {
            ("-o" | "-R", _) => Err(self.cause(format!("tests with {operator}"))),
            (_, FileKind::Unknown) => Err(self.unseen(&file.path)),
            (_, FileKind::Missing) | ("-b" | "-c" | "-p" | "-S", _) => Ok(false),
            ("-a" | "-e", _) => Ok(true),
            ("-d", kind) => Ok(*kind == FileKind::Folder),
            ("-f", kind) => Ok(matches!(kind, FileKind::File { .. })),
            ("-h" | "-L", kind) => Ok(matches!(kind, FileKind::Link(_))),
            ("-s", kind) => match shell.overlay.get(&file.path) {
                Some(OverlayEntry::File { text, .. }) => Ok(!text.is_empty()?),
                _ => Ok(*kind != FileKind::File { is_empty: true }),
            },
            ("-r", _) => Ok(permits(Access::Read)),
            ("-w", _) => Ok(permits(Access::Write)),
            ("-x", _) => Ok(permits(Access::Execute)),
            _ => Err(self.cause(format!("tests a file with {operator}"))),
        }
    }

    fn is_set(&self, name: &str, shell: &Shell) -> Holds {
        match shell.variables.contents(name) {
            _ if name.contains('[') => Err(self.cause("asks whether an array's item is set")),
            Contents::Unknown(cause) => Err(cause.clone()),
            _ => Ok(shell.variables.value(name).is_some()),
        }
    }

    pub(super) fn extended_test(
        &mut self,
        test: &ExtendedTestExpr,
        shell: &mut Shell,
    ) -> Expanded<Holds> {
        match test {
            ExtendedTestExpr::And(left, right) => self.either(left, right, false, shell),
            ExtendedTestExpr::Or(left, right) => self.either(left, right, true, shell),
            ExtendedTestExpr::Not(inner) => {
                Ok(self.extended_test(inner, shell)?.map(|holds| !holds))
            }
            ExtendedTestExpr::Parenthesized(inner) => self.extended_test(inner, shell),
            ExtendedTestExpr::UnaryTest(predicate, word) => {
                let operand = self.expand_to_text(&word.value, shell)?;
                Ok(self.unary_test(&predicate.to_string(), &operand, shell))
            }
            ExtendedTestExpr::BinaryTest(predicate, left, right) => {
                self.extended_comparison(predicate, left, right, shell)
            }
        }
    }

    /// `&&` or `||`, of which one side with the `decisive` answer decides.
    fn either(
        &mut self,
        left: &ExtendedTestExpr,
        right: &ExtendedTestExpr,
        decisive: bool,
        shell: &mut Shell,
    ) -> Expanded<Holds> {
        let left = self.extended_test(left, shell)?;
        if left == Ok(decisive) {
            return Ok(left);
        }
        match self.extended_test(right, shell) {
            Ok(right) if right == Ok(decisive) => Ok(right),
            Ok(right) => Ok(left.and(right)),
            // The right side may never be looked at.
            Err(stop @ Stop::Error(_)) if left.is_err() => {
                self.stopped.push(stop.apply(shell.clone()));
                Ok(left)
            }
            Err(stop) => Err(stop),
        }
    }

    fn extended_comparison(
        &mut self,
        predicate: &BinaryPredicate,
        left: &Word,
        right: &Word,
        shell: &mut Shell,
    ) -> Expanded<Holds> {
        let left = self.expand_to_text(&left.value, shell)?;
        let operator = predicate.to_string();
        match predicate {
            BinaryPredicate::StringExactlyMatchesPattern => {
                self.matches_pattern(&left, &right.value, shell)
            }
            BinaryPredicate::StringDoesNotExactlyMatchPattern => Ok(self
                .matches_pattern(&left, &right.value, shell)?
                .map(|matches| !matches)),
            BinaryPredicate::StringMatchesRegex | BinaryPredicate::StringContainsSubstring => {
                let pattern = self.expand_to_regex(&right.value, shell)?;
                self.spend(left.size() + 4096).map_err(Stop::Lost)?;
                Ok(self.matches_regex(&left, pattern, shell))
            }
            _ if matches!(
                operator.as_str(),
                "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge"
            ) =>
            {
                let left = self.evaluate_text(&left, shell)?;
                let right = self.arithmetic(&right.value, shell)?;
                Ok(left.and_then(|left| Ok(compare_numbers(left, &operator, right?))))
            }
            _ => {
                let right = self.expand_to_text(&right.value, shell)?;
                Ok(self
                    .test(&[left, operator.into(), right], shell)
                    .is_success())
            }
        }
    }

    fn matches_regex(
        &self,
        subject: &Text,
        pattern: Result<String, Cause>,
        shell: &mut Shell,
    ) -> Holds {
        let groups = self.regex_groups(subject, pattern);
        shell.assign_contents(
            "BASH_REMATCH",
            groups
                .clone()
                .map_or_else(Contents::Unknown, Contents::Array),
        );
        Ok(!groups?.is_empty())
    }

    /// The whole match and its groups; none if there is no match.
    fn regex_groups(
        &self,
        subject: &Text,
        pattern: Result<String, Cause>,
    ) -> Result<Vec<Text>, Cause> {
        let regex = posix_regex::translate(&pattern?, Syntax::Extended)
            .and_then(|translated| posix_regex::compile(&translated));
        let regex =
            regex.ok_or_else(|| self.cause("has a regular expression that is not followed"))?;
        let Some(groups) = regex.captures(subject.require()?) else {
            return Ok(Vec::new());
        };
        Ok(groups
            .iter()
            .map(|group| group.map_or("", |group| group.as_str()).into())
            .collect())
    }
}

/// The place of the last `operator` that joins two tests, and is no operand of one.
fn outside_brackets(words: &[Text], operator: &str) -> Option<usize> {
    let mut found = None;
    let mut depth = 0;
    let mut at = 0;
    while at < words.len() {
        let length = match &words[at..] {
            [_, comparison, _, ..] if is_among(comparison, BINARY) => 3,
            [prefix, ..] if prefix.is("!") || prefix.is("(") => {
                depth += i32::from(prefix.is("("));
                at += 1;
                continue;
            }
            [test, _, ..] if is_among(test, UNARY) => 2,
            _ => 1,
        };
        at += length;
        while words.get(at).is_some_and(|word| word.is(")")) {
            depth -= 1;
            at += 1;
        }
        if depth == 0 && words.get(at).is_some_and(|word| word.is(operator)) {
            found = Some(at);
        }
        at += 1;
    }
    found
}

/// Two partly unknown texts differ if their known starts or ends do.
fn are_same(a: &Text, b: &Text) -> Holds {
    let Some(cause) = a.cause().or(b.cause()) else {
        return Ok(a == b);
    };
    let could_be = |open: &Text, other: &Text| match other.known() {
        Some(whole) => whole.starts_with(open.known_start()) && whole.ends_with(open.known_end()),
        None => true,
    };
    let only_one_is_empty =
        matches!((a.is_empty(), b.is_empty()), (Ok(ours), Ok(theirs)) if ours != theirs);
    let fits = if a.cause().is_some() {
        could_be(a, b)
    } else {
        could_be(b, a)
    };
    if fits && !only_one_is_empty {
        Err(cause.clone())
    } else {
        Ok(false)
    }
}

fn compare_numbers(left: i64, operator: &str, right: i64) -> bool {
    match operator {
        "-eq" => left == right,
        "-ne" => left != right,
        "-lt" => left < right,
        "-le" => left <= right,
        "-gt" => left > right,
        _ => left >= right,
    }
}
