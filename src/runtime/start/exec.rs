//! `execve` and `execvp`: finding a program, its interpreter and its loader.

use super::user::User;
use super::{MAX_DEPTH, MAX_STEPS, StartFault, State, Walk};
use crate::base::path;
use crate::build::shell::{UNKNOWN, is_shell};
use crate::data::Launcher;
use crate::image::{File, Lookup};

/// The runtime mounts these along with the driver.
const HOST_PROGRAMS: [&str; 3] = ["nvidia-smi", "nvidia-cuda-mps-control", "nvidia-debugdump"];

impl<'a> Walk<'a> {
    /// What is running once `command` has handed over to its last program.
    pub(super) fn exec(&mut self, command: &[String], launch: State<'a>) -> State<'a> {
        let unknown = State { program: None, arguments: Vec::new(), ..launch };
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps > MAX_STEPS {
            return State { opaque: true, ..unknown };
        }
        let Some((name, arguments)) = command.split_first().filter(|(name, _)| !name.contains(UNKNOWN)) else {
            return unknown;
        };
        let Some((path, file)) = unknown.which(name, self.files) else {
            self.not_runnable(name, &unknown);
            return unknown;
        };
        self.depth += 1;
        let launch = self.run(path, file, arguments, unknown);
        self.depth -= 1;
        launch
    }

    fn run(&mut self, path: String, file: File<'a>, arguments: &[String], mut launch: State<'a>) -> State<'a> {
        let (name, shebang) = (path::name(&path), self.shebang(&path, file, &launch));
        if let Some(loader) =
            file.elf().and_then(|elf| elf.interpreter.as_ref()).filter(|loader| self.files.get(loader).is_none())
        {
            let (message, fix) = (
                format!("{path} needs the loader {loader}, which the image lacks"),
                "use a base image with the C library that it was built for",
            );
            self.fail(message, format!("exec {path}: no such file or directory"), fix, Some(file));
            return launch;
        }
        if let Some(launcher) = self.data.launchers.iter().find(|launcher| launcher.programs.matches(name)) {
            let command = self.unwrap(launcher, arguments, &mut launch);
            if let Some(pattern) = &launcher.sources {
                launch = self.after_drop_ins(&launch, pattern);
            }
            return self.exec(&command, launch);
        }
        if let Some(command) = self.activate_and_run(&path, arguments, &mut launch) {
            return self.exec(&command, launch);
        }
        if let Some(interpreter) = shebang {
            return self.exec(&[&interpreter, &[path][..], arguments].concat(), launch);
        }
        if file.elf().is_none()
            && file.unread().is_none()
            && self.depth == 1
            && !file.text().is_some_and(|text| text.starts_with("#!"))
        {
            let message = format!("{path} is neither a program nor a script that starts with #!");
            self.fail(
                message,
                format!("exec {path}: exec format error"),
                "make #!/bin/sh its very first bytes, with no byte order mark",
                Some(file),
            );
        }
        let is_shell = is_shell(name);
        launch = State { program: Some((path, file)), arguments: arguments.to_vec(), ..launch };
        if is_shell { self.shell(launch) } else { launch }
    }

    /// The interpreter and its one argument, as the kernel splits them.
    fn shebang(&mut self, path: &str, file: File<'a>, launch: &State<'a>) -> Option<Vec<String>> {
        let line = file.text()?.strip_prefix("#!")?.split('\n').next()?.trim_matches([' ', '\t']);
        let (interpreter, argument) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let is_env = path::name(interpreter) == "env";
        // Python ignores a carriage return among its options; as part of a name, nothing does.
        if line.ends_with('\r') && (argument.is_empty() || is_env || is_shell(interpreter)) {
            let symptom = if is_env {
                format!("env: '{}\\r': No such file or directory", argument.trim())
            } else {
                format!("exec {path}: no such file or directory")
            };
            let fix = "save it with LF line ends, and add `*.sh text eol=lf` to .gitattributes";
            self.fail(
                format!("{path} has Windows (CRLF) line ends, which break its #! line"),
                symptom,
                fix,
                Some(file),
            );
        } else if !file.can_read(&launch.user.identity) {
            let message = format!("user {} may not read the script {path} (mode {:o})", launch.user.name, file.mode());
            self.fail(message, format!("{path}: Permission denied"), &format!("RUN chmod a+rx {path}"), Some(file));
        } else if self.files.get(&path::join(&launch.cwd, interpreter)).is_none() {
            let message = format!("{path} asks for the interpreter {interpreter}, which the image lacks");
            self.fail(
                message,
                format!("exec {path}: no such file or directory"),
                "install the interpreter, or correct the #! line",
                Some(file),
            );
        }
        let words = [interpreter].into_iter().chain(argument.split_whitespace());
        Some(words.map(|word| word.trim_end_matches('\r').to_owned()).collect())
    }

    /// The command that a program such as `tini` or `env` goes on to run.
    fn unwrap(&self, launcher: &Launcher, arguments: &[String], launch: &mut State<'a>) -> Vec<String> {
        let (mut operands, mut rest) = (0, arguments);
        while let [word, after @ ..] = rest {
            if word.starts_with('-') {
                rest = after.get(usize::from(launcher.value_options.contains(word))..).unwrap_or_default();
                continue;
            }
            if let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.contains('/')) {
                launch.env.insert(name.into(), value.into());
            } else if operands == launcher.operands {
                break;
            } else {
                operands += 1;
                if let Some(user) = User::find(word, self.files).filter(|_| launcher.sets_user) {
                    launch.env.insert("HOME".into(), user.home.clone());
                    launch.user = user;
                }
            }
            rest = after;
        }
        rest.to_vec()
    }

    fn not_runnable(&mut self, name: &str, launch: &State<'a>) {
        let (user, denied) = (&launch.user.name, format!("exec: \"{name}\": permission denied"));
        for path in launch.candidates(name) {
            match self.files.look_up(&path, &launch.user.identity) {
                Lookup::Found(file) if file.is_dir() && !name.contains('/') => {}
                Lookup::Found(file) => {
                    let message = format!(
                        "user {user} may not run {path} (mode {:o}{})",
                        file.mode(),
                        if file.is_dir() { ", a folder" } else { "" }
                    );
                    return self.fail(message, denied, &format!("RUN chmod a+rx {path}"), Some(file));
                }
                Lookup::Denied(folder) if self.files.get(&path).is_some() => {
                    let message = format!(
                        "user {user} cannot reach {path}, because {} has mode {:o}",
                        folder.path(),
                        folder.mode()
                    );
                    return self.fail(
                        message,
                        denied,
                        "install it where every user can reach it, such as /opt",
                        Some(folder),
                    );
                }
                _ => {
                    if let Some((link, to)) = self.files.entry(&path).and_then(|link| Some((link, link.link()?))) {
                        let symptom = format!("exec: \"{name}\": no such file or directory");
                        return self.fail(
                            format!("{path} is a link to {to}, which does not exist"),
                            symptom,
                            "copy or install what it links to as well",
                            Some(link),
                        );
                    }
                }
            }
        }
        if HOST_PROGRAMS.contains(&path::name(name))
            || launch.opaque
            || launch.variable("PATH").is_some_and(|path| path.contains(UNKNOWN))
        {
            return;
        }
        if !name.contains('/') {
            let alternative = launch.which(&format!("{name}3"), self.files).map(|_| format!("start `{name}3` instead"));
            let (message, symptom) = (
                format!("the entry program `{name}` is not on PATH"),
                format!("exec: \"{name}\": executable file not found in $PATH"),
            );
            self.fail(message, symptom, &alternative.unwrap_or("install it, or add its folder to PATH".into()), None);
        } else if !self.may_be_mounted(&path::clean(&path::join(&launch.cwd, name))) {
            let symptom = format!("exec: \"{name}\": no such file or directory");
            self.fail(
                format!("the entry program {name} does not exist"),
                symptom,
                "copy it into the image, or correct the path",
                None,
            );
        }
    }

    /// Code often arrives in a volume: one that the image declares, or a folder that it leaves empty or out.
    fn may_be_mounted(&self, file: &str) -> bool {
        let is_system = ["/usr", "/bin", "/sbin"].iter().any(|dir| path::below(file, dir).is_some());
        let is_vacant = self.files.get(path::parent(file)).is_none_or(|folder| folder.children().next().is_none());
        self.volumes.iter().any(|volume| path::below(file, volume).is_some()) || (is_vacant && !is_system)
    }

    fn fail(&mut self, message: String, symptom: String, fix: &str, file: Option<File<'a>>) {
        if self.certain && self.fault.is_none() {
            self.fault = Some(StartFault { message, symptom, fix: fix.into(), file, doubt: None });
        }
    }
}
