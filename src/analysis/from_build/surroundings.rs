//! What a build does around its packages, and that may keep them from finding their GPU libraries.
//!
//! Only the built image would show the result, so each of these is a doubt.

use crate::analysis::{Analysis, GpuSupport, Workload};
use crate::base::{Doubt, regex};
use crate::gpu::CudaVersion;
use crate::image::Image;
use crate::install::{Contents, Invocation, Request};
use crate::package::Requirement;
use crate::scan::Manager;

const BUILD_IT: &str = "lint the built image";

pub fn doubts(analysis: &Analysis<'_>, contents: &Contents) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for workload in &analysis.workloads {
        doubts.extend(off_the_path(workload, analysis, contents));
        doubts.extend(without_toolkit(workload, analysis, contents));
        doubts.extend(on_other_toolkit(workload, analysis, contents));
        doubts.extend(unlike_host(workload, analysis));
        doubts.extend(turned_off(workload, analysis));
        doubts.extend(left_behind(workload, analysis));
    }
    if analysis
        .workloads
        .iter()
        .any(|workload| workload.package.is_some() && workload.is_gpu_work())
    {
        doubts.extend(deletion(analysis.container.image));
        doubts.extend(super::out_of_reach::doubts(analysis, contents));
    }
    if analysis.has_gpu_work() {
        doubts.extend(super::user::never_made(analysis, contents));
    }
    doubts
}

pub fn commands<'a>(image: &Image<'a>) -> impl Iterator<Item = &'a Invocation> + use<'a> {
    image.steps().flat_map(|(_, step)| step.invocations())
}

pub fn says(command: &Invocation, pattern: &regex::Regex) -> bool {
    command.words.iter().any(|word| pattern.is_match(word))
}

/// A program that puts files of unknown names among the system's libraries, as one does with a cuDNN that was downloaded.
pub fn unpacker<'a>(image: &Image<'a>) -> Option<&'a str> {
    let unpacks = |command: &&Invocation| match command.program() {
        // A keyring only adds a repository, whose packages are then named.
        "dpkg" | "rpm" | "apt" | "apt-get" | "yum" | "dnf" => {
            says(command, regex!(r"\.(deb|rpm)$")) && !says(command, regex!("keyring|-repo-"))
        }
        "tar" | "unzip" | "cp" | "mv" | "rsync" => says(
            command,
            regex!(r"^/usr/local/cuda|^/usr/(local/)?lib(64|/\w+-linux-gnu)?/?$"),
        ),
        _ => false,
    };
    commands(image).find(unpacks).map(Invocation::program)
}

/// Builds delete much to save room. Headers, static libraries, tests, stubs and compat drivers are not missed.
fn deletion(image: &Image<'_>) -> Option<Doubt> {
    let gpu_files = regex!(
        r"-packages/(nvidia(/\w+(/lib)?)?|torch(/lib)?)/?\*?$|^/usr/local/cuda[-.0-9]*(/lib64)?/?\*?$|(^|/)lib(cu(dnn|blas|dart|fft|rand|solver|sparse)|nccl|nvrtc|torch)[^/]*$"
    );
    for command in commands(image) {
        let deletes = command.program() == "rm"
            || (command.program() == "find" && says(command, regex!("^(-delete|rm)$")));
        let is_spared = command.program() == "find"
            && says(command, regex!(r"\.(a|h|py[co])$|__pycache__|^tests?$"));
        // `/usr/local/cuda` is a link, which a build may delete in order to point it elsewhere.
        let is_lost = |word: &&String| {
            gpu_files.is_match(word) && !regex!(r"\.a$|_static|^/usr/local/cuda$").is_match(word)
        };
        if deletes
            && !is_spared
            && let Some(word) = command.words.iter().find(is_lost)
        {
            let why = format!("the build deletes {word}, which a GPU package may need");
            return Some(Doubt::new(word, why, BUILD_IT));
        }
    }
    None
}

/// NVIDIA's wheels put their libraries where the loader does not look, unless a framework has loaded them already.
fn off_the_path(
    workload: &Workload<'_>,
    analysis: &Analysis<'_>,
    contents: &Contents,
) -> Option<Doubt> {
    let container = &analysis.container;
    let known = workload
        .known
        .filter(|known| container.data.wheel_table(known).needs_library_path)?;
    let major = workload.known_cuda()?.version.major;
    let has_host = known
        .imports
        .iter()
        .any(|host| analysis.place_of(host).is_some());
    let has_toolkit = contents
        .base
        .toolkit
        .or(container.toolkit())
        .is_some_and(|cuda| cuda.major == major);
    let wheel = container
        .distributions
        .get(&format!("nvidia-cublas-cu{major}"))?
        .declared?;
    if has_host
        || has_toolkit
        || !analysis.target.is_given()
        || container.launch.doubt_about(&["LD_LIBRARY_PATH"]).is_some()
    {
        return None;
    }
    let leads_there = |folder: &String| {
        let python = regex!(r"python3\.([0-9]+)")
            .captures(folder)
            .and_then(|found| found[1].parse().ok());
        folder.contains("nvidia/cublas") && python.is_none_or(|minor| wheel.pythons.has(minor))
    };
    let is_listed = container
        .launch
        .library_path()
        .iter()
        .chain(&contents.listed_folders)
        .any(leads_there);
    let why = format!(
        "{workload} may not find cuBLAS, since the library path does not lead into NVIDIA's wheel"
    );
    (!is_listed).then(|| {
        Doubt::new(
            &workload.name,
            why,
            "add its folder nvidia/cublas/lib to LD_LIBRARY_PATH, or lint the built image",
        )
    })
}

/// An extra such as `jax[cuda12-local]` leaves the CUDA libraries to the system.
fn without_toolkit(
    workload: &Workload<'_>,
    analysis: &Analysis<'_>,
    contents: &Contents,
) -> Option<Doubt> {
    let extra = workload
        .package?
        .declared?
        .extras
        .iter()
        .find(|extra| regex!("^cuda.*local$").is_match(extra))?;
    let mut packages = analysis.container.image.packages.iter();
    let has_cuda = contents.base.toolkit.is_some()
        || packages.any(|package| {
            package.name.contains("cublas")
                || (package.manager != Manager::Pip && package.name.contains("cuda"))
        });
    let why = format!(
        "{}[{extra}] needs the system's CUDA, and nothing is seen to install that",
        workload.name
    );
    (!has_cuda).then(|| Doubt::new(&workload.name, why, BUILD_IT))
}

/// A wheel that leaves CUDA's libraries to the system asks for other names than those of the toolkit that conda installs.
fn on_other_toolkit(
    workload: &Workload<'_>,
    analysis: &Analysis<'_>,
    contents: &Contents,
) -> Option<Doubt> {
    let data = analysis.container.data;
    workload
        .known
        .filter(|known| data.wheel_table(known).system_cuda)?;
    workload
        .package
        .filter(|package| package.manager == Manager::Pip)?;
    let needed = data.main_libraries(workload.known_cuda()?.version);
    let packages = analysis.container.image.packages.iter();
    let of_conda = packages
        .filter(|package| package.manager == Manager::Conda && package.name == "cudatoolkit");
    let releases: Vec<CudaVersion> = of_conda
        .filter_map(|package| package.version.as_ref()?.as_str().parse().ok())
        .collect();
    let other = releases.first()?;
    let mut all = releases.iter().chain(&contents.base.toolkit);
    let why = format!(
        "{workload} may not find its libraries, since those of CUDA {other} have other names"
    );
    all.all(|release| data.main_libraries(*release) != needed)
        .then(|| Doubt::new(&workload.name, why, BUILD_IT))
}

/// A package that the build leaves open may be a release that turns its framework off, as transformers does an old torch.
fn turned_off(workload: &Workload<'_>, analysis: &Analysis<'_>) -> Option<Doubt> {
    let container = &analysis.container;
    for row in &container.data.turns_off {
        let needs = Requirement::parse(&row.needs)?;
        if needs.name != workload.name.as_str() || !needs.excludes(workload.version()) {
            continue;
        }
        let Some(user) = container.distributions.get(&row.package) else {
            continue;
        };
        let installed = user.declared.filter(|installed| !installed.is_in_base)?;
        let asked = Request::python(&installed.word, container.cpu(), &[])?;
        let refusing = Request::ranged(&row.package, &format!(">={}", row.from));
        // An old Python does not get that release.
        let newest_python = installed.pythons.minors().next_back()?;
        let too_new = container
            .data
            .first_too_new_for(&row.package, newest_python);
        let suits_python = too_new.is_none_or(|first| {
            Request::ranged(&row.package, &format!("<{first}")).overlaps(&refusing)
        });
        // An old release of a package that brings it may hold it back.
        let may_be_late = if asked.name == row.package {
            asked.overlaps(&refusing)
        } else {
            asked.is_open()
        };
        if may_be_late && suits_python {
            let why = format!(
                "the build may get {} {} or later, which turns off {workload} since it needs {needs}",
                row.package, row.from
            );
            let next = format!("ask for {}<{}, or for {needs}", row.package, row.from);
            return Some(Doubt::new(&row.package, why, next));
        }
    }
    None
}

/// The build has moved a framework away from its base image's companion, which another package then imports.
fn left_behind(host: &Workload<'_>, analysis: &Analysis<'_>) -> Option<Doubt> {
    let container = &analysis.container;
    let installed = host.version()?.release()?;
    for (name, users) in &container.data.imported_if_there {
        // One that the build asks for is a workload, and is judged as such.
        if let Some(companion) = container.distributions.get(name)
            && analysis.place_of(name).is_none()
            && let Some(known) = container.data.framework_of(name)
            && known.built_for.as_ref() == Some(&host.name)
            && let Some(version) = &companion.version
            && !known.suits_host(version, &known.paired_release(version)?, &installed)
            && let Some(user) = container
                .distributions
                .all()
                .find(|user| users.matches(&user.name))
        {
            let why = format!(
                "the base image's {companion} is not built for {host}, and {} may import it",
                user.name
            );
            return Some(Doubt::new(
                name,
                why,
                format!("install {name} along with {host}, or uninstall it"),
            ));
        }
    }
    None
}

/// An extension from another index than its framework has no operators for the framework's GPUs.
fn unlike_host(workload: &Workload<'_>, analysis: &Analysis<'_>) -> Option<Doubt> {
    let host = &analysis.workloads[analysis.place_of(workload.known?.built_for.as_ref()?)?];
    let is_labelled_cpu =
        workload.gpu == GpuSupport::CpuOnly && workload.package?.flavour().is_some();
    let is_for_other = workload
        .vendor()
        .is_some_and(|vendor| Some(vendor) != host.vendor());
    let why = format!(
        "{workload} is not built for the GPUs that {host} is, so its own operators may not load"
    );
    let differs = host.vendor().is_some()
        && !host.is_foreign_to(analysis.target)
        && (is_labelled_cpu || is_for_other);
    differs.then(|| Doubt::new(&workload.name, why, "install both from one index"))
}
