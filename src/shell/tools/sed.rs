//! `sed`, as far as `s/a/b/` and `/a/d` go.

use regex::Regex;

use super::arguments::ToolArguments;
use super::{Modelled, ToolRun, Unmodelled};
use crate::shell::Text;
use crate::shell::posix_regex::{self, Syntax};
use crate::shell::run::WriteMode;

const MAX_EDITS: usize = 16;
const MAX_OUTPUT: usize = 128 << 10;

enum LineEdit {
    Delete(Regex),
    Substitute {
        regex: Regex,
        replacement: String,
        flags: String,
    },
}

impl ToolRun<'_, '_> {
    pub(super) fn sed(&mut self) -> Modelled {
        let result = self
            .options("Erine:")
            .and_then(|options| self.edit(&options));
        let is_in_place = self
            .arguments
            .iter()
            .any(|word| word.known_start().starts_with("-i") || word.is("--in-place"));
        if result.is_err()
            && is_in_place
            && let Some(file) = self.arguments.last()
        {
            let edited = Text::unknown(self.interpreter.cause(format!("edits {file}")));
            self.interpreter
                .write_file(file, &edited, WriteMode::Replace, self.shell);
        }
        result
    }

    fn edit(&mut self, options: &ToolArguments) -> Modelled {
        let mut files = &options.operands[..];
        let mut scripts: Vec<&str> = options.values('e').collect();
        if let ([first, rest @ ..], []) = (files, &scripts[..]) {
            scripts.push(first.require()?);
            files = rest;
        }
        let syntax = if options.has_any("Er") {
            Syntax::Extended
        } else {
            Syntax::Basic
        };
        let edits = parse(&scripts.join("\n"), syntax).ok_or(Unmodelled::Usage)?;
        self.interpreter.spend(edits.len() * 4096)?;
        if !options.has('i') {
            return self.filter(files, |text| apply(&edits, text, options));
        }
        for file in files {
            let Some(text) = self.contents(std::slice::from_ref(file))? else {
                return Ok(2);
            };
            let edited = apply(&edits, &self.interpreter.spelled(&text)?, options)
                .ok_or(Unmodelled::Usage)?;
            self.interpreter
                .write_file(file, &edited.into(), WriteMode::Replace, self.shell);
        }
        Ok(0)
    }
}

fn parse(script: &str, syntax: Syntax) -> Option<Vec<LineEdit>> {
    let compile = |pattern: &str| posix_regex::compile(&posix_regex::translate(pattern, syntax)?);
    let mut edits = Vec::new();
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', ';', '\n']);
        if rest.is_empty() {
            return Some(edits);
        }
        if edits.len() >= MAX_EDITS {
            return None;
        }
        if let Some(address) = rest.strip_prefix('/') {
            let (pattern, after) = until('/', address)?;
            edits.push(LineEdit::Delete(compile(&pattern)?));
            rest = after.strip_prefix('d')?;
            continue;
        }
        let delimiter = rest.strip_prefix('s')?.chars().next()?;
        let (pattern, after) = until(delimiter, &rest[1 + delimiter.len_utf8()..])?;
        let (replacement, after) = until(delimiter, after)?;
        rest = after.trim_start_matches(['g', 'p']);
        let flags = after[..after.len() - rest.len()].to_owned();
        if pattern.is_empty() {
            return None;
        }
        edits.push(LineEdit::Substitute {
            regex: compile(&pattern)?,
            replacement: translate_replacement(&replacement)?,
            flags,
        });
    }
}

/// The text before the first delimiter that no backslash quotes, and the text after it.
fn until(delimiter: char, text: &str) -> Option<(String, &str)> {
    let mut before = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '\\' => match chars.next()? {
                c if c == delimiter => before.push(c),
                c => before.extend(['\\', c]),
            },
            c if c == delimiter => return Some((before, chars.as_str())),
            c => before.push(c),
        }
    }
}

fn translate_replacement(replacement: &str) -> Option<String> {
    let mut translated = String::new();
    let mut chars = replacement.chars();
    while let Some(c) = chars.next() {
        match c {
            '&' => translated.push_str("${0}"),
            '$' => translated.push_str("$$"),
            '\\' => match chars.next()? {
                group @ '0'..='9' => translated.push_str(&format!("${{{group}}}")),
                'n' => translated.push('\n'),
                plain @ ('&' | '\\' | '/' | '.') => translated.push(plain),
                _ => return None,
            },
            _ => translated.push(c),
        }
    }
    Some(translated)
}

/// `None` if the text would grow too large.
fn apply(edits: &[LineEdit], text: &str, options: &ToolArguments) -> Option<String> {
    let mut output = String::new();
    'lines: for whole in text.split_inclusive('\n') {
        let mut line = whole.trim_end_matches('\n').to_owned();
        let end = &whole[line.len()..];
        for edit in edits {
            match edit {
                LineEdit::Delete(regex) if regex.is_match(&line) => continue 'lines,
                LineEdit::Substitute {
                    regex,
                    replacement,
                    flags,
                } if regex.is_match(&line) => {
                    if output.len() + (line.len() + 1) * (replacement.len() + 1) > MAX_OUTPUT * 4 {
                        return None;
                    }
                    line = regex
                        .replacen(&line, usize::from(!flags.contains('g')), replacement)
                        .into_owned();
                    if flags.contains('p') {
                        output.extend([&line, end]);
                    }
                }
                _ => {}
            }
        }
        if !options.has('n') {
            output.extend([&line, end]);
        }
    }
    Some(output)
}
