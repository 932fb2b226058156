//! The analysis of an image whose layers were read.

mod copies;
mod driver;
mod fabric;
mod failures;
mod imports;
mod libraries;
mod machine;
mod outdated;
mod packages;
mod requirements;
mod rocm;
mod steps;
mod tools;
mod unstarted;
mod user;
mod vendor_apis;
mod version_checks;
mod workloads;

use itertools::Itertools;

use super::facts::{Analysis, Evidence, GpuSupport, Unreadable, Workload};
use super::mismatch;
use crate::base::{Doubt, list};
use crate::container::{Container, Started};
use crate::image::{File, FileTree};
use crate::loader::Fault;
use crate::native::load_all;
use crate::package::PackageName;
use crate::python;
use crate::target::Target;

/// One for each program that the container may run.
pub fn analyse<'a>(
    started: Started<'a>,
    files: &'a FileTree<'a>,
    target: &'a Target<'a>,
) -> Vec<Analysis<'a>> {
    let mut all: Vec<Analysis<'a>> = started
        .containers
        .into_iter()
        .map(|container| analyse_one(container, files, target))
        .collect();
    if let Some((lost, doubt)) = unstarted::lost_track(&all) {
        let guesses = unstarted::guesses(&all, &lost, &doubt, files);
        all.extend(
            guesses
                .into_iter()
                .map(|container| analyse_one(container, files, target)),
        );
        unstarted::mark_as_guesses(&mut all, &doubt);
    }
    let unloaded = unstarted::unloaded_gpu_work(&all, files);
    steps::pass_on_failures(&mut all);
    let fault = started.fault.or_else(|| {
        started
            .probes
            .into_iter()
            .find_map(|probe| steps::probe_fault(probe, files, target))
    });
    for analysis in &mut all {
        analysis.start_fault = fault.clone();
        analysis.doubts.extend(unloaded.clone());
    }
    all
}

pub fn analyse_one<'a>(
    container: Container<'a>,
    files: &'a FileTree<'a>,
    target: &'a Target<'a>,
) -> Analysis<'a> {
    let mut analysis = Analysis::new(container, target, Evidence::Layers);
    let Some(loader) = analysis.container.loader() else {
        return analysis;
    };
    analysis.imported = python::follow(&analysis.container);
    analysis.loaded = load_all(&analysis.container, &loader, &analysis.imported);
    analysis.workloads = analysis
        .loaded
        .iter()
        .map(|loaded| workloads::describe(loaded, &analysis.container))
        .collect();
    Workload::rank(&mut analysis.workloads);

    analysis.driver = driver::facts(&analysis, files);
    analysis.packages = packages::facts(&analysis);
    analysis.packages.tools = tools::uses(&analysis, files);
    analysis.packages.mismatches = mismatch::find(&analysis);
    analysis.packages.idle_gpu = analysis
        .find_idle_gpu()
        .or_else(|| packages::cpu_builds(&mut analysis));

    let failures = failures::that_matter(&analysis);
    let abi_mismatches = failures::abi_mismatches(&analysis, &failures);
    analysis.libraries = libraries::facts(&analysis, &failures, &loader);
    analysis.packages.abi_mismatches = abi_mismatches;

    analysis.imports.failures = imports::failures(&analysis, files);
    analysis.imports.later = imports::later(&analysis, files);
    analysis.imports.unmet = requirements::unmet(&analysis);
    analysis.imports.unprepared = user::unprepared(&analysis, files);
    analysis.imports.vendor_uses = vendor_apis::uses(&analysis, files);
    vendor_apis::mark_users(&mut analysis);

    analysis.nccl = fabric::nccl(&analysis, &loader);

    analysis.doubts = doubts(&analysis);
    analysis.assumptions = assumptions(&analysis);
    analysis.unreadable = unreadable(&analysis);
    analysis
}

fn doubts(analysis: &Analysis<'_>) -> Vec<Doubt> {
    let launch = &analysis.container.launch;
    let mut doubts = Vec::from_iter(launch.not_followed.clone());
    doubts.extend(analysis.imported.doubts().cloned());
    if analysis.uses_gpu() {
        doubts.extend(
            launch
                .unknown_among(&["LD_LIBRARY_PATH", "LD_PRELOAD"])
                .cloned(),
        );
    }
    if !analysis.has_gpu_work() {
        doubts.extend(hidden_work(analysis));
    }
    for (workload, loaded) in analysis.workloads.iter().zip(&analysis.loaded) {
        if let (GpuSupport::Unknown, Err(doubt)) = (workload.gpu, &workload.cuda) {
            doubts.push(doubt.clone());
        }
        if workload.is_gpu_work() {
            doubts.extend(workload.doubt.clone());
        }
        if workload.uses_cuda() && !loaded.unnamed_libraries.is_empty() {
            let libraries = list(loaded.unnamed_libraries.iter().unique());
            doubts.push(Doubt::new(
                &workload.name,
                format!(
                    "{workload} opens {libraries} by names that the tables do not have for its CUDA"
                ),
                "upgrade imagelint, or add that CUDA release in a data file",
            ));
        }
    }
    doubts
}

/// The doubt that a volume brings the GPU work, or hides it.
fn hidden_work(analysis: &Analysis<'_>) -> Option<Doubt> {
    let folder = analysis.container.image.files()?.covered().first()?;
    let why =
        format!("a volume hides what the image has in {folder}, and no GPU work is left to see");
    Some(Doubt::new(
        folder,
        why,
        "mount it elsewhere, or lint the image by its name",
    ))
}

fn assumptions(analysis: &Analysis<'_>) -> Vec<String> {
    let container = &analysis.container;
    let mut assumptions = Vec::new();
    if let Some(python) = &container.python {
        assumptions.push(format!(
            "Python is {} ({}), run as {}",
            python.path, python.version, container.launch.user.name
        ));
        let elsewhere = container.frameworks_elsewhere();
        if !elsewhere.is_empty() {
            let sites = list(
                elsewhere
                    .iter()
                    .filter_map(|package| package.root)
                    .map(File::path)
                    .unique(),
            );
            assumptions.push(format!(
                "the packages in {sites} are not used (to judge them, name their Python with --entrypoint)"
            ));
        }
        if let Some(doubt) = container.launch.unknown_among(&["PYTHONPATH"]) {
            assumptions.push(format!(
                "PYTHONPATH leads to no other GPU package, though {}",
                doubt.why
            ));
        }
    }
    for driver in analysis
        .loaded
        .iter()
        .filter(|loaded| loaded.uses_cuda)
        .filter_map(|loaded| loaded.driver())
    {
        assumptions.push(match driver.file {
            Some(file) => format!("libcuda is the image's {}", file.path()),
            None => format!(
                "libcuda is the host's, mounted in {}",
                container.injection.mount
            ),
        });
    }
    assumptions.into_iter().unique().collect()
}

fn unreadable(analysis: &Analysis<'_>) -> Vec<Unreadable> {
    let container = &analysis.container;
    let mut files = Vec::new();
    for failure in analysis.loaded.iter().flat_map(|loaded| &loaded.failures) {
        if let Fault::Unread(file) = failure.problem.fault {
            files.push(file);
        }
    }
    files.extend(
        container
            .launch
            .program
            .as_ref()
            .map(|program| program.file),
    );
    if let Some(python) = &container.python {
        files.extend(python.executable);
        let entries = python
            .search_path
            .iter()
            .flat_map(|folder| folder.children());
        for info in entries.filter(|entry| entry.name().ends_with(".dist-info")) {
            let name = PackageName::python(info.name().split('-').next().unwrap_or_default());
            if container.data.framework_of(&name).is_some() {
                files.extend(info.follow().and_then(|folder| folder.get("METADATA")));
            }
        }
    }
    let unreadable = files.into_iter().filter_map(|file| {
        Some(Unreadable {
            why: file.unread()?.into(),
            path: file.path(),
        })
    });
    unreadable.unique().collect()
}
