//! Missing libraries, as far as instructions alone can show them.

use crate::base::{list, regex};
use crate::finding::{Findings, Severity};
use crate::image::{Basis, Package};
use crate::rules::stakes;
use crate::runtime::{Container, Workload};
use crate::scan::Manager;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    if container.image.basis == (Basis::Dockerfile { base_known: false }) {
        return;
    }
    for workload in &container.workloads {
        let Some((known, package)) =
            workload.known.zip(workload.package).filter(|(_, package)| package.manager == Manager::Pip)
        else {
            continue;
        };
        if known.system_cuda && package.extras.is_empty() && (container.target.is_given() || !known.cpu_too) {
            toolkit(container, workload, findings);
        }
        // Any system package may bring the library with it.
        let is_bare = container.image.basis != Basis::History
            && container.image.system_packages().all(|it| container.image.is_implied(it));
        for needed in
            known.system_libraries.iter().filter(|needed| is_bare && needed.distributions.matches(&package.name))
        {
            let finding = findings.about(workload, format!("{workload} cannot be imported without {}", needed.library));
            finding.because("the base image lacks it, and no system package is installed").at_most(Severity::Warning);
            if let Some(package) = container.data.libraries.package_with(&needed.library) {
                finding.fix(format!("install {package}"));
            }
        }
    }
}

/// A wheel that brings no CUDA libraries needs the base image's to have the names that it asks for.
fn toolkit(container: &Container<'_>, workload: &Workload<'_>, findings: &mut Findings) {
    let (image, data) = (container.image, container.data);
    let Some(wanted) =
        workload.cuda.as_ref().map(|cuda| cuda.version).filter(|_| !may_get_libraries(container, workload))
    else {
        return;
    };
    let present = container.toolkit();
    let has = |name: &str| image.packages.iter().any(|package| package.name == name);
    let differing = ["cudart", "cublas", "cusolver"].into_iter().filter_map(|library| {
        let (suffix, own) =
            (data.soname_suffix(library, wanted)?, present.filter(|_| library == "cudart" || has("cuda-libraries")));
        (own.and_then(|cuda| data.soname_suffix(library, cuda)) != Some(suffix))
            .then(|| format!("lib{library}.so.{suffix}"))
    });
    let cudnn = workload.known.and_then(|known| known.default_wheel(&workload.name, workload.version())?.cudnn);
    let names: Vec<String> = differing
        .chain(cudnn.filter(|major| !has(&format!("libcudnn{major}"))).map(|major| format!("libcudnn.so.{major}")))
        .collect();
    if !names.is_empty() {
        let with_cudnn = cudnn.map(|major| format!(" with cuDNN {major}")).unwrap_or_default();
        findings
            .about(workload, format!("{workload} cannot use the GPU without {}", list(names)))
            .at_most(stakes::of_gpu(container, workload))
            .because(format!("its wheel is built for CUDA {wanted}{with_cudnn}, and brings none of those libraries"))
            .because(present.map_or("nothing installs a CUDA toolkit".into(), |cuda| format!("the base image is for CUDA {cuda}")))
            .unless_sure(image.basis == Basis::History, "the libraries may arrive some other way; linting the layers would tell")
            .fix(format!("start from a CUDA {wanted} runtime image{with_cudnn}, or use a release built for the CUDA that you have"));
    }
}

/// Whether anything but a CUDA base image, whose contents are known, may supply CUDA libraries.
fn may_get_libraries(container: &Container<'_>, workload: &Workload<'_>) -> bool {
    let image = container.image;
    let is_supplier = |package: &Package<'_>| {
        package.name == "cuda-toolkit"
            || (!image.is_implied(package)
                && regex!("^(nvidia-cu|cuda|libcu(blas|dnn|solver)|cudnn)").is_match(&package.name))
    };
    let is_self_contained = |other: &Workload<'_>| {
        other.name != workload.name
            && other.known.is_some_and(|it| it.framework && !it.system_cuda)
            && (other.uses_cuda || !other.examined)
    };
    let copies_or_installs =
        |text: &str| regex!(r"^COPY .*(cuda|cudnn)|cuda_\S*\.run|cudnn\S*\.(tar|tgz|deb)").is_match(text);
    image.packages.iter().any(is_supplier)
        || container.workloads.iter().any(is_self_contained)
        || image.steps().any(|(_, it)| copies_or_installs(&it.to_string()))
}
