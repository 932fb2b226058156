//! Workloads for packages that are known only by what an instruction asks for.

use super::{CudaBuild, Flavour, Workload};
use crate::base::regex;
use crate::build::Reach;
use crate::build::shell::UNKNOWN;
use crate::data::{Data, Framework};
use crate::image::{Image, Package};
use crate::scan::Manager;

/// Why the packages that the instructions name may not be those that the container imports.
pub fn doubt(image: &Image<'_>) -> Option<&'static str> {
    let runs = || {
        image
            .instructions
            .iter()
            .filter(|it| it.keyword == "RUN" && it.reach > Reach::Nothing)
            .map(|it| it.text.as_str())
    };
    let environments = runs().map(|text| {
        regex!(r"(-m|uv) +venv\b|\bvirtualenv +[^&;]*/|(conda|mamba) +(env +)?create").find_iter(text).count()
    });
    match () {
        () if image.files.is_some() => None,
        () if environments.sum::<usize>() > 1 => {
            Some("the build makes several Python environments, whose packages are taken together")
        }
        () if runs().any(|text| regex!(r"\b(uv +sync|(poetry|pdm|pipenv|pixi) +(install|sync))\b").is_match(text)) => {
            Some("what the build installs from a lock file is not known")
        }
        () => None,
    }
}

/// The table of wheels covers amd64 only.
pub fn workloads<'a>(packages: &[&'a Package<'a>], is_amd64: bool, data: &'a Data) -> Vec<Workload<'a>> {
    let mut workloads: Vec<Workload<'a>> = Vec::new();
    for package in packages.iter().rev() {
        let is_new =
            |known: &&Framework| !workloads.iter().any(|other| other.known.is_some_and(|it| it.name == known.name));
        if let Some(known) = data.framework_of(&package.name).filter(is_new) {
            workloads.insert(0, workload(package, known, packages, is_amd64));
        }
    }
    workloads
}

fn workload<'a>(
    package: &'a Package<'a>,
    known: &'a Framework,
    others: &[&'a Package<'a>],
    is_amd64: bool,
) -> Workload<'a> {
    let mut workload = Workload {
        name: package.name.clone(),
        package: Some(package),
        known: Some(known),
        origin: package.origin.clone(),
        ..Workload::default()
    };
    workload.hosts = known.imports.iter().map(String::as_str).collect();
    let (name, version) = (package.name.as_str(), package.version.as_deref());
    let has_wheels = package.manager == Manager::Pip && is_amd64;
    // An index may lack the package, so it counts only for packages that are published in several flavours.
    let labelled =
        Flavour::of(package).filter(|(_, label)| known.has_flavours() || Some(label) != package.url.as_ref());
    let by_extra = || package.extras.iter().find_map(|extra| Some((Flavour::in_text(extra)?, format!("[{extra}]"))));
    let by_plugin =
        || others.iter().filter(|other| known.same_release.matches(&other.name)).find_map(|plugin| Flavour::of(plugin));

    // A wheel's own address, or an index that may hold another flavour of it.
    let is_from_elsewhere = package.url.as_ref().is_some_and(|url| {
        known.has_flavours() || [".whl", "git+", "cuda"].iter().any(|part| url.contains(part)) || url.contains(UNKNOWN)
    });
    match labelled.or_else(by_extra).or_else(by_plugin) {
        Some((Flavour::OtherVendor, _)) => workload.other_vendor = true,
        Some((Flavour::Cpu, _)) => workload.examined = true,
        Some((Flavour::Cuda(cuda), label)) => {
            let wheel = known
                .wheels_of(name, version)
                .into_iter()
                .find(|wheel| has_wheels && !wheel.unconfirmed && wheel.cuda == Some(cuda));
            workload.declared_code = wheel.and_then(|wheel| wheel.code.as_ref());
            workload.cuda = Some(CudaBuild::new(cuda, format!("it is asked for as {label}")));
        }
        None if is_from_elsewhere || package.extras.iter().any(|extra| extra.starts_with("cuda") || extra == "tpu") => {
        }
        None => {
            if let Some(wheel) = known.default_wheel(name, version).filter(|_| has_wheels) {
                workload.examined = true;
                workload.declared_code = wheel.code.as_ref();
                let build = |version| CudaBuild {
                    is_guess: wheel.unconfirmed,
                    ..CudaBuild::new(version, format!("its default wheel is built with CUDA {version}"))
                };
                workload.cuda = wheel.cuda.map(build);
            }
        }
    }
    // With no pin there is no version to judge, but a package that is always built for CUDA still needs the driver.
    let always_cuda = !workload.examined && !workload.other_vendor && has_wheels && !is_from_elsewhere;
    workload.uses_cuda =
        workload.cuda.is_some() || (always_cuda && known.wheels.iter().any(|wheel| wheel.cuda.is_some()));
    workload
}
