//! Missing libraries, as far as instructions alone can show them.

use crate::cuda::CudaVersion;
use crate::finding::{Findings, Severity};
use crate::image::{Basis, Package};
use crate::rules::stakes;
use crate::runtime::{Container, Workload};
use crate::scan::Manager;
use crate::text::{list, regex};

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
        let is_bare = container.image.basis != Basis::History && container.image.system_packages().next().is_none();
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
    let brings_cuda = |package: &Package<'_>| {
        package.name != workload.name
            && regex!("^(nvidia-cu|cuda|libcu(blas|dnn|solver)|cudnn)").is_match(&package.name)
    };
    let is_self_contained =
        |other: &Workload<'_>| other.known.is_some_and(|known| known.framework && !known.system_cuda);
    let Some(wanted) = workload.cuda.as_ref().map(|cuda| cuda.version) else { return };
    if container.image.packages.iter().any(brings_cuda) || container.cuda_users().any(is_self_contained) {
        return;
    }
    let (data, present) =
        (container.data, container.env.get("CUDA_VERSION").and_then(|version| version.parse::<CudaVersion>().ok()));
    let differing = ["cudart", "cublas", "cusolver"].into_iter().filter_map(|library| {
        let suffix = data.soname_suffix(library, wanted)?;
        (present.and_then(|cuda| data.soname_suffix(library, cuda)) != Some(suffix))
            .then(|| format!("lib{library}.so.{suffix}"))
    });
    let names: Vec<String> = differing.collect();
    if !names.is_empty() {
        let copies = container.image.steps().any(|(_, it)| it.keyword == "COPY" && it.text.contains("cuda"));
        findings
            .about(workload, format!("{workload} cannot use the GPU without {}", list(names)))
            .at_most(stakes::of_gpu(container, workload))
            .because(format!("its wheel is built for CUDA {wanted} and brings none of its libraries"))
            .because(
                present
                    .map_or("nothing installs a CUDA toolkit".into(), |cuda| format!("the base image has CUDA {cuda}")),
            )
            .unless_sure(
                copies || container.image.basis == Basis::History,
                "the libraries may arrive some other way; linting the layers would tell",
            )
            .fix(format!(
                "start from a CUDA {wanted} base image with cuDNN, or use a release built for the CUDA that you have"
            ));
    }
}
