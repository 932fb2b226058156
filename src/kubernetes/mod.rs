//! Kubernetes objects as input: each GPU container's image, started as its pod starts it.

mod objects;
mod overrides;
mod placement;

use std::collections::HashSet;

use anyhow::{Result, ensure};

use self::objects::PodContainer;
use crate::base::Doubt;
use crate::engine::{Engine, Input, Outcome, TargetName};
use crate::source::Locator;
use crate::target::TargetSpec;

pub fn lint(engine: &Engine, input: &str, text: &str, specs: &[TargetSpec]) -> Vec<Outcome> {
    let documents = match objects::parse(text) {
        Ok(documents) => documents,
        Err(error) => return vec![Outcome::unread(input, TargetName::default(), &error)],
    };
    let containers = objects::gpu_containers(&documents);
    if containers.is_empty() {
        return vec![without_containers(engine, input, text)];
    }
    let mut seen = HashSet::new();
    let mut outcomes = Vec::new();
    for container in &containers {
        let name = format!("{} ({})", container.name, container.image());
        let placed = placement::targets(container, specs, &engine.data);
        // The pods of one controller are all the same.
        if placed
            .as_ref()
            .is_ok_and(|placed| !seen.insert((name.clone(), placed.clone())))
        {
            continue;
        }
        match placed.and_then(|placed| lint_container(engine, &name, container, &placed)) {
            Ok(linted) => outcomes.extend(linted),
            Err(error) => outcomes.push(Outcome::unread(&name, TargetName::default(), &error)),
        }
    }
    outcomes
}

fn lint_container(
    engine: &Engine,
    name: &str,
    container: &PodContainer<'_>,
    specs: &[TargetSpec],
) -> Result<Vec<Outcome>> {
    ensure!(
        !container.image().is_empty(),
        "the container has no `image`"
    );
    let input = Input::Image(Locator::reference(container.image())?);
    let overrides = overrides::of(container, &engine.request.overrides);
    Ok(engine.lint(name, &input, &engine.targets(specs)?, &overrides))
}

/// The result for objects in which no container is seen to ask for a GPU.
fn without_containers(engine: &Engine, input: &str, text: &str) -> Outcome {
    let mut outcome = Outcome::new(input, TargetName::default());
    if objects::asks_for_gpus(text) {
        let why = "the objects ask for GPUs, but not in a pod spec's `containers`, so no image was linted";
        outcome.undecided.push(Doubt::new(
            "nvidia.com/gpu",
            why,
            "lint their images by name, or the pods that they make",
        ));
    }
    outcome.settle(&engine.policy);
    outcome
}
