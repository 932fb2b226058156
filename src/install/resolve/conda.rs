//! What conda does to an environment, and which build of a package it installs, as far as the install tells.

use std::sync::Arc;

use itertools::Itertools;

use super::contents::Installed;
use super::environment::Environment;
use super::installation::{DEFAULT, Installation, Occurrence, shared_name};
use super::releases::{Releases, Supply};
use super::{BuildStep, outdated};
use crate::base::regex;
use crate::data::CondaChannel;
use crate::data::Data;
use crate::gpu::{CodeSet, CudaVersion};
use crate::install::action::{Extent, Install};
use crate::install::invocation::Invocation;
use crate::install::request::Request;
use crate::package::{Flavour, FlavourLabel, NamedFor, PackageName, Pythons};
use crate::scan::Manager;

pub struct CondaBuild {
    pub releases: Releases,
    pub code: Option<CodeSet>,
}

pub struct CondaInstall<'c> {
    pub install: &'c Install,
    pub environment: &'c Environment,
    /// `CONDA_OVERRIDE_CUDA` makes the solver believe in a driver.
    pub assumes_driver: bool,
    pub data: &'c Data,
}

impl CondaInstall<'_> {
    /// The CUDA that a package such as `pytorch-cuda` is held to, by this install or an earlier one.
    fn held_by(&self, name: &str) -> Option<FlavourLabel> {
        let asked = self
            .install
            .requests
            .iter()
            .find(|request| request.name == name);
        let version = match asked {
            Some(request) => request.pin.as_ref()?,
            None => self
                .environment
                .packages
                .get(name)?
                .releases
                .only()?
                .version
                .as_ref()?,
        };
        Some(FlavourLabel {
            flavour: Flavour::Cuda(version.as_str().parse().ok()?),
            text: format!("{name}={version}"),
        })
    }

    pub fn build_of(&self, request: &Request) -> CondaBuild {
        let Some(known) = self.data.framework_of(&request.name) else {
            return CondaBuild {
                releases: Releases::one(request.pin.clone(), Supply::Unknown),
                code: None,
            };
        };
        let build = request.build.as_deref().unwrap_or_default();
        let channel = request.index.as_ref().or(self.install.channels.first());
        let own = self
            .data
            .indexed_with(&known.name)
            .and_then(|framework| self.data.table_of(framework).conda_channel.as_ref());
        let is_own = |name: &String| own.is_some_and(|own| own.name == *name);
        // The solver takes a package from the first channel that has it, whatever is installed beside it.
        let is_forge_first = channel.is_some_and(|name| name == "conda-forge")
            && self.install.channels.iter().any(is_own);
        let asks_for_own_channel = own.is_some_and(|own| self.held_by(&own.for_cuda).is_some())
            || channel.is_some_and(is_own);
        let is_from_own_channel = own.is_some()
            && (regex!(r"^py3\.[0-9]+_").is_match(build)
                || (build.is_empty() && asks_for_own_channel && !is_forge_first));
        let label = match FlavourLabel::read(build) {
            Some(label) => Some(label),
            None if is_from_own_channel => own.and_then(|own| self.of_own_channel(own)),
            // conda-forge's CUDA builds need a driver, and a build has none.
            None if is_forge_first && build.is_empty() && !self.assumes_driver => {
                Some(FlavourLabel {
                    flavour: Flavour::Cpu,
                    text: "conda-forge's build".into(),
                })
            }
            None => self.of_forge(request),
        };
        let code = match label.as_ref().map(|label| label.flavour) {
            Some(Flavour::Cuda(cuda)) if is_from_own_channel => self
                .data
                .wheel_table(known)
                .conda_code(request.pin.as_ref(), cuda)
                .cloned(),
            _ => None,
        };
        CondaBuild {
            releases: Releases::one(
                request.pin.clone(),
                label.map_or(Supply::Unknown, Supply::Labelled),
            ),
            code,
        }
    }

    fn of_own_channel(&self, channel: &CondaChannel) -> Option<FlavourLabel> {
        if self
            .install
            .requests
            .iter()
            .any(|request| request.name == channel.for_cpu)
        {
            return FlavourLabel::read(&channel.for_cpu);
        }
        self.held_by(&channel.for_cuda)
            .or_else(|| self.held_by("cudatoolkit"))
    }

    /// conda-forge picks a CUDA build only if it is asked for one, and any of the same major may do.
    fn of_forge(&self, request: &Request) -> Option<FlavourLabel> {
        let asks_for_gpu = PackageName::exact(&request.name).named_for() == NamedFor::Gpu
            || self.data.conda_for_cuda.matches(&request.name)
            || request
                .build
                .as_ref()
                .is_some_and(|build| build.contains("cuda") || build.contains("gpu"));
        if !asks_for_gpu && !self.assumes_driver {
            return None;
        }
        let mut label = self
            .held_by("cuda-version")
            .or_else(|| self.held_by("cudatoolkit"))?;
        if let Flavour::Cuda(cuda) = label.flavour
            && cuda.major >= 11
        {
            label.flavour = Flavour::Cuda(CudaVersion {
                minor: None,
                ..cuda
            });
        }
        Some(label)
    }
}

impl Installation {
    pub(super) fn add_conda(
        &mut self,
        key: &str,
        install: &Install,
        invocation: &Invocation,
        step: &BuildStep<'_>,
    ) {
        let certainty = Occurrence::of(invocation);
        let before = self.prepared(key, install, certainty, step);
        let assumes_driver = invocation
            .variables
            .get("CONDA_OVERRIDE_CUDA")
            .is_some_and(|cuda| !cuda.is_empty());
        let conda = CondaInstall {
            install,
            environment: &before,
            assumes_driver,
            data: step.data,
        };
        let mut environment = before.clone();
        // `pytorch-gpu` only picks the build of `pytorch`, so where both are named that one counts.
        let requests = install
            .requests
            .iter()
            .cloned()
            .chain(brought_by_conda(install, &before, step));
        for request in requests.sorted_by_key(|request| {
            request.pin.is_some()
                && PackageName::exact(&request.name).named_for() == NamedFor::Unstated
                && step.data.conda_names.contains_key(&request.name)
        }) {
            let name = shared_name(&request.name, step.data);
            let is_plain = request.pin.is_none()
                && request.build.is_none()
                && request.range.is_empty()
                && !request.is_unknown;
            if is_plain
                && before.packages.contains_key(&name)
                && install.upgrades != Extent::Named
                && conda.build_of(&request).releases.newest().supply == Supply::Unknown
            {
                continue;
            }
            if name == "python"
                && let Some(pin) = &request.pin
            {
                environment.pythons = Pythons::named_in(pin.as_str()).unwrap_or_default();
            }
            let mut installed = Installed::new(
                Manager::Conda,
                &request.name,
                Releases::unknown(),
                &request,
                self.now(step),
            );
            if certainty.is_sure() {
                let build = conda.build_of(&request);
                installed = Installed {
                    releases: build.releases,
                    code: build.code,
                    build: request.build.clone(),
                    ..installed
                };
            }
            environment.packages.insert_mut(name, Arc::new(installed));
        }
        let is_new = key != DEFAULT && before.packages.is_empty() && certainty.is_sure();
        outdated::follow_conda_pip(&mut environment, install, is_new);
        self.environments.insert_mut(key.into(), environment);
    }
}

/// The framework that a package of the install holds to a release, if the install does not name it.
fn brought_by_conda(
    install: &Install,
    environment: &Environment,
    step: &BuildStep<'_>,
) -> Vec<Request> {
    let mut brought = Vec::new();
    for (framework, users) in &step.data.pins {
        let is_named = install
            .requests
            .iter()
            .any(|request| shared_name(&request.name, step.data) == *framework);
        let is_new = |request: &&Request| {
            request.pin.is_some() || !environment.packages.contains_key(&request.name)
        };
        let user = install
            .requests
            .iter()
            .filter(is_new)
            .find(|request| users.matches(&request.name));
        if let Some(user) = user
            && !is_named
            && !install.without_dependencies
        {
            let cause = Request {
                word: user.word.clone(),
                line: user.line.clone(),
                ..Request::named(framework)
            };
            brought.push(Request {
                is_unknown: true,
                ..cause
            });
        }
    }
    brought
}
