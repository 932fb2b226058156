//! Which CUDA something was built with: by its binaries, and by its labels.

use super::Workload;
use crate::base::{path, regex};
use crate::cuda::CudaVersion;
use crate::data::Data;
use crate::image::Package;
use crate::scan::Elf;

#[derive(Clone, Debug)]
pub struct CudaBuild {
    pub version: CudaVersion,
    /// The minor comes from the PTX version alone, and clang writes older PTX than its toolkit could.
    pub minor_is_lower_bound: bool,
    /// It rests on a guess or an unconfirmed fact, so it can raise no error.
    pub is_guess: bool,
    pub evidence: String,
}

impl CudaBuild {
    pub fn new(version: CudaVersion, evidence: String) -> Self {
        Self { version, minor_is_lower_bound: false, is_guess: false, evidence }
    }
}

/// What a package's version, address or build string says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Cuda(CudaVersion),
    Cpu,
    OtherVendor,
}

impl Flavour {
    /// Reads `+cu118`, `/whl/cu91/`, `cuda101py36`, `py3.9_cuda11.7_cudnn8`, `cupy-cuda12x`, `+cpu` or `rocm6.2`.
    pub fn in_text(text: &str) -> Option<Self> {
        if regex!(r"(?:^|[/+_. -])(?:rocm|xpu)").is_match(text) {
            return Some(Self::OtherVendor);
        }
        let cuda =
            regex!(r"(?:^|[/+_. -])cu(?:da)?([0-9]{1,2}\.[0-9]|[0-9]{2}x|[0-9]{2,3})(?:[^0-9]|$)").captures(text);
        let cuda = cuda.and_then(|found| CudaVersion::from_label(&found[1])).map(Self::Cuda);
        cuda.or(regex!(r"(?:^|[/+_. *-])cpu(?:[^a-z]|only|$)").is_match(text).then_some(Self::Cpu))
    }

    /// By the first of a package's labels that says anything; gives that label too.
    pub fn of(package: &Package<'_>) -> Option<(Self, String)> {
        let local = package.version.as_ref().and_then(|version| version.find('+').map(|plus| &version[plus..]));
        let labels = [local, package.build.as_deref(), package.url.as_deref(), Some(&package.name)];
        labels.into_iter().flatten().find_map(|label| Some((Self::in_text(label)?, label.to_owned())))
    }
}

/// The strongest source gives the major, and the first that agrees and knows more gives the minor.
fn combine(sources: Vec<CudaBuild>) -> Option<CudaBuild> {
    let mut best = sources.first()?.clone();
    let agreeing =
        sources.iter().filter(|source| source.version.major == best.version.major && source.version.minor.is_some());
    if let Some(exact) = agreeing.min_by_key(|source| source.minor_is_lower_bound) {
        (best.version, best.minor_is_lower_bound) = (exact.version, exact.minor_is_lower_bound);
    }
    Some(best)
}

fn from_code(elf: &Elf, name: &str, data: &Data) -> Vec<CudaBuild> {
    let compiler = elf.compiler().filter(|_| !elf.gpu_code.is_empty());
    let compiler = compiler.map(|version| CudaBuild::new(version, format!("{name} was compiled by nvcc {version}")));
    let ptx = elf.gpu_code.build_list().newest_isa().and_then(|isa| {
        let version = data.writers_of(isa).next()?.version;
        Some(CudaBuild {
            minor_is_lower_bound: true,
            ..CudaBuild::new(version, format!("{name} holds PTX {isa}, which CUDA {version} writes"))
        })
    });
    compiler.into_iter().chain(ptx).collect()
}

/// The CUDA version that one file shows by itself.
pub fn build_of_file(elf: &Elf, data: &Data) -> Option<CudaVersion> {
    let cudart = elf.soname.iter().chain(&elf.needed).find_map(|name| CudaVersion::from_cudart(name));
    let sources =
        cudart.map(|version| CudaBuild::new(version, String::new())).into_iter().chain(from_code(elf, "", data));
    combine(sources.collect()).map(|build| build.version)
}

/// The CUDA version of what a workload has loaded so far.
pub fn build_of(workload: &Workload<'_>, data: &Data) -> Option<CudaBuild> {
    let mut binaries: Vec<_> = workload.binaries(data).collect();
    binaries.sort_by_key(|(.., elf)| std::cmp::Reverse(elf.gpu_code.containers()));
    let linked = binaries.iter().find_map(|(index, _, elf)| {
        let (name, version) = elf.needed.iter().find_map(|name| Some((name, CudaVersion::from_cudart(name)?)))?;
        let copy =
            workload.process.objects.iter().find(|object| object.name() == name || object.aliases.contains(name));
        let place = copy
            .map(|object| format!(" from {}", path::in_package(path::parent(&object.real_path()))))
            .unwrap_or_default();
        let soname = format!("libcudart{}", name.find(".so").map_or("", |at| &name[at..]));
        let verb = if copy.is_some() { "loads" } else { "needs" };
        Some(CudaBuild::new(version, format!("{} {verb} {soname}{place}", workload.short_path(*index))))
    });
    let code =
        binaries.first().map(|(index, _, elf)| from_code(elf, &workload.short_path(*index), data)).unwrap_or_default();
    let label = workload.labels.get("cuda").and_then(|text| text.parse().ok());
    let label = label.map(|version| CudaBuild::new(version, format!("its own files say CUDA {version}")));
    let named = workload.package.and_then(|package| match Flavour::in_text(&package.name)? {
        Flavour::Cuda(version) => Some(CudaBuild::new(version, format!("its name says CUDA {version}"))),
        _ => None,
    });
    combine(linked.into_iter().chain(code).chain(label).chain(named).collect())
}
