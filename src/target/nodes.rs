//! Targets from the labels of Kubernetes nodes.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Gpu, TargetSpec};
use crate::data::Data;

/// Labels that name a node's GPU, the most exact first.
pub const GPU_LABELS: [&str; 6] = [
    "nvidia.com/gpu.product",
    GKE_ACCELERATOR,
    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
    "node.kubernetes.io/instance-type",
];
pub const GKE_ACCELERATOR: &str = "cloud.google.com/gke-accelerator";
const POOL_LABELS: [&str; 4] = [
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/agentpool",
    "karpenter.sh/nodepool",
];

/// One target for each distinct GPU, driver and runtime in `kubectl get nodes -o json`.
pub fn read_nodes(document: &Value, data: &Data) -> Result<Vec<TargetSpec>> {
    let mut pools: Vec<TargetSpec> = Vec::new();
    for node in document["items"]
        .as_array()
        .map_or(std::slice::from_ref(document), Vec::as_slice)
    {
        let Some(pool) = pool(node, data)? else {
            continue;
        };
        let is_same = |other: &TargetSpec| {
            TargetSpec {
                name: pool.name.clone(),
                ..other.clone()
            } == pool
        };
        if !pools.iter().any(is_same) {
            let is_taken = pools.iter().any(|other| other.name == pool.name);
            let name = if is_taken { None } else { pool.name.clone() };
            pools.push(TargetSpec { name, ..pool });
        }
    }
    ensure!(
        !pools.is_empty(),
        "it lists no node with an NVIDIA GPU; give the output of `kubectl get nodes -o json`"
    );
    Ok(pools)
}

fn pool(node: &Value, data: &Data) -> Result<Option<TargetSpec>> {
    let labels = &node["metadata"]["labels"];
    let label = |name: &str| labels[name].as_str().filter(|value| !value.is_empty());
    let names: Vec<&str> = GPU_LABELS.iter().filter_map(|name| label(name)).collect();
    let has_gpu = node["status"]["capacity"]["nvidia.com/gpu"]
        .as_str()
        .is_some_and(|count| count != "0");
    if !has_gpu && GPU_LABELS[..5].iter().all(|name| label(name).is_none()) {
        return Ok(None);
    }
    let capability = label("nvidia.com/gpu.compute.major")
        .zip(label("nvidia.com/gpu.compute.minor"))
        .map(|(major, minor)| format!("{major}.{minor}"));
    let gpu = match names.iter().find_map(|name| Gpu::parse(name, data).ok()) {
        Some(gpu) => Some(gpu.name),
        None => capability
            .or(names.first().map(|name| (*name).to_owned()))
            .map(|name| Gpu::parse(&name, data))
            .transpose()?
            .map(|gpu| gpu.name),
    };
    let fields: Vec<&str> = ["major", "minor", "rev"]
        .iter()
        .map_while(|field| label(&format!("nvidia.com/cuda.driver.{field}")))
        .collect();
    let driver = label("nvidia.com/cuda.driver-version.full")
        .map(str::to_owned)
        .or((!fields.is_empty()).then(|| fields.join(".")));
    let has_prefix = |prefix: &str| {
        labels
            .as_object()
            .is_some_and(|labels| labels.keys().any(|name| name.starts_with(prefix)))
    };
    let runtimes = [
        ("nvidia.com/gpu.deploy.container-toolkit", "cdi"),
        (GKE_ACCELERATOR, "gke"),
        ("eks.amazonaws.com/", "eks"),
        ("kubernetes.azure.com/", "aks"),
    ];
    Ok(Some(TargetSpec {
        name: POOL_LABELS
            .iter()
            .find_map(|name| label(name))
            .map(str::to_owned),
        gpu,
        driver,
        runtime: runtimes
            .iter()
            .find(|(prefix, _)| has_prefix(prefix))
            .map(|(_, runtime)| (*runtime).to_owned()),
        platform: label("kubernetes.io/arch").map(|arch| format!("linux/{arch}")),
    }))
}
