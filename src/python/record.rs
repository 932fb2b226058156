//! What a Python process imports, and how sure each part of that is.

use std::collections::VecDeque;

use itertools::Itertools;

use super::failure::ImportError;
use super::module::{Certainty, Module, ModuleId, ModuleKind, Provenance, Site};
use crate::image::Package;
use crate::scan::python::{OpenedLibrary, Usage};
use crate::start::Launch;

/// The most links of a chain of imports that are shown.
const MAX_SHOWN: usize = 8;

#[derive(Default)]
pub struct Imports<'a> {
    pub modules: Vec<Module<'a>>,
    pub roots: Vec<Root<'a>>,
    /// In the order in which they load.
    pub native: Vec<NativeLoad>,
    pub uses: Vec<Use>,
    /// The absent modules that the team's own functions need.
    pub later: Vec<ImportError<'a>>,
    /// The distributions that are reached, in order.
    pub packages: Vec<&'a Package<'a>>,
    /// The entry program's code was found, and followed.
    pub has_entry: bool,
    /// How many of the first roots are the interpreter's and the entry program's.
    pub(super) entry_roots: usize,
    pub(super) edges: Vec<Edge>,
    /// What could not be told of the team's own code, and the line at which that matters.
    pub(super) doubts: Vec<(Site, crate::base::Doubt)>,
}

/// Where a line of imports starts.
pub struct Root<'a> {
    pub module: ModuleId,
    pub certainty: Certainty,
    pub error: Option<ImportError<'a>>,
}

pub(super) struct Edge {
    pub site: Site,
    pub to: ModuleId,
    /// How many unsure blocks lay around it.
    pub unsure_blocks: usize,
}

pub struct NativeLoad {
    pub site: Site,
    pub code: NativeCode,
}

pub enum NativeCode {
    Extension(String),
    Library(OpenedLibrary),
}

/// A dotted name that is read or called.
pub struct Use {
    pub name: std::rc::Rc<str>,
    pub usage: Usage,
    pub site: Site,
}

impl<'a> Imports<'a> {
    /// Works out how sure each module is to run, and by which import it is reached.
    pub(super) fn settle(&mut self) {
        let owners = self.modules.iter().filter_map(|module| module.package);
        self.packages = owners
            .unique_by(|package| std::ptr::from_ref(*package))
            .collect();
        let mut leaving = vec![Vec::new(); self.modules.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            leaving[edge.site.by].push(index);
        }
        let mut is_reached = vec![false; self.modules.len()];
        for level in [Certainty::Certain, Certainty::Possible] {
            let mut seen = vec![false; self.modules.len()];
            // The entry comes first, so that a chain starts there if it can.
            for root in self.roots.iter().filter(|root| root.certainty >= level) {
                seen[root.module] = true;
                let mut pending = VecDeque::from([(root.module, None)]);
                while let Some((id, importer)) = pending.pop_front() {
                    if !std::mem::replace(&mut is_reached[id], true) {
                        self.modules[id].certainty = level;
                        self.modules[id].importer = importer;
                    }
                    for edge in leaving[id].iter().map(|index| &self.edges[*index]) {
                        if edge.site.certainty >= level && !seen[edge.to] {
                            seen[edge.to] = true;
                            pending.push_back((edge.to, Some(edge.site)));
                        }
                    }
                }
            }
        }
    }

    pub fn certainty(&self, site: Site) -> Certainty {
        site.certainty.min(self.modules[site.by].certainty)
    }

    /// Whether it is the entry program that ends in an error.
    pub fn is_of_entry(&self, error: &ImportError<'a>) -> bool {
        let start = error.trace.last().map(|site| site.module);
        self.roots[..self.entry_roots].iter().any(|root| {
            root.error
                .as_ref()
                .is_some_and(|own| own.trace.last().map(|site| site.module) == start)
        })
    }

    /// The open questions about lines that are certain to run.
    pub fn doubts(&self) -> impl Iterator<Item = &crate::base::Doubt> {
        let certain = self
            .doubts
            .iter()
            .filter(|(site, _)| self.certainty(*site) == Certainty::Certain);
        certain.map(|(_, doubt)| doubt)
    }

    /// The first module of a package that is reached, among those that are surest to be.
    pub fn first_of(&self, package: &Package<'a>) -> Option<ModuleId> {
        let own = self
            .modules
            .iter()
            .positions(|module| module.is_of(package));
        own.min_by_key(|id| std::cmp::Reverse(self.modules[*id].certainty))
    }

    /// Whether the command line or the team's own code is certain to import a package.
    pub fn is_asked_for(&self, package: &Package<'a>) -> bool {
        self.edges.iter().any(|edge| {
            self.modules[edge.to].is_of(package)
                && self.modules[edge.site.module].provenance == Provenance::Own
                && self.certainty(edge.site) == Certainty::Certain
        })
    }

    /// Whether the environment, or the team's own code, may set a variable.
    pub fn may_set(&self, variable: &str, launch: &Launch<'_>) -> bool {
        let sets =
            |module: &Module<'_>| module.provenance == Provenance::Own && module.mentions(variable);
        launch.variable(variable).is_some()
            || launch.doubt_about(&[variable]).is_some()
            || self.modules.iter().any(sets)
    }

    /// A line as a reader knows it: `pkg/module.py:12`.
    pub fn label(&self, site: Site) -> String {
        let module = &self.modules[site.module];
        if site.line == 0 || module.kind == ModuleKind::Command {
            module.label()
        } else {
            format!("{}:{}", module.label(), site.line)
        }
    }

    /// The lines that lead to a module, the first one first.
    pub fn trace_to(&self, id: ModuleId) -> Vec<Site> {
        let importer = |site: &Site| self.modules[site.by].importer;
        let line = std::iter::successors(self.modules[id].importer, importer);
        let mut trace: Vec<Site> = line.take(self.modules.len()).collect();
        trace.reverse();
        trace
    }

    /// `/app/main.py:1 -> pkg/__init__.py:3`, with the middle of a long chain left out.
    pub fn chain(&self, trace: &[Site]) -> String {
        // A script needs no word of how it was started.
        let labels = trace.iter().map(|site| self.label(*site));
        let mut labels = labels
            .filter(|label| !label.is_empty())
            .dedup()
            .collect_vec();
        if labels.len() > MAX_SHOWN {
            let left_out = MAX_SHOWN / 2..labels.len() - MAX_SHOWN / 2;
            labels.splice(left_out, ["...".to_owned()]);
        }
        labels.join(" -> ")
    }

    /// The same for the way to a line.
    pub fn chain_to(&self, site: Site) -> String {
        let mut trace = self.trace_to(site.by);
        trace.push(site);
        self.chain(&trace)
    }
}
