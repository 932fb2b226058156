//! The runtime mounts the driver in a folder that the loader does not search.

use crate::data::FoundBy;
use crate::finding::Findings;
use crate::image::Basis;
use crate::rules::stakes;
use crate::runtime::{Container, LIBCUDA, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let (injection, launch, image) = (&container.injection, &container.start.launch, container.image);
    if injection.runtime.found_by != FoundBy::Image {
        return;
    }
    let on_path = launch.library_path().iter().chain(&launch.possible_library_path).any(|dir| injection.is_mount(dir));
    let lacks_driver = |workload: &&Workload<'_>| match image.basis {
        Basis::Layers => workload.missing().any(|name| name == LIBCUDA || name.starts_with("libnvidia-ml.")),
        Basis::Dockerfile { base_known: false } => false,
        _ => workload.uses_cuda,
    };
    let Some((user, severity)) =
        stakes::gravest(container, container.workloads.iter().filter(lacks_driver)).filter(|_| !on_path)
    else {
        return;
    };

    let (runtime, mount) = (&injection.runtime.name, &injection.mount);
    let command = [&image.config.entrypoint[..], &image.config.cmd].concat().join(" ");
    let has_unread_script =
        image.files.is_none() && [".sh", "LD_LIBRARY_PATH", "ldconfig"].iter().any(|word| command.contains(word));
    let finding = findings.add(
        "driver",
        format!("{user} cannot find the driver: {runtime} mounts it in {mount}, where the loader does not look"),
    );
    finding
        .of(user)
        .at_most(severity)
        .because(format!("{runtime} neither runs ldconfig nor sets LD_LIBRARY_PATH"))
        .unless_sure(
            launch.is_uncertain() || launch.ran_ldconfig || has_unread_script,
            "the entry script may set the path in a way that only running it would show",
        )
        .fix(format!("ENV LD_LIBRARY_PATH={mount}:$LD_LIBRARY_PATH"));
    match launch.variable("LD_LIBRARY_PATH") {
        Some(value) => {
            finding.because(format!("LD_LIBRARY_PATH is {value}")).at(image.origin_of_variable("LD_LIBRARY_PATH"))
        }
        None => finding.because("LD_LIBRARY_PATH is not set").fix(format!("ENV LD_LIBRARY_PATH={mount}")),
    };
}
