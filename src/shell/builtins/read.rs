//! The builtins that read standard input.

use crate::shell::variables::Contents;
use crate::shell::wildcard::{PatternChar, unquoted_chars};
use crate::shell::{Cause, Flow, Interpreter, Shell, Status, Text};

/// The options of `read` or `mapfile`.
#[derive(Default)]
struct Reading {
    /// The letters that take no value.
    flags: String,
    array: Option<String>,
    delimiter: Option<char>,
    /// It reads another descriptor, or only so many characters.
    is_unusual: bool,
    names: Vec<String>,
}

impl Reading {
    /// `with_values` has the letters that take one.
    fn parse(arguments: &[Text], with_values: &str) -> Self {
        let mut reading = Self::default();
        let mut arguments = arguments.iter().map(Text::to_string);
        while let Some(word) = arguments.next() {
            let Some(letters) = word.strip_prefix('-') else {
                reading.names.push(word);
                continue;
            };
            let (flags, rest) = letters.split_at(
                letters
                    .find(|c| with_values.contains(c))
                    .unwrap_or(letters.len()),
            );
            reading.flags.push_str(flags);
            let Some((letter, attached)) = rest.split_at_checked(1) else {
                continue;
            };
            let value = if attached.is_empty() {
                arguments.next().unwrap_or_default()
            } else {
                attached.into()
            };
            match letter {
                "a" => reading.array = Some(value),
                "d" => reading.delimiter = Some(value.chars().next().unwrap_or('\0')),
                "p" | "t" | "i" => {}
                _ => reading.is_unusual = true,
            }
        }
        reading
    }

    fn input(&self, interpreter: &Interpreter<'_>, shell: &Shell) -> Result<String, Cause> {
        if self.is_unusual {
            return Err(interpreter.cause("reads in a way that is not followed"));
        }
        interpreter.spelled(&interpreter.input(shell))
    }
}

pub fn read(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let reading = Reading::parse(&words[1..], "adinNptu");
    let names = if reading.names.is_empty() {
        vec!["REPLY".into()]
    } else {
        reading.names.clone()
    };
    let known = reading
        .input(interpreter, &shell)
        .and_then(|input| Ok((input, shell.separators()?)));
    let (input, separators) = match known {
        Ok(known) => known,
        Err(cause) => {
            match &reading.array {
                Some(name) => shell.assign_contents(name, Contents::Unknown(cause.clone())),
                None => {
                    for name in &names {
                        shell.assign(name, Text::unknown(cause.clone()));
                    }
                }
            }
            shell.input = shell.input.and(Some(Text::unknown(cause.clone())));
            return vec![shell.with_status(Status::Unknown(cause))];
        }
    };
    if let Err(cause) = interpreter.spend(input.len() / 4) {
        return vec![shell.with_flow(Flow::Lost(cause))];
    }
    let is_raw = reading.flags.contains('r');
    let input = if is_raw {
        input
    } else {
        input.replace("\\\n", "")
    };
    let ended = input.split_once(reading.delimiter.unwrap_or('\n'));
    let (line, rest) = ended.unwrap_or((&input, ""));
    shell.input = Some(interpreter.literal(rest));
    let plain = |value| PatternChar {
        value,
        is_quoted: false,
    };
    let chars = if is_raw {
        line.chars().map(plain).collect()
    } else {
        unquoted_chars(line)
    };
    let separators = if reading.names.is_empty() && reading.array.is_none() {
        ""
    } else {
        &separators
    };
    let count = if reading.array.is_some() {
        usize::MAX
    } else {
        names.len()
    };
    let mut fields = split(&chars, separators, count)
        .into_iter()
        .map(|field| interpreter.literal(&field));
    match &reading.array {
        Some(name) => shell.assign_contents(name, Contents::Array(fields.collect())),
        None => {
            for name in &names {
                shell.assign(name, fields.next().unwrap_or_default());
            }
        }
    }
    vec![shell.with_code(u8::from(ended.is_none()))]
}

/// At most `count` fields, of which the last takes what is left.
fn split(line: &[PatternChar], separators: &str, count: usize) -> Vec<String> {
    let is_separator = |c: &PatternChar| !c.is_quoted && separators.contains(c.value);
    let is_space = |c: &PatternChar| is_separator(c) && matches!(c.value, ' ' | '\t' | '\n');
    let spaces = |chars: &[PatternChar]| chars.iter().take_while(|c| is_space(c)).count();
    let text = |chars: &[PatternChar]| chars.iter().map(|c| c.value).collect();

    let end = line.len() - line.iter().rev().take_while(|c| is_space(c)).count();
    let mut rest = &line[spaces(&line[..end])..end];
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let (field, mut after) =
            rest.split_at(rest.iter().position(is_separator).unwrap_or(rest.len()));
        after = &after[spaces(after)..];
        if after.first().is_some_and(is_separator) {
            after = &after[1 + spaces(&after[1..])..];
        }
        if fields.len() + 1 == count && !after.is_empty() {
            fields.push(text(rest));
            break;
        }
        fields.push(text(field));
        rest = after;
    }
    fields
}

pub fn mapfile(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let reading = Reading::parse(&words[1..], "dnOsuCc");
    let delimiter = reading.delimiter.unwrap_or('\n');
    let item = |line: &str| match line.strip_suffix(delimiter) {
        Some(trimmed) if reading.flags.contains('t') || delimiter == '\0' => {
            interpreter.literal(trimmed)
        }
        _ => interpreter.literal(line),
    };
    let contents = match reading.input(interpreter, &shell) {
        Ok(input) => Contents::Array(input.split_inclusive(delimiter).map(item).collect()),
        Err(cause) => Contents::Unknown(cause),
    };
    shell.assign_contents(
        reading.names.first().map_or("MAPFILE", String::as_str),
        contents,
    );
    shell.input = shell.input.and(Some(Text::default()));
    vec![shell.with_code(0)]
}
