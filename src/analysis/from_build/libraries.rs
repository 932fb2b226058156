//! Missing libraries, as far as instructions alone can show them.

use super::gaps::Gaps;
use crate::analysis::facts::{
    Analysis, Evidence, GpuSupport, Importance, MissingLibraries, MissingLibrary, Stakes,
    Whereabouts, Workload,
};
use crate::base::{Doubt, regex};
use crate::cuda::CudaVersion;
use crate::data::{Data, Need};
use crate::image::{Base, Basis, Package};
use crate::runtime::Container;
use crate::scan::Manager;

pub fn missing(analysis: &Analysis<'_>, gaps: &Gaps) -> Vec<MissingLibraries> {
    let mut found = Vec::new();
    if analysis.evidence.is_dockerfile() && gaps.hiding_packages().next().is_some() {
        return found;
    }
    for (place, workload) in analysis.workloads.iter().enumerate() {
        if workload
            .package
            .is_some_and(|package| package.manager == Manager::Pip)
        {
            found.extend(from_toolkit(analysis, place));
            found.extend(from_system(analysis, place));
        }
    }
    found
}

/// Whether a base image that was really read has a library; `None` if it was not read.
fn is_in_pulled_base(container: &Container<'_>, name: &str) -> Option<bool> {
    let Basis::Dockerfile(Base::Pulled(base)) = container.image.basis else {
        return None;
    };
    Some(base.files()?.libraries_named(name).next().is_some())
}

/// The libraries that a wheel leaves to the system, in a build that installs no system package which could bring them.
fn from_system(analysis: &Analysis<'_>, place: usize) -> Option<MissingLibraries> {
    let workload = &analysis.workloads[place];
    let image = analysis.container.image;
    if analysis.evidence == Evidence::History
        || !image
            .system_packages()
            .all(|package| image.is_implied(package))
    {
        return None;
    }
    let mut libraries = Vec::new();
    for needed in analysis
        .container
        .data
        .wheel_table(workload.known?)
        .system_libraries
        .iter()
        .filter(|needed| needed.distributions.matches(&workload.name))
    {
        if is_in_pulled_base(&analysis.container, &needed.library) != Some(true) {
            libraries.push(MissingLibrary {
                name: needed.library.clone(),
                request: None,
                whereabouts: Whereabouts::NotInBase,
            });
        }
    }
    let doubt = Doubt::new(
        &workload.name,
        "which system libraries the base image has is not known for sure",
        "lint the built image",
    );
    let stakes = Stakes::new(Importance::Essential).doubting([&doubt]);
    (!libraries.is_empty()).then_some(MissingLibraries {
        workload: place,
        need: Need::Import,
        stakes,
        preload: None,
        imported_by: None,
        libraries,
    })
}

/// A wheel that brings no CUDA libraries needs the base image's to have the names that it asks for.
fn from_toolkit(analysis: &Analysis<'_>, place: usize) -> Option<MissingLibraries> {
    let container = &analysis.container;
    let workload = &analysis.workloads[place];
    let known = workload.known?;
    let cpu_will_do = known.cpu_too && !analysis.target.is_given();
    let table = container.data.wheel_table(known);
    if !table.system_cuda
        || !workload.package?.extras.is_empty()
        || cpu_will_do
        || may_get_libraries(analysis, workload)
    {
        return None;
    }
    let wanted = workload.known_cuda()?.version;
    let wheel = table.default_wheel(&workload.name, workload.version());
    let cudnn = wheel.and_then(|row| row.cudnn);
    let mut names = absent_names(container, wanted, cudnn);
    for unused in wheel.iter().flat_map(|row| &row.without) {
        names.retain(|name| !name.starts_with(unused));
    }
    if names.is_empty() {
        return None;
    }
    let whereabouts = || Whereabouts::NotInToolkit {
        wanted,
        cudnn,
        present: container.toolkit(),
    };
    let libraries = names.into_iter().map(|name| MissingLibrary {
        name,
        request: None,
        whereabouts: whereabouts(),
    });
    let mut stakes = workload.stakes_of_build();
    if analysis.evidence == Evidence::History {
        let why = "the libraries may arrive in a way that the history does not show";
        stakes.doubts.push(Doubt::new(
            &workload.name,
            why,
            "lint the image without --quick",
        ));
    }
    Some(MissingLibraries {
        workload: place,
        need: Need::Gpu,
        stakes,
        preload: None,
        imported_by: None,
        libraries: libraries.collect(),
    })
}

/// The sonames of a CUDA release and a cuDNN major that the base image does not have.
fn absent_names(container: &Container<'_>, wanted: CudaVersion, cudnn: Option<u32>) -> Vec<String> {
    let data = container.data;
    let has_package = |name: &str| {
        container
            .image
            .packages
            .iter()
            .any(|package| package.name == name)
    };
    let mut names = Vec::new();
    for library in ["cudart", "cublas", "cusolver"] {
        let Some(suffix) = data.soname_suffix(library, wanted) else {
            continue;
        };
        let name = format!("lib{library}.so.{suffix}");
        let is_of_release = container
            .toolkit()
            .is_some_and(|cuda| data.soname_suffix(library, cuda) == Some(suffix));
        let is_implied = is_of_release && (library == "cudart" || has_package("cuda-libraries"));
        if !is_in_pulled_base(container, &name).unwrap_or(is_implied) {
            names.push(name);
        }
    }
    if let Some(major) = cudnn {
        let name = format!("libcudnn.so.{major}");
        if !is_in_pulled_base(container, &name)
            .unwrap_or_else(|| has_package(&format!("libcudnn{major}")))
        {
            names.push(name);
        }
    }
    names
}

/// Whether anything but a CUDA base image, whose contents are known, may supply CUDA libraries.
fn may_get_libraries(analysis: &Analysis<'_>, workload: &Workload<'_>) -> bool {
    let image = analysis.container.image;
    let supplies = regex!("^(nvidia-cu|cuda|libcu(blas|dnn|solver)|cudnn)");
    let is_supplier = |package: &Package<'_>| {
        package.name == "cuda-toolkit"
            || (!image.is_implied(package) && supplies.is_match(&package.name))
    };
    let copies_or_installs = regex!(r"^COPY .*(cuda|cudnn)|cuda_\S*\.run|cudnn\S*\.(tar|tgz|deb)");
    image.packages.iter().any(is_supplier)
        || analysis
            .workloads
            .iter()
            .any(|other| other.name != workload.name && brings_cuda(other, analysis.container.data))
        || image
            .steps()
            .any(|(_, instruction)| copies_or_installs.is_match(&instruction.to_string()))
}

/// Whether a workload may be a framework that brings the CUDA libraries with it.
fn brings_cuda(workload: &Workload<'_>, data: &Data) -> bool {
    workload.gpu != GpuSupport::CpuOnly
        && workload
            .known
            .is_some_and(|known| known.framework && !data.wheel_table(known).system_cuda)
}
