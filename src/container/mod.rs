//! The container as it is started, once for each program that its command may run.

mod distributions;

pub use crate::start::Python;
pub use distributions::{Distributions, is_site};

use std::collections::BTreeMap;

use itertools::Itertools;
use tracing::info;

use super::loader::Loader;
use super::start::{Launch, Program, Role, Start, StartFault};
use crate::base::{Cpu, Doubt, RunConfig, Secrets, Variables, path};
use crate::data::Data;
use crate::driver::Injection;
use crate::gpu::CudaVersion;
use crate::image::{File, FileTree, Image, Package};
use crate::scan::Manager;
use crate::start::{Mount, Overrides, Pod};
use crate::target::Target;

/// Stands for whoever starts a container that runs as its caller: a user that no image has.
const CALLER: &str = "60000:60000";
const CALLERS_HOME: &str = "/home/caller";

/// One program of a started container, and its surroundings.
#[derive(Clone)]
pub struct Container<'a> {
    pub image: &'a Image<'a>,
    pub data: &'a Data,
    /// The image's configuration, with the overrides applied.
    pub config: RunConfig,
    /// The environment that the runtime sees, before any script changes it.
    pub env: Variables,
    /// The variables of that environment whose values are not known.
    pub unknown_env: BTreeMap<String, Doubt>,
    /// Those of the image, and of the overrides.
    pub secrets: Secrets,
    pub mounts: Vec<Mount>,
    pub pod: Option<Pod>,
    pub injection: Injection<'a>,
    pub launch: Launch<'a>,
    pub python: Option<Python<'a>>,
    pub distributions: Distributions<'a>,
}

/// What comes of starting an image.
pub struct Started<'a> {
    /// Never empty.
    pub containers: Vec<Container<'a>>,
    pub fault: Option<StartFault<'a>>,
    /// The Pythons that its health checks cannot pass without.
    pub probes: Vec<Container<'a>>,
}

impl<'a> Started<'a> {
    pub fn new(
        image: &'a Image<'a>,
        target: &Target<'a>,
        overrides: &Overrides,
        data: &'a Data,
    ) -> Self {
        let env = overrides.variables(image.config);
        let mut config = overrides.apply(image.config);
        let injection = Injection::new(image, &env, target, data);
        let mut injected_env = env.clone();
        injection.apply(&mut injected_env);
        if target.runtime.runs_as_caller && overrides.user.is_none() {
            config.user = CALLER.into();
            injected_env.insert("HOME".into(), CALLERS_HOME.into());
        }
        let start = Start::new(
            image.files(),
            &config,
            injected_env.clone(),
            overrides.unknown_env.clone(),
            data,
        );

        let mut secrets = image.secrets.clone();
        secrets.add_variables(&env);
        secrets.add_values(&overrides.secrets);

        let mut containers = Vec::new();
        for mut launch in start.launches {
            launch.not_followed = overrides.unknown_program.clone().or(launch.not_followed);
            launch.unseen = overrides.unseen.clone();
            let mut container = Container {
                mounts: overrides.mounts.clone(),
                pod: overrides.pod,
                image,
                data,
                config: config.clone(),
                env: env.clone(),
                unknown_env: overrides.unknown_env.clone(),
                secrets: secrets.clone(),
                injection: injection.clone(),
                launch,
                python: None,
                distributions: Distributions::default(),
            };
            if let Some(files) = image.files() {
                container.set_python(container.find_python(files));
            }
            containers.push(container);
        }
        let mut started = Self {
            containers,
            fault: start.fault,
            probes: Vec::new(),
        };
        if let Some(refusal) = refused_user(&config, overrides, target) {
            let certain = started.fault.filter(|fault| fault.doubt.is_none());
            started.fault = certain.or(Some(refusal));
        }
        for command in overrides.probes(&config) {
            started.add_probe(&command, &injected_env);
        }
        started
    }

    fn add_probe(&mut self, command: &[String], env: &Variables) {
        let main = &self.containers[0];
        // What the start installs or writes may be what the check needs.
        let is_settled = |container: &Container<'a>| {
            let launch = &container.launch;
            let is_made = |word: &str| {
                word.starts_with('/')
                    && (launch.changes.touches(word) || launch.writer_of(word).is_some())
            };
            launch.last_change.is_none()
                && launch.unseen.is_none()
                && !command
                    .iter()
                    .flat_map(|line| line.split_whitespace())
                    .any(is_made)
        };
        let Some(files) = main
            .image
            .files()
            .filter(|_files| self.containers.iter().all(is_settled))
        else {
            return;
        };
        let start = Start::probe(
            files,
            &main.config,
            command,
            env,
            &main.unknown_env,
            main.data,
        );
        self.fault = self.fault.take().or(start.fault);
        for launch in start.launches {
            if launch.is_python()
                && launch.only_if.is_none()
                && (launch.role == Role::Main || launch.is_needed)
            {
                let mut probe = Container {
                    launch,
                    ..main.clone()
                };
                probe.set_python(probe.find_python(files));
                self.probes.push(probe);
            }
        }
    }
}

fn refused_user<'a>(
    config: &RunConfig,
    overrides: &Overrides,
    target: &Target<'_>,
) -> Option<StartFault<'a>> {
    overrides.pod.filter(|pod| pod.forbids_root)?;
    // A template that was left in `runAsUser` is no name.
    let is_number = |user: &String| user.starts_with(|first: char| first.is_ascii_digit());
    if !overrides.user.iter().all(is_number) {
        return None;
    }
    let fault = StartFault::may_be_root(&config.user)?;
    if target.runtime.may_assign_user && overrides.user.is_none() {
        return Some(fault.doubted("the cluster may give the pod a user, as OpenShift does"));
    }
    Some(fault)
}

impl<'a> Container<'a> {
    fn set_python(&mut self, python: Option<Python<'a>>) {
        let program = self
            .launch
            .program
            .as_ref()
            .map_or("no known program", |program| &program.path);
        info!(
            "the container runs {program} as {} in {}",
            self.launch.user.name, self.launch.cwd
        );
        if let Some(python) = &python {
            let folders = python
                .search_path
                .iter()
                .map(|folder| folder.path())
                .join(":");
            info!(
                "Python is {} ({}), and imports from {folders}",
                python.path, python.version
            );
        }
        self.distributions = python
            .as_ref()
            .map(|python| Distributions::of(python, self.image))
            .unwrap_or_default();
        self.python = python;
        self.extend_library_path();
    }

    /// Some packages change `LD_LIBRARY_PATH` on request, for the processes that they start to do the work.
    fn extend_library_path(&mut self) {
        let Some(files) = self.image.files() else {
            return;
        };
        for known in &self.data.frameworks {
            let Some(addition) = &known.library_path else {
                continue;
            };
            let is_asked = self
                .launch
                .variable(&addition.variable)
                .is_some_and(|value| addition.pattern.is_match(value));
            if !is_asked
                || !self
                    .distributions
                    .all()
                    .any(|package| known.distributions.matches(&package.name))
            {
                continue;
            }
            let patterns = addition
                .folders
                .iter()
                .filter_map(|pattern| self.launch.expand(pattern));
            let Some(folder) = patterns.flat_map(|pattern| files.glob(&pattern)).next() else {
                continue;
            };
            info!(
                "{} puts {folder} on LD_LIBRARY_PATH, as {} asks",
                known.name, addition.variable
            );
            let path = [folder]
                .into_iter()
                .chain(self.launch.library_path())
                .join(":");
            self.launch.env.insert("LD_LIBRARY_PATH".into(), path);
        }
    }

    /// The Python that the command starts, or else the one that someone who types `python` gets.
    fn find_python(&self, files: &'a FileTree<'a>) -> Option<Python<'a>> {
        if self.launch.is_python() {
            return Python::new(files, &self.launch.program.as_ref()?.path, &self.launch);
        }
        let on_path = ["python3", "python"]
            .into_iter()
            .filter_map(|name| self.python_typed_as(name, files));
        on_path.min_by_key(|python| !Distributions::of(python, self.image).has_framework(self.data))
    }

    fn python_typed_as(&self, name: &str, files: &'a FileTree<'a>) -> Option<Python<'a>> {
        let config = RunConfig {
            entrypoint: vec![name.into()],
            cmd: Vec::new(),
            ..self.config.clone()
        };
        let start = Start::new(
            Some(files),
            &config,
            self.launch.env.clone(),
            BTreeMap::new(),
            self.data,
        );
        let typed = start.launches.iter().find(|launch| launch.is_python())?;
        Python::new(files, &typed.program.as_ref()?.path, &self.launch)
    }

    pub fn cpu(&self) -> Cpu {
        self.image.platform.cpu
    }

    /// NumPy, if it is of a release that has left the C interface of NumPy 1 behind.
    pub fn numpy_two(&self) -> Option<&'a Package<'a>> {
        let numpy = self
            .distributions
            .get(self.data.python.array_package.as_ref()?)?;
        (numpy.version.as_ref()?.release()?.field(0) >= 2).then_some(numpy)
    }

    /// The loader of its Python, or else of its program.
    pub fn loader(&self) -> Option<Loader<'a>> {
        let python = self.python.as_ref().and_then(|python| python.executable);
        self.loader_of(python.or(self.launch.program.as_ref().map(|program| program.file)))
    }

    pub fn loader_of(&self, program: Option<File<'a>>) -> Option<Loader<'a>> {
        Some(Loader::new(
            self.image.files()?,
            self.data,
            &self.injection,
            &self.launch,
            program,
        ))
    }

    /// The volume that may bring a file, apart from what the image declares.
    pub fn mount_with(&self, file: &str) -> Option<&Mount> {
        let mut filled = self.mounts.iter().filter(|mount| !mount.is_empty);
        filled.find(|mount| path::below(&path::clean(file), &mount.path).is_some())
    }

    /// The CUDA release that the base image says it has.
    pub fn toolkit(&self) -> Option<CudaVersion> {
        self.env.get("CUDA_VERSION")?.parse().ok()
    }

    /// The frameworks that are installed in environments from which it does not import.
    pub fn frameworks_elsewhere(&self) -> Vec<&'a Package<'a>> {
        let search_path = self
            .python
            .as_ref()
            .map(|python| &python.search_path[..])
            .unwrap_or_default();
        let mut elsewhere = Vec::new();
        for package in &self.image.packages {
            let is_framework =
                package.manager == Manager::Pip && self.data.is_framework(&package.name);
            let is_apart = package
                .root
                .is_some_and(|root| is_site(root) && !search_path.contains(&root));
            let imported = self.distributions.get(&package.name);
            let is_linked_in = imported
                .is_some_and(|own| own.metadata.is_some() && own.metadata == package.metadata);
            if is_framework && is_apart && !is_linked_in {
                elsewhere.push(package);
            }
        }
        elsewhere
    }

    /// The same container, had it started the Python whose packages are in `site`.
    pub fn with_site(&self, site: File<'a>, doubt: &Doubt) -> Self {
        let mut container = self.instead(None, doubt);
        let prefix = site.parent().parent().parent().path();
        let names = [site.parent().name(), "python3", "python"];
        let interpreters = names
            .iter()
            .map(|name| path::join(&prefix, &format!("bin/{name}")));
        let mut pythons = interpreters
            .filter_map(|path| Python::new(self.image.files()?, &path, &container.launch));
        let python = pythons.find(|python| python.search_path.contains(&site));
        container.set_python(Some(python.unwrap_or_else(|| Python::for_site(site))));
        container
    }

    /// The same container, had it started this program.
    pub fn with_program(&self, file: File<'a>, doubt: &Doubt) -> Self {
        let mut container = self.instead(
            Some(Program {
                path: file.path(),
                file,
            }),
            doubt,
        );
        container.set_python(None);
        container
    }

    fn instead(&self, program: Option<Program<'a>>, doubt: &Doubt) -> Self {
        let mut container = self.clone();
        container.launch.program = program;
        container.launch.arguments.clear();
        container.launch.role = Role::Main;
        container.launch.not_followed = Some(doubt.clone());
        container
    }
}
