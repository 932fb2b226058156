//! All that is known of one program of a container, on one target.

use itertools::Itertools;

use super::driver::{DriverFacts, LoadedDriver, MinimumDriver};
use super::evidence::{Absence, Evidence};
use super::fit::Misfit;
use super::importance::{Importance, Stakes};
use super::imports::ImportFacts;
use super::libraries::LibraryFacts;
use super::nccl::Nccl;
use super::packages::{IdleGpu, PackageFacts};
use super::workload::{GpuSupport, Workload};
use crate::base::{Doubt, Secrets};
use crate::container::Container;
use crate::data::Judged;
use crate::gpu::{CodeSet, DriverRange, DriverVersion, JitSwitches, Vendor};
use crate::image::{Image, Origin, Package};
use crate::loader::{Open, Visibility};
use crate::native::Loaded;
use crate::python::Imports;
use crate::start::StartFault;
use crate::target::Target;

pub struct Analysis<'a> {
    pub container: Container<'a>,
    pub target: &'a Target<'a>,
    pub evidence: Evidence,
    /// Its workloads were worked out with this target in mind, so it cannot be moved to another.
    pub is_for_one_target: bool,
    /// A Dockerfile's real base image.
    pub pulled_base: Option<&'a Image<'a>>,
    pub workloads: Vec<Workload<'a>>,
    /// What each workload loads, in the same order; empty if no file was read.
    pub loaded: Vec<Loaded<'a>>,
    /// What its Python imports; empty if no file was read.
    pub imported: Imports<'a>,
    pub misfits: Vec<Misfit>,
    pub driver: DriverFacts,
    pub libraries: LibraryFacts<'a>,
    pub packages: PackageFacts<'a>,
    pub imports: ImportFacts<'a>,
    /// `None` if no workload is known to use it.
    pub nccl: Option<Nccl>,
    pub start_fault: Option<StartFault<'a>>,
    /// The unknown that decides whether the container runs this program rather than another.
    pub only_if: Option<Doubt>,
    /// Gaps that could change the verdict, whatever the rule.
    pub doubts: Vec<Doubt>,
    /// What it means that a package is not among those seen.
    pub unseen_packages: Absence,
    /// The same for a variable, a label or an instruction.
    pub unseen_settings: Absence,
    pub assumptions: Vec<String>,
    pub unreadable: Vec<Unreadable>,
}

/// What a container is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// It is wholly understood and has no GPU work, or has chosen a build for other hardware.
    Other,
    Unknown,
    Gpu,
}

/// A file that would be loaded, but that the scan could not understand.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Unreadable {
    pub path: String,
    pub why: String,
}

impl<'a> Analysis<'a> {
    /// One with no facts yet.
    pub fn new(container: Container<'a>, target: &'a Target<'a>, evidence: Evidence) -> Self {
        Self {
            only_if: container.launch.only_if.clone(),
            container,
            target,
            evidence,
            is_for_one_target: false,
            pulled_base: None,
            workloads: Vec::new(),
            loaded: Vec::new(),
            imported: Imports::default(),
            misfits: Vec::new(),
            driver: DriverFacts::default(),
            libraries: LibraryFacts::default(),
            packages: PackageFacts::default(),
            imports: ImportFacts::default(),
            nccl: None,
            start_fault: None,
            doubts: Vec::new(),
            unseen_packages: Absence::Certain,
            unseen_settings: Absence::Certain,
            assumptions: Vec::new(),
            unreadable: Vec::new(),
        }
    }

    pub fn set_target(&mut self, target: &'a Target<'a>) {
        self.target = target;
        let switches = JitSwitches::of(&self.container.launch.env);
        self.misfits = Misfit::all(&self.workloads, target, switches, self.container.data);
    }

    /// The workloads that need the driver.
    pub fn cuda_users(&self) -> impl Iterator<Item = &Workload<'a>> {
        self.workloads
            .iter()
            .filter(|workload| workload.uses_cuda())
    }

    pub fn uses_cuda(&self) -> bool {
        self.cuda_users().next().is_some()
    }

    /// Whether anything in it uses CUDA or ROCm.
    pub fn uses_gpu(&self) -> bool {
        self.workloads.iter().any(Workload::uses_gpu)
    }

    pub fn has_gpu_work(&self) -> bool {
        self.workloads.iter().any(Workload::is_gpu_work)
    }

    pub fn purpose(&self) -> Purpose {
        let container = &self.container;
        let is_set_up_for_gpus = container.toolkit().is_some()
            || container.env.keys().any(|name| name.starts_with("NVIDIA_"));
        if is_set_up_for_gpus || self.workloads.iter().any(Workload::may_be_meant_for_gpus) {
            Purpose::Gpu
        } else if self.doubts.is_empty()
            || self
                .packages
                .idle_gpu
                .as_ref()
                .is_some_and(|idle| idle.stakes.is_fatal())
        {
            Purpose::Other
        } else {
            Purpose::Unknown
        }
    }

    /// The maker whose GPUs it is meant for. Any sign of ROCm counts first, since a CUDA wheel may come by mistake.
    pub fn meant_vendor(&self) -> Option<Vendor> {
        let has_rocm = self
            .container
            .image
            .system_packages()
            .any(|package| package.name.starts_with("rocm"));
        let of_base = if has_rocm {
            Some(Vendor::Amd)
        } else {
            self.container.toolkit().map(|_| Vendor::Nvidia)
        };
        self.workloads
            .iter()
            .filter_map(Workload::vendor)
            .chain(of_base)
            .max()
    }

    /// The place of the workload that the data knows by this name.
    pub fn place_of(&self, framework: &str) -> Option<usize> {
        self.workloads
            .iter()
            .position(|workload| workload.known.is_some_and(|known| known.name == framework))
    }

    /// The driver whose interface a workload gets.
    pub fn driver_of(&self, workload: &Workload<'_>) -> Option<DriverRange> {
        LoadedDriver::effective(workload.driver.as_ref(), self.target)
    }

    /// The oldest driver that runs a workload; `None` if any does.
    pub fn minimum_driver(&self, workload: &Workload<'_>) -> Result<Option<MinimumDriver>, Doubt> {
        let cuda = workload.cuda.as_ref().map_err(Doubt::clone)?;
        Ok(cuda
            .as_ref()
            .and_then(|cuda| MinimumDriver::for_cuda(cuda.version, self.container.data)))
    }

    /// The oldest driver that runs the main work, where the tables say.
    pub fn lowest_driver(&self) -> Option<&'a DriverVersion> {
        let mut floors = Vec::new();
        for user in self.cuda_users() {
            let floor = user
                .known_cuda()
                .and_then(|cuda| self.container.data.driver_floor(cuda.version));
            floors.extend(floor.map(|floor| (user.importance, floor)));
        }
        floors.into_iter().max().map(|(_, floor)| floor)
    }

    pub fn loads_compat(&self) -> bool {
        self.cuda_users()
            .filter_map(|user| user.driver.as_ref())
            .any(|driver| driver.compat.is_some())
    }

    /// Whether it gets a newer driver from the image than the host has.
    pub fn gains_by_compat(&self) -> bool {
        let Some(host) = &self.target.driver else {
            return false;
        };
        self.cuda_users()
            .filter_map(|user| self.driver_of(user))
            .any(|driver| driver.min > host.max)
    }

    /// Set if there is work that is meant for a GPU, and it cannot use the target's.
    pub fn find_idle_gpu(&self) -> Option<IdleGpu> {
        let vendor = self.target.vendor?;
        // An extension of a CPU framework gets no GPU tensors, whatever it was built with.
        let stands_alone = |user: &&Workload<'a>| {
            let has_kernels = user.known_kernels().is_some()
                || user.rocm.as_ref().is_some_and(|rocm| {
                    user.is_framework() || rocm.code.as_ref().is_ok_and(|code| !code.is_empty())
                });
            user.hosts.is_empty() && (user.package.is_none() || has_kernels)
// Some wheels hold GPU code wherever they are installed, so one that the entry never imports says nothing.
&& (user.is_vouched_for() || !self.imported.has_entry || self.is_imported(user))
        };
        let users: Vec<&Workload<'a>> = self
            .workloads
            .iter()
            .filter(|workload| workload.vendor() == Some(vendor))
            .collect();
        if users
            .iter()
            .any(|user| user.is_framework() || stands_alone(user))
        {
            return self.find_stray_cuda(&users);
        }
        if self.packages.clashes.iter().any(|clash| clash.is_gpu_lost) {
            return None;
        }
        let mut workloads = Vec::new();
        for (place, workload) in self.workloads.iter().enumerate() {
            let is_foreign_program =
                workload.package.is_none() && workload.is_foreign_to(self.target);
            match workload.gpu {
                _ if !workload.is_framework() && !is_foreign_program => {}
                GpuSupport::Unknown => return None,
                _ => workloads.push(place),
            }
        }
        let first = &self.workloads[*workloads.first()?];
        Some(IdleGpu {
            stakes: Stakes::new(Importance::Essential).doubting(&first.doubt),
            workloads,
        })
    }

    /// A CUDA framework beside ROCm work. pip's default torch is one, and any install may put it in place of AMD's.
    fn find_stray_cuda(&self, users: &[&Workload<'a>]) -> Option<IdleGpu> {
        let is_stray = |workload: &Workload<'a>| {
            workload.uses_cuda() && workload.is_framework() && !workload.serves_cpus_too()
        };
        let place = self
            .workloads
            .iter()
            .position(is_stray)
            .filter(|_| self.target.is_amd())?;
        let stray = &self.workloads[place];
        let is_main = self.is_asked_for(stray) && !users.iter().any(|user| self.is_asked_for(user));
        let is_host = users
            .iter()
            .any(|user| !user.is_framework() && user.hosts.contains(&stray.family()));
        let importance = if is_main || is_host {
            Importance::Essential
        } else {
            Importance::Secondary
        };
        Some(IdleGpu {
            stakes: Stakes::new(importance).doubting(&stray.doubt),
            workloads: vec![place],
        })
    }

    /// Whether the command line or the team's own code is certain to import a workload.
    pub fn is_asked_for(&self, workload: &Workload<'a>) -> bool {
        workload
            .package
            .is_some_and(|package| self.imported.is_asked_for(package))
    }

    /// Whether the container's Python is seen to import a workload.
    pub fn is_imported(&self, workload: &Workload<'a>) -> bool {
        workload
            .package
            .is_some_and(|package| self.imported.first_of(package).is_some())
    }

    /// Whether a workload's process could open a library by its name; `None` if no file was read.
    pub fn would_load(&self, workload: usize, name: &str) -> Option<bool> {
        let mut process = self.loaded.get(workload)?.process.clone();
        let open = Open {
            name,
            caller: 0,
            visibility: Visibility::Local,
        };
        Some(self.container.loader()?.open(&mut process, open).is_empty())
    }

    /// Every package that is known to be in the image, each with where it came from.
    pub fn all_packages(&self) -> Vec<(&'a Package<'a>, Origin)> {
        let image = self.container.image;
        let mut all: Vec<_> = image
            .packages
            .iter()
            .map(|package| (package, package.origin.clone()))
            .collect();
        for package in self.pulled_base.iter().flat_map(|base| &base.packages) {
            if image.packages.iter().all(|own| own.name != package.name) {
                all.push((package, image.origin_of_base()));
            }
        }
        all
    }

    /// Where the first file that matches a pattern came from; an error, with the reason, if files were not read.
    pub fn find_file(&self, pattern: &str) -> Result<Option<Origin>, &'static str> {
        let Some(files) = self.container.image.files() else {
            return Err(self.evidence.lacks_layers().unwrap_or_default());
        };
        Ok(files
            .glob(pattern)
            .first()
            .and_then(|path| files.get(path))
            .map(|file| file.origin()))
    }

    /// The secrets that its environment and its build hold.
    pub fn secrets(&self) -> &Secrets {
        &self.container.secrets
    }

    /// What it asks of any node, in a few words each.
    pub fn needs(&self) -> Vec<String> {
        let mut needs = Vec::from_iter(
            self.lowest_driver()
                .map(|floor| format!("driver {floor} or newer")),
        );
        for user in self
            .cuda_users()
            .filter(|user| matches!(user.judged(), Judged::BuildList | Judged::Any))
        {
            if let Some(kernels) = user.known_kernels() {
                needs.push(format!("{} for {}", span_of(&kernels.code), user.name));
            }
        }
        for user in self
            .workloads
            .iter()
            .filter(|user| matches!(user.judged(), Judged::BuildList | Judged::Any))
        {
            let processors = user
                .rocm
                .as_ref()
                .map(|rocm| rocm.processors(self.container.data))
                .unwrap_or_default();
            if !processors.is_empty() && !user.is_foreign_to(self.target) {
                needs.push(format!("one of {} for {}", processors.join(" "), user.name));
            }
        }
        needs
    }
}

/// `sm_70 to sm_90 or PTX from compute_90`.
fn span_of(code: &CodeSet) -> String {
    let cubins = match &code.cubin_names()[..] {
        [] => None,
        [only] => Some(only.clone()),
        [first, .., last] => Some(format!("{first} to {last}")),
    };
    let ptx = code
        .ptx_names()
        .first()
        .map(|first| format!("PTX from {first}"));
    cubins.into_iter().chain(ptx).join(" or ")
}
