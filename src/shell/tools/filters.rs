//! Tools that turn text into other text.

use itertools::Itertools;

use super::{Modelled, ToolRun, Unmodelled, lines, unlines};
use crate::base::regex;
use crate::shell::builtins::{Escapes, join_arguments, unescape};
use crate::shell::text::require_all;
use crate::shell::{Text, wildcard};

impl ToolRun<'_, '_> {
    pub(super) fn cat(&mut self) -> Modelled {
        let files = self.options("")?.operands;
        let Some(text) = self.contents(&files)? else {
            return Ok(1);
        };
        // A file of which nothing is known may be missing too.
        if !files.is_empty() && text.is_empty().is_err() {
            text.require()?;
        }
        self.shell.print(&text);
        Ok(0)
    }

    pub(super) fn head_or_tail(&mut self) -> Modelled {
        let options = self.options("n:")?;
        let wanted = options.value('n').unwrap_or("10");
        let count: usize = wanted.parse().map_err(|_| Unmodelled::Usage)?;
        if options.operands.len() > 1 {
            return Err(Unmodelled::Usage);
        }
        let is_head = self.name == "head";
        self.filter(&options.operands, |text| {
            Some(some_lines(text, is_head, wanted.starts_with('+'), count))
        })
    }

    pub(super) fn tr(&mut self) -> Modelled {
        let options = self.options("ds")?;
        let sets: Option<Vec<Vec<char>>> = require_all(&options.operands)?
            .into_iter()
            .map(character_set)
            .collect();
        let sets = sets.ok_or(Unmodelled::Usage)?;
        let (from, to) = match &sets[..] {
            [from, to] if !options.has('d') && !to.is_empty() => (from, &to[..]),
            [only] if options.has('d') && !options.has('s') => (only, &[][..]),
            [only] if options.has('s') && !options.has('d') => (only, &only[..]),
            _ => return Err(Unmodelled::Usage),
        };
        let translate = |c: char| match from.iter().rposition(|own| *own == c) {
            Some(at) => to.get(at).or(to.last()).copied(),
            None => Some(c),
        };
        let is_squeezed = |a: &char, b: &char| options.has('s') && a == b && to.contains(a);
        self.filter(&[], |text| {
            Some(
                text.chars()
                    .filter_map(translate)
                    .dedup_by(is_squeezed)
                    .collect(),
            )
        })
    }

    pub(super) fn cut(&mut self) -> Modelled {
        let options = self.options("d:f:c:")?;
        let list = options
            .value('f')
            .or(options.value('c'))
            .and_then(ranges)
            .ok_or(Unmodelled::Usage)?;
        let is_wanted = |index: usize| list.iter().any(|range| range.contains(&(index + 1)));
        let delimiter = options.value('d').unwrap_or("\t");
        if delimiter.len() != 1 {
            return Err(Unmodelled::Usage);
        }
        let cut = |line: &str| {
            if options.has('c') {
                return line
                    .chars()
                    .enumerate()
                    .filter(|(index, _)| is_wanted(*index))
                    .map(|(_, c)| c)
                    .collect();
            }
            if !line.contains(delimiter) {
                return line.to_owned();
            }
            line.split(delimiter)
                .enumerate()
                .filter(|(index, _)| is_wanted(*index))
                .map(|(_, field)| field)
                .join(delimiter)
        };
        self.filter(&options.operands, |text| {
            Some(unlines(lines(text).map(cut)))
        })
    }

    /// `sort`, `uniq` and `tac`.
    pub(super) fn reorder(&mut self) -> Modelled {
        let name = self.name;
        let options = self.options(if name == "sort" { "ruV" } else { "" })?;
        let reorder = |text: &str| {
            let mut all: Vec<&str> = lines(text).collect();
            if options.has('V') {
                all.sort_by_cached_key(|line| version_key(line));
            } else if name == "sort" {
                all.sort_unstable();
            }
            if name == "uniq" || options.has('u') {
                all.dedup();
            }
            if name == "tac" || options.has('r') {
                all.reverse();
            }
            (name != "tac" || text.ends_with('\n')).then(|| unlines(all))
        };
        self.filter(&options.operands, reorder)
    }

    pub(super) fn wc(&mut self) -> Modelled {
        let count: fn(&str) -> usize = match self.known_arguments()?[..] {
            ["-l"] => |text| text.matches('\n').count(),
            ["-w"] => |text| text.split_whitespace().count(),
            _ => return Err(Unmodelled::Usage),
        };
        self.filter(&[], |text| Some(format!("{}\n", count(text))))
    }

    pub(super) fn paste(&mut self) -> Modelled {
        let options = self.options("sd:")?;
        let delimiter = options.value('d').unwrap_or("\t");
        if !options.has('s') || delimiter.len() != 1 || options.operands.len() > 1 {
            return Err(Unmodelled::Usage);
        }
        self.filter(&options.operands, |text| {
            Some(lines(text).join(delimiter) + "\n")
        })
    }

    /// Only with `echo`, which is also its default.
    pub(super) fn xargs(&mut self) -> Modelled {
        let options = self.options("0rd:")?;
        if !options.operands.iter().all(|word| word.is("echo")) || options.operands.len() > 1 {
            return Err(Unmodelled::Usage);
        }
        let delimiter = options
            .value('d')
            .map(|delimiter| unescape(delimiter, Escapes::Quoted));
        let delimiter = if options.has('0') {
            Some("\0".into())
        } else {
            delimiter
        };
        let echo = |text: &str| {
            let words: Vec<Text> = match &delimiter {
                Some(delimiter) => text.split_terminator(delimiter).map(Text::from).collect(),
                None => quoted_words(text)?,
            };
            let starts_with_option = words
                .first()
                .is_some_and(|word| regex!("^-[neE]+$").is_match(word.known_start()));
            let end = if words.is_empty() && options.has('r') {
                ""
            } else {
                "\n"
            };
            (!starts_with_option).then(|| format!("{}{end}", join_arguments(&words)))
        };
        self.filter(&[], echo)
    }
}

/// The first or last `count` lines, or those from that line on.
fn some_lines(text: &str, is_head: bool, counts_from_start: bool, count: usize) -> String {
    let all: Vec<&str> = text.split_inclusive('\n').collect();
    let range = match (is_head, counts_from_start) {
        (true, _) => 0..count.min(all.len()),
        (false, true) => count.saturating_sub(1).min(all.len())..all.len(),
        (false, false) => all.len().saturating_sub(count)..all.len(),
    };
    all[range].concat()
}

/// The characters that an argument of `tr` stands for.
fn character_set(set: &str) -> Option<Vec<char>> {
    if set.len() > 256 || !set.is_ascii() {
        return None;
    }
    let mut chars = Vec::new();
    for part in
        regex!(r"(?s)\[:([a-z]+):\]|(.)-(.)|.").captures_iter(&unescape(set, Escapes::Quoted))
    {
        let first = |group: usize| {
            part.get(group)
                .and_then(|found| found.as_str().chars().next())
        };
        match (part.get(1), first(2).zip(first(3))) {
            (Some(class), _) => chars.extend(
                wildcard::class(class.as_str())?
                    .iter()
                    .flat_map(|(low, high)| *low..=*high),
            ),
            (None, Some((low, high))) if low > high => return None,
            (None, Some((low, high))) => chars.extend(low..=high),
            (None, None) => chars.extend(first(0)),
        }
    }
    Some(chars)
}

/// From a list such as `1,3-`.
fn ranges(list: &str) -> Option<Vec<std::ops::RangeInclusive<usize>>> {
    let number = |text: &str, default| {
        if text.is_empty() {
            Some(default)
        } else {
            text.parse().ok()
        }
    };
    let mut ranges = Vec::new();
    for range in list.split(',').take(64) {
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        ranges.push(number(low, 1)?..=number(high, usize::MAX)?);
    }
    Some(ranges)
}

/// Orders runs of digits by their value.
fn version_key(line: &str) -> Vec<(String, u64)> {
    let part = |found: regex::Captures<'_>| (found[1].to_owned(), found[2].parse().unwrap_or(0));
    regex!("([^0-9]*)([0-9]*)")
        .captures_iter(line)
        .map(part)
        .collect()
}

/// Words as `xargs` reads them; `None` if a quote is left open.
fn quoted_words(text: &str) -> Option<Vec<Text>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    for part in regex!(r#"(?s)'([^'\n]*)'|"([^"\n]*)"|\\(.)|([^ \t\n'"\\]+)|."#).captures_iter(text)
    {
        match part.iter().skip(1).flatten().next() {
            Some(plain) => word.get_or_insert_default().push_str(plain.as_str()),
            None if part[0].trim().is_empty() => words.extend(word.take().map(Text::from)),
            None => return None,
        }
    }
    words.extend(word.map(Text::from));
    Some(words)
}
