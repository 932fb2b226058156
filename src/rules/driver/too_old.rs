//! The CUDA runtime that a workload loads needs a newer driver than the target has.

use std::collections::BTreeMap;

use crate::base::list;
use crate::cuda::DriverRange;
use crate::data::{CompatActivation, Data};
use crate::finding::Findings;
use crate::rules::stakes;
use crate::runtime::{Container, Flavour, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let data = container.data;
    let toolkit = container.toolkit();
    let (runtime, gpu) = (container.target.runtime, container.target.gpu.as_ref());
    let takes_compat =
        runtime.compat != CompatActivation::Never && gpu.is_none_or(|gpu| gpu.forward_compatible != Some(false));
    let may_have_compat = |floor| {
        container.image.files.is_none()
            && takes_compat
            && toolkit.and_then(|cuda| data.driver_floor(cuda)) >= Some(floor)
    };
    let mut by_floor = BTreeMap::<_, Vec<&Workload<'_>>>::new();
    for user in container.cuda_users() {
        let floor = user.cuda.as_ref().and_then(|cuda| data.driver_floor(cuda.version));
        if let Some(floor) =
            floor.filter(|floor| container.effective_driver(user).is_some_and(|driver| driver.max < **floor))
        {
            by_floor.entry(floor).or_default().push(user);
        }
    }
    for (floor, users) in by_floor {
        let Some((user, severity)) = stakes::gravest(container, users.iter().copied()) else { continue };
        let (Some(cuda), Some(driver)) = (&user.cuda, container.effective_driver(user)) else { continue };
        let holder = if container.target.driver.as_ref() == Some(&driver) {
            "the target has"
        } else {
            "the image's compat driver is"
        };
        let others: Vec<_> = users.iter().filter(|other| other.name != user.name).collect();
        findings
            .about(user, format!("{user} needs NVIDIA driver {floor} or newer; {holder} {driver}"))
            .at_most(severity)
            .because(format!("it uses CUDA {}: {}", cuda.version, cuda.evidence))
            .and(
                toolkit
                    .filter(|it| !it.agrees(cuda.version))
                    .map(|it| format!("the base image's CUDA {it} is not what loads")),
            )
            .and(
                data.level_of(driver.max.branch())
                    .map(|level| format!("driver {driver} supports CUDA up to {}", level.version)),
            )
            .and((!others.is_empty()).then(|| format!("the same holds for {}", list(others))))
            .unless_sure(
                may_have_compat(floor),
                "a CUDA base image holds a compat driver, which may serve; the built image would tell",
            )
            .unless_sure(container.target.driver_assumed, stakes::ASSUMED_DRIVER)
            .fix(fix(user, &driver, data));
    }
}

fn fix(user: &Workload<'_>, driver: &DriverRange, data: &Data) -> String {
    let runs = |cuda| data.driver_floor(cuda).is_some_and(|floor| *floor <= driver.max);
    let Some(cuda) = data.cuda.iter().map(|row| row.version).rfind(|cuda| runs(*cuda)) else {
        return "move to a newer driver".into();
    };
    let wheel = user
        .known
        .iter()
        .flat_map(|known| &known.wheels)
        .rfind(|wheel| !wheel.index_only && wheel.cuda.is_some_and(runs));
    let is_from_index = user.package.is_some_and(|package| Flavour::of(package).is_some());
    let newest = wheel
        .filter(|_| !is_from_index)
        .and_then(|wheel| wheel.newest.as_ref())
        .map(|version| format!(" ({version} is the newest such default wheel)"));
    format!(
        "use a {} built for CUDA {cuda} or older{}, or move the nodes to a newer driver",
        user.name,
        newest.unwrap_or_default()
    )
}
