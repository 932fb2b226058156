//! The builtins that decide what runs next.

use std::rc::Rc;

use crate::base::path;
use crate::shell::{
    Access, Dialect, Flow, Intercepted, Interpreter, Shell, ShellError, Status, Text,
};

pub fn source(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let operands = if words.get(1).is_some_and(|word| word.is("--")) {
        &words[2..]
    } else {
        &words[1..]
    };
    let Some((name, arguments)) = operands.split_first() else {
        return vec![shell.complain(2)];
    };
    let file = interpreter.sourced_path(name, &shell);
    if arguments.is_empty() || shell.dialect == Dialect::Dash {
        return interpreter.source_file(&file, shell);
    }
    let outer = std::mem::replace(&mut shell.arguments, Rc::new(arguments.to_vec()));
    let mut shells = interpreter.source_file(&file, shell);
    for shell in shells.iter_mut().filter(|shell| !shell.has_ended()) {
        shell.arguments = Rc::clone(&outer);
    }
    shells
}

impl Interpreter<'_> {
    /// The file that `source name` reads: one along `PATH`, or else the one in the folder.
    pub fn sourced_path(&self, name: &Text, shell: &Shell) -> Text {
        let found = name
            .known()
            .and_then(|name| self.search_path(name, Access::Read, shell).found);
        found.map_or_else(|| name.clone(), Text::from)
    }

    /// Runs a file in this shell.
    pub fn source_file(&mut self, file: &Text, shell: Shell) -> Vec<Shell> {
        let system = self.system;
        let shell = match system.intercept_source(self, file, shell) {
            Intercepted::Yes(shells) => return shells,
            Intercepted::No(shell) => *shell,
        };
        self.source_as_written(file, shell)
    }

    /// The same, without asking the system.
    pub fn source_as_written(&mut self, file: &Text, shell: Shell) -> Vec<Shell> {
        let Some(text) = self.read_file(file, &shell) else {
            return self.source_missing(file, shell);
        };
        let text = match self.commands_in(&text) {
            Ok(text) => text,
            Err(cause) => return vec![shell.become_opaque(cause)],
        };
        let was_tested = self.is_tested;
        self.is_tested &= shell.dialect != Dialect::Dash;
        let depth = shell.variables.depth();
        let mut shells = self.step(shell, |this, shell| {
            this.run_file(file.known_start(), &text, shell)
        });
        self.is_tested = was_tested;
        for shell in &mut shells {
            match shell.flow.clone() {
                Flow::Return => shell.flow = Flow::Next,
                Flow::Lost(cause) if shell.variables.depth() == depth && self.has_steps_left() => {
                    *shell = shell.clone().with_flow(Flow::Next).become_opaque(cause);
                }
                _ => {}
            }
        }
        shells
    }

    fn source_missing(&mut self, file: &Text, shell: Shell) -> Vec<Shell> {
        let path = path::clean(&self.absolute(file, &shell).unwrap_or_default());
        let is_fatal = shell.dialect == Dialect::Dash || shell.switches.posix;
        let flow = if is_fatal && !shell.switches.interactive {
            Flow::Exit
        } else {
            Flow::Next
        };
        let error = ShellError::MissingScript { path: path.clone() };
        let failed = shell
            .clone()
            .complain(1)
            .with_error(Status::Failure, error)
            .with_flow(flow);
        if !self.files.may_appear(&path) {
            return vec![failed];
        }
        let cause = self.cause(format!("reads {path}, which the image lacks"));
        vec![
            failed.decided(&cause, false),
            shell
                .decided(&cause, true)
                .become_opaque(cause)
                .with_code(0),
        ]
    }
}

pub fn eval(interpreter: &mut Interpreter<'_>, words: &[Text], shell: Shell) -> Vec<Shell> {
    match interpreter.commands_in(&Text::join(&words[1..], " ")) {
        Ok(text) => interpreter.run_text(&text, shell),
        Err(cause) => vec![shell.become_opaque(cause)],
    }
}

pub fn exec(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let mut command = &words[1..];
    while let [option, rest @ ..] = command
        && option.known_start().starts_with('-')
        && (shell.dialect != Dialect::Dash || option.is("--"))
    {
        if option.known_start().contains('c') {
            shell.variables = Default::default();
        }
        command = rest
            .get(usize::from(option.known_end().ends_with('a'))..)
            .unwrap_or_default();
        if option.is("--") {
            break;
        }
    }
    if command.is_empty() {
        return vec![shell.with_code(0)];
    }
    let mut shells = Vec::new();
    if let [only] = command
        && let Some(cause) = only.splitting()
        && only.is_empty().is_err()
    {
        shells.push(shell.clone().decided(cause, false).with_code(0));
    }
    for mut process in interpreter.run_program(command, shell) {
        if !process.has_ended() {
            process.flow = Flow::Exit;
        }
        shells.push(process);
    }
    shells
}

/// `exit` and `return`.
pub fn leave(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    match words.get(1).map(Text::require) {
        None => {}
        Some(Ok(code)) => shell.set_status(Status::Known(
            code.parse::<i64>().map_or(2, |code| code as u8),
        )),
        Some(Err(_))
            if shell.status.is_failure()
                && words[1].cause() == Some(&interpreter.failed_status()) => {}
        Some(Err(cause)) => shell.set_status(Status::Unknown(cause)),
    }
    vec![shell.with_flow(if words[0].is("exit") {
        Flow::Exit
    } else {
        Flow::Return
    })]
}

/// `break` and `continue`.
pub fn jump(interpreter: &mut Interpreter<'_>, words: &[Text], shell: Shell) -> Vec<Shell> {
    let count = words
        .get(1)
        .and_then(Text::known)
        .and_then(|count| count.parse().ok())
        .unwrap_or(1);
    let flow = match interpreter.loops.min(count) {
        0 => Flow::Next,
        count if words[0].is("break") => Flow::Break(count),
        count => Flow::Continue(count),
    };
    vec![shell.with_code(0).with_flow(flow)]
}
