//! Which device code runs on which GPU.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{CudaVersion, PtxIsa};

/// A GPU generation, as ten times the major plus the minor: 86 for 8.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComputeCapability(pub u32);

impl ComputeCapability {
    pub fn major(self) -> u32 {
        self.0 / 10
    }

    pub fn minor(self) -> u32 {
        self.0 % 10
    }

    pub fn is_tegra(self) -> bool {
        matches!(self.0, 53 | 62 | 72 | 87)
    }

    /// CUDA 13 renamed Thor from 10.1 to 11.0.
    fn current_name(self) -> Self {
        if self.0 == 101 { Self(110) } else { self }
    }
}

impl FromStr for ComputeCapability {
    type Err = Error;

    /// Reads `8.6`, `sm_86`, `sm86`, `sm_90a` or `compute_86`.
    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let number = match lower.strip_prefix("sm").or(lower.strip_prefix("compute")) {
            Some(rest) => rest
                .trim_start_matches(['_', '-', ' '])
                .trim_end_matches(['a', 'f'])
                .parse()
                .ok(),
            None => lower
                .split_once('.')
                .filter(|(_, minor)| minor.len() == 1)
                .and_then(|(a, b)| format!("{a}{b}").parse().ok()),
        };
        let number = number.filter(|n| (20..300).contains(n));
        number
            .map(Self)
            .with_context(|| format!("`{text}` is not a compute capability such as 8.6 or sm_86"))
    }
}

impl fmt::Display for ComputeCapability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CodeKind {
    Cubin,
    Ptx(PtxIsa),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Suffix {
    None,
    /// `a`: that one GPU only.
    Exact,
    /// `f`: that GPU and later ones of its major.
    Family,
}

/// One entry of a fatbin container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Code {
    pub kind: CodeKind,
    pub arch: u32,
    pub suffix: Suffix,
}

impl Code {
    pub fn isa(self) -> Option<PtxIsa> {
        match self.kind {
            CodeKind::Cubin => None,
            CodeKind::Ptx(isa) => Some(isa),
        }
    }

    fn runs_on(self, gpu: ComputeCapability, built_with: Option<CudaVersion>) -> bool {
        let code = ComputeCapability(self.arch).current_name();
        let gpu = gpu.current_name();
        let same_family = code.major() == gpu.major() && code <= gpu;
        match (self.suffix, self.kind) {
            _ if code == gpu => true,
            (Suffix::Exact, _) => false,
            (Suffix::Family, _) => same_family,
            (Suffix::None, CodeKind::Ptx(_)) => code <= gpu,
            (Suffix::None, CodeKind::Cubin) if code.is_tegra() => false,
            // Jetson boards take desktop cubins only from CUDA 13.2 on.
            (Suffix::None, CodeKind::Cubin) => {
                same_family && (!gpu.is_tegra() || built_with >= Some(CudaVersion::new(13, 2)))
            }
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.kind == CodeKind::Cubin {
            "sm"
        } else {
            "compute"
        };
        let suffix = match self.suffix {
            Suffix::None => "",
            Suffix::Exact => "a",
            Suffix::Family => "f",
        };
        write!(f, "{prefix}_{}{suffix}", self.arch)
    }
}

/// How a GPU gets code to run. Better fits sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Native,
    /// The driver must compile PTX, the oldest of which is written in this version.
    Jit(PtxIsa),
    None,
}

/// The targets of one container, sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct CodeSet(pub Vec<Code>);

impl CodeSet {
    pub fn new(mut codes: Vec<Code>) -> Self {
        codes.sort();
        codes.dedup();
        Self(codes)
    }

    pub fn fit(&self, gpu: ComputeCapability, built_with: Option<CudaVersion>) -> Fit {
        let usable = self.0.iter().filter(|code| code.runs_on(gpu, built_with));
        usable
            .map(|code| code.isa().map_or(Fit::Native, Fit::Jit))
            .min()
            .unwrap_or(Fit::None)
    }

    pub fn cubin_names(&self) -> Vec<String> {
        names(self.0.iter().filter(|code| code.isa().is_none()))
    }

    pub fn ptx_names(&self) -> Vec<String> {
        names(self.0.iter().filter(|code| code.isa().is_some()))
    }

    pub fn newest_isa(&self) -> Option<PtxIsa> {
        self.0.iter().filter_map(|code| code.isa()).max()
    }
}

/// Each name once, the oldest GPU first.
fn names<'c>(codes: impl Iterator<Item = &'c Code>) -> Vec<String> {
    codes
        .sorted_by_key(|code| (code.arch, code.suffix))
        .map(Code::to_string)
        .dedup()
        .collect()
}

impl FromStr for CodeSet {
    type Err = Error;

    /// Reads `sm_70 sm_90a compute_90`. Such PTX has no known version, so any driver is taken to compile it.
    fn from_str(text: &str) -> Result<Self> {
        let code = |word: &str| {
            ensure!(
                word.contains('_'),
                "`{word}` is not a target such as sm_80 or compute_80"
            );
            let kind = if word.starts_with("sm") {
                CodeKind::Cubin
            } else {
                CodeKind::Ptx(PtxIsa::default())
            };
            let suffix = match word.chars().last() {
                Some('a') => Suffix::Exact,
                Some('f') => Suffix::Family,
                _ => Suffix::None,
            };
            Ok(Code {
                kind,
                arch: word.parse::<ComputeCapability>()?.0,
                suffix,
            })
        };
        Ok(Self::new(
            text.split_whitespace().map(code).collect::<Result<_>>()?,
        ))
    }
}

impl fmt::Display for CodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[self.cubin_names(), self.ptx_names()].concat().join(" "))
    }
}

/// The GPU code of one file: each distinct set of targets, and how many containers hold that set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GpuCode(pub Vec<(Vec<Code>, u32)>);

impl GpuCode {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn containers(&self) -> u32 {
        self.0.iter().map(|(_, count)| count).sum()
    }

    /// The set that most containers hold, and how many do.
    fn commonest(&self) -> Option<&(Vec<Code>, u32)> {
        self.0.iter().max_by_key(|(set, count)| (*count, set.len()))
    }

    /// The most common set: what the project asked its compiler for, apart from kernels made for single GPUs.
    pub fn build_list(&self) -> CodeSet {
        self.commonest()
            .map(|(set, _)| CodeSet(set.clone()))
            .unwrap_or_default()
    }

    /// The list of several GPUs that nearly all of it is compiled for, if there is one.
    ///
    /// Of the 666 containers in Paddle 2.6's `libphi.so`, one comes from another project and has later targets.
    fn prevailing(&self) -> Option<CodeSet> {
        let (set, count) = self.commonest()?;
        let plain = set.iter().filter(|code| code.suffix == Suffix::None);
        // Kernels for one GPU may be most of a library that chooses among them, as in FlashAttention 3.
        let is_for_several = !plain.map(|code| code.arch).all_equal();
        let is_nearly_all = u64::from(*count) * 100 >= u64::from(self.containers()) * 95;
        (is_for_several && is_nearly_all).then(|| CodeSet(set.clone()))
    }

    /// Its code, less strays: a linked library's few containers, or those that nvcc built for its default GPU because no
    /// target was named for that source file.
    pub fn intended(&self) -> CodeSet {
        const NVCC_DEFAULT: u32 = 52;
        if let Some(prevailing) = self.prevailing() {
            return prevailing;
        }
        let chosen = self.0.iter().filter(|(set, _)| {
            self.0.len() == 1 || set.iter().any(|code| code.arch != NVCC_DEFAULT)
        });
        CodeSet::new(chosen.flat_map(|(set, _)| set.iter().copied()).collect())
    }

    /// The sets of the containers that are taken to be launched on whatever GPU there is.
    ///
    /// Left out is code for one GPU or family, which its program chooses at run time. So is all of a file with as
    /// many containers as one that has cuBLAS or cuDNN linked in, which choose among plain cubins too.
    pub fn meant_for_any_gpu(&self) -> Vec<CodeSet> {
        const MANY_CONTAINERS: u32 = 100;
        if self.containers() >= MANY_CONTAINERS {
            return Vec::new();
        }
        self.0
            .iter()
            .filter(|(set, _)| set.iter().any(|code| code.suffix == Suffix::None))
            .map(|(set, _)| CodeSet(set.clone()))
            .collect()
    }

    pub fn union(&self) -> CodeSet {
        CodeSet::new(
            self.0
                .iter()
                .flat_map(|(set, _)| set.iter().copied())
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_for_the_compilers_default_gpu_counts_only_alone() {
        let code = |sets: &[&str]| {
            GpuCode(
                sets.iter()
                    .map(|set| (set.parse::<CodeSet>().unwrap().0, 1))
                    .collect(),
            )
            .intended()
            .to_string()
        };
        assert_eq!(code(&["sm_52 compute_52", "sm_80"]), "sm_80");
        assert_eq!(code(&["sm_52 compute_52"]), "sm_52 compute_52");
    }

    #[test]
    fn a_few_containers_do_not_save_a_library_that_is_built_for_other_gpus() {
        let code = |main: &str, count: u32| {
            let sets = [(main, count), ("sm_70 compute_70", 1)];
            let sets = sets.map(|(set, count)| (set.parse::<CodeSet>().unwrap().0, count));
            GpuCode(sets.into()).intended().to_string()
        };
        assert_eq!(code("sm_80 sm_86", 665), "sm_80 sm_86");
        assert_eq!(code("sm_80 sm_86", 3), "sm_70 sm_80 sm_86 compute_70");
        assert_eq!(code("sm_90a", 665), "sm_70 sm_90a compute_70");
    }

    #[test]
    fn code_fits_the_gpus_that_nvidia_documents() {
        let jit = Fit::Jit(PtxIsa::default());
        for (codes, gpu, expected) in [
            ("sm_86", "8.9", Fit::Native),
            ("sm_89", "8.6", Fit::None),
            ("sm_100", "12.0", Fit::None),
            ("sm_60 compute_60", "7.0", jit),
            ("sm_90a compute_90a", "10.0", Fit::None),
            ("sm_100f", "10.3", Fit::Native),
            ("compute_100f", "12.0", Fit::None),
            ("sm_103f", "10.0", Fit::None),
            ("sm_87", "8.9", Fit::None),
            ("sm_80", "8.7", Fit::None),
            ("sm_100", "10.1", Fit::None),
            ("sm_101", "11.0", Fit::Native),
        ] {
            assert_eq!(
                codes
                    .parse::<CodeSet>()
                    .unwrap()
                    .fit(gpu.parse().unwrap(), None),
                expected,
                "{codes} on {gpu}"
            );
        }
        let desktop: CodeSet = "sm_80".parse().unwrap();
        assert_eq!(
            desktop.fit(ComputeCapability(87), Some(CudaVersion::new(13, 2))),
            Fit::Native
        );
    }
}
