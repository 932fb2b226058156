//! The small programs that scripts use along the way.

mod arguments;
mod change;
mod filters;
mod find;
mod grep;
mod query;
mod sed;

use self::arguments::ToolArguments;
use super::builtins;
use super::text::require_all;
use super::{Cause, Dialect, Interpreter, Shell, Status, Text};
use crate::base::path;

/// Programs that every image with a shell has, and that scripts use along the way.
const STANDARD: &str = "[ arch awk base64 basename cat chgrp chmod chown cp cut date dd df dirname du echo egrep expr false fgrep \
    find getconf getent grep groups head hostname id install kill ldd ln locale logger ls md5sum mesg mkdir mkfifo mktemp mv \
    nproc od paste printenv printf pwd readlink realpath rm rmdir sed seq sha256sum sleep sort stat stty sync tac tail tee \
    test touch tput tr true tty uname uniq wc which whoami xargs yes";

pub fn is_standard_tool(name: &str) -> bool {
    STANDARD.split(' ').any(|standard| standard == name)
}

/// Why a tool's result is not known.
enum Unmodelled {
    /// It is used in a way that the model lacks.
    Usage,
    Input(Cause),
}

impl From<Cause> for Unmodelled {
    fn from(cause: Cause) -> Self {
        Self::Input(cause)
    }
}

/// One run of a tool. It gives its exit status, and prints only once it cannot fail to be modelled.
struct ToolRun<'r, 'a> {
    interpreter: &'r mut Interpreter<'a>,
    shell: &'r mut Shell,
    name: &'r str,
    arguments: &'r [Text],
}

type Modelled<T = u8> = Result<T, Unmodelled>;

impl Interpreter<'_> {
    /// Runs a program for which [`is_standard_tool`] holds.
    pub fn run_tool(&mut self, words: &[Text], mut process: Shell) -> Vec<Shell> {
        let name = path::name(words[0].known_end());
        if let Some(builtin) = builtins::find(name, Dialect::Bash) {
            let words = [&[name.into()], &words[1..]].concat();
            return builtin(
                self,
                &words,
                Shell {
                    dialect: Dialect::Bash,
                    ..process
                },
            );
        }
        let result = ToolRun {
            interpreter: self,
            shell: &mut process,
            name,
            arguments: &words[1..],
        }
        .run();
        vec![match result {
            Ok(0) => process.with_code(0),
            Ok(1) if name.ends_with("grep") => process.with_code(1),
            Ok(_) => process.complain(1).with_status(Status::Failure),
            Err(Unmodelled::Input(cause)) => process.unknown_result(cause),
            Err(Unmodelled::Usage) => process.unknown_result(self.cause(format!("runs `{name}`"))),
        }]
    }
}

impl<'r> ToolRun<'r, '_> {
    fn run(&mut self) -> Modelled {
        match self.name {
            "sleep" | "sync" => Ok(0),
            "basename" => self.basename(),
            "dirname" => self.dirname(),
            "readlink" | "realpath" => self.real_path(),
            "which" => self.which(),
            "id" | "whoami" => self.id(),
            "uname" | "arch" => self.uname(),
            "printenv" => self.printenv(),
            "seq" => self.seq(),
            "ls" => self.ls(),
            "find" => self.find(),
            "cat" => self.cat(),
            "head" | "tail" => self.head_or_tail(),
            "tr" => self.tr(),
            "cut" => self.cut(),
            "sort" | "uniq" | "tac" => self.reorder(),
            "wc" => self.wc(),
            "paste" => self.paste(),
            "xargs" => self.xargs(),
            "grep" | "egrep" | "fgrep" => self.grep(),
            "sed" => self.sed(),
            "tee" => self.tee(),
            "ln" => self.ln(),
            "mkdir" => self.mkdir(),
            "touch" => self.touch(),
            "rm" => self.rm(),
            "cp" | "mv" => self.copy(),
            "chmod" => self.chmod(),
            _ => Err(Unmodelled::Usage),
        }
    }

    /// Reads the options. `letters` has those that the model knows, with a colon after each that takes a value.
    fn options(&self, letters: &str) -> Modelled<ToolArguments> {
        ToolArguments::parse(self.arguments, letters)
    }

    fn known_arguments(&self) -> Modelled<Vec<&'r str>> {
        Ok(require_all(self.arguments)?)
    }

    /// The text of these files, or else standard input. `None` if one is missing.
    fn contents(&mut self, files: &[Text]) -> Modelled<Option<Text>> {
        let mut all = Text::default();
        if files.is_empty() || files[0].is("-") {
            all = self.interpreter.input(self.shell);
            self.shell.input = self.shell.input.take().and(Some(Text::default()));
        }
        for file in files.iter().filter(|file| !file.is("-")) {
            match self.interpreter.read_file(file, self.shell) {
                Some(text) => all.push(&text),
                None if files.len() == 1 => return Ok(None),
                None => return Err(Unmodelled::Usage),
            }
            self.interpreter.spend(all.size())?;
        }
        self.interpreter.spend(all.size() * 4)?;
        Ok(Some(all))
    }

    /// Prints what `change` makes of the input.
    fn filter(&mut self, files: &[Text], change: impl FnOnce(&str) -> Option<String>) -> Modelled {
        let Some(input) = self.contents(files)? else {
            return Ok(2);
        };
        let output = change(&self.interpreter.spelled(&input)?).ok_or(Unmodelled::Usage)?;
        self.shell.print(&self.interpreter.literal(&output));
        Ok(0)
    }

    fn print_lines(&mut self, lines: impl IntoIterator<Item = String>) -> Modelled {
        for line in lines {
            self.shell.print_line(line);
        }
        Ok(0)
    }
}

/// Lines without their ends. A carriage return is part of its line.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_terminator('\n')
}

fn unlines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for line in lines {
        text.extend([line.as_ref(), "\n"]);
    }
    text
}
