//! Which CUDA something was built with: by its binaries, and by its labels.

use super::loaded::{Binary, Loaded};
use crate::base::{Doubt, path};
use crate::data::Data;
use crate::gpu::CudaVersion;
use crate::package::Flavour;
use crate::scan::Elf;

#[derive(Clone, Debug)]
pub struct CudaBuild {
    pub version: CudaVersion,
    /// The minor comes from the PTX version alone, and clang writes older PTX than its toolkit could.
    pub minor_is_lower_bound: bool,
    pub evidence: String,
    /// Why the version may be another.
    pub doubt: Option<Doubt>,
}

impl CudaBuild {
    pub fn new(version: CudaVersion, evidence: String) -> Self {
        Self {
            version,
            minor_is_lower_bound: false,
            evidence,
            doubt: None,
        }
    }

    /// The CUDA of what has been loaded so far.
    pub fn of(loaded: &Loaded<'_>, data: &Data) -> Option<Self> {
        let mut binaries = loaded.binaries(data);
        binaries.sort_by_key(|binary| std::cmp::Reverse(binary.elf.gpu_code.containers()));
        if loaded.known.is_some_and(|known| known.picks_a_build) {
            // It takes a build that the driver can run, so the oldest says what it needs.
            binaries.retain(|binary| !binary.elf.gpu_code.is_empty());
            binaries.sort_by_key(|binary| build_of_file(binary.elf, data));
        }
        let mut sources = Vec::new();
        sources.extend(
            binaries
                .iter()
                .find_map(|binary| from_linked_runtime(loaded, binary)),
        );
        if let Some(main) = binaries.first() {
            sources.extend(from_code(main.elf, &loaded.short_path(main.object), data));
        }
        if let Some(version) = loaded.labels.get("cuda").and_then(|text| text.parse().ok()) {
            sources.push(Self::new(
                version,
                format!("its own files say CUDA {version}"),
            ));
        }
        if let Some(Flavour::Cuda(version)) = loaded
            .package
            .and_then(|package| Flavour::in_text(&package.name))
        {
            sources.push(Self::new(version, format!("its name says CUDA {version}")));
        }
        // A linked library's cubins may come first, so this says least.
        if sources.is_empty()
            && let Some(main) = binaries.first()
            && let Some(version) = main.elf.cubin_release()
        {
            let name = loaded.short_path(main.object);
            sources.push(Self::new(
                version,
                format!("{name} holds machine code from CUDA {version}"),
            ));
        }
        combine(&sources)
    }
}

/// The strongest source gives the major, and the first that agrees and knows more gives the minor.
fn combine(sources: &[CudaBuild]) -> Option<CudaBuild> {
    let mut best = sources.first()?.clone();
    let agreeing = sources.iter().filter(|source| {
        source.version.major == best.version.major && source.version.minor.is_some()
    });
    if let Some(exact) = agreeing.min_by_key(|source| source.minor_is_lower_bound) {
        best.version = exact.version;
        best.minor_is_lower_bound = exact.minor_is_lower_bound;
    }
    Some(best)
}

fn from_linked_runtime(loaded: &Loaded<'_>, binary: &Binary<'_>) -> Option<CudaBuild> {
    let (name, version) = binary
        .elf
        .needed
        .iter()
        .find_map(|name| Some((name, CudaVersion::from_cudart(name)?)))?;
    let user = loaded.short_path(binary.object);
    let soname = format!("libcudart{}", &name[name.find(".so")?..]);
    let copy = loaded
        .process
        .objects
        .iter()
        .find(|object| object.name() == name || object.aliases.contains(name));
    let evidence = match copy {
        Some(copy) => format!(
            "{user} loads {soname} from {}",
            path::in_package(path::parent(&copy.real_path()))
        ),
        None => format!("{user} needs {soname}"),
    };
    Some(CudaBuild::new(version, evidence))
}

fn from_code(elf: &Elf, name: &str, data: &Data) -> Vec<CudaBuild> {
    let mut sources = Vec::new();
    if let Some(version) = elf.compiler()
        && elf.is_made_by_nvcc
    {
        sources.push(CudaBuild::new(
            version,
            format!("{name} was compiled by nvcc {version}"),
        ));
    }
    if let Some(isa) = elf.gpu_code.build_list().newest_isa()
        && let Some(writer) = data.writers_of(isa).next()
    {
        let evidence = format!(
            "{name} holds PTX {isa}, which CUDA {} writes",
            writer.version
        );
        sources.push(CudaBuild {
            minor_is_lower_bound: true,
            ..CudaBuild::new(writer.version, evidence)
        });
    }
    sources
}

/// The CUDA version that one file shows by itself.
pub fn build_of_file(elf: &Elf, data: &Data) -> Option<CudaVersion> {
    let cudart = elf
        .soname
        .iter()
        .chain(&elf.needed)
        .find_map(|name| CudaVersion::from_cudart(name));
    let mut sources = Vec::from_iter(cudart.map(|version| CudaBuild::new(version, String::new())));
    sources.extend(from_code(elf, "", data));
    combine(&sources).map(|build| build.version)
}
