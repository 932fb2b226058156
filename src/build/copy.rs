//! What `COPY`, `ADD` and a bind mount do to a stage's files.

use super::files::{FileChange, FileLog, Side, Sources, StageFile, is_base_folder};
use super::glob::{PathPattern, has_wildcard};
use crate::base::path;

const MAX_MATCHES: usize = 1000;

/// Where an instruction puts its sources.
pub struct CopyTarget {
    pub path: String,
    /// The instruction says that it is a folder, by a last slash or by having several sources.
    pub is_folder: bool,
    /// `--parents`: each source keeps its path below the destination.
    pub keeps_parents: bool,
    /// The base image is known, and so holds no project in that place.
    pub is_fresh: bool,
    /// `--exclude`.
    pub excluded: Vec<PathPattern>,
}

impl CopyTarget {
    /// Where a file goes. `COPY run.sh /app` more likely fills a folder of the base than it makes a file.
    pub fn place_of_file(&self, source: &str, changes: &FileLog, sources: &Sources<'_>) -> String {
        let name = path::name(source);
        let looks_like_folder = name.contains('.')
            && !path::name(&self.path).contains('.')
            && !path::parent(&self.path).ends_with("bin");
        let is_folder = match sources.node(changes, &self.path, 0) {
            _ if self.is_folder || self.path == "/" => true,
            Some(StageFile::Folder) => true,
            Some(StageFile::InContext(..) | StageFile::Written(_)) => false,
            _ => looks_like_folder,
        };
        if is_folder {
            path::join(&self.path, name)
        } else {
            self.path.clone()
        }
    }

    /// Copies one source, which may hold wildcards.
    pub fn copy(&self, side: Side, pattern: &str, changes: &mut FileLog, sources: &Sources<'_>) {
        // With `--parents`, only the folders after a `/./` are kept.
        let pivot = pattern.split_once("/./").map_or(0, |(above, _)| {
            path::clean(above)
                .split('/')
                .filter(|part| !part.is_empty())
                .count()
        });
        for source in matches(side, &path::clean(pattern), sources) {
            let node = sources.node_on(side, &source, 0);
            let is_file = match &node {
                Some(StageFile::Folder) => false,
                Some(_) => true,
                None => path::name(&source).trim_start_matches('.').contains('.'),
            };
            if is_file
                && self
                    .excluded
                    .iter()
                    .any(|pattern| pattern.matches(path::name(&source)))
            {
                continue;
            }
            let destination = if self.keeps_parents {
                let kept = source.splitn(pivot + 2, '/').last().unwrap_or_default();
                path::clean(&format!("{}/{kept}", self.path))
            } else if is_file {
                self.place_of_file(&source, changes, sources)
            } else {
                self.path.clone()
            };
            let is_from_context = matches!(side, Side::Context(_));
            if node.is_none() && is_from_context {
                sources.note_miss();
                let change = if is_file {
                    FileChange::Put {
                        path: destination,
                        node: StageFile::Changed,
                    }
                } else {
                    FileChange::ProgramRan
                };
                changes.push_front_mut(change);
                continue;
            }
            let is_whole =
                self.is_fresh && is_from_context && !is_file && !is_base_folder(&destination);
            changes.push_front_mut(FileChange::Copied {
                side,
                source,
                destination,
                is_whole,
                excluded: self.excluded.clone(),
            });
        }
    }
}

/// The paths that a pattern stands for. One with no wildcard stands for itself, whether it exists or not.
fn matches(side: Side, pattern: &str, sources: &Sources<'_>) -> Vec<String> {
    let mut found = vec!["/".to_owned()];
    for part in path::names(pattern) {
        if !has_wildcard(part) {
            found = found
                .iter()
                .map(|folder| path::join(folder, part))
                .collect();
            continue;
        }
        let wanted = PathPattern::new(part);
        let mut deeper = Vec::new();
        for folder in &found {
            let names = sources.names_on(side, folder, 0).unwrap_or_default();
            deeper.extend(
                names
                    .iter()
                    .filter(|name| wanted.matches(name))
                    .map(|name| path::join(folder, name)),
            );
        }
        deeper.truncate(MAX_MATCHES);
        found = deeper;
    }
    if has_wildcard(pattern) {
        found.retain(|source| sources.node_on(side, source, 0).is_some());
        if found.is_empty() && matches!(side, Side::Context(_)) {
            sources.note_miss();
        }
    }
    found
}
