//! The builtins that say what a name means.

use super::{find, leading_letters};
use crate::shell::{Access, Cause, Interpreter, Shell, Status, Text, is_standard_tool};

enum Meaning {
    Function,
    Builtin,
    Program(Text),
}

/// `command` and `builtin`.
pub fn command(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let (letters, operands) = leading_letters(&words[1..]);
    let Some(name) = operands.first() else {
        return vec![shell.with_code(0)];
    };
    if !letters.contains(['v', 'V']) {
        return interpreter.step(shell, |this, shell| {
            this.builtin_or_program(operands, shell)
        });
    }
    match interpreter.meaning(name, &shell) {
        Ok(Some(Meaning::Program(path))) => shell.print_line(path),
        Ok(Some(_)) => shell.print_line(name.clone()),
        Ok(None) => return vec![shell.with_status(Status::Failure)],
        Err(cause) => return vec![shell.unknown_result(cause)],
    }
    vec![shell.with_code(0)]
}

/// `type` and `hash`.
pub fn describe(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let (letters, names) = leading_letters(&words[1..]);
    for name in names {
        let meaning = match letters.as_str() {
            "P" => interpreter
                .program_path(name, &shell)
                .map(|path| path.map(Meaning::Program)),
            _ => interpreter.meaning(name, &shell),
        };
        match (meaning, letters.as_str()) {
            (Err(cause), _) => return vec![shell.unknown_result(cause)],
            (Ok(None), _) => {
                return vec![shell.complain(1).with_status(Status::Failure)];
            }
            _ if words[0].is("hash") => {}
            (Ok(Some(Meaning::Function)), "t") => shell.print_line("function"),
            (Ok(Some(Meaning::Builtin)), "t") => shell.print_line("builtin"),
            (Ok(Some(Meaning::Program(_))), "t") => shell.print_line("file"),
            (Ok(Some(Meaning::Program(path))), "p" | "P") => shell.print_line(path),
            (Ok(Some(_)), "p") => {}
            (Ok(Some(_)), _) => shell.print(&Text::unknown(
                interpreter.cause("reads what `type` prints"),
            )),
        }
    }
    vec![shell.with_code(0)]
}

impl Interpreter<'_> {
    fn meaning(&self, name: &Text, shell: &Shell) -> Result<Option<Meaning>, Cause> {
        if shell.functions.contains_key(name.require()?) {
            return Ok(Some(Meaning::Function));
        }
        if find(name.require()?, shell.dialect).is_some() {
            return Ok(Some(Meaning::Builtin));
        }
        Ok(self.program_path(name, shell)?.map(Meaning::Program))
    }

    /// The path that `which` prints.
    pub fn program_path(&self, name: &Text, shell: &Shell) -> Result<Option<Text>, Cause> {
        let name = name.require()?;
        let search = self.search_path(name, Access::Execute, shell);
        match (search.found, search.doubt.or(shell.opaque.clone())) {
            (Some(_), Some(cause)) if shell.opaque.is_none() => Ok(Some(Text::unknown(cause))),
            (Some(path), _) => Ok(Some(path.into())),
            (None, Some(cause)) => Err(cause),
            (None, None) if is_standard_tool(name) => Ok(Some(format!("/usr/bin/{name}").into())),
            (None, None) => Ok(None),
        }
    }
}
