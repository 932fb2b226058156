//! A report says what was judged and what was not, so that silence is never a pass.

use serde_json::{Value, json};

use crate::support::image::SITE;
use crate::support::*;

const FITTING: &str = "A100, 550, docker";
const TOO_OLD: &str = "V100, 470, docker";
const UNKNOWN_BASE: &str = "FROM registry.example/ml/base:7\nCOPY . /app\n";

fn result(run: &Run) -> Value {
    run.json()["results"][0].clone()
}

fn dockerfile(text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("Dockerfile", text);
    workspace
}

/// Asserts that an input passes with a doubt that holds the text, and that `--strict` refuses it.
#[track_caller]
fn assert_undecided(workspace: &Workspace, input: &str, target: &str, text: &str) {
    let arguments = format!("{input} {}", flags(target));
    let result = result(&workspace.lint(&arguments).expect(0, &[]));
    let items = result["undecided"].as_array().unwrap();
    assert!(
        items
            .iter()
            .any(|item| item["why"].as_str().unwrap().contains(text)),
        "{result:#}"
    );
    assert!(items.iter().all(|item| item["next"] != ""), "{result:#}");
    workspace
        .run(&format!("{arguments} --strict"))
        .expect(2, &["not fully judged"]);
}

#[test]
fn a_correct_image_names_its_workload_and_has_no_doubt() {
    assert_judged(&torch_image(), FITTING);
    let result =
        result(&Workspace::with(&torch_image()).lint(&format!("image {}", flags(FITTING))));
    assert_eq!(result["undecided"], json!([]));
    let workload = &result["workloads"][0];
    assert_eq!([&workload["name"], &workload["gpu"]], ["torch", "cuda"]);
}

#[test]
fn an_image_with_no_gpu_work_says_so_and_fails_strict_only_on_a_target() {
    let workspace = Workspace::with(&TestImage::debian());
    workspace
        .run("image --gpu A100")
        .expect(0, &["no GPU workload found"]);
    assert_eq!(
        result(&workspace.lint("image --gpu A100"))["workloads"],
        json!([])
    );
    workspace.run("image --gpu A100 --strict").expect(2, &[]);
}

#[test]
fn strict_can_be_set_in_the_config() {
    let workspace = dockerfile(UNKNOWN_BASE);
    workspace
        .write("c.yaml", "strict: true\n")
        .run("Dockerfile --gpu T4 --config c.yaml")
        .expect(2, &["not fully judged"]);
}

#[test]
fn every_format_carries_the_doubt() {
    let workspace = dockerfile(UNKNOWN_BASE);
    let formats = [
        "text", "json", "sarif", "github", "gitlab", "junit", "markdown", "csv", "html",
    ];
    each_case(formats.map(|format| (format, format)), |format| {
        let run = workspace
            .run(&format!("Dockerfile --gpu T4 --format {format}"))
            .expect(0, &[]);
        assert!(
            run.stdout.contains("registry.example/ml/base"),
            "{}",
            run.stdout
        );
        assert!(
            run.stdout.to_lowercase().contains("undecided"),
            "{}",
            run.stdout
        );
    });
}

#[test]
fn what_a_build_does_not_show_is_undecided() {
    let cases = [
        (
            "an unknown base",
            (UNKNOWN_BASE, "registry.example/ml/base"),
        ),
        (
            "a release past the tables",
            (
                "FROM python:3.12\nRUN pip install torch==9.0.0\n",
                "torch 9.0.0",
            ),
        ),
        (
            "no pin",
            ("FROM python:3.12\nRUN pip install torch\n", "not pinned"),
        ),
        (
            "a script from the network",
            (
                "FROM python:3.12\nRUN curl -sL https://get.example/ml.sh | sh\n",
                "",
            ),
        ),
    ];
    each_case(cases, |(text, why)| {
        assert_undecided(&dockerfile(text), "Dockerfile", "T4, 550, docker", why)
    });
}

#[test]
fn a_cuda_past_the_tables_is_judged_as_far_as_they_go() {
    let library = torch_library()
        .kernels("13.5-sm_80")
        .needs("libcudart.so.19.0");
    let image = TestImage::debian().pip(&torch_around("2.5.1", Some("19.0"), &library));
    assert_findings(&image, FITTING, "error driver-too-old", &[]);
    assert_undecided(
        &Workspace::with(&image),
        "image",
        "A100, 990, docker",
        "newer than the tables",
    );
}

#[test]
fn a_framework_is_judged_however_it_was_installed() {
    let wheel = torch("2.5.1", "12.2", OLD_CODE);
    let info = "torch-2.5.1.dist-info";
    let store = "/nix/store/abc-torch/lib/python3.11/site-packages";
    let mut folder_links = TestImage::debian().pip_into(store, &wheel);
    for name in ["torch", info] {
        folder_links = folder_links.link(&format!("{SITE}/{name}"), &format!("{store}/{name}"));
    }
    let cache = "/root/.cache/uv/archive-v0/abc";
    let mut file_links = TestImage::debian().pip_into(cache, &wheel);
    for name in wheel
        .paths()
        .chain([format!("{info}/METADATA"), format!("{info}/RECORD")])
    {
        file_links = file_links.link(&format!("{SITE}/{name}"), &format!("{cache}/{name}"));
    }
    let module = "_C.cpython-311-x86_64-linux-gnu.so";
    let renamed = torch_image()
        .step("RUN mv")
        .remove(&format!("{SITE}/torch/{module}"))
        .binary(
            &format!("{SITE}/torch"),
            &Binary::module("_core.abi3.so")
                .needs("libtorch_cuda.so")
                .runpath("$ORIGIN/lib"),
        );
    let cases = [
        (
            "with its metadata removed",
            torch_image()
                .step("RUN rm")
                .remove(&format!("{SITE}/{info}")),
        ),
        ("through links to folders", folder_links),
        ("through links to files", file_links),
        ("with its extension renamed", renamed),
    ];
    each_case(cases, |image| {
        assert_findings(&image, TOO_OLD, "error driver-too-old", &["torch"]);
        assert_judged(&image, FITTING);
    });
}

#[test]
fn a_framework_with_no_binaries_is_undecided() {
    let image =
        TestImage::debian().pip(&Wheel::new("torch", "2.5.1").file("torch/__init__.py", ""));
    assert_undecided(
        &Workspace::with(&image),
        "image",
        FITTING,
        "no binary of torch",
    );
}

#[test]
fn a_cell_of_the_matrix_never_works_for_what_was_not_judged() {
    let states = |workspace: &Workspace, input: &str| {
        let report = workspace
            .lint(&format!("inspect {input} --gpu A100"))
            .stdout;
        ["works", "unknown"].map(|state| report.contains(&format!("\"state\": \"{state}\"")))
    };
    assert_eq!(
        states(&Workspace::with(&torch_image()), "image"),
        [true, false]
    );
    assert_eq!(
        states(
            &dockerfile("FROM python:3.12\nRUN pip install torch\n"),
            "Dockerfile"
        ),
        [false, true]
    );
    assert_eq!(
        states(&dockerfile(UNKNOWN_BASE), "Dockerfile"),
        [false, true]
    );
}

#[test]
fn diff_fails_when_gpu_support_is_lost_altogether() {
    let workspace = Workspace::with(&torch_image());
    TestImage::debian()
        .pip(&cpu_torch())
        .write(&workspace.path("cpu"));
    TestImage::debian().write(&workspace.path("empty"));
    workspace.run("diff image cpu").expect(1, &["torch"]);
    workspace.run("diff image empty").expect(1, &["torch"]);
    workspace.run("diff cpu image").expect(0, &[]);
}

#[test]
fn an_unknown_in_a_custom_rule_is_neither_true_nor_false() {
    let is_new = r#"{package: {name: torch, version: ">=2"}}"#;
    let is_there = "{package: {name: torch}}";
    let is_absent = "{not: {package: {name: torch}}}";
    let cases = [
        ("by itself", (is_new.to_owned(), "undecided")),
        ("under not", (format!("{{not: {is_new}}}"), "undecided")),
        (
            "any, beside a truth",
            (format!("{{any: [{is_new}, {is_there}]}}"), "fires"),
        ),
        (
            "all, beside a falsehood",
            (format!("{{all: [{is_new}, {is_absent}]}}"), "quiet"),
        ),
    ];
    each_case(cases, |(condition, expected)| {
        let workspace = dockerfile("FROM python:3.12\nRUN pip install 'torch>=1.5'\n");
        workspace.write(
            "r.yaml",
            format!("id: mine\nseverity: error\nsummary: s\nwhen: {condition}\n"),
        );
        workspace.write("c.yaml", "custom_rules: [r.yaml]\n");
        let result = result(&workspace.lint("Dockerfile --config c.yaml"));
        let mentions = |key: &str| result[key].to_string().contains("mine");
        let outcome = match (mentions("findings"), mentions("undecided")) {
            (true, _) => "fires",
            (false, true) => "undecided",
            (false, false) => "quiet",
        };
        assert_eq!(outcome, expected, "{result:#}");
    });
}

#[test]
fn packages_overwrite_each_other_only_within_one_environment() {
    let into = |second: &str| {
        let first = "RUN python3 -m venv /a && /a/bin/pip install onnxruntime-gpu==1.20.1";
        let second =
            format!("RUN python3 -m venv {second} && {second}/bin/pip install onnxruntime==1.20.1");
        format!("FROM nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04\n{first}\n{second}\n")
    };
    assert_dockerfile(&into("/b"), "L4, 550, docker", "");
    assert_dockerfile(&into("/a"), "L4, 550, docker", "error package-overwritten");
}

#[test]
fn a_name_that_looks_like_a_secret_changes_no_verdict() {
    let names = [
        "sk-forecasting-service-prod",
        "pypi-mirror-sync-worker",
        "hf_transformers_inference_toolkit_gpu_env",
    ];
    each_case(names.map(|name| (name, name)), |name| {
        let venv = format!("/opt/{name}");
        let site = format!("{venv}/lib/python3.11/site-packages");
        let image = TestImage::debian()
            .venv(&venv)
            .pip_into(&site, &torch("2.5.1", "12.2", OLD_CODE));
        let by_command = image
            .clone()
            .set("Cmd", json!([format!("{venv}/bin/python3")]));
        let by_path = image.clone().env("PATH", &format!("{venv}/bin:/bin"));
        let by_script = image.script(&format!("#!/bin/sh\nexec {venv}/bin/python3\n"));
        for image in [by_command, by_path, by_script] {
            assert_findings(&image, TOO_OLD, "error driver-too-old", &[]);
        }
    });
}

#[test]
fn text_that_is_no_dockerfile_is_refused_as_what_it_looks_like() {
    let cases = [
        (
            "Python",
            ("train.py", "from torch import nn\nprint(1)\n", "Python"),
        ),
        (
            "prose",
            (
                "README.md",
                "# Notes\n\nFrom now on we use L4.\n",
                "a document",
            ),
        ),
        (
            "a shell script",
            ("build", "#!/bin/sh\nset -e\nfrom here\n", "script"),
        ),
    ];
    each_case(cases, |(name, text, kind)| {
        Workspace::new()
            .write(name, text)
            .run(name)
            .expect(2, &[kind]);
    });
}

#[test]
fn odd_shell_text_in_one_dockerfile_costs_no_other() {
    let workspace = Workspace::new();
    workspace.write(
        "a/Dockerfile",
        "FROM python:3.11\nRUN echo 17179869184>/etc/limit\n",
    );
    workspace.write(
        "b/Dockerfile",
        "FROM python:3.11\nRUN <<\"EOT\"\nx<<'E'$(( ;<<<done)\\&&\nEOT\n",
    );
    workspace.write(
        "c/Dockerfile",
        "FROM python:3.11\nRUN apt-get install -y libcuda1\n",
    );
    workspace
        .run("a/Dockerfile b/Dockerfile c/Dockerfile")
        .expect(1, &["pass: a/Dockerfile", "driver-in-image"]);
}

#[test]
fn a_flag_may_come_before_the_command() {
    let workspace = Workspace::with(&torch_image());
    // Were the command taken for an input, this file would be read, and no registry asked.
    workspace.write("inspect", "not an image");
    let cases = [
        ("a switch", "-q"),
        ("an option with a value", "--gpu A100"),
        ("several", "-v --format=text"),
    ];
    each_case(cases, |flags| {
        workspace
            .run(&format!("{flags} inspect image"))
            .expect(0, &["Where it runs"]);
    });
}

#[test]
fn verbose_says_which_program_python_and_library_won() {
    let workspace = Workspace::with(&torch_image());
    assert_eq!(workspace.run("image -q").stderr, "");
    let once = workspace
        .run("image -v")
        .expect(0, &["runs /usr/bin/python3", "Python is /usr/bin/python3"]);
    let twice = workspace.run("image -vv");
    assert!(
        twice.stderr.contains("torch/lib/libtorch_cuda.so"),
        "{}",
        twice.stderr
    );
    assert!(twice.stderr.len() > once.stderr.len());
}
