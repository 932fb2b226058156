//! The targets that a pod can land on.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use super::objects::{PodContainer, items, scalar};
use crate::data::Data;
use crate::target::{GKE_ACCELERATOR, GPU_LABELS, Gpu, TargetSpec};

/// The given targets that have a GPU which the pod selects; for a GPU that none has, one made from what they share.
pub fn targets(
    container: &PodContainer<'_>,
    given: &[TargetSpec],
    data: &Data,
) -> Result<Vec<TargetSpec>> {
    let Some(label) = GPU_LABELS
        .into_iter()
        .find(|label| !required_values(container.pod, label).is_empty())
    else {
        return Ok(given.to_vec());
    };
    let mut specs = Vec::new();
    for name in required_values(container.pod, label) {
        let gpu = Gpu::parse(&name, data).with_context(|| format!("its node selector {label}"))?;
        let has_gpu = |spec: &&TargetSpec| {
            spec.gpu
                .as_ref()
                .is_some_and(|own| Gpu::parse(own, data).is_ok_and(|own| own.name == gpu.name))
        };
        let pools = given.iter().filter(has_gpu).cloned().collect_vec();
        if pools.is_empty() {
            specs.push(made_for(name, label, given));
        }
        specs.extend(pools);
    }
    Ok(specs.into_iter().unique().collect())
}

/// The values that the pod requires of a node's label.
fn required_values(pod: &Value, label: &str) -> Vec<String> {
    let mut values = Vec::from_iter(scalar(&pod["nodeSelector"][label]));
    let required =
        &pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    for test in
        items(&required["nodeSelectorTerms"]).flat_map(|term| items(&term["matchExpressions"]))
    {
        if test["key"] == label && test["operator"] == "In" {
            values.extend(items(&test["values"]).filter_map(scalar));
        }
    }
    values
}

fn made_for(gpu: String, label: &str, given: &[TargetSpec]) -> TargetSpec {
    let shared = |field: fn(&TargetSpec) -> Option<String>| {
        given.iter().map(field).all_equal_value().ok().flatten()
    };
    let implied_runtime = (label == GKE_ACCELERATOR).then(|| "gke".to_owned());
    TargetSpec {
        name: None,
        gpu: Some(gpu),
        driver: shared(|spec| spec.driver.clone()),
        runtime: shared(|spec| spec.runtime.clone()).or(implied_runtime),
        platform: shared(|spec| spec.platform.clone()),
    }
}
