//! What a move means for the libraries and the packages around a group.

use itertools::Itertools;

use super::group::{Group, ReleaseSet};
use super::held::Held;
use crate::analysis::Analysis;
use crate::analysis::{HostBinding, Workload};
use crate::base::list;
use crate::change::{Candidate, Change, Footprint, join};
use crate::data::Wheel;
use crate::image::Package;
use crate::install::Request;
use crate::package::Pythons;
use crate::package::Requirement;
use crate::rules::cures::numpy_one;

impl<'a> Group<'_, 'a> {
    /// The extra that a wheel takes to get its CUDA libraries, if it takes one; `None` if it would not find them.
    pub fn extra_for_libraries(
        &self,
        member: &Held<'a>,
        wheel: &Wheel,
        lacking: &[String],
    ) -> Option<Option<String>> {
        let data = self.analysis.container.data;
        let table = data.table_of(member.name());
        if !table.system_cuda {
            return Some(None);
        }
        if let Some(extra) = &table.gpu_extra
            && extra.versions.admits(Some(&wheel.version)) == Some(true)
        {
            let has_it = member
                .package
                .declared
                .is_some_and(|declared| declared.extras.contains(&extra.name));
            return Some((!has_it).then(|| extra.name.clone()));
        }
        let place = self
            .analysis
            .workloads
            .iter()
            .position(|workload| workload.name == member.name())?;
        let mut needed = wheel
            .import_libraries
            .iter()
            .chain(&wheel.gpu_libraries)
            .filter(|name| data.driver_capability(name).is_none());
        let would_find = |name: &String| {
            self.analysis
                .would_load(place, name)
                .unwrap_or_else(|| self.is_likely_there(name, member, wheel, lacking))
        };
        // A row with no library tells nothing of them.
        (!wheel.gpu_libraries.is_empty() && needed.all(would_find)).then_some(None)
    }

    /// With no files to search: the present release finds it, or the build has that CUDA for something else.
    fn is_likely_there(
        &self,
        library: &String,
        member: &Held<'a>,
        wheel: &Wheel,
        lacking: &[String],
    ) -> bool {
        let others = self
            .analysis
            .cuda_users()
            .filter(|user| user.name != member.name());
        let mut present = others
            .filter_map(|user| Some(user.known_cuda()?.version))
            .chain(self.analysis.container.toolkit());
        let is_found_now = member
            .wheel
            .is_some_and(|own| own.gpu_libraries.contains(library))
            && !lacking.contains(library);
        is_found_now || present.any(|cuda| wheel.cuda.is_some_and(|own| own.major == cuda.major))
    }

    /// Adds the pins that the new releases rule out, and names what stands in the way.
    pub fn move_neighbours(&self, selection: &ReleaseSet, candidate: &mut Candidate) {
        let chosen = self
            .members
            .iter()
            .zip(&selection.wheels)
            .filter_map(|(member, wheel)| Some((member, (*wheel)?)));
        let moved: Vec<_> = chosen
            .filter(|(member, wheel)| !member.is_present(wheel))
            .collect();
        let mut limits = Vec::new();
        for (member, wheel) in &moved {
            candidate.obstacle = candidate
                .obstacle
                .take()
                .or_else(|| self.obstacle(member, wheel));
            candidate.caveat = candidate
                .caveat
                .take()
                .or_else(|| self.new_need_for_tools(member, wheel));
            if !member.installer.keeps_lock() {
                // A build for another CUDA pins other libraries than the catalogue's wheel does.
                let is_default_build = selection.index.is_none_or(|cuda| wheel.cuda == Some(cuda));
                let requests = self
                    .requests
                    .iter()
                    .filter(|request| is_default_build || !request.name.starts_with("nvidia-"));
                limits.extend(
                    requests.filter_map(|request| self.follower(request, member, wheel, &moved)),
                );
            }
            let table = self.analysis.container.data.table_of(member.name());
            let needs_numpy_one = |version| {
                table
                    .needs_numpy_one
                    .as_ref()
                    .is_some_and(|range| range.admits(Some(version)) == Some(true))
            };
            if needs_numpy_one(&wheel.version)
                && !needs_numpy_one(member.version)
                && !self.has_numpy_one()
            {
                match numpy_one(self.analysis, member.package) {
                    Some(change) => limits.push(change),
                    None => {
                        candidate.obstacle =
                            Some(format!("{} {} needs NumPy 1", member.name(), wheel.version))
                    }
                }
            }
        }

        for change in limits {
            join(&mut candidate.changes, change);
        }
    }

    /// Names a package that a wheel brings in and that compiles at run time. No catalogue shows an image's compilers.
    fn new_need_for_tools(&self, member: &Held<'a>, wheel: &Wheel) -> Option<String> {
        let container = &self.analysis.container;
        let brings = |wheel: &Wheel, name: &str| {
            Requirement::on(&wheel.requires, name, self.pythons, self.cpu).is_some()
        };
        let is_there = |name: &str| {
            container.distributions.get(name).is_some()
                || member.wheel.is_some_and(|present| brings(present, name))
        };
        // SGLang names one package again for each of its extras.
        let names = wheel.requires.iter().map(|line| Requirement::name_in(line));
        names.unique().find_map(|name| {
            let known = container.data.framework_of(&name)?;
            let compiles = !known.compiles_with.is_empty() && !known.compiles_on_request;
            if !compiles || is_there(&name) || !brings(wheel, &name) {
                return None;
            }
            Some(format!(
                "this brings {name}, which needs {} at run time",
                list(container.data.tools_of(known).map(|tool| &tool.what))
            ))
        })
    }

    fn has_numpy_one(&self) -> bool {
        let numpy = self.analysis.container.distributions.get("numpy");
        numpy
            .and_then(|numpy| numpy.version.as_ref()?.release())
            .is_some_and(|release| release.field(0) == 1)
    }

    /// What becomes of a request that a wheel rules out, or that only the release before it made necessary.
    fn follower(
        &self,
        request: &Request,
        member: &Held<'a>,
        wheel: &Wheel,
        moved: &[(&Held<'a>, &Wheel)],
    ) -> Option<Change> {
        // Members have their own pins.
        if self.find(&request.name).is_some() {
            return None;
        }
        let on = |lines: &[String]| Requirement::on(lines, &request.name, self.pythons, self.cpu);
        let (package, installer, footprint) =
            (request.name.clone(), member.installer, Footprint::default());
        if let Some(limit) = on(&wheel.limits).or(on(&wheel.requires)) {
            let wanted = Request {
                range: limit.range().clone(),
                ..Request::default()
            };
            return (!request.overlaps(&wanted)).then(|| Change::Add {
                package,
                range: limit.range_word(),
                installer,
                footprint,
            });
        }
        // In a frozen list, the libraries of the old CUDA would go on to overwrite those of the new.
        let was_pinned = on(&member.wheel?.requires)
            .is_some_and(|old| old.exact().is_some() && !old.excludes(request.pin.as_ref()));
        let is_still_needed = moved.iter().any(|(_, other)| on(&other.requires).is_some());
        let is_stale = was_pinned
            && request.pin.is_some()
            && !is_still_needed
            && member.package.root.is_none();
        is_stale.then_some(Change::Remove {
            package,
            installer,
            footprint,
        })
    }

    /// In a built image, a package whose own range rules out the release of a dependency that a wheel needs.
    fn rival_for_dependency(&self, member: &Held<'a>, wheel: &Wheel) -> Option<String> {
        let distributions = &self.analysis.container.distributions;
        member.package.root?;
        let lines = wheel
            .requires
            .iter()
            .chain(&wheel.limits)
            .filter(|line| distributions.get(&Requirement::name_in(line)).is_some());
        let needs = lines.filter_map(|line| Request::python(line, self.cpu, &[]));
        for need in needs.filter(|need| {
            !need.pythons.and(self.pythons).is_empty() && self.find(&need.name).is_none()
        }) {
            let installed = distributions
                .get(&need.name)
                .and_then(|package| package.version.as_ref()?.pep440());
            if installed.is_none_or(|version| need.admits(&version)) {
                continue;
            }
            // What the member's present release brought moves with it.
            let is_brought = |name: &str| {
                self.members.iter().any(|own| {
                    own.name() == name
                        || Requirement::on(own.package.requires, name, self.pythons, self.cpu)
                            .is_some_and(|wanted| wanted.has_range())
                })
            };
            for package in distributions
                .imported()
                .filter(|package| package.root.is_some())
            {
                let wanted = Requirement::on(package.requires, &need.name, self.pythons, self.cpu);
                if let Some(wanted) = wanted
                    && !Request::overlaps(
                        &need,
                        &Request {
                            range: wanted.range().clone(),
                            ..Request::default()
                        },
                    )
                    && !is_brought(&package.name)
                {
                    return Some(format!(
                        "{} {} needs {}, which {package} rules out",
                        member.name(),
                        wheel.version,
                        need.as_line()
                    ));
                }
            }
        }
        None
    }

    /// A package outside the group that would not follow a member's move.
    fn obstacle(&self, member: &Held<'a>, wheel: &Wheel) -> Option<String> {
        let container = &self.analysis.container;
        for package in &self.outsiders {
            let wanted = Requirement::on(package.requires, member.name(), self.pythons, self.cpu);
            let may_pin = package.declared.is_some()
                && package.version.is_some()
                && container
                    .data
                    .pins
                    .get(member.name())
                    .is_some_and(|users| users.matches(&package.name));
            if may_pin || wanted.is_some_and(|wanted| wanted.excludes(Some(&wheel.version))) {
                return Some(format!(
                    "{package} holds {} to its release, so it must move too",
                    member.name()
                ));
            }
        }
        if let Some(rival) = self.rival_for_dependency(member, wheel) {
            return Some(rival);
        }
        let mut riders = self.analysis.workloads.iter().filter(|workload| {
            self.outsiders
                .iter()
                .any(|package| package.name == workload.name.as_str())
        });
        if let Some(rider) = riders.find(|workload| rides_on(workload, member, wheel)) {
            return Some(format!(
                "{rider} is built for the present {}, so it must move too",
                member.name()
            ));
        }
        let mut brought = wheel.requires.iter().map(|line| Requirement::name_in(line));
        let unread = brought.find(|name| container.data.always_for_cuda.matches(name))?;
        Some(format!(
            "the tables do not say which GPUs its {unread} has code for"
        ))
    }
}

/// The packages that name a member or are GPU work, but for those that an installer moves along with a member.
pub fn outsiders<'a>(
    members: &[Held<'a>],
    pythons: Pythons,
    analysis: &Analysis<'a>,
) -> Vec<&'a Package<'a>> {
    let cpu = analysis.container.cpu();
    let is_member = |name: &str| members.iter().any(|member| member.name() == name);
    let is_brought = |name: &str| {
        members.iter().any(|member| {
            Requirement::on(member.package.requires, name, pythons, cpu)
                .is_some_and(|wanted| wanted.has_range())
        })
    };
    let may_care = |package: &Package<'a>| {
        package
            .requires
            .iter()
            .any(|line| is_member(&Requirement::name_in(line)))
            || analysis
                .container
                .data
                .pins
                .values()
                .any(|users| users.matches(&package.name))
            || analysis
                .workloads
                .iter()
                .any(|workload| package.name == workload.name.as_str())
    };
    let all = analysis.container.distributions.imported();
    all.filter(|package| {
        !is_member(&package.name) && may_care(package) && !is_brought(&package.name)
    })
    .collect()
}

/// Whether a workload depends on the very build of a member: on its symbols, or on the CUDA libraries that it brings.
fn rides_on(workload: &Workload<'_>, member: &Held<'_>, wheel: &Wheel) -> bool {
    let is_built_for_it = workload.host_binding == HostBinding::Internal
        || workload.known.is_some_and(|known| {
            known.built_for.is_some() || known.labels.contains_key(crate::native::HOST_CUDA)
        });
    let is_other_cuda = workload
        .known_cuda()
        .zip(wheel.cuda)
        .is_some_and(|(own, new)| own.version.major != new.major);
    workload.hosts.contains(&member.name()) && (is_built_for_it || is_other_cuda)
}
