//! Workloads for packages that are known only by what a build asks for. A range is judged on all that it admits.

use itertools::Itertools;
use tracing::info;

use super::libraries::Provided;
use super::release::{Asked, Declared};
use crate::analysis::facts::{GpuSupport, LoadedDriver, MinimumDriver, Misfit};
use crate::container::Container;
use crate::data::{Catalogue, Data};
use crate::gpu::JitSwitches;
use crate::image::{Basis, Package};
use crate::install::Possibility;
use crate::install::comes_with_a_build;
use crate::package::{Flavour, NamedFor, Requirement};
use crate::scan::Manager;
use crate::target::Target;

/// How one release would do on the target.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outlook {
    Runs,
    Fails,
    Unknown,
}

struct Weigher<'w, 'a> {
    provided: &'w Provided<'w, 'a>,
    compat: Option<&'w LoadedDriver>,
    target: &'w Target<'w>,
}

/// One for each known package. Of several builds of one, the last to be installed counts.
pub fn all<'a>(
    container: &Container<'a>,
    provided: &Provided<'_, 'a>,
    compat: Option<&LoadedDriver>,
    target: &Target<'_>,
) -> Vec<Declared<'a>> {
    let asked = container
        .distributions
        .all()
        .rev()
        .filter_map(|package| asked(package, container));
    let weigher = Weigher {
        provided,
        compat,
        target,
    };
    // Packages that are known only by their names tell the same if they are for the same CUDA.
    let family = |asked: &Asked<'_, 'a>| match asked.known {
        Some(known) => known.name.clone(),
        None if cuda_version_label(asked.package).is_some() => asked.package.name.to_string(),
        None => asked.package.name[asked.package.name.family().len()..].to_owned(),
    };
    let distinct = asked.unique_by(family).collect_vec();
    let mut all = Vec::new();
    for asked in &distinct {
        let mut declared = weigher
            .strayed_from_host(asked, &distinct)
            .unwrap_or_else(|| weigher.declared(asked));
        let workload = &mut declared.workload;
        workload.driver = compat.cloned();
        workload.assumption = asked.installed.outlasts.as_ref().map(|project| {
            format!(
                "this assumes that installing {project} leaves {} as it is",
                asked.package.name
            )
        });
        match &mut workload.cuda {
            Ok(Some(cuda)) => cuda.doubt = asked.installed.doubt.clone().or(cuda.doubt.take()),
            Ok(None) => workload.doubt = asked.installed.doubt.clone().or(workload.doubt.take()),
            Err(_) => {}
        }
        let evidence = workload
            .known_cuda()
            .map_or(workload.gpu_evidence, |cuda| &cuda.evidence);
        info!(
            "the build installs {workload}: {}",
            workload.cuda_doubt().map_or(evidence, |doubt| &doubt.why)
        );
        all.push(declared);
    }
    all.reverse();
    all
}

fn asked<'c, 'a>(package: &'a Package<'a>, container: &'c Container<'a>) -> Option<Asked<'c, 'a>> {
    let installed = package.declared?;
    let known = container.data.framework_of(&package.name);
    let has_files =
        matches!(container.image.basis, Basis::Dockerfile(Some(base)) if base.files().is_some());
    // A base image holds its framework's companions whether or not anyone uses them.
    let is_companion = container
        .data
        .indexed_with(&package.name)
        .is_some_and(|framework| package.name != framework);
    let is_left_out =
        installed.is_in_base && (has_files || (is_companion && !installed.is_asked_for));
    let is_judged = (known.is_some()
        || installed.wheel.is_some()
        || is_named_for_gpus(package, container.data))
        && !is_left_out;
    is_judged.then_some(Asked {
        package,
        installed,
        known,
        container,
    })
}

/// Whether a name such as `cudf-cu13`, or a version such as `1.4+cu128`, says that a package is GPU work, and no mere
/// library or part of another.
pub fn is_named_for_gpus(package: &Package<'_>, data: &Data) -> bool {
    let name = &package.name;
    let is_part = comes_with_a_build(name)
        || data
            .frameworks
            .iter()
            .any(|known| known.parts.matches(name));
    let says_so = name.named_for() == NamedFor::Gpu || cuda_version_label(package).is_some();
    package.manager == Manager::Pip && says_so && !is_part
}

/// What follows the `+` of its version, if that names a CUDA.
pub fn cuda_version_label<'p>(package: &'p Package<'_>) -> Option<&'p str> {
    let local = package.version.as_ref()?.local()?;
    matches!(Flavour::in_text(local)?, Flavour::Cuda(_)).then_some(local)
}

impl<'a> Weigher<'_, 'a> {
    fn declared(&self, asked: &Asked<'_, 'a>) -> Declared<'a> {
        let releases = &asked.installed.releases;
        if let Some(only) = releases.only() {
            return asked.as_built(only);
        }
        if !asked.decides_verdict() {
            // An extra such as `[cu13]` names the CUDA, whichever release is taken.
            let mut extras = asked.installed.extras.iter();
            if extras.any(|extra| Flavour::in_text(extra).is_some()) {
                return asked.as_built(releases.newest());
            }
            return asked.blank();
        }
        let outlooks = releases
            .candidates()
            .iter()
            .map(|candidate| self.outlook(asked, candidate))
            .collect_vec();
        let newest = releases.newest();
        let mut declared = Declared {
            is_range: true,
            ..asked.as_built(newest)
        };
        let version = newest
            .version
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let name = &asked.package.name;
        let all_are = |wanted: Outlook| outlooks.iter().all(|outlook| *outlook == wanted);
        let is_one_flavour = releases
            .candidates()
            .iter()
            .map(|candidate| candidate.supply.flavour())
            .all_equal();
        let is_labelled = (is_one_flavour && newest.supply.label().is_some())
            || asked
                .package
                .flavour()
                .is_some_and(|label| label.text == **name);
        let is_certain = if releases.is_open {
            all_are(Outlook::Fails) && !self.is_ahead_of(&declared)
        } else {
            all_are(Outlook::Fails) || all_are(Outlook::Runs)
        };
        let workload = &mut declared.workload;
        if releases.is_open
            && !workload.is_foreign_to(self.target)
            && let Some(rocm) = &mut workload.rocm
        {
            // A later release may have code for more GPUs.
            for code in rocm.code.iter_mut().flatten() {
                code.doubt = Some(asked.unpinned(""));
            }
        } else if is_certain || (is_labelled && !workload.uses_cuda()) {
            if let Ok(Some(cuda)) = &mut workload.cuda {
                cuda.evidence += &format!(
                    " in {version}, the newest release that can be chosen, and no other does better here"
                );
            }
        } else if releases.is_open && outlooks.last() == Some(&Outlook::Fails) {
            // A build today gets that release or a later one, unless another package holds it back.
            let doubt = asked.unpinned(&format!(
                "; {version}, the newest in the tables, would fail here"
            ));
            match &mut workload.cuda {
                Ok(Some(cuda)) => cuda.doubt = Some(doubt),
                _ => workload.doubt = Some(doubt),
            }
        } else if releases.is_open {
            let doubt = asked.unpinned("");
            workload.kernels = Err(doubt.clone());
            if !is_labelled {
                workload.cuda = Err(doubt);
            }
            declared.wheel = None;
        } else {
            let why = format!(
                "{name} is not pinned, and {version}, the newest release that can be chosen, differs from others here"
            );
            let doubt = asked.doubt(
                why,
                "pin its version, give --resolve, or lint the built image",
            );
            match &mut workload.cuda {
                Ok(Some(cuda)) => cuda.doubt = Some(doubt),
                _ => workload.doubt = Some(doubt),
            }
        }
        declared
    }

    /// The newest release that an extension may get, if that is for another major of CUDA than its pinned host.
    ///
    /// torchaudio 2.11.0 requires no torch at all, so `torch==2.5.1 torchaudio` gets that one, for CUDA 13.
    fn strayed_from_host(
        &self,
        extension: &Asked<'_, 'a>,
        all: &[Asked<'_, 'a>],
    ) -> Option<Declared<'a>> {
        let known = extension
            .known
            .filter(|known| !known.same_cuda.is_empty())?;
        let releases = &extension.installed.releases;
        // A package that requires the extension may hold it back, whichever release of that package is taken.
        let container = extension.container;
        let requires_it = |other: &Package<'_>| {
            let mut lines = Catalogue::of(container.cpu(), &other.name)
                .into_iter()
                .flat_map(|catalogue| &catalogue.newest().requires);
            lines.any(|line| Requirement::name_in(line) == extension.package.name)
        };
        if releases.only().is_some()
            || releases.is_open
            || container.distributions.all().any(requires_it)
        {
            return None;
        }
        let is_host = |other: &&Asked<'_, 'a>| {
            Some(other.package.name.as_str()) == known.built_for.as_deref()
        };
        let host = all.iter().find(is_host)?;
        let of_host = host.as_built(host.installed.releases.only()?).workload;
        let mut declared = extension.as_built(releases.newest());
        if declared.workload.known_cuda()?.version.major == of_host.known_cuda()?.version.major {
            return None;
        }
        let why = format!(
            "{} is not pinned, and {}, the newest release that can be chosen, is not built for {of_host}",
            extension.package.name,
            releases.newest().version.as_ref()?
        );
        declared.workload.doubt = Some(extension.doubt(why, "pin the release that goes with it"));
        Some(declared)
    }

    /// Whether the GPU is too new for a release's CUDA, so that a later release may well run on it.
    fn is_ahead_of(&self, declared: &Declared<'_>) -> bool {
        let first = self.target.gpu.as_ref().and_then(|gpu| gpu.first_cuda);
        declared
            .workload
            .known_cuda()
            .is_some_and(|cuda| Some(cuda.version) < first)
    }

    fn outlook(&self, asked: &Asked<'_, 'a>, candidate: &Possibility) -> Outlook {
        let mut declared = asked.as_built(candidate);
        declared.workload.driver = self.compat.cloned();
        let workload = &declared.workload;
        let data = asked.container.data;
        let cuda = match (workload.gpu, workload.known_cuda()) {
            (GpuSupport::CpuOnly, _) => return Outlook::Fails,
            _ if workload.is_foreign_to(self.target) => return Outlook::Fails,
            (GpuSupport::Cuda, Some(cuda)) if cuda.doubt.is_none() => cuda.version,
            _ => return Outlook::Unknown,
        };
        let minimum = MinimumDriver::for_cuda(cuda, data)
            .zip(LoadedDriver::effective(self.compat, self.target));
        let is_too_new =
            minimum.is_some_and(|(minimum, driver)| minimum.excludes(&driver) == Some(true));
        let alone = std::slice::from_ref(workload);
        let misfits = Misfit::all(alone, self.target, JitSwitches::default(), data);
        let has_no_code = misfits
            .iter()
            .any(|misfit| misfit.stakes.is_fatal() && !misfit.is_only_slow());
        if is_too_new || has_no_code || !self.provided.missing(&declared, 0).is_empty() {
            Outlook::Fails
        } else if self.target.gpu.is_some() && workload.fatal_code_doubt().is_some() {
            Outlook::Unknown
        } else {
            Outlook::Runs
        }
    }
}
