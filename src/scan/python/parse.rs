//! From a module's text to its syntax tree, in bounded memory, and which interpreters refuse that text.

use memchr::memmem;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, PythonVersion};
use ruff_python_parser::{Mode, ParseOptions, Parsed, UnsupportedSyntaxErrorKind, lexer};
use ruff_text_size::TextSize;

use super::summary::{BadSyntax, SyntaxFault};

/// The parser takes about 2 KiB of stack for each level of nesting, and has no limit of its own.
const MAX_NESTING: usize = 8000;
/// The newest Python whose syntax the parser knows.
const NEWEST: [u8; 2] = [3, 15];

/// What the parser makes of a text.
pub struct Parse {
    /// `None` if the text is no Python, or is nested too deeply.
    pub tree: Option<Parsed<ModModule>>,
    pub bad_syntax: Option<BadSyntax>,
}

pub fn parse(text: &str) -> Parse {
    if is_nested_too_deeply(text) {
        return Parse {
            tree: None,
            bad_syntax: None,
        };
    }
    // The parser refuses `raise;`, which Python takes. With a space, each offset stays as it is.
    if text.contains("raise;") {
        return parse(&text.replace("raise;", "raise "));
    }
    // Against the oldest target, the parser lists each use of newer syntax.
    let options = ParseOptions::from(Mode::Module).with_target_version(PythonVersion::PY37);
    let Some(tree) = ruff_python_parser::parse_unchecked(text, options).try_into_module() else {
        return Parse {
            tree: None,
            bad_syntax: None,
        };
    };
    if let Some(error) = tree.errors().first() {
        return Parse {
            tree: None,
            bad_syntax: no_python(text, error.location.start()),
        };
    }
    let uses = tree.unsupported_syntax_errors().iter();
    let dated = uses.filter_map(|found| Some((first_with(found.kind)?, found.range.start())));
    let newest = dated.min_by_key(|(version, at)| (std::cmp::Reverse(*version), *at));
    Parse {
        bad_syntax: newest.map(|(until, at)| BadSyntax {
            line: line_at(text, at),
            fault: SyntaxFault::TooNew,
            since: [3, 0],
            until,
        }),
        tree: Some(tree),
    }
}

fn line_at(text: &str, at: TextSize) -> u32 {
    let before = &text.as_bytes()[..at.to_usize().min(text.len())];
    memchr::memchr_iter(b'\n', before).count() as u32 + 1
}

/// The first Python with some syntax. Those kinds are left out that older parsers took in some positions.
fn first_with(kind: UnsupportedSyntaxErrorKind) -> Option<[u8; 2]> {
    use UnsupportedSyntaxErrorKind as Kind;
    let minor = match kind {
        Kind::Walrus | Kind::PositionalOnlyParameter => 8,
        Kind::Match => 10,
        Kind::ExceptStar => 11,
        Kind::TypeParameterList | Kind::TypeAliasStatement | Kind::Pep701FString(_) => 12,
        Kind::TypeParamDefault => 13,
        Kind::TemplateStrings | Kind::UnparenthesizedExceptionTypes => 14,
        Kind::LazyImportStatement => 15,
        _ => return None,
    };
    Some([3, minor])
}

/// What a text that does not parse is; `None` if Python may still make sense of its bytes.
fn no_python(text: &str, at: TextSize) -> Option<BadSyntax> {
    if text.starts_with("version https://git-lfs.github.com/spec/") {
        return Some(BadSyntax {
            line: 1,
            fault: SyntaxFault::LfsPointer,
            since: [3, 0],
            until: [u8::MAX, 0],
        });
    }

    // Encrypted modules are read by an import hook, and a declared codec may rewrite the text at will.
    let is_binary = text.contains(['\0', char::REPLACEMENT_CHARACTER]);
    let names_codec = text.lines().take(2).any(|line| {
        line.contains("coding") && line.starts_with('#') && !line.to_lowercase().contains("utf")
    });
    if is_binary || names_codec {
        return None;
    }
    // Before 3.7 these two were plain names, as in `tensor.cuda(async=True)`.
    let has_new_keyword = text.contains("async") || text.contains("await");
    Some(BadSyntax {
        line: line_at(text, at),
        fault: SyntaxFault::Invalid,
        since: if has_new_keyword { [3, 7] } else { [3, 0] },
        until: [NEWEST[0], NEWEST[1] + 1],
    })
}

fn is_nested_too_deeply(text: &str) -> bool {
    // Nearly every module has too few of the tokens that nest, which spares it a pass of the lexer.
    if text.len() <= MAX_NESTING {
        return false;
    }
    let bytes = text.as_bytes();
    let mut openers = 0;
    // Counting one byte at a time is done with vectors, and counting several at once is not.
    for opener in *b"([{-+~*:" {
        openers += memchr::memchr_iter(opener, bytes).count();
    }
    for word in ["not", "else", "await", "yield"] {
        openers += memmem::find_iter(bytes, word).count();
    }
    if openers <= MAX_NESTING {
        return false;
    }

    let mut tokens = lexer::lex(text, Mode::Module);
    let mut depth = 0;
    // The depth outside each open bracket, and that at which the items of the innermost one start.
    let mut outside = Vec::new();
    let mut floor = 0;
    while depth <= MAX_NESTING {
        match tokens.next_token() {
            TokenKind::EndOfFile => return false,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                outside.push((depth, floor));
                depth += 1;
                floor = depth;
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                (depth, floor) = outside.pop().unwrap_or((depth, floor));
            }
            // A comma does not end these: it may stand among their parameters or their values.
            TokenKind::Lambda | TokenKind::Yield => {
                depth += 1;
                floor = depth;
            }
            TokenKind::Minus
            | TokenKind::Plus
            | TokenKind::Tilde
            | TokenKind::Star
            | TokenKind::DoubleStar
            | TokenKind::Not
            | TokenKind::Else
            | TokenKind::Await => depth += 1,
            TokenKind::Comma => depth = floor,
            TokenKind::Newline if outside.is_empty() => (depth, floor) = (0, 0),
            _ => {}
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_nest_is_refused_before_it_is_parsed() {
        for opener in [
            "(",
            "[",
            "{",
            "-",
            "~",
            "not ",
            "2**",
            "lambda a, b: ",
            "a if b else ",
            "await ",
            "(')',",
            "--(a,",
            "f'{",
        ] {
            assert!(
                is_nested_too_deeply(&format!("x = {}", opener.repeat(20_000))),
                "{opener}"
            );
        }
    }

    #[test]
    fn long_flat_code_is_parsed() {
        for text in [
            format!("x = [{}]", "(-1, [2]), ".repeat(20_000)),
            "x = -f(y)\n".repeat(20_000),
            format!("x = '{}'", "(".repeat(20_000)),
        ] {
            assert!(parse(&text).tree.is_some());
        }
    }
}
