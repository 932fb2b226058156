//! Facts about NCCL, by which a workload's GPUs talk to each other.

use crate::base::Doubt;

pub struct Nccl {
    /// The place of the workload that uses it.
    pub workload: usize,
    /// What it lacks to reach InfiniBand or RoCE.
    pub for_verbs: Option<NetworkLack>,
    pub for_efa: Option<NetworkLack>,
}

pub struct NetworkLack {
    pub kind: NetworkLackKind,
    /// Why it may be found after all.
    pub doubt: Option<Doubt>,
}

pub enum NetworkLackKind {
    /// The library that NCCL opens is not found.
    Library(String),
    /// It is found, but this one, which it needs, is not.
    Dependency { of: String, name: String },
    /// libibverbs has no driver for any adapter.
    Provider,
}
