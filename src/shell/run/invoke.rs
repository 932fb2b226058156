//! Starting a shell: its options, its start-up files and its script.

use std::rc::Rc;

use super::locate::DEFAULT_PATH;
use crate::base::path;
use crate::shell::builtins::set_options;
use crate::shell::filesystem::LastLink;
use crate::shell::variables::Contents;
use crate::shell::{
    Access, Cause, Dialect, FileKind, Flow, Interpreter, Shape, Shell, ShellError, Status, Text,
};

pub fn is_shell(program: &str) -> bool {
    matches!(
        path::name(program),
        "sh" | "bash" | "dash" | "ash" | "zsh" | "ksh"
    )
}

/// What a shell's command line asks for, besides the options that `set` has too.
#[derive(Default)]
struct CommandLine {
    /// The letters among `c`, `i`, `l` and `s`.
    modes: String,
    skips_profile: bool,
    skips_rc: bool,
    rc_file: Option<Text>,
    operands: Vec<Text>,
}

impl CommandLine {
    fn read(arguments: &[Text], shell: &mut Shell) -> Self {
        let mut line = Self::default();
        let mut rest = arguments;
        while let [option, after @ ..] = rest {
            rest = match option.known().unwrap_or_default() {
                "--" | "-" => {
                    rest = after;
                    break;
                }
                "--rcfile" | "--init-file" => {
                    line.rc_file = after.first().cloned();
                    after.get(1..).unwrap_or_default()
                }
                long if long.starts_with("--") => {
                    line.modes
                        .push_str(if long == "--login" { "l" } else { "" });
                    line.skips_profile |= long == "--noprofile";
                    line.skips_rc |= long == "--norc";
                    shell.switches.posix |= long == "--posix";
                    after
                }
                short if short.starts_with(['-', '+']) => {
                    line.modes
                        .extend(short.chars().filter(|letter| "cils".contains(*letter)));
                    set_options(short, after, &mut shell.switches)
                }
                _ => break,
            };
        }
        line.operands = rest.to_vec();
        line
    }

    fn reads_input(&self) -> bool {
        !self.modes.contains('c') && (self.operands.is_empty() || self.modes.contains('s'))
    }
}

impl Interpreter<'_> {
    /// Runs the shell at the path `program` in `process`, to its end.
    pub fn run_shell(
        &mut self,
        program: &str,
        dialect: Dialect,
        arguments: &[Text],
        process: Shell,
    ) -> Vec<Shell> {
        let mut shell = Shell {
            dialect,
            program: Some(program.into()),
            name: program.into(),
            ..process
        };
        let line = CommandLine::read(arguments, &mut shell);
        shell.switches.posix |= path::name(program) == "sh";
        shell.switches.login = line.modes.contains('l');
        shell.switches.interactive =
            line.modes.contains('i') || (line.reads_input() && shell.input.is_none());
        self.set_own_variables(&mut shell);
        let skipped = if line.reads_input() {
            0
        } else {
            1 + usize::from(line.modes.contains('c'))
        };
        if let Some(name) = skipped
            .checked_sub(1)
            .and_then(|index| line.operands.get(index))
        {
            shell.name = name.clone();
        }
        shell.arguments = Rc::new(line.operands.get(skipped..).unwrap_or_default().to_vec());

        let was_tested = std::mem::take(&mut self.is_tested);
        let loops = std::mem::take(&mut self.loops);
        let calls = std::mem::take(&mut self.calls);
        let shells = self.start_up(&line, shell);
        let mut shells = self.then(shells, |this, shell| {
            this.run_commands(&line, shell.with_code(0))
        });
        self.is_tested = was_tested;
        self.loops = loops;
        self.calls = calls;
        for shell in shells.iter_mut().filter(|shell| !shell.has_ended()) {
            shell.flow = Flow::Exit;
        }
        shells
    }

    fn set_own_variables(&self, shell: &mut Shell) {
        let variables = &mut shell.variables;
        variables.export("PWD", shell.folder.clone());
        variables.set("IFS", " \t\n");
        variables.set("OPTIND", "1");
        if variables.value("PATH").is_none() {
            variables.set("PATH", DEFAULT_PATH);
        }
        if shell.switches.interactive || shell.dialect == Dialect::Dash {
            variables.set("PS1", variables.value("PS1").unwrap_or("$ ".into()));
        } else {
            variables.unset("PS1");
        }
        if shell.dialect != Dialect::Bash {
            shell.functions = Rc::default();
            return;
        }
        let mut version = Text::shaped(Cause::new("a script asks for bash's version"), Shape::Word);
        version.push_str("-release");
        variables.set("BASH_VERSION", version);
        variables.set("BASH", shell.program.as_deref().unwrap_or_default());
        variables.set("OSTYPE", "linux-gnu");
        variables.set("UID", shell.account.uid.to_string());
        variables.set("EUID", shell.account.uid.to_string());
        if *variables.contents("SHELL") == Contents::Unset {
            variables.set("SHELL", "/bin/bash");
        }
    }

    /// Reads the start-up files. Debian's bash and those made from it also read /etc/bash.bashrc.
    fn start_up(&mut self, line: &CommandLine, mut shell: Shell) -> Vec<Shell> {
        let switches = shell.switches;
        let is_bash = shell.dialect == Dialect::Bash && !switches.posix;
        // `-e` and `-u` take effect only after the start-up files.
        shell.switches.errexit = false;
        shell.switches.nounset = false;
        let mut shells = vec![shell];
        if switches.login && !line.skips_profile {
            let own: &[&str] = if is_bash {
                &["~/.bash_profile", "~/.bash_login", "~/.profile"]
            } else {
                &["~/.profile"]
            };
            shells = self.then(shells, |this, shell| this.read_system_profile(shell));
            shells = self.then(shells, |this, shell| this.read_first_of(own, shell));
        }
        if is_bash && switches.interactive && !switches.login && !line.skips_rc {
            let own = line
                .rc_file
                .as_ref()
                .and_then(Text::known)
                .unwrap_or("~/.bashrc");
            shells = self.then(shells, |this, shell| {
                this.read_first_of(&["/etc/bash.bashrc"], shell)
            });
            shells = self.then(shells, |this, shell| this.read_first_of(&[own], shell));
        }
        if is_bash != switches.interactive {
            let variable = if is_bash { "BASH_ENV" } else { "ENV" };
            shells = self.then(shells, |this, shell| {
                this.read_file_named_by(variable, shell)
            });
        }
        for shell in &mut shells {
            shell.switches.errexit |= switches.errexit;
            shell.switches.nounset |= switches.nounset;
        }
        shells
    }

    /// Every distribution's /etc/profile reads /etc/profile.d, so that is read even where the file is not in sight.
    fn read_system_profile(&mut self, shell: Shell) -> Vec<Shell> {
        if self
            .disk(&shell)
            .resolve("/etc/profile", LastLink::Follow)
            .kind
            != FileKind::Missing
        {
            return self.read_first_of(&["/etc/profile"], shell);
        }
        self.run_text(
            r#"for i in /etc/profile.d/*.sh; do if [ -r "$i" ]; then . "$i"; fi; done; unset i"#,
            shell,
        )
    }

    fn read_file_named_by(&mut self, variable: &str, shell: Shell) -> Vec<Shell> {
        let Some(value) = shell.variables.value(variable) else {
            return vec![shell];
        };
        match value.require() {
            Ok(file) => self.read_first_of(&[file], shell),
            // `ENV` more often says "production" than it names a file.
            Err(_) if variable == "ENV" => vec![shell],
            Err(cause) => vec![shell.become_opaque(cause)],
        }
    }

    /// Sources the first of these files that exists. Their names are expanded.
    fn read_first_of(&mut self, files: &[&str], mut shell: Shell) -> Vec<Shell> {
        for file in files {
            let Ok(file) = self.expand_to_text(file, &mut shell) else {
                continue;
            };
            let Ok(found) = self.locate(&file, LastLink::Follow, &shell) else {
                continue;
            };
            let is_readable = self
                .disk(&shell)
                .permits(&found.path, &shell.account, Access::Read);
            if matches!(found.kind, FileKind::File { .. }) && is_readable {
                return self.source_file(&file, shell);
            }
        }
        vec![shell]
    }

    fn run_commands(&mut self, line: &CommandLine, mut shell: Shell) -> Vec<Shell> {
        let commands = match line.operands.first() {
            Some(text) if line.modes.contains('c') => text.clone(),
            Some(file) if !line.reads_input() => return self.run_script_file(file, shell),
            _ => match shell.input.replace(Text::default()) {
                Some(text) => text,
                None => return vec![shell.with_flow(Flow::Endless)],
            },
        };
        match self.commands_in(&commands) {
            Ok(text) => self.run_text(&text, shell),
            Err(cause) => vec![shell.with_flow(Flow::Lost(cause))],
        }
    }

    fn run_script_file(&mut self, file: &Text, shell: Shell) -> Vec<Shell> {
        let mut file = file.clone();
        // Bash looks along PATH for a script that is not in the folder.
        if self.read_file(&file, &shell).is_none() && shell.dialect != Dialect::Dash {
            file = self
                .search_path(file.known_start(), Access::Read, &shell)
                .found
                .map_or(file, Text::from);
        }
        let Some(text) = self.read_file(&file, &shell) else {
            let path = path::clean(&self.absolute(&file, &shell).unwrap_or_default());
            let status = if self.files.may_appear(&path) {
                Status::Unknown(self.cause(format!("runs {path}, which the image lacks")))
            } else {
                Status::Failure
            };
            return vec![
                shell
                    .complain(127)
                    .with_error(status, ShellError::MissingScript { path }),
            ];
        };
        match self.commands_in(&text) {
            Ok(text) => self.run_file(file.known_start(), &text, shell),
            Err(cause) => vec![shell.with_flow(Flow::Lost(cause))],
        }
    }
}
