//! The packages that a stage starts with.

use std::sync::Arc;

use super::BuildStep;
use super::contents::Installed;
use super::environment::Environment;
use super::installation::{DEFAULT, Installation, Occurrence};
use super::links::PythonHome;
use super::outdated::Pitfalls;
use super::releases::{Releases, Supply};
use crate::base::regex;
use crate::data::Wheel;
use crate::install::SharedVariables;
use crate::install::action::Install;
use crate::install::base::{Described, RealBase};
use crate::install::request::Request;
use crate::package::{Flavour, FlavourLabel};
use crate::scan::Manager;

impl Installation {
    pub fn of_described(described: &Described, step: &BuildStep<'_>) -> Self {
        let step = &BuildStep {
            resolver: None,
            ..*step
        };
        let mut installation = Self {
            libc: described.base.libc,
            pitfalls: Pitfalls::of_base(&described.base.name, step.data),
            toolkit: described.base.toolkit,
            python_home: PythonHome::of_base(&described.base.name, step.data),
            is_for_running: regex!("nvidia/cuda(gl)?:.*-(base|runtime)")
                .is_match(&described.base.name),
            ..Self::default()
        };
        installation
            .environments
            .insert_mut(DEFAULT.into(), Environment::new(described.pythons));
        let mut system = Install::new(Manager::Dpkg);
        system.requests.extend(
            described
                .system_packages
                .iter()
                .filter_map(|name| Request::system(name)),
        );
        installation.change_system(&system, Occurrence::Runs, step);

        let mut install = Install::new(Manager::Pip);
        install.requests.extend(
            described
                .packages
                .values()
                .filter_map(|line| Request::python(line, step.cpu, &[])),
        );
        install.indexes.torch_backend = described.index.clone();
        install.without_dependencies = described.has_own_builds;
        installation.start_with(&install, step);

        let mut default = installation.environment(DEFAULT);
        for (name, installed) in &default.packages.clone() {
            let mut installed = Installed {
                code: described.code.get(name).cloned(),
                ..Installed::clone(installed)
            };
            if described.base.is_guessed {
                installed.doubt = described.base.doubt.clone();
            }
            installed.dependencies.brought = Some(installed.moment);
            if described.has_own_builds {
                let version = installed
                    .releases
                    .only()
                    .and_then(|only| only.version.clone());
                let label = described.base.toolkit.map(|cuda| FlavourLabel {
                    flavour: Flavour::Cuda(cuda),
                    text: described.base.name.clone(),
                });
                let label = label.or_else(|| FlavourLabel::read(described.index.as_ref()?));
                installed.releases =
                    Releases::one(version, label.map_or(Supply::Unknown, Supply::Labelled));
            }
            default
                .packages
                .insert_mut(name.clone(), Arc::new(installed));
        }
        default.unknown_base = described.base.doubt.clone();
        // The base image exists, so whatever it installs could be installed.
        installation.failures = Default::default();
        installation
            .environments
            .insert_mut(DEFAULT.into(), default);
        installation
    }

    pub fn of_real(real: &RealBase, step: &BuildStep<'_>) -> Self {
        let mut installation = Self {
            toolkit: real.toolkit(),
            libc: real.libc,
            ..Self::default()
        };
        let mut default = Environment::new(real.pythons);
        for package in &real.packages {
            let supply = package
                .label
                .clone()
                .map_or(Supply::Unknown, Supply::Labelled);
            let releases = Releases::one(package.version.clone(), supply);
            let installed = Installed::new(
                Manager::Pip,
                &package.name,
                releases,
                &Request::default(),
                installation.now(step),
            );
            default
                .packages
                .insert_mut(package.name.clone(), Arc::new(installed));
        }
        installation
            .environments
            .insert_mut(DEFAULT.into(), default);
        installation
    }

    /// Puts packages into the default environment that no command of the build installs.
    fn start_with(&mut self, install: &Install, step: &BuildStep<'_>) {
        let no_variables = SharedVariables::default();
        self.add_wheels(DEFAULT, install, Occurrence::Runs, &no_variables, step);
    }

    /// Says that all it holds so far comes with the base image.
    pub fn mark_as_base(&mut self) {
        let marked = |(name, installed): (&String, &Arc<Installed>)| {
            (
                name.clone(),
                Arc::new(Installed {
                    is_in_base: true,
                    is_asked_for: false,
                    word: String::new(),
                    ..Installed::clone(installed)
                }),
            )
        };
        let mut default = self.environment(DEFAULT);
        default.packages = default.packages.iter().map(marked).collect();
        self.environments.insert_mut(DEFAULT.into(), default);
        self.system = self.system.iter().map(marked).collect();
    }

    /// Exactly these requirements.
    pub fn of_releases(requirements: &[String], step: &BuildStep<'_>) -> Self {
        let mut install = Install::new(Manager::Pip);
        install.requests.extend(
            requirements
                .iter()
                .filter_map(|line| Request::python(line, step.cpu, &[])),
        );
        install.without_dependencies = true;
        let mut installation = Self::default();
        installation.start_with(&install, step);
        installation
    }

    /// A wheel that was read, with what it requires.
    pub fn of_wheel(name: &str, wheel: Wheel, step: &BuildStep<'_>) -> Self {
        let mut installation = Self::default();
        let mut install = Install::new(Manager::Pip);
        install.requests.extend(
            wheel
                .requires
                .iter()
                .filter_map(|line| Request::python(line, step.cpu, &[])),
        );
        // Only the packages that it holds to one release say something of this wheel.
        install.requests.retain(Request::is_exact);
        install.without_dependencies = true;
        // A wheel's own label names the index that its framework comes from too.
        install.indexes.torch_backend = wheel
            .version
            .local()
            .map(str::to_owned)
            .filter(|label| Flavour::in_text(label).is_some());
        installation.start_with(&install, step);

        let releases = Releases::one(Some(wheel.version.clone()), Supply::Default);
        let installed = Installed::new(
            Manager::Pip,
            name,
            releases,
            &Request::named(name),
            installation.now(step),
        );
        let mut default = installation.environment(DEFAULT);
        default.packages.insert_mut(
            name.into(),
            Arc::new(Installed {
                wheel: Some(Arc::new(wheel)),
                ..installed
            }),
        );
        installation
            .environments
            .insert_mut(DEFAULT.into(), default);
        installation
    }
}
