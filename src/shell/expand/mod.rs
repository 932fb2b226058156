//! Expands words: quotes, `~`, parameters, command substitutions and arithmetic.

mod arithmetic;
mod braces;
mod edit;
mod fallback;
mod fields;
mod parameter;

use brush_parser::word::{TildeExpr, WordPiece, WordPieceWithSource};

use self::fields::{Quoting, Segments};
use super::builtins::{Escapes, unescape};
use super::parse::{self, WordKind};
use super::{Cause, Dialect, Flow, Interpreter, Job, Shell, ShellError, Status, Text};
use crate::base::shorten;

/// Why an expansion ends the shell.
pub enum Stop {
    Error(ShellError),
    Lost(Cause),
}

impl Stop {
    pub fn apply(self, shell: Shell) -> Shell {
        match self {
            Self::Error(error) => shell
                .complain(1)
                .with_error(Status::Failure, error)
                .with_flow(Flow::Exit),
            Self::Lost(cause) => shell.with_flow(Flow::Lost(cause)),
        }
    }
}

pub type Expanded<T> = Result<T, Stop>;

/// What encloses the text that is being expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Word,
    Quotes,
    /// `${name:-here}`, whose plain text is split as a variable's value is.
    Braces,
    /// `"${name:-here}"`, in which single quotes are plain characters.
    QuotedBraces,
}

impl Within {
    fn is_quoted(self) -> bool {
        matches!(self, Self::Quotes | Self::QuotedBraces)
    }

    /// How the value of an expansion is treated.
    fn of_values(self) -> Quoting {
        if self.is_quoted() {
            Quoting::Quoted
        } else {
            Quoting::Expanded
        }
    }
}

impl Interpreter<'_> {
    /// Words as a command gets them: split, and with patterns replaced by the files that match.
    pub fn expand_words<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w str>,
        shell: &mut Shell,
    ) -> Expanded<Vec<Text>> {
        let mut expanded = Vec::new();
        for word in words {
            let Some(alternatives) = braces::expand(word, shell.dialect) else {
                expanded.push(Text::unknown_words(
                    self.cause("has braces that make too many words"),
                ));
                continue;
            };
            for word in alternatives {
                let segments = self.segments(&word, WordKind::Plain, Within::Word, shell)?;
                let fields = self.fields(&segments, shell);
                self.spend(fields.len() * 64).map_err(Stop::Lost)?;
                expanded.extend(fields);
            }
        }
        Ok(expanded)
    }

    /// A word as one text, with no splitting.
    pub fn expand_to_text(&mut self, word: &str, shell: &mut Shell) -> Expanded<Text> {
        Ok(self
            .segments(word, WordKind::Plain, Within::Word, shell)?
            .text())
    }

    pub(super) fn expand_assigned(&mut self, word: &str, shell: &mut Shell) -> Expanded<Text> {
        Ok(self
            .segments(word, WordKind::Assigned, Within::Word, shell)?
            .text())
    }

    pub(super) fn expand_heredoc(&mut self, body: &str, shell: &mut Shell) -> Expanded<Text> {
        Ok(self
            .segments(
                &body.replace("\\\n", ""),
                WordKind::Heredoc,
                Within::Quotes,
                shell,
            )?
            .text())
    }

    /// Whether `subject` matches the pattern that a word expands to.
    pub(super) fn matches_pattern(
        &mut self,
        subject: &Text,
        word: &str,
        shell: &mut Shell,
    ) -> Expanded<Result<bool, Cause>> {
        let pattern = self.wildcard(word, subject, shell)?;
        Ok(pattern.and_then(|pattern| pattern.matches(subject)))
    }

    /// The regular expression that a word expands to, with its quoted parts escaped.
    pub(super) fn expand_to_regex(
        &mut self,
        word: &str,
        shell: &mut Shell,
    ) -> Expanded<Result<String, Cause>> {
        Ok(self
            .segments(word, WordKind::Plain, Within::Word, shell)?
            .regex())
    }

    fn segments(
        &mut self,
        word: &str,
        kind: WordKind,
        within: Within,
        shell: &mut Shell,
    ) -> Expanded<Segments> {
        let mut segments = Segments::default();
        if !word.contains(['$', '`', '"', '\'', '\\', '~']) {
            self.plain_text(word, within, &mut segments);
        } else if let Some(pieces) = parse::word(word, kind) {
            self.spend(word.len() * 8).map_err(Stop::Lost)?;
            self.depth += 1;
            let expanded = self.pieces(&pieces, word, within, &mut segments, shell);
            self.depth -= 1;
            expanded?;
        } else {
            let cause = self.cause(format!(
                "has `{}`, which could not be parsed",
                shorten(word, 40)
            ));
            segments.push(&Text::unknown(cause), within.of_values());
        }
        Ok(segments)
    }

    fn plain_text(&self, text: &str, within: Within, segments: &mut Segments) {
        let quoting = if within == Within::Word {
            Quoting::Literal
        } else {
            within.of_values()
        };
        segments.push(&self.literal(text), quoting);
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        word: &str,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        for piece in pieces {
            let size_before = segments.size();
            self.piece(piece, word, within, segments, shell)?;
            self.spend(segments.size() - size_before)
                .map_err(Stop::Lost)?;
        }
        Ok(())
    }

    fn piece(
        &mut self,
        piece: &WordPieceWithSource,
        word: &str,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        let source = word
            .get(piece.start_index..piece.end_index)
            .unwrap_or_default();
        let follows = word.get(piece.end_index..).unwrap_or_default();
        match &piece.piece {
            WordPiece::Text(text) if text == "$" && follows.starts_with('{') => {
                let cause = self.cause(format!(
                    "has `{}`, which could not be parsed",
                    shorten(word, 40)
                ));
                segments.push(&Text::unknown(cause), within.of_values());
            }
            WordPiece::Text(text) => self.plain_text(text, within, segments),
            WordPiece::SingleQuotedText(text) if within == Within::QuotedBraces => {
                segments.push(
                    &self.expand_heredoc(&format!("'{text}'"), shell)?,
                    Quoting::Quoted,
                );
            }
            WordPiece::SingleQuotedText(text) => {
                segments.push(&self.literal(text), Quoting::Quoted)
            }
            WordPiece::AnsiCQuotedText(text) if shell.dialect == Dialect::Dash => {
                segments.push(&format!("${text}").into(), Quoting::Quoted);
            }
            WordPiece::AnsiCQuotedText(text) => {
                segments.push(&unescape(text, Escapes::Quoted).into(), Quoting::Quoted)
            }
            WordPiece::DoubleQuotedSequence(inner)
            | WordPiece::GettextDoubleQuotedSequence(inner) => {
                // `""` is a word, but `"$@"` may be none.
                if inner.is_empty() {
                    segments.push(&Text::default(), Quoting::Quoted);
                }
                self.pieces(inner, word, Within::Quotes, segments, shell)?;
            }
            WordPiece::EscapeSequence(escape) => {
                let keeps_backslash =
                    within == Within::QuotedBraces && !escape.ends_with(['$', '`', '"', '\\', '}']);
                segments.push(
                    &escape[usize::from(!keeps_backslash)..].into(),
                    Quoting::Quoted,
                );
            }
            WordPiece::TildeExpansion(tilde) => {
                let home = if within.is_quoted() {
                    None
                } else {
                    self.tilde(tilde, shell)
                };
                segments.push(&home.unwrap_or(source.into()), Quoting::Quoted);
            }
            WordPiece::ParameterExpansion(expression) => {
                self.parameter(expression, source, within, segments, shell)?
            }
            WordPiece::CommandSubstitution(command) => {
                segments.push(&self.substitute(command, shell), within.of_values())
            }
            WordPiece::BackquotedCommandSubstitution(command) => {
                let command = command.replace("\\$", "$").replace("\\\\", "\\");
                segments.push(&self.substitute(&command, shell), within.of_values());
            }
            WordPiece::ArithmeticExpression(expression) => {
                let number = self.arithmetic(&expression.value, shell)?;
                segments.push(&arithmetic::to_text(number), within.of_values());
            }
        }
        Ok(())
    }

    fn tilde(&self, tilde: &TildeExpr, shell: &Shell) -> Option<Text> {
        match tilde {
            TildeExpr::Home => Some(
                shell
                    .variables
                    .value("HOME")
                    .unwrap_or(shell.account.home.as_str().into()),
            ),
            TildeExpr::UserHome(user) => self.system.home_of(user).map(Text::from),
            TildeExpr::WorkingDir if shell.dialect != Dialect::Dash => Some(shell.folder.clone()),
            _ => None,
        }
    }

    /// `$(command)`.
    fn substitute(&mut self, command: &str, shell: &mut Shell) -> Text {
        let command = match command.trim_start().strip_prefix('<') {
            Some(file) if shell.dialect != Dialect::Dash && !file.starts_with(['<', '(']) => {
                format!("cat {file}")
            }
            _ => command.to_owned(),
        };
        let mut parent = shell.clone();
        let is_dash = shell.dialect == Dialect::Dash;
        parent.switches.errexit &=
            is_dash || shell.switches.inherit_errexit || shell.switches.posix;
        let was_tested = self.is_tested;
        self.is_tested &= !is_dash;
        let child = self.capture(&parent, Job::Substituted, |this, child| {
            this.run_text(&command, child)
        });
        self.is_tested = was_tested;

        shell.input = child.input;
        shell.overlay = child.overlay;
        shell.events = child.events;
        if !is_dash {
            shell.set_status(child.status.clone());
        }
        self.substitution_status = Some(child.status);
        let output = child.output.unwrap_or_default();
        let end = output.known_end();
        output.shorten(end.len() - end.trim_end_matches('\n').len())
    }

    /// Notes that the shell stops here on some runs.
    fn may_stop(&mut self, cause: &Cause, shell: &Shell) {
        let stopped = shell.clone().decided(cause, false);
        self.stopped
            .push(stopped.with_status(Status::Failure).with_flow(Flow::Exit));
    }
}
