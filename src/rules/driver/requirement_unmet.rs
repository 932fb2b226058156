//! The container toolkit would refuse the image's `NVIDIA_REQUIRE_*` variables.

use crate::base::shorten;
use crate::cuda::{CudaVersion, Host, Refusal, Release, refusal};
use crate::finding::Findings;
use crate::rules::stakes;
use crate::runtime::{Container, legacy_cuda_version};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let (target, env) = (container.target, &container.env);
    let is_off = env
        .get("NVIDIA_DISABLE_REQUIRE")
        .is_some_and(|value| ["1", "t", "T", "true", "True", "TRUE"].contains(&value.as_str()));
    let Some(driver) = target.driver.as_ref().filter(|_| target.runtime.legacy_hook && !is_off) else { return };
    let stated = env
        .iter()
        .filter(|(name, _)| name.starts_with("NVIDIA_REQUIRE_") && !name.starts_with("NVIDIA_REQUIRE_JETPACK"));
    let legacy = legacy_cuda_version(env)
        .map(|version| version.parse::<CudaVersion>().map_or(version.to_owned(), |it| it.lowest().to_string()));
    let legacy = legacy.map(|version| ("CUDA_VERSION", format!("cuda>={version}")));
    for (name, expression) in stated.map(|(name, value)| (name.as_str(), value.clone())).chain(legacy) {
        let (message, symptom) = match certain_refusal(&expression, container) {
            None => continue,
            Some(Refusal::Malformed(term)) => {
                (format!("{name} holds `{term}`, which the container toolkit cannot read"), "invalid expression".into())
            }
            Some(Refusal::Unsatisfied(first)) => (
                format!("the container would be refused: {name} asks for {first}, and the target has driver {driver}"),
                format!("unsatisfied condition: {first}"),
            ),
        };
        let level = container
            .data
            .level_of(driver.max.branch())
            .map(|level| format!("driver {driver} reports CUDA {}", level.version));
        findings
            .add(name, message)
            .at(container.image.origin_of_variable(name))
            .because(format!("no alternative of `{}` holds", shorten(&expression, 160)))
            .and(level)
            .symptom(format!("nvidia-container-cli: requirement error: {symptom}"))
            .unless_sure(target.runtime_assumed, stakes::ASSUMED_RUNTIME)
            .unless_sure(target.driver_assumed, stakes::ASSUMED_DRIVER);
    }
}

/// The refusal, if every driver in the target's range and every brand that its GPU may report meets one.
fn certain_refusal(expression: &str, container: &Container<'_>) -> Option<Refusal> {
    let (data, gpu, range) = (container.data, container.target.gpu.as_ref(), container.target.driver.as_ref()?);
    // An expression can change its value only at a number that it names.
    let named =
        expression.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(|number| number.parse::<Release>().ok());
    let inside = named
        .flat_map(|it| [Release([&it.0[..], &[0, 0, 1]].concat()), it])
        .filter(|it| (&range.min.0..=&range.max.0).contains(&it));
    let known = gpu.iter().flat_map(|gpu| &gpu.brands).map(|brand| Some(brand.as_str())).collect::<Vec<_>>();
    let brands = if known.is_empty() { vec![None] } else { known };
    let mut verdict = None;
    for driver in [range.min.0.clone(), range.max.0.clone()].into_iter().chain(inside) {
        let cuda = data.level_of(driver.field(0)).filter(|_| !data.is_past_table(driver.field(0)))?.version;
        for brand in &brands {
            verdict = Some(refusal(
                expression,
                &Host { driver: &driver, cuda, capability: gpu.map(|gpu| gpu.capability), brand: *brand },
            )?);
        }
    }
    verdict
}
