//! The packages that build instructions ask for, when there are no files to look at.

use super::environments::Environments;
use super::origin::Origin;
use super::package::Package;
use crate::base::wildcard;
use crate::build::UNKNOWN;
use crate::build::{Install, Instruction, Request};
use crate::data::{Data, Framework};
use crate::package::{PackageName, PackageSource, PackageVersion, Requirement};
use crate::scan::Manager;

/// A command that installs or removes packages, and whose effect reaches the image.
struct Step {
    instruction: usize,
    install: Install,
    environment: Option<String>,
}

fn steps(instructions: &[Instruction]) -> Vec<Step> {
    let mut environments = Environments::default();
    let mut steps = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        for invocation in instruction.invocations().iter() {
            environments.note_creation(invocation);
            for install in instruction.installs_of(invocation) {
                if !instruction.reach.includes(install.manager) {
                    continue;
                }
                let environment = match install.manager {
                    Manager::Pip | Manager::Conda => {
                        environments.changed_by(invocation, instruction)
                    }
                    Manager::Dpkg | Manager::Rpm => None,
                };
                steps.push(Step {
                    instruction: index,
                    install,
                    environment,
                });
            }
        }
    }
    steps
}

impl Step {
    fn package<'a>(&self, request: &Request) -> Package<'a> {
        let indexes = &self.install.indexes;
        let source = match &request.url {
            Some(address) => PackageSource::Address(address.clone()),
            None if indexes.is_empty() => PackageSource::Default,
            None => PackageSource::Indexes(indexes.clone()),
        };
        let origin = Origin::instruction(self.instruction, &request.word);
        let mut package = Package {
            version: request.version.as_deref().map(PackageVersion::new),
            build: request.build.clone(),
            source,
            extras: request.extras.clone(),
            environment: self.environment.clone(),
            ..Package::named(
                self.install.manager,
                PackageName::exact(&request.name),
                origin,
            )
        };
        let is_unknown = |text: &str| text.contains(UNKNOWN);
        if package.flavour().is_none()
            && package
                .source
                .label()
                .is_some_and(|label| is_unknown(&label))
        {
            package.source = PackageSource::Unknown;
        }
        if request.version.as_deref().is_some_and(is_unknown) {
            forget_release(&mut package);
        }
        package
    }

    /// Whether a request of this step is about a package that is already there.
    fn names(&self, request: &Request, old: &Package<'_>) -> bool {
        old.manager == self.install.manager
            && old.environment == self.environment
            && wildcard(&request.name, &old.name)
    }

    /// Whether the package manager would leave `old` alone.
    fn is_satisfied_by(&self, request: &Request, old: &Package<'_>) -> bool {
        if self.install.reinstalls || request.url.is_some() {
            return false;
        }
        if let Some(wanted) = &request.version {
            return old
                .version
                .as_ref()
                .is_some_and(|old| old.as_str() == wanted || old.public() == wanted);
        }
        let is_out_of_range = Requirement::parse(&request.word)
            .is_some_and(|range| range.excludes(old.version.as_ref()));
        !self.install.upgrades && !is_out_of_range
    }

    fn remove_from(&self, packages: &mut Vec<Package<'_>>) {
        packages.retain(|old| {
            !self
                .install
                .requests
                .iter()
                .any(|request| self.names(request, old))
        });
    }

    fn add_to(&self, packages: &mut Vec<Package<'_>>) {
        // Once a command replaces one package, the resolver may replace any other that it names.
        let replaces = |request| {
            packages
                .iter()
                .any(|old| self.names(request, old) && !self.is_satisfied_by(request, old))
        };
        let replaces_any = self.install.requests.iter().any(replaces);
        for request in &self.install.requests {
            let mut new = self.package(request);
            if let Some(old) = packages.iter_mut().find(|old| self.names(request, old))
                && self.is_satisfied_by(request, old)
                && (request.version.is_some() || !replaces_any)
            {
                old.extras.extend(new.extras);
                continue;
            }
            if self.install.is_conditional {
                if new.is_system() {
                    continue;
                }
                forget_release(&mut new);
            }
            packages.retain(|old| !self.names(request, old));
            packages.push(new);
        }
    }

    /// Adds what the data says that a request brings along, and marks what it replaces.
    fn add_dependencies(&self, request: &Request, packages: &mut Vec<Package<'_>>, data: &Data) {
        let known = data.framework_of(&request.name);
        let host = known.and_then(|known| known.built_for.as_ref());
        let brought = data
            .brings
            .iter()
            .filter(|(_, users)| users.matches(&request.name))
            .map(|(name, _)| name);
        for name in brought.chain(host) {
            if self
                .install
                .requests
                .iter()
                .any(|other| other.name == *name)
            {
                continue;
            }
            let mut dependency = self.package(&Request {
                word: request.word.clone(),
                name: name.clone(),
                ..Request::default()
            });
            let is_same = |old: &&mut Package<'_>| {
                old.name == dependency.name && old.environment == self.environment
            };
            match packages.iter_mut().find(is_same) {
                None => packages.push(dependency),
                Some(old)
                    if Some(name) == host
                        && known.is_some_and(|known| swaps_host(request, known, old)) =>
                {
                    forget_release(&mut dependency);
                    *old = dependency;
                }
                Some(_) => {}
            }
        }
    }
}

/// An extension pins its host, and pip swaps the host to match.
fn swaps_host(request: &Request, extension: &Framework, host: &Package<'_>) -> bool {
    let Some(version) = request.version.as_deref().map(PackageVersion::new) else {
        // With no pin, pip can pick the release that suits the host, where each has one.
        return extension.built_for_release.is_empty();
    };
    let installed = host.version.as_ref().and_then(PackageVersion::release);
    match (extension.paired_release(&version), installed) {
        (Some(wanted), Some(installed)) => !extension.suits_host(&version, &wanted, &installed),
        _ => true,
    }
}

/// Leaves it known that something of this name is installed, but not which release or flavour.
fn forget_release(package: &mut Package<'_>) {
    package.version = None;
    package.build = None;
    package.source = PackageSource::Unknown;
    package.extras.clear();
}

/// Each package that is asked for, in order.
pub fn requests<'a>(instructions: &[Instruction]) -> Vec<Package<'a>> {
    let mut packages = Vec::new();
    for step in steps(instructions)
        .iter()
        .filter(|step| !step.install.removes)
    {
        packages.extend(
            step.install
                .requests
                .iter()
                .map(|request| step.package(request)),
        );
    }
    packages
}

/// What is left at the end.
pub fn packages<'a>(instructions: &[Instruction], data: &Data) -> Vec<Package<'a>> {
    let mut packages = Vec::new();
    for step in steps(instructions) {
        if step.install.removes {
            step.remove_from(&mut packages);
            continue;
        }
        step.add_to(&mut packages);
        if step.install.manager == Manager::Pip && !step.install.without_dependencies {
            for request in &step.install.requests {
                step.add_dependencies(request, &mut packages, data);
            }
        }
    }
    packages
}
