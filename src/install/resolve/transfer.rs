//! The packages that a `COPY --from` brings along.

use std::sync::Arc;

use super::BuildStep;
use super::contents::Installed;
use super::environment::{Environment, is_default_prefix, key_of};
use super::installation::{DEFAULT, Installation};
use super::links::{LinkedEnvironment, PythonHome};
use crate::base::{path, regex};
use crate::install::LibcRelease;
use crate::install::action::{Gap, GapKind};
use crate::install::resolve::environment::Moment;
use crate::package::Pythons;

/// Whether a folder holds the packages of the Python that it belongs to.
fn holds_packages(folder: &str) -> bool {
    regex!(r"/(lib(64)?(/python[0-9.]*(/(site|dist)-packages)?)?|(site|dist)-packages)$")
        .is_match(folder)
}

fn is_conda_root(folder: &str) -> bool {
    regex!(r"(?i)(conda3?|mamba|forge3?|/envs|\.pixi)$").is_match(folder)
}

fn has_gpu_package(environment: &Environment, step: &BuildStep<'_>) -> bool {
    let mut names = environment.packages.keys();
    names.any(|name| step.data.framework_of(name).is_some())
}

impl Installation {
    pub fn copy_from(
        &mut self,
        other: &Self,
        source: &str,
        destination: &str,
        step: &BuildStep<'_>,
    ) {
        if source == "/" && destination == "/" {
            for (name, installed) in &other.system {
                self.system.insert_mut(name.clone(), Arc::clone(installed));
            }
        }
        // The Python that uv has downloaded may come with it.
        if regex!(r"^/(root)?$|/\.local(/share(/uv.*)?)?$").is_match(source) {
            self.python_home = PythonHome::Unknown;
        }
        let mut has_copied = false;
        self.take_compiled(other, source, destination);
        for (key, environment) in other.environments.iter().filter(|(key, _)| *key != DEFAULT) {
            if let Some(to) = self.destination_of(key, source, destination) {
                self.receive(&to, environment, step);
                self.note_misfit(other, environment, &to, source, step);
                self.note_link(other, environment, to, step);
                has_copied = true;
            }
        }
        let is_shared = other
            .shared
            .iter()
            .any(|prefix| path::below(prefix, source).is_some());
        let is_of_default =
            is_default_prefix(source) || is_shared || (holds_packages(source) && !has_copied);
        // A folder that is named like an environment may be one that was made in a way that is not followed.
        let may_be_one = !has_copied
            && regex!(r"(?i)env[^/]*$|conda[^/]*$|mamba[^/]*$|^/(opt|install)$").is_match(source);
        if is_of_default || may_be_one {
            let mut default = other.environment(DEFAULT);
            if source.ends_with(".local") || !is_of_default || is_shared {
                let own = default
                    .packages
                    .iter()
                    .filter(|(_, installed)| !installed.is_in_base);
                default.packages = own
                    .map(|(name, installed)| (name.clone(), Arc::clone(installed)))
                    .collect();
            }
            self.receive(&self.holder_of(destination), &default, step);
            if is_of_default {
                self.note_misfit(other, &default, &self.holder_of(destination), source, step);
            }
        }
        if may_be_one && !is_of_default {
            for (key, environment) in other
                .environments
                .iter()
                .filter(|(key, _)| *key != DEFAULT && !key.starts_with('/'))
            {
                self.receive(key, environment, step);
            }
        }
    }

    /// Notes where a virtual environment with GPU packages has left its Python.
    fn note_link(&mut self, other: &Self, copied: &Environment, key: String, step: &BuildStep<'_>) {
        // uv, if it is asked for no release, takes the one that is there.
        let own = other.environment(DEFAULT).pythons;
        let is_of_own_python =
            own.minors().count() == 1 && (copied.pythons == own || copied.pythons == Pythons::ALL);
        if key.starts_with('/')
            && has_gpu_package(copied, step)
            && let Some(home) = other.seen_python()
            && (is_of_own_python || home == PythonHome::OfUv)
        {
            self.linked.push_front_mut(LinkedEnvironment { key, home });
        }
    }

    /// A wheel's binaries are for the Python, the C library and the CPU of the stage that installed them.
    fn note_misfit(
        &mut self,
        other: &Self,
        copied: &Environment,
        key: &str,
        source: &str,
        step: &BuildStep<'_>,
    ) {
        let (theirs, ours) = (
            other.environment(DEFAULT).pythons,
            self.environment(DEFAULT).pythons,
        );
        // A whole prefix, and an environment of uv's or conda's, may bring their own Python.
        let leaves_python = copied.pythons == theirs
            && !regex!(r"^/(usr(/local)?)?/?$").is_match(source)
            && !is_conda_root(source);
        let what = if other.cpu.unwrap_or(step.cpu) != self.cpu.unwrap_or(step.cpu) {
            "CPU"
        } else if self.libc == LibcRelease::Musl && other.libc != self.libc {
            "C library"
        } else if leaves_python && theirs.and(ours).is_empty() {
            "Python"
        } else {
            return;
        };
        if has_gpu_package(copied, step) {
            let why = format!(
                "the packages in {source} were installed for another {what} than this stage has, so they may not load"
            );
            self.add_gap(key, Gap::new(GapKind::Adds, source, why), step);
        }
    }

    /// The key that an environment gets here, if the copy takes it.
    fn destination_of(&self, key: &str, source: &str, destination: &str) -> Option<String> {
        if !key.starts_with('/') {
            // Of a conda or pixi environment only the name is known, so it may lie anywhere below a project's folder.
            if key_of(source) == key {
                return Some(self.prefix_or_holder(destination));
            }
            if holds_packages(source) && source.contains(&format!("/envs/{key}/")) {
                return Some(self.holder_of(destination));
            }
            let is_file = path::name(source).trim_start_matches('.').contains('.');
            let is_project = !is_file
                && !source.contains("/envs/")
                && !regex!("^/(usr|etc|s?bin|lib)").is_match(source);
            return (is_conda_root(source) || is_project).then(|| key.into());
        }
        if let Some(rest) = path::below(key, source) {
            return Some(self.prefix_or_holder(&path::clean(&format!("{destination}/{rest}"))));
        }
        (path::below(source, key).is_some() && holds_packages(source))
            .then(|| self.holder_of(destination))
    }

    fn prefix_or_holder(&self, folder: &str) -> String {
        if is_default_prefix(folder) || holds_packages(folder) {
            self.holder_of(folder)
        } else {
            key_of(folder).into()
        }
    }

    /// The key of the environment that a folder is part of.
    fn holder_of(&self, folder: &str) -> String {
        let prefix = folder.split("/lib").next().unwrap_or_default();
        let key = key_of(prefix);
        if self.environments.contains_key(key) {
            key.into()
        } else {
            DEFAULT.into()
        }
    }

    fn receive(&mut self, key: &str, copied: &Environment, step: &BuildStep<'_>) {
        let Some(mut environment) = self.environments.get(key).cloned() else {
            return self.environments.insert_mut(key.into(), copied.clone());
        };
        if let Some(base) = &copied.unknown_base
            && environment.unknown_base.as_ref() != Some(base)
        {
            let why = format!(
                "what the build copies from the image `{}` is not known",
                base.subject
            );
            environment.add_gap(Gap::new(GapKind::Hides, &base.subject, why), self.now(step));
        }
        let known: Vec<_> = environment
            .gaps
            .iter()
            .map(|gap| gap.doubt.clone())
            .collect();
        for gap in copied.gaps.iter().filter(|gap| !known.contains(&gap.doubt)) {
            environment.add_gap(gap.clone(), self.now(step));
        }
        for (name, installed) in copied.settled() {
            let mut installed = Installed {
                moment: self.now(step),
                ..installed
            };
            // The packages come together, so none counts as later than what brought another's dependencies.
            installed.dependencies.brought = installed.dependencies.brought.and(Some(Moment {
                count: usize::MAX,
                ..installed.moment
            }));
            environment
                .packages
                .insert_mut(name.clone(), Arc::new(installed));
        }
        self.environments.insert_mut(key.into(), environment);
    }
}
