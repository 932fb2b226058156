//! Workloads for packages that are known only by what an instruction asks for.

use itertools::Itertools;
use tracing::info;

use crate::analysis::facts::{GpuSupport, Kernels, Workload};
use crate::base::Doubt;
use crate::cuda::CudaVersion;
use crate::data::{Framework, Judged, WheelRow, WheelTable};
use crate::image::{FlavourLabel, Package};
use crate::package::{Flavour, PackageSource};
use crate::runtime::{Container, CudaBuild};
use crate::scan::Manager;

const BUILD_IT: &str = "lint the built image";

/// One for each known package. Of several builds of one, the last to be installed counts.
pub fn all<'a>(container: &Container<'a>) -> Vec<Workload<'a>> {
    let mut asked = Vec::new();
    for package in container.distributions.all().rev() {
        if let Some(known) = container.data.framework_of(&package.name) {
            asked.push(Asked {
                package,
                known,
                container,
            });
        }
    }
    let mut workloads: Vec<_> = asked
        .iter()
        .unique_by(|asked| &asked.known.name)
        .map(Asked::workload)
        .collect();
    workloads.reverse();
    workloads
}

/// A known package that a build asks for.
struct Asked<'c, 'a> {
    package: &'a Package<'a>,
    known: &'a Framework,
    container: &'c Container<'a>,
}

impl<'a> Asked<'_, 'a> {
    fn workload(&self) -> Workload<'a> {
        let package = self.package;
        let mut workload = Workload::new(
            &package.name,
            Some(package),
            Some(self.known),
            package.origin.clone(),
        );
        workload.hosts = self.known.imports.iter().map(String::as_str).collect();
        match self.flavour() {
            Some(FlavourLabel {
                flavour: Flavour::OtherVendor,
                ..
            }) => {
                workload.gpu = GpuSupport::OtherVendor;
                workload.gpu_evidence = "the wheel that is asked for is labelled so";
            }
            Some(FlavourLabel {
                flavour: Flavour::Cpu,
                ..
            }) => mark_for_cpus(&mut workload),
            Some(FlavourLabel {
                flavour: Flavour::Cuda(cuda),
                text,
            }) => self.as_labelled(cuda, &text, &mut workload),
            None => match self.why_not_default() {
                Some(why) => self.mark_unknown(why, &mut workload),
                None => self.as_default_wheel(&mut workload),
            },
        }
        let evidence = workload
            .known_cuda()
            .map_or(workload.gpu_evidence, |cuda| &cuda.evidence);
        info!(
            "the build installs {workload}: {}",
            workload.cuda_doubt().map_or(evidence, |doubt| &doubt.why)
        );
        workload
    }

    fn table(&self) -> &'a WheelTable {
        self.container.data.wheel_table(self.known)
    }

    fn doubt(&self, why: String, next: &str) -> Doubt {
        Doubt::new(self.package.name.as_str(), why, next)
    }

    /// The flavour that its own labels, an extra or one of its plug-ins names.
    fn flavour(&self) -> Option<FlavourLabel> {
        // An index may lack the package, so it counts only for packages that are published in several flavours.
        let counts = |label: &FlavourLabel| {
            self.container.data.has_flavours(self.known)
                || Some(&label.text) != self.package.source.label().as_ref()
        };
        if let Some(label) = self.package.flavour().filter(counts) {
            return Some(label);
        }
        for extra in &self.package.extras {
            if let Some(flavour) = Flavour::in_text(extra) {
                return Some(FlavourLabel {
                    flavour,
                    text: format!("[{extra}]"),
                });
            }
        }
        let plug_ins = self
            .container
            .distributions
            .all()
            .filter(|other| self.known.same_release.matches(&other.name));
        plug_ins.into_iter().find_map(Package::flavour)
    }

    /// The table of wheels covers only pip's, for amd64.
    fn has_rows(&self) -> bool {
        self.package.manager == Manager::Pip
            && self.container.image.platform.architecture == "amd64"
    }

    /// Why what gets installed may not be its default wheel.
    fn why_not_default(&self) -> Option<String> {
        let package = self.package;
        let may_differ = match &package.source {
            PackageSource::Default => false,
            PackageSource::Address(_) => true,
            PackageSource::Indexes(indexes) => {
                self.container.data.has_flavours(self.known)
                    || indexes.iter().any(|index| index.contains("cuda"))
            }
            PackageSource::Unknown => {
                return Some(format!(
                    "which build of {package} gets installed is decided during the build"
                ));
            }
        };
        if may_differ || package.extras.iter().any(|extra| extra.starts_with("cuda")) {
            return Some(format!(
                "where {package} comes from does not tell which CUDA it is built for"
            ));
        }
        (!self.has_rows())
            .then(|| format!("the tables do not say what this build of {package} is for"))
    }

    /// An extension follows its host, and a misfit of its own would be no error, so it leaves no gap.
    fn mark_unknown(&self, why: String, workload: &mut Workload<'a>) {
        if self.known.framework || matches!(self.known.kernels, Judged::BuildList | Judged::Any) {
            let doubt = self.doubt(why, BUILD_IT);
            workload.kernels = Err(doubt.clone());
            workload.cuda = Err(doubt);
        }
    }

    fn as_labelled(&self, cuda: CudaVersion, label: &str, workload: &mut Workload<'a>) {
        let mut rows = self
            .table()
            .wheels_of(&self.package.name, self.package.version.as_ref());
        rows.retain(|row| self.has_rows() && !row.unconfirmed && row.cuda == Some(cuda));
        workload.gpu = GpuSupport::Cuda;
        workload.cuda = Ok(Some(CudaBuild::new(
            cuda,
            format!("it is asked for as {label}"),
        )));
        workload.kernels = self.kernels(rows.first().copied());
    }

    fn as_default_wheel(&self, workload: &mut Workload<'a>) {
        let package = self.package;
        let Some(row) = self
            .table()
            .default_wheel(&package.name, package.version.as_ref())
        else {
            return self.as_unlisted_release(workload);
        };
        let Some(cuda) = row.cuda else {
            return mark_for_cpus(workload);
        };
        let mut build =
            CudaBuild::new(cuda, format!("its default wheel is built with CUDA {cuda}"));
        if row.unconfirmed {
            build.doubt = Some(self.doubt(
                format!("what the tables say of the wheel of {package} is unconfirmed"),
                BUILD_IT,
            ));
        }
        workload.gpu = GpuSupport::Cuda;
        workload.kernels = self
            .kernels(Some(row))
            .map_err(|doubt| build.doubt.clone().unwrap_or(doubt));
        workload.cuda = Ok(Some(build));
    }

    /// With no row there is no CUDA release to judge, but a package that is always built for CUDA needs the driver.
    fn as_unlisted_release(&self, workload: &mut Workload<'a>) {
        let package = self.package;
        let mut rows = self.table().wheels_named(&package.name);
        rows.retain(|row| !row.index_only && row.cuda.is_some());
        let Some(newest) = rows.last() else {
            return self.mark_unknown(
                format!("the tables do not say what the wheel of {package} is built for"),
                workload,
            );
        };
        let doubt = match &package.version {
            Some(_) => self.doubt(
                format!("{package} is not in the tables, so its CUDA and GPU code are not known"),
                "lint the built image, or upgrade imagelint",
            ),
            None => self.doubt(
                format!("{package} is not pinned, so its CUDA and GPU code are not known"),
                "pin its version, or lint the built image",
            ),
        };
        workload.gpu = GpuSupport::Cuda;
        workload.kernels = Err(doubt.clone());
        let release = package
            .version
            .as_ref()
            .and_then(|version| version.release());
        workload.cuda = match (release, newest.cuda) {
            (Some(release), Some(cuda)) if newest.versions.is_behind(&release) => {
                let evidence =
                    "the newest release in the tables does, and later ones have never gone back";
                Ok(Some(CudaBuild {
                    doubt: Some(doubt),
                    minor_is_lower_bound: true,
                    ..CudaBuild::new(cuda, evidence.into())
                }))
            }
            _ => Err(doubt),
        };
    }

    fn kernels(&self, row: Option<&WheelRow>) -> Result<Option<Kernels>, Doubt> {
        match row.and_then(|row| row.code.clone()) {
            Some(code) => Ok(Some(Kernels { code, file: None })),
            None => Err(self.doubt(
                format!(
                    "the tables do not say which GPUs this wheel of {} has code for",
                    self.package
                ),
                BUILD_IT,
            )),
        }
    }
}

fn mark_for_cpus(workload: &mut Workload<'_>) {
    workload.gpu = GpuSupport::CpuOnly;
    workload.gpu_evidence = "the wheel that is asked for has no CUDA support";
}
