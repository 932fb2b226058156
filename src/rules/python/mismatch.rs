//! GPU packages that must be built together are not.

use itertools::Itertools;

use crate::base::{list, regex};
use crate::cuda::Release;
use crate::data::Framework;
use crate::finding::{Findings, Severity};
use crate::image::{Origin, Package};
use crate::runtime::{Container, Workload};
use crate::scan::Manager;

pub struct Mismatch<'c, 'a> {
    pub workload: &'c Workload<'a>,
    pub severity: Severity,
    message: String,
    evidence: Option<String>,
    fix: String,
    origin: Origin,
}

impl<'c, 'a> Mismatch<'c, 'a> {
    fn new(workload: &'c Workload<'a>, message: String, fix: String, involved: &[&Package<'a>]) -> Self {
        // The install that came last broke the set.
        let last =
            involved.iter().map(|package| &package.origin).max_by_key(|origin| (origin.layer, origin.instruction));
        let severity = if workload.known.is_some() { Severity::Error } else { Severity::Warning };
        Self { workload, severity, message, evidence: None, fix, origin: last.unwrap_or(&workload.origin).clone() }
    }
}

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for Mismatch { workload, severity, message, evidence, fix, origin } in mismatches(container) {
        let finding = findings.about(workload, message).at(origin).at_most(severity).and(evidence).fix(fix);
        finding.unless_sure(container.doubt.is_some(), container.doubt.unwrap_or_default());
    }
}

/// At most one for each workload.
pub fn mismatches<'c, 'a>(container: &'c Container<'a>) -> Vec<Mismatch<'c, 'a>> {
    let first = |workload: &'c Workload<'a>| {
        let host_name = workload.known.map_or(workload.hosts.first().copied(), |known| known.built_for.as_deref());
        let host = host_name.and_then(|name| container.workload_of(name)).filter(|host| !host.other_vendor);
        (host.and_then(|host| other_release(workload, host, container).or_else(|| other_cuda(workload, host))))
            .or_else(|| split_family(container, workload, workload.known?))
            .or_else(|| broken_pins(container, workload))
    };
    container.workloads.iter().filter(|workload| !workload.other_vendor).filter_map(first).collect()
}

/// NVIDIA's and nightly builds, such as `2.6.0a0+nv`, lie between releases.
fn is_between_releases(package: &Package<'_>) -> bool {
    package
        .version
        .as_ref()
        .is_some_and(|version| regex!(r"^[0-9.]+(a|b|rc|\.?dev)[0-9]|\+.*(nv|git)").is_match(version))
}

fn other_release<'c, 'a>(
    workload: &'c Workload<'a>,
    host: &Workload<'a>,
    container: &Container<'a>,
) -> Option<Mismatch<'c, 'a>> {
    let (package, host_package) = (workload.package?, host.package.filter(|it| !is_between_releases(it))?);
    let requirements = package.requirements();
    let requirement = requirements.iter().find(|it| it.name == host.name && !it.is_conditional);
    let pinned = requirement.and_then(|it| it.exact()).map(|release| (release, "its metadata pins that release"));
    let in_name =
        [&package.version, &package.url].into_iter().flatten().find_map(|text| Some(text.rsplit_once(&host.name)?.1));
    let labelled = workload
        .labels
        .get("built_for")
        .map(String::as_str)
        .or(in_name)
        .and_then(Release::leading)
        .filter(|it| it.0.len() > 1);
    // A range that admits the host says that the build is good for more than one release.
    let admits = requirement.is_some_and(|it| it.has_range() && it.admits(host.version()));
    let paired = || {
        Some((
            workload.known?.paired_release(workload.version()?)?,
            "each of its minor releases works with only one of the framework's",
        ))
    };
    let (built_for, evidence) = pinned
        .or(labelled.filter(|_| !admits).map(|release| (release, "its build is labelled so")))
        .or_else(|| paired().filter(|_| container.image.files.is_none()))?;

    let symbols = &host.known?.exports.as_ref()?.symbols;
    let mut imports = workload.binaries(container.data).flat_map(|(.., elf)| elf.symbols.imports());
    let is_stable_abi = container.image.files.is_some() && !imports.any(|import| symbols.is_match(import.name));
    let installed = Release::leading(host.version()?)?;
    if is_stable_abi || built_for.agrees(&installed, 2) {
        return None;
    }
    let message = format!("{workload} was built for {} {built_for}, but {host} is installed", host.name);
    let releases = workload.known.iter().flat_map(|known| &known.built_for_release);
    let matching = releases
        .filter(|(_, paired)| paired.agrees(&installed, 2))
        .map(|(own, _)| format!("{}=={own}.*", workload.name))
        .next();
    let fix = format!(
        "install {}, or move to {} {built_for}",
        matching.unwrap_or(format!("the {} for {host}", workload.name)),
        host.name
    );
    Some(Mismatch {
        evidence: Some(evidence.into()),
        ..Mismatch::new(workload, message, fix, &[host_package, package])
    })
}

fn other_cuda<'c, 'a>(workload: &'c Workload<'a>, host: &Workload<'a>) -> Option<Mismatch<'c, 'a>> {
    let rule = workload.known?.same_cuda.iter().find(|rule| rule.versions.contains(workload.version()))?;
    let (own, hosts) = (workload.cuda.as_ref()?, host.cuda.as_ref()?);
    let minors_count = rule.minor && !own.minor_is_lower_bound && !hosts.minor_is_lower_bound;
    if own.version.major == hosts.version.major && (!minors_count || own.version.agrees(hosts.version)) {
        return None;
    }
    let message = format!("{workload} was built with CUDA {}, but {host} with CUDA {}", own.version, hosts.version);
    let fix = format!("install {} and {} from the same index", host.name, workload.name);
    Some(Mismatch {
        evidence: Some(own.evidence.clone()),
        ..Mismatch::new(workload, message, fix, &[host.package?, workload.package?])
    })
}

/// Parts of one framework at different releases, or two of its builds at once.
fn split_family<'c, 'a>(
    container: &Container<'a>,
    workload: &'c Workload<'a>,
    known: &Framework,
) -> Option<Mismatch<'c, 'a>> {
    let named = |names: &crate::base::Glob| -> Vec<&Package<'a>> {
        let first_copies = container
            .distributions
            .iter()
            .copied()
            .filter(|it| container.distribution(&it.name).is_some_and(|first| std::ptr::eq(first, *it)));
        first_copies.filter(|it| it.manager == Manager::Pip && names.matches(&it.name)).collect()
    };
    let (builds, parts) = (named(&known.distributions), named(&known.same_release));
    if known.one_build && builds.len() > 1 {
        let message = format!("{} are installed together, and they write the same files", list(&builds));
        return Some(Mismatch::new(
            workload,
            message,
            "uninstall them all, then install the one for your CUDA".into(),
            &builds,
        ));
    }
    let releases =
        parts.iter().filter_map(|part| Release::leading(part.version.as_deref()?)).sorted().dedup().collect_vec();
    let fix = known
        .gpu_install
        .as_ref()
        .map_or("install them in one command".into(), |install| format!("install them in one command: {install}"));
    (releases.len() > 1)
        .then(|| Mismatch::new(workload, format!("{} must all be of one release", list(&parts)), fix, &parts))
}

/// Any other requirement of one known GPU package on another. A framework enforces those on its own parts.
fn broken_pins<'c, 'a>(container: &Container<'a>, workload: &'c Workload<'a>) -> Option<Mismatch<'c, 'a>> {
    let package = workload.package.filter(|package| workload.known.is_some() && !is_between_releases(package))?;
    package.requirements().iter().filter(|it| !it.is_conditional).find_map(|requirement| {
        let is_for_gpus =
            container.data.framework_of(&requirement.name).is_some_and(|known| !known.cpu_too || known.framework);
        let is_part = workload.known.is_some_and(|known| known.parts.matches(&requirement.name));
        let other = container
            .distribution(&requirement.name)
            .filter(|other| (is_for_gpus || is_part) && !is_between_releases(other))?;
        let message = format!("{workload} requires {requirement}, but {other} is installed");
        let mismatch = Mismatch::new(
            workload,
            message,
            "install them in one command, so that the resolver sees both".into(),
            &[other, package],
        );
        (!requirement.admits(other.version.as_deref()))
            .then_some(Mismatch { severity: if is_part { Severity::Error } else { Severity::Warning }, ..mismatch })
    })
}
