//! Targets from the labels of Kubernetes nodes.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Fabric, Gpu, TargetSpec};
use crate::base::regex;
use crate::data::Data;

/// Labels that name a node's GPU, the most exact first.
pub const GPU_LABELS: [&str; 6] = [
    "nvidia.com/gpu.product",
    GKE_ACCELERATOR,
    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
    MACHINE_LABEL,
];
pub const MACHINE_LABEL: &str = "node.kubernetes.io/instance-type";
pub const GKE_ACCELERATOR: &str = "cloud.google.com/gke-accelerator";
pub const POOL_LABELS: [&str; 4] = [
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/agentpool",
    "karpenter.sh/nodepool",
];

#[derive(Debug)]
pub struct ClusterNode {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
}

#[derive(Debug)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

/// The nodes behind a target. They take no part in what makes two targets the same.
#[derive(Clone, Debug, Default)]
pub struct Nodes(Arc<Vec<ClusterNode>>);

impl Deref for Nodes {
    type Target = [ClusterNode];

    fn deref(&self) -> &[ClusterNode] {
        &self.0
    }
}

impl PartialEq for Nodes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Nodes {}

impl Hash for Nodes {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Whether a resource is a GPU or a share of one. NVIDIA's network devices have the same prefix.
pub fn is_gpu_resource(name: &str) -> bool {
    let is_other = regex!(
        "(?i)sriov|nic|net|vf|gpumem|gpucores|priority|present|count|product|memory|deploy|driver|runtime"
    );
    let of_nvidia = name
        .strip_prefix("nvidia.com/")
        .is_some_and(|rest| !is_other.is_match(rest));
    (of_nvidia && Fabric::of_resource(name).is_none()) || name == "volcano.sh/vgpu-number"
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl ClusterNode {
    fn of(node: &Value) -> Self {
        let labels = node["metadata"]["labels"].as_object().into_iter().flatten();
        let taints = node["spec"]["taints"].as_array().into_iter().flatten();
        Self {
            name: text(&node["metadata"]["name"]),
            labels: labels
                .map(|(key, value)| (key.clone(), text(value)))
                .collect(),
            taints: taints
                .map(|taint| Taint {
                    key: text(&taint["key"]),
                    value: text(&taint["value"]),
                    effect: text(&taint["effect"]),
                })
                .collect(),
        }
    }
}

/// One target for each distinct GPU, driver, runtime and fabric in `kubectl get nodes -o json`.
pub fn read_nodes(document: &Value, data: &Data) -> Result<Vec<TargetSpec>> {
    let mut pools: Vec<(TargetSpec, Vec<ClusterNode>)> = Vec::new();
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
        if let Some((_, nodes)) = pools.iter_mut().find(|(other, _)| is_same(other)) {
            nodes.push(ClusterNode::of(node));
            continue;
        }
        let is_taken = pools.iter().any(|(other, _)| other.name == pool.name);
        let name = if is_taken { None } else { pool.name.clone() };
        pools.push((TargetSpec { name, ..pool }, vec![ClusterNode::of(node)]));
    }
    ensure!(
        !pools.is_empty(),
        "it lists no node with an NVIDIA GPU; give the output of `kubectl get nodes -o json`"
    );
    Ok(pools
        .into_iter()
        .map(|(pool, nodes)| TargetSpec {
            nodes: Nodes(Arc::new(nodes)),
            ..pool
        })
        .collect())
}

fn pool(node: &Value, data: &Data) -> Result<Option<TargetSpec>> {
    let labels = &node["metadata"]["labels"];
    let label = |name: &str| labels[name].as_str().filter(|value| !value.is_empty());
    let names: Vec<&str> = GPU_LABELS.iter().filter_map(|name| label(name)).collect();
    let capacity = node["status"]["capacity"].as_object().into_iter().flatten();
    let offered: Vec<&String> = capacity
        .filter(|(_, amount)| *amount != "0")
        .map(|(name, _)| name)
        .collect();
    let model = GPU_LABELS
        .iter()
        .filter(|name| **name != MACHINE_LABEL)
        .find_map(|name| label(name));
    // Karpenter and EKS label the GPUs of every maker.
    let mut makers = ["karpenter.k8s.aws", "eks.amazonaws.com"]
        .iter()
        .filter_map(|prefix| label(&format!("{prefix}/instance-gpu-manufacturer")));
    if makers.any(|maker| maker != "nvidia")
        || (model.is_none() && !offered.iter().any(|name| is_gpu_resource(name)))
    {
        return Ok(None);
    }
    let capability = label("nvidia.com/gpu.compute.major")
        .zip(label("nvidia.com/gpu.compute.minor"))
        .map(|(major, minor)| format!("{major}.{minor}"));
    let gpu = match names.iter().find_map(|name| Gpu::parse(name, data).ok()) {
        Some(gpu) => Some(gpu.name),
        None => capability
            .or(model.map(str::to_owned))
            .map(|name| Gpu::parse(&name, data))
            .transpose()?
            .map(|gpu| gpu.name),
    };
    let fields: Vec<&str> = ["major", "minor", "rev"]
        .iter()
        .map_while(|field| label(&format!("nvidia.com/cuda.driver.{field}")))
        .collect();
    let of_gke =
        node["metadata"]["annotations"]["cloud.google.com/cuda.driver-version.full"].as_str();
    let driver = label("nvidia.com/cuda.driver-version.full")
        .or(of_gke)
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
        fabric: offered.iter().find_map(|name| Fabric::of_resource(name)),
        nodes: Nodes::default(),
    }))
}
