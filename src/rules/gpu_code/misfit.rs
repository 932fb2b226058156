//! The wording that the rules about GPU code share.

use crate::analysis::{Analysis, Kernels, Misfit, MisfitKind, Workload};
use crate::base::{Doubt, path};
use crate::finding::{Draft, Findings};
use crate::target::Gpu;

/// A misfit, with the workload and the GPU that it is between.
pub struct Unfit<'u, 'a> {
    pub misfit: &'u Misfit,
    pub user: &'u Workload<'a>,
    pub gpu: &'u Gpu,
    /// Why the misfit's variable may have another value by the time that the GPU is used.
    switch_doubt: Option<Doubt>,
}

pub fn all<'u, 'a>(analysis: &'u Analysis<'a>) -> Vec<Unfit<'u, 'a>> {
    let Some(gpu) = &analysis.target.gpu else {
        return Vec::new();
    };
    analysis
        .misfits
        .iter()
        .map(|misfit| Unfit {
            misfit,
            user: &analysis.workloads[misfit.workload],
            gpu,
            switch_doubt: misfit.switch.and_then(|name| analysis.may_set_again(name)),
        })
        .collect()
}

impl Unfit<'_, '_> {
    pub fn report<'f>(&self, findings: &'f mut Findings, message: String) -> &'f mut Draft {
        let finding = findings
            .about(self.user, message)
            .stakes(&self.misfit.stakes);
        match self.misfit.switch {
            Some(name) => finding
                .because(format!(
                    "{name} keeps the driver from using the code that fits"
                ))
                .rests_on(self.switch_doubt.as_ref()),
            None => finding.may_move(self.user, &[]),
        };
        match &self.misfit.kernels {
            Some(Kernels {
                code,
                file: Some(file),
            }) => {
                let name = path::in_package(file.path.as_deref().unwrap_or_default());
                let holds = match self.misfit.kind {
                    MisfitKind::InPart => "holds kernels that are compiled only for",
                    _ => "holds code for",
                };
                finding
                    .at(file.clone())
                    .because(format!("{name} {holds} {code}"))
            }
            Some(Kernels { code, file: None }) if self.user.package.is_none() => {
                finding.because(format!("it is compiled for {code}"))
            }
            Some(Kernels { code, file: None }) => {
                finding.because(format!("that wheel holds code for {code}"))
            }
            None => finding,
        }
    }

    /// Advice for a GPU that the build does not know.
    pub fn rebuild(&self) -> String {
        if let Some(switch) = self.misfit.switch {
            return format!("leave {switch} unset");
        }
        let name = &self.user.name;
        let build = match self.user.package {
            Some(_) => format!("use a {name} built"),
            None => format!("build {name}"),
        };
        let capability = &self.gpu.chip;
        if let (Some(cuda), Some(first)) = (self.user.known_cuda(), self.gpu.first_cuda)
            && cuda.version.minor.is_some()
            && cuda.version < first
        {
            format!("{build} with CUDA {first} or newer, with {capability} among its targets")
        } else if let Some(major) = self.gpu.dropped_in_cuda {
            format!(
                "{build} for {capability}, which CUDA {major} no longer compiles for, or use a newer GPU"
            )
        } else {
            format!("{build} with {capability} among its targets")
        }
    }
}
