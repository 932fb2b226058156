//! The target has a GPU, and no framework in the environment can use it.

use crate::base::{list, regex};
use crate::build::Instruction;
use crate::finding::Findings;
use crate::image::Basis;
use crate::rules::python::overwritten;
use crate::runtime::{Container, Flavour, Workload};

/// A library that is missing might have been the one with the GPU code.
fn is_for_cpu(workload: &Workload<'_>) -> bool {
    workload.examined && !workload.uses_cuda && !workload.other_vendor && workload.missing().next().is_none()
}

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let is_framework = |workload: &&Workload<'_>| workload.known.is_some_and(|known| known.framework);
    let frameworks: Vec<_> = container.workloads.iter().filter(is_framework).collect();
    let Some(first) = frameworks.first().filter(|_| frameworks.iter().all(|it| is_for_cpu(it))) else {
        return;
    };
    // An extension of a CPU framework gets no GPU tensors, whatever it was built with.
    let stands_alone = |user: &Workload<'_>| {
        user.hosts.is_empty() && (user.package.is_none() || user.kernels(container.data).is_some())
    };
    if container.cuda_users().any(stands_alone) || overwritten::clashes(container).iter().any(|clash| clash.gpu_lost) {
        return;
    }
    let builds_for_cuda =
        |instruction: &Instruction| regex!(r"(?i)-D\w*CU(DA|BLAS)\w*=(on|1)|\bnvcc ").is_match(&instruction.text);
    if container.image.files.is_none() && container.image.instructions.iter().any(builds_for_cuda) {
        return;
    }
    // A build that chose a CPU wheel means it. A default one may be a mere helper beside a dependency that is not seen.
    let is_chosen = frameworks.iter().any(|it| it.package.and_then(Flavour::of).is_some());
    let has_others =
        container.distributions.iter().any(|it| container.data.framework_of(&it.name).is_none() && it.name != "pip");
    let may_hide_one = container.doubt.is_some()
        || (has_others && !is_chosen && first.known.is_some_and(|known| !known.imports.is_empty()));
    let verb = if frameworks.len() == 1 { "is" } else { "are" };
    let finding = findings
        .about(first, format!("{} {verb} built for the CPU only, so the GPU would stay idle", list(&frameworks)));
    match container.image.basis {
        Basis::Layers => finding.because("none of the binaries that it loads holds GPU code or links to CUDA"),
        basis => finding
            .because("the wheel that is asked for has no CUDA support")
            .unless_sure(
                basis == Basis::Dockerfile { base_known: false },
                "the base image may bring a GPU framework; --pull-base would tell",
            )
            .unless_sure(may_hide_one, "another package may bring a GPU framework; the built image would tell"),
    };
    if let Some(install) = first.known.and_then(|known| known.gpu_install.as_ref()) {
        finding.fix(install);
    }
}
