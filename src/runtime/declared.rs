//! Workloads for packages that are known only by what an instruction asks for.

use super::{CudaBuild, Flavour, Workload};
use crate::data::{Data, Framework, Wheel};
use crate::image::Package;
use crate::scan::Manager;

pub fn workloads<'a>(packages: &[&'a Package<'a>], data: &'a Data) -> Vec<Workload<'a>> {
    let mut workloads: Vec<Workload<'a>> = Vec::new();
    for package in packages.iter().rev() {
        let is_new =
            |known: &&Framework| !workloads.iter().any(|other| other.known.is_some_and(|it| it.name == known.name));
        if let Some(known) = data.framework_of(&package.name).filter(is_new) {
            workloads.insert(0, workload(package, known, packages));
        }
    }
    workloads
}

fn workload<'a>(package: &'a Package<'a>, known: &'a Framework, others: &[&'a Package<'a>]) -> Workload<'a> {
    let mut workload = Workload {
        name: package.name.clone(),
        package: Some(package),
        known: Some(known),
        origin: package.origin.clone(),
        ..Workload::default()
    };
    workload.hosts = known.imports.iter().map(String::as_str).collect();
    let suits = |wheel: &&Wheel| {
        wheel.distributions.as_ref().is_none_or(|names| names.matches(&package.name))
            && wheel.versions.contains(package.version.as_deref())
    };
    let wheels = || known.wheels.iter().filter(suits).filter(|_| package.manager == Manager::Pip);
    // An index may lack the package, so it counts only for packages that are published in several flavours.
    let has_flavours = known.wheels.iter().any(|wheel| wheel.index_only) || known.built_for.is_some();
    let labelled = Flavour::of(package).filter(|(_, label)| has_flavours || Some(label) != package.url.as_ref());
    let by_extra = || package.extras.iter().find_map(|extra| Some((Flavour::in_text(extra)?, format!("[{extra}]"))));
    let by_plugin =
        || others.iter().filter(|other| known.same_release.matches(&other.name)).find_map(|plugin| Flavour::of(plugin));

    match labelled.or_else(by_extra).or_else(by_plugin) {
        Some((Flavour::OtherVendor, _)) => workload.other_vendor = true,
        Some((Flavour::Cpu, _)) => workload.examined = true,
        Some((Flavour::Cuda(version), label)) => {
            let wheel = wheels().find(|wheel| wheel.cuda == Some(version));
            workload.declared_code = wheel.and_then(|wheel| wheel.code.as_ref());
            workload.cuda = Some(CudaBuild::new(version, format!("it is asked for as {label}")));
        }
        None if package.url.is_some() || package.extras.iter().any(|extra| extra.starts_with("cuda")) => {}
        None => {
            if let Some(wheel) = wheels().find(|wheel| !wheel.index_only) {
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
    let always_cuda =
        !workload.examined && !workload.other_vendor && package.manager == Manager::Pip && package.url.is_none();
    workload.uses_cuda =
        workload.cuda.is_some() || (always_cuda && known.wheels.iter().any(|wheel| wheel.cuda.is_some()));
    workload
}
