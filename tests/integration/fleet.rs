use serde_json::{Value, json};

use crate::support::image::{gzip, put_blob, put_index};
use crate::support::server::{Registry, Server, answer, layer_digests};
use crate::support::*;

const WHAT_IF: &str = "--gpu V100 --driver 535 --runtime cdi --to-gpu B200 --to-driver 580";

fn images() -> Vec<(&'static str, TestImage)> {
    let with = |cuda: &str, code: &str| TestImage::debian().pip(&torch("2.5.1", cuda, code));
    let app = |base: TestImage, day: u32| {
        let mut image = base.step("COPY app /").file("/app", day.to_string());
        image.config["created"] = format!("2026-01-{day:02}T00:00:00Z").into();
        image
    };
    vec![
        ("ml/old:a", app(with("12.2", "12.2-sm_70"), 2)),
        ("ml/old:b", app(with("12.2", "12.2-sm_70"), 1)),
        ("ml/ptx:a", app(torch_image(), 3)),
        ("ml/deep/new:a", app(with("13.0", "13.5-sm_100"), 4)),
        ("web/site:a", app(TestImage::debian(), 5)),
    ]
}

fn fleet() -> Option<(Registry, Server)> {
    let registry = Registry::start()?;
    for (name, image) in &images() {
        registry.push(name, image);
    }
    let front = Server::before(&registry);
    Some((registry, front))
}

fn inputs(run: &Run) -> Vec<String> {
    let report = run.json();
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| {
            result["input"]
                .as_str()
                .unwrap()
                .split_once('/')
                .unwrap()
                .1
                .to_owned()
        })
        .collect()
}

#[track_caller]
fn assert_each_layer_fetched(front: &Server, times: usize) {
    for (name, image) in &images() {
        assert_eq!(
            front.fetches(image),
            vec![times; image.layers.len()],
            "{name}"
        );
    }
}

/// A result without its advice, which suits every target of its run.
fn judgement(result: &Value) -> Value {
    let mut result = result.clone();
    result.as_object_mut().unwrap().shift_remove("is_proposed");
    for finding in result["findings"].as_array_mut().unwrap() {
        finding["fix"].take();
        finding["remedy"].take();
    }
    result
}

#[test]
fn each_layer_is_fetched_once_and_a_what_if_agrees_with_linting_alone() {
    let Some((_registry, front)) = fleet() else {
        return;
    };
    let workspace = Workspace::new();
    let host = &front.host;
    workspace
        .run(&format!("scan {host} --jobs 4"))
        .expect(0, &["5 images"]);
    let report = workspace
        .lint(&format!("scan {host} {WHAT_IF}"))
        .expect(1, &[])
        .json();
    assert_each_layer_fetched(&front, 1);
    for result in report["results"].as_array().unwrap() {
        let alone = workspace.lint(&format!(
            "{} --gpu {} --driver {} --runtime cdi",
            result["input"], result["target"]["gpu"], result["target"]["driver"]
        ));
        assert_eq!(judgement(&alone.json()["results"][0]), judgement(result));
    }
    // Alone on the V100, 2.5.0 would do.
    assert!(report.to_string().contains("pip install torch==2.8.0"));
    assert!(!report.to_string().contains("pip install torch==2.5.0"));
    let change = |item: &Value| {
        format!(
            "{} {} {}",
            item["kind"],
            item["rule"],
            item["images"].as_array().unwrap().len()
        )
        .replace('"', "")
    };
    let changes: Vec<String> = report["what_if"]["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(change)
        .collect();
    assert_eq!(
        changes,
        [
            "broken no-kernel-for-gpu 2",
            "slow ptx-jit-only 1",
            "fixed driver-too-old 1",
            "fixed no-kernel-for-gpu 1"
        ]
    );
    assert_eq!(
        report["what_if"]["changes"][0]["layer"],
        layer_digests(&images()[0].1)[1]
    );
    workspace
        .run(&format!("scan {host} {WHAT_IF} --no-cache"))
        .expect(1, &["Newly broken: 2 images"]);
    assert_each_layer_fetched(&front, 2);
}

#[test]
fn filters_choose_images_and_artifacts_are_skipped() {
    let Some((registry, _)) = fleet() else { return };
    let artifact = Workspace::new();
    let workspace = Workspace::new();
    let host = &registry.host;
    let layout = artifact.path("image");
    let mut config = put_blob(&layout, "", b"{}");
    config["mediaType"] = "application/vnd.cncf.helm.config.v1+json".into();
    let manifest = json!({"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config,
        "layers": [put_blob(&layout, "layer.v1.tar+gzip", &gzip(b"chart"))]});
    put_index(
        &layout,
        "v1",
        put_blob(&layout, "manifest.v1+json", manifest.to_string().as_bytes()),
    );
    registry.push_layout("ml/old:chart", &artifact);
    registry.push(
        &format!("ml/old:sha256-{}.sig", "a".repeat(64)),
        &TestImage::debian(),
    );
    let cases = [
        (
            "a prefix",
            (
                "/ml",
                &["ml/deep/new:a", "ml/old:a", "ml/old:b", "ml/ptx:a"][..],
            ),
        ),
        ("the newest", ("/ml/old --newest 1", &["ml/old:a"])),
        (
            "repositories",
            (
                " --repo 'deep/*' --repo site",
                &["ml/deep/new:a", "web/site:a"],
            ),
        ),
        ("tags", (" --tag 'b*'", &["ml/old:b"])),
    ];
    each_case(cases, |(arguments, expected)| {
        let run = workspace.lint(&format!("scan {host}{arguments}"));
        assert_eq!(inputs(&run.expect(0, &[])), expected);
    });
    workspace
        .run(&format!("scan {host}/m"))
        .expect(2, &["no repository under"]);
}

#[test]
fn one_bad_image_is_listed_as_unread_and_the_rest_are_judged() {
    let Some((registry, _)) = fleet() else { return };
    let workspace = Workspace::new();
    workspace.write(
        "list",
        format!(
            "# ours\r\n{0}/ml/gone:a\r\n\r\n{0}/ml/old:a\r\n",
            registry.host
        ),
    );
    let report = workspace
        .lint("scan --from-file list --gpu B200")
        .expect(2, &["no tag `a`"])
        .json();
    assert_eq!(
        [
            &report["results"][0]["verdict"],
            &report["results"][1]["verdict"]
        ],
        ["incomplete", "fail"]
    );
}

#[test]
fn listing_follows_pages_and_googles_children() {
    let Some((registry, _)) = fleet() else { return };
    let backend = registry.host.clone();
    let google_backend = registry.host.clone();
    let paged = Server::start(move |request, _| {
        let mut small = request.clone();
        small.path = request.path.replace("n=1000", "n=2");
        small.forward(&backend)
    });
    assert_eq!(
        inputs(&Workspace::new().lint(&format!("scan {} --quick", paged.host))).len(),
        5
    );
    assert!(
        paged
            .requests
            .lock()
            .unwrap()
            .iter()
            .any(|request| request.path.contains("last="))
    );
    let google = Server::start(
        move |request, _| match request.path.split('?').next().unwrap() {
            "/v2/_catalog" => answer(200, &[], r#"{"repositories": []}"#),
            "/v2/ml/tags/list" => answer(
                200,
                &[],
                r#"{"child": ["deep", "ptx"], "manifest": {}, "tags": []}"#,
            ),
            "/v2/ml/deep/tags/list" => answer(200, &[], r#"{"child": ["new"], "tags": null}"#),
            _ => request.forward(&google_backend),
        },
    );
    assert_eq!(
        inputs(&Workspace::new().lint(&format!("scan {}/ml --quick", google.host))),
        ["ml/deep/new:a", "ml/ptx:a"]
    );
}

#[test]
fn shards_merge_to_the_report_of_one_scan_and_share_their_cache() {
    let Some((registry, front)) = fleet() else {
        return;
    };
    let workspace = Workspace::new();
    let scan = format!(
        "scan {} {WHAT_IF} --cache-registry {}/cache/facts",
        front.host, registry.host
    );
    let shard = |index: u32| {
        format!(
            "JOB_COMPLETION_INDEX={index} exec imagelint {scan} --shard 4 --cache-dir c{index} -o json=out/{index}.json"
        )
    };
    workspace.write("out/.keep", "");
    let mut children = [0, 1, 2, 3].map(|index| {
        workspace
            .command("sh")
            .args(["-c", &shard(index)])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    });
    std::thread::sleep(std::time::Duration::from_millis(150));
    children[2].kill().unwrap();
    assert!(
        children
            .iter_mut()
            .all(|child| child.wait().unwrap().code() != Some(2))
    );
    let _ = std::fs::remove_file(workspace.path("out/2.json"));
    workspace
        .run("merge out")
        .expect(2, &["shard 2/4: its report is missing"]);
    workspace.shell("rm -rf c2").expect(0, &[]);
    assert!(workspace.shell(&shard(2)).status < 2);

    front.requests.lock().unwrap().clear();
    let whole = workspace
        .lint(&format!("{scan} --cache-dir empty"))
        .expect(1, &[]);
    assert_each_layer_fetched(&front, 0);
    assert_eq!(
        workspace.lint("merge out").expect(1, &[]).stdout,
        whole.stdout
    );
    workspace
        .run("merge out out/1.json")
        .expect(2, &["given twice"]);
    workspace
        .run(&format!(
            "scan {} --shard 0/4 -o json=out/0.json",
            front.host
        ))
        .expect(0, &[]);
    workspace
        .run("merge out")
        .expect(2, &["not a shard of the same scan"]);
}
