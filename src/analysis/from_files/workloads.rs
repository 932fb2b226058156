//! From what a package or program loads to what it is.

use tracing::info;

use crate::analysis::facts::{GpuSupport, HostBinding, Kernels, LoadedDriver, Workload};
use crate::base::{Doubt, path};
use crate::container::Container;
use crate::data::{Data, Judged, Need};
use crate::driver::{Compat, DriverFile};
use crate::gpu::CodeSet;
use crate::gpu::Vendor;
use crate::image::Origin;
use crate::loader::{Object, Via};
use crate::native::{CudaBuild, Loaded};

use super::rocm;

pub fn describe<'a>(loaded: &Loaded<'a>, container: &Container<'a>) -> Workload<'a> {
    let data = container.data;
    let mut workload = Workload::new(
        &loaded.name,
        loaded.package,
        loaded.known,
        loaded.origin.clone(),
    );
    workload.hosts = loaded.hosts.clone();
    workload.is_started = loaded.is_started;
    workload.doubt = replaced_at_start(loaded, container);
    workload.built_for = loaded.labels.get("built_for").cloned();
    workload.host_binding = host_binding(loaded, data);
    workload.has_libraries = loaded
        .failures
        .iter()
        .all(|failure| failure.need > Need::Gpu || failure.is_about_driver(data));
    // What has a back end for each maker takes the one for the node.
    let prefers_rocm = !loaded.uses_cuda || container.injection.vendor == Some(Vendor::Amd);
    if prefers_rocm && let Some(evidence) = rocm::evidence(loaded, container) {
        workload.gpu = GpuSupport::Rocm;
        workload.gpu_evidence = evidence;
        workload.rocm = Some(rocm::build(loaded, &workload, container));
    } else if loaded.uses_cuda {
        workload.gpu = GpuSupport::Cuda;
        workload.kernels = kernels(loaded, &workload, data);
        workload.cuda = cuda(loaded, &workload, data);
        if !loaded.known.is_some_and(|known| known.picks_a_build) {
            workload.library_kernels = library_kernels(loaded, data);
        }
        if workload.known.is_none() && workload.judged() == Judged::Any {
            workload.source_kernels = source_kernels(loaded, data);
        }
        workload.driver = loaded
            .driver()
            .map(|object| loaded_driver(object, container));
        info!(
            "{workload} uses CUDA: {}",
            workload
                .known_cuda()
                .map_or("it calls the driver", |cuda| &cuda.evidence)
        );
    } else if let Some(evidence) = other_vendor(loaded, container) {
        workload.gpu = GpuSupport::OtherVendor;
        workload.gpu_evidence = evidence;
    } else if !loaded.is_examined {
        workload.cuda = unexamined(loaded, &workload).map_or(Ok(None), Err);
    } else if loaded
        .failures
        .iter()
        .all(|failure| failure.need > Need::Gpu || failure.missing().is_none())
    {
        // Otherwise the library that is missing might have been the one with the GPU code.
        workload.gpu = GpuSupport::CpuOnly;
        workload.gpu_evidence =
            "none of the binaries that it loads holds GPU code or links to CUDA";
    }
    workload
}

/// The doubt that the start installs another release of a package or of its host, itself or through one that pins it.
fn replaced_at_start(loaded: &Loaded<'_>, container: &Container<'_>) -> Option<Doubt> {
    let own = loaded.package?.name.as_str();
    for replacement in &container.launch.replacements {
        let asked = replacement.name();
        if !replacement.has_effect(container.distributions.get(&asked)) {
            continue;
        }
        for name in std::iter::once(own).chain(loaded.hosts.iter().copied()) {
            let pinning = container.data.pins.get(name);
            if asked == name || pinning.is_some_and(|users| users.matches(&asked)) {
                return Some(replacement.doubt_about(name));
            }
        }
    }
    None
}

/// How it is known to be built for another maker's hardware, if it is.
fn other_vendor(loaded: &Loaded<'_>, container: &Container<'_>) -> Option<&'static str> {
    if loaded.labels.contains_key("other_vendor") {
        return Some("its own files say so, and name no CUDA");
    }
    let mut needed = loaded
        .own()
        .filter_map(|(_, object)| object.elf())
        .flat_map(|elf| &elf.needed);
    if needed.any(|name| container.data.libraries.other_vendors.matches(name)) {
        return Some("it links to that vendor's runtime, and not to CUDA");
    }
    let known = loaded.known?;
    let has_back_end = container
        .distributions
        .all()
        .any(|package| known.other_vendors.matches(&package.name));
    has_back_end.then_some("that vendor's back end is installed, and none for CUDA")
}

/// The doubt about a known package of which no binary was found, unless none was expected.
fn unexamined(loaded: &Loaded<'_>, workload: &Workload<'_>) -> Option<Doubt> {
    let known = loaded.known?;
    let has_native_code = known
        .steps
        .iter()
        .any(|step| !step.load.is_empty() && step.need <= Need::Gpu);
    let matters = known.framework || known.kernels != Judged::Extension;
    if !has_native_code || !matters {
        return None;
    }
    Some(match loaded.for_other_python {
        Some(_) => Doubt::new(
            &workload.name,
            format!("{workload} was not examined, because it is built for another Python"),
            "install it with the Python that runs it",
        ),
        None => Doubt::new(
            &workload.name,
            format!("no binary of {workload} was found, so what it is built for is not known"),
            "reinstall it; or, if its binaries are elsewhere, list them in a data file",
        ),
    })
}

fn host_binding(loaded: &Loaded<'_>, data: &Data) -> HostBinding {
    let hosts = loaded
        .hosts
        .iter()
        .filter_map(|name| data.framework(name)?.exports.as_ref());
    let binaries = loaded.binaries(data);
    for exports in hosts {
        if binaries
            .iter()
            .flat_map(|binary| binary.elf.symbols.imports())
            .any(|import| exports.symbols.is_match(import.name))
        {
            return HostBinding::Internal;
        }
    }
    HostBinding::Stable
}

fn cuda(
    loaded: &Loaded<'_>,
    workload: &Workload<'_>,
    data: &Data,
) -> Result<Option<CudaBuild>, Doubt> {
    let build = CudaBuild::of(loaded, data);
    // With no GPU code it calls the driver directly, and asks for no particular one.
    if build.is_some() || workload.known_kernels().is_none() {
        return Ok(build);
    }
    Err(Doubt::new(
        &workload.name,
        format!("the binaries of {workload} do not show which CUDA they were built with"),
        "compare the CUDA release that it was built with against the one that nvidia-smi reports",
    ))
}

/// A framework is judged by its build list. Anything else may pick a kernel for the GPU, so any fit counts.
fn kernels(
    loaded: &Loaded<'_>,
    workload: &Workload<'_>,
    data: &Data,
) -> Result<Option<Kernels>, Doubt> {
    let mut with_code = loaded.binaries(data);
    with_code.retain(|binary| !binary.elf.gpu_code.is_empty());
    let Some(main) = with_code
        .iter()
        .max_by_key(|binary| binary.elf.gpu_code.containers())
    else {
        if workload.judged() != Judged::BuildList || !workload.has_libraries {
            return Ok(None);
        }
        let why = format!("{workload} uses CUDA, but no GPU code was found in what it loads");
        return Err(Doubt::new(
            &workload.name,
            why,
            "list the library that holds its kernels in a data file",
        ));
    };
    let code = match workload.judged() {
        Judged::BuildList => main.elf.gpu_code.build_list(),
        _ => CodeSet::new(
            with_code
                .iter()
                .flat_map(|binary| binary.elf.gpu_code.intended().0)
                .collect(),
        ),
    };
    Ok(Some(Kernels {
        code,
        file: Some(main.file.origin()),
    }))
}

fn source_kernels(loaded: &Loaded<'_>, data: &Data) -> Vec<Kernels> {
    let mut found = Vec::new();
    for binary in loaded.binaries(data) {
        for code in binary.elf.gpu_code.meant_for_any_gpu() {
            let file = Some(binary.file.origin());
            found.push(Kernels { code, file });
        }
    }
    found
}

fn library_kernels(loaded: &Loaded<'_>, data: &Data) -> Vec<Kernels> {
    let mut found = Vec::new();
    for (_, object) in loaded.own() {
        if let (Some(file), Some(elf)) = (object.file, object.elf())
            && data
                .libraries
                .judged
                .matches(path::library_stem(object.name()))
            && !elf.gpu_code.is_empty()
        {
            found.push(Kernels {
                code: elf.gpu_code.union(),
                file: Some(file.origin()),
            });
        }
    }
    found
}

fn loaded_driver(object: &Object<'_>, container: &Container<'_>) -> LoadedDriver {
    let requirement = container
        .env
        .get("NVIDIA_REQUIRE_CUDA")
        .map_or("", String::as_str);
    let compat_file = object
        .file
        .filter(|file| DriverFile::of(*file) == Some(DriverFile::Compat));
    LoadedDriver {
        path: object.path.clone(),
        via: object.via,
        compat: compat_file
            .and_then(Compat::of)
            .map(|compat| compat.or_accepting(requirement)),
        is_activated: object.via == Via::Cache && container.injection.compat.is_some(),
        origin: match (object.via, object.file) {
            (Via::LibraryPath, _) => container.image.origin_of_variable("LD_LIBRARY_PATH"),
            (_, Some(file)) => file.origin(),
            (_, None) => Origin::default(),
        },
        doubt: super::driver::search_doubt(object, container),
    }
}
