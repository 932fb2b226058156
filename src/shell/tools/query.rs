//! Tools that print something about a path, the user or the machine.

use super::{Modelled, ToolRun, Unmodelled};
use crate::base::path;
use crate::shell::filesystem::LastLink;
use crate::shell::text::require_all;
use crate::shell::{FileKind, Text};

const MAX_NUMBERS: usize = 4096;

impl ToolRun<'_, '_> {
    pub(super) fn basename(&mut self) -> Modelled {
        let operands = self.options("")?.operands;
        let (file, suffix) = match require_all(&operands)?[..] {
            [file] => (file, ""),
            [file, suffix] => (file, suffix),
            _ => return Ok(1),
        };
        let name = match file.trim_end_matches('/') {
            "" if !file.is_empty() => "/",
            trimmed => path::name(trimmed),
        };
        let stem = name.strip_suffix(suffix).filter(|stem| !stem.is_empty());
        self.print_lines([stem.unwrap_or(name).to_owned()])
    }

    pub(super) fn dirname(&mut self) -> Modelled {
        let operands = self.options("")?.operands;
        if operands.is_empty() {
            return Ok(1);
        }
        self.print_lines(
            require_all(&operands)?
                .into_iter()
                .map(|file| dirname(file).to_owned()),
        )
    }

    /// `readlink` and `realpath`.
    pub(super) fn real_path(&mut self) -> Modelled {
        let options = self.options("femq")?;
        let [file] = &options.operands[..] else {
            return Err(Unmodelled::Usage);
        };
        let only_reads_link = self.name == "readlink" && !options.has_any("fem");
        let last_link = if only_reads_link {
            LastLink::Keep
        } else {
            LastLink::Follow
        };
        let found = self.interpreter.locate(file, last_link, self.shell)?;
        let folder = self
            .interpreter
            .disk(self.shell)
            .resolve(path::parent(&found.path), LastLink::Follow);
        match found.kind {
            FileKind::Link(to) => self.print_lines([to]),
            FileKind::Unknown => Err(self.interpreter.unseen(&found.path).into()),
            _ if only_reads_link || file.is("") => Ok(1),
            FileKind::Missing
                if options.has('e') || (folder.kind != FileKind::Folder && !options.has('m')) =>
            {
                Ok(1)
            }
            _ => self.print_lines([found.path]),
        }
    }

    pub(super) fn which(&mut self) -> Modelled {
        let [name] = &self.options("")?.operands[..] else {
            return Err(Unmodelled::Usage);
        };
        let Some(found) = self.interpreter.program_path(name, self.shell)? else {
            return Ok(1);
        };
        self.shell.print_line(found);
        Ok(0)
    }

    /// `id` and `whoami`, of the user who runs them.
    pub(super) fn id(&mut self) -> Modelled {
        let options = self.options("ugnr")?;
        let account = std::rc::Rc::clone(&self.shell.account);
        let wants_name = self.name == "whoami" || (options.has('u') && options.has('n'));
        match &account.name {
            _ if !options.operands.is_empty() => Err(Unmodelled::Usage),
            Some(name) if wants_name => self.print_lines([name.clone()]),
            None if self.name == "whoami" => Ok(1),
            _ if options.has('n') => Err(Unmodelled::Usage),
            _ if options.has('u') => self.print_lines([account.uid.to_string()]),
            _ if options.has('g') => self.print_lines([account.gid.to_string()]),
            _ => Err(Unmodelled::Usage),
        }
    }

    pub(super) fn uname(&mut self) -> Modelled {
        let answer = match (self.name, &self.known_arguments()?[..]) {
            ("uname", [] | ["-s"]) => Some("Linux"),
            ("uname", ["-m"]) | ("arch", []) => self.interpreter.system.machine(),
            _ => None,
        };
        self.print_lines([answer.ok_or(Unmodelled::Usage)?.to_owned()])
    }

    pub(super) fn printenv(&mut self) -> Modelled {
        let [name] = self.known_arguments()?[..] else {
            return Err(Unmodelled::Usage);
        };
        let Some(value) = self.shell.variables.value(name) else {
            return Ok(1);
        };
        self.print_lines([value.require()?.to_owned()])
    }

    pub(super) fn seq(&mut self) -> Modelled {
        let numbers: Result<Vec<i32>, _> = self
            .known_arguments()?
            .into_iter()
            .map(str::parse)
            .collect();
        let (first, step, last) = match numbers.as_deref() {
            Ok(&[last]) => (1, 1, last),
            Ok(&[first, last]) => (first, 1, last),
            Ok(&[first, step, last]) if step > 0 => (first, step, last),
            _ => return Err(Unmodelled::Usage),
        };
        let numbers = (first..=last).step_by(step as usize);
        if numbers.clone().nth(MAX_NUMBERS).is_some() {
            return Err(Unmodelled::Usage);
        }
        self.print_lines(numbers.map(|number| number.to_string()))
    }

    pub(super) fn ls(&mut self) -> Modelled {
        let options = self.options("1Ad")?;
        let mut operands = require_all(&options.operands)?;
        if operands.is_empty() {
            operands.push(".");
        }
        operands.sort_unstable();
        let mut names = Vec::new();
        for operand in &operands {
            let found =
                self.interpreter
                    .locate(&Text::from(*operand), LastLink::Follow, self.shell)?;
            let entry =
                self.interpreter
                    .locate(&Text::from(*operand), LastLink::Keep, self.shell)?;
            let unseen = || self.interpreter.unseen(&found.path);
            match found.kind {
                FileKind::Unknown => return Err(unseen().into()),
                FileKind::Missing if operands.len() == 1 && entry.kind == FileKind::Missing => {
                    return Ok(2);
                }
                FileKind::File { .. } => names.push(operand.to_string()),
                FileKind::Folder if options.has('d') => names.push(operand.to_string()),
                FileKind::Folder if operands.len() == 1 => {
                    names = self
                        .interpreter
                        .disk(self.shell)
                        .names(&found.path)
                        .ok_or_else(unseen)?;
                    names.retain(|name| options.has('A') || !name.starts_with('.'));
                }
                _ => return Err(Unmodelled::Usage),
            }
        }
        self.interpreter.spend(names.len() * 32)?;
        self.print_lines(names)
    }
}

fn dirname(file: &str) -> &str {
    let trimmed = file.trim_end_matches('/');
    match trimmed
        .rfind('/')
        .map(|slash| trimmed[..slash].trim_end_matches('/'))
    {
        Some("") => "/",
        Some(folder) => folder,
        None if file.starts_with('/') => "/",
        None => ".",
    }
}
