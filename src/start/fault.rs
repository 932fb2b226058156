//! The ways in which a container stops before its program runs, and the words for each.

use super::Program;
use super::image_files::ImageFiles;
use super::user::User;
use crate::base::{Doubt, path, without_group};
use crate::image::{File, FileTree, Lookup};
use crate::shell::{Files, ShellError, is_shell};

pub const PIPEFAIL: &str = "the option pipefail";

/// Why the container would stop before its program runs.
#[derive(Clone, PartialEq)]
pub struct StartFault<'a> {
    pub message: String,
    pub symptom: String,
    pub fix: String,
    pub file: Option<File<'a>>,
    /// It is in a health check, not in the container's own command.
    pub is_in_probe: bool,
    pub grounds: Grounds,
    /// Why the container may start after all.
    pub doubt: Option<Doubt>,
}

/// What a fault rests on. That matters where only some of an image's files are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grounds {
    AllFiles,
    ScriptText,
    /// There is no script at this path.
    AbsentScript(String),
}

impl<'a> StartFault<'a> {
    pub fn new(message: String, symptom: String, fix: impl Into<String>) -> Self {
        Self {
            message,
            symptom,
            fix: fix.into(),
            file: None,
            is_in_probe: false,
            grounds: Grounds::AllFiles,
            doubt: None,
        }
    }

    fn at(self, file: File<'a>) -> Self {
        Self {
            file: Some(file),
            ..self
        }
    }

    /// The same, met by a health check.
    pub fn in_probe(self) -> Self {
        let message = format!(
            "the health check can never pass: {}",
            self.message.replace("the entry program", "the program")
        );
        Self {
            message,
            is_in_probe: true,
            ..self
        }
    }

    pub fn doubted(mut self, why: impl Into<String>) -> Self {
        self.doubt.get_or_insert(Doubt::new(
            "the container's start",
            why,
            "start the container once to see",
        ));
        self
    }

    pub(super) fn no_such_user(user: &str) -> Self {
        Self::new(
            format!(
                "the container runs as `{user}`, which the image's /etc/passwd or /etc/group does not list"
            ),
            format!("unable to find user {user}: no matching entries in passwd file"),
            "create the user in the image, or give a numeric ID",
        )
    }

    /// Why the kubelet refuses a user under `runAsNonRoot`. It goes by the image's settings, and does not read /etc/passwd.
    pub fn may_be_root(user: &str) -> Option<Self> {
        let user = without_group(user);
        let (why, symptom) = match user.parse::<u32>() {
            Ok(1..) => return None,
            Err(_) if !user.is_empty() => (
                format!("its user `{user}` is a name and no number"),
                format!("image has non-numeric user ({user}), cannot verify user is non-root"),
            ),
            _ => (
                "it would run as root".into(),
                "image will run as root".into(),
            ),
        };
        Some(Self::new(
            format!("the container is refused, because it has runAsNonRoot and {why}"),
            format!("container has runAsNonRoot and {symptom}"),
            "give a user's number, as runAsUser in the pod or as USER in the image",
        ))
    }

    /// `alternative` is a program of nearly that name.
    pub(super) fn not_on_path(name: &str, alternative: Option<String>) -> Self {
        Self::new(
            format!("the entry program `{name}` is not on PATH"),
            format!("exec: \"{name}\": executable file not found in $PATH"),
            alternative.map_or("install it, or add its folder to PATH".into(), |other| {
                format!("start `{other}` instead")
            }),
        )
    }

    pub(super) fn no_such_program(name: &str) -> Self {
        Self::new(
            format!("the entry program {name} does not exist"),
            format!("exec: \"{name}\": no such file or directory"),
            "copy it into the image, or correct the path",
        )
    }

    pub(super) fn no_such_script(script: &str, files: &ImageFiles<'_>) -> Self {
        let mut fault = Self::new(
            format!("the script {script} does not exist"),
            format!("{script}: No such file or directory"),
            "copy it into the image, or correct the path",
        );
        fault.grounds = Grounds::AbsentScript(script.into());
        if files.may_appear(script) {
            fault.doubted(format!("{script} may come from a volume"))
        } else {
            fault
        }
    }

    /// What is wrong with the file at `path`, if there is one that `user` cannot run.
    pub(super) fn not_runnable(
        name: &str,
        path: &str,
        user: &User,
        files: &'a FileTree<'a>,
    ) -> Option<Self> {
        let denied = format!("exec: \"{name}\": permission denied");
        match files.look_up(path, &user.identity) {
            Lookup::Found(file) if file.is_dir() && !name.contains('/') => None,
            Lookup::Found(file) => {
                let kind = if file.is_dir() { ", a folder" } else { "" };
                let message = format!(
                    "user {} may not run {path} (mode {:o}{kind})",
                    user.name,
                    file.mode()
                );
                Some(Self::new(message, denied, format!("RUN chmod a+rx {path}")).at(file))
            }
            Lookup::Denied(folder) if files.get(path).is_some() => {
                let message = format!(
                    "user {} cannot reach {path}, because {} has mode {:o}",
                    user.name,
                    folder.path(),
                    folder.mode()
                );
                Some(
                    Self::new(
                        message,
                        denied,
                        "install it where every user can reach it, such as /opt",
                    )
                    .at(folder),
                )
            }
            _ => {
                let link = files.entry(path)?;
                let message = format!("{path} is a link to {}, which does not exist", link.link()?);
                let symptom = format!("exec: \"{name}\": no such file or directory");
                Some(
                    Self::new(message, symptom, "copy or install what it links to as well")
                        .at(link),
                )
            }
        }
    }

    pub(super) fn no_loader(program: &Program<'a>, files: &FileTree<'_>) -> Option<Self> {
        let loader = program
            .file
            .elf()?
            .interpreter
            .as_ref()
            .filter(|loader| files.get(loader).is_none())?;
        let fault = Self::new(
            format!(
                "{} needs the loader {loader}, which the image lacks",
                program.path
            ),
            format!("exec {}: no such file or directory", program.path),
            "use a base image with the C library that it was built for",
        );
        Some(fault.at(program.file))
    }

    pub(super) fn no_format(program: &Program<'a>) -> Self {
        let fault = Self::new(
            format!(
                "{} is neither a program nor a script that starts with #!",
                program.path
            ),
            format!("exec {}: exec format error", program.path),
            "make #!/bin/sh its very first bytes, with no byte order mark",
        );
        fault.at(program.file)
    }

    /// What is wrong with a script whose first line is `#!` and `line`.
    pub(super) fn in_script(
        script: &Program<'a>,
        line: &str,
        user: &User,
        files: &'a FileTree<'a>,
    ) -> Option<Self> {
        let Program { path, file } = script;
        let (interpreter, argument) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let is_env = path::name(interpreter) == "env";
        let has_several_words = argument.split_whitespace().count() > 1;
        let is_strict_shell = files
            .get(interpreter)
            .is_some_and(|shell| matches!(shell.name(), "bash" | "dash"));
        // `env -S` splits them itself.
        let is_plain_env = is_env && !argument.trim_start().starts_with('-');
        let not_found = format!("exec {path}: no such file or directory");
        // Python ignores a carriage return among its options; as part of a name, nothing does.
        let fault = if line.ends_with('\r')
            && (argument.is_empty() || is_env || is_shell(interpreter))
        {
            let fault = Self::new(
                format!("{path} has Windows (CRLF) line ends, which break its #! line"),
                if is_env {
                    format!("env: '{}\\r': No such file or directory", argument.trim())
                } else {
                    not_found
                },
                "save it with LF line ends, and add `*.sh text eol=lf` to .gitattributes",
            );
            Self {
                grounds: Grounds::ScriptText,
                ..fault
            }
        } else if has_several_words && (is_strict_shell || is_plain_env) {
            let fault = Self::new(
                format!("the #! line of {path} has several words, which Linux passes on as one"),
                if is_env {
                    format!("env: '{}': No such file or directory", argument.trim())
                } else {
                    format!("{interpreter}: invalid option")
                },
                "give the options with `set` on the next line",
            );
            Self {
                grounds: Grounds::ScriptText,
                ..fault
            }
        } else if !file.can_read(&user.identity) {
            Self::new(
                format!(
                    "user {} may not read the script {path} (mode {:o})",
                    user.name,
                    file.mode()
                ),
                format!("{path}: Permission denied"),
                format!("RUN chmod a+rx {path}"),
            )
        } else if interpreter.starts_with('/') && files.get(interpreter).is_none() {
            Self::new(
                format!("{path} asks for the interpreter {interpreter}, which the image lacks"),
                not_found,
                "install the interpreter, or correct the #! line",
            )
        } else {
            return None;
        };
        Some(fault.at(*file))
    }

    pub(super) fn unset_variable(at: &str, name: &str) -> Self {
        let fault = Self::new(
            format!("{at} stops because {name} is not set"),
            format!("{name}: unbound variable"),
            format!("write ${{{name}:-}} there, or set it with ENV"),
        );
        fault.doubted(format!("{name} may be given at run time"))
    }

    /// `None` for an error that a volume or a variable given at run time commonly explains.
    pub(super) fn from_shell(error: &ShellError, files: &ImageFiles<'a>) -> Option<Self> {
        match error {
            ShellError::MissingScript { path } => Some(Self::no_such_script(path, files)),
            ShellError::MissingFolder { at, path } if !files.may_appear(path) => Some(Self::new(
                format!("{at} enters {path}, which does not exist"),
                format!("cd: {path}: No such file or directory"),
                "create the folder, or correct the path",
            )),
            ShellError::NeedsBash { at, what } => Some(Self::new(
                format!("{at} uses {what}, which this image's sh (dash) does not have"),
                match what
                    .strip_prefix('`')
                    .and_then(|word| word.strip_suffix('`'))
                {
                    Some(word) if word.starts_with('$') => "sh: Bad substitution".into(),
                    Some(word) => format!("sh: 1: {word}: not found"),
                    None if what == PIPEFAIL => "set: Illegal option -o pipefail".into(),
                    None => "sh: Syntax error".into(),
                },
                if what == "`source`" {
                    "write `.` for `source`, or run it with bash"
                } else {
                    "run it with bash"
                },
            )),
            _ => None,
        }
    }
}
