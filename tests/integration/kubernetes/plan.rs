//! The what-if's classes, and baselines that outlive a tag.

use serde_json::{Value, json};

use super::Cluster;
use crate::support::*;

const MOVE: &str = "--gpu V100 --driver 535 --runtime docker --to-gpu H100";

fn classes(report: &Value) -> Vec<&str> {
    let images = report["what_if"]["images"].as_array().unwrap();
    images
        .iter()
        .map(|image| image["class"].as_str().unwrap())
        .collect()
}

#[test]
fn each_input_is_in_exactly_one_class() {
    let with = |kernels: &str| TestImage::debian().pip(&torch("2.5.1", "12.2", kernels));
    let unexamined =
        TestImage::debian().pip(&Wheel::new("torch", "2.5.1").file("torch/__init__.py", ""));
    let ready = TestImage::debian()
        .binary(
            "/bin",
            &Binary::program("serve").kernels("11.8-sm_70+sm_90+compute_90"),
        )
        .set("Cmd", json!(["serve"]));
    let mut owned = with("12.2-sm_70").set("Labels", json!({"team": "=vision"}));
    owned.config["created"] = json!("2026-03-01T10:00:00Z");
    let images = [
        ("ready", ready),
        ("slow", torch_image()),
        ("newly-broken", owned),
        ("newly-fixed", with("12.2-sm_90")),
        ("already-broken", with("12.2-sm_89")),
        ("undecided", unexamined),
        ("no-gpu-workload", TestImage::debian()),
    ];
    let workspace = Workspace::new();
    workspace.write(".imagelint.yaml", "owner: team");
    for (name, image) in &images {
        image.write(&workspace.path(name));
    }
    let names = images.map(|(name, _)| name);
    let arguments = format!(
        "{} {MOVE} -o json=plan.json -o csv=plan.csv -o html=plan.html",
        names.join(" ")
    );
    workspace.run(&arguments).expect(
        1,
        &[
            "7 images: 1 newly-broken, 1 already-broken",
            "Newly broken: 1 image",
        ],
    );
    let report: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    assert_eq!(classes(&report), names);
    assert_eq!(workspace.lint("merge plan.json").json(), report);

    let csv = workspace.read("plan.csv");
    let first = csv.lines().nth(1).unwrap();
    assert!(
        first.contains("newly-broken,'=vision,2026-03-01") && first.contains("no GPU code"),
        "{first}"
    );
    let html = workspace.read("plan.html");
    assert!(html.contains("<td>=vision</td><td>2026-03-01</td>") && html.contains("frees 1"));
}

#[test]
fn a_what_if_works_on_what_is_running() {
    let Some(cluster) =
        Cluster::with(&TestImage::debian().pip(&torch("2.5.1", "12.2", "12.2-sm_70")))
    else {
        return;
    };
    let mut pod = cluster.pod(
        json!({}),
        json!({"nodeSelector": {"nvidia.com/gpu.product": "Tesla-V100"}}),
    );
    pod["metadata"]["namespace"] = json!("speech");
    cluster
        .workspace
        .write(".imagelint.yaml", "owner: [team, namespace]");
    let report = cluster.lint(&[pod], "--driver 535 --to-gpu H100").json();
    assert_eq!(classes(&report), ["newly-broken"]);
    assert_eq!(report["what_if"]["images"][0]["owner"], "speech");
}

#[test]
fn a_pod_that_fits_no_node_is_never_ready() {
    let Some(cluster) = Cluster::with(&torch_image()) else {
        return;
    };
    let labels = json!({"nvidia.com/gpu.product": "Tesla-V100", "nvidia.com/cuda.driver-version.full": "535.216.03", "pool": "a"});
    cluster.workspace.write(
        "nodes.json",
        json!({"items": [{"metadata": {"labels": labels}}]}).to_string(),
    );
    for (pool, class) in [("a", "ready"), ("zero", "undecided")] {
        for proposal in ["--to-gpu A100", "--to-driver 550"] {
            let pod = cluster.pod(json!({}), json!({"nodeSelector": {"pool": pool}}));
            let report = cluster
                .lint(&[pod], &format!("--target-from nodes.json {proposal}"))
                .json();
            assert_eq!(classes(&report), [class], "{pool} {proposal}");
        }
    }
}

#[test]
fn a_baseline_holds_across_tags_unless_it_was_stored_without_that() {
    let Some(cluster) = Cluster::with(&torch_image()) else {
        return;
    };
    let later = cluster.registry.push("app:2", &torch_image());
    let other = cluster.registry.push("other:1", &torch_image());
    let pods =
        |image: &str| [image, &other].map(|image| cluster.pod(json!({"image": image}), json!({})));
    let old = "--gpu V100 --driver 470";
    cluster
        .lint(
            &pods(&cluster.image),
            &format!("{old} --write-baseline known.json"),
        )
        .expect(0, &[]);
    let with_baseline = format!("{old} --baseline known.json");
    cluster.lint(&pods(&later), &with_baseline).expect(0, &[]);

    let stored = cluster
        .workspace
        .read("known.json")
        .replace("\"across_tags\": true,", "");
    cluster.workspace.write(
        "known.json",
        stored
            .replace("/app)", "/app:1)")
            .replace("/other)", "/other:1)"),
    );
    cluster
        .lint(&pods(&cluster.image), &with_baseline)
        .expect(0, &[]);
    cluster.lint(&pods(&later), &with_baseline).expect(1, &[]);

    let host = cluster.image.split('/').next().unwrap();
    cluster
        .workspace
        .run(&format!(
            "scan {host} --tag 1 {old} --write-baseline known.json"
        ))
        .expect(0, &[]);
    cluster
        .workspace
        .run(&format!("scan {host} {with_baseline}"))
        .expect(0, &[]);
}

#[test]
fn shards_that_together_matched_nothing_do_not_pass() {
    let Some(cluster) = Cluster::with(&torch_image()) else {
        return;
    };
    let host = cluster.image.split('/').next().unwrap();
    for shard in 0..2 {
        cluster.workspace.run(&format!(
            "scan {host} --tag typo --shard {shard}/2 -o json={shard}.json"
        ));
    }
    cluster
        .workspace
        .run("merge 0.json 1.json")
        .expect(2, &["no image matches"]);
}
