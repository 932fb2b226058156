//! Why a build's context lacks a file that the Dockerfile copies.
//!
//! Many builds are given files that no commit holds, such as weights or a compiled program. So one that is not there at all counts
//! as missing only if git knows the project, and nothing in it could be meant to supply that file.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::{path, regex};
use crate::build::AbsenceCause;
use crate::host::{Disk, Tree, folder_of, git_in, joined, lock};

/// Each takes a few runs of git, so a Dockerfile with more than this many gets no answer for the rest.
const MAX_ASKED: usize = 16;

/// A source that a context lacks.
pub struct Question<'q> {
    pub tree: &'q dyn Tree,
    pub dockerfile: &'q str,
    pub context: &'q str,
    /// No flag, compose file or setting names the context.
    pub is_context_guessed: bool,
    /// The context has another file or folder that the Dockerfile names.
    pub has_other_sources: bool,
    /// From the context's folder, with a slash at its start.
    pub path: &'q str,
}

/// The answers so far, by each file's path. A search for remedies builds many times, and asks once.
#[derive(Default)]
pub struct Absences(Mutex<HashMap<String, AbsenceCause>>);

impl Absences {
    pub fn cause(&self, question: &Question<'_>) -> AbsenceCause {
        let mut known = lock(&self.0);
        let file = question.file();
        if known.len() >= MAX_ASKED && !known.contains_key(&file) {
            return AbsenceCause::MayBeSupplied;
        }
        let ask = || question.cause().unwrap_or(AbsenceCause::MayBeSupplied);
        known.entry(file).or_insert_with(ask).clone()
    }
}

impl Question<'_> {
    fn file(&self) -> String {
        joined(self.context, &self.path[1..])
    }

    fn ask(&self, question: &[&str]) -> Option<String> {
        git_in(self.context, question).ok()
    }

    /// `None` if the build may get the file all the same.
    fn cause(&self) -> Option<AbsenceCause> {
        if self.tree.entry(&self.file()).is_some() {
            // Podman reads this one in place of `.dockerignore`.
            let for_podman = self.tree.entry(&joined(self.context, ".containerignore"));
            return (for_podman.is_none() && !self.may_swap_ignore_file())
                .then_some(AbsenceCause::LeftOut);
        }
        // git answers for the working folder, and the hook may be pushing another branch.
        let is_checked_out =
            Disk.bytes(self.dockerfile).ok()? == self.tree.bytes(self.dockerfile).ok()?;
        // Such as a submodule that is not checked out.
        let is_context_empty = self.tree.names(self.context).is_empty();
        if !is_checked_out || is_context_empty || self.is_kept_out_of_git()? {
            return None;
        }
        if let Some(name) = self.in_other_case() {
            return Some(AbsenceCause::OtherCase(name));
        }
        // A Dockerfile that finds none of its files here may be meant for another project's folder.
        let is_context_sure = !self.is_context_guessed || self.has_other_sources;
        (is_context_sure && !self.is_tracked_elsewhere()? && !self.is_named()?)
            .then_some(AbsenceCause::Nowhere)
    }

    /// Whether the project moves or writes its `.dockerignore`, as a Makefile does that builds several images from one folder.
    fn may_swap_ignore_file(&self) -> bool {
        let change = r"(\b(cp|mv|ln|rm|tee|sed)\b[^#]*|>[^ ]* *[^ ]*)\.dockerignore";
        self.ask(&["grep", "--untracked", "-lIE", change, "--", ":/", ":/!*.md"])
            .is_some()
    }

    /// Whether the working folder has it, or git ignores it, in any folder that may be the context.
    fn is_kept_out_of_git(&self) -> Option<bool> {
        let to_top = self.ask(&["rev-parse", "--show-cdup"])?;
        let above = if self.is_context_guessed {
            to_top.matches("../").count()
        } else {
            0
        };
        for steps in 0..=above {
            let file = "../".repeat(steps) + &self.path[1..];
            let on_disk = joined(self.context, &file);
            // It is looked for by its name, since it may be a link that leads nowhere.
            let is_there = Disk
                .names(&folder_of(&on_disk))
                .iter()
                .any(|name| name == path::name(&file));
            // A folder of which git ignores all that it holds is absent from a fresh checkout too.
            let inside = format!("{file}/any");
            if is_there
                || self
                    .ask(&["check-ignore", "--no-index", "--", &file, &inside])
                    .is_some()
            {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Whether it lies in a submodule, outside a sparse checkout, or in what may be the real context.
    fn is_tracked_elsewhere(&self) -> Option<bool> {
        let listing = self
            .ask(&["ls-files", "--stage", "-z", ":/"])
            .filter(|listing| !listing.is_empty())?;
        let wanted = &self.path[1..];
        let mut entries = listing
            .split('\0')
            .filter_map(|entry| entry.split_once('\t'));
        Some(entries.any(|(stage, tracked)| {
            let is_submodule = stage.starts_with("160000");
            let has_its_name = || path::names(tracked).any(|name| name == path::name(wanted));
            path::below(tracked, wanted).is_some()
                || (is_submodule && path::below(wanted, tracked).is_some())
                || (self.is_context_guessed && has_its_name())
        }))
    }

    /// Whether any file but a Dockerfile names it, as one that makes it does, or one that tells people to fetch it.
    fn is_named(&self) -> Option<bool> {
        // It may name only a folder above it, if that is not in the repository either.
        let mut folder = self.context.to_owned();
        let first_absent = path::names(self.path).find(|name| {
            folder = joined(&folder, name);
            self.tree.entry(&folder).is_none()
        });
        let name = path::name(self.path);
        let search = [
            "grep",
            "--untracked",
            "-lzIF",
            "-e",
            name,
            "-e",
            first_absent.unwrap_or(name),
            "--",
            ":/",
        ];
        // The Dockerfile itself is always found, so no answer means that git has failed.
        let files = self.ask(&search)?;
        let is_dockerfile = |file: &str| {
            regex!(r"(?i)(^|\.)(docker|container)file([._-][\w.-]*)?$").is_match(path::name(file))
        };
        // `uv lock` and its like write a file that they do not name.
        Some(name.ends_with(".lock") || !files.split_terminator('\0').all(is_dockerfile))
    }

    /// macOS and Windows take a name in any case, and so hide the slip from its author.
    fn in_other_case(&self) -> Option<String> {
        let mut found = String::new();
        for wanted in path::names(self.path) {
            let names = self.tree.names(&joined(self.context, &found));
            let name = names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(wanted))?;
            found = joined(&found, name);
        }
        Some(found)
    }
}
