//! Expands the words of `ENV`, `COPY`, `FROM` and the other instructions that no shell reads.

use super::Variables;
use super::files::BuildFiles;
use super::run::rendered;
use crate::shell::{Intercepted, Interpreter, Shell, System, Text};

/// The `ARG` and `ENV` values in force.
pub struct Scope(Variables);

impl Scope {
    pub fn new(variables: Variables) -> Self {
        Self(variables)
    }

    pub fn expand(&self, word: &str) -> String {
        let files = BuildFiles::default();
        let mut interpreter = Interpreter::new(&files, &NoCommands);
        let mut shell = Shell::new("/");
        for (name, value) in self
            .0
            .iter()
            .filter(|(name, _)| word.contains(name.as_str()) || *name == "HOME")
        {
            shell.variables.export(name, interpreter.literal(value));
        }
        let expanded = interpreter.expand_to_text(word, &mut shell);
        rendered(&expanded.unwrap_or_else(|_| {
            Text::unknown(interpreter.cause("needs a value that is not given"))
        }))
    }
}

/// A builder runs no command to expand a word.
struct NoCommands;

impl System for NoCommands {
    fn run(&self, interpreter: &mut Interpreter<'_>, _: &[Text], process: Shell) -> Vec<Shell> {
        vec![process.unknown_result(interpreter.cause("holds a command"))]
    }

    fn intercept(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        shell: Shell,
    ) -> Intercepted {
        Intercepted::Yes(self.run(interpreter, words, shell))
    }
}
