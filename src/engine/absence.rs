//! Why a build's context lacks a file that the Dockerfile copies.
//!
//! Many builds are given files that no commit holds, such as weights or a compiled program. So a file counts as missing
//! only if git knows the project, and nothing in it is seen to supply that file.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::path;
use crate::build::AbsenceCause;
use crate::host::{Disk, Tree, folder_of, git, joined, lock};

/// Each takes a few runs of git, so a Dockerfile with more than this many gets no answer for the rest.
const MAX_ASKED: usize = 16;

/// The files that prepare builds, as git's patterns from the top of a repository.
const PREPARING: [&str; 16] = [
    "*makefile*",
    "*.mk",
    "*justfile",
    "*jenkinsfile*",
    "*.sh",
    "*.ps1",
    "*.bat",
    "*.yml",
    "*.yaml",
    "*.bazel",
    "*package.json",
    "*build*.py",
    "*deploy*.py",
    "*download*.py",
    "*.gitmodules",
    "*.dvc",
];

/// A source that a context lacks.
pub struct Question<'q> {
    pub tree: &'q dyn Tree,
    pub context: &'q str,
    /// No flag, compose file or setting names the context.
    pub is_context_guessed: bool,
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
        known
            .entry(file)
            .or_insert_with(|| question.cause())
            .clone()
    }
}

impl Question<'_> {
    fn file(&self) -> String {
        joined(self.context, &self.path[1..])
    }

    fn cause(&self) -> AbsenceCause {
        let file = self.file();
        if self.tree.entry(&file).is_some() {
            return AbsenceCause::LeftOut;
        }
        // The hook reads a commit, and an image is often built from the working folder. There a link may also lead nowhere.
        let name = path::name(&file).to_owned();
        if Disk.names(&folder_of(&file)).contains(&name) || !self.is_beyond_supply() {
            return AbsenceCause::MayBeSupplied;
        }
        self.in_other_case()
            .map_or(AbsenceCause::Nowhere, AbsenceCause::OtherCase)
    }

    /// Whether git knows the project, and shows no way by which the file could get there.
    fn is_beyond_supply(&self) -> bool {
        let ask = |question: &[&str]| git(&[&["-C", self.context], question].concat());
        let file = &self.path[1..];
        let name = path::name(file);

        // A folder of which git ignores all that it holds is absent from a fresh checkout too.
        let inside = format!("{file}/any");
        let is_ignored = ask(&["check-ignore", "--no-index", "--", file, &inside]).is_ok();

        // What supplies a file may name only a folder above it, if that is not in the repository either.
        let first_absent = self.first_absent_name().unwrap_or(name);
        let patterns = PREPARING.map(|pattern| format!(":(top,icase){pattern}"));
        let mut search = vec!["grep", "-qF", "-e", name, "-e", first_absent, "--"];
        search.extend(patterns.iter().map(String::as_str));
        let is_named = ask(&search).is_ok();

        let Ok(listing) = ask(&["ls-files", "--full-name", "--stage", "-z", ":/"]) else {
            return false;
        };
        let listing = String::from_utf8_lossy(&listing);
        let mut entries = listing
            .split('\0')
            .filter_map(|entry| entry.split_once('\t'));
        let may_be_elsewhere = entries.any(|(stage, tracked)| {
            let is_submodule = stage.starts_with("160000");
            let is_above =
                format!("{}/", self.path).contains(&format!("/{}/", path::name(tracked)));
            let is_in_other_folder = format!("/{tracked}/").contains(&format!("{}/", self.path));
            (is_submodule && is_above) || (self.is_context_guessed && is_in_other_folder)
        });
        !listing.is_empty() && !is_ignored && !is_named && !may_be_elsewhere
    }

    fn first_absent_name(&self) -> Option<&str> {
        let mut folder = self.context.to_owned();
        path::names(self.path).find(|name| {
            folder = joined(&folder, name);
            self.tree.entry(&folder).is_none()
        })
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
