//! The image holds a driver of its own, which belongs to the host.

use itertools::Itertools;

use crate::base::{list, path, regex};
use crate::build::Invocation;
use crate::data::SystemKind;
use crate::finding::{Findings, Severity};
use crate::image::{File, FileTree, Origin, Package};
use crate::runtime::{Container, DriverFile, LIBCUDA};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    match container.image.files {
        Some(files) => in_files(container, files, findings),
        None => in_instructions(container, findings),
    }
}

fn in_files<'a>(container: &Container<'a>, files: &'a FileTree<'a>, findings: &mut Findings) {
    let named = [LIBCUDA, "libnvidia-ml.so.1"]
        .into_iter()
        .flat_map(|name| files.libraries_named(name))
        .filter_map(File::follow);
    let real = named.filter(|file| DriverFile::of(*file) == Some(DriverFile::Real)).unique().collect_vec();
    let is_driver = |package: &&Package<'a>| container.data.is_kind(&package.name, SystemKind::Driver);
    let packages: Vec<_> =
        container.image.system_packages().filter(is_driver).filter(|it| it.intact_files().next().is_some()).collect();
    let Some(origin) =
        real.first().map(|file| file.origin()).or(packages.first().map(|package| package.origin.clone()))
    else {
        return;
    };

    let in_system_folder = |file: &File<'a>| {
        ["/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|dir| path::below(&file.path(), dir).is_some())
    };
    let is_loaded = |file: &File<'a>| {
        container.workloads.iter().flat_map(|it| &it.process.objects).any(|object| object.file == Some(*file))
    };
    let collides = !packages.is_empty() || real.iter().any(|file| in_system_folder(file) || is_loaded(file));
    let what = if packages.is_empty() { list(real.iter().map(|file| file.name())) } else { list(&packages) };
    let finding = findings.add("driver", format!("the image holds an NVIDIA driver of its own: {what}"));
    finding.at(origin).and(real.iter().take(4).map(|file| format!("{} is a real driver library", file.path())));
    finding.because(
        "the host's driver is mounted at start, and its libraries must match the host's kernel module exactly",
    );
    if let Some(package) = packages.first() {
        finding.package(&package.name);
    }
    if !collides {
        finding.at_most(Severity::Warning).because("nothing loads this copy as the image stands");
    }
}

fn in_instructions(container: &Container<'_>, findings: &mut Findings) {
    let is = |package: &Package<'_>, kind| container.data.is_kind(&package.name, kind);
    let packages: Vec<_> = container
        .image
        .system_packages()
        .filter(|it| is(it, SystemKind::Driver) || is(it, SystemKind::PullsDriver))
        .collect();
    for together in packages.chunk_by(|a, b| a.origin.instruction == b.origin.instruction) {
        let (first, names) = (together[0], list(together.iter().map(|package| &package.name)));
        let finding = findings.add(&first.name, format!("installing {names} puts an NVIDIA driver in the image"));
        finding.package(&first.name).at(first.origin.clone());
        if is(first, SystemKind::PullsDriver) {
            finding.because(format!("{} depends on the driver's packages", first.name));
            finding.fix("install cuda-toolkit-X-Y or cuda-libraries-X-Y, which leave the driver out, or start from a CUDA base image");
        }
    }
    for (index, instruction) in container.image.steps() {
        if let Some(installer) = instruction.invocations().iter().find_map(driver_installer) {
            let message = format!("running {installer} puts an NVIDIA driver in the image");
            findings.add("installer", message).at(Origin::instruction(index, installer));
        }
    }
}

fn driver_installer(invocation: &Invocation) -> Option<&str> {
    let has =
        |options: &[&str]| invocation.words.iter().any(|word| options.iter().any(|option| word.starts_with(option)));
    let file = path::name(invocation.words.get(usize::from(matches!(invocation.program(), "sh" | "bash")))?);
    let installs = if regex!(r"^NVIDIA-Linux-.*\.run$").is_match(file) {
        !has(&["--extract", "-x"])
    } else {
        regex!(r"^cuda_.*linux.*\.run$").is_match(file)
            && (has(&["--driver"]) || !has(&["--toolkit", "--extract", "--tar"]))
    };
    installs.then_some(file)
}
