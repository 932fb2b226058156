//! The flags that describe a node.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use itertools::Itertools;

use crate::base::list;
use crate::config::Config;
use crate::host::read_file;
use crate::target::{TargetSpec, read_pasted};

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArguments {
    /// A model (T4, "Tesla V100-PCIE-16GB"), a capability (sm_70, 7.0) or a cloud name (g5.xlarge); may be repeated
    #[arg(long, value_name = "G", value_delimiter = ',')]
    pub gpu: Vec<String>,
    /// A version (535.216.03), a branch (535), or the CUDA level that it reports (cuda:12.2)
    #[arg(long, value_name = "V")]
    driver: Option<String>,
    /// How the driver gets into the container: docker (the default), cdi, gke, vertex, eks, aks, cloud-run, sagemaker or apptainer
    #[arg(long, value_name = "R")]
    runtime: Option<String>,
    /// The image's platform, such as linux/arm64 [default: the GPU's, else linux/amd64]
    #[arg(long)]
    platform: Option<String>,
    /// Read targets from the output of nvidia-smi, torch.utils.collect_env or `kubectl get nodes -o json`; - is standard input
    #[arg(long, value_name = "FILE")]
    target_from: Option<PathBuf>,
    /// A target that the config names; may be repeated [default: all of them, unless other flags give one]
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
}

pub fn named(config: &Config, name: &str) -> Result<TargetSpec> {
    config.targets.iter().find(|spec| spec.name.as_deref() == Some(name)).cloned().with_context(|| {
        let known = list(config.targets.iter().filter_map(|spec| spec.name.as_ref()));
        format!(
            "the config has no target `{name}`; {}",
            if known.is_empty() { "it names none".into() } else { format!("it has {known}") }
        )
    })
}

impl TargetArguments {
    /// At least one, though it may be empty. Flags replace the same parts of a named or pasted target.
    pub fn resolve(&self, config: &Config) -> Result<Vec<TargetSpec>> {
        let mut specs = self.target.iter().map(|name| named(config, name)).collect::<Result<Vec<_>>>()?;
        if let Some(file) = &self.target_from {
            specs.extend(
                read_pasted(&read_file(file)?, &config.data)
                    .with_context(|| format!("cannot read a target from {}", file.display()))?,
            );
        }
        if specs.is_empty() && self.gpu.is_empty() && self.driver.is_none() && self.runtime.is_none() {
            specs = config.targets.clone();
        }
        specs.extend(specs.is_empty().then(TargetSpec::default));
        let gpus: Vec<Option<&String>> =
            if self.gpu.is_empty() { vec![None] } else { self.gpu.iter().map(Some).collect() };
        let with = |spec: &TargetSpec, gpu: Option<&String>| {
            let (driver, runtime, platform) = (self.driver.clone(), self.runtime.clone(), self.platform.clone());
            TargetSpec {
                name: spec.name.clone().filter(|_| gpu.is_none()),
                gpu: gpu.cloned(),
                driver,
                runtime,
                platform,
            }
            .or(spec)
        };
        Ok(specs.iter().flat_map(|spec| gpus.iter().map(|gpu| with(spec, *gpu))).unique().collect_vec())
    }
}
