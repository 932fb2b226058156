//! A CPU build and a GPU build of a package write the same files.

use crate::base::{path, regex};
use crate::finding::{Findings, Severity};
use crate::image::Package;
use crate::runtime::Container;
use crate::scan::Manager;

pub struct Clash<'a> {
    gpu: &'a Package<'a>,
    cpu: &'a Package<'a>,
    pub gpu_lost: bool,
    evidence: String,
}

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for Clash { gpu, cpu, gpu_lost, evidence } in clashes(container) {
        let finding = if gpu_lost {
            findings
                .add(&gpu.name, format!("{cpu} replaced the files of {gpu}, and GPU support went with them"))
                .at(cpu.origin.clone())
        } else {
            let message = format!(
                "{gpu} and {cpu} write the same files, so the order of installing decides whether the GPU is used"
            );
            findings.add(&gpu.name, message).at(gpu.origin.clone()).at_most(Severity::Warning)
        };
        finding
            .package(&gpu.name)
            .because(evidence)
            .fix(format!("pip uninstall -y {0} {1} && pip install {1}", cpu.name, gpu.name));
        if let Some(symptom) =
            container.data.framework_of(&gpu.name).and_then(|known| known.symptoms.get("package-overwritten"))
        {
            finding.symptom(symptom);
        }
    }
}

/// How much a name promises of GPU support: `faiss-cpu`, `tensorflow`, `onnxruntime-gpu`.
fn promise(package: &Package<'_>) -> u8 {
    if regex!("-(gpu|cuda|cu[0-9])").is_match(&package.name) { 2 } else { u8::from(!package.name.ends_with("-cpu")) }
}

pub fn clashes<'a>(container: &Container<'a>) -> Vec<Clash<'a>> {
    let packages = || container.distributions.iter().copied().filter(|package| package.manager == Manager::Pip);
    let family = |package: &'a Package<'a>| regex!("-(gpu|cpu|cuda|cu[0-9]).*").split(&package.name).next();
    let rivals = packages().filter(|package| promise(package) != 1).flat_map(|named| {
        let is_rival = move |other: &&'a Package<'a>| other.root == named.root && family(other) == family(named);
        // Each pair once: from its GPU side if that is named so, else from its CPU side.
        let others =
            packages().filter(is_rival).filter(move |other| promise(other) == 1 || promise(other) < promise(named));
        others.map(move |other| if promise(named) == 2 { (named, other) } else { (other, named) })
    });
    rivals
        .filter_map(
            |(gpu, cpu)| {
                if container.image.files.is_some() { by_files(gpu, cpu) } else { by_order(container, gpu, cpu) }
            },
        )
        .collect()
}

fn by_files<'a>(gpu: &'a Package<'a>, cpu: &'a Package<'a>) -> Option<Clash<'a>> {
    let written_over = |loser: &'a Package<'a>, winner: &'a Package<'a>| {
        let mut changed = loser.files().filter(|(listed, file)| {
            path::is_library(file.name()) && listed.size.is_some_and(|size| size != file.size())
        });
        let (listed, _) = changed.find(|(_, file)| winner.intact_files().any(|own| own == *file))?;
        Some(format!("both list {}, and the copy in the image is that of {}", listed.path, winner.name))
    };
    let lost = written_over(gpu, cpu);
    Some(Clash { gpu, cpu, gpu_lost: lost.is_some(), evidence: lost.or_else(|| written_over(cpu, gpu))? })
}

fn by_order<'a>(container: &Container<'a>, gpu: &'a Package<'a>, cpu: &'a Package<'a>) -> Option<Clash<'a>> {
    // Only a family that is published as a CPU wheel is known to lose anything.
    let known = container.data.framework_of(&gpu.name).filter(|known| known.distributions.matches(&cpu.name))?;
    known.default_wheel(&cpu.name, cpu.version.as_deref()).filter(|wheel| wheel.cuda.is_none())?;
    let gpu_lost = cpu.origin.instruction > gpu.origin.instruction;
    Some(Clash { gpu, cpu, gpu_lost, evidence: format!("both install into the folder {}", known.module) })
}
