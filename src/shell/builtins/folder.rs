//! The working folder.

use super::leading_letters;
use crate::base::path;
use crate::shell::filesystem::LastLink;
use crate::shell::{FileKind, Interpreter, OverlayEntry, Shell, ShellError, Status, Text};

const MAX_STACK: usize = 64;

/// `cd` and `pushd`.
pub fn enter(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let (letters, operands) = leading_letters(&words[1..]);
    let target = match operands.first() {
        None => shell.variables.value("HOME"),
        Some(dash) if dash.is("-") => shell.variables.value("OLDPWD"),
        Some(target) => Some(target.clone()),
    };
    let Some(target) = target else {
        return vec![shell.complain(1)];
    };
    let is_push = words[0].is("pushd");
    if is_push || operands.first().is_some_and(|operand| operand.is("-")) {
        shell.print(&Text::unknown(interpreter.cause("prints a folder's name")));
    }
    let mut entered = shell.clone();
    if is_push && entered.folder_stack.len() < MAX_STACK {
        entered.folder_stack.push(shell.folder.clone());
    }
    let folder = match interpreter.absolute(&target, &shell) {
        Ok(folder) => folder,
        Err(cause) => {
            entered.move_to(Text::unknown(cause.clone()));
            return vec![entered.with_status(Status::Unknown(cause))];
        }
    };
    let is_physical = letters.contains('P');
    let folder = if is_physical {
        folder
    } else {
        path::clean(&folder)
    };
    let found = interpreter.disk(&shell).resolve(&folder, LastLink::Follow);
    // The script may have put a file there, or nothing, and then the shell stays where it is.
    if let Some(OverlayEntry::Unknown(cause)) = shell.overlay.get(&found.path) {
        entered.move_to(Text::unknown(cause.clone()));
        return vec![entered.with_status(Status::Unknown(cause.clone()))];
    }
    entered.move_to(
        if is_physical {
            found.path.as_str()
        } else {
            folder.as_str()
        }
        .into(),
    );
    let error = ShellError::MissingFolder {
        at: interpreter.at(),
        path: folder,
    };
    match found.kind {
        FileKind::Folder | FileKind::Unknown => vec![entered.with_code(0)],
        FileKind::Missing if interpreter.files.may_appear(&found.path) => {
            let cause = interpreter.cause(format!("enters {}, which the image lacks", found.path));
            vec![entered.with_error(Status::Unknown(cause), error)]
        }
        _ => vec![shell.complain(1).with_error(Status::Failure, error)],
    }
}

pub fn popd(interpreter: &mut Interpreter<'_>, _: &[Text], mut shell: Shell) -> Vec<Shell> {
    let Some(folder) = shell.folder_stack.pop() else {
        return vec![shell.complain(1)];
    };
    shell.move_to(folder);
    shell.print(&Text::unknown(interpreter.cause("prints a folder's name")));
    vec![shell.with_code(0)]
}

pub fn pwd(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let mut folder = shell.folder.clone();
    if leading_letters(&words[1..]).0.contains('P') {
        folder = interpreter
            .real_path(&folder, &shell)
            .map_or_else(Text::unknown, Text::from);
    }
    shell.print_line(folder);
    vec![shell.with_code(0)]
}

impl Shell {
    fn move_to(&mut self, folder: Text) {
        let left = std::mem::replace(&mut self.folder, folder.clone());
        self.variables.export("OLDPWD", left);
        self.variables.set("PWD", folder);
    }
}
