//! The network between the GPUs of several nodes.

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fabric {
    #[value(alias = "ib")]
    #[serde(alias = "ib", alias = "IB", alias = "InfiniBand", alias = "Infiniband")]
    Infiniband,
    #[serde(alias = "RoCE", alias = "ROCE")]
    Roce,
    #[serde(alias = "EFA")]
    Efa,
}

impl Fabric {
    /// The fabric that a Kubernetes resource gives a pod.
    pub fn of_resource(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if name == "vpc.amazonaws.com/efa" {
            Some(Self::Efa)
        } else if name.contains("roce") && !name.contains("proces") {
            Some(Self::Roce)
        } else {
            regex!(r"rdma|infiniband|mlnx|mellanox|/(hca|ib)\b|^nvidia\.com/hostdev")
                .is_match(&name)
                .then_some(Self::Infiniband)
        }
    }
}

impl fmt::Display for Fabric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Infiniband => "InfiniBand",
            Self::Roce => "RoCE",
            Self::Efa => "EFA",
        })
    }
}
