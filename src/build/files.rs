//! The files of a stage, as far as the Dockerfile and its context tell. Of any other, nothing is known.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::context::{BuildContext, OwnRepository};
use crate::base::{Cpu, SourceLine, path, regex};
use crate::build::glob::PathPattern;
use crate::host::Entry;
use crate::install::{BuildMemory, GitClone, Sight, StageFiles, TextFile, UNKNOWN};
use crate::shell::{Access, Account, FileKind, Files};

/// Past these bounds for a whole build, files count as unknown.
const MAX_LOOKS: usize = 20_000_000;
const MAX_BYTES_READ: usize = 64 << 20;
/// Copies of copies, from stage to stage.
const MAX_DEPTH: usize = 64;

/// What is known to be at a path.
#[derive(Clone)]
pub enum StageFile {
    /// The file with this path in the context with this number.
    InContext(usize, String),
    Written(Arc<str>),
    Folder,
    Link(String),
    Missing,
    /// The build has changed it in a way that is not known.
    Changed,
}

/// Where files are copied from.
#[derive(Clone, Copy)]
pub enum Side {
    /// A Dockerfile's own context is the first, and those of the repository's images that it builds on follow.
    Context(usize),
    /// By the number that [`Sources::keep`] gave.
    Stage(usize),
}

pub enum FileChange {
    /// What is at or below `source` appears at or below `destination`.
    Copied {
        side: Side,
        source: String,
        destination: String,
        /// The destination holds nothing else.
        is_whole: bool,
        /// What is left out, from the source on.
        excluded: Vec<PathPattern>,
    },
    Put {
        path: String,
        node: StageFile,
    },
    /// A program has run, and may have made any file.
    ProgramRan,
}

/// The newest first. A stage shares them with the one that it starts from.
pub type FileLog = rpds::List<FileChange>;

/// All that one build reads from.
#[derive(Default)]
pub struct Sources<'a> {
    /// A history has none.
    pub contexts: Vec<&'a dyn BuildContext>,
    /// The address of the build's own repository, and the number of the context that holds its files.
    own_repository: Option<(String, usize)>,
    pub has_cloned_itself: Cell<bool>,
    pub cpu: Cpu,
    /// The files of the stages that are finished, by their numbers.
    stages: RefCell<Vec<FileLog>>,
    pub memory: BuildMemory,
    /// How many files the build asked for that were not found.
    pub misses: Cell<usize>,
    /// The Dockerfile's own context has a file or a folder that a `COPY` names.
    pub has_found_any: Cell<bool>,
    looks: Cell<usize>,
    bytes_read: Cell<usize>,
}

impl<'a> Sources<'a> {
    pub fn new(contexts: Vec<&'a dyn BuildContext>, cpu: Cpu) -> Self {
        Self {
            contexts,
            cpu,
            ..Self::default()
        }
    }

    pub fn add_own_repository(&mut self, repository: &OwnRepository<'a>) {
        self.own_repository = Some((repository.address.clone(), self.contexts.len()));
        self.contexts.push(repository.files);
    }

    /// What a command in a folder does to a stage's files, if it clones the build's own repository.
    pub fn cloned(&self, command: &[String], folder: &str) -> Option<FileChange> {
        let clone = GitClone::of(command)?;
        let (_, context) = self
            .own_repository
            .as_ref()
            .filter(|(address, _)| *address == clone.repository)?;
        self.has_cloned_itself.set(true);
        Some(FileChange::Copied {
            side: Side::Context(*context),
            source: "/".into(),
            destination: path::clean(&path::join(folder, &clone.folder)),
            is_whole: false,
            excluded: Vec::new(),
        })
    }

    /// Keeps the files of a stage that is finished, and gives its number.
    pub fn keep(&self, files: FileLog) -> usize {
        let mut stages = self.stages.borrow_mut();
        stages.push(files);
        stages.len() - 1
    }

    pub fn note_miss(&self) {
        self.misses.set(self.misses.get() + 1);
    }

    fn may_look(&self, depth: usize) -> bool {
        self.looks.set(self.looks.get() + 1);
        self.looks.get() <= MAX_LOOKS && depth <= MAX_DEPTH
    }

    fn changes_of(&self, stage: usize) -> FileLog {
        self.stages.borrow().get(stage).cloned().unwrap_or_default()
    }

    pub fn node_on(&self, side: Side, path: &str, depth: usize) -> Option<StageFile> {
        match side {
            Side::Context(number) => Some(match self.contexts.get(number)?.entry(path)? {
                Entry::File => StageFile::InContext(number, path.into()),
                Entry::Folder => StageFile::Folder,
            }),
            Side::Stage(stage) => {
                let node = self.node(&self.changes_of(stage), path, depth + 1)?;
                (!matches!(node, StageFile::Missing)).then_some(node)
            }
        }
    }

    /// `None` if nothing is known of the path.
    pub fn node(&self, changes: &FileLog, path: &str, depth: usize) -> Option<StageFile> {
        let mut program_ran = false;
        let mut otherwise = None;
        for change in changes {
            if !self.may_look(depth) {
                return Some(StageFile::Changed);
            }
            match change {
                FileChange::ProgramRan => program_ran = true,
                FileChange::Put { path: put, node } => match (path::below(path, put), node) {
                    (Some(_), StageFile::Missing) if program_ran => return otherwise,
                    (Some(""), _) | (Some(_), StageFile::Missing | StageFile::Changed) => {
                        return Some(node.clone());
                    }
                    (Some(_), _) => return otherwise,
                    (None, StageFile::Missing) => {}
                    (None, _) if path::below(put, path).is_some() => {
                        otherwise = Some(StageFile::Folder)
                    }
                    (None, _) => {}
                },
                FileChange::Copied {
                    side,
                    source,
                    destination,
                    is_whole,
                    excluded,
                } => {
                    let Some(rest) = path::below(path, destination) else {
                        if path::below(destination, path).is_some() {
                            return Some(StageFile::Folder);
                        }
                        continue;
                    };
                    let original = path::clean(&format!("{source}/{rest}"));
                    let is_excluded = excluded.iter().any(|pattern| pattern.covers(rest));
                    if !is_excluded && let Some(node) = self.node_on(*side, &original, depth) {
                        return Some(node);
                    }
                    if *is_whole && !program_ran && otherwise.is_none() {
                        otherwise = Some(StageFile::Missing);
                    }
                }
            }
        }
        otherwise
    }

    pub fn names_on(&self, side: Side, folder: &str, depth: usize) -> Option<BTreeSet<String>> {
        match side {
            Side::Context(number) => {
                let context = self.contexts.get(number)?;
                (context.entry(folder)? == Entry::Folder)
                    .then(|| context.names(folder).into_iter().collect())
            }
            Side::Stage(stage) => self.names(&self.changes_of(stage), folder, depth + 1),
        }
    }

    /// The names that the build has put in a folder; `None` if it is not known to have put any there.
    pub fn names(&self, changes: &FileLog, folder: &str, depth: usize) -> Option<BTreeSet<String>> {
        let mut names: Option<BTreeSet<String>> = None;
        for change in changes {
            if !self.may_look(depth) {
                return None;
            }
            let changed = match change {
                FileChange::ProgramRan => continue,
                FileChange::Put { path, .. } => path,
                FileChange::Copied {
                    side,
                    source,
                    destination,
                    ..
                } => {
                    if let Some(rest) = path::below(folder, destination)
                        && let Some(copied) =
                            self.names_on(*side, &path::clean(&format!("{source}/{rest}")), depth)
                    {
                        names.get_or_insert_default().extend(copied);
                    }
                    destination
                }
            };
            if path::parent(changed) == folder && changed != "/" {
                names
                    .get_or_insert_default()
                    .insert(path::name(changed).into());
            }
        }
        let exists = |name: &String| {
            !matches!(
                self.node(changes, &path::join(folder, name), depth),
                None | Some(StageFile::Missing)
            )
        };
        Some(names?.into_iter().filter(exists).collect())
    }

    /// The text of a file at `path`.
    pub fn open(&self, node: &StageFile, path: &str) -> Option<TextFile> {
        if self.bytes_read.get() > MAX_BYTES_READ {
            return None;
        }
        let file = match node {
            // `cp -r` asks for the text of each file that it copies.
            StageFile::InContext(_, original) if is_data(original) => return None,
            StageFile::InContext(number, original) => {
                let (name, text) = self.contexts[*number].read(original)?;
                TextFile::new(path, Some(name), text)
            }
            StageFile::Written(text) => TextFile::new(path, None, text.to_string()),
            _ => return None,
        };
        self.bytes_read.set(self.bytes_read.get() + file.text.len());
        Some(file)
    }
}

/// The files that one `RUN` starts with.
pub struct BuildFiles<'a> {
    pub sources: &'a Sources<'a>,
    changes: RefCell<FileLog>,
    program_ran: Cell<bool>,
    /// The lines of the files of the context that the shell has read.
    used: RefCell<Vec<SourceLine>>,
    used_names: RefCell<BTreeSet<String>>,
}

impl<'a> BuildFiles<'a> {
    pub fn new(sources: &'a Sources<'a>, changes: FileLog) -> Self {
        Self {
            sources,
            changes: RefCell::new(changes),
            program_ran: Cell::new(false),
            used: RefCell::default(),
            used_names: RefCell::default(),
        }
    }

    pub fn node(&self, path: &str) -> Option<StageFile> {
        self.sources.node(&self.changes.borrow(), path, 0)
    }

    pub fn note_program(&self) {
        if !self.program_ran.replace(true) {
            self.changes
                .borrow_mut()
                .push_front_mut(FileChange::ProgramRan);
        }
    }

    pub fn add(&self, change: FileChange) {
        self.changes.borrow_mut().push_front_mut(change);
    }

    pub fn has_run_program(&self) -> bool {
        self.program_ran.get()
    }

    pub fn into_used_lines(self) -> Vec<SourceLine> {
        self.used.into_inner()
    }
}

impl StageFiles for BuildFiles<'_> {
    fn open(&self, path: &str) -> Sight {
        match self.node(path) {
            None | Some(StageFile::Missing | StageFile::Folder) => Sight::Absent,
            Some(node) => self
                .sources
                .open(&node, path)
                .map_or(Sight::Unread, Sight::File),
        }
    }

    fn has_context(&self) -> bool {
        !self.sources.contexts.is_empty()
    }

    fn note_miss(&self) {
        self.sources.note_miss();
    }

    fn cpu(&self) -> Cpu {
        self.sources.cpu
    }

    fn memory(&self) -> &BuildMemory {
        &self.sources.memory
    }
}

impl Files for BuildFiles<'_> {
    fn kind(&self, path: &str) -> FileKind {
        match self.node(path) {
            Some(node @ (StageFile::InContext(..) | StageFile::Written(_))) => {
                let is_empty = matches!(&node, StageFile::Written(text) if text.is_empty());
                FileKind::File { is_empty }
            }
            Some(StageFile::Folder) => FileKind::Folder,
            Some(StageFile::Link(to)) => FileKind::Link(to),
            Some(StageFile::Missing) => FileKind::Missing,
            Some(StageFile::Changed) | None => FileKind::Unknown,
        }
    }

    fn names(&self, folder: &str) -> Option<Vec<String>> {
        if is_base_folder(folder) {
            return None;
        }
        let names = self.sources.names(&self.changes.borrow(), folder, 0)?;
        Some(names.into_iter().collect())
    }

    fn text(&self, path: &str) -> Option<String> {
        let file = self.sources.open(&self.node(path)?, path)?;
        if let Some(name) = &file.name
            && self.used_names.borrow_mut().insert(name.clone())
        {
            let lines = SourceLine::all(name, &file.text);
            let by_text = lines.iter().map(|line| (line.text.clone(), line.clone()));
            self.sources.memory.first_lines.borrow_mut().extend(by_text);
            self.used.borrow_mut().extend(lines);
        }
        Some(file.text)
    }

    fn permits(&self, _: &str, _: &Account, _: Access) -> bool {
        true
    }

    fn may_appear(&self, _: &str) -> bool {
        true
    }

    fn secret_marker(&self) -> Option<&'static str> {
        Some(UNKNOWN)
    }
}

/// Whether a name is that of a picture, a recording, some weights or an archive.
fn is_data(file: &str) -> bool {
    regex!(r"(?i)\.(png|jpe?g|gif|webp|mp[34]|wav|flac|ogg|pdf|ipynb|pt|ckpt|onnx|safetensors|np[yz]|zip|gz)$").is_match(file)
}

/// Whether a folder is of those that a base image fills, so that a build never knows all that is in it.
pub fn is_base_folder(folder: &str) -> bool {
    let is_below = |top: &&str| path::below(folder, top).is_some();
    matches!(folder, "/" | "/opt" | "/home" | "/root" | "/usr" | "/var")
        || [
            "/bin",
            "/etc",
            "/lib",
            "/sbin",
            "/usr/bin",
            "/usr/lib",
            "/usr/local",
            "/usr/sbin",
            "/var/lib",
        ]
        .iter()
        .any(is_below)
}
