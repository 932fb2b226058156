//! What NCCL needs of an image and of a pod.

use serde_json::json;

use super::Cluster;
use crate::support::image::SYSTEM;
use crate::support::*;

#[test]
fn a_fabric_needs_the_libraries_that_nccl_opens() {
    let verbs = Binary::library("libibverbs.so.1");
    let with_provider = |image: TestImage| {
        image.binary(
            &format!("{SYSTEM}/libibverbs"),
            &Binary::library("libmlx5-rdmav34.so"),
        )
    };
    let plugin = Binary::library("libnccl-net.so").needs("libfabric.so.1");
    let with_plugin = nccl_image().binary(SYSTEM, &plugin);
    let lacking = [
        ("no verbs", (nccl_image(), "infiniband", "libibverbs.so.1")),
        (
            "no provider",
            (nccl_image().binary(SYSTEM, &verbs), "roce", "no provider"),
        ),
        (
            "what verbs needs",
            (
                with_provider(nccl_image()).binary(SYSTEM, &verbs.clone().needs("libnl-3.so.200")),
                "ib",
                "libnl-3.so.200",
            ),
        ),
        ("no plug-in", (nccl_image(), "efa", "libnccl-net.so")),
        (
            "what the plug-in needs",
            (with_plugin.clone(), "EFA", "libfabric.so.1"),
        ),
    ];
    let target = |fabric: &str| format!("V100, 535, docker, --fabric {fabric}");
    each_case(lacking, |(image, fabric, text)| {
        assert_findings(&image, &target(fabric), "warning fabric-unusable", &[text])
    });
    assert_quiet(
        &with_provider(nccl_image()).binary(SYSTEM, &verbs),
        &target("infiniband"),
    );
    assert_quiet(
        &with_plugin.binary(SYSTEM, &Binary::library("libfabric.so.1")),
        &target("efa"),
    );
    assert_quiet(&nccl_image(), "V100, 535, docker");
    assert_quiet(&torch_image(), &target("infiniband"));
    let on_gke = nccl_image().env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64");
    assert_quiet(&on_gke, "V100, 535, gke, --fabric roce");
}

#[test]
fn a_pod_shows_its_fabric_and_its_shared_memory() {
    let Some(cluster) = Cluster::with(&nccl_image()) else {
        return;
    };
    let asking = |limits| json!({"resources": {"limits": limits}});
    let mounting = |folder: &str, container| {
        super::merged(
            container,
            json!({"volumeMounts": [{"name": "v", "mountPath": folder}]}),
        )
    };
    let several = || asking(json!({"nvidia.com/gpu": 8}));
    let with_efa = || asking(json!({"nvidia.com/gpu": 1, "vpc.amazonaws.com/efa": 4}));
    let on_path = super::merged(
        with_efa(),
        json!({"env": [{"name": "LD_LIBRARY_PATH", "value": "/opt/amazon/lib"}]}),
    );
    let cases = [
        ("one GPU", (json!({}), json!({}), "")),
        (
            "several",
            (several(), json!({}), "warning shared-memory-small"),
        ),
        ("hostIPC", (several(), json!({"hostIPC": true}), "")),
        ("a volume", (mounting("/dev/shm", several()), json!({}), "")),
        (
            "RDMA",
            (
                asking(json!({"nvidia.com/gpu": 1, "rdma/ib": 1})),
                json!({}),
                "warning fabric-unusable",
            ),
        ),
        ("EFA", (with_efa(), json!({}), "warning fabric-unusable")),
        (
            "a mounted plug-in",
            (mounting("/opt/amazon", on_path), json!({}), ""),
        ),
    ];
    each_case(cases, |(container, spec, expected)| {
        let run = cluster.lint(
            &[cluster.pod(container, spec)],
            "--gpu V100 --driver 535 --runtime cdi",
        );
        assert_eq!(run.summary(), expected);
    });
}
