//! `find`, with tests of name, path, type and depth. The real one lists in no set order; this one lists by name.

use super::{Modelled, ToolRun, Unmodelled};
use crate::base::path;
use crate::shell::FileKind;
use crate::shell::filesystem::{LastLink, Resolved};
use crate::shell::wildcard::Wildcard;

/// Counted for each file, so that a search of some tens of thousands uses up a fraction of the bound on work.
const COST_OF_A_FILE: usize = 32;
const MAX_FILES: usize = 100_000;

struct FindTests<'s> {
    names: Vec<Wildcard>,
    paths: Vec<Wildcard>,
    kind: Option<&'s str>,
    depths: std::ops::RangeInclusive<usize>,
    ending: String,
    stops_at_first: bool,
}

impl<'s> FindTests<'s> {
    fn parse(mut tests: &[&'s str]) -> Option<Self> {
        let mut search = Self {
            names: Vec::new(),
            paths: Vec::new(),
            kind: None,
            depths: 0..=usize::MAX,
            ending: "\n".into(),
            stops_at_first: false,
        };
        while !tests.is_empty() {
            let mut taken = 2;
            match tests {
                ["-name", pattern, ..] => search.names.push(Wildcard::parse(pattern)?),
                ["-path", pattern, ..] => search.paths.push(Wildcard::parse(pattern)?),
                ["-type", kind @ ("d" | "f" | "l"), ..] => search.kind = Some(kind),
                ["-mindepth", depth, ..] => {
                    search.depths = depth.parse().ok()?..=*search.depths.end()
                }
                ["-maxdepth", depth, ..] => {
                    search.depths = *search.depths.start()..=depth.parse().ok()?
                }
                ["-printf", format] if !format.strip_prefix("%p")?.contains(['%', '\\']) => {
                    search.ending = format[2..].into()
                }
                ["-print", "-quit"] => search.stops_at_first = true,
                [print @ ("-print" | "-print0")] => {
                    search.ending = if *print == "-print0" { "\0" } else { "\n" }.into();
                    taken = 1;
                }
                _ => return None,
            }
            tests = &tests[taken..];
        }
        Some(search)
    }

    fn selects(&self, visit: &Visit) -> bool {
        let kind = match visit.file.kind {
            FileKind::Folder => "d",
            FileKind::Link(_) => "l",
            _ => "f",
        };
        self.depths.contains(&visit.depth)
            && self.kind.is_none_or(|wanted| wanted == kind)
            && self
                .names
                .iter()
                .all(|pattern| pattern.matches_str(path::name(visit.shown.trim_end_matches('/'))))
            && self
                .paths
                .iter()
                .all(|pattern| pattern.matches_str(&visit.shown))
    }
}

struct Visit {
    /// The path as it is printed.
    shown: String,
    file: Resolved,
    depth: usize,
}

impl ToolRun<'_, '_> {
    pub(super) fn find(&mut self) -> Modelled {
        let arguments = self.known_arguments()?;
        let (starts, tests) = arguments.split_at(
            arguments
                .iter()
                .take_while(|word| !word.starts_with('-'))
                .count(),
        );
        let search = FindTests::parse(tests).ok_or(Unmodelled::Usage)?;
        let mut pending = Vec::new();
        for start in if starts.is_empty() { &["."] } else { starts }.iter().rev() {
            let file = self
                .interpreter
                .locate(&(*start).into(), LastLink::Keep, self.shell)?;
            pending.push(Visit {
                shown: start.to_string(),
                file,
                depth: 0,
            });
        }
        let mut output = String::new();
        let mut status = 0;
        for visited in 0.. {
            let Some(visit) = pending.pop() else { break };
            if visited > MAX_FILES {
                return Err(Unmodelled::Usage);
            }
            match visit.file.kind {
                FileKind::Unknown => return Err(self.interpreter.unseen(&visit.file.path).into()),
                FileKind::Missing => status = 1,
                _ if search.selects(&visit) => {
                    output.extend([visit.shown.as_str(), &search.ending])
                }
                _ => {}
            }
            if search.stops_at_first && !output.is_empty() {
                break;
            }
            if visit.file.kind == FileKind::Folder && visit.depth < *search.depths.end() {
                pending.extend(self.visits_in(&visit)?.into_iter().rev());
            }
        }
        self.shell.print(&output.into());
        Ok(status)
    }

    fn visits_in(&mut self, folder: &Visit) -> Modelled<Vec<Visit>> {
        let disk = self.interpreter.disk(self.shell);
        let names = disk
            .names(&folder.file.path)
            .ok_or_else(|| self.interpreter.unseen(&folder.file.path))?;
        let mut visits = Vec::new();
        for name in names {
            let path = path::join(&folder.file.path, &name);
            let file = Resolved {
                kind: disk.kind(&path),
                path,
            };
            visits.push(Visit {
                shown: path::join(&folder.shown, &name),
                file,
                depth: folder.depth + 1,
            });
        }
        self.interpreter
            .spend(512 + visits.len() * COST_OF_A_FILE)?;
        Ok(visits)
    }
}
