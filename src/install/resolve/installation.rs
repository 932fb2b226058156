//! A stage's environments and system packages, and what each action does to them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rpds::{List, RedBlackTreeMap, RedBlackTreeSet};

use super::contents::{Contents, Installed};
use super::environment::{Environment, Moment, is_default_prefix, key_of};
use super::links::{LinkedEnvironment, PythonHome};
use super::outdated::Pitfalls;
use super::releases::{Releases, Supply};
use super::{BuildStep, scripts};
use crate::base::{path, regex, wildcard};
use crate::gpu::CudaVersion;
use crate::install::Compiled;
use crate::install::Dependencies;
use crate::install::FailedInstall;
use crate::install::LibcRelease;
use crate::install::UNKNOWN;
use crate::install::action::{Action, Destination, Effect, Extent, Gap, GapKind, Install};
use crate::install::base::Base;
use crate::install::invocation::Invocation;
use crate::install::resolve::Cpu;
use crate::install::resolve::Data;
use crate::package::{PackageName, Pythons};
use crate::scan::Manager;

/// The key of the environment of the image's own Python.
pub(super) const DEFAULT: &str = "";

/// A clone shares nearly all its memory with the original.
#[derive(Clone, Default)]
pub struct Installation {
    pub(super) environments: RedBlackTreeMap<String, Environment>,
    /// The prefixes of the virtual environments that are one with the default.
    pub(super) shared: RedBlackTreeSet<String>,
    pub(super) system: RedBlackTreeMap<String, Arc<Installed>>,
    pub(super) libc: LibcRelease,
    /// The CPU that its `FROM` names, if it names one.
    pub cpu: Option<Cpu>,
    /// The CUDA toolkit of its base image.
    pub(super) toolkit: Option<CudaVersion>,
    /// That image is one of NVIDIA's that have no compiler.
    pub(super) is_for_running: bool,
    pub(super) python_home: PythonHome,
    pub(super) linked: List<LinkedEnvironment>,
    pub(super) compiled: List<Compiled>,
    pub(super) failures: List<FailedInstall>,
    pub pitfalls: Pitfalls,
    pub(super) count: usize,
}

/// Whether a command is sure to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrence {
    Runs,
    /// It runs, and the build goes on if it fails.
    Tries,
    MayRun,
}

impl Occurrence {
    pub(super) fn of(invocation: &Invocation) -> Self {
        match invocation {
            Invocation {
                is_conditional: true,
                ..
            } => Self::MayRun,
            Invocation { may_fail: true, .. } => Self::Tries,
            _ => Self::Runs,
        }
    }

    pub(super) fn is_sure(self) -> bool {
        self != Self::MayRun
    }
}

/// The name under which pip and conda install the same files.
pub(super) fn shared_name(name: &str, data: &Data) -> String {
    data.conda_names
        .get(name)
        .cloned()
        .unwrap_or_else(|| PackageName::python(name).to_string())
}

impl Installation {
    pub(super) fn now(&mut self, step: &BuildStep<'_>) -> Moment {
        self.count += 1;
        Moment {
            instruction: step.instruction,
            count: self.count,
        }
    }

    pub(super) fn environment(&self, key: &str) -> Environment {
        self.environments.get(key).cloned().unwrap_or_default()
    }

    pub(super) fn add_gap(&mut self, key: &str, gap: Gap, step: &BuildStep<'_>) {
        let mut environment = self.environment(key);
        environment.add_gap(gap, self.now(step));
        self.environments.insert_mut(key.into(), environment);
    }

    /// Notes a part of the build that is not understood, and that may bear on any environment.
    pub fn add_general_gap(&mut self, gap: &Gap, step: &BuildStep<'_>) {
        let mut keys: Vec<String> = self.environments.keys().cloned().collect();
        keys.retain(|key| key != DEFAULT && gap.kind >= GapKind::Replaces);
        for key in keys.iter().map(String::as_str).chain([DEFAULT]) {
            self.add_gap(key, gap.clone(), step);
        }
    }

    /// The installs that have failed so far, the first first.
    pub fn failures(&self) -> Vec<FailedInstall> {
        self.failures.reverse().iter().cloned().collect()
    }

    /// Applies the commands of one instruction.
    pub fn run(&mut self, text: &str, invocations: &[Invocation], step: &BuildStep<'_>) {
        self.note_other_pythons(text);
        for gap in scripts::downloaded(text, step.data) {
            self.add_gap(DEFAULT, gap, step);
        }
        for invocation in invocations {
            // The text may name a Python by a variable.
            self.note_other_pythons(
                &invocation
                    .words
                    .join(" ")
                    .replace(&format!("python{UNKNOWN}"), "pyenv"),
            );
            self.meet_pitfalls(invocation, step);
            self.follow_compiled(invocation);
            for action in &invocation.actions {
                self.apply(action, invocation, step);
            }
        }
    }

    /// An instruction that mentions another Python may make that the default.
    pub fn note_other_pythons(&mut self, text: &str) {
        let mut default = self.environment(DEFAULT);
        for mention in regex!(r"(?i)python[-@]?3\.[0-9]+|conda|mamba|miniforge|pyenv|uv python")
            .find_iter(text)
        {
            let named = Pythons::named_in(&mention.as_str().to_ascii_lowercase());
            if named.is_none() {
                self.python_home = PythonHome::Unknown;
            }
            default.pythons = default.pythons.or(named.unwrap_or(Pythons::ALL));
        }
        self.environments.insert_mut(DEFAULT.into(), default);
    }

    fn apply(&mut self, action: &Action, invocation: &Invocation, step: &BuildStep<'_>) {
        match action {
            Action::Create { prefix, pythons } => {
                self.note_download_of_python(invocation);
                let key = key_of(prefix);
                if !is_default_prefix(prefix)
                    && !self.shared.contains(key)
                    && !self.environments.contains_key(key)
                {
                    let own = self
                        .environment(&self.key_for(&Destination::OnPath, invocation))
                        .pythons;
                    self.environments
                        .insert_mut(key.into(), Environment::new(pythons.unwrap_or(own)));
                }
            }
            Action::CreateShared { prefix } => self.shared.insert_mut(key_of(prefix).into()),
            Action::RunScript(script) => {
                if let Some(gap) = scripts::called(script, step.data) {
                    self.add_gap(&self.key_for(&Destination::OnPath, invocation), gap, step);
                }
            }
            Action::RunProgram { name, kind } => {
                if let Some(gap) = scripts::program(name, *kind, step.data) {
                    self.add_gap(&self.key_for(&Destination::OnPath, invocation), gap, step);
                }
            }
            Action::Compile(compilation) => self.compile(
                compilation,
                self.key_for(&Destination::OnPath, invocation),
                invocation,
                step,
            ),
            Action::Delete(folder) if !invocation.is_conditional => {
                let deleted = self
                    .environments
                    .keys()
                    .filter(|key| key.starts_with('/') && path::below(key, folder).is_some());
                for key in deleted.cloned().collect_vec() {
                    self.environments.remove_mut(&key);
                }
            }
            Action::Delete(_) => {}
            Action::Install(install) => {
                let certainty = Occurrence::of(invocation);
                let key = self.key_for(&install.place, invocation);
                match install.manager {
                    Manager::Dpkg | Manager::Rpm => self.change_system(install, certainty, step),
                    _ if install.effect == Effect::Remove => {
                        self.remove(&key, install, certainty, step)
                    }
                    Manager::Pip => {
                        self.add_wheels(&key, install, certainty, &invocation.variables, step)
                    }
                    Manager::Conda => self.add_conda(&key, install, invocation, step),
                }
            }
        }
    }

    /// The key of the environment with a prefix, if the build has made it.
    fn made(&self, prefix: &str) -> Option<String> {
        let key = key_of(prefix);
        if self.shared.contains(key) {
            return Some(DEFAULT.into());
        }
        (key != DEFAULT && self.environments.contains_key(key)).then(|| key.into())
    }

    pub(super) fn key_for(&self, place: &Destination, invocation: &Invocation) -> String {
        let folders = invocation
            .variables
            .get("PATH")
            .map_or("", String::as_str)
            .split(':');
        let of_folder = |folder: &str| {
            let folder = path::clean(&path::join(&invocation.folder, folder));
            self.made(folder.strip_suffix("/bin")?)
        };
        let mut on_path = folders.filter_map(of_folder);
        let key = match place {
            Destination::OnPath => on_path.next(),
            Destination::OutsideVenvs => on_path.find(|key| !key.starts_with('/')),
            Destination::NearestVenv => {
                let folder = format!("{}/", invocation.folder.trim_end_matches('/'));
                let mut above = folder
                    .rmatch_indices('/')
                    .map(|(slash, _)| format!("{}/.venv", &folder[..slash]));
                on_path
                    .next()
                    .or_else(|| above.find_map(|prefix| self.made(&prefix)))
            }
            Destination::At(prefix) => self.made(prefix),
        };
        key.unwrap_or_default()
    }

    pub(super) fn change_system(
        &mut self,
        install: &Install,
        certainty: Occurrence,
        step: &BuildStep<'_>,
    ) {
        for request in &install.requests {
            if install.effect == Effect::Remove {
                let start = request.name.split('*').next().unwrap_or_default();
                let later = self.system.range(start.to_owned()..).map(|(name, _)| name);
                let named = later
                    .take_while(|name| name.starts_with(start))
                    .filter(|name| wildcard(&request.name, name));
                for name in named.cloned().collect_vec() {
                    self.system.remove_mut(&name);
                }
            } else if certainty.is_sure()
                && (request.pin.is_some() || !self.system.contains_key(&request.name))
            {
                let releases = Releases::one(request.pin.clone(), Supply::Default);
                let installed = Installed::new(
                    install.manager,
                    &request.name,
                    releases,
                    request,
                    self.now(step),
                );
                self.system
                    .insert_mut(request.name.clone(), Arc::new(installed));
            }
        }
    }

    fn remove(
        &mut self,
        key: &str,
        install: &Install,
        certainty: Occurrence,
        step: &BuildStep<'_>,
    ) {
        let mut environment = self.environment(key);
        // A list that could not be read may name any package.
        for gap in &install.gaps {
            environment.add_gap(gap.clone(), self.now(step));
        }
        for name in install
            .requests
            .iter()
            .map(|request| shared_name(&request.name, step.data))
        {
            match environment.packages.get(&name) {
                Some(old) if certainty == Occurrence::MayRun => {
                    let unknown = Installed {
                        releases: Releases::unknown(),
                        ..Installed::clone(old)
                    };
                    environment.packages.insert_mut(name, Arc::new(unknown));
                }
                _ => {
                    environment.packages.remove_mut(&name);
                    if certainty.is_sure() {
                        environment.removed.insert_mut(name, self.now(step));
                    }
                }
            }
        }
        self.environments.insert_mut(key.into(), environment);
    }

    /// The environment with an install's gaps, and without what a sync takes away.
    pub(super) fn prepared(
        &mut self,
        key: &str,
        install: &Install,
        certainty: Occurrence,
        step: &BuildStep<'_>,
    ) -> Environment {
        let mut environment = self.environment(key);
        // The default environment may be seen through a virtual one, from which a sync removes nothing.
        if install.effect == Effect::Sync
            && install.gaps.is_empty()
            && certainty.is_sure()
            && (key != DEFAULT || install.place == Destination::OutsideVenvs)
        {
            let asked: BTreeSet<String> = install
                .requests
                .iter()
                .map(|request| shared_name(&request.name, step.data))
                .collect();
            let mut kept = Environment::new(environment.pythons);
            for (name, installed) in &environment.packages {
                if asked.contains(name) && environment.doubt_about(installed).is_none() {
                    // What it needs stays only if that is asked for too.
                    let dependencies = Dependencies::default();
                    kept.packages.insert_mut(
                        name.clone(),
                        Arc::new(Installed {
                            dependencies,
                            ..Installed::clone(installed)
                        }),
                    );
                }
            }
            environment = kept;
        }
        for gap in install
            .gaps
            .iter()
            .filter(|gap| !step.data.is_plain_repository(&gap.doubt.subject))
        {
            let mut gap = gap.clone();
            if gap.kind == GapKind::Brings && moves_frameworks(install, &gap, step.data) {
                gap.kind = GapKind::Replaces;
            }
            environment.add_gap(gap, self.now(step));
        }
        environment
    }

    pub fn contents(&self, base: Base) -> Contents {
        let mut contents = Contents {
            base,
            failures: self.failures(),
            compiled: self.compiled.reverse().iter().cloned().collect(),
            ..Contents::default()
        };
        contents.packages.extend(
            self.system
                .values()
                .map(|installed| Installed::clone(installed)),
        );
        for (key, environment) in &self.environments {
            let name = (key != DEFAULT).then(|| key.clone());
            let packages = environment.settled().map(|(_, installed)| Installed {
                environment: name.clone(),
                pythons: environment.pythons,
                ..installed
            });
            contents.packages.extend(packages);
            let gaps = environment.gaps.reverse();
            contents.gaps.extend(gaps.iter().map(|gap| Gap {
                environment: name.clone(),
                ..gap.clone()
            }));
            contents.environments.extend(name);
        }
        contents.gaps.extend(self.dangling_links());
        contents.packages.sort_by_key(|installed| installed.moment);
        contents
    }
}

/// Whether a project of unknown dependencies may move a framework: it is known to pin one, or everything is upgraded.
fn moves_frameworks(install: &Install, project: &Gap, data: &Data) -> bool {
    let name = PackageName::python(path::name(&project.doubt.subject));
    install.upgrades == Extent::All
        || install.reinstalls == Extent::All
        || data.pins.values().any(|users| users.matches(&name))
}
