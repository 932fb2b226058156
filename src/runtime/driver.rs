//! NVIDIA driver files that an image holds: stubs, compat drivers, and real ones that do not belong there.

use itertools::Itertools;

use crate::base::regex;
use crate::cuda::{DriverRange, DriverVersion};
use crate::image::File;
use crate::target::Target;

pub const LIBCUDA: &str = "libcuda.so.1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverFile {
    /// For linking only: every call fails.
    Stub,
    Compat,
    Real,
}

impl DriverFile {
    /// What a file of the driver's libraries is.
    pub fn of(file: File<'_>) -> Option<Self> {
        let (elf, path) = (file.elf()?, file.path());
        let in_folder = |name: &str| path.split('/').rev().skip(1).take(3).any(|folder| folder.contains(name));
        // A real driver library has to talk to the kernel module.
        let works = version_of(file).is_some() || elf.symbols.imports().any(|import| import.name == "ioctl");
        Some(match () {
            () if in_folder("stubs") || !works => Self::Stub,
            () if in_folder("compat") => Self::Compat,
            () => Self::Real,
        })
    }
}

/// The version in a name such as `libcuda.so.575.57.08`.
pub fn version_of(file: File<'_>) -> Option<DriverVersion> {
    file.name().split_once(".so.")?.1.parse().ok()
}

/// A newer user-mode driver that the image brings, to run on an older host.
#[derive(Clone)]
pub struct Compat<'a> {
    pub file: File<'a>,
    pub version: DriverVersion,
    /// The host branches that it accepts, if it says.
    pub accepted: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompatFault {
    /// CUDA error 803.
    HostDriver,
    /// CUDA error 804.
    Gpu,
}

impl<'a> Compat<'a> {
    pub fn of(file: File<'a>) -> Option<Self> {
        let accepted = file.elf()?.accepted_branches.clone();
        (DriverFile::of(file)? != DriverFile::Stub).then_some(Self { file, version: version_of(file)?, accepted })
    }

    /// The one that a folder holds. The container toolkit, too, gives up if there are several.
    pub fn in_folder(folder: File<'a>) -> Option<Self> {
        let found: Vec<_> =
            folder.children().filter(|file| regex!(r"^libcuda\.so\.[0-9]+\.[0-9.]+$").is_match(file.name())).collect();
        if let [file] = found[..] { Self::of(file.follow()?) } else { None }
    }

    /// One with no list of its own accepts its own branch, and those that the image's requirement makes an exception for.
    pub fn or_accepting(self, requirement: &str) -> Self {
        let mut listed: Vec<u32> = regex!("driver>=([0-9]+),driver<")
            .captures_iter(requirement)
            .filter_map(|found| found[1].parse().ok())
            .collect();
        listed.extend((!listed.is_empty()).then(|| self.version.branch()));
        Self {
            accepted: self.accepted.or((!listed.is_empty()).then(|| listed.into_iter().unique().collect_vec())),
            ..self
        }
    }

    /// Whether it accepts any host in the range. With no list, only a newer host is known to fail.
    pub fn accepts(&self, host: &DriverRange) -> bool {
        match &self.accepted {
            Some(branches) => branches.iter().any(|branch| (host.min.branch()..=host.max.branch()).contains(branch)),
            None => host.min.branch() <= self.version.branch(),
        }
    }

    /// Why it certainly fails on the target.
    pub fn fault(&self, target: &Target<'_>) -> Option<CompatFault> {
        match &target.driver {
            Some(host) if (&host.min..=&host.max).contains(&&self.version) => None,
            Some(host) if !self.accepts(host) => Some(CompatFault::HostDriver),
            _ => target.gpu.as_ref().filter(|gpu| gpu.forward_compatible == Some(false)).map(|_| CompatFault::Gpu),
        }
    }
}
