//! A library that a workload links to or opens is not found.

use itertools::Itertools;

use crate::analysis::{Analysis, MissingLibraries, MissingLibrary, Whereabouts, Workload};
use crate::base::{list, path};
use crate::data::{Data, Need};
use crate::finding::Findings;

const MOST_EXPLAINED: usize = 6;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for missing in &analysis.libraries.missing {
        let user = &analysis.workloads[missing.workload];
        let names = list(missing.libraries.iter().map(|library| &library.name));
        let finding = findings.about(
            user,
            format!("{user} {} {names}", consequence(missing, user)),
        );
        finding.stakes(&missing.stakes);
        if let Some(chain) = &missing.imported_by {
            finding.because(format!("start-up loads it: {chain}"));
        }
        for line in missing
            .libraries
            .iter()
            .take(MOST_EXPLAINED)
            .flat_map(evidence)
        {
            finding.because(line);
        }
        let has_own_symptom = user
            .known
            .is_some_and(|known| known.symptoms.contains_key("library-missing"));
        if missing.need == Need::Import || !has_own_symptom {
            finding.symptom(format!(
                "{}: cannot open shared object file: No such file or directory",
                missing.libraries[0].name
            ));
        }
        if let Some(fix) = fix(missing, analysis.container.data) {
            finding.fix(fix);
        }
    }
}

fn consequence(missing: &MissingLibraries, user: &Workload<'_>) -> &'static str {
    match missing.need {
        _ if missing.preload.is_some() => "may not find",
        Need::Import if user.package.is_none() => "cannot start without",
        Need::Import => "cannot be imported without",
        Need::Gpu => "cannot use the GPU without",
        Need::Feature | Need::Optional => "has parts that cannot load without",
    }
}

fn with_cudnn(cudnn: Option<u32>) -> String {
    cudnn
        .map(|major| format!(" with cuDNN {major}"))
        .unwrap_or_default()
}

fn evidence(library: &MissingLibrary) -> Vec<String> {
    let state = match &library.whereabouts {
        Whereabouts::OffPath(copy) => format!("{copy} is off the search path"),
        Whereabouts::OutOfReach(copy) => format!("{copy} is out of the process's reach"),
        Whereabouts::NoLibrary(file) => format!("{file} is not a library for this CPU"),
        Whereabouts::OtherMajor(others) => format!("the image has only {}", list(others)),
        Whereabouts::Absent => "it is not in the image".into(),
        Whereabouts::NotInBase => {
            "the base image lacks it, and no system package is installed".into()
        }
        Whereabouts::NotInToolkit {
            wanted,
            cudnn,
            present,
        } => {
            let built = format!(
                "its wheel is built for CUDA {wanted}{}, and brings none of those libraries",
                with_cudnn(*cudnn)
            );
            return match present {
                Some(cuda) => vec![built, format!("the base image is for CUDA {cuda}")],
                None => vec![built, "nothing installs a CUDA toolkit".into()],
            };
        }
    };
    let Some(request) = &library.request else {
        return vec![state];
    };
    let verb = if request.by_name { "opens" } else { "needs" };
    vec![format!(
        "{} {verb} {}: {state}",
        request.chain, library.name
    )]
}

fn fix(missing: &MissingLibraries, data: &Data) -> Option<String> {
    let mut folders = Vec::new();
    let mut packages = Vec::new();
    for library in &missing.libraries {
        match &library.whereabouts {
            Whereabouts::NotInToolkit { wanted, cudnn, .. } => {
                let image = format!("a CUDA {wanted} runtime image{}", with_cudnn(*cudnn));
                return Some(format!(
                    "start from {image}, or use a release built for the CUDA that you have"
                ));
            }
            Whereabouts::OffPath(copy) | Whereabouts::OutOfReach(copy) => {
                folders.push(path::parent(copy))
            }
            _ => packages.extend(data.libraries.package_with(&library.name)),
        }
    }
    let mut steps = Vec::from_iter(missing.preload.clone());
    if !packages.is_empty() {
        steps.push(format!("install {}", packages.iter().unique().join("; ")));
    }
    if !folders.is_empty() {
        steps.push(format!(
            "add {} to LD_LIBRARY_PATH",
            folders.iter().unique().join(":")
        ));
    }
    let joint = if missing.preload.is_some() {
        ", or "
    } else {
        ", and "
    };
    (!steps.is_empty()).then(|| steps.join(joint))
}
