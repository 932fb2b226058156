//! The image's variables tell the container toolkit to leave out a driver library that is needed.

use crate::data::Need;
use crate::finding::{Findings, Severity};
use crate::rules::stakes;
use crate::runtime::{CAPABILITIES, Container, Fault, LIBCUDA, VISIBLE_DEVICES, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let (target, data, env) = (container.target, container.data, &container.env);
    if !target.runtime.legacy_hook {
        return;
    }
    let mut report = |name: &str, message: String, fix: String, severity: Severity| {
        let finding = findings.add(name, message).at(container.image.origin_of_variable(name)).fix(fix);
        finding.at_most(severity).unless_sure(target.runtime_assumed, stakes::ASSUMED_RUNTIME);
    };
    let devices = env.get(VISIBLE_DEVICES).filter(|value| matches!(value.as_str(), "" | "void" | "none"));
    if let Some((value, (user, severity))) = devices.zip(stakes::gravest(container, container.cuda_users())) {
        let message = format!("{user} gets no GPU, because {VISIBLE_DEVICES} is `{value}`");
        let severity = if value == "none" { Severity::Warning } else { severity };
        return report(VISIBLE_DEVICES, message, format!("ENV {VISIBLE_DEVICES}=all"), severity);
    }
    let Some(value) = env.get(CAPABILITIES).filter(|value| !value.is_empty() && devices.is_none()) else { return };
    let is_known = |word: &&str| matches!(*word, "" | "all") || data.driver_capabilities.contains_key(*word);
    if let Some(word) = value.split(',').map(str::trim).find(|word| !is_known(word)) {
        let message =
            format!("{CAPABILITIES} holds `{word}`, and the container toolkit refuses a word that it does not know");
        return report(CAPABILITIES, message, format!("ENV {CAPABILITIES}=compute,utility"), Severity::Error);
    }
    let kept_out =
        container.workloads.iter().flat_map(|user| wanted(container, user).into_iter().map(move |it| (user, it)));
    let kept_out = kept_out
        .filter_map(|(user, (library, severity))| Some((user, library, severity, data.driver_capability(library)?)));
    let worst = kept_out
        .filter(|(.., word)| !container.injection.mounts(word))
        .min_by_key(|(_, _, severity, _)| std::cmp::Reverse(*severity));
    if let Some((user, library, severity, word)) = worst {
        let message =
            format!("{user} needs {library}, which is not mounted because {CAPABILITIES}={value} lacks `{word}`");
        report(CAPABILITIES, message, format!("ENV {CAPABILITIES}={value},{word}"), severity);
    }
}

/// The libraries that a workload asks for and may not get.
fn wanted<'c>(container: &Container<'_>, user: &'c Workload<'_>) -> Vec<(&'c str, Severity)> {
    let on_gpu = stakes::of_gpu(container, user);
    if container.image.files.is_none() {
        let named = user.known.iter().flat_map(|known| &known.driver_libraries).map(String::as_str);
        return named.chain(user.uses_cuda.then_some(LIBCUDA)).map(|library| (library, on_gpu)).collect();
    }
    let missing = user.failures.iter().filter_map(|failure| match &failure.problem.fault {
        Fault::Missing(name) => {
            Some((name.as_str(), if failure.need <= Need::Gpu { on_gpu } else { Severity::Warning }))
        }
        _ => None,
    });
    missing.collect()
}
