//! Whether an install fails, as far as the tables tell.

use std::collections::BTreeMap;

use super::BuildStep;
use super::available::{conflict, unless_private};
use super::choice::Choice;
use super::environment::Environment;
use super::outdated::{failure, may_have_wheels};
use super::releases::Supply;
use super::supply::Offer;
use super::wheels::steering_doubt;
use crate::data::{Catalogue, Placeholder};
use crate::install::action::{Install, Obstacle};
use crate::install::invocation::SharedVariables;
use crate::install::request::Request;
use crate::install::{FailedInstall, comes_with_a_build};
use crate::package::{Pythons, Requirement};

/// One command, with what it would choose for each package.
pub struct Attempt<'a> {
    pub install: &'a Install,
    pub choices: &'a BTreeMap<String, Choice>,
    pub environment: &'a Environment,
    pub pythons: Pythons,
    pub variables: &'a SharedVariables,
    pub step: &'a BuildStep<'a>,
}

impl Attempt<'_> {
    /// The first thing that stops it.
    pub fn failure(&self) -> Option<FailedInstall> {
        let instruction = self.step.instruction;
        if let Some((file, obstacle)) = &self.install.refusal {
            return Some(FailedInstall {
                subject: file.clone(),
                obstacle: obstacle.clone(),
                cause: Request::default(),
                instruction,
            });
        }
        for (name, choice) in self.choices {
            let obstacle = choice.releases.obstacle.clone();
            let Some(mut obstacle) = obstacle
                .or_else(|| self.wrong_name(choice))
                .or_else(|| self.dropped_option(name, choice))
                .or_else(|| self.too_new_for_python(name, choice))
                .or_else(|| self.unbuildable(name, choice))
                .or_else(|| self.clashing_libraries(name, choice))
            else {
                continue;
            };
            // That resolver only warns of a conflict.
            if obstacle.is_conflict && self.has_option("--use-deprecated=legacy-resolver") {
                continue;
            }
            // An earlier install could no more have got a package of a wrong name than this one can.
            let unseen = match choice.releases.obstacle {
                Some(_) => self.environment.unseen(),
                None => self.environment.unknown_base.as_ref(),
            };
            if !obstacle.is_conflict
                && let Some(unseen) = unseen
            {
                obstacle.unless = Some(format!("{} brings it, or an index for it", unseen.subject));
            }
            if let Some(doubt) = steering_doubt(name, choice, self.install) {
                obstacle.unless = Some(format!("`{}` finds it", doubt.subject));
            }
            return Some(FailedInstall {
                subject: name.clone(),
                obstacle,
                cause: choice.cause.clone(),
                instruction,
            });
        }
        None
    }

    /// A project of the build's own that does not take the environment's Python. No index has a say in that.
    pub fn project_for_other_python(&self) -> Option<FailedInstall> {
        let mut projects = self.install.project_pythons.iter();
        let (name, _) = projects.find(|(_, taken)| taken.and(self.pythons).is_empty())?;
        if self.has_option("--ignore-requires-python") {
            return None;
        }
        let minor = self.pythons.usual();
        let obstacle = Obstacle::new(
            format!("the pyproject.toml of {name} does not admit Python 3.{minor}"),
            "install it under a Python that it admits, or widen its range",
        );
        // An option that is not known may name another one.
        let of_options = self.install.doubts.first().map(|(_, doubt)| doubt);
        let unseen = of_options.or(self.environment.unseen());
        let obstacle = Obstacle {
            unless: unseen.map(|unseen| format!("{} brings another Python", unseen.subject)),
            ..obstacle.showing("requires a different Python")
        };
        Some(failure(name, obstacle, self.step))
    }

    /// Why a request cannot be met, if it names a package by mistake, as `pip install pytorch` does.
    fn wrong_name(&self, choice: &Choice) -> Option<Obstacle> {
        let (request, data) = (&choice.cause, self.step.data);
        let name = &request.name;
        let row = data
            .wrong_names
            .iter()
            .find(|row| row.names.matches(name))?;
        let offers = Offer::all(request, &self.install.indexes, self.step.cpu, data);
        if choice.is_kept || request.address.is_some() || !offers.iter().all(Offer::is_default) {
            return None;
        }
        let why = match &row.placeholder {
            None => format!("the default index has no package named {name}"),
            Some(placeholder) if self.meets(placeholder, name) => {
                format!("the newest release of {name} is a placeholder that refuses to install")
            }
            Some(_) => return None,
        };
        let fix = match &row.meant {
            Some(meant) => format!("ask for {meant} in its place"),
            None => "leave it out of the install".into(),
        };
        Some(unless_private(Obstacle::new(why, &fix), &offers))
    }

    /// Why a package that is built from its sources refuses what `CMAKE_ARGS` says.
    fn dropped_option(&self, name: &str, choice: &Choice) -> Option<Obstacle> {
        let mut rows = self.step.data.outdated.dropped_by_cmake.iter();
        let row = rows.find(|row| row.package == name)?;
        let newest = choice.releases.newest();
        let mut stated = self
            .install
            .requests
            .iter()
            .chain(&self.install.constraints);
        let is_late_release = match &newest.version {
            Some(version) => row.versions.admits(Some(version))?,
            None => stated.all(|request| request.name != name || request.is_open()),
        };
        let mut options = self.variables.get("CMAKE_ARGS")?.split_whitespace();
        let is_given = options.any(|option| {
            let value = option.strip_prefix(&format!("-D{}=", row.option));
            value.is_some_and(|value| value.eq_ignore_ascii_case("on") || value == "1")
        });
        // An index or a page of links may have a wheel, which is not built at all.
        let is_built =
            !choice.is_kept && choice.address.is_none() && newest.supply == Supply::Default;
        (is_given && is_built && is_late_release).then(|| {
            let why = format!("{name} no longer builds with {}", row.option);
            Obstacle::new(why, &format!("give -D{}=on in its place", row.successor))
                .showing("CMake Error")
        })
    }

    /// The request for a package that admits none of some releases, under whichever of the Pythons it is.
    fn ruling_out(&self, releases: &Request) -> Option<&Request> {
        let install = self.install;
        let is_named = |request: &Request| request.name == releases.name;
        if install.overrides.iter().any(is_named) {
            return None;
        }
        install.requests.iter().find(|request| {
            is_named(request)
                && request.pythons.and(self.pythons) == self.pythons
                && !request.overlaps(releases)
        })
    }

    /// Why none of the releases that are asked for takes the environment's Python.
    fn too_new_for_python(&self, name: &str, choice: &Choice) -> Option<Obstacle> {
        let minor = self.pythons.minors().next_back()?;
        let first = self.step.data.first_too_new_for(name, minor)?;
        if choice.is_kept || choice.address.is_some() || self.has_option("--ignore-requires-python")
        {
            return None;
        }
        let older = Request::ranged(name, &format!("<{first}"));
        let asked = self.ruling_out(&older)?.as_line();
        Some(Obstacle::new(
            format!("{asked} needs a newer Python than 3.{minor}"),
            &format!("ask for {name}<{first}, or use a newer Python"),
        ))
    }

    /// Why pip cannot build any of the releases that are asked for.
    fn unbuildable(&self, name: &str, choice: &Choice) -> Option<Obstacle> {
        let (cpu, data) = (self.step.cpu, self.step.data);
        for row in &data.outdated.unbuildable {
            if Requirement::name_in(&row.needs) != name {
                continue;
            }
            let buildable = Request::python(&row.needs, cpu, &[])?;
            if let Some(asked) = self.ruling_out(&buildable)
                && buildable.pythons.and(self.pythons) == self.pythons
                && self.builds_with_newest_tools(choice)
            {
                let why = format!("{} cannot be built: {}", asked.as_line(), row.why);
                let obstacle = Obstacle::new(why, &format!("ask for a newer release of {name}"));
                let offers = Offer::all(asked, &self.install.indexes, cpu, data);
                return Some(unless_private(obstacle.showing(&row.symptom), &offers));
            }
        }
        None
    }

    /// Why two frameworks cannot be installed together: each pins NVIDIA's libraries to the releases that it was built with.
    fn clashing_libraries(&self, name: &str, choice: &Choice) -> Option<Obstacle> {
        let own = self.libraries_of(name, choice)?;
        for (other, choice) in self.choices.iter().filter(|(other, _)| *other != name) {
            for theirs in self.libraries_of(other, choice).unwrap_or_default() {
                if let Some(ours) = own
                    .iter()
                    .find(|ours| ours.name == theirs.name && !ours.overlaps(&theirs))
                {
                    let (ours, theirs) = (ours.as_line(), theirs.as_line());
                    return Some(conflict(format!(
                        "{name} needs {ours}, and {other} needs {theirs}"
                    )));
                }
            }
        }
        None
    }

    /// What a package that the install holds to one default wheel asks of the libraries that come with a build.
    fn libraries_of(&self, name: &str, choice: &Choice) -> Option<Vec<Request>> {
        let install = self.install;
        let only = choice
            .releases
            .only()
            .filter(|only| only.supply == Supply::Default)?;
        let is_plain = choice.is_pinned
            && !install.without_dependencies
            && install.overrides.is_empty()
            && install.excluded.is_empty()
            && install.indexes.addresses().next().is_none();
        if !is_plain {
            return None;
        }
        let wheel = Catalogue::wheel(self.step.cpu, name, only.version.as_ref()?)?;
        let lines = wheel
            .requires
            .iter()
            .filter(|line| comes_with_a_build(line));
        let requests =
            lines.filter_map(|line| Request::python(line, self.step.cpu, &choice.extras));
        Some(
            requests
                .filter(|request| request.pythons.and(self.pythons) == self.pythons)
                .collect(),
        )
    }

    /// Whether a package with no wheel on the default index is built, and nothing holds its build tools back.
    fn builds_with_newest_tools(&self, choice: &Choice) -> bool {
        let is_constrained = self.has_option("--build-constraint")
            || ["PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"]
                .iter()
                .any(|variable| self.variables.contains_key(*variable));
        let pip = self.install.pip.as_ref();
        pip.is_some_and(|call| call.isolates_builds)
            && !is_constrained
            && !choice.is_kept
            && choice.address.is_none()
            && !may_have_wheels(self.environment, self.install)
    }

    fn has_option(&self, name: &str) -> bool {
        let mut options = self.install.pip.iter().flat_map(|call| &call.options);
        options.any(|option| option.starts_with(name))
    }

    /// Whether the installer is sure to take a package's placeholder, and that is sure to refuse.
    fn meets(&self, placeholder: &Placeholder, name: &str) -> bool {
        // The releases before it may be real ones, and any range may ask for those.
        let install = self.install;
        let mut limits = [&install.requests, &install.constraints, &install.overrides]
            .into_iter()
            .flatten();
        let is_limited =
            limits.any(|limit| limit.name == name && (limit.is_unknown || !limit.range.is_empty()));
        let is_passed_over = self
            .pythons
            .minors()
            .any(|minor| minor < placeholder.from_python);
        let is_allowed = placeholder
            .unless_set
            .as_ref()
            .is_some_and(|variable| self.variables.contains_key(variable));
        !is_limited && !is_passed_over && !is_allowed
    }
}
