//! `imagelint init`

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;

use super::output;
use super::targets::TargetArguments;
use crate::config::FILE_NAME;
use crate::data::Data;
use crate::target::{Target, TargetSpec};

const NO_TARGETS: &str = "# targets:\n#   training: { gpu: H100, driver: \"580\", runtime: gke }\n";
const REST: &str = "
# The lowest severity that fails a run.
fail_on: error

# Exit with status 2 unless a GPU workload is found and nothing is undecided.
# strict: true

# rules:
#   ptx-jit-only: error
#   gpu-package-unpinned: off

# ignore:
#   - { rule: library-missing, package: some-package, reason: its plug-in is never used, expires: 2099-12-31 }

# How a Dockerfile is built, and where it runs. `targets: []` marks a service that needs no GPU.
# dockerfiles:
#   - { path: train/Dockerfile, context: ., stage: runtime, targets: [training] }

# Images that the pre-push hook lints besides the changed Dockerfiles.
# images: [app:latest]
";

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(Arguments { target }: &Arguments) -> Result<()> {
    let file = Path::new(FILE_NAME);
    ensure!(
        !file.exists(),
        "{FILE_NAME} exists already; edit it, or remove it first"
    );
    let data = Data::built_in()?;
    let mut names = Vec::new();
    let mut pools = String::new();
    for spec in target
        .resolve(&[], &data)?
        .into_iter()
        .filter(|spec| *spec != TargetSpec::default())
    {
        let gpu = Target::new(&spec, &data)?
            .gpu
            .map(|gpu| gpu.name.to_lowercase().replace(' ', "-"));
        let mut name = spec.name.clone().or(gpu).unwrap_or("default".into());
        if names.contains(&name) {
            name = format!("{name}-{}", names.len() + 1);
        }
        pools += &format!("  {name:?}: {{ {} }}\n", fields(&spec));
        names.push(name);
    }
    let targets = if pools.is_empty() {
        NO_TARGETS.into()
    } else {
        format!("targets:\n{pools}")
    };
    output::write(
        file,
        &format!(
            "version: 1\n\n# Your node pools. Every input is judged against each.\n{targets}{REST}"
        ),
    )?;
    output::print(&format!("wrote {FILE_NAME}\n"))
}

fn fields(spec: &TargetSpec) -> String {
    let all = [
        ("gpu", &spec.gpu),
        ("driver", &spec.driver),
        ("runtime", &spec.runtime),
        ("platform", &spec.platform),
    ];
    all.iter()
        .filter_map(|(key, value)| Some(format!("{key}: {:?}", value.as_ref()?)))
        .join(", ")
}
