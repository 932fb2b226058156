//! The container as it would start on one target.

mod build;
mod declared;
mod driver;
mod importer;
mod injection;
mod loader;
mod python;
mod start;
mod workload;

use itertools::Itertools;

pub use build::{CudaBuild, Flavour, build_of_file};
pub use driver::{Compat, CompatFault, DriverFile, LIBCUDA};
pub use injection::{CAPABILITIES, Injection, VISIBLE_DEVICES, legacy_cuda_version};
pub use loader::{Fault, Loader, Object, Place, Problem, Process, Via};
pub use python::Python;
pub use start::{Launch, Start};
pub use workload::{Failure, Kernels, Workload};

use self::importer::Importer;
use crate::base::list;
use crate::build::{Variables, normalize_name};
use crate::cuda::{CudaVersion, DriverRange};
use crate::data::Data;
use crate::image::{File, FileTree, Image, Package};
use crate::scan::Manager;
use crate::source::RunConfig;
use crate::target::Target;

/// What a pod spec or `docker run` changes about how an image starts.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub env: Vec<(String, String)>,
    pub user: Option<String>,
    /// Replaces the image's entry point, and drops its arguments.
    pub entrypoint: Option<Vec<String>>,
    pub arguments: Option<Vec<String>>,
    pub working_dir: Option<String>,
    /// The folders at which volumes are mounted.
    pub volumes: Vec<String>,
}

impl Overrides {
    /// How the container starts.
    fn apply(&self, image: &RunConfig) -> RunConfig {
        let mut config = image.clone();
        if let Some(entrypoint) = &self.entrypoint {
            (config.entrypoint, config.cmd) = (entrypoint.clone(), Vec::new());
        }
        // Docker reads `ENTRYPOINT [""]` as none.
        if config.entrypoint == [""] {
            config.entrypoint.clear();
        }
        config.cmd = self.arguments.clone().unwrap_or(config.cmd);
        config.user = self.user.clone().unwrap_or(config.user);
        config.working_dir = self.working_dir.clone().unwrap_or(config.working_dir);
        config.volumes.extend(self.volumes.iter().map(|volume| (volume.clone(), None)));
        config
    }
}

pub struct Container<'a> {
    pub image: &'a Image<'a>,
    pub target: &'a Target<'a>,
    pub data: &'a Data,
    /// The environment that the runtime sees, before any script changes it.
    pub env: Variables,
    pub injection: Injection<'a>,
    pub start: Start<'a>,
    pub python: Option<Python<'a>>,
    /// What that Python can import, in the order of its path; or, with no files, what the instructions install.
    pub distributions: Vec<&'a Package<'a>>,
    /// With no files: why those may not be what gets imported.
    pub doubt: Option<&'static str>,
    pub loader: Option<Loader<'a>>,
    /// The entry program, and each importable package that is known or has native code.
    pub workloads: Vec<Workload<'a>>,
}

impl<'a> Container<'a> {
    pub fn new(image: &'a Image<'a>, target: &'a Target<'a>, overrides: &Overrides, data: &'a Data) -> Self {
        let mut env = image.config.variables();
        env.extend(overrides.env.iter().cloned());
        let injection = Injection::new(image, &env, target, data);
        let mut started_with = env.clone();
        injection.apply(&mut started_with);
        let config = overrides.apply(image.config);
        let start = Start::new(image.files, &config, started_with, data);

        let mut container = Self {
            image,
            target,
            data,
            env,
            injection,
            start,
            python: None,
            distributions: Vec::new(),
            doubt: declared::doubt(image),
            loader: None,
            workloads: Vec::new(),
        };
        let Some(files) = image.files else {
            container.distributions = image
                .packages
                .iter()
                .filter(|package| matches!(package.manager, Manager::Pip | Manager::Conda))
                .collect();
            container.workloads =
                declared::workloads(&container.distributions, image.platform.architecture == "amd64", data);
            return container;
        };
        container.python = container.find_python(files, &config);
        container.distributions = container.python.iter().flat_map(|python| python.distributions(image)).collect();
        let launch = &container.start.launch;
        let program = container
            .python
            .as_ref()
            .and_then(|python| python.executable)
            .or(launch.program.as_ref().map(|(_, file)| *file));
        let loader = Loader::new(files, data, &container.injection, launch, program);
        container.workloads = Importer::new(&container, &loader).run();
        container.loader = Some(loader);
        container
    }

    /// Moves it to another target, unless that would change what loads. Says whether it did.
    pub fn retarget(&mut self, target: &'a Target<'a>) -> bool {
        let injection = Injection::new(self.image, &self.env, target, self.data);
        let is_same = injection.runtime.name == self.injection.runtime.name
            && injection.compat.is_some() == self.injection.compat.is_some();
        if is_same {
            self.target = target;
        }
        is_same
    }

    /// The Python that the command starts, or else the one that someone who types `python` gets.
    fn find_python(&self, files: &'a FileTree<'a>, config: &RunConfig) -> Option<Python<'a>> {
        let launch = &self.start.launch;
        if launch.is_python() {
            return Python::new(files, &launch.program.as_ref()?.0, launch);
        }
        let typed = |name: &str| {
            let config = RunConfig { entrypoint: vec![name.into()], cmd: Vec::new(), ..config.clone() };
            let typed = Start::new(Some(files), &config, launch.env.clone(), self.data).launch;
            Python::new(files, &typed.program.as_ref().filter(|_| typed.is_python())?.0, launch)
        };
        let has_framework =
            |python: &Python<'a>| python.distributions(self.image).iter().any(|package| self.is_framework(package));
        let on_path = ["python3", "python"].into_iter().filter_map(typed).min_by_key(|python| !has_framework(python));
        if on_path.as_ref().is_some_and(|python| !launch.opaque || has_framework(python)) {
            return on_path;
        }
        // Nothing says which environment is meant. If only one holds a framework, it must be that one.
        let [site] = self.framework_sites()[..] else { return on_path };
        let interpreter = format!("{}/bin/{}", site.parent().parent().parent().path(), site.parent().name());
        Some(Python::new(files, &interpreter, launch).filter(has_framework).unwrap_or_else(|| Python::for_site(site)))
    }

    pub fn is_framework(&self, package: &Package<'_>) -> bool {
        package.manager == Manager::Pip && self.data.framework_of(&package.name).is_some_and(|known| known.framework)
    }

    /// Whether a folder is an environment's own, not a package cache or a copy bundled in another package.
    pub fn is_site(folder: File<'_>) -> bool {
        folder.name().ends_with("-packages") && !folder.path().split('/').any(|name| matches!(name, "pkgs" | ".cache"))
    }

    /// The environments, importable or not, that hold a framework.
    fn framework_sites(&self) -> Vec<File<'a>> {
        self.image
            .packages
            .iter()
            .filter(|package| self.is_framework(package))
            .filter_map(|package| package.root)
            .filter(|root| Self::is_site(*root))
            .unique()
            .collect_vec()
    }

    /// The CUDA release that the base image says it has.
    pub fn toolkit(&self) -> Option<CudaVersion> {
        self.env.get("CUDA_VERSION")?.parse().ok()
    }

    /// The workloads that need the driver.
    pub fn cuda_users(&self) -> impl Iterator<Item = &Workload<'a>> {
        self.workloads.iter().filter(|workload| workload.uses_cuda)
    }

    pub fn distribution(&self, name: &str) -> Option<&'a Package<'a>> {
        self.distributions.iter().copied().find(|package| package.name == name)
    }

    pub fn workload_of(&self, framework: &str) -> Option<&Workload<'a>> {
        self.workloads.iter().find(|workload| workload.known.is_some_and(|known| known.name == framework))
    }

    /// A compat driver that serves `workload`, or that a start-up script may switch on for it.
    pub fn compat_for(&self, workload: &Workload<'a>) -> Option<Compat<'a>> {
        let loaded = workload.driver().and_then(|object| Compat::of(object.file?));
        let possible = || {
            // NGC images keep theirs in `lib.real`, and link to it at start-up if the host needs it.
            let dirs = self
                .start
                .launch
                .possible_library_path
                .iter()
                .map(String::as_str)
                .chain(["/usr/local/cuda/compat/lib.real"]);
            dirs.filter_map(|dir| Compat::in_folder(self.image.files?.get(dir)?)).find(|compat| {
                compat.fault(self.target).is_none()
                    && self.target.driver.as_ref().is_some_and(|host| compat.version > host.max)
            })
        };
        let compat =
            loaded.filter(|compat| DriverFile::of(compat.file) == Some(DriverFile::Compat)).or_else(possible)?;
        Some(compat.or_accepting(self.env.get("NVIDIA_REQUIRE_CUDA").map_or("", String::as_str)))
    }

    /// The driver whose API `workload` gets: a usable compat driver's, else the host's.
    pub fn effective_driver(&self, workload: &Workload<'a>) -> Option<DriverRange> {
        let compat = self.compat_for(workload).filter(|compat| compat.fault(self.target).is_none());
        compat.map(|compat| DriverRange::of(compat.version)).or(self.target.driver.clone())
    }

    /// Files that would be loaded but that the scan could not understand, each with the reason.
    pub fn unread(&self) -> Vec<(String, String)> {
        let faults = self.workloads.iter().flat_map(|workload| &workload.failures).filter_map(|failure| match failure
            .problem
            .fault
        {
            Fault::Unread(file) => Some(file),
            _ => None,
        });
        let programs = self
            .start
            .launch
            .program
            .iter()
            .map(|(_, file)| *file)
            .chain(self.python.iter().filter_map(|python| python.executable));
        let folders = self.python.iter().flat_map(|python| &python.search_path).flat_map(|folder| folder.children());
        let is_known = |folder: &File<'a>| {
            self.data.framework_of(&normalize_name(folder.name().split('-').next().unwrap_or_default())).is_some()
        };
        let metadata = folders
            .filter(|folder| folder.name().ends_with(".dist-info"))
            .filter(is_known)
            .filter_map(|folder| folder.get("METADATA"));
        faults
            .chain(programs)
            .chain(metadata)
            .filter_map(|file| Some((file.path(), file.unread()?.to_owned())))
            .unique()
            .collect_vec()
    }

    pub fn assumptions(&self) -> Vec<String> {
        let mut assumptions = self.target.assumptions.clone();
        assumptions.extend(self.doubt.map(str::to_owned));
        if let Some(python) = &self.python {
            assumptions.push(format!(
                "Python is {} ({}), run as {}",
                python.path, python.version, self.start.launch.user.name
            ));
            let others: Vec<_> = self
                .framework_sites()
                .into_iter()
                .filter(|site| !python.search_path.contains(site))
                .map(File::path)
                .collect();
            if !others.is_empty() {
                assumptions.push(format!(
                    "the packages in {} are not used (to judge them, name their Python with --entrypoint)",
                    list(others)
                ));
            }
        }
        let drivers = self.cuda_users().filter_map(Workload::driver).map(|object| match object.file {
            Some(file) => format!("libcuda is the image's {}", file.path()),
            None => format!("libcuda is the host's, mounted in {}", self.injection.mount),
        });
        assumptions.extend(drivers.into_iter().unique().collect_vec());
        if self.start.launch.is_uncertain() {
            assumptions.push(
                "the entry script sets the environment in ways that only running it would show, and does so correctly"
                    .into(),
            );
        }
        let foreign = self.workloads.iter().filter(|workload| workload.other_vendor);
        assumptions.extend(
            foreign.map(|workload| format!("{workload} is built for another vendor's GPUs, and was not judged")),
        );
        assumptions.push("the host is healthy; it was not examined".into());
        assumptions
    }
}
