//! What an image that was laid out from wheels cannot show.
//!
//! Its files are only a part of those that the build would leave. So what is found in them holds, but what is found
//! missing is a doubt wherever an unseen part of the build could bring it.

use super::driver;
use crate::analysis::{Analysis, Evidence, ImportFailure, ImportFault, ToolNeed, ToolState};
use crate::analysis::{MissingLibrary, Whereabouts};
use crate::base::{Doubt, regex};
use crate::data::Data;
use crate::image::Rebuild;
use crate::install::Effect;
use crate::install::PinnedBy;
use crate::install::{Contents, GapKind, Invocation, is_installer};
use crate::scan::Manager;
use crate::scan::python::top_name;
use crate::shell::is_standard_tool;
use crate::start::{Grounds, StartFault};

const BUILD_IT: &str = "lint the built image";

/// The parts of one build that are not among the files.
struct Unseen<'u> {
    contents: &'u Contents,
    rebuild: &'u Rebuild,
    /// The system packages that the build asks for.
    system: Vec<&'u str>,
}

pub fn amend(analysis: &mut Analysis<'_>, contents: &Contents, rebuild: &Rebuild) {
    let system = contents.packages.iter().filter(|package| {
        matches!(package.manager, Manager::Dpkg | Manager::Rpm) && !package.is_in_base
    });
    let unseen = Unseen {
        contents,
        rebuild,
        system: system.map(|package| package.name.as_str()).collect(),
    };
    analysis.evidence = Evidence::Wheels;
    analysis.libraries.spare.clear();
    analysis.doubts.extend(
        contents
            .gaps
            .iter()
            .map(|gap| gap.doubt.clone())
            .chain(rebuild.unread.clone()),
    );
    let of_build = driver::facts(&analysis.container);
    analysis.driver.copies.extend(of_build.copies);
    analysis.driver.stubs.extend(of_build.stubs);
    analysis.driver.retired_key = analysis.driver.retired_key.take().or(of_build.retired_key);
    let tampering = tampering(analysis);
    analysis.doubts.extend(tampering.clone());
    unseen.weigh_releases(analysis);
    unseen.weigh_start(analysis);
    unseen.weigh_imports(analysis);
    unseen.weigh_libraries(analysis);
    unseen.weigh_tools(analysis);
    for failure in &mut analysis.imports.failures {
        failure.stakes.doubts.extend(tampering.clone());
    }
    for missing in &mut analysis.libraries.missing {
        missing.stakes.doubts.extend(tampering.clone());
    }
    for outdated in &mut analysis.libraries.outdated {
        outdated.stakes.doubts.extend(tampering.clone());
    }
}

fn invocations<'a>(analysis: &Analysis<'a>) -> impl Iterator<Item = &'a Invocation> + use<'a> {
    let instructions = analysis.container.image.instructions.iter();
    instructions.flat_map(|step| step.invocations())
}

/// A step that changes the installed packages by other means than an installer, so that they differ from their wheels.
fn tampering(analysis: &Analysis<'_>) -> Option<Doubt> {
    for step in invocations(analysis) {
        let says = |pattern: &regex::Regex| step.words.iter().any(|word| pattern.is_match(word));
        // Many builds delete bytecode and tests to save room, which changes nothing.
        let edits_files = regex!("^(mv|cp|rm|ln|sed|patch|patchelf|execstack|find|tar|unzip)$")
            .is_match(step.program())
            && says(regex!("(site|dist)-packages"))
            && !says(regex!(r"__pycache__|\.py[co]$|(^|/)tests?/?$"));
        // pip leaves out a dependency that the system has, and it is then gone.
        let mut removals = step
            .installs()
            .filter(|install| install.effect == Effect::Remove && install.manager == Manager::Dpkg);
        let removes_modules = removals.any(|install| {
            install
                .requests
                .iter()
                .any(|request| brings_modules(&request.name))
        });
        if edits_files || removes_modules {
            let why = format!(
                "what `{}` does to the installed packages is not followed",
                step.program()
            );
            return Some(Doubt::new(step.program(), why, BUILD_IT));
        }
    }
    None
}

/// Whether a system package holds Python modules, beyond Python's own tools.
fn brings_modules(package: &str) -> bool {
    regex!(r"^python3?-").is_match(package)
        && !regex!("-(pip|venv|dev|devel|is-python3)$").is_match(package)
}

impl Unseen<'_> {
    /// Whether the system is wholly known, so that what it lacks is missing.
    fn is_system_known(&self) -> bool {
        self.rebuild.is_base_read && self.system.is_empty()
    }

    /// Why a package may be another release than the one that was read.
    fn doubt_about(&self, name: &str) -> Option<Doubt> {
        self.contents
            .packages
            .iter()
            .find(|package| package.name == name)?
            .doubt
            .clone()
    }

    fn weigh_releases(&self, analysis: &mut Analysis<'_>) {
        for workload in &mut analysis.workloads {
            workload.doubt = workload.doubt.take().or(self.doubt_about(&workload.name));
        }
        for mismatch in &mut analysis.packages.mismatches {
            mismatch
                .stakes
                .doubts
                .extend(analysis.workloads[mismatch.workload].doubt.clone());
        }
    }

    /// Whether a fault of the start holds, whatever the unseen parts of the build do.
    fn is_certain(&self, fault: &StartFault<'_>, analysis: &Analysis<'_>) -> bool {
        let runs_only_plain = |others: &regex::Regex| {
            !invocations(analysis).any(|step| may_add_code(step) || others.is_match(step.program()))
        };
        match &fault.grounds {
            // Any `RUN` may have made a program or a link, and few of those are laid out.
            Grounds::AllFiles => false,
            // Builds often cure line ends with `dos2unix` or `sed`, in ways that are not followed.
            Grounds::ScriptText => runs_only_plain(regex!("^(sed|tr|awk|find|xargs)$")),
            // Each Python file that a build copies or writes is laid out, even one whose text is not known.
            Grounds::AbsentScript(script) => {
                let mut instructions = analysis.container.image.instructions.iter();
                let takes_unseen = instructions
                    .any(|step| step.keyword == "ADD" || step.to_string().contains("--from="));
                script.ends_with(".py")
                    && !script.starts_with("/usr/")
                    && self.rebuild.is_base_read
                    && self.rebuild.unread.is_empty()
                    && self.contents.gaps.is_empty()
                    && !takes_unseen
                    && runs_only_plain(regex!("^(cp|mv|ln|install|dd|find|xargs)$"))
            }
        }
    }

    fn weigh_start(&self, analysis: &mut Analysis<'_>) {
        let fault = analysis.start_fault.as_ref();
        if fault.is_some_and(|fault| !self.is_certain(fault, analysis))
            && let Some(fault) = analysis.start_fault.take()
        {
            let why = format!(
                "among the files that are known before the build, {}",
                fault.message
            );
            analysis
                .doubts
                .push(Doubt::new("the container's start", why, BUILD_IT));
        }
    }

    fn weigh_imports(&self, analysis: &mut Analysis<'_>) {
        let mut kept = Vec::new();
        for mut failure in std::mem::take(&mut analysis.imports.failures) {
            if let Some(why) = self.may_bring_module(&failure, analysis) {
                analysis
                    .doubts
                    .push(Doubt::new(&failure.importer.name, why, BUILD_IT));
                continue;
            }
            let provider = match &failure.kind {
                ImportFault::NoName { provider, .. }
                | ImportFault::NoAttribute { provider, .. }
                | ImportFault::NoKeyword { provider, .. }
                | ImportFault::NoModule {
                    provider: Some(provider),
                    ..
                } => provider.package,
                _ => None,
            };
            // The release that has moved on is the one to point at, and to hold back.
            if let Some(package) = provider {
                failure.origin = package.origin.clone();
            }
            let involved = provider.into_iter().chain(failure.importer.package);
            failure
                .stakes
                .doubts
                .extend(involved.filter_map(|package| self.doubt_about(&package.name)));
            let rests_on_python = match &failure.kind {
                ImportFault::Syntax { .. }
                | ImportFault::Raised { .. }
                | ImportFault::MutableDefault { .. } => true,
                // A module of the standard library comes or goes with the release.
                ImportFault::NoModule { provider, .. } => provider
                    .as_ref()
                    .is_none_or(|provider| provider.python.is_some()),
                ImportFault::NoName { provider, .. }
                | ImportFault::NoAttribute { provider, .. } => provider.python.is_some(),
                _ => false,
            };
            failure.stakes.doubts.extend(
                self.rebuild
                    .other_python
                    .clone()
                    .filter(|_| rests_on_python),
            );
            kept.push(failure);
        }
        analysis.imports.failures = kept;
        let mut later = std::mem::take(&mut analysis.imports.later);
        later.retain(|failure| self.may_bring_module(failure, analysis).is_none());
        analysis.imports.later = later;
        // The resolver has met every requirement, but for those on what comes with Python or has no wheel.
        for unmet in &mut analysis.imports.unmet {
            unmet.requirements.retain(|one| one.installed.is_some());
        }
        analysis
            .imports
            .unmet
            .retain(|unmet| !unmet.requirements.is_empty());
    }

    /// Why a module that is in no wheel may be there all the same.
    fn may_bring_module(
        &self,
        failure: &ImportFailure<'_>,
        analysis: &Analysis<'_>,
    ) -> Option<String> {
        let ImportFault::NoModule { name, provider, .. } = &failure.kind else {
            return None;
        };
        if provider
            .as_ref()
            .is_some_and(|provider| provider.package.is_some())
        {
            return None;
        }
        let source = if self.may_be_seeded(name, analysis.container.data) {
            "the Python itself".into()
        } else if let Some(doubt) =
            self.rebuild
                .unread
                .first()
                .or(self.contents.gaps.iter().map(|gap| &gap.doubt).next())
        {
            doubt.subject.clone()
        } else if let Some(package) = self.system.iter().find(|name| brings_modules(name)) {
            (*package).into()
        } else if failure.importer.package.is_none() {
            format!(
                "`{}`",
                invocations(analysis)
                    .find(|step| may_add_code(step))?
                    .program()
            )
        } else {
            return None;
        };
        Some(format!(
            "{name} is in no wheel and not in the repository, though {source} may bring it"
        ))
    }

    /// Whether a module may come with Python itself, as `pkg_resources` does with an old setuptools.
    fn may_be_seeded(&self, module: &str, data: &Data) -> bool {
        let top = top_name(module);
        let mut holders = data.seeded_modules.iter();
        let Some((holder, _)) = holders.find(|(_, modules)| modules.matches(top)) else {
            return false;
        };
        let mut bases = data.bases_with_only_pip.iter();
        if holder != "pip"
            && self.rebuild.other_python.is_none()
            && bases.any(|base| base.is_match(&self.contents.base.name))
        {
            return false;
        }
        // An installer keeps the seeded release if that is in range, so only a pin is sure to replace it.
        let mut packages = self.contents.packages.iter();
        !packages.any(|package| {
            package.name == *holder
                && package.pinned_by == PinnedBy::Build
                && package.releases.only().is_some()
                && !package.is_in_base
        })
    }

    fn weigh_libraries(&self, analysis: &mut Analysis<'_>) {
        let data = analysis.container.data;
        let may_get_cuda = self
            .system
            .iter()
            .any(|name| regex!("cuda|cudnn|cublas|nccl|nvinfer|tensorrt").is_match(name));
        // These bring no library that a wheel could want.
        let brings_libraries = |name: &&&str| {
            !regex!("^(python3.*|git|curl|wget|ca-certificates|tini|tzdata|unzip|vim)$")
                .is_match(name)
        };
        // The loader's cache is the base's, or none, so it lacks the folders that the build lists for `ldconfig`.
        let makes_cache = invocations(analysis).any(|step| step.program().starts_with("ldconfig"));
        let mut kept = Vec::new();
        for mut missing in std::mem::take(&mut analysis.libraries.missing) {
            let workload = &analysis.workloads[missing.workload];
            let first = &missing.libraries[0].name;
            let is_off_path =
                |library: &MissingLibrary| matches!(library.whereabouts, Whereabouts::OffPath(_));
            if makes_cache && missing.libraries.iter().all(is_off_path) {
                let why = format!(
                    "{workload} needs {first}, and whether the build's `ldconfig` puts that on the path is not known"
                );
                if missing.stakes.is_fatal() {
                    analysis.doubts.push(Doubt::new("ldconfig", why, BUILD_IT));
                }
                continue;
            }
            let lacks_cuda = missing
                .libraries
                .iter()
                .any(|library| data.is_cuda_library(&library.name));
            let bringer = self
                .system
                .iter()
                .find(brings_libraries)
                .filter(|_| may_get_cuda || !lacks_cuda);
            if let Some(package) = bringer {
                let why = format!(
                    "{workload} needs {first}, which {package} or another system package may bring"
                );
                if missing.stakes.is_fatal() {
                    analysis.doubts.push(Doubt::new(first, why, BUILD_IT));
                }
                continue;
            }
            // A base's row says which of CUDA's main libraries it has, and nothing of any other.
            let is_in_rows = |name: &String| {
                self.contents.base.toolkit.is_none()
                    || data
                        .libraries
                        .providers
                        .iter()
                        .any(|row| row.holds.contains(name))
            };
            let is_certain = self.rebuild.is_base_read
                || missing.libraries.iter().any(|library| {
                    data.is_cuda_library(&library.name) && is_in_rows(&library.name)
                });
            if !is_certain {
                missing.stakes.doubts.push(Doubt::new(
                    first,
                    format!("whether the base image has {first} is not known"),
                    "give --pull-base, or lint the built image",
                ));
            }
            let sources = self
                .contents
                .gaps
                .iter()
                .filter(|gap| gap.kind > GapKind::Adds)
                .map(|gap| &gap.doubt);
            missing
                .stakes
                .doubts
                .extend(sources.chain(&self.rebuild.unread).cloned());
            kept.push(missing);
        }
        analysis.libraries.missing = kept;
    }

    /// Compilers, vendor files and network libraries all come with the system.
    fn weigh_tools(&self, analysis: &mut Analysis<'_>) {
        analysis.imports.unprepared.clear();
        if self.is_system_known() {
            return;
        }
        let has_compilers = self.contents.base.name.contains("devel")
            || self
                .system
                .iter()
                .any(|name| matches!(*name, "build-essential" | "gcc" | "g++"));
        for one in analysis
            .packages
            .tools
            .extract_if(.., |one| matches!(one.state, ToolState::Absent(_)))
        {
            if one.need > ToolNeed::OnRequest && !has_compilers {
                let workload = &analysis.workloads[one.workload];
                analysis.doubts.push(Doubt::new(
                    &workload.name,
                    format!(
                        "whether the image has {} for {workload} is not known",
                        one.tool.what
                    ),
                    BUILD_IT,
                ));
            }
        }
        for one in analysis
            .imports
            .vendor_uses
            .iter_mut()
            .filter(|one| !one.has_file)
        {
            one.has_file = true;
            analysis.doubts.push(Doubt::new(
                &one.user,
                format!(
                    "whether the image has NVIDIA's file for {} is not known",
                    one.api.name
                ),
                BUILD_IT,
            ));
        }
        if let Some(nccl) = &mut analysis.nccl {
            for lack in nccl.for_verbs.iter_mut().chain(&mut nccl.for_efa) {
                lack.doubt = Some(Doubt::new(
                    "network libraries",
                    "which system libraries the image has is not known",
                    BUILD_IT,
                ));
            }
        }
    }
}

/// Whether a command may leave Python code behind: it fetches or generates some, or installs a project.
fn may_add_code(step: &Invocation) -> bool {
    let installs_project = step
        .installs()
        .any(|install| !install.projects.is_empty() || install.ignores_installed);
    let is_plain = (is_installer(step.program()) && !step.actions.is_empty())
        || is_standard_tool(step.program())
        || regex!("^(user|group)add$|^apt").is_match(step.program());
    installs_project || !is_plain
}
