//! Rules about the shared libraries that the loader would pick.

mod duplicates;
mod executable_stack;
mod fabric;
mod missing;
mod outdated;
mod shared_memory;

pub const CHECKS: &[(&str, super::rule::Check)] = &[
    ("library-missing", missing::check),
    ("library-shadowed", outdated::check_shadowed),
    ("library-too-old", outdated::check_too_old),
    ("executable-stack", executable_stack::check),
    ("duplicate-cuda-libraries", duplicates::check),
    ("fabric-unusable", fabric::check),
    ("shared-memory-small", shared_memory::check),
];
