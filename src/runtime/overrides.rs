//! What a pod spec or `docker run` changes about how an image starts.

use std::collections::BTreeMap;

use crate::base::Doubt;
use crate::build::Variables;
use crate::source::RunConfig;

#[derive(Clone, Debug, Default)]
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
    /// The folders at which volumes are mounted.
    pub volumes: Vec<String>,
}

impl Overrides {
    /// The known variables that the runtime sees.
    pub(super) fn variables(&self, image: &RunConfig) -> Variables {
        let mut variables = image.variables();
        variables.extend(self.env.clone());
        variables.retain(|name, _| !self.unknown_env.contains_key(name));
        variables
    }

    /// How the container starts.
    pub(super) fn apply(&self, image: &RunConfig) -> RunConfig {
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
        config.user = self.user.clone().unwrap_or(config.user);
        config.working_dir = self.working_dir.clone().unwrap_or(config.working_dir);
        config
            .volumes
            .extend(self.volumes.iter().map(|volume| (volume.clone(), None)));
        config
    }
}
