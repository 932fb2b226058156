//! `echo` and `printf`.

use crate::base::regex;
use crate::shell::text::Piece;
use crate::shell::{Cause, Dialect, Interpreter, Shell, Text};

const MAX_WIDTH: usize = 1024;

/// Where backslashes stand, which decides what a few of them mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// In `$'...'`, a format, or an argument of `tr`.
    Quoted,
    /// In an argument of `echo` or of `%b`, where an octal number starts with a 0 of its own.
    Echoed,
}

pub fn unescape(text: &str, escapes: Escapes) -> String {
    let replace = |found: &regex::Captures<'_>| {
        escaped(&found[1], escapes).map_or(found[0].to_owned(), String::from)
    };
    let pattern = match escapes {
        Escapes::Quoted => regex!(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)"),
        Escapes::Echoed => regex!(r"\\(0[0-7]{0,3}|x[0-9a-fA-F]{1,2}|.)"),
    };
    pattern.replace_all(text, replace).into_owned()
}

fn escaped(code: &str, escapes: Escapes) -> Option<char> {
    Some(match code {
        "a" => '\x07',
        "b" => '\x08',
        "e" | "E" => '\x1b',
        "f" => '\x0c',
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "v" => '\x0b',
        "\\" => '\\',
        "'" | "\"" if escapes == Escapes::Quoted => code.chars().next()?,
        _ => match code.strip_prefix('x') {
            Some(hex) => u8::from_str_radix(hex, 16).ok()?.into(),
            None => u8::from_str_radix(code, 8).ok()?.into(),
        },
    })
}

fn unescape_text(text: &Text) -> Text {
    let mut unescaped = Text::default();
    for piece in text.pieces() {
        match piece {
            Piece::Known(known) => unescaped.push_str(&unescape(known, Escapes::Echoed)),
            Piece::Unknown(unknown) => unescaped.push_unknown(unknown.clone()),
        }
    }
    unescaped
}

/// Text as one word of a script.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn echo(_: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let is_dash = shell.dialect == Dialect::Dash;
    let mut rest = &words[1..];
    let mut ends_line = true;
    let mut unescapes = is_dash;
    while let [option, after @ ..] = rest {
        let option = option.known().unwrap_or_default();
        let is_option = if is_dash {
            option == "-n" && ends_line
        } else {
            regex!("^-[neE]+$").is_match(option)
        };
        if !is_option {
            break;
        }
        ends_line &= !option.contains('n');
        unescapes = (unescapes || option.contains('e')) && !option.contains('E');
        rest = after;
    }
    let line = join_arguments(rest);
    shell.print(&if unescapes {
        unescape_text(&line)
    } else {
        line
    });
    if ends_line {
        shell.print_line("");
    }
    vec![shell.with_code(0)]
}

/// Words with a space between them. Nothing is known of a space beside one that may be no word at all.
pub fn join_arguments(words: &[Text]) -> Text {
    let mut line = Text::default();
    let mut needs_space = false;
    for word in words {
        match word.splitting() {
            Some(cause) => {
                line.push(&Text::unknown(cause.clone()));
                needs_space = false;
            }
            None => {
                line.push_str(if needs_space { " " } else { "" });
                line.push(word);
                needs_space = true;
            }
        }
    }
    line
}

pub fn printf(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let (variable, rest) = match &words[1..] {
        [option, name, rest @ ..] if option.is("-v") => (name.known(), rest),
        rest => (None, rest),
    };
    let rest = if rest.first().is_some_and(|first| first.is("--")) {
        &rest[1..]
    } else {
        rest
    };
    let Some((format, arguments)) = rest.split_first() else {
        return vec![shell.complain(2)];
    };
    let text = interpreter
        .format_all(format, arguments)
        .unwrap_or_else(Text::unknown);
    match variable {
        Some(name) => shell.assign(name, text),
        None => shell.print(&text),
    }
    vec![shell.with_code(0)]
}

impl Interpreter<'_> {
    /// Uses the format again until the arguments run out.
    fn format_all(&mut self, format: &Text, arguments: &[Text]) -> Result<Text, Cause> {
        if let Some(cause) = arguments.iter().find_map(Text::splitting) {
            return Err(cause.clone());
        }
        let format = format.require()?;
        let mut text = Text::default();
        let mut arguments = arguments.iter();
        loop {
            self.spend(format.len() * 8)?;
            let left_before = arguments.len();
            let mut done = 0;
            for found in regex!(r"%([-0]*)([0-9]*)(?:\.([0-9]+))?(.?)").captures_iter(format) {
                let whole = found.get(0).map_or(0..0, |whole| whole.range());
                text.push_str(&unescape(&format[done..whole.start], Escapes::Quoted));
                done = whole.end;
                let argument = if &found[4] == "%" {
                    None
                } else {
                    arguments.next()
                };
                let field = convert(&found, &argument.cloned().unwrap_or_default());
                text.push(&field.ok_or_else(|| self.cause(format!("formats with {}", &found[0])))?);
            }
            text.push_str(&unescape(&format[done..], Escapes::Quoted));
            if arguments.len() == 0 || arguments.len() == left_before {
                return Ok(text);
            }
        }
    }
}

/// One `%` field, from its flags, width, precision and letter.
fn convert(field: &regex::Captures<'_>, argument: &Text) -> Option<Text> {
    let width: usize = field[2].parse().unwrap_or(0);
    let precision = field
        .get(3)
        .and_then(|precision| precision.as_str().parse().ok());
    let known = match argument.require() {
        Ok(known) => known,
        Err(_) if &field[0] == "%s" => return Some(argument.clone()),
        Err(cause) => return Some(Text::unknown(cause)),
    };
    let text = match (&field[4], precision) {
        ("%", _) => "%".into(),
        ("s", _) => known
            .chars()
            .take(precision.unwrap_or(usize::MAX))
            .collect(),
        ("b", None) => unescape(known, Escapes::Echoed),
        ("q", None) if regex!(r"^[\w/.:=+-]+$").is_match(known) => known.into(),
        ("d" | "i", None) if known.is_empty() => "0".into(),
        ("d" | "i", None) if regex!("^(0|[1-9][0-9]{0,15})$").is_match(known) => known.into(),
        _ => return None,
    };
    let padding = width.saturating_sub(text.len());
    let padded = match (&field[1], &field[4]) {
        _ if padding > MAX_WIDTH => return None,
        ("0", "d" | "i") => "0".repeat(padding) + &text,
        (flags, _) if flags.contains('-') => text + &" ".repeat(padding),
        _ => " ".repeat(padding) + &text,
    };
    Some(padded.into())
}
