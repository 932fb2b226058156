//! How a pod spec changes the start of its container.

use regex::Captures;
use serde_json::Value;

use super::objects::{PodContainer, items, scalar};
use crate::base::{Doubt, regex};
use crate::runtime::Overrides;

/// As in Linux, for one argument or variable.
const MAX_VALUE: usize = 128 << 10;
const MAX_REFERENCES: usize = 64;

/// What the user gives on the command line wins over the pod spec.
pub fn of(container: &PodContainer<'_>, given: &Overrides) -> Overrides {
    let spec = container.spec;
    let mut overrides = Overrides::default();
    for variable in items(&spec["env"]) {
        set_variable(variable, &mut overrides);
    }
    if given.entrypoint.is_none() {
        let program = items(&spec["command"]).find_map(scalar);
        overrides.unknown_program = program.and_then(|word| expand(&word, &overrides).err());
    }
    overrides.entrypoint = given
        .entrypoint
        .clone()
        .or(words(&spec["command"], &overrides));
    overrides.arguments = words(&spec["args"], &overrides);
    overrides.user = given.user.clone().or(user(container));
    overrides.working_dir = scalar(&spec["workingDir"]);
    overrides.volumes = items(&spec["volumeMounts"])
        .filter_map(|mount| scalar(&mount["mountPath"]))
        .collect();
    overrides.env.extend(given.env.clone());
    overrides
        .unknown_env
        .retain(|name, _| !overrides.env.contains_key(name));
    overrides
}

fn unknown(name: &str, why: String) -> Doubt {
    Doubt::new(name, why, format!("give it with --env {name}=VALUE"))
}

fn set_variable(variable: &Value, overrides: &mut Overrides) {
    let Some(name) = scalar(&variable["name"]) else {
        return;
    };
    let value = if variable["valueFrom"].is_object() {
        Err(unknown(
            &name,
            format!("the pod takes {name} from another object"),
        ))
    } else {
        expand(&scalar(&variable["value"]).unwrap_or_default(), overrides)
    };
    overrides.env.remove(&name);
    overrides.unknown_env.remove(&name);
    match value {
        Ok(text) => drop(overrides.env.insert(name, text)),
        Err(doubt) => drop(overrides.unknown_env.insert(name, doubt)),
    }
}

/// Kubernetes fills in `$(NAME)` from the pod's own variables, never from the image's.
fn expand(text: &str, pod: &Overrides) -> Result<String, Doubt> {
    let reference = regex!(r"\$\((\w+)\)");
    if let Some(doubt) = reference
        .captures_iter(text)
        .find_map(|found| pod.unknown_env.get(&found[1]))
    {
        return Err(doubt.clone());
    }
    let value_of = |found: &Captures<'_>| {
        pod.env
            .get(&found[1])
            .map_or(&found[0], String::as_str)
            .to_owned()
    };
    let expanded = reference.replacen(text, MAX_REFERENCES, value_of);
    if expanded.len() > MAX_VALUE {
        return Err(Doubt::new(
            "pod",
            "a value in the pod spec expands to over 128 KiB",
            "shorten it",
        ));
    }
    Ok(expanded.into_owned())
}

/// A word that cannot be expanded stays as it is written, which a shell reads as something unknown too.
fn words(list: &Value, pod: &Overrides) -> Option<Vec<String>> {
    let words: Vec<String> = items(list)
        .filter_map(scalar)
        .map(|word| expand(&word, pod).unwrap_or(word))
        .collect();
    (!words.is_empty()).then_some(words)
}

fn user(container: &PodContainer<'_>) -> Option<String> {
    let setting = |key: &str| {
        scalar(&container.spec["securityContext"][key])
            .or(scalar(&container.pod["securityContext"][key]))
    };
    let user = setting("runAsUser")?;
    Some(match setting("runAsGroup") {
        Some(group) => format!("{user}:{group}"),
        None => user,
    })
}
