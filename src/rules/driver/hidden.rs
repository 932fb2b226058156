//! A variable keeps the container from seeing the GPU that it is given.

use crate::analysis::{Analysis, Workload};
use crate::base::Doubt;
use crate::finding::{Draft, Findings};
use crate::gpu::{NoDevices, OVERRIDE_VARIABLE, Vendor, overriding_processor};
use crate::start::PodKind;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for vendor in [Vendor::Nvidia, Vendor::Amd] {
        let users = analysis
            .workloads
            .iter()
            .filter(|workload| workload.vendor() == Some(vendor));
        let Some(user) = Workload::gravest(users) else {
            continue;
        };
        if analysis
            .target
            .vendor
            .is_some_and(|of_node| of_node != vendor)
        {
            continue;
        }
        for name in device_lists(vendor, analysis) {
            let list = analysis.container.launch.env.get(name);
            if let Some(how) = list.and_then(|list| no_devices(vendor, list)) {
                report_hidden(name, how, user, analysis, findings);
            }
        }
        if let Some(name) = cpu_switch(user, analysis) {
            report_hidden(name, NoDevices::OnPurpose, user, analysis, findings);
        }
        if vendor == Vendor::Amd {
            check_override(user, analysis, findings);
        }
    }
}

/// The variables that choose among the GPUs. `NVIDIA_VISIBLE_DEVICES` is none, since what starts the container sets it.
fn device_lists(vendor: Vendor, analysis: &Analysis<'_>) -> Vec<&'static str> {
    match vendor {
        Vendor::Nvidia => vec!["CUDA_VISIBLE_DEVICES"],
        // HIP reads CUDA's variable only where its own is not set.
        Vendor::Amd
            if analysis
                .container
                .launch
                .env
                .contains_key("HIP_VISIBLE_DEVICES") =>
        {
            vec!["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"]
        }
        Vendor::Amd => vec!["ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    }
}

fn no_devices(vendor: Vendor, list: &str) -> Option<NoDevices> {
    match vendor {
        Vendor::Nvidia => NoDevices::in_list(list),
        // What ROCm makes of other entries has not been seen on a GPU.
        Vendor::Amd => {
            let first = list.split(',').next().map(str::trim);
            (list.trim().is_empty() || first == Some("-1")).then_some(NoDevices::OnPurpose)
        }
    }
}

/// A framework's own variable that keeps it on the CPU, where that leaves the GPU idle.
fn cpu_switch<'a>(user: &Workload<'a>, analysis: &Analysis<'_>) -> Option<&'a str> {
    // Teams keep JAX on the CPU so that it leaves the GPU's memory to torch.
    let is_alone = analysis
        .workloads
        .iter()
        .all(|other| other.family() == user.family() || !other.uses_gpu());
    let env = &analysis.container.launch.env;
    let mut switches = user.known?.cpu_switches.iter();
    let name = switches.find(|name| env.get(*name).is_some_and(|value| value == "cpu"))?;
    is_alone.then_some(name)
}

fn report_hidden(
    name: &str,
    how: NoDevices,
    user: &Workload<'_>,
    analysis: &Analysis<'_>,
    findings: &mut Findings,
) {
    let container = &analysis.container;
    let value = &container.launch.env[name];
    let is_from_outside = container.env.get(name) == Some(value)
        && container.image.config.variables().get(name) != Some(value);
    // Whoever starts a container without its GPUs means to, but not in a pod that holds some.
    let is_in_pod = container
        .pod
        .is_some_and(|pod| pod.kind == PodKind::Kubernetes && pod.gpus > 0);
    let is_meant = how == NoDevices::OnPurpose && is_from_outside && !is_in_pod;
    if is_meant || (user.serves_cpus_too() && !analysis.target.is_given()) {
        return;
    }
    let message = format!("{user} sees no GPU, because {name} is {}", shown(value));
    let Some(finding) = report(name, message, user, analysis, findings) else {
        return;
    };
    if how == NoDevices::BadEntry {
        finding.because("CUDA takes only numbers and UUIDs there, and ends the list at the first entry that is neither");
    } else if how == NoDevices::Repeated {
        finding.because("CUDA refuses a list that names a GPU twice");
    }
    finding.fix(if how != NoDevices::OnPurpose {
        format!("leave {name} unset to use every GPU, or list their numbers, as in 0,1")
    } else if is_from_outside {
        format!("remove {name} from the pod, or ask for no GPU")
    } else {
        format!("remove {name} from the image, or set it again when the container starts")
    });
    // No value stands for all GPUs, so there is no change to suggest.
    if how == NoDevices::OnPurpose && !analysis.target.is_given() {
        finding.rests_on(Some(&Doubt::new(
            "target",
            "no target was given, so the image may be meant for CPUs",
            "give --gpu",
        )));
    }
}

/// Nobody means to stop ROCm, so this counts wherever it was set. `${VAR:-}` in a compose file is the usual cause.
fn check_override(user: &Workload<'_>, analysis: &Analysis<'_>, findings: &mut Findings) {
    let name = OVERRIDE_VARIABLE;
    let env = &analysis.container.launch.env;
    let Some(value) = env
        .get(name)
        .filter(|value| overriding_processor(value).is_none())
    else {
        return;
    };
    let message = format!(
        "{user} sees no GPU, because {name} is {}, which stops ROCm",
        shown(value)
    );
    if let Some(finding) = report(name, message, user, analysis, findings) {
        finding.because(
            "ROCm takes only three numbers, such as 10.3.0, and does not start with any other text",
        );
        finding.symptom("No HIP GPUs are available");
        finding.fix(format!("leave {name} unset, or give it three numbers"));
    }
}

fn shown(value: &str) -> String {
    if value.trim().is_empty() {
        "empty".into()
    } else {
        format!("`{value}`")
    }
}

/// `None` if the program may well see another value.
fn report<'f>(
    name: &str,
    message: String,
    user: &Workload<'_>,
    analysis: &Analysis<'_>,
    findings: &'f mut Findings,
) -> Option<&'f mut Draft> {
    if let Some(doubt) = analysis.may_set_again(name) {
        findings.undecided_about(user, &doubt);
        return None;
    }
    let container = &analysis.container;
    let finding = findings
        .add(name, message)
        .package(&user.name)
        .stakes(&user.stakes());
    Some(
        finding
            .at(container.image.origin_of_variable(name))
            .rests_on(container.launch.doubt_about(&[name])),
    )
}
