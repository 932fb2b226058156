//! A shell's variables, and the expansion of words with them.

use brush_parser::ParserOptions;
use brush_parser::word::{self, Parameter, ParameterExpr, SpecialParameter, WordPiece, WordPieceWithSource};

use super::{Command, is_tame};
use crate::build::Variables;

/// Stands in for text that only running the script would tell.
pub const UNKNOWN: char = '\u{fffd}';
/// Separates the fields of a word while it is being expanded.
const SPLIT: &str = "\0";
const MAX_WORD: usize = 64 << 10;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub exported: Variables,
    local: Variables,
    /// `$0`, `$1` and so on.
    pub arguments: Vec<String>,
}

impl Scope {
    pub fn new(exported: Variables) -> Self {
        Self { exported, ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.exported.get(name).or(self.local.get(name)).map(String::as_str)
    }

    /// Applies a command that only sets variables. For any other, gives its words and the variables that it sees.
    pub fn run(&mut self, command: &Command) -> Option<(Vec<String>, Variables)> {
        let Some((first, rest)) = command.words.split_first() else {
            command.assignments.iter().for_each(|word| self.assign(word, false));
            return None;
        };
        match first.as_str() {
            "export" | "declare" | "local" | "readonly" => {
                let exports = first == "export" || rest.iter().any(|word| word == "-x");
                rest.iter().filter(|word| !word.starts_with('-')).for_each(|word| self.assign(word, exports));
            }
            "unset" => [&mut self.exported, &mut self.local]
                .into_iter()
                .for_each(|map| map.retain(|name, _| !rest.contains(name))),
            "shift" if self.arguments.len() > 1 && !command.is_conditional() => drop(self.arguments.remove(1)),
            _ => {
                let mut variables = self.exported.clone();
                let pairs = command.assignments.iter().filter_map(|word| word.split_once('='));
                variables.extend(pairs.map(|(name, value)| (name.to_owned(), self.expand(value))));
                let words: Vec<String> = command.words.iter().flat_map(|word| self.fields(word)).collect();
                return (!words.is_empty()).then_some((words, variables));
            }
        }
        None
    }

    /// Marks what a command would assign as unknown, for one that may or may not run.
    pub fn doubt(&mut self, command: &Command) {
        let is_export = command.words.first().is_some_and(|first| first == "export");
        let words = if is_export { &command.words[1..] } else { &command.assignments[..] };
        for (name, _) in
            words.iter().filter(|_| is_export || command.words.is_empty()).filter_map(|word| word.split_once('='))
        {
            self.assign(&format!("{name}={UNKNOWN}"), is_export);
        }
    }

    fn assign(&mut self, word: &str, export: bool) {
        let (name, value) = match word.split_once('=') {
            Some((name, value)) => match name.strip_suffix('+') {
                Some(name) => (name, format!("{}{}", self.get(name).unwrap_or_default(), self.expand(value))),
                None if value.starts_with('(') => (name, UNKNOWN.into()),
                None => (name, self.expand(value)),
            },
            None => match self.get(word) {
                Some(value) => (word, value.to_owned()),
                None => return,
            },
        };
        let map = if export || self.exported.contains_key(name) { &mut self.exported } else { &mut self.local };
        map.insert(name.to_owned(), value);
    }

    /// A word as one string, as in an assignment.
    pub fn expand(&self, word: &str) -> String {
        self.word(word, true).replace(SPLIT, " ")
    }

    fn fields(&self, word: &str) -> Vec<String> {
        self.word(word, false).split(SPLIT).filter(|field| !field.is_empty()).map(str::to_owned).collect()
    }

    fn word(&self, word: &str, quoted: bool) -> String {
        if !word.contains(['$', '"', '\'', '\\', '`', '~']) {
            return word.to_owned();
        }
        let pieces = is_tame(word).then(|| word::parse(word, &ParserOptions::default()).ok()).flatten();
        pieces
            .map(|pieces| self.pieces(&pieces, quoted))
            .filter(|text| text.len() <= MAX_WORD)
            .unwrap_or(UNKNOWN.into())
    }

    fn pieces(&self, pieces: &[WordPieceWithSource], quoted: bool) -> String {
        let piece = |piece: &WordPieceWithSource| match &piece.piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) | WordPiece::AnsiCQuotedText(text) => {
                text.clone()
            }
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                self.pieces(inner, true)
            }
            WordPiece::EscapeSequence(escape) => escape.chars().skip(1).filter(|c| *c != '\n').collect(),
            WordPiece::TildeExpansion(_) => self.get("HOME").unwrap_or("/root").to_owned(),
            WordPiece::ParameterExpansion(expression) if quoted => self.parameter(expression),
            WordPiece::ParameterExpansion(expression) => self.parameter(expression).replace([' ', '\t', '\n'], SPLIT),
            // The text is kept so that a caller can recognise `$(conda shell.bash hook)`.
            WordPiece::CommandSubstitution(text) | WordPiece::BackquotedCommandSubstitution(text) => {
                format!("{UNKNOWN}{}", if text.contains("hook") { "hook" } else { "" })
            }
            WordPiece::ArithmeticExpression(_) => UNKNOWN.into(),
        };
        pieces.iter().map(piece).collect()
    }

    fn parameter(&self, expression: &ParameterExpr) -> String {
        let value = |parameter: &Parameter| match parameter {
            Parameter::Named(name) => self.get(name).unwrap_or_default().to_owned(),
            Parameter::Positional(index) => self.arguments.get(*index as usize).cloned().unwrap_or_default(),
            Parameter::Special(SpecialParameter::ShellName) => self.arguments.first().cloned().unwrap_or_default(),
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                self.arguments.get(1..).unwrap_or_default().join(SPLIT)
            }
            _ => UNKNOWN.into(),
        };
        let text = |word: &Option<String>| self.word(word.as_deref().unwrap_or_default(), true);
        match expression {
            ParameterExpr::Parameter { parameter, indirect: false }
            | ParameterExpr::IndicateErrorIfNullOrUnset { parameter, .. } => value(parameter),
            ParameterExpr::UseDefaultValues { parameter, default_value, .. }
            | ParameterExpr::AssignDefaultValues { parameter, default_value, .. } => {
                Some(value(parameter)).filter(|value| !value.is_empty()).unwrap_or_else(|| text(default_value))
            }
            ParameterExpr::UseAlternativeValue { parameter, .. } if value(parameter).is_empty() => String::new(),
            ParameterExpr::UseAlternativeValue { alternative_value, .. } => text(alternative_value),
            _ => UNKNOWN.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::shell::parse;

    fn commands(script: &str) -> Vec<Vec<String>> {
        let mut scope = Scope { arguments: vec!["run.sh".into(), "a b".into(), "c".into()], ..Scope::default() };
        parse(script).iter().filter_map(|command| Some(scope.run(command)?.0)).collect()
    }

    #[test]
    fn words_expand_and_split_as_in_a_shell() {
        assert_eq!(
            commands("P='x y'; run $P \"$P\" ${Q:-z} ${P:+:$Q}end \"$@\""),
            [["run", "x", "y", "x y", "z", ":end", "a b", "c"]]
        );
    }

    #[test]
    fn quoted_text_and_heredocs_are_not_commands() {
        assert_eq!(commands("echo 'a && b' # c\ncat <<EOF\nrm x\nEOF"), [vec!["echo", "a && b"], vec!["cat"]]);
    }

    #[test]
    fn text_that_does_not_parse_is_split_into_words() {
        assert_eq!(commands("pip install x && fi"), [vec!["pip", "install", "x"], vec!["fi"]]);
        assert_eq!(commands(&"(".repeat(100_000)).len(), 1);
    }
}
