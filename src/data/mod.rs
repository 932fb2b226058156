//! The tables in `rules/data/`, typed and validated.

mod amd;
mod base_image;
mod catalogue;
mod framework;
mod hardware;
mod knowledge;
mod launcher;
mod log;
mod outdated;
mod python;
mod wheel;
mod wheel_table;

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use amd::{AmdGpuRow, AmdModel, AmdgpuRelease, LibraryFiles, RocmLibraries};
pub use base_image::{BaseImage, BaseTag, CompatSwitch, CudaTag, PlainBase};
pub use catalogue::Catalogue;
pub use framework::{Framework, Judged, Label, Need, Step, Tool, VersionCheck};
pub use hardware::{
    Architecture, Axes, CompatActivation, CudaRelease, DefaultDriver, FoundBy, GpuClass, GpuRow,
    Jetpack, JetsonImage, LinuxFamily, MachineCpus, Runtime,
};
pub use knowledge::{Libraries, Placeholder, Provider, SystemKind, SystemPackages, WrongName};
pub use launcher::{Launcher, LauncherOption, LauncherStyle, Launchers};
pub use log::{Clues, KnownError, Rank};
pub use python::{
    Enforced, PythonTables, Refusal, Runner, RunnerOperand, UserNeed, VendorApi, Writer,
};
pub use wheel::{BuiltFor, Wheel};
pub use wheel_table::{CondaChannel, WheelTable};

use crate::base::{Glob, Pattern, path};
use crate::gpu::{CudaVersion, DriverVersion, PtxIsa};
use crate::host::parallel;

pub static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// Says which L4T a Jetson, or an image for one, has.
pub const TEGRA_RELEASE: &str = "/etc/nv_tegra_release";

/// One data file, or all of them merged. A file holds any of these tables.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    version: FormatVersion,
    source: String,
    date: String,
    pub cuda: Vec<CudaRelease>,
    pub architectures: Vec<Architecture>,
    pub gpu_classes: Vec<GpuClass>,
    pub gpus: Vec<GpuRow>,
    pub machine_cpus: MachineCpus,
    pub jetpacks: Vec<Jetpack>,
    pub amd_gpus: Vec<AmdGpuRow>,
    pub amdgpu: Vec<AmdgpuRelease>,
    pub rocm_libraries: RocmLibraries,
    rocm_indexes: Vec<amd::RocmIndex>,
    pub jetson_images: Vec<JetsonImage>,
    pub matrix: Option<Axes>,
    pub runtimes: Vec<Runtime>,
    pub driver_capabilities: BTreeMap<String, Glob>,
    pub system_packages: Vec<SystemPackages>,
    pub frameworks: Vec<Framework>,
    pub tools: Vec<Tool>,
    pub libraries: Libraries,
    pub launchers: Launchers,
    pub python: PythonTables,
    pub vendor_apis: Vec<VendorApi>,
    pub errors: Vec<KnownError>,
    pub clues: Clues,
    pub base_images: Vec<BaseImage>,
    pub base_guesses: Vec<BaseImage>,
    pub base_tags: Vec<BaseTag>,
    pub cuda_tags: Vec<CudaTag>,
    wheels: Vec<WheelTable>,
    pub always_for_cuda: Glob,
    pub conda_for_cuda: Glob,
    pub brings: BTreeMap<String, Glob>,
    pub pins: BTreeMap<String, Glob>,
    pub other_indexes: Vec<Pattern>,
    pub source_extensions: Vec<Pattern>,
    plain_repositories: Vec<Pattern>,
    pub tool_installers: Vec<Pattern>,
    plain_bases: Vec<PlainBase>,
    pub harmless_programs: Glob,
    pub seeded_modules: BTreeMap<String, Glob>,
    pub bases_with_only_pip: Vec<Pattern>,
    pub glibc_by_name: BTreeMap<u32, Glob>,
    pub entry_wrappers: Glob,
    pub supervisors: Glob,
    pub only_wheels: Glob,
    pub wrong_names: Vec<WrongName>,
    pub beside_frameworks: Glob,
    pub newest_needs: BTreeMap<String, String>,
    pub imported_if_there: BTreeMap<String, Glob>,
    pub turns_off: Vec<knowledge::TurnsOff>,
    pub first_too_new: BTreeMap<String, BTreeMap<u32, String>>,
    pub built_by_cmake: Glob,
    pub conda_names: BTreeMap<String, String>,
    pub outdated: outdated::Outdated,
}

/// The `version` of a file that users keep. Left out, it is 1, which is the only one so far.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct FormatVersion;

impl TryFrom<String> for FormatVersion {
    type Error = String;

    fn try_from(version: String) -> Result<Self, String> {
        (version == "1").then_some(Self).ok_or(format!(
            "this imagelint reads version 1 of the format, not {version}; upgrade it"
        ))
    }
}

pub fn from_yaml<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    serde_saphyr::from_str(text)
        .map_err(|error| anyhow!("{name}: {}", crate::base::yaml_error(&error, text)))
}

/// The embedded YAML files directly in `dir`, with their names less the extension.
pub fn embedded_files(
    dir: &'static Dir<'static>,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    dir.files().filter_map(|file| {
        Some((
            file.path().file_name()?.to_str()?.strip_suffix(".yaml")?,
            file.contents_utf8()?,
        ))
    })
}

impl Data {
    pub fn built_in() -> Result<Self> {
        let mut data = Self::default();
        let folder = EMBEDDED.get_dir("data").context("no data is built in")?;
        let texts: Vec<_> = embedded_files(folder).collect();
        // Every run starts with this, and has nothing else to do meanwhile.
        let files = parallel(&texts, 2, |(name, text)| from_yaml::<Self>(name, text));
        for ((name, _), file) in texts.iter().zip(files) {
            let file = file?;
            ensure!(
                !file.source.is_empty() && !file.date.is_empty(),
                "{name}: a table needs its source and date"
            );
            data.merge(file);
        }
        data.validate()?;
        Ok(data)
    }

    /// Adds a user's file.
    pub fn extend(&mut self, name: &str, text: &str) -> Result<()> {
        let mut file: Self = from_yaml(name, text)?;
        file.wheels
            .extend(file.frameworks.iter_mut().filter_map(WheelTable::take_from));
        for table in &mut file.wheels {
            table.is_users = true;
        }
        file.patterns()
            .try_for_each(Pattern::check)
            .with_context(|| name.to_owned())?;
        self.merge(file);
        self.validate().with_context(|| name.to_owned())
    }

    pub fn plain_base(&self, name: &str) -> Option<&PlainBase> {
        self.plain_bases
            .iter()
            .rfind(|row| row.pattern.is_match(name))
    }

    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let labels = self
            .frameworks
            .iter()
            .flat_map(|known| known.labels.values().flatten())
            .map(|label| &label.pattern);
        let exports = self
            .frameworks
            .iter()
            .flat_map(|known| &known.exports)
            .map(|exports| &exports.symbols);
        let rows = self
            .system_packages
            .iter()
            .map(|row| &row.pattern)
            .chain(self.errors.iter().map(|row| &row.pattern));
        labels
            .chain(exports)
            .chain(rows)
            .chain(self.base_images.iter().flat_map(|row| &row.pattern))
            .chain(self.base_guesses.iter().flat_map(|row| &row.pattern))
            .chain(self.base_tags.iter().map(|row| &row.pattern))
            .chain(self.clues.patterns())
            .chain(self.jetson_images.iter().map(|row| &row.pattern))
            .chain(&self.other_indexes)
            .chain(&self.source_extensions)
            .chain(&self.plain_repositories)
            .chain(self.outdated.patterns())
            .chain(&self.tool_installers)
            .chain(self.plain_bases.iter().map(|row| &row.pattern))
    }

    /// Adds a file's rows. One with the key of an existing row replaces it.
    fn merge(&mut self, file: Self) {
        fn by_key<T, K: PartialEq>(rows: &mut Vec<T>, new: Vec<T>, key: impl Fn(&T) -> K) {
            for row in new {
                match rows.iter().position(|old| key(old) == key(&row)) {
                    Some(at) => rows[at] = row,
                    None => rows.push(row),
                }
            }
        }
        by_key(&mut self.cuda, file.cuda, |row| row.version);
        self.cuda.sort_by_key(|row| row.version);
        by_key(&mut self.architectures, file.architectures, |row| {
            row.capability
        });
        by_key(&mut self.gpu_classes, file.gpu_classes, |row| {
            row.name.clone()
        });
        by_key(&mut self.runtimes, file.runtimes, |row| row.name.clone());
        by_key(&mut self.wheels, file.wheels, |row| row.framework.clone());
        by_key(&mut self.frameworks, file.frameworks, |row| {
            row.name.clone()
        });
        by_key(&mut self.tools, file.tools, |row| row.name.clone());
        self.gpus.extend(file.gpus);
        self.machine_cpus
            .with_avx512
            .0
            .extend(file.machine_cpus.with_avx512.0);
        self.machine_cpus
            .without_avx512
            .0
            .extend(file.machine_cpus.without_avx512.0);
        by_key(&mut self.jetpacks, file.jetpacks, |row| row.l4t.clone());
        by_key(&mut self.amd_gpus, file.amd_gpus, |row| {
            row.processor.clone()
        });
        by_key(&mut self.amdgpu, file.amdgpu, |row| row.release.clone());
        self.rocm_libraries.extend(file.rocm_libraries);
        by_key(&mut self.rocm_indexes, file.rocm_indexes, |row| {
            (row.framework.clone(), row.label.clone())
        });
        self.jetson_images.extend(file.jetson_images);
        self.matrix = file.matrix.or(self.matrix.take());
        self.driver_capabilities.extend(file.driver_capabilities);
        self.system_packages.extend(file.system_packages);
        self.libraries.extend(file.libraries);
        self.launchers.extend(file.launchers);
        self.python.extend(file.python);
        by_key(&mut self.vendor_apis, file.vendor_apis, |row| {
            row.name.clone()
        });
        self.errors.extend(file.errors);
        self.clues.extend(file.clues);
        self.base_images.extend(file.base_images);
        self.base_tags.extend(file.base_tags);
        self.cuda_tags.extend(file.cuda_tags);
        self.always_for_cuda.0.extend(file.always_for_cuda.0);
        self.conda_for_cuda.0.extend(file.conda_for_cuda.0);
        self.brings.extend(file.brings);
        self.conda_names.extend(file.conda_names);
        self.beside_frameworks.0.extend(file.beside_frameworks.0);
        self.entry_wrappers.0.extend(file.entry_wrappers.0);
        self.supervisors.0.extend(file.supervisors.0);
        self.pins.extend(file.pins);
        self.other_indexes.extend(file.other_indexes);
        self.source_extensions.extend(file.source_extensions);
        self.plain_repositories.extend(file.plain_repositories);
        self.tool_installers.extend(file.tool_installers);
        self.plain_bases.extend(file.plain_bases);
        self.base_guesses.extend(file.base_guesses);
        self.harmless_programs.0.extend(file.harmless_programs.0);
        self.seeded_modules.extend(file.seeded_modules);
        self.bases_with_only_pip.extend(file.bases_with_only_pip);
        for (minor, names) in file.glibc_by_name {
            self.glibc_by_name
                .entry(minor)
                .or_default()
                .0
                .extend(names.0);
        }
        self.only_wheels.0.extend(file.only_wheels.0);
        self.wrong_names.extend(file.wrong_names);
        self.first_too_new.extend(file.first_too_new);
        self.newest_needs.extend(file.newest_needs);
        self.turns_off.extend(file.turns_off);
        self.imported_if_there.extend(file.imported_if_there);
        self.built_by_cmake.0.extend(file.built_by_cmake.0);
        self.outdated.extend(file.outdated);
    }

    /// The first release of a package that a minor of Python 3 is too old for, if the tables say.
    pub fn first_too_new_for(&self, package: &str, minor: u32) -> Option<&str> {
        Some(self.first_too_new.get(package)?.get(&minor)?)
    }

    /// Whether an address is that of a repository which holds no GPU code and requires no framework.
    pub fn is_plain_repository(&self, address: &str) -> bool {
        self.plain_repositories
            .iter()
            .any(|pattern| pattern.is_match(address))
    }

    fn validate(&self) -> Result<()> {
        ensure!(
            self.cuda.is_sorted_by_key(|row| row.branch),
            "CUDA releases must rise with their driver branches"
        );
        ensure!(
            self.base_images.iter().all(|row| row.pattern.is_some()),
            "a base image needs a pattern"
        );
        for gpu in &self.gpus {
            let model = gpu.models.first().context("a GPU needs a model name")?;
            ensure!(
                self.gpu_class(&gpu.class).is_some(),
                "the GPU {model} has the unknown class `{}`",
                gpu.class
            );
        }
        for framework in &self.frameworks {
            let name = &framework.name;
            for other in framework.imports.iter().chain(&framework.built_for) {
                ensure!(
                    self.framework(other)
                        .is_some_and(|other| other.name != *name),
                    "{name} names the unknown framework `{other}`"
                );
            }
            for tool in &framework.compiles_with {
                ensure!(
                    self.tools.iter().any(|known| known.name == *tool),
                    "{name} names the unknown tool `{tool}`"
                );
            }
        }
        Ok(())
    }

    pub fn amd_gpu(&self, processor: &str) -> Option<&AmdGpuRow> {
        self.amd_gpus.iter().find(|row| row.processor == processor)
    }

    pub fn gpu_class(&self, name: &str) -> Option<&GpuClass> {
        self.gpu_classes.iter().find(|class| class.name == name)
    }

    pub fn framework(&self, name: &str) -> Option<&Framework> {
        self.frameworks
            .iter()
            .find(|framework| framework.name == name)
    }

    /// The tools with which a framework compiles at run time.
    pub fn tools_of(&self, framework: &Framework) -> impl Iterator<Item = &Tool> {
        let tools = self.tools.iter();
        tools.filter(|tool| framework.compiles_with.contains(&tool.name))
    }

    pub fn framework_of(&self, distribution: &str) -> Option<&Framework> {
        self.frameworks
            .iter()
            .find(|framework| framework.distributions.matches(distribution))
    }

    /// Whether an image is built around this distribution.
    pub fn is_framework(&self, distribution: &str) -> bool {
        self.framework_of(distribution)
            .is_some_and(|known| known.framework)
    }

    /// Whether a library is one of the CUDA toolkit's.
    pub fn is_cuda_library(&self, name: &str) -> bool {
        self.libraries.cuda.matches(path::library_stem(name))
    }

    /// Whether a library is the toolkit's or the driver's.
    pub fn is_nvidia_library(&self, name: &str) -> bool {
        self.is_cuda_library(name) || self.driver_capability(name).is_some()
    }

    /// The lowest driver that runs a CUDA release; `None` for a major that the table does not know.
    pub fn driver_floor(&self, cuda: CudaVersion) -> Option<&DriverVersion> {
        let row = self.cuda.iter().rfind(|row| row.version <= cuda.lowest());
        row.filter(|row| row.version.major == cuda.major)
            .map(|row| &row.floor)
    }

    /// The CUDA level that a driver branch reports.
    pub fn level_of(&self, branch: u32) -> Option<&CudaRelease> {
        self.cuda.iter().rfind(|row| row.branch <= branch)
    }

    /// Whether a branch is newer than the table, so that only a lower bound of its level is known.
    pub fn is_past_table(&self, branch: u32) -> bool {
        self.cuda.last().is_none_or(|row| branch > row.branch)
    }

    /// Whether a driver branch compiles this version of PTX; `None` if both are newer than the table.
    pub fn compiles(&self, branch: u32, isa: PtxIsa) -> Option<bool> {
        let is_known = self.level_of(branch)?.ptx() >= isa;
        (is_known || !self.is_past_table(branch)).then_some(is_known)
    }

    /// The toolkits that write this version of PTX, oldest first.
    pub fn writers_of(&self, isa: PtxIsa) -> impl Iterator<Item = &CudaRelease> {
        self.cuda.iter().filter(move |row| row.ptx() == isa)
    }

    /// The soname suffix of one of a CUDA release's libraries: `11` for `cublas` in 11.2.
    pub fn soname_suffix(&self, library: &str, cuda: CudaVersion) -> Option<&str> {
        self.driver_floor(cuda)?;
        let of = |version| {
            self.cuda
                .iter()
                .rev()
                .filter(|row| row.version <= version)
                .find_map(|row| row.libraries.get(library))
        };
        // With the minor unknown, only a suffix that the whole major shares is known.
        let suffix = of(cuda.lowest()).filter(|suffix| {
            cuda.minor.is_some() || of(CudaVersion::new(cuda.major, u32::MAX)) == Some(suffix)
        });
        suffix.map(String::as_str)
    }

    /// The `NVIDIA_DRIVER_CAPABILITIES` word that mounts this library, if it belongs to the host's driver.
    pub fn driver_capability(&self, soname: &str) -> Option<&str> {
        self.driver_capabilities
            .iter()
            .find(|(_, libraries)| libraries.matches(soname))
            .map(|(word, _)| word.as_str())
    }

    /// Whether a symbol is by its name one of a framework's, or of a CUDA library's.
    pub fn is_gpu_symbol(&self, name: &str) -> bool {
        let mut libraries = self
            .libraries
            .symbol_prefixes
            .iter()
            .filter(|(_, prefixes)| prefixes.matches(name));
        let mut frameworks = self.frameworks.iter().flat_map(|known| &known.exports);
        libraries.any(|(library, _)| self.is_cuda_library(&format!("{library}.so")))
            || frameworks.any(|exports| exports.symbols.is_match(name))
    }

    pub fn is_kind(&self, package: &str, kind: SystemKind) -> bool {
        self.system_packages
            .iter()
            .any(|row| row.kind == kind && row.pattern.is_match(package))
    }

    /// The files that a scan must keep for the frameworks' labels. The other tables never cause a rescan.
    pub fn kept_files(&self) -> Glob {
        let labels = self
            .frameworks
            .iter()
            .flat_map(|framework| framework.labels.values().flatten());
        let mut globs: Vec<String> = labels
            .filter_map(|label| label.file.as_ref())
            .map(|file| format!("*/{file}"))
            .collect();
        globs.push(TEGRA_RELEASE.into());
        globs.sort();
        globs.dedup();
        Glob(globs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_pattern_compiles() {
        Data::built_in()
            .unwrap()
            .patterns()
            .try_for_each(Pattern::check)
            .unwrap();
    }
}
