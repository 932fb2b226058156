//! What one install by pip, uv or Poetry does to an environment.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::choice::{Choice, Chooser};
use super::contents::Installed;
use super::environment::{Environment, Moment};
use super::failure::Attempt;
use super::installation::{Installation, Occurrence};
use super::releases::Releases;
use super::{BuildStep, hints, outdated};
use crate::base::Doubt;
use crate::data::Catalogue;
use crate::install::action::{Extent, Install, Reach};
use crate::install::invocation::SharedVariables;
use crate::install::{LibcRelease, comes_with_a_build};
use crate::scan::Manager;

impl Installation {
    pub(super) fn add_wheels(
        &mut self,
        key: &str,
        install: &Install,
        certainty: Occurrence,
        variables: &SharedVariables,
        step: &BuildStep<'_>,
    ) {
        let pythons = self
            .environment(key)
            .pythons
            .within(install.pythons.unwrap_or_default());

        let resolved = hints::resolved(install, &self.environment(key), pythons, self.libc, step);
        let install = resolved
            .as_ref()
            .map_or(install, |resolved| &resolved.install);
        let mut environment = self.prepared(key, install, certainty, step);
        // A project's tool makes the environment with another Python, if the one that is there does not suit.
        if install.ignores_installed {
            environment.pythons = environment.pythons.or(pythons);
        }
        let choices = Chooser::new(
            install,
            &environment,
            pythons,
            self.libc == LibcRelease::Musl,
            step,
        )
        .choose_all();
        let attempt = Attempt {
            install,
            choices: &choices,
            environment: &environment,
            pythons,
            variables,
            step,
        };
        // The real indexes know better than the tables what can be installed.
        let failure = match &resolved {
            Some(resolved) if install.refusal.is_none() => resolved.failure.clone(),
            _ => attempt.failure(),
        };
        let failure = attempt
            .project_for_other_python()
            .or(failure)
            .or_else(|| outdated::refused_by_newest_pip(&environment, install, pythons, step));
        let failure = failure.map(|mut failure| {
            if failure.subject == "poetry.lock" && self.pitfalls.has_old_poetry {
                failure.obstacle.unless = Some("the build's older Poetry makes do with it".into());
            }
            failure
        });
        match (failure, certainty) {
            (Some(failure), Occurrence::Runs) => self.failures.push_front_mut(failure),
            // The build goes on without any of its packages.
            (Some(failure), Occurrence::Tries) if failure.obstacle.unless.is_none() => return,
            (Some(mut failure), Occurrence::MayRun) if failure.obstacle.unless.is_none() => {
                failure.obstacle.unless = Some("its branch is not taken".into());
                self.failures.push_front_mut(failure);
            }
            _ => {}
        }
        let is_unlisted =
            |name: &String| Catalogue::of(step.cpu, name).is_none() && !comes_with_a_build(name);
        let has_unlisted = !install.without_dependencies && choices.keys().any(is_unlisted);
        let places: HashMap<&str, usize> = install
            .requests
            .iter()
            .map(|request| request.name.as_str())
            .zip(0..)
            .collect();
        for (name, choice) in choices
            .into_iter()
            .sorted_by_key(|(name, _)| places.get(name.as_str()))
        {
            let now = self.now(step);
            let old_dependencies = environment
                .packages
                .get(&name)
                .map(|old| old.dependencies.brought);
            let brings_dependencies = !install.without_dependencies || choice.cause.is_locked_alone;
            let steering = steering_doubt(&name, &choice, install);
            let mut installed = match environment.packages.get(&name) {
                Some(old) if choice.is_kept => kept(old, &choice, &environment, now),
                _ => {
                    // A resolver has said what becomes of every package, so what stays behind is known.
                    let left_behind = doubt_about_extras(&name, &choice, &environment)
                        .filter(|_| resolved.is_none());
                    let doubt = left_behind
                        .or_else(|| doubt_about_new(&name, &choice, install, &environment));
                    let releases = if certainty.is_sure() {
                        choice.releases.blocked_by(None)
                    } else {
                        Releases::unknown()
                    };
                    let installed =
                        Installed::new(Manager::Pip, &name, releases, &choice.cause, now);
                    let extras = if certainty.is_sure() {
                        choice.extras
                    } else {
                        Vec::new()
                    };
                    let source = step
                        .resolver
                        .and_then(|_| hints::source_of(&choice.cause, install));
                    Installed {
                        address: choice.address,
                        extras,
                        doubt,
                        source,
                        ..installed
                    }
                }
            };
            installed.doubt = steering.or(installed.doubt);
            installed.dependencies.brought = if brings_dependencies {
                Some(self.now(step))
            } else {
                old_dependencies.flatten()
            };
            if step.data.built_by_cmake.matches(&name)
                && installed.moment == now
                && let Some(cmake) = &install.cmake
            {
                self.build_with_cmake(cmake, &mut installed, step);
                if let Some(gap) = self
                    .lack_of_nvcc(&name)
                    .filter(|_gap| cmake.is_sure && installed.address.is_none())
                {
                    environment.add_gap(gap, now);
                }
            }
            environment.removed.remove_mut(&name);
            environment.packages.insert_mut(name, Arc::new(installed));
        }
        outdated::follow_pip(&mut environment, install, pythons, certainty);
        if has_unlisted {
            environment.last_unlisted = Some(self.now(step));
        }
        self.environments.insert_mut(key.into(), environment);
    }
}

/// The setting that may lead to another build of a package than was worked out.
pub(super) fn steering_doubt(name: &str, choice: &Choice, install: &Install) -> Option<Doubt> {
    let reaches = |reach: &Reach| match reach {
        Reach::Unpinned => !choice.is_pinned && !choice.is_kept,
        Reach::Named(names) => !choice.is_kept && names.iter().any(|other| other == name),
        Reach::All => true,
    };
    install
        .doubts
        .iter()
        .find(|(reach, _)| reaches(reach))
        .map(|(_, doubt)| doubt.clone())
}

/// A package that stays. A pin for the same build settles any doubt about it.
fn kept(old: &Installed, choice: &Choice, environment: &Environment, now: Moment) -> Installed {
    let mut installed = Installed {
        is_asked_for: true,
        ..old.clone()
    };
    installed.extras = old
        .extras
        .iter()
        .chain(&choice.extras)
        .unique()
        .cloned()
        .collect();
    if choice.is_pinned && environment.doubt_about(old).is_some() {
        installed.moment = now;
        installed.doubt = None;
    }
    installed
}

/// A package that is installed again without its extra for CUDA leaves that extra's old packages behind.
fn doubt_about_extras(name: &str, choice: &Choice, environment: &Environment) -> Option<Doubt> {
    let is_for_cuda = |extras: &[String]| extras.iter().any(|extra| extra.contains("cuda"));
    if environment
        .packages
        .get(name)
        .is_some_and(|old| is_for_cuda(&old.extras))
        && !is_for_cuda(&choice.extras)
    {
        let why = format!("{name} is replaced, and the CUDA packages of its earlier release stay");
        return Some(Doubt::new(
            name,
            why,
            "name its extra again, or lint the built image",
        ));
    }
    None
}

/// An installer leaves alone a release that is in range, and one may be there unseen.
fn doubt_about_new(
    name: &str,
    choice: &Choice,
    install: &Install,
    environment: &Environment,
) -> Option<Doubt> {
    let has_label = choice
        .releases
        .newest()
        .version
        .as_ref()
        .is_some_and(|version| version.local().is_some());
    if install.reinstalls == Extent::All || has_label || choice.address.is_some() {
        return None;
    }
    if choice.is_pinned || install.upgrades != Extent::Only(Vec::new()) {
        // A base image that is named for the package may hold another build of the very release.
        return environment
            .unknown_base
            .clone()
            .filter(|base| base.subject.contains(name));
    }
    environment.unseen().cloned()
}
