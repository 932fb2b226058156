//! apt trusts only the key that NVIDIA retired in April 2022, or uses the repository that was retired with it.

use crate::analysis::{Analysis, KeyFault, RetiredKey};
use crate::finding::Findings;

const ONLY_OLD_KEY: &str =
    "apt trusts only NVIDIA's retired key 7fa2af80, so `apt-get update` fails";

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let Some(RetiredKey { fault, origin }) = &analysis.driver.retired_key else {
        return;
    };
    let finding = match fault {
        KeyFault::Fetched => findings.add("key", ONLY_OLD_KEY),
        KeyFault::Trusted => findings
            .add("key", ONLY_OLD_KEY)
            .because("the image still runs, but no build on top of it can install packages"),
        KeyFault::Repository => findings
            .add(
                "repository",
                "the build adds NVIDIA's retired machine-learning repository",
            )
            .fix("drop it: cuDNN, NCCL and TensorRT are in the CUDA repository"),
    };
    finding.at(origin.clone());
}
