//! How a pod spec changes the start of its container.

use super::containers::PodContainer;
use super::controllers;
use super::objects::{Objects, kind_of};
use super::{resources, variables};
use crate::base::{Doubt, path, regex};
use crate::start::{Mount, Overrides, Pod, PodKind};
use crate::target::Fabric;

const SHARED_MEMORY: &str = "/dev/shm";

/// What the user gives on the command line wins over the pod spec.
pub fn of<'d>(container: &PodContainer<'d>, objects: &Objects<'d>, given: &Overrides) -> Overrides {
    let mut overrides = Overrides::default();
    variables::set_all(container, objects, &mut overrides);
    match &given.entrypoint {
        Some(entrypoint) => {
            overrides.entrypoint = Some(entrypoint.clone());
            overrides.arguments =
                words(controllers::arguments(container), container, &mut overrides);
        }
        None => set_command(container, &mut overrides),
    }
    overrides.user = given.user.clone().or(user(container));
    overrides.working_dir = container.field("workingDir").text().map(str::to_owned);
    overrides.mounts = mounts(container);
    for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
        let command: Vec<String> = container.field(probe)["exec"]["command"]
            .texts()
            .map(str::to_owned)
            .collect();
        // A word with a template in it may be anything.
        if !command.is_empty()
            && !command
                .iter()
                .any(|word| super::document::has_template(word))
        {
            overrides.exec_probes.push(command);
        }
    }
    overrides.pod = Some(pod(container, &overrides.mounts));
    overrides.env.extend(given.env.clone());
    overrides
        .unknown_env
        .retain(|name, _| !overrides.env.contains_key(name));
    if let Some(unseen) = &mut overrides.unseen {
        unseen.settled.extend(given.env.keys().cloned());
    }
    overrides
}

fn set_command(container: &PodContainer<'_>, overrides: &mut Overrides) {
    let program = container.field("command").texts().next();
    overrides.unknown_program =
        program.and_then(|word| variables::expand(word, container, overrides).err());
    overrides.entrypoint = words(
        container.field("command").texts().collect(),
        container,
        overrides,
    );
    overrides.arguments = words(controllers::arguments(container), container, overrides);
    // Argo writes a script's source to a file, and gives that to the command.
    if let Some(source) = container.spec["source"].text() {
        let program = overrides
            .entrypoint
            .iter()
            .flatten()
            .next()
            .map(|word| path::name(word));
        let takes_text =
            program.is_some_and(|name| name.starts_with("python") || name.ends_with("sh"));
        match variables::with_parameters(source, container) {
            Ok(source) if takes_text => overrides.arguments = Some(vec!["-c".into(), source]),
            _ => overrides.arguments = Some(Vec::new()),
        }
    }
    if is_started_by_ray(container) {
        join_for_ray(overrides);
    }
}

/// KubeRay starts the first container of each group itself, unless it is told not to.
fn is_started_by_ray(container: &PodContainer<'_>) -> bool {
    let is_first = container
        .pod_field("containers")
        .items()
        .first()
        .is_some_and(|first| std::ptr::eq(first, container.spec));
    let keeps_command = container.marked("annotations", "ray.io/overwrite-container-cmd");
    is_in_ray_group(container)
        && is_first
        && !keeps_command.is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

fn is_in_ray_group(container: &PodContainer<'_>) -> bool {
    container.is_below("headGroupSpec") || container.is_below("workerGroupSpecs")
}

/// The command and the arguments become one line of bash, which since KubeRay 1.4 is no login shell. What runs after it
/// is Ray, in that shell's Python.
fn join_for_ray(overrides: &mut Overrides) {
    let words = overrides
        .entrypoint
        .iter()
        .chain(&overrides.arguments)
        .flatten();
    let line = words.map(String::as_str).collect::<Vec<_>>().join(" ");
    if line.contains("ray start") {
        return;
    }
    let joint = if line.is_empty() { "" } else { " && " };
    overrides.entrypoint = Some(["/bin/bash", "-c", "--"].map(str::to_owned).into());
    overrides.arguments = Some(vec![format!(
        "{line}{joint}if command -v ray >/dev/null; then ray start --block; fi"
    )]);
}

/// A word that is not known stands for a variable that is not, which a shell reads as something unknown too.
fn words(
    list: Vec<&str>,
    container: &PodContainer<'_>,
    pod: &mut Overrides,
) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for word in list {
        let filled = variables::with_parameters(word, container)
            .unwrap_or_else(|doubt| with_unknown(word, doubt, pod));
        words.push(variables::expand(&filled, container, pod).unwrap_or(filled));
    }
    (!words.is_empty()).then_some(words)
}

fn with_unknown(word: &str, doubt: Doubt, pod: &mut Overrides) -> String {
    pod.unknown_env.insert("WORKFLOW_PARAMETER".into(), doubt);
    regex!(r"\{\{[^{}]*\}\}")
        .replace_all(word, "$$(WORKFLOW_PARAMETER)")
        .into_owned()
}

/// The container's own setting wins over its pod's.
fn security_setting<'d>(container: &PodContainer<'d>, key: &str) -> Option<&'d str> {
    let own = container.field("securityContext")[key].text();
    own.or(container.pod_field("securityContext")[key].text())
}

fn user(container: &PodContainer<'_>) -> Option<String> {
    let user = security_setting(container, "runAsUser")?;
    Some(match security_setting(container, "runAsGroup") {
        Some(group) => format!("{user}:{group}"),
        None => user.into(),
    })
}

fn mounts(container: &PodContainer<'_>) -> Vec<Mount> {
    let mut mounts = Vec::new();
    for mount in container.all("volumeMounts") {
        let (Some(name), Some(folder)) = (mount["name"].text(), mount["mountPath"].text()) else {
            continue;
        };
        let others = ["initContainers", "containers", "sidecars"]
            .into_iter()
            .flat_map(|key| container.pod_field(key).items());
        let mut writers = others.filter(|other| !std::ptr::eq(*other, container.spec));
        let may_be_filled = container.pod_field("inputs")["artifacts"].exists()
            || writers.any(|other| other["volumeMounts"].named(name).exists());
        mounts.push(Mount {
            path: path::clean(folder),
            is_empty: container.volume(name)["emptyDir"].exists() && !may_be_filled,
        });
    }
    // These arrive at their paths as a volume would.
    let artifacts = container.pod_field("inputs")["artifacts"].items().iter();
    let mut filled: Vec<&str> = artifacts
        .filter_map(|artifact| artifact["path"].text())
        .collect();
    filled.extend(
        container.spec["storageUri"]
            .exists()
            .then_some("/mnt/models"),
    );
    mounts.extend(filled.into_iter().map(|folder| Mount {
        path: path::clean(folder),
        is_empty: false,
    }));
    mounts
}

fn pod(container: &PodContainer<'_>, mounts: &[Mount]) -> Pod {
    let is_mounted = |folder: &str| {
        mounts
            .iter()
            .any(|mount| path::below(folder, &mount.path).is_some())
    };
    // A runtime that is not in the input may mount it, and KubeRay always does.
    let may_be_given = is_in_ray_group(container)
        || (kind_of(container.object()) == "TrainJob" && container.base.is_none());
    Pod {
        kind: PodKind::Kubernetes,
        gpus: resources::gpus(container.spec),
        adds_groups: !container.pod_field("securityContext")["supplementalGroups"]
            .items()
            .is_empty(),
        forbids_root: security_setting(container, "runAsNonRoot")
            .is_some_and(|value| value.eq_ignore_ascii_case("true")),
        has_shared_memory: container.pod_field("hostIPC").is("true")
            || is_mounted(SHARED_MEMORY)
            || may_be_given,
        fabric: resources::fabric(container.spec).or(mounts
            .iter()
            .any(|mount| mount.path == "/dev/infiniband")
            .then_some(Fabric::Infiniband)),
    }
}
