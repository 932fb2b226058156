//! What is inside an image. These types are the JSON format of `inspect`.

use serde::Serialize;

use super::Subject;
use super::matrix::Matrix;
use super::outcome::{LayerSummary, SCHEMA_VERSION};
use crate::base::{path, printable};
use crate::cuda::{CodeSet, DriverVersion};
use crate::data::Judged;
use crate::finding::Severity;
use crate::image::File;
use crate::rules::stake_on_gpu;
use crate::runtime::{Container, LIBCUDA, Workload, build_of_file};

#[derive(Serialize)]
pub struct Inventory {
    pub schema_version: u32,
    pub input: String,
    pub source: String,
    pub digest: Option<String>,
    pub platform: String,
    pub python: Option<String>,
    pub lowest_driver: Option<String>,
    pub needs: Vec<String>,
    pub frameworks: Vec<Component>,
    /// NVIDIA's packages, from any package manager.
    pub cuda_packages: Vec<Installed>,
    pub binaries: Vec<Binary>,
    pub layers: Vec<LayerSummary>,
    pub matrix: Option<Matrix>,
}

/// A known package, or anything else that uses CUDA.
#[derive(Serialize)]
pub struct Component {
    pub name: String,
    pub version: Option<String>,
    pub uses_cuda: bool,
    pub cuda: Option<String>,
    pub lowest_driver: Option<String>,
    pub sass: Vec<String>,
    pub ptx: Vec<String>,
}

#[derive(Serialize)]
pub struct Installed {
    pub name: String,
    pub version: Option<String>,
}

#[derive(Serialize)]
pub struct Binary {
    pub path: String,
    pub size: u64,
    pub layer: usize,
    pub sass: Vec<String>,
    pub ptx: Vec<String>,
    pub cuda: Option<String>,
    /// Something that the container can run loads it.
    pub loaded: bool,
}

fn floor<'a>(container: &Container<'a>, workload: &Workload<'_>) -> Option<&'a DriverVersion> {
    container.data.driver_floor(workload.cuda.as_ref()?.version)
}

fn lowest_driver<'a>(container: &Container<'a>) -> Option<&'a DriverVersion> {
    let floors = container
        .cuda_users()
        .filter_map(|user| Some((stake_on_gpu(container, user) == Severity::Error, floor(container, user)?)));
    floors.max().map(|(_, floor)| floor)
}

/// What the image asks of a node, in a few words each.
pub fn needs(container: &Container<'_>) -> Vec<String> {
    let driver = lowest_driver(container).map(|floor| format!("driver {floor} or newer"));
    let judged = container.cuda_users().filter(|user| matches!(user.judged(), Judged::BuildList | Judged::Any));
    let code = judged.filter_map(|user| {
        let code = user.kernels(container.data)?.code;
        let (sass, ptx) = (code.names(false), code.names(true));
        let range = sass
            .first()
            .zip(sass.last())
            .map(|(first, last)| if first == last { first.clone() } else { format!("{first} to {last}") });
        let parts: Vec<String> =
            range.into_iter().chain(ptx.first().map(|first| format!("PTX from {first}"))).collect();
        Some(printable(&format!("{} for {}", parts.join(" or "), user.name)))
    });
    driver.into_iter().chain(code).collect()
}

impl Inventory {
    pub fn of(subject: &Subject, container: &Container<'_>) -> Self {
        let (data, image) = (container.data, container.image);
        let component = |workload: &Workload<'_>| {
            let code = workload.kernels(data).map(|kernels| kernels.code).unwrap_or_default();
            Component {
                name: printable(&workload.name),
                version: workload.version().map(printable),
                uses_cuda: workload.uses_cuda,
                cuda: workload.cuda.as_ref().map(|cuda| cuda.version.to_string()),
                lowest_driver: floor(container, workload).map(ToString::to_string),
                sass: code.names(false),
                ptx: code.names(true),
            }
        };
        let is_cuda = |name: &String| name == LIBCUDA || data.libraries.cuda.matches(path::library_stem(name));
        let binary = |file: File<'_>| {
            let elf = file
                .elf()
                .filter(|elf| !elf.gpu_code.is_empty() || elf.needed.iter().chain(&elf.soname).any(is_cuda))?;
            let code: CodeSet = elf.gpu_code.union();
            Some(Binary {
                path: printable(&file.path()),
                size: file.size(),
                layer: file.layer() + 1,
                sass: code.names(false),
                ptx: code.names(true),
                cuda: build_of_file(elf, data).map(|cuda| cuda.to_string()),
                loaded: container
                    .workloads
                    .iter()
                    .flat_map(Workload::own)
                    .any(|(_, object)| object.elf().is_some_and(|it| std::ptr::eq(it, elf))),
            })
        };
        let is_nvidia = |name: &str| {
            crate::base::regex!("^(nvidia-|cuda|cudnn|nccl|libcu(blas|dnn|fft|rand|solver|sparse|da)|libnccl|libnv)")
                .is_match(name)
        };
        let packages = image.packages.iter().filter(|package| is_nvidia(&package.name));
        Self {
            schema_version: SCHEMA_VERSION,
            input: printable(&subject.input),
            source: printable(&subject.source),
            digest: subject.digest.clone(),
            platform: printable(&subject.platform.to_string()),
            python: container.python.as_ref().map(|python| printable(&format!("{} ({})", python.path, python.version))),
            lowest_driver: lowest_driver(container).map(ToString::to_string),
            needs: needs(container),
            frameworks: container
                .workloads
                .iter()
                .filter(|it| it.known.is_some() || it.uses_cuda)
                .map(component)
                .collect(),
            cuda_packages: packages
                .map(|it| Installed { name: printable(&it.name), version: it.version.as_deref().map(printable) })
                .collect(),
            binaries: image.files.iter().flat_map(|files| files.scanned()).filter_map(binary).collect(),
            layers: subject.layers.clone(),
            matrix: None,
        }
    }
}
