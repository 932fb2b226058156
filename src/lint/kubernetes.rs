//! Kubernetes objects as input: each GPU container's image, started as its pod starts it.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use itertools::Itertools;

use super::outcome::TargetName;
use super::{Input, Linter, Outcome};
use crate::base::{is_secret_name, regex};
use crate::build::shell::UNKNOWN;
use crate::runtime::Overrides;
use crate::source::Locator;
use crate::target::{GKE_ACCELERATOR, GPU_LABELS, Gpu, TargetSpec};

const MAX_VALUE: usize = 128 << 10;

/// One container of one object.
struct Workload<'v> {
    name: String,
    pod: &'v Value,
    container: &'v Value,
}

pub fn lint(linter: &Linter, input: &str, text: &str, specs: &[TargetSpec]) -> Vec<Outcome> {
    let unread = |name: &str, error: &anyhow::Error| vec![Outcome::unread(name, TargetName::default(), error)];
    let documents = match parse(text) {
        Ok(documents) => documents,
        Err(error) => return unread(input, &error),
    };
    let mut workloads = Vec::new();
    documents.iter().for_each(|document| find(document, "", &mut workloads));
    let (mut outcomes, mut seen) = (Vec::new(), Vec::new());
    for workload in workloads {
        let (image, overrides) =
            (workload.container["image"].as_str().unwrap_or_default(), workload.overrides(&linter.overrides));
        let name = format!("{} ({image})", workload.name);
        let lint = |specs: Vec<TargetSpec>| {
            // The pods of one controller are all the same.
            let key = (workload.name.clone(), image, specs.clone());
            if seen.contains(&key) {
                return Ok(Vec::new());
            }
            seen.push(key);
            ensure!(!image.is_empty(), "the container has no `image`");
            Ok(linter.lint_input(
                &name,
                &Input::Image(Locator::reference(image)?),
                &linter.targets(&specs)?,
                &overrides,
            ))
        };
        outcomes.extend(workload.targets(linter, specs).and_then(lint).unwrap_or_else(|error| unread(&name, &error)));
    }
    outcomes
}

fn parse(text: &str) -> Result<Vec<Value>> {
    if text.trim_start().starts_with('{') {
        return serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()
            .context("it is not valid JSON");
    }
    ensure!(
        !regex!(r"(?m)^[^#'\x22]*\{\{-? *[.$a-z]").is_match(text),
        "it is a template; render it first, as in `helm template . | imagelint -`"
    );
    serde_saphyr::from_str_multiple(text).map_err(|error| anyhow!("it is not valid YAML: {error}"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Pod specs are found by their shape, so custom resources such as a PyTorchJob work too.
fn find<'v>(value: &'v Value, owner: &str, found: &mut Vec<Workload<'v>>) {
    let metadata = &value["metadata"];
    let named = if metadata["ownerReferences"][0].is_object() { &metadata["ownerReferences"][0] } else { metadata };
    let own = named["kind"].as_str().or(value["kind"].as_str()).zip(named["name"].as_str()).map(|(kind, name)| {
        format!(
            "{}{}/{name}",
            metadata["namespace"].as_str().map(|namespace| format!("{namespace}/")).unwrap_or_default(),
            kind.to_lowercase()
        )
    });
    let owner = if owner.is_empty() { own.as_deref().unwrap_or(owner) } else { owner };
    if value["containers"].is_array() {
        let wants_gpu = |container: &&Value| {
            let resources =
                ["limits", "requests"].iter().filter_map(|kind| container["resources"][kind].as_object()).flatten();
            resources.into_iter().any(|(name, count)| name.starts_with("nvidia.com/") && *count != 0 && count != "0")
                || container["resources"]["claims"].is_array()
        };
        let containers = items(&value["initContainers"]).chain(items(&value["containers"])).filter(wants_gpu);
        found.extend(containers.map(|container| Workload {
            name: format!("{owner}/{}", container["name"].as_str().unwrap_or("container")),
            pod: value,
            container,
        }));
    } else {
        items(value)
            .chain(value.as_object().into_iter().flat_map(|object| object.values()))
            .for_each(|child| find(child, owner, found));
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or((value.is_number() || value.is_boolean()).then(|| value.to_string()))
}

impl Workload<'_> {
    fn overrides(&self, given: &Overrides) -> Overrides {
        let Self { pod, container, .. } = self;
        let mut env: Vec<(String, String)> = Vec::new();
        // Kubernetes fills in `$(NAME)` from the pod's own variables, never from the image's.
        let expand = |text: &str, env: &[(String, String)]| {
            let value = |found: &regex::Captures<'_>| {
                env.iter().rfind(|(name, _)| *name == found[1]).map_or(&found[0], |(_, value)| value).to_owned()
            };
            Some(regex!(r"\$\((\w+)\)").replacen(text, 64, value).into_owned())
                .filter(|text| text.len() <= MAX_VALUE)
                .unwrap_or(UNKNOWN.into())
        };
        for variable in items(&container["env"]) {
            let Some(name) = text(&variable["name"]) else { continue };
            let is_unknown = variable["valueFrom"].is_object() || is_secret_name(&name);
            env.push((
                name,
                if is_unknown { UNKNOWN.into() } else { expand(&text(&variable["value"]).unwrap_or_default(), &env) },
            ));
        }
        let words = |key: &str| {
            Some(items(&container[key]).filter_map(text).map(|word| expand(&word, &env)).collect::<Vec<_>>())
                .filter(|words| !words.is_empty())
        };
        let security = |key: &str| text(&container["securityContext"][key]).or(text(&pod["securityContext"][key]));
        let user = security("runAsUser")
            .map(|user| security("runAsGroup").map_or(user.clone(), |group| format!("{user}:{group}")));
        Overrides {
            entrypoint: given.entrypoint.clone().or(words("command")),
            arguments: words("args"),
            user: given.user.clone().or(user),
            working_dir: text(&container["workingDir"]),
            volumes: items(&container["volumeMounts"]).filter_map(|mount| text(&mount["mountPath"])).collect(),
            // The device plugin sets this one itself, over whatever the image says.
            env: env
                .into_iter()
                .chain([("NVIDIA_VISIBLE_DEVICES".into(), "all".into())])
                .chain(given.env.clone())
                .collect(),
        }
    }

    /// The values that the pod requires of a node's label.
    fn selected(&self, label: &str) -> Vec<String> {
        let terms = items(
            &self.pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"],
        );
        let tests = terms
            .flat_map(|term| items(&term["matchExpressions"]))
            .filter(|test| test["key"] == label && test["operator"] == "In");
        text(&self.pod["nodeSelector"][label])
            .into_iter()
            .chain(tests.flat_map(|test| items(&test["values"]).filter_map(text)))
            .collect()
    }

    /// The given targets that have a GPU which the pod selects; for a GPU that none has, one made from what they share.
    fn targets(&self, linter: &Linter, given: &[TargetSpec]) -> Result<Vec<TargetSpec>> {
        let data = &linter.config.data;
        let Some((label, names)) =
            GPU_LABELS.iter().map(|label| (*label, self.selected(label))).find(|(_, names)| !names.is_empty())
        else {
            return Ok(given.to_vec());
        };
        let shared = |field: fn(&TargetSpec) -> &Option<String>| {
            field(&given[0]).clone().filter(|_| given.iter().all(|it| field(it) == field(&given[0])))
        };
        let mut specs = Vec::new();
        for name in names {
            let gpu = Gpu::parse(&name, data).with_context(|| format!("its node selector {label}"))?;
            let has_gpu = |spec: &&TargetSpec| {
                spec.gpu.as_ref().is_some_and(|own| Gpu::parse(own, data).is_ok_and(|own| own.name == gpu.name))
            };
            let pools: Vec<TargetSpec> = given.iter().filter(has_gpu).cloned().collect();
            let runtime = shared(|it| &it.runtime).or((label == GKE_ACCELERATOR).then(|| "gke".into()));
            let made = TargetSpec {
                name: None,
                gpu: Some(name),
                driver: shared(|it| &it.driver),
                runtime,
                platform: shared(|it| &it.platform),
            };
            specs.extend(if pools.is_empty() { vec![made] } else { pools });
        }
        Ok(specs.into_iter().unique().collect_vec())
    }
}
