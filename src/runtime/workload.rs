//! One thing that the container can run, and all that it loads.

use std::collections::BTreeMap;
use std::fmt;

use super::{CudaBuild, Fault, LIBCUDA, Object, Problem, Process};
use crate::base::path;
use crate::cuda::CodeSet;
use crate::data::{Data, Framework, Judged, Need};
use crate::image::{File, Origin, Package};
use crate::scan::Elf;

#[derive(Default)]
pub struct Workload<'a> {
    /// A package's name, or a program's.
    pub name: String,
    /// `None` for a program.
    pub package: Option<&'a Package<'a>>,
    pub known: Option<&'a Framework>,
    pub origin: Origin,
    /// The names of the known packages that it imports first.
    pub hosts: Vec<&'a str>,
    pub process: Process<'a>,
    /// The objects before this one belong to Python or to its hosts.
    pub first_own: usize,
    pub failures: Vec<Failure<'a>>,
    /// What its own files say about it, by the names that its data gives.
    pub labels: BTreeMap<&'a str, String>,
    pub uses_cuda: bool,
    pub cuda: Option<CudaBuild>,
    /// The targets of a wheel that is known only by its name and version.
    pub declared_code: Option<&'a CodeSet>,
    /// Its files were loaded, or its kind is known from its name: so finding no CUDA means that there is none.
    pub examined: bool,
    pub other_vendor: bool,
    /// An extension module that it needs, built for another version of Python.
    pub for_other_python: Option<File<'a>>,
}

pub struct Failure<'a> {
    pub problem: Problem<'a>,
    pub need: Need,
    /// The library is there after all, but only if the user's code does this.
    pub unless: Option<&'a str>,
}

impl Failure<'_> {
    pub fn is_about_driver(&self, data: &Data) -> bool {
        matches!(&self.problem.fault, Fault::Missing(name) if data.driver_capability(name).is_some())
    }
}

/// The GPU code that stands for a workload.
pub struct Kernels<'a> {
    pub code: CodeSet,
    pub file: Option<File<'a>>,
}

impl<'a> Workload<'a> {
    /// The objects that it brought into the process.
    pub fn own(&self) -> impl Iterator<Item = (usize, &Object<'a>)> {
        self.process.objects.iter().enumerate().skip(self.first_own)
    }

    /// Its own code: neither NVIDIA's libraries nor the driver.
    pub fn binaries(&self, data: &Data) -> impl Iterator<Item = (usize, File<'a>, &'a Elf)> {
        let is_own = move |name: &str| {
            !data.libraries.cuda.matches(path::library_stem(name)) && data.driver_capability(name).is_none()
        };
        self.own()
            .filter(move |(_, object)| is_own(object.name()))
            .filter_map(|(index, object)| Some((index, object.file?, object.elf()?)))
    }

    /// The libraries that it cannot do its GPU work without, and does not find.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        self.failures.iter().filter(|failure| failure.need <= Need::Gpu).filter_map(|failure| {
            match &failure.problem.fault {
                Fault::Missing(name) => Some(name.as_str()),
                _ => None,
            }
        })
    }

    /// The `libcuda` that it gets.
    pub fn driver(&self) -> Option<&Object<'a>> {
        self.process
            .objects
            .iter()
            .find(|object| object.name() == LIBCUDA || object.aliases.iter().any(|alias| alias == LIBCUDA))
    }

    pub fn judged(&self) -> Judged {
        self.known.map_or(if self.package.is_none() { Judged::Any } else { Judged::Extension }, |known| known.kernels)
    }

    /// A framework is judged by its build list. Anything else may pick a kernel for the GPU, so any fit counts.
    pub fn kernels(&self, data: &Data) -> Option<Kernels<'a>> {
        if let Some(code) = self.declared_code {
            return Some(Kernels { code: code.clone(), file: None });
        }
        let with_code = || self.binaries(data).filter(|(.., elf)| !elf.gpu_code.is_empty());
        let (_, file, main) = with_code().max_by_key(|(.., elf)| elf.gpu_code.containers())?;
        let code = match self.judged() {
            Judged::BuildList => main.gpu_code.build_list(),
            _ => CodeSet::new(with_code().flat_map(|(.., elf)| elf.gpu_code.intended().0).collect()),
        };
        Some(Kernels { code, file: Some(file) })
    }

    /// Whether the data knows it, or the container starts it: so that its failure is the container's.
    pub fn is_vouched_for(&self) -> bool {
        self.known.is_some() || self.package.is_none()
    }

    pub fn version(&self) -> Option<&'a str> {
        self.package?.version.as_deref()
    }

    pub fn short_path(&self, object: usize) -> String {
        path::in_package(&self.process.objects[object].real_path()).to_owned()
    }

    /// How an object came to be loaded, outermost first: `_C.so -> libtorch.so -> libcudart.so.10.1`.
    pub fn chain(&self, object: usize) -> String {
        let line = self.process.ancestry(object).filter(|index| *index > 0 || self.package.is_none() || object == 0);
        let mut names: Vec<&str> = line.map(|index| path::name(&self.process.objects[index].path)).collect();
        names.reverse();
        names.join(" -> ")
    }
}

impl fmt::Display for Workload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.package {
            Some(package) => package.fmt(f),
            None => f.write_str(&self.name),
        }
    }
}
