//! From the loader's failures to their causes.

use itertools::Itertools;

use crate::base::path;
use crate::finding::Severity;
use crate::image::File;
use crate::rules::python::mismatch::mismatches;
use crate::rules::stakes;
use crate::runtime::{Container, Failure, Fault, Workload};
use crate::scan::{Elf, Import};

/// A failure that costs something.
pub struct Broken<'c, 'a> {
    pub workload: &'c Workload<'a>,
    pub failure: &'c Failure<'a>,
    pub severity: Severity,
}

/// A loaded library that is not new enough.
pub struct Outdated<'c, 'a> {
    pub workload: &'c Workload<'a>,
    pub severity: Severity,
    /// The object that is let down.
    pub user: usize,
    /// `None` if no library in the image has the symbol, so that it is unknown which should.
    pub library: Option<usize>,
    pub lacks: String,
    pub symptom: String,
    /// Another copy in the image that would do.
    pub better: Option<File<'a>>,
}

/// The gravest first. The wrong build of a package fails in many ways, and that cause is reported by itself.
pub fn failures<'c, 'a>(container: &'c Container<'a>) -> Vec<Broken<'c, 'a>> {
    let mismatched = mismatches(container);
    let is_wrong_build = |workload: &&Workload<'a>| {
        mismatched.iter().any(|it| it.workload.name == workload.name && it.severity == Severity::Error)
    };
    let all = container
        .workloads
        .iter()
        .filter(|workload| !is_wrong_build(workload))
        .flat_map(|workload| workload.failures.iter().map(move |failure| (workload, failure)));
    let weighed = all.filter_map(|(workload, failure)| {
        Some(Broken { workload, failure, severity: stakes::of_failure(container, workload, failure)? })
    });
    let mut broken: Vec<_> = weighed.collect();
    broken.sort_by_key(|it| std::cmp::Reverse(it.severity));
    broken
}

/// The copies of a library that something could be made to load.
pub fn copies<'a>(container: &Container<'a>, name: &str) -> Vec<File<'a>> {
    let Some(loader) = &container.loader else { return Vec::new() };
    let is_usable = |file: &File<'a>| {
        file.elf().is_some_and(|elf| elf.machine == loader.machine)
            && !file.path().split('/').any(|folder| matches!(folder, "stubs" | "pkgs" | ".cache" | "sysroot"))
    };
    loader.files.libraries_named(name).filter_map(File::follow).filter(is_usable).unique().collect_vec()
}

/// The framework whose symbols these are, if the workload is an extension of it.
pub fn exporter<'c, 'a>(
    container: &'c Container<'a>,
    workload: &Workload<'a>,
    import: &Import<'_>,
) -> Option<&'c Workload<'a>> {
    let mut hosts = workload.hosts.iter().filter_map(|name| container.workload_of(name));
    hosts.find(|host| {
        host.known.and_then(|known| known.exports.as_ref()).is_some_and(|exports| exports.symbols.is_match(import.name))
    })
}

impl<'c, 'a> Broken<'c, 'a> {
    pub fn outdated(&self, container: &Container<'a>) -> Option<Outdated<'c, 'a>> {
        let (workload, user) = (self.workload, self.failure.problem.object);
        let objects = &workload.process.objects;
        let better = |library: usize, suffices: &dyn Fn(&Elf) -> bool| {
            copies(container, objects[library].name()).into_iter().find(|copy| copy.elf().is_some_and(suffices))
        };
        let (library, lacks, symptom, better) = match &self.failure.problem.fault {
            Fault::Version(library, version) => {
                let defines = |elf: &Elf| elf.symbols.defined_versions().any(|defined| defined == *version);
                let symptom = format!("{}: version `{version}' not found", objects[*library].name());
                (Some(*library), format!("the version {version}"), symptom, better(*library, &defines))
            }
            Fault::Undefined(imports)
                if imports.iter().all(|import| exporter(container, workload, import).is_none()) =>
            {
                let import = imports.first()?;
                let provides = |elf: &Elf| elf.symbols.provides(import);
                let needed = || workload.process.closure(&[user]).into_iter().skip(1);
                let prefixes = |index: &usize| {
                    container.data.libraries.symbol_prefixes.get(path::library_stem(objects[*index].name()))
                };
                let by_version = import.version.and_then(|version| version.file.as_ref());
                let library = (by_version
                    .and_then(|name| needed().find(|index| objects[*index].aliases.contains(name))))
                .or_else(|| needed().find(|index| better(*index, &provides).is_some()))
                .or_else(|| {
                    needed().find(|index| prefixes(index).is_some_and(|prefixes| prefixes.matches(import.name)))
                });
                // The package's Python code may load the library that has it first.
                let exists =
                    || container.image.files.is_some_and(|files| files.scanned().filter_map(File::elf).any(provides));
                if library.is_none() && (!workload.is_vouched_for() || exists()) {
                    return None;
                }
                let (lacks, symptom) =
                    (format!("the symbol {}", import.name), format!("undefined symbol: {}", import.name));
                (library, lacks, symptom, library.and_then(|library| better(library, &provides)))
            }
            _ => return None,
        };
        let is_driver =
            library.is_some_and(|library| container.data.driver_capability(objects[library].name()).is_some());
        (!is_driver).then_some(Outdated { workload, severity: self.severity, user, library, lacks, symptom, better })
    }
}
