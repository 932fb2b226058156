//! The analysis of an image that is known only by its instructions: a Dockerfile, or a history.

mod base;
mod driver;
mod gaps;
mod libraries;
mod workloads;

use itertools::Itertools;

use self::gaps::Gaps;
use super::facts::{Absence, Analysis, Clash, Evidence, GpuSupport, IdleGpu, Workload};
use super::mismatch;
use super::rivals::{self, Rivals};
use crate::base::{Doubt, regex};
use crate::image::{Base, Basis, Environments, Package};
use crate::runtime::{Container, Distributions, Started};
use crate::scan::Manager;
use crate::target::Target;

/// One for each Python environment that the container may start in.
pub fn analyse<'a>(mut started: Started<'a>, target: &'a Target<'a>) -> Vec<Analysis<'a>> {
    let container = started.containers.remove(0);
    let gaps = Gaps::of(container.image, container.data);
    let environments = possible_environments(&container);
    let mut all = Vec::new();
    for environment in &environments {
        let mut container = container.clone();
        let own = python_packages(&container).filter(|package| package.environment == *environment);
        container.distributions = Distributions::new(own.collect());
        let mut analysis = analyse_one(container, &gaps, target);
        if environments.len() > 1 {
            analysis.only_if = Some(Doubt::new(
                "environment",
                "the build makes several Python environments, and does not say which one the container uses",
                "name its Python with --entrypoint, or put it first on PATH",
            ));
        }
        all.push(analysis);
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

/// The environment that the container starts in, if that is said and holds a known package; else all that hold one.
fn possible_environments(container: &Container<'_>) -> Vec<Option<String>> {
    let known = python_packages(container)
        .filter(|package| container.data.framework_of(&package.name).is_some());
    let with_known: Vec<Option<String>> = known
        .map(|package| package.environment.clone())
        .unique()
        .collect();
    let command = [&container.config.entrypoint[..], &container.config.cmd].concat();
    let started =
        Environments::of(with_known.iter().flatten().cloned()).started_by(&command, &container.env);
    if started.is_some() || with_known.is_empty() {
        vec![started]
    } else {
        with_known
    }
}

fn analyse_one<'a>(container: Container<'a>, gaps: &Gaps, target: &'a Target<'a>) -> Analysis<'a> {
    let basis = container.image.basis;
    let evidence = match basis {
        Basis::Dockerfile(Base::Pulled(_)) => Evidence::DockerfileAndBase,
        Basis::Dockerfile(_) => Evidence::Dockerfile,
        Basis::History | Basis::Layers(_) => Evidence::History,
    };
    let mut analysis = Analysis::new(container, target, evidence);
    analysis.workloads = workloads::all(&analysis.container);
    analysis.driver = driver::facts(&analysis, gaps);
    analysis.libraries.missing = libraries::missing(&analysis, gaps);
    analysis.packages.mismatches = mismatch::find(&analysis);
    let rivals = rivals::find(&analysis.container.distributions);
    analysis.packages.clashes = rivals
        .into_iter()
        .filter_map(|pair| clash(pair, &analysis.container))
        .collect();
    if let Basis::Dockerfile(Base::Pulled(base)) = basis {
        base::add(base, &mut analysis);
    }
    Workload::rank(&mut analysis.workloads);
    apply_lock_doubt(&mut analysis, gaps);
    for missing in &mut analysis.libraries.missing {
        missing.stakes.importance = missing
            .stakes
            .importance
            .min(analysis.workloads[missing.workload].importance);
    }
    analysis.packages.idle_gpu = idle_gpu(&analysis, gaps);
    note_gaps(&mut analysis, gaps);
    analysis
}

/// A lock file may replace any package, so nothing about them is certain.
fn apply_lock_doubt(analysis: &mut Analysis<'_>, gaps: &Gaps) {
    for workload in &mut analysis.workloads {
        workload.doubt = gaps.lock_file.clone();
    }
    for mismatch in &mut analysis.packages.mismatches {
        mismatch.stakes.doubts.extend(gaps.lock_file.clone());
    }
    for missing in &mut analysis.libraries.missing {
        missing.stakes.doubts.extend(gaps.lock_file.clone());
    }
}

fn note_gaps(analysis: &mut Analysis<'_>, gaps: &Gaps) {
    analysis.doubts.extend(gaps.all().cloned());
    for workload in analysis
        .workloads
        .iter()
        .filter(|workload| workload.gpu == GpuSupport::Unknown)
    {
        if analysis.target.is_given() {
            analysis.doubts.extend(workload.cuda.clone().err());
        }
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
    analysis.unseen_settings = gaps
        .base
        .clone()
        .map_or(Absence::Certain, Absence::Doubtful);
}

fn clash<'a>(Rivals { gpu, cpu }: Rivals<'a>, container: &Container<'a>) -> Option<Clash<'a>> {
    let known = container.data.framework_of(&gpu.name)?;
    // Only a family that is published as a CPU wheel is known to lose anything.
    if !known.distributions.matches(&cpu.name)
        || container
            .data
            .wheel_table(known)
            .default_wheel(&cpu.name, cpu.version.as_ref())?
            .cuda
            .is_some()
    {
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

fn idle_gpu(analysis: &Analysis<'_>, gaps: &Gaps) -> Option<IdleGpu> {
    let container = &analysis.container;
    let compiles_for_cuda = regex!(r"(?i)-D\w*CU(DA|BLAS)\w*=(on|1)|\bnvcc ");
    if container
        .image
        .instructions
        .iter()
        .any(|instruction| compiles_for_cuda.is_match(&instruction.text))
    {
        return None;
    }
    let mut idle = analysis.find_idle_gpu()?;
    idle.stakes.doubts.extend(gaps.hiding_packages().cloned());

    // A build that chose a CPU wheel means it. A default one may be a mere helper beside a dependency that is not seen.
    let mut packages = idle
        .workloads
        .iter()
        .filter_map(|place| analysis.workloads[*place].package);
    let is_chosen = packages.any(|package| package.flavour().is_some());
    let first = &analysis.workloads[idle.workloads[0]];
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
