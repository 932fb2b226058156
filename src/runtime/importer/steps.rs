//! Carries out, in one process, the loads that a framework's data lists.

use itertools::Itertools;

use crate::base::{path, regex, wildcard};
use crate::build::normalize_name;
use crate::cuda::CudaVersion;
use crate::data::{Need, Step};
use crate::image::{File, Package};
use crate::runtime::build::build_of;
use crate::runtime::loader::Open;
use crate::runtime::{Container, Failure, Fault, LIBCUDA, Loader, Problem, Workload};
use crate::scan::Elf;

/// Each rescue brings in one library, and no package needs this many.
const MAX_RESCUES: usize = 64;

pub struct Run<'r, 'a> {
    pub container: &'r Container<'a>,
    pub loader: &'r Loader<'a>,
    pub workload: &'r mut Workload<'a>,
}

/// A copy of a missing library that gets loaded some other way.
pub struct Rescuer<'a> {
    path: String,
    only_if: Option<&'a str>,
}

impl<'a> Run<'_, 'a> {
    /// Runs the steps of a known workload, then opens the driver as the CUDA runtime would.
    pub fn finish(mut self) {
        let (data, known, version) = (self.container.data, self.workload.known, self.workload.version());
        known
            .iter()
            .flat_map(|known| &known.steps)
            .filter(|step| step.versions.contains(version))
            .for_each(|step| self.step(step));

        let calls_driver = |elf: &Elf| {
            let links_cuda = |name: &String| name == LIBCUDA || CudaVersion::from_cudart(name).is_some();
            !elf.gpu_code.is_empty() || elf.needed.iter().any(links_cuda)
        };
        // Many libraries probe for a GPU, so merely naming the driver counts only for a package that the data knows.
        let names_driver = |elf: &Elf| {
            known.is_some_and(|known| !known.wheels.iter().any(|it| it.cuda.is_none()) && !known.cpu_too)
                && elf.mentions.iter().any(|name| name == LIBCUDA)
        };
        let user = self
            .workload
            .binaries(data)
            .find(|(.., elf)| calls_driver(elf))
            .or_else(|| self.workload.binaries(data).find(|(.., elf)| names_driver(elf)));
        let Some((user, ..)) = user else { return };
        self.workload.uses_cuda = true;
        self.workload.cuda = build_of(self.workload, data);
        let cudart =
            self.workload.process.objects.iter().position(|object| CudaVersion::from_cudart(object.name()).is_some());
        self.open(Open { name: LIBCUDA, caller: cudart.unwrap_or(user), global: false }, Need::Gpu);
        for name in known.iter().flat_map(|known| &known.driver_libraries) {
            self.open(Open { name, caller: 0, global: false }, Need::Gpu);
        }
    }

    fn step(&mut self, step: &'a Step) {
        let found = |patterns: &[String]| -> Vec<Vec<String>> {
            patterns.iter().filter_map(|pattern| self.fill(pattern)).map(|pattern| self.glob(&pattern)).collect()
        };
        let (preloads, mut loads) = (found(&step.preload), found(&step.load).concat());
        let caller =
            self.workload.own().find(|(_, object)| step.by.matches(path::name(&object.path))).map(|(index, _)| index);
        if caller.is_none() && !step.by.0.is_empty() {
            return;
        }
        for path in preloads.iter().filter_map(|matches| matches.first()) {
            self.load(path, Need::Optional, step.global);
        }
        if let Some(python) = &self.container.python {
            let other = loads
                .iter()
                .find(|path| !python.can_import(path::name(path)))
                .and_then(|path| self.loader.files.get(path));
            loads.retain(|path| python.can_import(path::name(path)));
            self.workload.for_other_python =
                self.workload.for_other_python.or(other.filter(|_| loads.is_empty() && step.need == Need::Import));
        }
        loads.retain(|path| !self.is_left_by_rival(path));
        loads.iter().for_each(|path| self.load(path, step.need, step.global));

        for pattern in step
            .expect
            .iter()
            .filter_map(|pattern| self.fill(pattern))
            .filter(|pattern| self.glob(pattern).is_empty())
            .collect::<Vec<_>>()
        {
            let problem = Problem { object: 0, fault: Fault::Missing(path::name(&pattern).into()), by_name: true };
            self.workload.failures.push(Failure { problem, need: step.need, unless: None });
        }

        let caller = caller.unwrap_or(0);
        let mentions = self.workload.process.objects[caller].elf().map(|elf| &elf.mentions[..]).unwrap_or_default();
        for pattern in &step.open {
            let Some(pattern) = self.fill(pattern) else { continue };
            // A pattern stands for the name that the binary itself holds; of several, any will do.
            let mut names: Vec<&String> = if pattern.contains('*') {
                mentions.iter().filter(|name| wildcard(&pattern, name)).collect()
            } else {
                vec![&pattern]
            };
            names.sort_by_key(|name| (name.len(), std::cmp::Reverse(*name)));
            let open = |name| Open { name, caller, global: step.global };
            if let Some(first) = names
                .first()
                .filter(|_| names.len() == 1 || !names.iter().any(|name| self.open(open(name), Need::Optional)))
            {
                self.open(open(first), step.need);
            }
        }
    }

    /// A build that was written over leaves files behind, which the build on top never loads.
    fn is_left_by_rival(&self, path: &str) -> bool {
        let (Some(known), Some(package), Some(file)) =
            (self.workload.known, self.workload.package, self.loader.files.get(path))
        else {
            return false;
        };
        let is_rivals = self.container.image.owner(file).is_some_and(|owner| {
            owner.name != package.name
                && owner.manager == package.manager
                && known.parts.0.is_empty()
                && known.distributions.matches(&owner.name)
        });
        is_rivals && !package.files().any(|(_, own)| own == file)
    }

    /// Fills in `{cublas}` from the CUDA table and `{cudnn}` from a label. `None` if a value is unknown.
    fn fill(&self, pattern: &str) -> Option<String> {
        let Some(found) = regex!(r"\{([a-zA-Z_]+)\}").captures(pattern) else { return Some(pattern.into()) };
        let data = self.container.data;
        let from_table = || data.soname_suffix(&found[1], build_of(self.workload, data)?.version);
        let value = self.workload.labels.get(&found[1]).map(String::as_str).or_else(from_table)?;
        Some(pattern.replace(&found[0], value))
    }

    /// Patterns are relative to the import path for a package, and to its own folder for a program.
    fn glob(&self, pattern: &str) -> Vec<String> {
        let files = self.loader.files;
        match (&self.container.python, self.workload.package) {
            (Some(python), Some(_)) if !pattern.starts_with(['/', '$']) => python.glob(files, pattern),
            _ => {
                let expanded = self.container.start.launch.expand(pattern);
                expanded
                    .map(|pattern| {
                        files.glob(&path::join(path::parent(&self.workload.process.objects[0].path), &pattern))
                    })
                    .unwrap_or_default()
            }
        }
    }

    pub fn load(&mut self, path: &str, need: Need, global: bool) {
        self.workload.examined |= need != Need::Optional;
        self.open(Open { name: path, caller: 0, global }, need);
    }

    /// Opens a library, bringing in first whatever the package would preload for it. Says whether it loaded.
    fn open(&mut self, open: Open<'_>, need: Need) -> bool {
        let mut rescued: Vec<Rescuer<'a>> = Vec::new();
        let mut conditional: Vec<Problem<'a>> = Vec::new();
        let start = self.workload.process.objects.len();
        let problems = loop {
            self.workload.process.roll_back(start);
            // Later rescues serve earlier ones, so they load first.
            let mut problems = Vec::new();
            for rescuer in rescued.iter().rev() {
                problems.extend(
                    self.loader
                        .open(&mut self.workload.process, Open { name: &rescuer.path, caller: 0, global: false })
                        .1,
                );
            }
            problems.extend(self.loader.open(&mut self.workload.process, open).1);
            let is_new = |rescuer: &Rescuer<'_>| {
                rescued.len() < MAX_RESCUES && !rescued.iter().any(|earlier| earlier.path == rescuer.path)
            };
            let Some((problem, rescuer)) =
                problems.iter().find_map(|problem| Some((problem, self.rescuer(problem).filter(is_new)?)))
            else {
                break problems;
            };
            conditional.extend(rescuer.only_if.map(|_| problem.clone()));
            rescued.push(rescuer);
        };
        let loaded = problems.is_empty();
        if !loaded && need == Need::Optional {
            self.workload.process.roll_back(start);
            return false;
        }
        let unless = rescued.iter().find_map(|rescuer| rescuer.only_if);
        let object = self.workload.process.find(open.name, self.loader.libc).unwrap_or(open.caller);
        let conditional = conditional.into_iter().filter(|_| loaded && need != Need::Optional);
        self.workload.failures.extend(conditional.map(|problem| Failure {
            problem: Problem { object, ..problem },
            need,
            unless,
        }));
        self.workload.failures.extend(problems.into_iter().map(|problem| Failure { problem, need, unless: None }));
        loaded
    }

    pub fn rescuer(&self, problem: &Problem<'a>) -> Option<Rescuer<'a>> {
        let Fault::Missing(name) = &problem.fault else { return None };
        let Container { data, start, image, .. } = self.container;
        if data.driver_capability(name).is_some() {
            return None;
        }
        let fits = |file: File<'a>| {
            file.elf().is_some_and(|elf| elf.machine == self.loader.machine && elf.soname.as_ref() == Some(name))
        };
        let in_folder =
            |dir: &String| Some(path::join(dir, name)).filter(|path| self.loader.visible(path).is_some_and(fits));
        let always = |path| Rescuer { path, only_if: None };
        if let Some(path) = start.launch.possible_library_path.iter().find_map(in_folder) {
            return Some(always(path));
        }
        let rescues = self
            .workload
            .known
            .iter()
            .flat_map(|known| &known.rescue)
            .filter(|rescue| rescue.versions.contains(self.workload.version()));
        let mut folders = rescues.flat_map(|rescue| {
            rescue.folders.iter().flat_map(|pattern| self.glob(pattern)).map(move |dir| (dir, rescue))
        });
        if let Some((path, rescue)) = folders.find_map(|(dir, rescue)| Some((in_folder(&dir)?, rescue))) {
            return Some(Rescuer { path, only_if: rescue.only_if.as_deref().filter(|_| !start.launch.is_uncertain()) });
        }
        // An unknown package may preload what it or its dependencies ship, and an opaque script may put anything on the path.
        let is_reachable = |file: &File<'a>| {
            start.launch.is_uncertain()
                || self
                    .workload
                    .package
                    .filter(|_| self.workload.known.is_none())
                    .zip(image.owner(*file))
                    .is_some_and(|(package, owner)| self.may_preload(package, owner))
        };
        let copies = self.loader.files.libraries_named(name).filter_map(File::follow);
        copies.filter(|file| fits(*file)).find(is_reachable).map(|file| always(file.path()))
    }

    fn may_preload(&self, package: &'a Package<'a>, owner: &Package<'a>) -> bool {
        let (mut reached, mut next) = (vec![package], 0);
        while let Some(package) = reached.get(next) {
            let names = package
                .requires
                .iter()
                .filter_map(|line| regex!("^[A-Za-z0-9._-]+").find(line))
                .map(|name| normalize_name(name.as_str()));
            let required: Vec<_> = names
                .into_iter()
                .unique()
                .collect_vec()
                .iter()
                .filter_map(|name| self.container.distribution(name))
                .collect();
            for package in required {
                if !reached.iter().any(|known| std::ptr::eq(*known, package)) {
                    reached.push(package);
                }
            }
            next += 1;
        }
        reached.iter().any(|package| package.name == owner.name && package.root == owner.root)
    }
}
