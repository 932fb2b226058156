//! The runtime mounts the driver in a folder that the loader does not search.

use crate::analysis::{Analysis, UnreachedDriver};
use crate::data::{FoundBy, Need};
use crate::finding::Findings;
use crate::runtime::LIBCUDA;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let container = &analysis.container;
    if container.injection.runtime.found_by != FoundBy::Image {
        return;
    }
    let vital = analysis
        .driver
        .unreached
        .iter()
        .filter(|unreached| is_vital(unreached));
    let Some(unreached) =
        vital.min_by_key(|unreached| analysis.workloads[unreached.workload].lightness())
    else {
        return;
    };
    let user = &analysis.workloads[unreached.workload];
    let runtime = &container.injection.runtime.name;
    let mount = &container.injection.mount;

    let message = format!(
        "{user} cannot find the driver: {runtime} mounts it in {mount}, where the loader does not look"
    );
    let finding = findings.add("driver", message);
    finding
        .of(user)
        .stakes(&user.stakes())
        .rests_on(unreached.path_doubt.as_ref());
    finding.because(format!(
        "{runtime} neither runs ldconfig nor sets LD_LIBRARY_PATH"
    ));
    match container.launch.variable("LD_LIBRARY_PATH") {
        Some(value) => finding
            .because(format!("LD_LIBRARY_PATH is {value}"))
            .at(container.image.origin_of_variable("LD_LIBRARY_PATH"))
            .fix(container.how_to_set(
                "LD_LIBRARY_PATH",
                &format!(
                    "{mount}:{}",
                    if container.pod.is_some() {
                        value
                    } else {
                        "$LD_LIBRARY_PATH"
                    }
                ),
            )),
        None => finding
            .because("LD_LIBRARY_PATH is not set")
            .fix(container.how_to_set("LD_LIBRARY_PATH", mount)),
    };
}

fn is_vital(unreached: &UnreachedDriver) -> bool {
    unreached.need <= Need::Gpu
        && (unreached.library == LIBCUDA || unreached.library.starts_with("libnvidia-ml."))
}
