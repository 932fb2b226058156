//! Starts the entry program and imports each package, in the model, one process each.

mod dependents;
mod extensions;
mod opener;
mod rescue;
mod steps;

use std::collections::BTreeMap;

use tracing::debug;

use self::dependents::Dependents;
use self::opener::Opener;
use super::container::Container;
use super::cuda_build::CudaBuild;
use super::loaded::{LoadFailure, Loaded};
use super::loader::{Loader, Process};
use crate::data::{Framework, Label, Need};
use crate::image::{File, Package};

/// The entry program, and each importable package that is known or has native code.
pub fn load_all<'a>(container: &Container<'a>, loader: &Loader<'a>) -> Vec<Loaded<'a>> {
    let mut importer = Importer {
        container,
        loader,
        dependents: Dependents::new(&container.distributions),
        python: Process::default(),
        done: Vec::new(),
        known: BTreeMap::new(),
    };
    importer.import_packages();
    importer.start_programs();
    importer.done
}

struct Importer<'c, 'a> {
    container: &'c Container<'a>,
    loader: &'c Loader<'a>,
    dependents: Dependents<'c, 'a>,
    /// Python as it is before any import.
    python: Process<'a>,
    done: Vec<Loaded<'a>>,
    /// Each known package's place in `done`; `None` while it is being imported, which ends any cycle in the data.
    known: BTreeMap<&'a str, Option<usize>>,
}

impl<'a> Importer<'_, 'a> {
    fn import_packages(&mut self) {
        let Container {
            python: Some(python),
            data,
            distributions,
            ..
        } = self.container
        else {
            return;
        };
        let interpreter = self.start(python.executable);
        self.python = interpreter.process.clone();
        if python.executable.is_some() {
            self.done.push(interpreter);
        }
        for known in &data.frameworks {
            self.import_known(known);
        }
        for package in distributions.imported() {
            if !data
                .frameworks
                .iter()
                .any(|known| known.includes(&package.name))
            {
                self.import_unknown(package);
            }
        }
    }

    fn start_programs(&mut self) {
        let Container { launch, data, .. } = self.container;
        if let Some(program) = &launch.program
            && !launch.is_python()
        {
            self.done.push(self.start(Some(program.file)));
        }
        // A server's image often starts only a shell, and leaves the command to the pod.
        let is_server = |loaded: &Loaded<'_>| loaded.known.is_some() && loaded.package.is_none();
        if self
            .done
            .iter()
            .any(|loaded| loaded.uses_cuda || is_server(loaded))
        {
            return;
        }
        let mut servers = data.frameworks.iter().flat_map(|known| &known.programs.0);
        if let Some(server) = servers.find_map(|name| launch.which(name, self.loader.files)) {
            self.done.push(self.start(Some(server.file)));
        }
    }

    fn start(&self, file: Option<File<'a>>) -> Loaded<'a> {
        let name = file.map_or("python", File::name);
        // The entry program may use another C library than Python does.
        let own_loader = self.container.loader_of(file);
        let loader = own_loader.as_ref().unwrap_or(self.loader);
        let (process, problems) = loader.start(file, &self.container.launch.preloads(loader.files));
        let mut loaded = Loaded {
            name: name.into(),
            known: self
                .container
                .data
                .frameworks
                .iter()
                .find(|known| known.programs.matches(name)),
            origin: file.map(File::origin).unwrap_or_default(),
            process,
            is_examined: true,
            ..Loaded::default()
        };
        let mut opener = Opener {
            loader,
            ..self.opener(&mut loaded)
        };
        for problem in problems {
            let doubt = match opener.rescuer(&problem) {
                None => None,
                Some(rescuer) if rescuer.doubt.is_some() => rescuer.doubt,
                Some(_) => continue,
            };
            opener.loaded.failures.push(LoadFailure {
                problem,
                need: Need::Import,
                doubt,
            });
        }
        steps::run(&mut opener);
        opener.open_driver();
        loaded
    }

    fn opener<'o>(&'o self, loaded: &'o mut Loaded<'a>) -> Opener<'o, 'a> {
        Opener {
            container: self.container,
            loader: self.loader,
            dependents: &self.dependents,
            loaded,
        }
    }

    /// Of rivals that write the same folder, the one whose files are still there is what gets imported.
    fn distribution_of(&self, known: &Framework) -> Option<&'a Package<'a>> {
        let all = self.container.distributions.all();
        let candidates: Vec<_> = all
            .filter(|package| known.distributions.matches(&package.name))
            .collect();
        let rivals = candidates
            .iter()
            .copied()
            .filter(|package| package.root == candidates[0].root);
        rivals.min_by_key(|package| package.files().count() - package.intact_files().count())
    }

    fn import_known(&mut self, known: &'a Framework) {
        if self.known.contains_key(known.name.as_str()) {
            return;
        }
        self.known.insert(&known.name, None);
        let Some(package) = self.distribution_of(known) else {
            return;
        };
        for host in known
            .imports
            .iter()
            .filter_map(|name| self.container.data.framework(name))
        {
            self.import_known(host);
        }
        debug!(
            "importing {package}, which the data knows as {}",
            known.name
        );
        let mut loaded = self.begin(package, known.imports.iter().map(String::as_str).collect());
        loaded.known = Some(known);
        for (name, places) in &known.labels {
            if let Some(value) = places.iter().find_map(|label| self.read_label(label)) {
                loaded.labels.insert(name, value);
            }
        }
        // Another vendor's libraries come from the host, so their absence would be no fault.
        if !loaded.labels.contains_key("other_vendor") {
            let mut opener = self.opener(&mut loaded);
            let unmatched = steps::run(&mut opener);
            extensions::load_unlisted(&mut opener, &unmatched);
            opener.open_driver();
        }
        self.known.insert(&known.name, Some(self.done.len()));
        self.done.push(loaded);
    }

    fn import_unknown(&mut self, package: &'a Package<'a>) {
        let libraries = extensions::libraries_of(self.container, package);
        let hosts = extensions::hosts_of(&libraries, self.container.data);
        let modules = extensions::modules_among(&libraries, &hosts);
        if modules.is_empty() {
            return;
        }
        debug!("importing each extension module of {package}");
        let mut loaded = self.begin(
            package,
            hosts.iter().map(|host| host.name.as_str()).collect(),
        );
        let mut opener = self.opener(&mut loaded);
        for module in modules {
            opener.load(module, Need::Feature, opener::Visibility::Local);
        }
        opener.open_driver();
        self.done.push(loaded);
    }

    fn imported(&self, name: &str) -> Option<&Loaded<'a>> {
        let place = (*self.known.get(name)?)?;
        Some(&self.done[place])
    }

    /// A package about to be imported, into the process of the last of its hosts that is installed.
    fn begin(&self, package: &'a Package<'a>, mut hosts: Vec<&'a str>) -> Loaded<'a> {
        hosts.retain(|name| self.imported(name).is_some());
        let host = hosts.last().and_then(|name| self.imported(name));
        let process = host.map_or(&self.python, |host| &host.process).clone();
        let mut labels = BTreeMap::new();
        let host_cuda = host
            .filter(|host| host.uses_cuda)
            .and_then(|host| CudaBuild::of(host, self.container.data));
        if let Some(CudaBuild { version, .. }) = host_cuda {
            labels.insert("host_cuda", version.to_string().replace('.', ""));
            labels.insert("host_cuda_major", version.major.to_string());
        }
        Loaded {
            name: package.name.to_string(),
            package: Some(package),
            origin: package.origin.clone(),
            hosts,
            first_own: process.objects.len(),
            process,
            labels,
            ..Loaded::default()
        }
    }

    fn read_label(&self, label: &Label) -> Option<String> {
        let files = self.loader.files;
        let text = match &label.variable {
            Some(name) => self.container.launch.variable(name)?,
            None => files.text(
                self.container
                    .python
                    .as_ref()?
                    .glob(files, label.file.as_ref()?)
                    .first()?,
            )?,
        };
        label.pattern.group(text).map(str::to_owned)
    }
}
