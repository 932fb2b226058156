//! The image's compat driver loads on a host that it does not accept.

use crate::base::list;
use crate::finding::Findings;
use crate::rules::stakes;
use crate::runtime::{CompatFault, Container, Via, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let target = container.target;
    let fault = |workload: &Workload<'_>| container.compat_for(workload)?.fault(target);
    let Some((user, severity)) =
        stakes::gravest(container, container.cuda_users().filter(|user| fault(user).is_some()))
    else {
        return;
    };
    let (Some(compat), Some(loaded)) = (container.compat_for(user), user.driver()) else { return };
    let version = &compat.version;
    let (message, symptom) = match (fault(user), &target.driver, &target.gpu) {
        (Some(CompatFault::HostDriver), Some(host), _) => (
            format!("the image's compat driver {version} loads, and it does not accept the host's driver {host}"),
            "Error 803: system has unsupported display driver / cuda driver combination",
        ),
        (_, _, Some(gpu)) => (
            format!("the image's compat driver {version} loads, and the {gpu} does not support forward compatibility"),
            "Error 804: forward compatibility was attempted on non supported HW",
        ),
        _ => return,
    };
    let by_runtime = loaded.via == Via::Cache && container.injection.compat.is_some();
    let finding = findings.add("driver", message);
    finding
        .of(user)
        .at(if loaded.via == Via::LibraryPath {
            container.image.origin_of_variable("LD_LIBRARY_PATH")
        } else {
            compat.file.origin()
        })
        .at_most(severity)
        .because(format!("{user} finds {} through {}", loaded.path, loaded.via))
        .and(compat.accepted.as_ref().map(|branches| format!("it accepts the host branches {}", list(branches))))
        .symptom(symptom)
        .unless_sure(target.driver_assumed, stakes::ASSUMED_DRIVER)
        .unless_sure(by_runtime && target.runtime_assumed, stakes::ASSUMED_RUNTIME);
    if by_runtime {
        finding.because("the container toolkit puts it first because it is newer than the host's driver");
        finding.fix("remove the cuda-compat package from the image, or move the nodes to a newer driver");
    }
}
