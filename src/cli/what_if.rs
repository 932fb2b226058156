//! The flags that propose another target.

use anyhow::Result;
use clap::Args;

use super::targets;
use crate::target::{Fabric, Proposal, TargetSpec};

#[derive(Args)]
#[command(next_help_heading = "What if")]
pub struct WhatIfArguments {
    /// Compare with the target that has this GPU instead
    #[arg(long, value_name = "G")]
    to_gpu: Option<String>,
    /// Compare with the target that has this driver instead
    #[arg(long, value_name = "V")]
    to_driver: Option<String>,
    /// Compare with the target that has this runtime instead
    #[arg(long, value_name = "R")]
    to_runtime: Option<String>,
    /// Compare with the target that has this fabric instead
    #[arg(long, value_name = "F", ignore_case = true)]
    to_fabric: Option<Fabric>,
    /// Compare with a target that the config names
    #[arg(long, value_name = "NAME")]
    to_target: Option<String>,
}

impl WhatIfArguments {
    pub fn proposal(&self, configured: &[TargetSpec]) -> Result<Option<Proposal>> {
        let changes = TargetSpec {
            name: self.to_target.clone(),
            gpu: self.to_gpu.clone(),
            driver: self.to_driver.clone(),
            runtime: self.to_runtime.clone(),
            fabric: self.to_fabric,
            ..TargetSpec::default()
        };
        Ok(match &self.to_target {
            Some(name) => Some(Proposal::Replacement(
                changes.or(&targets::named(configured, name)?),
            )),
            None => (changes != TargetSpec::default()).then_some(Proposal::Changes(changes)),
        })
    }
}
