//! What `place` prints. `scheduler.rs` shows that the affinities mean what they should.

use serde_json::{Value, json};

use super::Cluster;
use crate::support::*;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Each term on a line, with the labels cut to their last word.
fn terms(affinity: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for term in affinity["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
        .as_array()
        .unwrap()
    {
        let mut tests = Vec::new();
        for test in term["matchExpressions"].as_array().unwrap() {
            let label = test["key"]
                .as_str()
                .unwrap()
                .rsplit(['/', '-'])
                .next()
                .unwrap();
            let values: Vec<&str> = test["values"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_str)
                .collect();
            tests.push(format!(
                "{label} {} {}",
                test["operator"].as_str().unwrap(),
                values.join(",")
            ));
        }
        lines.push(tests.join("; "));
    }
    lines.sort();
    lines
}

fn for_hopper() -> TestImage {
    TestImage::debian().pip(&torch("2.5.1", "12.2", "12.2-sm_90"))
}

#[test]
fn a_lowest_driver_takes_a_term_for_each_of_its_numbers() {
    let workspace = Workspace::with(&for_hopper());
    let affinity = workspace
        .run("place image --runtime cdi --format json")
        .expect(0, &[])
        .json();
    let drivers = [
        "version.major Gt 524; version.minor Gt 59; version.revision Gt 12",
        "version.major Gt 524; version.minor Gt 60",
        "version.major Gt 525",
    ];
    assert_eq!(
        terms(&affinity),
        drivers.map(|driver| format!("arch In amd64; gpu.compute.major In 9; {driver}"))
    );
}

#[test]
fn an_image_that_no_node_could_serve_gets_no_affinity() {
    let workspace = Workspace::with(&for_hopper());
    let run = workspace
        .run("place image --runtime gke")
        .expect(1, &["no node could serve image", "driver"]);
    assert_eq!(run.stdout, "");
    workspace
        .write("Dockerfile", "FROM registry.example/ml/base:7\n")
        .run("place Dockerfile")
        .expect(1, &["left out", "undecided", "no node is known to serve"]);
    workspace
        .run("place image --gpu T4")
        .expect(2, &["--target-from"]);
}

#[test]
fn a_clusters_nodes_are_told_apart_by_labels_that_they_have_before_they_start() {
    let node = |pool: &str, gpu: &str, driver: &str| json!({"metadata": {"name": pool, "labels": {"cloud.google.com/gke-nodepool": pool, "cloud.google.com/gke-accelerator": gpu, "nvidia.com/cuda.driver-version.full": driver}}});
    let nodes = [
        node("a", "nvidia-l4", "550.90.07"),
        node("b", "nvidia-tesla-v100", "470.256.02"),
        node("c", "nvidia-tesla-v100", "535.216.03"),
        node("d", "nvidia-tesla-p100", "535.216.03"),
    ];
    let workspace =
        Workspace::with(&torch_image().env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64"));
    workspace.write("nodes.json", json!({"items": nodes}).to_string());
    let placed = |flags: &str| {
        terms(
            &workspace
                .run(&format!("place image --format json {flags}"))
                .expect(0, &[])
                .json(),
        )
    };
    assert_eq!(
        placed("--target-from nodes.json"),
        ["accelerator In nvidia-l4", "nodepool In c"]
    );
    workspace.write(".imagelint.yaml", "targets: {old: {gpu: V100, driver: 470, runtime: gke}, new: {gpu: L4, driver: 550, runtime: gke}}");
    assert_eq!(placed(""), ["nodepool In new"]);
}

/// Whether all of `text` is in `edited`, in its order.
fn is_only_added_to(text: &str, edited: &str) -> bool {
    let mut rest = edited.bytes();
    text.bytes().all(|byte| rest.any(|other| other == byte))
}

#[test]
fn the_filter_only_inserts_and_a_second_run_changes_nothing() {
    let Some(cluster) = Cluster::with(&torch_image()) else {
        return;
    };
    cluster.workspace.write(".imagelint.yaml", "targets: {new: {gpu: L4, driver: 550, runtime: eks}, old: {gpu: T4, driver: 470, runtime: eks}}");
    let containers = format!(
        "containers: [{{name: c, image: '{}', resources: {{limits: {{nvidia.com/gpu: 1}}}}}}]",
        cluster.image
    );
    let pod = |more: &str| {
        format!(
            "# Source: é\n---\n---\napiVersion: v1\nkind: Secret\nstringData: {{token: hunter2, mode: 0644}}\n---\napiVersion: v1\nkind: Pod\nspec:\n  # why\n  {containers}\n{more}"
        )
    };
    let own = format!(
        "  affinity:\n    nodeAffinity:\n      {REQUIRED}:\n        nodeSelectorTerms:\n        # ours\n        - matchExpressions:\n          - {{key: zone, operator: In, values: [a]}}  # near\n"
    );
    let cases = [
        ("no affinity", pod("")),
        ("an empty key", pod("  affinity:\n  hostIPC: true\n")),
        ("an empty mapping", pod("  affinity: {}\n")),
        ("its own terms", pod(&own)),
        (
            "Windows line ends and a mark",
            format!("\u{feff}{}", pod(&own).replace('\n', "\r\n")),
        ),
        ("JSON", format!("{:#}", cluster.pod(json!({}), json!({})))),
        (
            "a template that two roles share",
            format!(
                "apiVersion: v1\nkind: PyTorchJob\nspec:\n  Master: &t\n    {containers}\n  Worker: *t\n"
            ),
        ),
        (
            "a list of pod specs",
            format!("apiVersion: v1\nkind: Job\ntasks:\n- {containers}\n  name: t\n"),
        ),
    ];
    each_case(cases, |text: String| {
        let edited = cluster
            .workspace
            .write("in.yaml", &text)
            .run("place - < in.yaml")
            .expect(0, &["nodegroup", "karpenter"])
            .stdout;
        assert!(is_only_added_to(&text, &edited), "{edited}");
        assert_eq!(
            text.contains('\r'),
            edited.matches('\r').count() == edited.matches('\n').count(),
            "{edited}"
        );
        assert_eq!(
            cluster
                .workspace
                .write("out.yaml", &edited)
                .run("place out.yaml")
                .expect(0, &[])
                .stdout,
            edited
        );
    });
    // An edit there would move the other pod too.
    let shared = format!(
        "apiVersion: v1\nkind: Job\na:\n  affinity: &a {{podAffinity: {{}}}}\n  {containers}\nb:\n  affinity: *a\n"
    );
    let run = cluster
        .workspace
        .write("in.yaml", shared)
        .run("place in.yaml")
        .expect(2, &["anchors"]);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_chart_that_is_switched_off_passes_through() {
    let text = "---\n# Source: chart/templates/pod.yaml\n";
    let workspace = Workspace::new();
    let run = workspace.write("in.yaml", text).run("place - < in.yaml");
    assert_eq!(run.expect(0, &[]).stdout, text);
}

#[test]
fn a_pod_gets_the_nodes_that_serve_all_its_containers() {
    let Some(cluster) = Cluster::with(&torch_image()) else {
        return;
    };
    cluster.workspace.write(".imagelint.yaml", "targets: {a: {gpu: A100, driver: 550, runtime: aks}, h: {gpu: H100, driver: 550, runtime: aks}}");
    let other = cluster
        .container(json!({"name": "d", "image": cluster.registry.push("hopper:1", &for_hopper())}));
    let pod = cluster.pod(json!({}), json!({"initContainers": [other]}));
    let workspace = cluster.workspace.write("pod.json", pod.to_string());
    assert_eq!(
        terms(&workspace.run("place pod.json").expect(0, &[]).json()["spec"]["affinity"]),
        ["agentpool In h", "nodepool In h"]
    );
    let refused = workspace
        .run("place pod.json --target a")
        .expect(1, &["no node could serve", "/d (", "no GPU code"]);
    assert_eq!(refused.json(), pod);

    // The container that no node serves is named, wherever it stands.
    let containers = json!([cluster.container(json!({})), other]);
    let pod = cluster.pod(json!({}), json!({"containers": containers}));
    let workspace = cluster.workspace.write("pod.json", pod.to_string());
    workspace
        .run("place pod.json --target a")
        .expect(1, &["/d (", "no GPU code"]);
}

#[test]
fn an_image_for_amd_is_placed_and_shown_on_amds_nodes() {
    let runtime = Binary::library("libamdhip64.so.6");
    let program = Binary::program("server")
        .links(&runtime)
        .bundle("gfx90a+gfx942+gfx1100");
    let image = TestImage::debian()
        .binary(image::SYSTEM, &runtime)
        .binary("/bin", &program)
        .set("Cmd", json!(["server"]));
    let Some(cluster) = Cluster::with(&image) else {
        return;
    };
    let pod = cluster.pod(
        json!({"resources": {"limits": {"amd.com/gpu": 1}}}),
        json!({}),
    );
    let workspace = cluster.workspace.write("pod.json", pod.to_string());
    // The MI210, MI250 and MI300 series, and not the MI100 or the MI350 series.
    let expected = ["arch In amd64; id In 740f,740c,7408,74a1,74b5,74a0,74a2,74a5,74b9"];
    assert_eq!(
        terms(
            &workspace
                .run(&format!("place {} --format json", cluster.image))
                .json()
        ),
        expected
    );
    assert_eq!(
        terms(&workspace.run("place pod.json").json()["spec"]["affinity"]),
        expected
    );

    let matrix = &workspace.lint(&format!("inspect {}", cluster.image)).json()["matrix"];
    let state = |gpu: &str| {
        let row = matrix["rows"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["gpu"] == gpu);
        row.unwrap()["cells"][3]["state"].clone()
    };
    assert_eq!([state("MI300X"), state("MI355X")], ["works", "fails"]);
    let plan =
        workspace.run("pod.json --gpu MI300X --driver 6.16.13 --to-gpu MI355X --format html");
    plan.expect(1, &["newly-broken", "<th>6.16.13</th>", "<th>MI355X</th>"]);
}
