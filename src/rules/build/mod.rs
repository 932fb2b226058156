//! Rules about the build itself. They look at every stage that gets built, not only at what reaches the last.

mod apt_prompts;
mod conda_override;
mod gpu_at_build;
mod repo_key;
mod unpinned;

use crate::build::Invocation;
use crate::runtime::Container;

pub const CHECKS: &[(&str, super::Check)] = &[
    ("apt-prompts", apt_prompts::check),
    ("nvidia-repo-key-retired", repo_key::check),
    ("gpu-needed-at-build", gpu_at_build::check),
    ("conda-cuda-override-missing", conda_override::check),
    ("gpu-package-unpinned", unpinned::check),
];

/// Every command that the user wrote, with the index of its instruction.
fn commands(container: &Container<'_>) -> Vec<(usize, Invocation)> {
    let written = container.image.instructions.iter().enumerate().filter(|(_, instruction)| !instruction.is_implied);
    written.flat_map(|(index, instruction)| instruction.invocations().into_iter().map(move |it| (index, it))).collect()
}
