//! The target has an NVIDIA GPU, and nothing in the container can use it.

use crate::analysis::{Analysis, GpuSupport, Workload};
use crate::base::list;
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let Some(idle) = &analysis.packages.idle_gpu else {
        return;
    };
    let all = idle
        .workloads
        .iter()
        .map(|place| &analysis.workloads[*place]);
    let (foreign, for_cpus): (Vec<&Workload<'_>>, Vec<_>) =
        all.partition(|workload| workload.gpu == GpuSupport::OtherVendor);
    let (named, built_for) = if foreign.is_empty() {
        (&for_cpus, "the CPU only")
    } else {
        (&foreign, "another vendor's hardware")
    };
    let first = named[0];
    let verb = if named.len() == 1 { "is" } else { "are" };

    let finding = findings.about(
        first,
        format!(
            "{} {verb} built for {built_for}, so the GPU would stay idle",
            list(named)
        ),
    );
    finding.because(first.gpu_evidence).stakes(&idle.stakes);
    if !foreign.is_empty() {
        finding.symptom("no GPU is found, although nvidia-smi shows one");
        finding.fix(format!(
            "install the CUDA build of {}, or run the image on that vendor's nodes",
            first.name
        ));
    } else if let Some(install) = first.known.and_then(|known| known.gpu_install.as_ref()) {
        finding.fix(install);
    }
}
