//! Starts the entry program and imports each package, in the model, one process each.

mod steps;

use std::collections::BTreeMap;

use itertools::Itertools;

use self::steps::Run;
use super::{Container, Failure, Loader, Process, Workload};
use crate::base::path;
use crate::data::{Framework, Need};
use crate::image::{File, Package};
use crate::scan::ElfKind;

pub struct Importer<'c, 'a> {
    container: &'c Container<'a>,
    loader: &'c Loader<'a>,
    /// Python as it is before any import.
    python: Process<'a>,
    done: Vec<Workload<'a>>,
    /// Known packages whose import has begun, which ends any cycle in the data.
    begun: Vec<&'a str>,
}

impl<'c, 'a> Importer<'c, 'a> {
    pub fn new(container: &'c Container<'a>, loader: &'c Loader<'a>) -> Self {
        Self { container, loader, python: Process::default(), done: Vec::new(), begun: Vec::new() }
    }

    pub fn run(mut self) -> Vec<Workload<'a>> {
        let Container { start, python, data, distributions, .. } = self.container;
        let (launch, files) = (&start.launch, self.loader.files);
        let entry = launch.program.as_ref().map(|(_, file)| *file).filter(|_| !launch.is_python());
        if let Some(python) = python {
            let workload = self.program(python.executable);
            self.python = workload.process.clone();
            self.done.extend(python.executable.map(|_| workload));
            data.frameworks.iter().for_each(|known| self.import_known(known));
            for (index, package) in distributions.iter().enumerate() {
                let is_first = !distributions[..index].iter().any(|earlier| earlier.name == package.name);
                if is_first
                    && !data
                        .frameworks
                        .iter()
                        .any(|known| known.distributions.matches(&package.name) || known.parts.matches(&package.name))
                {
                    self.import_unknown(package);
                }
            }
        }
        let entry = entry.map(|file| self.program(Some(file)));
        self.done.extend(entry);
        // A server's image often starts only a shell, and leaves the command to the pod.
        if !self
            .done
            .iter()
            .any(|workload| workload.uses_cuda || (workload.known.is_some() && workload.package.is_none()))
        {
            let server =
                data.frameworks.iter().flat_map(|known| &known.programs.0).find_map(|name| launch.which(name, files));
            let server = server.map(|(_, file)| self.program(Some(file)));
            self.done.extend(server);
        }
        self.done
    }

    fn program(&self, file: Option<File<'a>>) -> Workload<'a> {
        let Container { start, data, injection, .. } = self.container;
        // The entry program may use another C library than Python does.
        let loader = Loader::new(self.loader.files, data, injection, &start.launch, file);
        let (process, problems) = loader.start(file, &start.launch.preloads(loader.files));
        let name = file.map_or("python", File::name);
        let mut workload = Workload {
            name: name.into(),
            known: data.frameworks.iter().find(|known| known.programs.matches(name)),
            origin: file.map(File::origin).unwrap_or_default(),
            process,
            examined: true,
            ..Workload::default()
        };
        let run = Run { container: self.container, loader: &loader, workload: &mut workload };
        let excused: Vec<bool> = problems.iter().map(|problem| run.rescuer(problem).is_some()).collect();
        let failures = problems.into_iter().zip(excused).filter(|(_, excused)| !excused);
        run.workload.failures.extend(failures.map(|(problem, _)| Failure {
            problem,
            need: Need::Import,
            unless: None,
        }));
        run.finish();
        workload
    }

    fn import_known(&mut self, known: &'a Framework) {
        let Container { distributions, data, .. } = self.container;
        // Of rivals that write the same folder, the one whose files are still there is what gets imported.
        let candidates: Vec<_> =
            distributions.iter().copied().filter(|package| known.distributions.matches(&package.name)).collect();
        let rivals = candidates.iter().filter(|package| package.root == candidates[0].root);
        let Some(package) = rivals.min_by_key(|package| package.files().count() - package.intact_files().count())
        else {
            return;
        };
        if self.begun.contains(&known.name.as_str()) {
            return;
        }
        self.begun.push(&known.name);
        known.imports.iter().filter_map(|name| data.framework(name)).for_each(|host| self.import_known(host));
        let mut workload = self.begin(package, known.imports.iter().map(String::as_str).collect());
        workload.known = Some(known);
        workload.labels.extend(self.labels(known));
        workload.other_vendor = workload.labels.contains_key("other_vendor")
            || distributions.iter().any(|it| known.other_vendors.matches(&it.name));
        if !workload.other_vendor {
            Run { container: self.container, loader: self.loader, workload: &mut workload }.finish();
        }
        self.done.push(workload);
    }

    fn import_unknown(&mut self, package: &'a Package<'a>) {
        let Container { python: Some(python), data, image, .. } = self.container else { return };
        // conda lists the files of a distribution that has no list of its own.
        let listed = image.conda_twin(package).filter(|_| package.listed.is_empty()).unwrap_or(package);
        let libraries: Vec<File<'a>> = listed
            .intact_files()
            .filter(|file| path::is_library(file.name()) && python.can_import(file.name()))
            .collect();
        let links_to = |known: &Framework, file: &File<'a>| {
            known
                .exports
                .as_ref()
                .zip(file.elf())
                .is_some_and(|(exports, elf)| elf.needed.iter().any(|name| exports.libraries.matches(name)))
        };
        let hosts: Vec<&Framework> =
            data.frameworks.iter().filter(|known| libraries.iter().any(|file| links_to(known, file))).collect();
        // A library of operators is loaded by its host, not imported.
        let is_module = |file: &&File<'a>| {
            file.elf().is_some_and(|elf| elf.kind == ElfKind::PythonModule)
                || hosts.iter().any(|host| links_to(host, file))
        };
        let is_damaged = |file: &&File<'a>| {
            file.unread().is_some() && (file.name().contains(".cpython-") || file.name().contains(".abi3."))
        };
        let modules = libraries.iter().filter(|file| is_module(file) || is_damaged(file)).unique().collect_vec();
        if modules.is_empty() {
            return;
        }
        let mut workload = self.begin(package, hosts.iter().map(|host| host.name.as_str()).collect());
        let mut run = Run { container: self.container, loader: self.loader, workload: &mut workload };
        modules.into_iter().for_each(|module| run.load(&module.path(), Need::Feature, false));
        run.finish();
        self.done.push(workload);
    }

    /// A workload that starts from the process of the last of its hosts that is installed.
    fn begin(&self, package: &'a Package<'a>, mut hosts: Vec<&'a str>) -> Workload<'a> {
        let find = |name: &str| self.done.iter().find(|done| done.known.is_some_and(|known| known.name == name));
        hosts.retain(|name| find(name).is_some());
        let host = hosts.last().and_then(|name| find(name));
        let process = host.map_or(&self.python, |host| &host.process).clone();
        let cuda = host.and_then(|host| host.cuda.as_ref()).map(|cuda| cuda.version);
        let labels = cuda
            .iter()
            .flat_map(|cuda| {
                [("host_cuda", cuda.to_string().replace('.', "")), ("host_cuda_major", cuda.major.to_string())]
            })
            .collect();
        let (name, origin, first_own) = (package.name.clone(), package.origin.clone(), process.objects.len());
        Workload { name, package: Some(package), origin, hosts, process, first_own, labels, ..Workload::default() }
    }

    fn labels(&self, known: &'a Framework) -> BTreeMap<&'a str, String> {
        let Container { python, start, .. } = self.container;
        let files = self.loader.files;
        let read = |label: &crate::data::Label| {
            let in_file = || files.text(python.as_ref()?.glob(files, label.file.as_ref()?).first()?);
            let text = label.variable.as_ref().map_or_else(in_file, |name| start.launch.variable(name))?;
            label.pattern.group(text).map(str::to_owned)
        };
        known.labels.iter().filter_map(|(name, places)| Some((name.as_str(), places.iter().find_map(read)?))).collect()
    }
}
