//! How each runtime puts the host's driver into a container.

use crate::support::*;

const COMPAT: &str = "/usr/local/cuda/compat";

/// An image whose `ld.so.conf.d` lists a folder in a file of this name, as Debian's lists the system folder.
fn listing(folder: &str, file: &str) -> TestImage {
    torch_image()
        .with_compat("575.57.08", "535, 550, 575")
        .binary(
            "/usr/local/cuda/lib64/stubs",
            &Binary::library("libcuda.so.1"),
        )
        .file("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
        .file(
            "/etc/ld.so.conf.d/x86_64-linux-gnu.conf",
            "/usr/lib/x86_64-linux-gnu\n",
        )
        .file(&format!("/etc/ld.so.conf.d/{file}"), format!("{folder}\n"))
}

#[test]
fn under_cdi_the_names_in_ld_so_conf_d_decide_which_driver_loads() {
    let unusable = "error compat-driver-unusable";
    let cases = [
        (
            "before the toolkit's file, on any host",
            ("00-cuda-compat.conf", "cdi", unusable),
        ),
        (
            "the same on a Red Hat host",
            ("00-cuda-compat.conf", "eks", unusable),
        ),
        (
            "before the system folder, on a Debian host",
            ("cuda-compat.conf", "aks", unusable),
        ),
        (
            "the same on a host of unknown family",
            ("cuda-compat.conf", "cdi", "warning compat-driver-unusable"),
        ),
        (
            "after the toolkit's file, on a Red Hat host",
            ("cuda-compat.conf", "eks", ""),
        ),
        ("after the system folder", ("zz-compat.conf", "cdi", "")),
        (
            "the legacy hook gives the driver's folder first",
            ("00-cuda-compat.conf", "docker", ""),
        ),
    ];
    each_case(cases, |(file, runtime, expected)| {
        let texts: &[&str] = if expected.is_empty() {
            &[]
        } else {
            &["803", "ld.so.conf"]
        };
        assert_findings(
            &listing(COMPAT, file),
            &format!("A100, 580, {runtime}"),
            expected,
            texts,
        );
    });
    let stubs = listing("/usr/local/cuda/lib64/stubs", "cuda-stubs.conf");
    assert_findings(&stubs, "A100, 580, aks", "error driver-stub-loaded", &[]);
    assert_quiet(&stubs, "A100, 580, eks");
    assert_quiet(&listing(COMPAT, "00-cuda-compat.conf"), "A100, 550, cdi");
}

#[test]
fn a_scripts_own_ldconfig_forgets_the_folder_that_the_legacy_hook_gave() {
    let script = format!(
        "#!/bin/sh\necho {COMPAT} >/etc/ld.so.conf.d/00-mine.conf\nldconfig\nexec \"$@\"\n"
    );
    let image = listing("/opt/lib", "other.conf").script(&script);
    assert_findings(
        &image,
        "A100, 580, docker",
        "error compat-driver-unusable",
        &["803"],
    );
}

#[test]
fn a_compat_driver_past_the_gpus_last_branch_finds_no_device() {
    let image = torch_image().with_compat("590.48.01", "535, 550, 580");
    assert_findings(
        &image,
        "V100, 580, cdi",
        "error compat-driver-unusable",
        &["last driver branch is 580"],
    );
    assert_quiet(&image, "A100, 580, cdi");
}

#[test]
fn a_finding_that_rests_on_the_legacy_hook_names_cdi() {
    let cases = [
        (
            "requirement",
            (
                torch_image().env("NVIDIA_REQUIRE_CUDA", "cuda>=12.8"),
                "driver-requirement-unmet",
            ),
        ),
        (
            "capabilities",
            (
                torch_image().env("NVIDIA_DRIVER_CAPABILITIES", "utility"),
                "driver-capability-missing",
            ),
        ),
        (
            "activation",
            (
                torch_image().with_compat("575.57.08", "535, 575"),
                "compat-driver-unusable",
            ),
        ),
    ];
    each_case(cases, |(image, rule)| {
        assert_findings(
            &image,
            "A100, 550, docker",
            &format!("error {rule}"),
            &["legacy hook", "--runtime cdi"],
        );
        assert_quiet(&image, "A100, 550, cdi");
    });
}

#[test]
fn sagemaker_mounts_compat_only_on_its_oldest_machine_image() {
    let image = TestImage::debian()
        .pip(&torch("2.11.0", "13.0", "13.5-sm_80"))
        .with_compat("580.95.05", "470, 535");
    assert_quiet(&image, "A100, 470, sagemaker");
    assert_findings(&image, "A100, 535, sagemaker", "error driver-too-old", &[]);
}

#[test]
fn apptainer_runs_as_its_caller() {
    let site = "/root/.local/lib/python3.11/site-packages";
    let image = TestImage::debian().pip_into(site, &torch("2.5.1", "12.4", "13.5-sm_80"));
    let user_of = |runtime: &str| {
        Workspace::with(&image)
            .run(&format!("image --runtime {runtime}"))
            .stdout
    };
    assert!(!user_of("docker").contains("package-not-importable"));
    assert!(user_of("apptainer").contains("package-not-importable"));
}
