//! An image on many GPUs and drivers, by the ordinary rules.

use serde::{Deserialize, Serialize};

use itertools::Itertools;

use super::Linter;
use crate::finding::{Finding, Severity};
use crate::image::Image;
use crate::runtime::Overrides;
use crate::target::{Gpu, Target, TargetSpec};

/// The rule whose findings mean that the image works, but starts slowly.
pub const SLOW: &str = "ptx-jit-only";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matrix {
    pub runtime: String,
    pub drivers: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub gpu: String,
    /// One for each driver.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    pub state: State,
    pub rules: Vec<String>,
    pub why: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Works,
    SlowStart,
    Fails,
    NoSuchNode,
}

impl Cell {
    fn of(findings: &[Finding]) -> Self {
        let errors: Vec<_> = findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
        let slow: Vec<_> = findings.iter().filter(|finding| finding.rule == SLOW).collect();
        let (state, causes) = match () {
            () if !errors.is_empty() => (State::Fails, errors),
            () if !slow.is_empty() => (State::SlowStart, slow),
            () => (State::Works, Vec::new()),
        };
        let rules = causes.iter().map(|finding| finding.rule.clone()).unique().collect_vec();
        Self { state, rules, why: causes.first().map(|finding| finding.message.clone()) }
    }
}

/// With the runtime of `like`. The rows are `gpus`, or else the usual GPUs that go with the image's CPU.
pub fn compute(
    linter: &Linter,
    image: &Image<'_>,
    like: &Target<'_>,
    gpus: &[String],
    overrides: &Overrides,
) -> Matrix {
    let (data, runtime) = (&linter.config.data, like.runtime.name.clone());
    let (usual, drivers) =
        data.matrix.as_ref().map(|axes| (axes.gpus.clone(), axes.drivers.clone())).unwrap_or_default();
    let suits = |name: &String| {
        Gpu::parse(name, data).is_ok_and(|gpu| gpu.cpu.is_none_or(|cpu| cpu == image.platform.architecture))
    };
    let gpus: Vec<String> = if gpus.is_empty() { usual.into_iter().filter(suits).collect() } else { gpus.to_vec() };
    let absent = Cell { state: State::NoSuchNode, rules: Vec::new(), why: None };
    let mut rows: Vec<Row> =
        gpus.iter().map(|gpu| Row { gpu: gpu.clone(), cells: vec![absent.clone(); drivers.len()] }).collect();

    let (mut places, mut targets) = (Vec::new(), Vec::new());
    for (column, driver) in drivers.iter().enumerate() {
        for (row, gpu) in gpus.iter().enumerate() {
            let (gpu, driver, platform) =
                (Some(gpu.clone()), Some(driver.clone()), Some(format!("linux/{}", image.platform.architecture)));
            let spec = TargetSpec { name: None, gpu, driver, runtime: Some(runtime.clone()), platform };
            if let Some(target) = Target::new(&spec, data).ok().filter(|target| target.doubt.is_none()) {
                places.push((row, column));
                targets.push(target);
            }
        }
    }
    linter.on_each(image, &targets, overrides, |index, container| {
        let (mut findings, (row, column)) = (linter.config.rules.run(container).0, places[index]);
        findings.retain_mut(|finding| linter.keeps(finding, container.target));
        rows[row].cells[column] = Cell::of(&findings);
    });
    Matrix { runtime, drivers, rows }
}
