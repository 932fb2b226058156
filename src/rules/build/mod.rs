//! Rules about the build itself. They look at every stage that gets built, not only at what reaches the last.

mod apt_prompts;
mod base_missing;
mod commands;
mod conda_override;
mod file_missing;
mod gpu_at_build;
mod install_fails;
mod repo_key;
mod unpinned;

pub const CHECKS: &[(&str, super::rule::Check)] = &[
    ("apt-prompts", apt_prompts::check),
    ("nvidia-repo-key-retired", repo_key::check),
    ("gpu-needed-at-build", gpu_at_build::check),
    ("conda-cuda-override-missing", conda_override::check),
    ("base-image-missing", base_missing::check),
    ("build-file-missing", file_missing::check),
    ("install-fails", install_fails::check),
    ("gpu-package-unpinned", unpinned::check),
];
