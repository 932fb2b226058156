//! What the keys of one merged service mean.

use serde_json::Value;

use super::merge::{text, texts};
use super::variables;
use crate::base::{Doubt, Variables};
use crate::gpu::Vendor;
use crate::host::{Tree, joined};
use crate::install::UNKNOWN;
use crate::repository::regex;
use crate::repository::service::{ImageSource, Service, is_remote};
use crate::start::{Mount, Overrides, Pod, PodKind};

/// The keys that are either followed or known to change no verdict.
const KEYS: &str = "annotations attach blkio_config build cap_add cap_drop cgroup cgroup_parent command configs \
    container_name cpu_count cpu_percent cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset \
    credential_spec depends_on deploy develop device_cgroup_rules devices dns dns_opt dns_search domainname entrypoint \
    env_file environment expose extends external_links extra_hosts gpus group_add healthcheck hostname image init ipc \
    isolation label_file labels links logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit models \
    network_mode networks oom_kill_disable oom_score_adj pid pids_limit platform ports post_start pre_stop privileged \
    profiles pull_policy read_only restart runtime scale secrets security_opt shm_size stdin_open stop_grace_period \
    stop_signal storage_opt sysctls tmpfs tty ulimits use_api_socket user userns_mode uts volumes volumes_from \
    working_dir";
const BUILD_KEYS: &str = "additional_contexts args cache_from cache_to context dockerfile dockerfile_inline \
    entitlements extra_hosts isolation labels network no_cache no_cache_filter platforms privileged provenance pull sbom \
    secrets shm_size ssh tags target ulimits";

/// Whether a service says enough to have an image.
pub fn has_image(written: &Value) -> bool {
    let build = &written["build"];
    written["image"].is_string()
        || ["context", "dockerfile", "dockerfile_inline"]
            .iter()
            .any(|key| build[key].is_string())
}

/// `None` for one that has neither an image nor a build, and so is only there to be extended.
pub fn read(
    name: &str,
    written: &Value,
    files: &[String],
    variables: &Variables,
    tree: &dyn Tree,
) -> Option<Service> {
    let build = &written["build"];
    let image = text(&written["image"]);
    let source = match text(&build["context"]).or(text(&build["x-folder"])) {
        Some(context) if is_remote(&context) => ImageSource::Remote(context),
        Some(context) => ImageSource::Built {
            dockerfile: joined(
                &context,
                build["dockerfile"].as_str().unwrap_or("Dockerfile"),
            ),
            inline: text(&build["dockerfile_inline"]),
            context,
        },
        None => ImageSource::Prebuilt(image.clone()?),
    };
    let mut service = Service::new(name, files.to_vec(), source);
    for (table, known) in [(written, KEYS), (build, BUILD_KEYS)] {
        for key in table.as_object().into_iter().flat_map(|table| table.keys()) {
            if !key.starts_with("x-") && !known.split_whitespace().any(|other| other == key) {
                service.not_understood(key);
            }
        }
    }
    service.options.arguments = pairs(&build["args"]);
    service.set_stage(text(&build["target"]));
    service.set_platforms(&texts(
        written.get("platform").unwrap_or(&build["platforms"]),
    ));
    service.named_contexts = pairs(&build["additional_contexts"]).into_iter().collect();
    service.tags = image.into_iter().chain(texts(&build["tags"])).collect();
    service.vendor = vendor(written);
    service.reserves_gpu = service.vendor.is_some() || reserves_gpu(written);

    let mut env = Variables::new();
    for file in texts(&written["env_file"]) {
        // Such a file holds secrets more often than not, and is then not committed.
        env.extend(variables::read(
            &tree.text(&file).unwrap_or_default(),
            variables,
        ));
        service.files.push(file);
    }
    env.extend(pairs(&written["environment"]));
    service.start = start(written, env);
    Some(service)
}

/// The names that have a value.
fn pairs(table: &Value) -> Variables {
    let entries = table.as_object().into_iter().flatten();
    entries
        .filter_map(|(name, value)| Some((name.clone(), text(value)?)))
        .collect()
}

fn start(written: &Value, mut env: Variables) -> Overrides {
    let mut start = Overrides::default();
    // Docker turns these words of a request into the variable, after the service's own.
    let capabilities = gpu_requests(written).flat_map(|request| texts(&request["capabilities"]));
    let of_driver: Vec<String> = capabilities
        .filter(|word| !matches!(word.as_str(), "gpu" | "nvidia"))
        .collect();
    if !of_driver.is_empty() {
        env.insert("NVIDIA_DRIVER_CAPABILITIES".into(), of_driver.join(","));
    }
    for (name, value) in env {
        if !value.contains(UNKNOWN) {
            start.env.insert(name, value);
        } else if matters_to_gpus(&name) {
            let why = format!("{name} is left to whoever starts the service");
            start.unknown_env.insert(
                name.clone(),
                Doubt::new(name, why, "give its value with --env"),
            );
        }
    }
    let words = |key: &str| match &written[key] {
        Value::Null => None,
        Value::String(line) => shlex::split(line),
        list => Some(texts(list)),
    };
    let known = |key: &str| text(&written[key]).filter(|text| !text.contains(UNKNOWN));
    start.entrypoint = words("entrypoint");
    start.arguments = words("command");
    start.user = known("user");
    start.working_dir = known("working_dir");
    start.mounts = written["volumes"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(mount)
        .collect();
    let mounts = format!("{}{}", written["volumes"], written["tmpfs"]);
    let shares_memory = written["ipc"]
        .as_str()
        .is_some_and(|mode| !matches!(mode, "private" | "shareable"));
    start.pod = Some(Pod {
        kind: PodKind::Compose,
        gpus: counted_gpus(written),
        has_shared_memory: !written["shm_size"].is_null()
            || shares_memory
            || mounts.contains("/dev/shm"),
        fabric: None,
        adds_groups: !written["group_add"].is_null(),
        forbids_root: false,
    });
    start
}

pub fn matters_to_gpus(variable: &str) -> bool {
    ["NVIDIA_", "CUDA_", "LD_", "PATH", "HIP_", "ROCR_", "HSA_"]
        .iter()
        .any(|start| variable.starts_with(start))
}

/// A folder of the host, which hides what the image has there. A named volume starts as a copy of that instead.
fn mount(volume: &Value) -> Option<Mount> {
    let path = match volume.as_str() {
        Some(short) if short.starts_with(['.', '/', '~']) || short.starts_with(UNKNOWN) => {
            short.split(':').nth(1)?
        }
        Some(_) => return None,
        None => volume["target"]
            .as_str()
            .filter(|_| volume["type"] == "bind")?,
    };
    Some(Mount {
        path: crate::base::path::clean(path),
        is_empty: false,
    })
}

fn gpu_requests(written: &Value) -> impl Iterator<Item = &Value> {
    let lists = [
        &written["deploy"]["resources"]["reservations"]["devices"],
        &written["gpus"],
    ];
    lists.into_iter().filter_map(Value::as_array).flatten()
}

fn vendor(written: &Value) -> Option<Vendor> {
    let devices = format!(
        "{}{}{}",
        written["deploy"], written["devices"], written["runtime"]
    );
    if regex!(r#"/dev/kfd|amd\.com/|"amd""#).is_match(&devices) {
        Some(Vendor::Amd)
    } else {
        devices.contains("nvidia").then_some(Vendor::Nvidia)
    }
}

fn reserves_gpu(written: &Value) -> bool {
    !written["gpus"].is_null() || written["deploy"].to_string().contains("\"gpu\"")
}

/// How many GPUs a service is sure to get. `all` may be one.
fn counted_gpus(written: &Value) -> u32 {
    let count = |request: &Value| {
        request["count"]
            .as_u64()
            .or(request["device_ids"].as_array().map(|ids| ids.len() as u64))
    };
    gpu_requests(written)
        .filter_map(count)
        .max()
        .map_or(0, |count| u32::try_from(count).unwrap_or(u32::MAX))
}
