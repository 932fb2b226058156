//! What hands a GPU to a container where the named runtime's usual way does not apply.

use std::sync::LazyLock;

use crate::data::{CompatActivation, FoundBy, Runtime};

fn doing_nothing(name: &str) -> Runtime {
    Runtime {
        name: name.into(),
        aliases: Vec::new(),
        mount: None,
        hides: None,
        found_by: FoundBy::Image,
        legacy_hook: false,
        cdi: false,
        host: None,
        runs_as_caller: false,
        may_assign_user: true,
        compat: CompatActivation::Never,
        no_compat_from: None,
        default_drivers: Vec::new(),
    }
}

/// An AMD node gives `/dev/kfd` and `/dev/dri`. It mounts no library, and runs no `ldconfig`.
pub static DEVICES_ONLY: LazyLock<Runtime> = LazyLock::new(|| doing_nothing("devices"));

/// On a Jetson the toolkit makes CDI edits from lists of files, whatever `NVIDIA_DRIVER_CAPABILITIES` says.
pub static CSV_MODE: LazyLock<Runtime> = LazyLock::new(|| Runtime {
    mount: Some("/usr/lib/aarch64-linux-gnu/nvidia".into()),
    found_by: FoundBy::Ldconfig,
    cdi: true,
    compat: CompatActivation::IfListed,
    ..doing_nothing("csv")
});
