//! What a pod spec or `docker run` changes about how an image starts.

use std::collections::BTreeMap;

use crate::base::{Doubt, RunConfig, Variables, Volume};
use crate::target::Fabric;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overrides {
    pub env: Variables,
    /// The variables that are set to values which are not known.
    pub unknown_env: BTreeMap<String, Doubt>,
    pub user: Option<String>,
    /// Replaces the image's entry point, and drops its arguments.
    pub entrypoint: Option<Vec<String>>,
    /// Why the program that replaces the entry point is not known.
    pub unknown_program: Option<Doubt>,
    pub arguments: Option<Vec<String>>,
    pub working_dir: Option<String>,
    /// Unlike a volume that the image declares, each hides what the image has at its path.
    pub mounts: Vec<Mount>,
    pub unseen: Option<Unseen>,
    /// The values that come from a Secret.
    pub secrets: Vec<String>,
    /// The commands of a pod's exec probes.
    pub exec_probes: Vec<Vec<String>>,
    /// Set if a pod spec or a compose file starts it.
    pub pod: Option<Pod>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mount {
    pub path: String,
    /// Nothing is in it when the container starts.
    pub is_empty: bool,
}

/// A source of variables that was not seen, and may set any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unseen {
    pub doubt: Doubt,
    /// The variables that are set after it.
    pub settled: Vec<String>,
}

/// What a container is given besides its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pod {
    pub kind: PodKind,
    pub gpus: u32,
    /// Its `/dev/shm` is not the default one of 64 MiB.
    pub has_shared_memory: bool,
    pub fabric: Option<Fabric>,
    /// It adds the user to groups of the host's.
    pub adds_groups: bool,
    /// It sets `runAsNonRoot`.
    pub forbids_root: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PodKind {
    Kubernetes,
    Compose,
}

impl Overrides {
    /// The known variables that the runtime sees.
    pub fn variables(&self, image: &RunConfig) -> Variables {
        let mut variables = image.variables();
        variables.extend(self.env.clone());
        variables.retain(|name, _| !self.unknown_env.contains_key(name));
        variables
    }

    /// The commands that check the container's health. Kubernetes ignores the image's, and compose may replace it.
    pub fn probes(&self, image: &RunConfig) -> Vec<Vec<String>> {
        if self.pod.is_some() {
            return self.exec_probes.clone();
        }
        match image.healthcheck.test.split_first() {
            Some((kind, command @ [_, ..])) if kind == "CMD" => vec![command.to_vec()],
            Some((kind, [line])) if kind == "CMD-SHELL" => {
                vec![vec!["/bin/sh".into(), "-c".into(), line.clone()]]
            }
            _ => Vec::new(),
        }
    }

    /// How the container starts.
    pub fn apply(&self, image: &RunConfig) -> RunConfig {
        let mut config = image.clone();
        if let Some(entrypoint) = &self.entrypoint {
            config.entrypoint = entrypoint.clone();
            config.cmd.clear();
        }
        // Docker reads `ENTRYPOINT [""]` as none.
        if config.entrypoint == [""] {
            config.entrypoint.clear();
        }
        config.cmd = self.arguments.clone().unwrap_or(config.cmd);
        if self.unknown_program.is_some() {
            config.entrypoint.clear();
            config.cmd.clear();
        }
        if !config.entrypoint.is_empty() || !config.cmd.is_empty() {
            config.entrypoint.splice(..0, image.launcher.clone());
        }
        config.user = self.user.clone().unwrap_or(config.user);
        config.working_dir = self.working_dir.clone().unwrap_or(config.working_dir);
        for Mount { path, is_empty } in &self.mounts {
            config.volumes.insert(
                path.clone(),
                Some(Volume {
                    is_empty: *is_empty,
                }),
            );
        }
        config
    }
}
