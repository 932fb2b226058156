//! A package's label names one CUDA, and its binaries were built with another.

use crate::base::shorten;
use crate::cuda::CudaVersion;
use crate::finding::Findings;
use crate::image::Package;
use crate::runtime::{Container, Flavour, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let requested = container.image.requested();
    for user in container.cuda_users() {
        let (Some(package), Some(built)) = (user.package, &user.cuda) else { continue };
        let differs = |label: &CudaVersion| {
            let may_be_later =
                built.minor_is_lower_bound && label.major == built.version.major && *label > built.version;
            !label.agrees(built.version) && !may_be_later
        };
        let labelled = [Some(package), container.image.conda_twin(package), last_labelled(&requested, user)];
        let mismatch = labelled.into_iter().flatten().find_map(|labelled| match Flavour::of(labelled)? {
            (Flavour::Cuda(label), text) if differs(&label) => Some((label, text)),
            _ => None,
        });
        if let Some((label, text)) = mismatch {
            findings
                .about(
                    user,
                    format!(
                        "{user} was asked for or labelled as CUDA {label}, but it was built with CUDA {}",
                        built.version
                    ),
                )
                .because(format!("the label is {}", shorten(&text, 120)))
                .because(&built.evidence);
        }
    }
}

/// The last request that named a flavour, unless a later one pinned the release that is now installed.
fn last_labelled<'r, 'a>(requested: &'r [Package<'a>], user: &Workload<'_>) -> Option<&'r Package<'a>> {
    user.known.filter(|known| known.has_flavours())?;
    let same_name: Vec<_> = requested.iter().filter(|request| request.name == user.name).collect();
    let at = same_name.iter().rposition(|request| Flavour::of(request).is_some())?;
    let release = |version: Option<&str>| version.and_then(|version| version.split('+').next()).map(str::to_owned);
    let installed = release(user.version());
    let is_deliberate = |later: &&Package<'_>| {
        release(later.version.as_deref()) == installed && release(same_name[at].version.as_deref()) != installed
    };
    (!same_name[at + 1..].iter().any(is_deliberate)).then_some(same_name[at])
}
