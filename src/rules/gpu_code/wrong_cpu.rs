//! The image, or its entry program, is for another CPU than the node's.

use crate::finding::Findings;
use crate::runtime::Container;
use crate::scan::Machine;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let (target, image) = (container.target, container.image);
    let cpu = target.cpu();
    let reason = match &target.gpu {
        Some(gpu) if gpu.cpu.is_some() => format!("a node with the {} has an {cpu} CPU", gpu.name),
        _ => format!("the node is taken to be linux/{cpu}; say otherwise with --platform"),
    };
    let program =
        container.start.launch.program.as_ref().and_then(|(path, file)| Some((path, *file, file.elf()?.machine)));
    // A 32-bit program may well run on its 64-bit CPU.
    let foreign = program
        .filter(|(.., machine)| [Machine::AMD64, Machine::ARM64].contains(machine) && machine.architecture() != cpu);
    let finding = if image.platform.os != "linux" || image.platform.architecture != cpu {
        let finding =
            findings.add("platform", format!("the image is for {}, and the target is linux/{cpu}", image.platform));
        finding.at(image.origin_of_keyword(&["FROM"])).fix(format!("build it with `--platform linux/{cpu}`"))
    } else if let Some((path, file, machine)) = foreign {
        let finding =
            findings.add("entry program", format!("{path} is an {} program in an {cpu} image", machine.architecture()));
        finding.at(file.origin()).fix(format!("build or download it for {cpu}"))
    } else {
        return;
    };
    finding.because(reason).unless_sure(!target.is_given() && target.platform.is_none(), "no target was given");
}
