//! Redirections, heredocs, and the writing of files.

use brush_parser::ast::{self, IoFileRedirectKind as Operator, IoFileRedirectTarget, IoRedirect};

use crate::base::path;
use crate::shell::expand::Expanded;
use crate::shell::filesystem::LastLink;
use crate::shell::{
    Access, Cause, Dialect, FileKind, Interpreter, Job, OverlayEntry, Shell, Status, Text,
};

/// The file through which a command reads `<(...)`.
const SUBSTITUTED_FILE: &str = "/dev/substituted";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    Replace,
    Append,
}

#[derive(Clone, Default, PartialEq)]
enum Sink {
    #[default]
    Unchanged,
    /// Nothing reads it.
    Discarded,
    /// A descriptor that may lead back to whatever reads the output.
    Descriptor,
    File(Text),
}

#[derive(Default)]
struct Streams {
    input: Option<Text>,
    output: Sink,
    errors_join_output: Option<bool>,
    /// A file could not be opened, so the command does not run.
    has_failed: bool,
}

impl Interpreter<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[&IoRedirect],
        mut shell: Shell,
        run: impl FnOnce(&mut Self, Shell) -> Vec<Shell>,
    ) -> Vec<Shell> {
        if !shell.is_running() {
            return vec![shell];
        }
        if redirects.is_empty() {
            return run(self, shell);
        }
        let streams = match self.open_all(redirects, &mut shell) {
            Ok(streams) if streams.has_failed => {
                return vec![shell.complain(1).with_status(Status::Failure)];
            }
            Ok(streams) => streams,
            Err(stop) => return vec![stop.apply(shell)],
        };
        let outer = shell.clone();
        connect(&streams, &mut shell);
        let mut shells = run(self, shell);
        for shell in &mut shells {
            self.disconnect(&streams, &outer, shell);
        }
        shells
    }

    /// `exec` with nothing but redirections. What goes to a file from then on is not followed.
    pub(super) fn redirect_for_good(
        &mut self,
        redirects: &[&IoRedirect],
        mut shell: Shell,
    ) -> Shell {
        let streams = match self.open_all(redirects, &mut shell) {
            Ok(streams) => streams,
            Err(stop) => return stop.apply(shell),
        };
        let unknown = Text::unknown(self.cause("redirects all further output"));
        if let Sink::File(file) = &streams.output {
            self.write_file(file, &unknown, WriteMode::Append, &mut shell);
        }
        if streams.output != Sink::Unchanged {
            shell.print(&unknown);
        }
        shell.input = streams.input.or(shell.input);
        shell.with_code(0)
    }

    fn disconnect(&mut self, streams: &Streams, outer: &Shell, shell: &mut Shell) {
        shell.errors_join_output = outer.errors_join_output;
        if streams.input.is_some() {
            shell.input = outer.input.clone();
        }
        if streams.output == Sink::Unchanged {
            return;
        }
        let printed =
            std::mem::replace(&mut shell.output, outer.output.clone()).unwrap_or_default();
        match &streams.output {
            Sink::File(file) => self.write_file(file, &printed, WriteMode::Append, shell),
            Sink::Descriptor => {
                shell.print(&Text::unknown(self.cause("writes to another descriptor")))
            }
            Sink::Unchanged | Sink::Discarded => {}
        }
    }

    fn open_all(&mut self, redirects: &[&IoRedirect], shell: &mut Shell) -> Expanded<Streams> {
        let mut streams = Streams::default();
        for redirect in redirects {
            self.open(redirect, &mut streams, shell)?;
        }
        Ok(streams)
    }

    fn open(
        &mut self,
        redirect: &IoRedirect,
        streams: &mut Streams,
        shell: &mut Shell,
    ) -> Expanded<()> {
        match redirect {
            IoRedirect::HereDocument(None | Some(0), heredoc) if heredoc.requires_expansion => {
                let variables = shell.variables.clone();
                streams.input = Some(self.expand_heredoc(&heredoc.doc.value, shell)?);
                // Bash expands it in the child, so what it assigns is lost.
                if shell.dialect != Dialect::Dash {
                    shell.variables = variables;
                }
            }
            IoRedirect::HereDocument(None | Some(0), heredoc) => {
                streams.input = Some(self.literal(&heredoc.doc.value))
            }
            IoRedirect::HereString(None | Some(0), word) => {
                let mut text = self.expand_to_text(&word.value, shell)?;
                text.push_str("\n");
                streams.input = Some(text);
            }
            IoRedirect::HereDocument(..) | IoRedirect::HereString(..) => {}
            IoRedirect::OutputAndError(word, appends) => {
                let file = self.expand_to_text(&word.value, shell)?;
                let mode = if *appends {
                    WriteMode::Append
                } else {
                    WriteMode::Replace
                };
                streams.output = self.open_output(file, mode, shell);
                streams.errors_join_output = Some(true);
            }
            IoRedirect::File(descriptor, operator, target) => {
                let target = match target {
                    IoFileRedirectTarget::Filename(word)
                    | IoFileRedirectTarget::Duplicate(word) => {
                        self.expand_to_text(&word.value, shell)?
                    }
                    IoFileRedirectTarget::Fd(number) => number.to_string().into(),
                    IoFileRedirectTarget::ProcessSubstitution(kind, subshell) => {
                        self.substitute_process(kind, &subshell.list, shell).into()
                    }
                };
                self.open_file(*descriptor, operator, target, streams, shell);
            }
        }
        Ok(())
    }

    fn open_file(
        &mut self,
        descriptor: Option<i32>,
        operator: &Operator,
        target: Text,
        streams: &mut Streams,
        shell: &mut Shell,
    ) {
        let sink = match operator {
            Operator::Read | Operator::ReadAndWrite | Operator::DuplicateInput
                if descriptor.unwrap_or(0) != 0 =>
            {
                return;
            }
            Operator::Read | Operator::ReadAndWrite => {
                streams.input = self.read_file(&target, shell);
                streams.has_failed |= streams.input.is_none();
                return;
            }
            Operator::DuplicateInput => {
                streams.input = Some(Text::unknown(self.cause("reads another descriptor")));
                return;
            }
            Operator::Write | Operator::Clobber => {
                self.open_output(target, WriteMode::Replace, shell)
            }
            Operator::Append => self.open_output(target, WriteMode::Append, shell),
            Operator::DuplicateOutput if target.is("1") => Sink::Unchanged,
            Operator::DuplicateOutput if target.is("2") => {
                self.open_output("/dev/stderr".into(), WriteMode::Append, shell)
            }
            Operator::DuplicateOutput => Sink::Descriptor,
        };
        match descriptor.unwrap_or(1) {
            1 if sink != Sink::Unchanged => streams.output = sink,
            2 => {
                if let Sink::File(file) = &sink {
                    let messages = Text::unknown(self.cause("writes error messages"));
                    self.write_file(file, &messages, WriteMode::Append, shell);
                }
                streams.errors_join_output = Some(sink == Sink::Unchanged);
            }
            _ => {}
        }
    }

    fn open_output(&mut self, file: Text, mode: WriteMode, shell: &mut Shell) -> Sink {
        match file.known() {
            Some("/dev/stdout") => Sink::Unchanged,
            Some("/dev/stderr") if shell.errors_join_output => Sink::Descriptor,
            Some(device) if device.starts_with("/dev/") || device.starts_with("/proc/") => {
                Sink::Discarded
            }
            _ => {
                self.write_file(&file, &Text::default(), mode, shell);
                Sink::File(file)
            }
        }
    }

    /// Runs the commands of `<(...)` or `>(...)`, and gives the path that stands for them.
    pub(super) fn substitute_process(
        &mut self,
        kind: &ast::ProcessSubstitutionKind,
        list: &ast::CompoundList,
        shell: &mut Shell,
    ) -> &'static str {
        if matches!(kind, ast::ProcessSubstitutionKind::Write) {
            return "/dev/null";
        }
        let is_second = self.has_substituted_process;
        let child = self.capture(shell, Job::Substituted, |this, child| {
            this.list(list, vec![child])
        });
        let mut text = child.output.unwrap_or_default();
        if is_second {
            text = Text::unknown(self.cause("reads several commands at once"));
        }
        self.has_substituted_process = true;
        shell.overlay = child.overlay;
        shell.overlay.write(
            SUBSTITUTED_FILE,
            OverlayEntry::File {
                text,
                is_executable: false,
            },
        );
        SUBSTITUTED_FILE
    }

    /// Writes a file, unless its name is unknown or the account may not.
    pub fn write_file(&mut self, file: &Text, more: &Text, mode: WriteMode, shell: &mut Shell) {
        let Ok(target) = self.locate(file, LastLink::Follow, shell) else {
            return;
        };
        if target.kind == FileKind::Folder || target.path.starts_with("/dev/") {
            return;
        }
        let disk = self.disk(shell);
        let exists = matches!(target.kind, FileKind::File { .. });
        let is_executable = exists && disk.permits(&target.path, &shell.account, Access::Execute);
        let mut text = match mode {
            WriteMode::Append => self.read_file(file, shell).unwrap_or_default(),
            WriteMode::Replace => Text::default(),
        };
        text.push(more);
        if self.spend(text.size()).is_ok() {
            let _ = self.change_file(
                &target.path,
                OverlayEntry::File {
                    text,
                    is_executable,
                },
                shell,
            );
        }
    }

    /// Puts something at a real path. Fails where only a volume or another account would let that work.
    pub fn change_file(
        &self,
        file: &str,
        written: OverlayEntry,
        shell: &mut Shell,
    ) -> Result<(), Cause> {
        let disk = self.disk(shell);
        let folder = disk.resolve(path::parent(file), LastLink::Follow);
        let is_rewritten = matches!(written, OverlayEntry::File { .. })
            && matches!(
                disk.resolve(file, LastLink::Keep).kind,
                FileKind::File { .. }
            );
        let guard = if is_rewritten { file } else { &folder.path };
        let is_allowed = match folder.kind {
            FileKind::Folder => disk.permits(guard, &shell.account, Access::Write),
            FileKind::Unknown => true,
            FileKind::Missing => self.files.may_appear(&folder.path),
            _ => false,
        };
        if !is_allowed || file == "/" {
            return Err(self.cause(format!("writes {file}, which may fail")));
        }
        shell.overlay.write(file, written);
        Ok(())
    }
}

fn connect(streams: &Streams, shell: &mut Shell) {
    if streams.input.is_some() {
        shell.input = streams.input.clone();
    }
    match streams.output {
        Sink::Unchanged => {}
        Sink::Discarded | Sink::Descriptor => shell.output = None,
        Sink::File(_) => shell.output = Some(Text::default()),
    }
    let still_joined = shell.errors_join_output && streams.output == Sink::Unchanged;
    shell.errors_join_output = streams.errors_join_output.unwrap_or(still_joined);
}
