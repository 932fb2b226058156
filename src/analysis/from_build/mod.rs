//! The analysis of an image that is known only by its instructions: a Dockerfile, or a history.

mod base;
mod compat;
mod compiled;
mod cudnn;
mod driver;
mod gaps;
mod host_build;
mod libraries;
mod machine;
mod numpy;
mod out_of_reach;
mod program;
pub mod rebuilt;
mod release;
mod rocm;
mod start;
mod surroundings;
mod user;
mod workloads;

use self::gaps::Gaps;
use self::libraries::Provided;
use super::facts::{
    Absence, Analysis, Clash, Evidence, GpuSupport, IdleGpu, Mismatch, MismatchKind, Nccl, Workload,
};
use super::mismatch;
use super::rivals::{self, Rivals};
use crate::base::{Cpu, Doubt};
use crate::container::{Container, Distributions, Started};
use crate::data::{BuiltFor, Catalogue};
use crate::image::{Basis, Package};
use crate::install::Contents;
use crate::install::FailedInstall;
use crate::package::{NamedFor, Requirement};
use crate::scan::Manager;
use crate::target::Target;

/// One for each way in which the container may start, and each Python environment that it may then be in.
pub fn analyse<'a>(
    mut started: Started<'a>,
    contents: &'a Contents,
    target: &'a Target<'a>,
) -> Vec<Analysis<'a>> {
    let ways = start::ways(&started.containers.remove(0), contents);
    let mut all = Vec::new();
    for way in ways {
        let mut container = way.container;
        let environment = way.environment.as_ref();
        let own =
            python_packages(&container).filter(|package| environment_of(package) == environment);
        container.distributions = Distributions::new(own.collect());
        all.push(analyse_one(
            container,
            &Gaps {
                contents,
                environment,
                is_started_here: way.is_named,
            },
            target,
        ));
    }
    all
}

fn python_packages<'a>(
    container: &Container<'a>,
) -> impl Iterator<Item = &'a Package<'a>> + use<'a> {
    container
        .image
        .packages
        .iter()
        .filter(|package| !package.is_system())
}

fn environment_of<'a>(package: &Package<'a>) -> Option<&'a String> {
    package.declared?.environment.as_ref()
}

fn analyse_one<'a>(
    container: Container<'a>,
    gaps: &Gaps<'_>,
    target: &'a Target<'a>,
) -> Analysis<'a> {
    let basis = container.image.basis;
    let evidence = match basis {
        Basis::Dockerfile(Some(_)) => Evidence::DockerfileAndBase,
        Basis::Dockerfile(None) => Evidence::Dockerfile,
        Basis::History | Basis::Layers(_) => Evidence::History,
    };
    let mut analysis = Analysis::new(container, target, evidence);
    let compat = compat::find(&analysis.container, gaps.contents, target);
    let provided = Provided::new(&analysis, gaps);
    let declared = workloads::all(
        &analysis.container,
        &provided,
        compat.loaded.as_ref(),
        target,
    );
    analysis.is_for_one_target =
        compat.is_known || declared.iter().any(|declared| declared.is_range);
    for declared in declared {
        let missing = provided.missing(&declared, analysis.workloads.len());
        analysis.workloads.push(Workload {
            has_libraries: missing.is_empty(),
            ..declared.workload
        });
        analysis.libraries.missing.extend(missing);
    }
    let without_cudnn = cudnn::missing(&analysis, &provided, gaps);
    analysis.libraries.missing.extend(without_cudnn);
    analysis.driver = driver::facts(&analysis.container);
    analysis.driver.unseen_compat = compat.unseen;
    let mut of_base = 0..0;
    if let Basis::Dockerfile(Some(base)) = basis {
        of_base = base::add(base, &mut analysis);
    }
    host_build::choose(&mut analysis);
    for workload in compiled::workloads(&analysis, gaps) {
        analysis.workloads.push(Workload {
            driver: compat.loaded.clone(),
            ..workload
        });
    }
    analysis.is_for_one_target |= !gaps.contents.compiled.is_empty();
    if let Some(program) = program::of_base(&analysis, gaps) {
        analysis.workloads.push(Workload {
            driver: compat.loaded,
            ..program
        });
    }
    analysis
        .workloads
        .extend(rocm::program_of_base(&analysis, gaps));
    let unreached = driver::unreached(&analysis, gaps);
    analysis.driver.unreached.extend(
        unreached
            .into_iter()
            .filter(|unreached| !of_base.contains(&unreached.workload)),
    );
    analysis.packages.mismatches = mismatches(&analysis);
    analysis.packages.failed_installs = failed_installs(&analysis, gaps.contents);
    // A list that was not read may hold NumPy back, and an install that fails gets none.
    if gaps.all().next().is_none() && gaps.contents.failures.is_empty() {
        analysis.packages.numpy_one_wheels = numpy::old_wheels(&analysis);
    }
    let rivals = rivals::find(&analysis.container.distributions);
    analysis.packages.clashes = rivals
        .into_iter()
        .filter_map(|pair| clash(pair, &analysis.container))
        .collect();
    Workload::rank(&mut analysis.workloads);
    for missing in &mut analysis.libraries.missing {
        missing.stakes.importance = missing
            .stakes
            .importance
            .min(analysis.workloads[missing.workload].importance);
    }
    analysis.packages.idle_gpu = idle_gpu(&analysis, gaps);
    analysis.nccl = nccl(&analysis);
    analysis.libraries.for_avx512 = machine::native_builds(&analysis, gaps.contents);
    if evidence.is_dockerfile() {
        analysis.libraries.for_other_cpu = machine::foreign_downloads(analysis.container.image);
    }
    note_gaps(&mut analysis, gaps);
    analysis
}

/// The packages of a base image go together, and one that may have been replaced is no certain part of a fault.
fn mismatches<'a>(analysis: &Analysis<'a>) -> Vec<Mismatch<'a>> {
    let mut found = Vec::new();
    for mut mismatch in mismatch::find(analysis) {
        let mut involved = Vec::from_iter(analysis.workloads[mismatch.workload].package);
        match &mismatch.kind {
            MismatchKind::HostRelease { host, .. } | MismatchKind::HostCuda { host, .. } => {
                involved.extend(analysis.workloads[*host].package);
                mismatch.stakes.doubts.extend(
                    analysis.workloads[*host]
                        .known_cuda()
                        .and_then(|cuda| cuda.doubt.clone()),
                );
            }
            MismatchKind::SeveralBuilds(packages) | MismatchKind::SplitRelease(packages) => {
                involved.extend(packages)
            }
            MismatchKind::BrokenPin { installed, .. } => involved.push(installed),
        }
        if !involved.iter().all(|package| package.is_in_base()) {
            mismatch.stakes.doubts.extend(
                involved
                    .iter()
                    .filter_map(|package| package.declared?.doubt.clone()),
            );
            found.push(mismatch);
        }
    }
    found
}

/// A conflict between packages that the image is also left with is told once, as their mismatch.
fn failed_installs<'a>(analysis: &Analysis<'a>, contents: &Contents) -> Vec<FailedInstall> {
    let has_mismatch = analysis
        .packages
        .mismatches
        .iter()
        .any(|mismatch| mismatch.stakes.is_fatal());
    let failures = contents.failures.iter();
    failures
        .filter(|failure| !(failure.obstacle.is_conflict && has_mismatch))
        .cloned()
        .collect()
}

/// What it lacks to reach a fabric only the built image shows.
fn nccl(analysis: &Analysis<'_>) -> Option<Nccl> {
    let brings_nccl = |workload: &Workload<'_>| {
        let mut requires = workload.package.iter().flat_map(|package| package.requires);
        workload.uses_cuda() && requires.any(|line| line.starts_with("nvidia-nccl"))
    };
    let workload = analysis.workloads.iter().position(brings_nccl)?;
    Some(Nccl {
        workload,
        for_verbs: None,
        for_efa: None,
    })
}

/// An extension that the build names, and of which it is not known what it is built for.
fn unread_extension(workload: &Workload<'_>, cpu: Cpu) -> Option<Doubt> {
    let known = workload.known?;
    let word = Requirement::name_in(workload.origin.word.as_ref()?);
    // Which of a wheel's several builds loads was not settled, so its row says nothing.
    let has_row =
        Catalogue::of(cpu, &workload.name).is_some_and(|all| all.newest().builds.is_empty());
    let is_unread =
        workload.gpu == GpuSupport::Unknown && !has_row && word == workload.name.as_str();
    let why =
        format!("the tables do not say what {workload} is built for, or which libraries it needs");
    (is_unread && !known.steps.is_empty() && !known.cpu_too && !known.framework)
        .then(|| Doubt::new(&workload.name, why, "lint the built image"))
}

fn note_gaps(analysis: &mut Analysis<'_>, gaps: &Gaps<'_>) {
    analysis.doubts.extend(gaps.all().cloned());
    analysis
        .doubts
        .extend(compiled::library_doubts(gaps.contents));
    analysis
        .doubts
        .extend(compiled::refusal_doubts(gaps.contents));
    analysis
        .doubts
        .extend(surroundings::doubts(analysis, gaps.contents));
    if let Some(environment) = gaps.environment.filter(|_| analysis.has_gpu_work()) {
        let outside = start::outside_of(environment, &analysis.container, gaps.contents);
        analysis.doubts.extend(outside);
    }
    // A start that was not followed may also give a GPU to work that has none.
    if !analysis.workloads.is_empty() || analysis.purpose() == super::Purpose::Gpu {
        let launch = &analysis.container.launch;
        analysis.doubts.extend(
            launch
                .unknown_among(&["LD_LIBRARY_PATH", "LD_PRELOAD"])
                .cloned(),
        );
    }
    for workload in &analysis.workloads {
        if workload.gpu == GpuSupport::Unknown && analysis.target.is_given() {
            analysis.doubts.extend(workload.cuda.clone().err());
        }
        if workload.is_gpu_work() {
            analysis.doubts.extend(workload.doubt.clone());
            analysis.doubts.extend(
                workload
                    .package
                    .and_then(|package| package.declared?.doubt.clone()),
            );
        }
        analysis
            .doubts
            .extend(unread_extension(workload, analysis.container.cpu()));
    }
    if analysis
        .workloads
        .iter()
        .any(|workload| workload.package.is_some())
    {
        analysis
            .assumptions
            .push("each package that the tables lack loads, and suits the others".into());
    }
    if analysis.evidence == Evidence::History {
        analysis
            .assumptions
            .push("the history tells all that was installed, since no layer was read".into());
    }
    let has_dependencies = python_packages(&analysis.container).next().is_some();
    analysis.unseen_packages = match gaps.all().next() {
        Some(doubt) => Absence::Doubtful(doubt.clone()),
        None if has_dependencies => {
            Absence::NotRead(analysis.evidence.lacks_layers().unwrap_or_default())
        }
        None => Absence::Certain,
    };
    analysis.unseen_settings = match gaps.base() {
        Some(doubt) => Absence::Doubtful(doubt.clone()),
        None if gaps.contents.is_bare => Absence::NotRead("it needs a Dockerfile or an image"),
        None => Absence::Certain,
    };
}

fn clash<'a>(Rivals { gpu, cpu }: Rivals<'a>, container: &Container<'a>) -> Option<Clash<'a>> {
    let known = container.data.framework_of(&gpu.name)?;
    // Only a family that is published as a CPU wheel is known to lose anything.
    let wheel = container
        .data
        .default_wheel(container.cpu(), &cpu.name, cpu.version.as_ref());
    let is_for_cpus = cpu.name.named_for() == NamedFor::Cpu
        || wheel.is_some_and(|wheel| wheel.built_for == BuiltFor::Cpu);
    if !known.distributions.matches(&cpu.name) || !is_for_cpus {
        return None;
    }
    let is_gpu_lost = cpu.origin.instruction > gpu.origin.instruction;
    Some(Clash {
        gpu,
        cpu,
        is_gpu_lost,
        evidence: format!("both install into the folder {}", known.module),
    })
}

fn idle_gpu(analysis: &Analysis<'_>, gaps: &Gaps<'_>) -> Option<IdleGpu> {
    let container = &analysis.container;

    let mut idle = analysis.find_idle_gpu()?;
    idle.stakes.doubts.extend(gaps.hiding_packages().cloned());

    // A build that chose a CPU wheel means it. A default one may be a mere helper beside a dependency that is not seen.
    let mut packages = idle
        .workloads
        .iter()
        .filter_map(|place| analysis.workloads[*place].package);
    let is_chosen = packages.any(|package| package.flavour().is_some());
    let first = &analysis.workloads[idle.workloads[0]];
    // What is in doubt of a build for the other vendor is whether that build gets installed at all.
    if first.is_foreign_to(analysis.target) {
        idle.stakes.doubts.extend(
            first
                .package
                .and_then(|package| package.declared?.doubt.clone()),
        );
        idle.stakes
            .doubts
            .extend(first.known_cuda().and_then(|cuda| cuda.doubt.clone()));
        return Some(idle);
    }
    let can_be_helper = first.known.is_some_and(|known| !known.imports.is_empty());
    let is_unknown = |package: &Package<'_>| {
        container.data.framework_of(&package.name).is_none() && package.name != "pip"
    };
    let mut others = container
        .distributions
        .all()
        .filter(|package| package.manager != Manager::Dpkg);
    if can_be_helper && !is_chosen && others.any(is_unknown) {
        idle.stakes.doubts.push(Doubt::new(
            &first.name,
            "another package may bring a GPU framework",
            "lint the built image",
        ));
    }
    Some(idle)
}
